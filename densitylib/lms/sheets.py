"""A grade sheet in terms that every LMS shares: who is in each row, and where the grades go."""

import re
from dataclasses import dataclass
from datetime import datetime

from densitylib.common.csv_file import CsvFile
from densitylib.common.errors import UserError
from densitylib.lms.names import are_alike, folded

EMAIL = re.compile(r"[^@\s]+@[^@\s]+\.\w+")


@dataclass(frozen=True)
class StudentRow:
    index: int
    key: str  # Canvas's user id, Moodle's participant number or Blackboard's username
    name: str
    email: str
    logins: tuple[str, ...]  # other things that the student may be known by
    alias: str = ""  # Moodle's word for a participant, which is their name under blind marking
    submitted: datetime | None = None  # by the LMS's clock
    is_late: bool | None = None
    is_locked: bool = False
    is_draft: bool = False
    due: datetime | None = None  # this student's own date, by the LMS's clock
    team: str = ""
    may_have_sent: bool = False  # it has no key, but may be one of the download's namesakes

    def is_called(self, name: str) -> bool:
        """Whether a download could know this person by `name`."""
        name = name.removeprefix(f"{self.team}-")  # as in a folder for each member of a group
        without_username = name.partition(" ")[2]  # which some sites put in front
        return are_alike(name, self.alias) or any(
            are_alike(spelling, self.name) for spelling in (name, without_username) if spelling
        )


@dataclass(frozen=True)
class GradeColumn:
    index: int
    header: str
    title: str
    lms_id: str
    points: frozenset[str]  # as written; a sound sheet gives one value
    holds_points: bool = True


@dataclass(frozen=True)
class Sheet:
    table: CsvFile
    rows: list[StudentRow]
    columns: list[GradeColumn]  # those that may hold an assignment's grades
    comments: int | None = None  # the column whose text students see
    # Why a column that only one command needs cannot be read.
    stops_collect: str = ""
    stops_export: str = ""


class Header:
    """A row that may be a sheet's header, for finding columns by name."""

    def __init__(self, table: CsvFile, index: int) -> None:
        self.table, self.index, self.cells = table, index, table.rows[index]
        self._names = [folded(cell) for cell in self.cells]

    @property
    def body(self) -> range:
        return range(self.index + 1, len(self.table.rows))

    def find(self, *names: str, otherwise: int | None = None) -> int | None:
        found = [self._names.index(n) for n in map(folded, names) if n in self._names]
        return found[0] if found else otherwise

    def row(self, index: int, key: str, name: str, *logins: int | None) -> StudentRow:
        cells = self.table.rows[index]
        if any(cells[len(self.cells) :]):
            raise UserError(f"Row {index + 1} of the sheet has more cells than its header.")
        known_as = tuple(filter(None, (whole(self.table.get(index, column)) for column in logins)))
        email = next(filter(EMAIL.fullmatch, known_as), "")
        return StudentRow(index, key, name, email, known_as)


def whole(cell: str) -> str:
    """An id that a spreadsheet may have saved as 101.0."""
    return re.sub(r"^(\d+)[.,]0{1,2}$", r"\1", cell)
