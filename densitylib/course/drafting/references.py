"""What a notebook's or a module's code says about files, read without running it.

A path is kept as a template: its text, with `HOLE` for each part that only a run would tell.
"""

import ast
import itertools
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field

HOLE = "\0"
MAX_TEMPLATES = 200  # for one expression
MAGIC = re.compile(r"^([ \t]*)(?:\w+ *= *)?(?:!|%+)(?=[\w./])(.*)", re.M)
PLACEHOLDER = re.compile(r"\{[^{}]*\}|%[-\d.]*[sdif]")
SUFFIX = re.compile(r"\.[A-Za-z]\w*")
# Calls, by the last part of their names.
JOINS = re.compile(r"join|joinpath|\w*Path|str|abspath|realpath|resolve|absolute")
LISTS_FOLDER = re.compile(r"listdir|scandir|iterdir|walk")
LISTS_PATTERN = re.compile(r"[ir]?glob")
WRITES = re.compile(r"(im)?(save|write)\w*|to_(?!datetime|numeric)\w+|tofile|dump")


@dataclass
class References:
    modules: set[str] = field(default_factory=set)  # dotted, with a leading dot for each level
    strings: set[str] = field(default_factory=set)  # templates, any of which may be a path
    globs: set[str] = field(default_factory=set)  # of the files that it lists or gives to a shell
    written: set[str] = field(default_factory=set)  # paths that it writes before it reads them


def references(sources: Iterable[str]) -> References:
    """Read cells that run one after another, or a module."""
    reader = _Reader()
    for source in sources:
        for tree in _trees(MAGIC.sub(_magic_as_call, source)):
            with suppress(RecursionError):
                reader.visit(tree)
    found = reader.found
    # A variable that nothing reads is there for the student's answer.
    found.strings.update(*(reader.variables[name] for name in reader.unread))
    if "./*" in found.globs:  # listing its own folder says nothing, but the filter on the list does
        found.globs |= {f"*{text}" for text in found.strings if SUFFIX.fullmatch(text)}
    return found


def _magic_as_call(magic: re.Match[str]) -> str:
    command, *words = re.findall(r"""[^\s"'=(),<>|;]+""", magic[2])
    if command in ("writefile", "file"):
        return f"{magic[1]}write({words[-1:]!r})"
    return f"{magic[1]}glob({[command, *words]!r})"


def _trees(source: str) -> Iterator[ast.AST]:
    """The code's syntax tree, or else that of each line that has one."""
    with warnings.catch_warnings(action="ignore"):
        try:
            trees = [ast.parse(source)]
        except (SyntaxError, ValueError, RecursionError):
            trees = []
            for line in map(str.strip, source.splitlines()):
                with suppress(SyntaxError, ValueError, RecursionError):
                    trees.append(ast.parse(f"{line} pass" if line.endswith(":") else line))
    yield from trees


