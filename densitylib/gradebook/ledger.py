"""Reading and writing a person's marks. The score and the comment go where Formgrader has them."""

import json
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Annotated, Any

import sqlalchemy as sql
from nbgrader import api
from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from densitylib.course.assignment import Assignment
from densitylib.course.questions import MarkedQuestion, RubricItem, questions_of
from densitylib.errors import UserError
from densitylib.gradebook import rubrics
from densitylib.gradebook.tables import MARKINGS, OWN, RESULTS, RUBRICS
from densitylib.grading.results import Item, Result
from densitylib.plugins.internals.database import COMMENTS, GRADES, NOTEBOOKS, STUDENTS, SUBMISSIONS

MAX_COMMENT = 10_000
MAX_ITEMS = 30
Points = Annotated[float, Field(ge=-10_000, le=10_000, allow_inf_nan=False)]


class Marking(BaseModel):
    """What a person has made of one answer. With no rubric, the adjustment is the whole score."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    scored: bool = False
    chosen: Annotated[tuple[str, ...], AfterValidator(lambda ids: tuple(sorted(set(ids))))] = ()
    adjustment: Points = 0
    comment: str = ""
    flagged: bool = False  # for the instructor; students never see it
    outdated: bool = False  # the answer has changed since, so this awaits a person again


@dataclass(frozen=True)
class Entry:
    """One student's answer to one question, as the gradebook has it now."""

    grade_id: str
    student: str
    name: str
    item: Item
    marking: Marking
    marker: str
    marked_at: float
    notebook_id: str
    files_digest: str


