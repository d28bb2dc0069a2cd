"""Proving a problem convex, and rewriting it without corners or squares of compound terms.

A convex term f that the problem only wants smaller can be replaced by a variable u with u ≥ f:
at an optimum u = f, or lowering u to f costs nothing. A concave one gives u ≤ f likewise. A square
(a + b)² becomes e² with e = a + b. What is left is a minimisation whose quadratic terms each hold
one variable.
"""

from __future__ import annotations

import itertools
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache
from typing import Generic

from svmsym.atoms import ATOMS
from svmsym.atoms.atom import CONCAVE, CONVEX, Piece
from svmsym.errors import ProblemError
from svmsym.problem import limits
from svmsym.problem import tree as t
from svmsym.problem.primal import (
    Constraint,
    Declaration,
    Kind,
    P,
    Primal,
    Relation,
    altering,
    refusal,
    space_of,
)
from svmsym.problem.ranges import range_of
from svmsym.problem.tree import Letter, Node
from svmsym.problem.unparse import unparse

_RESIDUALS = ("e", "u", "v", "w")
_MULTIPLIERS = ("beta", "eta", "kappa", "omega", "tau", "psi", "chi")
_SIGN_MULTIPLIERS = ("mu", "eta", "kappa", "omega", "tau", "psi", "chi")
_WORDS = {
    CONVEX: ("smaller", "upwards", "minimised", "above"),
    CONCAVE: ("greater", "downwards", "maximised", "below"),
}


@dataclass(frozen=True)
class Definition:
    """name[letters] = value."""

    name: str
    letters: tuple[Letter, ...]
    value: Node


@dataclass(frozen=True)
class Lifted(Generic[P]):
    """`definitions` gives each new variable's value at an optimum, in the user's own variables."""

    problem: P
    definitions: tuple[Definition, ...]


def lift(problem: P) -> Lifted[P]:
    return _Lifter(problem).run()


@lru_cache(maxsize=128)
def lifted_unknowns(problem: Primal) -> tuple[Declaration, ...]:
    """Every variable and multiplier that a solution holds, those that lifting adds included."""
    return lift(problem).problem.unknowns


def fresh_name(preferred: Iterable[str], taken: Collection[str]) -> str:
    """The first preferred name whose letter is unused, or else the first one, numbered."""
    names = list(preferred)
    letters = {name.split("_")[0] for name in taken}
    for name in names:
        if name not in letters:
            return name
    numbered = (f"{names[0]}_{number}" for number in itertools.count(1))
    return next(
        name for name in numbered if not any(f"{other}_".startswith(f"{name}_") for other in taken)
    )


def _pieces(node: t.Call) -> list[Piece]:
    return node.atom.pieces(len(node.arguments)) if node.atom.pieces else []


def _affine(piece: Piece, arguments: tuple[Node, ...]) -> Node:
    terms = []
    for slope, argument in zip((*piece.slopes, piece.offset), (*arguments, t.ONE), strict=True):
        if slope:
            size = t.Number(abs(Fraction(slope)))
            term = argument if size == t.ONE else t.multiply([size, argument])
            terms.append(term if slope > 0 else t.negate(term))
    return terms[0] if len(terms) == 1 else t.add(terms)


