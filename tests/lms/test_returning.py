"""From each LMS's download to its filled sheet and its feedback, which reaches nobody else."""

import csv
import io
import json
import re
from pathlib import Path

import nbformat
import pytest

from densitylib.common.errors import UserError
from densitylib.course.questions import questions_of
from tests.lms import vendors
from tests.lms.classes import (
    COIN,
    collect,
    densitylib,
    fill,
    mark_written_answers,
    moodle,
    notebook,
    settings,
    zipped,
)
from tests.scenarios.courses import hand_in, mark, read_csv, standing_of
from tests.scenarios.marking import QUESTION, notebook_of

pytestmark = pytest.mark.slow
POLICY = f"""
[deadlines]
timezone = "UTC"
percent_per_day = 10
[deadlines.{COIN}]
due = "2026-10-12 23:59"
"""
ON_TIME, LATE = "Monday, 12 October 2026, 9:00 AM", "Thursday, 15 October 2026, 9:00 AM"


@pytest.fixture
def work(course):
    """Makes a right notebook that is known by a word in it."""
    settings(course, POLICY)
    return lambda word: notebook(course, **{QUESTION: f"**Answer 2.1**\n\nsigned{word}signed"})


def finish(course):
    densitylib("grade", COIN)
    mark_written_answers(course)


def signatures(received):
    def signed(content):
        if content.startswith(b"PK"):
            (content,) = vendors.contents(io.BytesIO(content)).values()
        return re.findall(r"signed(\w+?)signed", content.decode())

    return {who: [w for _, data in files for w in signed(data)] for who, files in received.items()}


def column(text, name):
    return [row[name] for row in csv.DictReader(io.StringIO(text))]


def test_canvas(course, work):
    blank = json.dumps(notebook_of(course.assignment(COIN).lessons[0], {}, {}))
    people = {501: "One, A", 502: "Two, B", 511: "Doe, Jane", 512: "Doe, Jane", 513: "R2_D2 3"}
    people |= {514: "Pdf, P", 515: "Absent, A", 516: "Absent, B", 517: "Student, Test"}
    sheet = "Student,ID,Coin MLE (8)\nPoints Possible,,100\n"
    sheet += "".join(f'"{name}",{user}.0,\n' for user, name in people.items())
    Path("roster.csv").write_text(sheet)
    Path("groups.csv").write_text(
        'name,canvas_user_id,login_id,group_name\n"One, A",501,a,Team_1\n"Two, B",502,b,Team_1\n'
    )
    uploads = {
        "team_1_501_9001_hw.ipynb": work("team"),
        "doejane_511_9002_2026_hw.ipynb": work("jane"),
        "doejane_511_9003_2026_hw-1.ipynb": blank,
        "doejane_LATE_512_9004_my_link.ipynb": work("namesake"),
        "r2_d2_3_513_9005_work.zip": zipped({"hw.ipynb": work("droid")}),
        "pdfp_514_9006_hw.pdf": "%PDF",
    }
    collect({"doejane_511_8000_hw.ipynb": work("old")})
    collect(uploads, "--sheet", "roster.csv", "--sheet", "groups.csv")
    assert "2 missing" in densitylib("grade", COIN)
    mark_written_answers(course)
    settings(course, POLICY + "days_if_flagged = 2")
    grades = column(fill(sheet)[0], "Coin MLE (8)")[1:]
    assert grades == ["100.00"] * 3 + ["80.00", "100.00"] + [""] * 4

    printed = densitylib("feedback", COIN, "--to", "back.zip")
    assert "pdfp-514: under review" in printed and "1. On the assignment's page" in printed
    owners = [501, 511, 511, 512, 513, 514]
    attachments = {9001 + n: pair for n, pair in enumerate(zip(owners, uploads, strict=True))}
    received = vendors.canvas("back.zip", attachments, [[501, 502]])
    assert signatures(received) == {
        501: ["team"],
        502: ["team"],
        511: ["jane"],
        512: ["namesake"],
        513: ["droid"],
    }
    ((shown_as, content),) = received[512]
    returned = nbformat.reads(content.decode(), 4)
    nbformat.validate(returned)
    text = "\n".join(cell.source for cell in returned.cells)
    assert shown_as.endswith(".ipynb") and "## 80 / 100" in text and "2 days late" in text
    assert not [c for c in returned.cells if c.cell_type == "code" or c.metadata]
    assert not [q for q in questions_of(course.assignment(COIN)) if q.model[:60] in text]

    mark(course, COIN, "twob-502", QUESTION, 1, "You did none of it.")
    assert "marks are not the same" in densitylib("feedback", COIN, "--to", "back.zip")
    assert 501 not in vendors.canvas("back.zip", attachments, [[501, 502]])


