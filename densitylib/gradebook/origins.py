"""What an LMS said of the work in submitted/: where its feedback goes, and when it was due."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from datetime import datetime

import sqlalchemy as sql
from nbgrader.api import Gradebook

ORIGINS = sql.Table(
    "densitylib_origin",
    sql.MetaData(),
    sql.Column("assignment", sql.String(128), primary_key=True),
    sql.Column("student", sql.String(128), primary_key=True),
    sql.Column("lms", sql.String(16), nullable=False),
    sql.Column("address", sql.Text, nullable=False),
    sql.Column("team", sql.Text, nullable=False),
    sql.Column("is_confirmed", sql.Boolean, nullable=False),
    sql.Column("due", sql.DateTime),
)


@dataclass(frozen=True)
class Origin:
    lms: str
    address: str  # the path of its feedback in a zip for that LMS, or "" if there is none
    team: str = ""  # the group that handed it in
    is_confirmed: bool = False  # a sheet has shown whose it is
    due: datetime | None = None  # this student's own date, in UTC


NOWHERE = Origin("", "")  # of work that came from no download


def read_origins(gradebook: Gradebook, assignment: str) -> dict[str, Origin]:
    if not sql.inspect(gradebook.db.connection()).has_table(ORIGINS.name):
        return {}
    rows = gradebook.db.execute(ORIGINS.select().filter_by(assignment=assignment))
    return {row.student: Origin(*row[2:]) for row in rows}


def save_origins(gradebook: Gradebook, assignment: str, origins: Mapping[str, Origin]) -> None:
    known = read_origins(gradebook, assignment)
    if changed := {s: new for s, new in origins.items() if new != known.get(s, NOWHERE)}:
        ORIGINS.create(gradebook.db.connection(), checkfirst=True)
        old = ORIGINS.delete().filter_by(assignment=assignment, student=sql.bindparam("who"))
        gradebook.db.connection().execute(old, [{"who": student} for student in changed])
        rows = [{"assignment": assignment, "student": s, **asdict(o)} for s, o in changed.items()]
        if rows := [row for row in rows if row["lms"]]:
            gradebook.db.execute(ORIGINS.insert(), rows)
        gradebook.db.commit()
