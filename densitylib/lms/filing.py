"""Adding a download's attempts to one student's, and deciding which of them all counts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Literal

from densitylib.gradebook.attempt_store import AttemptEntry, AttemptStore, digests_of, time_in
from densitylib.gradebook.attempts import point_to
from densitylib.gradebook.origins import NOWHERE, Origin

Filed = Literal["new", "replaced", "restored", "updated", "unchanged", "older"]
LATE_NOTICE = "The LMS flagged this attempt as late.\n"


@dataclass(frozen=True)
class Arrival:
    """An attempt that has been unpacked, and is waiting to be filed."""

    folder: Path
    source: str
    origin: Origin
    sequence: int | None
    time: datetime | None  # in UTC
    is_late: bool | None
    is_forced: bool  # its download looks like another assignment's

    def corrections(self, folder: Path) -> dict[str, str | None]:
        """The receipts to write in `folder`, or with None to remove. What is not known stays."""
        receipts: dict[str, str | None] = {}
        if self.time and self.time != time_in(folder):
            receipts["timestamp.txt"] = f"{self.time:%Y-%m-%d %H:%M:%S.%f} UTC"
        if self.is_late is not None and self.is_late != (folder / "late.txt").exists():
            receipts["late.txt"] = LATE_NOTICE if self.is_late else None
        return receipts


class Filing:
    """Works out what a download means for one student. Nothing changes until `store.save()`.

    `is_misplaced` tells whether an attempt's folder came from another assignment's download.
    """

    def __init__(
        self, store: AttemptStore, origin: Origin, is_misplaced: Callable[[Path], bool]
    ) -> None:
        self.store, self.origin, self._is_misplaced = store, origin, is_misplaced
        self.before = store.current
        self.passed_over: AttemptEntry | None = None  # the download's latest, if another counts
        self.has_stale_time = False  # new files came with the time of other files
        self._known = list(store.entries)
        self._updated: set[AttemptEntry] = set()

    @property
    def is_replacing(self) -> bool:
        return self.before not in (None, self.store.current)

    @property
    def overrules_forced(self) -> bool:
        """Whether the work of a forced download is stored, and other work counts."""
        forced = [entry for entry in self.store.entries if entry.is_suspect]
        return bool(forced) and self.store.current not in forced

    def offer(self, arrivals: Sequence[Arrival], must_count: bool) -> Filed:
        """Take in a student's attempts from one download, the latest last."""
        *_, entry = map(self._take, arrivals)
        latest, before = arrivals[-1], self.before
        target = entry if must_count or not before else self._decide(latest, entry, before)
        self.origin = point_to(self.store, target, self.origin)
        is_taken = target is entry or self._is_version_of(target, latest, entry.digest)
        is_same_address = self.origin.address == latest.origin.address
        is_up_to_date = target.is_chosen and is_same_address and not self._later_than(latest)
        if is_taken or is_up_to_date or self.origin == NOWHERE:
            target.origin = self.origin = latest.origin
        self.passed_over = None if is_taken else entry
        if before is None:
            return "new"
        if target is not before:
            return "restored" if target in self._known else "replaced"
        if target in self._updated:
            return "updated"
        return "unchanged" if is_taken or is_up_to_date else "older"

    def withdraw(self) -> bool:
        """If a forced download's attempt counts, go back to what did before, or to nothing."""
        if not (self.before and self.before.is_suspect):
            return False
        earlier = [entry for entry in self.store.history if not entry.is_suspect]
        self.origin = point_to(self.store, earlier[-1] if earlier else None, self.origin)
        return True

    def _take(self, arrival: Arrival) -> AttemptEntry:
        """Find an arrival among the attempts, or add it."""
        for name, text in arrival.corrections(arrival.folder).items():
            (arrival.folder / name).write_text(text or "")
        digest, _ = digests = digests_of(arrival.folder)
        versions = [e for e in self._known if self._is_version_of(e, arrival, digest)]
        same_files = [e for e in self._known if e.digest == digest]
        if not versions and same_files and self._has_same_date(arrival):
            return same_files[-1]  # an old zip, with a worksheet that dates later work
        originals = [e for e in versions if e.digest == digest]
        # The original comes before any repair, unless the same files were handed in twice.
        is_repeat = not arrival.sequence and self.before in originals
        entry = self.before if is_repeat else next(iter(originals), None)
        is_corrected = bool(entry and arrival.corrections(self.store.path(entry)))
        for version in versions:
            if is_corrected or (arrival.sequence and not version.sequence):
                self._correct(version, arrival)
        if entry is None:
            entry = self.store.add(arrival.folder, arrival.source, digests)
            entry.lms, entry.sequence = arrival.origin.lms, arrival.sequence
            entry.is_forced = arrival.is_forced
        entry.is_forced &= arrival.is_forced
        entry.origin = entry.origin or arrival.origin
        return entry

    def _correct(self, entry: AttemptEntry, arrival: Arrival) -> None:
        if arrival.sequence:
            entry.lms, entry.sequence = arrival.origin.lms, arrival.sequence
        if receipts := arrival.corrections(self.store.path(entry)):
            self.store.set_receipts(entry, receipts)
            self._updated.add(entry)

    def _decide(self, arrival: Arrival, entry: AttemptEntry, current: AttemptEntry) -> AttemptEntry:
        """Choose between the download's latest attempt, the one that counts, and earlier ones."""
        if entry is current or self._is_version_of(current, arrival, entry.digest):
            return current
        versions = [e for e in self._known if self._is_version_of(e, arrival, entry.digest)]
        is_new = not versions and entry not in self._known
        has_moved = self.origin.team not in ("", arrival.origin.team)
        later = self._later_than(arrival)
        if not arrival.is_forced:
            # Another assignment's work is not a later attempt at this one.
            later = [e for e in later if not e.is_suspect]
            later = [e for e in later if current.is_chosen or not self._is_wrong(e)]
        if is_new and not later:
            self.has_stale_time = bool(arrival.time) and self._has_same_date(arrival)
            # One upload to Canvas, which an earlier release filed under other names.
            is_same_upload = not arrival.time and self._has_same_date(arrival)
            return current if is_same_upload and current.is_chosen else entry
        if current.is_chosen:
            return current
        if not arrival.is_forced and self._is_wrong(current):
            counted = reversed([*versions, *self.store.history])
            last = next((e for e in counted if e is entry or not self._is_wrong(e)), entry)
            return last if last.is_chosen or self._order(arrival, last) <= 0 else entry
        return entry if not later and (has_moved or self._order(arrival, current) > 0) else current

    def _is_wrong(self, entry: AttemptEntry) -> bool:
        """Whether it seems to be work for something else, and no person has said otherwise."""
        if entry.is_chosen:
            return False
        return entry.is_forced or self._is_misplaced(self.store.path(entry))

    def _is_version_of(self, entry: AttemptEntry, arrival: Arrival, digest: str) -> bool:
        """Whether an attempt is this very arrival, or a repair of it."""
        return entry.arrived_as == digest and not self._order(arrival, entry)

    def _has_same_date(self, arrival: Arrival) -> bool:
        dates = {(entry.lms, entry.sequence) for entry in self._known if entry.sequence}
        return (arrival.origin.lms, arrival.sequence) in dates

    def _later_than(self, arrival: Arrival) -> list[AttemptEntry]:
        """The attempts that are known to be later, but for those of a group that they have left."""
        return [
            entry
            for entry in self._known
            if self._order(arrival, entry) < 0
            and (entry.origin or NOWHERE).team in ("", arrival.origin.team)
        ]

    def _order(self, arrival: Arrival, entry: AttemptEntry) -> float:
        """Positive if the arrival is the later, negative if the earlier, and otherwise 0."""
        if arrival.sequence and entry.sequence and arrival.origin.lms == entry.lms:
            return arrival.sequence - entry.sequence
        if arrival.time and (time := time_in(self.store.path(entry))):
            return (arrival.time - time).total_seconds()
        return 0
