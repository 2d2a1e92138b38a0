"""Small automatic changes to each reference function, judged by the hidden cases alone.

`python -m tests.exercises.mutation [PREFIX]` lists the survivors and prints the totals.
"""

import ast
import copy
import dataclasses
import inspect
import sys
from collections import Counter

import numpy as np

from densitykit.checking import trial
from densitykit.checking.comparison import first_fault
from tests.exercises.stock import KEYS, declaration

OPERATORS = {
    ast.Add: [ast.Sub],
    ast.Sub: [ast.Add],
    ast.Mult: [ast.Div, ast.Add],
    ast.Div: [ast.Mult, ast.FloorDiv],
    ast.FloorDiv: [ast.Mult],
    ast.Pow: [ast.Mult],
    ast.MatMult: [ast.Mult],
    ast.BitAnd: [ast.BitOr],
    ast.And: [ast.Or],
    ast.Lt: [ast.LtE, ast.Gt],
    ast.LtE: [ast.Lt, ast.GtE],
    ast.Gt: [ast.GtE, ast.Lt],
    ast.GtE: [ast.Gt, ast.LtE],
    ast.Eq: [ast.NotEq],
}
PAIRS = "sum:mean min:max minimum:maximum argmax:argmin floor:ceil all:any std:var prod:sum log:exp"
OPPOSITES = {a: b for pair in PAIRS.split() for a, b in (pair.split(":"), pair.split(":")[::-1])}
OPPOSITES |= {"left": "right", "right": "left"}


def _changes(node, parameters):
    """Each node that could stand in this one's place."""

    def but(**fields):
        changed = copy.copy(node)
        vars(changed).update(fields)
        return changed

    match node:
        case ast.BinOp() | ast.BoolOp() | ast.AugAssign():
            yield from (but(op=other()) for other in OPERATORS.get(type(node.op), []))
            if isinstance(node, ast.BinOp):
                yield from (node.left, node.right)
        case ast.Compare(ops=[operator]):
            yield from (but(ops=[other()]) for other in OPERATORS.get(type(operator), []))
        case ast.UnaryOp(operand=operand) | ast.Attribute(attr="T", value=operand):
            yield operand
        case ast.Constant(value=int() | float() as value):
            yield from (ast.Constant(value + 1), ast.Constant(value - 1))
        case ast.Constant(value=str() as word) if word in OPPOSITES:
            yield ast.Constant(OPPOSITES[word])
        case ast.Attribute(attr=word) if word in OPPOSITES:
            yield but(attr=OPPOSITES[word])
        case ast.Name(id=name, ctx=ast.Load()) if name in parameters:
            yield from (but(id=other) for other in parameters if other != name)
        case ast.Name(id=word) if word in OPPOSITES:
            yield but(id=OPPOSITES[word])
        case ast.Call(args=arguments, keywords=keywords):
            if len(arguments) == 1:
                yield arguments[0]
            for dropped in keywords:
                yield but(keywords=[kept for kept in keywords if kept is not dropped])
        case ast.Expr(value=ast.Call()):
            yield ast.Pass()


class _Swap(ast.NodeTransformer):
    def __init__(self, old, new):
        self.old, self.new = old, new

    def visit(self, node):
        return self.new if node is self.old else self.generic_visit(node)


def mutants(exercise):
    definition = ast.parse(inspect.getsource(exercise.reference)).body[0]
    # Swapping the sizes of a simulation asks for gigabytes.
    parameters = [] if "rng" in exercise.parameters else exercise.parameters
    for statement in definition.body:
        for node in ast.walk(statement):
            for change in _changes(node, parameters):
                clone, old, new = copy.deepcopy((definition, node, change))
                source = ast.unparse(_Swap(old, copy.deepcopy(new)).visit(clone))
                namespace = dict(exercise.reference.__globals__)
                exec(source, namespace)
                yield f"{ast.unparse(node)}  ->  {ast.unparse(change)}", namespace[exercise.name]


def _changes_behaviour(key, mutant):
    """Probed without the hidden cases' help: on the visible ones, and on all cases jittered."""
    rng = np.random.default_rng(0)

    def jitter(value):
        is_real = np.asarray(value).dtype.kind == "f"
        return value * rng.uniform(0.7, 1.0) if is_real else value

    if any(_fails(key, mutant, index) for index in range(key.visible_count)):
        return True
    for call in key.calls * 3:
        if call.seed is None:
            arguments = {name: jitter(value) for name, value in call.arguments.items()}
            probe = dataclasses.replace(call, arguments=arguments)
            right = trial.run(declaration(key).reference, probe, key.contract)
            got = trial.run(mutant, probe, key.contract)
            if not right.problem and first_fault(got, right, key.contract):
                return True
    return False


def _fails(key, mutant, index):
    outcome = trial.run(mutant, key.calls[index], key.contract)
    return first_fault(outcome, key.expected[index], key.contract)


def fates(key):
    """For each mutant: crashed, caught, survived, equivalent, or unforeseen by the check."""
    hidden = range(key.visible_count, len(key.calls))
    for change, mutant in mutants(declaration(key)):
        fault = next(filter(None, (_fails(key, mutant, index) for index in hidden)), None)
        if fault and not any(_fails(key, mutant, index) for index in range(key.visible_count)):
            yield change, "unforeseen"
        elif fault:
            yield change, "crashed" if fault.stage.name == "RETURNS" else "caught"
        else:
            yield change, "survived" if _changes_behaviour(key, mutant) else "equivalent"


if __name__ == "__main__":
    totals = Counter()
    for identifier, key in KEYS.items():
        if identifier.startswith(sys.argv[1] if sys.argv[1:] else ""):
            for change, fate in fates(key):
                totals[fate] += 1
                if fate in ("survived", "equivalent", "unforeseen"):
                    print(f"{fate:<11}{identifier}: {change}")
    print(dict(totals))
