"""The rules that remove primal variables. Each returns its first possible move, or None."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import sympy

from svmsym.problem import tree as t
from svmsym.problem.formulas import atom_of
from svmsym.problem.ranges import range_of
from svmsym.problem.records import Condition
from svmsym.symbolic.algebra import Monomial, Poly, Term, letters_in
from svmsym.symbolic.canonical import is_positive, reciprocal
from svmsym.symbolic.curved import weight_of
from svmsym.symbolic.factoring import tidy
from svmsym.symbolic.reading import degree, quadratic_form
from svmsym.symbolic.saddle import Formula, Move, SaddleFunction


def _forms(saddle: SaddleFunction) -> Iterator[tuple[str, Poly, Poly]]:
    """The variables that are inside no function but a square, with their curvatures and slopes."""
    for name in saddle.variables:
        if name not in saddle.curved:
            curvature, slope = saddle.form(name)
            yield name, curvature, slope


def vanish(saddle: SaddleFunction) -> Move | None:
    """⟨r, v⟩ has a least value over v only where r = 0, so the dual requires that."""
    for name, curvature, _ in _forms(saddle):
        if not curvature:
            result = replace(saddle.without(name), equalities=(*saddle.equalities, name))
            return Move("vanish", name, result)
    return None


def shift(saddle: SaddleFunction) -> Move | None:
    """Where S holds s·e + M·e for an equality e = 0, the variable s + M takes the place of s.

    This is how Σα = 1 turns (Σα)‖c‖² into ‖c‖². It is done where it leaves fewer multipliers
    beside curved terms, or, for an equality on a sum, beside the variables at all.
    """
    before = _entanglement(saddle, saddle.function)
    for price in saddle.equalities:
        declared, equality = saddle.scope[price], saddle.constraint(price)
        if declared.is_vector:
            continue
        for lead in equality.holding(saddle.multipliers):
            if not (before[0] or lead[0].bound):
                continue
            for term in saddle.function.holding(saddle.variables):
                quotient = _quotient(saddle, term, lead, declared.letters)
                if quotient is None:
                    continue
                function = saddle.function - (quotient * equality).summed(declared.letters)
                after = _entanglement(saddle, function)
                simpler = after[0] < before[0] or (lead[0].bound and after < before)
                if simpler and _still_convex(saddle, function):
                    formula = Formula(declared, Poly.of(saddle.scope, declared.ref) - quotient)
                    result = replace(saddle, function=function)
                    return Move("shift", price, result, formula, (formula,))
    return None


def _entanglement(saddle: SaddleFunction, function: Poly) -> tuple[int, int]:
    mixed = function.holding(saddle.variables).holding(saddle.multipliers)
    variables = set(saddle.variables)
    squared = mixed.select(lambda m: any(degree(m, name) >= 2 for name in m.names() & variables))
    return len(squared), len(mixed)


def _still_convex(saddle: SaddleFunction, function: Poly) -> bool:
    def bends(poly: Poly) -> Iterator[Poly]:
        for name in saddle.variables:
            yield quadratic_form(poly, saddle.scope[name])[0]
            if call := saddle.curved.get(name):
                yield weight_of(poly, call).scaled(atom_of(call).curvature)

    pairs = zip(bends(saddle.function), bends(function), strict=True)
    return all(new == old or range_of(tidy(new), saddle.scope).sign > 0 for old, new in pairs)


def _anchor(monomial: Monomial, saddle: SaddleFunction) -> t.Ref | None:
    return next((ref for ref in monomial.refs() if ref.name in saddle.multipliers), None)


def _quotient(
    saddle: SaddleFunction, term: Term, lead: Term, letters: tuple[t.Letter, ...]
) -> Poly | None:
    """M with term = Σ_letters M·lead, if there is one that the lead's own sum does not reach."""
    monomial, pattern = term[0].apart(), lead[0]
    first, second = (_anchor(m, saddle) for m in (pattern, monomial))
    if first is None or second is None or first.name != second.name:
        return None
    wanted, found = first.indices, second.indices
    if set(wanted) != {*letters, *pattern.bound} or len(set(wanted)) < len(wanted):
        return None
    if not set(found) <= set(monomial.bound) or len(set(found)) < len(found):
        return None
    # Rename the term's letters to the lead's, and take the lead's factors out.
    mapping = {
        old: new for old, new in zip(found, wanted, strict=True) if isinstance(old, t.Letter)
    }
    renamed = Monomial((), monomial.reindexed(mapping))
    rest = renamed.but(pattern.factors)
    reached = letters_in(rest) & set(pattern.bound)
    if reached or len(rest) != len(renamed.factors) - len(pattern.factors):
        return None
    divisor = Poly.constant(saddle.scope, lead[1])
    if not (is_positive(divisor) or is_positive(-divisor)):
        return None
    bound = tuple(letter for letter in monomial.bound if letter not in mapping)
    return Poly(saddle.scope, [(Monomial(bound, rest), term[1] / lead[1])])


def twin(saddle: SaddleFunction) -> Move | None:
    """Where c may be 0, nothing may be divided by it: ½c‖v‖² = max over w of c⟨v, w⟩ − ½c‖w‖².

    Then v enters linearly, and its twin w, which equals v at the optimum, joins the multipliers.
    The step's released name is "conjugate".
    """
    for name, curvature, _ in _forms(saddle):
        if curvature.multipliers() or is_positive(curvature):
            continue
        variable = saddle.scope[name]
        own = saddle.declare(replace(variable, role="multiplier"), ("omega", "psi", "chi", "w"))
        v, w = Poly.of(saddle.scope, variable.ref), Poly.of(saddle.scope, own.ref)
        lost = curvature.when(variable.where) * ((v - w) * (v - w))
        function = saddle.function - lost.scaled(sympy.Rational(1, 2)).summed(variable.letters)
        result = replace(saddle, function=function, multipliers=(*saddle.multipliers, own.name))
        assumed = Condition(
            "", variable.letters, tidy(curvature), ">=", t.ZERO, where=variable.where
        )
        return Move("conjugate", name, result, Formula(own, v), assumptions=(assumed,))
    return None


def minimise(saddle: SaddleFunction) -> Move | None:
    """With c > 0, ½c‖v‖² + ⟨r, v⟩ is least at v = −r/c, where it is −‖r‖²/2c."""
    for name, curvature, slope in _forms(saddle):
        if not curvature.multipliers():
            variable = saddle.scope[name]
            formula = Formula(variable, -slope * reciprocal(curvature))
            result = replace(saddle.without(name), minimised=(*saddle.minimised, name))
            assumed = Condition(
                "", variable.letters, tidy(curvature), ">=", t.ZERO, where=variable.where
            )
            return Move("minimise", name, result, formula, (formula,), (assumed,))
    return None
