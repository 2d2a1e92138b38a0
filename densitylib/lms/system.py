"""What densitylib needs to know of an LMS. Each has a module with one subclass of `System`."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import ClassVar

from densitylib.course.assignment import Assignment
from densitylib.gradebook.origins import Origin
from densitylib.lms.archives import PackedFile
from densitylib.lms.names import as_id
from densitylib.lms.sheets import Header, Sheet, StudentRow

PAGE = "feedback.html"


@dataclass
class Attempt:
    """The files that one sender handed in at one time."""

    key: str  # what the download knows the sender by
    name: str
    files: list[tuple[str, PackedFile]] = field(default_factory=list)  # under the student's names
    sequence: int | None = None  # larger for a later attempt
    local_time: datetime | None = None  # by the LMS's clock
    zone_name: str = ""  # of that clock, such as EDT
    is_late: bool | None = None  # None if the LMS does not say
    address: str = ""  # the path in a zip by which the LMS would take its feedback
    team: str = ""  # the group that handed it in
    remark: str = ""  # for the instructor

    def set_time(self, local_time: datetime) -> None:
        self.local_time, self.sequence = local_time, int(f"{local_time:%Y%m%d%H%M%S}")


class System:
    name: ClassVar[str]  # stored in gradebooks and in attempts/, so it never changes
    sheet_description: ClassVar[str] = ""
    file_name: ClassVar[re.Pattern[str]]  # matches the paths in a download
    telltale: ClassVar[re.Pattern[str]]  # is still found in such a path that has been altered
    listings: ClassVar[tuple[str, ...]] = ()  # files of a download that are nobody's

    # A key is what the LMS knows a sender by.
    key_is_user_id: ClassVar[bool] = False  # so it is kept as nbgrader's lms_user_id
    key_is_login: ClassVar[bool] = False  # so it may be the student's id here too
    # Then students are followed by e-mail address or name, and a sheet is for one assignment.
    key_lasts_one_assignment: ClassVar[bool] = False

    flags_lateness: ClassVar[bool] = False  # its downloads say "late", and give no times
    advice_on_times: ClassVar[str] = ""  # how to get the times that a download lacks

    upload_steps: ClassVar[tuple[str, ...]] = ("Send each student their own page from {zip}.",)
    upload_warning: ClassVar[str] = ""  # about a filled sheet
    keeps_old_grades: ClassVar[bool] = False  # under a cell that is uploaded empty
    longest_comment: ClassVar[int] = 0  # in a sheet

    def matches(self, files: list[PackedFile]) -> int:
        """Count the files that are named as in this system's downloads."""
        return sum(bool(self.file_name.fullmatch(packed.name)) for packed in files)

    def is_chance(self, matches: int, files: list[PackedFile], assignment: Assignment) -> bool:
        """Whether so few matches could be students' own names for their files."""
        return False

    def attempts(
        self, files: list[PackedFile], assignment: Assignment, keys: Collection[str] = ()
    ) -> list[Attempt]:
        """Sort a download's files into attempts. Each sender's latest comes last.

        `keys` are those of people who are known to be in the class.
        """
        raise NotImplementedError

    def sheet(self, header: Header) -> Sheet | None:
        """Read the grade sheet under this header, or return None if it is not this system's."""
        return None

    def with_keys(self, rows: list[StudentRow], senders: Mapping[str, str]) -> list[StudentRow]:
        """A sheet's rows with the keys of a download. `senders` has the name for each key."""
        return rows

    def team_of(self, attempt: Attempt, row: StudentRow | None, teams: Collection[str]) -> str:
        """Which of a sheet's groups handed this in, if any. `row` is the one with its key."""
        return ""

    def name_of(self, row: StudentRow) -> str:
        """What a download would call this person."""
        return row.name or row.alias

    def doubt_about(self, origin: Origin) -> str:
        """Why feedback cannot safely go to this address, if it cannot."""
        return ""

    def add_details(self, attempt: Attempt, row: StudentRow, sheet_name: str) -> None:
        """Copy to an attempt whatever the sender's row of the sheet says about it."""

    def new_id(self, key: str, name: str, has_namesake: bool) -> str:
        """Propose an id for a student who is new to the course."""
        return as_id(key)


def name_and_key(name: str, key: str) -> str:
    return f"{as_id(name)}-{as_id(key)}".lstrip("-")
