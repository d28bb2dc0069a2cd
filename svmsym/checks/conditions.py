"""The Lagrangian and the KKT system are those of the lifted problem."""

from __future__ import annotations

from dataclasses import replace
from functools import lru_cache

from svmsym.checks.curved import is_curved
from svmsym.checks.interpreter import evaluate, tabulate
from svmsym.checks.probe import Probe, bend, derivatives, inner, margins, require, same
from svmsym.problem import tree as t
from svmsym.problem.primal import Primal


def check_lagrangian(probe: Probe) -> None:
    values = probe.point()
    stated = evaluate(probe.record.kkt.lagrangian, values, {})
    require(stated == probe.lagrangian(values), "L = objective + Σ multiplier·g")


def check_stationarity(probe: Probe, name: str) -> None:
    found = [stated for stated in probe.record.kkt.stationarity if stated.variable == name]
    require(len(found) == 1, f"{name} has one stationarity condition")
    stated, letters = found[0], probe.record.scope[name].letters
    values, direction = dict(probe.usual), probe.instance.draw([name])
    where = probe.record.scope[name].where
    inside = [own for term in probe.record.kkt.curved for own in term.variables]
    for own in (own for own in inside if not probe.record.scope[own].is_vector):
        if min(values[own].values()) < 0:  # every domain holds the positive numbers
            values[own] = {entry: abs(a) for entry, a in values[own].items()}
    first, second = derivatives(probe.lagrangian, values, direction)
    if name in inside:
        squares = _without_curved_terms(probe.lifted)
        second = derivatives(lambda point: probe.lagrangian(point, squares), values, direction)[1]
    derivative = tabulate(t.when(where, stated.derivative), letters, values)
    require(inner(derivative, direction[name]) == first, f"this is ∂L/∂{name}")
    curvature = tabulate(t.when(where, stated.curvature), letters, values)
    require(bend(curvature, direction[name]) == second, f"this is ∂²L/∂{name}²")
    agrees = stated.condition.relation == "==" and same(
        margins(stated.condition, values), derivative
    )
    extents = (t.when(own, t.ONE) for own in (where, stated.condition.where))
    agrees = agrees and same(*(tabulate(extent, letters, values) for extent in extents))
    require(agrees, "the condition says that the derivative is 0")


@lru_cache(maxsize=1)
def _without_curved_terms(lifted: Primal) -> Primal:
    def flat(node: t.Node) -> t.Node:
        return t.ZERO if is_curved(node, lifted) else t.map_operands(node, flat)

    own = (replace(c, left=flat(c.left), right=flat(c.right)) for c in lifted.constraints)
    return replace(lifted, objective=flat(lifted.objective), constraints=tuple(own))


def check_signs_and_slackness(probe: Probe) -> None:
    values, kkt = probe.point(), probe.record.kkt
    inequalities = {c.name: c for c in probe.lifted.constraints if c.relation != "=="}
    require(probe.are_signs(kkt.signs, values), "each inequality's multiplier is nonnegative")
    named = sorted(condition.price for condition in kkt.slackness)
    require(named == sorted(inequalities), "each inequality has its complementary slackness")
    for condition in kkt.slackness:
        constraint = inequalities[condition.price]
        sign, multiplier = -1 if constraint.relation == "<=" else 1, values[constraint.name]
        products = {e: sign * multiplier[e] * m for e, m in margins(constraint, values).items()}
        holds = condition.relation == "==" and margins(condition, values) == products
        require(holds, f"this is {constraint.name} times its constraint")
