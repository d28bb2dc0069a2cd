"""The solution that users hold."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from svmsym.api.claims import claims_report
from svmsym.api.overview import overview
from svmsym.api.sensitivity import sensitivity
from svmsym.api.stored import Summary, model_from_json, model_to_json, write_model
from svmsym.errors import AccuracyWarning, DataError, NoSuchValue
from svmsym.ground.arrays import relative_tolerance
from svmsym.ground.types import Array
from svmsym.ground.warning import warn
from svmsym.kernels import FeatureMap, Linear
from svmsym.kernels.listed import KernelList
from svmsym.numeric.binding import bind, by_name, kernels_by_name, keywords
from svmsym.numeric.data import Data, KernelVectors
from svmsym.numeric.decision import decision_values, predictions
from svmsym.numeric.implied import filled_in, implied_by
from svmsym.numeric.indices import counted
from svmsym.numeric.values import parameters, shown
from svmsym.printing import always_prints
from svmsym.problem import Declaration, Problem
from svmsym.problem.lifting import lifted_unknowns
from svmsym.render.document import Document
from svmsym.render.notebook import Displayed
from svmsym.report import Report
from svmsym.symbolic.engine import derived
from svmsym.symbolic.kernel_form import main_space

if TYPE_CHECKING:
    from svmsym.certificates import Certificate


@always_prints
class Solution(Mapping[str, Any], Displayed):
    """An optimum, as a mapping from each variable's and multiplier's name to its value.

    Get one from `svmsym.solve` or `svmsym.load`. A loaded one predicts as the saved one did, but
    holds only the training rows that its decision function needs.
    """

    def __init__(
        self, problem: Problem, data: Data, summary: Summary, report: Report | None = None
    ) -> None:
        self.problem, self._data, self._summary, self._report = problem, data, summary, report

    @property
    def objective(self) -> float:
        """The primal's objective, as the problem writes it."""
        return self._summary.objective

    @property
    def gap(self) -> float:
        """The relative duality gap, recomputed from the primal and widened by its rounding."""
        return self._summary.gap

    @property
    def margin(self) -> float | None:
        """The least y·f(x)/‖θ‖ over the training data, or None for other than a two-class model."""
        return self._summary.margin

    @property
    def support(self) -> Array:
        """The support vectors' row numbers from 0, ascending."""
        return self._summary.support.copy()

    @property
    def verified(self) -> bool:
        """Whether every optimality condition held to the solve's tolerance."""
        return self._summary.verified

    @property
    def notes(self) -> tuple[str, ...]:
        """What a user should know, such as that the offset is not unique."""
        return self._summary.notes

    @property
    def method(self) -> str:
        return self._summary.method

    @property
    def kernel(self) -> Any:
        """The kernel on the space of x, or the list of them, as it was given."""
        kernel = self._data.kernels.get(main_space(self.problem) or "", Linear())
        return list(kernel.kernels) if isinstance(kernel, KernelList) else kernel

    @property
    def classes(self) -> Array | None:
        """The labels of y, sorted. Of two, the second is the positive class."""
        y = self.problem.declarations.get("y")
        labels = self._data.labels.get(y.size or "y") if y else None
        return None if labels is None else labels.copy()

    @property
    def parameters(self) -> dict[str, Any]:
        """The value of each parameter, defaults included."""
        return parameters(self.problem, self._data)

    @cached_property
    def _unknowns(self) -> dict[str, Declaration]:
        return {declared.name: declared for declared in lifted_unknowns(self.problem)}

    def __iter__(self) -> Iterator[str]:
        values = self._data.values
        return (name for name in self._unknowns if not isinstance(values[name], KernelVectors))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __contains__(self, name: Any) -> bool:
        """A vector under a kernel is never listed, so that `dict(s)` stays a valid candidate."""
        listed = not isinstance(self._data.values.get(name), KernelVectors)
        return listed and super().__contains__(name)

    def __getitem__(self, name: str) -> Any:
        name = "lambda" if name == "lambda_" else name
        if name not in self._unknowns:
            return self._merged(name)
        value, declared = self._data.values[name], self._unknowns[name]
        if isinstance(value, KernelVectors):
            value = self._in_features(value, declared)
        return shown(value, declared, self._data)

    def _in_features(self, vectors: KernelVectors, declared: Declaration) -> Array:
        """Only a FeatureMap says which coordinates its feature space has."""
        kernel = self._data.kernels.get(declared.size)
        if not isinstance(kernel, FeatureMap):
            raise NoSuchValue(
                f"{declared.name} lives in the kernel's feature space: use the multipliers or "
                "decision_function, or solve with a FeatureMap"
            )
        if vectors.coordinates is not None:
            return np.asarray(vectors.coordinates, dtype=float)
        return np.sum([kernel.combined(self._data.values[n], w) for n, w in vectors.items()], 0)

    def _merged(self, name: str) -> Any:
        """A multiplier that the printed dual has in place of the primal's own, as u = α − α*."""
        found = derived(self.problem, self._data.values)
        if any(step.introduced and step.introduced.name == name for step in found.record.steps):
            point = filled_in(self._data, implied_by(found).merged)
            if name in point.values:
                return shown(point.values[name], found.record.scope[name], point)
        raise NoSuchValue(f"the solution has no {name!r}: it has {', '.join(self)}")

    __eq__, __hash__ = object.__eq__, object.__hash__

    def decision_function(self, X: Any = None, **data: Any) -> Array:
        """The problem's `decision` at each row of X. Other data of the new samples are keywords."""
        return decision_values(self.problem, self._data, X, data, self._summary.excess)

    def predict(self, X: Any = None, **data: Any) -> Array:
        """The training labels for a classifier, values for a regression, and ±1 with no y."""
        return predictions(self.problem, self._data, self.decision_function(X, **data))

    def verify(
        self, X: Any = None, y: Any = None, *, tolerance: float | None = None, **data: Any
    ) -> Report:
        """Check the optimality conditions. A loaded solution needs its training data passed in."""
        if self._report is not None and X is None and y is None and tolerance is None and not data:
            return self._report
        tolerance = self._summary.tolerance if tolerance is None else relative_tolerance(tolerance)
        point = self._with_training_data(X, y, data)
        return claims_report(self.problem, self._data, self._summary, point, tolerance)

    def certify(self, X: Any = None, y: Any = None, **data: Any) -> Certificate:
        """Prove optimality in exact or ball arithmetic. A loaded solution needs its data passed."""
        from svmsym.certificates.proving import certify

        return certify(self.problem, self._with_training_data(X, y, data))

    def sensitivity(self, name: str, X: Any = None, y: Any = None, **data: Any) -> Any:
        """The optimum's derivative in a parameter. A loaded solution needs its data passed.

        It is a float with `left`, `right` and `kink`, or an array for an array. A kink also warns.
        """
        if not self.verified:
            warn("the solution is not verified, so nor is its sensitivity", AccuracyWarning)
        return sensitivity(self.problem, self._with_training_data(X, y, data), name)

    def _with_training_data(self, X: Any, y: Any, others: Mapping[str, Any]) -> Data:
        if X is None and y is None and not others:
            if self._report is None and any(d.role == "data" for d in self.problem.givens):
                raise DataError(
                    "a loaded solution does not hold its training data: pass it, as in verify(X, y)"
                )
            return self._data
        named = kernels_by_name(self.problem, self._data.kernels)
        kernels = {name: kernel for name, kernel in named.items() if name in self._data.values}
        given = self.parameters
        for name in given.keys() & self._data.exact.keys():
            given[name] = self._data.unrounded(name).reshape(np.shape(given[name]))
        given |= by_name(others, keywords(self.problem), "data or parameter")
        sets = self._data.labels.keys() & self._data.sizes.keys()
        earlier = {size: span for size in sets if (span := counted(self._data.labels[size]))}
        bound = bind(derived(self.problem, given).record, X, y, given, kernels, earlier)
        for size, count in bound.sizes.items():
            if self._data.sizes.get(size, count) != count:
                raise DataError(
                    f"this data has {size} = {count}, but the solution's had {size} = "
                    f"{self._data.sizes[size]}"
                )
        return bound.with_values({name: self._data.values[name] for name in self._unknowns})

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write versioned JSON, atomically, for `svmsym.load`."""
        write_model(path, self._to_json())

    def _to_json(self) -> dict[str, Any]:
        return model_to_json(self.problem, self._data, self._summary)

    @staticmethod
    def _from_json(stored: Any, source: str) -> Solution:
        return Solution(*model_from_json(stored, source))

    def _document(self) -> Document:
        return overview(self.problem.title, self._summary, {**self.parameters, **self})

    def __repr__(self) -> str:
        verdict = "verified" if self.verified else "NOT verified"
        return (
            f"<Solution of {self.problem.title}: objective {self.objective:.10g}, gap "
            f"{self.gap:.1e}, "
            f"{len(self._summary.support)} support vectors, {verdict}>"
        )
