"""Grading a `%%derivation` or an `%%answer` cell from its text."""

from densitykit.derivations import display, judge
from densitykit.derivations.answers import read_answer, written
from densitylib.course.derivations import read_magic
from densitylib.course.markers import MAGIC
from densitylib.exercises.derivations import Derivation, ShortQuestion
from densitylib.exercises.scoring import GroupScore
from densitylib.grading.intake.alignment import Work
from densitylib.grading.intake.template import Slot
from densitylib.grading.results import Item


def fill_magic(item: Item, slot: Slot, work: Work, has_writing: bool) -> None:
    """Score the item. Its points stay None where a person must decide.

    `has_writing` tells whether a document was handed in, in which it may have been done.
    """
    declaration = read_magic(slot.cell, slot.markers).declaration
    texts = [_under_first_line(cell.source) for cell in work.answer_cells(slot)]
    texts = [text for text in texts if written(text)]
    item.answer, item.points = "\n\n".join(texts), 0
    if isinstance(declaration, Derivation):
        item.kind = "derivation"
        _fill_derivation(item, declaration, texts)
    else:
        item.kind = "choice"
        _fill_choice(item, declaration, texts)
    # A letter or a number is the whole answer, while a derivation may go on somewhere else.
    is_open = item.kind == "derivation" or not texts
    is_elsewhere = (is_open and has_writing) or _may_be_elsewhere(slot, work, is_open, bool(texts))
    if item.points != item.max_points and is_elsewhere:
        item.points, item.has_more = None, True
    if item.max_points is None:  # it is for practice
        item.points = None


def _under_first_line(source: str) -> str:
    """The cell's text, with whatever was typed on the first line after its name."""
    if not (magic := MAGIC.match(source)):
        return source
    rest = source[magic.end("name") :]
    return rest if rest.partition("\n")[0].strip() else source[magic.end() + 1 :]


def _may_be_elsewhere(slot: Slot, work: Work, is_open: bool, is_begun: bool) -> bool:
    """Whether the student may have answered in a picture, or in a cell of their own beside it."""
    beside = [*work.extras[slot.index - 1], *work.extras[slot.index]]
    has_picture = any(cell.attachments for cell in [*beside, *work.placed[slot.index]])
    has_text = any(cell.kind == "markdown" for cell in beside)
    return has_picture or (is_open and has_text) or bool(beside and not is_begun)


def _fill_derivation(item: Item, derivation: Derivation, texts: list[str]) -> None:
    if not texts:
        return
    # Of several versions the best counts, as any of them could have been the only one.
    # Or else each cell goes on from the one above.
    tried = [*reversed(texts[-3:]), "\n".join(texts)] if texts[1:] else texts
    versions = [judge.check(text, derivation.hidden) for text in tried]
    checked = max(versions, key=lambda v: (sum(v.reached), not v.faults, v.may_deserve_more))
    shares = derivation.shares(item.max_points or 0)
    item.groups = [
        GroupScore(milestone.text, points, is_reached)
        for milestone, points, is_reached in zip(
            checked.milestones, shares, checked.reached, strict=True
        )
    ]
    item.typeset, item.observation = display.table(checked), display.faults(checked)
    statuses = {line.status for line in checked.lines}
    missed = next((group.name for group in item.groups if not group.passed), "")
    if "unreadable" in statuses:
        item.points, item.mistake = None, "An unreadable line"
        return
    if checked.may_deserve_more:
        item.points, item.mistake = None, "Maths that could not be tested"
        return
    item.points = sum(group.points for group in item.groups if group.passed)
    if "false" in statuses and missed:
        item.mistake = f"Stopped by a false line, without: {missed}"
    elif "false" in statuses:
        item.mistake = "A false line at the end"
    elif missed:
        item.mistake = f"Unfinished, without: {missed}"


def _fill_choice(item: Item, question: ShortQuestion, texts: list[str]) -> None:
    answers = {read_answer(text, question.options) for text in texts}
    given = next(iter(answers)) if len(answers) == 1 else None
    if given is None:
        item.points = None if texts else 0
    elif question.matches(given, question.right):
        item.points = item.max_points
    else:
        known = next((text for text in question.wrong if question.matches(given, text)), "")
        item.mistake = f"Answered {known}" if known else "Another number"
        item.hint = question.wrong.get(known, "")
    item.typeset = f"**The right answer is {question.right.strip()}.** {question.why}"
    item.typeset += "".join(
        f"\n\n**Not {text}.** {why}"
        for text, why in question.wrong.items()
        if question.options or why == item.hint
    )
