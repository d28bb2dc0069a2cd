"""The vector e = Σᵢ uᵢpᵢ of a quadratic form, held by its coordinates.

Lifting holds e by its inner product with each point, as the dual needs. That is n equalities with n
terms each. In coordinates, e = Σᵢ uᵢpᵢ itself is quicker, and its price is Σⱼ βⱼpⱼ.
"""

from __future__ import annotations

from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.sparse.linalg import lsmr

from svmsym.ground.types import Array
from svmsym.kernels.precomputed import PsdData
from svmsym.numeric.data import Data
from svmsym.numeric.emission import Emitted
from svmsym.numeric.products import Products
from svmsym.numeric.spans import FAITHFUL, Span
from svmsym.problem import tree as t
from svmsym.problem.model import Problem
from svmsym.problem.primal import Constraint
from svmsym.symbolic.algebra import Scope
from svmsym.symbolic.canonical import expand
from svmsym.symbolic.engine import Derived


class FormVector(NamedTuple):
    """`constraint` is e == Σᵢ uᵢpᵢ, under the name of the β that it replaces."""

    constraint: Constraint
    points: str
    space: str
    value: Emitted

    def multipliers(self, price: Array, span: Span, known: Data | None) -> Array:
        """β, from that price. At an optimum it is a multiple of u, which `known` variables give."""
        products = known and Products(known, self.value.scope)
        guess = self.value.weights(products, ()) if products else {}
        if span.kernel:
            return np.asarray(span.vectors(price[None], guess)[self.points][0])
        points = span.points(self.points)
        beta = guess[self.points][0] if guess else np.zeros(points.shape[0])
        along = beta @ points
        beta = beta * (along @ price / (along @ along or np.inf))
        miss = price - beta @ points
        if np.linalg.norm(miss) > FAITHFUL * np.linalg.norm(price):
            beta += lsmr(points.T, miss, atol=1e-14, btol=1e-14)[0]
        return np.asarray(beta)


def form_vectors(found: Derived, data: Data) -> tuple[FormVector, ...]:
    return tuple(form for form in _every(found) if _is_quicker(form, found.record.scope, data))


def _is_quicker(form: FormVector, scope: Scope, data: Data) -> bool:
    """Under a kernel, the points must be all that their space is given, and u must not need one."""
    if any(
        scope[n].size in data.chosen_kernels and scope[n].role != "data"
        for n in t.names_in(form.constraint.right)
    ):
        return False
    if kernel := data.kernels.get(form.space):
        given = {d.name for d in scope.values() if d.is_vector_of(form.space) and d.role == "data"}
        return given & data.values.keys() == {form.points} and (
            kernel.positive_semidefinite or isinstance(kernel, PsdData)
        )
    return bool(data.sizes[form.space] <= data.values[form.points].shape[0])


@lru_cache(maxsize=128)
def _every(found: Derived) -> tuple[FormVector, ...]:
    lifted, scope, forms = found.record.lifted, found.record.scope, []
    values = {scope[d.name].ref: d.value for d in lifted.definitions if not d.letters}
    for own in lifted.problem.constraints:
        match own.left:
            case t.Dot(t.Ref() as vector, t.Ref(points, own.letters)) if vector in values:
                if own.relation == "==" and not own.where and scope[points].role == "data":
                    stated = replace(own, letters=(), left=vector, right=values[vector])
                    value = Emitted(expand(stated.right, scope))
                    forms.append(FormVector(stated, points, scope[points].size, value))
    return tuple(forms)


@lru_cache(maxsize=128)
def restated(lifted: Problem, forms: tuple[FormVector, ...]) -> Problem:
    if not forms:
        return lifted
    declarations, new = dict(lifted.declarations), {f.constraint.name: f for f in forms}
    for name, form in new.items():
        declarations[name] = replace(declarations[name], letters=(), kind="vector", size=form.space)
    constraints = tuple(new[c.name].constraint if c.name in new else c for c in lifted.constraints)
    return replace(lifted, declarations=declarations, constraints=constraints)
