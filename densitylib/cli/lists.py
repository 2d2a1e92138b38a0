"""Printing lists of students so that a command's output fits on one screen."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from densitylib.cli.app import shown
from densitylib.common.files import write_whole

ROOM = 16  # lines
WIDTH = 100


def print_lists(lists: Mapping[str, Sequence[str]], root: Path, name: str) -> None:
    """Print each list under its heading. If they are too long, they go to a file in reports/."""
    filled = {f"{heading} ({len(lines):,}):": lines for heading, lines in lists.items() if lines}
    whole = [text for head, lines in filled.items() for text in (head, *(f"  {n}" for n in lines))]
    file = root / "reports" / f"{name}.txt"
    if sum(1 + len(line) // WIDTH for line in whole) <= ROOM:
        file.unlink(missing_ok=True)  # it would be out of date
        print(*whole, sep="\n", end="\n" if whole else "")
        return
    write_whole(file, "\n".join([*whole, ""]).encode(errors="replace"))
    each = max(0, (ROOM - 1) // len(filled) - 1)
    for heading, lines in filled.items():
        examples = [
            line if len(line) < WIDTH - 2 else f"{line[: WIDTH - 4]}…" for line in lines[:each]
        ]
        print(heading, *examples, sep="\n  ")
    print(f"These lists are in full in {shown(file)}.")
