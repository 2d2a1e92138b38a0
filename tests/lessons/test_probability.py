"""01-probability: the reference against other libraries, and the prose against the reference."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import integrate, stats
from sklearn.naive_bayes import GaussianNB

from densitykit import load
from densitylib.reference.probability import (
    bayes_posterior,
    bernoulli_pmf,
    conditional_x_given_y,
    dice_joint,
    gaussian_pdf,
    interval_probability,
    is_independent,
    marginal_density,
    marginal_x,
    product_rule,
)
from tests.lessons.reading import SOURCES, prose
from tests.scenarios.courses import declared

LESSON = "01-probability"
PENGUINS = load("penguins")
MEASURED = ~np.isnan(PENGUINS["flipper_length_mm"])
SPECIES, LENGTHS = PENGUINS["species"][MEASURED], PENGUINS["flipper_length_mm"][MEASURED]
FLIPPERS = [LENGTHS[np.equal(SPECIES, name)] for name in np.unique(SPECIES)]
SHARES = np.array([len(lengths) for lengths in FLIPPERS]) / len(LENGTHS)
BELLS = [(round(float(x.mean()), 1), round(float(x.var()), 1)) for x in FLIPPERS]

any_joint = arrays(float, array_shapes(min_dims=2, max_dims=2), elements=st.floats(0.01, 1)).map(
    lambda counts: counts / counts.sum()
)
any_number = st.floats(-5, 5)
any_variance = st.floats(0.05, 20)


@pytest.mark.parametrize("theta", [0.0, 0.3, 1.0])
def test_the_bernoulli_mass_matches_scipy(theta):
    x = np.array([0, 1, 1])
    assert bernoulli_pmf(x, theta) == pytest.approx(stats.bernoulli.pmf(x, theta))


@pytest.mark.parametrize("faces", [2, 6, 11])
def test_the_sum_of_two_dice_is_a_convolution(faces):
    die = np.full(faces, 1 / faces)
    assert marginal_x(dice_joint(faces)) == pytest.approx(np.convolve(die, die))
    assert marginal_x(dice_joint(faces).T) == pytest.approx(die)


@given(any_joint)
def test_the_product_rule_undoes_conditioning(joint):
    p_x, p_y = (margin.ravel() for margin in stats.contingency.margins(joint))
    assert marginal_x(joint) == pytest.approx(p_x)
    assert product_rule(conditional_x_given_y(joint), p_y) == pytest.approx(joint)


@given(any_joint)
def test_bayes_rule_reverses_the_conditional(joint):
    posterior = bayes_posterior(marginal_x(joint.T), conditional_x_given_y(joint)[0])
    assert posterior == pytest.approx(conditional_x_given_y(joint.T)[:, 0])


@given(any_joint)
def test_scipys_expected_table_is_independent(joint):
    assert is_independent(stats.contingency.expected_freq(joint))


@given(any_number, any_number, any_variance)
def test_the_gaussian_density_matches_scipy(x, mean, var):
    expected = stats.norm.pdf(x, mean, np.sqrt(var))
    assert gaussian_pdf(x, mean, var) == pytest.approx(expected, rel=1e-9, abs=1e-300)


@given(any_number, st.floats(0.01, 5), any_number, any_variance)
def test_probability_is_the_area_under_the_density(a, width, mean, var):
    area, _ = integrate.quad(gaussian_pdf, a, a + width, args=(mean, var))
    assert interval_probability(a, a + width, mean, var) == pytest.approx(area, abs=1e-7)


def test_a_marginal_of_a_gaussian_is_gaussian():
    x, y = np.linspace(-1, 3, 9), np.linspace(-12, 8, 81)
    model = stats.multivariate_normal([1, -2], [[0.5, 0.4], [0.4, 2]])
    joint = model.pdf(np.dstack(np.meshgrid(x, y, indexing="ij")))
    assert marginal_density(joint, y) == pytest.approx(gaussian_pdf(x, 1, 0.5))


def test_the_penguins_posterior_matches_scikit_learn():
    model = GaussianNB(var_smoothing=0).fit(LENGTHS[:, None], SPECIES)
    heights = np.array([gaussian_pdf(204, x.mean(), x.var()) for x in FLIPPERS])
    assert bayes_posterior(SHARES, heights) == pytest.approx(model.predict_proba([[204]])[0])


def test_the_independence_cases_keep_the_exercises_promises():
    exercise = declared("is_independent")
    for call in [*exercise.visible, *(call for group in exercise.groups for call in group.cases)]:
        joint = call.arguments["joint"]
        assert joint.min() >= 0
        assert joint.sum() == pytest.approx(1)
        assert all(margin.all() for margin in stats.contingency.margins(joint))
        gap = np.abs(joint - stats.contingency.expected_freq(joint)).max()
        assert gap < 1e-12 if is_independent(joint) else gap > 1e-4


def fraction(probability):
    return Fraction(probability).limit_denominator(1000)


def table_quotes():
    heads, tails = bernoulli_pmf(np.array([1, 0]), 0.7)
    yield rf"0.3^0 = {heads:.1f}$ and $p(0) = 0.7^0 \times 0.3^1 = {tails:.1f}$"
    for total, row in enumerate(dice_joint(2), start=2):
        yield f"| $X = {total}$ | {fraction(row[0])} | {fraction(row[1])} |"
    yield "add up to ${}$, ${}$ and ${}$".format(*map(fraction, marginal_x(dice_joint(2))))
    joint = dice_joint(6)
    p_x, conditional = marginal_x(joint), conditional_x_given_y(joint)
    yield f"$P(X = 9) = 4/36 = {fraction(p_x[7])}$"
    yield rf"P(X = 9 \mid Y = 4) = \frac{{1/36}}{{1/6}} = {fraction(conditional[7, 3])}"
    (unmoved,) = np.flatnonzero(np.isclose(conditional, p_x[:, None]).all(axis=1))
    yield f"Only {unmoved + 2} is unmoved, at ${fraction(p_x[unmoved])}$"
    yield f"$P(X = 9, Y = 5) = {fraction(joint[7, 4])}$"
    yield rf"1/9 \times 1/6 = {fraction(p_x[7] / 6)}$"
    yield rf"= {fraction(joint[0, 5])}$ although $P(X = 2) \, P(Y = 6) = {fraction(p_x[0] / 6)}$"
    die_and_coin = product_rule(np.full((6, 2), 1 / 6), np.full(2, 1 / 2))
    yield f"every cell is ${fraction(die_and_coin[0, 0])}$"
    square = np.array([[0, 1], [1, 0], [0, 1]]) / 3
    yield f"$P(U = 0, V = 0) = {fraction(square[1, 0])}$"
    yield f"P(V = 0) = {fraction(stats.contingency.expected_freq(square)[1, 0])}$"


def screening_quotes():
    prior, test = np.array([0.01, 0.99]), np.array([0.9, 0.05])
    joint, posterior = product_rule(test, prior), bayes_posterior(prior, test)
    for row in zip(prior, test, joint, posterior, strict=True):
        yield "| {:.2f} | {:.2f} | {:.4f} | {:.3f} |".format(*row)
    yield f"| {joint.sum():.4f} | 1 |"
    yield f"from {posterior[0]:.1%} to {bayes_posterior(prior, np.array([1, 0.05]))[0]:.1%}"
    yield f"lifts it to {bayes_posterior(prior, np.array([0.9, 0.01]))[0]:.1%}"
    yield f"two positives give {bayes_posterior(posterior, test)[0]:.1%}"
    yield f"and {1000 * joint[0]:.0f} of them test positive"
    yield f"about {round(1000 * joint[1], -1):.0f} test positive"
    yield f"removes about {990 * (0.05 - 0.01):.0f} false ones"


def density_quotes():
    peak, left, right = gaussian_pdf(np.array([0.1, 0.08, 0.12]), 0.1, 0.01)
    yield rf"{peak:.5f} \, e^{{-0.02}} = {left:.5f}$"
    yield rf"${right:.5f} \times 0.04 = {right * 0.04:.4f}$"
    for end in (0.08, 0.12):
        yield f"$F({end}) = {interval_probability(-np.inf, end, 0.1, 0.01):.5f}$"
    yield f"between them is {interval_probability(0.08, 0.12, 0.1, 0.01):.4f}"
    yield f"about {interval_probability(-1, 1, 0, 1):.2f} of any Gaussian"
    yield f"{gaussian_pdf(0.1, 0.1, 0.01 / 4):.2f} at its peak"
    mean, var = BELLS[0]
    yield f"a mean of {mean:.0f} mm and a standard deviation of {np.sqrt(var):.1f} mm"
    yield f"the density at the mean is {gaussian_pdf(mean, mean, var):.3f}"
    yield f"a density of {gaussian_pdf(0.19, 0.19, var / 1e6):.0f} at the mean"
    yield f"about {interval_probability(189.5, 190.5, mean, var):.3f} in millimetres"
    (by_hand,) = marginal_density(np.array([[0, 0.2, 0.6, 0]]), np.array([1, 1.5, 2, 2.5]))
    yield rf"\times 0.5 = {by_hand:.1f}$"


def penguin_quotes():
    yield f"flippers of {len(LENGTHS)} penguins"
    yield f"Two of their {len(LENGTHS) + 2} birds"
    for lengths, (mean, var) in zip(FLIPPERS, BELLS, strict=True):
        yield f"| {len(lengths)} | {mean} | {var} |"
    in_class = (FLIPPERS[1] >= 200) & (FLIPPERS[1] < 210)
    yield f"{in_class.mean():.3f} of Chinstraps"
    yield f"{in_class.sum()} of those {len(in_class)} have"
    areas = np.array([interval_probability(203.5, 204.5, *bell) for bell in BELLS])
    posterior = bayes_posterior(SHARES, areas)
    yield "only about {1:.2f}.** Adélie has {0:.2f} and Gentoo {2:.2f}".format(*posterior)
    yield f"a prior of {SHARES[1]:.2f}"
    elsewhere = bayes_posterior(np.array([0.9, 0.05, 0.05]), areas)
    yield "{:.2f} for Adélie, {:.2f} for Chinstrap and {:.2f} for Gentoo".format(*elsewhere)
    yield f"about {areas[1] / areas[0]:.0f} times as probable"


@pytest.mark.parametrize("quotes", [table_quotes, screening_quotes, density_quotes, penguin_quotes])
def test_the_prose_quotes_what_the_code_gives(quotes):
    text = prose(LESSON)
    assert [quote for quote in quotes() if quote not in text] == []


def test_what_the_prose_says_of_the_penguins_holds():
    assert (~MEASURED).sum() == 2
    assert 204 not in LENGTHS
    assert FLIPPERS[2].min() >= 200 > np.median(np.concatenate(FLIPPERS[:2]))


def test_the_parameters_typed_into_the_code_cells_are_the_datas():
    masses = PENGUINS["body_mass_g"][MEASURED][SPECIES == "Gentoo"] / 1000
    (length_var, cross), (_, mass_var) = np.cov(FLIPPERS[2], masses, ddof=0)
    notebook = SOURCES[LESSON].read_text(encoding="utf-8")
    assert f"species_bells = {BELLS}" in notebook
    assert f"{[len(lengths) for lengths in FLIPPERS]}) / {len(LENGTHS)}" in notebook
    assert f"[{BELLS[2][0]}, {masses.mean():.2f}]" in notebook
    assert f"[[{length_var:.1f}, {cross:.2f}], [{cross:.2f}, {mass_var:.3f}]]" in notebook
