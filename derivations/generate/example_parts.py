"""What the worked examples share: their solves, their checks and their numbers."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import Any

import numpy as np
import sympy

import svmsym
from svmsym.render import maths as m
from svmsym.render.document import Block, say
from svmsym.render.maths import Math, raw
from svmsym.render.typesetting import in_brackets, rounded

ABOUT = raw(r"\approx", " ≈ ")


def require(holds: object, claim: str) -> None:
    if not holds:
        raise AssertionError(f"a worked example says that {claim}, which is false")


def decimal(value: Any) -> Math:
    return rounded(round(float(value), 4), 10)


def slashed(value: sympy.Expr) -> Math:
    """p/q or p/√q, on one line, for a table or a sentence."""
    if value.is_Rational:
        return raw(str(value))
    above, below = sympy.fraction(value**2)
    if below == 1 or not sympy.sqrt(above).is_Integer:
        return m.from_sympy(value)
    top = sympy.sign(value) * sympy.sqrt(above)
    return raw(rf"{top}/\sqrt{{{below}}}", f"{top}/√{below}")


def with_decimal(value: sympy.Expr) -> Math:
    return m.from_sympy(value) if value.is_Integer else slashed(value) + ABOUT + decimal(value)


def point(entries: Iterable[Any]) -> Math:
    return in_brackets(map(decimal, entries))


def listing(X: Any, y: Any) -> Iterator[Block]:
    for name, label in (("Positive", 1), ("Negative", -1)):
        points = [part for row in X[y == label] for part in (", ", point(row))][1:]
        yield say("{name}: {points}.", name=name, points=tuple(points))


def solved(problem: str, X: Any, y: Any, **given: Any) -> svmsym.Solution:
    solution = svmsym.solve(problem, X, y, **given)
    require(solution.verified, f"{problem} is solved")
    return solution


def fractions_near(values: Any) -> sympy.Matrix:
    """A guess from floats. The caller proves it, by the KKT conditions in exact arithmetic."""
    return sympy.Matrix([Fraction(v).limit_denominator(10**5) for v in np.ravel(values)])


def exact_hard_margin(solution: svmsym.Solution, gram: sympy.Matrix, y: Any) -> tuple[Any, Any]:
    """The exact multipliers and offset."""
    alpha, [offset] = fractions_near(solution["alpha"]), fractions_near(solution["theta_0"])
    signs = sympy.diag(*map(int, y))
    scores = signs * (gram * signs * alpha + offset * sympy.ones(len(y), 1))
    feasible = min(alpha) >= 0 and min(scores) >= 1 and sum(signs * alpha) == 0
    require(feasible and alpha.dot(scores) == sum(alpha), "these fractions are optimal")
    return alpha, offset
