"""Trees as ordinary SymPy expressions.

Scalars are Symbols or IndexedBase entries, with no assumptions, so that `subs("C", 2)` finds them.
Vectors stay free of coordinates until `doit` opens their inner products. Indices count from 1,
and a condition is a sum's limit or else a Piecewise.
"""

from __future__ import annotations

import itertools
from collections.abc import Mapping
from typing import Any

import sympy
from sympy.concrete.expr_with_limits import ExprWithLimits

from svmsym.problem import tree as t
from svmsym.problem.formulas import spelt
from svmsym.problem.primal import Constraint, space_of
from svmsym.problem.records import Condition
from svmsym.symbolic.comparisons import Scope, implies


class Vector(sympy.Expr):
    """Vector(name, *indices): a vector such as θ or x_i. `v[k]` is its k-th coordinate."""

    is_commutative = True
    _iterable = False

    def __new__(cls, name: sympy.Symbol, *indices: sympy.Expr) -> Vector:
        return sympy.Expr.__new__(cls, name, *indices)

    def __getitem__(self, coordinate: sympy.Expr) -> sympy.Expr:
        return sympy.IndexedBase(self.args[0])[(*self.args[1:], coordinate)]

    def _eval_derivative(self, by: sympy.Expr) -> sympy.Expr | None:
        return None if self.args[0] in by.free_symbols else sympy.S.Zero

    def _shown(self) -> sympy.Expr:
        return sympy.IndexedBase(self.args[0])[self.args[1:]] if self.args[1:] else self.args[0]

    def _sympystr(self, printer: Any) -> Any:
        return printer._print(self._shown())

    _latex = _pretty = _sympystr


class Dot(sympy.Expr):
    """Dot(a, b, d): the inner product in d dimensions. `doit` writes it as a Sum of coordinates."""

    is_commutative = True

    def _eval_derivative(self, by: sympy.Expr) -> sympy.Expr | None:
        """The product rule. For a derivative by a coordinate, the sum is written out first."""
        left, right, dimension = self.args
        if any(vector.args[0] in by.free_symbols for vector in self.atoms(Vector)):
            return self.doit().diff(by) if isinstance(by, sympy.Indexed) else None
        pairs = ((left.diff(by), right), (left, right.diff(by)))
        return sympy.Add(*(Dot(*pair, dimension) for pair in pairs if sympy.S.Zero not in pair))

    def doit(self, **hints: Any) -> sympy.Expr:
        left, right, dimension = self.args
        k = sympy.Dummy("k", integer=True)
        # Inner products within the two sides are opened first, so that only true vectors remain.
        sides = (side.doit(**hints) for side in (left, right))
        product = sympy.prod(
            s.replace(lambda e: isinstance(e, Vector), lambda v: v[k]) for s in sides
        )
        total = sympy.Sum(product, (k, 1, dimension))
        return total.doit(**hints) if dimension.is_Integer else total

    def _sympystr(self, printer: Any) -> str:
        return f"dot({printer._print(self.args[0])}, {printer._print(self.args[1])})"

    def _pretty(self, printer: Any) -> Any:
        """SymPy's own rule for this name is about its own Dot."""
        return printer._print(sympy.Function("dot")(*self.args[:2]))

    def _latex(self, printer: Any) -> str:
        left, right = map(printer._print, self.args[:2])
        if left == right:
            return rf"{{\left\lVert {left} \right\rVert^{{2}}}}"
        return rf"\left\langle {left}, {right} \right\rangle"


class MaxOver(ExprWithLimits):
    """MaxOver(a, (k, 1, m)): the greatest a over k. With numbers for limits, `doit` makes a Max."""

    is_commutative = True
    _listed = sympy.Max

    def doit(self, **hints: Any) -> sympy.Expr:
        if not all(end.is_Integer for _, *ends in self.limits for end in ends):
            return self.func(self.function.doit(**hints), *self.limits)
        cases = itertools.product(*(range(low, high + 1) for _, low, high in self.limits))
        entries = (self.function.subs(zip(self.variables, case, strict=True)) for case in cases)
        return self._listed(*(entry.doit(**hints) for entry in entries), evaluate=False).doit()

    def _latex(self, printer: Any) -> str:
        under = ", ".join(
            r"{1} \le {0} \le {2}".format(*map(printer._print, e)) for e in self.limits
        )
        name = self._listed.__name__.lower()
        return rf"\{name}_{{{under}}}\left({printer._print(self.function)}\right)"


