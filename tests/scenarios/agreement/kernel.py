"""Our points for composed copies of 02-coin-mle, beside those that a real kernel gives."""

import random
import shutil
import subprocess
import tempfile

from jupyter_client.manager import start_new_kernel
from nbformat import v4

from tests.scenarios.agreement import pieces
from tests.scenarios.courses import ROOT, cell_named, hand_in, solved

ASSIGNMENT = "02-coin-mle"
HEADS, TAILS = "flips.sum()", "(1 - flips).sum()"
# No other answer calls these, so the rule that a mistake costs once never comes in.
FORMULAS = {
    "coin_likelihood": ("theta, flips", f"theta ** {HEADS} * (1 - theta) ** {TAILS}"),
    "coin_score": ("theta, flips", f"{HEADS} / theta - {TAILS} / (1 - theta)"),
    "coin_curvature": ("theta, flips", f"-{HEADS} / theta**2 - {TAILS} / (1 - theta) ** 2"),
    "coin_mle": ("flips", "flips.mean()"),
    "binomial_mle": ("counts, trials", "counts.mean() / trials"),
}
PROBE = "__import__('probe').points({name!r}, globals())"
PROBE_MODULE = """
from pathlib import Path

from densitylib.exercises.catalogue import Catalogue
from densitylib.exercises.keys import answer_key
from densitylib.exercises.scoring import score_here

catalogue = Catalogue(Path({root!r}))

def points(name, namespace):
    return score_here(answer_key(catalogue.find(name), with_mistakes=False), namespace[name]).points
"""


def compose(course, seed):
    rng = random.Random(seed)
    notebook = solved(course, ASSIGNMENT)
    cells = notebook.cells
    for name, (arguments, formula) in FORMULAS.items():
        answer = pieces.answer(rng, name, arguments, formula)
        cell = cell_named(notebook, name)
        cell.source = answer.cell
        index = cells.index(cell)
        below = index + rng.choice([1, 1, 2])  # above the check, or below it
        cells[below:below] = map(v4.new_code_cell, answer.below)
        cells[index:index] = map(v4.new_code_cell, answer.above)
        if rng.random() < 0.15:  # second thoughts, at the end
            cells.append(
                v4.new_code_cell(
                    f"def {name}({arguments}):\n    return {formula} + {rng.choice('01')}"
                )
            )
    folder = rng.choice(["", "", "week 2/"])
    student = f"s{seed}"
    for name, text in pieces.FILES.items():
        hand_in(course, ASSIGNMENT, student, text.encode(), folder + name)
    return notebook, hand_in(course, ASSIGNMENT, student, notebook, f"{folder}coin-mle.ipynb")


def in_kernel(notebook, folder):
    """Each exercise's points where its check stands or at the end, whichever is more."""
    points = dict.fromkeys(FORMULAS, 0.0)
    with tempfile.TemporaryDirectory() as scratch:
        shutil.copytree(folder, scratch, dirs_exist_ok=True)
        with open(f"{scratch}/probe.py", "w") as probe:  # noqa: PTH123
            probe.write(PROBE_MODULE.format(root=str(ROOT)))
        manager, client = start_new_kernel(
            cwd=scratch,
            stderr=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            extra_arguments=["--HistoryManager.hist_file=:memory:"],
        )

        def run(source, **options):
            reply = client.execute(
                source, reply=True, timeout=120, stop_on_error=False, allow_stdin=False, **options
            )
            return reply["content"]

        def probe(name):
            asked = {"points": PROBE.format(name=name)}
            found = run("", silent=True, user_expressions=asked)["user_expressions"]["points"]
            points[name] = max(points[name], float(found["data"]["text/plain"]))

        try:
            for cell in notebook.cells:
                if cell.cell_type == "code" and not cell.source.startswith(("demos.", "progress(")):
                    run(cell.source)
                    if (name := cell.source.removeprefix("check(").rstrip(")")) in FORMULAS:
                        probe(name)
            for name in FORMULAS:
                probe(name)
        finally:
            client.stop_channels()
            manager.shutdown_kernel(now=True)
    return points


def compare(course, grader, seed):
    """Our points and the kernel's, by exercise."""
    notebook, path = compose(course, seed)
    result = grader.grade(course.folder("submitted", ASSIGNMENT, f"s{seed}")).result
    ours = {item.exercise: item.points for item in result.items if item.exercise in FORMULAS}
    return ours, in_kernel(notebook, path.parent)
