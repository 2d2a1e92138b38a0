"""What the class report says of derivations and short answers: where the class went wrong."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from densitylib.course.questions import RIGHT_ANSWER
from densitylib.gradebook.marks import Place
from densitylib.gradebook.standings import Standing
from densitylib.grading.results import FROM_TEXT, Item


@dataclass
class Tally:
    item: Item  # any student's, for its title
    attempts: int = 0
    reached: Counter[str] = field(default_factory=Counter)  # by milestone, in their order
    mistakes: Counter[str] = field(default_factory=Counter)


def tallies(graded: Sequence[Standing]) -> list[Tally]:
    found: dict[Place, Tally] = {}
    for standing in graded:
        for item in standing.result.items:
            if item.kind in FROM_TEXT and item.answer:
                tally = found.setdefault((item.notebook, item.cell), Tally(item))
                mark = standing.marks.get((item.notebook, item.cell))
                ticks = [(part.text, is_earned) for part, is_earned in mark.rubric] if mark else []
                is_right = bool(mark and mark.points >= mark.max_points)  # perhaps by an overruling
                if mark and item.kind == "choice":
                    ticks = [(RIGHT_ANSWER, is_right)]
                tally.attempts += 1
                for name, is_reached in ticks or [(g.name, g.passed) for g in item.groups]:
                    tally.reached[name] += is_reached
                if item.mistake and not is_right:
                    tally.mistakes[item.mistake] += 1
    return list(found.values())
