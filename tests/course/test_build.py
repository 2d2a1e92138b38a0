import os
import shutil
import zipfile

import nbformat
import pytest
from nbformat import v4

from densitylib.authoring.building import plan
from densitylib.authoring.building.handout import write_handout
from densitylib.authoring.creation import create
from densitylib.cli.tour import copy_to_try
from densitylib.common.errors import UserError
from densitylib.course.drafting.draft import read_draft
from densitylib.course.folder import Course
from densitylib.nbgrader_api.releasing import release
from tests.scenarios.courses import (
    ROOT,
    build,
    cell_named,
    contents,
    declared,
    edit_source,
    grade,
    hand_in,
    make_course,
    mark,
    replace_in,
    run,
    solution_of,
    solved,
    standing_of,
)

COIN = "02-coin-mle"
DECLARATION = "exercises/coin/coin_mle.py"


@pytest.fixture
def course(tmp_path):
    return make_course(tmp_path / "my course", COIN)


def problems(course):
    with pytest.raises(UserError) as caught:
        build(Course.open(course.root))
    return caught.value.args


def rewrite(name, old, new):
    def change(notebook):
        cell = cell_named(notebook, name)
        assert old in cell.source
        cell.source = cell.source.replace(old, new)

    return change


def set_points(name, points):
    return lambda notebook: cell_named(notebook, name).metadata.nbgrader.update(points=points)


def add(cell):
    return lambda notebook: notebook.cells.append(cell)


@pytest.mark.slow
def test_a_build_sets_aside_what_a_person_wrote_in_its_folders(course):
    build(course)
    released, worked = (
        course.folder(step, COIN) / "coin-mle.ipynb" for step in ("release", "solution")
    )
    for path in (released, worked):
        notebook = nbformat.read(path, as_version=4)
        notebook.cells[0].source = "my own work"
        nbformat.write(notebook, path)
    for name in ("notes.txt", "densitykit/style.py"):
        (released.parent / name).write_text("my own work")
    assert len(build(course).notes) == 4
    holders = [name for name, data in contents(course.root, ".").items() if b"my own work" in data]
    assert [name.split("/")[1] for name in holders] == ["set-aside"] * 4


def test_a_copy_of_the_solutions_that_is_named_or_is_a_notebook_is_refused(course):
    (course.root / "course.toml").write_text(f'[handouts]\n{COIN} = ["*.txt", "nots.pdf"]')
    source = course.folder("source", COIN)
    (source / "backup.txt").write_text((source / "coin-mle.ipynb").read_text(), encoding="utf-16")
    shutil.copy(source / "coin-mle.ipynb", source / "coin-mle-Copy1.ipynb")
    backup, misspelt, twin = problems(course)
    assert "backup.txt looks like a copy" in backup and "would count twice" in twin
    assert "'nots.pdf', but" in misspelt


@pytest.mark.parametrize(("name", "character"), [("x+y", "'+'"), ("week [4]", "'['")])
def test_a_name_that_nbgrader_cannot_take_is_refused_in_one_line(course, name, character):
    course.folder("source", COIN).rename(course.folder("source", name))
    (line,) = problems(course)
    assert character in line


def test_a_handout_is_a_notebook_or_a_zip(course, tmp_path):
    with pytest.raises(UserError, match=r"\.ipynb or \.zip"):
        write_handout(course, COIN, tmp_path / "print.pdf")


@pytest.mark.parametrize("forbidden", ['"scipy.stats"', '["scipy.stat"]'])
def test_a_ban_that_would_rule_nothing_out_is_refused(course, forbidden):
    replace_in(course.root / "exercises/coin/coin_likelihood.py", '["scipy.stats"]', forbidden)
    assert "rules nothing out" in problems(course)[0]


