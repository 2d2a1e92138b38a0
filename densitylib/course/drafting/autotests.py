"""nbgrader's AUTOTEST lines, turned into asserts once and then kept.

nbgrader finds the expected values by running the solutions. Keeping its asserts means that a change
to the prose leaves the tests as released, even where a second run would give other values.
"""

import copy
import json
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from densitylib.common.errors import Problems, UserError
from densitylib.common.files import digest
from densitylib.common.line_endings import forms, with_lf
from densitylib.course.assignment import Lesson, checking_cell_id
from densitylib.course.folder import Course
from densitylib.course.markers import grade_id, points_of
from densitylib.nbgrader_api.configuration import setting
from densitylib.nbgrader_api.instantiating import with_asserts

FORMAT = 1


def template_places(course: Course, folder: Path) -> list[Path]:
    name = setting(course.config, "InstantiateTests.autotest_filename")
    return [folder / name, course.root / name]


def instantiate(
    course: Course, lesson: Lesson, files: Mapping[str, Path], may_run: bool
) -> dict[Path, bytes]:
    """Replace any AUTOTEST lines in `lesson.notebook`, and return the file that keeps them."""
    option, cells = partial(setting, course.config), lesson.notebook.cells
    delimiter = option("InstantiateTests.autotest_delimiter")
    code = {index: cell for index, cell in enumerate(cells) if cell.cell_type == "code"}
    tests = [index for index, cell in code.items() if _has_directive(cell.source, delimiter)]
    if not tests:
        return {}
    problems = Problems(
        f"{lesson.place(index)}: An AUTOTEST line must be in an 'Autograder tests' cell."
        for index in tests
        if option("InstantiateTests.enforce_metadata") and points_of(cells[index]) is None
    )
    folder = course.root / lesson.path.parent
    places = template_places(course, folder)
    if not (templates := next((path for path in places if path.exists()), None)):
        problems.append(
            f"{lesson.place(tests[0])}: AUTOTEST lines need {places[0].name} beside the notebook "
            "or in the course's folder. nbgrader's documentation has one to copy."
        )
    problems.raise_any()
    if not (templates and may_run):
        return {}
    sources = json.dumps([cell.source for cell in code.values()]).encode()
    contents = [sources, *map(Path.read_bytes, (templates, *files.values()))]
    made_from = digest(b"".join(map(with_lf, contents)))
    # Earlier releases took the line endings as they were.
    former = [digest(b"".join([sources, form, *contents[2:]])) for form in forms(contents[1])]
    store = course.root / "checks" / folder.name / f"{lesson.name}.autotests.json"
    kept = json.loads(store.read_bytes()) if store.exists() else {}
    if kept.get("made_from") not in (made_from, *former):
        notebook = copy.deepcopy(lesson.notebook)
        for cell in notebook.cells:
            if grade_id(cell) in map(checking_cell_id, lesson.keys):
                cell.source = ""  # a declared exercise's tests need the course's folder
        try:
            made = with_asserts(notebook, folder, templates, course.config).cells
        except UserError as error:
            raise UserError(f"{lesson.path}: {error}") from error
        kept = {"format": FORMAT, "made_from": made_from, "tests": [made[i].source for i in tests]}
    for index, source in zip(tests, kept["tests"], strict=True):
        cells[index].source = source
    return {store: (json.dumps(kept, indent=1) + "\n").encode()}


def _has_directive(source: str, delimiter: str) -> bool:
    return any(line.lstrip().startswith("#") and delimiter in line for line in source.split("\n"))
