"""Filling in each exercise's two cells from its declaration, without losing an edit to them.

A filled cell carries a stamp of what was put there. Whatever differs both from the stamp and from
the declaration is a person's edit.
"""

import ast
import re
import textwrap
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from nbformat import NotebookNode

from densitylib.common.errors import Problems, UserError
from densitylib.common.files import digest
from densitylib.course.assignment import Lesson, checking_cell_id
from densitylib.course.markers import DEFAULT_MARKERS, Role, grade_id, mark, points_of, role_of
from densitylib.exercises import Exercise
from densitylib.exercises.catalogue import Catalogue
from densitylib.exercises.keys import answer_key

STAMP = "densitylib"  # its key in a cell's metadata
CHECK_LINE = re.compile(r"\s*check\((\w+)\)\s*(?:\n|$)")
PLACEHOLDER = re.compile(r"(?:\s|pass\b|\.\.\.|raise NotImplementedError(?:\(\))?)*")
OUT_OF = re.compile(r", out_of=[\d.e+-]+")
TEST_CELL = """\
check({name})
### {markers.begin_tests}
from densitylib.exercises.hidden import hidden_tests

hidden_tests({name}{out_of})
### {markers.end_tests}"""


def checked_exercise(cell: NotebookNode) -> str:
    """The exercise's name, if this is a cell that starts with `check(name)`."""
    found = cell.cell_type == "code" and CHECK_LINE.match(cell.source)
    return found[1] if found else ""


