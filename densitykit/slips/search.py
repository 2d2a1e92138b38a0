"""Trying the likeliest edits first, and deciding what may be said of those that pass."""

import ast
import dataclasses
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, suppress
from typing import Any

import numpy as np

from densitykit.checking.comparison import Stage, close, first_fault
from densitykit.checking.deadline import OutOfTime, after_computing, within
from densitykit.checking.records import Key, Outcome, Slip
from densitykit.slips import call_edits, formula_edits, statement_edits
from densitykit.slips.formula_edits import LIKELY
from densitykit.slips.guards import without_side_effects
from densitykit.slips.observations import observe
from densitykit.slips.program import CannotIsolate, isolate
from densitykit.slips.runner import SECONDS, STEPS, Runner
from densitykit.slips.tree import Edit, Site, find_sites, rewrite

COST_MARGIN = 0.11  # an edit that costs this little more than the best is as good an explanation
REPEAT_COST = 0.15  # added for making one edit at every place where it fits
PAIR_COST = 1.35  # the most that each of two edits may cost, if neither helps on its own
SINGLES_STEPS = 0.6  # the share of the steps that single edits may use, which leaves some for pairs
MAX_PARTIAL_FIXES = 5
MAX_PLACES = 3
MAX_KEPT_VALUES = 5000  # of one failed edit

Fix = tuple[Edit, ...]  # edits that together pass every case


def find_slip(function: Callable[..., Any], key: Key, outcomes: Sequence[Outcome]) -> Slip | None:
    """Say where a function that gave these outcomes goes wrong, or what is true of its code."""
    with without_side_effects(), suppress(CannotIsolate, OutOfTime, RecursionError, MemoryError):
        return within(after_computing(SECONDS + 0.5), lambda: locate(function, key, outcomes))
    return None


def locate(function: Callable[..., Any], key: Key, outcomes: Sequence[Outcome]) -> Slip | None:
    """`find_slip` with no guard against what an edit may do."""
    runner = Runner(isolate(function, key.contract.builds_on), key)
    cases = runner.measure()
    faults = [first_fault(o, e, key.contract) for o, e in zip(outcomes, key.expected, strict=True)]
    # Outside its notebook it must fail in just the same way, or nothing found would be true.
    if not any(faults) or [case.fault for case in cases] != faults:
        return None
    sites = find_sites(runner)
    fixes = Search(runner, sites).run()
    return (fixes and _as_slip(runner, fixes)) or observe(runner, sites)


class Search:
    """Looks for fixes in rounds, each of which is slower and less likely to succeed than the last.

    The rounds try each likely edit, each unlikely one, a second edit after one that came closer,
    and every pair of cheap edits. The first round to find a fix is the last.
    """

    def __init__(self, runner: Runner, sites: list[Site]) -> None:
        self.runner, self.sites = runner, sites
        tools = sorted(runner.program.tools.keys() | runner.program.fixed.keys())
        self.edits = _ranked(
            sites,
            formula_edits.edits,
            lambda site: call_edits.edits(site, tools),
            statement_edits.edits,
        )
        self.fixes: list[Fix] = []
        self.failed: list[tuple[Edit, Outcome]] = []  # with what each gave on the failing case

    def run(self) -> list[Fix]:
        """Every fix that is about as likely as the likeliest found."""
        likely = [edit for edit in self.edits if edit.cost <= LIKELY]
        with suppress(OutOfTime):
            self._try_singles(likely)
            if self.fixes:
                return self.fixes
            self.edits += _ranked(self.sites, formula_edits.unlikely_edits)
            self._fit_numbers()
            self.edits.sort(key=lambda edit: edit.cost)
            self._try_singles(self.edits[len(likely) :], until=SINGLES_STEPS * STEPS)
            self._extend_partial_fixes(likely)
            self._try_pairs([edit for edit in likely if edit.cost <= PAIR_COST])
        return self.fixes

    def _try_singles(self, edits: Iterable[Edit], until: float = STEPS) -> None:
        for edit in edits:
            if (
                self.fixes and edit.cost > _cost(self.fixes[0]) + COST_MARGIN
            ) or self.runner.spent > until:
                return
            with edit.applied():
                passed, outcome = self._test()
            if passed:
                self.fixes.append((edit,))
            elif outcome and sum(part.size for part in outcome.parts) <= MAX_KEPT_VALUES:
                self.failed.append((edit, outcome))

    def _fit_numbers(self) -> None:
        """Solve for each number in the code, as a wrong one may be any number at all.

        The value that puts one wrong entry of the answer right becomes an edit like any other.
        """
        case = self.runner.failing_case
        assert case.fault
        if case.fault.stage != Stage.VALUE or not isinstance(case.expected, Outcome):
            return
        part = case.fault.part
        right = case.expected.parts[part].ravel().astype(float)
        entry = int(np.argmin(close(case.outcome.parts[part], right, self.runner.contract)))

        def gap(site: Site, number: float) -> float:
            with rewrite(0, "", site, repr(number)).applied():
                outcome = self.runner.attempt(self.runner.compiled(), case)
            return float(outcome.parts[part].flat[entry] - right[entry])

        for site in self.sites:
            typed = site.node.value if isinstance(site.node, ast.Constant) else None
            if site.is_value and isinstance(typed, int | float) and typed:
                with suppress(IndexError, ArithmeticError):
                    a, b = float(typed), 1.05 * typed
                    gap_a, gap_b = gap(site, a), gap(site, b)
                    for _ in range(12):  # the secant method
                        if not abs(gap_b) > 1e-13 * abs(right[entry]):
                            break
                        a, gap_a, b = b, gap_b, b - gap_b * (b - a) / (gap_b - gap_a)
                        gap_b = gap(site, b)
                    # A student writes a short number, or mistypes one.
                    is_likely = abs(round(b, 3) - b) < 1e-9 or abs(b / typed - 1) < 0.01
                    self.edits.append(rewrite(1.7 if is_likely else 2.5, "number", site, repr(b)))

    def _extend_partial_fixes(self, edits: list[Edit]) -> None:
        """Look for a second slip, once an edit has put a first one right."""
        if self.fixes:
            return
        unedited = self._progress(self.runner.failing_case.outcome)
        closer = [(p, edit) for edit, got in self.failed if (p := self._progress(got)) > unedited]
        ranked = sorted(closer, key=lambda pair: ([-score for score in pair[0]], pair[1].cost))
        for _, first in ranked[:MAX_PARTIAL_FIXES]:
            self._try_after(first, self.edits if first is ranked[0][1] else edits)

    def _try_pairs(self, edits: list[Edit]) -> None:
        for number, first in enumerate(edits):
            self._try_after(first, edits[:number])

    def _try_after(self, first: Edit, edits: list[Edit]) -> None:
        if self.fixes:
            return
        with first.applied():
            for second in edits:
                if self.fixes and second.cost > self.fixes[0][1].cost + COST_MARGIN:
                    return
                with (
                    ExitStack() as stack,
                    suppress(AttributeError, IndexError, TypeError, ValueError),
                ):
                    stack.enter_context(second.applied())  # it may no longer fit the tree
                    if second is not first and self._test()[0]:
                        self.fixes.append((first, second))

    def _test(self) -> tuple[bool, Outcome | None]:
        """Whether the edited tree passes every case, and what it gives on the failing case."""
        runner, on_failing_case = self.runner, None
        function = runner.compiled()
        for case in runner.cases:
            outcome = runner.attempt(function, case)
            on_failing_case = outcome if case is runner.failing_case else on_failing_case
            if first_fault(outcome, case.expected, runner.contract):
                return False, on_failing_case
        return True, on_failing_case

    def _progress(self, outcome: Outcome) -> tuple[float, ...]:
        """How near an outcome on the failing case is to being right. The larger, the nearer.

        It gives the stage reached, how many parts are right, and how many are right but for a
        factor or an offset.
        """
        expected, contract = self.runner.failing_case.expected, self.runner.contract
        fault = first_fault(outcome, expected, contract)
        stage = min(fault.stage, Stage.VALUE) if fault else Stage.INPUT_UNCHANGED
        if stage < Stage.FINITE or not isinstance(expected, Outcome):
            return stage, 0, 0
        pairs = list(zip(outcome.parts, expected.parts, strict=True))
        right_parts = sum(bool(close(got, right, contract).all()) for got, right in pairs)
        return stage, right_parts, sum(_is_affine(got, right) for got, right in pairs)


