"""The exercises of 05-kde, a file each, and here what several of them use."""

import numpy as np

from densitykit.checking import Array
from densitylib.reference import kde as reference

KDE_LIBRARIES = ["scipy.stats.gaussian_kde", "sklearn", "KDEpy", "statsmodels"]


def two_bumps(n: int, seed: int) -> Array:
    rng = np.random.default_rng(seed)
    return np.where(rng.random(n) < 0.4, rng.normal(1.5, 0.6, n), rng.normal(5, 0.9, n))


def whole_numbers(n: int, seed: int) -> Array:
    return np.round(4 * two_bumps(n, seed)).astype(int)


def uneven(n: int, seed: int) -> Array:
    return np.random.default_rng(seed).uniform(0.2, 3, n)


def cloud(n: int, d: int, seed: int) -> Array:
    """Correlated columns, each on its own scale."""
    noise = np.random.default_rng(seed).normal(size=(n, d))
    return (two_bumps(n, seed)[:, None] + 0.5 * noise) * np.arange(1, d + 1)


def bumps(query: Array, data: Array, h: float) -> Array:
    """K((x − x_i)/h), with a row per query and a column per data point."""
    return reference.gaussian_kernel((query[:, None] - data) / h)
