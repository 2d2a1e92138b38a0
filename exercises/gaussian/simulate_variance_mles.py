import numpy as np

from densitykit.checking import Array
from densitylib.exercises import Exercise, Group, draws
from densitylib.reference import gaussian as reference

simulate_variance_mles = Exercise(
    reference.simulate_variance_mles,
    visible=[
        draws(var=4.0, n=2, repeats=6000, seed=1),
        draws(var=0.3, n=5, repeats=4000, seed=2),
        draws(var=2.5, n=3, repeats=60, seed=3, replay=True),
        draws(var=1.5, n=2, repeats=1, seed=8, calls=1000),
    ],
    groups=[
        Group(
            "small and larger samples",
            6,
            [
                draws(var=9.0, n=2, repeats=5000, seed=4),
                draws(var=0.2, n=8, repeats=4000, seed=5),
            ],
            hint="Each estimate comes from its own n fresh points, and from nothing else.",
        ),
        Group(
            "draws come from rng",
            2,
            [
                draws(var=6.0, n=4, repeats=100, seed=6, replay=True),
                draws(var=0.5, n=3, repeats=5, seed=7, calls=1000),
            ],
            hint="The same seed must give the same estimates, and another seed others.",
        ),
    ],
    demo="variance_bias",
)


@simulate_variance_mles.mistake(
    "Your estimates are distributed like the unbiased ones, which are a little larger than the "
    "MLE. What do you divide by?"
)
def simulates_unbiased_estimate(
    var: float, n: int, repeats: int, rng: np.random.Generator
) -> Array:
    return reference.simulate_variance_mles(var, n, repeats, rng) * n / (n - 1)


@simulate_variance_mles.mistake(
    "Your estimates behave as if the true mean were known. Which mean does someone who has only "
    "one sample measure from?"
)
def measures_from_true_mean(var: float, n: int, repeats: int, rng: np.random.Generator) -> Array:
    return np.mean(rng.normal(0, np.sqrt(var), (repeats, n)) ** 2, axis=1)


@simulate_variance_mles.mistake(
    "Your estimates fit points whose variance is the square of `var`. What does the `scale` of "
    "`rng.normal` stand for?"
)
def passes_variance_as_scale(var: float, n: int, repeats: int, rng: np.random.Generator) -> Array:
    return reference.simulate_variance_mles(var**2, n, repeats, rng)


@simulate_variance_mles.mistake(
    "Your estimates fit points of variance 1, whatever `var` is. Where does `var` enter your draws?"
)
def ignores_variance(var: float, n: int, repeats: int, rng: np.random.Generator) -> Array:
    return reference.simulate_variance_mles(1.0, n, repeats, rng)


@simulate_variance_mles.mistake(
    "Your values are distributed like estimates of σ. Which parameter does the exercise ask for?"
)
def simulates_std(var: float, n: int, repeats: int, rng: np.random.Generator) -> Array:
    return np.sqrt(reference.simulate_variance_mles(var, n, repeats, rng))


@simulate_variance_mles.mistake(
    "You return n estimates, not `repeats` of them. Along which axis do the points of one sample "
    "lie?"
)
def reduces_over_repeats(var: float, n: int, repeats: int, rng: np.random.Generator) -> Array:
    return rng.normal(0, np.sqrt(var), (repeats, n)).var(axis=0)
