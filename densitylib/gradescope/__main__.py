"""What `run_autograder` starts. Anything that it prints is for the instructor alone."""

import argparse
import json
import sys
from pathlib import Path

from densitylib.authoring.building.verification import verify
from densitylib.common.errors import UserError
from densitylib.course import key_file
from densitylib.course.folder import Course
from densitylib.course.settings import Gradescope
from densitylib.gradescope.container import confined_sandbox, describe
from densitylib.gradescope.results import UNFINISHED, as_results
from densitylib.grading.judge.grader import Grader
from densitylib.grading.results import Result


def run(root: Path, self_test: bool) -> None:
    if root.name != "autograder":  # it is about to be locked, so it must not be just any folder
        raise UserError(f"AUTOGRADER is {root}, but must be a folder named autograder.")
    if not self_test:
        _write(root, Result(review=UNFINISHED), Gradescope())  # it stands if this process is killed
    course = Course.open(root / "source" / "course")
    assignment = key_file.load(next(course.root.glob("built/*")))
    with confined_sandbox(root, course.limits) as sandbox:
        print(describe(sandbox.policy), flush=True)
        if self_test:
            verify(assignment, sandbox)
            print(f"{assignment.name}: the solution earns full marks, and the handout none.")
            return
        result = Grader(assignment, sandbox).grade(root / "submission").result
    _write(root, result, course.settings.gradescope)


def _write(root: Path, result: Result, settings: Gradescope) -> None:
    (root / "results").mkdir(exist_ok=True)
    text = json.dumps(as_results(result, settings.visibility), indent=1)
    (root / "results" / "results.json").write_text(text, encoding="utf-8")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("root", type=Path)
    parser.add_argument("--self-test", action="store_true")
    try:
        run(**vars(parser.parse_args()))
    except UserError as error:
        sys.exit(f"densitylib: {error}")
