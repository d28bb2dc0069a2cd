"""The constraints that a problem only implies: its functions' domains, and strict signs."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from svmsym.ground.types import Array
from svmsym.numeric.data import Axes
from svmsym.problem import tree as t
from svmsym.problem.primal import Primal
from svmsym.problem.unparse import unparse
from svmsym.verification.evaluation import Evaluator


class Domain(NamedTuple):
    """The argument is at least 0, or if `strict` above it, where the conditions hold."""

    argument: t.Node
    where: t.Where
    strict: bool
    owner: t.Call | None = None

    @property
    def letters(self) -> Axes:
        return t.free_letters(t.When(self.where, self.argument))

    def __str__(self) -> str:
        reason = f"as {unparse(self.owner)} needs" if self.owner else "as it is declared"
        return f"{unparse(self.argument)} {'>' if self.strict else '>='} 0, {reason}"

    def breach(self, evaluator: Evaluator) -> Array:
        """It is 0 only where the argument is surely inside."""
        found = evaluator.table(self.argument, self.letters)
        holds = found.is_nonnegative & ((found.lower > 0) | (not self.strict))
        holds |= ~evaluator.data.holds(self.where, self.letters)
        return np.where(holds, 0, np.fmax(-found.lower, np.finfo(float).tiny))


@lru_cache(maxsize=128)
def domains_of(problem: Primal) -> tuple[Domain, ...]:
    def visit(node: t.Node, where: t.Where) -> Iterator[Domain]:
        where += node.where if isinstance(node, t.When | t.Reduction) else ()
        for position, part in enumerate(t.operands(node)):
            if not problem.is_constant(part):
                yield from visit(part, where)
                if isinstance(node, t.Call) and (own := node.atom.argument(position).domain).sign:
                    yield Domain(part, where, own.nonzero, node)

    declared = (Domain(v.ref, v.where, True) for v in problem.variables if v.kind == "positive")
    return (*declared, *(found for node in problem.expressions for found in visit(node, ())))
