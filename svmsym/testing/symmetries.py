"""Which changes of the data leave a problem's optimum alone, found from its statement.

A change is a symmetry if some change of the variables makes up for it, so that the objective and
every constraint keep their values. That is an identity between piecewise analytic functions, which
a few random instances decide: in exact rationals, or to 120 digits.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from fractions import Fraction
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np

from svmsym.checks.instances import Instance
from svmsym.checks.interpreter import Vector, tabulate
from svmsym.ground.types import Array
from svmsym.problem import Declaration, Problem
from svmsym.problem import tree as t
from svmsym.problem.positions import cuts, set_of
from svmsym.symbolic.kernel_form import features, main_space, sample_set
from svmsym.testing.case import taken
from svmsym.verification.domains import domains_of

Point: TypeAlias = dict[str, Any]  # every name's exact value, as an array in its declared shape
_TRIALS, _MOST_TRIED = 8, 512


def feature_space(problem: Problem) -> str | None:
    x = features(problem)
    return x.shape[-1] if x and len(set(x.shape)) > 1 else main_space(problem)


def along_features(problem: Problem, declarations: Any) -> list[Declaration]:
    space = feature_space(problem)
    return [d for d in declarations if d.shape[-1:] == (space,)]


def points_of(problem: Problem) -> list[Declaration]:
    """The data that a translation moves."""
    return [d for d in along_features(problem, problem.givens) if len(d.shape) > 1]


def is_ordered(problem: Problem, size: str) -> bool:
    """Whether the statement tells a set's members apart: by offset, position or comparison."""
    scope = problem.declarations
    conditions = (condition for declared in scope.values() for condition in declared.where)
    for part in (p for node in (*problem.expressions, *conditions) for p in t.walk(node)):
        if isinstance(part, t.Ref):
            axes = zip(part.indices, scope[part.name].shape, strict=False)
            if any(own == size and isinstance(i, t.Offset | t.Fixed) for i, own in axes):
                return True
        elif isinstance(part, t.Comparison | t.Delta):
            sides = [side for side in (part.left, part.right) if not isinstance(side, t.Number)]
            ranks = isinstance(part, t.Comparison) and part.relation not in ("==", "!=")
            places = any(isinstance(side, t.Offset | t.Fixed) for side in sides)
            if (ranks or places) and size in (set_of(side, scope) for side in sides):
                return True
    return any((size, True) in zip(d.shape, map(any, cuts(d)), strict=True) for d in scope.values())


def _can_move(data: list[Declaration]) -> bool:
    """Whether any numbers at all are of these data's types, in every coordinate."""
    return all(_is_free(d) and not any(cuts(d)[-1]) for d in data)


def _is_free(declared: Declaration) -> bool:
    return declared.kind in ("real", "vector") and not declared.bounds


def rotation(count: int, number: Any = float) -> Array:
    """Turns through the 3-4-5 triangle's angle in each neighbouring plane. On a line, a mirror."""
    matrix = np.eye(count, dtype=int) * number(-1 if count == 1 else 1)
    cosine, sine = number(3) / 5, number(4) / 5
    for k in range(count - 1):
        matrix[k : k + 2] = np.array([[cosine, -sine], [sine, cosine]]) @ matrix[k : k + 2]
    return matrix


def translation(count: int) -> Array:
    return np.resize([2, -1, 3], count)


@lru_cache(maxsize=128)
def has_rotation(problem: Problem) -> bool:
    def turned(point: Point) -> Point:
        matrix = rotation(int(point[feature_space(problem) or ""]), Fraction)
        moved = along_features(problem, (*problem.givens, *problem.variables))
        return {d.name: point[d.name] @ matrix for d in moved}

    free = _can_move(along_features(problem, problem.givens))
    return bool(points_of(problem)) and free and _is_symmetry(problem, turned)


@lru_cache(maxsize=128)
def has_label_swap(problem: Problem) -> bool:
    """Labels that index a set can always trade places. Signs need some variables negated."""
    y = problem.declarations.get("y")
    if y is None or y.role != "data" or y.kind != "sign":
        labels = y.size if y and y.kind == "index" else ""
        return labels not in ("", sample_set(problem)) and not is_ordered(problem, labels)
    names = [variable.name for variable in problem.variables]
    subsets = (c for k in range(len(names) + 1) for c in itertools.combinations(names, k))
    return any(
        _is_symmetry(problem, lambda point, c=chosen: {name: -point[name] for name in ("y", *c)})
        for chosen in itertools.islice(subsets, _MOST_TRIED)
    )


