"""All else that a person decides on the marking page, in Chromium and Firefox."""

import json

import pytest
from playwright.sync_api import expect

from densitylib.pages.marking.desk import Desk
from densitylib.pages.marking.shares import split
from tests.scenarios.browser import download
from tests.scenarios.courses import (
    cell_named,
    correct_source,
    grade,
    hand_in,
    run,
    solved,
    standing_of,
)
from tests.scenarios.marking import (
    COIN,
    QUESTION,
    give,
    hand_in_answers,
    marking_server,
    open_page,
    press,
    shown_card,
    wait_until_saved,
)

pytestmark = [pytest.mark.browser, pytest.mark.slow]
PLACE, EXERCISE = ("coin-mle", QUESTION), ("coin-mle", "test_coin_mle")
SLOWLY = {"timeout": 60_000}
OVERFLOWS = "document.documentElement.scrollWidth > document.documentElement.clientWidth"


def marks(course, place=PLACE):
    return {student: s.marks[place] for student, s in standing_of(course, COIN).items()}


def given(course):
    return sorted(mark.points for mark in marks(course).values() if mark.is_manual)


def open_record(page, typed):
    page.keyboard.press("/")
    page.keyboard.type(f"{typed}\n")
    page.locator("#record-dialog[open] #parts").wait_for()


def test_no_key_saves_what_the_marker_did_not_mean(page, course):
    with marking_server(course.root) as (url, _):
        first = open_page(page, url)
        page.locator("#rubric .item").first.focus()
        assert press(page, "Enter") == first  # it presses the button, and saves nothing
        expect(page.locator("#score")).to_have_text("2 / 4")
        assert press(page, "-", ".", "5", "2", "Enter") == first
        expect(page.locator("#adjust-hint")).to_contain_text("first leave this box")
        press(page, "Escape", "2", "c")
        page.keyboard.type("Nearly.")
        second = press(page, "Enter")

        assert press(page, "u") == first
        expect(page.locator("#score")).to_have_text("2.5 / 4")
        expect(page.locator("#comment")).to_have_value("Nearly.")
        assert press(page, "3", "Enter") == second

        page.click("#flag")  # after a click, Enter still saves
        page.keyboard.type("is this copied?")
        assert press(page, "Enter") != second
        press(page, "Enter")
        expect(page.locator("#notice")).to_contain_text("got 0, as no item was ticked")
        press(page, "u", "u")
        wait_until_saved(page)
        assert "copied" not in page.inner_text("#bank") and "Nearly" in page.inner_text("#bank")
    assert given(course) == [3.5]
    assert [m.note for m in marks(course).values() if m.is_flagged] == ["is this copied?"]


def test_a_markers_file_counts_what_is_unsaved_and_fits_a_phone(page, course, tmp_path):
    (path,) = split(Desk(course, COIN), ["A marker with a long name"], tmp_path)
    page.set_viewport_size({"width": 375, "height": 700})
    first = open_page(page, path.as_uri())
    assert not page.evaluate(OVERFLOWS)
    press(page, "1", "2", "Enter", "ArrowLeft", "2", "ArrowRight")
    expect(page.locator("#unsaved")).to_have_text("1 unsaved")
    expect(page.locator("#saving")).to_have_text("")
    download(page, "d", tmp_path).unlink()
    assert shown_card(page) == first and "lacks 1 change" in page.inner_text("#notice")
    press(page, "Enter")
    wait_until_saved(page)
    sent = download(page, "d", tmp_path)
    assert [mark["marking"]["chosen"] for mark in json.loads(sent.read_text())["marks"]] == [["1"]]


