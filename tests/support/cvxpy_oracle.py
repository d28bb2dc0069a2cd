"""Any primal as written, or any dual as printed, handed to CVXPY term by term.

It reads trees, and shares nothing with the product's lifting, algebra, binding or atoms' formulas.
Index data must already count from 0, and signs be ±1.
"""

import itertools
import keyword
import math
import operator
import warnings

import cvxpy as cp
import numpy as np
from scipy import special

from svmsym.problem import tree as t
from tests.support.cvxpy_forms import Form, closed, total

_RELATIONS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def _edge(a):
    """A number that rounding took just out of a domain, put back."""
    return 0.0 if -1e-9 < a < 0 else a


def _length(*entries):
    stack = cp.hstack(entries)
    return cp.norm(stack if stack.is_affine() else cp.hstack([cp.abs(a) for a in entries]))


ATOMS = {  # on numbers, and on CVXPY's expressions
    "abs": (abs, cp.abs),
    "max": (lambda *a: max(a), lambda *a: cp.maximum(a[0], *a) if len(a) == 1 else cp.maximum(*a)),
    "min": (lambda *a: min(a), lambda *a: cp.minimum(a[0], *a) if len(a) == 1 else cp.minimum(*a)),
    "square": (np.square, cp.square),
    "exp": (np.exp, cp.exp),
    "log": (np.log, cp.log),
    "sqrt": (lambda a: np.sqrt(_edge(a)), cp.sqrt),
    "reciprocal": (lambda a: 1 / a, cp.inv_pos),
    "softplus": (lambda a: np.logaddexp(0, a), cp.logistic),
    "entropy": (lambda a: -special.entr(_edge(a)), lambda a: -cp.entr(a)),
    "relative_entropy": (lambda a, b: special.rel_entr(_edge(a), _edge(b)), cp.rel_entr),
    "square_over": (lambda a, b: a * a / b if abs(a) > 1e-12 else 0.0, cp.quad_over_lin),
    "log_sum_exp": (lambda *a: special.logsumexp(a), lambda *a: cp.log_sum_exp(cp.hstack(a))),
    "length": (math.hypot, _length),
}


def keyword_of(name):
    return "X" if name == "x" else name + "_" * keyword.iskeyword(name)


def _varies(value):
    return isinstance(value, cp.Expression | Form)


def _applied(name, arguments):
    if name == "sqrt" and isinstance(arguments[0], Form):
        return cp.norm(arguments[0].root())
    if name == "square_over" and not any(map(_varies, arguments[1:])):
        return _applied("square", arguments[:1]) / arguments[1]
    return ATOMS[name][any(map(_varies, arguments))](*map(closed, arguments))


def _product(factors):
    number = math.prod(factor for factor in factors if not _varies(factor))
    match [factor for factor in factors if _varies(factor)]:
        case []:
            return number
        case [Form() as form]:
            return form.times(number)
        case [factor]:
            return cp.multiply(number, factor)
        case [cp.Expression(shape=()) as left, cp.Expression(shape=()) as right]:
            return Form([(number, left, right)])
    raise cp.DCPError("a product of unknowns")


def _quotient(above, below):
    if not _varies(below):
        return _product([above, 1 / below])
    if isinstance(above, Form):
        return cp.quad_over_lin(above.root(), closed(below))
    return _product([above, cp.inv_pos(closed(below))])


def _dot(left, right):
    if _varies(left) and _varies(right):
        return Form([(1.0, left[k], right[k]) for k in range(left.size)])
    if np.ndim(left) == 0 or np.ndim(right) == 0:  # a sum of no vectors
        return 0.0
    return left @ right


