"""The report on a small class that is really graded, and on copies of it that make 300."""

import dataclasses
import re

import pytest
from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st

from densitykit.demos import CATALOGUE
from densitylib.authoring.building import example_class
from densitylib.common.errors import UserError
from densitylib.exercises.scoring import FAILS_CHECK
from densitylib.gradebook.standings import Mark, Standing
from densitylib.grading.results import Item, Result
from densitylib.lecture.programme import programme
from densitylib.pages.overview import Scores, parts
from densitylib.pages.report import report_page, write_report
from tests.scenarios.accessibility import findings
from tests.scenarios.courses import (
    assignment_of,
    cell_named,
    declared,
    grade,
    hand_in,
    make_course,
    mark,
    run,
    solved,
    standing_of,
)

pytestmark = pytest.mark.slow
KDE, UNGRADED = "05-kde", "03-gaussian-mle"
MARKUP = "<img src=x onerror=alert(1)>"
NO_CONSTANT = "def gaussian_kernel(u):\n    return np.exp(-u**2 / 2)"
PRINTS = {
    "scott_bandwidth": "def scott_bandwidth(data):\n    print(1.0)",
    "effective_n": "def effective_n(weights):\n    print(1.0)",
}


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    course = make_course(tmp_path_factory.mktemp("report"), KDE, UNGRADED)
    lesson = assignment_of(course, KDE).lessons[0]
    work = {
        "right": solved(course, KDE),
        "wrong-1": solved(course, KDE, gaussian_kernel=NO_CONSTANT),
        "wrong-2": solved(course, KDE, gaussian_kernel=NO_CONSTANT, **PRINTS),
        "overruled": solved(course, KDE, gaussian_kernel=NO_CONSTANT),
        "odd": solved(course, KDE, gaussian_kernel="def gaussian_kernel(u):\n    return u + 77"),
        "blank": example_class.untouched(lesson),
        "unreadable": b'{"cells": [',
    }
    for student, notebook in work.items():
        hand_in(course, KDE, student, notebook, "kde (1).ipynb" if student == "odd" else None)
    (course.folder("submitted", KDE, "wrong-1") / "late.txt").touch()
    grade(course, KDE)
    mark(
        course,
        KDE,
        "overruled",
        "test_gaussian_kernel",
        lesson.keys["gaussian_kernel"].points,
    )
    question = next(
        i for i in standing_of(course, KDE)["right"].result.items if i.kind == "written"
    )
    mark(course, KDE, "right", question.cell, 1)
    cell_named(work["right"], question.cell).source = "A second thought."
    hand_in(course, KDE, "right", work["right"])
    grade(course, KDE)
    with course.gradebook() as gradebook:
        gradebook.add_student("absent", first_name=MARKUP, last_name="Synthétique")
    return course


@pytest.fixture(scope="module")
def report(course):
    assert run(course.root, "densitylib", "report", KDE).stdout.startswith("Wrote reports")
    return parsed((course.root / "reports" / f"{KDE}.html").read_text(encoding="utf-8"))


def parsed(html):
    return BeautifulSoup(html, "html.parser")


def texts(soup, selector):
    return [" ".join(element.get_text().split()) for element in soup.select(selector)]


def test_missing_work_and_work_under_review_are_not_counted_as_zero(report):
    tiles = texts(report, ".tiles > *")
    assert {"6 graded", "1 under review", "1 missing", "5 still to mark"} <= set(tiles)
    counts = [int(text or 0) for text in texts(report, ".histogram span")]
    assert (sum(counts), counts[0]) == (6, 1)
    assert "Autograded points" in texts(report, "#scores p")[0]


def test_each_exercise_has_its_pass_rate(course, report):
    rows = report.select(".rates > tr")
    assert len(rows) == len(assignment_of(course, KDE).lessons[0].keys)
    assert texts(rows[0], "strong") == ["33%"]  # one right, and one by a person's mark
    shares = [part["title"] for part in rows[0].select(".split i")]
    assert shares == ["full marks: 2", "no points: 3", "not attempted: 1"]
    assert "Wrong in no known way: 1 student" in texts(rows[0], "small")


def test_a_group_that_is_lost_only_to_a_visible_case_is_not_the_hardest(course):
    standing = standing_of(course, KDE)["odd"]
    first, *others = (item := standing.marked_items[0][0]).groups
    item.groups = [first, *(dataclasses.replace(group, passed=True) for group in others)]
    assert parts([standing])[0].hardest_group == first.name
    item.groups[0] = dataclasses.replace(first, reason=FAILS_CHECK)
    assert parts([standing])[0].hardest_group == ""


