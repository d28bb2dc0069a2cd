"""What a curved term of the Lagrangian asks of the multipliers, and what it adds to the gap.

Its least value is finite only on a domain. The multipliers must lie strictly inside that: then the
dual is strictly feasible, which proves that the primal's infimum is attained (Rockafellar, Convex
Analysis, theorem 31.1). On the edge, as for a logistic loss on separable data, it need not be.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from svmsym.atoms import LENGTH
from svmsym.ground.precision import EPSILON
from svmsym.ground.types import Array
from svmsym.numeric.data import Axes
from svmsym.problem import tree as t
from svmsym.problem.formulas import atom_of
from svmsym.problem.primal import Primal
from svmsym.problem.records import Condition, CurvedTerm
from svmsym.problem.tree import Node, Ref
from svmsym.verification.equalities import Form
from svmsym.verification.estimates import Estimate
from svmsym.verification.evaluation import Evaluator

_HALF = t.Number(t.ONE.value / 2)


def height(condition: Condition) -> Node:
    """What the condition holds at or above 0."""
    sides = (condition.left, condition.right)
    return t.subtract(*(sides[::-1] if condition.relation == "<=" else sides))


def call_of(term: CurvedTerm) -> t.Call | t.Reduction | t.Norm:
    return next(n for n in t.walk(term.function) if isinstance(n, t.Call | t.Reduction | t.Norm))


@lru_cache(maxsize=256)
def is_interval(lifted: Primal, call: Node) -> bool:
    """Whether the function occurs only in constraints on one number each.

    Those are intervals, as linear constraints could say, so they need no strict multipliers.
    """
    if not isinstance(call, t.Call) or len(call.arguments) > 1:
        return False
    held = t.names_in(call)
    for position, tree in enumerate(lifted.expressions):
        parts = [part for part in t.walk(tree) if not lifted.is_constant(part)]
        if any(isinstance(part, t.Call) and held & t.names_in(part) for part in parts):
            entries = {part for part in parts if isinstance(part, Ref)}
            if not position or len(entries) > 1 or any(map(t.binders, parts)):
                return False
    return True


class Curve:
    """Where the data makes its weight 0, a term is idle: only its slopes and domain are left.

    `balanced` is as for a measurement. At 0, which serves to prove a bound that a point attains,
    a norm is idle too where its multipliers are 0. So is an `interval`, always.
    """

    def __init__(
        self, term: CurvedTerm, evaluator: Evaluator, balanced: float | None, interval: bool
    ) -> None:
        self.term, self._data, scope = term, evaluator.data, evaluator.scope
        self._call, given = call_of(term), evaluator
        strength = t.add([term.weight, term.curvature])
        moving = [scope[n] for n in t.names_in(strength) if scope[n].role == "multiplier"]
        if not (balanced == 0 and atom_of(self._call) is LENGTH):
            evaluator = evaluator.at({d.name: 1.0 * self._data.exists(d) for d in moving})
        self._exists = self._holds(term.where, term.letters)
        self._idle = self._exists & (evaluator.table(strength, term.letters).size == 0)
        self.equalities: list[Form] = []
        unused = np.zeros((), bool)
        if interval:
            both = t.add([term.weight, *term.slopes])
            unused = self._exists & (given.table(both, term.letters).size == 0)
            if not atom_of(self._call).argument(0).domain.sign:
                unused = unused | self._idle
            self._idle = self._idle | unused
            rows = np.asarray(unused)[..., None]
            self.equalities += [
                Form(tree, term.letters, rows) for tree in (term.weight, *term.slopes)
            ]
        self.limits = [self.form(strength, (), ())] if moving else []
        for condition in term.domain:
            form = self.form(height(condition), condition.letters, condition.where)
            (self.equalities if condition.relation == "==" else self.limits).append(form)
        if term.curvature != t.ZERO:  # where that is too slight to help, the norm is on its own
            limit = self.form(t.subtract(term.weight, t.Norm(term.slopes[0])), (), ())
            curvature = given.table(term.curvature, term.letters).size
            rounding = EPSILON * given.length(term.slopes[0], term.letters).size if balanced else 0
            is_alone = np.asarray(curvature * (balanced or 1) <= rounding**2)[..., None]
            self.limits += [limit._replace(wanted=limit.wanted & is_alone)] * bool(is_alone.any())
        own = t.binders(self._call)
        self._own_where = where = self._call.where if isinstance(self._call, t.Reduction) else ()
        for position, slope in enumerate(term.slopes):
            # Even with no row, it holds still what could not be evaluated once it had moved.
            if atom_of(self._call).argument(position).domain.sign and self._idle.any():
                limit = self.form(t.negate(slope), own, where, idle=True)
                self.limits.append(limit._replace(wanted=limit.wanted & ~unused[..., None]))
            elif slope != t.ZERO and not interval:
                self.equalities.append(self.form(slope, own, where, idle=True))

    def _holds(self, where: t.Where, letters: Axes) -> Array:
        return np.broadcast_to(self._data.holds(where, letters), self._data.shape(letters))

    def form(self, tree: Node, own: Axes, where: t.Where, idle: bool = False) -> Form:
        """Over the term's letters and these, where it exists and has a weight, or has none."""
        letters = tuple(dict.fromkeys((*self.term.letters, *own)))
        chosen = self._idle if idle else self._exists & ~self._idle
        chosen = self._data.entries(np.asarray(chosen), self.term.letters, letters)
        return Form(tree, letters, (chosen & self._holds(where, letters))[..., None])

    def gaps(self, evaluator: Evaluator) -> Estimate:
        """Fenchel–Young: the term's value less its least, at each value of its letters."""
        term, call, operands = self.term, self._call, t.operands(self._call)
        parts = [t.multiply([term.weight, term.function])]
        if term.curvature != t.ZERO:
            parts.append(t.multiply([_HALF, term.curvature, t.SquaredNorm(operands[0])]))
        for slope, operand in zip(term.slopes, operands, strict=True):
            product = t.Dot(slope, operand) if isinstance(call, t.Norm) else t.Mul((slope, operand))
            parts.append(t.Neg(t.sum_over(t.binders(call), t.when(self._own_where, product))))
        least = evaluator.table(term.least, term.letters).masked(~self._idle)
        return (evaluator.table(t.add(parts), term.letters) + -least).masked(self._exists)

    def breaches(self, evaluator: Evaluator) -> Iterator[tuple[Condition, Axes, Array, float]]:
        """How far the multipliers are outside each condition, and the size of its largest terms."""
        term = self.term
        over = term.letters + t.binders(self._call)
        slopes = (evaluator.length(slope, over).size for slope in term.slopes)
        largest = max(float(np.nanmax(size, initial=0)) for size in slopes)
        for condition in term.domain:
            tree, letters, wanted = self.form(height(condition), condition.letters, condition.where)
            found = evaluator.table(tree, letters).masked(wanted[..., 0])
            found = found.masked(np.isfinite(found.radius))  # a weight of 0 divides by itself
            miss = abs(found).upper if condition.relation == "==" else np.maximum(-found.lower, 0)
            yield condition, letters, miss, max(largest, float(np.max(found.size)))
