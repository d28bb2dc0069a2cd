"""The working-set method's inner loops, compiled by numba. Importing this module imports numba."""

from __future__ import annotations

from typing import TypeAlias

import numpy as np

from svmsym.ground.compiling import compiled
from svmsym.ground.types import Array

Entries: TypeAlias = tuple[Array, Array, Array]  # a sparse matrix's rows, columns and values

SOLVED, UNFINISHED, UNBOUNDED = 0, 1, 2
FLAT = 2.0**-51  # curvature below this share of its terms is rounding error
_SNAP = 2.0**-50
_HUGE = 1e100


@compiled
def read_rows(matrix: tuple[Array, ...], rows: Array) -> None:
    """Make these rows of a `Hessian` known."""
    values, known, diagonal, table, points, scales = matrix
    for i in rows:
        if not known[i]:
            row, source, scale = values[i], table[points[i]], scales[i]
            for j in range(len(row)):
                row[j] = scale * scales[j] * source[points[j]]
            row[i], known[i] = diagonal[i], True


@compiled
def take_steps(
    matrix: tuple[Array, ...],
    gradient: Array,
    v: Array,
    lower: Array,
    upper: Array,
    starts: Array,
    linked: Array,
    circuits: Array,
    tolerance: float,
    limit: int,
    ray: Array,
) -> int:
    """Minimise exactly along the sparsest directions that keep the equalities, in place.

    Group k is the variables starts[k]:starts[k + 1]. A step either raises one variable and lowers
    another of its group, chosen by the second-order rule of Fan, Chen and Lin (2005), or moves one
    variable from each of the groups `linked` in the proportions of a row of `circuits`.
    """
    size, groups = len(v), len(starts) - 1
    hessian, known, diagonal = matrix[0], matrix[1], matrix[2]
    no_rise, no_fall = np.empty(size), np.empty(size)
    for i in range(size):
        no_rise[i] = 0.0 if v[i] < upper[i] else np.inf
        no_fall[i] = 0.0 if v[i] > lower[i] else np.inf
    least, most, gain = np.empty(groups), np.empty(groups), np.empty(size)
    riser, faller = np.empty(groups, np.int64), np.empty(groups, np.int64)
    moved, rate = np.empty(len(linked) + 2, np.int64), np.empty(len(linked) + 2)

    for _ in range(limit):
        worst, group, circuit = tolerance, -1, -1
        for k in range(groups):
            low, high, at_low, at_high = np.inf, -np.inf, 0, 0
            # Unsigned indices spare numba a test for negative ones.
            for m in range(np.uint64(starts[k]), np.uint64(starts[k + 1])):
                if gradient[m] + no_rise[m] < low:
                    low, at_low = gradient[m] + no_rise[m], int(np.int64(m))
                if gradient[m] - no_fall[m] > high:
                    high, at_high = gradient[m] - no_fall[m], int(np.int64(m))
            least[k], most[k], riser[k], faller[k] = low, high, at_low, at_high
            if high - low > worst:
                worst, group = high - low, k
        for c in range(len(circuits)):
            descent = 0.0
            for k in range(len(linked)):
                if circuits[c, k] != 0:
                    descent -= circuits[c, k] * (least if circuits[c, k] > 0 else most)[linked[k]]
            if descent > worst:
                worst, circuit = descent, c

        count = 0
        if circuit >= 0:
            for k in range(len(linked)):
                if circuits[circuit, k] != 0:
                    rate[count] = circuits[circuit, k]
                    moved[count] = (riser if rate[count] > 0 else faller)[linked[k]]
                    count += 1
        elif group >= 0:
            i, j, best = riser[group], faller[group], 0.0
            if not known[i]:
                moved[0] = i
                read_rows(matrix, moved[:1])
            row, own, low = hessian[i], diagonal[i], least[group]
            floor = FLAT * abs(own) + 1 / _HUGE
            for m in range(np.uint64(starts[group]), np.uint64(starts[group + 1])):
                rise = max(gradient[m] - no_fall[m] - low, 0.0)
                gain[m] = rise * rise / max(own + diagonal[m] - 2 * row[m], floor)
            for m in range(np.uint64(starts[group]), np.uint64(starts[group + 1])):
                if gain[m] > best and 1e3 * (gradient[m] - low) > worst:
                    best, j = gain[m], np.int64(m)
            moved[0], moved[1], rate[0], rate[1], count = i, j, 1.0, -1.0, 2
        else:
            return SOLVED

        slope, curvature, terms, room = 0.0, 0.0, 0.0, np.inf
        for a in range(count):
            i = moved[a]
            if not known[i]:
                read_rows(matrix, moved[:count])
            slope += rate[a] * gradient[i]
            room = min(room, ((upper[i] if rate[a] > 0 else lower[i]) - v[i]) / rate[a])
            for b in range(count):
                term = rate[a] * rate[b] * hessian[i, moved[b]]
                curvature += term
                terms += abs(term)
        step = min(room, -slope / max(curvature, FLAT * terms))
        if room == np.inf and (curvature <= FLAT * terms or step > _HUGE):
            for a in range(count):
                ray[moved[a]] = rate[a]
            return UNBOUNDED

        for a in range(count):
            i, move = moved[a], step * rate[a]
            bound = upper[i] if rate[a] > 0 else lower[i]
            arrives = abs(bound - v[i]) - abs(move) <= _SNAP * abs(move)
            v[i] = bound if arrives else min(max(v[i] + move, lower[i]), upper[i])
            no_rise[i] = 0.0 if v[i] < upper[i] else np.inf
            no_fall[i] = 0.0 if v[i] > lower[i] else np.inf
            row = hessian[i]
            for n in range(size):
                gradient[n] += move * row[n]
    return UNFINISHED


@compiled
def add_mixed(out: Array, gram: Array, left: Entries, right: Entries, weight: float) -> None:
    """out += weight·L·gram·Rᵀ, for sparse L and R."""
    variables, points, values = right
    for e in range(len(left[0])):
        target, source, factor = out[left[0][e]], gram[left[1][e]], weight * left[2][e]
        for f in range(len(values)):
            target[variables[f]] += factor * values[f] * source[points[f]]


@compiled
def add_rows(out: Array, store: Array, slots: Array, weights: Array, start: int, stop: int) -> None:
    """out[:, start:stop] += weights @ store[slots, start:stop], without copying the rows."""
    for k in range(len(out)):
        target, used = out[k, start:stop], np.flatnonzero(weights[k])
        fours = len(used) - len(used) % 4
        for r in range(0, fours, 4):  # several streams at once keep the memory bus busy
            w, s = weights[k][used[r : r + 4]], slots[used[r : r + 4]]
            a, b = store[s[0], start:stop], store[s[1], start:stop]
            c, d = store[s[2], start:stop], store[s[3], start:stop]
            wa, wb, wc, wd = w[0], w[1], w[2], w[3]
            for j in range(len(target)):
                target[j] += wa * a[j] + wb * b[j] + wc * c[j] + wd * d[j]
        for r in used[fours:]:
            a, wa = store[slots[r], start:stop], weights[k, r]
            for j in range(len(target)):
                target[j] += wa * a[j]
