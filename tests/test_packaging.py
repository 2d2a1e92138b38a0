import ast
import sys
from importlib.metadata import packages_distributions, requires

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.scenarios.courses import ROOT

PACKAGES = {"densitylib", "densitykit", "densityworker"}


def imported_by(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.partition(".")[0]


def test_every_library_that_the_source_imports_is_declared():
    needs = [Requirement(line) for line in requires("densitylib") if "extra ==" not in line]
    declared = {canonicalize_name(need.name) for need in needs}
    files = [path for folder in (*PACKAGES, "exercises") for path in (ROOT / folder).rglob("*.py")]
    imported = {name for path in files for name in imported_by(path)}
    providers = packages_distributions()
    assert not [
        name
        for name in imported - PACKAGES - sys.stdlib_module_names
        if declared.isdisjoint(map(canonicalize_name, providers.get(name, [name])))
    ]


def test_the_packages_say_that_they_are_typed_and_the_course_has_no_links():
    assert all((ROOT / package / "py.typed").exists() for package in PACKAGES)
    assert not [path for path in ROOT.iterdir() if path.is_symlink()]
