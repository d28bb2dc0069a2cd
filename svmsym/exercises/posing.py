"""From a lecturer's arguments to an optimum that is proved in rational arithmetic."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
import sympy

from svmsym.api.solution import Solution
from svmsym.api.solving import solve
from svmsym.certificates import Certificate
from svmsym.errors import DataError
from svmsym.exercises import typed
from svmsym.ground.rationals import exact_value
from svmsym.ground.types import Array
from svmsym.ground.warning import quietly
from svmsym.kernels import CustomKernel, FeatureMap, Kernel, Linear, Polynomial, Precomputed
from svmsym.numeric.arguments import argument_name, gather
from svmsym.numeric.binding import bind, keywords
from svmsym.numeric.data import Data
from svmsym.problem import Problem
from svmsym.problem.lifting import lifted_unknowns
from svmsym.problem.records import Record
from svmsym.symbolic.engine import derived
from svmsym.symbolic.features import in_coordinates
from svmsym.symbolic.kernel_formula import coordinate

MOST_ROWS, MOST_UNKNOWNS = 50, 600
_NOT_EXACT = "an exercise needs an optimum in exact fractions, but"


class Posed(NamedTuple):
    """`solution` has the data and kernels as they were given.

    The certificate may be about their Gram matrix, or their images under a feature map.
    """

    record: Record
    solution: Solution
    certificate: Certificate

    @property
    def data(self) -> Data:
        return self.solution._data


def pose(problem: Problem, X: Any, y: Any, kernel: Any, others: Mapping[str, Any]) -> Posed:
    given = {}
    for name, value in gather(keywords(problem), X, y, others).items():
        own = problem.declarations.get(name)
        numeric = own and own.role != "size" and own.kind not in ("sign", "index")
        given[name] = _small(value, argument_name(name)) if numeric else value
    kernel, record = _typed_kernel(kernel), derived(problem, given).record
    data = bind(record, None, None, given, kernel)
    _require_small(problem, data)
    stand_ins, kernels = _stand_ins(problem, data)
    with quietly():  # binding has warned already, and the floats are only a start
        proved = solution = solve(problem, kernel=kernel, progress=False, **given)
        if stand_ins:
            proved = solve(problem, kernel=kernels, progress=False, **given | stand_ins)
    try:
        certificate = proved.certify()
    except DataError as error:
        raise DataError(f"{_NOT_EXACT} svmsym {error}") from None
    if certificate.kind != "exact" or certificate.shifts:
        reason = certificate.notes[-1] if certificate.shifts else f"{certificate.reason}."
        raise DataError(f"{_NOT_EXACT} {reason} Use solve, whose certify() bounds the optimum")
    return Posed(record, solution, certificate)


def _small(value: Any, argument: str) -> Any:
    shape = getattr(value, "shape", None) or typed.table(value, argument).shape
    if math.prod(shape) > 4 * MOST_ROWS**2:
        raise DataError(
            f"{argument} has the shape {shape}, and an exercise takes {MOST_ROWS} rows at most. "
            "Pass a few of them, or use solve"
        )
    return typed.fractions(value, argument)


def _require_small(problem: Problem, data: Data) -> None:
    for name, size in data.sizes.items():
        if size > MOST_ROWS + 1 or (size > MOST_ROWS and name not in data.kernels):
            raise DataError(
                f"{name} = {size}, and an exercise takes sizes up to {MOST_ROWS}. "
                "Pass fewer rows or features, or use solve"
            )
    count = sum(math.prod(data.sizes[size] for size in d.shape) for d in lifted_unknowns(problem))
    if count > MOST_UNKNOWNS:
        raise DataError(
            f"on this data the problem has {count} unknowns, and an exercise takes "
            f"{MOST_UNKNOWNS} at most. Pass fewer rows, or use solve"
        )


def _typed_kernel(kernel: Any) -> Any:
    if isinstance(kernel, Mapping):
        return {name: _typed_kernel(one) for name, one in kernel.items()}
    if not isinstance(kernel, Polynomial):
        return kernel
    constants: Any = {name: getattr(kernel, name) for name in ("gamma", "coef0")}
    constants = {name: typed.fraction(value, name) for name, value in constants.items()}
    return replace(kernel, **constants | dict(kernel.unrounded))


def _stand_ins(problem: Problem, data: Data) -> tuple[dict[str, Array], dict[str, Kernel]]:
    """Data and kernels that a certificate can take, for the kernels that it cannot."""
    tables: dict[str, Array] = {}
    kernels: dict[str, Kernel] = {}
    for space, kernel in data.chosen_kernels.items():
        members = [
            d.name for d in problem.givens if d.is_vector_of(space) and d.name in data.values
        ]
        kernels[members[0]] = kernel
        native = isinstance(kernel, Polynomial) and kernel.positive_semidefinite
        if native or kernel.name in ("precomputed", "list"):
            continue
        points = {name: rationals(data.unrounded(name)) for name in members}
        if isinstance(kernel, FeatureMap):
            images = {name: images_of(kernel, rows) for name, rows in points.items()}
            if all(entry.is_Rational for table in images.values() for entry in table.flat):
                for name, table in images.items():
                    shape = data.shape(problem.declarations[name].letters)
                    tables[name] = typed.fractions(table, name).reshape(*shape, -1)
                kernels[members[0]] = Linear()
                continue
        if len(members) > 1:
            raise DataError(f"{_NOT_EXACT} this kernel is exact only on one set of points")
        tables[members[0]] = _gram(kernel, points[members[0]])
        kernels[members[0]] = Precomputed()
    return tables, kernels


def rationals(table: Array) -> Array:
    return np.frompyfunc(lambda entry: sympy.Rational(exact_value(entry)), 1, 1)(table)


def at_points(formula: sympy.Expr, **points: Any) -> sympy.Expr:
    values = {coordinate(p, k): x for p, row in points.items() for k, x in enumerate(row, 1)}
    return sympy.expand(formula.xreplace(values))


def images_of(kernel: FeatureMap, rows: Array) -> Array:
    features = [in_coordinates(feature, rows.shape[1]) for feature in kernel.expressions]
    return np.array([[at_points(feature, x=row) for feature in features] for row in rows], object)


def _gram(kernel: Kernel, rows: Array) -> Array:
    if (formula := kernel.formula()) is not None:
        formula = in_coordinates(formula, rows.shape[1])
        values = np.array([[at_points(formula, x=x, z=z) for z in rows] for x in rows], object)
    else:
        values = _called(kernel, typed.fractions(rows, "X"))
    for (i, j), value in np.ndenumerate(values):
        if not isinstance(value, sympy.Rational | Fraction | int):
            raise DataError(
                f"{_NOT_EXACT} the kernel's value at rows {i} and {j} is {value!s:.40}, which is "
                "not known to be rational. Use a polynomial kernel, or round the Gram matrix and "
                "pass it with Precomputed()"
            )
    return typed.fractions(values, "the Gram matrix")


def _called(kernel: Kernel, rows: Array) -> Array:
    """A Python function is exact if it takes fractions to fractions."""
    assert isinstance(kernel, CustomKernel) and callable(kernel.f)
    try:
        return np.array(kernel.f(rows.copy(), rows.copy()), object).reshape(len(rows), len(rows))
    except Exception as error:
        raise DataError(
            f"{_NOT_EXACT} the kernel's function fails on fractions ({error}). "
            "Write it as a formula"
        ) from error
