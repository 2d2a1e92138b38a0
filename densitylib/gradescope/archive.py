"""The zip that an instructor uploads. It needs nothing but PyPI and a Python to build."""

import importlib.metadata
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

import densitykit
import densitylib
import densityworker
from densitylib.authoring.building import example_class
from densitylib.authoring.building.build import current_plan
from densitylib.common.course_root import CONFIG_FILE
from densitylib.common.files import files_under, write_whole, zipped
from densitylib.course import key_file
from densitylib.course.assignment import Assignment
from densitylib.course.folder import Course
from densitylib.grading.results import Item
from densitylib.grading.sandbox.policy import Policy
from densitylib.grading.sandbox.shared import open_sandbox

SCRIPTS = Path(__file__).parent / "scripts"
# Only the command line, lecture mode and the HTML pages use these.
NOT_FOR_GRADING = {"jupyterlab", "rich", "typer", "voila"}
# The packages' copies of the stock course, which decide no grade.
STOCK_PARTS = ("stock_course/", "reference/", "authoring/first_release.zip", "checks/")


def write_autograder(course: Course, name: str, target: Path) -> list[Item]:
    """Write the zip, and return all that earns points, for the outline on Gradescope."""
    packages = course.settings.gradescope.packages
    assignment = current_plan(course, name).assignment
    with open_sandbox(course, Policy.for_own_code()) as sandbox:
        outline = example_class.grade(assignment, example_class.BLANK, sandbox).result.items
    texts = {path.name: path.read_text(encoding="utf-8") for path in SCRIPTS.iterdir()}
    scripts = list(texts)
    texts["requirements.txt"] = "".join(f"{line}\n" for line in requirements(packages))
    texts["python-version.txt"] = f"{sys.version_info.major}.{sys.version_info.minor}\n"
    texts[f"course/{CONFIG_FILE}"] = f"c.Execute.timeout = {course.cell_timeout!r}\n"
    contents = {name: text.encode() for name, text in texts.items()}
    contents |= {name: path.read_bytes() for name, path in _files(course, assignment).items()}
    write_whole(target, zipped(contents, executable=scripts))
    return [item for item in outline if item.max_points is not None]


def requirements(extra: Iterable[str]) -> list[str]:
    """List the libraries at the versions installed here, so that the scores are the same."""
    declared = map(Requirement, importlib.metadata.requires("densitylib") or [])
    needed = [
        requirement
        for requirement in declared
        if canonicalize_name(requirement.name) not in NOT_FOR_GRADING
        and (not requirement.marker or requirement.marker.evaluate({"sys_platform": "linux"}))
    ]
    return sorted({_pinned(r) for r in (*needed, *map(Requirement, extra))})


def _pinned(requirement: Requirement) -> str:
    with suppress(importlib.metadata.PackageNotFoundError):
        installed = Version(importlib.metadata.version(requirement.name)).public
        if installed in requirement.specifier and not (requirement.url or requirement.extras):
            return f"{requirement.name}=={installed}"
    return str(requirement)


def _files(course: Course, assignment: Assignment) -> dict[str, Path]:
    """The files to copy, by their place in the zip. Students' code can read public/ alone."""
    places = {
        densitylib: "densitylib",
        densitykit: "public/densitykit",
        densityworker: "public/densityworker",
    }
    files = {
        f"{place}/{name}": path
        for package, place in places.items()
        for name, path in files_under(Path(package.__path__[0])).items()
        if not name.startswith(STOCK_PARTS)
    }
    built = f"course/built/{assignment.name}"
    files[f"{built}/{key_file.KEY}"] = course.built(assignment.name) / key_file.KEY
    files |= {f"{built}/files/{name}": path for name, path in assignment.files.items()}
    if (course.root / "course.toml").exists():
        files["course/course.toml"] = course.root / "course.toml"
    return files
