"""IPython as a kernel runs it, but with no front end, and one statement at a time."""

import ast
import io
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

from IPython.core.displayhook import DisplayHook
from IPython.core.inputtransformer2 import TransformerManager
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

CHUNK = 2**16
ESCAPE = re.compile(r"[%!?]|^\s*[,;/]")
INSTALLING = re.compile(r"(.* -m |uv )?(pip3?|conda|mamba)( -\S+)* install [^;&|]*")


@dataclass(frozen=True)
class Statement:
    node: ast.stmt
    filename: str
    run: Callable[[], Awaitable[bool]]  # tells whether it raised


StatementRunner = Callable[[list[Statement]], Awaitable[bool]]


class _Results(DisplayHook):
    """Keeps a cell's results, and formats none: a demo or a figure would take long to draw."""

    shell: Any

    def write_output_prompt(self) -> None:
        pass

    def compute_format_data(self, result: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        self.shell.results.append(result)
        return {}, {}


class _Transformer(TransformerManager):
    def do_token_transforms(self, lines: list[str]) -> Any:
        """Looking for magics takes longer than running most cells, so a glance comes first."""
        return super().do_token_transforms(lines) if any(map(ESCAPE.search, lines)) else lines


class Shell(InteractiveShell):
    def __init__(self, **options: Any) -> None:
        self.results: list[Any] = []
        self.errors: list[BaseException] = []  # all that a kernel would show, raised or not
        self.command_output = ""  # the end of what the cell's shell commands printed
        self._runner: StatementRunner | None = None
        self._course_hooks: list[Any] = []
        super().__init__(displayhook_class=_Results, **options)

    @classmethod
    def prepared(cls) -> "Shell":
        """A shell with an empty history, whose lazy parts have been loaded."""
        config = Config({"HistoryManager": {"hist_file": ":memory:"}})
        with tempfile.TemporaryDirectory() as profile:  # not the instructor's own
            shell: Any = cls.instance(config=config, ipython_dir=profile)
        shell.extension_manager.load_extension("storemagic")
        shell.db = {}  # `%cd` and `%store` would write to a folder that all workers share
        shell.input_transformer_manager = _Transformer()
        shell._course_hooks = list(shell.input_transformers_cleanup)
        shell.run_cell("pass  # ?", store_history=False)
        shell.display_formatter.format(0)
        return shell

    @contextmanager
    def without_students_hooks(self) -> Iterator[None]:
        """Suspend the hooks by which a student's code could rewrite the course's cells."""
        lists = (
            self.input_transformers_cleanup,
            self.input_transformers_post,
            self.ast_transformers,
        )
        theirs = [[hook for hook in hooks if hook not in self._course_hooks] for hooks in lists]
        for hooks in lists:
            hooks[:] = [hook for hook in hooks if hook in self._course_hooks]
        yield
        self._course_hooks = [hook for hooks in lists for hook in hooks]
        for hooks, own in zip(lists, theirs, strict=True):
            hooks += own

    async def run_source(self, source: str, runner: StatementRunner) -> None:
        """Run a cell. `runner` is given its statements, and chooses which to run."""
        self.results, self.errors, self.command_output = [], [], ""
        try:
            python, failure = self.transform_cell(source), None
        except Exception:
            python, failure = source, sys.exc_info()
        self._runner = runner
        result = await self.run_cell_async(
            source, store_history=True, transformed_cell=python, preprocessing_exc_tuple=failure
        )
        self._runner = None
        if not self.errors and (error := result.error_before_exec or result.error_in_exec):
            self.errors.append(error)
        self.events.trigger("post_execute")
        self.events.trigger("post_run_cell", result)

    async def run_ast_nodes(
        self,
        nodelist: list[ast.stmt],
        cell_name: str,
        interactivity: str = "last_expr",
        compiler: Any = compile,
        result: Any = None,
    ) -> Any:
        run: Any = partial(
            super().run_ast_nodes, cell_name=cell_name, compiler=compiler, result=result
        )
        runner, self._runner = self._runner, None
        if runner is None:  # a magic is running a cell of its own
            return await run(nodelist, interactivity=interactivity)
        statements = []
        for node in nodelist:
            shown = interactivity if node is nodelist[-1] or interactivity == "all" else "none"
            statements.append(Statement(node, cell_name, partial(run, [node], interactivity=shown)))
        return await runner(statements)

    def showtraceback(self, exc_tuple: Any = None, *_: Any, **__: Any) -> None:
        if error := exc_tuple[1] if exc_tuple else sys.exception():
            self.errors.append(error)

    def showsyntaxerror(self, *_: Any, **__: Any) -> None:
        self.showtraceback()

    def showindentationerror(self) -> None:
        self.showtraceback()

    def _format_exception_for_storage(self, *_: Any, **__: Any) -> dict[str, Any]:
        return {}

    def system(self, cmd: str) -> None:
        """Run `!command`. IPython's own way needs a terminal, which a worker may not open."""
        if cmd.rstrip().endswith("&"):
            raise OSError("Background processes not supported.")
        if INSTALLING.fullmatch(cmd.strip()):  # which cannot work, and takes a second to find out
            print("Nothing can be installed while grading.")
            return
        with subprocess.Popen(
            self.var_expand(cmd, depth=1),
            shell=True,
            executable=os.environ.get("SHELL"),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        ) as process:
            assert process.stdout
            # A terminal would end each line with both characters.
            with io.TextIOWrapper(process.stdout, "utf-8", errors="replace") as output:
                while text := output.read(CHUNK):
                    sys.stdout.write(text.replace("\n", "\r\n"))
                    self.command_output = (self.command_output + text)[-CHUNK:]
        self.user_ns["_exit_code"] = process.returncode

    def getoutput(self, cmd: str, split: bool = True, depth: int = 0) -> Any:
        output = super().getoutput(cmd, split, depth + 1)
        self.command_output += str(output)[-CHUNK:]
        return output

    def enable_matplotlib(self, gui: str | None = None) -> tuple[str, str]:
        return "inline", "inline"  # whichever is asked for, `densityworker.figures` stands in

    def enable_gui(self, gui: str | None = None) -> None:
        pass

    def ask_exit(self) -> None:
        raise SystemExit