@pytest.mark.slow
def test_a_demo_or_an_interact_that_cannot_draw_is_named(course):
    for source in (
        "demos.coin_likelihood_curve(len)",
        "import ipywidgets\nshown = ipywidgets.interact(lambda x: dotz, x=1).widget.out",
        # A build that answered the widget could leave the kernel waiting.
        "import time\ntime.sleep(0.2)",
        "assert not shown.outputs",
    ):
        edit_source(course, COIN, add(v4.new_code_cell(source)))
    demo, widget = problems(course)
    last = len(course.assignment(COIN).lessons[0].notebook.cells)
    assert f"cell {last + 1}" in demo and "shows no picture" in demo
    assert f"cell {last + 2}" in widget and "'dotz' is not defined" in widget


@pytest.mark.slow
def test_work_on_an_earlier_wording_is_graded_as_it_was(course):
    hand_in(course, COIN, "blank", (ROOT / "release" / COIN / "coin-mle.ipynb").read_bytes())
    edit_source(course, COIN, lambda nb: nb.cells[0].update(source="# A new title"))
    edit_source(course, COIN, lambda nb: nb.cells.remove(cell_named(nb, "test_coin_curvature")))
    assert any("has no cell check(coin_curvature)" in note for note in build(course).notes)
    edit_source(course, COIN, lambda nb: nb.cells.pop(2))
    build(course)
    grade(course, COIN)
    standing = standing_of(course, COIN)["blank"]
    assert (standing.status, standing.unmarked) == ("graded", 0)


def test_a_picture_pasted_into_a_model_answer_is_not_released(course):
    def paste(notebook):
        cell = cell_named(notebook, "explain_likelihood")
        cell.source = cell.source.replace("**Mark", "![](attachment:working.png) **Mark")
        cell.attachments = {"working.png": {"image/png": "U0VDUkVU"}}

    edit_source(course, COIN, paste)
    assignment = read_draft(course, COIN).assignment
    assert b"U0VDUkVU" not in release(course.coursedir, COIN, assignment)["coin-mle.ipynb"]
    assert cell_named(assignment.lessons[0].notebook, "explain_likelihood").attachments


def test_the_copies_to_try_are_apart_from_the_release_and_never_replaced(course):
    shutil.copytree(ROOT / "release" / COIN, course.folder("release", COIN))
    (copy,) = copy_to_try(course)
    copy.write_text("my own work")
    assert copy_to_try(course) == [course.root / "try-it" / COIN / "coin-mle.ipynb"]
    assert copy.read_text() == "my own work"


def test_the_notebook_to_open_is_the_one_last_worked_in(tmp_path):
    course = make_course(tmp_path, COIN, "04-histograms", "05-kde")
    for name in course.assignment_names:
        shutil.copytree(ROOT / "release" / name, course.folder("release", name))
    coin, histograms, kde = copy_to_try(course)
    assert coin.name == "coin-mle.ipynb"
    for seconds, copy in ((1000, kde), (2000, histograms)):
        copy.write_text("my own work")
        os.utime(copy, (seconds, seconds))
    assert copy_to_try(course) == [histograms, kde, coin]


def test_a_handout_ignores_what_was_typed_into_release(course, tmp_path):
    course.folder("release", COIN).mkdir(parents=True)
    (course.folder("release", COIN) / "my answers.txt").write_text("0.7")
    write_handout(course, COIN, tmp_path / "handout.zip")
    names = zipfile.ZipFile(tmp_path / "handout.zip").namelist()
    assert {name.split("/")[1] for name in names} == {
        "coin-mle.ipynb",
        "densitykit",
        "requirements.txt",
    }


@pytest.mark.slow
@pytest.mark.parametrize(
    ("cell", "words"),
    [
        (v4.new_markdown_cell("New."), "changed since it was built"),
        (v4.new_code_cell("1 / 0"), "It stops"),
    ],
)
def test_a_stale_or_failed_build_is_never_packed(course, tmp_path, cell, words):
    edit_source(course, COIN, add(cell))
    for command in ("handout", "gradescope"):
        done = run(
            course.root, "densitylib", command, COIN, "--to", tmp_path / "a.zip", succeeds=False
        )
        assert words in done.stderr
    assert not (tmp_path / "a.zip").exists()


