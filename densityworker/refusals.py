"""Telling a failure that the sandbox or the machine caused from one that the code did.

Python, its libraries and shell commands all quote the system's own words, so those are read.
"""

import os
import re
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from densityworker.messages import Refusal

SIGNS: dict[Refusal, str] = {
    "network": "name resolution|resolve host|service not known|nor servname|Network is unreachable",
    "disk": "No space left|quota exceeded|File too large|File size limit|disk is full|disk I/O"
    r"|Input/output error|\d+ requested and \d+ written",
    "resources": "Too many open files|can't start new thread|Resource temporarily unavailable"
    "|Cannot allocate memory",
    "access": "Permission denied|Operation not permitted|Read-only file system|blocked by sandbox"
    "|unable to open database file",
}
ANY_SIGN = re.compile("|".join(SIGNS.values()))
EVENTS = {"open", "os.mkdir", "socket.getaddrinfo"}
WRITING = os.O_WRONLY | os.O_RDWR
MAX_CAUSES = 20
TAIL_CHARACTERS = 2000  # characters, at the end of what a command printed


class Refusals:
    """Collects the signs of a refusal. No honest code is refused one of the `secrets`."""

    def __init__(self, secrets: Sequence[str]) -> None:
        # As whole paths: /course-data is not the secret /course.
        self._secret = re.compile("|".join(rf"{re.escape(path)}(?![\w.-])" for path in secrets))
        self._kind: Refusal = ""

    def take(self) -> Refusal:
        """Return the first refusal since this was last called, and forget it."""
        kind, self._kind = self._kind, ""
        return kind

    def read(self, text: str) -> None:
        if text and not self._kind and ANY_SIGN.search(text):
            lines = [line for line in text.splitlines() if not self._secret.search(line)]
            innocent = "\n".join(lines)
            self._kind = next((k for k, signs in SIGNS.items() if re.search(signs, innocent)), "")

    def read_error(self, error: BaseException) -> None:
        if isinstance(error, MemoryError):
            self._kind = self._kind or "memory"
        self.read("\n".join(_system_messages(error)))

    def read_command_output(self) -> None:
        """Read also what a command says to code that keeps it to itself."""
        communicate = subprocess.Popen.communicate

        def communicate_and_read(process: Any, *arguments: Any, **options: Any) -> Any:
            printed = communicate(process, *arguments, **options)
            for text in filter(None, printed):
                end = text[-TAIL_CHARACTERS:]
                self.read(end if isinstance(end, str) else end.decode(errors="replace"))
            return printed

        subprocess.Popen.communicate = communicate_and_read  # type: ignore[method-assign, assignment]

    def watch_attempts(self, home: str) -> None:
        """Notice an attempt that is sure to be refused, since the code may catch the error."""

        def on_event(event: str, arguments: tuple[Any, ...]) -> None:
            if event not in EVENTS or self._kind:
                return
            if event == "socket.getaddrinfo":
                self._kind = "network"
            elif not isinstance(arguments[0], int) and (event != "open" or arguments[2] & WRITING):
                with suppress(OSError, ValueError):
                    path = Path(os.fsdecode(arguments[0])).resolve()
                    is_outside = not str(path).startswith((home, "/dev/"))
                    # Where there is no such folder, the code would have failed in any kernel.
                    if is_outside and path.parent.is_dir() and not path.is_dir():
                        self.read(f"Permission denied: {path}")

        sys.addaudithook(on_event)


def _system_messages(error: BaseException | None) -> Iterator[str]:
    for _ in range(MAX_CAUSES):
        if error is None:
            return
        is_made_up = isinstance(error, PermissionError) and error.errno is None
        from_system = isinstance(error, OSError | ImportError | RuntimeError)
        if (from_system and not is_made_up) or type(error).__module__ == "sqlite3":
            yield str(error)
        error = error.__cause__ or error.__context__
