"""EM with Anderson acceleration, for several starts side by side.

Where components overlap, plain EM crawls, and a small gain says little about the distance left.
So an iteration leaps to where the last few steps say that EM is heading. A leap that would lower
the likelihood is not taken, and plain steps follow it.
"""

from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple, Self

import numpy as np

from .. import blockwise
from ..arrays import Array
from .formulas import LEAST_SHARE, Mixture, Moments
from .progress import Commentary
from .steps import EMStep

# A step whose gain is this far under the tolerance needs no second look.
STILL = 1e-2
REMEMBERED_STEPS = 7
PLAIN_STEPS = 2  # At the start, and after a leap that fails.


class EMRun(NamedTuple):
    mixture: Mixture
    history: Array  # The mean log-likelihood after each iteration.
    converged: bool


@dataclass
class Climbs:
    """The state of s runs of EM. A mixture is packed into a row of p numbers."""

    step: EMStep
    history: Array  # (s, 1 + iterations) The mean log-likelihood of the best mixture so far.
    current: Array  # (s, p) That mixture.
    following: Array  # (s, p) Where a plain step takes it.
    changes: Array  # (s, 2, remembered, p) Recent changes in `following`, and in the step to it.
    taken: Array  # (s,) How many changes there have been.
    longest: Array  # (s,) The longest leap allowed, in lengths of a plain step.
    waits: Array  # (s,) The plain steps due before the next leap.
    has_fallen: Array  # (s,) Whether the last iteration was a leap that failed.

    @classmethod
    def begin(cls, step: EMStep, starts: Mixture) -> Self:
        log_likelihoods, following = step(starts)
        s, p = (current := _pack(starts)).shape
        return cls(
            step,
            log_likelihoods[:, None],
            current,
            _pack(following),
            changes=np.zeros((s, 2, REMEMBERED_STEPS, p)),
            taken=np.zeros(s, dtype=int),
            longest=np.full(s, 4.0),
            waits=np.full(s, PLAIN_STEPS),
            has_fallen=np.zeros(s, dtype=bool),
        )

    def report(self, progress: Commentary, stage: str) -> None:
        progress.report(stage, self.mixtures.weights.shape[1], self.iterations, self.heights.max())

    def pick(self, which: Any) -> Self:
        return replace(self, **{f.name: getattr(self, f.name)[which] for f in fields(self)[1:]})

    @property
    def iterations(self) -> int:
        return self.history.shape[1] - 1

    @property
    def heights(self) -> Array:
        return self.history[:, -1]

    @property
    def mixtures(self) -> Mixture:
        return self._unpack(self.current)

    def gains(self, iterations: int) -> Array:
        """The mean gain of that many iterations, since leaps gain unevenly."""
        if self.iterations < iterations:
            return np.full(len(self.history), np.inf)
        return (self.heights - self.history[:, -1 - iterations]) / iterations

    def have_converged(self, tol: float, patience: int) -> Array:
        # A leap can fail without being at the top, but no two fail in a row.
        last = np.where(self.has_fallen, self.gains(2), self.gains(1))
        return (self.gains(patience) < tol) | (last < STILL * tol)

    def advance(self) -> None:
        """One pass over the data."""
        trials, moves, leaping = self.following, self.following - self.current, self.waits <= 0
        lengths = self.longest
        if leaping.any():
            leaps, lengths = self._leaps(moves)
            weights, means, factors = self._unpack((trials + leaps)[leaping])
            weights /= weights.sum(axis=1, keepdims=True)
            trials = trials.copy()
            trials[leaping] = _pack(
                self.step.constrain(Moments(weights, means, blockwise.square(factors)))
            )
        heights, after = self.step(self._unpack(trials))
        # Only rounding can make a plain step lose: at the top, or in a collapsed component.
        rose, ends = heights >= self.heights, _pack(after)
        rows = rose.nonzero()[0]
        slots = self.taken[rows] % REMEMBERED_STEPS
        self.changes[rows, 0, slots] = (ends - self.following)[rows]
        self.changes[rows, 1, slots] = (ends - trials - moves)[rows]
        self.current[rows], self.following[rows] = trials[rows], ends[rows]
        self.taken += rose
        self.history = np.concatenate([self.history, np.fmax(heights, self.heights)[:, None]], 1)
        reach = np.where(rose, np.maximum(self.longest, 2 * lengths), np.maximum(1, lengths / 4))
        self.longest = np.where(leaping, reach, self.longest)
        self.waits, self.has_fallen = np.where(rose, self.waits - 1, PLAIN_STEPS), leaping & ~rose

    def _leaps(self, moves: Array) -> tuple[Array, Array]:
        """From `following` to the blend of recent steps that EM would move least; and how far."""
        ends, changes = self.changes[:, 0], self.changes[:, 1]
        products = changes @ changes.mT
        ridged = products * _RIDGE + _EMPTY_SLOTS
        leaps = (np.linalg.solve(ridged, changes @ moves[..., None]).mT @ ends)[:, 0]
        lengths = np.sqrt(np.vecdot(leaps, leaps) / (np.vecdot(moves, moves) + 1e-200))
        # Near a saddle the fixed point lies behind, so the leap goes whichever way is uphill.
        scales = np.sign(np.vecdot(leaps, moves)) * self.longest / np.maximum(lengths, self.longest)
        return leaps * scales[:, None], np.minimum(lengths, self.longest)

    def _unpack(self, rows: Array) -> Mixture:
        d, side = self.step.X.shape[1], self.step.side
        parts = rows.reshape(len(rows), -1, 1 + d + d * side)
        factors = parts[..., 1 + d :].reshape(*parts.shape[:2], -1, side, side)
        return Mixture(parts[..., 0] ** 2 + LEAST_SHARE, parts[..., 1 : 1 + d], factors)


_RIDGE, _EMPTY_SLOTS = 1 + 1e-12 * np.eye(REMEMBERED_STEPS), 1e-200 * np.eye(REMEMBERED_STEPS)


def _pack(mixtures: Mixture) -> Array:
    """√γ, μ and Cholesky factors: in these coordinates, every point is a valid mixture."""
    weights, means, factors = mixtures
    parts = [np.sqrt(weights)[..., None], means, factors.reshape(*weights.shape, -1)]
    return np.concatenate(parts, axis=-1).reshape(len(weights), -1)


def converge(climb: Climbs, max_iter: int, tol: float, progress: Commentary) -> EMRun:
    """Take one run on, until its mean log-likelihood gains less than `tol` an iteration."""
    while not (converged := climb.have_converged(tol, patience=12)[0]):
        if climb.iterations >= max_iter:
            break
        climb.advance()
        climb.report(progress, "converging")
    return EMRun(climb.mixtures.pick(0), climb.history[0, 1:], bool(converged))
