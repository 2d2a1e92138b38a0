"""The steps of one run of a notebook: its cells in the student's order, and where its checks stand.

A faithful script is what a kernel would run. A forgiving one also gets past the usual accidents.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

from densitykit.investigating import ID_NAME
from densitylib.course.assignment import checking_cell_id
from densitylib.course.investigations import GIVES_ID, Investigation, with_id
from densitylib.grading.intake.alignment import Work, align
from densitylib.grading.intake.notebooks import Cell, Notebook
from densitylib.grading.intake.template import Slot, Template, defined_names
from densitylib.grading.running import syntax
from densitylib.grading.running.illustrations import Illustration, thinned

REACHES_NOTEBOOK = re.compile(r"__main__(?!['\"]\s*:)|get_ipython|f_globals")  # from a module
CODE_FENCE = re.compile(r"^[ \t]*```.*$", re.M)


@dataclass(frozen=True, eq=False)
class Code:
    """A cell to run."""

    source: str
    origin: Cell | Slot  # the student's cell, or the course's
    slot: Slot | None = None  # None for a cell that the student added
    forgiving: bool = False
    guarded: tuple[str, ...] | None = ()  # tools that must not become values; None is all of them
    protected: tuple[str, ...] = ()  # names that keep their values
    investigation: str = ""  # that the student's cell is part of. Its plots are drawn

    @property
    def is_students(self) -> bool:
        return isinstance(self.origin, Cell)

    @property
    def test(self) -> Slot | None:
        """Its slot, if this is a test cell with ordinary asserts."""
        return self.slot if self.slot and self.slot.role == "test" else None


@dataclass(frozen=True)
class Check:
    exercise: str


@dataclass(frozen=True)
class Reading:
    """An investigation's numbers are read."""

    investigation: Investigation


@dataclass(frozen=True)
class CatchUp:
    """Statements that needed a name from further down are run again."""


Step = Code | Check | Reading | CatchUp


@dataclass(eq=False)
class Script:
    steps: list[Step]
    forgiving: bool = False
    unreadable: list[syntax.Unreadable] = field(default_factory=list)
    repairs: list[str] = field(default_factory=list)

    @property
    def cells(self) -> list[Code]:
        return [step for step in self.steps if isinstance(step, Code)]


class Outline:
    """What is known of a lesson's code before any submission is read."""

    def __init__(self, template: Template) -> None:
        self.template = template
        self.keys = template.lesson.keys
        code = [slot for slot in template.slots if slot.kind == "code"]
        self.checks = {template.by_grade_id[checking_cell_id(name)]: name for name in self.keys}
        self.check_texts = {slot.squeezed: name for slot, name in self.checks.items()}
        self.investigations = template.investigations
        self.readings = {template.slots[each.test]: each for each in self.investigations}
        judged = self.checks.keys() | self.readings.keys()
        self.tests = [slot for slot in code if slot.role == "test" and slot not in judged]
        # An ordinary test could depend on anything that any cell does.
        given = [slot for slot in code if slot.role == "given" and not self.tests and self.keys]
        self.illustrations = {slot: Illustration.of(slot.released) for slot in given}
        # The names that each answer is the first to define. A later question may define one anew.
        self.first_asked: dict[Slot, frozenset[str]] = {}
        defined: set[str] = set()
        for slot in code:
            self.first_asked[slot] = slot.names - defined
            defined |= defined_names(slot.cell.source)
        locked = [slot for slot in code if slot.is_locked]
        self.locked_helpers = {name for slot in locked for name in defined_names(slot.cell.source)}
        self.locked_helpers -= {name for slot in code for name in slot.names}

    @cached_property
    def solved(self) -> Script:
        """The script of the lesson with its solutions in it."""
        slots = self.template.slots
        cells = [
            Cell(
                s.kind, s.model if s.role == "answer" else with_id(s.released), grade_id=s.grade_id
            )
            for s in slots
        ]
        return Scripts(self, align(Notebook(cells), self.template)).faithful


