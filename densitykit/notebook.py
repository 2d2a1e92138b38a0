"""What a student calls in a notebook: `check`, `progress` and `once_solved`."""

import inspect
import io
import sys
import textwrap
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from pathlib import Path
from typing import Any

from densitykit.checking import curves, store, trial
from densitykit.checking.comparison import Stage
from densitykit.checking.deadline import OutOfTime, after_computing, briefly_interrupted, within
from densitykit.checking.diagnosis import GENERAL_HINTS, Diagnosis, diagnose
from densitykit.checking.records import Key, Outcome

WIDTH = 92
CPU_SECONDS = 5


class CheckFailed(AssertionError):
    """A check did not pass.

    `mistake` is the name of the mistake recognised, or None. `line` is the line of the place that
    is marked, counted in its cell or file, or None.
    """

    def __init__(self, message: str, mistake: str | None = None, line: int | None = None) -> None:
        super().__init__(message)
        self.mistake, self.line = mistake, line

    def _render_traceback_(self) -> list[str]:
        """IPython shows these lines in place of a traceback. Quoted code is left as it is."""
        return [
            line
            if line.startswith(" ")
            else textwrap.fill(line, WIDTH, subsequent_indent="  ", break_on_hyphens=False)
            for line in str(self).splitlines()
        ]


def check(function: Callable[..., Any]) -> None:
    """Try your function on a few cases, and say what is wrong if anything is.

    The exercise is found by the function's name. Raises `CheckFailed` unless every case passes.
    """
    key, keys = _find_key(function)
    with briefly_interrupted():
        outcomes = _try(function, key)
        diagnosis = diagnose(key, outcomes)
        failure = diagnosis and _failure(function, key, keys, outcomes, diagnosis)
    if failure:
        raise failure from None
    print(f"✓ {key.contract.name} passes all {len(key.calls)} visible cases.")


def _failure(
    function: Callable[..., Any],
    key: Key,
    keys: list[Key],
    outcomes: list[Outcome],
    found: Diagnosis,
) -> CheckFailed:
    if found.stage == Stage.WRITTEN:
        return CheckFailed(f"○ {found.observation}")
    # The search takes a moment to import, which a check that passes should not wait for.
    from densitykit.slips import forking, program, search, wording

    is_its_own = found.mistake in GENERAL_HINTS and found.stage != Stage.INPUT_UNCHANGED
    used = {} if is_its_own else program.functions_used(function)
    for earlier in keys:
        name = earlier.contract.name
        if (
            name in key.contract.builds_on
            and name in used
            and _gives_wrong_answers(used[name], earlier)
        ):
            return CheckFailed(
                f"✗ {key.contract.name} uses {name}, which fails its own check. Mend that first: "
                f"check({name}) says what is wrong.\n\nMeanwhile, {found.observation}"
            )
    if _in_notebook() and (picture := curves.comparison_png(key, outcomes, found.case)):
        from densitykit.pictures import display_png

        display_png(picture, curves.ALT_TEXT)
    slip = None
    if found.invites_search(outcomes):
        slip = forking.in_child_process(lambda: search.find_slip(function, key, outcomes))
    parts = [f"✗ {found.observation}", *wording.paragraphs(found.hint, slip)]
    line = slip.places[0].line if slip and slip.places else None
    return CheckFailed("\n\n".join(parts), found.mistake, line)


def _gives_wrong_answers(function: Callable[..., Any], key: Key) -> bool:
    with redirect_stdout(io.StringIO()):
        diagnosis = diagnose(key, _try(function, key))
    return diagnosis is not None and diagnosis.stage != Stage.ALLOWED


def progress(assignment: str = "") -> None:
    """Show where you stand on every exercise of an assignment: by default, this notebook's."""
    files = store.files()
    # A lesson may still ask by its old name, after its folder has been given another.
    own = files.get(Path.cwd().name) or (next(iter(files.values())) if len(files) == 1 else None)
    if not (path := files.get(assignment) or own) or not (keys := store.read(path)):
        raise CheckFailed(f"There are no checks for {assignment!r} beside this notebook.")
    namespace = inspect.stack(0)[1].frame.f_globals
    with briefly_interrupted():
        statuses = [_status(namespace.get(key.contract.name), key) for key in keys]
    width = max(len(key.contract.name) for key in keys)
    for key, (mark, remark) in zip(keys, statuses, strict=True):
        print(f"{mark} {key.contract.name:<{width}}  {key.points:>3g} points   {remark}")
    if not all(callable(namespace.get(key.contract.name)) for key in keys):
        print(
            "\nSome cells have not been run, so there is no total yet. Run All stops at a check "
            "that fails:\nrun the cells below that one, then this one again. "
            "The grader runs them all."
        )
        return
    passed = [key for key, (mark, _) in zip(keys, statuses, strict=True) if mark == "✓"]
    print(
        f"\n{len(passed)} of {len(keys)} exercises pass their checks, worth "
        f"{sum(key.points for key in passed):g} of {sum(key.points for key in keys):g} points.\n"
        "The grader tries further cases of the same kinds. A person marks your written answers."
    )


@contextmanager
def once_solved() -> Iterator[None]:
    """Run a block that needs your functions, or say which of them is still to be written."""
    try:
        yield
    except NotImplementedError as error:
        name = traceback.extract_tb(error.__traceback__)[-1].name
        print(f"○ This cell needs {name}. Write it, run its cell, then come back.")
    except Exception as error:
        raise CheckFailed(
            f"✗ This cell stopped with {type(error).__name__}: {error}\n"
            "It uses your functions. Run the cells above it, and see that their checks pass."
        ) from None


def _status(function: Any, key: Key) -> tuple[str, str]:
    if not callable(function):
        return "○", "not defined: run its cell"
    with redirect_stdout(io.StringIO()):
        diagnosis = diagnose(key, _try(function, key))
    if diagnosis is None:
        return "✓", "passes"
    if diagnosis.stage == Stage.WRITTEN:
        return "○", "not written yet"
    return "✗", f"fails: check({key.contract.name}) says why"


def _try(function: Callable[..., Any], key: Key) -> list[Outcome]:
    outcomes: list[Outcome] = []
    trials = (trial.run(function, call, key.contract) for call in key.calls)
    with suppress(OutOfTime):
        within(after_computing(CPU_SECONDS), lambda: outcomes.extend(trials))
    message = f"was still running after {CPU_SECONDS} s: look for an endless loop, or a quicker way"
    unfinished = key.calls[len(outcomes) :]
    return outcomes + [Outcome(problem="stopped", message=message) for _ in unfinished]


def _find_key(function: Any) -> tuple[Key, list[Key]]:
    """The key of the exercise that a function answers, and all those of its assignment."""
    if not callable(function):
        raise CheckFailed(
            f"check() needs the function itself, but it was given a {type(function).__name__}. "
            "Write check(f), not check(f(x)). If a variable has taken the function's name, "
            "run the function's cell again."
        )
    # A lambda or a wrapper has no useful __name__, but the notebook knows what it is called.
    caller = inspect.stack(0)[2].frame.f_globals
    names = [getattr(function, "__name__", "")]
    names += [name for name, value in caller.items() if value is function]
    for name in names:
        for path in store.files().values():
            keys = store.read(path)
            for key in keys:
                if key.contract.name == name:
                    return key, keys
    raise CheckFailed(
        f"No exercise is called {names[0]!r}. Keep the function's name as the notebook gave it."
    )


def _in_notebook() -> bool:
    return "IPython" in sys.modules and sys.modules["IPython"].get_ipython() is not None
