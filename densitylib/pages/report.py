"""One page on the whole class, for the instructor."""

from collections.abc import Mapping, Sequence
from contextlib import chdir, closing
from dataclasses import dataclass
from pathlib import Path

from densitylib.common.errors import UserError
from densitylib.course.assignment import Assignment
from densitylib.course.folder import Course
from densitylib.gradebook.standings import Standing, standings
from densitylib.lecture.programme import SolvedDemo, programme
from densitylib.pages import overview, written
from densitylib.pages.rendering import render

FOLDER = "reports"


@dataclass(frozen=True)
class Poster:
    """A demo as the report shows it."""

    menu: str  # its topic in lecture mode
    title: str
    question: str
    picture: str  # a PNG in base 64


def write_report(course: Course, assignment: Assignment) -> Path:
    with course.gradebook() as gradebook:
        everyone = list(standings(course, gradebook, assignment.name))
    if not any(standing.result.items for standing in everyone):
        raise UserError(f"No work is graded yet. Run `densitylib grade {assignment.name}`.")
    page = course.root / FOLDER / f"{assignment.name}.html"
    page.parent.mkdir(exist_ok=True)
    page.write_text(
        report_page(assignment, everyone, programme(course.root)),
        encoding="utf-8",
        errors="replace",
    )
    return page


def report_page(
    assignment: Assignment, everyone: Sequence[Standing], shown: Mapping[str, SolvedDemo]
) -> str:
    graded = [standing for standing in everyone if standing.status in ("graded", "repaired")]
    demos = {name: key.demo for name, key in assignment.keys.items()}
    mistakes = overview.mistakes(graded, demos)
    topics = overview.topics(mistakes)
    parts = overview.parts(graded)
    scores = overview.Scores.of(graded)
    return render(
        "report.html",
        assignment=assignment.name,
        everyone=everyone,
        graded=graded,
        scores=scores,
        topics=topics,
        rarer=mistakes[overview.COMMON_MISTAKES :],
        posters={topic.demo: _poster(shown[topic.demo]) for topic in topics if topic.demo in shown},
        exercises=[part for part in parts if part.item.kind in overview.AUTOMATIC],
        questions=[part for part in parts if part.item.kind not in overview.AUTOMATIC],
        attention=_needing_attention(everyone, scores),
        changed_since_marked=_changed_since_marked,
        flagged=written.flagged,
        by_marker=lambda item: written.by_marker(graded, item),
        alike=list(written.alike(assignment, graded)),
    )


def _poster(solved: SolvedDemo) -> Poster:
    with chdir(solved.folder), closing(solved()) as demo:
        shown, _ = demo._repr_mimebundle_()
    listing = solved.listing
    return Poster(solved.topic, listing.title, listing.question, shown.get("image/png", ""))


def _needing_attention(
    everyone: Sequence[Standing], scores: overview.Scores
) -> dict[str, list[Standing]]:
    by_id = {standing.student: standing for standing in everyone}
    by_status = {
        status: [standing for standing in everyone if standing.status == status]
        for status in ("review", "missing", "repaired")
    }
    return by_status | {
        "changed": list(filter(_changed_since_marked, everyone)),
        "flagged": list(filter(written.flagged, everyone)),
        "same_id": written.sharing_an_id(everyone),
        "lateness": [standing for standing in everyone if standing.lateness_unknown],
        "low": [by_id[student] for student in scores.low],
    }


def _changed_since_marked(standing: Standing) -> list[str]:
    changed = {place for place, mark in standing.marks.items() if mark.is_outdated}
    return [item.title for item in standing.result.items if (item.notebook, item.cell) in changed]
