"""Filling in one column of the sheet that the instructor downloaded."""

import html
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from nbgrader.api import Gradebook

from densitylib.common.errors import UserError
from densitylib.course.folder import Course
from densitylib.gradebook.lateness import Deadline, in_utc, read_deadline
from densitylib.gradebook.origins import read_origins, save_origins
from densitylib.gradebook.penalties import mirrored
from densitylib.gradebook.senders import Sender
from densitylib.gradebook.standings import Standing, standings
from densitylib.lms.columns import choose_column, decimal_mark, points_possible, read_number
from densitylib.lms.identity import Roll
from densitylib.lms.recognition import read_sheet
from densitylib.lms.roster import as_in_row
from densitylib.lms.sheets import Sheet, StudentRow
from densitylib.lms.system import System

# Any other word in a cell may be an excusal in some language, so it stays.
AWAITS_GRADE = re.compile(r"(?i)-*|(?:needs (?:grading|marking)|in progress) ?(?:\(.*\))?")
OUR_COMMENT = re.compile(r"(<p>)?Score: [\d.]+ / ")


@dataclass
class Filling:
    """What was written into a sheet and what was not, for the command to report."""

    lms: System
    column: str
    points: float
    mark: str
    standings: list[Standing] = field(default_factory=list)
    filled: int = 0
    # Under each heading, the people to whom it applies.
    lists: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))


def fill_sheet(
    course: Course,
    gradebook: Gradebook,
    assignment: str,
    source: Path,
    target: Path,
    wanted_column: str | None = None,
    mark: str | None = None,
    comment: Callable[[Standing, int], str] | None = None,
) -> Filling:
    """`comment` gives a student's comment, of at most so many characters."""
    if target.exists() and target.samefile(source):
        raise UserError("Give --to another file than --into, so that the LMS's own sheet is kept.")
    lms, sheet = read_sheet(source)
    if sheet.stops_export:
        raise UserError(sheet.stops_export)
    column = choose_column(lms, sheet, assignment, wanted_column)
    if comment and sheet.comments is None:
        raise UserError(
            f"{source.name} has no column of comments. Moodle's worksheet has one if Feedback "
            "comments are on, and Blackboard's if you download one column with its comments, in "
            "English."
        )
    points, mark = points_possible(column), mark or decimal_mark(sheet, column)
    filling = Filling(lms, column.header, points, mark)
    roll = Roll(course, gradebook, lms, assignment)
    sent_as = {sender.student: sender for sender in roll.senders.of(lms.name, assignment)}
    sheet = replace(
        sheet, rows=lms.with_keys(sheet.rows, {s.key: s.name for s in sent_as.values()})
    )
    _learn_dates(course, gradebook, assignment, sheet, sent_as)
    comments = {}
    for standing in mirrored(gradebook, assignment, standings(course, gradebook, assignment)):
        if comment and standing.status != "missing":
            comments[standing.student] = comment(standing, lms.longest_comment)
        filling.standings.append(standing.in_brief())
    submitted = [standing for standing in filling.standings if standing.status != "missing"]
    if not submitted:
        raise UserError(f"Nobody has handed in {assignment}. Run `densitylib collect` first.")
    claims = _claims(lms, sheet, submitted, sent_as)
    if not claims and not any(row.may_have_sent for row in sheet.rows):
        raise UserError(
            f"Nobody who handed in {assignment}, such as {submitted[0].student}, has a row in "
            f"{source.name}. Is it the sheet of another class or assignment?"
        )
    rows_of = Counter(standing.student for found in claims.values() for standing in found)
    deadline = read_deadline(course, gradebook, assignment)
    for row in sheet.rows:
        found, who = claims.get(row.index, []), f"{row.name or row.alias} ({row.key or row.alias})"
        if len(found) == 1 and rows_of[found[0].student] == 1:
            if _has_newer_work(row, found[0], deadline):
                filling.lists[f"{lms.name} has newer work of these, so collect again"].append(who)
            if _fill_cell(filling, sheet, row, column.index, found[0], who) and comment:
                _fill_comment(filling, sheet, row, comments[found[0].student], who)
        elif found:
            students = " or ".join(standing.student for standing in found)
            filling.lists["Left as it was, as the match is not one to one"].append(
                f"{who}, row {row.index + 1}: {students}"
            )
        elif row.may_have_sent:
            filling.lists["Left as it was, as a namesake's: enter it by hand"].append(who)
        else:
            filling.lists["Left as it was, with no submission"].append(who)
    for standing in submitted:
        if standing.student not in rows_of:
            sender = sent_as.get(standing.student)
            sought = f": no row is {sender.name} ({sender.key})" if sender else ""
            grade = "" if _reason_to_wait(standing) else f", grade {_grade(filling, standing):g}"
            filling.lists["Handed in, but not found in the sheet"].append(
                standing.student + sought + grade
            )
    target.write_bytes(sheet.table.to_bytes())
    if lms.key_lasts_one_assignment:
        strangers = {row.key for row in sheet.rows if row.index not in claims} & roll.claimed.keys()
        roll.learn({row.key: row for row in sheet.rows if row.key not in strangers})
        gradebook.db.commit()
        for note in roll.notes:
            filling.lists["Worth a look"].append(note)
    return filling


