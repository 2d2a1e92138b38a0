"""Telling a spreadsheet's totals and its column of ids from the measurements."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

import numpy as np

from densitykit.checking import Array
from densitylib.common.numbers import readings

MAX_SUMMARIES = 10
LABEL = re.compile(
    r"((grand|sub|class|sample|overall) ?)?(totals?|sum|mean|average|avg|median|count|variance"
    r"|(std|st|standard)\W*(dev\w*|err\w*)(\.[sp])?|std|minimum|maximum"
    r"|lowest|highest|points possible)\b[\s.:]*(\(.*\))?",
    re.I,
)
# These are people's names or initials too, so their numbers have to bear them out.
DOUBTFUL_LABEL = re.compile(r"(min|max|n|sd|var|range|mode)[.:]?", re.I)
ID_NAME = re.compile(
    r"(^|[\W_])(id|no|nr|num|number|index|row|unnamed|respondent|student)($|[\W_])|#|(?-i:[a-z]I[dD]$)",
    re.I,
)


def summary_rows(rows: Sequence[Sequence[str]]) -> set[int]:
    """The positions of the rows that are labelled as a statistic, or end the table with one."""
    found = {n for n, cells in enumerate(rows) if any(map(LABEL.fullmatch, _heading(cells)))}
    if any(all(n in found for n in range(start, start + 3)) for start in range(len(rows) // 2)):
        found = set()  # "average" is one of a column's values, such as a rating
    for start in range(max(3, len(rows) - MAX_SUMMARIES), len(rows)):
        above = [cells for n, cells in enumerate(rows[:start]) if n not in found]
        tail = range(start, len(rows))
        # Only among other statistics is "Max" the greatest value, and not the tallest student.
        is_block = len(tail) > 1 and any(n in found or _sums_up(rows[n], above) for n in tail)
        is_block |= sum(any(map(DOUBTFUL_LABEL.fullmatch, rows[n])) for n in tail) > 1
        is_named = [is_block and any(map(DOUBTFUL_LABEL.fullmatch, rows[n])) for n in tail]
        if all(
            n in found or _sums_up(rows[n], above, named)
            for n, named in zip(tail, is_named, strict=True)
        ):
            return found | set(tail)
    return found


def _heading(cells: Sequence[str]) -> Iterator[str]:
    """The cells before a row's first number. A label after that belongs to a table beside this."""
    return takewhile(lambda cell: not readings(cell), cells)


def is_id(name: str, values: Array, is_first: bool) -> bool:
    """Whether a column only numbers the rows."""
    values = values[np.isfinite(values)]
    if len(values) < 3 or (values % 1).any() or len(set(values)) < len(values):
        return False
    is_long = values.min() >= 1e5 and values.max() < 2 * values.min()  # as student numbers are
    return bool(ID_NAME.search(name) or (np.diff(values) == 1).all() or (is_first and is_long))


@np.errstate(all="ignore")
def _sums_up(
    cells: Sequence[str], above: Sequence[Sequence[str]], is_labelled: bool = False
) -> bool:
    """Whether each number in a row is a statistic of its column, and one is no measurement."""
    for mark in ".,":
        stands_out, matches = is_labelled, []
        for place, cell in enumerate(cells):
            column = [
                row[place] for row in above if place < len(row) and mark in readings(row[place])
            ]
            if mark not in readings(cell) or len(column) < 3:
                continue
            x, value = np.array([readings(text)[mark] for text in column]), readings(cell)[mark]
            decimals, *usual = (len(text.partition(mark)[2]) for text in (cell, *column))
            statistics = [x.sum(), x.mean(), len(x), x.std(), x.std(ddof=1), x.var(), x.var(ddof=1)]
            statistics += [x.min(), x.max(), np.ptp(x)] if is_labelled else []
            matches.append(np.abs(np.array(statistics) - value).min() <= 0.501 * 10.0**-decimals)
            # A measurement may equal a statistic by chance, but it looks like the others.
            is_far = not x.min() - np.ptp(x) <= value <= x.max() + np.ptp(x)
            stands_out |= is_far or decimals > max(usual)
        if matches and all(matches) and stands_out:
            return True
    return False
