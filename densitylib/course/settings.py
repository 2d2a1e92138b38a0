"""The schema of course.toml: every setting, its default and the values that it may take.

docs/settings.md is generated from the docstrings here, so each setting needs one.
"""

import re
import tomllib
from collections.abc import Iterator
from datetime import date, datetime, time
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo, available_timezones

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    PlainValidator,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    model_validator,
)

from densitylib.common.course_root import REFERENCE, SETTINGS_FILE
from densitylib.common.errors import UserError

MEGABYTE = 2**20
MAX_EXTENSION_DAYS = 366
TERM = re.compile(r'[^"\\`]{0,40}')  # which is written into code and into Markdown as it stands


def _must_be(what: str) -> WrapValidator:
    """Say in one phrase what a setting takes, whichever of its rules a value breaks."""

    def validate(value: Any, check: ValidatorFunctionWrapHandler) -> Any:
        try:
            return check(value)
        except ValidationError:
            raise ValueError(f"must be {what}, and is {value!r}.") from None

    return WrapValidator(validate)


def _zone(name: object) -> ZoneInfo:
    for known in available_timezones():
        if known.lower() == str(name).strip().lower():
            return ZoneInfo(known)
    raise ValueError(f'is {name!r}, which is no time zone. Use a name like "America/New_York".')


def _moment(value: object) -> datetime:
    """Read a date and time. A date alone means the last second of that day."""
    if isinstance(value, dict):
        raise ValueError('is a table. Put an id that has dots in quotes, as "a.b".')
    text = str(value).strip()
    try:
        if len(text) <= len("2026-10-12"):
            return datetime.combine(date.fromisoformat(text), time(23, 59, 59))
        return datetime.fromisoformat(text)
    except ValueError:
        raise ValueError(f'is {text!r}. Write it like "2026-10-12 23:59".') from None


def _extension(value: Any) -> datetime | float:
    """Read a new due date, or a number of days."""
    if type(value) not in (int, float):
        return _moment(value)
    if not 0 <= value <= MAX_EXTENSION_DAYS:
        raise ValueError(f"must be a date, or 0 to {MAX_EXTENSION_DAYS} days.")
    return float(value)


def _term(value: object) -> str:
    text = " ".join(str(value).split())
    if type(value) not in (str, int) or not (TERM.fullmatch(text) and text.isprintable()):
        raise ValueError(
            f'is {value}. Write it in quotes, like "2027 spring", in up to 40 characters and '
            'without ", ` or \\.'
        )
    return text


def _requirement(text: str) -> str:
    from packaging.requirements import Requirement  # slow to import, and seldom needed

    return str(Requirement(text))


Seconds = Annotated[float, Field(gt=0), _must_be("a positive number")]
Count = Annotated[int, Field(gt=0), _must_be("a positive whole number")]
Percent = Annotated[float, Field(ge=0, le=100), _must_be("a number from 0 to 100")]
Minutes = Annotated[float, Field(ge=0, le=10_080), _must_be("a number from 0 to 10080")]
Moment = Annotated[datetime, PlainValidator(_moment)]


class Section(BaseModel):
    """One table of the file."""

    model_config = ConfigDict(frozen=True, strict=True)

    @model_validator(mode="before")
    @classmethod
    def _check_names(cls, table: Any) -> Any:
        if not isinstance(table, dict):
            raise ValueError("must be a table, with its name in square brackets.")
        takes_tables = cls.model_config.get("extra") == "allow"
        for name, value in table.items():
            if name not in cls.model_fields and not (takes_tables and isinstance(value, dict)):
                raise ValueError(f"has no {name!r}. Use: {', '.join(cls.model_fields)}.")
        return table


class Limits(Section):
    """What a student's code may use."""

    cpu_seconds: Seconds = 5
    """CPU time for one exercise; four times this if the solution replaces a wrong earlier one."""
    wall_seconds: Seconds = 10
    """CPU time plus time asleep. On Linux, waiting for a free core does not count."""
    cell_seconds: Seconds = 30
    """One statement of a cell, with its processes. If not set, nbgrader's `Execute.timeout`."""
    notebook_seconds: Seconds = 900
    """All the runs of one notebook, by the clock."""
    memory_mb: Count = 1024
    """Memory beyond what the libraries take, for a worker and its processes together."""
    processes: Count = 32
    """Processes at a time. `os.cpu_count()` gives at most 4, and joblib uses one process."""
    file_mb: Count = 64
    """Each file that a worker writes, or that is copied to it from the submission."""
    disk_mb: Count = 256
    """All that one worker writes, with each file counted as at least 4 kB."""
    output_kb: Count = 20
    """Text kept for each cell. What an exercise prints while it is judged is discarded."""
    notebook_mb: Count = 200
    """The submitted file."""


