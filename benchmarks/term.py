"""The long form of the test of a whole term: `python -m benchmarks.term [SEQUENCES]`."""

import sys
import time

from hypothesis import HealthCheck, settings

from scenarios.term import run_terms

SEQUENCES, STEPS = 1000, 20


def main() -> None:
    started = time.perf_counter()
    ran = run_terms(
        settings(
            max_examples=int(sys.argv[1]) if sys.argv[1:] else SEQUENCES,
            stateful_step_count=STEPS,
            derandomize=True,
            database=None,
            deadline=None,
            suppress_health_check=list(HealthCheck),
        )
    )
    minutes = (time.perf_counter() - started) / 60
    print(f"{ran:,} sequences of up to {STEPS} steps passed in {minutes:.1f} minutes.")


if __name__ == "__main__":
    main()
