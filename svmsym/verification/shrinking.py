"""Mending the dual's equalities without forming those in which multipliers weight a large table.

Take Σ_i α_i x_ik = β_k − β*_k with β_k + β*_k = λ. Shrinking α a little leaves every β_k and β*_k
some room. α then mends the few equalities that hold nothing else, and the others go to the rest.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from svmsym.ground.precision import EPSILON
from svmsym.numeric.data import spread
from svmsym.problem import tree as t
from svmsym.problem.primal import Declaration, space_of
from svmsym.verification.equalities import Equalities, Form, terms_of
from svmsym.verification.estimates import magnitude
from svmsym.verification.evaluation import Evaluator
from svmsym.verification.interior import inside


def by_shrinking(
    evaluator: Evaluator,
    unknowns: Sequence[Declaration],
    forms: Sequence[Form],
    limits: Sequence[Form],
    most: float,
) -> Evaluator | None:
    """As `inside`, or None if that would take shrinking by more than `most`."""
    if evaluator.exact or not evaluator.has_tables:
        return None
    forms, data = [form for form in forms if np.any(form.wanted)], evaluator.data
    names = tuple(d.name for d in unknowns)
    terms = [term for form in forms for term in terms_of(form.tree, evaluator.scope, names)[0]]
    tables = [(term, found[0]) for term in terms if (found := evaluator.table_in(term.weight))]
    shapes = [data.shape(t.free_letters(table)) for _, table in tables]
    if most < 1 and all(min(shape) <= 64 and max(shape) <= 5000 for shape in shapes):
        return None  # the least move is soon found
    on_tables = {term.unknown.name for term, _ in tables}
    heavy, light = ([d for d in unknowns if (d.name in on_tables) == own] for own in (True, False))
    if not (heavy and light) or any(space_of(form.tree, evaluator.scope) for form in forms):
        return None
    if any(d.name in t.names_in(limit.tree) for d in light for limit in limits):
        return None
    (rows, columns, slopes, miss), families, values, *_ = Equalities(evaluator, light, forms).system
    shared = np.bincount(rows, minlength=len(miss.value)) > 0
    mass = np.bincount(rows, magnitude(slopes.value * values[columns]), len(shared))
    misses = abs(miss).upper
    share = 8 * np.max(misses / np.maximum(mass, mass.mean()), where=shared, initial=8 * EPSILON)
    first, second = [], []
    for form, family in zip(forms, families, strict=True):
        shape = (*data.shape(form.letters), 1)
        wanted = spread(np.asarray(form.wanted), shape)
        later = np.zeros(len(wanted), bool)
        later[wanted] = shared[family]
        first.append(form._replace(wanted=(wanted & ~later).reshape(shape)))
        second.append(form._replace(wanted=later.reshape(shape)))
    for own in np.minimum((share, 30 * share), 1):
        if not own <= most:
            break
        shrunk = evaluator.at({d.name: (1 - own) * data.values[d.name] for d in heavy})
        # No light multiplier is in the first equalities or the limits, so those go on holding.
        moved = inside(shrunk, heavy, first, limits=limits)
        if moved := moved and inside(moved, light, second):
            return moved
    return None
