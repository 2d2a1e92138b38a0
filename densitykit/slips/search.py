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
from densitykit.slips.program import OutOfReach, gather
from densitykit.slips.runner import SECONDS, STEPS, Runner
from densitykit.slips.tree import Edit, Site, rewrite, survey

RIVALRY = 0.11  # an edit that costs this little more than the best is as good an explanation
LEADS = 5
MAX_PLACES = 3
MAX_KEPT_VALUES = 5000  # of one failed edit

Mend = tuple[Edit, ...]  # edits that together pass every case


def find_slip(function: Callable[..., Any], key: Key, outcomes: Sequence[Outcome]) -> Slip | None:
    """Say where a function that gave these outcomes goes wrong, or what is true of its code."""
    with without_side_effects(), suppress(OutOfReach, OutOfTime, RecursionError, MemoryError):
        return within(after_computing(SECONDS + 0.5), lambda: locate(function, key, outcomes))
    return None


def locate(function: Callable[..., Any], key: Key, outcomes: Sequence[Outcome]) -> Slip | None:
    """`find_slip` with no guard against what an edit may do."""
    runner = Runner(gather(function, key.contract.builds_on), key)
    cases = runner.measure()
    faults = [first_fault(o, e, key.contract) for o, e in zip(outcomes, key.expected, strict=True)]
    # Apart from its notebook it must fail in just the same way, or nothing found would be true.
    if not any(faults) or [case.fault for case in cases] != faults:
        return None
    sites = survey(runner)
    mends = Search(runner, sites).run()
    return (mends and _as_slip(runner, mends)) or observe(runner, sites)


class Search:
    def __init__(self, runner: Runner, sites: list[Site]) -> None:
        self.runner, self.sites = runner, sites
        tools = sorted(runner.program.tools.keys() | runner.program.fixed.keys())
        self.edits = _ranked(
            sites,
            formula_edits.edits,
            lambda site: call_edits.edits(site, tools),
            statement_edits.edits,
        )
        self.mends: list[Mend] = []
        self.failed: list[tuple[Edit, Outcome]] = []  # with what each gave on the probe

    def run(self) -> list[Mend]:
        """Every mend that is about as likely as the likeliest found."""
        likely = [edit for edit in self.edits if edit.cost <= LIKELY]
        with suppress(OutOfTime):
            self._try_singles(likely)
            if self.mends:
                return self.mends
            self.edits += _ranked(self.sites, formula_edits.unlikely_edits)
            self._fit_numbers()
            self.edits.sort(key=lambda edit: edit.cost)
            self._try_singles(self.edits[len(likely) :], until=0.6 * STEPS)
            self._follow_leads(likely)
            self._try_pairs([edit for edit in likely if edit.cost <= 1.35])
        return self.mends

    def _try_singles(self, edits: Iterable[Edit], until: float = STEPS) -> None:
        for edit in edits:
            if (
                self.mends and edit.cost > _cost(self.mends[0]) + RIVALRY
            ) or self.runner.spent > until:
                return
            with edit.applied():
                passed, outcome = self._test()
            if passed:
                self.mends.append((edit,))
            elif outcome and sum(part.size for part in outcome.parts) <= MAX_KEPT_VALUES:
                self.failed.append((edit, outcome))

    def _fit_numbers(self) -> None:
        """Solve for each number in the code, as a wrong one may be any number at all."""
        probe = self.runner.probe
        if probe.fault.stage != Stage.VALUE or not isinstance(probe.expected, Outcome):  # type: ignore[union-attr]
            return
        part = probe.fault.part  # type: ignore[union-attr]
        right = probe.expected.parts[part].ravel().astype(float)
        entry = int(np.argmin(close(probe.outcome.parts[part], right, self.runner.contract)))

        def gap(site: Site, number: float) -> float:
            with rewrite(0, "", site, repr(number)).applied():
                outcome = self.runner.attempt(self.runner.compiled(), probe)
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

    def _follow_leads(self, edits: list[Edit]) -> None:
        """Look for a second slip, once an edit has put a first one right."""
        if self.mends:
            return
        unedited = self._progress(self.runner.probe.outcome)
        leads = [(p, edit) for edit, got in self.failed if (p := self._progress(got)) > unedited]
        ranked = sorted(leads, key=lambda lead: ([-score for score in lead[0]], lead[1].cost))
        for _, lead in ranked[:LEADS]:
            self._try_after(lead, self.edits if lead is ranked[0][1] else edits)

    def _try_pairs(self, edits: list[Edit]) -> None:
        for number, first in enumerate(edits):
            self._try_after(first, edits[:number])

    def _try_after(self, first: Edit, edits: list[Edit]) -> None:
        if self.mends:
            return
        with first.applied():
            for second in edits:
                if self.mends and second.cost > self.mends[0][1].cost + RIVALRY:
                    return
                with (
                    ExitStack() as stack,
                    suppress(AttributeError, IndexError, TypeError, ValueError),
                ):
                    stack.enter_context(second.applied())  # it may no longer fit the tree
                    if second is not first and self._test()[0]:
                        self.mends.append((first, second))

    def _test(self) -> tuple[bool, Outcome | None]:
        """Whether the tree as it stands passes every case, and what it gives on the probe."""
        runner, on_probe = self.runner, None
        function = runner.compiled()
        for case in runner.cases:
            outcome = runner.attempt(function, case)
            on_probe = outcome if case is runner.probe else on_probe
            if first_fault(outcome, case.expected, runner.contract):
                return False, on_probe
        return True, on_probe

    def _progress(self, outcome: Outcome) -> tuple[float, ...]:
        """How near an outcome on the probe is to being right. The larger, the nearer."""
        expected, contract = self.runner.probe.expected, self.runner.contract
        fault = first_fault(outcome, expected, contract)
        stage = min(fault.stage, Stage.VALUE) if fault else Stage.INPUT_UNCHANGED
        if stage < Stage.FINITE or not isinstance(expected, Outcome):
            return stage, 0, 0
        pairs = list(zip(outcome.parts, expected.parts, strict=True))
        right_parts = sum(bool(close(got, right, contract).all()) for got, right in pairs)
        return stage, right_parts, sum(_is_affine(got, right) for got, right in pairs)