def test_a_student_who_changes_group_gets_its_work_and_no_old_file_goes_out(course, work):
    def collect_as(teams, *uploads):
        rows = "".join(f"S{user},{user},Team {team}\n" for user, team in enumerate(teams, 201))
        Path("groups.csv").write_text(f"name,canvas_user_id,group_name\n{rows}")
        files = {f"{stem}_hw.ipynb": work(stem[:5]) for stem in uploads}
        return collect(files, "--sheet", "groups.csv")

    collect_as("aaab", "teama_201_9010", "teamb_204_9005")
    with pytest.raises(UserError, match="Team b is a group"):
        collect({"teamb_204_9050_hw.ipynb": work("more")})
    assert "s203-203 has left Team a" in collect_as("bacb", "teama_202_9010", "teamb_204_9005")
    finish(course)
    densitylib("feedback", COIN, "--to", "back.zip")
    attachments = {9010: (202, "hw.ipynb"), 9005: (204, "hw.ipynb")}
    received = vendors.canvas("back.zip", attachments, [[201, 204]])
    assert signatures(received) == {201: ["teamb"], 202: ["teama"], 204: ["teamb"]}


def test_moodles_folder_for_each_member_of_a_group_is_that_members(course):
    worksheet_of((80, "Ann X", "Submitted", "Team A", "", "", "-"))
    collect({moodle("Team A-Ann X", 80): "work"}, "--sheet", "worksheet.csv")
    assert course.students(COIN) == ["ann-x"]


def worksheet_of(*rows):
    header = "Identifier,Full name,Email address,Status,Group,Due date,Grade,Maximum Grade,"
    header += "Last modified (submission),Last modified (grade),Feedback comments\n"
    text = header + "".join(
        f'Participant {n},"{name}",s{n}@example.org,"{status}",{group},'
        f'"{due}",{old},10,"{time}",-,\n'
        for n, name, status, group, due, old, time in rows
    )
    Path("worksheet.csv").write_text(text, encoding="utf-8")
    return text


def test_moodle(course, work):
    extended = f"Submitted for grading -  - Extension granted until: {LATE}"
    sheet = worksheet_of(
        (71, "Jane Doe", extended, "", "", "", LATE),
        (72, "Jane Doe", "Submitted", "", LATE, "", LATE),
        (73, "Al_72_van 3", "Submitted - 2 days late", "", "", "", LATE),
        (74, "Di Draft", "Draft (not submitted)", "", "", "", ON_TIME),
        (75, "Pat Pdf", "Submitted", "", "", "9", ON_TIME),
    )
    files = {moodle(name, n): work(f"n{n}") for n, name in [(71, "Jane Doe"), (72, "Jane Doe")]}
    files |= {moodle("Al_72_van 3", 73): work("n73"), moodle("Di Draft", 74): work("n74")}
    collect(files | {moodle("Pat Pdf", 75, "hw.pdf"): "%PDF"})
    finish(course)
    with pytest.raises(UserError, match="Nobody's feedback"):  # these could all be groups
        densitylib("feedback", COIN, "--to", "back.zip")
    assert not Path("back.zip").exists()

    assert re.search(r"draft.*\n  di-draft", collect(files, "--sheet", "worksheet.csv"))
    finish(course)
    filled, printed = fill(sheet)
    assert column(filled, "Grade") == ["10.00", "10.00", "7.00", "10.00", ""]
    assert re.search(r"Moodle keeps the old grade.*\n  Pat Pdf \(75\): 9", printed)
    with course.gradebook() as gradebook:  # the total that Formgrader shows
        assert gradebook.find_submission(COIN, "al_72_van-3").score == 70

    steps = densitylib("feedback", COIN, "--to", "back.zip")
    assert steps.index("grading worksheet, and") < steps.index("feedback files in a zip")
    received = vendors.moodle("back.zip", range(71, 76))
    assert signatures(received) == {n: [f"n{n}"] for n in range(71, 75)}

    assert (
        column(fill(sheet.replace("Submitted - 2 days late", extended))[0], "Grade")[2] == "10.00"
    )
    with course.gradebook() as gradebook:
        assert gradebook.find_submission(COIN, "al_72_van-3").score == 100


