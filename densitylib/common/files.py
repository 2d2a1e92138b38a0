"""Small jobs on files that several packages share."""

import hashlib
import io
import zipfile
from collections.abc import Collection, Mapping
from pathlib import Path


def files_under(folder: Path) -> dict[str, Path]:
    """The files in a folder and its subfolders, by relative path, less hidden ones and bytecode."""
    names = sorted(path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return {
        name.as_posix(): folder / name
        for name in names
        if not any(part.startswith(".") or part == "__pycache__" for part in name.parts)
    }


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def digest(content: bytes | str) -> str:
    return hashlib.sha256(content.encode() if isinstance(content, str) else content).hexdigest()


def write_whole(path: Path, content: bytes) -> None:
    """Write a file, so that an interruption leaves either the old one or the new."""
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_name(f".{path.name}.part")
    unfinished.write_bytes(content)
    unfinished.replace(path)


def zipped(contents: Mapping[str, bytes], executable: Collection[str] = ()) -> bytes:
    """Make a zip without dates, so that the same contents give the same bytes."""
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in sorted(contents.items()):
            entry = zipfile.ZipInfo(name)
            entry.create_system = 3  # Unix, or else unzip ignores the mode
            entry.external_attr = (0o100755 if name in executable else 0o100644) << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def unzipped(path: Path) -> dict[str, bytes]:
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}
