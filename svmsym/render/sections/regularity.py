"""When the dual is sure to reach the primal's optimum, and when that is sure to be attained."""

from __future__ import annotations

import itertools
from dataclasses import replace

from svmsym.atoms import LENGTH
from svmsym.atoms.intervals import REALS, Range
from svmsym.problem import tree as t
from svmsym.problem.formulas import Applied, atom_of
from svmsym.problem.primal import Constraint
from svmsym.problem.ranges import range_of
from svmsym.render import maths as m
from svmsym.render.document import Text, listed, phrase
from svmsym.render.sections.caveats import domains
from svmsym.render.sections.context import Context, plural
from svmsym.symbolic.canonical import expand
from svmsym.symbolic.consequences import Claim
from svmsym.symbolic.factoring import tidy
from svmsym.symbolic.reading import degree


def _functions(c: Context, constraint: Constraint) -> list[Applied]:
    parts = (part for part in t.walk(constraint.residual) if isinstance(part, Applied))
    return [part for part in parts if not c.record.lifted.problem.is_constant(part)]


def _edges(c: Context) -> list[Claim]:
    return [own for own in domains(c.record.lifted.problem) if own.relation == ">="]


def slater(c: Context) -> Text:
    """What some feasible point must do. Linear constraints and open domains need nothing."""
    curved = [own for own in c.record.lifted.problem.constraints if _functions(c, own)]
    inside = [c.relation(replace(own, relation=">")) for own in _edges(c)]
    demands = [phrase("has {inside}", inside=listed(inside))] if inside else []
    if curved:
        own = plural(curved, "nonlinear constraint", "nonlinear constraints")
        noun = own if c.record.kkt.curved else "quadratic constraints"
        demands.insert(0, (f"meets its {noun} strictly",))
    return listed(demands)


def strictly_feasible(c: Context) -> Text:
    """How to meet the nonlinear constraints strictly, where the problem's shape shows a way.

    Constraints that some variable loosens, while it harms no others, can be met last. The rest
    must be linear, or hold strictly at 0.
    """
    problem = c.record.lifted.problem
    left = list(problem.constraints)
    bounded = {name for own in domains(problem) for name in t.names_in(own.left)}
    free = [v.name for v in problem.variables if not v.is_vector and v.name not in bounded]
    moves = []
    for name, way in itertools.product(free, (1, -1)):
        slopes = {own: _slope(c, own, name, way) for own in left}
        if all(s.is_zero or (s.high <= 0 and own.relation != "==") for own, s in slopes.items()):
            moves.append((name, way, [own for own in left if slopes[own].nonzero]))
            left = [own for own in left if not slopes[own].nonzero]
    moved: set[str] = set()
    if any(_functions(c, own) for own in left):
        moved = {name for own in left for name in t.names_in(own.residual)}
        moved &= {variable.name for variable in problem.variables}
        if moved & bounded or not all(_is_strict_at_zero(c, own) for own in left):
            return ()
    said: list[Text] = [(c.entry(name) + m.EQUALS + m.raw("0"),) for name in sorted(moved)]
    for name, way, loosened in reversed(moves):
        if any(_functions(c, own) or moved & t.names_in(own.residual) for own in loosened):
            said.append((c.entry(name), " large enough" if way > 0 else " low enough"))
            moved.add(name)
    return () if _edges(c) else listed(said)


def _slope(c: Context, constraint: Constraint, name: str, way: int) -> Range:
    """Of the constraint's g, as all the variable's entries move one way together."""
    part = expand(t.guarded(constraint.residual)[1], c.scope).holding([name])
    if any(degree(monomial, name) != 1 for monomial, _ in part):
        return REALS

    def moved(node: t.Node) -> t.Node:
        is_own = isinstance(node, t.Ref) and node.name == name
        return t.ONE if is_own else t.map_operands(node, moved)

    return range_of(tidy(expand(moved(tidy(part.scaled(way))), c.scope)), c.scope)


def _is_strict_at_zero(c: Context, constraint: Constraint) -> bool:
    """Known only for an inequality whose functions are norms and squares."""
    atoms = map(atom_of, _functions(c, constraint))
    if constraint.relation == "==" or not all(atom is LENGTH or atom.exponent for atom in atoms):
        return False
    poly = expand(t.guarded(constraint.residual)[1], c.scope)
    rest = poly.without(v.name for v in c.record.lifted.problem.variables)
    return range_of(tidy(-rest), c.scope).is_positive


def may_be_unattained(c: Context) -> bool:
    """A QP attains its optimum. So it does beside norms that a square or a constant holds in."""
    problem, system = c.record.lifted.problem, c.record.kkt
    held = {s.variable for s in system.stationarity if range_of(s.curvature, c.scope).is_positive}
    for own in problem.constraints:
        small, great = (own.left, own.right) if own.relation == "<=" else (own.right, own.left)
        while isinstance(small, t.Sum):
            small = small.body
        limited = all(n in held or problem.is_constant(t.Ref(n)) for n in t.names_in(great))
        if isinstance(small, t.Norm) and limited and not own.where:
            held |= t.names_in(small)
    return not all(
        isinstance(term.function, t.Norm) and term.variables[0] in held for term in system.curved
    )
