"""Showing late penalties in Formgrader, whose totals are sums of grades and nothing else."""

from collections.abc import Iterable, Iterator

import sqlalchemy as sql
from nbgrader import api

from densitylib.gradebook.standings import Standing
from densitylib.gradebook.tables import PENALTY_CELL
from densitylib.nbgrader_api.database import GRADES, NOTEBOOKS, SUBMISSIONS


def mirrored(
    gradebook: api.Gradebook, assignment: str, standings: Iterable[Standing]
) -> Iterator[Standing]:
    """Pass on the whole class's standings, then store their penalties. Nothing reads those back."""
    penalties = {}
    for standing in standings:
        if lost := round((standing.raw_score or 0) - (standing.score or 0), 6):
            penalties[standing.student] = lost
        yield standing
    _store(gradebook, assignment, penalties)


def _store(gradebook: api.Gradebook, assignment: str, penalties: dict[str, float]) -> None:
    """Each is negative extra credit, on a cell that is worth nothing and is in no notebook."""
    session = gradebook.db
    stored = session.query(api.Assignment).filter_by(name=assignment).one_or_none()
    if not stored or not stored.notebooks:
        return
    cells = [c for n in stored.notebooks for c in n.grade_cells if c.name == PENALTY_CELL]
    if not cells and not penalties:
        return
    if not cells:
        cells = [api.GradeCell(name=PENALTY_CELL, max_score=0, cell_type="markdown")]
        cells[0].notebook_id = stored.notebooks[0].id
        session.add(cells[0])
        session.flush()
    cell = cells[0]
    submitted = (
        sql.select(SUBMISSIONS.c.student_id, NOTEBOOKS.c.id)
        .join(NOTEBOOKS, NOTEBOOKS.c.assignment_id == SUBMISSIONS.c.id)
        .where(NOTEBOOKS.c.notebook_id == cell.notebook_id)
    )
    wanted = {row: -penalties[s] for s, row in session.execute(submitted) if s in penalties}
    old = sql.select(GRADES.c.notebook_id, GRADES.c.extra_credit).filter_by(cell_id=cell.id)
    if {row.notebook_id: row.extra_credit for row in session.execute(old)} != wanted:
        session.execute(GRADES.delete().filter_by(cell_id=cell.id))
        fixed = {"cell_id": cell.id, "auto_score": 0, "needs_manual_grade": False}
        if rows := [fixed | {"notebook_id": row, "extra_credit": p} for row, p in wanted.items()]:
            session.execute(GRADES.insert(), rows)
    session.commit()
