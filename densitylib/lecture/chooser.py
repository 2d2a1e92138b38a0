"""The lecturer's choice of data: a bundled set or an uploaded file, and its columns."""

from collections.abc import Callable
from html import escape
from typing import Any

import ipywidgets as widgets

from densitykit.datasets import load
from densitykit.demos import Listing
from densitykit.demos.exercise import Array
from densitylib.common.errors import UserError
from densitylib.lecture.memory import Memory
from densitylib.lecture.table import DataSet, read_table

OWN_DATA = "Default"
NO_COLUMN = "(nothing)"
BUNDLED = {
    "Old Faithful": "faithful",
    "Penguins": "penguins",
    "Galaxies": "galaxies",
    "Exam scores (simulated)": "exams",
    "Wingspans": "wingspans",
}


class DataChooser:
    """Calls `on_change` once for each change of data set or column."""

    def __init__(self, on_change: Callable[[], None], memory: Memory) -> None:
        self._on_change: Callable[[], None] = lambda: None
        self._memory, self._refilling = memory, False
        self._tables = {OWN_DATA: DataSet({}, [], [])} | {
            title: DataSet({n: c for n, c in load(file).items() if c.dtype.kind in "if"}, [], [])
            for title, file in BUNDLED.items()
        }
        self._tables |= {name: read_table(content) for name, content in memory.files().items()}
        self.source = widgets.Dropdown(description="Data", options=list(self._tables))
        self.pickers = [widgets.Dropdown(description=axis) for axis in ("Across", "Up")]
        self.upload = widgets.FileUpload(accept=".csv,.tsv,.txt")
        self.message = widgets.HTML()
        self.box = widgets.HBox([self.source, *self.pickers, self.upload])
        self._select(*memory.recall("data", [OWN_DATA]))
        self._on_change = on_change
        self.source.observe(lambda _change: self._select(self.source.value), "value")
        self.upload.observe(self._receive, "value")
        for picker in self.pickers:
            picker.observe(self._picked, "value")

    def offer(self, listing: Listing) -> None:
        """Show the pickers that a demo needs, and nothing if it takes no data."""
        self.box.layout.display = self.message.layout.display = None if listing.columns else "none"
        for position, picker in enumerate(self.pickers):
            is_needed = position < listing.columns and picker.options
            picker.layout.display = None if is_needed else "none"

    def data(self, listing: Listing) -> dict[str, Array] | None:
        """The chosen columns, or None for the demo's own data."""
        table = self._tables[self.source.value].columns
        if not table:
            return None
        names = [picker.value for picker in self.pickers[: listing.columns]]
        chosen = {name: table[name] for name in names if name in table}
        if len(chosen) < listing.columns and not listing.takes_one_column:
            raise UserError(
                f"This demo needs two columns, and {self.source.value} has only one."
                if len(table) < 2
                else "Choose two different columns for Across and Up."
            )
        return chosen

    def _receive(self, change: Any) -> None:
        if not change.new:
            return
        file = change.new[0]
        self.upload.value = ()
        try:
            self._tables[file.name] = read_table(file.content.tobytes())
        except UserError as error:
            self._say([f"{file.name} was not loaded. {error}"])
            return
        self._memory.keep_file(file.name, file.content.tobytes())
        self._select(file.name)
        self._say(self._tables[file.name].notes)

    def _select(self, title: str, *columns: str | None) -> None:
        if self._refilling:
            return
        self._refilling = True
        self.source.options = list(self._tables)
        self.source.value = title
        table = self._tables[title]
        names = list(table.columns)
        measured = [*(name for name in names if name not in table.ids), NO_COLUMN]
        across, up = self.pickers
        across.options, up.options = names, [*names, NO_COLUMN] if names else []
        for picker, name in zip(self.pickers, columns or measured, strict=False):
            picker.index = (
                picker.options.index(name) if name in picker.options else 0 if names else None
            )
        self._refilling = False
        self._say([])
        self._picked()

    def _picked(self, _change: object = None) -> None:
        if not self._refilling:
            self._memory.keep(data=[self.source.value, *(picker.value for picker in self.pickers)])
            self._on_change()

    def _say(self, notes: list[str]) -> None:
        self.message.value = f'<p role="alert">{escape(" ".join(notes))}</p>' if notes else ""
