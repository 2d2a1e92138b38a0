"""Imports each library once, and forks a fresh, confined worker on request. Linux only.

No submission and no test passes through the server, so a worker inherits nothing from another.
"""

import gc
import os
import shutil
import signal
import socket
import time
from contextlib import suppress

from densityworker.channel import Channel
from densityworker.worker import Workshop, preload

# Imported while the grader is still starting, since nearly every notebook needs them.
USUAL_MODULES = """densityworker.confinement densityworker.figures numpy.random numpy.ma
    densitykit.demos densitykit.figures"""
DYING_SECONDS = 0.5


def serve(control_descriptor: int) -> None:
    control = socket.socket(fileno=control_descriptor)
    gc.disable()  # importing makes little garbage, and looking for it takes a fifth of the time
    preload(USUAL_MODULES.split())
    try:
        setup = Channel(open(0, "rb", closefd=False), open(1, "wb", closefd=False)).receive()  # noqa: SIM115
    except EOFError:  # the grader stopped before it had any work
        return
    os.dup2(os.open(os.devnull, os.O_RDWR), 0)
    workshop = Workshop(**setup)
    running: set[int] = set()
    ended: set[int] = set()
    try:
        while True:
            request, descriptors, _, _ = socket.recv_fds(control, 1024, 1)
            if not request:
                break
            verb, *words = request.decode().split()
            if verb == "start":
                preload(words)
                gc.freeze()  # so that collecting garbage in a worker does not copy shared pages
                if reply := _fork(control, descriptors[0], workshop):
                    running.add(reply)
            elif verb == "status":
                reply = _fatal_signal(int(words[0]))
            else:
                _kill(reply := int(words[0]))
                running.remove(reply)
                ended.add(reply)
            control.send(str(reply).encode())
            ended = {pid for pid in ended if not os.waitpid(pid, os.WNOHANG)[0]}
    finally:
        # Also reached when the grader is killed, since that closes the control socket.
        for pid in running | ended:
            _kill(pid)
            os.waitpid(pid, 0)
        shutil.rmtree(setup["folder"], ignore_errors=True)
        os._exit(0)  # the grader waits for this, and unloading the libraries is slow


def _fork(control: socket.socket, descriptor: int, workshop: Workshop) -> int:
    """The worker's process id, or 0 if the machine has no room for one."""
    try:
        pid = os.fork()
    except OSError:
        os.close(descriptor)
        return 0
    if pid:
        os.close(descriptor)
        return pid
    try:
        control.close()
        os.setsid()
        os.set_inheritable(descriptor, False)
        gc.enable()
        link = socket.socket(fileno=descriptor)
        workshop.work(Channel(link.makefile("rb"), link.makefile("wb")))
    finally:
        os._exit(0)


def _fatal_signal(pid: int) -> int:
    """The signal that ended a worker which has hung up, or 0."""
    deadline = time.monotonic() + DYING_SECONDS
    while not (status := os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT)):
        if time.monotonic() > deadline:
            return 0
        time.sleep(0.001)
    return 0 if status.si_code == os.CLD_EXITED else status.si_status


def _kill(pid: int) -> None:
    for kill in (os.kill, os.killpg):
        with suppress(ProcessLookupError):
            kill(pid, signal.SIGKILL)
