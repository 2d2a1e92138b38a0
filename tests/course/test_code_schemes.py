"""A mark scheme in a code cell that a person marks."""

import pytest

from densitylib.authoring.building.plan import releasable_draft
from densitylib.common.errors import UserError
from densitylib.course.questions import questions_of
from densitylib.grading.intake.template import Template
from densitylib.nbgrader_api.releasing import release
from tests.course.ordinary import answer, ordinary_course, solution

ITEMS = "# - (2 points) Labels the axes.\n# - (1 point) Has a\n#   legend."
COMMENTS = f"# **Mark scheme.**\n#\n{ITEMS}"
STRING = (
    '"""**Mark scheme.**\n\n    - (2 points) Labels the axes.\n    - (1 point) Has a legend.\n"""'
)
REGION = f"### BEGIN MARK SCHEME\n{ITEMS}\n### END MARK SCHEME"


@pytest.mark.parametrize(
    "source",
    [
        solution(f"plot(x)  # the data\n{COMMENTS}"),
        solution(f"{STRING}\nplot(x)"),
        solution(f"plot(x)\n{REGION}"),
        f"{solution('plot(x)')}\n{REGION}",
        f"plot(x)\n\n{COMMENTS}",
    ],
)
def test_it_gives_a_rubric_and_is_not_handed_out(tmp_path, source):
    course = ordinary_course(tmp_path, [answer(source, points=3)], {})
    assignment = releasable_draft(course, "hw1").assignment
    (question,) = questions_of(assignment)
    assert [(item.points, item.text) for item in question.rubric] == [
        (2, "Labels the axes."),
        (1, "Has a legend."),
    ]
    assert "plot(x)" in question.model and "axes" not in question.model + question.guidance
    assert b"axes" not in release(course.coursedir, "hw1", assignment)["hw1.ipynb"]
    assert "axes" not in Template(assignment.lessons[0]).slots[0].released


def test_one_that_students_would_read_is_refused(tmp_path):
    course = ordinary_course(tmp_path, [answer(f"{solution('plot(x)')}\n{COMMENTS}", 3)], {})
    with pytest.raises(UserError, match="would read its mark scheme"):
        releasable_draft(course, "hw1")
