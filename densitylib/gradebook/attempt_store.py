"""One student's attempts at one assignment on disk: a folder for each, and a record of them all.

submitted/ holds a copy of the one that counts. An interruption loses nothing, because whatever
is there is stored first, and each later step is a rename that the next `save` can finish.
"""

import hashlib
import os
import re
import shutil
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from nbgrader.utils import parse_utc
from pydantic import TypeAdapter, ValidationError

from densitylib.common.errors import UserError
from densitylib.common.files import file_digest, write_whole
from densitylib.course.folder import Course
from densitylib.gradebook.origins import Origin
from densitylib.grading.intake.files import RECEIPTS, submitted_files

ATTEMPTS = "attempts"
RECORD = "record.json"
FORMAT = 1
BLACKBOARD_RECEIPT = "blackboard-receipt.txt"  # which changes when a grade is entered
NOT_THE_STUDENTS = {*RECEIPTS, BLACKBOARD_RECEIPT}
LATENESS = ("timestamp.txt", "late.txt")  # the receipts that a penalty rests on
CLUTTER = {".ipynb_checkpoints", "__pycache__", ".DS_Store"}
IN_SUBMITTED, IN_ATTEMPTS = "found in submitted/", "found in attempts/"
# Earlier releases kept only displaced attempts, and described the one in submitted/ in a file.
OLD_FOLDER = re.compile(r"(?:(?P<sequence>\d+)|undated)-(?P<digest>[0-9a-f]{16})(?:-\d+)?")
OLD_RECORD = "latest.json"


@dataclass(eq=False)
class AttemptEntry:
    """What the record says of one attempt. Its time and late flag are receipts in its folder."""

    id: str
    number: int
    folder: str
    source: str
    digest: str  # of the student's own files
    fingerprint: str  # of all that the folder holds
    arrived_as: str  # the digest of the files as they were collected, before any repair
    lms: str = ""
    sequence: int | None = None  # larger for a later attempt in that LMS
    origin: Origin | None = None  # None if it is not known
    is_chosen: bool = False  # a person put it in submitted/, or chose it
    is_forced: bool = False  # its download looked like another assignment's

    @property
    def is_suspect(self) -> bool:
        return self.is_forced and not self.is_chosen


@dataclass
class AttemptRecord:
    format: int = FORMAT
    attempts: list[AttemptEntry] = field(default_factory=list)
    history: list[str] = field(default_factory=list)  # the ids that have counted, the present last


@dataclass
class OldRecord:
    digest: str
    lms: str = ""
    sequence: int | None = None


RECORD_JSON, OLD_RECORD_JSON = TypeAdapter(AttemptRecord), TypeAdapter(OldRecord)


