"""A cell's own metadata outranks its text, and nbgrader's configuration says what a blank is."""

import nbformat
import pytest
from nbformat import v4

from densitylib.authoring.building.example_class import untouched
from densitylib.common.errors import UserError
from densitylib.course.folder import Course
from densitylib.grading.judge.grader import Grader
from tests.scenarios.accidents import drop_ids, strip_metadata
from tests.scenarios.agreement.stock import AUTOTESTS, KERNEL, OWN_MARKERS
from tests.scenarios.courses import (
    assignment_of,
    build,
    cell_named,
    correct_source,
    edit_source,
    grade,
    graded,
    hand_in,
    make_course,
    solved,
    standing_of,
)

CODE, TEXT = v4.new_code_cell, v4.new_markdown_cell
SQUARE = "def f(x):\n    return x * x"


def solution(code):
    head, _, body = code.partition("\n")
    return f"{head}\n    ### BEGIN SOLUTION\n{body}\n    ### END SOLUTION"


def questions():
    cells = [
        graded(CODE, solution(SQUARE), "q1", solution=True),
        graded(CODE, "assert f(3) == 9", "t1", 1),
        graded(CODE, solution("def g(x):\n    return f(x) + 1"), "q2", solution=True),
        graded(CODE, "assert g(3) == 10", "t2", 2),
    ]
    for number in (1, 2, 3):
        model = "**Answer:**\n\n=== BEGIN SOLUTION ===\nBecause.\n=== END SOLUTION ==="
        cells += [TEXT(f"Question {number}"), graded(TEXT, model, f"w{number}", 2, solution=True)]
    return cells


def write(root, **notebooks):
    (folder := make_course(root).root / "source" / "ps").mkdir(parents=True)
    for name, cells in notebooks.items():
        nbformat.write(v4.new_notebook(cells=cells, metadata=KERNEL), folder / f"{name}.ipynb")
    return Course.open(root)


@pytest.fixture
def result(tmp_path, sandbox):
    def graded_with(answers, change=lambda notebook: None, cells=None):
        course = write(tmp_path, own=cells or questions())
        notebook = untouched(assignment_of(course, "ps").lessons[0])
        for name, source in answers.items():
            cell_named(notebook, name).source = source
        change(notebook)
        folder = hand_in(course, "ps", "a", notebook).parent
        return Grader(assignment_of(course, "ps"), sandbox).grade(folder).result

    return graded_with


def points(result):
    return {item.cell: item.points for item in result.items if item.max_points}


@pytest.mark.parametrize("stripped", [False, True])
def test_answers_that_share_a_label_stay_apart(result, stripped):
    answers = {f"w{n}": f"**Answer:** reason {n}" for n in (1, 2, 3)}
    answers["q1"] = f"# Answer: square it\n{SQUARE}"
    found = result(answers, lambda nb: stripped and (strip_metadata(nb), drop_ids(nb)))
    assert points(found) == {"t1": 1, "t2": 0, "w1": None, "w2": None, "w3": None}
    written = {item.cell: item.answer for item in found.items if item.kind == "written"}
    assert written == {name: answers[name] for name in ("w1", "w2", "w3")}


def test_a_blank_answer_is_not_held_up_by_a_comment_that_looks_like_its_label(result):
    assert points(result({"q1": f"# Answer: square it\n{SQUARE}"}))["w1"] == 0


def test_a_cell_that_repeats_an_earlier_function_stays_its_own_questions(result):
    found = result({"q1": SQUARE, "q2": f"{SQUARE}\ng = lambda x: f(x) + 1"})
    assert (found.points, found.repairs) == (3, [])


def test_a_later_right_copy_does_not_mend_a_wrong_answer(result):
    found = result({"q1": "def f(x):\n    return x", "q2": f"{SQUARE}\ng = lambda x: f(x) + 1"})
    assert (points(found)["t1"], points(found)["t2"]) == (0, 2)


@pytest.mark.parametrize(("answered", "earned"), [("q1", [1, 0]), ("q2", [0, 2])])
def test_one_answer_does_not_serve_two_questions_about_the_same_name(result, answered, earned):
    cells = questions()[:4]
    cells[2].source, cells[3].source = solution(SQUARE), "assert f(4) == 16"
    assert list(points(result({answered: SQUARE}, cells=cells)).values()) == earned


def test_a_mislabelled_answer_stays_in_its_cell_and_zeroes_nothing(shared_course, judge):
    name = "02-coin-mle"
    first, second = [s for s in untouched(shared_course.assignment(name).lessons[0]).cells if s.source.startswith("**Answer")][:2]  # fmt: skip
    ids = [cell.metadata.nbgrader.grade_id for cell in (first, second)]
    notebook = solved(
        shared_course, name, **{ids[0]: "**Answer 2.2** Mine.", ids[1]: second.source}
    )
    items = {item.cell: item for item in judge(notebook).result.items}
    assert [(items[i].answer, items[i].points) for i in ids] == [("**Answer 2.2** Mine.", None), ("", None)]  # fmt: skip


