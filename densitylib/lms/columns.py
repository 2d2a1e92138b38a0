"""Choosing a sheet's column, and reading and writing numbers as that sheet does."""

import re

from densitylib.common.errors import UserError
from densitylib.common.numbers import decimal_marks, is_ambiguous, readings
from densitylib.lms.names import folded
from densitylib.lms.sheets import GradeColumn, Sheet
from densitylib.lms.system import System


def choose_column(lms: System, sheet: Sheet, assignment: str, wanted: str | None) -> GradeColumn:
    if wanted is not None:
        wanted = " ".join(wanted.split())
        found = [c for c in sheet.columns if wanted in (c.header, c.lms_id)] or [
            c for c in sheet.columns if folded(wanted) in (folded(c.title), folded(c.header))
        ]
    elif lms.key_lasts_one_assignment:
        found = sheet.columns
    else:
        found = [c for c in sheet.columns if _words(c.title) == _words(assignment)] or [
            c for c in sheet.columns if _is_named_for(c.title, assignment)
        ]
    if len(found) != 1:
        choices = "; ".join(column.header for column in found or sheet.columns) or "there are none"
        raise UserError(
            f"{'Several columns fit' if found else 'No column fits'} {wanted or assignment!r}. "
            f"Give --column one of the sheet's grade columns: {choices}."
        )
    if not found[0].holds_points:
        raise UserError(
            f"The column {found[0].header!r} is not shown as points. Set its primary display to "
            f"Score in {lms.name}, and download the sheet again, in English if need be."
        )
    return found[0]


def points_possible(column: GradeColumn) -> float:
    if unclear := [text for text in column.points if is_ambiguous(text)]:
        raise UserError(
            f"The points possible for {column.header!r} are {unclear[0]}, which has two readings. "
            "Write them in the sheet without a point or a comma."
        )
    values = {read_number(text, ".") for text in column.points}
    if len(values) != 1 or not (points := values.pop()) or points < 0:
        written = ", ".join(map(repr, sorted(column.points)[:3])) or "missing"
        raise UserError(
            f"The points possible for {column.header!r} are {written}. The sheet must give one "
            "number above 0: set the assignment's points in the LMS, and download it again."
        )
    return points


def read_number(text: str, mark: str) -> float | None:
    """A cell's number, if it has one. `mark` settles a number that has two readings."""
    found = readings(text)
    return found.get(mark, next(iter(found.values()), None))


def decimal_mark(sheet: Sheet, column: GradeColumn) -> str:
    """The decimal mark of this column, or else of the other grades, or else the likelier one."""
    for columns in ([column], sheet.columns):
        cells = [sheet.table.get(row.index, c.index) for row in sheet.rows for c in columns]
        # Blackboard's points are part of a header, which a spreadsheet does not respell.
        cells += [points for c in columns for points in c.points if points not in c.header]
        marks = decimal_marks(cells)
        if not marks:
            raise UserError("The sheet has both decimal points and commas. Choose with --decimal.")
        if len(marks) == 1:
            return marks[0]
    return "," if sheet.table.separator == ";" else "."


def _words(text: str) -> str:
    words = re.findall(r"[^\W\d_]+|\d+", text.casefold())
    return " ".join(word.lstrip("0") or "0" for word in words)


def _is_named_for(title: str, assignment: str) -> bool:
    """Whether a column's title names the assignment.

    For 02-coin-mle, "Homework 2: coin MLE" and "Coin MLE" do, and "Coin MLE quiz" does not.
    """
    title, assignment = _words(title), _words(assignment)
    return title.endswith(f" {assignment}") or title == assignment.lstrip("0123456789 ")
