"""Judging draws by their distribution, so that any right way to draw passes.

The draws are projected on each column and on the sum and difference of each pair of columns. At
fixed cuts along each direction, the share of draws below the cut is compared with the share in a
larger reference sample, by the log-likelihood ratio G of two coins against one.

Each coin's term in G exceeds t with probability at most 2·exp(−t) (Chernoff), so G exceeds LIMIT
with probability at most 4·(1 + LIMIT)·exp(−LIMIT), about 1e-11. Up to six columns make at most
1,080 cuts, so a right answer fails a case less than twice in 10^8.
"""

import math
from collections.abc import Sequence
from itertools import combinations

import numpy as np

from densitykit.checking import Array
from densitykit.checking.records import DistributionSummary, Outcome

LIMIT = 30
MAX_COLUMNS = 6
LEVELS = [0.002, 0.01, 0.03, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.97, 0.99, 0.998]
ROUNDING = 1e-7


def summarise(pilot: Outcome, sample: Outcome, jointly: bool = False) -> DistributionSummary:
    """Summarise a distribution from two samples of it.

    The pilot places the cuts, so that they are independent of the sample measured at them.
    """
    rows = _rows(pilot, jointly)
    if rows.shape[1] > MAX_COLUMNS:
        raise ValueError(f"a draw can have at most {MAX_COLUMNS} columns")
    spread = rows.std(axis=0)
    axes = np.diag(1 / np.where(spread > ROUNDING, spread, 1))
    diagonals = [a + sign * b for a, b in combinations(axes, 2) for sign in (1, -1)]
    directions = np.array([*axes, *diagonals])
    quantiles = np.quantile(directions @ rows.T, LEVELS, axis=1, method="lower").T
    # A cut on each side of a value pins down a discrete distribution, whatever the rounding.
    cuts = np.hstack([quantiles - ROUNDING, quantiles + ROUNDING])
    draws = _rows(sample, jointly)
    shares = _shares(draws, directions, cuts)
    means, spreads = draws.mean(axis=0), draws.std(axis=0)
    return DistributionSummary(
        shapes(pilot), directions, cuts, shares, len(draws), means, spreads, jointly
    )


def shapes(outcome: Outcome) -> tuple[tuple[int, ...], ...]:
    """The shapes that one call returned."""
    return tuple(part.shape[1:] for part in outcome.parts)


def fits(outcome: Outcome, expected: DistributionSummary) -> bool:
    """Whether draws of the right shape could have come from the summarised distribution."""
    rows = _rows(outcome, expected.jointly)
    shares = _shares(rows, expected.directions, expected.cuts)
    n, m = len(rows), expected.draws
    pooled = (n * shares + m * expected.shares) / (n + m)
    ratio = n * _divergence(shares, pooled) + m * _divergence(expected.shares, pooled)
    return bool(ratio.max() <= LIMIT)


def contrast(outcome: Outcome, expected: DistributionSummary, names: Sequence[str]) -> str:
    """The column whose mean or spread is furthest out, in words."""
    rows = _rows(outcome, expected.jointly)
    means, spreads = rows.mean(axis=0), rows.std(axis=0)
    gaps = np.maximum(np.abs(means - expected.means), np.abs(spreads - expected.spreads))
    standard_errors = gaps / np.maximum(expected.spreads, ROUNDING) * np.sqrt(len(rows))
    column = int(standard_errors.argmax())
    if standard_errors[column] < 4:
        return (
            "Their means and spreads look right. Look at the distribution's shape, and at "
            "whether the draws are independent."
        )
    if expected.jointly:
        return ""
    labels = [
        f"{name}[:, {index}]" if len(shape) > 1 else name
        for name, shape in zip(names or ["the draws"], expected.shapes, strict=True)
        for index in range(int(np.prod(shape[1:])))
    ]
    return (
        f"The mean and standard deviation of {labels[column]} are {means[column]:.3g} and "
        f"{spreads[column]:.3g}. They should be about {expected.means[column]:.3g} and "
        f"{expected.spreads[column]:.3g}."
    )


def _rows(outcome: Outcome, jointly: bool) -> Array:
    """A row per draw, or if `jointly` per call, with the parts of a tuple side by side."""
    first = outcome.parts[0]
    count = math.prod(first.shape[: 1 if jointly else 2])
    return np.hstack([part.reshape(count, -1) for part in outcome.parts]).astype(float)


def _shares(rows: Array, directions: Array, cuts: Array) -> Array:
    projections = np.sort(directions @ rows.T, axis=1)
    return np.array(list(map(np.searchsorted, projections, cuts))) / len(rows)


def _divergence(p: Array, q: Array) -> Array:
    """The Kullback–Leibler divergence of a coin with bias p from one with bias q."""
    with np.errstate(all="ignore"):
        return np.nansum([p * np.log(p / q), (1 - p) * np.log((1 - p) / (1 - q))], axis=0)
