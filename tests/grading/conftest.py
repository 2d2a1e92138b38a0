import pytest

from densitylib.grading.judge.grader import Grader
from densitylib.grading.sandbox.policy import Policy
from densitylib.grading.sandbox.shared import open_sandbox
from tests.scenarios.courses import hand_in, make_course

COIN = "02-coin-mle"


@pytest.fixture
def course(tmp_path):
    return make_course(tmp_path / "my course", COIN)


@pytest.fixture(scope="module")
def shared_course(tmp_path_factory):
    root = tmp_path_factory.mktemp("shared") / "my course"
    course = make_course(root, COIN)
    (root / "course.toml").write_text(
        "[limits]\ncpu_seconds = 2\nwall_seconds = 3\ncell_seconds = 1\n"
    )
    return course


@pytest.fixture(scope="module")
def sandbox(shared_course):
    with open_sandbox(shared_course, Policy.for_own_code()) as opened:
        yield opened


@pytest.fixture(scope="module")
def judge(shared_course, sandbox):
    """Grades a notebook without the gradebook."""
    grader = Grader(shared_course.assignment(COIN), sandbox)
    return lambda notebook: grader.grade(hand_in(shared_course, COIN, "student", notebook).parent)
