"""The figures of the class report. Work that is missing or under review is in none of them."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from densitykit.checking.diagnosis import GENERAL_HINTS
from densitykit.slips.wording import KINDS
from densitylib.exercises.scoring import FAILS_CHECK
from densitylib.gradebook.marks import Place
from densitylib.gradebook.standings import Mark, Standing
from densitylib.grading.results import FROM_TEXT, Item

BINS = 10
LOW_SHARE = 0.5
STOPS = {
    "error": ("an error", "Each student was shown its line, and what the names there held."),
    "loop": ("an endless loop", "Each student was shown the loop, and its first rounds."),
    "return": ("the wrong type of answer", "Each student was shown the line that returned it."),
}
COMMON_MISTAKES = 10


@dataclass(frozen=True)
class Scores:
    by_student: dict[str, float]
    out_of: float
    is_final: bool

    @classmethod
    def of(cls, graded: Sequence[Standing]) -> "Scores":
        """Take the class's totals or, until marking is done, its autograded points.

        While marking goes on, totals would tell who has been marked, not who did well.
        """
        if not any(standing.unmarked for standing in graded):
            totals = {standing.student: standing.score or 0 for standing in graded}
            return cls(totals, max((standing.max_score for standing in graded), default=0), True)
        marks = {
            standing.student: [mark for item, mark in standing.marked_items if item.is_automatic]
            for standing in graded
        }
        points = {student: sum(mark.points for mark in own) for student, own in marks.items()}
        out_of = max(sum(mark.max_points for mark in own) for own in marks.values())
        return cls(points, out_of, False)

    @property
    def median(self) -> float:
        return statistics.median(self.by_student.values())

    @property
    def mean(self) -> float:
        return statistics.fmean(self.by_student.values())

    @property
    def histogram(self) -> list[int]:
        """Count the scores in each tenth of the total.

        Each bin holds its lower edge. The last also holds full marks and extra credit.
        """
        bins = Counter(
            min(int(round(BINS * score / self.out_of, 9)), BINS - 1)
            for score in self.by_student.values()
        )
        return [bins[index] for index in range(BINS)]

    @property
    def low(self) -> dict[str, float]:
        ranked = sorted(self.by_student.items(), key=lambda entry: entry[1])
        return {student: score for student, score in ranked if score < LOW_SHARE * self.out_of}


@dataclass
class Part:
    """How the class did on one exercise, test cell or written answer."""

    item: Item  # any student's, for its title and its worth
    outcomes: Counter[str] = field(default_factory=Counter)  # full, part, none, blank or unmarked
    points: float = 0
    failed_groups: Counter[str] = field(default_factory=Counter)
    unexplained: int = 0  # wrong answers that have no declared mistake and no slip

    @property
    def hardest_group(self) -> str:
        """The group of hidden cases that was failed more often than any other, if there is one."""
        ranked = self.failed_groups.most_common(2)
        return ranked[0][0] if len(ranked) == 2 and ranked[0][1] > ranked[1][1] else ""

    @property
    def pass_rate(self) -> float:
        return self.outcomes["full"] / self.outcomes.total()

    @property
    def mean(self) -> float | None:
        """The mean points, or None until all are marked, since blank answers get their 0 first."""
        return None if self.outcomes["unmarked"] else self.points / self.outcomes.total()


@dataclass
class CommonMistake:
    name: str
    hint: str
    demo: str
    students: set[str] = field(default_factory=set)
    exercises: Counter[str] = field(default_factory=Counter)


@dataclass(frozen=True)
class Topic:
    """The common mistakes that one demo speaks to, or that none does."""

    demo: str
    mistakes: list[CommonMistake]

    @property
    def students(self) -> set[str]:
        return set().union(*(mistake.students for mistake in self.mistakes))


def parts(graded: Sequence[Standing]) -> list[Part]:
    found: dict[Place, Part] = {}
    for standing in graded:
        for item, mark in standing.marked_items:
            part = found.setdefault(item.place, Part(item))
            outcome = _outcome(item, mark)
            part.outcomes[outcome] += 1
            part.points += mark.points
            if outcome in ("part", "none") and item.kind == "exercise":
                # A group that is lost to a visible case has passed its own.
                part.failed_groups.update(
                    {g.name: int(not g.passed and g.reason != FAILS_CHECK) for g in item.groups}
                )
                part.unexplained += not _named(item)[0]
    return list(found.values())


def mistakes(graded: Sequence[Standing], demos: Mapping[str, str]) -> list[CommonMistake]:
    """Count the class's declared mistakes and slips.

    The commonest first. A habit such as printing counts once a student, over all exercises.
    """
    found: dict[tuple[str, str], CommonMistake] = {}
    for standing in graded:
        for item, mark in standing.marked_items:
            name, hint = _named(item)
            if name and _outcome(item, mark) != "full":  # a person may have overruled it
                is_habit = GENERAL_HINTS.get(name) == hint
                exercise = "" if is_habit else item.exercise
                first = CommonMistake(name, hint, demos.get(exercise, ""))
                mistake = found.setdefault((exercise, name), first)
                mistake.students.add(standing.student)
                mistake.exercises[item.exercise] += 1
    return sorted(found.values(), key=lambda mistake: -len(mistake.students))


def topics(ranked: Sequence[CommonMistake]) -> list[Topic]:
    """Group the common mistakes by demo. The demo that would help most students comes first."""
    by_demo = defaultdict(list)
    for mistake in ranked[:COMMON_MISTAKES]:
        by_demo[mistake.demo].append(mistake)
    grouped = [Topic(demo, own) for demo, own in by_demo.items()]
    return sorted(grouped, key=lambda topic: (not topic.demo, -len(topic.students)))


def _named(item: Item) -> tuple[str, str]:
    """The name and the hint of an item's declared mistake, or else of what else was found."""
    if item.kind in FROM_TEXT:  # which have a section of their own
        return "", ""
    if not item.mistake and item.slip and item.slip.kinds:
        return f"a slip ({item.slip.kinds[0]})", KINDS[item.slip.kinds[0]]
    if not item.mistake and item.slip and item.slip.stop:
        return STOPS[item.slip.stop.cause]
    return item.mistake or "", item.hint


def _outcome(item: Item, mark: Mark) -> str:
    if mark.awaits_person:
        return "unmarked"
    if mark.points >= mark.max_points:
        return "full"
    if mark.points:
        return "part"
    return (
        "blank" if item.kind in ("exercise", "written", *FROM_TEXT) and not item.answer else "none"
    )