def test_a_score_is_overruled_with_a_reason_and_confirmed_after_a_resubmission(page, course):
    def submit(answer):
        code = f"def coin_mle(flips):\n    return {answer}"
        hand_in(course, COIN, "josé", solved(course, COIN, coin_mle=code))
        grade(course, COIN)

    submit("0.5")
    with marking_server(course.root) as (url, _):
        open_page(page, url)
        open_record(page, "JOSE")
        page.locator("#parts tr", has_text="2.6").first.locator("button").click()
        expect(page.locator("#answer")).to_contain_text("return 0.5")
        press(page, "5", "Enter")
        expect(page.locator("#notice")).to_contain_text("Give your reason")
        page.keyboard.type("Half right.\n")
        wait_until_saved(page)
        assert marks(course, EXERCISE)["josé"].points == 5

        submit("0.6")
        assert marks(course, EXERCISE)["josé"].awaits_person
        open_page(page, url)
        press(page, "]")
        expect(page.locator("#earlier")).to_contain_text("This got 5. The answer has changed")
        press(page, "4", "Enter")
        wait_until_saved(page)
        assert not marks(course, EXERCISE)["josé"].awaits_person

        open_record(page, "josé")
        assert "gave 5 / " in page.inner_text("#parts") and "Half right." in page.inner_text(
            "#parts"
        )
        page.get_by_text("Count this one").click()
        expect(page.locator("#record-status")).to_have_text("That attempt counts now.", **SLOWLY)
    standing = standing_of(course, COIN)["josé"]
    assert (standing.marks[EXERCISE].points, standing.marks[EXERCISE].awaits_person) == (5, False)
    assert "Half right." in standing.comments.values()


def test_the_page_says_what_a_change_to_the_rubric_will_do_and_marks_can_stand(page, course):
    desk = Desk(course, COIN)
    for student in course.students(COIN):
        give(desk, student, chosen=["1"] if student < "student0002" else ["2"])
    with marking_server(course.root) as (url, _):
        open_page(page, url)
        page.locator(".edit").first.click()
        page.keyboard.type("1.5")
        expect(page.locator("#item-effect")).to_have_text("This changes 2 marked scores.")
        page.keyboard.press("Enter")
        expect(page.locator("#notice")).to_contain_text("has its new points")
        page.keyboard.press("i")
        expect(page.locator("#item-effect")).to_contain_text("6 marked answers will wait")
        page.keyboard.type("Is clear.\n")
        expect(page.locator("#earlier")).to_contain_text("The rubric has changed")
        assert all(mark.awaits_person for mark in marks(course).values())
        page.get_by_text("Let 6 such marks stand").click()
        expect(page.locator("#earlier")).to_be_hidden()
    assert given(course) == [1, 1, 1, 1, 1.5, 1.5]
    assert not any(mark.awaits_person for mark in marks(course).values())


def test_enter_alone_never_drops_points_unsaid(page, course):
    def reword(notebook):
        cell = cell_named(notebook, QUESTION)
        cell.source = cell.source.replace("Explains why any", "Says why any")

    desk = Desk(course, COIN)
    for student in course.students(COIN):
        give(desk, student, chosen=["1", "2"])
    give(desk, "student0000", scored=False, chosen=[], flagged=True)
    grade(correct_source(course, COIN, reword), COIN)
    with marking_server(course.root) as (url, _):
        first = open_page(page, url)
        assert press(page, "Enter") == first and "Tick what it earns" in page.inner_text("#notice")
        assert press(page, "2", "Enter") != first
        press(page, "g")
        press(page, "f", "Enter")
        wait_until_saved(page)
        assert given(course) == [3] * 5 and not marks(course)["student0000"].is_flagged


def test_near_copies_in_the_report_do_not_overlap_on_a_phone(page, course):
    wide = "$" + " + ".join(f"x_{{{n}}}" for n in range(40)) + "$ "
    words = " ".join(f"word{n}" for n in range(50))
    for student in ("one", "two"):
        hand_in_answers(course, student, **{QUESTION: f"{wide}{words} {student}"})
    grade(course, COIN)
    run(course.root, "densitylib", "report", COIN)
    page.set_viewport_size({"width": 375, "height": 700})
    page.goto((course.root / f"reports/{COIN}.html").as_uri())
    upper, lower = (
        side.bounding_box() for side in page.locator(".pair").first.locator("> div").all()
    )
    assert upper["y"] + upper["height"] <= lower["y"] and not page.evaluate(OVERFLOWS)
