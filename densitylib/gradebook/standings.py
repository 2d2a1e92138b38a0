"""Where each student stands on an assignment now, with manual marks included."""

import datetime
import json
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

import sqlalchemy as sql
from nbgrader import api

from densitylib.course.folder import Course
from densitylib.course.questions import RubricItem
from densitylib.gradebook.digests import files_digest
from densitylib.gradebook.lateness import Deadline, read_deadline
from densitylib.gradebook.origins import read_origins
from densitylib.gradebook.rubrics import Rubric, read_rubric
from densitylib.gradebook.tables import MARKINGS, OWN, PENALTY_CELL, RESULTS, tests_digest_of
from densitylib.grading.results import Result
from densitylib.plugins.internals.database import COMMENTS, GRADES, NOTEBOOKS, STUDENTS, SUBMISSIONS

Status = Literal["graded", "repaired", "review", "missing"]
Place = tuple[str, str]  # notebook name and grade_id
NOT_GRADED_YET = "These files have not been graded with the present tests. Run `densitylib grade`."


@dataclass(frozen=True)
class Mark:
    points: float
    max_points: float
    is_manual: bool
    awaits_person: bool
    answer_changed: bool
    # If it was marked by a rubric: each item with whether it was earned.
    rubric: tuple[tuple[RubricItem, bool], ...] = ()
    marker: str = ""
    is_flagged: bool = False


@dataclass
class Standing:
    assignment: str
    student: str
    max_score: float
    first_name: str = ""
    last_name: str = ""
    email: str = ""
    lms_user_id: str = ""
    team: str = ""  # the group that handed in this work
    status: Status = "missing"
    reasons: list[str] = field(default_factory=list)  # why it is under review
    timestamp: datetime.datetime | None = None  # in UTC, without a time zone, as nbgrader keeps it
    due: datetime.datetime | None = None  # likewise, with any extension
    penalty: float = 0  # for lateness, in points
    lateness: str = ""  # a sentence, such as "It was 2 days late."
    lateness_unknown: bool = False  # it may be late, and nothing says by how much
    penalty_pending: bool = False  # that, under a late policy: the score may yet fall
    result: Result = field(default_factory=Result)
    marks: dict[Place, Mark] = field(default_factory=dict)
    comments: dict[Place, str] = field(default_factory=dict)

    @property
    def raw_score(self) -> float | None:
        """Before any late penalty. None under review, which is not the same as 0."""
        return None if self.status == "review" else sum(mark.points for mark in self.marks.values())

    @property
    def score(self) -> float | None:
        return None if self.raw_score is None else max(0, self.raw_score - self.penalty)

    @property
    def unmarked(self) -> float:
        return sum(mark.max_points for mark in self.marks.values() if mark.awaits_person)

    @property
    def is_waiting(self) -> bool:
        return any(mark.awaits_person for mark in self.marks.values())

    @property
    def name(self) -> str:
        return f"{self.first_name} {self.last_name}".strip() or self.student

    def in_brief(self) -> "Standing":
        """The same totals without the details, for when the whole class is held at once."""
        total = Mark(
            sum(m.points for m in self.marks.values()), self.unmarked, False, self.is_waiting, False
        )
        return replace(self, result=Result(), marks={("", ""): total}, comments={})


