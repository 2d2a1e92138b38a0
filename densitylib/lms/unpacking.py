"""Writing an attempt's files into a folder, with any zip that the student uploaded unpacked."""

import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from densitylib.common.errors import UserError
from densitylib.course.settings import MEGABYTE
from densitylib.grading.intake.files import RECEIPTS
from densitylib.lms.archives import PackedFile, files_in

MAX_NAME_BYTES = 200
MAX_DEPTH = 12
RESERVED = str.maketrans(dict.fromkeys('<>:"|?*\\', "_"))


@dataclass
class Unpacker:
    """Unpacks attempts. Students' zips share what the download has left of the limits."""

    bytes_left: int
    files_left: int
    student_zip_mb: int

    def write(self, files: Iterable[tuple[str, PackedFile]], folder: Path) -> list[str]:
        """Write one attempt into `folder`, and return the reason for each zip left packed."""
        folder.mkdir()
        written = [_write(packed, name, folder) for name, packed in files]
        problems = []
        for path in written:
            if path.suffix.lower() == ".zip":
                try:
                    self._unzip(path, folder)
                except UserError as problem:
                    problems.append(f"{problem} It was left packed.")
        return problems

    def _unzip(self, path: Path, folder: Path) -> None:
        max_bytes = min(self.bytes_left, self.student_zip_mb * MEGABYTE)
        with files_in(path, max_bytes, self.files_left) as files:
            wanted = [packed for packed in files if packed.is_regular and not packed.is_clutter]
            for packed in wanted:  # damage shows only on reading, and half a zip is worse than none
                with packed.open() as file:
                    while file.read(MEGABYTE):
                        pass
            for packed in wanted:
                _write(packed, packed.name, folder)
        self.bytes_left -= sum(packed.size for packed in wanted)
        self.files_left -= len(wanted)
        path.unlink()


def _write(packed: PackedFile, name: str, folder: Path) -> Path:
    *parents, last = [_safe(part) for part in name.split("/")][-MAX_DEPTH:]
    path = folder
    for part in parents:
        path = _free(path / part, folder, may_be_folder=True)
        path.mkdir(exist_ok=True)
    path = _free(path / last, folder, may_be_folder=False)
    with packed.open() as source, path.open("xb") as target:
        shutil.copyfileobj(source, target)
    return path


def _safe(part: str) -> str:
    """A name that every file system takes as it is, and that is not hidden."""
    name = PurePosixPath(part.translate(RESERVED).strip(". ") or "_")
    suffix = name.suffix[:16]
    return name.stem.encode()[:MAX_NAME_BYTES].decode(errors="ignore").rstrip(". ") + suffix


def _free(path: Path, top: Path, may_be_folder: bool) -> Path:
    """A path like `path` that overwrites nothing and does not have a receipt's name."""
    if path.parent == top and path.name.casefold() in RECEIPTS:
        path = path.with_name(f"student-{path.name}")
    candidate, number = path, 1
    while candidate.exists() and not (may_be_folder and candidate.is_dir()):
        number += 1
        candidate = path.with_stem(f"{path.stem} ({number})")
    return candidate
