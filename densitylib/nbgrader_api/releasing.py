"""Making students' notebooks with nbgrader's own `generate_assignment`, and its objections."""

import copy
import logging
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from nbformat import NotebookNode
from nbgrader import preprocessors
from nbgrader.converters import GenerateAssignment
from nbgrader.coursedir import CourseDirectory
from nbgrader.nbgraderformat import MetadataValidator
from traitlets.config import Config

from densitylib.common.errors import UserError

SILENT = logging.Logger("nbgrader", logging.CRITICAL)
CLEARING = ("ClearSolutions", "ClearHiddenTests", "ClearMarkScheme")


def prepared(converter: Any) -> dict[str, Any]:
    """Where a converter's plug-ins find each assignment that has been read already."""
    assignments: dict[str, Any] = vars(converter).setdefault("densitylib_assignments", {})
    return assignments


def copy_no_files(converter: Any) -> None:
    """Keep a converter from copying all that lies beside the notebooks into release/."""

    def prepare(assignment_id: str, student_id: str) -> None:
        if converter.no_database:  # the rest of this step is about the gradebook
            return
        ignored, converter.coursedir.ignore = converter.coursedir.ignore, ["*", ".*"]
        try:
            type(converter).init_assignment(converter, assignment_id, student_id)
        finally:
            converter.coursedir.ignore = ignored

    converter.init_assignment = prepare


class _Release(GenerateAssignment):
    """Takes a path as it is, where nbgrader reads it as a glob."""

    def init_notebooks(self) -> None:
        folder = self._format_source(self.coursedir.assignment_id, ".")
        names = [path.name for path in Path(folder).glob("[!.]*.ipynb")]
        self.assignments = {folder: [f"{folder}{os.sep}{name}" for name in names]}


def release(coursedir: CourseDirectory, name: str, assignment: Any) -> dict[str, bytes]:
    """All that a student receives, by path relative to the assignment's folder."""
    log = logging.Logger("nbgrader")
    log.addHandler(errors := _Errors())
    with tempfile.TemporaryDirectory() as scratch:
        config = coursedir.config
        target = CourseDirectory(config=config, release_directory=scratch, assignment_id=name)
        converter = _Release(target, config=config, log=log, no_database=True)
        prepared(converter)[name] = assignment
        try:
            converter.start()
        except Exception as error:
            raise UserError(f"nbgrader cannot release {name}: {errors.cause}") from error
        folder = Path(scratch, name)
        paths = sorted(path for path in folder.rglob("*") if path.is_file())
        return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def objections(cells: list[NotebookNode], config: Config) -> Iterator[tuple[int, str]]:
    """Each cell that nbgrader would refuse to release, by index, with nbgrader's reason."""
    validator = MetadataValidator()
    validator.log = SILENT
    steps = [getattr(preprocessors, name)(config=config, log=SILENT) for name in CLEARING]
    for index, original in enumerate(cells):
        cell = copy.deepcopy(original)
        try:
            validator.validate_cell(cell)
            for step in steps:
                step.preprocess_cell(cell, {"language": "python"}, index)
        except Exception as error:
            reason = str(getattr(error, "message", error)).removesuffix(f": {cell.source}")
            yield index, " ".join(reason.split()).rstrip(".")


class _Errors(logging.Handler):
    """Finds the cause in the traceback that nbgrader logs, since it raises only a general error."""

    cause = "run `nbgrader generate_assignment` for the details"

    def emit(self, record: logging.LogRecord) -> None:
        lines = record.getMessage().strip().splitlines()
        if lines and lines[0].startswith("Traceback") and "cause" not in vars(self):
            self.cause = next(line for line in lines[1:] if not line.startswith(" "))
