"""The standard homework as students really hand it in."""

import base64
import copy
import io
import json
import shutil

import numpy as np
import pytest
from matplotlib.image import imsave
from nbformat import v4

from densitylib.authoring.building import example_class
from densitylib.authoring.building.saving import save_key
from densitylib.authoring.composing.compose import compose
from densitylib.course.folder import Course
from densitylib.course.set_up_cell import FIRST_LINE, LAST_LINE
from densitylib.gradebook.marked.notebook import NOT_REDRAWN, marked_files
from densitylib.grading.intake.files import take_in
from densitylib.grading.intake.template import Template
from densitylib.grading.judge.grader import Grader
from densitylib.grading.sandbox.policy import Policy
from densitylib.grading.sandbox.shared import open_sandbox
from densitylib.pages import pictures
from densitylib.pages.feedback import write_feedback
from densitylib.pages.feedback_notebook import feedback_notebook
from densityworker.messages import Report
from tests.scenarios.accidents import drop_ids, strip_metadata
from tests.scenarios.courses import (
    ROOT,
    assignment_of,
    cell_named,
    correct_source,
    grade,
    hand_in,
    make_course,
    standing_of,
)

PICKS = {
    "hw1": [],
    "overlapping": ["coin_mle", "gaussian_mle", "kde_pdf", "loo_log_likelihood"],
    "part": ["coin_log_likelihood", "derive_coin_mle", "coin_mle"],
    "pond": ["derive_coin_mle", "trout"],
}
QUESTION, CONCLUSION = "derive_coin_mle", "trout_conclusion"
BADGE = (
    '<a href="https://colab.research.google.com/github/a/b/blob/main/hw1.ipynb" target="_parent">'
    '<img src="https://colab.research.google.com/assets/colab-badge.svg" alt="Open In Colab"/></a>'
)
RECEIPT = (
    "Name: Ann A (ann)\r\nAssignment: HW\r\nDate Submitted: Monday, October 12, 2026 EDT\r\n"
    "Current Grade: Needs Grading\r\n\r\nSubmission Field:\r\n{}\r\n\r\nComments:\r\n"
    "There are no student comments for this assignment.\r\n\r\nFiles:\r\n"
    "\tOriginal filename: pond.ipynb\r\n\tFilename: HW_ann_attempt_2026-10-12-10-00-00_pond.ipynb\r\n"
)
NO_TEXT = "There is no student submission text data for this assignment."


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    root = tmp_path_factory.mktemp("homework") / "my course"
    make_course(root, *Course.open(ROOT).assignment_names)
    shutil.copytree(ROOT / "bank", root / "bank")
    for name, items in PICKS.items():
        compose(Course.open(root), name, items, 100)
    return Course.open(root)


@pytest.fixture(scope="module")
def lessons(course):
    return {name: assignment_of(course, name).lessons[0] for name in PICKS}


@pytest.fixture(scope="module")
def judge(course, tmp_path_factory):
    """Grades a notebook for `pond`. Gives its items by cell, and its folder as in autograded/."""
    with open_sandbox(course, Policy.for_own_code()) as sandbox:
        grader = Grader(assignment_of(course, "pond"), sandbox)

        def graded(notebook, receipt=None):
            folder = tmp_path_factory.mktemp("student")
            (folder / "pond.ipynb").write_text(json.dumps(notebook))
            if receipt:
                (folder / "blackboard-receipt.txt").write_text(receipt)
            found = grader.grade(folder)
            (folder / "pond.ipynb").write_bytes(marked_files(found, 20)["pond.ipynb"])
            return {item.cell: item for item in found.result.items}, folder, found.result

        yield graded


def as_colab_saves(notebook):
    strip_metadata(notebook)
    drop_ids(notebook)
    return notebook


def png(size, seed=0):
    noise = np.random.default_rng(seed).integers(256, size=(size, size, 3), dtype=np.uint8)
    imsave(picture := io.BytesIO(), noise, format="png")
    return base64.b64encode(picture.getvalue()).decode()


