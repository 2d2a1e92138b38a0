"""The cells of an assignment that a person marks, with their model answers and rubrics."""

import inspect
import math
import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from nbformat import NotebookNode

from densitykit.derivations import display, judge
from densitylib.common.prose import plural
from densitylib.course.assignment import Assignment, Lesson
from densitylib.course.derivations import read_magic
from densitylib.course.markers import grade_id, magic_of, points_of, role_of
from densitylib.exercises.derivations import Derivation
from densitylib.exercises.points import in_half_points

RIGHT_ANSWER = "The right answer"  # the one item of a short question's rubric
SCHEME_HEADING = re.compile(r"^[#*_ ]*(?:mark(?:ing)? scheme|rubric)\b[*_.: ]*", re.I | re.M)
POINTS = r"[(\[]?(?P<points>[-−+]?\d*\.?\d+) *(?:points?|pts?|marks?)\b[)\]]?"
# A list item with its points first or last, and its further lines. A list under it is a note.
LIST_ITEM = re.compile(r"^(?:[-*+]|\d+[.)]) +(.+(?:\n +(?![-*+] |\d+[.)] )\S.*)*)\n?", re.M)
WORTH = (
    re.compile(rf"\**{POINTS}[*:.,]* *(?P<text>.+)", re.I),
    re.compile(rf"(?P<text>.+?) *(?=[(\[]){POINTS}\.?", re.I),
)
# Where code can hold prose: a run of comment lines, or a string in triple quotes.
REMARK = re.compile(
    r"""^(?P<comments>[ \t]*#.*(?:\n+[ \t]*#.*)*)|"""
    r"""[rR]?(?P<quotes>"{3}|'{3})(?P<string>(?s:.*?))(?P=quotes)""",
    re.M,
)


@dataclass(frozen=True)
class RubricItem:
    id: str
    points: float
    text: str  # in Markdown


@dataclass(frozen=True)
class MarkedQuestion:
    notebook: str
    cell: str
    max_points: float
    label: str  # the text that heads each student's answer, such as **Answer 5.1**
    model: str  # in Markdown
    rubric: tuple[RubricItem, ...]  # empty if the scheme is in prose, or there is none
    guidance: str  # the rest of the scheme
    attachments: dict[str, Any]

    @property
    def place(self) -> tuple[str, str]:
        return self.notebook, self.cell


def questions_of(assignment: Assignment) -> list[MarkedQuestion]:
    return [question for lesson in assignment.lessons for question in _questions(lesson)]


def read_scheme(scheme: str, points: float | None = None) -> tuple[tuple[RubricItem, ...], str]:
    """A mark scheme's items, which are the bullets that say their points, and the rest of its text.

    Other bullets are notes, unless the items fall short of the cell's `points`. Then it is prose.
    """
    bullets = list(map(_worth, LIST_ITEM.findall(scheme)))
    items = tuple(
        RubricItem(str(number), float(found["points"].replace("−", "-")), found["text"])
        for number, found in enumerate(filter(None, bullets), 1)
    )
    earned = sum(item.points for item in items if item.points > 0)
    if not all(bullets) and points is not None and not math.isclose(earned, points):
        return (), scheme.strip()
    rest = LIST_ITEM.sub(lambda bullet: "" if _worth(bullet[1]) else bullet[0], scheme)
    return items, textwrap.dedent(rest).strip()


def _worth(bullet: str) -> re.Match[str] | None:
    return next(filter(None, (form.fullmatch(" ".join(bullet.split())) for form in WORTH)), None)


def rescaled(answer: str, factor: float) -> str:
    """An answer cell's text, with the points in its mark scheme multiplied by `factor`."""
    heading = SCHEME_HEADING.search(answer)
    start = heading.start() if heading else len(answer)
    items, _ = read_scheme(answer[start:])
    earned = [item.points for item in items if item.points > 0]
    shares = iter(in_half_points(earned, round(factor * sum(earned), 9)))
    scaled = [
        f"- ({points:.12g} {plural('point', points)}) {item.text}\n"
        for item in items
        for points in [next(shares) if item.points > 0 else _rounded(factor * item.points)]
    ]
    scheme = LIST_ITEM.sub(lambda it: scaled.pop(0) if _worth(it[1]) else it[0], answer[start:])
    return answer[:start] + scheme


def _rounded(penalty: float) -> float:
    return round(2 * penalty) / 2 or penalty


def split_off_scheme(code: str) -> tuple[str, str]:
    """Code without the list under a Mark scheme heading in its remarks, and that list."""
    for remark in REMARK.finditer(code):
        prose = _uncommented(remark["comments"]) if remark["comments"] else remark["string"]
        before, *after = SCHEME_HEADING.split(inspect.cleandoc(prose), 1)
        if after and read_scheme(scheme := inspect.cleandoc(after[0]))[0]:
            return code[: remark.start()] + code[remark.end() :], f"{before}\n{scheme}"
    return code, ""


def _uncommented(text: str) -> str:
    return textwrap.dedent(re.sub(r"^[ \t]*#+", "", text, flags=re.M))


def _graded_from_text(lesson: Lesson, cell: NotebookNode, points: float) -> MarkedQuestion:
    """A person marks one only if the grader could not read it, or to overrule the grader."""
    magic = read_magic(cell, lesson.markers)
    if isinstance(declared := magic.declaration, Derivation):
        model = display.table(judge.check(magic.model, declared.hidden))
        texts = [milestone.text for milestone in declared.milestones]
        shares = declared.shares(points)
    else:
        model = f"**{magic.model.strip()}.** {declared.why}"
        texts, shares = [RIGHT_ANSWER], [points]
    rubric = tuple(map(RubricItem, map(str, range(1, len(texts) + 1)), shares, texts))
    return MarkedQuestion(lesson.name, grade_id(cell), points, "", model, rubric, "", {})


def _questions(lesson: Lesson) -> Iterator[MarkedQuestion]:
    markers = lesson.markers
    for cell in lesson.notebook.cells:
        role, points = role_of(cell), points_of(cell)
        if points is None or role == "test":
            continue
        if magic_of(cell):
            yield _graded_from_text(lesson, cell, points)
            continue
        scheme = "\n".join(markers.schemes(cell.source))
        source = markers.without_secrets(cell.source)
        region = markers.solution_region.search(source)
        label = source[: region.start()].strip() if region and cell.cell_type != "code" else ""
        if cell.cell_type == "code":
            scheme = textwrap.dedent(SCHEME_HEADING.sub("", _uncommented(scheme), 1))
            for solution in (
                (list(markers.solutions(source)) or [source]) if role == "answer" else ()
            ):
                code, listed = split_off_scheme(solution)
                source, scheme = source.replace(solution, code), f"{scheme}\n{listed}"
        if role == "task":
            model = ""
        elif cell.cell_type == "code":
            model = f"````python\n{markers.without_delimiters(source)}\n````"
        else:
            model, *rest = SCHEME_HEADING.split("".join(markers.solutions(source)) or source, 1)
            scheme = "\n".join([*rest, scheme])
        attachments = cell.get("attachments", {})
        yield MarkedQuestion(
            lesson.name,
            grade_id(cell),
            points,
            label,
            model.strip(),
            *read_scheme(scheme, points),
            attachments,
        )
