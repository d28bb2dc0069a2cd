"""Recognising a two-class linear classifier in a problem, by its structure alone."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache

from svmsym.problem import tree as t
from svmsym.problem.model import Problem
from svmsym.problem.tree import Letter, Node, Ref
from svmsym.symbolic.algebra import Poly
from svmsym.symbolic.canonical import expand
from svmsym.symbolic.factoring import tidy
from svmsym.symbolic.kernel_form import features
from svmsym.symbolic.lagrangian import degree


@dataclass(frozen=True)
class Classifier:
    """The decision function f is affine in x, with the slope θ.

    `score` is y_i f(x_i), and `squared_slope` is ‖θ‖². Where a constraint reads score ≥ 1 − slack,
    `constraint` is its name.
    """

    letter: Letter
    score: Node
    squared_slope: Node
    constraint: str | None = None
    slack: Node = t.ZERO


def on_samples(decision: Node, letter: Letter, *, training: bool) -> Node:
    """The decision function with a sample index on each input, or on its training data."""

    def index(part: t.Index) -> t.Index:
        if isinstance(part, Letter):
            return part
        indices = tuple(map(index, part.indices))
        if not part.name.startswith(t.NEW):
            return Ref(part.name, indices)
        return Ref(part.name.removeprefix(t.NEW) if training else part.name, (letter, *indices))

    def visit(node: Node) -> Node:
        if isinstance(node, t.Delta):
            return t.Delta(index(node.left), index(node.right))
        return index(node) if isinstance(node, Ref) else t.map_operands(node, visit)  # type: ignore[return-value]

    return visit(decision)


@lru_cache(maxsize=128)
def classifier_of(lifted: Problem) -> Classifier | None:
    scope, decision = lifted.declarations, lifted.decision
    x, y = features(lifted), scope.get("y")
    if decision is None or x is None or y is None or y.kind != "sign" or len(y.letters) != 1:
        return None
    new, size = t.NEW + x.name, y.letters[0].size
    if (
        [d.name for d in lifted.inputs] != [new]
        or x.letters[0].size != size
        or t.free_letters(decision)
    ):
        return None
    function = expand(decision, scope)
    curved = any(map(t.is_function, t.walk(decision)))
    if curved or any(degree(monomial, new) != 1 for monomial, _ in function.holding([new])):
        return None
    slope = function.derivative(scope[new].ref)
    if any(monomial.bound for monomial, _ in slope):
        squared: Node = t.sum_over(
            scope[new].letters,
            t.SquaredNorm(tidy(slope)) if x.is_vector else t.power(tidy(slope), 2),
        )
    else:
        squared = tidy((slope * slope).summed(scope[new].letters))
    own = Letter("$i", size)
    score = t.Mul((Ref("y", (own,)), on_samples(decision, own, training=True)))
    for constraint in lifted.constraints:
        if constraint.relation != "==" and [i.size for i in constraint.letters] == [size]:
            residual = expand(constraint.residual, scope).reindexed({constraint.letters[0]: own})
            slack = Poly.constant(scope, 1) - expand(score, scope) - residual
            if x.name not in slack.names():
                return Classifier(own, score, squared, constraint.name, tidy(slack))
    return Classifier(own, score, squared)
