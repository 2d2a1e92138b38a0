"""Derivations and short questions, from the bank to the feedback, the report and the marker."""

import json
import re
import shutil

import nbformat
import pytest
from nbformat import v4

import densitykit
from densitylib.authoring.building import example_class
from densitylib.authoring.building.solutions import Client
from densitylib.authoring.composing.compose import compose
from densitylib.common.errors import UserError
from densitylib.course import derivations
from densitylib.course.assignment import Lesson
from densitylib.course.drafting.draft import read_draft
from densitylib.course.folder import Course
from densitylib.course.markers import DEFAULT_MARKERS, magic_of, mark
from densitylib.gradescope.results import as_results
from densitylib.grading.intake.alignment import align
from densitylib.grading.intake.notebooks import Cell, Notebook
from densitylib.grading.intake.template import Template
from densitylib.grading.judge.derivations import fill_magic
from densitylib.grading.results import Item
from densitylib.pages.feedback import feedback_page
from densitylib.pages.feedback_notebook import feedback_notebook
from densitylib.pages.report import report_page
from tests.scenarios import marking
from tests.scenarios.accessibility import findings
from tests.scenarios.courses import ROOT, build, grade, hand_in, make_course, solved, standing_of

pytestmark = pytest.mark.slow
SLOPE = "l'(theta) = n_H/theta - n_T/(1 - theta)"
WORK = {
    "right": {},
    "result": {"coin_peak": "theta_hat = n_H/n", "all_heads": "a", "common_slope": "0.125"},
    "slip": {"coin_peak": f"{SLOPE}\ntheta = n_H/n_T", "all_heads": "(A)", "common_slope": "79.9"},
    "wordy": {"coin_peak": f"{SLOPE}\nestimate = n_H/n"},
    "smudge": {"coin_peak": f"{SLOPE}\ntheta = n_H/<b>many</b>", "all_heads": "b or c"},
}


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    root = tmp_path_factory.mktemp("derivations") / "course"
    make_course(root, "02-coin-mle", "06-gmm-complete")
    shutil.copytree(ROOT / "bank", root / "bank")
    compose(Course.open(root), "hw", ["coin_peak", "all_heads", "common_slope"], 10)
    build(course := Course.open(root), "hw")
    for student, answers in WORK.items():
        magics = {name: "derivation" if name == "coin_peak" else "answer" for name in answers}
        cells = {name: f"%%{magics[name]} {name}\n{text}" for name, text in answers.items()}
        notebook = solved(course, "hw", **cells)
        for cell in notebook.cells if student == "slip" else ():  # as Colab may leave it
            cell.update(metadata={}, id=f"new-{cell.id}")
        hand_in(course, "hw", student, notebook)
    hand_in(course, "hw", "blank", example_class.untouched(course.assignment("hw").lessons[0]))
    grade(course, "hw")
    return course


def test_points_are_for_milestones_and_unreadable_work_waits(course):
    standings = standing_of(course, "hw")
    assert {name: [i.points for i in s.result.items] for name, s in standings.items()} == {
        "right": [6, 2, 2],
        "result": [2, 0, 0],
        "slip": [2, 0, 2],
        "wordy": [None, 2, 2],
        "smudge": [None, None, 2],
        "blank": [0, 0, 0],
    }
    assert standings["smudge"].unmarked == 8
    shown = as_results(standings["result"].result, "visible")["tests"]
    assert [test["visibility"] for test in shown] == ["visible", *["after_published"] * 2]


def test_feedback_and_the_report_say_where_it_went_wrong(course):
    standings = standing_of(course, "hw")
    page = feedback_page(standings["slip"], course.root).decode()
    assert "<mfrac>" in page and "Line 2 is false" in page
    assert all(f"Not {option}." in page for option in "abd")
    assert "Line 2 is false" in feedback_notebook(standings["slip"], course.root).decode()
    waiting = feedback_page(standings["smudge"], course.root).decode()
    assert "<b>many" not in waiting and waiting.count("to mark / 2<") == 4  # two are milestones
    report = re.sub("<.*?>", "", report_page(course.assignment("hw"), [*standings.values()], {}))
    stopped = "1 Stopped by a false line, without: θ̂"
    for count in ("4 ℓ′(θ)", stopped, "2 Answered a", "1 Answered 1/8"):
        assert count in report
    assert re.findall(r"(\d+) The right answer", report) == ["2", "4"]