@dataclass
class ExerciseFiller:
    """Fills one lesson's cells and keys. What it cannot fill is `fatal`; the rest are `edits`."""

    lesson: Lesson
    catalogue: Catalogue
    as_last_built: Callable[[], Iterable[NotebookNode]]  # its cells stand in for missing stamps
    fatal: Problems
    edits: Problems

    def fill(self) -> None:
        earlier: list[str] = []
        for index, cell in enumerate(self.lesson.notebook.cells):
            if name := checked_exercise(cell):
                with self.fatal.noting():
                    self._fill_exercise(name, index, earlier)
                earlier.append(name)

    def _fill_exercise(self, name: str, index: int, earlier: list[str]) -> None:
        cells, place = self.lesson.notebook.cells, self.lesson.place(index)
        if name in earlier:
            raise UserError(f"{place}: There are two cells that start so. Remove one.")
        if not (exercise := self.catalogue.find(name)):
            raise UserError(f"{place}: It checks {name}, but no file in exercises/ declares that.")
        defining = re.compile(rf"^def {name}\(", re.M)
        answers = [
            i for i, c in enumerate(cells) if c.cell_type == "code" and defining.search(c.source)
        ]
        if len(answers) != 1:
            numbers = " and ".join(str(i - self.lesson.header_cells + 1) for i in answers)
            have = f"Cells {numbers} have" if answers else "No cell has"
            raise UserError(f"{place}: {have} `def {name}(...)`. Exactly one must.")
        with self.fatal.noting(self.catalogue.declaration_file(exercise)):
            key, own = answer_key(exercise, earlier), self._own_points(index)
            self.lesson.keys[name] = key if own is None else key.worth(own)
        for position, fill in ((answers[0], self._fill_answer), (index, self._fill_test)):
            with self.fatal.noting(self.lesson.place(position)):
                fill(position, exercise)

    def _fill_answer(self, index: int, exercise: Exercise) -> None:
        cell, markers = self.lesson.notebook.cells[index], self.lesson.markers
        marked = f"### {markers.begin_solution}\n{exercise.solution}\n### {markers.end_solution}"
        region = textwrap.indent(marked, "    ")
        written_with = markers.or_default(cell.source)
        filled, regions = written_with.solution_region.subn(lambda _: region, cell.source)
        filled = filled if regions else f"{cell.source.rstrip()}\n{region}"
        _check_signature(filled, regions, exercise)
        written = _tidy("".join(written_with.solutions(cell.source)))
        solution = _tidy(exercise.solution)
        if STAMP in cell.metadata:
            is_ours = cell.metadata[STAMP].get("solution") == digest(written)[:16]
        else:
            indented = textwrap.indent(written, "    ")
            is_ours = any(
                indented in _tidy(c.source) for c in self._built if grade_id(c) == exercise.name
            )
        if written != solution and not is_ours and not PLACEHOLDER.fullmatch(written):
            self.edits.append(
                f"{self.lesson.place(index)}: The solution was edited here, but it comes from "
                f"{exercise.name} in {self.catalogue.solution_file(exercise)}. Make the change "
                "there, or delete the lines between the solution markers to give it up."
            )
        self._mark(index, exercise, exercise.name, None, solution=digest(solution)[:16])
        cell.source = filled

    def _fill_test(self, index: int, exercise: Exercise) -> None:
        cell = self.lesson.notebook.cells[index]
        own = self._own_points(index)
        text = partial(TEST_CELL.format, name=exercise.name, markers=self.lesson.markers)
        generated = f"{text(out_of='')} {text(out_of='', markers=DEFAULT_MARKERS)}"
        if not set(OUT_OF.sub("", cell.source).split()) <= set(generated.split()):
            raise UserError(
                f"This cell is generated. Add cases in {self.catalogue.declaration_file(exercise)}"
                ", or put your own asserts in a test cell of their own."
            )
        points = exercise.points if own is None else own
        self._mark(index, exercise, checking_cell_id(exercise.name), points)
        cell.source = text(out_of="" if own is None else f", out_of={own:g}")

    def _own_points(self, index: int) -> float | None:
        """A test cell's points, if they are this lesson's to set and it has set them."""
        cell = self.lesson.notebook.cells[index]
        points = points_of(cell) if self.lesson.is_composed else None
        return points if points or STAMP in cell.metadata else None  # a new test cell has 0

    def _mark(
        self, index: int, exercise: Exercise, identifier: str, points: float | None, **stamp: Any
    ) -> None:
        """Give a cell its nbgrader metadata and its stamp. A test cell is the one with `points`."""
        cell = self.lesson.notebook.cells[index]
        role: Role = "answer" if points is None else "test"
        place, declared_in = self.lesson.place(index), self.catalogue.declaration_file(exercise)
        if STAMP in cell.metadata:
            before = cell.metadata[STAMP]
            ours = [None, points, before.get("points")]
            is_renamed = grade_id(cell) not in (identifier, before.get("id"))
            if (role_of(cell) != role or is_renamed) and role_of(cell) != "given":
                self.edits.append(
                    f"{place}: Its id or its type was changed, but both follow from the exercise. "
                    "Set the cell's type to none under Create Assignment, and build fills them in."
                )
        else:  # JupyterLab gives a new test cell 0 points
            built = [points_of(c) for c in self._built if grade_id(c) == identifier]
            ours = [None, points, 0, *built]
        if points_of(cell) not in ours:
            self.edits.append(
                f"{place}: Its points were set to {points_of(cell):g} here, but they are the sum "
                f"of the groups in {declared_in}, which is {exercise.points:g}. Change them there, "
                "or change them back here."
            )
        mark(cell, identifier, points, role)
        cell.metadata[STAMP] = NotebookNode(id=identifier, **(stamp or {"points": points}))

    @cached_property
    def _built(self) -> list[NotebookNode]:
        return list(self.as_last_built())


def _check_signature(source: str, regions: int, exercise: Exercise) -> None:
    try:
        definitions = [node for node in ast.parse(source).body if isinstance(node, ast.FunctionDef)]
    except SyntaxError as error:
        raise UserError(f"It is not valid Python ({error.msg}, line {error.lineno}).") from error
    if regions > 1 or len(definitions) != 1:
        raise UserError(f"Give {exercise.name} a cell of its own, with one solution region.")
    parameters = [argument.arg for argument in definitions[0].args.args]
    if parameters != exercise.parameters:
        raise UserError(
            f"{exercise.name} takes ({', '.join(parameters)}), but its solution takes "
            f"({', '.join(exercise.parameters)}). Make them the same."
        )


def _tidy(code: str) -> str:
    """The code without blank lines, trailing spaces or a common indent."""
    return textwrap.dedent("\n".join(filter(None, map(str.rstrip, code.splitlines()))))
