"""Searching in a copy of the kernel, so that no edit can crash the student's own or fill it up."""

import os
import select
import signal
import warnings
from collections.abc import Callable
from contextlib import suppress

from densitykit.checking import codec
from densitykit.checking.records import Slip

TIMEOUT = 8  # seconds on the clock; the search ends itself before, unless it is stuck


def in_child_process(search: Callable[[], Slip | None]) -> Slip | None:
    """What `search` finds, or None if it crashes. Without `fork`, it runs in this process."""
    try:
        reading, writing = os.pipe()
    except OSError:
        return search()
    with os.fdopen(reading, "rb") as answer, os.fdopen(writing, "wb") as reply:
        try:
            with warnings.catch_warnings(action="ignore"):  # that the kernel has threads
                child = os.fork()
        except (AttributeError, OSError):
            return search()
        if child == 0:
            try:
                reply.write(codec.dumps(search()).encode())
                reply.flush()
            finally:
                os._exit(0)
        try:
            reply.close()
            has_ended = select.select([answer], [], [], TIMEOUT)[0]
            slip: Slip | None = codec.loads((has_ended and answer.read()) or "null")
            return slip
        finally:
            with suppress(OSError):
                os.kill(child, signal.SIGKILL)
                os.waitpid(child, 0)
