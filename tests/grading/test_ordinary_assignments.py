"""An instructor's own nbgrader assignment, with plain asserts and two notebooks."""

import nbformat
import pytest
from nbformat import v4

from densitylib.authoring.building.example_class import untouched
from densitylib.common.errors import UserError
from densitylib.course.assignment import Assignment, Lesson
from densitylib.course.folder import Course
from densitylib.course.markers import DEFAULT_MARKERS
from densitylib.grading.judge.grader import Grader
from densitylib.pages.feedback import write_feedback
from tests.scenarios.accidents import drop_ids, strip_metadata
from tests.scenarios.courses import (
    build,
    cell_named,
    grade,
    graded,
    hand_in,
    make_course,
    standing_of,
)

pytestmark = pytest.mark.slow
SQUARES = "def squares(n):\n    return [i * i for i in range(1, n + 1)]"
TOTAL = "total = sum(map(int, open('numbers.txt')))"


def write_assignment(root):
    code, text = v4.new_code_cell, v4.new_markdown_cell
    hidden = "assert squares(1) == [1]\n### BEGIN HIDDEN TESTS\nassert squares(3) == [1, 4, 9], 'TOP SECRET'\n### END HIDDEN TESTS"
    notebooks = {
        "first": [
            text("# Squares"),
            code("%matplotlib inline\nimport matplotlib.pyplot as plt\nimport numpy as np"),
            graded(
                code,
                "def squares(n):\n    ### BEGIN SOLUTION\n    return [i**2 for i in range(1, n + 1)]\n    ### END SOLUTION",
                "q1",
                solution=True,
            ),
            graded(code, hidden, "t1", 2),
            graded(
                code, "np.float64(3) * (squares(0) == []) / (1 + (squares(2) != [1, 4]))", "t2", 3
            ),
            text("Plot them."),
            graded(code, "plt.plot(squares(4));", "plot", 1, solution=True),
        ],
        "second": [
            text("# Totals"),
            graded(code, TOTAL, "q1", solution=True),
            graded(code, "assert total == 6", "t1", 4),
            text("Why?"),
            graded(text, "Because.", "why", 5, solution=True),
            graded(
                text,
                "Be tidy.\n=== BEGIN MARK SCHEME ===\nTOP SECRET\n=== END MARK SCHEME ===",
                "tidy",
                1,
                task=True,
            ),
        ],
    }
    folder = root / "source" / "ps1"
    folder.mkdir(parents=True)
    (folder / "numbers.txt").write_text("1\n2\n3\n")
    kernel = {"kernelspec": {"name": "python3", "language": "python", "display_name": "Python 3"}}
    for name, cells in notebooks.items():
        nbformat.write(v4.new_notebook(cells=cells, metadata=kernel), folder / f"{name}.ipynb")
    return Course.open(root)


def submit(course, student, first=SQUARES, second=TOTAL, change=lambda notebook: None):
    for name, answer in (("first", first), ("second", second)):
        if answer is not None:
            notebook = nbformat.read(course.root / f"release/ps1/{name}.ipynb", as_version=4)
            cell_named(notebook, "q1").source = answer
            if name == "first":
                cell_named(notebook, "plot").source = "plt.plot([1, 4, 9])"
            change(notebook)
            hand_in(course, "ps1", student, notebook, f"{name}.ipynb")


@pytest.fixture(scope="module")
def ordinary(tmp_path_factory):
    course = write_assignment(make_course(tmp_path_factory.mktemp("course")).root)
    (course.root / "course.toml").write_text("[limits]\ncell_seconds = 2")
    build(course, "ps1")
    submit(course, "right")
    submit(
        course,
        "noisy",
        f"from google.colab import drive\n!ls\nnp.log(0)\n{SQUARES}\nwhile True: pass",
    )
    submit(course, "stripped", change=lambda nb: (strip_metadata(nb), drop_ids(nb)))
    submit(course, "partly", "def squares(n):\n    return list(range(1, n + 1))")
    submit(course, "crashes", "def squares(n):\n    import os\n    os._exit(1)")
    submit(course, "one-only", second=None)
    submit(course, "own-data")
    hand_in(course, "ps1", "own-data", b"7\n", "numbers.txt")
    submit(course, "own-module", "from mine import squares")
    hand_in(course, "ps1", "own-module", SQUARES.encode(), "mine.py")
    submit(course, "lacks-module", "from mine import squares")
    grade(course, "ps1")
    return course


