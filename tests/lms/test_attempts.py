"""Every attempt is kept, and the one that counts can be chosen."""

import pytest

from densitylib.errors import UserError
from densitylib.gradebook.attempts import Attempts
from scenarios.courses import hand_in
from tests.lms.classes import COIN, tree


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