def standings(course: Course, gradebook: api.Gradebook, assignment: str) -> Iterator[Standing]:
    """The standing of everyone in the gradebook or in submitted/, in order of id."""
    stored = gradebook.db.query(api.Assignment).filter_by(name=assignment).one_or_none()
    notebooks = stored.notebooks if stored else []
    notebook_ids = [notebook.id for notebook in notebooks]
    graded = {
        c.id: c
        for notebook in notebooks
        for c in (*notebook.grade_cells, *notebook.task_cells)
        if c.name != PENALTY_CELL
    }
    worth = {identifier: cell.max_score for identifier, cell in graded.items()}
    places = {
        cell.id: (notebook.name, cell.name)
        for notebook in notebooks
        for cell in (*notebook.grade_cells, *notebook.task_cells, *notebook.solution_cells)
    }
    OWN.create_all(gradebook.engine)
    tests = gradebook.db.scalar(tests_digest_of(stored.id)) if stored else None
    execute = gradebook.db.connection().execute
    people = {row.id: row for row in execute(STUDENTS.select())}
    of_assignment = SUBMISSIONS.select().filter_by(assignment_id=stored.id if stored else "")
    submissions = {row.student_id: row for row in execute(of_assignment)}
    grades = _of_submission(GRADES, graded).add_columns(MARKINGS)
    grades = grades.outerjoin(MARKINGS, MARKINGS.c.grade_id == GRADES.c.id)
    comments = _of_submission(COMMENTS, places).where(COMMENTS.c.manual_comment != "")
    results = RESULTS.select().where(RESULTS.c.submission_id == sql.bindparam("submission"))
    origins, dropped = read_origins(gradebook, assignment), course.settings.students.dropped
    rubrics = {cell: read_rubric(gradebook.db.connection(), cell) for cell in graded}
    handed_in = set(course.students(assignment))
    deadline = read_deadline(course, gradebook, assignment)
    for student in sorted((people.keys() | handed_in) - set(dropped)):
        standing = Standing(assignment, student, sum(worth.values()))
        for name in ("first_name", "last_name", "email", "lms_user_id"):
            setattr(standing, name, getattr(people.get(student), name, None) or "")
        standing.team = origins[student].team if student in origins else ""
        folder = course.folder("submitted", assignment, student)
        if submission := submissions.get(student):
            theirs = {"submission": submission.id, "notebooks": notebook_ids}
            saved = execute(results, theirs).first()
            standing.timestamp = submission.timestamp
            standing.result = Result.from_json(saved.result) if saved else Result()
            changed = json.loads(saved.changed_since_marked) if saved else []
            for grade in execute(grades, theirs).all():
                place = places[grade.cell_id]
                mark = _mark(grade, worth[grade.cell_id], list(place) in changed)
                if grade.chosen is not None:
                    mark = _with_reasons(mark, grade, rubrics[grade.cell_id])
                standing.marks[place] = mark
            for comment in execute(comments, theirs).all():
                held = standing.marks.get(places[comment.cell_id])
                if not (
                    held and held.is_flagged and held.awaits_person
                ):  # it is for the instructor
                    standing.comments[places[comment.cell_id]] = comment.manual_comment
            if saved and student in handed_in:
                now = (files_digest(folder, saved.files_digest), tests)
                is_stale = (saved.files_digest, saved.tests_digest) != now
            else:  # work that has been archived cannot be graded again, so only its total matters
                out_of = sum(item.max_points or 0 for item in standing.result.items)
                is_stale = bool(saved) and not math.isclose(out_of, standing.max_score)
            standing.reasons = [NOT_GRADED_YET] if is_stale else _open_questions(standing)
            standing.status = "repaired" if standing.result.repairs else "graded"
        elif student in handed_in:
            standing.reasons = [NOT_GRADED_YET]
        if standing.reasons:
            standing.status = "review"
        _apply_deadline(standing, deadline, submission, folder)
        yield standing


def _apply_deadline(standing: Standing, deadline: Deadline, submission: Any, folder: Path) -> None:
    time_is_unreadable = standing.timestamp is None and (folder / "timestamp.txt").exists()
    is_flagged = (folder / "late.txt").exists() or (time_is_unreadable and bool(deadline.due))
    lateness = deadline.judge(
        standing.student,
        standing.timestamp,
        is_flagged,
        submission.extension if submission else None,
    )
    standing.due = lateness.due
    if submission:
        standing.timestamp, standing.lateness = lateness.handed_in, lateness.sentence
        standing.penalty = round(lateness.share * standing.max_score, 6)
        standing.lateness_unknown = lateness.is_unknown
        standing.penalty_pending = lateness.is_pending


def _of_submission(table: Any, cells: Iterable[str]) -> Any:
    # Naming the notebooks and the cells lets the database use nbgrader's index.
    return (
        sql.select(table)
        .select_from(NOTEBOOKS)
        .join(table, table.c.notebook_id == NOTEBOOKS.c.id)
        .where(NOTEBOOKS.c.assignment_id == sql.bindparam("submission"))
        .where(NOTEBOOKS.c.notebook_id.in_(sql.bindparam("notebooks", expanding=True)))
        .where(table.c.cell_id.in_(list(cells)))
    )


def _mark(grade: Any, max_points: float, was_flagged: bool) -> Mark:
    base = grade.auto_score if grade.manual_score is None else grade.manual_score
    changed = was_flagged and grade.needs_manual_grade
    points = 0.0 if base is None else base + (grade.extra_credit or 0)
    return Mark(
        points, max_points, grade.manual_score is not None, base is None or changed, changed
    )


def _with_reasons(mark: Mark, marking: Any, rubric: Rubric) -> Mark:
    is_theirs, chosen = mark.is_manual and marking.score is not None, json.loads(marking.chosen)
    items = tuple((item, item.id in chosen) for item in rubric if is_theirs)
    return replace(
        mark, rubric=items, marker=marking.marker * is_theirs, is_flagged=marking.flagged
    )


def _open_questions(standing: Standing) -> list[str]:
    """List the reasons for review that still hold.

    A review ends when a person has marked everything that the grader could not.
    """
    awaiting = {place for place, mark in standing.marks.items() if mark.awaits_person}
    result = standing.result
    if result.review:
        return [result.review] if awaiting else []
    return [i.review for i in result.items if i.review and (i.notebook, i.cell) in awaiting]
