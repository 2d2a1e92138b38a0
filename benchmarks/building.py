"""`init` and `build` beside the first release's: `python -m benchmarks.building`."""

import compileall
import statistics
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from tests.scenarios.courses import replace_in, run
from tests.scenarios.releases import FIRST_RELEASE, copy_of_this_release, first_release

ROUNDS = 3


def measure(release: Path, folder: Path) -> dict[str, float]:
    def timed(place: Path, *arguments: str) -> float:
        started = time.perf_counter()
        run(place, "densitylib", *arguments, PYTHONPATH=str(release))
        return time.perf_counter() - started

    course = folder / "course"
    seconds = {
        "`init` and the first `build`": timed(folder, "init", "course") + timed(course, "build")
    }
    seconds["A `build` that changes nothing"] = timed(course, "build")
    (declaration,) = [
        p for p in course.glob("exercises/**/*.py") if "\ncoin_mle = " in p.read_text()
    ]
    replace_in(declaration, '"mixed flips",\n            7,', '"mixed flips",\n            9,')
    seconds["A `build` after one exercise's points change"] = timed(course, "build")
    return seconds


def main() -> None:
    times: dict[str, dict[Path, list[float]]] = defaultdict(lambda: defaultdict(list))
    with tempfile.TemporaryDirectory() as scratch:
        releases = first_release(Path(scratch, "old")), copy_of_this_release(Path(scratch, "new"))
        compileall.compile_dir(scratch, quiet=1)
        for _ in range(ROUNDS):
            for release in releases:
                for job, seconds in measure(release, Path(tempfile.mkdtemp(dir=scratch))).items():
                    times[job][release].append(seconds)
    print(f"| Job | {FIRST_RELEASE} | This release | Speed |\n|---|--:|--:|--:|")
    for job, by_release in times.items():
        old, new = (statistics.median(by_release[release]) for release in releases)
        print(f"| {job} | {old:.1f} s | {new:.1f} s | {old / new:.1f}× |")


if __name__ == "__main__":
    main()