class Instance:
    """A problem's data, and the values of trees on it. An unknown is a number or a cp.Variable."""

    def __init__(self, problem, data):
        self.sizes = {name: data[name] for name in problem.declarations if name in data}
        self.sizes = {n: v for n, v in self.sizes.items() if problem.declarations[n].role == "size"}
        self.values, self._known = {}, {}
        given = {d: data.get(keyword_of(d.name), d.default) for d in problem.givens}
        for declared, value in given.items():
            cuts = itertools.chain(map(sum, declared.trimmed), itertools.repeat(0))
            for size, length, cut in zip(declared.shape, np.shape(value), cuts, strict=False):
                self.sizes[size] = length + cut
        for size in {d.size for d in given if d.kind == "index"} - self.sizes.keys():
            self.sizes[size] = 1 + max(np.max(v) for d, v in given.items() if d.size == size)
        for declared, value in given.items():
            self.give(declared, value)

    def size(self, name):
        return int(name or 0) if name.isdigit() or not name else int(self.sizes[name])

    def give(self, declared, value):
        """Take an array as users give it, without the ends that its index sets leave out."""
        array = np.zeros(
            [*map(self.size, declared.shape)], int if declared.kind == "index" else float
        )
        ends = zip(declared.trimmed, array.shape, strict=False)
        array[(*(slice(first, size - last) for (first, last), size in ends), ...)] = value
        self.values[declared.name] = array
        self._known.clear()

    def define(self, name, letters, entry):
        self.values[name] = {tuple(at.values()): entry(at) for at in self.positions(letters)}
        self._known.clear()

    def unknown(self, declared, nonneg=False):
        shape = (self.size(declared.size),) * declared.is_vector

        def entry(at):
            exists = self.holds(declared.where, at)
            return cp.Variable(shape, nonneg=nonneg) if exists else np.zeros(shape)[()]

        self.define(declared.name, declared.letters, entry)

    def positions(self, letters, where=(), outer=None):
        for entry in itertools.product(*(range(self.size(letter.size)) for letter in letters)):
            at = (outer or {}) | dict(zip(letters, entry, strict=True))
            if self.holds(where, at):
                yield at

    def holds(self, where, at):
        return all(self.value(comparison, at) for comparison in where)

    def sides(self, relation):
        """The two sides of a constraint or a condition, at each place where it applies."""
        for at in self.positions(relation.letters, relation.where):
            yield closed(self.value(relation.left, at)), closed(self.value(relation.right, at))

    def value(self, node, at):
        if isinstance(node, t.Letter):
            return at[node]
        if id(node) not in self._known:
            self._known[id(node)] = node, t.free_letters(node), {}
        _, letters, known = self._known[id(node)]
        key = tuple(at[letter] for letter in letters)
        if key not in known:
            known[key] = self._value(node, at)
        return known[key]

    def _value(self, node, at):
        match node:
            case t.Sum(letter, body):
                return total([self.value(body, here) for here in self.positions([letter], (), at)])
            case t.Reduction(atom, letters, body, where):
                places = self.positions(letters, where, at)
                return _applied(atom.name, [self.value(body, here) for here in places])
            case t.When(where, body):
                return self.value(body, at) if self.holds(where, at) else 0.0
        parts = [self.value(part, at) for part in (*t.operands(node), *t.indices_of(node))]
        match node:
            case t.Number(number):
                return float(number)
            case t.Fixed(size, by):
                return self.size(size) + by - 1
            case t.Offset(_, by):
                return parts[0] + by
            case t.Comparison(_, relation, _):
                return float(_RELATIONS[relation](*parts))
            case t.Delta():
                return float(parts[0] == parts[1])
            case t.Ref(name) if name in self.values:
                assert min(parts, default=0) >= 0, f"{name} is read outside its set"
                return self.values[name][tuple(parts)]
            case t.Ref(name):
                return float(self.size(name))
            case t.Add():
                return total(parts)
            case t.Neg():
                return _product([-1.0, *parts])
            case t.Mul():
                return _product(parts)
            case t.Div():
                return _quotient(*parts)
            case t.Power(_, exponent):
                return closed(parts[0]) ** exponent
            case t.Dot():
                return _dot(*parts)
            case t.SquaredNorm():
                return cp.sum_squares(*parts) if _varies(*parts) else np.sum(np.square(*parts))
            case t.Norm():
                return cp.norm(*parts) if _varies(*parts) else np.linalg.norm(*parts)
            case t.Call(atom):
                return _applied(atom.name, parts)
        raise t.unknown(node)

    def solve(self, sense, objective, relations):
        constraints = [
            _RELATIONS[relation.relation](cp.Expression.cast_to_const(left), right)
            for relation in relations
            for left, right in self.sides(relation)
        ]
        goal = cp.Minimize if sense == "minimize" else cp.Maximize
        program = cp.Problem(goal(closed(self.value(objective, {}))), constraints)
        return solved(program)


def solved(program):
    """On cones Clarabel may stall just short of 1e-9, and then its own default must do."""
    for target in (1e-9, 1e-8):
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Solution may be inaccurate")
            program.solve(cp.CLARABEL, tol_gap_abs=target, tol_gap_rel=target, tol_feas=target)
        if program.status not in cp.settings.INACCURATE:
            break
    # program.value is the objective worked out again, at a point that may be just off its domain.
    return program.status, program.solution.opt_val


def solve_primal(problem, data):
    """CVXPY's status and optimal value."""
    instance = Instance(problem, data)
    for variable in problem.variables:
        instance.unknown(variable, nonneg=variable.kind in ("nonnegative", "positive"))
    return instance.solve(problem.sense, problem.objective, problem.constraints)


def solve_dual(record, data):
    """The same for the printed dual. It raises cp.DCPError where CVXPY cannot see its curvature."""
    instance, dual = Instance(record.problem, data), record.dual
    for name in dual.multipliers:
        instance.unknown(record.scope[name])
    return instance.solve(dual.sense, dual.objective, dual.conditions)


def dual_at(record, data, solution):
    """The printed dual's value at a solution's multipliers, and its conditions' worst violation."""
    instance = Instance(record.problem, data)
    for name, value in solution.items():
        instance.give(record.scope[name], value)
    for step in record.steps:
        if new := step.substitution if step.rule == "conjugate" else step.introduced:
            instance.define(new.name, new.letters, lambda at, e=new.value: instance.value(e, at))
    violations = [
        np.max({"<=": left - right, ">=": right - left, "==": abs(left - right)}[c.relation])
        for c in record.dual.conditions
        for left, right in instance.sides(c)
    ]
    return instance.value(record.dual.objective, {}), np.max([0, *violations])
