"""Reading nbgrader's settings, with its own defaults."""

from typing import Any

from nbgrader import preprocessors
from traitlets.config import Config


def setting(config: Config, name: str) -> Any:
    """The value of a preprocessor's setting, such as "Execute.timeout"."""
    owner, _, trait = name.partition(".")
    return getattr(getattr(preprocessors, owner)(config=config), trait)
