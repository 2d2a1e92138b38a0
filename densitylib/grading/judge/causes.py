"""Why something lost points, where that may not be the student's doing and a person should look."""

import re
import shutil
from collections.abc import Iterable

import psutil

from densitylib.course.settings import MEGABYTE
from densitylib.grading import syntax
from densitylib.grading.running.run import Run
from densityworker.messages import Failure

MISSING_MODULE = re.compile(r"No module named '(\w+)'")
LOW_MEGABYTES = 16
# By the kinds of `densityworker.refusals`. No word of a worker's is quoted: it could carry a case.
REFUSALS = {
    "network": "the notebook tried to use the network, which is closed",
    "access": "the notebook was refused a file, a socket or a program outside its own folder",
    "disk": "the notebook ran out of disk space (see disk_mb and file_mb under [limits])",
    "resources": "the notebook ran out of processes or open files (see processes under [limits])",
    "memory": "the notebook ran out of memory (see memory_mb under [limits])",
}


def reason_for_review(run: Run, failures: Iterable[Failure], refusals: Iterable[str] = ()) -> str:
    """A clause that says why the loss may be undeserved, or "".

    `failures` and `refusals` are those of the function or the test itself.
    """
    context, failures = run.context, list(failures)
    met = [*refusals, *(report.refusal for report in run.reports.values())]
    met += [statement.stopped.refusal for statement in context.all_left_out]
    if refusal := next((REFUSALS[kind] for kind in met if kind in REFUSALS), ""):
        return refusal
    if context.folder.lacks_large_file:
        return "a file that the notebook names is too large (see file_mb under [limits])"
    if shutil.disk_usage(context.sandbox.scratch).free < LOW_MEGABYTES * MEGABYTE:
        return "the grading machine's disk was full"
    for failure in [*failures, *origins(run, failures)]:
        if failure.kind == "ModuleNotFoundError" and (
            found := MISSING_MODULE.match(failure.message)
        ):
            is_named = found[1] in syntax.words(context.folder.code)
            module = f"the module {found[1]}" if is_named else "a module"
            return f"it needs {module}, which was not handed in and which the grader lacks"
    if any(part.may_be_newer_python for part in unreadable(run, failures)):
        return "its code may need a newer Python than the grader's 3.11"
    return ""


def memory_is_short() -> bool:
    return bool(psutil.virtual_memory().available < 16 * LOW_MEGABYTES * MEGABYTE)


def origins(run: Run, failures: Iterable[Failure]) -> list[Failure]:
    """The errors in the notebook's cells that left undefined a name which these `failures` lack."""
    earlier = [failure for report in run.reports.values() for failure in report.failures]
    lacking = {failure.lacks for failure in failures if failure.kind == "NameError"}
    found: list[Failure] = []
    for failure in reversed(earlier):
        # `%run` and `import *` could have defined any name.
        is_open = "*" in failure.binds or failure.line.startswith("%run")
        if lacking and (is_open or lacking & set(failure.binds)):
            found.append(failure)
            lacking |= {failure.lacks} - {""}
    return found


def unreadable(run: Run, failures: Iterable[Failure]) -> list[syntax.Unreadable]:
    """The code with syntax errors that would have defined a name which these `failures` lack."""
    failures = list(failures)
    lacking = {failure.lacks for failure in [*failures, *origins(run, failures)]} - {""}
    return [
        part for part in run.script.unreadable if syntax.bindings(part.source).may_include(lacking)
    ]
