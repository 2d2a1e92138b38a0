"""Judging the test cells that an instructor wrote with ordinary asserts."""

import ast
from dataclasses import dataclass, field

from densitylib.exercises.scoring import error_kind
from densitylib.grading import syntax
from densitylib.grading.intake.template import Slot
from densitylib.grading.judge import causes
from densitylib.grading.judge.solutions import SolutionRunner
from densitylib.grading.running.run import Run, RunContext
from densitylib.grading.running.script import Code, LessonCode, Retry, Script, Step
from densityworker.messages import Report
from densityworker.tools import bound_names


@dataclass
class CellRun:
    """A graded code cell's result, as a marker sees it."""

    points: float = 0
    failure: str = ""  # for the student, so it names only the kind of error
    review: str = ""
    text: str = ""  # for the instructor
    pictures: list[str] = field(default_factory=list)


class PlainJudge:
    """Keeps the best run of each test, and what the cells that a person marks have shown."""

    def __init__(
        self, lesson_code: LessonCode, context: RunContext, solutions: SolutionRunner
    ) -> None:
        self.lesson_code, self.context, self.solutions = lesson_code, context, solutions
        self.runs: dict[int, CellRun] = {}  # by slot index
        self._lacking: dict[Slot, set[str]] = {}

    @property
    def wrong(self) -> list[Slot]:
        return [
            slot for slot in self.lesson_code.tests if self.runs[slot.index].points != slot.points
        ]

    def see(self, run: Run, step: Code) -> None:
        """Take note of a step that `run` has just come to."""
        slot = step.slot
        if slot is None or slot.points is None:
            return
        known = self.runs.get(slot.index)
        if not step.test:
            run.run_queued()
            self.runs[slot.index] = known or _shown(run.reports[step])
        elif known is None or known.points != slot.points:
            run.run_queued()
            judged = self._judge(run, slot, run.reports[step])
            # On a tie the later run stands, since an accident no longer hides the cause.
            self.runs[slot.index] = known if known and known.points > judged.points else judged

    def keep_outputs(self, run: Run) -> None:
        """Keep what each cell printed, for a marker to read where the student saved none."""
        for step, report in run.reports.items() if self.lesson_code.tests else ():
            if step.slot:
                self.runs.setdefault(step.slot.index, _shown(report))

    def try_with_cells_below(self, script: Script) -> list[Slot]:
        """Run a test again if what it lacked is defined further down. Returns those that gain."""
        gained = []
        for slot in self.wrong:
            test = next(cell for cell in script.cells if cell.test is slot)
            position = script.steps.index(test)
            above = script.steps[:position]
            below = self._own_cells(script.steps[position + 1 :], slot)
            if any(syntax.bindings(step.source).may_include(self._lacking[slot]) for step in below):
                before = self.runs[slot.index]
                steps = [*above, *below, Retry(), test]
                with Run(self.context, Script(steps, True, script.unreadable)) as run:
                    run.finish()
                    self.see(run, test)
                gained += [slot] if self.runs[slot.index].points > before.points else []
        return gained

    def _own_cells(self, steps: list[Step], test: Slot) -> list[Code]:
        """Pick the student's cells, but no later answer about a name that the test uses."""
        tested = syntax.words(test.cell.source) | self._lacking[test]
        return [
            step
            for step in steps
            if isinstance(step, Code) and step.is_students
            if not (step.slot and _solution_binds(step.slot, tested))
        ]

    def _judge(self, run: Run, slot: Slot, report: Report) -> CellRun:
        assert slot.points is not None
        judged = _shown(report)
        failures = [*report.failures, *causes.origins(run, report.failures)]
        self._lacking[slot] = {failure.lacks for failure in failures} - {""}
        if report.stopped:
            judged.failure = report.stopped
        elif report.failures:
            judged.failure = f"raised {error_kind(report.failures[0].kind)}"
        elif report.wrote_to_stderr:
            judged.failure = "reported an error"
        else:
            judged.points = self._credit(slot, report)
            if report.truth is False and not judged.points:
                judged.failure = "ended with the value False"
        if judged.points != slot.points and not _is_unwritten(report):
            cause = causes.reason_for_review(run, report.failures, [report.refusal])
            judged.review = cause and f"{slot.grade_id} may have failed only because {cause}."
        return judged

    def _credit(self, slot: Slot, report: Report) -> float:
        """The points that a test cell earns by its last value.

        nbgrader reads a plain number as partial credit, and passes any other result.

        Here False and other numbers count too, unless the solution itself would lose by them.
        """
        assert slot.points is not None
        credit = _as_credit(report, slot.points)
        is_plain = report.is_builtin and report.number is not None and report.number >= 0
        if credit == slot.points or is_plain:
            return credit
        is_meant = _as_credit(self.solutions.report_of(slot), slot.points) == slot.points
        return credit if is_meant else slot.points


def _is_unwritten(report: Report) -> bool:
    return any(failure.kind == "NotImplementedError" for failure in report.failures)


def _solution_binds(slot: Slot, names: frozenset[str]) -> bool:
    tree = syntax.parse(slot.model)
    if tree is None:
        return syntax.bindings(slot.model).may_include(names)
    own = [node for node in tree.body if not isinstance(node, ast.Import | ast.ImportFrom)]
    return any(name in names for node in own for name in bound_names(node))


def _shown(report: Report) -> CellRun:
    stopped = [f"This code {report.stopped}."] if report.stopped else []
    text = report.text + "".join(f"{error}\n" for error in (*report.failures, *stopped))
    return CellRun(text=text, pictures=report.pictures)


def _as_credit(report: Report, worth: float) -> float:
    if report.truth is not None:
        return worth if report.truth else 0
    if report.number is None:
        return worth
    return min(report.number, worth) if report.number > 0 else 0
