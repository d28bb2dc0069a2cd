"""From values that nearly meet some convex conditions to values that provably do.

A linear programme, in units of the worst violation, finds a short step that meets the linearised
conditions and leaves room in every inequality that can have any. What rounding leaves of the
equalities is far less than that room, so they can then be solved exactly.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from flint import arb
from scipy import linalg, sparse
from scipy.optimize import linprog

from svmsym.certificates.checking.spaces import ZERO, Real, has_balls, rational
from svmsym.certificates.checking.tight import MOST_TOGETHER, Tight, peeled
from svmsym.certificates.search.active_set import Values
from svmsym.certificates.search.linear import Budget, solve

Key: TypeAlias = tuple[int, Any]  # a value's number, and a vector's entry or None
Gradient: TypeAlias = dict[Key, Real]
_ROUNDS = 8
_ROOM, _NEAR, _LONGEST_SCALING = 1e-3, 1e6, 1e4  # in units of the worst violation


class Condition(NamedTuple):
    """`value` must be at most 0, or 0, or for "~" only much nearer to 0 than the room is wide.
    For "last" it must be 0, by a change made after all the others.

    `size` is that of its coefficients. A value that it defines is stored as `tight`.
    """

    label: Hashable
    value: Real
    relation: str
    gradient: Callable[[], Gradient]
    size: float = 1.0
    is_linear: bool = True
    tight: Tight | None = None


def repaired(
    values: Values,
    conditions_at: Callable[[Values], list[Condition]],
    is_accepted: Callable[[Values], bool],
    cheap: Collection[int],
    budget: Budget,
) -> Values | None:
    """`cheap` are the values that can make room without bending anything."""
    held: set[Hashable] = set()
    conditions = conditions_at(values)
    for _ in range(_ROUNDS):
        found = _stepped(values, [c for c in conditions if c.relation != "last"], held, cheap)
        if found is None:
            return None
        values, pinned = found
        conditions = conditions_at(values)
        equalities = [c for c in conditions if c.relation == "==" or c.label in pinned]
        candidate = _with_equalities(values, equalities, budget)
        if candidate is not None and any(c.relation == "last" for c in conditions):
            last = [c for c in conditions_at(candidate) if c.relation == "last"]
            candidate = _with_equalities(candidate, last, budget)
        if candidate is not None and is_accepted(candidate):
            return candidate
        # A weight that is now exactly 0 brings new conditions.
        if candidate is not None and not any(isinstance(value, Tight) for value in candidate):
            values, conditions = candidate, conditions_at(candidate)
    return None


def _moved(values: Values, steps: Iterable[tuple[Key, Real]]) -> Values:
    values = [list(value) if isinstance(value, list) else value for value in values]
    for (number, k), step in steps:
        if k is None:
            values[number] += step
        else:
            values[number][k] += step
    return values


def _stepped(
    values: Values, conditions: list[Condition], held: set[Hashable], cheap: Collection[int]
) -> tuple[Values, set[Hashable]] | None:
    """The values after one step, and the linear inequalities that have no room."""
    floats = [np.array(value, float) for value in values]
    largest = max((np.abs(value).max(initial=0) for value in floats), default=0) or 1
    levels = np.array([float(c.value) / c.size for c in conditions])
    is_equal = np.array([c.relation != "<=" for c in conditions], bool)
    unit = np.where(is_equal, np.abs(levels), levels).max(initial=largest * 2.0**-80)
    if not np.isfinite(unit):
        return None
    is_near = is_equal | (levels > -_NEAR * unit)
    held.update(c.label for c, near in zip(conditions, is_near, strict=True) if near)
    rows = [k for k, c in enumerate(conditions) if c.label in held]
    near = [conditions[k] for k in rows]
    keys, jacobian = _jacobian(near)
    if not keys or not np.isfinite(jacobian.data).all():
        return values, set()
    # A value at 0 is on a bound or at a corner, so it is the last that should move.
    is_small = [not np.abs(value).max(initial=0) > 1e-6 * largest for value in floats]
    is_exact = np.array([c.is_linear and not isinstance(c.value, arb) for c in near])
    for owners, basis, longest in _bases(keys, floats):
        costs = np.array([0.01 if v in cheap else 30 if is_small[v] else 1 for v in owners])
        with np.errstate(over="ignore"):
            targets = np.minimum(-levels[rows] / unit, 1e12)
        found = _step(jacobian @ basis, targets, is_equal[rows], is_exact, costs, longest)
        if found:
            steps = zip(keys, (basis @ found[0] * unit).tolist(), strict=True)
            pinned = {near[k].label for k in np.flatnonzero(found[1] & is_exact)}
            return _moved(values, ((key, rational(x)) for key, x in steps if x)), pinned
    return None


def _jacobian(conditions: list[Condition]) -> tuple[list[Key], Any]:
    columns: dict[Key, int] = {}
    places, entries = [np.zeros(0, int)], [np.zeros(0)]
    for condition in conditions:
        gradient = condition.gradient()
        places.append(np.array([columns.setdefault(key, len(columns)) for key in gradient], int))
        entries.append(np.array(list(map(float, gradient.values()))) / condition.size)
    table = np.concatenate(entries), np.concatenate(places), np.cumsum(list(map(len, places)))
    return list(columns), sparse.csr_array(table, shape=(len(conditions), len(columns)))


def _bases(keys: list[Key], floats: list[Any]) -> Iterable[tuple[list[int], Any, float | None]]:
    """Scaling each vector often suffices, and keeps the programme sparse. Then anything goes."""
    owners = [number for number, _ in keys]
    if any(k is not None for _, k in keys):
        distinct, columns = np.unique(owners, return_inverse=True)
        entries = [1 if k is None else floats[number][k] for number, k in keys]
        basis = sparse.csr_array((entries, (np.arange(len(keys)), columns)), dtype=float)
        yield distinct.tolist(), basis, _LONGEST_SCALING
    yield owners, sparse.eye_array(len(keys), format="csr"), None


def _step(
    jacobian: Any, targets: Any, is_equal: Any, is_exact: Any, costs: Any, longest: float | None
) -> tuple[Any, Any] | None:
    """A step d with jacobian·d + room ≤ targets, and the inequalities that are left no room."""
    norms = abs(jacobian).max(axis=0).toarray().ravel()
    norms[norms < 1e-200] = np.inf
    scaled, count = jacobian @ sparse.diags_array(1 / norms), len(norms)
    rooms = sparse.eye_array(len(targets), format="csc")[:, np.flatnonzero(~is_equal)]
    matrix = sparse.hstack([scaled, -scaled, rooms], format="csr")
    # An exact linear inequality can do without room, and the others cannot.
    found = linprog(
        np.concatenate([costs, costs, np.where(is_exact, -1e4, -1e7)[~is_equal]]),
        matrix[np.flatnonzero(~is_equal)],
        targets[~is_equal],
        matrix[np.flatnonzero(is_equal)],
        targets[is_equal],
        [(0, longest)] * (2 * count) + [(0, _ROOM)] * rooms.shape[1],
        options={"maxiter": 20 * sum(matrix.shape)},
    )
    if not found.success:
        return None
    up, down, room = np.split(found.x, [count, 2 * count])
    return (up - down) / norms, ~is_equal & (rooms @ room < _ROOM / 100)


def _with_equalities(values: Values, equalities: list[Condition], budget: Budget) -> Values | None:
    """Rational ones are solved, and an irrational one is left to define a value."""
    gradients = {k: {x: c for x, c in e.gradient().items() if c} for k, e in enumerate(equalities)}
    irrational = {k for k, g in gradients.items() if has_balls([equalities[k].value, *g.values()])}
    defining: dict[int, int] = {}
    if irrational:
        unnamed = {k for k, equality in enumerate(equalities) if equality.tight is None}
        barred = {key for k in unnamed for key in gradients[k]}
        scalars = {
            k: {key[0]: c for key, c in gradient.items() if key[1] is None and key not in barred}
            for k, gradient in gradients.items()
            if k not in unnamed
        }
        defining = _defined_values(scalars, irrational, values)
        if irrational - defining.keys():
            return None
    equations = [g | {None: equalities[k].value} for k, g in gradients.items() if k not in defining]
    steps = solve(equations, lambda _: ZERO, budget)
    if steps is None:
        return None
    values = _moved(values, steps.items())
    for k, number in defining.items():
        values[number] = equalities[k].tight
    return values


def _defined_values(
    equations: dict[int, dict[int, Real]], irrational: set[int], values: Values
) -> dict[int, int]:
    """A value for each irrational equation to define, and for each that holds such a value."""
    last = peeled(equations)
    core = sorted(equations.keys() - last.keys())
    found = _basis({k: equations[k] for k in core}, values) if irrational & set(core) else {}
    defined = set(found.values())
    for k, number in reversed(last.items()):
        if k in irrational or not defined.isdisjoint(equations[k]):
            found[k] = number
            defined.add(number)
    return found


def _basis(equations: dict[int, dict[int, Real]], values: Values) -> dict[int, int]:
    """As many values as equations, which those determine well, and which are far from 0."""
    columns: dict[int, Any] = defaultdict(lambda: np.zeros(len(equations)))
    for row, equation in enumerate(equations.values() if len(equations) <= MOST_TOGETHER else ()):
        for number, c in equation.items():
            columns[number][row] = float(c)
    if len(columns) < len(equations):
        return {}
    sizes = np.array([abs(float(values[number])) for number in columns])
    table = np.array(list(columns.values())).T * (sizes + 1e-9 * sizes.max() + 1e-100)
    order = linalg.qr(table, mode="r", pivoting=True)[1]
    return dict(zip(equations, np.array(list(columns))[order].tolist(), strict=False))
