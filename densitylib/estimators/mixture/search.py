"""Finding the best of EM's local optima: rounds of varied starts, until enough of them agree."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from .. import blockwise
from ..arrays import Array, blocks
from .covariances import pooled
from .em import Climbs
from .formulas import Mixture, Moments
from .partitions import Partitions
from .progress import Commentary
from .review import Review
from .steps import EMStep, stacked

SUMMARY_SIZE = 2048
GLANCE_ITERATIONS, TRIAL_ITERATIONS = 8, 100
TRIAL_TOL, TRIAL_PATIENCE = 1e-5, 6
# Mean log-likelihoods this close are taken for one optimum.
SAME = 10 * TRIAL_TOL
# A start is given up if this many iterations at its present pace would leave it behind. They are
# divided by d^1.5: EM lingers where components overlap, which in many dimensions they seldom do.
HORIZON = 3000
FIRST_ROUND, LATER_ROUNDS = 2, 6
# This share of `n_init` must agree, or where the clusters are plain to see, one in so many.
QUORUM, STARTS_PER_PLAIN_VOTE = 2 / 3, 12
# Starts run side by side while they have no more parameters than this in all.
MOST_PARAMETERS = 200_000


def find_start(
    step: EMStep, k: int, n_init: int, max_iter: int, rng: np.random.Generator, progress: Commentary
) -> Climbs:
    """The most promising of up to about `n_init` starts, ready to converge on all the data."""
    if k == 1:
        return Climbs.begin(step, starts_from(step, [np.ones((1, len(step.X)))]))
    summary = _summarise(step, max(SUMMARY_SIZE, 20 * k * step.X.shape[1]), rng)
    fresh = Partitions(summary.X, summary.shares, k, rng)
    if n_init == 1:
        return Climbs.begin(step, starts_from(summary, fresh.plain(1)))

    contest = Contest(summary, k, n_init, progress)
    # A glance is enough where clusters lie apart. The usual fault is one component over two.
    glance, trial = min(GLANCE_ITERATIONS, max_iter), min(TRIAL_ITERATIONS, max_iter)
    contest.enter(fresh.plain(FIRST_ROUND), glance)
    while k > 2 and contest.review.has_a_double():
        if not contest.enter(contest.review.relocations(FIRST_ROUND, rng), glance):
            break
    contest.forget_unfinished()
    left, is_gaining = n_init, False
    for number in range(n_init + k):
        # Many components take many moves to place, so the search goes on while it is gaining.
        if contest.is_settled or left <= (-k if is_gaining else 0):
            break
        count = LATER_ROUNDS if is_gaining else min(LATER_ROUNDS, left)
        moves = contest.review.relocations(count, rng) if is_gaining or number % 2 else []
        has_gained = contest.enter([*moves, *fresh.varied(count - len(moves))], trial)
        is_gaining = has_gained and bool(moves)
        left -= count
    return contest.best if summary is step else Climbs.begin(step, contest.best.mixtures)


class Contest:
    """Runs starts until each settles or falls behind, and keeps the best."""

    best: Climbs
    review: Review

    def __init__(self, step: EMStep, k: int, n_init: int, progress: Commentary) -> None:
        self._step, self._n_init, self._progress = step, n_init, progress
        self._size = k * step.X.shape[1] * step.side
        self._votes: Counter[bytes] = Counter()  # How often each partition was entered.
        self._merits: dict[bytes, float] = {}  # Of those that have converged.
        self._merit, self._entries = -np.inf, 0

    @property
    def is_settled(self) -> bool:
        agreeing = sum(self._votes[p] for p, m in self._merits.items() if m > self._merit - SAME)
        return agreeing >= max(FIRST_ROUND + 1, QUORUM * self._n_init) or (
            agreeing >= self._n_init / STARTS_PER_PLAIN_VOTE and self.review.has_plain_clusters
        )

    def enter(self, partitions: Iterable[Array], most_iterations: int) -> bool:
        """Whether any of them did clearly better than the best so far."""
        first, before, new = self._entries + 1, self._merit, {}
        for members in partitions:
            name = b"".join(sorted(map(bytes, np.packbits(members, axis=1))))
            if name not in self._votes:
                new[name] = members
            self._votes[name] += 1
            self._entries += 1
        names, stage = list(new), f"starts {first} to {self._entries}"
        for batch in blocks(len(new), self._size, MOST_PARAMETERS):
            starts = starts_from(self._step, [new[name] for name in names[batch]])
            self._race(Climbs.begin(self._step, starts), names[batch], most_iterations, stage)
        return self._merit > before + 10 * SAME

    def forget_unfinished(self) -> None:
        """So that those starts are run again if they are entered again."""
        self._votes = Counter({name: self._votes[name] for name in self._merits})

    def _race(self, climbs: Climbs, names: list[bytes], most_iterations: int, stage: str) -> None:
        horizon = max(TRIAL_PATIENCE, HORIZON / self._step.X.shape[1] ** 1.5)
        while names:
            climbs.advance()
            climbs.report(self._progress, stage)
            is_behind = climbs.heights + horizon * climbs.gains(TRIAL_PATIENCE) < self._bars(climbs)
            has_converged = climbs.have_converged(TRIAL_TOL, TRIAL_PATIENCE)
            is_over = is_behind | has_converged | (climbs.iterations >= most_iterations)
            if not is_over.any():
                continue
            for i in np.flatnonzero(is_over & ~is_behind):
                merit = self._judge(climbs.pick([i]))
                if has_converged[i]:
                    self._merits[names[i]] = merit
            going = np.flatnonzero(~is_over)
            if len(going) == 0 or self.is_settled:
                return
            climbs, names = climbs.pick(going), [names[i] for i in going]

    def _bars(self, climbs: Climbs) -> Array | float:
        """The height that each must reach. Collapse flatters it, as it may have the best."""
        if self._merit == -np.inf or self.best.heights[0] == self._merit:
            return self._merit - SAME
        has_collapsed = self._step.constraint.collapsed(climbs.mixtures.factors).any(axis=(1, 2))
        return np.where(has_collapsed, self.best.heights[0], self._merit) - SAME

    def _judge(self, climb: Climbs) -> float:
        merit = fair_height(self._step, climb.mixtures, climb.heights[0])
        if merit > self._merit + 1e-9:
            self.best, self._merit = climb, merit
            self.review = Review(self._step, climb.mixtures.pick(0))
        return merit


def fair_height(step: EMStep, mixture: Mixture, height: float) -> float:
    """One mixture's mean log-likelihood, with any collapsed component as wide as the healthy ones.

    A collapsed component's likelihood is as high as the floor is low, so fits are compared by this.
    """
    columns = step.constraint.collapsed(mixture.factors)
    if not columns.any():
        return height
    collapsed, covariances = columns.max(axis=-1), blockwise.square(mixture.factors)
    if collapsed.all():  # Then as wide as the data, whose variance is 1.
        usual = covariances + blockwise.as_columns(columns, covariances) * np.eye(step.side)
    else:
        healthy = mixture.weights * ~collapsed
        usual = pooled(covariances, healthy / healthy.sum())
    factors = np.where(collapsed[..., None, None, None], blockwise.cholesky(usual), mixture.factors)
    return step(mixture._replace(factors=factors))[0][0]


def starts_from(step: EMStep, partitions: Iterable[Array]) -> Mixture:
    """Each group's moments. A small one borrows the others' scatter, or it might collapse."""
    weights, means, scatters = stacked([step.moments(m / m.sum(axis=0)) for m in partitions])
    fewness = (step.X.shape[1] + 1) / (len(step.X) * weights)
    blend = np.minimum(1, fewness * (fewness > 0.1))[..., None, None, None]
    blended = scatters + blend * (pooled(scatters, weights) - scatters)
    return step.constrain(Moments(weights, means, blended))


def _summarise(step: EMStep, size: int, rng: np.random.Generator) -> EMStep:
    """A reweighted subsample that favours remote points, so a small, far cluster is not missed."""
    X, shares = step.X, step.shares
    if len(X) <= 1.25 * size:
        return step
    remoteness = np.einsum("ij,ij->i", X, X)
    chances = shares * (1 + remoteness / (shares @ remoteness)) / 2
    ticks = (np.arange(size) + rng.random()) / size
    rows, repeats = np.unique(np.searchsorted(np.cumsum(chances)[:-1], ticks), return_counts=True)
    weights = repeats * shares[rows] / chances[rows]
    return EMStep(X[rows], weights / weights.sum(), step.constraint)
