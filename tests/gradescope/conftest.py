import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import pytest

from densitylib.course.folder import Course
from tests.gradescope.container import ASSIGNMENT, SYSTEM_PATH, Container
from tests.scenarios.courses import ROOT, build, make_course, run

OWN_EXERCISE = """
from densitylib.exercises import Exercise, Group, case

def effective_n(weights):
    return weights.sum() ** 2 / (weights**2).sum()

own = Exercise(
    effective_n,
    visible=[case(weights=[1.0, 1.0])],
    groups=[Group("the course's own", 17, [case(weights=[8.6753, 0.309])], hint="Square it.")],
)
"""


@pytest.fixture(scope="session")
def own_course(tmp_path_factory):
    root = make_course(tmp_path_factory.mktemp("gradescope") / "my course", ASSIGNMENT).root
    (root / "exercises/kde/effective_n.py").write_text(OWN_EXERCISE)
    (root / "course.toml").write_text("[limits]\nprocesses = 4\n")
    (root / "submitted" / "someone").mkdir(parents=True)
    (root / "submitted" / "someone" / "work.txt").write_text("private")
    build(course := Course.open(root))
    return course


@pytest.fixture(scope="session")
def packed(own_course, tmp_path_factory):
    """The zip that the command makes when densitylib comes from a wheel, and what it prints."""
    folder = tmp_path_factory.mktemp("wheel")
    make_wheel = [sys.executable, "-m", "uv", "build", "-q", "--wheel", "-o", folder, ROOT]
    subprocess.run(make_wheel, check=True)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        wheel.extractall(installed := folder / "installed")
    assert (installed / "densitylib" / "stock_course" / "solutions").is_dir()
    target = folder / "new folder" / "autograder.zip"
    command = ("densitylib", "gradescope", ASSIGNMENT, "--to", target)
    return target, run(own_course.root, *command, PYTHONPATH=str(installed)).stdout


@pytest.fixture(scope="session")
def container(request):
    if sys.platform != "linux" or os.geteuid() != 0:
        pytest.skip("Gradescope starts the autograder as root on Linux, and this is not")
    python = f"python{sys.version_info.major}.{sys.version_info.minor}"
    if not shutil.which(python, path=SYSTEM_PATH):
        pytest.skip(f"the system has no {python}, and this test does not download one")
    # Not under pytest's folder, which another user cannot enter.
    with tempfile.TemporaryDirectory() as top:
        built = Container(Path(top), request.getfixturevalue("packed")[0])
        assert "the solution earns full marks" in built.build()
        yield built
