"""Finding a course's folder, and the parts of it that are needed before it is opened."""

import tomllib
from contextlib import suppress
from pathlib import Path

CONFIG_FILE = "nbgrader_config.py"
SETTINGS_FILE = "course.toml"
REFERENCE = "reference"
START_PAGE = "start-here.md"
# The stock files as the course last took them, by which an upgrade tells the instructor's edits.
ORIGINALS_FILE = ".densitylib/originals.zip"


def find_root(start: Path | None = None) -> Path | None:
    """The course that holds this folder, or else the working directory."""
    start = start or Path.cwd()
    return next((path for path in (start, *start.parents) if (path / CONFIG_FILE).exists()), None)


def reference_folder(root: Path) -> Path:
    """The folder of a course's solutions."""
    settings = {}
    with suppress(OSError, ValueError):  # opening the course reports a file that is not valid
        settings = tomllib.loads((root / SETTINGS_FILE).read_text(encoding="utf-8-sig"))
    return root / str(settings.get(REFERENCE, REFERENCE))


def is_of_first_format(root: Path) -> bool:
    """Whether a course takes its solutions from the installed package."""
    return not reference_folder(root).exists() and not (root / ORIGINALS_FILE).exists()
