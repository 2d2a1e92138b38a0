from datetime import datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from densitylib.common.errors import UserError
from densitylib.course.settings import LatePolicy
from densitylib.gradebook.lateness import Deadline, read_deadline
from tests.lms.classes import COIN, award, collect, densitylib, fill, settings
from tests.scenarios.courses import standing_of

POLICY = '[deadlines]\ntimezone = "America/New_York"\npercent_per_day = 10\n'
OWN = f"{POLICY}[deadlines.{COIN}]\n"
DUE = datetime(2026, 10, 13, 3, 59)  # 23:59 in New York, the day before


def deadline(course, text):
    settings(course, text)
    with course.gradebook() as gradebook:
        return read_deadline(course, gradebook, COIN)


@pytest.mark.parametrize(
    ("minutes", "share"),
    [(-1, 0), (15, 0), (16, 0.1), (24 * 60 + 15, 0.1), (24 * 60 + 16, 0.2), (10**6, 0.5)],
)
def test_each_day_begun_after_the_grace_period_costs_its_share(minutes, share):
    policy = Deadline(
        COIN, due=DUE, policy=LatePolicy(percent_per_day=10, max_percent=50, grace_minutes=15)
    )
    assert policy.judge("ann", DUE + timedelta(minutes=minutes)).share == share


@given(st.integers(-(10**6), 10**7), st.integers(0, 10**6), st.floats(0, 100))
def test_later_never_costs_less_and_an_extension_is_the_same_as_earlier(seconds, more, percent):
    time, delay = DUE + timedelta(seconds=seconds), timedelta(seconds=more)
    policy = Deadline(
        COIN, due=DUE, policy=LatePolicy(percent_per_day=percent), extensions={"bo": DUE + delay}
    )
    share = policy.judge("ann", time).share
    assert 0 <= share <= policy.judge("ann", time + delay).share <= 1
    assert policy.judge("bo", time + delay).share == share


@pytest.mark.parametrize(
    "due", ['"2026-10-12 23:59"', "2026-10-12T23:59:00", "2026-10-13T05:59:00+02:00"]
)
def test_a_due_date_has_a_time_zone(course, due):
    assert deadline(course, f"{OWN}due = {due}").due == DUE


def test_the_end_of_summer_time_costs_no_day(course):
    policy = deadline(course, f"{OWN}due = 2026-10-31\nextensions.bo = 1")
    sunday_night = datetime(2026, 11, 2, 4, 30)  # 24.5 hours later, and still Sunday
    assert policy.judge("ann", sunday_night).sentence == "It was 1 day late."
    assert policy.judge("bo", sunday_night).share == 0


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f'[deadlines.{COIN}]\ndue = "2026-10-12 23:59"', "no time zone"),
        ('[deadlines]\ntimezone = "Eastern"', "is no time zone"),
        ("[deadlines]\npercent_per_day = 110", "from 0 to 100"),
        ("[deadlines.coin]\ndue = 2026-10-12", "has no 'coin'"),
        (OWN + 'due = "10/12/2026"', "Write it like"),
        (OWN + "extensions.ann = 2", "needs a due date"),
        (OWN + "due = 2026-10-12\nextensions.ann = 2025-10-15", "before the due date"),
        (OWN + "due = 2026-10-12\nextensions.a.b = 2", "in quotes"),
        (OWN + 'waived = "ann"', "waived must be a list"),
    ],
)
def test_a_mistaken_setting_is_named(course, text, message):
    with pytest.raises(UserError, match=message):
        deadline(course, text)


def test_nbgraders_own_dates_count_unless_they_conflict(course):
    award(course, {"ann": 80})
    with course.gradebook() as gradebook:
        gradebook.update_or_create_assignment(COIN, duedate=DUE)
        gradebook.update_or_create_submission(COIN, "ann", timestamp=DUE + timedelta(hours=60))
        gradebook.grant_extension(COIN, "ann", days=1)
    settings(course, POLICY)
    assert standing_of(course, COIN)["ann"].score == 60
    for text, message in (("due = 2026-10-20", "two due"), ("extensions.ann = 2", "two extens")):
        settings(course, OWN + text)
        with pytest.raises(UserError, match=message):
            standing_of(course, COIN)


def test_a_late_flag_is_shown_and_holds_the_grade_only_under_a_policy(course):
    collect({"ann_LATE_1_10_coin.ipynb": "work"})
    award(course, {"ann-1": 80})
    sheet = f"Student,ID,{COIN} (5)\nPoints Possible,,10\nAnn,1,"
    for text, grade, is_unknown in (
        ("", "8.00", True),
        (POLICY, "", True),
        (OWN + 'waived = ["ann-1"]', "8.00", False),
    ):
        settings(course, text)
        filled, printed = fill(sheet)
        standing = standing_of(course, COIN)["ann-1"]
        assert (filled, standing.penalty) == (sheet + grade, 0)
        assert standing.lateness_unknown == ("flagged as late, with no time" in printed)
        assert standing.lateness_unknown == is_unknown


def test_a_mistyped_student_and_untimed_work_are_pointed_out(course):
    award(course, {"ann": 80})
    settings(course, OWN + "due = 2026-10-12\nextensions.anne = 2")
    printed = densitylib("export", "--to", "grades.csv")
    assert "names 'anne', who is not in the gradebook" in printed
    assert "1 with no time of handing in, such as ann," in printed