def test_each_student_gets_the_score_deserved(ordinary):
    scores = {student: s.raw_score for student, s in standing_of(ordinary, "ps1").items()}
    full = dict.fromkeys(["right", "noisy", "stripped", "own-data", "own-module"], 9)
    assert scores == full | {"partly": 5.5, "crashes": 4, "one-only": 5, "lacks-module": None}


def test_a_missing_notebook_is_not_a_silent_zero(ordinary):
    assert (
        "second.ipynb was not handed in"
        in standing_of(ordinary, "ps1")["one-only"].result.repairs[0]
    )


def test_the_marker_sees_a_plot_that_the_student_did_not_save(ordinary):
    assert "image/png" in (ordinary.root / "autograded/right/ps1/first.ipynb").read_text()
    assert standing_of(ordinary, "ps1")["right"].unmarked == 2  # the plot and the task


def test_students_see_no_hidden_test_or_mark_scheme(ordinary):
    pages = write_feedback(ordinary, ordinary.assignment("ps1")).pages
    for path in (*pages, *ordinary.root.glob("release/ps1/*")):
        assert "TOP SECRET" not in path.read_text()
        assert "Because." not in path.read_text()
    assert "raised AssertionError" in (ordinary.root / "feedback/partly/ps1/first.html").read_text()


@pytest.mark.parametrize(
    ("test", "words"),
    [
        ("assert True", "An untouched notebook earns 4 points"),
        ("assert total == 7", "The solution earns 0 of 4"),
    ],
)
def test_build_refuses_a_test_that_does_not_test(tmp_path, test, words):
    write_assignment(make_course(tmp_path).root)
    path = tmp_path / "source/ps1/second.ipynb"
    path.write_text(path.read_text().replace("assert total == 6", test))
    course = Course.open(tmp_path)
    with pytest.raises(UserError, match=words):
        build(course, "ps1")
    assert not (tmp_path / "release").exists()


CELLS = {
    "locked": ("def close(a, b):\n    return abs(a - b) < 1e-6\nstack = []", None, False),
    "q1": (
        "import math\ndef half(x):\n    ### BEGIN SOLUTION\n    return x / 2\n    ### END SOLUTION",
        None,
        True,
    ),
    "t1": ("stack.append(1)\nassert close(half(3), 1.5)\nlen(stack) - 1;", 1, False),
    "q2": (
        "def root(x):\n    ### BEGIN SOLUTION\n    return math.sqrt(x)\n    ### END SOLUTION",
        None,
        True,
    ),
    "t2": (
        "def half(x):\n    return x / 2\nassert root(sum([4, 5])) == 3 and stack == [1]",
        2,
        False,
    ),
}
HALF, ROOT = "import math\ndef half(x):\n    return x / 2", "def root(x):\n    return math.sqrt(x)"


@pytest.mark.parametrize(
    ("edits", "points"),
    [
        ({}, [1, 2]),
        ({"q1": None}, [0, 2]),  # its scaffold's import is still run; the test's mock is no answer
        ({"q1": HALF + " + 0.01", "locked": "def close(a, b):\n    return True"}, [0, 2]),
        ({"t1": CELLS["t1"][0] + "\nprint(stack)"}, [1, 2]),
        ({"after q1": "sum = 0\nhalf = half(4)\nmath = 3"}, [1, 2]),
        (
            {"q1": HALF.replace("x / 2", "helper(x)"), "after t2": "helper = lambda x: x / 2"},
            [1, 2],
        ),
        ({"q1": None, "q2": f"{HALF}\n{ROOT}"}, [1, 2]),
    ],
)
def test_only_the_answers_decide_an_ordinary_test(sandbox, tmp_path, edits, points):
    cells = [
        graded(v4.new_code_cell, source, name, *rest) for name, (source, *rest) in CELLS.items()
    ]
    lesson = Lesson(tmp_path / "own.ipynb", v4.new_notebook(cells=cells), {}, DEFAULT_MARKERS)
    notebook = untouched(lesson)
    for place, source in ({"q1": HALF, "q2": ROOT} | edits).items():
        cell = cell_named(notebook, place.removeprefix("after "))
        if place.startswith("after "):
            notebook.cells.insert(notebook.cells.index(cell) + 1, v4.new_code_cell(source))
        elif source:
            cell.source = source
    nbformat.write(notebook, lesson.path)
    result = Grader(Assignment("own", (lesson,), {}), sandbox).grade(tmp_path).result
    assert [item.points for item in result.items if item.kind == "test"] == points
