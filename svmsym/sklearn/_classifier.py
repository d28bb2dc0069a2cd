"""The classifier."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets

from svmsym.errors import DataError
from svmsym.ground.labels import chosen, coded, positions
from svmsym.ground.types import Array
from svmsym.model.samples import classifies
from svmsym.problem import Problem, find_problem
from svmsym.sklearn._base import BaseSVM


@dataclass(kw_only=True, eq=False, repr=False)
class SVC(ClassifierMixin, BaseSVM):
    """`sklearn.svm.SVC`, with its parameters and attributes, solved to a verified optimum.

    `problem` is a catalogue name, a path, a Problem or its text, and `problem_params` gives that
    problem's further parameters. `tol` can only tighten the target relative duality gap.
    `shrinking`, `max_iter` and `random_state` are accepted and have no effect.

    After a fit, `gap_` is the relative duality gap and `solution_` the Solution. One against one
    gives the largest gap, and a tuple of solutions for the pairs (0, 1), (0, 2), …, (1, 2), ….
    """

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
        present = np.bincount(members, weights * by_class[members]) != 0
        if present.sum() < 2:
            raise DataError(
                "the number of classes with any weight has to be greater than one; got "
                f"{present.sum()} class"
            )
        kept = np.flatnonzero(present[members])
        self.classes_, self.class_weight_ = classes[present], by_class[present]
        self._members = positions(y[kept], self.classes_)

        problem = self._problem(weighted=bool(np.any(weights * by_class[members] != 1)))
        hard = self.problem is None and math.inf == self.C
        if hard and not (weights[kept] > 0).all():
            raise DataError("C=inf takes no zero weights: leave those rows out")
        if hard:
            weights, by_class = np.ones_like(weights), np.ones_like(by_class)
        defaults = {"C": math.inf if hard else 1.0}
        samples = self._samples(problem, X, y, weights, defaults, by_class[members])
        self._solve(samples, X, kept)
        counts = np.bincount(self._members[self._support], minlength=len(self.classes_))
        self.n_support_ = counts.astype(np.int32)
        return self

    def _check_parameters(self) -> None:
        if self.probability and self.probability != "deprecated":
            raise DataError(
                "probability=True is not supported: for probabilities use "
                "CalibratedClassifierCV(SVC(), ensemble=False)"
            )
        if self.decision_function_shape not in ("ovr", "ovo"):
            raise DataError(
                "decision_function_shape must be 'ovr' or 'ovo', not "
                f"{self.decision_function_shape!r}"
            )

    def _problem(self, weighted: bool) -> Problem:
        if self.problem is None:
            soft = "weighted" if weighted else "soft-margin"
            return find_problem("hard-margin" if math.inf == self.C else soft)
        problem = self._own_problem()
        if not classifies(problem):
            raise DataError("SVC needs a problem whose data y[i] is a sign or a class")
        return problem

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
        scores = self._scores(X)
        if self.break_ties and self.decision_function_shape == "ovo":
            raise DataError("break_ties must be False when decision_function_shape is 'ovo'")
        if self._pairing and not self.break_ties:
            return self._pairing.vote(scores > 0)
        return chosen(self._per_class(scores) if self._pairing else scores, self.classes_)