class DownloadLimits(Section):
    """What `collect` accepts. Sizes are those after unpacking."""

    total_mb: Count = 4096
    """The whole download, with students' zips."""
    files: Count = 100_000
    """The files in it, with those in students' zips."""
    student_zip_mb: Count = 256
    """Each zip that a student uploaded."""


class Gradescope(Section):
    """When students see their points and hints, and which further libraries are installed."""

    visibility: Annotated[
        Literal["visible", "after_due_date", "after_published", "hidden"],
        _must_be("one of visible, after_due_date, after_published, hidden"),
    ] = "visible"
    """Or `after_due_date`, `after_published`, `hidden`. Notices about files always show at once."""
    packages: Annotated[
        list[Annotated[str, AfterValidator(_requirement)]],
        _must_be('a list of packages like ["pandas", "seaborn>=0.13"]'),
    ] = []
    """Libraries beside NumPy, SciPy, Matplotlib and scikit-learn, written as for pip."""


class LatePolicy(Section):
    percent_per_day: Percent = 0
    """The share of the assignment's points that each day, or part of a day, costs."""
    max_percent: Percent = 100
    """The most that lateness can cost."""
    grace_minutes: Minutes = 0
    """How long after the due date work is still on time."""
    days_if_flagged: (
        Annotated[int, Field(ge=0, le=365), _must_be("a whole number of days")] | None
    ) = None
    """How late work is taken to be when an LMS flags it and gives no time. 0 charges nobody."""


class AssignmentDates(LatePolicy):
    """One assignment's dates. It can also have a late policy of its own, with the keys above."""

    due: Moment | None = None
    """Such as `"2026-10-12 23:59"`, with any offset. A date alone means the end of that day."""
    extensions: dict[str, Annotated[datetime | float, PlainValidator(_extension)]] = {}
    """By student's id: a new due date, or a number of days. An id with a dot needs quotes."""
    handed_in: dict[str, Moment] = {}
    """By student's id: a time that overrules any recorded one."""
    waived: Annotated[list[str], _must_be('a list like ["student-id"]')] = []
    """The ids of students who get no penalty, however late."""


class Deadlines(LatePolicy):
    """The course's late policy. Each table inside it is named after an assignment."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, AssignmentDates]

    timezone: Annotated[Any, PlainValidator(_zone)] = None
    """That of the dates here and of the LMS's clock, such as `"America/New_York"`."""

    @property
    def assignments(self) -> dict[str, AssignmentDates]:
        return self.__pydantic_extra__


class Students(Section):
    dropped: Annotated[list[str], _must_be('a list like ["student-id"]')] = []
    """Ids to leave out of grading, marking, reports and exports. Their work and marks are kept."""


class Settings(Section):
    term: Annotated[str, PlainValidator(_term)] = ""
    """Such as `"2027 spring"`. It goes into each student's data, in homeworks composed later."""
    reference: Annotated[str, _must_be("a folder, in quotes")] = REFERENCE
    """The folder of solutions, which `densitylib.reference` stands for in a declaration."""
    limits: Limits = Limits()
    collect: DownloadLimits = DownloadLimits()
    deadlines: Deadlines = Deadlines.model_validate({})
    students: Students = Students()
    gradescope: Gradescope = Gradescope()
    handouts: dict[str, Annotated[list[str], _must_be('a list like ["notes.pdf"]')]] = {}
    """A table, by assignment, of paths, folders or globs to hand out although they are unused."""


def parse_settings(content: bytes) -> Settings:
    """Read the bytes of course.toml, and report every setting that is wrong."""
    try:
        table = tomllib.loads(content.decode("utf-8-sig"))
        return Settings.model_validate(table)
    except (tomllib.TOMLDecodeError, UnicodeError) as error:
        raise UserError(f"{SETTINGS_FILE} is not valid TOML: {error}.") from error
    except ValidationError as error:
        if misplaced := [f"{SETTINGS_FILE}: {each}" for each in _misplaced(table)]:
            raise UserError(*misplaced) from None
        problems = [
            f"{SETTINGS_FILE}: {'.'.join(map(str, found['loc'])) or 'the file'} "
            f"{found.get('ctx', {}).get('error', 'must be a table.')}"
            for found in error.errors()
        ]
        raise UserError(*problems) from None


def _misplaced(table: dict[str, Any], path: str = "") -> Iterator[str]:
    """A line that is added to the end of the file falls into its last table."""
    for name, value in table.items():
        if isinstance(value, dict):
            yield from _misplaced(value, f"{path}.{name}".lstrip("."))
        elif path and name in ("term", "reference") and not isinstance(value, list):
            yield f"{name} is under [{path}]. Move its line to the top, above every [table]."
