"""Sharing out the unmarked answers: one file for each marker, which works from disk."""

import re
import secrets
from collections import defaultdict
from pathlib import Path

from densitylib.common.errors import UserError
from densitylib.common.files import write_whole
from densitylib.pages.marking.cards import Card
from densitylib.pages.marking.desk import Desk
from densitylib.pages.marking.page import marking_page
from densitylib.pages.marking.views import QuestionView, Share

FORMAT = 2  # format 1 had no private note, and did not say which rubric a mark was made under
MAX_MARKERS = 100
MAX_NAME = 60


def split(desk: Desk, markers: list[str], folder: Path) -> dict[Path, int]:
    """Write each marker's file, and return how many different answers it holds."""
    paths = _paths(desk.ledger.name, markers, folder)
    everything = desk.cards()
    waiting = [
        (cell, card)
        for cell, cards in everything.items()
        for card in cards
        if cell in desk.questions and card.first.awaits_person and not card.first.marking.flagged
    ]
    if not waiting:
        raise UserError(f"Every answer of {desk.ledger.name} is marked or flagged already.")
    written = {}
    for number, (marker, path) in enumerate(paths.items()):
        # One stretch each, so that a question has as few markers as can be.
        start, stop = (-(-len(waiting) * n // len(paths)) for n in (number, number + 1))
        own: dict[str, list[Card]] = defaultdict(list)
        for cell, card in waiting[start:stop]:
            own[cell].append(card)
        share = Share(
            format=FORMAT,
            id=secrets.token_hex(16),
            assignment=desk.name,
            gradebook=desk.ledger.assignment_id,
            marker=marker,
            questions=[_with_answers(desk, cell, cards) for cell, cards in own.items()],
        )
        if own:
            write_whole(path, marking_page(desk.ledger.name, share).encode(errors="replace"))
        written[path] = stop - start
    return written


def _with_answers(desk: Desk, cell: str, cards: list[Card]) -> QuestionView:
    question = desk.question(cell, cards)
    for card, view in zip(cards, question.cards, strict=True):
        view.html = desk.answer(cell, card.first)
        if card.needs_notebook:
            view.notebook = desk.notebook(card.first, only_near=True)
    return question


def _paths(assignment: str, markers: list[str], folder: Path) -> dict[str, Path]:
    names = [" ".join(name.split()) for name in markers if name.strip()]
    stems = [re.sub(r"[^\w-]+", "-", name).strip("-") for name in names]
    if not 0 < len(names) <= MAX_MARKERS or not all(0 < len(stem) <= MAX_NAME for stem in stems):
        raise UserError(
            f"--split takes 1 to {MAX_MARKERS} names of up to {MAX_NAME} letters, "
            "with commas between."
        )
    if len({stem.casefold() for stem in stems}) < len(stems):
        raise UserError("Two of those markers have the same name. Give each one their own.")
    paths = {n: folder / f"{assignment}-{stem}.html" for n, stem in zip(names, stems, strict=True)}
    if taken := [path for path in paths.values() if path.exists()]:
        raise UserError(
            f"{taken[0]} exists, and someone may be marking in it. Merge their marks first, then "
            "remove it or choose another folder."
        )
    return paths