class _Lifter(Generic[P]):
    """Each method's `want` is 1 where the term must be convex, −1 concave, and 0 affine."""

    def __init__(self, problem: P) -> None:
        self.declarations = dict(problem.declarations)
        self.problem = replace(problem, declarations=self.declarations)
        self.added: list[Constraint] = []
        self.definitions: list[Definition] = []

    def run(self) -> Lifted[P]:
        problem = self.problem
        objective = self._term(problem.objective, 1 if problem.sense == "minimize" else -1)
        lifted = {}
        for old in sorted(problem.constraints, key=lambda c: c.name):
            if problem.is_constant(old.residual):
                raise refusal(f"the constraint {old.name} holds no variable", old.place)
            want = {"<=": 1, ">=": -1, "==": 0}[old.relation]
            lifted[old.name] = replace(
                old, left=self._term(old.left, want), right=self._term(old.right, -want)
            )
        for variable in sorted(problem.variables, key=lambda v: v.name):
            if variable.kind == "nonnegative":
                self.declarations[variable.name] = replace(variable, kind="real")
                self._constrain(
                    self._fresh(_SIGN_MULTIPLIERS), self.declarations[variable.name], ">=", t.ZERO
                )
        result = replace(
            problem,
            sense="minimize",
            objective=objective if problem.sense == "minimize" else t.negate(objective),
            constraints=(*(lifted[c.name] for c in problem.constraints), *self.added),
        )
        return Lifted(result, tuple(self.definitions))

    def _term(self, node: Node, want: int) -> Node:
        if isinstance(node, t.Ref) or self.problem.is_constant(node):
            return node
        match node:
            case t.Neg(operand):
                return replace(node, operand=self._term(operand, -want))
            case t.Mul():
                return self._product(node, want)
            case t.Div(above, below):
                if not self.problem.is_constant(below):
                    raise refusal("dividing by a variable is not convex and quadratic", below.place)
                return replace(node, numerator=self._scaled(above, below, want))
            case t.Dot(left, right) if left == right:
                return self._square(t.SquaredNorm(left, place=node.place), left, want)
            case t.Dot(left, right):
                if not (self.problem.is_constant(left) or self.problem.is_constant(right)):
                    raise self._product_refusal(node, "norm(a + b)^2")
                return t.map_operands(node, lambda side: self._term(side, 0))
            case t.Power(_, 0):
                return t.ONE
            case t.SquaredNorm(base) | t.Call(t.Atom(exponent=2), (base,)):
                return self._square(node, base, want)
            case t.Call(atom) if atom.pieces:
                self._require(atom.curvature, node, want)
                return self._epigraph(node)
            case t.Power() | t.Call():
                reason = (
                    f"{unparse(node)} is not convex and quadratic: only a square of variables is"
                )
                raise refusal(reason, node.place)
            case t.Add() | t.Sum():
                return t.map_operands(node, lambda operand: self._term(operand, want))
        raise t.unknown(node)

    def _product(self, node: t.Mul, want: int) -> Node:
        fixed = [factor for factor in node.factors if self.problem.is_constant(factor)]
        moving = [factor for factor in node.factors if not self.problem.is_constant(factor)]
        if len(moving) == 2 and moving[0] == moving[1]:
            square = t.power(moving[0], 2, node.place)
            return t.multiply([*fixed, self._scaled(square, t.multiply(fixed), want)])
        if len(moving) > 1:
            raise self._product_refusal(node, "(a + b)^2")
        lifted = self._scaled(moving[0], t.multiply(fixed), want)
        return replace(node, factors=tuple(lifted if f is moving[0] else f for f in node.factors))

    def _product_refusal(self, node: Node, square: str) -> ProblemError:
        reason = f"{unparse(node)} multiplies variables together, which is not convex in general"
        return refusal(
            reason, node.place, f"if it is part of a square, write the square, as in {square}"
        )

    def _scaled(self, node: Node, coefficient: Node, want: int) -> Node:
        sign = range_of(coefficient, self.declarations).sign
        if want and not sign and not self._is_affine(node):
            reason = (
                f"{unparse(node)} is not convex unless its coefficient "
                f"{unparse(coefficient)} has a known sign"
            )
            rewrite = "declare its data and parameters positive or nonnegative, if they are"
            raise refusal(reason, coefficient.place or node.place, rewrite)
        return self._term(node, want * sign)

    def _require(self, curvature: int, node: Node, want: int) -> None:
        side, push, goal, bound = _WORDS[curvature]
        if want == 0:
            reason = f"{unparse(node)} is not affine, which makes the problem not convex here"
            rewrite = f"in place of ==, an inequality with this term on the {side} side"
            raise altering(reason, node.place, rewrite)
        if want != curvature:
            reason = f"{unparse(node)} is pushed {push} here, which makes the problem not convex"
            raise altering(
                reason, node.place, f"add it to what is {goal}, or bound it from {bound}"
            )

    def _is_affine(self, node: Node) -> bool:
        if self.problem.is_constant(node):
            return True
        moving = [part for part in t.operands(node) if not self.problem.is_constant(part)]
        match node:
            case t.Call() | t.Power() | t.SquaredNorm():
                return False
            case t.Mul() | t.Dot():
                return len(moving) == 1 and self._is_affine(moving[0])
            case t.Div(above, below):
                return self.problem.is_constant(below) and self._is_affine(above)
            case t.Ref() | t.Add() | t.Neg() | t.Sum():
                return all(self._is_affine(part) for part in moving)
        raise t.unknown(node)

    def _square(self, node: Node, base: Node, want: int) -> Node:
        self._require(CONVEX, node, want)
        if isinstance(base, t.Call) and set(_pieces(base)) == {Piece((1,)), Piece((-1,))}:
            [base] = base.arguments  # (±a)² = a²
        # A square grows with a nonnegative base and falls with a nonpositive one.
        sign = 0 if isinstance(node, t.SquaredNorm) else range_of(base, self.declarations).sign
        if not sign and not self._is_affine(base):
            reason = f"the square of {unparse(base)} is not convex unless that has a known sign"
            raise altering(reason, node.place, self._one_sided(base))
        inner = self._term(base, sign)
        if not self._is_affine(inner):
            raise refusal(f"{unparse(node)} is of degree four, so the dual is not a QP", node.place)
        if not self._holds_one_variable(inner):
            space = space_of(inner, self.declarations) if isinstance(node, t.SquaredNorm) else ""
            residual = self._variable(_RESIDUALS, base, space)
            self._constrain(self._multiplier(inner), residual, "==", inner)
            inner = residual.ref
        return t.map_operands(node, lambda _: inner)

    def _one_sided(self, base: Node) -> str | None:
        """The square of the base's positive or negative part, if one of them would be accepted."""
        for atom in (atom for atom in ATOMS.values() if atom.variadic):
            part = t.Call(atom, (t.ZERO, base))
            with suppress(ProblemError):
                if range_of(part, self.declarations).sign and not space_of(base, self.declarations):
                    self._term(t.power(part, 2), CONVEX)
                    return unparse(t.power(part, 2))
        return None

    def _holds_one_variable(self, node: Node) -> bool:
        """Whether the node is a·v + b, with one entry of one variable v."""
        moving = [part for part in t.operands(node) if not self.problem.is_constant(part)]
        if isinstance(node, t.Sum | t.Dot) or len(moving) > 1:
            return False
        if isinstance(node, t.Mul) and space_of(node, self.declarations) != space_of(
            moving[0], self.declarations
        ):
            return False
        return all(self._holds_one_variable(part) for part in moving)

    def _epigraph(self, node: t.Call) -> Node:
        """A variable on the far side of each of the node's pieces."""
        atom, side = node.atom, node.atom.curvature
        branches = list(dict.fromkeys(self._branches(node, side)))
        limits.require(len(branches), limits.BRANCHES, f"pieces in one {atom.name}", node.place)
        moving = [self._term(b, side) for b in branches if not self.problem.is_constant(b)]
        bound = self._variable(atom.letters, node, "")
        name = self._multiplier(node)
        relation: Relation = ">=" if side == CONVEX else "<="
        for number, branch in enumerate(moving):
            suffix = ("", "_star")[number] if len(moving) <= 2 else f"_{number + 1}"
            self._constrain(name + suffix, bound, relation, branch)
        for branch in filter(self.problem.is_constant, branches):
            self._constrain(self._fresh(_SIGN_MULTIPLIERS), bound, relation, branch)
        return bound.ref

    def _branches(self, node: Node, side: int) -> list[Node]:
        """Terms whose maximum, or on the concave side whose minimum, is the node.

        max(0, |r| − ε) has the three 0, r − ε and −r − ε.
        """
        if self._is_affine(node):
            return [node]
        if isinstance(node, t.Call) and node.atom.curvature == side and (pieces := _pieces(node)):
            for k, argument in enumerate(node.arguments):
                if not self._is_affine(argument):
                    # Where the atom is monotone, a piece that slopes the other way never counts.
                    direction = self._direction(node, argument)
                    pieces = [piece for piece in pieces if piece.slopes[k] * direction >= 0]
            terms = (_affine(piece, node.arguments) for piece in pieces)
            return [branch for term in terms for branch in self._branches(term, side)]
        if isinstance(node, t.Add):
            curved = [term for term in node.terms if not self._is_affine(term)]
            if len(curved) == 1:
                return [
                    t.add(branch if term is curved[0] else term for term in node.terms)
                    for branch in self._branches(curved[0], side)
                ]
        return [node]

    def _direction(self, node: t.Call, argument: Node) -> int:
        atom = node.atom
        direction = atom.direction(0) or atom.direction(range_of(argument, self.declarations).sign)
        if not direction:
            reason = "is not convex unless its argument is affine or has a known sign"
            raise refusal(f"{unparse(node)} {reason}", node.place)
        return direction

    def _fresh(self, preferred: tuple[str, ...]) -> str:
        return fresh_name(preferred, {*self.declarations, *(i.name for i in self.problem.letters)})

    def _multiplier(self, node: Node) -> str:
        """By custom, α belongs to the constraint that holds the samples."""
        samples = any(self.declarations[name].role == "data" for name in t.names_in(node))
        return self._fresh(("alpha", *_MULTIPLIERS) if samples else _MULTIPLIERS)

    def _variable(self, preferred: tuple[str, ...], value: Node, space: str) -> Declaration:
        name, letters = self._fresh(preferred), tuple(sorted(t.free_letters(value)))
        kind: Kind = "vector" if space else "real"
        self.declarations[name] = Declaration(
            name, "variable", letters, kind, space, place=value.place
        )
        self.definitions.append(Definition(name, letters, value))
        return self.declarations[name]

    def _constrain(self, name: str, variable: Declaration, relation: Relation, value: Node) -> None:
        kind: Kind = variable.kind if relation == "==" else "nonnegative"
        self.declarations[name] = replace(variable, name=name, role="multiplier", kind=kind)
        self.added.append(
            Constraint(name, variable.letters, variable.ref, relation, value, variable.place)
        )
