"""Any problem's primal, as written, handed to CVXPY term by term. It uses only the parser."""

import itertools
import operator
from functools import reduce

import cvxpy as cp
import numpy as np

from svmsym.problem import tree as t

_RELATIONS = {">=": operator.ge, "<=": operator.le, "==": operator.eq}
ATOMS = {  # on numbers, and on CVXPY's expressions
    "abs": (abs, cp.abs),
    "max": (max, cp.maximum),
    "min": (min, cp.minimum),
    "square": (np.square, cp.square),
}


def solve_primal(problem, data):
    """CVXPY's status and optimal value. Index data must already count from 0."""
    values, sizes = {}, {}
    for declared in problem.givens:
        value = data.get("X" if declared.name == "x" else declared.name, declared.default)
        values[declared.name] = np.asarray(value, dtype=int if declared.kind == "index" else float)
        names = [i.size for i in declared.letters] + [declared.size] * declared.is_vector
        sizes |= dict(zip(names, np.shape(value), strict=False))
        if declared.kind == "index":
            sizes[declared.size] = int(np.max(value)) + 1

    def positions(letters):
        entries = itertools.product(*(range(sizes[letter.size]) for letter in letters))
        return [dict(zip(letters, entry, strict=True)) for entry in entries]

    for v in problem.variables:
        shape, nonneg = (sizes[v.size],) if v.is_vector else (), v.kind == "nonnegative"
        entries = positions(v.letters)
        values[v.name] = {tuple(at.values()): cp.Variable(shape, nonneg=nonneg) for at in entries}

    def value(node, at):
        if isinstance(node, t.Letter):
            return at[node]
        if isinstance(node, t.Sum):
            return sum(value(node.body, at | here) for here in positions([node.letter]))
        parts = [value(part, at) for part in (*t.operands(node), *t.indices_of(node))]
        constant = not any(isinstance(part, cp.Expression) for part in parts)
        match node:
            case t.Number(number):
                return float(number)
            case t.Ref(name) if name in sizes:
                return float(sizes[name])
            case t.Ref(name):
                return values[name][tuple(parts)]
            case t.Add():
                return sum(parts)
            case t.Neg():
                return -parts[0]
            case t.Mul():
                return reduce(operator.mul if constant else cp.multiply, parts)
            case t.Div():
                return parts[0] / parts[1]
            case t.Power(_, exponent):
                return parts[0] ** exponent
            case t.Dot():
                return parts[0] @ parts[1]
            case t.SquaredNorm():
                return parts[0] @ parts[0] if constant else cp.sum_squares(parts[0])
            case t.Call(atom):
                return ATOMS[atom.name][not constant](*parts)
            case t.Delta():
                return float(parts[0] == parts[1])
        raise TypeError(node)

    constraints = [
        _RELATIONS[c.relation](value(c.left, at), value(c.right, at))
        for c in problem.constraints
        for at in positions(c.letters)
    ]
    sense = cp.Minimize if problem.sense == "minimize" else cp.Maximize
    program = cp.Problem(sense(value(problem.objective, {})), constraints)
    program.solve(cp.CLARABEL, tol_gap_abs=1e-9, tol_gap_rel=1e-9, tol_feas=1e-9)
    return program.status, program.value
