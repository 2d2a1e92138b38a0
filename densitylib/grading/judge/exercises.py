"""Judging the declared exercises of one notebook.

The first run tries every case of every exercise, and settles all that are right. It has seen hidden
cases, so nothing that it says is quoted. For the others, a new run tries the visible cases alone,
with the solutions standing in for wrong earlier exercises. That gives the words for feedback, and
shows which exercises were dragged down by another. Those get all their cases again.
"""

import dataclasses
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

from densitylib.exercises.scoring import Score, no_points, score, without_quotations
from densitylib.grading.judge import causes
from densitylib.grading.judge.oracle import Oracle
from densitylib.grading.judge.trials import Trial
from densitylib.grading.running import syntax
from densitylib.grading.running.run import Run, Stage
from densitylib.grading.running.script import Check, Outline, Script


@dataclass(frozen=True)
class Verdict:
    score: Score
    answer: str
    helped_with: tuple[str, ...] = ()
    review: str = ""


class ExerciseJudge:
    """`answers` has the code that the student wrote for each exercise, or ""."""

    def __init__(
        self, outline: Outline, answers: dict[str, str], stage: Stage, oracle: Oracle
    ) -> None:
        self.keys, self.answers, self.stage, self.oracle = outline.keys, answers, stage, oracle
        self.trials: dict[str, list[Trial]] = {name: [] for name in self.keys}
        self._quotable: dict[str, list[Trial]] = {name: [] for name in self.keys}
        self._overran: set[tuple[str, bool]] = set()  # each name, and whether it had help
        self._cases_were_seen = False

    @property
    def wrong(self) -> list[str]:
        return [name for name in self.keys if not self._is_right(name)]

    def best(self, name: str) -> Trial:
        return max(self.trials[name], key=lambda trial: (trial.merit, bool(self._words(trial))))

    def try_at(self, run: Run, names: Iterable[str], at_end: bool = False) -> None:
        """Try those of these exercises that are not yet right, at the point that `run` is at."""
        for name in names:
            if not self._is_right(name):
                self._try(Trial(self.keys[name], run, at_end, hurried=bool(self._overran)))

    def listen_first(self, script: Script) -> None:
        """Where one worker might leave a message for another, only the very first is quoted."""
        self._run(script, list(self.keys), visible_only=True, helps=False)

    def reconsider(self) -> None:
        """Get the words for what is wrong, and see that no mistake costs twice."""
        unexplained = [name for name in self.wrong if not self._needs_no_words(name)]
        scripts = {name: self.best(name).run.script for name in unexplained}
        for script in dict.fromkeys(scripts.values()):
            names = [name for name in unexplained if scripts[name] is script]
            heard = self._run(script, names, visible_only=True)
            doubtful = [name for name in names if self._may_do_better(name, heard)]
            if doubtful:
                self._run(script, doubtful, visible_only=False)

    def verdict(self, name: str) -> Verdict:
        key, best, answer = self.keys[name], self.best(name), self.answers[name]
        if best.score.full:
            return Verdict(best.score, answer, tuple(best.helped_with))
        is_undefined = name in best.lacks
        if is_undefined and not answer:
            return Verdict(no_points(key, f"{name} is not written."), answer)
        result = self._explained(best)
        for part in causes.unreadable(best.run, best.failures)[:1]:
            if is_undefined:
                result = no_points(key, f"Python cannot read {name}.\n{part.error}")
            else:
                observation = f"Code that {name} needs does not run.\n{part.error}"
                result = dataclasses.replace(result, observation=observation)
        return Verdict(result, answer, tuple(best.helped_with), self._review(name, best))

    def _is_right(self, name: str) -> bool:
        return any(trial.score.full for trial in self.trials[name])

    def _needs_no_words(self, name: str) -> bool:
        best = self.best(name)
        is_unreadable = bool(causes.unreadable(best.run, best.failures))
        return name in best.lacks and (is_unreadable or not self.answers[name])

    def _try(self, trial: Trial) -> Trial:
        name = trial.key.contract.name
        is_quotable = self.stage.sandbox.policy.isolates or not self._cases_were_seen
        self._cases_were_seen |= not trial.visible_only
        trial.make()
        if trial.has("stopped") and not trial.hurried:
            self._overran.add((name, bool(trial.helped_with) and not trial.visible_only))
        if not trial.visible_only:
            self.trials[name].append(trial)
        elif is_quotable:
            self._quotable[name].append(trial)
        return trial

    def _run(
        self, script: Script, names: Collection[str], visible_only: bool, helps: bool = True
    ) -> list[Trial]:
        """A run of its own for these exercises, with help for the wrong ones before them."""
        last = max(names, key=list(self.keys).index)
        wrong = self.wrong if helps else []
        replaceable = [name for name in self.keys[last].contract.builds_on if name in wrong]
        made: list[Trial] = []
        postponed: set[str] = set()
        with Run(self.stage, script, replaceable, self.oracle.answer) as run:
            for name, at_end in self._places(run, names, made):
                key = self.keys[name]
                earlier = set(key.contract.builds_on)
                if not visible_only and not set(run.asked) <= earlier:
                    # Its code could have kept what the solutions answered for this very exercise.
                    postponed.add(name)
                    continue
                answered = [n for n in replaceable if n in earlier and not self._is_right(n)]
                has_overrun = (name, bool(answered)) in self._overran
                hurried = bool(self._overran) if visible_only else has_overrun
                made.append(self._try(Trial(key, run, at_end, answered, visible_only, hurried)))
        for name in sorted(postponed):
            self._run(script, [name], visible_only)
        return made

    def _places(
        self, run: Run, names: Collection[str], made: list[Trial]
    ) -> Iterator[tuple[str, bool]]:
        """Moves `run` to each place where an exercise is to be tried: its check, and the end."""
        for step in run:
            if isinstance(step, Check):
                name = step.exercise
                if name in names and not self._is_right(name):
                    yield name, False
                if name in run.replaceable and not self._is_right(name):
                    run.answered.append(name)
        for name in names:
            trials = self.trials[name]
            end_differs = any(t.at_end and t.symptoms != trials[0].symptoms for t in trials)
            lacks_a_name = any(trial.lacks for trial in made if trial.key is self.keys[name])
            if (end_differs or lacks_a_name) and not self._is_right(name):
                yield name, True

    def _may_do_better(self, name: str, heard: list[Trial]) -> bool:
        """Whether it uses a wrong earlier exercise, was cut short, or fares otherwise alone."""
        key, best = self.keys[name], self.best(name)
        earlier = set(key.contract.builds_on) & set(self.wrong)
        seen = [trial.symptoms for trial in self.trials[name]]
        was_cut_short = best.hurried and best.has("stopped")
        return bool(earlier & syntax.words(self.answers[name]) or was_cut_short) or any(
            trial.symptoms not in seen or trial.made_calls for trial in heard if trial.key is key
        )

    def _words(self, trial: Trial) -> list[Trial]:
        """The trials that saw the same mistake, and may be quoted."""
        quotable = self._quotable[trial.key.contract.name]
        return [other for other in quotable if other.symptoms == trial.symptoms]

    def _explained(self, best: Trial) -> Score:
        key = best.key
        alike = self._words(best)
        # Why a worker was stopped is in the judge's own words, so those need no second run.
        if all(problem == "stopped" for fault, problem, _ in best.symptoms if fault):
            return score(key, best.outcomes)
        if not alike:
            return without_quotations(score(key, best.outcomes))
        quoted = max(alike, key=lambda trial: trial.at_end == best.at_end)
        result = score(key, [*quoted.outcomes, *best.outcomes[len(quoted.outcomes) :]])
        for origin in causes.origins(quoted.run, quoted.failures)[-1:]:
            observation = f"Code that {key.contract.name} needs does not run.\n{origin}"
            result = dataclasses.replace(result, observation=observation)
        return result

    def _review(self, name: str, best: Trial) -> str:
        doubt = causes.doubt(best.run, best.failures, best.refusals)
        if best.lacks and self.stage.all_left_out:
            doubt = doubt or "it needs something from a statement that did not finish"
        if best.has("stopped") and causes.memory_is_short():
            doubt = doubt or "the grading machine was short of memory"
        if doubt:
            return f"{name} may have lost points only because {doubt}."
        refused = next((trial.refused for trial in self.trials[name] if trial.refused), "")
        # The student's own version took the call, so the fault may lie wholly in that version.
        if refused and not best.has("raised"):
            return (
                f"{name} builds on {refused}, which lost points, and calls it in a way that the "
                "solution cannot answer."
            )
        return ""
