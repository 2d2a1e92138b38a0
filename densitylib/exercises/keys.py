"""Answer keys: an exercise's cases, with what its solution and its mistakes give on them."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from densitykit.checking import distribution, trial
from densitykit.checking.comparison import first_fault
from densitykit.checking.records import Call, Contract, Expected, Key, KnownMistake, Outcome
from densitylib.common.errors import Problems, UserError
from densitylib.exercises.declaration import Exercise, Function, Mistake
from densitylib.exercises.points import apportion

REFERENCE_OVERSAMPLING = 4
# Far from any seed that an author would choose, so the reference's draws are its own.
SEED_SHIFT = 10**9


@dataclass(frozen=True)
class KeyedGroup:
    """A group of hidden cases, as places in a key's calls."""

    name: str
    points: float
    hint: str
    only: str
    start: int
    stop: int

    @property
    def span(self) -> range:
        return range(self.start, self.stop)


@dataclass(frozen=True, eq=False)
class AnswerKey:
    """All that grading knows of an exercise. It is plain data, so `build` can store it."""

    full: Key  # the visible cases come first, then each group's
    visible_count: int
    groups: tuple[KeyedGroup, ...]
    demo: str
    mistaken_code: dict[str, str]  # each mistake as a student would have typed it

    @property
    def contract(self) -> Contract:
        return self.full.contract

    @property
    def calls(self) -> tuple[Call, ...]:
        return self.full.calls

    @property
    def expected(self) -> tuple[Expected, ...]:
        return self.full.expected

    @property
    def points(self) -> float:
        return self.full.points

    @property
    def lenient(self) -> "AnswerKey":
        """The same key under the rules from before `Contract.strict`."""
        contract = dataclasses.replace(self.contract, strict=False)
        return dataclasses.replace(self, full=dataclasses.replace(self.full, contract=contract))

    def worth(self, points: float) -> "AnswerKey":
        """The same key, with its groups scaled to these points."""
        shares = apportion([group.points for group in self.groups], points)
        groups = [
            dataclasses.replace(group, points=share)
            for group, share in zip(self.groups, shares, strict=True)
        ]
        full = dataclasses.replace(self.full, points=points)
        return dataclasses.replace(self, full=full, groups=tuple(groups))

    @cached_property
    def visible(self) -> Key:
        """The part of the key that `check()` is given."""
        count = self.visible_count
        mistakes = tuple(
            dataclasses.replace(known, expected=known.expected[:count])
            for known in self.full.mistakes
        )
        return Key(self.contract, self.calls[:count], self.expected[:count], mistakes, self.points)


def answer_key(
    exercise: Exercise, earlier: Sequence[str] = (), with_mistakes: bool = True
) -> AnswerKey:
    """Run the solution and the mistakes on every case. `earlier` are the exercises it may call."""
    _check_declaration(exercise)
    contract = Contract(
        exercise.name,
        tuple(exercise.returns),
        tuple(exercise.forbidden),
        tuple(earlier),
        exercise.curve,
        exercise.rtol,
        exercise.atol,
        strict=True,
    )
    cases, groups = list(exercise.visible), []
    for group in exercise.groups:
        start, cases = len(cases), [*cases, *group.cases]
        groups.append(
            KeyedGroup(group.name, group.points, group.hint, group.only, start, len(cases))
        )
    calls = tuple(
        dataclasses.replace(call, arguments={p: call.arguments[p] for p in exercise.parameters})
        for call in cases
    )
    expected = tuple(_expect(exercise.reference, call, contract) for call in calls)
    for right in expected:
        if isinstance(right, Outcome) and (right.problem or right.side_effect):
            raise UserError(
                f"The solution of {exercise.name} fails on one of its own cases "
                f"({right.problem or right.side_effect}: {right.culprit} {right.message})."
            )
    key = Key(contract, calls, expected, points=exercise.points)
    mistakes = exercise.mistakes if with_mistakes else []
    key = dataclasses.replace(key, mistakes=tuple(_known(mistake, key) for mistake in mistakes))
    code = {
        mistake.name: text for mistake in mistakes if (text := mistake.as_answer(exercise.name))
    }
    return AnswerKey(key, len(exercise.visible), tuple(groups), exercise.demo, code)


def _check_declaration(exercise: Exercise) -> None:
    problems, name = Problems(), exercise.name
    if not exercise.visible:
        problems.append(f"{name} has no visible case.")
    for group in exercise.groups:
        if group.only and group.only not in exercise.returns:
            problems.append(f"{name} returns no {group.only!r}. List it in `returns`.")
        if not group.cases or not isinstance(group.points, int | float) or group.points < 0:
            problems.append(f"The group {group.name!r} of {name} needs points and a case.")
    for call in (*exercise.visible, *(call for group in exercise.groups for call in group.cases)):
        if not isinstance(call, Call):
            problems.append(f"Write each case of {name} as case(...) or draws(...).")
        elif set(call.arguments) != set(exercise.parameters):
            problems.append(
                f"A case of {name} gives ({', '.join(call.arguments)}), "
                f"but the function takes ({', '.join(exercise.parameters)})."
            )
    problems.raise_any()


def _known(mistake: Mistake, key: Key) -> KnownMistake:
    outputs: list[Expected | None] = []
    for call, right in zip(key.calls, key.expected, strict=True):
        output = _expect(mistake.function, call, key.contract)
        if isinstance(output, Outcome):
            if mistake.by_cases and first_fault(output, right, key.contract):
                outputs.append(None)
                continue
            # An error's message and line would give away the mistake's code.
            culprit = output.culprit if output.problem else ""
            output = Outcome(output.parts, output.problem, culprit=culprit)
        outputs.append(output)
    return KnownMistake(mistake.name, mistake.hint, tuple(outputs))


def _expect(function: Function, call: Call, contract: Contract) -> Expected:
    unwatched = dataclasses.replace(contract, forbidden=())
    if call.seed is None:
        return trial.run(function, call, unwatched)
    first = Call(call.arguments, call.seed + SEED_SHIFT, call.repeats)
    pilot = trial.run(function, first, unwatched)
    if pilot.problem or not all(np.isfinite(part).all() for part in pilot.parts):
        return pilot
    larger = Call(call.arguments, call.seed + 2 * SEED_SHIFT, call.repeats * REFERENCE_OVERSAMPLING)
    return distribution.summarise(pilot, trial.run(function, larger, unwatched), call.jointly)
