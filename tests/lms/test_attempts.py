"""Every attempt is kept, and the one that counts can be chosen."""

import itertools
import json
import os
import shutil
from datetime import datetime
from pathlib import Path

import pytest

from densitylib.common.errors import UserError
from densitylib.gradebook.attempt_store import digests_of
from densitylib.gradebook.attempts import Attempts
from densitylib.gradebook.origins import read_origins
from densitylib.lms import collect as collecting
from tests.lms.classes import (
    COIN,
    award,
    collect,
    densitylib,
    moodle,
    settings,
    tree,
    worksheet,
    zipped,
)
from tests.scenarios.courses import grade, hand_in, mark, solved, standing_of
from tests.scenarios.marking import QUESTION

ANN = "ann-1"


def canvas(upload, text, late=""):
    return {f"ann{late}_1_{upload}_hw.ipynb": text}


def on(day):
    return worksheet((1, "Ann", "a@example.org", f"Monday, {day} October 2026, 1:05 PM"))


def counting(student=ANN):
    return Path(f"submitted/{student}/{COIN}/hw.ipynb").read_text()


def stored(course, student=ANN):
    return [tree(each.folder)["hw.ipynb"] for each in Attempts(course, COIN, student).all()]


def use(number, student=ANN):
    return densitylib("attempts", COIN, student, "--use", number)


def state(course):
    with course.gradebook() as gradebook:
        return tree("submitted"), read_origins(gradebook, COIN)


def test_work_put_in_submitted_is_stored_before_anything_displaces_it(course):
    attempts = Attempts(course, COIN, "ann")
    assert attempts.all() == []
    hand_in(course, COIN, "ann", b"first", "hw.ipynb")
    hand_in(course, COIN, "ann", b"2026-10-12 09:00:00 UTC", "timestamp.txt")
    before, (first,) = tree("submitted"), attempts.all()
    assert not (course.root / "attempts").exists()
    attempts.keep_submitted()
    hand_in(course, COIN, "ann", b"clutter", ".ipynb_checkpoints/hw.ipynb")
    assert [each.id for each in attempts.all()] == [first.id]
    hand_in(course, COIN, "ann", b"never graded", "feedback/notes.txt")

    attempts.choose(first.id)

    assert tree("submitted") == before
    one, two = attempts.all()
    assert (one.number, one.counts, one.files, one.handed_in.day) == (1, True, ("hw.ipynb",), 12)
    assert (two.number, two.counts) == (2, False)
    assert tree(two.folder)["feedback/notes.txt"] == "never graded"
    with pytest.raises(UserError, match="no attempt"):
        attempts.choose("unknown")


def test_a_choice_brings_back_the_flag_and_address_and_lasts_until_later_work(course):
    collect(canvas(10, "first"))
    first = state(course)
    collect(canvas(30, "second", "_LATE"))
    second, kept = state(course), tree("attempts")

    printed = use(1)

    assert state(course) == first
    assert "Attempt 1 (counts): Canvas\n  hw.ipynb in attempts/" in printed
    assert "Attempt 2: Canvas, flagged late" in printed
    assert "ann-1: attempt 2\nTo choose" in collect(canvas(30, "second", "_LATE"))
    assert "1 older" in collect(canvas(20, "between"))
    assert state(course) == first
    use(2)
    assert state(course) == second
    use(1)
    assert "1 replaced" in collect(canvas(40, "third"))
    assert "1 restored" in collect(canvas(10, "first"), "--replace")
    assert (state(course), stored(course)) == (first, ["first", "second", "between", "third"])
    assert all(tree("attempts")[n] == text for n, text in kept.items() if "record" not in n)


def test_what_is_not_there_is_named(course):
    collect(canvas(10, "first"))
    with pytest.raises(UserError, match="These do: ann-1"):
        densitylib("attempts", COIN, "Ann")
    with pytest.raises(UserError, match="no attempt 2"):
        use(2)


def test_an_old_undated_download_reverts_nobody(course):
    for version in "121":
        printed = collect({moodle("Ann", 1, "hw.ipynb"): version})
    assert (counting("ann"), stored(course, "ann")) == ("2", ["1", "2"])
    assert "ann: attempt 1" in printed and f"attempts {COIN} STUDENT --use N" in printed


def test_earlier_files_handed_in_again_are_a_new_attempt(course):
    for upload, text, late in [(10, "a", ""), (20, "b", ""), (30, "a", "_LATE")]:
        collect(canvas(upload, text, late))
    attempts = Attempts(course, COIN, ANN).all()
    assert [(a.counts, a.is_late) for a in attempts] == [(0, 0), (0, 0), (1, 1)]
    assert len({attempt.id for attempt in attempts}) == 3


def test_moodles_worksheet_tells_a_resubmission_from_an_old_zip(course):
    settings(course, '[deadlines]\ntimezone = "UTC"')
    a, b = ({moodle("Ann", 1, "hw.ipynb"): text} for text in "ab")
    collect(a, *on(5))
    collect(b, *on(12))
    assert "1 older" in collect(a, *on(12))
    assert "1 replaced" in collect(a, *on(19))
    assert [each.handed_in.day for each in Attempts(course, COIN, "ann").all()] == [5, 12, 19]


def test_a_repair_outlasts_its_download_and_gets_its_time(course):
    settings(course, '[deadlines]\ntimezone = "UTC"')
    collect(files := {moodle("Ann", 1, "hw.ipynb"): "broken"})
    hand_in(course, COIN, "ann", b"repaired", "hw.ipynb")
    assert "1 updated" in collect(files, *on(12))
    assert "1 unchanged" in collect(files, *on(12))
    original, repair = Attempts(course, COIN, "ann").all()
    assert original.handed_in == repair.handed_in == datetime(2026, 10, 12, 13, 5)
    assert (counting("ann"), repair.source) == ("repaired", "found in submitted/")


