"""Composed ordinary assignments, built and graded both by us and by stock nbgrader."""

import random
import sqlite3
from contextlib import closing

import nbformat
from nbformat import v4

from densitylib.course.folder import Course
from tests.scenarios.agreement import pieces
from tests.scenarios.courses import ROOT, cell_named, graded, hand_in, run

NAME = "ps"
QUESTIONS = 6
KERNEL = {"kernelspec": {"name": "python3", "language": "python", "display_name": "Python 3"}}
OWN_MARKERS = """
c.ClearSolutions.code_stub = {"python": "raise NotImplementedError('to do')"}
c.ClearSolutions.text_stub = "Write here."
c.ClearSolutions.begin_solution_delimeter = "ANSWER STARTS"
c.ClearSolutions.end_solution_delimeter = "ANSWER ENDS"
c.ClearHiddenTests.begin_test_delimeter = "SECRET STARTS"
c.ClearHiddenTests.end_test_delimeter = "SECRET ENDS"
"""
AUTOTESTS = """
python3:
    setup: "from hashlib import sha256"
    hash: 'sha256({{snippet}}.encode() + b"{{salt}}").hexdigest()'
    dispatch: "type({{snippet}})"
    normalize: "repr({{snippet}})"
    check: 'assert {{snippet}} == "{{value}}", "{{message}}"'
    templates:
        default:
            - test: "{{snippet}}"
              fail: "{{snippet}} is wrong"
"""
# Each passes if NAME(x) is x + 1.
TESTS = [
    "assert NAME(2) == 3",
    "assert callable(NAME)\n### HIDE\nassert NAME(5) == 6\n### SHOW",
    "assert same(NAME(2), 3)",  # which the header defines
    "### AUTOTEST NAME(4)",
    "### HIDE\n### HASHED AUTOTEST NAME(1); NAME(7)\n### SHOW",
    "(NAME(-1) == 0) + (NAME(1) == 2) / 2",
    "assert NAME(2) == 3\n0;",
    "%%capture out\nprint(NAME(2))\nassert NAME(2) == 3",
    "%%time\nassert NAME(2) == 3",
    "import asyncio\nassert await asyncio.to_thread(int, 3) == NAME(2)",
    "said = !echo {NAME(2)}\nassert said == ['3']",
    "import sqlite3\nassert all(NAME(n) == n + 1 for n, in sqlite3.connect('given.db').execute('select n from t'))",
    "assert NAME(2) == 3 and any('NAME' in cell for cell in In[:-1])",
    "import sys\nif NAME(2) != 3:\n    print('Not right', file=sys.stderr)",
    "import unittest\nunittest.TestCase().assertEqual(NAME(2), 3)",
    "import os\nassert os.environ['NBGRADER_EXECUTION'] == 'autograde' and NAME(2) == 3",
]
GIVEN = [
    "1 / 0  # Read the error that this gives.",
    "shown = 1\nraise ValueError('on purpose')\nshown = 2",
    "%matplotlib inline\nimport matplotlib.pyplot as plt\nplt.plot([1, 2]);",
    "!cat given_1.py",
    "%load_ext autoreload",
]


