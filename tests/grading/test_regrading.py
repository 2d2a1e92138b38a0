import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

import psutil
import pytest
from nbformat import v4

from densitylib.common.errors import UserError
from densitylib.course.folder import Course
from densitylib.gradebook.registration import register
from densitylib.grading.results import Result
from densitylib.pages.feedback import feedback_page
from tests.scenarios.accidents import ASSIGNMENT, TARGET, define
from tests.scenarios.courses import (
    cell_named,
    correct_source,
    declared,
    grade,
    hand_in,
    mark,
    solved,
    standing_of,
)

pytestmark = pytest.mark.slow
FIRST, SECOND = "explain_likelihood", "explain_sample_size"
GRADE = [sys.executable, "-m", "densitylib", "grade", ASSIGNMENT, "--unconfined"][
    : 5 if sys.platform == "linux" else 6
]


def submit(course, student, **instead):
    return hand_in(course, ASSIGNMENT, student, solved(course, ASSIGNMENT, **instead))


def test_marks_survive_and_are_flagged_only_where_the_answer_changed(course):
    submit(course, "a"), submit(course, "b")
    grade(course, ASSIGNMENT)
    full = standing_of(course, ASSIGNMENT)["a"]
    for cell in (FIRST, SECOND):
        mark(course, ASSIGNMENT, "a", cell, 3, f"On {cell}")
    assert grade(course, ASSIGNMENT).graded == []

    submit(course, "a", **{SECOND: "**Answer 2.3** Second thoughts.", TARGET: define("return 9")})
    assert standing_of(course, ASSIGNMENT)["a"].status == "review"  # not the old score
    assert grade(course, ASSIGNMENT).graded == ["a"]
    for _ in range(2):  # the flag outlasts a further regrade
        now = standing_of(course, ASSIGNMENT)["a"]
        assert now.raw_score == full.raw_score + 6 - declared(TARGET).points
        assert [cell for (_, cell), m in now.marks.items() if m.is_outdated] == [SECOND]
        assert now.unmarked == full.unmarked - 4
        assert feedback_page(now, course.root).count(b"this counts as 3 in your total") == 1
        assert sorted(now.comments.values()) == [f"On {FIRST}", f"On {SECOND}"]
        grade(course, ASSIGNMENT, students=["a"], force=True)
    mark(course, ASSIGNMENT, "a", SECOND, 2)
    assert standing_of(course, ASSIGNMENT)["a"].unmarked == full.unmarked - 8


def test_an_unusable_resubmission_has_no_score_until_a_person_gives_one(course):
    path = submit(course, "a")
    grade(course, ASSIGNMENT)
    path.write_bytes(b"%PDF-")
    grade(course, ASSIGNMENT)
    standing = standing_of(course, ASSIGNMENT)["a"]
    assert (standing.status, standing.score) == ("review", None)
    with course.gradebook() as gradebook:
        assert gradebook.find_submission(ASSIGNMENT, "a").score == 0
    for _, cell in standing.marks:
        mark(course, ASSIGNMENT, "a", cell, 1)
    assert standing_of(course, ASSIGNMENT)["a"].score == len(standing.marks)


def test_tests_can_be_corrected_after_collection(course):
    submit(course, "a")
    grade(course, ASSIGNMENT)
    before = standing_of(course, ASSIGNMENT)["a"]
    mark(course, ASSIGNMENT, "a", FIRST, 3)

    course = correct_source(
        course, ASSIGNMENT, lambda nb: nb.cells[0].update(source="# A new title")
    )
    assert grade(course, ASSIGNMENT).graded == []

    extra = 'coin_mle.groups = [*coin_mle.groups, Group("one flip", 5, [case(flips=[0])])]\n'
    with (course.root / "exercises/coin/coin_mle.py").open("a") as declaration:
        declaration.write(extra)
    metadata = {
        "nbgrader": {
            "grade": True,
            "grade_id": "own",
            "locked": True,
            "points": 2,
            "schema_version": 3,
            "solution": False,
        }
    }
    added = v4.new_code_cell("assert coin_mle(np.array([1, 0])) == 0.5", metadata=metadata)
    course = correct_source(course, ASSIGNMENT, lambda nb: nb.cells.append(added))
    with course.gradebook() as gradebook:
        register(gradebook, course.assignment(ASSIGNMENT))  # as a build does
    assert standing_of(course, ASSIGNMENT)["a"].score is None  # not old points of a new total
    assert grade(course, ASSIGNMENT).graded == ["a"]
    after = standing_of(course, ASSIGNMENT)["a"]
    assert (after.raw_score, after.max_score) == (
        before.raw_score + 3 + 5 + 2,
        before.max_score + 7,
    )
    assert not any(m.is_outdated for m in after.marks.values())

    course = correct_source(course, ASSIGNMENT, lambda nb: nb.cells.remove(cell_named(nb, "own")))
    grade(course, ASSIGNMENT)
    assert standing_of(course, ASSIGNMENT)["a"].raw_score == after.raw_score - 2

    course = correct_source(course, ASSIGNMENT, lambda nb: nb.cells.remove(cell_named(nb, FIRST)))
    with pytest.raises(UserError, match="manual marks"):
        grade(course, ASSIGNMENT)
    assert standing_of(Course.open(course.root), ASSIGNMENT)["a"].raw_score == after.raw_score - 2


