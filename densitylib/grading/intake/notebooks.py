"""Reading a submitted notebook without trusting its metadata or its schema."""

import codecs
import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from densitylib.course.set_up_cell import without_set_up
from densitylib.grading.intake import pasted

MAX_CELLS = 2000
MAX_TEXT = 2_000_000
NAMES_ASSIGNMENT = re.compile(r"^(?:_set_up|progress)\([\"']([^\"'\n]+)", re.M)
# Colab puts this link at the top of a notebook that it saves to GitHub.
BADGE = re.compile(
    r"<a[^<>]*><img[^<>]*/colab-badge\.svg[^<>]*></a>"
    r"|\[!\[[^()]*\([^()]*/colab-badge\.svg\)\]\([^()]*\)"
)


class UnusableFile(Exception):
    """A file cannot be read as a notebook. The message says why, to follow the file's name."""


@dataclass(frozen=True, eq=False)
class Cell:
    kind: str
    source: str
    cell_id: str = ""
    grade_id: str = ""
    outputs: list[Any] = field(default_factory=list)
    attachments: dict[str, Any] = field(default_factory=dict)

    @cached_property
    def squeezed(self) -> str:
        return squeeze(self.source)

    @property
    def is_badge(self) -> bool:
        return self.kind == "markdown" and bool(BADGE.fullmatch(self.squeezed))

    @property
    def has_picture(self) -> bool:
        """Whether a picture was saved among its outputs."""
        return any(map(is_picture, self.outputs))


@dataclass(frozen=True)
class Notebook:
    cells: list[Cell]
    kernel: str = ""
    has_byte_order_mark: bool = False
    assignments: frozenset[str] = frozenset()  # that it says it was handed out for


def read(path: Path, limit_mb: int) -> Notebook:
    if path.stat().st_size > limit_mb * 2**20:
        raise UnusableFile(f"is larger than {limit_mb} MB")
    data = path.read_bytes()
    if not data.strip():
        raise UnusableFile("is empty")
    if data.startswith(b"%PDF"):
        raise UnusableFile("is a PDF, not a notebook")
    try:
        content = json.loads(data)
    except (ValueError, RecursionError) as error:
        cut_short = b'"cell' in data[:2000]
        raise UnusableFile(
            "is cut short or damaged" if cut_short else "is not a notebook"
        ) from error
    raw_cells = _get(content, "cells", list)
    if not raw_cells:
        raise UnusableFile("holds no notebook cells")
    if len(raw_cells) > MAX_CELLS:
        raise UnusableFile(f"has more than {MAX_CELLS:,} cells")
    saved, cells = list(map(_cell, raw_cells)), []
    for cell in saved:
        # The grader has its own kit, so the copy in a one-file handout is never run.
        if (own := without_set_up(cell.source)) == cell.source:
            cells.append(cell)
        elif own.strip():
            cells.append(Cell(cell.kind, own.strip("\n")))
    texts = (c.source if c.kind == "code" else pasted.ADDRESS.sub("", c.source) for c in cells)
    if sum(map(len, texts)) > MAX_TEXT:
        raise UnusableFile(f"has more than {MAX_TEXT:,} characters of code and text")
    kernel = _get(_get(_get(content, "metadata", dict), "kernelspec", dict), "name", str)
    named = assignments_named(cell.source for cell in saved if cell.kind == "code")
    return Notebook(cells, kernel, data.startswith(codecs.BOM_UTF8), named)


def assignments_named(sources: Iterable[str]) -> frozenset[str]:
    """The assignments that a notebook's set-up cell and its call of `progress` are for."""
    code = "\n".join(sources)
    return frozenset(NAMES_ASSIGNMENT.findall(code) if "densitykit" in code else ())


def is_picture(output: Any) -> bool:
    return any(kind.startswith("image/") for kind in _get(output, "data", dict))


def squeeze(text: str) -> str:
    """The text without white space, which editors change freely."""
    return "".join(text.split())


def text(value: Any) -> str | None:
    """Read a notebook's text field, which may be a string or a list of lines."""
    if isinstance(value, list) and all(isinstance(line, str) for line in value):
        value = "".join(value)
    if not isinstance(value, str):
        return None
    return value.encode(errors="replace").decode().replace("\r\n", "\n").replace("\r", "\n")


def _cell(raw: Any) -> Cell:
    source = text(raw.get("source")) if isinstance(raw, dict) else None
    if source is None:
        raise UnusableFile("has a damaged cell, which may have held an answer")
    nbgrader = _get(_get(raw, "metadata", dict), "nbgrader", dict)
    return Cell(
        "code" if raw.get("cell_type") == "code" else "markdown",
        source,
        _get(raw, "id", str) or _get(_get(raw, "metadata", dict), "id", str),  # Colab's place
        _get(nbgrader, "grade_id", str),
        _get(raw, "outputs", list),
        _get(raw, "attachments", dict),
    )


def _get(container: Any, key: str, kind: type) -> Any:
    value = container.get(key) if isinstance(container, dict) else None
    return value if isinstance(value, kind) else kind()
