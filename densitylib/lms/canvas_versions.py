"""Undoing Canvas's renaming of a file that a student uploads again.

Canvas keeps all of a student's uploads to a course in one folder. If a name is taken it adds -1,
-2 and so on, and in the end a UUID (`Attachment.make_unique_filename`). A student's own names can
end that way too, so a name is restored only if the assignment or the student's code asks for it.
"""

import json
import re
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePosixPath

from densitylib.course.assignment import Assignment
from densitylib.course.set_up_cell import without_set_up
from densitylib.grading.intake.notebooks import squeeze
from densitylib.grading.intake.template import Template
from densitylib.lms.canvas_files import Upload

RENAMED = re.compile(
    r"(?P<stem>.+?)-(?:[1-9]\d?|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})"
    r"(?P<suffix>(?:\.[A-Za-z][A-Za-z0-9]*)*(?:\.[A-Za-z0-9]*)?)"
)
MAX_READ_BYTES = 10 * 2**20


class Versions:
    """Tells which of a student's uploads are versions of one file."""

    def __init__(self, assignment: Assignment) -> None:
        lessons = assignment.lessons
        self._given_cells = {"", *(text for each in lessons for text in Template(each).by_text)}
        self._given_files = {PurePosixPath(name).name: p for name, p in assignment.files.items()}
        self._names = {*self._given_files, *(lesson.path.name for lesson in lessons)}
        self._code = "\n".join(cell.source for each in lessons for cell in each.notebook.cells)

    def sort_out(self, uploads: list[Upload]) -> tuple[list[Upload], list[Upload]]:
        """Return the superseded uploads and those that count, under the student's own names."""
        named = self._with_own_names(uploads)
        copies = Counter(upload.file for upload in named)
        # They are all of one submission, so an untouched copy replaces nothing.
        named.sort(key=lambda u: (not (copies[u.file] > 1 and self._is_untouched(u)), u.id))
        latest = {upload.file: upload for upload in named}
        return [u for u in named if latest[u.file] is not u], list(latest.values())

    def _with_own_names(self, uploads: list[Upload]) -> list[Upload]:
        if not any(RENAMED.fullmatch(upload.file) for upload in uploads):
            return list(uploads)
        sources = [
            _content(upload) for upload in uploads if upload.file.endswith((".ipynb", ".py"))
        ]
        code = "\n".join([self._code, *(source.decode(errors="replace") for source in sources)])
        uploaded = {upload.file for upload in uploads}
        return [replace(u, file=self._own_name(u.file, uploaded, code)) for u in uploads]

    def _own_name(self, name: str, uploaded: set[str], code: str) -> str:
        if not (found := RENAMED.fullmatch(name)) or name in self._names or _names(code, name):
            return name
        stem, suffix = found["stem"], found["suffix"]
        if (original := stem + suffix) in self._names:
            return original
        if suffix.lower() in (".ipynb", ".zip") and original in uploaded:
            return original
        if suffix == ".py" and _imports(code, stem):
            return original
        if re.search(rf"(?<![\w-]){re.escape(stem)}-[{{%*?\[\\\"']", code):  # as in f"run-{i}.csv"
            return name
        # Code may put a name together from its stem. That is too little to choose among several.
        is_alone = sum(other.startswith(stem) and other.endswith(suffix) for other in uploaded) == 1
        is_quoted = re.search(rf"[\"'/]{re.escape(stem)}\\?[\"']", code)
        return original if _names(code, original) or (is_alone and is_quoted) else name

    def _is_untouched(self, upload: Upload) -> bool:
        if given := self._given_files.get(upload.file):
            is_as_long = given.stat().st_size == upload.packed.size
            return is_as_long and given.read_bytes() == _content(upload)
        with suppress(ValueError, LookupError, TypeError, RecursionError):
            sources = ["".join(cell["source"]) for cell in json.loads(_content(upload))["cells"]]
            return {squeeze(without_set_up(source)) for source in sources} <= self._given_cells
        return False


def _content(upload: Upload) -> bytes:
    with upload.packed.open() as file:
        return file.read(MAX_READ_BYTES)


def _names(code: str, file: str) -> bool:
    return file in code and bool(re.search(rf"(?<![\w-]){re.escape(file)}(?![\w-])", code))


def _imports(code: str, module: str) -> bool:
    others = r"(?:[\w.]+(?: as \w+)?, *)*"
    return bool(re.search(rf"(?:import|from|%run) +{others}{re.escape(module)}\b", code))
