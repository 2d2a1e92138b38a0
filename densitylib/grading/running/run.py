"""One run of a script in a worker, which is started again whenever it has to be stopped."""

import math
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from densitylib.grading.running.folder import Folder
from densitylib.grading.running.script import CatchUp, Code, Script, Step
from densitylib.grading.sandbox.shared import Sandbox
from densitylib.grading.sandbox.workers import CRASHED, R, Stopped, Worker
from densityworker.messages import (
    Answer,
    Begin,
    Evaluate,
    Numbers,
    Progress,
    Question,
    Report,
    RunCell,
    RunWaiting,
)

MAX_LEFT_OUT = 8
QUOTED_CHARACTERS = 80
# Each call of an earlier function is a round trip to the judge, which is not the student's fault.
HELPED_TIME_FACTOR = 4
MAX_ASKS_IN_A_CELL = 20  # each is a round trip, and a scratch cell may call a function in a loop
MAX_ASKS_IN_AN_INVESTIGATION = 5000

Answerer = Callable[[Question], Answer]


class Unrunnable(Exception):
    """The notebook cannot be run to its end. The message is a sentence."""


@dataclass(frozen=True)
class LeftOut:
    """A statement that hung or ended its worker."""

    number: int  # in its cell
    line: str
    stopped: Stopped


@dataclass
class Stage:
    """What all the runs of one notebook share."""

    sandbox: Sandbox
    folder: Folder
    left_out: dict[tuple[object, str], list[LeftOut]] = field(default_factory=dict)  # by cell
    unfinished: dict[object, Stopped] = field(default_factory=dict)  # test cells, by their origin
    # An investigation's plots, by cell and the ids that made the data. Drawing is slow.
    plots: dict[tuple[object, ...], list[str]] = field(default_factory=dict)
    started: float = field(default_factory=time.monotonic)

    @property
    def all_left_out(self) -> list[LeftOut]:
        return [statement for cell in self.left_out.values() for statement in cell]


