"""The exercises of 02-coin-mle, a file each, and here what several of them use."""

import numpy as np

from densitykit.checking import Array
from densitylib.exercises import case


def shuffled(heads: int, tails: int) -> Array:
    return np.random.default_rng(heads).permutation([1] * heads + [0] * tails)


def tally(flips: Array) -> tuple[int, int]:
    """The numbers of heads and of tails."""
    return flips.sum(), len(flips) - flips.sum()


def batches(size: int, trials: int, theta: float) -> Array:
    """The number of heads in each of `size` batches of flips."""
    return np.random.default_rng(size).binomial(trials, theta, size)


INSIDE_THE_RANGE = [
    case(theta=0.4, flips=[1, 0, 1]),
    case(theta=0.8, flips=[0, 0, 1, 0, 0]),
    case(theta=0.25, flips=[1, 1, 1]),
    case(theta=0.6, flips=[0, 0]),
    case(theta=0.3, flips=shuffled(70, 130)),
]
