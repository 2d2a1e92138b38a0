"""Carrying an instructor's edits over when a release splits one Python file into a folder."""

import ast
import builtins
import re
from collections.abc import Mapping
from pathlib import PurePosixPath

from densitylib.authoring.upgrading.merging import merge_sequences
from densityworker.tools import bound_names

NEXT_FILE = "\0"


def merge_into_files(original: str, own: str, new: Mapping[str, str]) -> dict[str, str] | None:
    """The new files with the edits in them, or None if an edit has no sure place among them."""

    def position(name: str) -> int:
        found = re.search(rf"^{PurePosixPath(name).stem} =", original, re.M)
        return found.start() if found else -1 if name.endswith("__init__.py") else len(original)

    # Joined in their old order, the new files are just another version of the old one.
    names = sorted(new, key=position)
    joined = f"{NEXT_FILE}\n".join(new[name] for name in names)
    before, mine, offered = (re.findall(r"\n*[^\n]+", text) for text in (original, own, joined))
    first, second = merge_sequences(before, mine, offered, keep_both=True)
    texts = [text.strip("\n") + "\n" for text in "".join(first).split(NEXT_FILE)]
    if first != second or not all(map(_is_whole, texts)):
        return None
    return dict(zip(names, texts, strict=True))


def _is_whole(source: str) -> bool:
    """Whether this is valid Python that defines or imports every name that it uses."""
    try:
        nodes = list(ast.walk(ast.parse(source)))
    except SyntaxError:
        return False
    known = {name for node in nodes for name in bound_names(node)} | set(vars(builtins))
    known |= {node.arg for node in nodes if isinstance(node, ast.arg)}
    return all(node.id in known for node in nodes if isinstance(node, ast.Name))
