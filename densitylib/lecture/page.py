"""The lecture page: a menu of topics and demos, above the demo that is showing."""

import os
from contextlib import suppress
from html import escape
from importlib.resources import files
from pathlib import Path

import ipywidgets as widgets
from IPython.display import Javascript, display
from traitlets import TraitError

from densitykit.demos import Demo
from densitykit.demos.scene import DEMO_STYLE
from densitykit.demos.view import problem_html
from densitylib.common.errors import UserError
from densitylib.lecture.chooser import DataChooser
from densitylib.lecture.memory import Memory
from densitylib.lecture.programme import TOPICS, programme

# As wide as the screen, with type that can be read from the back of a room.
ROOM_STYLE = DEMO_STYLE | {"figure.figsize": [10.0, 3.4], "font.size": 13.0}


class LecturePage:
    def __init__(self, course: str | None, memory: str) -> None:
        self.programme = programme(Path(course) if course else None)
        self.memory = Memory(Path(memory))
        name = self.memory.recall("demo")
        first = self.programme.get(name) or next(iter(self.programme.values()))
        topics = {shown.listing.assignment: shown.topic for shown in self.programme.values()}
        self.demo: Demo | None = None
        self.topics = widgets.ToggleButtons(
            options=[
                (f"{key[1]} {name}" if key in TOPICS else name, key) for key, name in topics.items()
            ],
            value=first.listing.assignment,
        )
        self.names = widgets.ToggleButtons()
        self.chooser = DataChooser(self._show, self.memory)
        self.title = widgets.HTML()
        self.notice = widgets.HTML()
        self.reveal = widgets.Button(description="Show").add_class("dl-reveal")
        self.stage = widgets.VBox().add_class("dl-stage")
        heading = widgets.HBox([self.title, self.reveal, self.chooser.box.add_class("dl-data")])
        self.box = widgets.VBox(
            [
                widgets.HTML(f"<style>{_resource('page.css')}</style>").add_class("dl-style"),
                self.topics.add_class("dl-topics"),
                self.names.add_class("dl-demos"),
                heading.add_class("dl-heading"),
                self.chooser.message.add_class("dl-notes"),
                self.notice,
                self.stage,
            ]
        ).add_class("dl-page")
        self._list_demos(name)
        self._show(self.memory.recall("controls"))
        self.topics.observe(lambda _change: self._list_demos(), "value")
        self.names.observe(lambda _change: self._show(), "value")
        self.reveal.on_click(lambda _button: self.demo and self.demo.move())

    def _ipython_display_(self) -> None:
        display(self.box, Javascript(_resource("watch.js")))

    def _list_demos(self, chosen: str | None = None) -> None:
        titles = {
            name: shown.listing.title
            for name, shown in self.programme.items()
            if shown.listing.assignment == self.topics.value
        }
        self.names.options = [(title, name) for name, title in titles.items()]
        self.names.value = chosen if chosen in titles else next(iter(titles))

    def _show(self, controls: dict[str, int] | None = None) -> None:
        """Open the chosen demo: covered, unless there are `controls` to put back as they were."""
        chosen = self.programme[self.names.value]
        os.chdir(chosen.folder)
        self.chooser.offer(chosen.listing)
        previous, self.demo, view = self.demo, None, None
        try:
            data = {"data": self.chooser.data(chosen.listing)} if chosen.listing.columns else {}
            self.demo = chosen(**data)
            self.demo.style, self.demo.is_covered = ROOM_STYLE, controls is None
            view, problem = self.demo.open(), self.demo.problem
            for name, widget in view.inputs.items() if view and controls else ():
                with suppress(KeyError, TraitError):
                    setattr(widget, _place_trait(widget), (controls or {})[name])
            self.demo.on_move = self._remember
        except UserError as error:
            problem = str(error)
        self.stage.children = [view.box] if view else []
        self.notice.value = problem_html(problem) if problem and not view else ""
        self.title.value = f"<h1>{escape(chosen.listing.title)}</h1>"
        self._remember()
        if previous is not None:
            previous.close()

    def _remember(self) -> None:
        view = self.demo and self.demo.view
        is_covered = bool(view and self.demo and self.demo.is_covered)
        inputs = view.inputs.items() if view else ()
        controls = {name: getattr(widget, _place_trait(widget)) for name, widget in inputs}
        self.reveal.layout.visibility = None if is_covered else "hidden"
        self.memory.keep(
            demo=self.names.value, controls=None if is_covered or not view else controls
        )


def _place_trait(control: widgets.Widget) -> str:
    return "index" if control.has_trait("index") else "value"


def _resource(name: str) -> str:
    return files("densitylib.lecture").joinpath(name).read_text(encoding="utf-8")
