"""What a confined worker may read: Python and the system's libraries, less anything secret."""

import importlib.util
import site
import sys
import sysconfig
from collections.abc import Iterable
from pathlib import Path

LINUX_PATHS = """/lib /lib64 /usr/lib64 /usr/libexec /usr/include /etc/ld.so.cache /etc/fonts
    /sys/devices/system/cpu /proc/cpuinfo /proc/meminfo /proc/stat /etc/os-release
    /etc/lsb-release /etc/debian_version /etc/redhat-release /etc/timezone /etc/nsswitch.conf"""
MACOS_PATHS = """/System/Library /System/Volumes/Preboot/Cryptexes /Library/Fonts /Library/Apple
    /private/var/db/timezone /private/var/select /opt/homebrew/Cellar /opt/homebrew/lib
    /usr/local/Cellar /opt/local/lib /etc/apache2/mime.types"""
COMMON_PATHS = """/usr/lib /usr/local/lib /usr/bin /bin /usr/share /dev/urandom /dev/random
    /dev/zero /etc/localtime /etc/passwd /etc/group /etc/mime.types /etc/ssl/certs
    /etc/ssl/openssl.cnf"""
NEEDED_PACKAGES = ("densitykit", "densityworker", "numpy", "scipy", "matplotlib", "IPython")


def reachable(secrets: Iterable[Path]) -> list[Path]:
    """The files and folders that may be read.

    Landlock can only allow, so a folder that holds a secret is replaced by its other children.
    An environment inside the course is readable, since it is named itself.
    """
    paths: list[str | Path] = [
        *f"{COMMON_PATHS} {MACOS_PATHS if sys.platform == 'darwin' else LINUX_PATHS}".split(),
        *map(sysconfig.get_path, ("stdlib", "platstdlib", "purelib", "platlib", "scripts")),
        *site.getsitepackages(),
        site.getusersitepackages(),
        Path(sys.base_prefix, "lib"),
        Path(sys.base_prefix, "Python"),  # a framework build's interpreter, on macOS
        Path(sys.base_prefix, "Resources"),
        Path(sys.prefix, "pyvenv.cfg"),
        sys.executable,
        *map(package_folder, NEEDED_PACKAGES),
    ]
    roots = {Path(path).resolve() for path in paths if Path(path).exists()}
    copies = [copy for root in roots for copy in root.glob("python*/*-packages/densitylib")]
    copies += [root / "densitylib" for root in roots if (root / "densitylib").is_dir()]
    hidden = {
        path.resolve()
        for path in (*secrets, *copies, package_folder("densitylib"))
        if path.exists()
    }
    above_hidden = {parent for path in hidden for parent in path.parents}
    readable: set[Path] = set()

    def allow(path: Path) -> None:
        if path in hidden:
            return
        if path not in above_hidden:
            readable.add(path)
            return
        for child in path.iterdir():
            if not child.is_symlink():  # its target is readable, or not, in its own right
                allow(child)

    for root in roots:
        allow(root)
    return sorted(readable)


def mirror_libraries(readable: list[Path], folder: Path) -> dict[str, str]:
    """For each folder of libraries that is only partly readable, a folder of links to those parts.

    Python must list a folder to import from it, and leave to list is leave to read all of it.
    """
    allowed = set(readable)
    entries = [Path(entry) for entry in sys.path if entry]
    entries += [package_folder(name).parent for name in NEEDED_PACKAGES]
    mirrors: dict[str, str] = {}
    for entry in dict.fromkeys(entry.resolve() for entry in entries):
        children = [path for path in readable if path.parent == entry]
        if children and not allowed & {entry, *entry.parents}:
            (mirror := folder / str(len(mirrors))).mkdir(parents=True)
            for child in children:
                (mirror / child.name).symlink_to(child)
            mirrors[str(entry)] = str(mirror)
    return mirrors


def package_folder(name: str) -> Path:
    spec = importlib.util.find_spec(name)
    assert spec and spec.origin
    return Path(spec.origin).parent
