"""What is read, what is true, and what reaches a milestone."""

import re
from pathlib import Path

import pytest

from densitykit.derivations import display
from densitykit.derivations.answers import read_answer
from densitykit.derivations.judge import check
from densitylib.pages.markdown import markdown
from tests.scenarios.derivations import stock, worlds

BLOCKS = Path(__file__).with_name("lines.txt").read_text(encoding="utf-8").split("\n== ")[1:]
MARKS = {" ✗": "false", " ?": "unreadable", " ~": "comment"}


@pytest.mark.parametrize("kind", ["visible", "hidden"])
@pytest.mark.parametrize("block", BLOCKS, ids=lambda block: block.split()[0])
def test_each_line_gets_its_verdict_in_the_notebook_and_in_grading(block, kind):
    heading, *lines = block.splitlines()
    name, reached = heading.split()
    text = "\n".join(line[:-2] if line[-2:] in MARKS else line for line in lines)
    checked = check(text, worlds(name, kind))
    found = {lines[line.number - 1]: line.status for line in checked.lines}
    assert found == {line: MARKS.get(line[-2:], "true") for line in found}
    assert all(line in found for line in lines if line[-2:] in MARKS)
    assert checked.reached == [digit == "1" for digit in reached]
    assert checked.faults or "\\" not in markdown(display.table(checked))


@pytest.mark.parametrize(
    ("name", "line", "message"),
    [
        ("coin_peak", "ℓ' = n_T/(1-θ) - n_H/θ", "opposite signs"),
        ("coin_peak", "ℓ' = n_H/θ - n_T/(1-thetta)", "unreadable.*At “thetta"),
        ("gaussian_peak", "∂ℓ/∂μ = Σ(x_i - μ)/(2σ²)", "off by a factor of 2"),
        ("gaussian_peak", "μ̂ = Σ x_i", "At the peak.*off by a factor of n"),
        ("gaussian_peak", "∂ℓ/∂μ = Σ(x_i - μ)/w", "At “w”.* has n, x_i, μ, σ. "),
        ("histogram_area", "A = Σ c_j/(n h_j)", r"n = \d+, "),
        ("binomial_peak", "ℓ = Σ x_i log θ + Σ (N - x_i) log(1 - θ)", r"\+ const"),
    ],
)
def test_a_message_says_what_is_wrong(name, line, message):
    assert re.search(message, display.faults(check(line, worlds(name))))


@pytest.mark.parametrize(
    ("text", "may_deserve_more"),
    [
        ("ℓ' = n_H/θ - n_T/(1-θ)\nNext I would solve for θ.", False),
        ("θ̂ = n_H/n\nℓ'' = 1/θ", False),
        ("estimate = n_H/n", True),
        ("θ̂ = the share of heads", True),
        ("θ̂ = n_H/n  # since ℓ' = n_H/θ - n_T/(1-θ)", True),
        ("θ̂ = n_H/n, from the slope (n_H - n θ)/θ", True),
    ],
)
def test_a_milestone_is_not_lost_to_maths_that_went_untested(text, may_deserve_more):
    assert check(text, worlds("coin_peak")).may_deserve_more == may_deserve_more


@pytest.mark.parametrize(
    ("name", "text", "may_deserve_more"),
    [
        ("coin_peak", "θ(1-θ) ℓ'(θ) = n_H - nθ", True),
        ("coin_peak", "θ(1-θ) ℓ'(θ) = 0", False),
        ("histogram_area", "A = Σ h_j c_j/(n h_j)\nnA = Σ c_j\nA = 1", True),
        ("weights_peak", "∂L/∂γ_j = n_j/γ_j - λ\nλ = n\nγ̂_j = n_j/λ", True),
        ("weights_peak", "∂L/∂γ_j = n_j/γ_j - λ\nγ̂_j = n_j/λ", False),
    ],
)
def test_a_milestone_that_is_one_substitution_away_goes_to_a_person(name, text, may_deserve_more):
    checked = check(text, worlds(name))
    assert not checked.faults and not all(checked.reached)
    assert checked.may_deserve_more == may_deserve_more


@pytest.mark.parametrize(
    ("line", "has_brackets"),
    [("sum_i x_i - mu = 0", True), ("0 = sum_i x_i - mu", True), ("sum_i x_i - n mu = 0", False)],
)
def test_a_line_is_shown_in_the_reading_that_made_it_true(line, has_brackets):
    checked = check(line, worlds("gaussian_peak"))
    assert not checked.faults and (r"\left[" in display.table(checked)) == has_brackets


def test_an_estimates_square_goes_to_a_person_as_it_leaves_the_sign_open():
    checked = check("mu_hat^2 = xbar^2", worlds("gaussian_peak"))
    assert not checked.faults and not any(checked.reached) and checked.may_deserve_more


def test_the_numbers_in_a_message_are_right():
    message = display.faults(check("ℓ' = n_H/θ + n_T/(1-θ)", worlds("coin_peak")))
    heads, tails, theta, left, right = (
        float(re.search(rf"{name} (−?[\d.]*\d)", message)[1].replace("−", "-"))
        for name in ("n_H =", "n_T =", "θ =", "left side is", "right is")
    )
    assert left == pytest.approx(heads / theta - tails / (1 - theta), rel=1e-3)
    assert right == pytest.approx(heads / theta + tails / (1 - theta), rel=1e-3)


def test_the_grader_has_other_worlds():
    for name in stock():
        assert worlds(name).points.tobytes() != worlds(name, "hidden").points.tobytes()


def test_a_students_text_stays_text():
    text = "<img src=x onerror=f()> $\\href{x}{y}$ [a](http://b) | c\nθ = `<b>` # <i>**d**</i> $e$"
    table = display.table(check(text, worlds("coin_peak")))
    assert not re.search(r"<(img|a|i|strong)\b", markdown(table)) and "\\href" not in table
    assert all(row.count("|") == 4 for row in table.splitlines())


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("# Your answer goes here.\n(B)", "abc", "b"),
        ("c) because it rises", "abc", "c"),
        ("a or b", "abc", None),
        ("a, b", "abc", None),
        ("a\nb", "abc", None),
        ("d", "abc", None),
        ("$\\frac{1}{4}$", "", 0.25),
        ("slope = 25%", "", 0.25),
        (".25", "", 0.25),
        ("-2.5e-1.", "", -0.25),
        ("2 5", "", None),
        ("1,5", "", None),
        ("9^9^9^9", "", None),
        ("", "", None),
    ],
)
def test_a_short_answer_is_read_or_refused(text, options, expected):
    assert read_answer(text, options) == expected
