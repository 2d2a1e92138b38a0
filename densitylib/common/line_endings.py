"""Knowing a file again after git has changed its line endings, as `core.autocrlf` does."""

import atexit
import shutil
import tempfile
from functools import cache
from pathlib import Path

from densitylib.common.files import digest, file_digest


def with_lf(content: bytes) -> bytes:
    """Text with Unix line endings. Binary content stays as it is, as in git."""
    return content if b"\0" in content else content.replace(b"\r\n", b"\n")


def forms(content: bytes) -> list[bytes]:
    """What a file may have held before git converted it, and last what it holds now."""
    if b"\0" in content:
        return [content]
    unix = with_lf(content)
    return [form for form in (unix, unix.replace(b"\n", b"\r\n")) if form != content] + [content]


def as_recorded(path: Path, recorded: str | None) -> Path | None:
    """The file, or a temporary copy with other line endings, whichever has this digest."""
    if not recorded or not path.is_file():
        return None
    if file_digest(path) == recorded:
        return path
    for content in forms(path.read_bytes()):
        if digest(content) == recorded:
            copy = Path(tempfile.mkdtemp(dir=_scratch()), path.name)
            copy.write_bytes(content)
            shutil.copymode(path, copy)
            return copy
    return None


@cache
def _scratch() -> str:
    folder = tempfile.mkdtemp(prefix="densitylib-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder
