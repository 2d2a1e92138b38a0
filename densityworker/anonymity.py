"""Hiding a student's id from the person who marks their work."""

import re
from collections.abc import Iterable

from densitykit.investigating import ID_NAME

ASSIGNED = re.compile(rf"^([ \t]*{ID_NAME} *(?:: *\w+ *)?=)(?!=).*", re.M)
# An id may be put together from pieces, as in f"s{20261234}@uni.edu". Shorter ones would be found
# in ordinary code.
PIECES = (re.compile(r"[^\W_]{3,}"), re.compile(r"\d{5,}"))


def without_ids(text: str, ids: Iterable[str]) -> str:
    """The text with "..." for each of these plain ids, however it is spaced or capitalised."""
    text = ASSIGNED.sub(r"\1 ...", text)
    for student_id in filter(None, ids):
        text = re.sub(rf"(?i)(?<=[\"']){_loosely(student_id)}(?=[\"'])", "...", text)
        pieces = [piece for pattern in PIECES for piece in pattern.findall(student_id)]
        for piece in [student_id, *pieces] if len(student_id) > 2 else []:
            # Not as part of a number, nor a word as part of a name or as a function: max_x, max(x)
            joined = r"\w" if piece.isalpha() else r"[^\W_]"
            alone = rf"(?i)(?<!{joined})(?<!\d\.){_loosely(piece)}(?!{joined}|\.\d|\()"
            text = re.sub(alone, "...", text)
    return text


def _loosely(piece: str) -> str:
    return " *".join(map(re.escape, piece))