class Ledger:
    def __init__(self, gradebook: api.Gradebook, assignment: Assignment) -> None:
        OWN.create_all(gradebook.engine)
        stored = gradebook.db.query(api.Assignment).filter_by(name=assignment.name).one_or_none()
        self.engine, self.name = gradebook.engine, assignment.name
        self.assignment_id: str = stored.id if stored else ""
        cells: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
        for notebook in stored.notebooks if stored else ():
            for cell in (*notebook.grade_cells, *notebook.task_cells):
                cells[notebook.name, cell.name]["grade"] = cell.id
            for cell in (*notebook.solution_cells, *notebook.task_cells):
                cells[notebook.name, cell.name]["comment"] = cell.id
        gradebook.db.commit()
        known = [q for q in questions_of(assignment) if len(cells[q.place]) == 2]
        self.questions = {cells[q.place]["grade"]: q for q in known}  # by the id of its cell
        self._comment_cells = {cells[q.place]["grade"]: cells[q.place]["comment"] for q in known}

    @contextmanager
    def changing(self) -> Iterator[sql.Connection]:
        """A transaction that has the lock from its start, so that what it reads stays true."""
        with self.engine.begin() as connection:
            connection.execute(RUBRICS.delete().where(sql.false()))
            yield connection

    def refuse_unless_graded(self) -> None:
        graded = sql.select(SUBMISSIONS.c.id).filter_by(assignment_id=self.assignment_id)
        with self.engine.connect() as connection:
            if not connection.scalar(graded.limit(1)):
                raise UserError(f"No work is graded yet. Run `densitylib grade {self.name}`.")
        if not self.questions:
            raise UserError(f"{self.name} has no question that a person marks.")

    def follow_source(self) -> None:
        with self.changing() as connection:
            for cell, question in self.questions.items():
                rubrics.follow_source(connection, cell, question.rubric, question.max_points)

    def entries(
        self,
        connection: sql.Connection,
        cells: Sequence[str],
        grade_ids: Sequence[str] | None = None,
    ) -> dict[str, list[Entry]]:
        """For each question, the answers that need a person or have had one."""
        results: dict[str, Result] = {}
        found: dict[str, list[Entry]] = {}
        for cell in cells:
            question, rubric = self.questions[cell], rubrics.read_rubric(connection, cell)
            found[cell] = []
            for row in connection.execute(self._query(cell, grade_ids)):
                if row.student_id not in results:
                    results[row.student_id] = Result.from_json(row.result)
                if entry := _entry(row, results[row.student_id], question, rubric):
                    # A marker's file may have a mark for a blank answer that now scores 0.
                    is_open = entry.item.points is None or entry.marking.scored
                    found[cell] += [entry] if is_open or grade_ids else []
        return found

    def write(
        self,
        connection: sql.Connection,
        cell: str,
        entry: Entry,
        marking: Marking,
        marker: str,
        marked_at: float | None = None,
    ) -> None:
        rubric, most = rubrics.read_rubric(connection, cell), self.questions[cell].max_points
        if not set(marking.chosen) <= {item.id for item in rubric}:
            raise UserError("it has a rubric item that no longer exists")
        if len(marking.comment) > MAX_COMMENT:
            raise UserError(f"its comment has over {MAX_COMMENT:,} characters")
        score = rubrics.score_of(rubric, marking.chosen, marking.adjustment, most)
        awaits = marking.outdated if marking.scored else entry.item.points is None
        connection.execute(
            GRADES.update()
            .filter_by(id=entry.grade_id)
            .values(manual_score=score if marking.scored else None, needs_manual_grade=awaits)
        )
        comment = {"cell_id": self._comment_cells[cell], "notebook_id": entry.notebook_id}
        text = marking.comment.encode(errors="replace").decode() or None
        connection.execute(COMMENTS.update().filter_by(**comment).values(manual_comment=text))
        connection.execute(MARKINGS.delete().filter_by(grade_id=entry.grade_id))
        if marking != Marking():
            connection.execute(
                MARKINGS.insert().values(
                    grade_id=entry.grade_id,
                    chosen=json.dumps(marking.chosen),
                    adjustment=marking.adjustment,
                    score=score if marking.scored else None,
                    flagged=marking.flagged,
                    marker=marker,
                    marked_at=marked_at or time.time(),
                )
            )

    def set_item(self, cell: str, identifier: str, points: float, text: str | None) -> None:
        """Change a rubric's item, or with no `identifier` add one. None keeps the text."""
        with self.changing() as connection:
            items = {item.id: item for item in rubrics.read_rubric(connection, cell)}
            if not identifier and len(items) >= MAX_ITEMS:
                raise UserError(f"a rubric has at most {MAX_ITEMS} items")
            if identifier and identifier not in items:
                raise UserError("that rubric item no longer exists")
            identifier = identifier or api.new_uuid()
            items[identifier] = RubricItem(identifier, points, text or items[identifier].text)
            most = self.questions[cell].max_points
            rubrics.change_rubric(connection, cell, tuple(items.values()), most)

    def _query(self, cell: str, grade_ids: Sequence[str] | None) -> Any:
        comment = (COMMENTS.c.notebook_id == NOTEBOOKS.c.id) & (
            COMMENTS.c.cell_id == self._comment_cells[cell]
        )
        query = (
            sql.select(
                GRADES,
                MARKINGS,
                COMMENTS.c.manual_comment,
                SUBMISSIONS.c.student_id,
                STUDENTS.c.first_name,
                STUDENTS.c.last_name,
                RESULTS.c.result,
                RESULTS.c.files_digest,
                RESULTS.c.changed_since_marked,
            )
            .select_from(GRADES)
            .join(NOTEBOOKS, NOTEBOOKS.c.id == GRADES.c.notebook_id)
            .join(SUBMISSIONS, SUBMISSIONS.c.id == NOTEBOOKS.c.assignment_id)
            .join(STUDENTS, STUDENTS.c.id == SUBMISSIONS.c.student_id)
            .join(RESULTS, RESULTS.c.submission_id == SUBMISSIONS.c.id)
            .outerjoin(COMMENTS, comment)
            .outerjoin(MARKINGS, MARKINGS.c.grade_id == GRADES.c.id)
        )
        if grade_ids is None:
            return query.where(GRADES.c.cell_id == cell).order_by(GRADES.c.id)
        # The sum keeps SQLite from choosing the index of cells, and reading the whole class.
        return query.where(GRADES.c.id.in_(grade_ids), GRADES.c.cell_id + "" == cell)


def _entry(
    row: Any, result: Result, question: MarkedQuestion, rubric: rubrics.Rubric
) -> Entry | None:
    item = next((i for i in result.items if (i.notebook, i.cell) == question.place), None)
    is_scored = row.manual_score is not None
    if item is None or result.review:
        return None
    is_ours = row.chosen is not None and (row.score is not None) == is_scored
    chosen = [i.id for i in rubric if is_ours and is_scored and i.id in json.loads(row.chosen)]
    marking = Marking.model_construct(
        scored=is_scored,
        chosen=tuple(sorted(chosen)),
        adjustment=rubrics.adjustment_of(rubric, chosen, row) if is_scored else 0,
        comment=row.manual_comment or "",
        flagged=bool(row.flagged),
        outdated=is_scored
        and bool(row.needs_manual_grade)
        and list(question.place) in json.loads(row.changed_since_marked),
    )
    marker = row.marker if is_ours and row.score == row.manual_score else "Formgrader" * is_scored
    name = f"{row.first_name or ''} {row.last_name or ''}".strip()
    return Entry(
        row.id,
        row.student_id,
        name,
        item,
        marking,
        marker,
        row.marked_at or 0,
        row.notebook_id,
        row.files_digest,
    )