def id_cell(notebook):
    return next(cell for cell in notebook.cells if cell.source.startswith("student_id ="))


def insert_below(notebook, cell, source):
    notebook.cells.insert(notebook.cells.index(cell) + 1, new := v4.new_code_cell(source))
    return new


def review_of(notebook, lesson, folder, name=None):
    (folder / (name or lesson.path.name)).write_text(json.dumps(notebook))
    return take_in(folder, [Template(lesson)], 200).review


@pytest.mark.parametrize("how", ["as it is", "stripped", "last cell deleted"])
@pytest.mark.parametrize("solved", PICKS)
def test_a_homework_is_taken_for_no_other(lessons, tmp_path_factory, solved, how):
    notebook = example_class.solved(lessons[solved])
    if how != "as it is":
        as_colab_saves(notebook)
    if how == "last cell deleted":
        set_up = f"def _set_up(assignment):\n    import densitykit\n_set_up('{solved}', [], '')"
        notebook.cells.insert(0, v4.new_code_cell(f"{FIRST_LINE}\n{set_up}\n{LAST_LINE}"))
        notebook.cells.pop()
    for name, lesson in lessons.items():
        review = review_of(notebook, lesson, tmp_path_factory.mktemp("x"))
        assert review == (
            "" if name == solved else f"{name}.ipynb is not this assignment's notebook."
        )


def test_other_exercises_under_another_title_are_enough_to_tell(lessons, tmp_path):
    notebook = as_colab_saves(example_class.solved(lessons["hw1"]))
    notebook.cells.pop()
    assert review_of(notebook, lessons["part"], tmp_path)


def test_a_renamed_notebook_with_cells_pasted_in_is_still_its_own(lessons, tmp_path):
    notebook = example_class.solved(lessons["part"])
    notebook.cells[0].source += "\n\nMy name"
    notebook.cells += example_class.solved(lessons["hw1"]).cells[20:]
    assert review_of(notebook, lessons["part"], tmp_path, "hw1 (2).ipynb") == ""


def test_a_notebook_of_an_earlier_build_or_name_is_still_its_own(course, lessons, tmp_path):
    compose(course, "before", PICKS["overlapping"], 100)
    course = Course.open(course.root)
    save_key(course, assignment_of(course, "before"))
    notebook = example_class.solved(assignment_of(course, "before").lessons[0])
    assert review_of(notebook, lessons["overlapping"], tmp_path, "mine.ipynb") == ""

    def shorten(source):
        source.cells[0].source = "# Another title"
        del source.cells[source.cells.index(cell_named(source, "test_coin_mle")) + 1 : -1]

    (lesson,) = correct_source(course, "before", shorten).assignment("before").lessons
    assert review_of(notebook, lesson, tmp_path, "mine.ipynb") == ""
    assert review_of(as_colab_saves(notebook), lesson, tmp_path, "mine.ipynb") == ""


def unanswered(lesson, student_id="ab1", **instead):
    """A notebook in which only the exercises are done."""
    slots = Template(lesson).by_grade_id
    blank = {name: slots[name].released for name in (QUESTION, CONCLUSION, "trout", "trout_plot")}
    return example_class.solved(lesson, blank | instead, student_id)


@pytest.mark.parametrize("stripped", [False, True])
def test_blank_answers_wait_for_no_id_receipt_or_badge(lessons, judge, stripped):
    notebook = unanswered(lessons["pond"], "q1", kde_pdf="def kde_pdf(q, x, h):\n    return 1 - 2")
    notebook.cells.insert(0, v4.new_markdown_cell(BADGE))
    items, *_ = judge(as_colab_saves(notebook) if stripped else notebook, RECEIPT.format(NO_TEXT))
    assert [(items[c].points, items[c].has_more) for c in (QUESTION, CONCLUSION)] == [
        (0, False)
    ] * 2


