"""Another assignment's download is refused, or else undone by the right one."""

import json
import shutil
from pathlib import Path

import pytest

from densitylib.authoring.composing.compose import compose
from densitylib.common.errors import UserError
from densitylib.course.folder import Course
from densitylib.gradebook.attempts import Attempts
from densitylib.gradebook.origins import read_origins
from densitylib.gradebook.senders import Senders
from tests.lms.classes import COIN, collect, densitylib, moodle, people, tree
from tests.scenarios.courses import ROOT, grade, hand_in, make_course, mark, solved, standing_of

PICKS = {
    "hw1": ["coin_likelihood", "coin_log_likelihood", "coin_mle"],
    "fewer": ["coin_likelihood", "coin_log_likelihood"],
    "questions": ["explain_likelihood", "explain_boundary_mle", "explain_sample_size"],
    "next-questions": ["explain_likelihood", "explain_boundary_mle", "derive_coin_mle"],
    "same": ["coin_likelihood", "coin_log_likelihood", "coin_mle"],
}


@pytest.fixture(scope="module")
def composed(tmp_path_factory):
    """A course, and a solved notebook of each of its assignments."""
    course = make_course(tmp_path_factory.mktemp("composed"), COIN)
    shutil.copytree(ROOT / "bank", course.root / "bank")
    for name, items in PICKS.items():
        compose(course, name, items, 100)
    course = Course.open(course.root)
    course.gradebook().close()
    return course, {name: json.dumps(solved(course, name)) for name in (*PICKS, COIN)}


@pytest.fixture
def work(composed):
    return composed[1]


@pytest.fixture
def course(composed, tmp_path, monkeypatch):
    monkeypatch.chdir(root := shutil.copytree(composed[0].root, tmp_path / "course"))
    return Course.open(root)


def canvas(upload, content, users=(1, 2, 3), file="hw.ipynb"):
    return {f"s_{user}_{upload + user}_{file}": content for user in users}


def by_moodle(number, content, users=(1, 2, 3)):
    return {moodle(f"S {user}", number + user, "hw.ipynb"): content for user in users}


def take(files, *options):
    return collect(files, *options, assignment="hw1")


def state(course):
    with course.gradebook() as gradebook:
        return tree("submitted"), read_origins(gradebook, "hw1")


@pytest.mark.parametrize(
    ("other", "is_in_course"),
    [("fewer", True), ("fewer", False), ("same", True), (COIN, True), (COIN, False)],
)
def test_another_assignments_download_records_nothing(course, work, other, is_in_course):
    if not is_in_course:
        shutil.rmtree(course.folder("source", other))
    with pytest.raises(UserError, match=f"3 of the 4 submissions hold .* '{other}'.* --force"):
        take(canvas(20, work[other]) | canvas(20, work["hw1"], [4]))
    assert (state(course), people(course), tree("attempts")) == (({}, {}), {}, {})
    with course.gradebook() as gradebook:
        assert not Senders(gradebook).systems("hw1")


def test_homeworks_of_questions_alone_are_told_apart(course, work):
    with pytest.raises(UserError, match="another notebook, such as 'Homework"):
        collect(canvas(10, work["next-questions"]), assignment="questions")
    assert "3 new" in collect(canvas(10, work["questions"]), assignment="questions")


def test_a_download_of_essays_is_refused(course):
    with pytest.raises(UserError, match=r"no notebook, only files such as 'essay\.pdf'"):
        take(canvas(10, "%PDF", file="essay.pdf"))


@pytest.mark.parametrize("download", [canvas, by_moodle])
@pytest.mark.parametrize("wrong_number", [10, 90])
def test_the_right_download_undoes_a_forced_one(course, work, download, wrong_number):
    take(right := download(50, work["hw1"], [1, 3]) | download(50, work[COIN], [2]))
    first = course.students("hw1")[0]
    hand_in(course, "hw1", first, b"a repair", "notes.txt")
    before = state(course)
    take(download(wrong_number, work["fewer"], users=(1, 2, 4)), "--force")
    assert len(course.students("hw1")) == 4

    printed = take(right)

    assert state(course) == before
    assert "no longer counts (1):\n  s-4" in printed
    assert [each.counts for each in Attempts(course, "hw1", "s-4").all()] == [False]
    assert "3 unchanged" in take(right)


@pytest.mark.slow
def test_graded_work_that_is_withdrawn_is_missing_and_its_mark_returns_with_it(course, work):
    take(wrong := canvas(90, work["fewer"], users=(1, 2, 4)), "--force")
    grade(course, "hw1")
    mark(course, "hw1", "s-4", "test_coin_mle", 5)
    marked = standing_of(course, "hw1")["s-4"]

    take(canvas(50, work["hw1"]))
    grade(course, "hw1")
    withdrawn = standing_of(course, "hw1")["s-4"]
    assert (withdrawn.status, withdrawn.score) == ("missing", 0)

    take(wrong, "--force", "--replace")
    grade(course, "hw1")
    back = standing_of(course, "hw1")["s-4"]
    assert back.marks["hw1", "test_coin_mle"].points == 5
    assert (back.status, back.score) == (marked.status, marked.score)


@pytest.mark.parametrize("download", [canvas, by_moodle])
def test_the_right_download_undoes_a_forced_first_one(course, work, download):
    take(download(90, work["fewer"]), "--force")
    assert "3 replaced" in take(download(50, work["hw1"]))
    assert sorted(people(course)) == ["s-1", "s-2", "s-3"]
    assert set(tree("submitted").values()) == {work["hw1"]}


def test_one_late_student_does_not_undo_a_download_that_was_rightly_forced(course, work):
    take(canvas(10, work["fewer"]), "--force")
    take(canvas(20, work["hw1"], [1]))
    assert course.students("hw1") == ["s-1", "s-2", "s-3"]


def test_a_wrong_download_that_an_earlier_release_took_is_undone(course, work):
    take(right := canvas(50, work["hw1"]))
    before = state(course)
    take(canvas(90, work["fewer"]), "--force")
    for record in Path("attempts").rglob("record.json"):  # which kept no word of it
        record.write_text(record.read_text().replace('"is_forced": true', '"is_forced": false'))
    assert "3 restored" in take(right)
    assert state(course) == before


def test_one_students_wrong_notebook_stops_nobody_and_is_their_latest_attempt(course, work):
    take(first := canvas(10, work["hw1"], range(1, 6)))
    later = canvas(20, work["hw1"], [1, 4, 5]) | canvas(20, work["fewer"], [2])
    later |= canvas(20, "%PDF", [3], "hw.pdf")
    printed = take(later)
    assert "5 replaced" in printed and "5 older" in take(first)
    assert "notebook (2):\n  s-2, in place of attempt 1\n  s-3, in place" in printed
    densitylib("attempts", "hw1", "s-2", "--use", 1)
    take(later)
    assert tree(course.folder("submitted", "hw1", "s-2")) == {"hw.ipynb": work["hw1"]}
