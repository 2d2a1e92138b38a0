import shutil

import pytest

from densitylib.authoring.migration import migrate
from densitylib.course.folder import Course
from tests.lms.classes import COIN, NEXT
from tests.scenarios.courses import make_course


@pytest.fixture(scope="session")
def empty_course(tmp_path_factory):
    """Starting a gradebook takes a second, so it is done once."""
    course = make_course(tmp_path_factory.mktemp("empty"), COIN)
    shutil.copytree(course.root / "source" / COIN, course.root / "source" / NEXT)
    return migrate(course, [NEXT])


@pytest.fixture
def course(empty_course, tmp_path, monkeypatch):
    root = shutil.copytree(empty_course.root, tmp_path / "course")
    monkeypatch.chdir(root)
    return Course.open(root)
