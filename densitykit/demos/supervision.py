"""Keeping a student's function from hanging a demo or flooding its output."""

import io
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, redirect_stderr, redirect_stdout
from typing import TypeVar

from IPython.utils.capture import capture_output

from densitykit.checking.deadline import within

CALL_SECONDS = 5
FRAME_SECONDS = 60
SHOWN_LINES = 3
SHOWN_CHARACTERS = 400

T = TypeVar("T")


class Supervisor(io.TextIOBase):
    """Watches over the drawing of one frame at a time, and stands in for standard output."""

    def __init__(self) -> None:
        self.calling: tuple[str, float] | None = None  # the function that is running, since when
        self._start, self._lines = "", 0

    def run(self, work: Callable[[], T]) -> T:
        self.calling, self._start, self._lines = None, "", 0
        started = time.monotonic()

        def is_late() -> bool:
            call, now = self.calling, time.monotonic()
            return now - started > FRAME_SECONDS or bool(call and now - call[1] > CALL_SECONDS)

        with ExitStack() as stack:
            stack.enter_context(redirect_stdout(self))
            stack.enter_context(redirect_stderr(self))
            stack.enter_context(capture_output(stdout=False, stderr=False))  # for `display`
            if plots := sys.modules.get("matplotlib.pyplot"):
                before = set(plots.get_fignums())
                stack.callback(lambda: [plots.close(n) for n in set(plots.get_fignums()) - before])
            return within(is_late, work)

    def write(self, text: str) -> int:
        self._start += text[: SHOWN_CHARACTERS - len(self._start)]
        self._lines += text.count("\n")
        return len(text)

    @property
    def printed(self) -> str:
        """The start of what was printed during the last frame."""
        lines = self._start.splitlines()[:SHOWN_LINES]
        more = self._lines - len(lines)
        return "\n".join([*lines, f"… and {more:,} more"] if more > 0 else lines)
