"""The sandbox: the folder, the launcher and the watchdog that a command's workers share."""

import dataclasses
import shutil
import socket
import tempfile
import threading
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Protocol, Self

import psutil

from densitylib.common.errors import UserError
from densitylib.course.folder import Course
from densitylib.course.settings import Limits
from densitylib.grading.sandbox import usage
from densitylib.grading.sandbox.launchers import Launcher, launcher_for
from densitylib.grading.sandbox.policy import Policy
from densitylib.grading.sandbox.readable import mirror_libraries, package_folder, reachable
from densityworker.channel import encode
from densityworker.messages import Rules, Setup

TICK_SECONDS = 0.05


class Watched(Protocol):
    def inspect(self) -> None: ...


class Sandbox:
    """Starts and watches workers for any number of threads, and leaves none of them behind."""

    def __init__(
        self,
        policy: Policy,
        limits: Limits,
        secrets: Iterable[Path],
        launcher: Launcher | None = None,
    ) -> None:
        self.policy, self.limits = policy, limits
        self.launcher = launcher or launcher_for(policy)
        self.workers: set[Watched] = set()
        self.has_run_hidden_tests = False  # it matters where workers are not isolated
        self.closing = threading.Event()
        self._watchdog = threading.Thread(target=self._watch, daemon=True)
        with ExitStack() as cleanup:
            self.scratch = Path(tempfile.mkdtemp(prefix="densitylib-")).resolve()
            cleanup.callback(remove, self.scratch)
            hidden = [*secrets, package_folder("densitylib")]
            setup = Setup(str(self.scratch), list(map(str, hidden)), {}, None)
            if policy.confines:
                self._add_confinement(setup, hidden, cleanup)
            self.launcher.prepare(encode(setup))
            cleanup.callback(self.launcher.close)
            self._cleanup = cleanup.pop_all()
        self._watchdog.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.closing.set()
        self._watchdog.join()
        self._cleanup.close()

    def _add_confinement(self, setup: Setup, secrets: list[Path], cleanup: ExitStack) -> None:
        if self.policy.user is not None:
            self.scratch.chmod(0o711)
        readable = reachable([*secrets, self.scratch]) if self.policy.system else []
        setup.mirrors = mirror_libraries(readable, self.scratch / "libraries")
        (canary := self.scratch / "canary").touch(0o600)
        port = None
        if self.policy.system or self.policy.seccomp:  # a user id alone leaves the network open
            port = cleanup.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
        setup.rules = Rules(
            **dataclasses.asdict(self.policy),
            readable=[*map(str, readable), *setup.mirrors.values()],
            memory_mb=self.limits.memory_mb,
            file_mb=self.limits.file_mb,
            tasks=usage.task_ceiling() + self.limits.processes,
            canary=str(canary),
            port=port,
        )

    def _watch(self) -> None:
        while not self.closing.wait(TICK_SECONDS):
            for worker in list(self.workers):
                with suppress(psutil.Error, OSError, UserError):
                    worker.inspect()


def open_sandbox(course: Course, policy: Policy, launcher: Launcher | None = None) -> Sandbox:
    return Sandbox(policy, course.limits, [course.root], launcher)


def remove(folder: Path) -> None:
    with suppress(RecursionError):  # a student can nest folders deeper than Python can follow
        shutil.rmtree(folder, ignore_errors=True)