class AttemptStore:
    """Changes are made in memory, and only `save` writes. Hold the grading lock for that."""

    def __init__(self, course: Course, assignment: str, student: str) -> None:
        self.submitted = course.folder("submitted", assignment, student)
        self.folder = course.root / ATTEMPTS / student / assignment
        self._unstored: dict[AttemptEntry, Path] = {}
        self._receipts: dict[AttemptEntry, dict[str, str | None]] = {}
        self._record = _read_record(self.folder)
        self._saved = RECORD_JSON.dump_json(self._record, indent=1)
        self._last_number = max((entry.number for entry in self._record.attempts), default=0)
        on_disk = {path.name: path for path in self.folder.glob("[!.]*/")}
        self.entries = [entry for entry in self._record.attempts if on_disk.pop(entry.folder, None)]
        self._record.attempts = self.entries
        old = None if self._last_number else _read_old_record(self.folder)
        self._adopt(list(on_disk.values()), old.lms if old else "")
        last = self.history[-1] if self.history else None
        self._was_interrupted = last is not None and self._incoming(last).exists()
        self._in_submitted = self._recognise_submitted(last, old)
        self.current = last if self._was_interrupted else self._in_submitted

    @property
    def history(self) -> list[AttemptEntry]:
        """The attempts that have counted, in that order."""
        by_id = {entry.id: entry for entry in self.entries}
        return [by_id[each] for each in self._record.history if each in by_id]

    def path(self, entry: AttemptEntry) -> Path:
        """Where an attempt's files are now."""
        return self._unstored.get(entry) or self.folder / entry.folder

    def add(self, files: Path, source: str, digests: tuple[str, str] | None = None) -> AttemptEntry:
        """Take in a folder. `save` moves it into the store, or copies it if it is in submitted/."""
        digest, fingerprint = digests or digests_of(files)
        number = self._last_number = self._last_number + 1
        is_repeat = any(entry.id == digest for entry in self.entries)
        id = f"{digest}-{number}" if is_repeat else digest
        entry = AttemptEntry(
            id, number, f"attempt-{number}-{digest}", source, digest, fingerprint, digest
        )
        self.entries.append(entry)
        self._unstored[entry] = files
        return entry

    def set_receipts(self, entry: AttemptEntry, receipts: dict[str, str | None]) -> None:
        """Correct an attempt's receipts, by name. None removes one."""
        if receipts:
            self._receipts[entry] = receipts

    def save(self) -> None:
        """Store what is new, and bring submitted/ into line with `current`."""
        current, there = self.current, self._in_submitted
        is_moving = current is not there or current in self._receipts or self._was_interrupted
        if there and is_moving and digests_of(self.path(there))[1] != there.fingerprint:
            self.add(self.submitted, IN_SUBMITTED)  # someone has damaged the stored copy
            there.fingerprint = digests_of(self.path(there))[1]
        for entry, files in self._unstored.items():
            if files == self.submitted:
                _remove(copy := self.folder / ".copying")
                _copy(files, copy)
                self._unstored[entry] = copy
        if is_moving and current:
            self._incoming(current).mkdir(parents=True, exist_ok=True)
        self._write_receipts()
        for entry in filter(None, (there, current)):
            if self._record.history[-1:] != [entry.id]:
                self._record.history.append(entry.id)
        # The record goes first. An entry with no folder is ignored, and so is collected again.
        if (content := RECORD_JSON.dump_json(self._record, indent=1)) != self._saved:
            write_whole(self.folder / RECORD, content)
            self._saved = content
        for entry in list(self._unstored):
            shutil.move(self._unstored.pop(entry), self.folder / entry.folder)
        if is_moving:
            self._install()

    def _adopt(self, folders: list[Path], lms: str) -> None:
        """Take in, where they lie, the folders that the record does not name."""

        def order(folder: Path) -> tuple[int, float, str]:
            number = re.match(r"(?:attempt-)?(\d+)-", folder.name)
            return int(number[1]) if number else 0, folder.stat().st_mtime, folder.name

        for folder in sorted(folders, key=order):
            entry = self.add(folder, IN_ATTEMPTS)
            entry.folder = self._unstored.pop(entry).name
            if named := OLD_FOLDER.fullmatch(folder.name):
                entry.arrived_as = named["digest"]
                if named["sequence"] and lms:
                    entry.source, entry.lms, entry.sequence = lms, lms, int(named["sequence"])

    def _recognise_submitted(
        self, last: AttemptEntry | None, old: OldRecord | None
    ) -> AttemptEntry | None:
        """The attempt that submitted/ holds, which is added if it is new."""
        if not self.submitted.is_dir():
            return None
        digest, fingerprint = digests = digests_of(self.submitted)
        if last and last.fingerprint == fingerprint:
            return last
        same = [entry for entry in self.entries if entry.fingerprint == fingerprint]
        if same and not old:
            same[-1].is_chosen |= not self._was_interrupted
            return same[-1]
        entry = self.add(self.submitted, IN_SUBMITTED, digests)
        entry.is_chosen = not (old and old.digest == digest)
        if old:
            entry.arrived_as, entry.lms, entry.sequence = old.digest, old.lms, old.sequence
            entry.source = IN_SUBMITTED if entry.is_chosen else old.lms
        elif last:
            entry.origin = last.origin
            # Whoever empties the folder for an e-mailed notebook does not mean to lift a penalty.
            kept = [] if lateness_in(self.submitted) else lateness_in(self.path(last))
            self.set_receipts(entry, {path.name: path.read_text(errors="replace") for path in kept})
            if kept or time_in(self.submitted) == time_in(self.path(last)):  # so it is a repair
                entry.arrived_as = last.arrived_as
                entry.lms, entry.sequence = last.lms, last.sequence
        return entry

    def _write_receipts(self) -> None:
        for entry, receipts in self._receipts.items():
            for name, text in receipts.items():
                if text is None:
                    (self.path(entry) / name).unlink(missing_ok=True)
                else:
                    write_whole(self.path(entry) / name, text.encode())
            entry.fingerprint = digests_of(self.path(entry))[1]
        self._receipts = {}

    def _incoming(self, entry: AttemptEntry) -> Path:
        """Where an attempt is copied first. While that exists, submitted/ is behind the record."""
        return self.submitted.with_name(f".{self.submitted.name}.{entry.id}.incoming")

    def _install(self) -> None:
        current = self.current
        outgoing = self.submitted.with_name(f".{self.submitted.name}.outgoing")
        if current:
            for left_over in self._incoming(current).iterdir():
                _remove(left_over)
            _copy(self.path(current), self._incoming(current))
        if self._in_submitted:
            _remove(outgoing)
            self.submitted.rename(outgoing)
        if current:
            self._incoming(current).rename(self.submitted)
        _remove(outgoing)
        self._in_submitted, self._was_interrupted = current, False