def test_the_handout_checks_lines_and_holds_no_answer(course, monkeypatch):
    folder = course.folder("release", "hw")
    notebook = nbformat.read(folder / "hw.ipynb", as_version=4)
    stored = json.loads((folder / "densitykit/checks/hw.json").read_text())["magics"]
    assert stored["answer all_heads"] == {"options": "abcd"}
    assert stored["answer common_slope"] == {"options": ""}
    assert not re.search(r"log|/ ?n\b|frac", re.sub(r'"\$array": ".*?"', "", json.dumps(stored)))
    work, choice, number = filter(magic_of, notebook.cells)
    assert work.source == "%%derivation coin_peak\n# Your lines go here."
    work.source += f"\n{SLOPE}\nl''(theta) = 1"
    choice.source += "\nd"
    Client(notebook, allow_errors=True).execute(cwd=folder)
    shown, error = work.outputs
    assert r"\frac{n_{H}}{\theta }" in shown.data["text/markdown"]
    assert "go here" not in shown.data["text/markdown"]
    assert "Line 3 is false" in error.evalue
    assert "cannot tell" in choice.outputs[0].text and "one number" in number.outputs[0].evalue

    monkeypatch.chdir(folder)
    for text, line in [(f"\n{SLOPE}\n\nθ = 2", 4), ("θ = (1 +", 1), (SLOPE, None), ("", None)]:
        with pytest.raises(densitykit.CheckFailed) as failure:
            densitykit.check_derivation("coin_peak", text)
        assert failure.value.line == line


@pytest.mark.browser
def test_overruling_keeps_the_milestones_that_were_reached(course, tmp_path, page):
    shutil.copytree(course.root, root := tmp_path / "course")
    with marking.marking_server(root, 0, "hw") as (url, _):
        marking.open_page(page, url)
        for student, keys in (("slip", ["3", "Enter"]), ("result", ["+", "1", "Tab"])):
            page.keyboard.press("/")
            page.keyboard.type(f"{student}\n")
            page.locator("#record-dialog[open] #parts").get_by_text("Overrule").first.click()
            page.locator("#whole-class", has_text=student).wait_for()
            page.locator("#graders-score", has_text="gives this answer 2").wait_for()
            page.locator("#answer[data-card]:not([data-card=''])").wait_for()
            assert page.locator("#rubric [aria-pressed=true]").count() == 1
            marking.press(page, *keys)
            page.keyboard.type("Close enough.\n")
            page.locator("#state", has_text="Overruled").wait_for()
            marking.wait_until_saved(page)
    standings = standing_of(Course.open(root), "hw")
    assert (standings["slip"].score, standings["result"].score) == (4 + 2, 2 + 1)
    assert [*standings["result"].comments.values()] == ["Close enough."]


@pytest.mark.browser
def test_a_marker_starts_from_the_graders_ticks(course, tmp_path, page):
    shutil.copytree(course.root, root := tmp_path / "course")
    with marking.marking_server(root, 0, "hw") as (url, _):
        marking.open_page(page, url)
        assert "<mfrac>" in page.inner_html("#answer")
        assert findings(page) == []
        marking.press(page, "2", "Enter")
        marking.wait_until_saved(page)
    standing = standing_of(Course.open(root), "hw")["smudge"]
    assert standing.marks["hw", "coin_peak"].points == 4
    assert feedback_page(standing, root).decode().count("ℓ″(θ), as a formula") == 1


@pytest.mark.parametrize(
    ("own", "below", "has_writing", "points"),
    [
        ("θ = 2", Cell("code", f"%%derivation coin_peak\n{SLOPE}"), False, 2),
        (
            f"let k = n_H\n{SLOPE}",
            Cell("code", "%%derivation coin_peak\ntheta_hat = k/n"),
            False,
            4,
        ),
        ("see below", Cell("markdown", f"${SLOPE}$"), False, None),
        ("see my PDF", None, True, None),
        ("", Cell("code", SLOPE), False, None),
        (SLOPE, Cell("code", "7 / 10"), False, 2),
    ],
)
def test_work_outside_the_cell_is_graded_or_goes_to_a_person(
    course, own, below, has_writing, points
):
    template = Template(course.assignment("hw").lessons[0])
    slot, cells = template.by_grade_id["coin_peak"], template.untouched.cells
    answer = Cell("code", f"%%derivation coin_peak\n{own}", grade_id="coin_peak")
    cells[slot.index : slot.index + 1] = filter(None, [answer, below])
    item = Item("hw", "coin_peak", "test", "", slot.points)
    fill_magic(item, slot, align(Notebook(cells), template), has_writing)
    assert item.points == points


