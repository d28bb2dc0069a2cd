"""The rule that solves an equality through a semidefinite matrix, which need have no inverse."""

from __future__ import annotations

from dataclasses import replace

from svmsym.problem import tree as t
from svmsym.symbolic.algebra import Monomial, Poly, Scope, letters_in
from svmsym.symbolic.canonical import reciprocal
from svmsym.symbolic.multiplier_rules import is_linear, pivot
from svmsym.symbolic.reading import renaming
from svmsym.symbolic.saddle import Formula, Move, SaddleFunction


def represent(saddle: SaddleFunction) -> Move | None:
    """K(a·u + r) = 0 lets u = −r/a, if S changes with u only through Ku: f = Kβ gives β ∝ αy."""
    scope = saddle.scope
    for holder in (scope[price] for price in saddle.equalities if price not in saddle.domains):
        if len(holder.letters) != 1 or holder.where:
            continue
        matrix, inside = _without_the_matrix(saddle.margin(holder.name), holder.letters[0])
        for own in (scope[name] for name in reversed(inside.multipliers())):
            found = pivot(inside, holder, own)
            if not found or own.kind != "real" or not is_linear(own.name, saddle.holding(own.name)):
                continue
            entry, inverse = found[0], -reciprocal(found[1])
            rest = saddle.function.without([holder.name])
            slope = rest.derivative(entry)
            for name in slope.names() & set(saddle.minimised):
                curvature, linear = saddle.form(name)
                slope = Formula(scope[name], -linear * reciprocal(curvature)).put_into(slope)
            same, pull = _without_the_matrix(slope, holder.letters[0])
            if same != matrix or found[1].free_letters():
                continue
            value = (inside.without([own.name]) * inverse).reindexed(renaming(entry, own.letters))
            formula = Formula(own, value)
            result = replace(saddle.without(own.name, holder.name), function=rest)
            back = (formula, Formula(holder, pull * inverse))
            return Move("solve", own.name, result.substituted(formula), formula, back)
    return None


def _without_the_matrix(poly: Poly, row: t.Letter) -> tuple[str, Poly]:
    """K's name and g, where poly = Σ_j K[row, j]·g[j]. Otherwise no name and no terms."""
    names, terms = set(), []
    for monomial, coefficient in poly:
        opened = monomial.apart()
        held = tuple(factor for factor in opened.factors if row in letters_in((factor,)))
        name, indices = _entry(held[0][0], poly.scope) if len(held) == 1 == held[0][1] else ("", ())
        columns = [letter for letter in opened.bound if letter in indices]
        if len(columns) != 1 or row not in indices:
            return "", Poly(poly.scope)
        names.add(name)
        bound = tuple(letter for letter in opened.bound if letter != columns[0])
        others = Monomial((), opened.but(held)).reindexed({columns[0]: row})
        terms.append((Monomial(bound, others), coefficient))
    return (names.pop(), Poly(poly.scope, terms)) if len(names) == 1 else ("", Poly(poly.scope))


def _entry(base: t.Node, scope: Scope) -> tuple[str, tuple[t.Index, ...]]:
    """The name and the two indices of an entry of psd data, or of some points' Gram matrix."""
    match base:
        case t.Ref(name, (i, j)) if scope[name].kind == "psd":
            return name, (i, j)
        case t.Dot(t.Ref(name, (i,)), t.Ref(other, (j,))) if name == other:
            return (name, (i, j)) if scope[name].role == "data" else ("", ())
    return "", ()
