"""Testing the chains of one line, such as a = b < c, a relation at a time.

Each side has several readings. A relation holds if it does for some pair of them, and only the
readings that made it hold go on to the next relation, so a side cannot mean two things at once.
"""

import re
from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, field
from itertools import chain, tee

from densitykit.checking import Array
from densitykit.derivations import claims, doubts
from densitykit.derivations.claims import INEQUALITIES, Side
from densitykit.derivations.evaluation import Point
from densitykit.derivations.lines import Formula
from densitykit.derivations.notation import Notation
from densitykit.derivations.parser import readings
from densitykit.derivations.tokens import Token
from densitykit.derivations.tree import Elsewhere, TooMuch, Unreadable

AT_THE_PEAK = re.compile(r"\b(?:at|plug\w*|substitut\w+|evaluat\w+|there)\b")
STATES = re.compile(r"\b(?:is|equals|gives|get|yields|becomes|obtain)$")
DROPS_CONSTANTS = re.compile(r"\b(?:const|drop|ignor|omit|up to|depend)")
TEX = {"<": r"\lt", ">": r"\gt", "≤": r"\le", "≥": r"\ge", "≠": r"\ne", "∝": r"\propto"}
TEX |= {"≈": r"\approx", "is": r"\text{ is }"}


@dataclass
class Condition:
    """An inequality that holds only in some rows."""

    rows: Array
    is_claim: bool  # it is about a named quantity


class Untrue(Exception):
    """A relation that holds under no reading."""


@dataclass(eq=False)
class Link:
    """One side of a chain, with those of its readings that make the chain true so far."""

    readings: Iterator[Side]  # a `tee`, so that each copy starts again and none is worked out twice
    equals: list["Link"] = field(default_factory=list)  # shared by all that are equal to it
    is_formula: bool = False  # it equals a named quantity, so it must do so always
    follows_zero: bool = False
    is_stated: bool = False  # the line offers it as a result, and does not merely mention it
    side: Side = field(init=False)  # the likeliest

    def __post_init__(self) -> None:
        self.side = next(copy(self.readings))
        self.equals.append(self)


