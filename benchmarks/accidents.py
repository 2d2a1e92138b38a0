"""The same accidents through stock nbgrader and densitylib: `python -m benchmarks.accidents`.

Stock nbgrader gets one run a student, so that an accident that stops it costs it only that row.
"""

import resource
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil
from nbgrader.api import MissingEntry

from benchmarks.peers import our_course, stock_course
from densitylib.course.folder import Course
from tests.scenarios.accidents import ACCIDENTS, ASSIGNMENT, deserved_points, hand_in_all
from tests.scenarios.courses import ENVIRONMENT, run, standing_of

STOCK_SECONDS = 180
STOCK_MEMORY = 4 * 2**30  # it has no limit of its own, and one accident would take all there is


def stock_result(course: Course, student: str) -> str:
    process = psutil.Popen(
        [sys.executable, "-m", "nbgrader", "autograde", ASSIGNMENT, "--student", student],
        cwd=course.root,
        env=ENVIRONMENT,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (STOCK_MEMORY, STOCK_MEMORY)),
    )
    try:
        failed = process.wait(STOCK_SECONDS) != 0
    except psutil.TimeoutExpired:
        for relative in (*process.children(recursive=True), process):
            with suppress(psutil.NoSuchProcess):
                relative.kill()
        return f"not done in {STOCK_SECONDS} s"
    with course.gradebook() as gradebook:
        try:
            score = gradebook.find_submission(ASSIGNMENT, student).score
        except MissingEntry:
            score = 0  # which is what it exports
    return f"error; exports {score:g}" if failed else f"{score:g}"


def points(score: float | None) -> str:
    return "review" if score is None else f"{score:g}"


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        ours = our_course(Path(scratch, "ours"), ASSIGNMENT)
        stock = stock_course(Path(scratch, "stock"), ASSIGNMENT)
        for course in (ours, stock):
            hand_in_all(course)
        run(ours.root, "densitylib", "grade", ASSIGNMENT)
        standings = standing_of(ours, ASSIGNMENT)
        right = [0, 0]
        print("| Kind | Accident | Deserves | Stock nbgrader | densitylib |\n|---|---|--:|--:|--:|")
        for student, case in ACCIDENTS.items():
            deserved = points(deserved_points(ours, case))
            results = [stock_result(stock, student), points(standings[student].raw_score)]
            right = [count + (got == deserved) for count, got in zip(right, results, strict=True)]
            cells = [f"{'✓' if got == deserved else '✗'} {got}" for got in results]
            print(
                f"| {case.kind} | {case.description} | {deserved} | {' | '.join(cells)} |",
                flush=True,
            )
        print(
            f"| | **Deserved results, of {len(ACCIDENTS)}** | | **{right[0]}** | **{right[1]}** |"
        )


if __name__ == "__main__":
    main()