def _ranked(sites: list[Site], *sources: Callable[[Site], Iterable[Edit]]) -> list[Edit]:
    edits = [edit for site in sites for source in sources for edit in source(site)]
    alike = defaultdict(list)
    for edit in edits:
        if edit.likeness:
            alike[edit.likeness].append(edit)
    for first, *others in alike.values():
        if others:
            edits.append(dataclasses.replace(first, cost=first.cost + 0.15, more=others))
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


def _cost(mend: Mend) -> float:
    return sum(edit.cost for edit in mend)


def _as_slip(runner: Runner, mends: list[Mend]) -> Slip | None:
    def places(mend: Mend) -> tuple[Any, ...]:
        edits = [each for edit in mend for each in (edit, *edit.more)]
        return tuple(dict.fromkeys(runner.program.place(e.site.definition, *e.span) for e in edits))

    def rank(mend: Mend) -> tuple[Any, ...]:
        return (
            round(_cost(mend), 2),
            -places(mend)[0].line,
            sum(p.stop - p.start for p in places(mend)),
            -places(mend)[0].start,
        )

    best, *rivals = sorted(mends, key=rank)
    kinds = tuple(dict.fromkeys(edit.kind for edit in best))
    marked = list(places(best))
    if len(marked) > 1:
        # Faults are read from the top, and a later edit may only make up for an earlier fault.
        return Slip(tuple(sorted(marked, key=lambda p: (p.line, p.start))), kinds, "all")
    for rival in rivals:
        (place, *more) = places(rival)
        if not more and not any(place.overlaps(other) for other in marked):
            marked.append(place)
    return Slip(tuple(marked[:MAX_PLACES]), kinds, "any" if marked[1:] else "one")
