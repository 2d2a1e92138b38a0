"""The place that `check()` marks is the one in feedback, on Gradescope and in the class report."""

import pytest
from bs4 import BeautifulSoup

from densitykit.checking.records import Place, Slip
from densitylib.gradescope.results import as_results
from densitylib.pages.feedback import write_feedback
from densitylib.pages.report import write_report
from densityworker.messages import Searched
from tests.scenarios.courses import grade, hand_in, solved, standing_of
from tests.scenarios.wrong_answers import checked, marked_texts, notebook_with

COIN = "02-coin-mle"
WRONG = """
def coin_mle(flips):
    h, t = flips.sum(), (flips == 0).sum()
    return h / h + t  # <b>the share</b>
"""


def test_every_page_marks_what_the_check_marks(course):
    for student in ("a", "b"):
        hand_in(course, COIN, student, solved(course, COIN, coin_mle=WRONG))
    grade(course, COIN)
    failure = checked(notebook_with(COIN, WRONG), "coin_mle")
    write_feedback(course, course.assignment(COIN))
    (path,) = course.folder("feedback", COIN, "a").glob("*.html")
    page = BeautifulSoup(path.read_text(), "html.parser")
    assert (
        [mark.text for mark in page.select("pre mark")] == marked_texts(failure) == ["h /", "+ t"]
    )
    assert f"Line {failure.line}, in coin_mle" in page.text and not page.select("pre b")

    quoted = str(failure).split("\n\n")[1]
    results = as_results(standing_of(course, COIN)["a"].result, "visible")
    assert any(quoted in test["output"] for test in results["tests"])
    assert "A slip (grouping)" in write_report(course, course.assignment(COIN)).read_text()


@pytest.mark.parametrize("helper", ["flips.sum() + 1", "np.log(flips.size)"])
def test_a_right_function_over_a_wrong_exercise_has_nothing_marked(judge, shared_course, helper):
    wrong = f"def coin_log_likelihood(theta, flips):\n    return theta * ({helper})"
    items = judge(solved(shared_course, COIN, coin_log_likelihood=wrong)).result.items
    assert [
        item.exercise for item in items if item.points != item.max_points and item.exercise
    ] == ["coin_log_likelihood"]
    assert not next(item for item in items if item.exercise == "coin_grid_mle").slip


def test_what_a_worker_says_of_a_slip_is_cut_to_size():
    place = Place(1, "\ud800" * 10**5, 0, 1, "f" * 10**5)
    slip = Searched(
        Slip((place,) * 1000, ("no such kind", "sign"), "one", ("x" * 10**5,) * 99)
    ).slip
    assert slip.kinds == ("sign",) and len(repr(slip).encode()) < 30_000
