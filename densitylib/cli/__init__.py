"""The `densitylib` command. Each command imports what it needs when it runs."""

import gc
import importlib
import io
import sys

from densitylib.cli.app import app
from densitylib.common.errors import UserError

COLLECT_EVERY = 50_000  # new objects

# In the order of a term, which is the order of --help.
for _commands in (
    "preparing",
    "composing",
    "upgrading",
    "gradescope",
    "collecting",
    "grading",
    "marking",
    "reporting",
    "returning",
):
    importlib.import_module(f"densitylib.cli.{_commands}")


def main() -> None:
    # An optional import of jsonschema's, which compiles a grammar for a second or more and
    # checks a format that notebooks do not use. jsonschema does without it if it is absent.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a student's name may not fit the terminal
    # Importing nbgrader makes many objects and no garbage, so looking less often saves time.
    gc.set_threshold(COLLECT_EVERY)
    try:
        app()
    except UserError as error:
        sys.exit(f"densitylib: {error}")
    except OSError as error:
        sys.exit(
            f"densitylib: {error.filename or 'a file'} cannot be used: {error.strerror or error}."
        )
    finally:
        gc.freeze()  # or Python spends a third of a second on its way out
