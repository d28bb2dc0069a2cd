"""The function that the elimination transforms, step by step.

S = L + Σ σ·u, with one price σ ≥ 0 for each multiplier u ≥ 0. The problem's optimum is the
greatest over the multipliers of the least of S over the variables and the prices. A variable that
enters linearly is itself the price of its coefficient's being 0, so S holds the dual's objective
and all its constraints at once, and one substitution carries through them all.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, NamedTuple, TypeVar

import sympy

from svmsym.problem import tree as t
from svmsym.problem.lifting import Definition, fresh_name
from svmsym.problem.model import Declaration
from svmsym.problem.records import Condition, CurvedTerm, Rule, Stage
from svmsym.symbolic.algebra import Monomial, Poly, sides
from svmsym.symbolic.canonical import reciprocal
from svmsym.symbolic.curved import Curved, entries, span, weight_of
from svmsym.symbolic.factoring import Product, all_minus, draft, name_letters, product_node, tidy
from svmsym.symbolic.reading import as_condition, quadratic_form
from svmsym.symbolic.squares import Square, dual_function

T = TypeVar("T")


@dataclass(frozen=True)
class Formula:
    """A definition in canonical form. Its value is 0 where the target has no entry."""

    target: Declaration
    value: Poly

    def __post_init__(self) -> None:
        object.__setattr__(self, "value", self.value.when(self.target.where))

    def written(self) -> Definition:
        target = self.target
        value = t.when(target.where, tidy(self.value.assuming(target.where)))
        return Definition(target.name, target.letters, value)

    def put_into(self, poly: Poly) -> Poly:
        """Each use of the target is under its conditions already."""
        target = self.target
        if target.name not in poly.names():
            return poly
        return poly.substitute(target.name, target.letters, self.value.assuming(target.where))


class Pair(NamedTuple):
    """The two multipliers of an abs, and their difference in those that are left."""

    names: tuple[str, str]
    difference: Poly


@dataclass(frozen=True)
class SaddleFunction:
    """`minimised` variables stay in `function`, and stand for their minimisers."""

    function: Poly
    scope: dict[str, Declaration]
    variables: tuple[str, ...]
    multipliers: tuple[str, ...]
    inequalities: tuple[str, ...]  # their prices
    equalities: tuple[str, ...] = ()
    minimised: tuple[str, ...] = ()
    curved: dict[str, Curved] = field(default_factory=dict)  # the call that a variable is inside
    domains: tuple[str, ...] = ()  # the prices of the conditions that conjugates have added
    pairs: tuple[Pair, ...] = ()
    written: dict[Hashable, Any] = field(default_factory=dict)  # a memo, shared along a run

    @cached_property
    def _memos(self) -> dict[str, dict[str, Any]]:
        return {}

    def once(self, job: str, name: str, work: Callable[[Poly], T]) -> T:
        """Most steps leave most names' terms alone, so what is read from those is kept."""
        if name not in self._memos:
            terms = self.function.holding([name])
            self._memos[name] = self.written.setdefault((name, *terms), {"": terms})
        memo = self._memos[name]
        if job not in memo:
            memo[job] = work(memo[""])
        return memo[job]

    def holding(self, name: str) -> Poly:
        return self.once("", name, lambda terms: terms)

    def constraint(self, price: str) -> Poly:
        return self.once("constraint", price, lambda own: own.derivative(self.scope[price].ref))

    def margin(self, price: str) -> Poly:
        """The constraint as it reads where it applies."""
        where = self.scope[price].where
        return self.once("margin", price, lambda _: self.constraint(price).assuming(where))

    def form(self, name: str) -> tuple[Poly, ...]:
        """The name's curvature and slope, as they read where it has entries."""
        own = self.scope[name]
        return self.once(
            "form",
            name,
            lambda terms: tuple(p.assuming(own.where) for p in quadratic_form(terms, own)),
        )

    @property
    def prices(self) -> tuple[str, ...]:
        return (*self.equalities, *self.inequalities)

    @cached_property
    def objective(self) -> Poly:
        return self.function.without(self.prices)

    def without(self, *names: str) -> SaddleFunction:
        """The same function, with these no longer listed in any part."""
        parts = ("variables", "multipliers", "inequalities", "equalities", "minimised")
        kept = {part: tuple(n for n in getattr(self, part) if n not in names) for part in parts}
        return replace(self, **kept)  # type: ignore[arg-type]

    def substituted(self, formula: Formula) -> SaddleFunction:
        pairs = tuple(Pair(names, formula.put_into(value)) for names, value in self.pairs)
        return replace(self, function=formula.put_into(self.function), pairs=pairs)

    def declare(self, like: Declaration, preferred: tuple[str, ...]) -> Declaration:
        """The declaration under an unused name, which joins the scope."""
        taken = {*self.scope, *(i.name for d in self.scope.values() for i in d.letters)}
        own = replace(like, name=fresh_name(preferred, taken))
        self.scope[own.name] = own
        return own

    def _square(self, name: str, _: Poly) -> Square:
        """What a minimised variable leaves."""
        own, (curvature, slope) = self.scope[name], self.form(name)
        parts = (poly.when(own.where) for poly in (reciprocal(curvature), -slope))
        return Square(own, *parts)

    def squares(self) -> tuple[Poly, list[Square]]:
        """The objective's squares, and its other terms, which in a QP are affine."""
        rest = self.objective.without((*self.variables, *self.minimised))
        squares = [
            self.once("square", name, partial(self._square, name)) for name in self.minimised
        ]
        for name in self.multipliers:
            if curved := rest.holding([name]).select(self._is_a_square):
                declared = self.scope[name]
                weight = -quadratic_form(curved, declared)[0]
                root = Poly.of(self.scope, declared.ref).when(declared.where)
                squares.append(Square(declared, weight, root))
                rest -= curved
        return rest, sorted(squares, key=lambda square: not square.variable.is_vector)

    def _is_a_square(self, monomial: Monomial) -> bool:
        """Whether it is a constant times the square of one entry of a multiplier."""
        held = [f for f in monomial.factors if not t.names_in(f[0]).isdisjoint(self.multipliers)]
        found = [side for base, power in held for side in sides(base) * power]
        return (
            len(held) == 1
            and len(found) == 2
            and found[0] == found[1]
            and isinstance(found[0], t.Ref)
        )

    def stage(self) -> Stage:
        terms = [
            term
            for name in self.variables
            for term in self.once("terms", name, partial(self._collected, name))
        ]
        function = name_letters(t.add([*terms, dual_function(*self.squares())]), self.scope)
        return Stage(function, self.conditions(), self.variables, self.multipliers)

    def conditions(self) -> tuple[Condition, ...]:
        return tuple(self._condition(price) for price in self.prices if self.constraint(price))

    def _condition(self, price: str) -> Condition:
        own, equality = self.scope[price], price in self.equalities

        def write(_: Poly) -> Condition:
            margin = self.constraint(price)
            return as_condition(price, own.letters, own.where, margin, equality=equality)

        return self.once("equality" if equality else "inequality", price, write)

    def _collected(self, name: str, terms: Poly) -> list[t.Node]:
        """Σ weight·call + ½c‖v‖² + ⟨v, r⟩, as separate terms."""
        variable, (curvature, slope), found = self.scope[name], self.form(name), []
        ref, over = variable.ref, (variable.letters, variable.where)
        parts = [(curvature.scaled(sympy.Rational(1, 2)), variable.squared(ref), *over)]
        if (call := self.curved.get(name)) and entries(call)[0].name == name:
            outer, where = span(call, terms)
            parts.append((weight_of(terms, call).assuming(where), call, outer, where))
        for poly, part, letters, where in (*parts, (slope, ref, *over)):
            if not poly:
                continue
            (monomial, coefficient), *others = poly
            if others:
                coefficient = sympy.Integer(-1 if all_minus(poly) else 1)
            factor = draft(poly.scaled(1 / coefficient))
            if part is ref and variable.is_vector:
                body: t.Node = t.Dot(ref, factor)
            else:
                body = t.multiply(
                    [part, factor] if monomial.bound and not others else [factor, part]
                )
            product = Product(coefficient, letters, (), (t.when(where, body),))
            found.append(product_node(product, self.scope))
        return found


@dataclass(frozen=True)
class Move:
    """What a rule does to the saddle function."""

    rule: Rule
    subject: str
    result: SaddleFunction
    substitution: Formula | None = None
    way_back: tuple[Formula, ...] = ()
    assumptions: tuple[Condition, ...] = ()
    term: CurvedTerm | None = None
    introduced: Formula | None = None
