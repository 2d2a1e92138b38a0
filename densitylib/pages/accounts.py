"""Where each point of a mark came from, in the same words for a page, a notebook or a comment."""

from collections.abc import Iterator
from dataclasses import dataclass

from densitylib.gradebook.standings import Mark, Standing
from densitylib.grading.results import FROM_TEXT, Item


@dataclass(frozen=True)
class Credit:
    text: str  # in Markdown
    points: float
    out_of: float | None = None  # None for a change to the score
    hint: str = ""

    @property
    def sign(self) -> str:
        if self.out_of is None:
            return ""
        return "✓" if self.points >= self.out_of and (self.points or not self.hint) else "✗"

    @property
    def amount(self) -> str:
        if self.out_of is None:
            return f"{round(self.points, 2):+g}"
        return f"{round(self.points, 2):g} / {round(self.out_of, 2):g}"


def lines_of(item: Item, mark: Mark | None) -> list[Credit]:
    """The lines that add up to a mark. There are none if it is a single number with no parts."""
    lines = list(_parts(item, mark))
    if mark is None or mark.awaits_person:
        return lines
    if not lines and item.is_automatic and item.points is not None and mark.points != item.points:
        lines = [Credit("The automatic score", item.points, mark.max_points)]
    rest = round(mark.points - sum(line.points for line in lines), 6)
    if lines and rest:
        is_limit = mark.rubric and mark.points == (0 if rest > 0 else mark.max_points)
        reason = (
            f"Kept between 0 and {mark.max_points:g}" if is_limit else "The marker's adjustment"
        )
        lines.append(Credit(reason, rest))
    return lines


def _parts(item: Item, mark: Mark | None) -> Iterator[Credit]:
    is_ticked = mark and mark.rubric and not mark.awaits_person  # in place of the grader's ticks
    for group in item.groups if item.answer and not is_ticked else ():
        text = f"{group.name}: {group.reason}" if group.reason else group.name
        yield Credit(
            text, group.points * group.passed, group.points, "" if item.mistake else group.hint
        )
    for part, is_earned in mark.rubric if mark and not mark.awaits_person else ():
        if part.points >= 0:
            yield Credit(part.text, part.points * is_earned, part.points)
        elif is_earned:
            yield Credit(part.text, part.points)


def remarks_on_total(standing: Standing) -> Iterator[str]:
    if standing.result.review:
        cause = standing.result.review
        yield f"The grader could not use your files, so a person gave these marks. {cause}"
    if standing.penalty:
        yield (
            f"You earned {round(standing.raw_score or 0, 2):g} points, less a late penalty of "
            f"{round(standing.penalty, 2):g}. {standing.lateness}"
        )
    elif standing.penalty_pending:
        yield f"{standing.lateness} A late penalty may still apply."
    if standing.unmarked:
        yield f"Answers worth {standing.unmarked:g} points are still to be marked."


def remarks_on(item: Item, standing: Standing) -> Iterator[str]:
    mark = standing.marks.get(item.place)
    if item.helped_with:
        yield (
            f"This exercise builds on {' and '.join(item.helped_with)}, where you lost points. "
            "It was judged with a right version in place of yours, so that a mistake costs you "
            "only once."
        )
    if mark and mark.awaits_person and mark.points and standing.score is not None:
        yield f"Until a person marks it again, this counts as {mark.points:g} in your total."
    if mark and mark.is_manual and item.is_automatic:
        yield "A person set this mark."
    if item.kind in ("written", *FROM_TEXT) and not item.answer and not standing.result.review:
        found = mark and mark.is_manual and mark.points
        elsewhere = " The mark is for what you wrote elsewhere." if found else ""
        yield f"No answer was found in this question's cell.{elsewhere}"


def score_of(mark: Mark) -> str:
    earned = "to mark" if mark.awaits_person else f"{round(mark.points, 2):g}"
    return f"{earned} / {mark.max_points:g}"


def as_comment(standing: Standing, longest: int) -> str:
    """What cost points, as one paragraph of plain text."""
    parts = [f"Score: {round(standing.score or 0, 2):g} / {standing.max_score:g}."]
    parts += remarks_on_total(standing)
    details = []
    for item, mark in standing.marked_items:
        comment = standing.comments.get((item.notebook, item.comment_cell), "")
        if mark.points < mark.max_points or comment:
            missed = [line.text for line in lines_of(item, mark) if line.sign == "✗"]
            why = item.hint or (f"Missed: {'; '.join(missed)}" if missed else "")
            details.append((f"| {item.title}: {score_of(mark)}.", f"{comment} {why}"))
    # Every lost point is listed before any reason is.
    used = len(" ".join([*parts, *(head for head, _ in details)]))
    room = (longest - used) // max(len(details), 1)
    for head, why in details:
        why = " ".join(why.split())
        parts += [head, why if len(why) < room else f"{why[: room - 4]}..." if room > 4 else ""]
    return " ".join(filter(None, parts))[:longest]
