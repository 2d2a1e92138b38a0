"""Answers that are nearly right: no false hint, and the check and the grader agree on them."""

import numpy as np
import pytest

from densitylib.exercises.scoring import score_here
from densitylib.reference import coin, em, gaussian, kde, probability
from tests.exercises.stock import KEYS
from tests.scenarios.wrong_answers import checked

BY_NAME = {key.contract.name: key for key in KEYS.values()}


def stops_early(X, weights, means, covariances, steps, floor):
    history = []
    for _ in range(steps):
        if len(history) < 2 or history[-1] - history[-2] > 1e-4:
            *fit, (score,) = em.em_fit(X, weights, means, covariances, 1, floor)
            weights, means, covariances = fit
            history.append(score)
    return weights, means, covariances, np.array(history)


def without_replacement(data, h, size, rng):
    return rng.choice(data, size, replace=size > len(data)) + h * rng.normal(size=size)


def with_np_cov(X):
    return X.mean(axis=0), np.cov(X.T, bias=True)


NEARLY_RIGHT = [
    ("coin_likelihood", lambda t, flips: coin.coin_likelihood(t, flips[:20])),
    ("gaussian_mle", lambda x: (x.mean(), max(x.var(), 1e-6))),
    ("gaussian_kernel", lambda u: 2.71828 ** (-(u**2) / 2) / np.sqrt(2 * np.pi)),
    ("dice_joint", lambda faces: probability.dice_joint(faces).round(6)),
    ("kde_pdf", lambda query, data, h: kde.kde_pdf(query, data + 6, h)),
    ("coin_mle", lambda flips: np.inf),
    ("loo_log_likelihood", lambda data, h: np.array([kde.loo_log_likelihood(data, h)])),
    (
        "mahalanobis_squared",
        lambda X, mean, cov: gaussian.mahalanobis_squared(X, mean, cov + 1e-6 * np.eye(len(cov))),
    ),
    ("kde_sample", lambda *a: np.maximum(kde.kde_sample(*a), 0)),
    ("kde_sample", without_replacement),
    ("is_independent", lambda p: (p.round(3) == np.outer(p.sum(1), p.sum(0)).round(3)).all()),
    ("interval_probability", lambda *a: round(probability.interval_probability(*a), 4)),
    (
        "interval_probability",
        lambda a, b, *more: probability.interval_probability(max(a, -1000), min(b, 1000), *more),
    ),
    ("em_fit", stops_early),
    ("multivariate_gaussian_mle", with_np_cov),
]
FALSE = ("always 1 times", "reverse order", "transpose", "area of", "NaN usually")


@pytest.mark.parametrize(("name", "function"), NEARLY_RIGHT, ids=[n for n, _ in NEARLY_RIGHT])
def test_it_fails_the_check_and_loses_points_and_is_told_nothing_false(name, function, monkeypatch):
    monkeypatch.setattr("densitykit.slips.search.find_slip", lambda *_: None)
    failure = checked({name: function}, name)
    assert failure is not None and "raised" not in str(failure)
    assert not [words for words in FALSE if words in str(failure)]
    assert not score_here(BY_NAME[name], function).full
