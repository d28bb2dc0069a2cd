"""The lines that lead from a reference margin γ_ref to the regulariser λ‖θ‖².

Each is a tree, which is printed, exported and checked as it stands. The problems at the ends
are the catalogue's own.
"""

from __future__ import annotations

from dataclasses import dataclass

import sympy

from svmsym.margins.relation import SoftMarginRelation, soft_margin_relation
from svmsym.problem import Declaration, Problem, find_problem
from svmsym.problem import tree as t
from svmsym.symbolic.algebra import Scope
from svmsym.symbolic.engine import derived
from svmsym.symbolic.export import to_sympy

SAMPLE = t.Letter("i", "n")
GAMMA, REFERENCE = t.Ref("gamma", (SAMPLE,)), t.Ref("gamma_ref")
# The notation has no square root and no named function, so ‖θ‖ and L(γ_i/γ_ref) are names here.
NORM, LOSS = t.Ref("norm"), t.Ref("L", (SAMPLE,))
THETA = t.Ref("theta")
SCORE = t.Mul(
    (t.Ref("y", (SAMPLE,)), t.Add((t.Dot(THETA, t.Ref("x", (SAMPLE,))), t.Ref("theta_0"))))
)


@dataclass(frozen=True)
class Line:
    """`scaled` says that the line holds only once ‖θ‖ has been set to the passage's `scale`."""

    name: str
    reason: str
    objective: t.Node
    scaled: bool = False


@dataclass(frozen=True)
class Passage:
    lines: tuple[Line, ...]
    scale: t.Node
    hinge: Problem
    soft_margin: Problem
    relation: SoftMarginRelation
    hard_margin: Problem
    widest: t.Node  # the data's margin, at the scale where the least score is 1

    @property
    def scope(self) -> Scope:
        added = (Declaration(r.name, "param") for r in (GAMMA, REFERENCE, NORM, LOSS))
        return {**self.hinge.declarations, **{declared.name: declared for declared in added}}


def hinge_of(ratio: t.Node) -> t.Node:
    return t.call("max", (t.ZERO, t.subtract(t.ONE, ratio)))


def passage() -> Passage:
    def regularised(loss: t.Node) -> t.Node:
        mean = t.Mul((t.Div(t.ONE, t.Ref("n")), t.Sum(SAMPLE, loss)))
        return t.Add((mean, t.Div(t.Ref("lambda"), t.power(REFERENCE, 2))))

    hinge = derived(find_problem("hinge")).record.problem  # with λ > 0
    lines = (
        Line("start", "Ask for small losses and a large reference margin.", regularised(LOSS)),
        Line("loss", "Write out the loss.", regularised(hinge_of(t.Div(GAMMA, REFERENCE)))),
        Line(
            "margin",
            "Write out the margin.",
            regularised(hinge_of(t.Div(SCORE, t.Mul((NORM, REFERENCE))))),
        ),
        Line("scale", "Choose the scale ‖θ‖ = 1/γ_ref.", hinge.objective, scaled=True),
    )
    scale = t.Div(t.ONE, REFERENCE)
    soft, hard = find_problem("soft-margin"), find_problem("hard-margin")
    return Passage(lines, scale, hinge, soft, soft_margin_relation(), hard, t.Div(t.ONE, NORM))


def exported(node: t.Node, found: Passage) -> sympy.Expr:
    def plain(part: t.Node) -> sympy.Expr:
        return to_sympy(part, found.scope)

    loss = sympy.Function("L")(plain(t.Div(GAMMA, REFERENCE)))
    norm = sympy.sqrt(plain(t.SquaredNorm(THETA)))
    return plain(node).xreplace({plain(LOSS): loss, plain(NORM): norm})