class Scripts:
    """The scripts of one student's notebook. `helpers` is the code of the modules beside it."""

    def __init__(self, outline: Outline, work: Work, helpers: str = "") -> None:
        self.outline, self.work = outline, work
        self._helpers = helpers
        self._order = _with_missing_slots(work)
        self.investigation_of = _investigations_by_cell(work)
        answers = "\n".join(map(work.answer, work.template.answers if outline.tests else ()))
        # A scratch cell cannot take over a helper of the tests, unless an answer uses that name.
        self._protected = tuple(sorted(outline.locked_helpers - syntax.words(answers)))

    @cached_property
    def faithful(self) -> Script:
        return self._finish(Script(list(self._steps(forgiving=False))))

    @property
    def code(self) -> str:
        """All that may be run: the notebook, its helpers, and any given cell that is put back."""
        given = [s for s in self.work.template.slots if (s.role, s.kind) == ("given", "code")]
        put_back = [slot.released for slot in given if not self._has_intact(slot)]
        return "\n".join([*(cell.source for cell in self.faithful.cells), self._helpers, *put_back])

    def forgiving(self, failed: Collection[Cell | Slot]) -> Script:
        """Make the script that gets past the usual accidents.

        `failed` are the cells in which the faithful run met an error.
        """
        script = Script([], forgiving=True)
        for step in self._steps(forgiving=True):
            if isinstance(step, Code) and step.forgiving and step.origin in failed:
                source = syntax.without_transparent_magic(step.source)
                source, lost = syntax.salvage(source, is_answer=step.guarded is not None)
                script.unreadable += lost
                step = replace(step, source=source)
            script.steps.append(step)
        script.steps.append(CatchUp())
        return self._finish(script)

    def with_early_id(self, script: Script, student_id: str) -> Script:
        """The script with an id entered right above each cell that makes data."""
        first = {each.first for each in self.outline.investigations}
        steps: list[Step] = []
        for step in script.steps:
            if isinstance(step, Code) and step.slot and step.slot.index in first:
                steps.append(Code(f"{ID_NAME} = {student_id!r}", step.slot))
            steps.append(step)
        return replace(script, steps=steps)

    def _steps(self, forgiving: bool) -> Iterator[Step]:
        work, outline = self.work, self.outline
        above: list[Cell] = []  # the student's own code so far
        for cell, slot in self._order:
            is_altered = cell in work.altered
            if cell and cell.kind == "code" and is_altered and forgiving:
                yield self._added(cell, forgiving)  # the course's version then has the last word
            if slot is None or slot.kind != "code":
                if cell and cell.squeezed in outline.check_texts:
                    yield Check(outline.check_texts[cell.squeezed])
                elif cell and cell.kind == "code" and not is_altered:
                    yield self._added(cell, forgiving)
            elif slot in outline.checks:
                yield Check(outline.checks[slot])
            elif slot in outline.readings:
                yield Reading(outline.readings[slot])
            elif slot.role == "test" or (slot.is_locked and (cell or forgiving)):
                yield Code(slot.cell.source, slot, slot)
            elif slot.role == "answer":
                yield from self._answer(cell, slot, above, forgiving)
            else:
                is_code = cell is not None and cell.kind == "code"
                is_edited = cell is not None and cell.squeezed != slot.squeezed
                if (is_code and not is_edited) or (forgiving and not self._has_intact(slot)):
                    # The empty line for an id never wipes out one that was typed elsewhere.
                    kept = (ID_NAME,) if forgiving and GIVES_ID.search(slot.released) else ()
                    yield Code(slot.released, slot, slot, protected=kept)
                if cell and is_code and is_edited:
                    yield replace(self._added(cell, forgiving), slot=slot)
            if cell and cell.kind == "code" and not work.is_given(cell):
                above.append(cell)

    def _has_intact(self, slot: Slot) -> bool:
        cells = self.work.placed[slot.index]
        return any(cell.kind == "code" and cell.squeezed == slot.squeezed for cell in cells)

    def _added(self, cell: Cell, forgiving: bool) -> Code:
        return Code(cell.source, cell, None, forgiving, None, self._protected)

    def _answer(
        self, cell: Cell | None, slot: Slot, above: list[Cell], forgiving: bool
    ) -> Iterator[Code]:
        own = self.outline.first_asked[slot]
        if cell is None or slot.is_blank(cell.source):
            # An untouched stub never replaces an answer to its own question.
            names = slot.names if self.work.answer_cells(slot) else own
            answered = [n for n in names if any(syntax.may_bind(c.source, [n]) for c in above)]
            if cell or forgiving:
                source = cell.source if cell else slot.released
                yield Code(source, slot, slot, protected=tuple(answered if forgiving else ()))
            return
        source = cell.source
        if cell.kind != "code":  # as in nbgrader it is code again, unless it is a draft put aside
            if any(other.kind == "code" for other in self.work.answer_cells(slot) if other != cell):
                return
            source = CODE_FENCE.sub("", source)
        yield Code(source, cell, slot, forgiving, tuple(sorted({*own, *self.outline.keys})))

    def _finish(self, script: Script) -> Script:
        self._move_checks_below_new_versions(script)
        script.steps = [
            replace(step, investigation=self.investigation_of[step.origin])
            if isinstance(step, Code) and step.origin in self.investigation_of
            else step
            for step in script.steps
        ]
        if self.outline.illustrations and not REACHES_NOTEBOOK.search(self._helpers):
            cells = [
                (step.source, self.outline.illustrations.get(step.origin))  # type: ignore[arg-type]
                for step in script.cells
            ]
            sources = dict(zip(script.cells, thinned(cells), strict=True))
            script.steps = [
                replace(step, source=sources[step]) if isinstance(step, Code) else step
                for step in script.steps
                if not isinstance(step, Code) or sources[step]
            ]
        return script

    def _move_checks_below_new_versions(self, script: Script) -> None:
        """Move a check below a cell right under it that only defines its function again."""
        steps = script.steps
        for position in range(len(steps) - 1):
            check, below = steps[position : position + 2]
            if (
                isinstance(check, Check)
                and isinstance(below, Code)
                and below.is_students
                and f"def {check.exercise}" in below.source
                and syntax.only_defines(below.source, check.exercise)
            ):
                steps[position : position + 2] = below, check
                script.repairs.append(
                    f"{check.exercise} was written again right below its check, and that "
                    "version was graded."
                )