@dataclass
class Chains:
    notation: Notation
    point: Point
    words: str  # of this line
    recent_words: str  # and of the one above too
    context: str  # and of any heading just above it
    claims: int = 0  # that have been found true
    conditions: list[Condition] = field(default_factory=list)
    is_aside: bool = False  # the line is about an example, a special case or a limit
    doubt: str = ""  # why a relation that fails may have been misread

    def test(self, formula: Formula, open_ends: list[Link], shown: list[str]) -> list[Link]:
        """Add the chain's TeX to `shown`. Raise `Untrue` for its first relation that fails."""
        links: list[Link] = []
        earlier = [] if formula.sides[0] or formula.before else open_ends
        fault, last, left_place = None, len(formula.relations), 0
        for place, relation in enumerate(["", *formula.relations]):
            tokens = formula.sides[place]
            self.is_aside |= any(token[:2] == ("unchecked", "lim") for token in tokens)
            shown.append(TEX.get(relation, relation))
            if self.words and place == last and tokens and tokens[-1].text == "-":
                tokens = tokens[:-1]  # a dash
            if not tokens and 0 < place == last and not formula.after:
                raise Unreadable("Something is missing at its end.")
            if not (link := self.first_link(tokens, may_be_bullet=not place)):
                shown += [r"\ldots"] if tokens else []
                continue
            try:
                link = self.linked(earlier, relation, link) if earlier and not fault else link
                link.is_stated = relation == "=" if place else bool(STATES.search(formula.before))
            except Untrue as untrue:
                left, right = earlier[0].side, link.side
                if doubts.is_asserted(formula, place, left):
                    fault, equals = untrue, [each.side for each in earlier[0].equals]
                    self.is_aside |= doubts.is_aside(equals, left, right, self.words)
                    self.doubt = self.doubt or doubts.doubt(formula, left, right, self.context)
            if links:  # only this relation has settled which reading of its left side is meant
                shown[left_place] = links[-1].side.node.tex
            left_place = len(shown)
            shown.append(link.side.node.tex)
            links.append(link)
            earlier = [link]
        if fault:
            raise fault
        return links

    def first_link(self, tokens: list[Token], may_be_bullet: bool) -> Link | None:
        """A side with all its readings, or None for one in words, an argmax or the like."""
        if not tokens or doubts.is_no_quantity(tokens, self.notation):
            return None
        self.notation.effort.spend(claims.COMPARISON_STEPS)  # with the milestones, at the end
        try:
            return Link(tee(self.sides(tokens, may_be_bullet), 1)[0])
        except Elsewhere:
            return None

    def sides(self, tokens: list[Token], may_be_bullet: bool) -> Iterator[Side]:
        nodes = readings(tokens, self.notation)
        if may_be_bullet and tokens[0].text == "-" and tokens[1:] and tokens[1].gap:
            nodes = chain(nodes, readings(tokens[1:], self.notation))
        yield Side(next(nodes), self.point)
        for node in nodes:
            try:
                yield Side(node, self.point)
            except TooMuch:
                raise
            except (Unreadable, ValueError):
                continue

    def linked(self, earlier: list[Link], relation: str, right: Link) -> Link:
        """The right side, with the readings that are so related to one of the earlier sides."""
        for left in earlier:
            holding = tee(self.holding(left, relation, right, self.recent_words), 1)[0]
            if first := next(copy(holding), None):
                self.claims += 1
                is_equation = relation in ("=", ":=", "is")
                return self.equated(left, first, holding) if is_equation else Link(holding)
        return self.unlinked(earlier[0], relation, right)

    def equated(self, left: Link, right: Side, holding: Iterator[Side]) -> Link:
        """The link after an equals sign. It joins the left's equals, unless a constant is loose."""
        if left.side.node.has("constant") or right.node.has("constant"):
            return Link(holding)
        fitting = (side for side in copy(left.readings) if self.is_equal(left, side, right, ""))
        if not (side := next(fitting, None)):
            return Link(holding)  # only the line's words made it true
        left.side = side
        follows_zero = left.follows_zero or not side.values.any()
        is_formula = (left.is_formula or side.is_named) and bool(right.depends) and not follows_zero
        return Link(holding, left.equals, is_formula, follows_zero)

    def holding(self, left: Link, relation: str, right: Link, words: str) -> Iterator[Side]:
        for b in copy(right.readings):
            for a in copy(left.readings):
                if relation in INEQUALITIES:
                    is_true = bool(claims.holds(a, relation, b).all())
                elif relation == "≠":
                    is_true = not claims.holds(a, "=", b).all()
                elif relation == "∝":
                    is_true = claims.are_proportional(a, b)
                else:
                    is_true = self.is_equal(left, a, b, words)
                if is_true:
                    yield b
                    break

    def is_equal(self, left: Link, a: Side, b: Side, words: str) -> bool:
        """Whether they agree in the rows that the claim is about, as far as its words require."""
        agree = claims.holds(a, "=", b)
        if agree.all():
            return True
        if a.node.has("constant") or b.node.has("constant"):
            return claims.differ_by_a_constant(a, b)
        if agree[claims.rows_to_test(a, b, left.is_formula)].all():
            return True
        peak = claims.rows_with(self.point)
        is_zero = abs(a.values[peak]).min() <= claims.TOLERANCE  # as any multiple of a slope is
        if AT_THE_PEAK.search(words) and agree[peak].all() and not is_zero:
            return True
        may_drop = DROPS_CONSTANTS.search(words) and a.depends and not a.node.has("derivative")
        is_formula = a.is_named or left.is_formula
        return bool(may_drop and is_formula and claims.differ_by_a_constant(a, b))

    def unlinked(self, left: Link, relation: str, right: Link) -> Link:
        """Raise `Untrue`, unless the relation is a condition, as θ < θ̂ is."""
        a, b = left.side, right.side
        if relation == "≈":
            return right
        rows, peak = claims.rows_with(self.point, 0), claims.rows_with(self.point)
        if relation in INEQUALITIES:
            holding = claims.holds(a, relation, b)
            if holding[peak].all():
                self.claims += 1
                return right
            is_claim = a.is_named or left.is_formula
            # A slope is 0 at the peak, so its sign can only be meant to hold on one side.
            is_level = claims.holds(a, "=", b)[peak].all()
            is_local = is_level or doubts.SUPPOSES.search(self.recent_words)
            is_about_data = not (a.depends or b.depends or a.node.has("hat"))
            if is_about_data or (holding.any() and (is_local or not is_claim)):
                self.conditions.append(Condition(holding, is_claim))
                return right
            rows = peak if holding.any() else rows
        elif relation != "∝":
            rows = claims.rows_to_test(a, b, left.is_formula)
        raise Untrue(claims.counterexample(a, relation, b, rows))

    def unmet_conditions(self) -> list[str]:
        """Test the likes of "ℓ′ > 0 for θ < θ̂": one inequality must follow from the other."""
        if len(self.conditions) % 2:
            return []
        for first, second in zip(self.conditions[::2], self.conditions[1::2], strict=True):
            if (first.rows & ~second.rows).any() and (second.rows & ~first.rows).any():
                if first.is_claim == second.is_claim:
                    return []
                return ["The inequality does not hold where you say that it does."]
            self.claims += 1
        return []