def test_a_notebook_can_be_renamed_after_grading_until_it_has_marks(course):
    def rename_to(name):
        (path,) = course.folder("source", ASSIGNMENT).glob("*.ipynb")
        path.rename(path.with_stem(name))
        grade(correct_source(course, ASSIGNMENT, lambda nb: None), ASSIGNMENT)
        with course.gradebook() as gradebook:
            notebooks = [each.name for each in gradebook.find_assignment(ASSIGNMENT).notebooks]
        return notebooks, standing_of(course, ASSIGNMENT)["a"].raw_score

    submit(course, "a")
    grade(course, ASSIGNMENT)
    assert rename_to("flips") == (["flips"], 84)
    mark(course, ASSIGNMENT, "a", FIRST, 3)
    with pytest.raises(UserError, match=r"flips\.ipynb is gone .* its old notebook name"):
        rename_to("tosses")
    assert rename_to("flips") == (["flips"], 87)


def test_an_overruled_score_is_not_flagged_when_only_the_release_has_changed(course):
    submit(course, "a")
    grade(course, ASSIGNMENT)
    mark(course, ASSIGNMENT, "a", f"test_{TARGET}", 5)
    with closing(sqlite3.connect(course.root / "gradebook.db")) as database, database:
        stored = Result.from_json(
            database.execute("select result from densitylib_result").fetchone()[0]
        )
        next(item for item in stored.items if item.exercise == TARGET).digest = "an earlier one"
        database.execute(
            "update densitylib_result set result = ?, engine_digest = ''", [stored.to_json()]
        )
    assert grade(course, ASSIGNMENT).graded == ["a"]
    standing = standing_of(course, ASSIGNMENT)["a"]
    assert standing.score == 81 and not any(m.is_outdated for m in standing.marks.values())


def test_grades_stand_when_the_submissions_are_archived(course):
    submit(course, "a")
    grade(course, ASSIGNMENT)
    shutil.rmtree(course.root / "submitted")
    assert standing_of(course, ASSIGNMENT)["a"].score == 84


def saved_counts(course):
    """Submissions, results and grades, which a whole gradebook has in fixed proportion."""
    with closing(sqlite3.connect(course.root / "gradebook.db", timeout=30)) as database:
        tables = ("submitted_assignment", "densitylib_result", "grade")
        return database.execute(
            "select " + ", ".join(f"(select count(*) from {t})" for t in tables)
        ).fetchone()


@pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_run_leaves_a_whole_gradebook_and_two_more_finish_it(course, interruption):
    path = submit(course, "s00")
    for number in range(1, 40):
        shutil.copytree(path.parent, course.folder("submitted", ASSIGNMENT, f"s{number:02}"))
    # A background job ignores SIGINT, and hands that on unless it has a handler of its own.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    process = subprocess.Popen(GRADE, cwd=course.root, stderr=subprocess.PIPE, text=True)
    signal.signal(signal.SIGINT, inherited)
    while len(list(course.root.glob("autograded/*"))) < 4 and process.poll() is None:
        time.sleep(0.01)
    family = psutil.Process(process.pid).children(recursive=True)
    process.send_signal(interruption)
    assert "Traceback" not in process.communicate(timeout=30)[1]
    psutil.wait_procs(family, timeout=5)
    for relative in family:
        with suppress(psutil.NoSuchProcess):
            assert relative.status() == psutil.STATUS_ZOMBIE
    submissions, results, grades = saved_counts(course)
    assert 0 < submissions == results < 40

    rivals = [subprocess.Popen(GRADE, cwd=course.root, stdout=subprocess.DEVNULL) for _ in range(2)]
    assert [rival.wait(timeout=120) for rival in rivals] == [0, 0]
    assert saved_counts(course) == (40, 40, 40 * grades // submissions)
    standings = standing_of(course, ASSIGNMENT).values()
    assert all(s.raw_score + s.unmarked == s.max_score for s in standings)


def test_a_stored_result_of_format_1_opens():
    result = Result.from_json((Path(__file__).parent / "result_format_1.json").read_text())
    assert (result.points, result.items[0].groups[1].reason) == (6, "wrong value")
    assert Result.from_json(result.to_json()) == result
