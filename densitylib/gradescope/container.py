"""Confining students' code in a container, which may offer neither Landlock nor seccomp.

What holds everywhere is that workers run as a user of their own, for whom the autograder's folder
is locked. Landlock and seccomp are added where they work.
"""

import os
import pwd
import random
import stat
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil

from densitylib.common.errors import UserError
from densitylib.course.settings import Limits
from densitylib.grading.sandbox.policy import Policy
from densitylib.grading.sandbox.shared import Sandbox
from densityworker.confinement import system_obstacle

# In these, a worker that has seen hidden cases could leave them for one whose errors are quoted.
SHARED_FOLDERS = ("tmp", "var/tmp", "dev/shm", "dev/mqueue", "run/lock")
USER_IDS = range(20_000, 60_000)
LOAD_SECCOMP = "from densityworker.system_calls import allow_list; allow_list(True, True)()"


@contextmanager
def confined_sandbox(root: Path, limits: Limits) -> Iterator[Sandbox]:
    """`root` is /autograder. In a scratch tree, its parent stands for the container's `/`."""
    if os.geteuid() != 0:
        raise UserError("The autograder must start as root, to run students' code as another user.")
    policy = Policy(system=not system_obstacle(), seccomp=_seccomp_loads(), user=_unused_user())
    assert policy.user
    with ExitStack() as cleanup:
        root.chmod(0o700)  # for good, since the results are written after the sandbox has closed
        for name in SHARED_FOLDERS:
            _lock_meanwhile(root.parent / name, cleanup)
        _check_permissions(root, policy.user)
        cleanup.callback(_end_processes, policy.user)
        cleanup.callback(setattr, tempfile, "tempdir", tempfile.tempdir)
        tempfile.tempdir = sys.prefix  # workers cannot reach a scratch folder in the locked /tmp
        yield cleanup.enter_context(Sandbox(policy, limits, [root]))


def describe(policy: Policy) -> str:
    layers = {"a user of its own": True, "Landlock": policy.system, "seccomp": policy.seccomp}
    return f"Students' code is confined by: {', '.join(name for name in layers if layers[name])}."


def _seccomp_loads() -> bool:
    """A container may refuse the filter, and a process that has loaded it is of no more use."""
    trial = subprocess.run([sys.executable, "-P", "-c", LOAD_SECCOMP], capture_output=True)
    return trial.returncode == 0


def _unused_user() -> int:
    """At random, as Linux counts a user's processes over all the containers of a machine."""
    taken = {user.pw_uid for user in pwd.getpwall()} | {user for _, user in _processes()}
    return random.choice([user for user in USER_IDS if user not in taken])


def _lock_meanwhile(folder: Path, cleanup: ExitStack) -> None:
    if folder.is_dir() and os.access(folder, os.W_OK):  # a read-only mount needs no lock
        cleanup.callback(folder.chmod, stat.S_IMODE(folder.stat().st_mode))
        folder.chmod(0o700)


def _check_permissions(root: Path, user: int) -> None:
    def may(test: str, path: Path | str) -> bool:
        answer = subprocess.run(["test", test, path], user=user, group=user, extra_groups=[])
        return answer.returncode == 0

    if may("-x", root):
        raise UserError(f"{root} cannot be locked: its file system ignores permissions.")
    # Otherwise a right answer would lose points at its first `import`.
    for library in (os.__file__, psutil.__file__):
        if not may("-r", library):
            raise UserError(f"Only root can read {library}. Use a Python that any user can read.")


def _end_processes(user: int) -> None:
    """Without seccomp, a worker that may fork can leave its process group."""
    while left := [process for process, owner in _processes() if owner == user]:
        for process in left:
            with suppress(psutil.NoSuchProcess):
                process.kill()


def _processes() -> Iterator[tuple[psutil.Process, int]]:
    for process in psutil.process_iter(["uids", "status"]):
        if process.info["uids"] and process.info["status"] != psutil.STATUS_ZOMBIE:
            yield process, process.info["uids"].real