def test_a_notebook_finds_the_files_that_an_earlier_one_wrote(tmp_path, sandbox):
    saves = [graded(CODE, "open('n.txt', 'w').write('3')", "q", solution=True), graded(CODE, "assert open('n.txt')", "t", 1)]  # fmt: skip
    reads = [graded(CODE, "n = int(open('n.txt').read())", "q2", solution=True), graded(CODE, "assert n == 3", "t2", 1)]  # fmt: skip
    course = write(tmp_path, first=saves, second=reads)
    assignment = assignment_of(course, "ps")
    assert Grader(assignment, sandbox).grade(course.folder("source", "ps")).result.points == 2


def test_old_metadata_is_refused_with_the_command_that_mends_it(tmp_path):
    cells = questions()
    cells[0].metadata.nbgrader.schema_version = 1
    with pytest.raises(UserError, match="nbgrader update"):
        assignment_of(write(tmp_path, own=cells), "ps")


@pytest.mark.slow
def test_a_lesson_follows_the_courses_own_stubs_and_delimiters(course):
    with (course.root / "nbgrader_config.py").open("a") as config:
        config.write(OWN_MARKERS)
    raises = CODE("1 / 0", metadata={"tags": ["raises-exception"]})
    course = Course.open(course.root)
    edit_source(course, "02-coin-mle", lambda notebook: notebook.cells.append(raises))
    build(course, "02-coin-mle")
    released = (course.root / "release/02-coin-mle/coin-mle.ipynb").read_bytes()
    assert b"Write here." in released
    assert not any(secret in released for secret in (b"hidden_tests", b"Mark scheme", b"flips.sum"))
    hand_in(course := Course.open(course.root), "02-coin-mle", "blank", released)
    grade(course, "02-coin-mle")
    standing = standing_of(course, "02-coin-mle")["blank"]
    assert (standing.status, standing.score, standing.unmarked) == ("graded", 0, 0)


@pytest.mark.slow
def test_autotests_are_made_once_so_that_work_meets_the_released_ones(tmp_path):
    draws = graded(CODE, "import random\nx = random.random()", "q", solution=True)
    write(tmp_path, own=[draws, graded(CODE, "### AUTOTEST x", "t", 1)])
    with pytest.raises(UserError, match=r"need autotests\.yml"):
        assignment_of(Course.open(tmp_path), "ps")
    (tmp_path / "autotests.yml").write_text(AUTOTESTS)
    course = Course.open(tmp_path)
    made = [assignment_of(course, "ps").lessons[0].notebook.cells[1].source]
    correct_source(course, "ps", lambda notebook: notebook.cells.append(TEXT("More prose.")))
    made.append(assignment_of(course, "ps").lessons[0].notebook.cells[1].source)
    assert made[0] == made[1] and 'assert repr(x) == "0.' in made[0]


@pytest.mark.slow
def test_nbgraders_timeout_and_editable_files_are_honoured(tmp_path):
    write(tmp_path, own=[graded(CODE, "import mine\nassert mine.x == 1", "t", 1)])
    (tmp_path / "source/ps/mine.py").write_text("x = None")
    with (tmp_path / "nbgrader_config.py").open("a") as config:
        config.write("c.ExecutePreprocessor.timeout = 120\n")
        config.write("c.Autograde.exclude_overwriting = {'ps': ['mine.py']}\n")
    course = Course.open(tmp_path)
    assert course.limits.cell_seconds == 120
    build(course, "ps")
    hand_in(course, "ps", "a", (tmp_path / "release/ps/own.ipynb").read_bytes())
    hand_in(course, "ps", "a", b"x = 1", "mine.py")
    grade(course, "ps")
    assert standing_of(course, "ps")["a"].score == 1


@pytest.mark.parametrize(
    ("test", "right", "wrong"),
    [
        ("f(2) == 4", 1, 0),
        ("assert f(1) == 1\nf(2) == 5", 1, 1),
        ("assert f(2) == 4\n-f(2)", 1, 0),
        ("import numpy\nassert f(2) == 4\nnumpy.float64(0.01)", 1, 0),
    ],
)
@pytest.mark.parametrize("is_right", [True, False])
def test_a_last_value_is_credit_only_if_it_is_for_the_solution(
    result, test, right, wrong, is_right
):
    cells = questions()[:2]
    cells[1].source = test
    answer = SQUARE if is_right else "def f(x):\n    return x"
    assert result({"q1": answer}, cells=cells).points == (right if is_right else wrong)


@pytest.mark.parametrize(
    "hook",
    [
        "get_ipython().input_transformers_post.append(lambda lines: ['pass'])",
        "get_ipython().input_transformers_cleanup.append(lambda lines: ['pass'])",
        "import ast\nclass Drop(ast.NodeTransformer):\n    visit_Assert = lambda *_: ast.Pass()\nget_ipython().ast_transformers.append(Drop())",
        "get_ipython().set_custom_exc((Exception,), lambda *_, **__: [])",
        "get_ipython().showtraceback = lambda *_, **__: None",
    ],
)
def test_ipythons_hooks_do_not_pass_an_ordinary_test(result, hook):
    assert result({"q1": f"def f(x):\n    return x\n{hook}"}).points == 0
