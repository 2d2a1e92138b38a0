"""`collect`, `feedback` and `export` as a class grows: `python -m benchmarks.returning`."""

import json
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

from densitylib.course.questions import questions_of
from tests.scenarios.courses import ENVIRONMENT, grade, make_course
from tests.scenarios.marking import COIN, QUESTION, answer_of, notebook_of

SIZES = (300, 3000)
COMMANDS = {
    "collect": [COIN, "download.zip", "--sheet", "sheet.csv"],
    "feedback": [COIN, "--to", "feedback.zip"],
    "export": ["--into", "sheet.csv", "--to", "filled.csv"],
}
# A child's peak memory starts from its parent's, so a small process starts the command.
LAUNCH = """import os, subprocess, sys
child = subprocess.Popen([sys.executable, *sys.argv[1:]], stdout=subprocess.DEVNULL)
_, status, usage = os.wait4(child.pid, 0)
print(usage.ru_maxrss / 1024)
sys.exit(bool(status))"""


def measure(root: Path, command: str) -> str:
    started = time.perf_counter()
    arguments = [sys.executable, "-c", LAUNCH, "-m", "densitylib", command, *COMMANDS[command]]
    megabytes = float(subprocess.check_output(arguments, cwd=root, env=ENVIRONMENT))
    return f"{time.perf_counter() - started:.1f} s, {megabytes:.0f} MB"


def week(root: Path, size: int) -> list[str]:
    course = make_course(root, COIN)
    assignment = course.assignment(COIN)
    labels = {question.cell: question.label for question in questions_of(assignment)}
    users = range(10_000, 10_000 + size)
    with zipfile.ZipFile(root / "download.zip", "w", zipfile.ZIP_DEFLATED) as download:
        for user in users:
            notebook = notebook_of(assignment.lessons[0], labels, {QUESTION: answer_of(user)})
            download.writestr(f"student_{user}_9{user}_coin-mle.ipynb", json.dumps(notebook))
    rows = "".join(f"Student,{user},\n" for user in users)
    (root / "sheet.csv").write_text(f"Student,ID,Coin MLE (1)\nPoints Possible,,100\n{rows}")
    collected = measure(root, "collect")
    grade(course, COIN)
    return [collected, measure(root, "feedback"), measure(root, "export")]


def main() -> None:
    print("| Students | `collect` | `feedback --to` | `export --into` |\n|--:|--:|--:|--:|")
    for size in SIZES:
        with tempfile.TemporaryDirectory() as scratch:
            print(f"| {size:,} | {' | '.join(week(Path(scratch), size))} |", flush=True)


if __name__ == "__main__":
    main()
