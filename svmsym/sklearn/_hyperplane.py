"""Reading f(x) = Σ c_i k(x_i, x) + b off a solution, for whichever problems have that form."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from svmsym.api.solution import Solution
from svmsym.ground.types import Array
from svmsym.numeric.compiled import compiled_dual
from svmsym.numeric.data import KernelVectors
from svmsym.numeric.emission import Emitted
from svmsym.numeric.feature_space import in_features
from svmsym.numeric.products import Products
from svmsym.symbolic.canonical import expand
from svmsym.symbolic.engine import derived
from svmsym.symbolic.factoring import tidy
from svmsym.symbolic.structure import on_samples, structure_of

_emitted = lru_cache(maxsize=128)(Emitted)


@dataclass(frozen=True)
class Hyperplane:
    """`coefficients` has one entry a training row. `slope` is None in a kernel's feature space."""

    coefficients: Array
    intercept: float
    slope: Array | None


Expansion = Hyperplane  # as the first release's pickles name it


def hyperplane_of(solution: Solution, unit: float) -> Hyperplane | None:
    """The decision function divided by `unit`, or None unless it is ⟨θ, x⟩ plus a constant."""
    found = structure_of(derived(solution.problem).record.lifted.problem)
    if found.plane is None or found.x is None:
        return None
    (slope, offset, excess), x = found.plane, found.x.name
    theta = solution._data.values[slope.name]
    implicit = isinstance(theta, KernelVectors)
    weights = theta if implicit else _combination(solution, slope.name)
    if x not in weights or (implicit and any(theta[name].any() for name in theta.keys() - {x})):
        return None
    products = Products(in_features(solution._data, found.scope)[0], found.scope)
    if excess:  # these parameters may make it 0
        sampled = expand(on_samples(tidy(excess), found.sample[0], training=True), found.scope)
        if Emitted(sampled).table(products, found.sample).any():
            return None
    intercept = float(_emitted(offset).table(products, ()))
    return Hyperplane(weights[x][0] / unit, intercept / unit, None if implicit else theta[0] / unit)


def _combination(solution: Solution, name: str) -> dict[str, Array]:
    """Stationarity's formula for a vector variable, as weights on the data."""
    data = solution._data
    assembly = compiled_dual(derived(solution.problem, data.values)).assemble(data)
    u = np.zeros(assembly.qp.size)
    for multiplier, start in assembly.offsets.items():
        if multiplier not in data.values:
            return {}
        values = np.ravel(data.values[multiplier])
        u[start : start + len(values)] = values
    own = (numbers for numbers in assembly.squares if numbers.square.variable.name == name)
    return next((assembly.weights(numbers, u) for numbers in own), {})
