"""A worker's replies, checked. A student's code can write to the channel, so none is trusted."""

import typing
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np

from densitykit.checking.records import Call, Contract, Outcome, Problem, SideEffect

MAX_CHARACTERS = 300
MAX_ITEMS = 100

T = TypeVar("T")


class Forged(Exception):
    """No worker that runs only our code would have sent this."""


@dataclass(frozen=True)
class Failure:
    """An error that a notebook's code raised."""

    kind: str
    message: str
    line: str
    lacks: str  # the name that was not defined, or the function that was not written
    binds: tuple[str, ...]  # the names that its statement should have given values

    def __str__(self) -> str:
        return f"{self.kind}: {self.message}" + (
            f"\nin the line `{self.line}`" if self.line else ""
        )


@dataclass
class Report:
    """What came of running a cell."""

    failures: list[Failure] = field(default_factory=list)
    refusal: str = ""  # a kind from `densityworker.refusals`
    stopped: str = ""  # why a test cell never finished
    passed_over: list[int] = field(default_factory=list)  # the lines of errors, and of stubs
    cut_short: bool = False  # by an error or a stub, before its last statement
    spoiled: list[str] = field(default_factory=list)  # tools that it turned into values
    rewound: list[str] = field(default_factory=list)  # protected names that it gave other values
    complained: bool = False  # the course's own code wrote to standard error
    truth: bool | None = None  # its result, if that is True or False
    number: float | None = None  # or if that is a number
    is_builtin: bool = False  # an int or a float, the only numbers that nbgrader reads
    text: str = ""
    pictures: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, reply: dict[str, Any]) -> "Report":
        truth, number = reply.get("truth"), reply.get("number")
        return cls(
            failures=[_failure(fields) for fields in _list(reply, "failures", dict)],
            refusal=_text(reply.get("refusal", "")),
            passed_over=_list(reply, "passed_over", int),
            cut_short=reply.get("cut_short") is True,
            spoiled=[_text(name) for name in _list(reply, "spoiled", str)],
            rewound=[_text(name) for name in _list(reply, "rewound", str)],
            is_builtin=reply.get("is_builtin") is True,
            complained=reply.get("complained") is True,
            truth=truth if isinstance(truth, bool) else None,
            number=number if isinstance(number, float) else None,
            text=str(reply.get("text", "")),
            pictures=_list(reply, "pictures", str),
        )


def outcome_of(reply: dict[str, Any], call: Call, contract: Contract) -> Outcome:
    if "outcome" not in reply:  # only numbers, as nearly always
        outcome: Any = Outcome(tuple(_list(reply, "parts", np.ndarray)))
        if not _fits(outcome, call, contract):
            raise Forged
        return outcome
    outcome = reply["outcome"]
    if not (
        isinstance(outcome, Outcome)
        and isinstance(outcome.problem, str)
        and isinstance(outcome.side_effect, str)
        and outcome.problem in PROBLEMS
        and outcome.side_effect in SIDE_EFFECTS
        and isinstance(outcome.parts, tuple)
        and all(isinstance(part, np.ndarray) for part in outcome.parts)
        and _fits(outcome, call, contract)
    ):
        raise Forged
    culprit, message, line = map(_text, (outcome.culprit, outcome.message, outcome.line))
    if outcome.problem == "stopped":  # its message is shown even for a hidden case
        message = "returned far too many numbers"
    return Outcome(outcome.parts, outcome.problem, outcome.side_effect, culprit, message, line)


PROBLEMS, SIDE_EFFECTS = typing.get_args(Problem), typing.get_args(SideEffect)


def _fits(outcome: Outcome, call: Call, contract: Contract) -> bool:
    if outcome.problem:
        return not outcome.parts
    if call.seed is not None and any(part.shape[:1] != (call.repeats,) for part in outcome.parts):
        return False
    return len(outcome.parts) == max(len(contract.returns), 1)


def _failure(fields: dict[str, Any]) -> Failure:
    kind, message, line, lacks = (
        _text(fields.get(n)) for n in ("kind", "message", "line", "lacks")
    )
    return Failure(kind, message, line, lacks, tuple(map(_text, _list(fields, "binds", str))))


def _list(fields: dict[str, Any], name: str, kind: type[T]) -> list[T]:
    items = fields.get(name, [])
    if not isinstance(items, list) or not all(isinstance(item, kind) for item in items):
        raise Forged
    return items[:MAX_ITEMS]


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise Forged
    return value[:MAX_CHARACTERS].encode(errors="replace").decode()