def _claims(
    lms: System, sheet: Sheet, submitted: Sequence[Standing], sent_as: Mapping[str, Sender]
) -> dict[int, list[Standing]]:
    """The students who fit each row. A name alone is never enough."""
    by_key, by_login = defaultdict(list), defaultdict(list)
    for row in sheet.rows:
        by_key[row.key.casefold()].append(row)
        for login in {login.casefold() for login in row.logins}:
            by_login[login].append(row)
    claims = defaultdict(list)
    for standing in submitted:
        if sender := sent_as.get(standing.student):
            rows = by_key[sender.key.casefold()]
            if lms.key_lasts_one_assignment:
                rows = [
                    row
                    for row in rows
                    if row.is_called(sender.name) or row in by_login[standing.email.casefold()]
                ]
        elif standing.lms_user_id and lms.key_is_user_id:
            rows = by_key[standing.lms_user_id.casefold()]
        else:  # the work came through the exchange, or in a plain folder
            rows = by_login[standing.student.casefold()] + by_login[standing.email.casefold()]
        for index in {row.index for row in rows}:
            claims[index].append(standing)
    return dict(claims)


def _has_newer_work(row: StudentRow, standing: Standing, deadline: Deadline) -> bool:
    if standing.status == "review" or standing.student in deadline.handed_in:
        return False
    collected, zone = standing.timestamp, deadline.zone
    return bool(row.submitted and collected and zone and in_utc(row.submitted, zone) > collected)


def _fill_cell(
    filling: Filling, sheet: Sheet, row: StudentRow, column: int, standing: Standing, who: str
) -> bool:
    """Return whether the row now has its grade."""
    old = sheet.table.get(row.index, column)
    old_number = read_number(old, filling.mark)
    if row.is_locked or (old_number is None and not AWAITS_GRADE.fullmatch(old)):
        reason = "the grade is locked" if row.is_locked else f"the cell says {old!r}"
        filling.lists["Left as it was, as excused or not open to grading"].append(
            f"{who}: {reason}"
        )
    elif reason := _reason_to_wait(standing):
        if old_number is not None:  # an earlier attempt's score must not linger
            sheet.table.set(row.index, column, "")
            reason += f" The sheet had {old}."
            if filling.lms.keeps_old_grades:
                heading = f"{filling.lms.name} keeps the old grade of these: clear it there by hand"
                filling.lists[heading].append(f"{who}: {old}")
        filling.lists["Left empty"].append(f"{who}: {reason}")
    else:
        grade = _grade(filling, standing)
        filling.filled += 1
        if grade != old_number:
            text = f"{grade:.2f}".replace(".", filling.mark)
            sheet.table.set(row.index, column, text)
            if old_number is not None:
                filling.lists["Changed"].append(f"{who}: from {old} to {text}")
        if row.is_draft:
            filling.lists["Graded, though only a draft"].append(who)
        return True
    return False


def _fill_comment(filling: Filling, sheet: Sheet, row: StudentRow, comment: str, who: str) -> None:
    assert sheet.comments is not None
    old = sheet.table.get(row.index, sheet.comments)
    if old and not OUR_COMMENT.match(old):
        filling.lists["Comment left as it was, as a person wrote it"].append(who)
    else:  # both systems read a comment as HTML, which can say anything in any encoding
        text = html.escape(comment, quote=False).encode("ascii", "xmlcharrefreplace").decode()
        sheet.table.set(row.index, sheet.comments, text)


def _grade(filling: Filling, standing: Standing) -> float:
    return round((standing.score or 0) * filling.points / standing.max_score, 2)


def _learn_dates(
    course: Course,
    gradebook: Gradebook,
    assignment: str,
    sheet: Sheet,
    sent_as: Mapping[str, Sender],
) -> None:
    """Take in the extensions that were granted since the work was collected."""
    zone, rows = course.settings.deadlines.timezone, {row.key: row for row in sheet.rows}
    origins = read_origins(gradebook, assignment)
    for student, sender in sent_as.items():
        if student in origins and (row := rows.get(sender.key)) and row.is_called(sender.name):
            origins[student] = as_in_row(origins[student], row, zone)
    save_origins(gradebook, assignment, origins)


def _reason_to_wait(standing: Standing) -> str:
    if standing.status == "review":
        return f"under review. {' '.join(standing.reasons)}"
    if standing.is_waiting:
        return f"{standing.unmarked:g} points are still unmarked."
    if standing.penalty_pending:
        return f"the late penalty is undecided. {standing.lateness}"
    return "" if standing.max_score else "the assignment has no points."
