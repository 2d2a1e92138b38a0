"""Reads the columns of numbers from a lecturer's CSV file, as a spreadsheet saved it."""

import unicodedata
from dataclasses import dataclass
from itertools import pairwise, zip_longest
from typing import NamedTuple

import numpy as np

from densitykit.checking import Array
from densitykit.demos.columns import MAX_ROWS
from densitylib.common.csv_file import CsvFile
from densitylib.common.errors import UserError
from densitylib.common.numbers import decimal_marks, is_ambiguous, readings
from densitylib.lecture.summaries import is_id, summary_rows

MAX_BYTES = 1_000_000
MAX_COLUMNS = 200
MISSING = {"", "-", "–", "—", ".", "?", "na", "n/a", "#n/a", "nan", "null", "none", "\\n"}


@dataclass(frozen=True)
class DataSet:
    """The usable columns, with NaN for a missing value, and what was left out and why."""

    columns: dict[str, Array]
    notes: list[str]
    ids: list[str]  # the columns that are chosen only by hand


class Line(NamedTuple):
    line: int
    cells: list[str]


def read_table(content: bytes) -> DataSet:
    """Read a CSV file's columns of numbers. If it has none, the error names the cause."""
    if len(content) > MAX_BYTES:
        raise UserError("The file is over 1 MB. Save just the columns and rows that you need.")
    if "\0" in (tabbed := CsvFile(content, "\t")).text:
        raise UserError("This is not a text file. In your spreadsheet, save it as CSV.")
    file = _split(content, tabbed)
    if line := file.unclosed_quote():
        raise UserError(f"A quotation mark on line {line} is never closed. Close or remove it.")
    header, body, notes = _arrange(_rows(file))
    _check_size(header, body)
    lines = [row.line for row in body]
    cells = zip_longest(*(row.cells for row in body), fillvalue="")
    filled = {name: c for name, c in zip(_names(header), cells, strict=False) if any(c)}
    numeric = {name: column for name, column in filled.items() if _is_numeric(column)}
    if words := [name for name in filled if name not in numeric]:
        notes.append(f"Left out, as not plain numbers: {', '.join(words)}.")
    usual_point = _usual_point(list(numeric.values()), file.separator)
    columns = {}
    for name, column in numeric.items():
        try:
            columns[name] = _numbers(column, lines, usual_point)
        except UserError as error:
            notes.append(f"Column “{name}” cannot be used: {error}")
    if not columns:
        raise UserError(notes[-1] if notes else "The file has no column of numbers.")
    ids = [name for n, name in enumerate(columns) if is_id(name, columns[name], n == 0)]
    if 0 < len(ids) < len(columns):
        notes.append(
            f"Listed last, as it seems only to number the rows: {', '.join(ids).rstrip('.')}."
        )
    else:
        ids = []
    return DataSet(dict(sorted(columns.items(), key=lambda item: item[0] in ids)), notes, ids)


def _split(content: bytes, tabbed: CsvFile) -> CsvFile:
    """The file, split at its own separator. A comma may be a decimal mark, so it is tried last."""
    for separator in "\t;|":
        rows = _rows(file := tabbed if separator == "\t" else CsvFile(content, separator))
        if sum(len(row.cells) > 1 for row in rows) > len(rows) / 2:
            return file
    for above, row in pairwise(_rows(tabbed)):  # one column, if its header has no comma
        if _is_number(row.cells[0]):
            if "," not in above.cells[0]:
                return tabbed
            break
    return CsvFile(content, ",")


def _rows(file: CsvFile) -> list[Line]:
    """The rows that are not blank."""
    return [
        Line(line, [unicodedata.normalize("NFC", cell).replace("−", "-") for cell in cells])
        for line, cells in zip(file.line_numbers(), file.rows, strict=True)
        if any(cells)
    ]