@pytest.mark.slow
@pytest.mark.parametrize("is_flagged", [False, True])
def test_a_notebook_put_into_an_emptied_folder_keeps_the_penalty(course, is_flagged):
    policy = 'timezone = "UTC"\npercent_per_day = 10\ndays_if_flagged = 2'
    settings(course, f'[deadlines]\n{policy}\n[deadlines.{COIN}]\ndue = "2026-10-11 12:00"')
    late = canvas(5, "broken", "_LATE") if is_flagged else {moodle("Ann", 1, "hw.ipynb"): "broken"}
    sheet = () if is_flagged else on(12)
    collect(late, *sheet)
    (student,) = course.students(COIN)
    shutil.rmtree(course.folder("submitted", COIN, student))
    hand_in(course, COIN, student, solved(course, COIN))

    assert grade(course, COIN).graded == [student]

    standing = standing_of(course, COIN)[student]
    assert (standing.status, standing.raw_score, standing.penalty) == ("graded", 84, 20)
    assert "1 unchanged" in collect(late, *sheet)
    assert grade(course, COIN).graded == []


def test_damage_to_the_store_loses_nothing_that_submitted_still_has(course):
    collect(canvas(10, "first"))
    (Attempts(course, COIN, ANN).all()[0].folder / "hw.ipynb").write_text("damaged")
    collect(canvas(20, "second"))
    assert sorted(stored(course)) == ["damaged", "first", "second"]
    (record := Path("attempts", ANN, COIN, "record.json")).write_text("{")
    with pytest.raises(UserError, match="is damaged"):
        collect(canvas(30, "third"))
    record.unlink()
    assert (counting(), sorted(stored(course))) == ("second", ["damaged", "first", "second"])


def test_marked_work_is_counted_before_it_is_replaced(course):
    def download(version):
        return {f"s_{n}_{version}{n}_hw.ipynb": version for n in (1, 2, 3)}

    collect(download("1"))
    award(course, dict.fromkeys(["s-1", "s-2", "s-3"], 0))
    mark(course, COIN, "s-1", QUESTION, 0)
    mark(course, COIN, "s-2", QUESTION, None, "See me.")
    assert "marked" not in collect(download("1"))
    Path("next.zip").write_bytes(zipped(download("2")))
    heard = []

    def announce(notice):
        heard.append((notice, counting("s-1")))

    collecting.collect(course, course.assignment(COIN), Path("next.zip"), announce=announce)

    ((notice, then),) = heard
    assert notice.startswith("Replacing 2 marked submissions. Marks on unchanged") and then == "1"
    assert use(1, "s-1").startswith("Replacing 1 marked submission. ")
    assert "marked" not in use(1, "s-1") + use(1, "s-3")


def test_an_interruption_at_any_rename_loses_nothing(course, monkeypatch, tmp_path):
    collect(canvas(10, "first"))
    hand_in(course, COIN, ANN, b"repaired", "hw.ipynb")
    start = shutil.copytree(course.root, tmp_path / "start")
    collect(canvas(20, "second"))
    finished = state(course)

    def failing(rename, step):
        def call(*arguments, **options):
            if next(calls) == step:
                raise KeyboardInterrupt
            return rename(*arguments, **options)

        return call

    for step in itertools.count():
        for name in ("attempts", "submitted"):
            shutil.rmtree(name)
            shutil.copytree(start / name, name)
        shutil.copy(start / "gradebook.db", ".")
        with monkeypatch.context() as patch:
            calls = itertools.count()
            patch.setattr(os, "rename", failing(os.rename, step))
            patch.setattr(os, "replace", failing(os.replace, step))
            if "Collected" in collect(canvas(20, "second")):
                break
        Attempts(course, COIN, ANN).keep_submitted()
        assert counting() in ("repaired", "second")
        collect(canvas(20, "second"))
        assert (state(course), stored(course)) == (finished, ["first", "repaired", "second"])
    assert step >= 5


def test_the_folders_of_earlier_releases_are_listed_and_can_be_chosen(course):
    """They kept only displaced attempts, under the digest that each had before any repair."""

    def digest(text):
        return digests_of(hand_in(course, COIN, ANN, text.encode(), "hw.ipynb").parent)[0]

    assert digest("first") == "7e704bd0967ac8bb"
    shutil.rmtree("submitted")
    collect(canvas(30, "third"))
    shutil.rmtree(shelf := Path("attempts", ANN, COIN))
    for name, text in [("undated", "by hand"), ("9", "first"), ("10", "second")]:
        (folder := shelf / f"{name}-{digest(text)}").mkdir(parents=True)
        (folder / "hw.ipynb").write_text(text)
    latest = {"digest": digest("third"), "lms": "Canvas", "sequence": 30}
    (shelf / "latest.json").write_text(json.dumps(latest))
    hand_in(course, COIN, ANN, b"repaired", "hw.ipynb")
    before = tree("attempts")

    assert stored(course) == ["by hand", "first", "second", "repaired"]
    assert tree("attempts") == before
    assert "1 unchanged" in collect(canvas(30, "third"))
    assert "1 older" in collect(canvas(10, "second"))
    use(2)
    assert counting() == "first"
    assert stored(course) == ["by hand", "first", "second", "repaired", "third"]
    assert before.items() <= tree("attempts").items()
