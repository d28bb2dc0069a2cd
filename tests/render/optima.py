"""Real optima as the interpreter's tables, to hold a document's claims against."""

from fractions import Fraction

import numpy as np

import svmsym
from svmsym.checks import interpreter
from svmsym.checks.interpreter import Vector, evaluate, positions, tabulate
from svmsym.numeric.data import KernelVectors
from svmsym.problem import tree as t
from svmsym.symbolic.engine import derived
from svmsym.symbolic.rewriting import unfolded

TOLERANCE = 1e-6


def optimum(problem, data):
    """The record, and whole arrays of the data and the solution. Hidden vectors are left out."""
    record, solution = derived(problem).record, svmsym.solve(problem, **data)
    assert solution.verified
    sizes, arrays = solution._data.sizes, solution._data.values
    number = float if record.qp else Fraction  # logarithms are taken of rationals
    values = {size: {(): n} for size, n in sizes.items()}
    for name, declared in record.scope.items():
        if name not in arrays or declared.gram or isinstance(arrays[name], KernelVectors):
            continue
        array = np.asarray(arrays[name], dtype=float).reshape([sizes[s] for s in declared.shape])
        kind = int if declared.kind == "index" else number
        values[name] = {
            at: Vector(map(kind, array[at])) if declared.is_vector else kind(array[at])
            for at in np.ndindex(array.shape[: len(declared.letters)])
        }
    for step in record.steps:
        if new := step.substitution if step.rule == "conjugate" else step.introduced:
            values[new.name] = tabulate(new.value, new.letters, values)
    return record, values


def holds(claim, values, at):
    gap = evaluate(unfolded(t.Add((claim.left, t.Neg(claim.right)))), values, at)
    gap = float(gap * gap) ** 0.5 if isinstance(gap, Vector) else float(gap)
    return {
        "==": abs(gap) <= TOLERANCE,
        "!=": abs(gap) > TOLERANCE,
        ">=": gap >= -TOLERANCE,
        "<=": gap <= TOLERANCE,
        ">": gap > TOLERANCE,
        "<": gap < -TOLERANCE,
    }[claim.relation]


def where(premises, letters, values, given=()):
    places = (at for at in positions(letters, values) if interpreter.holds(given, values, at))
    return [at for at in places if all(holds(premise, values, at) for premise in premises)]
