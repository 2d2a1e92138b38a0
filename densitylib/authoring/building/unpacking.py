"""The code of a one-file handout's first cell. It is copied there, and students run it."""


def _set_up(assignment: str, editable: list[str], packed: str) -> None:
    import atexit
    import base64
    import io
    import os
    import shutil
    import sys
    import tempfile
    import zipfile
    import zlib
    from pathlib import Path

    # The kit goes in a folder of this kernel's own, where no other notebook's can be in its way.
    private = tempfile.mkdtemp(prefix="densitykit-")
    atexit.register(shutil.rmtree, private, ignore_errors=True)
    try:
        archive = zipfile.ZipFile(io.BytesIO(base64.b64decode(packed)))
        for name in archive.namelist():
            archive.read(name)
    except Exception:
        print("This cell is damaged. Undo your edit, or copy the cell from a new download.")
        return
    own = [name for name in archive.namelist() if not name.startswith("densitykit/")]
    archive.extractall(private, set(archive.namelist()) - set(own))
    for name in [name for name in sys.modules if name.partition(".")[0] == "densitykit"]:
        del sys.modules[name]
    # The lesson opens its other files by name. They replace nothing that is there already.
    here = Path.cwd()
    present = [name for name in own if Path(name).exists() and name not in editable]
    if any(Path(name).read_bytes() != archive.read(name) for name in present):
        folder = here / f"{assignment}-{zlib.crc32(b''.join(map(archive.read, own))):08x}"
        folder.mkdir(exist_ok=True)
        os.chdir(folder)
        sys.path[:0] = [str(folder), str(here)]
        print(f"Other files here have the same names as this lesson's, so it works in {folder}.")
    archive.extractall(".", [name for name in own if not Path(name).exists()])
    sys.path.insert(0, private)
    print("Ready. Go on to the next cell.")