@pytest.mark.parametrize(
    ("code", "typed"),
    [("# Q1: it peaks at n_H / n", NO_TEXT), ("# 1) n_H / n", NO_TEXT), ("", "<p>n_H / n</p>")],
)
def test_a_blank_answer_waits_if_it_may_be_in_a_comment_or_the_receipt(lessons, judge, code, typed):
    notebook = unanswered(lessons["pond"])
    cell_named(notebook, "kde_pdf").source += f"\n{code}"
    assert judge(notebook, RECEIPT.format(typed))[0][QUESTION].points is None


def plots_in(items, folder):
    return pictures.findings(items[CONCLUSION], folder)[0]


def test_the_marker_sees_the_plot_of_the_graded_run_wherever_it_is(lessons, judge):
    lesson = lessons["pond"]
    code = Template(lesson).by_grade_id["trout_plot"].model
    right = plots_in(*judge(example_class.solved(lesson, student_id="ab1"))[:2])
    assert len(right) == 1
    for place in (CONCLUSION, "trout_data", None):
        notebook = unanswered(
            lesson, trout=cell_named(example_class.solved(lesson), "trout").source
        )
        cell = insert_below(
            notebook, cell_named(notebook, place) if place else notebook.cells[-1], code
        )
        cell.outputs = [v4.new_output("display_data", {"image/png": (old := png(9))})]
        items, folder, _ = judge(notebook)
        assert plots_in(items, folder) == right and items[CONCLUSION].points is None
        assert old not in (folder / "pond.ipynb").read_text()


def test_a_plot_that_cannot_be_drawn_again_is_shown_as_saved(lessons, judge):
    notebook = example_class.solved(lessons["pond"], {"trout_plot": "plt.plot(deleted_since)"})
    saved = v4.new_output("display_data", {"image/png": png(9)})
    cell_named(notebook, "trout_plot").outputs = [saved]
    (plot,) = plots_in(*judge(notebook)[:2])
    assert png(9) in plot and NOT_REDRAWN in plot


def test_a_plot_shows_no_id_and_one_that_fails_to_draw_costs_nothing(lessons, judge):
    def titled(title):
        code = f"plt.plot(lengths)\nplt.title({title})\nplt.show()"
        numbers = cell_named(example_class.solved(lessons["pond"]), "trout").source
        items, folder, _ = judge(unanswered(lessons["pond"], trout=f"{code}\n{numbers}"))
        assert items["test_trout"].points == items["test_trout"].max_points
        return plots_in(items, folder)

    assert (
        titled("f'Pond of {student_id}'") == titled("'Pond of ...'") != titled(r"'$\\frac$'") == []
    )


@pytest.mark.parametrize(
    ("in_its_cell", "at_the_end", "judged_for"),
    [
        ('student_id = "AB123"\nstudent_id = student_id + "@uni.edu"', "", "ab123@uni.edu"),
        ('student_id = "AB123".lower()', "", "ab123"),
        ('student_id = f"s{20261234}"', "", "s20261234"),
        ('my_id = "AB 123"\nstudent_id = my_id', "", "ab123"),
        ('student_id = ""', "student_id = str(20261234)", "20261234"),
        ("student_id = my_id", 'my_id = "ab123"', "ab123"),
        ('student_id = "ab123"', 'student_id = "another"', "ab123"),
    ],
)
def test_the_id_is_the_one_that_made_the_data(lessons, judge, in_its_cell, at_the_end, judged_for):
    notebook = example_class.solved(lessons["pond"])
    id_cell(notebook).source = in_its_cell
    printed = [v4.new_output("stream", text=f"Hello, {judged_for.upper()}!")]
    notebook.cells.append(v4.new_code_cell(at_the_end, outputs=printed))
    items, folder, result = judge(notebook)
    assert items["test_trout"].points == items["test_trout"].max_points
    assert result.entered_id == judged_for and len(plots_in(items, folder)) == 1
    for cell in pictures.marked_cells(folder, "pond"):
        shown = [cell["source"], *(output.get("text", "") for output in cell.get("outputs", ()))]
        assert "123" not in "".join(shown)