@lru_cache(maxsize=128)
def has_translation(problem: Problem) -> bool:
    """A vector may move with the data, and an offset may take up ⟨w, step⟩ for some vectors w."""
    vectors = along_features(problem, problem.variables)
    scalars = [v for v in problem.variables if v not in vectors and not v.is_vector]

    def options(offset: Declaration) -> list[tuple[int, list[Declaration]]]:
        fitting = [w for w in vectors if w.shape[:-1] in ((), offset.shape)]
        groups = [[w] for w in fitting] + [fitting] * (len(fitting) > 1)
        return [(0, []), *itertools.product((-1, 1), groups)]

    def moved(point: Point, carried: Any, shifts: Any) -> Point:
        step = translation(int(point[feature_space(problem) or ""])).astype(object)
        movers = [*points_of(problem), *itertools.compress(vectors, carried)]
        return {d.name: point[d.name] + step for d in movers} | {
            offset.name: point[offset.name] + sign * sum(point[w.name] @ step for w in group)
            for offset, (sign, group) in zip(scalars, shifts, strict=True)
        }

    scalars.sort(
        key=lambda v: -len(v.letters)
    )  # the last change fastest, and offsets are likeliest
    choices = itertools.product(
        itertools.product((0, 1), repeat=min(len(vectors), 8)),
        itertools.islice(itertools.product(*map(options, scalars)), _MOST_TRIED),
    )
    return (
        bool(points_of(problem))
        and _can_move(points_of(problem))
        and any(
            _is_symmetry(problem, lambda point, c=choice: moved(point, *c))
            for choice in itertools.islice(choices, _MOST_TRIED)
        )
    )


@lru_cache(maxsize=128)
def weights_of(problem: Problem) -> Declaration | None:
    """The data for which a weight of 2 is a row given twice."""
    samples = sample_set(problem) or ""
    if samples.isdigit() or any(d.kind == "index" and d.size == samples for d in problem.givens):
        return None
    if is_ordered(problem, samples) or not _points(problem):
        return None
    for weight in (d for d in problem.givens if not d.bounds):
        if weight.shape == (samples,) and weight.kind in ("positive", "nonnegative"):
            pairs = (_repeated(problem, point, weight) for point in _points(problem))
            if all(_same_sets(problem, *pair) for pair in pairs):
                return weight
    return None


def _repeated(problem: Problem, point: Point, weight: Declaration) -> tuple[Point, Point]:
    [size] = weight.shape
    times = np.resize([2, 1, 3], int(point[size]))
    rows = np.repeat(np.arange(len(times)), times)
    every = (*problem.givens, *problem.variables)
    longer = point | {d.name: taken(point[d.name], d, size, rows) for d in every}
    longer |= {size: np.array(Fraction(len(rows))), weight.name: np.full(len(rows), Fraction(1))}
    return point | {weight.name: times * Fraction(1)}, longer


def _same_sets(problem: Problem, first: Point, second: Point) -> bool:
    try:
        tables = list(zip(_signature(problem, first), _signature(problem, second), strict=True))
    except ZeroDivisionError:
        return False
    return all(
        all(a in other for a in one) and all(a in one for a in other) for one, other in tables
    )


def _is_symmetry(problem: Problem, change: Any) -> bool:
    try:
        return bool(_points(problem)) and all(
            _signature(problem, point) == _signature(problem, point | change(point))
            for point in _points(problem)
        )
    except ZeroDivisionError:
        return False


@lru_cache(maxsize=16)
def _points(problem: Problem) -> list[Point]:
    return list(itertools.islice(_random_points(problem), _TRIALS))


def _random_points(problem: Problem) -> Iterator[Point]:
    scope = problem.declarations
    for trial in range(4 * _TRIALS):
        instance = Instance(scope, trial, nodes=problem.expressions)
        values = {**instance.given, **instance.draw(v.name for v in problem.variables)}
        point = {}
        for name, entries in values.items():
            flat = [v.entries if isinstance(v, Vector) else v for v in entries.values()]
            shape = [int(values[size][()]) for size in scope[name].shape]
            point[name] = np.array(flat, dtype=object).reshape(shape)
        try:
            _signature(problem, point)
        except ZeroDivisionError:
            continue
        yield point


def _signature(problem: Problem, point: Point) -> list[list[Any]]:
    """The values of the objective, the constraints and the domains. An equality has no sign."""
    values = {}
    for name, value in point.items():
        array, is_vector = np.asarray(value, dtype=object), problem.declarations[name].is_vector
        entries = np.ndindex(array.shape[: array.ndim - is_vector])
        values[name] = {at: Vector(array[at]) if is_vector else array[at] for at in entries}
    conditions: list[tuple[t.Node, Any, bool]] = [
        (problem.objective, (), False),
        *((c.residual, c.letters, c.relation == "==") for c in problem.constraints),
        *((v.ref, v.letters, False) for v in problem.variables if not _is_free(v)),
        *((t.when(d.where, d.argument), d.letters, False) for d in domains_of(problem)),
    ]
    return [
        [value * value if equality else value for value in tabulate(node, letters, values).values()]
        for node, letters, equality in conditions
    ]
