"""Which milestones some true lines have reached."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from densitykit.checking import Array
from densitykit.derivations.claims import Side, close, rows_with
from densitykit.derivations.tree import Unreadable
from densitykit.derivations.worlds import Milestone

# An estimate's root settles it. Its square leaves the sign open, so that is for a person to judge.
ITSELF, ROOT, SQUARE = 1, 2, 0.5  # the power that turns each into the estimate


def is_reached(milestone: Milestone, targets: Sequence[Side], equals: Sequence[Side]) -> bool:
    """`equals` are sides that the work has shown to be equal. `targets` follow `milestone.of`."""
    wanted, point = targets[0], targets[0].point
    if not wanted.depends:
        return any(_is_estimated(milestone, target, equals) for target in targets)
    written_out = [side for side in equals if _is_written_out(milestone, side)]
    derivatives = [side for side in equals if side.node.has("derivative")]
    rows = rows_with(point, point.worlds.bits(milestone.given))

    def has(target: Array, sides: Sequence[Side]) -> bool:
        return any(_same(s.values, target)[rows].all() for side in sides for s in (side, side.bare))

    if milestone.called:
        named = [side for side in equals if side.is_named]
        return has(wanted.values, written_out) and has(wanted.values, named)
    if has(wanted.values, written_out):
        return True
    # Another route's derivative counts if it is called one. Else it may be a slip in this route's.
    others = [sign * target.values for target in targets for sign in (1, -1) if derivatives]
    return any(has(other, derivatives) and has(other, written_out) for other in others)


def is_written(milestone: Milestone, wanted: Side, side: Side) -> bool:
    """Whether this is the wanted formula, or an estimate's power, whatever it has been called."""
    if not _is_written_out(milestone, side):
        return False
    if wanted.depends:
        return bool(_same(side.values, wanted.values).all())
    peak = rows_with(wanted.point)
    powers = (ITSELF, ROOT, SQUARE)
    is_right = any(_same(side.values**power, wanted.values)[peak].all() for power in powers)
    return is_right and side.node.names("parameter") <= set(milestone.given)


def is_implied(milestone: Milestone, wanted: Side, equals: Sequence[Side]) -> bool:
    """Whether a multiple of the wanted quantity is written out, as in θ(1 − θ) ℓ′ = n_H − nθ."""
    if not any(side.values.any() and _is_written_out(milestone, side) for side in equals):
        return False
    factors = [arg for side in equals if side.node.op == "times" for arg in side.node.args]
    with suppress(Unreadable):
        named = [Side(factor, wanted.point) for factor in factors if factor.has("function")]
        return any(_same(side.values, wanted.values).all() for side in named)
    return False


def _is_estimated(milestone: Milestone, estimate: Side, equals: Sequence[Side]) -> bool:
    """Whether the estimate is named, and given in terms of the data."""
    is_named = any(
        _same(side.bare.values**power, estimate.bare.values).all()
        for side in equals
        for power in (ITSELF, ROOT)
        if side.node.has("parameter", "function")
    )
    return is_named and any(is_written(milestone, estimate, side) for side in equals)


def _is_written_out(milestone: Milestone, side: Side) -> bool:
    names = {name.rstrip("_+1") for name in side.node.names("data", "parameter")}
    is_left_to_do = side.node.has("function", "derivative", "integral", "constant")
    return not is_left_to_do and not names & set(milestone.without)


def _same(a: Array, b: Array) -> Array:
    """For each row, whether they agree, whichever letters their indices have."""
    a, b = a.reshape(len(a), -1), b.reshape(len(b), -1)
    return close(a, b) & np.isfinite(a).all(1) if a.shape == b.shape else np.zeros(len(a), bool)