class Run:
    """Takes a script through a worker. Iterating gives the steps, and `reach` runs those so far.

    A statement that hangs or ends the worker is left out, and the cells so far are run again.
    Calls of the functions in `answered` go to `oracle`; all must be among the `replaceable` ones.
    """

    def __init__(
        self,
        stage: Stage,
        script: Script,
        replaceable: Collection[str] = (),
        oracle: Answerer | None = None,
    ) -> None:
        self.stage, self.script, self.limits = stage, script, stage.sandbox.limits
        self.reports: dict[Code, Report] = {}
        self.latest = Report()  # of the last step that has been run
        self.answered: list[str] = []
        self.asked: list[str] = []  # each call that the oracle answered
        self.refused: list[str] = []  # and each that it could not
        self.replaceable, self._oracle = list(replaceable), oracle
        self._due: list[tuple[Code | CatchUp, list[str]]] = []  # with what is answered in each
        self._done = 0  # how many of those the present worker has run
        self._worker: Worker | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._worker:
            self._worker.close()

    def __iter__(self) -> Iterator[Step]:
        for step in self.script.steps:
            if isinstance(step, Code | CatchUp):
                self._due.append((step, list(self.answered)))
            yield step

    def reach(self) -> Worker:
        """Run every cell so far, and return the worker."""
        while True:
            self._check_patience()
            if self._worker is None or self._worker.stopped:
                self.__exit__()
                folder = self.stage.folder
                self._worker = Worker(
                    self.stage.sandbox, folder.files, folder.code, folder.directory
                )
                self._begin(self._worker)
                self._done = 0
            if self._done == len(self._due):
                return self._worker
            step, answered = self._due[self._done]
            if isinstance(step, CatchUp):
                self._catch_up(self._worker, answered)
            elif step.origin in self.stage.unfinished:
                stopped = self.stage.unfinished[step.origin]
                self.reports[step] = Report(stopped=str(stopped), refusal=stopped.refusal)
            else:
                self._cell(self._worker, step, answered)
            self._done += 1

    def make_replaceable(self, name: str) -> None:
        if name not in self.replaceable:
            self.replaceable.append(name)
            if self._worker:
                with suppress(Stopped):  # then the next worker is told
                    self._begin(self._worker)

    def receive(
        self,
        worker: Worker,
        expected: Sequence[type[R]],
        answered: Collection[str],
        asks: float = math.inf,
    ) -> R:
        """Wait for one of the `expected` replies, and meanwhile relay questions to the oracle."""
        kinds: list[Any] = [Question, *expected]
        while isinstance(reply := worker.receive(*kinds), Question):
            if self._oracle is None or reply.name not in answered:
                raise worker.stop(CRASHED)
            worker.stretch(HELPED_TIME_FACTOR)
            answer = self._oracle(reply)
            (self.refused if answer.value is None else self.asked).append(reply.name)
            asks -= 1
            worker.send(Answer(answer.value, answer.is_tuple, is_last=asks <= 0))
        return reply

    def numbers(self, names: tuple[str, ...]) -> list[float | None]:
        """The number in each of these variables once the cells so far have run."""
        worker = self.reach()
        with suppress(Stopped):
            self._restart_clock(worker)
            worker.send(Evaluate(names))
            if len(values := worker.receive(Numbers).values) == len(names):
                return [v if v is not None and math.isfinite(v) else None for v in values]
        return [None] * len(names)

    def files_left(self) -> Path:
        """The notebook's folder once every cell has run. It lasts as long as this run."""
        worker = self.reach()
        worker.stop("was no longer needed")
        return worker.directory

    def _begin(self, worker: Worker) -> None:
        worker.send(Begin(self.replaceable, self.script.forgiving))

    def _cell(self, worker: Worker, step: Code, answered: list[str]) -> None:
        left_out = self.stage.left_out.setdefault((step.origin, step.source), [])
        is_marked = bool(step.slot and step.slot.points is not None)
        plot = (step.origin, *self.latest.drawn_for)
        number, line = 0, 0
        try:
            self._restart_clock(worker)
            request = RunCell(
                source=step.source,
                answered=answered,
                left_out=[statement.number for statement in left_out],
                forgiving=step.forgiving,
                guarded=step.guarded,
                protected=step.protected,
                is_courses=not step.is_students,
                output_limit=self.limits.output_kb * 1000 if step.slot else 0,
                draw=is_marked or (bool(step.investigation) and plot not in self.stage.plots),
            )
            worker.send(request)
            expected: list[type[Progress | Report]] = [Progress, Report]
            asks = MAX_ASKS_IN_AN_INVESTIGATION if step.investigation else MAX_ASKS_IN_A_CELL
            while isinstance(reply := self.receive(worker, expected, answered, asks), Progress):
                number, line = reply.statement, reply.line
                self._restart_clock(worker)
            if step.investigation and reply.pictures and not reply.failures:
                self.stage.plots.setdefault(plot, reply.pictures)
            reply.pictures = self.stage.plots.get(plot, reply.pictures)
            self.reports.setdefault(step, reply)
            self.latest = reply
        except Stopped as stopped:
            if step.test:
                self.stage.unfinished[step.origin] = stopped
            else:
                left_out.append(LeftOut(number, line_of(step.source, line), stopped))

    def _catch_up(self, worker: Worker, answered: list[str]) -> None:
        if CatchUp in self.stage.unfinished:
            return
        try:
            self._restart_clock(worker)
            worker.send(RunWaiting(answered))
            self.latest = self.receive(worker, [Report], answered, MAX_ASKS_IN_A_CELL)
        except Stopped as stopped:
            self.stage.unfinished[CatchUp] = stopped

    def _restart_clock(self, worker: Worker) -> None:
        self._check_patience()
        worker.allow(self.limits.cell_seconds, self.limits.cell_seconds)

    def _check_patience(self) -> None:
        if len(self.stage.all_left_out) >= MAX_LEFT_OUT:
            raise Unrunnable(f"The notebook hung or crashed {MAX_LEFT_OUT} times.")
        if time.monotonic() - self.stage.started > self.limits.notebook_seconds:
            raise Unrunnable(f"The notebook took more than {self.limits.notebook_seconds:g} s.")


def line_of(source: str, number: int) -> str:
    """A cell's line as IPython counts them, or its first line of code if there is no such line."""
    lines = [line.strip() for line in source.lstrip().split("\n")]
    first = next((line for line in lines if line and not line.startswith("#")), "")
    line = lines[number - 1] if 0 < number <= len(lines) else first
    return line if len(line) <= QUOTED_CHARACTERS else f"{line[:QUOTED_CHARACTERS]}…"