def test_an_id_given_straight_to_own_data_counts(lessons, judge):
    notebook = example_class.solved(lessons["pond"], student_id="")
    data = cell_named(notebook, "trout_data")
    data.source = data.source.replace("(student_id)", '("ab123")')
    items, folder, result = judge(notebook)
    assert (result.entered_id, items["test_trout"].points) == (
        "ab123",
        items["test_trout"].max_points,
    )
    assert len(plots_in(items, folder)) == 1


def test_numbers_that_fit_only_a_later_id_go_to_a_person(lessons, judge):
    items, folder, _ = judge(example_class.solved(lessons["pond"], student_id="second"))
    lines = pictures.findings(items[CONCLUSION], folder)[1].replace("✓ ", "").replace(":", " =")
    notebook = example_class.solved(lessons["pond"], {"trout": lines}, "first")
    assert judge(notebook)[0]["test_trout"].points == 0
    notebook.cells.append(v4.new_code_cell('student_id = "second"'))
    assert "entered after the data" in judge(notebook)[0]["test_trout"].review


def test_whatever_a_reply_claims_the_solutions_get_a_few_plain_ids():
    reply = Report(student_id="x" * 101, drawn_for=[*"abcdef", " A B", "\0"])
    assert (reply.student_id, reply.drawn_for) == ("", ["f", "ab"])


def test_an_id_that_a_run_works_out_is_never_quoted(lessons, judge):
    notebook = example_class.solved(lessons["pond"], {"trout": "wide_height = 7"})
    id_cell(notebook).source = "student_id = str(111 * 111)"
    items, _, result = judge(notebook)
    assert result.entered_id == "12321" and "12321" not in repr(items)


def test_a_photo_pasted_in_colab_is_graded_and_shown(course, lessons):
    address = f"data:image/png;base64,{(photo := png(700))}"
    assert len(address) > 2_100_000
    notebook = example_class.solved(
        lessons["part"], {QUESTION: f"**Answer 1**\n\n![a.png]({address})"}
    )
    hand_in(course, "part", "ann", as_colab_saves(notebook))
    grade(course, "part")
    standing, marked = (
        standing_of(course, "part")["ann"],
        course.folder("autograded", "part", "ann"),
    )
    assert standing.score == assignment_of(course, "part").total("test")
    assert len(standing.result.to_json()) < 20_000
    (page,) = write_feedback(course, assignment_of(course, "part")).pages
    assert f'<img src="{address}"' in page.read_text()
    assert f"]({address})" in feedback_notebook(standing, marked).decode()
    assert {"image/png": photo} in [
        cell["attachments"].get("0")
        for cell in pictures.marked_cells(marked, "part")
        if "attachments" in cell
    ]


def test_stored_marks_keep_their_digests(lessons, judge):
    """These are the digests that the marks in existing gradebooks are tied to."""
    instead = {QUESTION: "![a](data:image/png;base64,AAAA)", CONCLUSION: "Two groups."}
    notebook = example_class.solved(lessons["pond"], instead | {"trout": "", "trout_plot": ""})
    digests = []
    for entered in ('"ab1"', '"AB1".lower()', '"ab1"\nstudent_id += "@uni.edu"'):
        id_cell(changed := copy.deepcopy(notebook)).source = f"student_id = {entered}"
        items, *_ = judge(changed)
        digests.append(items[CONCLUSION].digest)
    assert [items[QUESTION].digest, *digests] == [
        "50d61cf085f809ee",
        "0684ab8ef3dae628",
        "9aedae2a7f709576",
        "0684ab8ef3dae628",
    ]
