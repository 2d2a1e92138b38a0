"""Merging a lesson's notebook, cell by cell."""

import copy
import re
from difflib import get_close_matches

from nbformat import NotebookNode

from densitylib.authoring.upgrading.merging import merge_sequences, merge_text, merge_values
from densitylib.course.drafting.exercise_cells import STAMP, checked_exercise
from densitylib.course.drafting.timing import ALLOWANCE
from densitylib.course.drafting.totals import SENTENCE
from densitylib.course.markers import DEFAULT_MARKERS, Markers, grade_id

MIN_SIMILARITY = 0.7


def merge_notebooks(
    original: NotebookNode, own: NotebookNode, new: NotebookNode, markers: Markers
) -> tuple[NotebookNode, NotebookNode]:
    """Merge all but what a build fills in, which is left for the next build to fill again."""
    before, after = ({cell.id: cell for cell in notebook.cells} for notebook in (original, new))
    mine = _by_original_id(own.cells, after | before)
    exercises = {checked_exercise(cell) for cell in (*original.cells, *new.cells)} - {""}
    merged = {
        name: _merge_cell(before.get(name), mine[name], after[name], markers, exercises)
        for name in mine.keys() & after.keys()
    }
    orders = merge_sequences(list(before), list(mine), list(after), keep_both=True)
    if any(
        mine[name].source != before[name].source
        for name in mine.keys() & before.keys() - after.keys()
    ):
        orders = list(mine), orders[1]  # the release drops a cell that the instructor has edited
    first, second = (
        NotebookNode(
            own,
            cells=[
                merged[name][side] if name in merged else (after | mine)[name]
                for name in dict.fromkeys(order)
            ],
        )
        for side, order in enumerate(orders)
    )
    return first, second


def _by_original_id(
    cells: list[NotebookNode], stock: dict[str, NotebookNode]
) -> dict[str, NotebookNode]:
    """Key each cell by the id of the stock cell that it came from. Some tools replace the ids."""
    present = {cell.get("id") for cell in cells}
    lost = {name: cell for name, cell in stock.items() if name not in present}
    names = {index: cell.id for index, cell in enumerate(cells) if cell.get("id") in stock}
    for cutoff in (1, MIN_SIMILARITY):
        for index, cell in enumerate(cells):
            texts = {
                other.source: name
                for name, other in reversed(lost.items())
                if grade_id(other) == grade_id(cell)
            }
            least = 0 if grade_id(cell) else cutoff
            if index not in names and (match := get_close_matches(cell.source, texts, 1, least)):
                names[index] = texts[match[0]]
                del lost[names[index]]
    found: dict[str, NotebookNode] = {}
    for index, cell in enumerate(cells):
        is_stock = index in names and names[index] not in found
        found[names[index] if is_stock else f"own {index}"] = cell
    return found


def _merge_cell(
    original: NotebookNode | None,
    own: NotebookNode,
    new: NotebookNode,
    markers: Markers,
    exercises: set[str],
) -> tuple[NotebookNode, NotebookNode]:
    if checked_exercise(own):
        return own, own
    original = original or NotebookNode(source="", metadata={})
    is_filled = grade_id(new) in exercises or STAMP in own.metadata
    if is_filled:
        stock_parts = [DEFAULT_MARKERS.solution_region]
        own_parts = [markers.or_default(own.source).solution_region]
    else:
        stock_parts = own_parts = [SENTENCE, ALLOWANCE]
    kept, masked = _masked(own.source, own_parts)
    offered, new_masked = _masked(new.source, stock_parts)
    sources = merge_text(_masked(original.source, stock_parts)[1], masked, new_masked)
    marks = merge_values(*(cell.metadata.get("nbgrader") for cell in (original, own, new)))
    first, second = copy.deepcopy(own), copy.deepcopy(own)
    for cell, source, nbgrader in zip((first, second), sources, marks, strict=True):
        cell.source = source.translate(offered | kept)
        if not is_filled:
            cell.metadata.pop("nbgrader", None)
            cell.metadata.update({"nbgrader": nbgrader} if nbgrader else {})
    return first, second


def _masked(source: str, parts: list[re.Pattern[str]]) -> tuple[dict[int, str], str]:
    """The parts that a build fills in, and the source with a control character in place of each."""
    found = {}
    for code, part in enumerate(parts):
        if match := part.search(source):
            found[code], source = match[0], part.sub(chr(code), source, count=1)
    return found, source
