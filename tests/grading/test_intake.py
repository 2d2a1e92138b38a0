"""Properties of intake, and the finding of written answers."""

import copy
import dataclasses
import json

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from nbformat import v4

from densitylib.authoring.building.example_class import PARTLY_RIGHT, untouched
from densitylib.authoring.building.example_class import hand_in as hand_in_example
from densitylib.gradebook.marked.notebook import marked_files
from densitylib.grading.intake.files import take_in
from densitylib.grading.intake.template import Template
from tests.scenarios.accidents import ASSIGNMENT, drop_ids, strip_metadata
from tests.scenarios.courses import cell_named, hand_in, solved

QUESTION = "explain_likelihood"
position = st.integers(0, 200)
edits = st.lists(
    st.tuples(st.sampled_from(["move", "duplicate", "strip"]), position, position), max_size=25
)
json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(st.characters()),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(["text", "data", "image/png", "nbgrader", "grade_id"]), inner
        )
    ),
    max_leaves=6,
)


@pytest.fixture(scope="module")
def partly_right(shared_course, tmp_path_factory):
    folder = hand_in_example(
        shared_course.assignment(ASSIGNMENT), PARTLY_RIGHT, tmp_path_factory.mktemp("x")
    )
    return json.loads((folder / "coin-mle.ipynb").read_text())


@pytest.fixture(scope="module")
def baseline(judge, partly_right):
    return judge(partly_right).result


@given(edits=edits)
def test_moving_duplicating_and_stripping_cells_never_changes_a_score(
    judge, partly_right, baseline, edits
):
    notebook = copy.deepcopy(partly_right)
    cells = notebook["cells"]
    for action, first, second in edits:
        cell = cells[first % len(cells)]
        if action == "strip":
            cell["metadata"] = {}
            cell.pop("id", None)
        else:
            moved = cells.pop(first % len(cells)) if action == "move" else copy.deepcopy(cell)
            cells.insert(second % len(cells), moved)
    result = judge(notebook).result
    assert [(i.points, i.answer) for i in result.items] == [
        (i.points, i.answer) for i in baseline.items
    ]


@given(start=st.floats(0, 1), length=st.integers(0, 3000), junk=st.binary(max_size=8))
def test_damaged_bytes_never_crash_a_run(judge, partly_right, start, length, junk):
    data = json.dumps(partly_right).encode()
    cut = int(start * len(data))
    result = judge(data[:cut] + junk + data[cut + length :]).result
    assert "grader failed" not in result.review
    assert bool(result.review) == all(item.points is None for item in result.items)


@given(
    damage=st.lists(
        st.tuples(
            position,
            st.sampled_from(["id", "metadata", "outputs", "attachments", "cell_type"]),
            json_values,
        ),
        max_size=8,
    )
)
@example(damage=[(1, "cell_type", None)])  # the imports
def test_any_json_outside_the_cells_text_leaves_the_score_alone(
    judge, partly_right, baseline, damage
):
    notebook = copy.deepcopy(partly_right)
    for index, field, value in damage:
        notebook["cells"][index % len(notebook["cells"])][field] = value
    result = judge(notebook).result
    assert (result.review, result.points) == ("", baseline.points)


def written(judge, notebook):
    return next(item for item in judge(notebook).result.items if item.cell == QUESTION)


@pytest.fixture
def blank(shared_course):
    notebook = untouched(shared_course.assignment(ASSIGNMENT).lessons[0])
    return notebook, notebook.cells.index(cell_named(notebook, QUESTION))


def test_a_blank_answer_scores_nothing_without_a_marker(judge, blank):
    assert (written(judge, blank[0]).points, written(judge, blank[0]).answer) == (0, "")


@pytest.mark.parametrize("stripped", [False, True])
@pytest.mark.parametrize(
    "how",
    [
        "below",
        "above",
        "label erased",
        "as code",
        "in the question",
        "in a comment",
        "in the next cell",
        "at the end",
        "in the lesson's code",
    ],
)
def test_an_answer_is_found_wherever_it_was_written(judge, blank, how, stripped):
    notebook, index = blank
    cells = notebook.cells
    match how:
        case "below" | "above":
            cells.insert(index + (how == "below"), v4.new_markdown_cell("My reasons."))
        case "label erased":
            cells[index].source = "My reasons."
        case "as code":
            cells[index].update(cell_type="code", source="My reasons.")
        case "in the question":
            cells[index - 1].source += "\n\nMy reasons."
        case "in a comment":
            cells.insert(index + 1, v4.new_code_cell("# My reasons."))
        case "in the next cell":
            cells[index + 1].source += "\n\nMy reasons."
        case "in the lesson's code":
            cells[index - 2].source += "\n# My reasons. It is so small because there are many."
        case "at the end":
            cells.append(v4.new_code_cell("# 2.1: My reasons."))
    if stripped:
        strip_metadata(notebook)
        drop_ids(notebook)
    graded = judge(notebook)
    assert next(item for item in graded.result.items if item.cell == QUESTION).points is None
    assert b"My reasons." in marked_files(graded, 20)["coin-mle.ipynb"]


