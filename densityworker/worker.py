"""Becoming a worker: moving into a scratch folder, confining itself, and then taking requests."""

import asyncio
import importlib
import io
import os
import sys
import sysconfig
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from densityworker import pools
from densityworker.channel import Channel
from densityworker.messages import Ready, Setup, Start
from densityworker.refusals import Refusals
from densityworker.session import Session
from densityworker.shell import Shell

STARTUP = Path(__file__).parent / "startup"
LIBRARIES = sysconfig.get_path("purelib")


class _NoSolutions:
    """An import hook for the unconfined mode. Under confinement the files cannot be read anyway."""

    @staticmethod
    def find_spec(name: str, *_: object) -> None:
        if name.partition(".")[0] == "densitylib":
            raise ImportError("a submission may not import densitylib")


def preload(modules: Iterable[str]) -> None:
    """Import what a student's code will need, so that it does not count against their time."""
    for name in modules:
        with suppress(ImportError):  # the student's own import will report it
            importlib.import_module(name)


class WorkerFactory:
    """Turns a process into a worker. A fork server prepares one for all its workers."""

    def __init__(self, shell: Shell, setup: Setup) -> None:
        self.refusals = Refusals(setup.secrets)
        self.shell = shell
        self.confinement = None
        self.obstacle = ""
        pools.prefer_fork()
        if setup.rules:
            try:
                from densityworker.confinement import Confinement

                self.confinement = Confinement(setup.rules)
            except Exception as error:
                self.obstacle = str(error)
            if sys.platform == "linux":
                pools.avoid_shared_memory()
        self._mirrored = {entry: setup.mirrors.get(os.path.realpath(entry)) for entry in sys.path}

    def work(self, channel: Channel) -> None:
        """Serve one notebook, until the judge hangs up."""
        start: Start = channel.receive()
        preload(start.modules)
        home = Path(start.home)
        self._move_into(home, Path(start.directory))
        obstacle = self.obstacle
        if self.confinement:
            try:
                obstacle = self.confinement.apply(home)
            except RuntimeError as error:
                obstacle = str(error)
        channel.send(Ready(obstacle, os.getpid()))
        if obstacle:
            return
        if self.confinement:
            self.refusals.read_command_output()
        if self.confinement and self.confinement.capabilities:
            self.refusals.watch_attempts(str(home))
        # As in a kernel, the cells run inside an event loop.
        asyncio.set_event_loop(loop := asyncio.new_event_loop())
        loop.run_until_complete(Session(channel, self.shell, self.refusals).serve())

    def _move_into(self, home: Path, directory: Path) -> None:
        os.chdir(directory)
        pools.start_in(directory)
        for name in ("HOME", "USERPROFILE", "TMPDIR", "TEMP", "MPLCONFIGDIR", "IPYTHONDIR"):
            os.environ[name] = str(home)
        tempfile.tempdir = str(home)
        sys.stdin = io.StringIO()
        sys.dont_write_bytecode = True
        if self.confinement:
            mirrors = filter(None, self._mirrored.values())
            os.environ["PYTHONPATH"] = os.pathsep.join([str(STARTUP), *mirrors])
        # As in a kernel, the notebook's folder comes after the standard library.
        sys.path.insert(sys.path.index(LIBRARIES) if LIBRARIES in sys.path else len(sys.path), "")
        sys.path[:] = [self._mirrored.get(entry) or entry for entry in sys.path]
        sys.meta_path.insert(0, _NoSolutions)
