"""The margin argument, checked in exact rationals on small random instances.

The margins and losses come from the public formulas, and the lines are evaluated by the plain
interpreter. The two share no code.
"""

from __future__ import annotations

import itertools
import random
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache
from typing import Any

import sympy

from svmsym.checks.interpreter import Values, Vector, evaluate, tabulate
from svmsym.ground.rationals import exact_value
from svmsym.margins.formulas import hinge_loss, point_margin
from svmsym.margins.passage import GAMMA, LOSS, NORM, REFERENCE, Line, Passage
from svmsym.problem import tree as t
from svmsym.report import Report, Row

_TRIALS = 4
_WHOLE_NORMS = (((3, -4), 5), ((2, 3, -6), 7))  # directions whose length is rational
# γ_i/γ_ref: a wrong point, one within the reference margin, and one beyond it.
_RATIOS = ((-300, -10), (10, 90), (110, 400))


@dataclass(frozen=True)
class _Instance:
    X: tuple[tuple[Fraction, ...], ...]
    y: tuple[int, ...]
    direction: tuple[Fraction, ...]  # of length 1, with `offset` on the same scale
    offset: Fraction
    norm: Fraction
    reference: Fraction
    weight: Fraction


@lru_cache(maxsize=32)
def _values(given: _Instance) -> Values:
    theta, theta_0 = [given.norm * entry for entry in given.direction], given.norm * given.offset
    margins = point_margin(given.X, given.y, theta, theta_0)
    losses = hinge_loss(margins, given.reference)
    scalars = {
        "n": Fraction(len(given.y)),
        "lambda": given.weight,
        "theta": Vector(theta),
        "theta_0": theta_0,
        NORM.name: given.norm,
        REFERENCE.name: given.reference,
    }
    columns: dict[str, Iterable[Any]] = {
        "x": map(Vector, given.X),
        "y": given.y,
        GAMMA.name: map(exact_value, margins),
        LOSS.name: map(exact_value, losses),
    }
    values: dict[str, Any] = {name: {(): value} for name, value in scalars.items()}
    return values | {
        name: {(i,): entry for i, entry in enumerate(column)} for name, column in columns.items()
    }


def _instance(trial: int) -> _Instance:
    source = random.Random(trial)

    def number(low: int = 110, high: int = 999) -> Fraction:
        return Fraction(source.randint(low, high), 101)

    entries, length = _WHOLE_NORMS[trial % 2]
    direction = tuple(Fraction(entry, length) for entry in entries)
    offset, reference = (-1) ** (trial // 2) * number(), number()
    X, y = [], []
    for row in range(4 + trial):
        point, label = [number(-999) for _ in direction], (-1) ** (row + trial)
        height = sum(a * b for a, b in zip(point, direction, strict=True)) + offset
        move = label * reference * number(*_RATIOS[row % 3]) - height
        X.append(tuple(a + move * b for a, b in zip(point, direction, strict=True)))
        y.append(label)
    return _Instance(tuple(X), tuple(y), direction, offset, number(), reference, number())


def check_passage(found: Passage) -> Report:
    instances = [_instance(trial) for trial in range(_TRIALS)]

    def row(name: str, holds: Callable[..., bool], *arguments: Any) -> Row:
        failed = sum(not holds(found, instance, *arguments) for instance in instances)
        note = f"it fails on {failed} of {_TRIALS} instances" if failed else ""
        return Row(name, not failed, note=note)

    rows = [row(found.lines[0].name, _is_the_definition)]
    rows += [
        row(line.name, _follows, before, line) for before, line in itertools.pairwise(found.lines)
    ]
    rows += [row("soft margin", _is_the_soft_margin), row("hard margin", _is_the_hard_margin)]
    note = "These are exact checks on small random instances, not proofs for every n and d."
    return Report("Margin argument", tuple(rows), notes=(note,))


def _value(node: t.Node, values: Values) -> Fraction:
    return Fraction(evaluate(node, values, {}))


def _is_the_definition(found: Passage, instance: _Instance) -> bool:
    values = _values(instance)
    mean = sum(values[LOSS.name].values()) / len(instance.y)
    return bool(
        _value(found.lines[0].objective, values) == mean + instance.weight / instance.reference**2
    )


def _follows(found: Passage, instance: _Instance, before: Line, line: Line) -> bool:
    """Where the scale is chosen, the line before must not notice, and the new one must match it."""
    values = _values(instance)
    scaled = _values(replace(instance, norm=_value(found.scale, values))) if line.scaled else values
    old = _value(before.objective, scaled if before.scaled else values)
    return old == _value(before.objective, scaled) == _value(line.objective, scaled)


def _is_the_soft_margin(found: Passage, instance: _Instance) -> bool:
    """At the least feasible slacks, which a minimiser takes since each one costs C > 0."""
    values = _values(replace(instance, norm=1 / instance.reference))
    numbers = {"n": len(instance.y), "lambda": sympy.Rational(instance.weight)}
    C, factor = (
        exact_value(formula.subs({s: numbers[s.name] for s in formula.free_symbols}))
        for formula in (found.relation.C, found.relation.factor)
    )
    soft: dict[str, Any] = {**values, "C": {(): C}, "xi": values[LOSS.name]}
    residuals = [tabulate(c.residual, c.letters, soft) for c in found.soft_margin.constraints]
    least = all(max(g[(i,)] for g in residuals) == 0 for i in range(len(instance.y)))
    J = _value(found.lines[-1].objective, values)
    return least and C > 0 and factor * _value(found.soft_margin.objective, soft) == J


def _is_the_hard_margin(found: Passage, instance: _Instance) -> bool:
    """With the wrong points relabelled and the least score scaled to 1, ½‖θ‖² is 1/(2γ²)."""
    margins = list(_values(instance)[GAMMA.name].values())
    y = tuple(
        label if margin > 0 else -label for label, margin in zip(instance.y, margins, strict=True)
    )
    least = min(map(abs, margins))
    values = _values(replace(instance, y=y, norm=1 / least))
    residuals = (tabulate(c.residual, c.letters, values) for c in found.hard_margin.constraints)
    return (
        max(g for table in residuals for g in table.values()) == 0
        and _value(found.widest, values) == min(values[GAMMA.name].values())
        and _value(found.hard_margin.objective, values) == 1 / (2 * least**2)
    )
