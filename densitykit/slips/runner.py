"""Running edited programs on the visible cases: quickly, and within a budget."""

import ast
import dataclasses
import sys
import time
from collections.abc import Callable
from types import FrameType
from typing import Any

import numpy as np

from densitykit.checking import trial
from densitykit.checking.comparison import Fault, first_fault
from densitykit.checking.deadline import OutOfTime
from densitykit.checking.records import Call, DistributionSummary, Expected, Key, Outcome
from densitykit.slips import guards
from densitykit.slips.program import FILENAME, Program

# Work is counted in steps, which are lines run and calls made, so that a slow machine finds what a
# fast one does. The seconds are for what steps do not measure, such as a huge array.
STEPS = 1_500_000
SECONDS = 3
STEPS_A_RUN = 25
STEPS_A_NODE = 0.6  # to compile
FEW_DRAWS = 200
FAILING_FIRST = 8  # a case that fails is tried before one that passes, unless this much slower


class _Endless(BaseException):
    """One run has taken far more steps than the student's own version."""


@dataclasses.dataclass
class Case:
    call: Call
    expected: Expected
    outcome: Outcome  # of the unedited program
    fault: Fault | None
    steps: float


class Runner:
    """Compiles the program's tree as it stands and calls it, and counts the steps `spent`.

    `cases` are in the order that rejects a wrong edit soonest.
    """

    def __init__(self, program: Program, key: Key) -> None:
        self.program, self.key, self.contract = program, key, key.contract
        self.module = ast.Module(program.statements, [])
        self.spent: float = 0
        self._limit: float = STEPS
        self._deadline = time.process_time() + SECONDS
        self._compiling = STEPS_A_NODE * sum(1 for _ in ast.walk(self.module))
        self._operations = [node for node in ast.walk(self.module) if isinstance(node, ast.BinOp)]
        self.cases: list[Case] = []

    def measure(self) -> list[Case]:
        """Run the unedited program, and return the key's cases in the key's order."""
        function, pairs = self.compiled(), list(zip(self.key.calls, self.key.expected, strict=True))
        cases = []
        for call, expected in [*pairs, *filter(None, (_with_few_draws(*pair) for pair in pairs))]:
            before = self.spent
            outcome = self.run(function, call, STEPS)
            fault = first_fault(outcome, expected, self.contract)
            cases.append(Case(call, expected, outcome, fault, self.spent - before))
        self.spent = 0
        self.cases = sorted(
            cases, key=lambda case: case.steps / (FAILING_FIRST if case.fault else 1)
        )
        return cases[: len(pairs)]

    @property
    def failing_case(self) -> Case:
        """The quickest case that the unedited program fails."""
        return next(case for case in self.cases if case.fault)

    def compiled(self, module: ast.Module | None = None, **names: Any) -> Callable[..., Any] | None:
        """The function as the tree now stands, or None if that is no valid program."""
        self.spent += self._compiling
        if self.spent > STEPS or time.process_time() > self._deadline:
            raise OutOfTime
        namespace = self.program.namespace()
        namespace.update(names, _base=guards.base)
        powers = {node: node.left for node in self._operations if isinstance(node.op, ast.Pow)}
        try:
            for node in powers:
                guards.guard_power(node)
            exec(compile(module or self.module, FILENAME, "exec"), namespace)
        except Exception:
            return None
        finally:
            for node, left in powers.items():
                node.left = left
        function: Callable[..., Any] = namespace[self.program.name]
        return function

    def attempt(self, function: Callable[..., Any] | None, case: Case) -> Outcome:
        """Run an edited version on a case, and stop it if it takes far longer than it should."""
        # A version that raises or returns early says little of how long a right one takes.
        return self.run(function, case.call, 20 * case.steps + 40 * _size(case.call) + 5000)

    def run(self, function: Callable[..., Any] | None, call: Call, steps: float) -> Outcome:
        if function is None:
            return Outcome(problem="raised")
        self.spent += STEPS_A_RUN + _size(call) / 20
        self._limit = self.spent + steps
        sys.settrace(self._on_call)
        try:
            return trial.observe(function, call, self.contract)
        except _Endless:
            return Outcome(problem="stopped")
        except (Exception, SystemExit) as error:
            return Outcome(problem="raised", culprit=type(error).__name__)
        finally:
            sys.settrace(None)

    def _on_call(self, frame: FrameType, event: str, argument: Any) -> Any:
        """For `sys.settrace`: a call is one step, and so is each line of the student's code."""
        self.spent += 1
        code = frame.f_code  # once, since each reading calls the audit hooks
        if code.co_filename == FILENAME or code.co_name in self.program.fixed:
            return self._on_line(frame, event, argument)
        return None

    def _on_line(self, frame: FrameType, event: str, argument: Any) -> Any:
        self.spent += 1
        if self.spent > self._limit:
            raise _Endless
        return self._on_line


def _with_few_draws(call: Call, expected: Expected) -> tuple[Call, Expected] | None:
    """A sampler's case with fewer draws, which rejects most edits in a fraction of the time."""
    if not isinstance(expected, DistributionSummary) or not expected.shapes[0]:
        return None
    count = expected.shapes[0][0]
    sizes = [
        name for name, value in call.arguments.items() if type(value) is int and value == count
    ]
    if count <= FEW_DRAWS or len(sizes) != 1:
        return None
    shapes = tuple((FEW_DRAWS, *shape[1:]) for shape in expected.shapes)
    fewer = dataclasses.replace(call, arguments=call.arguments | {sizes[0]: FEW_DRAWS})
    return fewer, dataclasses.replace(expected, shapes=shapes)


def _size(call: Call) -> int:
    """Roughly how many numbers a case involves."""
    sizes = [np.size(value) for value in call.arguments.values()]
    counts = [value for value in call.arguments.values() if type(value) is int]
    return int(
        call.repeats * (sum(sizes) + (max(counts, default=0) if call.seed is not None else 0))
    )
