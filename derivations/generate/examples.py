"""The worked examples. Every number is computed, and every claim in the prose is checked.

Numbers are exact or else rounded to a few places, so that no page depends on a float's last digits.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
import sympy

import svmsym
from derivations.generate.example_parts import (
    ABOUT,
    decimal,
    exact_hard_margin,
    fractions_near,
    listing,
    point,
    require,
    slashed,
    solved,
    with_decimal,
)
from derivations.generate.page import Page
from derivations.generate.pictures import figure
from svmsym import margins, plot
from svmsym.examples import EIGHTEEN_POINTS, TWENTY_POINTS, XOR
from svmsym.render import maths as m
from svmsym.render.document import Block, Document, Heading, Link, display, phrase, say, table
from svmsym.render.maths import raw
from svmsym.render.names import symbol
from svmsym.render.typesetting import bracketed, in_brackets

J, LAMBDA, THETA, C_STAR, LAMBDA_STAR = map(
    symbol, ("J", "lambda", "theta", "C_star", "lambda_star")
)
NORM = bracketed(THETA, "||")
INVERSE_NORM = raw("1/") + NORM

_X1, _X2 = sympy.symbols("x_1 x_2")
_OFFSET, _REFERENCE = symbol("theta_0"), symbol("gamma_ref")
_X, _Y, _ALPHA, _GAMMA = (symbol(name, [raw("i")]) for name in ("x", "y", "alpha", "gamma"))


def pages() -> Iterator[Page]:
    for name, title, blocks in (
        ("eighteen-points", "Eighteen points, and the widest margin", _eighteen_points),
        ("hinge-losses", "The hinge losses of four points", _hinge_losses),
        ("twenty-points", "Twenty points that no line separates", _twenty_points),
        ("xor", "XOR, with a polynomial kernel", _xor),
    ):
        yield Page(name, "Worked examples", Document(title, tuple(blocks())))


def _eighteen_points() -> Iterator[Block]:
    X, y = EIGHTEEN_POINTS
    points, solution = fractions_near(X).reshape(*X.shape), solved("hard-margin", X, y)
    yield from listing(X, y)
    yield Heading("Two lines")
    yield say("Both of these lines separate the classes, but the second leaves more room.")
    heights = (sympy.Integer(2), (_X1 + 3) / 2)
    found = [margins.data_margin(X, y, [-h.diff(_X1), 1], -h.subs(_X1, 0)) for h in heights]
    require(0 < found[0] < found[1], "the second line is the better")
    rows = [
        (m.from_sympy(_X2) + m.EQUALS + m.from_sympy(h), with_decimal(v))
        for h, v in zip(heights, found, strict=True)
    ]
    yield table(("Line", "The data's margin"), rows)

    alpha, offset = exact_hard_margin(solution, points * points.T, y)
    theta = points.T * sympy.diag(*map(int, y)) * alpha
    best = margins.data_margin(X, y, theta, offset)
    require(best == 1 / theta.norm() > found[1], "the margin is 1/‖θ‖, and the widest")
    yield Heading("The widest margin")
    yield say(
        "The {dual} has {count} multipliers that are not 0. Their points are the support vectors.",
        dual=Link("hard margin's dual", "hard-margin.md"),
        count=str(len(solution.support)),
    )
    rows = [(point(X[i]), decimal(y[i]), slashed(alpha[i])) for i in solution.support]
    yield table((_X, _Y, _ALPHA), rows)
    yield say("They alone give the weights, and any one of them gives the offset:")
    combination = raw(r"\sum_{i=1}^{n}", "Σᵢ ") + _ALPHA + _Y + _X
    weights = THETA + m.EQUALS + combination + m.EQUALS + in_brackets(map(m.from_sympy, theta))
    yield display(weights + m.APART + _OFFSET + m.EQUALS + m.from_sympy(offset))
    yield say(
        "The margin is {margin}. The gap is 0, so {gap}.",
        margin=INVERSE_NORM + m.EQUALS + with_decimal(best),
        gap=raw(r"\lVert\theta\rVert^{2} = \sum_i \alpha_i", "‖θ‖² = Σᵢ αᵢ")
        + m.EQUALS
        + slashed(sum(alpha)),
    )
    require(theta.dot(theta) == sum(alpha), "the gap is 0")
    caption = phrase("The widest margin, and the three points that hold it in place.")
    yield figure("eighteen-points", plot.boundary(solution).figure, caption)
    require(len(solution.support) == 3, "three points hold the margin")
    yield from _regimes(X, y)


def _regimes(X: Any, y: Any) -> Iterator[Block]:
    limit = margins.threshold(X, y, exact=True)
    yield Heading("The hinge objective")
    yield say(
        "The largest multiplier is {C}. By {argument}, these weights also minimise {J} for every "
        "positive {weight} up to {limit}, and for none beyond.",
        C=C_STAR + m.EQUALS + slashed(sympy.Rational(limit.C)),
        argument=Link("the margin argument", "margins.md"),
        J=J,
        weight=LAMBDA,
        limit=LAMBDA_STAR + m.EQUALS + with_decimal(sympy.Rational(limit.lambda_)),
    )
    path = margins.hinge_path(X, y, [0.01, 0.4, 1, 3])
    require(all(found.verified and found.unique for found in path), "each minimiser is the one")
    rows = [
        [decimal(v) for v in (f.lambda_, f.objective, f.loss, f.norm, 1 / f.norm, f.margin)]
        for f in path
    ]
    yield table((LAMBDA, J, "Mean loss", NORM, INVERSE_NORM, "The data's margin"), rows)


def _hinge_losses() -> Iterator[Block]:
    X, y = np.array([(-5, 7), (2, 5), (-2, -3), (4, -4)]), np.array([1, -1, -1, -1])
    theta, offset, reference = sympy.Matrix([-1, 1]), -1, 2 * sympy.sqrt(2)
    gamma = margins.point_margin(X, y, theta, offset)
    hinge, wrong = margins.hinge_loss(gamma, reference), margins.zero_one_loss(gamma)
    yield say(
        "Take {theta} and {offset}, so that {norm}, and the reference margin {reference}. Each "
        "point's margin is its score over {length}, and its hinge loss is {loss}.",
        theta=THETA + m.EQUALS + point(theta),
        offset=_OFFSET + m.EQUALS + decimal(offset),
        norm=NORM + m.EQUALS + m.from_sympy(theta.norm()),
        reference=_REFERENCE + m.EQUALS + m.from_sympy(reference),
        length=NORM,
        loss=raw(r"\max(0, 1 - ", "max(0, 1 − ") + _GAMMA + raw("/") + _REFERENCE + raw(")"),
    )
    rows = [
        (point(x), decimal(label), m.from_sympy(g * theta.norm()), slashed(g), *map(decimal, both))
        for x, label, g, *both in zip(X, y, gamma, hinge, wrong, strict=True)
    ]
    score = raw(r"y_i (\langle\theta, x_i\rangle + \theta_0)", "yᵢ(⟨θ, xᵢ⟩ + θ₀)")
    yield table((_X, _Y, score, _GAMMA, "Hinge loss", "0-1 loss"), rows)
    require(hinge[0] == hinge[3] == 0 < hinge[2] < 1 < hinge[1], "the losses are ordered so")
    yield say(
        "The first and last points clear the reference margin, and cost nothing. The third is on "
        "the right side but too near, and costs under 1. The second is an error, and costs more."
    )
    drawn = plot.hinge_losses(X, y, theta, offset, reference).set_title("").figure
    caption = phrase(
        "Each loss is the distance by which the point falls short, in units of {unit}.",
        unit=_REFERENCE,
    )
    yield figure("hinge-losses", drawn, caption)


def _twenty_points() -> Iterator[Block]:
    X, y = TWENTY_POINTS
    yield from listing(X, y)
    yield Heading("Lines make errors")
    require(_inseparable(X, y), "no line separates the twenty points")
    (a, b), (c, d) = ends = fractions_near([-3.5, -1.8, 3.5, 1.3]).reshape(2, 2).tolist()
    gamma = margins.point_margin(X, y, [b - d, c - a], a * d - b * c)
    wrong = X[np.flatnonzero(list(margins.zero_one_loss(gamma)))]
    require(len(wrong) == 2, "the line makes two errors")
    yield say(
        "The two classes' convex hulls overlap, so the hard margin has no solution. The line "
        "through {p} and {q} makes two errors, at {first} and {second}.",
        p=point(ends[0]),
        q=point(ends[1]),
        first=point(wrong[0]),
        second=point(wrong[1]),
    )
    line = solved("soft-margin", X, y, C=1)
    yield say(
        "The {soft} with {C} gives {theta} and {offset}, and the objective {value}.",
        soft=Link("soft margin", "soft-margin.md"),
        C=symbol("C") + m.EQUALS + raw("1"),
        theta=THETA + ABOUT + point(line["theta"]),
        offset=_OFFSET + ABOUT + decimal(line["theta_0"]),
        value=decimal(line.objective),
    )
    caption = phrase("The numbers are slacks. An error has a slack of 1 or more.")
    yield figure("twenty-points", plot.boundary(line).figure, caption)
    caption = phrase(
        "Complementary slackness. A multiplier is at its bound where the point has slack, 0 where "
        "the point clears the margin, and between the two only on the margin."
    )
    yield figure("slackness", plot.slackness(line).set_title("").figure, caption)
    yield from _overfitting(X, y, line)


def _inseparable(X: Any, y: Any) -> bool:
    try:
        margins.threshold(X, y)
    except svmsym.NotSeparable:
        return True
    return False


def _overfitting(X: Any, y: Any, line: svmsym.Solution) -> Iterator[Block]:
    kernel = svmsym.RBF(gamma=0.5)
    models = [line, *(solved("soft-margin", X, y, C=C, kernel=kernel) for C in (1, 1000))]
    seen = [int(np.sum(model.predict(X) != y)) for model in models]
    unseen = [_left_out_errors(model, X, y) for model in models]
    require(seen[2] == 0 and unseen[2] > max(unseen[:2]), "the large C overfits")
    yield Heading("A kernel can overfit")
    yield say(
        "With the RBF kernel, {gamma} and a large {C}, the boundary bends round every point. To "
        "see what that is worth, leave each point out in turn, fit the other nineteen, and "
        "predict it. The model with no training errors does worst.",
        gamma=symbol("gamma") + m.EQUALS + decimal(kernel.gamma),
        C=symbol("C"),
    )
    rows = [
        (type(s.kernel).__name__, decimal(s.parameters["C"]), str(len(s.support)), str(a), str(b))
        for s, a, b in zip(models, seen, unseen, strict=True)
    ]
    yield table(("Kernel", symbol("C"), "Support vectors", "Errors", "Errors when left out"), rows)
    caption = phrase(
        "With the large penalty, the RBF kernel fences off each of the two stray points."
    )
    yield figure("overfitting", plot.boundary(models[2]).figure, caption)


def _left_out_errors(model: svmsym.Solution, X: Any, y: Any) -> int:
    """Leaving out any point but a support vector changes nothing, so only those can be errors."""
    errors = 0
    for row in model.support:
        rest = np.arange(len(y)) != row
        fit = solved("soft-margin", X[rest], y[rest], kernel=model.kernel, **model.parameters)
        errors += int(fit.predict(X[[row]])[0] != y[row])
    return errors


def _xor() -> Iterator[Block]:
    X, y = XOR
    points = fractions_near(X).reshape(*X.shape)
    solution = solved("hard-margin", X, y, kernel=svmsym.Polynomial(degree=2))
    gram = (points * points.T).applyfunc(lambda product: (product + 1) ** 2)
    alpha, offset = exact_hard_margin(solution, gram, y)
    require(_inseparable(X, y), "no line separates XOR")
    require(gram == 8 * sympy.eye(4) + sympy.ones(4), "the kernel's values are 9 and 1")
    yield from listing(X, y)
    yield say(
        "No line separates these points. The kernel {kernel} is 9 between a point and itself, and "
        "1 between two different points. With {balance}, the ones drop out of the {dual} and leave",
        kernel=raw(r"k(x, z) = (\langle x, z \rangle + 1)^{2}", "k(x, z) = (⟨x, z⟩ + 1)²"),
        balance=raw(r"\sum_i \alpha_i y_i = 0", "Σᵢ αᵢyᵢ = 0"),
        dual=Link("hard margin's dual", "hard-margin.md"),
    )
    yield display(raw(r"\sum_{i=1}^{4} (\alpha_i - 4 \alpha_i^{2})", "Σᵢ (αᵢ − 4αᵢ²)"))
    a, dual = sympy.Symbol("a"), sum(value - 4 * value**2 for value in alpha)
    require(set(alpha) == set(sympy.solve((a - 4 * a**2).diff(a))), "each term is at its peak")
    require(abs(dual - solution.objective) < 1e-9, "this is the dual")
    yield say(
        "Each term is greatest at {alpha}, and these values meet the constraints. So the "
        "objective is {value}, the offset is {offset}, and the decision function is",
        alpha=_ALPHA + m.EQUALS + m.from_sympy(alpha[0]),
        value=m.from_sympy(dual),
        offset=_OFFSET + m.EQUALS + m.from_sympy(offset),
    )
    kernels = (points * sympy.Matrix([_X1, _X2])).applyfunc(lambda product: (product + 1) ** 2)
    decision = sympy.expand((sympy.diag(*map(int, y)) * alpha).dot(kernels) + offset)
    written = raw(
        r"f(x) = \sum_{i=1}^{4} \alpha_i y_i \, k(x_i, x) + \theta_0",
        "f(x) = Σᵢ αᵢyᵢ k(xᵢ, x) + θ₀",
    )
    yield display(written + m.EQUALS + m.from_sympy(decision))
    require(decision == _X1 * _X2, "the boundary is the two axes")
    caption = phrase(
        "The boundary is the two axes, and the margins are hyperbolas through the points."
    )
    yield figure("xor", plot.boundary(solution).figure, caption)
