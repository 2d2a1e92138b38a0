"""What the served marking page can ask for. Each action takes a request, and returns the reply."""

import subprocess
import sys
from collections.abc import Callable
from typing import Any

from pydantic import BaseModel, Field, TypeAdapter

from densitylib.common.errors import UserError
from densitylib.course.questions import RubricItem
from densitylib.gradebook.attempts import Attempts
from densitylib.gradebook.formgrader import FORMGRADER
from densitylib.gradebook.marks import Entry, Marking, Points
from densitylib.gradebook.rubrics import by_id, with_item
from densitylib.pages.marking import students
from densitylib.pages.marking.cards import mark_view
from densitylib.pages.marking.desk import Desk
from densitylib.pages.marking.views import MarkView, QuestionView, StudentView, View

INSTRUCTOR = "the instructor"
MAX_ITEMS = 30
REPLY: TypeAdapter[Any] = TypeAdapter(Any)


class Whose(BaseModel):
    student: str | None = None  # or else the whole class's


class OfStudent(BaseModel):
    student: str


class AttemptChoice(OfStudent):
    attempt: str


class OfQuestion(BaseModel):
    question: str


class OfAnswers(OfQuestion):
    ids: list[str] = Field(min_length=1)


class Save(OfAnswers):
    digest: str
    version: int | None = None  # of the rubric on the page
    seen: Marking  # what the page took to be stored
    marking: Marking


class ItemChange(OfQuestion):
    id: str  # empty for a new item
    points: Points
    text: str | None = Field(min_length=1, max_length=1000)  # None keeps it


class Answer(View):
    digest: str
    html: str


class Saved(View):
    clash: str = ""  # why it was not saved after all
    version: int = 0
    card: MarkView | None = None


def questions(desk: Desk, asked: Whose) -> list[QuestionView]:
    names, found = students.names(desk), []
    for cell, cards in desk.cards(asked.student).items():
        found.append(question := desk.question(cell, cards))
        for card, view in zip(cards, question.cards, strict=True):
            view.students = [names[entry.student] for entry in card.entries]
    return found


def answers(desk: Desk, asked: OfAnswers) -> dict[str, Answer]:
    return {
        entry.grade_id: Answer(digest=entry.item.digest, html=desk.answer(asked.question, entry))
        for entry in _entries(desk, asked)
    }


def notebook(desk: Desk, asked: OfAnswers) -> str:
    return "".join(map(desk.notebook, _entries(desk, asked)[:1]))


def save(desk: Desk, asked: Save) -> Saved:
    place = desk.ledger.cells[asked.question].place
    with desk.ledger.changing() as connection:
        papers = desk.ledger.papers_with(connection, asked.question, asked.ids)
        if clash := _clash(asked, [paper.entries[place] for paper in papers]):
            return Saved(clash=clash)
        for paper in papers:
            entry = paper.entries[place]
            version = entry.version if asked.version is None else asked.version
            if entry.marking != asked.marking:
                try:
                    paper.add(place, *entry.changed_to(asked.marking, INSTRUCTOR, version))
                except UserError as reason:
                    return Saved(clash=f"It was refused, as {reason}.")
        desk.ledger.save(connection, papers)
    entry = papers[0].entries[place]
    return Saved(version=entry.version, card=mark_view(entry))


def item(desk: Desk, asked: ItemChange) -> None:
    """Change one of a rubric's items, or add one."""
    place = desk.questions[asked.question].place
    with desk.ledger.changing() as connection:
        versions = desk.ledger.rubrics(connection)[place]
        items = by_id(versions[-1].items)
        if not asked.id and len(items) >= MAX_ITEMS:
            raise UserError(f"a rubric has at most {MAX_ITEMS} items")
        if asked.id and asked.id not in items:
            raise UserError("that rubric item no longer exists")
        changed = RubricItem(asked.id, asked.points, asked.text or items[asked.id].text)
        desk.ledger.add_rubrics(connection, {place: with_item(versions, changed)})


def stand(desk: Desk, asked: OfQuestion) -> int:
    """Let each mark that waits only because the rubric has changed stand, with its own items."""
    place, number = desk.questions[asked.question].place, 0
    with desk.ledger.changing() as connection:
        papers = list(desk.ledger.papers(connection, cells=[asked.question]))
        for paper in papers:
            entry = paper.entries.get(place)
            if entry and entry.rubric_changed and not entry.answer_changed:
                paper.add(place, entry.renewed(INSTRUCTOR))
                number += 1
        desk.ledger.save(connection, papers)
    return number


def roster(desk: Desk, asked: Whose) -> list[StudentView]:
    return students.roster(desk)


def student(desk: Desk, asked: OfStudent) -> StudentView:
    return students.record_of(desk, asked.student)


def attempt(desk: Desk, asked: AttemptChoice) -> None:
    """Make another attempt the one that counts, and grade it."""
    students.standing_of(desk, asked.student)  # which refuses a name that is not a student's
    with desk.course.grading_lock():
        Attempts(desk.course, desk.name, asked.student).choose(asked.attempt)
    command = [sys.executable, "-m", "densitylib", "grade", desk.name, f"--student={asked.student}"]
    done = subprocess.run(command, cwd=desk.course.root, capture_output=True, text=True)
    if done.returncode:
        raise UserError(f"That attempt counts now, but is not graded yet. {done.stderr.strip()}")


ACTIONS: dict[str, Callable[[Desk, Any], object]] = {
    action.__name__: action
    for action in (questions, answers, notebook, save, item, stand, roster, student, attempt)
}


def perform(desk: Desk, name: str, body: bytes) -> bytes:
    """The request and the reply are in JSON."""
    action = ACTIONS[name]
    desk.follow_build()
    asked = action.__annotations__["asked"].model_validate_json(body)
    return REPLY.dump_json(action(desk, asked), by_alias=True)


def _entries(desk: Desk, asked: OfAnswers) -> list[Entry]:
    with desk.ledger.engine.connect() as connection:
        papers = desk.ledger.papers_with(connection, asked.question, asked.ids)
    return [entry for paper in papers for entry in paper.entries.values()]


def _clash(asked: Save, entries: list[Entry]) -> str:
    """Why saving would overwrite something that the page has not shown, if it would."""
    if len(entries) != len(asked.ids) or any(e.item.digest != asked.digest for e in entries):
        return "The student has handed in another answer since this page was loaded."
    for entry in entries:
        if not (entry.has(asked.seen) or entry.has(asked.marking)):
            is_formgraders = entry.decision.marker == FORMGRADER
            where = "in Formgrader" if is_formgraders else "in another tab or by a merge"
            return f"Its mark was changed meanwhile, {where}."
    return ""
