"""What is true of a function's code, for when no small edit fixes it."""

import ast
from collections.abc import Iterator

import numpy as np

from densitykit.checking.comparison import Stage
from densitykit.checking.records import Slip
from densitykit.slips.runner import Runner
from densitykit.slips.scope import LOOPS, is_unused
from densitykit.slips.tree import UNSEEN, Site, Span, between, span_of, statement_span

MAX_REMARKS = 2


def observe(runner: Runner, sites: list[Site]) -> Slip | None:
    """Mark a place only where the code is at fault whatever the task. Else make remarks."""
    for site, span, kind in _sure_faults(runner, sites):
        return Slip((runner.program.place(site.definition, *span),), (kind,), "sure")
    remarks = tuple(dict.fromkeys(_remarks(runner, sites)))[:MAX_REMARKS]
    return Slip(remarks=remarks) if remarks else None


def _sure_faults(runner: Runner, sites: list[Site]) -> Iterator[tuple[Site, Span, str]]:
    error = runner.failing_case.outcome.culprit
    for site in sites:
        node = site.node
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitXor):
            operands = [site.child(side).value for side in (node.left, node.right)]
            if any(v is not UNSEEN and np.asarray(v).dtype.kind in "if" for v in operands):
                yield site, between(node.left, node.right), "caret"
        if isinstance(node, ast.Attribute) and error == "AttributeError":
            owner = site.child(node.value).value
            if owner is not UNSEEN and site.value is UNSEEN and not hasattr(owner, node.attr):
                yield site, span_of(node), "spelling"
        if isinstance(node, LOOPS) and (ending := _always_returns(node.body)):
            yield site, statement_span(ending), "first round"


def _always_returns(block: list[ast.stmt]) -> ast.Return | None:
    """The last `return` of a block that no path gets past."""
    if any(isinstance(node, ast.Continue | ast.Break) for part in block for node in ast.walk(part)):
        return None
    for node in block:
        if isinstance(node, ast.Return):
            return node
        branches = (node.body, node.orelse) if isinstance(node, ast.If) else ([],)
        if all(endings := [_always_returns(branch) for branch in branches]):
            return endings[-1]
    return None


def _remarks(runner: Runner, sites: list[Site]) -> Iterator[str]:
    program, fault = runner.program, runner.failing_case.fault
    has_wrong_shape = fault and fault.stage == Stage.SHAPE
    main = next(s for s in sites if getattr(s.node, "name", "") == program.name and not s.parent)
    used = {node.id for node in ast.walk(main.node) if isinstance(node, ast.Name)}
    arguments = [argument.arg for argument in main.node.args.args]
    if not used & {"locals", "vars"}:
        for name in arguments:
            if name not in used:
                yield f"Your function never uses its argument `{name}`."
    assigned = {
        n.id
        for n in ast.walk(main.node)
        if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)
    }
    for name, value in program.data.items():
        if name in used - assigned - set(arguments) and isinstance(value, np.ndarray):
            yield (
                f"Your function uses `{name}`, which is a variable of the notebook and not one of "
                "its arguments."
            )
    for site in sites:
        is_assigned = site.holder.owner is getattr(site.statement.node, "targets", None)
        if is_assigned and isinstance(site.node, ast.Name) and is_unused(site):
            yield f"You give `{site.node.id}` a value, and never use it."
        if isinstance(site.node, ast.BinOp) and isinstance(site.value, np.ndarray):
            shapes = [
                np.shape(site.child(side).value) for side in (site.node.left, site.node.right)
            ]
            n = len(site.value) if site.value.ndim == 2 else 0
            if n > 1 and set(shapes) == {(n, 1), (n,)} and has_wrong_shape:
                yield (
                    f"`{ast.unparse(site.node)}` joins an array of shape (n, 1) with one of shape "
                    "(n,), and broadcasting makes a whole (n, n) table of them."
                )
