"""A term with the first release: two lessons collected from Canvas, and marked in Formgrader."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import nbformat

from scenarios.courses import ROOT, make_course, replace_in, run, solved
from scenarios.mixed_class import KDE, notebook_of

GAUSSIAN, COIN = "03-gaussian-mle", "02-coin-mle"
SETTINGS = f"""
[deadlines]
timezone = "Europe/Paris"
percent_per_day = 10
[deadlines.{KDE}]
due = 2026-10-12
handed_in.s1-11 = "2026-10-14 09:00"
"""
MARKING = f"""
from nbgrader.api import Gradebook
with Gradebook("sqlite:///gradebook.db", "density") as gradebook:
    for notebook in gradebook.notebook_submissions("kde", "{KDE}")[1:]:
        for grade in notebook.grades:
            if grade.needs_manual_grade or grade.name == "test_kde_sample":
                grade.manual_score, grade.needs_manual_grade = 3, False
        notebook.comments[0].manual_comment = "See me."
    gradebook.db.commit()
"""


def with_small_pictures(notebook):
    """Pictures are random bytes here, and would be most of the archive."""
    for cell in notebook.cells:
        for output in cell.get("outputs", ()):
            if "image/png" in output.get("data", ()):
                output.data["image/png"] = output.data["image/png"][:64]
    return notebook


def main(release, top):
    old, root = {"PYTHONPATH": str(release)}, top / "course"
    run(top, "densitylib", "init", root, **old)
    replace_in(
        root / "exercises/coin.py",
        '"mixed flips",\n            7,',
        '"mixed flips",\n            9,',
    )
    replace_in(root / f"source/{COIN}/coin-mle.ipynb", '"# 2. ', '"# Our own title: ')
    (root / "course.toml").write_text(SETTINGS)
    run(root, "densitylib", "build", COIN, GAUSSIAN, KDE, **old)
    stock = make_course(ROOT / "stock", KDE, GAUSSIAN)
    lesson = stock.assignment(KDE).lessons[0]
    classes = {
        KDE: [with_small_pictures(notebook_of(lesson, n)) for n in range(8)],
        GAUSSIAN: [solved(stock, GAUSSIAN)],
    }
    for assignment, notebooks in classes.items():
        with zipfile.ZipFile(top / "download.zip", "w") as download:
            for n, notebook in enumerate(notebooks):
                download.writestr(f"s{n}_1{n}_50{n}_work.ipynb", json.dumps(notebook))
        run(root, "densitylib", "collect", assignment, top / "download.zip", **old)
        run(root, "densitylib", "grade", assignment, **old)
    (top / "download.zip").unlink()
    subprocess.run([sys.executable, "-c", MARKING], cwd=root, env=os.environ | old, check=True)

    # The worked notebooks' outputs are ten times the rest, so clear them, as nbstripout would.
    for path in root.glob("solutions/*/*.ipynb"):
        notebook = nbformat.read(path, as_version=4)
        for cell in notebook.cells:
            cell.update({"outputs": []} if cell.cell_type == "code" else {})
        nbformat.write(notebook, path)

    (returned := top / "returned/stored").mkdir(parents=True)
    for assignment in classes:
        run(root, "densitylib", "feedback", assignment, **old)
    run(root, "densitylib", "export", "--to", returned / "grades.csv", **old)
    shutil.move(root / "feedback", returned)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
