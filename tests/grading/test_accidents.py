"""Every accident in one class, so that each is also a test that it harms no other submission."""

import pytest

from tests.scenarios.accidents import ACCIDENTS, ASSIGNMENT, TARGET, deserved_points, hand_in_all
from tests.scenarios.courses import grade, standing_of

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def standings(shared_course):
    hand_in_all(shared_course)
    grade(shared_course, ASSIGNMENT)
    return standing_of(shared_course, ASSIGNMENT)


def find(standings, description, kind=None):
    return next(
        standings[student]
        for student, case in ACCIDENTS.items()
        if case.description == description and kind in (None, case.kind)
    )


def target(standing):
    return next(item for item in standing.result.items if item.exercise == TARGET)


@pytest.mark.parametrize("student", ACCIDENTS, ids=[c.description for c in ACCIDENTS.values()])
def test_the_grade_is_the_one_deserved(shared_course, standings, student):
    case, standing = ACCIDENTS[student], standings[student]
    assert standing.raw_score == deserved_points(shared_course, case)
    if standing.raw_score is None:
        assert standing.status == "review"
        assert "coin-mle" in standing.reasons[0]
    else:
        written = [item for item in standing.result.items if item.kind == "written"]
        assert all(item.answer.count("A synthetic answer") == 1 for item in written)
        assert standing.unmarked == sum(item.max_points for item in written) > 0


@pytest.mark.parametrize(
    ("description", "words"),
    [
        ("Answer cell duplicated", "appeared 2 times"),
        ("Test cell deleted", "was missing"),
        ("Answer cell turned into markdown", "another cell type"),
        ("Answer cell moved to the end", "moved"),
        ("Graded cell pasted from other homework", "another notebook"),
        ("Metadata stripped", "lost its metadata"),
        ("`coin-mle (1).ipynb`", "coin-mle (1).ipynb was graded as coin-mle.ipynb"),
    ],
)
def test_a_repair_is_recorded(standings, description, words):
    standing = find(standings, description)
    assert standing.status == "repaired"
    assert words in " ".join(standing.result.repairs)


def test_an_extra_cell_is_no_repair(standings):
    assert find(standings, "Helper in an extra cell above").status == "graded"


@pytest.mark.parametrize(
    ("description", "words"),
    [
        ("In one answer cell", "return counts.sum( / trials"),
        ("Loop in C", "still running after 2 s"),
        ("Sleeps for ever", "had not returned after 3 s"),
        ("`os._exit`", "ended the Python process"),
        ("Calls a ruled-out function", "scipy.stats"),
    ],
)
def test_the_student_is_told_why(standings, description, words):
    assert words in target(find(standings, description)).observation


def test_stored_output_is_capped(shared_course, standings):
    student = find(standings, "50 MB of saved output").student
    stored = shared_course.folder("autograded", ASSIGNMENT, student) / "coin-mle.ipynb"
    assert stored.stat().st_size < 200_000
