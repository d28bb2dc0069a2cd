"""How the Lagrangian's slope in each vector variable combines the data's points."""

from __future__ import annotations

from functools import lru_cache

from svmsym.ground.types import Array
from svmsym.numeric.data import Data
from svmsym.numeric.emission import Emitted
from svmsym.numeric.products import Products
from svmsym.symbolic.algebra import Poly
from svmsym.symbolic.canonical import expand
from svmsym.symbolic.engine import Derived


def pulls(found: Derived, data: Data) -> dict[str, dict[str, Array]]:
    """From the scalar multipliers. An optimal vector is most often a multiple of its pull."""
    products = Products(data, found.record.scope)
    return {
        s.variable: emitted.weights(products, s.condition.letters)
        for s, emitted in zip(found.record.kkt.stationarity, _emitted(found), strict=True)
        if emitted.terms
    }


@lru_cache(maxsize=128)
def _emitted(found: Derived) -> list[Emitted]:
    scope, emitted = found.record.scope, []
    unknowns = found.record.lifted.problem.unknowns
    others = {d.name for d in unknowns if d.is_vector or d.role == "variable"}
    for stated in found.record.kkt.stationarity:
        slope = expand(stated.derivative, scope) if scope[stated.variable].is_vector else ()
        terms = (term for term in slope if others.isdisjoint(term[0].names()))
        emitted.append(Emitted(Poly(scope, terms, canonical=True)))
    return emitted
