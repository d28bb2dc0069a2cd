"""Proving a problem convex, and rewriting it so that its Lagrangian separates by variable.

A convex term f that the problem only wants smaller can be replaced by a variable u with u ≥ f:
at an optimum u = f, or lowering u to f costs nothing. A concave one gives u ≤ f likewise. That
removes every corner. The argument of a square or of another curved function becomes a variable
too, as (a + b)² becomes e² with e = a + b. What is left is a minimisation in which no variable is
inside two different functions, but for a vector's norm beside its square.
"""

from __future__ import annotations

from collections.abc import Collection, Hashable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Generic

from svmsym.atoms import ATOMS
from svmsym.atoms.atom import CONVEX, Piece
from svmsym.atoms.intervals import NONNEGATIVE
from svmsym.errors import ProblemError
from svmsym.problem import limits
from svmsym.problem import tree as t
from svmsym.problem.additions import RESIDUALS, SIGN_MULTIPLIERS, Additions
from svmsym.problem.additions import Definition as Definition
from svmsym.problem.additions import fresh_name as fresh_name
from svmsym.problem.curvature import direction, is_affine, product_refusal, require
from svmsym.problem.forms import Forms
from svmsym.problem.formulas import atom_of, written
from svmsym.problem.pieces import branches, pieces_of
from svmsym.problem.primal import Declaration, P, Primal, Relation, altering, refusal, space_of
from svmsym.problem.ranges import range_of
from svmsym.problem.tree import Letter, Node
from svmsym.problem.unparse import unparse

_SIDES: dict[int, Relation] = {1: ">=", -1: "<=", 0: "=="}


@dataclass(frozen=True)
class Lifted(Generic[P]):
    """`definitions` gives each new variable's value at an optimum, in the user's own variables."""

    problem: P
    definitions: tuple[Definition, ...]


def lift(problem: P) -> Lifted[P]:
    """Which variables are squared is known only at the end, so a clash starts it again."""
    first = _Lifter(problem, ())
    lifted = first.run()
    clashing = {name for name in first.squared & first.inside.keys() if first.is_scalar(name)}
    return _Lifter(problem, first.squared).run() if clashing else lifted


@lru_cache(maxsize=128)
def lifted_unknowns(problem: Primal) -> tuple[Declaration, ...]:
    """Every variable and multiplier that a solution holds, those that lifting adds included."""
    return lift(problem).problem.unknowns