def students_with_forced_work(course: Course, assignment: str) -> set[str]:
    """Those who have an attempt from a download that looked like another assignment's."""
    folders = (student / assignment for student in (course.root / ATTEMPTS).glob("[!.]*/"))
    return {f.parent.name for f in folders if any(e.is_suspect for e in _read_record(f).attempts)}


def _read_record(folder: Path) -> AttemptRecord:
    """The record in a student's folder of attempts, or an empty one."""
    path = folder / RECORD
    try:
        record = RECORD_JSON.validate_json(path.read_bytes())
    except FileNotFoundError:
        return AttemptRecord()
    except ValidationError as error:
        raise UserError(
            f"{path} is damaged. Restore it, or delete it: the attempts beside it are found again."
        ) from error
    if record.format > FORMAT:
        raise UserError(f"{path} was written by a later densitylib. Upgrade this one.")
    return record


def digests_of(folder: Path) -> tuple[str, str]:
    """Digest the student's own files, and then all that the folder holds but clutter."""
    own, rest, graded = hashlib.sha256(), [], submitted_files(folder)
    for name, path in graded.items():
        if name in NOT_THE_STUDENTS:
            rest.append(f"{name} {file_digest(path)}")
        else:
            own.update(name.encode() + bytes.fromhex(file_digest(path)))
    seen = set(graded.values())
    for parent, folders, files in os.walk(folder):
        folders[:] = set(folders) - CLUTTER
        for name in set(files) - _unwanted(parent, files):
            # What the grader never reads can be large, so its size stands for its content.
            if (other := Path(parent, name)) not in seen:
                rest.append(f"{other.relative_to(folder).as_posix()!a} {other.lstat().st_size}")
    whole = hashlib.sha256(own.digest() + "\n".join(sorted(rest)).encode())
    return own.hexdigest()[:16], whole.hexdigest()[:16]


def lateness_in(folder: Path) -> list[Path]:
    """The receipts that say when an attempt came, or that it was late."""
    paths = (folder / name for name in LATENESS)
    return [path for path in paths if path.is_file() and not path.is_symlink()]


def time_in(folder: Path) -> datetime | None:
    """An attempt's time of handing in, in naive UTC."""
    try:
        time: datetime = parse_utc((folder / "timestamp.txt").read_text().strip())
    except (OSError, ValueError, OverflowError):
        return None
    return time


def _read_old_record(folder: Path) -> OldRecord | None:
    try:
        return OLD_RECORD_JSON.validate_json((folder / OLD_RECORD).read_bytes())
    except (FileNotFoundError, ValidationError):
        return None


def _unwanted(parent: str, names: list[str]) -> set[str]:
    """Clutter, and whatever cannot be copied, such as a pipe."""
    paths = [Path(parent, name) for name in names]
    kinds = (Path.is_file, Path.is_dir, Path.is_symlink)
    return {p.name for p in paths if p.name in CLUTTER or not any(kind(p) for kind in kinds)}


def _copy(source: Path, target: Path) -> None:
    shutil.copytree(source, target, symlinks=True, ignore=_unwanted, dirs_exist_ok=True)
    _unlock(target)


def _remove(path: Path) -> None:
    if path.is_symlink() or path.is_file():
        path.unlink()
    elif path.exists():
        _unlock(path)
        shutil.rmtree(path)


def _unlock(folder: Path) -> None:
    """nbgrader's exchange can leave folders read-only."""
    for parent, _, _ in os.walk(folder):
        if not os.access(parent, os.W_OK):
            Path(parent).chmod(0o755)