class _Reader(ast.NodeVisitor):
    """Works out the templates of each expression, and notes those that are no part of another."""

    def __init__(self) -> None:
        self.found = References()
        self.variables: dict[str, set[str]] = {}  # all that each has held so far
        self.unread: set[str] = set()

    def visit(self, node: ast.AST) -> None:
        if isinstance(node, ast.expr):
            self.found.strings |= self._templates(node)
        else:
            super().visit(node)

    def visit_Import(self, node: ast.Import) -> None:
        self.found.modules |= {alias.name for alias in node.names}

    def visit_ImportFrom(self, node: ast.ImportFrom) -> None:
        package = "." * node.level + (f"{node.module}." if node.module else "")
        self.found.modules |= {package + alias.name for alias in node.names}

    def visit_Assign(self, node: ast.Assign) -> None:
        self._bind(node.targets[0], node.value)

    def visit_For(self, node: ast.For) -> None:
        self._bind(node.target, node.iter)
        for statement in (*node.body, *node.orelse):
            self.visit(statement)

    def visit_arg(self, node: ast.arg) -> None:
        self.variables.setdefault(node.arg, set()).add(HOLE)

    def _bind(self, target: ast.expr, value: ast.expr) -> None:
        templates = self._templates(value)
        if isinstance(target, ast.Name):
            self.variables.setdefault(target.id, set()).update(templates)
            self.unread.add(target.id)
        else:
            self.found.strings |= templates
            self.visit(target)

    def _templates(self, node: ast.expr) -> set[str]:
        match node:
            case ast.Constant(str(text)):
                return {text.replace("\\", "/")}
            case ast.Name(name, ast.Load()):
                self.unread.discard(name)
                return set(self.variables.get(name, HOLE))
            case ast.Name(name):
                self.variables.setdefault(name, set()).add(HOLE)
            case ast.List(parts) | ast.Tuple(parts) | ast.Set(parts) if parts:
                return set().union(*map(self._templates, parts))
            case ast.FormattedValue(value):
                return self._templates(value)
            case ast.JoinedStr(parts):
                return self._joined("", parts)
            case ast.BinOp(left, ast.Add() | ast.Div() as operator, right):
                return self._joined("/" if isinstance(operator, ast.Div) else "", [left, right])
            case ast.BinOp(text, ast.Mod(), _) | ast.Call(ast.Attribute(text, "format")):
                for child in list(ast.iter_child_nodes(node))[1:]:
                    self.visit(child)
                return {PLACEHOLDER.sub(HOLE, template) for template in self._templates(text)}
            case ast.Call():
                return self._of_call(node)
            case ast.Subscript(value, ast.Constant()):  # a key is no path
                self.visit(value)
            case ast.ListComp(part, loops) | ast.GeneratorExp(part, loops):
                for loop in loops:
                    self._bind(loop.target, loop.iter)
                    for condition in loop.ifs:
                        self.visit(condition)
                return self._templates(part)
            case _:
                self.generic_visit(node)
        return {HOLE}

    def _of_call(self, call: ast.Call) -> set[str]:
        name = getattr(call.func, "attr", None) or getattr(call.func, "id", "")
        receiver = getattr(call.func, "value", None)
        owner = self._templates(receiver) if receiver else {HOLE}
        # A method of a path that is known, as opposed to a function such as os.path.join.
        paths = [receiver] if receiver and owner != {HOLE} else []
        for keyword in call.keywords:
            if not WRITES.fullmatch(name):
                self.visit(keyword.value)
        if isinstance(receiver, ast.Constant) and name == "join" and call.args:
            parts = getattr(call.args[0], "elts", call.args)
            return self._joined(str(receiver.value), parts)
        if JOINS.fullmatch(name):
            return self._joined("/", [*paths, *call.args]) if paths or call.args else {HOLE}
        if name == "with_suffix" and call.args:
            return {HOLE + suffix for suffix in self._templates(call.args[0])}
        if LISTS_FOLDER.fullmatch(name):
            folders = self._joined("/", [*paths, *call.args[:1]])
            self.found.globs |= {
                "./*" if f in ("", ".", "./", HOLE) else f"{f}/**" for f in folders
            }
        elif LISTS_PATTERN.fullmatch(name):
            depth = [ast.Constant("**")] if name == "rglob" else []
            self.found.globs |= self._joined("/", [*paths, *depth, *call.args[:1]])
        elif WRITES.fullmatch(name) or (name == "open" and _opens_to_write(call)):
            arguments = [*call.args, *(keyword.value for keyword in call.keywords)]
            targets = owner.union(*map(self._templates, arguments))
            self.found.written |= targets - self.found.strings
        else:
            arguments_given = set().union(*map(self._templates, call.args))
            self.found.strings |= owner | arguments_given
            if name in ("import_module", "__import__"):
                self.found.modules |= arguments_given
            if not (name or receiver):
                self.visit(call.func)
        return {HOLE}

    def _joined(self, separator: str, parts: Iterable[ast.expr]) -> set[str]:
        choices = itertools.product(*(sorted(self._templates(part)) for part in parts))
        joined = itertools.islice(map(separator.join, choices), MAX_TEMPLATES)
        return {re.sub(f"{HOLE}+", HOLE, text)[:1000] for text in joined}


def _opens_to_write(call: ast.Call) -> bool:
    values = [*call.args, *(keyword.value for keyword in call.keywords)]
    return any(getattr(value, "value", None) in ("w", "wb", "wt", "w+", "x") for value in values)