SLIPS = [
    (add(v4.new_code_cell("check(coin_mode)")), "“check(coin_mode)”", "no file in exercises/"),
    (add(v4.new_code_cell("check(coin_score)")), "“check(coin_score)”", "two cells"),
    (add(v4.new_code_cell("### AUTOTEST coin_mle")), "“### AUTOTEST", "'Autograder tests' cell"),
    (
        add(v4.new_markdown_cell("Why?\nBEGIN SOLUTION\nEND SOLUTION")),
        "“Why?”",
        "Create Assignment",
    ),
    (add(v4.new_code_cell("x = 1\n### BEGIN HIDDEN TESTS")), "“x = 1”", "No end hidden tests"),
    (
        rewrite("binomial_mle", "(counts, trials)", "(counts)"),
        "(binomial_mle,",
        "Make them the same",
    ),
    (
        rewrite("test_coin_curvature", "### END", "assert 1\n### END"),
        "(test_coin_curvature,",
        "generated",
    ),
    (rewrite("coin_mle", "/ len(flips)", "/ 2"), "(coin_mle,", "coin_mle in reference/coin.py"),
    (set_points("test_coin_mle", 33), "(test_coin_mle,", DECLARATION),
    (
        lambda nb: cell_named(nb, "explain_sample_size").metadata.nbgrader.update(
            grade_id="explain_likelihood"
        ),
        "“**Answer 2.3**”",
        "Cell 18 has this id too",
    ),
]


@pytest.mark.parametrize(("change", "cell", "words"), SLIPS, ids=[slip[2] for slip in SLIPS])
def test_a_slip_is_named_with_its_cell_and_nothing_is_written(course, change, cell, words):
    edit_source(course, COIN, change)
    before = contents(course.root, "source", "built", "solutions")
    first = problems(course)[0]
    assert (
        first.startswith(f"source/{COIN}/coin-mle.ipynb, cell ")
        and cell in first
        and words in first
    )
    assert contents(course.root, "source", "built", "solutions") == before


def test_all_slips_are_named_at_once_and_the_other_assignments_are_built(tmp_path):
    create(tmp_path)
    course = Course.open(tmp_path)
    for change, _, _ in SLIPS:
        edit_source(course, COIN, change)
    replace_in(tmp_path / "reference/kde.py", "def effective_n(", "def effective_n((")
    found = problems(course)
    for _, cell, words in SLIPS:
        assert any(cell in problem and words in problem for problem in found), words
    assert sum(problem.startswith("reference/kde.py, line") for problem in found) == 1
    assert len(list(tmp_path.glob("release/*"))) == len(list(tmp_path.glob("source/*"))) - 2


@pytest.mark.slow
def test_every_solution_that_fails_and_every_cell_that_stops_is_named(course):
    for formula in ("return flips.sum() / len(flips)", "return counts.sum() / ("):
        replace_in(course.root / "reference/coin.py", formula, f"Array\n    {formula}")
    edit_source(course, COIN, add(v4.new_code_cell("open('missing.csv')")))
    found = "\n".join(problems(course))
    for words in ("(test_coin_mle,", "(test_binomial_mle,", "“open('missing.csv')”"):
        assert words in found


def test_a_changed_declaration_is_no_edit_and_an_emptied_solution_is_filled_again(course):
    replace_in(course.root / DECLARATION, "            7,", "            9,")
    replace_in(course.root / "reference/coin.py", "flips.sum() / len(flips)", "flips.mean()")
    edit_source(
        course, COIN, rewrite("binomial_mle", "return counts.sum() / (len(counts) * trials)", "")
    )
    shutil.rmtree(course.root / "solutions")
    draft = read_draft(course, COIN)
    (source,) = draft.files.values()
    assert not draft.problems and b"return flips.mean()" in source and b"len(counts)" in source


@pytest.mark.slow
def test_totals_follow_the_points(course):
    shutil.copy(ROOT / "start-here.md", course.root)
    replace_in(course.root / DECLARATION, "            7,", "            27,")
    edit_source(course, COIN, set_points("explain_likelihood", 7))
    printed = run(course.root, "densitylib", "build").stdout
    assert "123 points: 104 autograded, 19 marked by a person" in printed
    for folder in ("source", "release", "solutions"):
        text = (course.root / folder / COIN / "coin-mle.ipynb").read_text()
        assert "nine exercises (104 points) and four written questions (19 points)" in text
        assert text.count("(7 points)") == 1
    assert "worth 123 points" in (course.root / "release" / COIN / "start-here.md").read_text()


@pytest.mark.slow
def test_a_renamed_assignment_builds_and_its_marks_can_be_kept(course):
    old, new = course.folder("source", COIN), course.folder("source", "hw2")
    hand_in(course, COIN, "a", solved(course, COIN))
    grade(course, COIN)
    mark(course, COIN, "a", "explain_likelihood", 3)
    old.rename(new)
    (note,) = build(Course.open(course.root)).notes
    assert f"name it {COIN} again" in note
    assert "9 of 9 exercises pass" in (course.root / "solutions/hw2/coin-mle.ipynb").read_text()

    new.rename(old)
    course = Course.open(course.root)
    assert build(course).notes == ["hw2 is no longer in source/, so its build was removed."]
    assert not list(course.root.glob("*/hw2*"))
    assert standing_of(course, COIN)["a"].score == 87
    with course.gradebook() as gradebook:
        assert [assignment.name for assignment in gradebook.assignments] == [COIN]


@pytest.mark.slow
def test_an_edit_saved_during_a_build_is_not_overwritten(course, monkeypatch):
    replace_in(course.root / DECLARATION, "            7,", "            9,")
    saving = add(v4.new_markdown_cell("Just saved."))
    monkeypatch.setattr(plan, "verify", lambda *_: edit_source(course, COIN, saving))
    assert "edited while it was being built" in problems(course)[0]
    assert "Just saved." in (course.folder("source", COIN) / "coin-mle.ipynb").read_text()


@pytest.mark.parametrize(
    ("line", "function"),
    [
        ("from densitylib.reference import coin", "coin.coin_mle"),
        ("from densitylib.reference.coin import coin_mle as f", "f"),
        ("import densitylib.reference.coin", "densitylib.reference.coin.coin_mle"),
        ("import densitylib.reference.coin as c", "c.coin_mle"),
        ("from densitylib import reference\nimport reference.coin", "reference.coin.coin_mle"),
        ("from reference import coin", "coin.coin_mle"),
    ],
)
def test_a_declaration_gets_the_courses_solution_however_it_imports(course, line, function):
    replace_in(course.root / "reference/coin.py", "flips.sum() / len(flips)", "flips.mean()")
    declaration = (
        f"{line}\nfrom densitylib.exercises import Exercise\ne = Exercise({function}, [], [])"
    )
    (course.root / DECLARATION).write_text(declaration)
    assert solution_of(declared("coin_mle", course.root)) == "return flips.mean()"


def test_nothing_falls_back_to_the_package(tmp_path):
    create(tmp_path)
    (tmp_path / DECLARATION).unlink()
    shutil.rmtree(tmp_path / "exercises/kde")
    (tmp_path / "reference/em.py").unlink()
    found = "\n".join(problems(Course.open(tmp_path)))
    for words in ("checks coin_mle, but no file", "checks kde_pdf, but no file", "exercises/em/"):
        assert words in found


@pytest.mark.slow
def test_an_error_is_one_line_that_says_what_to_do(course, tmp_path):
    for folder, arguments, words in [
        (course.root, ["grade", "2-coin"], f"Choose from: {COIN}"),
        (course.root, ["grade", COIN], "densitylib collect"),
        (course.root, ["feedback", COIN], "densitylib grade"),
        (tmp_path, ["build"], "densitylib init"),
    ]:
        (line,) = run(folder, "densitylib", *arguments, succeeds=False).stderr.splitlines()
        assert words in line
