"""Other releases of densitylib, to run beside this one through PYTHONPATH."""

import io
import shutil
import subprocess
import tarfile

from tests.scenarios.courses import ROOT

FIRST_RELEASE = "7ad8660"
PARTS = """densitylib densitykit densityworker source exercises bank checks solutions built
    nbgrader_config.py start-here.md"""


def first_release(folder):
    return checked_out(FIRST_RELEASE, folder)


def checked_out(commit, folder):
    """Unpack a commit from the repository's history, which no test may need."""
    archive = subprocess.run(["git", "archive", commit], cwd=ROOT, capture_output=True, check=True)
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    return folder


def copy_of_this_release(folder):
    """A copy to edit, which then stands for a later release."""
    folder.mkdir()
    for name in PARTS.split():
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, folder / name)
    return folder
