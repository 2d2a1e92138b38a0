"""Worked notebooks: a lesson with its answers in, run from top to bottom."""

import copy
import re
import shutil
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from nbclient import NotebookClient
from nbclient.exceptions import CellTimeoutError, DeadKernelError
from nbformat import NotebookNode

from densitylib.authoring.building import kit
from densitylib.common.errors import Problems, UserError
from densitylib.common.files import digest, write_whole
from densitylib.course.assignment import Assignment, Lesson, read_notebook
from densitylib.course.drafting.draft import other_files
from densitylib.course.folder import Course
from densitylib.course.investigations import with_id
from densitylib.course.markers import role_of

CELL_SECONDS = 300
RAISING_ADVICE = " If it should, give it the tag raises-exception."
WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"


def worked(course: Course, assignment: Assignment, lesson: Lesson) -> NotebookNode:
    """The stored worked notebook if it was run from this lesson and kit, and else a new one.

    Pictures differ in their bytes between machines, so one that is up to date is not run again.
    """
    notebook = _unrun(assignment, lesson)
    with suppress(UserError, FileNotFoundError):
        stored = read_notebook(course.folder("solution", assignment.name) / lesson.path.name)
        if (_cells_digest(stored), stored.metadata) == (_cells_digest(notebook), notebook.metadata):
            return stored
    # As a student would run it: in a folder that holds only the assignment's files.
    with tempfile.TemporaryDirectory() as scratch:
        left_out = other_files(course, assignment.name).keys() - assignment.files.keys()
        shutil.copytree(course.folder("source", assignment.name), scratch, dirs_exist_ok=True)
        for name in left_out:
            Path(scratch, name).unlink()
        for name, content in kit.files(course, assignment).items():
            write_whole(Path(scratch, name), content)
        _run(notebook, lesson, scratch, left_out)
    return notebook


def is_unedited(path: Path) -> bool:
    """Whether this is a worked notebook whose cells are as a build wrote them."""
    with suppress(UserError):
        if path.suffix == ".ipynb" and (notebook := read_notebook(path)):
            return notebook.metadata.get("densitylib", {}).get("cells") == _cells_digest(notebook)
    return False


def _run(notebook: NotebookNode, lesson: Lesson, folder: str, left_out: set[str]) -> None:
    metadata, started = copy.deepcopy(notebook.metadata), [0]
    in_widgets: dict[int, list[Any]] = {}  # the widgets for output that each cell made

    def look_in_widgets(index: int) -> None:
        """`interact` shows an error inside its own widget, and not under the cell."""
        known = sum(map(len, in_widgets.values()))
        in_widgets[index] = list(client.comm_objects.values())[known:]

    client = NotebookClient(
        notebook,
        timeout=CELL_SECONDS,
        allow_errors=True,
        record_timing=False,
        coalesce_streams=True,
        extra_arguments=["--HistoryManager.enabled=False"],
        on_cell_executed=lambda cell, cell_index, execute_reply: look_in_widgets(cell_index),
        on_cell_start=lambda cell, cell_index: started.append(cell_index),
    )
    try:
        client.execute(cwd=folder, stderr=subprocess.DEVNULL)
    except (CellTimeoutError, DeadKernelError) as error:
        died = isinstance(error, DeadKernelError)
        what = "ends the kernel" if died else f"is still running after {CELL_SECONDS} s"
        raise UserError(f"{lesson.place(started[-1])}: It {what}.") from error
    notebook.metadata = metadata
    problems = Problems()
    for index, cell in enumerate(notebook.cells):
        # nbgrader lets any cell raise. But a lesson's checks need Run All to get through it.
        may_raise = not lesson.keys or "raises-exception" in cell.metadata.get("tags", ())
        shown = [output for widget in in_widgets.get(index, []) for output in widget.outputs]
        for output in [*cell.get("outputs", []), *shown]:
            data = output.get("data", {})
            if 'class="dk-still-' in data.get("text/html", ""):
                del data["text/html"]  # a demo's still picture is also there as a plain one
            if data.pop(WIDGET_VIEW, None) and not any(data.values()) and output in cell.outputs:
                cell.outputs.remove(output)
            lacks_file = any(f"{name}'" in output.get("evalue", "") for name in left_out)
            if output["output_type"] == "error" and (lacks_file or not may_raise):
                cause = " ".join(f"{output['ename']}: {output['evalue']}".split())[:300]
                advice = "" if lacks_file or role_of(cell) == "test" else RAISING_ADVICE
                problems.append(
                    f"{lesson.place(index)}: It stops when it is run ({cause}).{advice}"
                )
            elif 'class="dk-problem"' in data.get("text/html", ""):
                problems.append(
                    f"{lesson.place(index)}: Its demo shows no picture. {data['text/plain']}"
                )
    problems.raise_any()


def _unrun(assignment: Assignment, lesson: Lesson) -> NotebookNode:
    notebook = copy.deepcopy(lesson.notebook)
    for cell in notebook.cells:
        unmarked = lesson.markers.without_delimiters(lesson.markers.without_secrets(cell.source))
        gaps = r"\n{4,}" if cell.cell_type == "code" else r"\n{3,}"
        cell.source = re.sub(gaps, "\n\n", unmarked).strip("\n")
        if cell.cell_type == "code" and lesson.uses_kit:
            cell.source = with_id(cell.source)
    run_with = [path.read_bytes() for path in assignment.files.values()]
    run_with += [kit.code_digest().encode(), kit.checks(assignment)] if assignment.uses_kit else []
    notebook.metadata["densitylib"] = {
        "cells": _cells_digest(notebook),
        "run_with": digest(b"".join(run_with))[:16],
    }
    return notebook


def _cells_digest(notebook: NotebookNode) -> str:
    return digest("\0".join(cell.source for cell in notebook.cells))[:16]
