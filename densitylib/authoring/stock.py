"""The installed release's own course, which `init` copies and `upgrade` takes corrections from."""

from pathlib import Path

from densitykit.checking import store
from densitylib import __version__
from densitylib.common.course_root import START_PAGE, find_root
from densitylib.common.files import files_under, zipped

PACKAGE = Path(__file__).parents[1]
# A wheel carries the course in that folder. In a checkout, the course is the one around it.
COURSE = find_root(PACKAGE / "stock_course") or PACKAGE
VERSION = "version"


def authored() -> dict[str, bytes]:
    """The files that an instructor may edit and an upgrade may correct, by path in a course."""
    found = _under("source", "exercises", "bank") | _contents("reference", PACKAGE / "reference")
    return found | {START_PAGE: (COURSE / START_PAGE).read_bytes()}


def generated() -> dict[str, bytes]:
    """What a build made of those files, so that a new course need not make it again."""
    return _under("solutions", "built") | _contents("checks", store.of_the_kit())


def packed(originals: dict[str, bytes]) -> bytes:
    """Stock files as a course keeps them for its next upgrade, with this release's version."""
    return zipped(originals | {VERSION: __version__.encode()})


def _under(*folders: str) -> dict[str, bytes]:
    return {name: data for f in folders for name, data in _contents(f, COURSE / f).items()}


def _contents(name: str, folder: Path) -> dict[str, bytes]:
    return {f"{name}/{inner}": path.read_bytes() for inner, path in files_under(folder).items()}
