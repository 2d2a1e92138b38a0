"""Three-way merging: an original, the instructor's version of it, and the release's.

A merge gives two results. Both have every change that only one side made. Where the two sides
changed the same part, the first has the instructor's version and the second the release's.
"""

from collections.abc import Hashable, Sequence
from difflib import SequenceMatcher
from typing import Any, NamedTuple, TypeVar

T = TypeVar("T", bound=Hashable)
V = TypeVar("V")


class Hunk(NamedTuple):
    start: int  # in the original
    stop: int
    side: int
    replacement: Sequence[Any]


def merge_values(original: V, own: V, new: V) -> tuple[V, V]:
    if own == original:
        return new, new
    return (own, own) if new == original else (own, new)


def merge_text(original: str, own: str, new: str, separator: str = "\n") -> tuple[str, str]:
    """Merge line by line, or in whatever pieces `separator` parts."""
    before, mine, offered = (text.split(separator) for text in (original, own, new))
    first, second = merge_sequences(before, mine, offered)
    return separator.join(first), separator.join(second)


def merge_sequences(
    original: Sequence[T], own: Sequence[T], new: Sequence[T], keep_both: bool = False
) -> tuple[list[T], list[T]]:
    """With `keep_both`, two insertions at one place both stand, the instructor's first."""
    edits = sorted(
        Hunk(start, stop, side, version[begin:end])
        for side, version in enumerate((own, new))
        for kind, start, stop, begin, end in SequenceMatcher(
            None, original, version, autojunk=False
        ).get_opcodes()
        if kind != "equal"
    )
    results: tuple[list[T], list[T]] = ([], [])
    position = 0
    while edits:
        overlapping = [edits.pop(0)]
        start, stop = overlapping[0][:2]
        while edits and (edits[0].start < stop or edits[0].stop == start):
            overlapping.append(edits.pop(0))
            stop = max(stop, overlapping[-1].stop)
        sides = [[edit for edit in overlapping if edit.side == side] for side in (0, 1)]
        parts = [_applied(original, start, stop, side or overlapping) for side in sides]
        if keep_both and start == stop and parts[0] != parts[1]:
            parts = [parts[0] + parts[1]] * 2
        for result, part in zip(results, parts, strict=True):
            result += [*original[position:start], *part]
        position = stop
    return [*results[0], *original[position:]], [*results[1], *original[position:]]


def _applied(original: Sequence[T], start: int, stop: int, edits: list[Hunk]) -> list[T]:
    part: list[T] = []
    for edit in edits:
        part += [*original[start : edit.start], *edit.replacement]
        start = edit.stop
    return [*part, *original[start:stop]]
