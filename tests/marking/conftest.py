import shutil
from urllib.parse import urlsplit

import pytest

from densitylib.course.folder import Course
from tests.scenarios.marking import graded_class


@pytest.fixture(scope="session")
def small_class(tmp_path_factory):
    return graded_class(tmp_path_factory.mktemp("small") / "my course", 6).root


@pytest.fixture
def course(small_class, tmp_path):
    return Course.open(shutil.copytree(small_class, tmp_path / "my course"))


@pytest.fixture
def page(page_in_each_browser):
    page = page_in_each_browser
    page.set_viewport_size({"width": 1280, "height": 720})
    page.errors, page.hosts = [], set()
    page.on("pageerror", lambda error: page.errors.append(error))
    page.on("request", lambda request: page.hosts.add(urlsplit(request.url).hostname))
    yield page
    assert not page.errors and page.hosts <= {"127.0.0.1", None}
