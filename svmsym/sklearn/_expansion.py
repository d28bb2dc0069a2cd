"""Reading f(x) = Σ c_i k(x_i, x) + b off a solution, for whichever problems have that form."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from svmsym.api.solution import Solution
from svmsym.ground.memory import dense
from svmsym.ground.types import Array
from svmsym.numeric.compiled import compiled_dual
from svmsym.numeric.data import KernelVectors
from svmsym.numeric.decision import decision_values
from svmsym.problem import tree as t
from svmsym.symbolic.engine import derived
from svmsym.symbolic.kernel_form import features

_PROBES = 16


@dataclass(frozen=True)
class Expansion:
    """`coefficients` has one entry a training row. `slope` is None in a kernel's feature space."""

    coefficients: Array
    intercept: float
    slope: Array | None


def expansion_of(solution: Solution) -> Expansion | None:
    """The derivation gives c. None unless the decision function is ⟨θ, x⟩ plus a constant."""
    problem, data, x = solution.problem, solution._data, features(solution.problem)
    named = t.names_in(problem.decision or t.ZERO)
    vectors = [d for d in problem.variables if d.is_vector and d.name in named]
    if x is None or len(vectors) != 1 or vectors[0].letters or len(problem.inputs) != 1:
        return None
    name, points = vectors[0].name, data.values[x.name]
    theta = data.values[name]
    in_features = isinstance(theta, KernelVectors)
    weights = theta if in_features else _combination(solution, name)
    if x.name not in weights:
        return None

    probes = points[:: 1 + points.shape[0] // _PROBES]
    rest = decision_values(problem, data.with_values({name: 0 * theta}), probes, {})
    coefficients = weights[x.name]
    if in_features:
        product = solution.kernel.expand(probes, points, coefficients)[0]
        size = np.abs(coefficients).sum() * np.abs(solution.kernel.diagonal(points)).max()
    else:
        product, size = dense(probes @ theta[0]), np.max(abs(probes) @ np.abs(theta[0]))
    scores = solution.decision_function(probes)
    if scores.ndim != 1 or np.abs(scores - product - rest[0]).max() > 1e-9 * (size + abs(rest[0])):
        return None
    return Expansion(coefficients[0], float(rest[0]), None if in_features else theta[0])


def _combination(solution: Solution, name: str) -> dict[str, Array]:
    """Stationarity's formula for a vector variable, as weights on the data."""
    data = solution._data
    assembly = compiled_dual(derived(solution.problem)).assemble(data)
    u = np.zeros(assembly.qp.size)
    for multiplier, start in assembly.offsets.items():
        if multiplier not in data.values:
            return {}
        values = np.ravel(data.values[multiplier])
        u[start : start + len(values)] = values
    own = (numbers for numbers in assembly.squares if numbers.square.variable.name == name)
    return next((assembly.weights(numbers, u) for numbers in own), {})
