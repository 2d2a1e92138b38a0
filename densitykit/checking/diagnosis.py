"""Putting what is wrong with a function into words."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from densitykit.checking import distribution, patterns
from densitykit.checking.comparison import Fault, Shape, Stage, close, first_fault, shapes
from densitykit.checking.known_mistakes import recognise
from densitykit.checking.records import Call, Contract, DistributionSummary, Expected, Key, Outcome

CLEARLY_WRONG = 0.02
BROKEN_RULES = (Stage.WRITTEN, Stage.ALLOWED, Stage.USES_RNG)

# Mistakes that can be made in any exercise, and that are seen without comparing numbers.
GENERAL_HINTS = {
    "printed": "Printing shows a value to you, but only `return` hands it to the caller.",
    "forbidden": "Write the formula yourself. Afterwards the library is a good way to test it.",
    "changes_input": (
        "The caller still needs that array. Operators such as `-=` and methods such as `.sort()` "
        "change it in place; make a new array instead."
    ),
    "ignores_rng": "Draw every random number from the `rng` argument, not from `np.random`.",
    "reseeds_rng": "The caller chooses the seed. Use the `rng` that you are given as it is.",
}


@dataclass(frozen=True)
class Diagnosis:
    stage: Stage
    case: int  # which of the key's cases is described
    observation: str
    hint: str = ""
    mistake: str | None = None

    def invites_search(self, outcomes: Sequence[Outcome]) -> bool:
        """Whether it is worth looking for a slip: no mistake is named, and the code ends."""
        is_endless = any(outcome.problem == "stopped" for outcome in outcomes)
        return not (self.mistake or is_endless or self.stage == Stage.WRITTEN)


def diagnose(key: Key, outcomes: Sequence[Outcome], find_pattern: bool = True) -> Diagnosis | None:
    """Describe the simplest case that clearly fails, or return None if every case is right."""
    faults = [
        (fault, index)
        for index, (outcome, expected) in enumerate(zip(outcomes, key.expected, strict=True))
        if (fault := first_fault(outcome, expected, key.contract))
    ]
    if not faults:
        return None

    def priority(found: tuple[Fault, int]) -> tuple[bool, ...]:
        """A broken rule comes first. A near miss looks like rounding, so it comes last."""
        stage, roughly = found[0].stage, dataclasses.replace(key.contract, rtol=CLEARLY_WRONG)
        is_near = not first_fault(outcomes[found[1]], key.expected[found[1]], roughly)
        return stage not in BROKEN_RULES, stage == Stage.INPUT_UNCHANGED, is_near

    fault, index = min(faults, key=priority)  # the cases come simplest first
    outcome = outcomes[index]
    observation = _observe(fault, key.calls[index], outcome, key.expected[index], key.contract)
    found = Diagnosis(fault.stage, index, observation)
    if general := general_mistake(fault, outcome):
        return dataclasses.replace(found, hint=GENERAL_HINTS[general], mistake=general)
    if fault.stage == Stage.WRITTEN:
        return found
    if known := recognise(key, outcomes):
        return dataclasses.replace(found, hint=known.hint, mistake=known.name)
    pattern = patterns.describe(key, outcomes, fault.part, index) if find_pattern else ""
    return dataclasses.replace(found, hint=pattern)


def general_mistake(fault: Fault, outcome: Outcome) -> str | None:
    if fault.stage in (Stage.USES_RNG, Stage.INPUT_UNCHANGED):
        return outcome.side_effect
    return outcome.problem if outcome.problem in GENERAL_HINTS else None


def _observe(
    fault: Fault, call: Call, outcome: Outcome, expected: Expected, contract: Contract
) -> str:
    name = contract.name
    if outcome.problem:
        return _describe_problem(call, outcome, contract)
    if fault.stage == Stage.INPUT_UNCHANGED:
        return f"{name} gives the right answer, but it changes its argument `{outcome.culprit}`."
    if fault.stage == Stage.USES_RNG:
        if outcome.side_effect == "ignores_rng":
            return f"{name} gives different draws from two generators with the same seed."
        return f"{name} gives the same draws from two generators with different seeds."
    start = f"{_show_call(name, call)}\n"
    label = f"{contract.returns[fault.part]} = " if contract.returns else ""
    if fault.stage <= Stage.SHAPE:
        got, right = (_show_shape(side[fault.part]) for side in shapes(outcome, expected))
        return f"{start}returned {label}{got}, but it should be {right}."
    if isinstance(expected, DistributionSummary):
        if fault.stage == Stage.FINITE:
            return f"{start}returned draws that are NaN or infinite."
        often = f" over {call.repeats:,} calls" if call.repeats > 1 else ""
        contrast = distribution.contrast(outcome, expected, contract.returns)
        verdict = f"returned draws that do not follow the right distribution{often}."
        return f"{start}{verdict}\n{contrast}".strip()
    value, right_value = outcome.parts[fault.part], expected.parts[fault.part]
    if right_value.size <= 6 and right_value.ndim <= 1:
        return f"{start}returned {label}{_show(value, 7)}, not {_show(right_value, 7)}."
    wrong = ~close(value, right_value, contract)
    broken = wrong & ~np.isfinite(value.ravel())
    with np.errstate(invalid="ignore"):
        gaps = np.abs(value.ravel().astype(float) - right_value.ravel())
    worst = np.argmax(broken) if broken.any() else np.argmax(np.where(wrong, gaps, -1))
    where = ", ".join(map(str, np.unravel_index(worst, right_value.shape)))
    what = label.removesuffix(" = ") or "an array"
    x = patterns.curve_axis(call, right_value, contract)
    if x is not None and len(x) == len(right_value):
        where += f"], at {contract.curve} = {_show(x[worst], 6)},"
    else:
        where += "]"
    return (
        f"{start}returned {what} with {wrong.sum()} of {wrong.size} entries wrong. "
        f"Entry [{where} is {_show(value.flat[worst], 7)}, "
        f"not {_show(right_value.flat[worst], 7)}."
    )


def _describe_problem(call: Call, outcome: Outcome, contract: Contract) -> str:
    name, culprit = contract.name, outcome.culprit
    match outcome.problem:
        case "unwritten" if culprit in contract.builds_on:
            return f"{name} calls {culprit}, which is not written yet."
        case "unwritten":
            return (
                f"{name} is not written yet. Replace `raise NotImplementedError()` with your "
                "code, run that cell, then check again."
            )
        case "forbidden":
            return f"{name} calls {culprit}, which this exercise rules out. That earns no points."
        case "raised":
            where = f"\nin the line `{outcome.line}`" if outcome.line else ""
            return f"{_show_call(name, call)}\nraised {culprit}: {outcome.message}{where}"
        case "stopped":
            return f"{_show_call(name, call)}\n{outcome.message}."
        case "none":
            return f"{name} returned None. Does every path through it end in `return`?"
        case "printed":
            return f"{name} prints something but returns None."
        case "parts":
            return (
                f"{name} should return {len(contract.returns)} values, "
                f"({', '.join(contract.returns)}), but it returned {culprit}."
            )
    return f"{name} returned a {culprit} that is not a real number or a regular array of them."


def _show_call(name: str, call: Call) -> str:
    arguments = [
        "rng" if argument == "rng" else f"{argument}={_show(value, 6)}"
        for argument, value in call.arguments.items()
    ]
    return f"{name}({', '.join(arguments)})"


def _show(value: Any, digits: int) -> str:
    array = np.asarray(value)
    if array.size > 12:
        return f"<array of shape {array.shape}>"
    if array.ndim:
        return f"[{', '.join(_show(item, digits) for item in array)}]"
    if abs(array.item()) > 1e5:  # or numbers far from zero would all print alike
        digits *= 2
    return f"{array.item():.{digits}g}" if array.dtype.kind == "f" else str(array.item())


def _show_shape(shape: Shape) -> str:
    return f"an array of shape {shape}" if shape else "a single number"
