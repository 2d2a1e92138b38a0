"""The gradebook's URL, for a course whose path nbgrader's own URL would garble."""

import os
import sys
from pathlib import Path
from urllib.parse import quote

from sqlalchemy import URL


def gradebook_url(path: Path) -> str:
    if sys.argv[1:3] == ["db", "upgrade"]:
        # That command reads the URL as a path, and then as an INI value, so it can take no escape.
        # It runs in the course's folder.
        return f"sqlite:///{os.path.relpath(path)}"
    # SQLite's own form of URL, since only some releases of SQLAlchemy decode a plain path.
    url = URL.create("sqlite", database=f"file:{quote(path.as_posix())}", query={"uri": "true"})
    return url.render_as_string()
