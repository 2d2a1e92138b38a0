"""The long form of the test of a whole term: `python -m benchmarks.term [SEQUENCES]`."""

import os
import sys
import time
from concurrent.futures import ProcessPoolExecutor

from tests.scenarios.term import run_terms

SEQUENCES, STEPS = 1000, 15


def main() -> None:
    started = time.perf_counter()
    sequences, cores = int(sys.argv[1]) if sys.argv[1:] else SEQUENCES, os.cpu_count() or 1
    with ProcessPoolExecutor(cores) as pool:
        shares = [pool.submit(run_terms, -(-sequences // cores), STEPS, n) for n in range(cores)]
        ran = sum(share.result() for share in shares)
    minutes = (time.perf_counter() - started) / 60
    print(f"{ran:,} sequences of up to {STEPS} steps passed in {minutes:.1f} minutes.")


if __name__ == "__main__":
    main()