def _ranked(sites: list[Site], *sources: Callable[[Site], Iterable[Edit]]) -> list[Edit]:
    """The sources' edits, and one for each pattern that recurs, cheapest first."""
    edits = [edit for site in sites for source in sources for edit in source(site)]
    alike = defaultdict(list)
    for edit in edits:
        if edit.pattern:
            alike[edit.pattern].append(edit)
    for first, *others in alike.values():
        if others:
            edits.append(dataclasses.replace(first, cost=first.cost + REPEAT_COST, repeats=others))
    return sorted(edits, key=lambda edit: edit.cost)


def _is_affine(got: Any, right: Any) -> bool:
    """Whether an answer is the right one but for a factor or an offset."""
    got, right = (np.ravel(side).astype(float) for side in (got, right))
    if len(right) < 2 or not np.isfinite(got).all() or np.ptp(right) == 0 or np.ptp(got) == 0:
        return False
    offsets, ratios = got - right, (got / right)[right != 0]
    return bool(
        np.ptp(offsets) < 1e-9 or (len(ratios) > 1 and np.ptp(ratios) < 1e-9 * abs(ratios[0]))
    )


def _cost(fix: Fix) -> float:
    return sum(edit.cost for edit in fix)


def _as_slip(runner: Runner, fixes: list[Fix]) -> Slip | None:
    """The places of the best fix. If it has one, other fixes' places are offered beside it.

    Of fixes that cost the same, the best is on the latest line and then the shortest.
    """

    def places(fix: Fix) -> tuple[Any, ...]:
        edits = [each for edit in fix for each in (edit, *edit.repeats)]
        return tuple(dict.fromkeys(runner.program.place(e.site.definition, *e.span) for e in edits))

    def rank(fix: Fix) -> tuple[Any, ...]:
        return (
            round(_cost(fix), 2),
            -places(fix)[0].line,
            sum(p.stop - p.start for p in places(fix)),
            -places(fix)[0].start,
        )

    best, *others = sorted(fixes, key=rank)
    kinds = tuple(dict.fromkeys(edit.kind for edit in best))
    marked = list(places(best))
    if len(marked) > 1:
        # Faults are read from the top, and a later edit may only make up for an earlier fault.
        return Slip(tuple(sorted(marked, key=lambda p: (p.line, p.start))), kinds, "all")
    for fix in others:
        (place, *more) = places(fix)
        if not more and not any(place.overlaps(known) for known in marked):
            marked.append(place)
    return Slip(tuple(marked[:MAX_PLACES]), kinds, "any" if marked[1:] else "one")
