"""Make a stored course: `python -m tests.scenarios.stored COMMIT`.

It needs the repository's history, Chromium and the `benchmarks` extra. No test runs it, and an
archive is never made again to get a test to pass: it stands for what users have on their disks.
"""

import re
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from pathlib import Path

from tests.scenarios.courses import ENVIRONMENT
from tests.scenarios.releases import checked_out
from tests.scenarios.stored import HERE, archive_of

# The scripts import this commit's scenarios/, so nothing that changes later can reach an archive.
TOOLS = "71d6b58"
# Caches, logs, locks, and the copies of the students' package that every build makes again.
LEFT_OUT = re.compile(r"__pycache__|\.log$|\.lock$|^course/release/[^/]+/densitykit/")


def pack(folder, archive, private):
    """`private` are this machine's paths."""
    files = {p.relative_to(folder).as_posix(): p for p in folder.rglob("*") if p.is_file()}
    # Files of one name come together, which is where the compression finds their repeats.
    names = sorted((n for n in files if not LEFT_OUT.search(n)), key=lambda name: name[::-1])
    for name in names:
        for word in private:
            if any(word.encode() in content for content in contents_of(files[name])):
                sys.exit(f"{name} holds {word}.")
    with tarfile.open(archive, "w:xz", preset=9) as tar:
        for name in names:
            tar.add(files[name], name, filter=without_owner)


def contents_of(path):
    if path.suffix != ".zip":
        return [path.read_bytes()]
    with zipfile.ZipFile(path) as files:
        return [files.read(name) for name in files.namelist()]


def without_owner(member):
    return member.replace(uid=0, gid=0, uname="", gname="", mtime=int(member.mtime), deep=False)


def main(commit):
    with tempfile.TemporaryDirectory() as scratch:
        tools, made = checked_out(TOOLS, Path(scratch, "tools")), Path(scratch, "made")
        made.mkdir()
        release = checked_out(commit, Path(scratch, "release"))
        command = [sys.executable, HERE / f"made_by_{commit}.py", release, made]
        subprocess.run(command, cwd=made, env=ENVIRONMENT | {"PYTHONPATH": str(tools)}, check=True)
        private = [f"{tempfile.gettempdir()}/", sys.prefix, f"{Path.home()}/"]
        pack(made, archive_of(commit), private)
    print(f"{archive_of(commit).name}: {archive_of(commit).stat().st_size:,} bytes")


if __name__ == "__main__":
    main(*sys.argv[1:])
