"""What the canonical form shows about signs."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from fractions import Fraction

import sympy

from svmsym.problem import tree as t
from svmsym.problem.primal import Bounds, Declaration
from svmsym.problem.ranges import range_of
from svmsym.symbolic.algebra import Monomial, Poly
from svmsym.symbolic.algebra import expand as expand
from svmsym.symbolic.algebra import reciprocal as reciprocal
from svmsym.symbolic.factoring import draft

_MOST_CASES = 4  # labels, or bounded names, that are tried case by case


def is_positive(poly: Poly) -> bool:
    """Whether the declared types prove it positive, for each value of its labels."""
    if all(not monomial.factors and value.is_Rational for monomial, value in poly):
        return any(value.p > 0 for _, value in poly)
    if range_of(draft(poly), poly.scope).is_positive:
        return True
    labels = _free_entries(poly, signs=True)
    cases = itertools.product(
        *([t.Comparison(y, "==", t.Number(Fraction(sign))) for sign in (1, -1)] for y in labels)
    )
    return all(
        range_of(draft(piece), piece.scope).is_positive
        for case in cases
        for piece in _within_bounds(poly.assuming(case))
    )


def _free_entries(poly: Poly, *, signs: bool) -> list[t.Ref]:
    """The labels, or else the entries with bounds, outside its sums."""
    found = dict.fromkeys(
        part
        for monomial, _ in poly
        for base, _ in monomial.factors
        for part in ((base.left, base.right) if isinstance(base, t.Comparison) else (base,))
        if isinstance(part, t.Ref) and set(monomial.bound).isdisjoint(t.free_letters(part))
        if (poly.scope[part.name].kind == "sign" if signs else poly.scope[part.name].bounds)
    )
    return list(found)[:_MOST_CASES]


def _within_bounds(poly: Poly) -> Iterator[Poly]:
    """The poly at each closed end of its bounded names, and between their ends.

    There ρ in (0, 1) is s/(1 + s) for some s > 0, so that 1 − ρ is plainly positive.
    """
    symbols = sorted({symbol.name for _, value in poly for symbol in value.free_symbols})
    entries = [*map(t.Ref, symbols), *_free_entries(poly, signs=False)]
    bounded = {e: bounds for e in entries if (bounds := poly.scope[e.name].bounds)}
    names = {entry: f"#s{number}" for number, entry in enumerate(list(bounded)[:_MOST_CASES])}
    scope = {**poly.scope, **{s: Declaration(s, "param", kind="positive") for s in names.values()}}
    for case in itertools.product(
        *(_values(bounded[e], sympy.Symbol(s)) for e, s in names.items())
    ):
        values = dict(zip(names, case, strict=True))
        scalars = {sympy.Symbol(e.name): value for e, value in values.items() if not e.indices}
        terms = []
        for monomial, coefficient in poly:
            fixed = tuple(factor for factor in monomial.factors if factor[0] in values)
            value = sympy.prod(values[base] ** power for base, power in fixed)  # type: ignore[index]
            value *= coefficient.xreplace(scalars)
            terms.append((Monomial(monomial.bound, monomial.but(fixed)), value))
        undefined = any(value.has(sympy.zoo, sympy.nan) for _, value in terms)
        yield Poly(scope, () if undefined else terms)


def _values(bounds: Bounds, s: sympy.Symbol) -> list[sympy.Expr]:
    ends = ((bounds.low, bounds.open_below), (bounds.high, bounds.open_above))
    low, high = (None if isinstance(end, float) else sympy.Rational(end) for end, _ in ends)
    closed = [sympy.Rational(end) for end, opened in ends if not (opened or isinstance(end, float))]
    if low is None:
        return [*closed, *((s, -s, sympy.S.Zero) if high is None else (high - s,))]
    return [*closed, low + s if high is None else (low + high * s) / (1 + s)]