def test_the_commonest_mistake_stands_beside_its_demo(course, report):
    exercise = declared("gaussian_kernel")
    first, habits = report.select(".topic")
    assert texts(first, "li b") == ["2"]
    assert texts(first, "li p")[0] in [mistake.hint for mistake in exercise.mistakes]
    assert CATALOGUE[exercise.demo].title in first.h3.text
    assert first.img["src"].startswith("data:image/png;base64,iVBOR")
    assert texts(habits, "li b") == ["1"]  # one student, though in two exercises
    assert "Printed in scott_bandwidth, effective_n" in texts(habits, "li")[0]
    assert habits.img is None


def test_those_who_need_attention_are_listed_and_named_nowhere_else(report):
    listed = {
        group["id"]: texts(group, "th, li > span:first-child")
        for group in report.select("#attention > div")
    }
    assert listed == {
        "review": ["unreadable"],
        "changed": ["right"],
        "lateness": ["wrong-1"],
        "low": ["blank"],
        "missing": [f"{MARKUP} Synthétique absent"],
        "repaired": ["odd"],
    }
    assert "cut short" in texts(report, "#review td")[0]
    assert "wrong-" not in str(report).partition('id="attention"')[0]


def ordinary(student, points, **fields):
    item = Item("own", "t1", "test", "Test t1", 10, points)
    marks = {("own", "t1"): Mark(points, 10, False, False, False)}
    fields = {"status": "graded", "result": Result([item]), "marks": marks} | fields
    return Standing(KDE, student, 10, **fields)


def test_once_all_is_marked_the_scores_are_final(course):
    everyone = [ordinary("a", 10, penalty=4), ordinary("b", 8), ordinary("c", 5)]
    page = parsed(report_page(assignment_of(course, KDE), everyone, programme()))
    assert "6 median, of 10" in texts(page, ".tiles > *")
    assert "Final scores" in texts(page, "#scores p")[0]
    assert texts(page, "#attention p") == ["Nobody."]


def test_a_rate_is_never_rounded_to_all(course):
    everyone = [ordinary(str(number), 10 if number else 0) for number in range(300)]
    page = parsed(report_page(assignment_of(course, KDE), everyone, programme()))
    assert texts(page, ".rates strong") == ["99%"]


def test_a_class_that_is_all_under_review_has_no_scores(course):
    everyone = [ordinary("a", 0, status="review", reasons=[f"{MARKUP}.ipynb is a PDF."])]
    page = parsed(report_page(assignment_of(course, KDE), everyone, programme()))
    assert not page.select("#scores, #exercises, img")
    assert texts(page, "#review td") == [f"{MARKUP}.ipynb is a PDF."]


def test_before_grading_the_next_step_is_named(course):
    with pytest.raises(UserError, match=f"densitylib grade {UNGRADED}"):
        write_report(course, assignment_of(course, UNGRADED))


@given(st.lists(st.integers(0, 120), min_size=1), st.sampled_from([0.01, 0.07, 0.84, 1]))
def test_each_score_falls_in_the_bin_that_holds_its_percentage(percentages, unit):
    scores = Scores({str(i): p * unit for i, p in enumerate(percentages)}, 100 * unit, True)
    bins = [min(percentage // 10, 9) for percentage in percentages]
    assert scores.histogram == [bins.count(index) for index in range(10)]


@pytest.mark.browser
def test_a_class_of_300_reads_offline_on_a_phone_and_on_paper(course, page, tmp_path):
    few = list(standing_of(course, KDE).values())
    everyone = [
        dataclasses.replace(few[number % len(few)], student=f"synthetic-{number:03}")
        for number in range(300)
    ]
    path = tmp_path / "report.html"
    path.write_text(
        report_page(assignment_of(course, KDE), everyone, programme()), encoding="utf-8"
    )
    requests, complaints = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.goto(path.as_uri())

    assert (requests, complaints) == ([path.as_uri()], [])
    assert page.locator("script").count() == 0
    assert page.locator("img").evaluate("image => image.naturalWidth") > 500
    mistakes, demo = (
        page.locator(f".topic {part}").first.bounding_box() for part in ("ul", "figure")
    )
    assert mistakes["y"] == demo["y"] and mistakes["x"] + mistakes["width"] <= demo["x"]
    page.set_viewport_size({"width": 340, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 340
    assert 2 <= len(re.findall(rb"/Type /Page\b", page.pdf())) <= 10


@pytest.mark.browser
def test_axe_finds_nothing_serious(course, report, page):
    page.set_viewport_size({"width": 340, "height": 700})
    page.goto((course.root / "reports" / f"{KDE}.html").as_uri())
    assert findings(page) == []
