"""Reading Moodle's grading worksheet, whose words depend on the language and on the site.

Its columns keep one order (mod/assign/gradingtable.php). Those in brackets may be absent:

    identifier, [name, the site's own fields], status, [opens, due, cut-off], [group], [markers],
    grade, maximum or scale, [workflow], can be changed, [time of submission, online text],
    time of grade, [feedback comments]

So a column that lacks a name that we know is found by its place and by what it holds.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from datetime import datetime

from densitylib.common.errors import UserError
from densitylib.common.numbers import readings
from densitylib.lms.names import folded
from densitylib.lms.sheets import EMAIL, GradeColumn, Header, Sheet, StudentRow
from densitylib.lms.times import LIKE_A_DATE, read_time

PARTICIPANT = re.compile(r"(?P<word>\D+?) ?(?P<number>\d+)")
IN_ENGLISH = "Set your language in Moodle to English, and download the worksheet again."

# Moodle's words in the languages of `times.LANGUAGES`, which hold even if a column has been moved.
STATUS = ("Status", "Statut", "Estado", "Estatus", "Stato", "Durum")
GROUP = ("Group", "Gruppe", "Groupe", "Grupo", "Gruppo", "Groep", "Grupp", "Grup")
# French's "Date limite" is left out, as it used to be the cut-off.
DUE = (
    *("Due date", "Fälligkeitsdatum", "Date de remise", "Fecha de entrega", "Data de entrega"),
    *("Data limite para submeter trabalhos", "Termine consegne", "Uiterste inleverdatum"),
    *("Förfallodatum", "Son teslim tarihi"),
)
SUBMITTED = (
    *("Last modified (submission)", "Zuletzt geändert (Abgabe)", "Última modificación (entrega)"),
    *("Dernière modification (travail remis)", "Última atualização (submissão)"),
    *("Última modificação (envio)", "Ultima modifica (consegna)", "Laatst gewijzigd (inzending)"),
    *("Senast modifierat (inlämning)", "Son düzenleme (gönderim)"),
)
COMMENTS = (
    *("Feedback comments", "Feedback als Kommentar", "Feedback par commentaires", "Commenti"),
    *("Comentarios de retroalimentación", "Comentários de feedback", "Feedback tekstvak"),
    *("Återkopplingskommentarer", "Geri bildirim yorumları"),
)
YES = {"yes", "true", "ja", "oui", "sí", "sim", "sì", "evet"}
NO = {"no", "false", "nein", "non", "não", "nee", "nej", "nei", "hayır"}


def read_worksheet(header: Header) -> Sheet | None:
    """The worksheet under this header, or None if it is not one."""
    get, named = header.table.get, header.find("Identifier")
    filled = [index for index, cell in enumerate(header.cells) if cell]
    if len(filled) < (2 if named is not None else 6):
        return None
    first = filled[0] if named is None else named
    people = {i: found for i in header.body if (found := PARTICIPANT.fullmatch(get(i, first)))}
    if not people or PARTICIPANT.fullmatch(header.cells[first]):
        return None
    worksheet = _Worksheet(header, first, people)
    words = {found["word"] for found in people.values()}
    if named is None and (not worksheet.grades or len(words) > 1):
        return None
    return worksheet.read()


class _Worksheet:
    def __init__(self, header: Header, first: int, people: Mapping[int, re.Match[str]]) -> None:
        self.header, self.first, self.people = header, first, people
        self.values = [
            frozenset(header.table.get(row, column) for row in people)
            for column in range(len(header.cells))
        ]
        self.grades = self._grades()
        self.grade = self.grades[0].index if self.grades else len(header.cells)

    def read(self) -> Sheet:
        find, get = self.header.find, self.header.table.get
        status = self._status()
        personal = range(self.first + 1, self.grade if status is None else status)
        name = find("Full name", otherwise=next(iter(personal), None))
        due, group = self._due(status), self._group(status)
        logins = self._logins([c for c in personal if c not in (name, due, group)])
        times = self._times_after(self.grade)
        submitted = find(*SUBMITTED, otherwise=times[0] if len(times) > 1 else None)
        unlocked = find("Grade can be changed", otherwise=self._unlocked(times))
        after_times = times[-1] + 1 if times and any(self.header.cells[times[-1] + 1 :]) else None
        rows = []
        for i, found in self.people.items():
            row = replace(
                self.header.row(i, found["number"], get(i, name), *logins),
                alias=found["word"],
                submitted=read_time(get(i, submitted)),
                is_locked=folded(get(i, unlocked)) in NO,
                due=self._date(i, due, get(i, due)),
                team=get(i, group),
            )
            rows.append(self._with_status(row, status))
        return Sheet(
            self.header.table,
            rows,
            self.grades,
            find(*COMMENTS, otherwise=after_times),
            stops_collect=self._doubt_about_times(rows, submitted),
            stops_export=self._doubt_about_locks(unlocked),
        )

    def _grades(self) -> list[GradeColumn]:
        """The grade stands just before its maximum or its scale, which is the same in every row."""

        def column(index: int, maximum: int | None) -> GradeColumn:
            title = self.header.cells[index]
            points = frozenset([""]) if maximum is None else self.values[maximum]
            return GradeColumn(index, title, title, "", points)

        if (grade := self.header.find("Grade")) is not None:
            beside = grade + 1 if self._is_maximum(grade + 1) else None
            return [column(grade, self.header.find("Maximum grade", otherwise=beside))]
        columns = range(self.first + 1, len(self.values) - 1)
        numbered = [c for c in columns if self._is_maximum(c + 1) and self._all(c, readings)]
        scaled = [c for c in columns if self._is_scale(c + 1)]
        # Before the grade there may be other pairs of the kind, such as no cut-off and group 1.
        before_times = [c for c in numbered or scaled if self._times_after(c)]
        return [column(c, c + 1) for c in before_times[-1:] or numbered]

    def _is_maximum(self, column: int) -> bool:
        values = self.values[column] if column < len(self.values) else ()
        return len(values) == 1 and all(map(readings, values))

    def _is_scale(self, column: int) -> bool:
        scale, *others = self.values[column]
        is_words = " " in scale and not LIKE_A_DATE.search(scale)
        return is_words and not others and self._all(column - 1, scale.__contains__)

    def _status(self) -> int | None:
        if (named := self.header.find(*STATUS)) is not None:
            return named
        before = range(self.first + 1, self.grade)
        worded = [c for c in before if self._is_filled(c)]
        if dated := [c for c in worded if self._holds_dates(c)]:
            return max((c for c in worded if c < dated[0]), default=None)
        # A status has parts with dashes between, and so may the name of a department or a group.
        parted = [c for c in worded if any(" - " in cell for cell in self.values[c])]
        parted = [c for c in parted if any(v.endswith(" -") for v in self.values[c])] or parted
        if len(parted) > 1:
            raise UserError(
                f"It is unclear whether the worksheet's column {self._titles(parted)} is the "
                f"status, which has extensions and late work. {IN_ENGLISH}"
            )
        return next(iter(parted), None)

    def _due(self, status: int | None) -> int | None:
        find = self.header.find
        if (named := find(*DUE)) is not None:
            return named
        others = find("Allow submissions from"), find("Cut-off date"), find(*GROUP)
        later = range((status or self.first) + 1, self.grade)
        if not (dated := [c for c in later if c not in others and self._holds_dates(c)]):
            return None
        three = later[:3]  # the opening date, the due date and the cut-off
        fit = [c for c in three if self._all(c, _is_date)]
        if len(fit) == 3 and set(dated) <= set(fit):
            return three[1]
        raise UserError(
            f"It is unclear whether the worksheet's column {self._titles(dated)} has each "
            f"student's due date. Leave its columns as Moodle wrote them. {IN_ENGLISH}"
        )

    def _group(self, status: int | None) -> int | None:
        """Where there are no groups this may be the marker, for whom no download is named."""
        later = range((status or self.first + 1) + 1, self.grade)
        worded = [c for c in later if self._is_filled(c) and not self._holds_dates(c)]
        if status is None:
            worded = [c for c in reversed(worded) if not self._all(c, EMAIL.fullmatch)]
        return self.header.find(*GROUP, otherwise=next(iter(worded), None))

    def _logins(self, personal: list[int]) -> list[int | None]:
        """The address, then the username and the number: each one word that nobody shares."""
        find = self.header.find
        addresses = [c for c in personal if any(map(EMAIL.fullmatch, self.values[c]))]
        email = find("Email address", otherwise=addresses[-1] if addresses else None)
        if find("Identifier") is not None:
            return [email, find("Username"), find("ID number")]
        return [email, *(c for c in personal if c != email and self._is_unshared(c))]

    def _is_unshared(self, column: int) -> bool:
        cells = [cell for row in self.people if (cell := self.header.table.get(row, column))]
        return len(cells) == len(set(cells)) and not any(" " in cell for cell in cells)

    def _times_after(self, grade: int) -> list[int]:
        """The times of the submission and of the grade. Moodle writes a dash for none."""
        return [
            c
            for c in range(grade + 2, len(self.values))
            if self._all(c, _is_date)
            and ("" not in self.values[c] or self.header.cells[c].endswith(")"))
        ]

    def _unlocked(self, times: list[int]) -> int | None:
        later = range(self.grade + 2, len(self.values))
        answers = [c for c in later if set(map(folded, self.values[c])) <= YES | NO]
        before_times = [c - 1 for c in times[:1] if c - 1 in later]
        return next(iter(answers + before_times), None)

    def _with_status(self, row: StudentRow, column: int | None) -> StudentRow:
        """Of a status's parts, an extension has a date and lateness has one or two numbers."""
        parts = self.header.table.get(row.index, column).split(" - ")
        dates, is_late = [row.due], False
        for place, part in enumerate(parts):
            numbers = re.findall(r"\d+", part)
            if len(numbers) > 2 or LIKE_A_DATE.search(part) or "extension" in part.lower():
                dates.append(self._date(row.index, column, part))
            elif (place and numbers) or re.search(r"(?i)\blate\b", part):
                is_late = True
        due = max(filter(None, dates), default=None)
        # Of the first parts, only "Draft (not submitted)" has brackets, in any language.
        is_draft = bool(re.search(r"(?i)^draft|[(\uff08]", parts[0]))
        return replace(row, due=due, is_late=is_late, is_draft=is_draft)

    def _date(self, row: int, column: int | None, text: str) -> datetime | None:
        date = read_time(text.rstrip(" -"))
        if text.strip("-") and not date:
            raise UserError(self._unclear_date(row, column))
        return date

    def _unclear_date(self, row: int, column: int | None) -> str:
        return (
            f"Row {row + 1} of the worksheet, column {self._titles([column or 0])}: the date in "
            f"{self.header.table.get(row, column)!r} is unclear. Use the worksheet as Moodle wrote "
            f"it. If it is so already: {IN_ENGLISH}"
        )

    def _doubt_about_times(self, rows: list[StudentRow], submitted: int | None) -> str:
        for row in rows:
            if self.header.table.get(row.index, submitted).strip("-") and not row.submitted:
                return self._unclear_date(row.index, submitted)
        of_grade = self.header.find("Last modified (grade)")
        later = range(self.grade + 2, len(self.values))
        dated = [c for c in later if c != of_grade and self._holds_dates(c)]
        if submitted is None and dated:
            return (
                f"It is unclear whether the worksheet's column {self._titles(dated)} has the time "
                f"of handing in. Leave its columns as Moodle wrote them. {IN_ENGLISH}"
            )
        return ""

    def _doubt_about_locks(self, column: int | None) -> str:
        words = set() if column is None else set(map(folded, self.values[column])) - {""}
        if column is None or len(words) < 2 or words & NO or words <= YES:
            return ""
        return (
            f"It is unclear which word in the worksheet's column {self._titles([column])} means "
            f"that a grade is locked. {IN_ENGLISH}"
        )

    def _all(self, column: int, test: Callable[[str], object]) -> bool:
        return all(test(cell) for cell in self.values[column] if cell)

    def _is_filled(self, column: int) -> bool:
        return bool(self.values[column] - {"", "-"})

    def _holds_dates(self, column: int) -> bool:
        return self._is_filled(column) and self._all(column, _is_date)

    def _titles(self, columns: Iterable[int]) -> str:
        return " or ".join(repr(self.header.cells[column]) for column in columns)


def _is_date(cell: str) -> bool:
    """Whether a cell belongs in a column of dates. A status may have one among its parts."""
    return cell == "-" or (" - " not in cell and bool(LIKE_A_DATE.search(cell)))
