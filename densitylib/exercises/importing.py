"""Running a course's own Python files, apart from the installed package and from other courses."""

import builtins
import importlib.util
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

import densitylib
from densitylib.common.course_root import is_of_first_format, reference_folder


def module_folders(root: Path) -> dict[str, Path]:
    """Where a course keeps its Python files, by the name under which they are imported."""
    reference = reference_folder(root)
    if is_of_first_format(root):  # which no command has migrated yet
        reference = Path(densitylib.__file__).with_name("reference")
    return {"exercises": root / "exercises", "reference": reference}


class CourseModules:
    """The modules in one course's exercises/ and reference/.

    They may import each other. To them, `densitylib.reference` is the course's reference/.
    """

    def __init__(self, root: Path) -> None:
        self.folders = module_folders(root)
        self.loaded: dict[Path, ModuleType] = {}
        self._builtins = vars(builtins) | {"__import__": self._import}

    def load(self, path: Path) -> ModuleType:
        """Run a file, unless it has been run. A folder's `__init__.py` need not exist."""
        if path not in self.loaded:
            top = next(name for name, folder in self.folders.items() if folder in path.parents)
            parts = (top, *path.relative_to(self.folders[top]).with_suffix("").parts)
            module = self.loaded[path] = ModuleType(f"course.{'.'.join(parts)}")
            module.__package__, module.__file__ = ".".join(parts[:-1]), str(path)
            vars(module)["__builtins__"] = self._builtins
            sys.modules[module.__name__] = module  # a dataclass looks for its module there
            try:
                exec(
                    compile(path.read_bytes() if path.exists() else b"", path, "exec"), vars(module)
                )
            except BaseException:
                del self.loaded[path]
                raise
            finally:
                sys.modules.pop(module.__name__, None)
        return self.loaded[path]

    def _import(
        self,
        name: str,
        globals: Mapping[str, Any] | None = None,
        locals: Mapping[str, Any] | None = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> Any:
        name = importlib.util.resolve_name("." * level + name, (globals or {}).get("__package__"))
        parts = name.split(".")
        own = parts[1:] if parts[:2] == ["densitylib", "reference"] else parts
        if own[0] in self.folders:
            module = self._module(own)
            for child in fromlist or ():
                if not hasattr(module, child) and self._path([*own, child]):
                    self._module([*own, child])
        else:
            module = builtins.__import__(name, None, None, fromlist or ())
        if parts[0] == "densitylib" and (not fromlist or name == "densitylib"):
            return _Library(self)
        return self._module(own[:1]) if own[0] in self.folders and not fromlist else module

    def _module(self, parts: list[str]) -> ModuleType:
        if not (path := self._path(parts)):
            raise ModuleNotFoundError(f"the course has no {'/'.join(parts)}.py")
        module = self.load(path)
        if parts[:-1]:
            vars(self._module(parts[:-1])).setdefault(parts[-1], module)
        return module

    def _path(self, parts: list[str]) -> Path | None:
        place = self.folders[parts[0]].joinpath(*parts[1:])
        if place.is_dir():
            return place / "__init__.py"
        return file if (file := place.with_suffix(".py")).exists() else None


class _Library:
    """`densitylib`, as a course's modules see it."""

    def __init__(self, modules: CourseModules) -> None:
        self._modules = modules

    def __getattr__(self, name: str) -> Any:
        return self._modules._module([name]) if name == "reference" else getattr(densitylib, name)
