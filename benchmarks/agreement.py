"""Our grades beside a real kernel's and stock nbgrader's: `python -m benchmarks.agreement`."""

import argparse
import os
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from densitylib.grading.judge.grader import Grader
from densitylib.grading.sandbox.policy import Policy
from densitylib.grading.sandbox.shared import open_sandbox
from tests.scenarios.agreement import kernel, stock
from tests.scenarios.courses import declared, make_course

BATCH = 25  # notebooks, which for stock nbgrader share one assignment


def against_kernel(batch: int) -> Counter[str]:
    tally: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        course = make_course(Path(scratch), kernel.ASSIGNMENT)
        with open_sandbox(course, Policy.choose(unconfined=False)) as sandbox:
            grader = Grader(course.assignment(kernel.ASSIGNMENT), sandbox)
            for seed in range(batch * BATCH, (batch + 1) * BATCH):
                ours, theirs = kernel.compare(course, grader, seed)
                full = sum(theirs[name] == declared(name).points for name in theirs)
                tally.update(notebooks=1, answers=len(theirs), right=full, differ=ours != theirs)
                if ours != theirs:
                    print(f"Seed {seed}: ours {ours}, the kernel's {theirs}", flush=True)
    return tally


def against_stock(batch: int) -> Counter[str]:
    with tempfile.TemporaryDirectory() as scratch:
        (ours, our_release), (theirs, their_release) = stock.compare(Path(scratch), batch, BATCH)
    differences = stock.disagreements(ours, theirs)
    if differences or our_release != their_release:
        print(f"Seed {batch}: {differences or 'the released notebooks differ'}", flush=True)
    tests = [
        points for cells in theirs.values() for cell, points in cells.items() if "test" in cell
    ]
    differ = BATCH if our_release != their_release else len({row[0] for row in differences})
    return Counter(notebooks=len(theirs), answers=len(tests), right=tests.count(1.5), differ=differ)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--notebooks", type=int, default=1000, help="for each comparison")
    parser.add_argument("--first", type=int, default=0, help="the first batch, for other seeds")
    parser.add_argument("--only", choices=["kernel", "stock"], help="make one comparison")
    options = parser.parse_args()
    batches = range(options.first, options.first + max(1, options.notebooks // BATCH))
    print("| Compared with | Notebooks | Answers | Right answers | Notebooks that differ |")
    print("|---|--:|--:|--:|--:|")
    with ProcessPoolExecutor(os.cpu_count()) as pool:
        for peer, compare in (("A real kernel", against_kernel), ("Stock nbgrader", against_stock)):
            if options.only and options.only not in peer.lower():
                continue
            tally = sum(pool.map(compare, batches), Counter[str]())
            counts = [f"{tally[name]:,}" for name in ("notebooks", "answers", "right", "differ")]
            print(f"| {peer} | {' | '.join(counts)} |", flush=True)


if __name__ == "__main__":
    main()
