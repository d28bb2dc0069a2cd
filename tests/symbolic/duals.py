"""A derived dual and a textbook's formulas, compared at one random point."""

from fractions import Fraction
from types import SimpleNamespace

import numpy as np
import pytest

from svmsym.checks.interpreter import Vector, evaluate, holds, positions
from svmsym.problem import tree as t
from svmsym.symbolic.engine import derived

SIZES = {"n": 5, "m": 3, "M": 2, "d": 4}


def _drawn(declared, random):
    shape = [SIZES.get(size, 2) for size in declared.shape]
    if declared.role == "size":
        return np.array(SIZES.get(declared.name, 2))
    if declared.kind == "index":
        return random.permutation(np.arange(shape[0]) % SIZES[declared.size])
    if declared.kind == "sign":
        return random.permutation((-1.0) ** np.arange(shape[0]))
    if declared.kind == "psd":
        return (root := random.normal(size=shape)) @ root.T
    if declared.role == "multiplier":  # inside every domain, which is at least (0, 1/2)
        return random.uniform(0.05, 0.15, shape)
    if declared.kind in ("positive", "nonnegative"):
        return random.uniform(0.5, 0.9, shape)
    return 4 * random.normal(size=shape)


def _table(declared, array):
    exact = int if declared.kind == "index" else lambda a: Fraction(float(a))
    entries = np.ndindex(*array.shape[: len(declared.letters)])
    if declared.is_vector:
        return {entry: Vector(map(exact, array[entry])) for entry in entries}
    return {entry: exact(array[entry]) for entry in entries}


def assert_dual(problem, multipliers, formulas, sense="maximize"):
    """`formulas` takes the arrays by name, with lam for lambda. It gives the objective, what must
    be 0 (up to its sign) and what must not be negative."""
    record, random = derived(problem).record, np.random.default_rng(0)
    dual, scope = record.dual, record.scope
    assert (dual.sense, sorted(dual.multipliers)) == (sense, sorted(multipliers.split()))
    names = [*(n for n, d in problem.declarations.items() if d.role in ("size", "data", "param"))]
    arrays = {name: _drawn(scope[name], random) for name in (*names, *sorted(dual.multipliers))}
    values = {name: _table(scope[name], array) for name, array in arrays.items()}
    for own in (scope[name] for name in dual.multipliers):
        for at in positions(own.letters, values):
            arrays[own.name][tuple(at.values())] *= holds(own.where, values, at)
    margins = {"==": [], ">=": [], "<=": []}
    for c in dual.conditions:
        for at in (at for at in positions(c.letters, values) if holds(c.where, values, at)):
            margin = evaluate(t.subtract(c.left, c.right), values, at)
            margins[c.relation] += map(float, getattr(margin, "entries", [margin]))
    objective, zeros, signs = formulas(SimpleNamespace(**arrays, lam=arrays.get("lambda")))

    def flat(parts):
        return np.hstack([[], *map(np.ravel, parts)])

    assert float(evaluate(dual.objective, values, {})) == pytest.approx(objective, rel=1e-10)
    assert sorted(np.abs(margins["=="])) == pytest.approx(sorted(abs(flat(zeros))))
    found = [*margins[">="], *np.negative(margins["<="])]
    assert sorted(found) == pytest.approx(sorted(flat(signs)))
