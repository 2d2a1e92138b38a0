"""Telling a failure that the sandbox or the machine caused from one that the code did.

Python, its libraries and shell commands all quote the system's own words, so those are read.
"""

import re
from collections.abc import Iterator, Sequence

SIGNS = {
    "network": "name resolution|resolve host|service not known|nor servname|Network is unreachable",
    "disk": "No space left|quota exceeded|File too large|File size limit|disk is full|disk I/O"
    r"|Input/output error|\d+ requested and \d+ written",
    "resources": "Too many open files|can't start new thread|Resource temporarily unavailable"
    "|Cannot allocate memory",
    "access": "Permission denied|Operation not permitted|Read-only file system|blocked by sandbox"
    "|unable to open database file",
}
MAX_CAUSES = 20


def in_text(text: str, secrets: Sequence[str]) -> str:
    """A key of `SIGNS`, or "". No honest code is refused one of the `secrets`."""
    if not text:
        return ""
    innocent = "\n".join(line for line in text.splitlines() if not any(s in line for s in secrets))
    return next((kind for kind, signs in SIGNS.items() if re.search(signs, innocent)), "")


def in_error(error: BaseException, secrets: Sequence[str]) -> str:
    """The same for an exception, or "memory"."""
    if isinstance(error, MemoryError):
        return "memory"
    return in_text("\n".join(_system_messages(error)), secrets)


def _system_messages(error: BaseException | None) -> Iterator[str]:
    for _ in range(MAX_CAUSES):
        if error is None:
            return
        is_made_up = isinstance(error, PermissionError) and error.errno is None
        from_system = isinstance(error, OSError | ImportError | RuntimeError)
        if (from_system and not is_made_up) or type(error).__module__ == "sqlite3":
            yield str(error)
        if complaint := getattr(error, "stderr", None):  # of a command that failed
            yield str(complaint)
        error = error.__cause__ or error.__context__
