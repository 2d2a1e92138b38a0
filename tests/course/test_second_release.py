"""A course that 71d6b58 left in mid-marking, opened only as its instructor would.

scenarios/stored/made_by_71d6b58.py says what is particular about each student.
"""

import shutil
from itertools import product

import pytest
from bs4 import BeautifulSoup

from tests.scenarios.courses import run
from tests.scenarios.marking import marking_server, open_page, press
from tests.scenarios.stored import points_in, read_returned, return_work, unpack

HW, LEFT_A_BLANK = "hw1", "s9-19"
FLAGGED, LEAKED = "feedback/s3-13/hw1/hw1.html", "Marker'scommentComeandtalkaboutthisone."
REWORDED = {
    "wouldpassallthevisiblecases": "wouldpassthisexercise'scheck",
    "Wheredoesthisnumbercomefrom?Checkitagainstthetask.": "Isthisthenumberthatyoumeanhere?",
}
RESUBMITTED = "feedback/s6-16/hw1/hw1.html"
# By stage, the text that each of that student's waiting marks stands before, and its points.
OVERRULED = {"Apersonsetthismark.": 5}
WAITING = {"stored": OVERRULED | {"Marker'scommentNearlythere.": 2.5}, "merged": OVERRULED}
pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    return unpack("71d6b58", tmp_path_factory.mktemp("second"))


@pytest.fixture
def root(stored, tmp_path):
    return shutil.copytree(stored / "course", tmp_path / "my course")


@pytest.fixture(scope="module")
def expected(stored):
    """What 71d6b58 gave back to students: as the course is stored, and after each next step.

    Three differences are meant: it published the comment on an answer that is still flagged, it
    had other words for the same slip, and it did not say what a waiting mark counts as.
    """
    stages = {stage.name: read_returned(stage, HW) for stage in stored.glob("returned/*")}
    for pages in stages.values():
        words, scores = pages[FLAGGED]
        assert LEAKED in words
        pages[FLAGGED] = words.replace(LEAKED, ""), scores
        for name, (old, new) in product(pages.keys() - {"grades.csv"}, REWORDED.items()):
            pages[name] = pages[name][0].replace(old, new), pages[name][1]
    for stage, marks in WAITING.items():
        words, scores = stages[stage][RESUBMITTED]
        for after, points in marks.items():
            remark = f"Untilapersonmarksitagain,thiscountsas{points}inyourtotal."
            words = words.replace(after, remark + after)
        stages[stage][RESUBMITTED] = words, scores
    return stages


def merge(root, stored):
    return run(root, "densitylib", "mark", HW, "--merge", *sorted(stored.glob("marks/*"))).stdout


def uploads(root):
    paths = [*root.glob("submitted/**/*.ipynb"), *root.glob("attempts/**/*.ipynb")]
    return {path.read_bytes() for path in paths}


def test_export_and_feedback_are_the_same_through_a_merge_and_a_grade(root, stored, expected):
    assert return_work(root, HW) == expected["stored"] != expected["merged"]
    assert "Took in 16 marks: 8 from first, 8 from second" in merge(root, stored)
    assert return_work(root, HW) == expected["merged"]
    assert "Took in 0 marks" in merge(root, stored)
    run(root, "densitylib", "grade", HW)
    assert points_in(return_work(root, HW)) == points_in(expected["graded and merged"])


@pytest.fixture(scope="module")
def regraded(stored, tmp_path_factory):
    """What goes back after a build and a full regrade, and then after the merge."""
    root = shutil.copytree(stored / "course", tmp_path_factory.mktemp("regraded") / "my course")
    assert "set-aside" not in run(root, "densitylib", "build", HW).stdout
    run(root, "densitylib", "grade", HW, "--force")
    graded = return_work(root, HW)
    merge(root, stored)
    return {"graded": graded, "graded and merged": return_work(root, HW)}


def points_by_student(returned):
    points = points_in(returned)
    rows = {row["student_id"]: row for row in points["grades.csv"]}
    return {name: (row, points[f"feedback/{name}/{HW}/{HW}.html"]) for name, row in rows.items()}


@pytest.mark.rehearsal
def test_marks_outlast_a_build_and_a_regrade_and_the_files_still_merge(regraded, expected):
    now, then = (points_by_student(each["graded"]) for each in (regraded, expected))
    assert now | {LEFT_A_BLANK: None} == then | {LEFT_A_BLANK: None}
    assert points_in(regraded["graded and merged"]) == points_in(expected["graded and merged"])
    for comment in ("Onlythedenominator", "Showtheworking", "fromthefirstmarker"):
        assert comment in str(regraded["graded and merged"])
    assert "Isthiscopied" not in str(regraded) and "Comeandtalk" not in str(regraded)


def test_a_blank_answer_that_waited_for_a_person_has_0_after_a_regrade(regraded, expected):
    now, then = (points_by_student(each["graded"])[LEFT_A_BLANK] for each in (regraded, expected))
    assert then[0]["unmarked"] == "16.0" and now[0] == then[0] | {"unmarked": "12.0"}


def test_the_last_download_is_known_and_every_attempt_and_flag_is_kept(root, stored, expected):
    run(root, "densitylib", "collect", HW, stored / "submissions.zip")
    assert return_work(root, HW) == expected["stored"]
    assert len(uploads(root)) == 14 and uploads(root) >= uploads(stored / "course")
    run(root, "densitylib", "report", HW)
    (report,) = root.glob("reports/*.html")
    flagged = BeautifulSoup(report.read_text(), "html.parser").find(id="flagged").text
    assert [n for n in range(10) if f"s{n}-1{n}" in flagged] == [2, 3]


@pytest.mark.browser
def test_the_instructor_can_still_read_what_was_written_with_each_flag(root, page):
    notes = {}
    with marking_server(root, assignment=HW) as (url, _):
        open_page(page, url)
        for _ in range(2):
            card = press(page, "g")
            notes[card] = page.locator("textarea, input").evaluate_all(
                "all => all.map(e => e.value)"
            )
    assert len(notes) == 2 and "Is this copied?" in str(notes) and "Come and talk" in str(notes)
