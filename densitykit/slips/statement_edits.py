"""Edits of whole statements: where one stands, and what it does with its result."""

import ast
import copy
from collections.abc import Iterator
from functools import partial
from typing import Any

from densitykit.slips import scope
from densitykit.slips.scope import LOOPS
from densitykit.slips.tree import (
    Change,
    Edit,
    Holder,
    Site,
    assign,
    between,
    fill,
    placed,
    replace,
    span_of,
    statement_span,
)

UPDATES = (ast.Add, ast.Sub, ast.Mult, ast.Div)


def edits(site: Site) -> Iterator[Edit]:
    node = site.node
    if not isinstance(node, ast.stmt) or not site.parent or not site.children:
        if isinstance(node, ast.Break | ast.Continue):
            yield from _moves(site)
            other = placed(ast.Continue() if isinstance(node, ast.Break) else ast.Break())
            yield replace(1.2, "placement", site, span_of(node), other)
        return
    if isinstance(node, ast.Assign | ast.AugAssign):
        yield from _assignments(site)
    if isinstance(node, ast.Expr):
        yield replace(0.8, "result", site, span_of(node), placed(ast.Return(node.value)))
        used = [part.node.id for part in site.walk() if isinstance(part.node, ast.Name)]
        for name in dict.fromkeys(name for name in used if name in scope.variables(site)):
            yield replace(1, "result", site, span_of(node), _assignment(name, node.value))
    if isinstance(node, ast.If) and node.orelse:
        yield assign(1.3, "placement", site, statement_span(node.orelse[0]), orelse=[])
        yield assign(
            1.3, "comparison", site, span_of(node.test), body=node.orelse, orelse=node.body
        )
    if isinstance(node, ast.If) and isinstance(test := node.test, ast.Compare):
        for best, rival in ((test.left, test.comparators[0]), (test.comparators[0], test.left)):
            if isinstance(best, ast.Name):  # the best so far may never be brought up to date
                body = [*node.body, _assignment(best.id, rival)]
                yield assign(1.3, "accumulation", site, span_of(best), body=body)
    if not isinstance(node, ast.FunctionDef):
        yield from _moves(site)
    is_last = node is site.parent.node.body[-1] and isinstance(site.parent.node, ast.FunctionDef)
    if is_last and isinstance(node, ast.Assign):
        yield replace(0.9, "result", site, span_of(node.targets[0]), placed(ast.Return(node.value)))


def _assignments(site: Site) -> Iterator[Edit]:
    """Exchange `=`, `+=` and their like, or assign to another variable or to one entry."""
    node = site.node
    is_update = isinstance(node, ast.AugAssign)
    target = node.target if is_update else node.targets[0]
    span = between(target, node.value)
    is_looped = any(isinstance(outer.node, LOOPS) for outer in site.ancestors())
    kind = "accumulation" if is_looped else "operator"
    for operator in UPDATES:
        if not isinstance(target, ast.Tuple) and not isinstance(getattr(node, "op", 0), operator):
            update = placed(ast.AugAssign(target, operator(), node.value))
            yield replace(1, "operator" if is_update else kind, site, span, update)
    if is_update:
        yield replace(1, kind, site, span, placed(ast.Assign([target], node.value)))
        old = copy.copy(target)
        old.ctx = ast.Load()
        anew = placed(ast.Assign([target], placed(ast.BinOp(old, node.op, node.value))))
        yield replace(1.1, "alias", site, span, anew)
    if isinstance(target, ast.Subscript):
        whole = copy.copy(target.value)
        whole.ctx = ast.Store()  # type: ignore[attr-defined]
        fields: dict[str, Any] = {"target": whole} if is_update else {"targets": [whole]}
        yield assign(1.5, "index", site, span_of(target), **fields)
    for stored in site.child(target).walk():
        if isinstance(stored.node, ast.Name) and isinstance(stored.node.ctx, ast.Store):
            cost, kind = (0.9, "result") if scope.is_unused(stored) else (1.5, "quantity")
            for name in scope.variables(site):
                if name != stored.node.id:
                    yield assign(cost, kind, stored, span_of(stored.node), id=name)
    if isinstance(target, ast.Name):
        for counter in scope.counters(site):
            entry = fill(f"_[{counter}]", placed(ast.Name(target.id, ast.Load())))
            entry.ctx = ast.Store()
            change = (site.child(target).holder, partial(copy.copy, entry))
            yield Edit(1.3, "index", site, span_of(target), [change])


def _moves(site: Site) -> Iterator[Edit]:
    """Leave a statement out, or put it elsewhere: into a loop, out of one, or past a neighbour."""
    node, span = site.node, statement_span(site.node)
    leave_out: tuple[Holder, Change] = (site.holder, lambda: placed(ast.Pass()))
    if not isinstance(node, LOOPS):
        yield Edit(1.4, "extra", site, span, [leave_out])
    block = site.holder.owner
    index = block.index(node)
    outer = [o for o in site.ancestors() if isinstance(o.node, (*LOOPS, ast.If))]
    rest = block[index:]
    # A `return` that is moved up would only cut off the lines that are at fault.
    may_rise = not isinstance(node, ast.Return)
    for loop in outer:
        for after in (True, False) if may_rise else (True,):
            beside = (loop.holder, partial(_beside, loop.holder, [node], after))
            yield Edit(1.1, "placement", site, span, [leave_out, beside])
        if rest[1:]:  # all the remaining lines of the block are indented too far
            cuts: list[tuple[Holder, Change]] = [
                (Holder(block, n), leave_out[1]) for n in range(index, len(block))
            ]
            dedented = (loop.holder, partial(_beside, loop.holder, rest, True))
            yield Edit(1.2, "placement", site, span, [*cuts, dedented])
    assert site.parent
    for neighbour in site.parent.children:
        if neighbour.holder.owner is not block or neighbour is site:
            continue
        after = block.index(neighbour.node) > index
        if abs(block.index(neighbour.node) - index) <= 2 and (after or may_rise):
            past = (neighbour.holder, partial(_beside, neighbour.holder, [node], after))
            yield Edit(1.3, "placement", site, span, [leave_out, past])
        for inner in neighbour.walk():
            if isinstance(inner.node, (*LOOPS, ast.If)) and not isinstance(node, LOOPS):
                holder = Holder(inner.node.body, 0 if after else len(inner.node.body) - 1)
                into = (holder, partial(_beside, holder, [node], not after))
                yield Edit(1.1, "placement", site, span, [leave_out, into])


def _beside(holder: Holder, statements: list[ast.stmt], after: bool) -> Any:
    """A block to put in a statement's holder, with that statement and these.

    A holder takes one node, so the block is an `if True`.
    """
    body = [holder.get(), *statements] if after else [*statements, holder.get()]
    return placed(ast.If(placed(ast.Constant(True)), body, []))


def _assignment(name: str, value: ast.expr) -> Any:
    return placed(ast.Assign([placed(ast.Name(name, ast.Store()))], value))
