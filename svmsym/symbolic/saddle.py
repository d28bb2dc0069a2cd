"""The function that the elimination transforms, step by step.

S = L + Σ σ·u, with one price σ ≥ 0 for each multiplier u ≥ 0. The problem's optimum is the
greatest over the multipliers of the least of S over the variables and the prices. A variable that
enters linearly is itself the price of its coefficient's being 0, so S holds the dual's objective
and all its constraints at once, and one substitution carries through them all.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import sympy

from svmsym.problem import tree as t
from svmsym.problem.lifting import Definition
from svmsym.problem.model import Declaration
from svmsym.problem.records import Condition, Rule, Stage
from svmsym.symbolic.algebra import Poly
from svmsym.symbolic.canonical import reciprocal
from svmsym.symbolic.factoring import Product, all_minus, draft, name_letters, product_node, tidy
from svmsym.symbolic.reading import as_condition, degree, quadratic_form
from svmsym.symbolic.squares import Square, dual_function


@dataclass(frozen=True)
class Formula:
    """A definition in canonical form."""

    target: Declaration
    value: Poly

    def written(self) -> Definition:
        return Definition(self.target.name, self.target.letters, tidy(self.value))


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
    written: dict[tuple[str, Poly], Condition] = field(default_factory=dict)  # shared along a run

    def constraint(self, price: str) -> Poly:
        return self.function.derivative(self.scope[price].ref)

    @property
    def prices(self) -> tuple[str, ...]:
        return (*self.equalities, *self.inequalities)

    @property
    def objective(self) -> Poly:
        return self.function.without(self.prices)

    def without(self, *names: str) -> SaddleFunction:
        """The same function, with these no longer listed in any part."""
        parts = ("variables", "multipliers", "inequalities", "equalities")
        kept = {part: tuple(n for n in getattr(self, part) if n not in names) for part in parts}
        return replace(self, **kept)  # type: ignore[arg-type]

    def squares(self) -> tuple[Poly, list[Square]]:
        """The objective's terms that are affine in the multipliers, and its squares."""
        rest, squares = self.objective.without(self.variables), []
        for name in self.minimised:
            curvature, slope = quadratic_form(rest, self.scope[name])
            squares.append(Square(self.scope[name], reciprocal(curvature), -slope))
        rest = rest.without(self.minimised)
        for name in self.multipliers:
            if curved := rest.select(lambda monomial, name=name: degree(monomial, name) == 2):  # type: ignore[misc]
                declared = self.scope[name]
                weight = -quadratic_form(curved, declared)[0]
                squares.append(Square(declared, weight, Poly.of(self.scope, declared.ref)))
                rest -= curved
        return rest, sorted(squares, key=lambda square: not square.variable.is_vector)

    def stage(self) -> Stage:
        terms = [term for name in self.variables for term in self._collected(self.scope[name])]
        function = name_letters(t.add([*terms, dual_function(*self.squares())]), self.scope)
        return Stage(function, self.conditions(), self.variables, self.multipliers)

    def conditions(self) -> tuple[Condition, ...]:
        keys = [(price, poly) for price in self.prices if (poly := self.constraint(price))]
        for price, poly in (key for key in keys if key not in self.written):
            letters, equality = self.scope[price].letters, price in self.equalities
            self.written[price, poly] = as_condition(price, letters, (), poly, equality=equality)
        return tuple(self.written[key] for key in keys)

    def _collected(self, variable: Declaration) -> list[t.Node]:
        """Σ ½c‖v‖² + ⟨v, r⟩, as two terms."""
        curvature, slope = quadratic_form(self.function, variable)
        ref, terms = variable.ref, []
        square = variable.squared(ref)
        for poly, part in ((curvature.scaled(sympy.Rational(1, 2)), square), (slope, ref)):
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
            terms.append(
                product_node(Product(coefficient, variable.letters, (), (body,)), self.scope)
            )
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
