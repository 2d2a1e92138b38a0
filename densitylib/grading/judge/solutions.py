"""What the solutions give: on a student's calls, on the data of their id, and in ordinary tests."""

import math
import queue
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Any

import numpy as np

from densitykit.investigating import ID_NAME
from densitylib.course.investigations import Investigation
from densitylib.grading.intake.template import Slot
from densitylib.grading.running.folder import Folder
from densitylib.grading.running.run import Run, RunContext
from densitylib.grading.running.script import LessonCode, Script
from densitylib.grading.sandbox.shared import Sandbox
from densitylib.grading.sandbox.workers import Stopped, Worker
from densityworker.messages import Evaluate, Numbers, Report, SolutionCall, SolutionResult


class SolutionRunner:
    """Runs the solutions, in workers of their own that last as long as the sandbox.

    Only numbers and ids reach such a worker, so one can serve any student. Several threads may ask
    at once.
    """

    def __init__(self, lesson_code: LessonCode, sandbox: Sandbox, folder: Folder) -> None:
        self._lesson_code, self._sandbox, self._folder = lesson_code, sandbox, folder
        self._idle: queue.SimpleQueue[Run] = queue.SimpleQueue()

    def answer(self, question: SolutionCall) -> SolutionResult:
        name, arguments = question.name, self._by_position(question)
        if arguments is None:
            return SolutionResult()
        if (answer := self._call(name, arguments)).value is not None:
            return answer
        # The student's own version may take one number where the solution takes an array.
        examples = self._lesson_code.keys[name].calls[0].arguments.values()
        widened = [
            np.array([value]) if isinstance(value, int | float) and np.ndim(example) else value
            for value, example in zip(arguments, examples, strict=True)
        ]
        return self._call(name, widened)

    def numbers(self, investigation: Investigation, student_id: str) -> list[float | None]:
        """An investigation's right numbers for an id, and then those of its wrong turns."""
        wanted = (*investigation.numbers, *(t.expression for t in investigation.wrong_turns))
        with suppress(Stopped), self._worker() as worker:
            worker.send(Evaluate(wanted, f"{ID_NAME} = {student_id!r}\n{investigation.solution}"))
            return worker.receive(Numbers).values
        return [None] * len(wanted)

    def report_of(self, test: Slot) -> Report:
        """What comes of an ordinary test cell in the solved notebook."""
        return self._reports[test]

    @cached_property
    def _reports(self) -> dict[Slot, Report]:
        with Run(RunContext(self._sandbox, self._folder), self._lesson_code.solved) as run:
            run.finish()
        return {step.test: report for step, report in run.reports.items() if step.test}

    def _by_position(self, question: SolutionCall) -> list[Any] | None:
        """The arguments in the solution's order, or None if it does not take them."""
        arguments, keywords = question.arguments, question.keywords
        if arguments is None:
            return None
        parameters = list(self._lesson_code.keys[question.name].calls[0].arguments)
        remaining = parameters[len(arguments) :]
        if len(arguments) > len(parameters) or set(remaining) != set(keywords):
            return None
        return arguments + [keywords[keyword] for keyword in remaining]

    def _call(self, name: str, arguments: list[Any]) -> SolutionResult:
        with suppress(Stopped), self._worker() as worker:
            worker.send(SolutionCall(name, arguments))
            return worker.receive(SolutionResult)
        return SolutionResult()

    @contextmanager
    def _worker(self) -> Iterator[Worker]:
        """Lend a worker that has run the solved notebook, with the time of one exercise."""
        limits = self._sandbox.limits
        try:
            run = self._idle.get_nowait()
        except queue.Empty:
            untested = Script([step for step in self._lesson_code.solved.cells if not step.test])
            run = Run(RunContext(self._sandbox, self._folder, started=math.inf), untested)
            run.finish()
        worker = run.run_queued()
        try:
            worker.allow(limits.cpu_seconds, limits.wall_seconds)
            yield worker
        finally:
            worker.allow(math.inf, math.inf)
            self._idle.put(run)
