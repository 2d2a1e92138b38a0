"""What `densitylib quickstart` shows."""

import os
import shlex
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from rich.console import Console
from rich.table import Table

from densitylib.authoring.building import example_class
from densitylib.cli.app import progress_bar, shown
from densitylib.course.folder import Course
from densitylib.grading.results import Result
from densitylib.grading.sandbox.policy import Policy
from densitylib.grading.sandbox.shared import open_sandbox

HINTS_SHOWN = 3
TRIAL_FOLDER = "try-it"


def show_example_class(course: Course) -> None:
    started = time.perf_counter()
    results = _grade_example_class(course)
    seconds = time.perf_counter() - started
    table = Table(
        "assignment", *example_class.STUDENTS, title="A synthetic example class", box=None
    )
    for name, by_student in results.items():
        table.add_row(name, *(_score(result) for result in by_student))
    console = Console(markup=False, highlight=False)
    console.print("", table, "", sep="\n")
    submissions = len(results) * len(example_class.STUDENTS)
    console.print(f"Autograded points of {submissions} submissions, in {seconds:.1f} s.")
    console.print("Written answers are marked by a person. Mistakes are named, like these:\n")
    named = [
        next((item for result in by_student for item in result.items if item.mistake), None)
        for by_student in results.values()
    ]
    for item in [item for item in named if item][:HINTS_SHOWN]:
        console.print(f"  {item.exercise}: {item.hint}\n")


def say_what_is_next(notebooks: list[Path]) -> None:
    """Tell a learner and an instructor what to open first."""
    for first in notebooks[:1]:
        print(f"To learn, open {shown(first)}.")
        print(f"  The lessons are in {TRIAL_FOLDER}/, and their worked solutions in solutions/.\n")
    print("To teach, make the standard homework, and open hw1.ipynb:")
    activate = Path(sys.executable).with_name("activate")
    if activate.exists() and not shutil.which("densitylib"):  # as under `make run`
        print(f"  source {shlex.quote(str(shown(activate)))}")
    print("  densitylib init my-course && cd my-course")
    print("  densitylib compose hw1 && densitylib build hw1")
    print("  densitylib handout hw1 --to hw1.ipynb\n")


def copy_to_try(course: Course) -> list[Path]:
    """Copy each released assignment once, as answers typed into release/ could reach students.

    The notebooks that have been worked in come first, and the latest of them foremost.
    """
    notebooks = []
    for name in course.assignment_names:
        copy = course.root / TRIAL_FOLDER / name
        if not copy.exists():
            shutil.copytree(course.folder("release", name), copy)
        notebooks += sorted(copy.glob("*.ipynb"))

    def last_worked_in(copy: Path) -> float:
        released = course.folder("release", copy.parent.name) / copy.name
        is_untouched = released.exists() and released.read_bytes() == copy.read_bytes()
        return 0 if is_untouched else copy.stat().st_mtime

    return sorted(notebooks, key=last_worked_in, reverse=True)


def open_lab(course: Course, notebooks: list[Path]) -> None:
    # Its ordinary log would scroll the advice off the screen. It still prints its address.
    command = [sys.executable, "-m", "jupyterlab", "--log-level=ERROR"]
    for first in notebooks[:1]:
        command.append(
            f"--LabApp.default_url=/lab/tree/{quote(first.relative_to(course.root).as_posix())}"
        )
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        command.append("--allow-root")
    print("Press Ctrl-C twice to stop JupyterLab.", flush=True)
    with subprocess.Popen(command, cwd=course.root) as lab:
        while lab.poll() is None:
            with suppress(KeyboardInterrupt):  # JupyterLab asks for confirmation itself
                lab.wait()


def _grade_example_class(course: Course) -> dict[str, list[Result]]:
    results: dict[str, list[Result]] = {}
    with (
        open_sandbox(course, Policy.for_own_code()) as sandbox,
        progress_bar("Grading the example class") as advance,
    ):
        for name in course.assignment_names:
            results[name] = [
                example_class.grade(course.assignment(name), student, sandbox).result
                for student in example_class.STUDENTS
            ]
            advance(len(results), len(course.assignment_names))
    return results


def _score(result: Result) -> str:
    autograded = [item for item in result.items if item.is_automatic]
    return f"{result.points:g} / {sum(item.max_points or 0 for item in autograded):g}"
