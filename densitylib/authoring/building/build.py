"""`densitylib build`: applying each assignment's plan, and removing stale files."""

import itertools
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from nbgrader.api import Gradebook

from densitylib.authoring.building import kit, solutions
from densitylib.authoring.building.plan import Plan, make_plan
from densitylib.authoring.building.record import Record, relative
from densitylib.authoring.building.saving import save_key
from densitylib.common.errors import Problems, UserError
from densitylib.common.files import write_whole
from densitylib.course import key_file
from densitylib.course.assignment import Assignment, read_notebook
from densitylib.course.folder import Course
from densitylib.gradebook.registration import forget, register, stranded_work
from densitylib.grading.intake.template import Template
from densitylib.grading.sandbox.launchers import Launcher
from densitylib.grading.sandbox.policy import Policy
from densitylib.grading.sandbox.shared import Sandbox, open_sandbox

SET_ASIDE = "set-aside"


@dataclass
class Build:
    """What a build did, or would do."""

    built: list[Assignment] = field(default_factory=list)
    changed: list[Path] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    problems: Problems = field(default_factory=Problems)


def build(
    course: Course,
    names: Sequence[str] = (),
    force: bool = False,
    dry_run: bool = False,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
    launcher: Launcher | None = None,
) -> Build:
    """Build these assignments, or all. One that has a problem is left as it was.

    `launcher` is one that was started early, for `Policy.for_own_code()`.
    """
    done, chosen = Build(), list(map(course.known, names or course.assignment_names))
    gradebook = cache(course.gradebook)  # one engine, which compiles each query only once
    with _sandbox_on_demand(course, launcher) as sandbox:
        for count, name in enumerate(chosen):
            on_progress(count, len(chosen))
            with done.problems.noting():
                plan = make_plan(course, name, sandbox, force)
                if dry_run:
                    _list_changes(course, plan, done)
                else:
                    _apply(course, plan, gradebook(), done)
                done.built.append(plan.assignment)
    if not dry_run:
        _remove_deleted_assignments(course, gradebook(), done)
    return done


def current_plan(course: Course, name: str) -> Plan:
    """Plan an assignment that is about to be packed. It must be what `grade` judges by."""
    with _sandbox_on_demand(course) as sandbox:
        plan = make_plan(course, course.known(name), sandbox, force=False)
    if not course.has_key(name):
        _apply(course, plan, course.gradebook(), Build())
    elif course.built(name) / key_file.KEY in plan.changes:
        raise UserError(f"{name} has changed since it was built. Run `densitylib build {name}`.")
    return plan


@contextmanager
def _sandbox_on_demand(
    course: Course, launcher: Launcher | None = None
) -> Iterator[Callable[[], Sandbox]]:
    with ExitStack() as cleanup:

        @cache
        def sandbox() -> Sandbox:
            return cleanup.enter_context(open_sandbox(course, Policy.for_own_code(), launcher))

        if launcher:
            sandbox()  # which closes the launcher, whether or not it is used
        yield sandbox


def _list_changes(course: Course, plan: Plan, done: Build) -> None:
    # Git ignores the packed kit, so a fresh clone has none.
    packed = course.folder("release", plan.assignment.name) / "densitykit"
    done.changed += [path for path in plan.changes if packed.exists() or packed not in path.parents]
    done.changed += _stale_files(course, plan.assignment.name, plan.generated)


def _apply(course: Course, plan: Plan, gradebook: Gradebook, done: Build) -> None:
    name = plan.assignment.name
    with course.grading_lock():
        changes, stale = plan.changes, _stale_files(course, name, plan.generated)
        if changes and plan.record.inputs_now(course, name) != plan.record.inputs:
            raise UserError(f"{name} was edited while it was being built. Build it again.")
        with gradebook:
            register(gradebook, plan.assignment)
        _set_aside(course, name, [*changes, *stale], done)
        if any(path.is_relative_to(course.built(name)) for path in changes):
            save_key(course, plan.assignment)
        for path, content in changes.items():
            if not path.is_relative_to(course.built(name)):
                write_whole(path, content)
        for path in stale:
            path.unlink()
        if changes.keys() & plan.others.keys():  # a refilled source is an input too
            plan.record.inputs = plan.record.inputs_now(course, name)
        plan.record.write(course, name, plan.generated)
    done.changed += [*changes, *stale]
    done.notes += plan.notes


def _remove_deleted_assignments(course: Course, gradebook: Gradebook, done: Build) -> None:
    """Remove what was built from a source folder that is gone, unless students have work in it."""
    with gradebook:
        stranded = stranded_work(course, gradebook)
        done.notes += stranded.values()
        for folder in course.root.glob("built/[!.]*/"):
            if (name := folder.name) not in (*course.assignment_names, *stranded):
                stale = _stale_files(course, name, ())
                _set_aside(course, name, stale, done)
                for generated in (*_generated_folders(course, name), folder):
                    shutil.rmtree(generated, ignore_errors=True)
                course.checks(name).unlink(missing_ok=True)
                forget(gradebook, name)
                done.changed += stale
                done.notes.append(f"{name} is no longer in source/, so its build was removed.")


def _generated_folders(course: Course, name: str) -> list[Path]:
    return [course.folder(step, name) for step in ("release", "solution")]


def _stale_files(course: Course, name: str, wanted: Iterable[Path]) -> list[Path]:
    """The files that this build would not make. In release/, such a file would reach students."""
    found = {path for folder in _generated_folders(course, name) for path in folder.rglob("*")}
    ignored = set(course.coursedir.ignore)
    return sorted(
        path
        for path in found.difference(wanted)
        if path.is_file() and not ignored & {path.parent.name, path.name}
    )


def _is_as_released(course: Course, name: str, path: Path) -> bool:
    """Whether a notebook has just the cells that students were given at the last build."""
    with suppress(UserError):
        for lesson in key_file.load(course.built(name)).lessons:
            if lesson.path.name == path.name:
                found = [cell.source.split() for cell in read_notebook(path).cells]
                return found == [slot.released.split() for slot in Template(lesson).slots]
    return False


def _set_aside(course: Course, name: str, paths: Iterable[Path], done: Build) -> None:
    """Copy away each file in release/ or solutions/ that may hold a person's work."""
    record, folders = Record.read(course, name), _generated_folders(course, name)
    for path in paths:
        if not path.exists() or not any(map(path.is_relative_to, folders)):
            continue
        if relative(course, path) in record.outputs:
            is_ours = record.intact(course, [path])
        else:
            is_ours = (
                kit.is_part(path.relative_to(course.root))
                or solutions.is_unedited(path)
                or _is_as_released(course, name, path)
            )
        if not is_ours:
            folder = course.root / SET_ASIDE / name
            folder.mkdir(parents=True, exist_ok=True)
            copies = (folder / f"{path.stem}-{n}{path.suffix}" for n in itertools.count(1))
            copy = shutil.copyfile(path, next(copy for copy in copies if not copy.exists()))
            done.notes.append(
                f"{relative(course, path)} was not as a build left it, so a copy is in "
                f"{relative(course, copy)}. Lasting changes belong in source/."
            )