def test_moodle_groups_get_their_grade_and_comments_and_no_stranger_gets_a_file(course, work):
    sheet = worksheet_of(
        (1, "A One", "Submitted", "Team B", "", "", ON_TIME),
        (2, "B Two", "Submitted", "Team: A", "", "", ON_TIME),
        (3, "C Three", "Submitted", "Team: A", "", "", ON_TIME),
        (4, "D Four", "Submitted", "Default group", "", "", ON_TIME),
    )
    wrong = notebook(course, coin_mle="def coin_mle(flips):\n    return 1 - flips.mean()")
    files = {moodle("Team A", 1): wrong, moodle("Team B", 2): work("b")}
    collect(files)
    files["Default group_assignsubmission_file/hw.ipynb"] = work("d")
    assert "team-a is a group" in collect(files, "--sheet", "worksheet.csv")
    settings(course, POLICY + '[students]\ndropped = ["team-a", "team-b"]')
    finish(course)
    filled, _ = fill(sheet, "--comments")
    assert column(filled, "Grade") == ["10.00", "9.00", "9.00", "10.00"]
    assert [c[:17] for c in column(filled, "Feedback comments")][:2] == [
        "Score: 100 / 100.",
        "Score: 90 / 100. ",
    ]
    assert fill(filled, "--comments")[0] == filled
    with pytest.raises(UserError, match="Nobody's feedback"):
        densitylib("feedback", COIN, "--to", "back.zip")
    assert sorted(standing_of(course, COIN)) == ["a-one", "b-two", "c-three", "d-four"]


def test_brightspace(course, work):
    folders = {
        "31-77 - Jane Doe - Oct 9, 2026 905 AM": "old",
        "31-77 - Jane Doe - Oct 12, 2026 1159 PM": "n31",
        "32-77 - Jane Doe - Oct 12, 2026 1201 AM": "n32",
        "33-77 - 20067930 Al_van 3 - Oct 13, 2026 1201 AM": "n33",
        "34-77 - Zoë Lee-Ray - Sep 30, 2026 100 PM": "n34",
    }
    files = {f"{folder}/my - hw.ipynb": work(word) for folder, word in folders.items()}
    files[f"{[*folders][-1]} - hw.ipynb"] = files.pop([*files][-1])
    sheet = (
        "OrgDefinedId,Username,Last Name,First Name,Coin MLE Points Grade <Numeric MaxPoints:50 "
        "Weight:10 Category:Homework>,End-of-Line Indicator\n"
        "#1,#jane.doe,Doe,Jane,,#\n#2,#jane.doe2,Doe,Jane,,#\n#20067930,#al,Other,Name,{},#\n"
        "#4,#zoe,Lee-Ray,Zoë,{},#\n#5,#absent,Absent,An,,#\n"
    )
    Path("roster.csv").write_text(sheet.format("", ""), encoding="utf-8")
    printed = collect(files | {"index.html": ""}, "--sheet", "roster.csv")
    assert "4 submissions from Brightspace" in printed and "placed" not in printed
    assert "1 missing" in densitylib("grade", COIN)
    mark_written_answers(course)
    filled, printed = fill(sheet.format("", ""))
    assert filled == sheet.format("45.00", "50.00")
    assert "enter it by hand (2)" in printed and "(31), grade 50" in printed

    densitylib("feedback", COIN, "--to", "back.zip")
    received = vendors.brightspace("back.zip", folders)
    assert signatures(received) == {n: [f"n{n}"] for n in range(31, 35)}


