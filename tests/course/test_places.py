"""A course under a name that a URL would garble, and one whose line endings git has changed."""

import shutil
import subprocess

import pytest

from densitylib.authoring.building.handout import write_handout
from densitylib.authoring.creation import create
from densitylib.authoring.upgrading.upgrade import Upgrade
from densitylib.common.files import write_whole
from densitylib.course.folder import Course
from tests.course.ordinary import ordinary_course
from tests.scenarios.courses import (
    build,
    grade,
    hand_in,
    make_course,
    mark,
    run,
    solved,
    standing_of,
)
from tests.scenarios.stored import unpack

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def marked(tmp_path_factory):
    course = ordinary_course(tmp_path_factory.mktemp("marked") / "Statistics [2026]")
    build(course)
    for student in "ab":
        path = hand_in(course, "hw1", student, solved(course, "hw1", why=f"As {student} says."))
        path.write_bytes(path.read_bytes() + b"\n")
    grade(course, "hw1")
    for student in "ab":
        mark(course, "hw1", student, "why", 2)
    return course


def scores(course):
    """Each student's score, and how many of their answers wait for a person."""
    return {name: (each.score, each.unmarked) for name, each in standing_of(course, "hw1").items()}


@pytest.fixture(scope="module")
def earlier(tmp_path_factory):
    """A course that 71d6b58 graded and marked, with ten students."""
    return unpack("71d6b58", tmp_path_factory.mktemp("earlier")) / "course"


def copy_of(earlier, root, *left_out):
    return shutil.copytree(earlier, root, ignore=shutil.ignore_patterns(*left_out))


def test_each_course_has_its_own_gradebook_under_nbgraders_commands_too(tmp_path):
    names = ["What is data? 2026", "What is data? 2027", "a%20b #1", "100%"]
    for name in names:
        with make_course(tmp_path / name).gradebook() as gradebook:
            assert gradebook.students == []
            gradebook.add_student("own")
        assert (tmp_path / name / "gradebook.db").exists()
    assert "own" in run(tmp_path / names[0], "nbgrader", "db", "student", "list").stdout
    run(tmp_path / names[2], "nbgrader", "db", "upgrade")
    assert sorted(path.name for path in tmp_path.iterdir()) == sorted(names)


@pytest.mark.parametrize(("name", "place"), [("Why? 2026", "Why"), ("a%20b", "a b/gradebook.db")])
def test_marks_kept_outside_are_brought_in(earlier, tmp_path, capsys, name, place):
    expected = scores(Course.open(copy_of(earlier, tmp_path / "plain")))
    write_whole(outside := tmp_path / place, (earlier / "gradebook.db").read_bytes())
    root = copy_of(earlier, tmp_path / name, "gradebook.db")
    assert scores(Course.open(root)) == expected
    assert "10 of its 10 submissions" in capsys.readouterr().err
    Course.open(root)
    assert capsys.readouterr().err == ""
    assert outside.read_bytes() == (earlier / "gradebook.db").read_bytes()


def test_courses_that_shared_a_gradebook_each_take_their_own_students(earlier, tmp_path, capsys):
    whole = scores(Course.open(copy_of(earlier, tmp_path / "plain")))
    both, own = "s0-10", "s1-11"
    shutil.copy(earlier / "gradebook.db", tmp_path / "What is data")
    rest = whole.keys() - {both, own}
    first = copy_of(earlier, tmp_path / "What is data? 2026", "gradebook.db", *rest)
    second = copy_of(earlier, tmp_path / "What is data? 2027", "gradebook.db", own)
    for root, students in ((first, {own}), (second, rest)):
        found = scores(Course.open(root))
        assert f"confirm them: {both} (hw1)" in capsys.readouterr().err
        assert found.pop(both)[1] > whole[both][1]
        assert found == {student: whole[student] for student in students}


def cloned_with_crlf(root, target):
    def git(*arguments):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
        subprocess.run(["git", *identity, *arguments], cwd=root, check=True, capture_output=True)

    git("init")
    git("add", ".")
    git("commit", "-m", "The course")
    git("clone", "-c", "core.autocrlf=true", ".", target)
    assert b"\r\n" in (target / "nbgrader_config.py").read_bytes()
    return Course.open(target)


def test_a_clone_with_windows_line_endings_is_the_same_course(marked, tmp_path):
    original = Course.open(shutil.copytree(marked.root, tmp_path / "original"))
    clone = cloned_with_crlf(original.root, tmp_path / "clone")
    assert scores(clone) == scores(original) == {"a": (5, 0), "b": (5, 0)}
    assert grade(clone, "hw1").graded == []
    for course in (original, clone):
        write_handout(course, "hw1", tmp_path / f"{course.root.name}.zip")
    assert (tmp_path / "clone.zip").read_bytes() == (tmp_path / "original.zip").read_bytes()
    assert build(clone, force=True).changed == []
    grade(clone, "hw1", students=["a"], force=True)  # its test counts a file's bytes
    assert scores(clone) == scores(original)


def test_so_is_such_a_clone_of_an_earlier_releases_course(earlier, tmp_path):
    original = copy_of(earlier, tmp_path / "original", ".gitignore")
    clone = cloned_with_crlf(original, tmp_path / "clone")
    assert scores(clone) == scores(Course.open(original))


def test_the_stock_course_with_windows_line_endings_needs_no_build_or_upgrade(tmp_path):
    create(root := tmp_path / "original")
    (root / ".gitattributes").unlink()  # as an earlier release made it
    build(Course.open(root), "02-coin-mle")
    clone = cloned_with_crlf(root, tmp_path / "clone")
    assert build(clone, "02-coin-mle", dry_run=True).changed == []
    assert Upgrade(clone).changes == []