class _Lifter(Generic[P]):
    """Each method's `want` is 1 where the term must be convex, −1 concave, and 0 affine."""

    def __init__(self, problem: P, squared: Collection[str]) -> None:
        self.new = Additions(problem)
        self.problem, self.declarations = self.new.problem, self.new.declarations
        self.forms = Forms(self.problem, self.new.points)
        self.squared = set(squared)
        self.inside: dict[str, Hashable] = {}  # the call that each variable is an argument of
        self.signed: set[str] = set()  # the variables that a domain keeps nonnegative

    def is_scalar(self, name: str) -> bool:
        return not self.declarations[name].is_vector

    def run(self) -> Lifted[P]:
        problem, new, whole = self.problem, self.new, self.forms.rewritten
        own = sorted(problem.variables, key=lambda v: v.name)
        objective = self._term(whole(problem.objective), 1 if problem.sense == "minimize" else -1)
        lifted = {}
        for old in sorted(problem.constraints, key=lambda c: c.name):
            if problem.is_constant(old.residual):
                raise refusal(f"the constraint {old.name} holds no variable", old.place)
            want = {"<=": 1, ">=": -1, "==": 0}[old.relation]
            with new.under(old.where):
                left, right = self._term(whole(old.left), want), self._term(whole(old.right), -want)
            lifted[old.name] = replace(old, left=left, right=right)
        for variable in (v for v in own if v.kind in ("nonnegative", "positive")):
            self.declarations[variable.name] = free = replace(variable, kind="real")
            if variable.name not in self.signed:
                new.constrain(new.fresh(SIGN_MULTIPLIERS), free, ">=", t.ZERO)
        result = replace(
            problem,
            sense="minimize",
            objective=objective if problem.sense == "minimize" else t.negate(objective),
            constraints=(*(lifted[c.name] for c in problem.constraints), *new.constraints),
        )
        return Lifted(result, tuple(new.definitions))

    def _term(self, node: Node, want: int) -> Node:
        is_constant = self.problem.is_constant
        if isinstance(node, t.Ref) or is_constant(node):
            return node
        match node:
            case t.Neg(operand):
                return replace(node, operand=self._term(operand, -want))
            case t.Mul():
                return self._product(node, want)
            case t.Div(above, below):
                if not is_constant(below):
                    reason = "dividing by a variable is convex only for a constant or a square"
                    raise refusal(reason, below.place)
                return replace(node, numerator=self._scaled(above, below, want))
            case t.Dot(left, right) if left == right:
                return self._square(t.SquaredNorm(left, place=node.place), left, want)
            case t.Dot(left, right):
                if not (is_constant(left) or is_constant(right)):
                    raise product_refusal(node, "norm(a + b)^2", self.problem)
                return t.map_operands(node, lambda side: self._term(side, 0))
            case t.Power(_, 0):
                return t.ONE
            case t.Power():
                return self._term(self._through_squares(node), want)
            case t.SquaredNorm(base) | t.Call(t.Atom(exponent=2), (base,)):
                return self._square(node, base, want)
            case t.Call() | t.Reduction() | t.Norm():
                require(atom_of(node).curvature, node, want)
                if isinstance(node, t.Norm) or not node.atom.pieces:
                    simpler = self._with_a_constant(node)
                    return self._term(simpler, want) if simpler else self._curved(node)
                return self._epigraph(node)
            case t.Add() | t.Sum() | t.When():
                with self.new.under(t.guarded(node)[0]):
                    return t.map_operands(node, lambda operand: self._term(operand, want))
        raise t.unknown(node)

    def _through_squares(self, node: t.Power) -> Node:
        """a⁶ = (a³)², and for a ≥ 0, a³ = (a²)²/a."""
        base, exponent = node.base, node.exponent
        is_signed = range_of(base, self.declarations).sign > 0 and is_affine(base, self.problem)
        if exponent < 0 or not (is_signed or exponent.bit_count() == 1):
            reason = "a power other than 2, 4, 8, …, 1/2, -1 and -2 needs a nonnegative affine base"
            raise refusal(f"{unparse(node)} cannot be derived: {reason}", node.place)
        half = t.power(base, (exponent + 1) // 2, node.place)
        if exponent % 2:
            return t.call("square_over", (half, base), node.place)
        return t.power(half, 2, node.place)

    def _product(self, node: t.Mul, want: int) -> Node:
        fixed = [factor for factor in node.factors if self.problem.is_constant(factor)]
        moving = [factor for factor in node.factors if not self.problem.is_constant(factor)]
        if len(moving) == 2 and moving[0] == moving[1]:
            square = t.power(moving[0], 2, node.place)
            return t.multiply([*fixed, self._scaled(square, t.multiply(fixed), want)])
        if len(moving) > 1:
            raise product_refusal(node, "(a + b)^2", self.problem)
        lifted = self._scaled(moving[0], t.multiply(fixed), want)
        return replace(node, factors=tuple(lifted if f is moving[0] else f for f in node.factors))

    def _scaled(self, node: Node, coefficient: Node, want: int) -> Node:
        sign = range_of(coefficient, self.declarations).sign
        if want and not sign and not is_affine(node, self.problem):
            reason = (
                f"{unparse(node)} is not convex unless its coefficient "
                f"{unparse(coefficient)} has a known sign"
            )
            rewrite = (
                "declare its data and parameters positive, nonnegative or in [0, 1], if they are"
            )
            raise refusal(reason, coefficient.place or node.place, rewrite)
        return self._term(node, want * sign)

    def _square(self, node: Node, base: Node, want: int) -> Node:
        require(CONVEX, node, want)
        if isinstance(base, t.Norm):
            return self._term(t.SquaredNorm(base.operand, place=node.place), want)
        if isinstance(base, t.Call) and set(pieces_of(base)) == {Piece((1,)), Piece((-1,))}:
            [base] = base.arguments  # (±a)² = a²
        # A square grows with a nonnegative base and falls with a nonpositive one.
        sign = 0 if isinstance(node, t.SquaredNorm) else range_of(base, self.declarations).sign
        if not sign and not is_affine(base, self.problem):
            reason = f"the square of {unparse(base)} is not convex unless that has a known sign"
            raise altering(reason, node.place, self._one_sided(base))
        inner = self._term(base, sign)
        letters, where = self.new.extent(base)
        # Under a condition, the variable's other entries would have no square to divide by.
        is_partial = where and not any(self._is_whole(p, letters, where) for p in t.walk(inner))
        if is_partial or not self._holds_one_variable(inner):
            inner = self._copy(base, inner, 0 if is_affine(inner, self.problem) else sign)
        self.squared |= t.names_in(inner)
        return t.map_operands(node, lambda _: inner)

    def _copy(self, value: Node, lifted: Node, side: int, over: tuple[Letter, ...] = ()) -> t.Ref:
        """A new variable for the value, on this side of its lifted form."""
        new = self.new
        copy = new.variable(RESIDUALS, value, space_of(value, self.declarations), over)
        if known := self.forms.combinations.get(value):
            # Any vector with these inner products is as long or longer. They are scalar equalities.
            name, left = new.fresh(("beta", "eta", "kappa", "omega")), t.Dot(copy.ref, known.point)
            new.constrain(name, copy, "==", known.projection, (known.letter,), known.where, left)
        else:
            new.constrain(new.multiplier(lifted), copy, _SIDES[side], lifted)
        return copy.ref

    def _one_sided(self, base: Node) -> str | None:
        """The square of the base's positive or negative part, if one of them would be accepted."""
        for atom in (atom for atom in ATOMS.values() if atom.variadic and atom.pieces):
            part = t.Call(atom, (t.ZERO, base))
            with suppress(ProblemError):
                if range_of(part, self.declarations).sign and not space_of(base, self.declarations):
                    self._term(t.power(part, 2), CONVEX)
                    return unparse(t.power(part, 2))
        return None

    def _holds_one_variable(self, node: Node) -> bool:
        """Whether the node is a·v + b, with one entry of one variable v."""
        moving = [part for part in t.operands(node) if not self.problem.is_constant(part)]
        if not isinstance(node, t.Ref | t.Add | t.Neg | t.Mul | t.Div) or len(moving) > 1:
            return False
        if isinstance(node, t.Mul) and space_of(node, self.declarations) != space_of(
            moving[0], self.declarations
        ):
            return False
        return all(self._holds_one_variable(part) for part in moving)

    def _epigraph(self, node: t.Call | t.Reduction) -> Node:
        """A variable on the far side of each of the node's pieces."""
        atom, side, new, moving = node.atom, node.atom.curvature, self.new, []
        found = list(dict.fromkeys(branches(node, side, self.problem)))
        limits.require(len(found), limits.BRANCHES, f"pieces in one {atom.name}", node.place)
        for branch in (b for b in found if not self.problem.is_constant(b.value)):
            with new.under(branch.where):
                moving.append(branch._replace(value=self._term(branch.value, side)))
        bound, name = new.variable(atom.letters, node), new.multiplier(node)
        for number, branch in enumerate(moving):
            suffix = ("", "_star")[number] if len(moving) <= 2 else f"_{number + 1}"
            new.constrain(name + suffix, bound, _SIDES[side], *branch)
        for branch in (b for b in found if self.problem.is_constant(b.value)):
            new.constrain(new.fresh(SIGN_MULTIPLIERS), bound, _SIDES[side], *branch)
        return bound.ref

    def _with_a_constant(self, node: t.Call | t.Reduction | t.Norm) -> Node | None:
        """A function of two arguments, one of them constant, through functions of one."""
        atom = atom_of(node)
        if not atom.with_constant:
            return None
        for formula, argument in zip(atom.with_constant, t.operands(node), strict=True):
            reach = range_of(argument, self.declarations)
            may_vanish = reach.sign and not reach.nonzero and argument is t.operands(node)[1]
            if self.problem.is_constant(argument) and not may_vanish:
                return written(node, formula)
        return None

    def _curved(self, node: t.Call | t.Reduction | t.Norm) -> Node:
        """The same function of variables that no other function holds."""
        atom, arguments = atom_of(node), t.operands(node)
        with self.new.under(node.where if isinstance(node, t.Reduction) else ()):
            letters, where = self.new.extent(node, t.binders(node))
            whole = [self._is_whole(argument, letters, where) for argument in arguments]
            # The same call again, under other letters, adds to the weight of the first.
            shape = self._shape(node) if all(whole) else None
            if not shape or not all(self._is_free(a, shape) for a in arguments):
                shape = object()
            lifted: list[Node] = []
            for position, (argument, is_whole) in enumerate(zip(arguments, whole, strict=True)):
                domain, reach = (
                    atom.argument(position).domain,
                    range_of(argument, self.declarations),
                )
                if domain.sign and reach.high <= 0 and not self.problem.is_constant(argument):
                    reason = f"{unparse(argument)} is never positive, as {unparse(node)} needs"
                    raise refusal(reason, node.place)
                names = t.names_in(argument)
                if (
                    is_whole
                    and self._is_free(argument, shape)
                    and not names & t.names_in(t.add(lifted))
                ):
                    self.inside |= dict.fromkeys(names, shape)
                    self.signed |= names if domain in NONNEGATIVE else set()
                    lifted.append(argument)
                else:
                    lifted.append(self._argument(node, position, letters))
        return t.map_operands(node, lambda _: lifted.pop(0))

    def _argument(
        self, node: t.Call | t.Reduction | t.Norm, position: int, letters: tuple[Letter, ...]
    ) -> Node:
        atom, argument = atom_of(node), t.operands(node)[position]
        if isinstance(node, t.Norm) or is_affine(argument, self.problem):
            # Where more is better, an inequality does as well, and its multiplier is nonnegative.
            side = min(atom.curvature * atom.direction(0, position), 0)
            return self._copy(argument, self._term(argument, 0), side, letters)
        side = atom.curvature * direction(node, position, self.problem)
        return self._copy(argument, self._term(argument, side), side, letters)

    def _is_whole(self, argument: Node, letters: tuple[Letter, ...], where: t.Where) -> bool:
        """Whether it runs once through all the entries of a variable, over just these letters."""
        if not isinstance(argument, t.Ref) or self.problem.is_constant(argument):
            return False
        declared = self.declarations[argument.name]
        if len(argument.indices) != len(letters) or set(argument.indices) != set(letters):
            return False
        renamed = dict(zip(declared.letters, argument.indices, strict=True))
        return {t.reindex(condition, renamed) for condition in declared.where} == set(where)

    def _shape(self, node: t.Call | t.Reduction | t.Norm) -> Hashable:
        first = t.indices_of(t.operands(node)[0])
        arguments = (
            (t.names_in(ref).pop(), *map(first.index, t.indices_of(ref)))
            for ref in t.operands(node)
        )
        return atom_of(node), *arguments, frozenset(map(first.index, t.binders(node)))

    def _is_free(self, variable: Node, shape: Hashable) -> bool:
        [name] = t.names_in(variable)
        is_squared = name in self.squared and self.is_scalar(name)
        return not is_squared and self.inside.get(name, shape) == shape
