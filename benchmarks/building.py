"""`build` after one edit, beside an earlier release's: `python -m benchmarks.building`."""

import compileall
import os
import statistics
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from tests.scenarios.courses import replace_in, run
from tests.scenarios.releases import checked_out, copy_of_this_release

BASELINE = "71d6b58"
ROUNDS = 3
DECLARATION, LESSON = "exercises/coin/coin_mle.py", "source/02-coin-mle/coin-mle.ipynb"
# A file, a text in it, and what replaces that. Each round makes the edit, or else undoes it.
EDITS = {
    "A sentence of prose": (LESSON, "fit a binomial model", "fit the binomial model"),
    "A hint": (DECLARATION, "Which outcome does", "Which side does"),
    "A hidden case": (DECLARATION, "shuffled(410, 207)", "shuffled(411, 207)"),
    "A solution": ("reference/coin.py", "flips.sum() / len(flips)", "np.mean(flips == 1)"),
    "An exercise's points": (DECLARATION, 'flips",\n            7,', 'flips",\n            9,'),
    "Nothing": (DECLARATION, "", ""),
}


class Seconds(NamedTuple):
    wall: float
    cpu: float  # of the command and all its children


def timed_build(course: Path, release: Path) -> Seconds:
    before, started = os.times(), time.perf_counter()
    run(course, "densitylib", "build", PYTHONPATH=str(release))
    wall, after = time.perf_counter() - started, os.times()
    user = after.children_user - before.children_user
    return Seconds(wall, user + after.children_system - before.children_system)


def measure(scratch: Path) -> dict[str, tuple[list[Seconds], list[Seconds]]]:
    """For each edit, the baseline's times and this release's. The two take turns."""
    releases = checked_out(BASELINE, scratch / "old"), copy_of_this_release(scratch / "new")
    compileall.compile_dir(scratch, quiet=1)
    courses = [scratch / f"{release.name} course" for release in releases]
    for course, release in zip(courses, releases, strict=True):
        run(scratch, "densitylib", "init", course.name, PYTHONPATH=str(release))
        timed_build(course, release)
    times: dict[str, tuple[list[Seconds], list[Seconds]]] = defaultdict(lambda: ([], []))
    for number in range(ROUNDS):
        for edit, (file, *texts) in EDITS.items():
            old, new = reversed(texts) if number % 2 else texts
            for course, release, found in zip(courses, releases, times[edit], strict=True):
                if old:
                    replace_in(course / file, old, new)
                found.append(timed_build(course, release))
    return times


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        times = measure(Path(scratch))
    print(f"| What changed | {BASELINE} | Now | Speed | CPU time, {BASELINE} | Now | Speed |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for edit, both in times.items():
        columns = [edit]
        for clock in Seconds._fields:
            old, new = (statistics.median(getattr(t, clock) for t in each) for each in both)
            columns += [f"{old:.1f} s", f"{new:.1f} s", f"{old / new:.1f}×"]
        print(f"| {' | '.join(columns)} |")


if __name__ == "__main__":
    main()
