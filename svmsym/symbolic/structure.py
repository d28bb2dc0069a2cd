"""The one recogniser of what a problem is, from its structure and never from its name."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import Literal, NamedTuple

from svmsym.problem import tree as t
from svmsym.problem.model import Constraint, Declaration, Problem
from svmsym.problem.tree import Letter, Node, Ref
from svmsym.symbolic.algebra import Monomial, Poly
from svmsym.symbolic.canonical import expand
from svmsym.symbolic.factoring import tidy
from svmsym.symbolic.kernel_form import features, sample_set
from svmsym.symbolic.reading import degree, quadratic_form

Kind = Literal["two classes", "classes", "regression", "one class", "other"]


class Plane(NamedTuple):
    """f(x) = ⟨slope, x⟩ + offset + excess, where `excess` has the other terms that hold x."""

    slope: Declaration
    offset: Poly
    excess: Poly


class Demand(NamedTuple):
    """A constraint whose g is rest − side·value, with no x in `rest`, holds f to a level.

    That is a classifier's margin, the edge of a regression's tube, or a one-class boundary. The
    value is f(x_i), or with several classes the lead of f_{y_i}(x_i) over each f_k(x_i).
    """

    constraint: Constraint
    letters: tuple[Letter, ...]
    value: Node
    side: Node
    rest: Poly
    multiplier: Node

    @property
    def level(self) -> Node:
        """What is asked of the value, slack aside.

        Slack is a variable for each sample, or else a fitted function of its other data.
        """
        scope = self.rest.scope

        def variables(monomial: Monomial) -> list[str]:
            return [name for name in monomial.names() if scope[name].role == "variable"]

        rest = self.rest.without(
            name
            for name in self.rest.names()
            if scope[name].role == "variable"
            if any(letter.size == self.letters[0].size for letter in scope[name].letters)
        )
        if rest.select(lambda m: variables(m) and m.names() - {*variables(m), "y"}):
            rest = rest.select(lambda monomial: not variables(monomial))
        return t.Mul((self.side, tidy(rest)))


class Classifier(NamedTuple):
    """Two classes, and a decision function f that is affine in x, with the slope θ.

    `score` is y_i f(x_i), and `squared_slope` is ‖θ‖². Where a constraint reads score ≥ 1 − slack,
    `constraint` is its name.
    """

    letter: Letter
    score: Node
    squared_slope: Node
    constraint: str | None = None
    slack: Node = t.ZERO


class Hinge(NamedTuple):
    """The objective is curvature·‖θ‖²/2 + Σ cost·ξ. The hard margin has no `cost`."""

    classifier: Classifier
    curvature: Node
    cost: Node | None = None
    weights: tuple[str, ...] = ()  # the data in `cost` that may differ from sample to sample


def on_samples(decision: Node, letter: Letter, *, training: bool) -> Node:
    """The decision function with a sample index on each input, or on its training data."""

    def indexed(ref: Ref) -> Ref:
        if not ref.name.startswith(t.NEW):
            return ref
        return Ref(ref.name.removeprefix(t.NEW) if training else ref.name, (letter, *ref.indices))

    return t.map_refs(decision, indexed)


@lru_cache(maxsize=128)
def targets_of(problem: Problem) -> dict[str, Declaration]:
    """The data of each sample that could be a label."""
    samples, used = sample_set(problem), {n for e in problem.expressions for n in t.names_in(e)}
    return {
        d.name: d
        for d in problem.givens
        if d.role == "data" and d.name in used and d.kind in ("real", "sign", "index")
        if d.letters and d.letters[0].size == samples and t.NEW + d.name not in problem.declarations
    }


@lru_cache(maxsize=128)
def structure_of(lifted: Problem) -> Structure:
    return Structure(lifted)


class Structure:
    """Each part is found when it is first asked for, and is None where the problem lacks it."""

    def __init__(self, lifted: Problem) -> None:
        self.problem, self.scope, self.x = lifted, lifted.declarations, features(lifted)
        self.decision = lifted.decision or t.ZERO
        self.free = t.free_letters(self.decision)
        self.rows = self.x.letters[:1] if self.x and lifted.decision else ()
        self.sample = tuple(Letter(f"${n}", i.size) for n, i in enumerate(self.rows + self.free))

    @cached_property
    def kind(self) -> Kind:
        y, free = self.scope.get("y"), [letter.size for letter in self.free]
        if not self.rows:
            return "other"
        if y is None or (y.role != "data" and y.kind != "sign"):
            # Data that points at rows, as a ranking's pairs do, is a kind of label.
            pointed = any(
                d.kind == "index" and d.size == self.rows[0].size for d in self.problem.givens
            )
            return "other" if free or pointed else "one class"
        if [letter.size for letter in y.letters] != [self.rows[0].size]:
            return "other"
        if y.kind == "index":
            return "classes" if free == [y.size] else "other"
        if free or y.is_vector:
            return "other"
        return "two classes" if y.kind == "sign" else "regression"

    @cached_property
    def point(self) -> Declaration | None:
        """A new sample's x, if the decision function needs nothing else of the sample."""
        inputs = self.problem.inputs
        alone = self.x and [d.name for d in inputs] == [t.NEW + self.x.name]
        return inputs[0] if alone else None

    @cached_property
    def plane(self) -> Plane | None:
        """Where the decision function is one number, from one vector variable and one point."""
        point, named = self.point, t.names_in(self.decision)
        vectors = [d for d in self.problem.variables if d.is_vector and d.name in named]
        if point is None or len(vectors) != 1 or self.free or not self.rows:
            return None
        [slope] = vectors
        if slope.letters or point.letters or not point.is_vector or slope.size != point.size:
            return None
        rest = expand(t.subtract(self.decision, t.Dot(slope.ref, point.ref)), self.scope)
        return Plane(slope, rest.without([point.name]), rest.holding([point.name]))

    def demands(self) -> Iterator[Demand]:
        if self.x is None or self.kind == "other":
            return
        own, label = self.sample, Ref("y", self.sample[:1])
        value = on_samples(self.decision, own[0], training=True)
        if self.free:
            value = t.subtract(*(t.reindex(value, {self.free[0]: k}) for k in (label, own[1])))
        unit = label if self.kind == "two classes" else t.ONE
        for constraint in self.problem.constraints:
            multiplier = self.scope[constraint.name]
            letters = sorted(constraint.letters, key=lambda i: i.size != own[0].size)
            if multiplier.is_vector or [i.size for i in letters] != [i.size for i in own]:
                continue
            renamed = dict(zip(letters, own, strict=True))
            residual = expand(t.reindex(constraint.residual, renamed), self.scope)
            for side in (unit, t.Neg(unit)):
                rest = residual + expand(t.Mul((side, value)), self.scope)
                if self.x.name not in rest.names():
                    price = t.reindex(multiplier.ref, renamed)
                    yield Demand(constraint, own, value, side, rest, price)
                    break

    @cached_property
    def classifier(self) -> Classifier | None:
        point, decision = self.point, self.decision
        if point is None or self.kind != "two classes":
            return None
        function = expand(decision, self.scope)
        curved = any(map(t.is_function, t.walk(decision)))
        if curved or any(degree(m, point.name) != 1 for m, _ in function.holding([point.name])):
            return None
        slope = function.derivative(point.ref)
        if any(monomial.bound for monomial, _ in slope):
            square = t.SquaredNorm(tidy(slope)) if point.is_vector else t.power(tidy(slope), 2)
            squared = t.sum_over(point.letters, square)
        else:
            squared = tidy((slope * slope).summed(point.letters))
        [letter], label = self.sample, Ref("y", self.sample)
        score = t.Mul((label, on_samples(decision, letter, training=True)))
        for demand in self.demands():
            if demand.side == label and demand.constraint.relation != "==":
                slack = tidy(Poly.constant(self.scope, 1) - demand.rest)
                return Classifier(letter, score, squared, demand.constraint.name, slack)
        return Classifier(letter, score, squared)

    @cached_property
    def hinge(self) -> Hinge | None:
        """The problem as y·(⟨θ, x⟩ + θ₀) ≥ 1 − ξ and ξ ≥ 0, with a free θ₀."""
        problem, scope, classifier, plane = self.problem, self.scope, self.classifier, self.plane
        if classifier is None or classifier.constraint is None or plane is None or plane.excess:
            return None
        slacks = [v for v in problem.variables if v.letters]
        offsets = [v.ref for v in problem.variables if not v.letters and v != plane.slope]
        signs = [c for c in problem.constraints if c.name != classifier.constraint]
        objective = expand(problem.objective, scope)
        curvature = quadratic_form(objective, plane.slope)[0]
        free = [Poly.of(scope, offset) for offset in offsets] == [plane.offset]
        if not free or len(signs) != len(slacks) or not curvature or curvature.names():
            return None
        half = t.Div(t.SquaredNorm(plane.slope.ref), t.Number(Fraction(2)))
        rest = objective - curvature * expand(half, scope)
        if not slacks:
            hard = not rest and classifier.slack == t.ZERO
            return Hinge(classifier, tidy(curvature)) if hard else None
        slack, sign = Ref(slacks[0].name, self.sample), signs[0]
        if len(slacks) > 1 or classifier.slack != slack or sign.relation == "==":
            return None
        if expand(sign.residual, scope) != -Poly.of(scope, Ref(slack.name, sign.letters)):
            return None
        cost = objective.derivative(slack)
        held = [scope[name] for name in sorted(cost.names())]
        if not cost or rest != (cost * Poly.of(scope, slack)).summed(self.sample):
            return None
        if any(d not in problem.givens or d.kind not in ("positive", "nonnegative") for d in held):
            return None
        return Hinge(classifier, tidy(curvature), tidy(cost), tuple(d.name for d in held))
