import shutil

import pytest

from densitylib.course.folder import Course
from tests.scenarios.courses import ROOT, make_course


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    """A course with every lesson and the bank."""
    root = tmp_path_factory.mktemp("homework") / "my course"
    make_course(root, *Course.open(ROOT).assignment_names)
    shutil.copytree(ROOT / "bank", root / "bank")
    return Course.open(root)
