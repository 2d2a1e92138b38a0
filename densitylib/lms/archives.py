"""The files of a zip or a folder, checked before any of them is written anywhere."""

import dataclasses
import io
import re
import stat
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO

from densitylib.common.errors import UserError
from densitylib.course.settings import MEGABYTE

DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError)
ENCRYPTED = 0x1
CLUTTER = {"__MACOSX", "Thumbs.db", "desktop.ini"}


@dataclasses.dataclass(frozen=True)
class PackedFile:
    """A file of a download, not yet written anywhere."""

    parts: tuple[str, ...]
    size: int
    open: Callable[[], IO[bytes]]
    is_regular: bool = True  # not a link, which could point at the solutions

    @property
    def name(self) -> str:
        return "/".join(self.parts)

    @property
    def is_clutter(self) -> bool:
        """Whether an operating system or an editor left it there."""
        return any(part.startswith(".") or part in CLUTTER for part in self.parts)


@contextmanager
def files_in(source: Path, max_bytes: int, max_files: int) -> Iterator[list[PackedFile]]:
    if source.is_dir():
        yield _within(_walk(source), source, max_bytes, max_files)
        return
    try:
        with _open_zip(source) as archive:
            yield _within(_members(archive, source), source, max_bytes, max_files)
    except DAMAGE as error:
        raise UserError(f"{source.name} is damaged, or is not a zip file ({error}).") from error


def _open_zip(path: Path) -> zipfile.ZipFile:
    # Many programs write names in UTF-8 without saying so.
    try:
        return zipfile.ZipFile(path, metadata_encoding="utf-8")
    except UnicodeDecodeError:
        return zipfile.ZipFile(path)


def _within(
    files: Iterator[PackedFile], source: Path, max_bytes: int, max_files: int
) -> list[PackedFile]:
    found, size = [], 0
    for packed in files:
        found.append(packed)
        size += packed.size
        if size > max_bytes or len(found) > max_files:
            limit = f"{max_bytes // MEGABYTE:,} MB" if size > max_bytes else f"{max_files:,} files"
            raise UserError(
                f"{source.name} unpacks to more than {limit}. The limits are under [collect] in "
                "course.toml."
            )
    return sorted(found, key=lambda packed: packed.parts)


def _members(archive: zipfile.ZipFile, source: Path) -> Iterator[PackedFile]:
    for member in archive.infolist():
        name = member.filename.replace("\\", "/")
        if re.match(r"/|[A-Za-z]:/", name) or ".." in name.split("/"):
            raise UserError(f"{source.name} has a path that leaves its folder: {name!r}.")
        if member.flag_bits & ENCRYPTED:
            raise UserError(f"{source.name} needs a password.")
        # With other methods, Python would unpack a block whole, whatever size the zip states.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise UserError(f"{source.name} is compressed in an unusual way. Unpack it first.")
        if not name.endswith("/") and (parts := _parts(name)):
            is_link = stat.S_ISLNK(member.external_attr >> 16)
            yield PackedFile(parts, member.file_size, partial(archive.open, member), not is_link)


def _walk(root: Path) -> Iterator[PackedFile]:
    pending = [root]
    while pending:
        for path in pending.pop().iterdir():
            status = path.lstat()
            if stat.S_ISDIR(status.st_mode):
                pending.append(path)
            else:
                parts = _parts(path.relative_to(root).as_posix())
                is_regular = stat.S_ISREG(status.st_mode)
                yield PackedFile(parts, status.st_size, partial(io.FileIO, path), is_regular)


def _parts(name: str) -> tuple[str, ...]:
    """Split a path, with accents spelt one way so that macOS's cannot make another student."""
    name = unicodedata.normalize("NFC", name.encode(errors="replace").decode())
    name = re.sub(r"[\x00-\x1f\x7f-\x9f]", "_", name)
    return tuple(part for part in name.split("/") if part not in ("", "."))