def test_a_handout_from_before_the_derivations_needs_no_repair(course):
    template = Template(read_draft(course, "02-coin-mle").assignment.lessons[0])
    helper = Cell("code", "def heads(flips): return sum(flips)")
    cells = [
        helper if slot.magic else Cell(slot.kind, slot.released, grade_id=slot.grade_id)
        for slot in template.slots
    ]
    work = align(Notebook(cells), template)
    assert work.repairs == [] and helper not in work.slot_of
    assert template.lesson.points("answer") == [4] * 4


def test_the_manuals_declarations_work_and_a_wrong_one_is_refused():
    def problems(source):
        mark(cell := v4.new_code_cell(source), "own", 4, "answer")
        notebook = v4.new_notebook(cells=[v4.new_code_cell("import densitykit"), cell])
        return " ".join(derivations.problems(Lesson(ROOT / "own", notebook, {}, DEFAULT_MARKERS)))

    manual = (ROOT / "docs/own-derivation.md").read_text()
    derivation, question = re.findall(r"```text\n(%%[^`]*?MARK SCHEME)\n```", manual)
    assert problems(derivation) == problems(question) == ""
    for old, new, message in [
        ('peak = "n / Σ x_i"', 'peak = "n"', "No function has a slope of 0"),
        ("lambda_hat = n /", "lambda_hat = 2 n /", "solution does not pass"),
        ('indices = { i = "n" }', "", "say how far it runs"),
        ("%%derivation", "# mine\n%%derivation", "very first line"),
        ("λ̂, in terms", "\\theta, in terms", "single quotes"),
        ('peak = "n / Σ x_i"', 'peak = "m / 2"', "In “m / 2”, at “m”"),
        ("n = [3, 6]", "n = [3, 60]", "is a size"),
        ("milestones", "milestone", "milestones: Field required"),
        ("data =", "data", "declaration is wrong"),
    ]:
        assert message in problems(derivation.replace(old, new))
    squared = derivation.replace("lambda_hat = n / sum_i x_i", "lambda_hat^2 = (n / sum_i x_i)^2")
    mean = derivation.replace("lambda_hat = n / sum_i x_i", "1 / lambda_hat = sum_i x_i / n")
    for other_route, found in ((squared, "λ̂^2"), (mean, "1/λ̂")):
        assert "solution does not pass" in problems(other_route)
        assert problems(other_route.replace('["λ̂"]', f'["λ̂", "{found}"]')) == ""
    floats = v4.new_code_cell(derivation.replace("[0.1, 2.0]", "[1.0, 3.0]"))
    worlds = derivations.read_magic(floats, DEFAULT_MARKERS).declaration.visible
    assert (worlds.symbols["x_"].values % 1).any()
    with pytest.raises(UserError, match="from a onwards"):
        derivations.read_magic(
            v4.new_code_cell(question.replace("wrong.a", "wrong.e")), DEFAULT_MARKERS
        )


def test_a_course_with_its_own_delimiters_hands_out_no_declaration(tmp_path):
    make_course(tmp_path, "04-histograms")
    with (tmp_path / "nbgrader_config.py").open("a") as config:
        config.write('c.ClearMarkScheme.begin_mark_scheme_delimeter = "RUBRIC STARTS"\n')
        config.write('c.ClearSolutions.begin_solution_delimeter = "KEY STARTS"\n')
        config.write('c.ClearSolutions.end_solution_delimeter = "KEY ENDS"\n')
    course = Course.open(tmp_path)
    (lesson,) = read_draft(course, "04-histograms").assignment.lessons
    (slot,) = [slot for slot in Template(lesson).slots if slot.magic]
    assert (
        slot.model
        == f"{slot.magic}\n{derivations.read_magic(slot.cell, lesson.markers).model.strip()}"
    )
    assert "milestones" not in lesson.for_nbgrader().cells[slot.index].source
