"""The system calls that a worker may make. Landlock alone leaves UDP, chmod and more open."""

import ctypes
import errno
import fcntl
import os
import socket
import tempfile
import termios
from collections.abc import Callable

from pyseccomp import ALLOW, EQ, ERRNO, MASKED_EQ, Arg, SyscallFilter, resolve_syscall
from pyseccomp import Arch as Architecture

SOCKET_TYPE_MASK = 0xF
# A new namespace, and CLONE_PARENT, which would make the new process a child of the server.
UNSAFE_CLONE_FLAGS = 0x7E028000
PR_SET_NAME, PR_GET_NAME, PR_SET_SECCOMP, PR_SET_NO_NEW_PRIVS = 15, 16, 22, 38
SECCOMP_MODE_FILTER = 2
INSTRUCTION_BYTES = 8

# Landlock decides which files these reach.
FILES = """read readv pread64 preadv write writev pwrite64 pwritev lseek close close_range dup dup2
    dup3 pipe pipe2 stat fstat lstat newfstatat statx statfs fstatfs access faccessat faccessat2
    getdents getdents64 getcwd chdir fchdir readlink readlinkat mkdir mkdirat rmdir unlink unlinkat
    rename renameat renameat2 link linkat symlink symlinkat creat ftruncate fsync fdatasync flock
    umask sendfile copy_file_range splice fadvise64 execve"""
MEMORY = "brk mmap munmap mremap mprotect madvise msync mincore mbind get_mempolicy membarrier"
WAITING = """futex nanosleep clock_nanosleep pause poll ppoll select pselect6 epoll_create1
    epoll_ctl epoll_wait epoll_pwait eventfd2 sched_yield restart_syscall wait4 waitid sendto
    recvfrom sendmsg recvmsg shutdown rt_sigsuspend rt_sigtimedwait"""
ITSELF = """exit exit_group getpid getppid gettid getuid geteuid getgid getegid getresuid getresgid
    getgroups getpgrp getpgid getsid getpriority getrandom getrlimit getrusage times uname sysinfo
    getcpu sched_getaffinity sched_getparam sched_getscheduler clock_gettime clock_getres
    gettimeofday time alarm getitimer setitimer timer_create timer_settime timer_delete
    rt_sigaction rt_sigprocmask rt_sigpending rt_sigreturn sigaltstack set_robust_list
    set_tid_address rseq arch_prctl getsockname getpeername getsockopt setsockopt fork vfork"""
# These report success and change nothing. Copying a file ends with the first ones, and the last
# two would take a process out of the group by which the judge counts and ends it.
IGNORED = """chmod fchmod fchmodat fchmodat2 chown fchown lchown fchownat utime utimes utimensat
    setsid setpgid"""
# These seem not to exist, so that a library falls back on another way.
ABSENT = "clone3 pidfd_open openat2"
UNSUPPORTED = """fallocate getxattr lgetxattr fgetxattr listxattr llistxattr flistxattr setxattr
    lsetxattr fsetxattr"""
IOCTLS = (termios.TCGETS, termios.FIONBIO, termios.FIONREAD, termios.FIOCLEX, termios.FIONCLEX)
FCNTLS = """F_DUPFD F_DUPFD_CLOEXEC F_GETFD F_SETFD F_GETFL F_SETFL F_GETLK F_SETLK F_SETLKW
    F_OFD_GETLK F_OFD_SETLK F_OFD_SETLKW"""


class _Program(ctypes.Structure):
    _fields_ = (("length", ctypes.c_ushort), ("instructions", ctypes.c_char_p))


def allow_list(may_signal: bool, may_truncate: bool) -> Callable[[], None]:
    """A function that loads the filter. It is compiled here, as that takes milliseconds."""
    with tempfile.TemporaryFile() as file:
        _filter(may_signal, may_truncate).export_bpf(file)
        file.seek(0)
        code = file.read()
    program = _Program(len(code) // INSTRUCTION_BYTES, code)
    prctl = ctypes.CDLL(None, use_errno=True).prctl
    prctl.argtypes = [ctypes.c_int, *[ctypes.c_ulong] * 4]

    def load() -> None:
        if prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) or prctl(
            PR_SET_SECCOMP, SECCOMP_MODE_FILTER, ctypes.addressof(program), 0, 0
        ):
            raise RuntimeError(f"seccomp was refused ({os.strerror(ctypes.get_errno())})")

    return load


def _filter(may_signal: bool, may_truncate: bool) -> SyscallFilter:
    calls = SyscallFilter(ERRNO(errno.EPERM))

    def add(action: int, names: str, *conditions: Arg) -> None:
        for name in names.split():
            if resolve_syscall(Architecture.NATIVE, name) >= 0:  # not every processor has them all
                calls.add_rule(action, name, *conditions)

    add(ALLOW, f"{FILES} {MEMORY} {WAITING} {ITSELF}")
    add(ERRNO(0), IGNORED)
    add(ERRNO(errno.ENOSYS), ABSENT)
    add(ERRNO(errno.EOPNOTSUPP), UNSUPPORTED)
    add(ALLOW, "clone", Arg(0, MASKED_EQ, UNSAFE_CLONE_FLAGS, 0))
    add(ALLOW, "prlimit64", Arg(2, EQ, 0))  # reading a limit, not setting one
    add(ALLOW, "socketpair", Arg(1, MASKED_EQ, SOCKET_TYPE_MASK, socket.SOCK_STREAM))  # for asyncio
    for option in (PR_SET_NAME, PR_GET_NAME):
        add(ALLOW, "prctl", Arg(0, EQ, option))
    for request in IOCTLS:
        add(ALLOW, "ioctl", Arg(1, EQ, request))
    add(ERRNO(errno.ENOTTY), "ioctl", Arg(1, EQ, termios.TIOCGWINSZ))
    for command in FCNTLS.split():
        add(ALLOW, "fcntl", Arg(1, EQ, getattr(fcntl, command)))
    # Before Linux 6.2, Landlock lets a file be emptied by opening it read-only with O_TRUNC.
    for name, flags in (("open", 1), ("openat", 2)):
        add(ALLOW, name, Arg(flags, MASKED_EQ, os.O_TRUNC, 0))
        for mode in (os.O_WRONLY, os.O_RDWR):
            add(ALLOW, name, Arg(flags, MASKED_EQ, os.O_ACCMODE, mode))
    if may_truncate:
        add(ALLOW, "truncate")
    if may_signal:
        add(ALLOW, "kill tkill tgkill")
    return calls
