"""The marking page's cards: one for each different answer, with similar ones next to each other."""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from densitylib.gradebook.marks import Entry
from densitylib.pages.likeness import alike_together
from densitylib.pages.rendering import inline_markdown

Json = dict[str, Any]


@dataclass(frozen=True)
class Card:
    """Answers that are the same, and have been marked the same."""

    entries: list[Entry]

    @property
    def first(self) -> Entry:
        return self.entries[0]

    @property
    def needs_notebook(self) -> bool:
        """Whether its own cell may not hold the whole of the answer."""
        item = self.first.item
        return item.kind not in ("exercise", "test") and (item.has_more or not item.answer)

    def as_json(self) -> Json:
        return {
            "ids": [entry.grade_id for entry in self.entries],
            "digest": self.first.item.digest,
            "automatic": self.first.automatic,
            "needsNotebook": self.needs_notebook,
            "isCode": self.first.item.kind != "written",
            **mark_json(self.first),
        }


def mark_json(entry: Entry) -> Json:
    """An answer's mark. One that is outdated comes with the reason, and with all its old ticks."""
    earlier = None
    if entry.is_outdated:
        given, cause = entry.decision, "rubric"
        if entry.answer_changed:
            cause = "answer" if given.max_points == entry.max_points else "points"
        earlier = {
            "cause": cause,
            "score": entry.score_as_given(given),
            "ticks": [
                {"html": inline_markdown(item.text), "points": item.points, "earned": is_earned}
                for item, is_earned in (entry.ticks if entry.rubric_changed else ())
            ],
        }
    return {
        "marking": entry.marking.model_dump(),
        "marker": entry.decision.marker,
        "hasItems": bool(entry.ticks),
        "earlier": earlier,
    }


def as_cards(entries: list[Entry]) -> list[Card]:
    by_answer: dict[str, dict[object, list[Entry]]] = defaultdict(lambda: defaultdict(list))
    texts = {}
    for entry in entries:
        # "See my plot below", or `print(y)`, is another answer in each notebook.
        is_text = entry.item.kind == "written" and not entry.item.concludes
        stands_alone = is_text and not Card([entry]).needs_notebook
        indents = re.findall(r"^ {2,}", entry.item.answer, re.M)  # which matter in quoted code
        key = f"{entry.item.digest} {indents if stands_alone else entry.files}"
        by_answer[key][entry.marking, entry.ticks].append(entry)
        texts[key] = entry.item.answer
    keys = sorted(texts)
    order = _order(tuple(texts[key] for key in keys))
    return [Card(same) for position in order for same in by_answer[keys[position]].values()]


_order = lru_cache(maxsize=64)(alike_together)
