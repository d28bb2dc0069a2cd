"""From feature maps to kernels and back. Every formula and number here is computed and checked."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fractions import Fraction

import numpy as np
import sympy

import svmsym
from derivations.generate.page import Page
from svmsym.problem import find_problem
from svmsym.render import maths as m
from svmsym.render.document import Block, Document, Heading, display, equation, say, table
from svmsym.render.kernel_formulas import kernel_formula
from svmsym.render.look import Look
from svmsym.render.maths import Math, raw
from svmsym.render.names import symbol
from svmsym.render.sections import dual
from svmsym.render.sections.context import Context
from svmsym.render.typesetting import applied, bracketed
from svmsym.symbolic import features
from svmsym.symbolic.engine import derived
from svmsym.symbolic.kernel_formula import DISTANCE, DOT, coordinate

_X, _Z, _PHI = symbol("x"), symbol("z"), symbol("phi")
_KERNEL = applied(symbol("k"), _X, _Z)
_IMAGES = bracketed(applied(_PHI, _X) + m.COMMA + applied(_PHI, _Z), "<")
_CONIC = ("1", "x1^2", "x2^2", "x1*x2", "x1", "x2")
_XOR = np.array([[1.0, 1.0], [-1.0, -1.0], [1.0, -1.0], [-1.0, 1.0]])


def pages() -> Iterator[Page]:
    blocks = (*_trick(), *_standard_kernels(), *_conics(), *_polynomial(), *_xor(), *_sigmoid())
    yield Page("feature-maps", "Kernels", Document("Feature maps and kernels", blocks))


def _require(holds: object, claim: str) -> None:
    if not holds:
        raise AssertionError(f"the page on feature maps says that {claim}, which is false")


def _shown(formula: sympy.Expr) -> Math:
    return kernel_formula(formula, "x", "z", Look())


def _vector(entries: Sequence[sympy.Expr]) -> Math:
    return bracketed(m.joined(m.COMMA + raw(r"\;", ""), map(_shown, entries)))


def _exact(value: float) -> Fraction:
    fraction = Fraction(value).limit_denominator(1000)
    _require(abs(fraction - value) < 1e-9, f"{value} is a simple fraction")
    return fraction


def _number(value: Fraction) -> Math:
    return m.from_sympy(sympy.Rational(value))


def _trick() -> Iterator[Block]:
    c = Context(derived(find_problem("soft-margin")).record)
    yield Heading("Only inner products are needed")
    yield say(
        "A feature map {phi} sends each point to a larger space, where a linear boundary is a "
        "curved one in the old space. The soft-margin dual and its decision function hold the "
        "points only in inner products. So all that is needed of {phi} is its kernel",
        phi=_PHI,
    )
    yield display(_KERNEL + m.EQUALS + _IMAGES)
    yield say("The dual keeps one multiplier a sample, however many features there are:")
    yield dual.boxed(c, kernel=True)
    yield say("A new point is judged by")
    yield dual.decision_line(c, kernel=True)


def _standard_kernels() -> Iterator[Block]:
    gamma, r, p = sympy.symbols("gamma r p")
    general = {
        "Linear": (svmsym.Linear(), DOT, "Yes"),
        "Polynomial": (
            svmsym.Polynomial(degree=5, gamma=2, coef0=3),
            (gamma * DOT + r) ** p,
            ("Yes, for ", raw(r"r \ge 0", "r ≥ 0")),
        ),
        "RBF": (svmsym.RBF(gamma=2), sympy.exp(-gamma * DISTANCE**2), "Yes"),
        "Sigmoid": (
            svmsym.Sigmoid(gamma=2, coef0=3),
            sympy.tanh(gamma * DOT + r),
            "Not in general",
        ),
    }
    for name, (kernel, formula, verdict) in general.items():
        _require(kernel.formula() == formula.subs({gamma: 2, r: 3, p: 5}), f"this is {name}")
        semidefinite = features.is_positive_semidefinite(kernel.formula())
        _require(semidefinite == (verdict != "Not in general"), f"{name} has this sign")
    yield Heading("The standard kernels")
    yield say(
        "Here {gamma}, and {p} is a whole number. The polynomial kernel's defaults are {defaults}.",
        gamma=raw(r"\gamma > 0", "γ > 0"),
        p=symbol("p"),
        defaults=raw(r"\gamma = r = 1", "γ = r = 1"),
    )
    _require(svmsym.Polynomial(degree=2).formula() == (DOT + 1) ** 2, "these are the defaults")
    rows = [(name, _shown(formula), verdict) for name, (_, formula, verdict) in general.items()]
    yield table(("Kernel", _KERNEL, "Positive semidefinite"), rows)


def _conics() -> Iterator[Block]:
    conic = svmsym.FeatureMap(_CONIC)
    yield Heading("From a map to its kernel")
    yield say("In the plane, these features make every conic a linear boundary:")
    yield display(applied(_PHI, _X) + m.EQUALS + _vector(conic.expressions))
    yield say("Multiply them feature by feature, and add:")
    yield equation(_IMAGES, _shown(features.kernel_of(conic.expressions)))


def _polynomial() -> Iterator[Block]:
    kernel, conic = svmsym.Polynomial(degree=2), svmsym.FeatureMap(_CONIC)
    own, formula = kernel.feature_map(2), kernel.formula()
    opened = features.in_coordinates(formula, 2)
    _require(own.is_map_of(kernel), "the map is the kernel's")
    _require(conic.spans_same_as(kernel) and not conic.is_map_of(kernel), "the maps differ so")
    yield Heading("From a polynomial kernel to its map")
    yield say("Multiply out the kernel of degree 2 in the plane:")
    yield equation(_shown(formula), _shown(opened), _shown(sympy.expand(opened)))
    yield say(
        "Each term is a monomial in {x} times the same monomial in {z}. Give each of the two the "
        "square root of the term's coefficient, and the sum is {images} for",
        x=_X,
        z=_Z,
        images=_IMAGES,
    )
    yield display(applied(_PHI, _X) + m.EQUALS + _vector(own.expressions))
    yield say(
        "This map spans the same functions as the one for conics, so the two allow the same "
        "boundaries. But their kernels differ, by"
    )
    yield display(_shown(sympy.expand(opened - features.kernel_of(conic.expressions))))
    yield say("So they measure margins differently, and in general choose different boundaries.")


def _xor() -> Iterator[Block]:
    labels, kernel = _XOR[:, 0] * _XOR[:, 1], svmsym.Polynomial(degree=2)
    solution = svmsym.solve("hard-margin", _XOR, labels, kernel=kernel)
    _require(solution.verify().ok, "XOR is solved")
    alpha, offset = list(map(_exact, solution["alpha"])), _exact(float(solution["theta_0"]))
    opened = features.in_coordinates(kernel.formula(), 2)
    decision = offset + sum(
        weight * int(label) * opened.subs({coordinate("z", k + 1): int(point[k]) for k in (0, 1)})
        for weight, label, point in zip(alpha, labels, _XOR, strict=True)
    )
    yield Heading("An example: XOR")
    yield say(
        "No line separates these four points. With the kernel of degree 2, the hard margin does:"
    )
    rows = [
        (_vector([sympy.Integer(int(v)) for v in point]), _number(_exact(y)), _number(weight))
        for point, y, weight in zip(_XOR, labels, alpha, strict=True)
    ]
    yield table([symbol(name, [raw("i")]) for name in ("x", "y", "alpha")], rows)
    yield say(
        "The offset is {offset} and the objective is {value}. The four terms of the decision "
        "function add up to",
        offset=symbol("theta_0") + m.EQUALS + _number(offset),
        value=_number(_exact(solution.objective)),
    )
    yield display(applied(symbol("f"), _X) + m.EQUALS + _shown(sympy.expand(decision)))


def _sigmoid() -> Iterator[Block]:
    formula = svmsym.Sigmoid(gamma=1, coef0=0).formula()
    a, b, c = (formula.subs(DOT, product) for product in (1, 2, 4))
    determinant = float(a * c - b * b)
    _require(determinant < 0, "this matrix is indefinite")
    yield Heading("Not every function is a kernel")
    yield say(
        "A matrix of inner products is positive semidefinite, and that is what makes the dual "
        "concave. Take {kernel} at the points 1 and 2 on a line. Its matrix has the determinant",
        kernel=_KERNEL + m.EQUALS + _shown(formula),
    )
    value = raw(f"{determinant:.3f}")
    yield display(_shown(a * c) + m.MINUS + _shown(b * b) + raw(r"\approx", " ≈ ") + value)
    yield say(
        "which is negative. So no feature map has this kernel. The dual need not be concave with "
        "it, and a point that meets the KKT conditions need not be a global optimum."
    )
