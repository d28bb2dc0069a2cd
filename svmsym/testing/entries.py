"""Entries of a declared type, and their repair where the types alone leave a problem no point."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from hypothesis import strategies as st

from svmsym.errors import DataError
from svmsym.ground.types import Array
from svmsym.ground.warning import quietly
from svmsym.numeric.binding import argument_name, bind
from svmsym.numeric.data import Data
from svmsym.numeric.parts import short_shape, trimmed
from svmsym.problem import Declaration, Problem
from svmsym.problem import tree as t
from svmsym.symbolic.engine import derived
from svmsym.testing.case import Case, arrays_of, changed
from svmsym.testing.strategies import array, integers, rounded
from svmsym.verification.evaluation import Evaluator

_FACTORS = (1, 10, 0.3, 3, 0.1, 30)  # of a parameter's default
_ENTRIES = {"positive": (1, 2, 0.5, 3), "nonnegative": (1, 2, 0, 0.5, 3)}
_SHARES = (0.5, 0.25, 0.75, 0.1, 0.9)  # of the way across an interval


def drawn(draw: st.DrawFn, declared: Declaration, sizes: Mapping[str, int]) -> Any:
    shape = short_shape(declared, sizes)
    if declared.kind in ("sign", "index"):
        labels = [-1.0, 1.0] if declared.kind == "sign" else list(range(sizes[declared.size]))
        count = math.prod(shape)
        every = [*labels, *array(draw, labels, max(count - len(labels), 0))]
        value = np.reshape(draw(st.permutations(every))[:count], shape)
        if declared.kind == "index" and value.all():
            value.flat[draw(st.sampled_from(range(count)))] = 0  # shows where they count from
    elif bounds := declared.bounds:
        ends = (0,) * (not bounds.open_below) + (1,) * (not bounds.open_above)
        value = within(declared, array(draw, _SHARES + ends, *shape))
    elif declared.kind == "psd":
        # Halves multiply exactly, so that rounding cannot spoil a singular matrix.
        rank = draw(st.sampled_from([shape[-1], max(shape[-1] - 1, 1)]))
        factor = integers(draw, 2, *shape[:-1], rank) / 2 + np.eye(shape[-1], rank)
        value = factor @ factor.swapaxes(-1, -2)
    elif declared.default and not shape:
        factors = _FACTORS + (0,) * (declared.kind != "positive")
        value = rounded(float(declared.default) * array(draw, factors), 3)
    elif declared.kind in _ENTRIES:
        value = array(draw, _ENTRIES[declared.kind], *shape).astype(float)
        if shape:
            value.flat[0] = value.flat[0] or 1  # a problem may divide by their sum
    else:
        value = integers(draw, 15, *shape) / 10
    return value if shape else np.asarray(value).item()


def within(declared: Declaration, share: Any, otherwise: float = 0) -> Any:
    """So far across its interval, of which an endless one gives a length of 4."""
    if not (bounds := declared.bounds):
        return otherwise
    low = float(bounds.low if math.isfinite(bounds.low) else min(bounds.high, 2) - 4)
    high = float(bounds.high) if math.isfinite(bounds.high) else low + 4
    return np.clip(rounded(low + share * (high - low), 12), low, high)


def repaired(problem: Problem, case: Case, pinned: set[str]) -> Iterator[Case]:
    """The case, and then others that are likelier to have an optimum, if each function's data is
    inside its domain."""
    free = {
        key: values
        for key, declared, values in arrays_of(problem, case)
        if key not in pinned and not declared.bounds
        if declared.kind in ("real", "vector", *_ENTRIES)
    }
    positive = {key: np.round(np.abs(values) + 0.1, 10) for key, values in free.items()}
    fractions = {key: rounded(a / (a + 1), 2).clip(0.01, 0.99) for key, a in positive.items()}
    great = {key: np.round(values + 1, 10) for key, values in positive.items()}
    for change in ({}, positive, fractions, great):
        attempt = changed(case, {key: a if a.ndim else a.item() for key, a in change.items()})
        params = dict(attempt.params)
        kernel = params.pop("kernel", None)
        try:
            with quietly():
                data = bind(derived(problem).record, attempt.X, attempt.y, params, kernel)
        except DataError:
            continue
        yield attempt
        if kernel is None and (sides := _planted(problem, data, set(free))):
            yield changed(attempt, sides)


def _planted(problem: Problem, data: Data, free: set[str]) -> dict[str, Any]:
    """For each datum that is a constraint's whole side, the value at which one point meets it."""
    point = {
        v.name: _shares(short_shape(replace(v, trimmed=()), data.sizes)) for v in problem.variables
    }
    for vector in (v for v in problem.variables if v.is_vector):
        point[vector.name] = point[vector.name].reshape(-1, data.sizes[vector.size])
    evaluator = Evaluator(replace(data, values={**data.values, **point}), problem.declarations)
    found = {}
    for constraint in problem.constraints:
        for own, other in (constraint.left, constraint.right), (constraint.right, constraint.left):
            if not isinstance(own, t.Ref) or (key := argument_name(own.name)) not in free:
                continue
            declared = problem.declarations[own.name]
            if own.indices == constraint.letters and not declared.is_vector:
                with np.errstate(all="ignore"):
                    table = evaluator.table(t.when(constraint.where, other), constraint.letters)
                value = trimmed(
                    np.broadcast_to(table.value, data.shape(declared.letters)), declared
                )
                found[key] = np.array(value, dtype=float) if value.ndim else float(value)
    return found


def _shares(shape: tuple[int, ...]) -> Array:
    """Positive, unequal, and in so few bits that they add up to exactly 1."""
    count = math.prod(shape)
    whole = 2 ** (count.bit_length() + 3)
    steps = np.r_[0, np.cumsum(np.resize([2, 1, 3], count))]
    return np.diff(np.round(whole * steps / steps[-1])).reshape(shape) / whole
