"""The detector of outliers."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import OutlierMixin
from sklearn.utils.validation import _num_samples

from svmsym.ground.types import Array
from svmsym.model.libsvm_problems import libsvm_problem
from svmsym.numeric.decision import boundary_width
from svmsym.sklearn._base import BaseSVM
from svmsym.sklearn._documented import documented
from svmsym.sklearn._fitting import check_nu


@documented()
@dataclass(kw_only=True, eq=False, repr=False)
class OneClassSVM(OutlierMixin, BaseSVM):
    """`sklearn.svm.OneClassSVM`, with its parameters and attributes, solved to a verified optimum.

    It minimises ½‖θ‖² + Σ s·(ξ − νρ), where ξ is how far a row's score falls short of ρ, which is
    `offset_`. A point on the boundary is an inlier.
    """

    nu: float = 0.5

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        check_nu(self.nu)
        X, ones, weights = self._checked(X, np.ones(_num_samples(X)), sample_weight)
        samples = self._samples(libsvm_problem("one_class"), X, None, weights, {"nu": 0.5})
        self._solve_once(samples, X, np.arange(len(ones)))
        self.offset_ = -self.intercept_
        # On the boundary, the terms of a score are about 2ρ in all.
        slip = self._solutions[0]._summary.excess * len(ones)
        self._boundary = boundary_width(2 * np.abs(self.offset_), slip)
        return self

    def decision_function(self, X: Any) -> Array:
        """Negative for an outlier."""
        scores = self._scores(X)
        if not self._solutions:
            scores[(-self._boundary <= scores) & (scores < 0)] = 0
        return scores

    def score_samples(self, X: Any) -> Array:
        return self.decision_function(X) + self.offset_

    def predict(self, X: Any) -> Array:
        return np.where(self.decision_function(X) >= 0, 1, -1)