def test_a_blank_answer_awaits_a_person_if_a_document_came_with_it(shared_course, judge, blank):
    digests = []
    for content in (b"%PDF-1", b"%PDF-2"):
        path = hand_in(shared_course, ASSIGNMENT, "student", content, "my answers.pdf")
        graded = judge(blank[0])
        path.unlink()
        item = next(item for item in graded.result.items if item.cell == QUESTION)
        assert item.points is None
        assert b"my answers.pdf" in marked_files(graded, 20)["coin-mle.ipynb"].splitlines()[1]
        digests.append(item.digest)
    assert digests[0] != digests[1]


@pytest.mark.parametrize(
    ("name", "awaits"), [("written.ipynb", True), ("answers.py", True), ("flips.csv", False)]
)
def test_any_file_but_data_may_hold_a_written_answer(shared_course, judge, blank, name, awaits):
    content = json.dumps(v4.new_notebook(cells=[v4.new_markdown_cell("2.1 My reasons.")]))
    path = hand_in(shared_course, ASSIGNMENT, "student", content.encode(), name)
    points = written(judge, blank[0]).points
    path.unlink()
    assert points == (None if awaits else 0)


def intake(course, files):
    for name, content in files.items():
        folder = hand_in(course, ASSIGNMENT, "student", content, name).parents[name.count("/")]
    return take_in(folder, [Template(course.assignment(ASSIGNMENT).lessons[0])], notebook_mb=1)


def test_an_untouched_copy_or_a_checkpoint_is_no_rival(course):
    lesson = course.assignment(ASSIGNMENT).lessons[0]
    files = {
        "coin-mle.ipynb": untouched(lesson),
        "mine.ipynb": solved(course, ASSIGNMENT),
        "same.ipynb": solved(course, ASSIGNMENT),
        ".ipynb_checkpoints/mine.ipynb": solved(course, ASSIGNMENT, coin_mle="older"),
        "notes.pdf": b"%PDF-",
    }
    found = intake(course, files)
    assert (found.review, found.repairs) == ("", ["mine.ipynb was graded as coin-mle.ipynb."])


def test_a_blank_notebook_beside_a_damaged_one_is_for_review(course):
    blank = untouched(course.assignment(ASSIGNMENT).lessons[0])
    assert (
        "cut short"
        in intake(course, {"coin-mle.ipynb": blank, "mine.ipynb": b'{"cells": ['}).review
    )


def test_a_file_past_the_limit_is_refused(course):
    assert "larger than 1 MB" in intake(course, {"coin-mle.ipynb": bytes(2**20 + 1)}).review


def test_a_link_to_the_solutions_is_not_followed(course):
    folder = hand_in(course, ASSIGNMENT, "student", b"hello", "note.txt").parent
    (folder / "coin-mle.ipynb").symlink_to(course.assignment(ASSIGNMENT).lessons[0].path)
    assert intake(course, {"note.txt": b"hello"}).review


@pytest.mark.parametrize(
    ("lesson", "beside", "is_for_review"),
    [
        ("p", "model.py", False),
        ("p", "helpers.py", False),
        ("p", "p_utils.py", False),  # which was handed out
        ("p", "p.py", True),
        ("p", "smith_P (1).pdf", True),
        ("hw1", "smithhw1final.py", True),
    ],
)
def test_only_what_may_be_its_export_sends_an_untouched_notebook_to_review(
    shared_course, tmp_path, lesson, beside, is_for_review
):
    stock = shared_course.assignment(ASSIGNMENT).lessons[0]
    renamed = dataclasses.replace(stock, path=stock.path.with_stem(lesson))
    (tmp_path / f"{lesson}.ipynb").write_text(json.dumps(untouched(stock)))
    (tmp_path / beside).write_text("x = 1")
    submission = take_in(tmp_path, [Template(renamed)], 10, ["p_utils.py"])
    assert submission.review == (f"{beside} is not a notebook." if is_for_review else "")
