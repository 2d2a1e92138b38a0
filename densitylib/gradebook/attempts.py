"""A student's attempts at an assignment, and the choice of the one that counts."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from nbgrader import api

from densitylib.common.errors import UserError
from densitylib.course.folder import Course
from densitylib.gradebook.attempt_store import (
    ATTEMPTS,
    AttemptEntry,
    AttemptStore,
    lateness_in,
    time_in,
)
from densitylib.gradebook.ledger import Ledger
from densitylib.gradebook.origins import NOWHERE, Origin, read_origins, save_origins
from densitylib.grading.intake.files import RECEIPTS, submitted_files


@dataclass(frozen=True)
class StoredAttempt:
    id: str  # the digest of its files, with a suffix if the same files were handed in before
    number: int  # from 1
    source: str  # such as "Canvas" or "found in submitted/"
    handed_in: datetime | None  # in UTC
    is_late: bool  # as the LMS flagged it
    files: tuple[str, ...]
    counts: bool
    folder: Path


class Attempts:
    """Hold `course.grading_lock()` to call `keep_submitted` or `choose`."""

    def __init__(self, course: Course, assignment_name: str, student: str) -> None:
        self.course, self.assignment, self.student = course, assignment_name, student

    def all(self) -> list[StoredAttempt]:
        """List them in order of arrival, with any work in submitted/ that is not yet stored."""
        store = self._open()
        return [
            StoredAttempt(
                entry.id,
                entry.number,
                entry.source,
                time_in(folder := store.path(entry)),
                (folder / "late.txt").exists(),
                tuple(name for name in submitted_files(folder) if name not in RECEIPTS),
                entry is store.current,
                folder,
            )
            for entry in store.entries
        ]

    def keep_submitted(self) -> None:
        """Store what submitted/ holds, if it is new."""
        # An unreadable file is the grader's to report. Nothing can displace it meanwhile.
        with suppress(PermissionError):
            self._open().save()

    def may_lack_its_time(self) -> bool:
        """Whether submitted/ says nothing of lateness, though a stored attempt does."""
        submitted = self.course.folder("submitted", self.assignment, self.student)
        stored = (self.course.root / ATTEMPTS / self.student / self.assignment).glob("[!.]*/")
        return not lateness_in(submitted) and any(map(lateness_in, stored))

    def choose(self, id: str) -> None:
        """Make an attempt the one that counts. No transaction of the gradebook may be open."""
        store = self._open()
        chosen = next((entry for entry in store.entries if entry.id == id), None)
        if chosen is None:
            raise UserError(f"{self.student} has no attempt {id!r} at {self.assignment}.")
        chosen.is_chosen = True
        with self.course.gradebook() as gradebook:
            origin = read_origins(gradebook, self.assignment).get(self.student, NOWHERE)
            origin = point_to(store, chosen, origin)
            store.save()
            save_origins(gradebook, self.assignment, {self.student: origin})

    def _open(self) -> AttemptStore:
        return AttemptStore(self.course, self.assignment, self.student)


def students_with_attempts(course: Course, assignment: str) -> list[str]:
    folders = (course.root / ATTEMPTS).glob("[!.]*/")
    stored = {folder.name for folder in folders if (folder / assignment).is_dir()}
    return sorted(stored.union(course.students(assignment)))


def point_to(store: AttemptStore, entry: AttemptEntry | None, origin: Origin) -> Origin:
    """Make `entry` count. Takes the student's origin in the gradebook, and returns its next."""
    if (old := store.current) and (old.origin is None or old.origin.address == origin.address):
        old.origin = origin
    store.current = entry
    if entry is None:
        return NOWHERE
    if entry.origin is None:
        return origin
    if entry.origin.address == origin.address != "":  # a sheet may have added an extension since
        return replace(origin, team=entry.origin.team)
    has_left_team = origin.team == entry.origin.team != "" and not origin.address
    return origin if has_left_team else entry.origin


def notice_of_marks(gradebook: api.Gradebook, assignment: str, students: Collection[str]) -> str:
    """What to say before these students' work is replaced, if a person has marked any of it."""
    if not (count := Ledger(gradebook, assignment).count_marked(students)):
        return ""
    return (
        f"Replacing {count:,} marked submission{'' if count == 1 else 's'}. "
        "Marks on unchanged answers stand, and no mark is lost."
    )
