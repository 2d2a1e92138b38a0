"""Joining a download to its sheets: who each sender is, and who else is in their group."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import tzinfo
from pathlib import Path

from densitylib.common.errors import UserError
from densitylib.gradebook.lateness import in_utc
from densitylib.gradebook.origins import Origin
from densitylib.lms.recognition import Download
from densitylib.lms.sheets import Sheet, StudentRow
from densitylib.lms.system import Attempt, System


@dataclass
class Roster:
    rows: dict[str, StudentRow] = field(default_factory=dict)  # by key
    keyless: list[StudentRow] = field(default_factory=list)  # those that no download has named


def join(
    download: Download, sheets: Sequence[tuple[Path, System, Sheet]]
) -> tuple[Download, Roster]:
    """Give each member of a group its attempts, and add to each what the sender's row says."""
    roster, lms = Roster(), download.lms
    for path, system, sheet in sheets:
        if system is not lms:
            raise UserError(f"{path.name} is from {system.name}, but the download is not.")
        if sheet.stops_collect:
            raise UserError(sheet.stops_collect)
        own: dict[str, StudentRow] = {}
        for row in lms.with_keys(sheet.rows, {a.key: a.name for a in download.attempts}):
            if not row.key:
                roster.keyless.append(row)
            elif (own.setdefault(row.key, row).name, own[row.key].email) != (row.name, row.email):
                raise UserError(
                    f"{path.name} gives {row.key} to two people, as in row {row.index + 1}."
                )
        for key, row in own.items():
            known = roster.rows.get(key, row)
            roster.rows[key] = replace(known, team=known.team or row.team)
    if not sheets:
        return download, roster
    teams: dict[str, list[StudentRow]] = defaultdict(list)
    for row in roster.rows.values():
        teams[row.team] += [row] if row.team else []
    attempts = [own for each in download.attempts for own in _shared_out(each, lms, roster, teams)]
    names = " or ".join(path.name for path, _, _ in sheets)
    listed = [attempt for attempt in attempts if attempt.key in roster.rows]
    if not listed and not any(row.may_have_sent for row in roster.keyless):
        raise UserError(f"Nobody in the download is in {names}. Is it another assignment's?")
    for attempt in listed:
        lms.add_details(attempt, roster.rows[attempt.key], names)
    return replace(download, attempts=attempts), roster


def as_in_row(origin: Origin, row: StudentRow, zone: tzinfo | None) -> Origin:
    """An origin with what the student's own row adds to it."""
    return replace(
        origin, is_confirmed=True, due=in_utc(row.due, zone) if row.due and zone else None
    )


def _shared_out(
    attempt: Attempt, lms: System, roster: Roster, teams: dict[str, list[StudentRow]]
) -> list[Attempt]:
    team = lms.team_of(attempt, roster.rows.get(attempt.key), teams.keys() - {""})
    if not team:
        return [attempt]
    return [replace(attempt, key=row.key, name=lms.name_of(row), team=team) for row in teams[team]]
