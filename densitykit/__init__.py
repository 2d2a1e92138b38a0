"""What a student needs beside the notebook: `check`, the demos and the data.

This package is handed out, so it holds no solution and imports nothing from `densitylib`.
"""

import importlib
from typing import Any

from densitykit.datasets import load
from densitykit.investigating import check_numbers
from densitykit.notebook import CheckFailed, check, once_solved, progress

__all__ = [
    "CheckFailed",
    "check",
    "check_numbers",
    "demos",
    "load",
    "once_solved",
    "progress",
    "show",
    "use_style",
]


def __getattr__(name: str) -> Any:
    # Matplotlib and ipywidgets take most of a second to import, and grading needs neither.
    if name == "demos":
        return importlib.import_module("densitykit.demos")
    if name == "show":
        return importlib.import_module("densitykit.figures").show
    if name == "use_style":
        return importlib.import_module("densitykit.style").use_style
    raise AttributeError(f"module 'densitykit' has no attribute {name!r}")