def test_blackboard(course, work):
    files = {}
    for user, stamp in (("j_doe", "11"), ("j_doe", "12"), ("j_doe_2", "13")):
        stem = f"HW_2_{user}_attempt_2026-10-{stamp}-10-00-00"
        files[f"{stem}.txt"] = f"Name: Jane Doe ({user})\n"
        files[f"{stem}_hw.ipynb"] = work(f"day{stamp}")
    collect(files)
    finish(course)
    mark(course, COIN, "j_doe", QUESTION, 3, 'Is "a<b"?\nNo, θ.')
    sheet = (
        "Last Name,First Name,Username,Coin MLE [Total Pts: 100 Score] |7,Feedback to Learner\n"
        "Doe,Jane,j_doe_2,,Mine.\nDoe,Jane,j_doe,,\n"
    )
    filled, printed = fill(sheet, "--comments", encoding="cp1252")
    assert column(filled, "Coin MLE [Total Pts: 100 Score] |7") == ["90.00", "99.00"]
    theirs, ours = column(filled, "Feedback to Learner")
    assert theirs == "Mine." and "a person wrote it (1)" in printed
    assert ours.endswith('3 / 4. Is "a&lt;b"? No, &#952;.')
    assert "no files in bulk" in densitylib("feedback", COIN, "--to", "back.zip")
    pages = {name: [("", data)] for name, data in vendors.contents("back.zip").items()}
    assert signatures(pages) == {
        "j_doe/feedback.html": ["day12"],
        "j_doe_2/feedback.html": ["day13"],
    }


def test_a_page_says_what_happened_and_is_never_replaced_by_a_worse_one(course, work):
    for student, content in (("a", work("a")), ("b", "%PDF")):
        path = hand_in(course, COIN, student, content.encode(), "p1-Copy1.ipynb")
        path.with_name("submission_secret.txt").write_text(student)
    densitylib("grade", COIN)
    mark(course, COIN, "a", "test_coin_mle", 5)
    for _, cell in standing_of(course, COIN)["b"].marks:
        mark(course, COIN, "b", cell, 4)
    densitylib("feedback", COIN)
    a, b = (course.folder("feedback", COIN, s) / "p1-Copy1.html" for s in "ab")
    returned = a.read_text()
    assert re.search(r"(?s)adjustment.{0,60}>-5<", returned)
    assert "a person gave these marks" in b.read_text() and "No answer" not in b.read_text()

    hand_in(course, COIN, "a", work("again").encode(), "p1-Copy1.ipynb")
    assert "Left out (1):\n  a: These files have not been graded" in densitylib("feedback", COIN)
    assert a.read_text() == a.with_name("coin-mle.html").read_text() == returned


@pytest.mark.parametrize(
    "others", [{}, {"doejane_498_8990_hw.ipynb": ""}, {"team_2_505_9002_hw.ipynb": ""}]
)
def test_a_groups_number_is_not_taken_for_a_canvas_user(course, others):
    collect({"team_1_501_9001_hw.ipynb": ""} | others)
    assert "team_1-501" in course.students(COIN)


def test_only_what_was_set_is_exported_and_long_lists_go_to_a_file(course):
    printed = collect({f"s_LATE_{n}_9{n}_hw.ipynb": "" for n in range(101, 401)})
    assert len(printed.splitlines()) < 24 and max(map(len, printed.splitlines())) <= 100
    assert "s-400" in Path(f"reports/{COIN}-collect.txt").read_text()
    assert len(densitylib("grade", COIN).splitlines()) < 24
    densitylib("build", "03-next-week")
    assert len(densitylib("export", "--to", "all.csv").splitlines()) < 24
    assert {row["assignment"] for row in read_csv(Path("all.csv"))} == {COIN}


def test_a_sheet_of_millions_of_rows_is_refused_unread(course):
    with pytest.raises(UserError, match="over 100,000 rows"):
        fill("Student,ID\n" + ",,,,\n" * 6_000_000)
