"""Small pieces of reading and writing prose."""

import re

HEADING = re.compile(r"^#+ +(.+)$", re.M)  # in Markdown; the group is its text


def plural(noun: str, number: float) -> str:
    """The noun as it stands after this number."""
    return noun if number == 1 else f"{noun}s"
