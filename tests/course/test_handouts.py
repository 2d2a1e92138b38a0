"""A handout, unzipped where `densitylib` is not installed."""

import subprocess
import zipfile

import nbformat
import pytest

from densitylib.authoring.building.handout import write_handout
from densitylib.authoring.building.kit import REQUIREMENTS
from densitylib.course.folder import Course
from tests.course.environments import call, new_environment
from tests.scenarios.courses import ROOT, solved

COURSE = Course.open(ROOT)
pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    python = (
        new_environment(tmp_path_factory.mktemp("laptop"), *REQUIREMENTS.decode().split())
        / "python"
    )
    absent = subprocess.run([python, "-I", "-c", "import densitylib"], capture_output=True)
    assert b"ModuleNotFoundError" in absent.stderr
    return python


def test_a_handout_runs_untouched_and_then_solved(python, tmp_path):
    name = "07-gmm-em"
    lesson = COURSE.assignment(name).lessons[0]
    write_handout(COURSE, name, tmp_path / "handout.zip")
    zipfile.ZipFile(tmp_path / "handout.zip").extractall(tmp_path)
    path = tmp_path / name / lesson.path.name
    assert (path.parent / "start-here.md").exists()

    # One kernel runs the handout as it came, and then the same cells with their answers in.
    notebook = nbformat.read(path, as_version=4)
    half = len(notebook.cells)
    notebook.cells += [
        nbformat.from_dict(cell | {"id": f"s{cell.id}"}) for cell in solved(COURSE, name).cells
    ]
    nbformat.write(notebook, path)
    call(
        path.parent,
        python,
        "-m",
        "nbconvert",
        "--execute",
        "--inplace",
        "--allow-errors",
        path.name,
    )
    cells = nbformat.read(path, as_version=4).cells
    untouched, worked = (
        [o for c in part for o in c.get("outputs", [])] for part in (cells[:half], cells[half:])
    )

    errors = [" ".join(output.traceback) for output in untouched if output.output_type == "error"]
    assert [error.split()[:5] for error in errors] == [
        ["○", f, "is", "not", "written"] for f in lesson.keys
    ]
    assert not any("Traceback" in error for error in errors)
    assert not [o for o in worked if o.output_type == "error"]
    assert not [
        o for o in untouched + worked if o.get("name") == "stderr" and "font cache" not in o.text
    ]
    assert f"{len(lesson.keys)} of {len(lesson.keys)} exercises pass" in worked[-1].text
