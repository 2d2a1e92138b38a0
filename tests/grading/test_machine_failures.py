"""What the machine does is never a score, and never a traceback."""

import errno
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from densitylib.grading.judge import grader
from densitylib.grading.running.run import Run
from tests.scenarios.accidents import ASSIGNMENT, RIGHT, TARGET, define
from tests.scenarios.courses import ENVIRONMENT, grade, hand_in, run, solved, standing_of

pytestmark = pytest.mark.slow


def submit(course, student, body=RIGHT, above=""):
    answer = f"{above}\n{define(body)}"
    hand_in(course, ASSIGNMENT, student, solved(course, ASSIGNMENT, **{TARGET: answer}))


def statuses(course):
    return {name: (s.status, s.score) for name, s in standing_of(course, ASSIGNMENT).items()}


def kill_workers(monkeypatch, times):
    """As the system does when memory runs out."""
    run_queued, left = Run.run_queued, [times]

    def killing(self):
        worker = run_queued(self)
        if left[0]:
            left[0] -= 1
            os.kill(worker._process.pid, signal.SIGKILL)
        return worker

    monkeypatch.setattr(Run, "run_queued", killing)


def test_a_worker_that_the_system_kills_is_tried_again(course, monkeypatch):
    submit(course, "a")
    kill_workers(monkeypatch, 1)
    grade(course, ASSIGNMENT)
    assert statuses(course) == {"a": ("graded", 84)}


def test_work_stays_under_review_until_the_machine_recovers(course, monkeypatch):
    submit(course, "a")
    with monkeypatch.context() as patch:
        kill_workers(patch, 99)
        grade(course, ASSIGNMENT)
    assert "The system ended a worker" in standing_of(course, ASSIGNMENT)["a"].reasons[0]
    assert grade(course, ASSIGNMENT).graded == ["a"]
    assert statuses(course) == {"a": ("graded", 84)}


def test_a_full_scratch_disk_is_for_review(course, monkeypatch):
    copy = shutil.copyfile

    def full(source, target, **options):
        if course.root in Path(target).parents:  # the course's own disk has room
            return copy(source, target, **options)
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    submit(course, "a")
    hand_in(course, ASSIGNMENT, "a", b"1", "data.csv")
    monkeypatch.setattr(shutil, "copyfile", full)
    grade(course, ASSIGNMENT)
    assert "No space left" in standing_of(course, ASSIGNMENT)["a"].reasons[0]


def test_one_students_files_cannot_fill_the_disk_for_the_others(course):
    (course.root / "course.toml").write_text("[limits]\ndisk_mb = 16")
    hoard = "for n in range(10**6):\n    np.save(f'{n}', np.zeros(10**5))"
    submit(course, "in-scratch", above=hoard)
    submit(course, "in-answer", f"{hoard}\n{RIGHT}")
    submit(course, "logs", f"open('log.txt', 'a').write('called')\n{RIGHT}")
    grade(course, ASSIGNMENT)
    assert statuses(course) == {
        "in-answer": ("review", None),
        "in-scratch": ("repaired", 84),
        "logs": ("graded", 84),
    }


def test_an_error_inside_the_grader_is_logged(course, monkeypatch):
    monkeypatch.setattr(grader, "take_in", lambda *_: 1 / 0)
    submit(course, "a")
    grade(course, ASSIGNMENT)
    assert "grading.log" in standing_of(course, ASSIGNMENT)["a"].reasons[0]
    logged = (course.root / "grading.log").read_text()
    assert "Traceback" in logged and "ZeroDivisionError" in logged


@pytest.mark.parametrize("command", [["densitylib", "grade"], ["nbgrader", "autograde"]])
def test_a_read_only_gradebook_is_named_with_no_traceback(course, command):
    submit(course, "a")
    course.gradebook().close()
    with (course.root / "gradebook.db").open("r+b") as file:
        file.seek(18)
        file.write(b"\3")  # SQLite then treats it as read-only, even for root
    said = run(course.root, *command, ASSIGNMENT, succeeds=False).stderr
    assert "readonly database" in said and "Traceback" not in said
    assert command[0] == "nbgrader" or len(said.splitlines()) == 1


@pytest.mark.skipif(sys.platform == "win32", reason="it needs ulimit")
@pytest.mark.parametrize("has_gradebook", [False, True])
def test_a_disk_with_no_room_is_one_line(course, has_gradebook):
    submit(course, "a")
    if has_gradebook:
        course.gradebook().close()
    command = f'ulimit -f 8; exec "$0" -m densitylib grade {ASSIGNMENT}'
    done = subprocess.run(
        ["sh", "-c", command, sys.executable],
        cwd=course.root,
        env=ENVIRONMENT,
        capture_output=True,
        text=True,
    )
    (line,) = done.stderr.splitlines()
    assert done.returncode and "cannot be used" in line