def _investigations_by_cell(work: Work) -> dict[Cell, str]:
    """The investigation that each code cell is part of, in the notebook's order.

    One reaches from its data cell to the next item that is graded. A cell that the student put
    further down belongs to it too, if it uses its data.
    """
    slots, found = work.template.slots, {}
    for each in work.template.investigations:
        later = [s for s in slots[each.test + 1 :] if s.grade_id not in ("", each.conclusion)]
        end = later[0].index if later else len(slots)
        data = syntax.variables(slots[each.first].released)
        for slot in slots[each.first :]:
            for cell in (*work.placed[slot.index], *work.extras[slot.index]):
                is_added = not work.is_given(cell) and cell not in work.slot_of
                if cell.kind != "code" or (slot.index > each.test and work.is_given(cell)):
                    continue
                if slot.index < end or (is_added and data & syntax.words(cell.source)):
                    found[cell] = each.name
    return {cell: found[cell] for cell in work.cells if cell in found}


def _with_missing_slots(work: Work) -> list[tuple[Cell | None, Slot | None]]:
    """The student's cells. A code cell that the notebook lacks goes where the lesson has it."""
    present = set(work.slot_of.values())
    missing: dict[Slot | None, list[Slot]] = {
        None: []
    }  # by the last slot before them that is there
    last = None
    for slot in work.template.slots:
        if slot in present:
            missing[last := slot] = []
        elif slot.kind == "code":
            missing[last].append(slot)
    order: list[tuple[Cell | None, Slot | None]] = []
    # What is given comes before the student's own cells, and a test after them.
    leading = missing.pop(None)
    order += [(None, slot) for slot in leading if slot.role == "given"]
    due = [slot for slot in leading if slot.role != "given"]
    for cell in work.cells:
        if own := work.slot_of.get(cell):
            order += [(None, slot) for slot in due]
            due = missing.pop(own, [])
        order.append((cell, own))
        while due and due[0].role == "given":
            order.append((None, due.pop(0)))
    return order + [(None, slot) for slot in due]