def write_course(root, seed, ours):
    rng = random.Random(seed)
    has_own_markers = rng.random() < 0.5
    begin, end, hide, show = (
        ("ANSWER STARTS", "ANSWER ENDS", "SECRET STARTS", "SECRET ENDS")
        if has_own_markers
        else ("BEGIN SOLUTION", "END SOLUTION", "BEGIN HIDDEN TESTS", "END HIDDEN TESTS")
    )
    has_autotests = rng.random() < 0.4
    # Under AUTOTEST, nbgrader itself cannot build a notebook in which anything raises.
    tests = [t for t in TESTS if ("NBGRADER" if has_autotests else "AUTOTEST") not in t]
    cells = []
    for number in range(QUESTIONS):
        name = f"f{number}"
        solution = f"def {name}(x):\n    ### {begin}\n    return x + 1\n    ### {end}"
        test = rng.choice(tests[3:5] if has_autotests and number == 1 else tests)
        test = test.replace("NAME", name).replace("HIDE", hide).replace("SHOW", show)
        cells += [
            v4.new_code_cell(rng.choice(GIVEN[2 * has_autotests :])),
            graded(v4.new_code_cell, solution, name, solution=True),
            graded(v4.new_code_cell, test, f"test_{name}", 1.5),
        ]
        if number % 2:
            model = f"**Answer:**\n\n=== {begin} ===\nBecause.\n=== {end} ==="
            cells += [
                v4.new_markdown_cell("Why?"),
                graded(v4.new_markdown_cell, model, f"why_{name}", 2, True),
            ]
    (folder := root / "source" / NAME).mkdir(parents=True)
    nbformat.write(v4.new_notebook(cells=cells, metadata=KERNEL), folder / "problem.ipynb")
    header = [graded(v4.new_code_cell, "def same(a, b):\n    return a == b", "header")]
    nbformat.write(v4.new_notebook(cells=header, metadata=KERNEL), root / "source/header.ipynb")
    (root / "autotests.yml").write_text(AUTOTESTS)
    (folder / "given_1.py").write_text(pieces.FILES["given_1.py"])
    with closing(sqlite3.connect(folder / "given.db")) as database:
        database.executescript("create table t(n); insert into t values (1), (2);")
    config = (ROOT / "nbgrader_config.py").read_text() if ours else ""
    config += "c.IncludeHeaderFooter.header = 'source/header.ipynb'\n"
    (root / "nbgrader_config.py").write_text(config + has_own_markers * OWN_MARKERS)


def compose(released, seed):
    rng = random.Random(seed)
    notebook = nbformat.read(released, as_version=4)
    cells = notebook.cells
    for number in range(QUESTIONS):
        cell = cell_named(notebook, f"f{number}")
        if rng.random() < 0.9:
            answer = pieces.answer(rng, f"f{number}", "x", "x + 1")
            cell.source = (
                rng.choice(["", "# Answer: add one\n"]) * ("%%" not in answer.cell) + answer.cell
            )
            index = cells.index(cell)
            cells[index : index + 1] = [
                *map(v4.new_code_cell, answer.above),
                cell,
                *map(v4.new_code_cell, answer.below),
            ]
        if number % 2 and rng.random() < 0.7:
            cell_named(notebook, f"why_f{number}").source = f"**Answer:** my reason {number}."
    return notebook


def scores(root):
    """By student and cell. None awaits a person."""
    with Course.open(root).gradebook() as gradebook:
        return {
            submission.student.id: {grade.name: grade.auto_score for grade in notebook.grades}
            for submission in gradebook.assignment_submissions(NAME)
            for notebook in submission.notebooks
        }


def compare(folder, seed, students):
    """Our scores and stock nbgrader's, and the two released notebooks' texts."""
    found = []
    for ours in (True, False):
        root = folder / ("ours" if ours else "stock")
        write_course(root, seed, ours)
        run(root, *(["densitylib", "build"] if ours else ["nbgrader", "generate_assignment"]), NAME)
        released = root / "release" / NAME / "problem.ipynb"
        course = Course.open(root)
        for number in range(students):
            notebook = compose(released, f"{seed} {number}")
            hand_in(course, NAME, f"s{number}", notebook, "problem.ipynb")
            for name, text in pieces.FILES.items():
                hand_in(course, NAME, f"s{number}", text.encode(), name)
        run(root, *(["densitylib", "grade"] if ours else ["nbgrader", "autograde"]), NAME)
        texts = [cell.source for cell in nbformat.read(released, as_version=4).cells]
        found.append((scores(root), texts))
    return found


def disagreements(ours, stock):
    """We leave a blank written answer to a person where it might stand in another cell."""
    return [
        (student, cell, ours[student][cell], points)
        for student, cells in stock.items()
        for cell, points in cells.items()
        if ours[student][cell] != points
        and not (cell.startswith("why") and points == 0 and ours[student][cell] is None)
    ]