def _arrange(rows: list[Line]) -> tuple[list[str], list[Line], list[str]]:
    """The column names, the rows of measurements, and a note on each part that is neither."""
    top = _find_header(rows)
    header, notes = rows[top].cells, []
    body = [row for row in rows[top + 1 :] if row.cells != header]
    above = rows[top - 1] if top else Line(-1, [])
    named = [name for name, unit in zip_longest(above.cells, header) if unit]
    # A full row of words just above makes this one a row of units.
    if above.line + 1 == rows[top].line and len(named) > 1 and all(named):
        header = [f"{n} ({unit})" if unit else n for n, unit in zip_longest(above.cells, header)]
    elif top:
        notes.append(f"Line {rows[top].line} was taken as the header, and all above it as a title.")
    summaries = sorted(body[n].line for n in summary_rows([row.cells for row in body]))
    if summaries:
        lines = f"{'lines' if len(summaries) > 1 else 'line'} {', '.join(map(str, summaries))}"
        notes.append(f"Left out, as a total or another statistic: {lines}.")
    return [name or "" for name in header], [r for r in body if r.line not in summaries], notes


def _find_header(rows: list[Line]) -> int:
    """Find the header: the last row of words above the first row of measurements."""
    if not rows:
        raise UserError("The file is empty.")
    if max(len(row.cells) for row in rows) > MAX_COLUMNS:
        raise UserError(f"The file has over {MAX_COLUMNS} columns. Save just those that you need.")
    columns = zip_longest(*(row.cells for row in rows), fillvalue="")
    numeric = {i for i, column in enumerate(columns) if _is_numeric(column)}
    if not numeric:
        raise UserError(
            "The file has no column of numbers. Put units in the header, not in the cells, and "
            "separate the columns with commas, semicolons or tabs."
        )
    header, lines = None, {row.line for row in rows}
    for position, row in enumerate(rows):
        cells = [cell for i, cell in enumerate(row.cells) if i in numeric]
        if not any(map(_is_number, cells)):
            if any(cell.lower() not in MISSING for cell in cells):
                header = position
        elif header is not None:
            return header
        elif sum(map(_is_number, cells)) == len(numeric) and row.line + 1 in lines:
            # A title may hold a number too, such as a year, but it is short or stands apart.
            break
    raise UserError("The file has no header. Add a first row that names each column in words.")


def _check_size(header: list[str], body: list[Line]) -> None:
    if len(body) > MAX_ROWS:
        raise UserError(f"The file has {len(body):,} rows. Keep at most {MAX_ROWS:,}.")
    for row in body:
        if any(row.cells[len(header) :]):
            raise UserError(
                f"Line {row.line} has {len(row.cells)} values under {len(header)} column names. "
                "Name every column, and put quotes round any value that holds a comma."
            )


def _names(header: list[str]) -> list[str]:
    names = [name or "unnamed" for name in header]
    return [f"{n} (column {i})" if names.count(n) > 1 else n for i, n in enumerate(names, 1)]


def _is_number(cell: str) -> bool:
    return bool(readings(cell))


def _is_numeric(column: tuple[str, ...]) -> bool:
    filled = [cell for cell in column if cell.lower() not in MISSING]
    return sum(map(_is_number, filled)) >= max(len(filled) / 2, 1)


def _usual_point(columns: list[tuple[str, ...]], separator: str) -> str | None:
    """The file's decimal mark, where its clearer columns or its separator settle that."""
    shown = {points[0] for points in map(decimal_marks, columns) if len(points) == 1}
    if len(shown) == 1:
        return shown.pop()
    has_comma = any("," in cell for column in columns for cell in column)
    return "." if not shown and separator != ";" and not has_comma else None


def _numbers(column: tuple[str, ...], lines: list[int], usual_point: str | None) -> Array:
    filled = [(n, c) for n, c in zip(lines, column, strict=True) if c.lower() not in MISSING]
    points = decimal_marks(column) or [usual_point or "."]
    if len(points) == 2 and usual_point is None:
        for line, cell in filled:
            if is_ambiguous(cell):
                raise UserError(
                    f"“{cell}” on line {line} may be a decimal or thousands. "
                    "Save it with a comma between columns and no thousands separator."
                )
    point = points[0] if len(points) == 1 else usual_point or "."
    for line, cell in filled:
        if point not in readings(cell):
            raise UserError(f"“{cell[:40]}” on line {line} is not a number. Correct or empty it.")
    return np.array([np.nan if c.lower() in MISSING else readings(c)[point] for c in column])
