"""Grading a whole class, from submitted/ into autograded/ and the gradebook."""

import datetime
import logging
import os
import shutil
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from nbgrader.utils import parse_utc

from densitylib.common.errors import UserError
from densitylib.common.files import write_whole
from densitylib.course.assignment import Assignment
from densitylib.course.folder import Course
from densitylib.gradebook.attempts import Attempts
from densitylib.gradebook.digests import engine_digest, files_digest
from densitylib.gradebook.lateness import read_deadline
from densitylib.gradebook.marked.notebook import marked_files
from densitylib.gradebook.penalties import mirrored
from densitylib.gradebook.registration import Say, register
from densitylib.gradebook.saving import Recorder
from densitylib.gradebook.standings import standings
from densitylib.grading.intake.files import RECEIPTS
from densitylib.grading.judge.grader import LOG_FILE, Graded, Grader, log
from densitylib.grading.sandbox.launchers import Launcher
from densitylib.grading.sandbox.policy import Policy
from densitylib.grading.sandbox.shared import Sandbox, open_sandbox

MAX_RECEIPT_BYTES = 1000


@dataclass(frozen=True)
class Tally:
    graded: list[str]
    unchanged: list[str]


def grade_class(
    course: Course,
    assignment: Assignment,
    policy: Policy,
    students: Sequence[str] | None = None,
    jobs: int | None = None,
    force: bool = False,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
    launcher: Launcher | None = None,
    say: Say = print,
) -> Tally:
    """Grade the work that is new or has changed, or all of it if `force`."""
    students = _chosen(course, assignment, students)
    with open_sandbox(course, policy, launcher) as sandbox:
        return grade_in(sandbox, course, assignment, students, jobs, force, on_progress, say)


def grade_in(
    sandbox: Sandbox,
    course: Course,
    assignment: Assignment,
    students: Sequence[str],
    jobs: int | None = None,
    force: bool = False,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
    say: Say = print,
) -> Tally:
    """Each submission is saved whole or not at all, so an interrupted run can be repeated."""
    with (
        _logging_to(course.root / LOG_FILE),
        course.grading_lock(),
        course.gradebook() as gradebook,
    ):
        grader = Grader(assignment, sandbox)
        ledger = register(gradebook, assignment, say)
        recorder = Recorder(ledger, engine_digest(sandbox.limits))
        settled = {} if force else recorder.settled()
        folders = {s: course.folder("submitted", assignment.name, s) for s in students}
        digests = {s: files_digest(folder, settled.get(s)) for s, folder in folders.items()}
        due = {
            student: folder
            for student, folder in folders.items()
            if settled.get(student) != digests[student]
            or not course.folder("autograded", assignment.name, student).exists()
        }
        for student, folder in due.items():
            if (attempts := Attempts(course, assignment.name, student)).may_lack_its_time():
                attempts.keep_submitted()  # which gives it the time of the work that it replaced
                digests[student] = files_digest(folder)
        if marked := ledger.count_marked(due):
            say(
                f"Submissions to grade again that have marks: {marked:,}. A mark stands if its "
                "answer and its rubric are the same, and otherwise waits for a person."
            )
        on_progress(0, len(due))
        for done, (student, graded) in enumerate(_in_parallel(grader, due, jobs or _cores()), 1):
            Attempts(course, assignment.name, student).keep_submitted()
            target = course.folder("autograded", assignment.name, student)
            _write_notebooks(graded, target, sandbox.limits.output_kb)
            timestamp = _copy_receipts(due[student], target, graded)
            recorder.save(student, graded.result, timestamp, digests[student])
            on_progress(done, len(due))
        if read_deadline(course, gradebook, assignment.name).policy.percent_per_day:
            everyone = standings(course, gradebook, assignment.name)
            deque(mirrored(gradebook, assignment.name, everyone), maxlen=0)
    return Tally(list(due), [student for student in students if student not in due])


def _write_notebooks(graded: Graded, folder: Path, output_kb: int) -> None:
    for name, content in marked_files(graded, output_kb).items():
        write_whole(folder / name, content)
    for name, path in graded.photos.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, folder / name)


@contextmanager
def _logging_to(path: Path) -> Iterator[None]:
    handler = logging.FileHandler(path, encoding="utf-8", delay=True)
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    log.addHandler(handler)
    try:
        yield
    finally:
        log.removeHandler(handler)
        handler.close()


def _chosen(course: Course, assignment: Assignment, students: Sequence[str] | None) -> list[str]:
    present = course.students(assignment.name)
    if not present:
        raise UserError(
            f"Nobody has work in submitted/STUDENT/{assignment.name}/. "
            f"Run `densitylib collect {assignment.name} DOWNLOAD.zip` or `nbgrader collect` first."
        )
    if unknown := sorted(set(students or ()) - set(present)):
        some = ", ".join(present[:8]) + (", ..." if len(present) > 8 else "")
        raise UserError(f"{unknown[0]!r} has no submission for {assignment.name}. These do: {some}")
    return present if students is None else list(students)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _in_parallel(
    grader: Grader, folders: dict[str, Path], jobs: int
) -> Iterator[tuple[str, Graded]]:
    """Grade the folders in threads, which mostly wait for workers. Few results are held at once."""
    waiting = deque(folders)
    running: dict[Future[Graded], str] = {}
    pool = ThreadPoolExecutor(jobs)
    try:
        while waiting or running:
            while waiting and len(running) < 2 * jobs:
                student = waiting.popleft()
                running[pool.submit(grader.grade, folders[student])] = student
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                yield running.pop(future), future.result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # closing the sandbox ends the rest


def _copy_receipts(source: Path, target: Path, graded: Graded) -> datetime.datetime | None:
    """Copy what nbgrader's exchange needs for feedback, and return the time of handing in."""
    for name in RECEIPTS:
        (target / name).unlink(missing_ok=True)
        receipt = source / name
        if (
            receipt.is_file()
            and not receipt.is_symlink()
            and receipt.stat().st_size <= MAX_RECEIPT_BYTES
        ):
            shutil.copyfile(receipt, target / name)
    try:
        stamp: datetime.datetime = parse_utc((target / "timestamp.txt").read_text().strip())
    except FileNotFoundError:
        return None
    except (ValueError, OverflowError):
        graded.result.repairs.append("timestamp.txt is not a date, so lateness is unknown.")
        return None
    return stamp
