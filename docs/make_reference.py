"""Writes the manual's reference pages from the code: `python -m docs.make_reference`.

They are plain Markdown and are committed, so that they can be read without the site.
"""

import ast
import inspect
import json
import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import typer

from densitykit import authoring
from densitykit.demos.exercise import StudentFunction
from densitylib import estimators, exercises
from densitylib.cli import app
from densitylib.course import settings
from densitylib.estimators.base import DensityEstimator

DOCS = Path(__file__).parent


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [" | ".join(cell.replace("|", r"\|") for cell in row) for row in (header, *rows)]
    top, *rest = (f"| {line} |" for line in lines)
    return "\n".join([top, "|---" * len(header) + "|", *rest])


def commands() -> Iterator[str]:
    yield "# Commands"
    yield (
        "Run them in a course's folder, but for `init`, `quickstart` and `demos`, which work "
        "anywhere. `densitylib COMMAND --help` prints the same text, and `densitylib --version` "
        "the release. Lists that would not fit on one screen are written to `reports/`."
    )
    for name, command in typer.main.get_command(app).commands.items():
        needed = [
            spelling(each)
            for each in command.params
            if each.required or each.param_type_name == "argument"
        ]
        yield f"## {name}"
        yield f"```text\n{' '.join(['densitylib', name, *needed])}\n```"
        yield inspect.cleandoc(command.help)
        if command.params:
            rows = [(f"`{spelling(each)}`", with_default(each)) for each in command.params]
            yield table(["Argument", "Meaning"], rows)


def spelling(parameter: Any) -> str:
    if parameter.param_type_name == "argument":
        return parameter.metavar
    names = "` / `".join(parameter.opts + parameter.secondary_opts)
    return names if parameter.is_flag else f"{names} {parameter.metavar}"


def with_default(parameter: Any) -> str:
    if not parameter.default:
        return parameter.help
    default = "On" if parameter.default is True else f"`{parameter.default}`"
    return f"{parameter.help} {default} by default."


def settings_page() -> Iterator[str]:
    yield "# Settings"
    yield "They are in `course.toml`, in the course's folder. Each is optional."
    sections = {
        name: field.annotation
        for name, field in settings.Settings.model_fields.items()
        if isinstance(field.default, settings.Section)
    }
    top = [name for name in settings.Settings.model_fields if name not in sections]
    yield "## At the top level"
    yield settings_table(settings.Settings, top)
    for name, section in sections.items():
        yield from settings_section(name, section, section.model_fields)
        if section is settings.Deadlines:
            dates = settings.AssignmentDates
            own = [key for key in dates.model_fields if key not in section.model_fields]
            yield from settings_section(f"{name}.ASSIGNMENT", dates, own)


def settings_section(name: str, section: Any, keys: Iterable[str]) -> Iterator[str]:
    yield f"## `[{name}]`"
    if section.__doc__:
        yield inspect.cleandoc(section.__doc__)
    yield settings_table(section, keys)


def settings_table(section: Any, names: Iterable[str]) -> str:
    meanings = {
        field.target.id: " ".join(after.value.value.split())
        for base in section.__mro__
        if issubclass(base, settings.Section)
        for field, after in pairwise(ast.parse(inspect.getsource(base)).body[0].body)
        if isinstance(field, ast.AnnAssign) and isinstance(after, ast.Expr)
    }
    rows = []
    for name in names:
        default = section.model_fields[name].default
        shown = "None" if default in (None, "", [], {}) else f"`{json.dumps(default)}`"
        rows.append((f"`{name}`", shown, meanings[name]))
    return table(["Setting", "Default", "Meaning"], rows)


def signature(name: str, function: Any) -> str:
    """As it is called, without annotations."""
    parameters = [
        each.replace(annotation=each.empty)
        for each in inspect.signature(function).parameters.values()
        if each.name != "self"
    ]
    call = f"{name}{inspect.Signature(parameters)}".replace("'", '"')
    return "```py\n" + textwrap.fill(call, 80, subsequent_indent="    ") + "\n```"


def docstring(text: str) -> Iterator[str]:
    """A docstring in NumPy's style, as Markdown."""
    summary, *sections = re.split(r"\n\n(\w+)\n-{3,}\n", inspect.cleandoc(text))
    yield summary
    for title, body in zip(sections[::2], sections[1::2], strict=True):
        if title == "Examples":
            yield f"```pycon\n{body}\n```"
        elif title in ("Parameters", "Attributes", "Returns"):
            yield table([title, "Meaning"], map(entry, re.split(r"\n(?=\S)", body)))
        elif title == "References":
            yield "\n".join(f"- {line}" for line in body.splitlines())
        else:
            yield body


def entry(text: str) -> tuple[str, str]:
    first, _, meaning = text.partition("\n")
    names, _, kind = first.partition(" : ")
    return (
        ", ".join(f"`{name}`" for name in names.split(", ")),
        " ".join([f"*{kind}*."] * bool(kind) + meaning.split()),
    )


def described(name: str, thing: Any, level: int) -> Iterator[str]:
    """A function or a class, and then the documented methods that the class itself defines."""
    yield f"{'#' * level} {name}"
    yield signature(name, thing)
    yield from docstring(thing.__doc__)
    if inspect.isclass(thing):
        yield from methods(thing, level + 1)


def methods(owner: type, level: int) -> Iterator[str]:
    for name, method in vars(owner).items():
        is_own = inspect.isfunction(method) and method.__module__ == owner.__module__
        if is_own and method.__doc__ and not name.startswith("_"):
            yield from described(name, method, level)


def estimators_page() -> Iterator[str]:
    yield "# The estimators' API"
    yield "Import them from `densitylib`. [The guide](library.md) says how to use them."
    yield "## Methods of every model"
    yield from docstring(DensityEstimator.__doc__)
    yield from methods(DensityEstimator, 3)
    for name in estimators.__all__:
        yield from described(name, getattr(estimators, name), 2)


def authoring_page() -> Iterator[str]:
    yield "# The authoring API"
    yield "[Add a lesson](authoring.md) shows these in use."
    for module in (exercises, authoring):
        yield f"## {module.__name__}"
        yield from docstring(module.__doc__)
        things = {name: getattr(module, name) for name in module.__all__}
        if colours := [f"`{name}`" for name, thing in things.items() if isinstance(thing, str)]:
            yield f"The course's colours are {', '.join(colours)}."
        for name, thing in things.items():
            if callable(thing):
                yield from described(name, thing, 3)
    yield "### An exercise in a demo"
    yield from docstring(StudentFunction.__doc__)
    yield from methods(StudentFunction, 4)


def pages() -> dict[str, str]:
    sources = {
        "commands.md": (commands, "the help texts in densitylib/cli/"),
        "settings.md": (settings_page, "densitylib/course/settings.py"),
        "estimators-api.md": (estimators_page, "docstrings"),
        "authoring-api.md": (authoring_page, "docstrings"),
    }
    return {
        name: "\n\n".join([*parts(), f"<!-- `make docs` writes this page from {source}. -->\n"])
        for name, (parts, source) in sources.items()
    }


if __name__ == "__main__":
    for file, text in pages().items():
        (DOCS / file).write_text(text, encoding="utf-8")
