"""The kernel classifiers."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets

from svmsym.api.solution import Solution
from svmsym.errors import DataError
from svmsym.ground.labels import chosen, coded, positions
from svmsym.ground.types import Array, Points
from svmsym.ground.warning import warn
from svmsym.model.libsvm_problems import libsvm_problem
from svmsym.model.samples import Samples, classifies
from svmsym.problem import Problem, find_problem
from svmsym.sklearn._base import AnyProblem, BaseSVM
from svmsym.sklearn._documented import documented
from svmsym.sklearn._fitting import check_nu, classes_with_weight


@dataclass(kw_only=True, eq=False, repr=False)
class _Classifier(ClassifierMixin, BaseSVM):
    probability: bool = False
    class_weight: Mapping[Any, float] | str | None = None
    decision_function_shape: str = "ovr"
    break_ties: bool = False
    random_state: Any = None

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """A class whose rows all have weight 0 is left out, as if those rows were absent."""
        self._check_parameters()
        X, y, weights = self._checked(X, y, sample_weight)
        check_classification_targets(y)
        classes, members = coded(y)
        by_class = compute_class_weight(self.class_weight, classes=classes, y=y)
        factors = self._applied(by_class)[members]
        present = classes_with_weight(members, weights * factors)
        kept = np.flatnonzero(present[members])
        self.classes_, self.class_weight_ = classes[present], by_class[present]
        self._members = positions(y[kept], self.classes_)
        self._solve(self._statement(X, y, weights, factors, kept), X, kept)
        counts = np.bincount(self._members[self._support], minlength=len(self.classes_))
        self.n_support_ = counts.astype(np.int32)
        return self

    def _applied(self, by_class: Array) -> Array:
        return by_class

    def _statement(
        self, X: Points, y: Array, weights: Array, factors: Array, kept: Array
    ) -> Samples:
        """The problem with its data. `factors` has each row's class weight."""
        raise NotImplementedError

    def _check_parameters(self) -> None:
        if self.probability and self.probability != "deprecated":
            raise DataError(
                "probability=True is not supported: for probabilities use "
                f"CalibratedClassifierCV({type(self).__name__}(), ensemble=False)"
            )
        if self.decision_function_shape not in ("ovr", "ovo"):
            raise DataError(
                "decision_function_shape must be 'ovr' or 'ovo', not "
                f"{self.decision_function_shape!r}"
            )

    def _in_order(self, support: Array) -> Array:
        return support[np.argsort(self._members[support], kind="stable")]

    def decision_function(self, X: Any) -> Array:
        """One value a row for two classes, and otherwise one a class ("ovr") or a pair ("ovo")."""
        scores = self._scores(X)
        if not self._pairing:
            two_columns = scores.ndim == 2 and scores.shape[1] == 2
            return scores[:, 1] - scores[:, 0] if two_columns else scores
        return -scores if self.decision_function_shape == "ovo" else self._per_class(scores)

    def _per_class(self, scores: Array) -> Array:
        """Votes, plus the summed decision values squeezed into (−1/3, 1/3) to order equals."""
        assert self._pairing is not None
        votes = self._pairing.totals(scores <= 0, scores > 0)
        sums = self._pairing.totals(-scores, scores)
        return votes + sums / (3 * (np.abs(sums) + 1))

    def predict(self, X: Any) -> Array:
        if self.break_ties and self.decision_function_shape == "ovo":
            raise DataError("break_ties must be False when decision_function_shape is 'ovo'")
        scores = self._scores(X)
        if self._pairing and not self.break_ties:
            return self._pairing.vote(scores > 0)
        return chosen(self._per_class(scores) if self._pairing else scores, self.classes_)


@documented()
@dataclass(kw_only=True, eq=False, repr=False)
class SVC(AnyProblem, _Classifier):
    """`sklearn.svm.SVC`, with its parameters and attributes, solved to a verified optimum.

    It minimises ½‖θ‖² + C·Σ s·hinge, with a free offset. C=inf gives the hard margin. More than two
    classes go one against one, in the pairs (0, 1), (0, 2), …, (1, 2), ….
    """

    def _statement(
        self, X: Points, y: Array, weights: Array, factors: Array, kept: Array
    ) -> Samples:
        problem = self._problem(weighted=bool(np.any(weights * factors != 1)))
        if self.problem is not None or math.inf != self.C:
            return self._samples(problem, X, y, weights, {"C": 1.0}, factors)
        if not (weights[kept] > 0).all():
            raise DataError("C=inf takes no zero weights: leave those rows out")
        return self._samples(problem, X, y, np.ones_like(weights), {})

    def _problem(self, weighted: bool) -> Problem:
        if self.problem is None:
            soft = "weighted" if weighted else "soft-margin"
            return find_problem("hard-margin" if math.inf == self.C else soft)
        problem = self._own_problem()
        if not classifies(problem):
            raise DataError("SVC needs a problem whose data y[i] is a sign or a class")
        return problem


@documented(class_weight="Has no effect, as in scikit-learn, and gives a warning.")
@dataclass(kw_only=True, eq=False, repr=False)
class NuSVC(_Classifier):
    """`sklearn.svm.NuSVC`, with its parameters and attributes, solved to a verified optimum.

    It minimises ½‖θ‖² + Σ s·(ξ − νρ), where ξ is how far a row falls short of the margin ρ. The
    attributes and decision values are those of `solution_` divided by ρ.
    """

    nu: float = 0.5

    def _applied(self, by_class: Array) -> Array:
        if np.any(by_class != 1):
            warn(
                "NuSVC ignores class_weight, as scikit-learn's does: pass sample_weight",
                UserWarning,
            )
        return np.ones_like(by_class)

    def _statement(
        self, X: Points, y: Array, weights: Array, factors: Array, kept: Array
    ) -> Samples:
        totals = np.bincount(self._members, weights[kept])
        most = 2 * totals.min() / (totals.min() + totals.max())
        if check_nu(self.nu) > most:
            raise DataError(
                f"the specified nu is infeasible: with classes of these sizes it can be at most "
                f"{most:.6g}, not {self.nu:g}"
            )
        return self._samples(libsvm_problem("nu_svc"), X, y, weights, {"nu": 0.5})

    def _unit(self, solution: Solution) -> float:
        if not solution["rho"] > 0 or solution.margin is None:
            raise DataError(
                f"nu = {self.nu:g} is too small for this data: the optimum has θ = 0. "
                "Raise nu, or use a kernel that separates the classes better"
            )
        return float(solution["rho"])
