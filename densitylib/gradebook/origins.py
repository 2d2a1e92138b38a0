"""What an LMS said of the work in submitted/: where its feedback goes, and when it was due."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from datetime import datetime

import sqlalchemy as sql
from nbgrader.api import Gradebook

from densitylib.gradebook.tables import ORIGINS


@dataclass(frozen=True)
class Origin:
    lms: str
    address: str  # the path of its feedback in a zip for that LMS, or "" if there is none
    team: str = ""  # the group that handed it in
    is_confirmed: bool = False  # a sheet has shown whose it is
    due: datetime | None = None  # this student's own date, in UTC


NOWHERE = Origin("", "")  # of work that came from no download


def read_origins(gradebook: Gradebook, assignment: str) -> dict[str, Origin]:
    rows = gradebook.db.execute(ORIGINS.select().filter_by(assignment=assignment))
    return {row.student: Origin(*row[2:]) for row in rows}


def save_origins(gradebook: Gradebook, assignment: str, origins: Mapping[str, Origin]) -> None:
    known = read_origins(gradebook, assignment)
    if changed := {s: new for s, new in origins.items() if new != known.get(s, NOWHERE)}:
        old = ORIGINS.delete().filter_by(assignment=assignment, student=sql.bindparam("who"))
        gradebook.db.connection().execute(old, [{"who": student} for student in changed])
        rows = [{"assignment": assignment, "student": s, **asdict(o)} for s, o in changed.items()]
        if rows := [row for row in rows if row["lms"]]:
            gradebook.db.execute(ORIGINS.insert(), rows)
        gradebook.db.commit()
