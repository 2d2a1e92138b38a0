"""Keeping nbgrader's own tables and the record in step, so that Formgrader agrees with both."""

import time
from typing import NamedTuple

from densitylib.gradebook.marks import Decision, Entry, earned_by

FORMGRADER = "Formgrader"


class FormgraderMark(NamedTuple):
    """All that a person can enter on one cell in Formgrader."""

    manual_score: float | None = None
    extra_credit: float | None = None
    needs_manual_grade: bool = False
    comment: str = ""


def copy_of(entry: Entry, has_comment_box: bool) -> FormgraderMark:
    comment = entry.decision.marking.comment if has_comment_box else ""
    return FormgraderMark(
        entry.manual_score, entry.decision.extra_credit, entry.awaits_person, comment
    )


def entered(entry: Entry, copied: FormgraderMark, found: FormgraderMark) -> Decision:
    """The decision that turned what was copied to Formgrader into what is there now."""
    marking = entry.decision.marking
    if found.comment != copied.comment:
        marking = marking.but(comment=found.comment)
    if entry.is_outdated and found._replace(comment=copied.comment) == copied:
        # A comment alone does not confirm a score.
        return entry.decision.but(marking=marking, marker=FORMGRADER, made_at=time.time())
    if found.manual_score is None:
        marking = marking.but(scored=False, chosen=(), adjustment=0)
    elif found.manual_score != entry.manual_score:  # the ticks stay, and the rest is an adjustment
        earned = earned_by(tuple(item for item, _ in entry.ticks), marking)
        chosen = marking.chosen if marking.scored else ()
        adjustment = round(found.manual_score - earned, 6)
        marking = marking.but(scored=True, chosen=chosen, adjustment=adjustment)
    rubric = entry.decision.rubric if entry.decision.marking.scored else 0
    return entry.renewed(FORMGRADER).but(
        marking=marking, extra_credit=found.extra_credit, rubric=rubric
    )
