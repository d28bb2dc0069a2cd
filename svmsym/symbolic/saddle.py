"""The function that the elimination transforms, step by step.

S = L + Σ σ·u, with one price σ ≥ 0 for each multiplier u ≥ 0. The problem's optimum is the
greatest over the multipliers of the least of S over the variables and the prices. A variable that
enters linearly is itself the price of its coefficient's being 0, so S holds the dual's objective
and all its constraints at once, and one substitution carries through them all.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar

import sympy

from svmsym.problem import tree as t
from svmsym.problem.lifting import Definition, fresh_name
from svmsym.problem.model import Declaration
from svmsym.problem.records import Condition, CurvedTerm, Rule, Stage
from svmsym.symbolic.algebra import Poly
from svmsym.symbolic.canonical import reciprocal
from svmsym.symbolic.curved import Curved, entries, span, weight_of
from svmsym.symbolic.factoring import Product, all_minus, draft, name_letters, product_node, tidy
from svmsym.symbolic.identities import substituted
from svmsym.symbolic.reading import as_condition, degree, masked, quadratic_form, within
from svmsym.symbolic.squares import Square, dual_function

T = TypeVar("T")


@dataclass(frozen=True)
class Formula:
    """A definition in canonical form. Its value is 0 where the target has no entry."""

    target: Declaration
    value: Poly

    def __post_init__(self) -> None:
        object.__setattr__(self, "value", masked(self.value, self.target.where))

    def written(self) -> Definition:
        target = self.target
        value = t.when(target.where, tidy(within(self.value, target.where)))
        return Definition(target.name, target.letters, value)

    def put_into(self, poly: Poly) -> Poly:
        """Each use of the target is under its conditions already."""
        return substituted(poly, self.target, within(self.value, self.target.where))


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
    written: dict[Hashable, Any] = field(default_factory=dict)  # a memo, shared along a run

    def _once(self, job: str, name: str, work: Callable[[Poly], T]) -> T:
        """Most steps leave most names' terms alone, so what is read from those is kept."""
        terms = self.function.holding([name])
        key = job, name, frozenset(terms)
        if key not in self.written:
            self.written[key] = work(terms)
        return self.written[key]

    def constraint(self, price: str) -> Poly:
        return self._once("constraint", price, lambda own: own.derivative(self.scope[price].ref))

    def margin(self, price: str) -> Poly:
        """The constraint as it reads where it applies."""
        return within(self.constraint(price), self.scope[price].where)

    def form(self, name: str) -> tuple[Poly, ...]:
        """The name's curvature and slope, as they read where it has entries."""
        own = self.scope[name]
        return self._once(
            "form",
            name,
            lambda terms: tuple(within(p, own.where) for p in quadratic_form(terms, own)),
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

    def declare(self, like: Declaration, preferred: tuple[str, ...]) -> Declaration:
        """The declaration under an unused name, which joins the scope."""
        taken = {*self.scope, *(i.name for d in self.scope.values() for i in d.letters)}
        own = replace(like, name=fresh_name(preferred, taken))
        self.scope[own.name] = own
        return own

    def square(self, name: str) -> Square:
        """What a minimised variable leaves."""
        own, (curvature, slope) = self.scope[name], self.form(name)
        return Square(own, masked(reciprocal(curvature), own.where), masked(-slope, own.where))

    def squares(self) -> tuple[Poly, list[Square]]:
        """The objective's squares, and its other terms, which in a QP are affine."""
        rest = self.objective.without((*self.variables, *self.minimised))
        squares = [self.square(name) for name in self.minimised]
        for name in self.multipliers:
            own = rest.holding([name])
            if curved := own.select(lambda monomial, name=name: degree(monomial, name) == 2):  # type: ignore[misc]
                declared = self.scope[name]
                weight = -quadratic_form(curved, declared)[0]
                root = masked(Poly.of(self.scope, declared.ref), declared.where)
                squares.append(Square(declared, weight, root))
                rest -= curved
        return rest, sorted(squares, key=lambda square: not square.variable.is_vector)

    def stage(self) -> Stage:
        terms = [
            term
            for name in self.variables
            for term in self._once("terms", name, lambda _, name=name: self._collected(name))  # type: ignore[misc]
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

        return self._once("equality" if equality else "inequality", price, write)

    def _collected(self, name: str) -> list[t.Node]:
        """Σ weight·call + ½c‖v‖² + ⟨v, r⟩, as separate terms."""
        variable, (curvature, slope), terms = self.scope[name], self.form(name), []
        ref, over = variable.ref, (variable.letters, variable.where)
        parts = [(curvature.scaled(sympy.Rational(1, 2)), variable.squared(ref), *over)]
        if (call := self.curved.get(name)) and entries(call)[0].name == name:
            outer, where = span(call, self.function)
            parts.append((within(weight_of(self.function, call), where), call, outer, where))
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
            terms.append(product_node(product, self.scope))
        return terms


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
