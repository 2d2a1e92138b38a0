"""Finding the demos that an instructor has written, in modules beside a lesson."""

import re
import runpy
import sys
from collections.abc import Callable, Iterator
from contextlib import chdir
from pathlib import Path
from typing import Any

from densitylib.common.errors import UserError
from densitylib.exercises.catalogue import Catalogue

MAKES_A_DEMO = re.compile(rb"\bdensitykit\b.*\bdemo\(", re.S)


def own_demos(root: Path, path: Path) -> Iterator[tuple[Any, dict[str, Callable[..., Any]]]]:
    """Each demo in a module, with the course's solutions of the exercises that it takes."""
    if not MAKES_A_DEMO.search(path.read_bytes()):
        return
    sys.path.insert(0, str(path.parent))  # as for the notebook, which may import its neighbours
    caching, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        with chdir(path.parent):
            values = runpy.run_path(str(path), run_name=path.stem)
    except Exception as error:
        raise UserError(f"It cannot be run ({type(error).__name__}: {error}).") from error
    finally:
        sys.path.remove(str(path.parent))
        sys.dont_write_bytecode = caching
    catalogue = Catalogue(root)
    for name, make in values.items():
        listing = getattr(make, "listing", None)
        if listing and callable(make) and make.__module__ == path.stem:
            exercises = {exercise: catalogue.find(exercise) for exercise in listing.exercises}
            if unknown := [exercise for exercise, found in exercises.items() if not found]:
                raise UserError(
                    f"The demo {name} takes {unknown[0]}, but no file in exercises/ declares that. "
                    "Name each parameter after an exercise."
                )
            yield make, {name: found.reference for name, found in exercises.items() if found}
