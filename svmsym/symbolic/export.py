"""Trees as ordinary SymPy expressions.

Scalars are Symbols or IndexedBase entries, with no assumptions, so that `subs("C", 2)` finds them.
Vectors stay free of coordinates until `doit` opens their inner products.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import sympy

from svmsym.problem import tree as t
from svmsym.problem.primal import Constraint, space_of
from svmsym.problem.records import Condition
from svmsym.symbolic.algebra import Scope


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

    def _latex(self, printer: Any) -> str:
        left, right = map(printer._print, self.args[:2])
        if left == right:
            return rf"{{\left\lVert {left} \right\rVert^{{2}}}}"
        return rf"\left\langle {left}, {right} \right\rangle"


def to_sympy(
    node: t.Node | t.Letter, scope: Scope, kernels: Mapping[str, Any] | None = None
) -> sympy.Expr:
    """`kernels` maps a space to the SymPy function that stands for its inner product."""
    if isinstance(node, t.Letter):
        return sympy.Symbol(node.name, integer=True)
    parts = [to_sympy(part, scope, kernels) for part in (*t.operands(node), *t.indices_of(node))]
    match node:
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
        case t.Sum(letter, _):
            return sympy.Sum(
                parts[0], (to_sympy(letter, scope), 1, to_sympy(t.Ref(letter.size), scope))
            )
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


_CONSTRUCTORS = {t.Add: sympy.Add, t.Mul: sympy.Mul, t.Delta: sympy.KroneckerDelta}
_RELATIONS = {"==": sympy.Eq, ">=": sympy.Ge, "<=": sympy.Le}


def relation_to_sympy(relation: Condition | Constraint, scope: Scope) -> sympy.Basic:
    left, right = to_sympy(relation.left, scope), to_sympy(relation.right, scope)
    return _RELATIONS[relation.relation](left, right, evaluate=False)
