"""Courses that earlier releases made, graded and marked, kept as archives beside this file.

An archive has the course in course/, and in returned/STAGE/ the export and the feedback that its
own release gave. `python -m tests.scenarios.stored COMMIT` makes one from the repository's history.
"""

import re
import tarfile
from pathlib import Path

from bs4 import BeautifulSoup

from tests.scenarios.courses import read_csv, run

HERE = Path(__file__).parent
SCORE = r"[\d.]+ / [\d.]+|[✓✗]"


def archive_of(commit):
    return HERE / f"{commit}.tar.xz"


def unpack(commit, folder):
    with tarfile.open(archive_of(commit)) as archive:
        archive.extractall(folder, filter="data")
    return folder


def return_work(root, *assignments, without=None, **environment):
    """All that goes back to students now."""
    for assignment in assignments:
        run(root, "densitylib", "feedback", assignment, **environment)
    run(root, "densitylib", "export", "--to", "grades.csv", **environment)
    return read_returned(root, *assignments, without=without)


def read_returned(folder, *assignments, without=None):
    """Each feedback page by its path, and the export's rows under "grades.csv"."""
    pages = {
        path.relative_to(folder).as_posix(): words_of(path, without)
        for path in sorted(folder.glob("feedback/**/*.html"))
    }
    rows = [row for row in read_csv(folder / "grades.csv") if row["assignment"] in assignments]
    return pages | {"grades.csv": rows}


def words_of(path, without):
    """All that a page says, and its scores and ticks alone. Releases differ in their markup.

    `without` is a pattern for table rows to leave out.
    """
    page = BeautifulSoup(path.read_text(), "html.parser").main
    for formula in page("math"):
        formula.clear()
    for row in page("tr"):
        if without and re.search(without, row.text):
            row.decompose()
    scores = [part.text.strip() for part in page.select(".total, .number, .good, .bad")]
    return "".join(page.text.split()), [s for text in scores for s in re.findall(SCORE, text)]


def points_in(returned):
    """Grading again may improve the words of a hint, but must leave every score as it was."""
    return returned | {name: page[1] for name, page in returned.items() if name.endswith(".html")}
