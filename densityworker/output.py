"""What a cell prints, and what the programs that it starts complain of."""

import io
import os
import sys
import tempfile
from collections.abc import Callable

STDERR_BYTES = 2**16
LINE_CHARACTERS = 500


class Output:
    """Takes the place of this process's standard output and error."""

    def __init__(self, on_stderr: Callable[[str], None]) -> None:
        self._on_stderr = on_stderr  # is given all that is written to standard error
        self.course_files: set[str] = set()  # the names under which the course's cells have run
        self._pid = os.getpid()
        self._errors = tempfile.TemporaryFile("a+b", buffering=0)  # noqa: SIM115
        os.dup2(self._errors.fileno(), 2)
        sys.stdout, sys.stderr = _Stream(self, 1), _Stream(self, 2)
        self.restart(0)

    def restart(self, limit: int) -> None:
        self.text, self._limit, self._line = "", limit, ""
        self.course_wrote_to_stderr = False  # nbgrader fails a test that writes to standard error

    @property
    def has_room(self) -> bool:
        return len(self.text) < self._limit

    def add(self, text: str, descriptor: int = 1) -> None:
        if self.has_room:
            self.text += text[: self._limit - len(self.text)]
        if descriptor == 2:
            self._line = (self._line + text)[-STDERR_BYTES:]  # a message may come in pieces
            self._on_stderr(self._line)
            self._line = self._line.rpartition("\n")[2][-LINE_CHARACTERS:]
            if os.getpid() != self._pid:
                os.write(2, text.encode(errors="replace"))

    def read_stderr(self) -> str:
        """What other processes have written to standard error since this was last called."""
        if not self._errors.seek(0, os.SEEK_END):
            return ""
        self._errors.seek(0)
        text = self._errors.read(STDERR_BYTES).decode(errors="replace")
        self._errors.truncate(0)
        return text


class _Stream(io.TextIOBase):
    encoding = "UTF-8"

    def __init__(self, output: Output, descriptor: int) -> None:
        self._output, self._descriptor = output, descriptor

    def fileno(self) -> int:
        return self._descriptor

    def writable(self) -> bool:
        return True

    def write(self, text: str) -> int:
        self._output.add(text, self._descriptor)
        if self._descriptor == 2 and text:
            writer = sys._getframe(1)
            while writer.f_globals.get("__name__") == "traceback" and writer.f_back:
                writer = writer.f_back
            if writer.f_code.co_filename in self._output.course_files:
                self._output.course_wrote_to_stderr = True
        return len(text)