class MinOver(MaxOver):
    """Likewise the least."""

    _listed = sympy.Min


def to_sympy(
    node: t.Node | t.Letter, scope: Scope, kernels: Mapping[str, Any] | None = None
) -> sympy.Expr:
    """`kernels` maps a space to the SymPy function that stands for its inner product."""
    if isinstance(node, t.Letter):
        return sympy.Symbol(node.name, integer=True)
    if (written := spelt(node)) is not node:
        return to_sympy(written, scope, kernels)
    if isinstance(node, t.Sum):
        where, body = t.guarded(node.body)
        ends, where = _limits(node.letter, where, scope)
        return sympy.Sum(to_sympy(t.when(where, body), scope, kernels), ends)
    parts = [to_sympy(part, scope, kernels) for part in (*t.operands(node), *t.indices_of(node))]
    match node:
        case t.Offset(_, by):
            return parts[0] + by
        case t.Fixed(size, by):
            return to_sympy(t.Ref(size or "0"), scope) + by
        case t.Comparison(_, relation, _):
            return sympy.Rel(*parts, relation)
        case t.When():
            return sympy.Piecewise((parts[0], sympy.And(*parts[1:])), (0, True))
        case t.Reduction(atom, letters) if atom.name in _OVER:
            body = sympy.Piecewise((parts[0], sympy.And(*parts[1:])), (atom.neutral, True))
            return _OVER[atom.name](body, *(_limits(i, (), scope)[0] for i in letters))
        case t.Norm(operand):
            return sympy.sqrt(to_sympy(t.SquaredNorm(operand), scope, kernels))
        case t.Number(value):
            return sympy.Rational(value.numerator, value.denominator)
        case t.Ref(name):
            if name.isdigit():
                return sympy.Integer(name)
            symbol = sympy.Symbol(name.replace(t.NEW, "") + "_new" * name.startswith(t.NEW))
            if scope[name].is_vector:
                return Vector(symbol, *parts)
            return sympy.IndexedBase(symbol)[tuple(parts)] if parts else symbol
        case t.Neg():
            return -parts[0]
        case t.Div():
            return parts[0] / parts[1]
        case t.Power(_, exponent) | t.Call(t.Atom(exponent=int(exponent))):
            return parts[0] ** exponent
        case t.Dot() | t.SquaredNorm():
            space = t.Ref(
                space_of(t.operands(node)[0], scope) or space_of(t.operands(node)[-1], scope)
            )
            if kernels and space.name in kernels:
                return kernels[space.name](parts[0], parts[-1])
            return Dot(parts[0], parts[-1], to_sympy(space, scope)) if all(parts) else sympy.S.Zero
        case t.Call(atom) if atom.sympy:
            return atom.sympy(sympy, *parts)
        case t.Add() | t.Mul() | t.Delta():
            return _CONSTRUCTORS[type(node)](*parts)
    raise t.unknown(node)


def _limits(letter: t.Letter, where: t.Where, scope: Scope) -> tuple[tuple[Any, ...], t.Where]:
    """A letter with its limits, and the conditions that those leave unsaid.

    SymPy counts an empty range as 0 only if its ends are adjacent, so no more than 1 is cut.
    """
    ends: list[t.Index] = [t.Fixed("", 1), t.Fixed(letter.size, 0)]
    for side, step in enumerate((1, -1)):
        inner = t.Comparison(letter, "<" if side else ">", ends[side])
        same = [c for c in where if implies([c], [inner], scope) and implies([inner], [c], scope)]
        if same and (not side or ends[0] == t.Fixed("", 1)):
            ends[side], where = t.offset(ends[side], step), tuple(c for c in where if c not in same)
    return tuple(to_sympy(part, scope) for part in (letter, *ends)), where


_OVER = {"max": MaxOver, "min": MinOver}
_CONSTRUCTORS = {t.Add: sympy.Add, t.Mul: sympy.Mul, t.Delta: sympy.KroneckerDelta}
_RELATIONS = {"==": sympy.Eq, ">=": sympy.Ge, "<=": sympy.Le}


def relation_to_sympy(relation: Condition | Constraint, scope: Scope) -> sympy.Basic:
    """Where it does not apply, both its sides are 0."""
    sides = (t.when(relation.where, side) for side in (relation.left, relation.right))
    left, right = (to_sympy(side, scope) for side in sides)
    return _RELATIONS[relation.relation](left, right, evaluate=False)
