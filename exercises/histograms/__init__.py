"""The exercises of 04-histograms, a file each, and here what several of them use.

A point lies on an edge only where both are exact in binary, so rounding never decides a bin.
"""

import numpy as np

from densitykit.checking import Array

HISTOGRAM_LIBRARIES = [
    "numpy.histogram",
    "scipy.stats.binned_statistic",
    "scipy.stats.rv_histogram",
]

FIVE_POINTS = [0.1, 0.2, 0.3, 0.4, 0.9]
QUARTERS = np.linspace(0, 1, 5)
HALVES = np.linspace(-1, 2, 7)
UNEQUAL = np.array([-1, -0.75, 0, 0.5, 2])


def scattered(n: int, seed: int, low: float = -1, high: float = 2) -> Array:
    """Unsorted points between `low` and `high`, denser towards `low`."""
    return low + (high - low) * np.random.default_rng(seed).beta(1.2, 1.8, n)


def bin_of(points: Array, edges: Array) -> Array:
    """Each point's bin: −1 below the first edge, and m from the last edge on."""
    return np.searchsorted(edges, points, side="right") - 1
