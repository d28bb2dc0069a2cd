"""scikit-learn's estimators: unwrapping a Pipeline, and reading the models that LIBSVM fitted."""

from __future__ import annotations

import copy
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import svm
from sklearn.pipeline import Pipeline

from svmsym import sklearn as ours
from svmsym.auditing import inputs
from svmsym.auditing.fit import Fit, Reading, Stopping, by_votes, not_its_data
from svmsym.auditing.formulations import in_dual_scale
from svmsym.auditing.liblinear import read_linear_svc
from svmsym.auditing.parts import Expansion
from svmsym.auditing.report import Cause
from svmsym.errors import DataError
from svmsym.ground.arrays import as_numbers
from svmsym.ground.memory import dense
from svmsym.ground.types import Array, Points
from svmsym.kernels import RBF, Kernel, Linear, Polynomial, Precomputed, Sigmoid
from svmsym.report import Row

_KINDS = {
    svm.SVC: ("c_svc", ("C",)),
    svm.NuSVC: ("nu_svc", ("nu",)),
    svm.SVR: ("epsilon_svr", ("C", "epsilon")),
    svm.NuSVR: ("nu_svr", ("C", "nu")),
    svm.OneClassSVM: ("one_class", ("nu",)),
    ours.SVC: ("c_svc", ("C",)),
    ours.SVR: ("epsilon_svr", ("C", "epsilon")),
}
_SAME_POINT = 1e-5  # of a feature's size: in float32, transform and fit_transform differ a little
_COMPARED_ROWS = 200


def read_estimator(model: Any, X: Any, y: Any, sample_weight: Any) -> Reading:
    steps = []
    while isinstance(model, Pipeline):
        steps += [(name, step) for name, step in model.steps[:-1]]
        model = model.steps[-1][1]
    name = type(model).__name__
    if not isinstance(model, (*_KINDS, svm.LinearSVC)):
        inner = ": pass its best_estimator_" if hasattr(model, "best_estimator_") else ""
        raise DataError(
            f"{name} cannot be audited, only SVC, NuSVC, SVR, NuSVR, OneClassSVM and LinearSVC, "
            f"alone or as the last step of a Pipeline{inner}"
        )
    if getattr(model, "problem", None) is not None:
        raise DataError(
            f"this {name} has a problem of its own, so it cannot be audited as a standard model: "
            "its solution_.verify() judges it against that problem"
        )
    if not hasattr(model, "intercept_"):
        raise DataError(f"this {name} is not fitted: call its fit method first")
    for label, step in steps:
        X = _transformed(label, step, X)
    if isinstance(model, svm.LinearSVC):
        return read_linear_svc(model, X, y, sample_weight)
    return _read_kernel_model(model, X, y, sample_weight)


def _transformed(label: str, step: Any, X: Any) -> Any:
    if step is None or isinstance(step, str):  # "passthrough"
        return X
    if not hasattr(step, "transform"):
        raise DataError(
            f"the Pipeline's step {label!r} has no transform, so it cannot be audited: pass the "
            "last step, with the data that it was fitted on"
        )
    try:
        return step.transform(X)
    except (ValueError, TypeError, KeyError, IndexError, AttributeError) as error:
        raise DataError(f"the Pipeline's step {label!r} cannot transform X: {error}") from error


def _read_kernel_model(model: Any, raw: Any, y: Any, sample_weight: Any) -> Reading:
    kind, names = next(found for base, found in _KINDS.items() if isinstance(model, base))
    kernel, X = _kernel(model), _points(model, raw)
    count = X.shape[0]
    weights = inputs.weights(sample_weight, count)
    support = _support(model, weights)
    table = dense(as_numbers(model.dual_coef_, "the model's dual_coef_"))
    offsets = as_numbers(model.intercept_, "the model's intercept_")
    is_classifier = kind.endswith("svc")
    counts = model.n_support_ if is_classifier else [len(support)]
    classes = np.repeat(np.arange(len(counts)), counts)
    if is_classifier and len(model.classes_) == 2:
        table, offsets = -table, -offsets  # back to the layout of pairs

    def place(coefficients: Array) -> Array:
        return np.bincount(support, coefficients, count).astype(float)

    if is_classifier:
        numbers = inputs.class_numbers(inputs.column(y, "y", count, labels=True), model.classes_)
        if kind == "c_svc":  # NuSVC ignores class_weight
            weights = weights * model.class_weight_[numbers]
        inputs.require_weight_in_each(numbers, model.classes_, weights)
    vectors = None if isinstance(kernel, Precomputed) else _own_vectors(model, X, support)
    expansion = Expansion(kind, kernel, table, offsets, classes, vectors, place)
    if is_classifier:
        for row in support[numbers[support] != classes]:
            raise not_its_data(f"row {row} is a support vector of another class than y gives it")
        fits = expansion.by_pairs(X, numbers, model.classes_, weights)
    else:
        targets = None if kind == "one_class" else inputs.column(y, "y", count)
        fits = expansion.whole(X, targets, weights)

    parameters = {name: float(getattr(model, name)) for name in names}
    if parameters.get("C") == np.inf:
        raise DataError("a model with C = inf cannot be audited: fit it with a large, finite C")
    rows = tuple(_mispredictions(model, raw, X, fits))
    shifted = rows and not _is_ours(model) and isinstance(kernel, Precomputed) and not weights.all()
    out_of_iterations = model.fit_status_ != 0 and not _is_ours(model)
    cure = "raise max_iter, or set it to -1" if out_of_iterations else "lower tol"
    return Reading(
        f"{type(model).__name__}, {'callable' if callable(model.kernel) else kernel.name} kernel",
        X,
        [in_dual_scale(replace(fit, parameters=parameters)) for fit in fits],
        Stopping(f"{cure}, and fit again.", model.tol, out_of_iterations),
        by_votes(len(model.classes_)) if len(fits) > 1 else None,
        rows=rows,
        causes=(_SHIFTED,) if shifted else (_ALTERED,) if rows else (),
    )


def _is_ours(model: Any) -> bool:
    return isinstance(model, ours.SVC | ours.SVR)


def _kernel(model: Any) -> Kernel:
    if isinstance(model.kernel, Kernel):
        return model.kernel
    if callable(model.kernel) or model.kernel == "precomputed":
        return Precomputed()
    if model.kernel == "poly":
        return Polynomial(degree=model.degree, gamma=model._gamma, coef0=model.coef0)
    if model.kernel == "sigmoid":
        return Sigmoid(gamma=model._gamma, coef0=model.coef0)
    if model.kernel == "rbf":
        return RBF(gamma=model._gamma)
    if model.kernel == "linear":
        return Linear()
    raise DataError(f"the kernel {model.kernel!r} cannot be audited")


def _points(model: Any, raw: Any) -> Points:
    """The features, or the kernel matrix."""
    if not callable(model.kernel):
        X = inputs.points(raw)
        if X.shape != tuple(model.shape_fit_):
            raise not_its_data(f"X has the shape {X.shape}, and the model saw {model.shape_fit_}")
        return X
    try:
        X = inputs.points(model.kernel(raw, raw))
        with_training = model._matrix_with_training if _is_ours(model) else model._compute_kernel
        seen = inputs.points(with_training(raw))
    except (ValueError, TypeError, AttributeError) as error:
        raise not_its_data(f"its kernel fails on X: {error}") from error
    if X.shape != seen.shape or abs(X - seen).max() > _SAME_POINT * abs(X).max():
        raise not_its_data("X differs from the points that it keeps for its kernel")
    return X


def _support(model: Any, weights: Array) -> Array:
    """scikit-learn's `support_` counts only the rows of positive weight."""
    if _is_ours(model):
        return np.asarray(model.support_)
    kept = np.flatnonzero(weights)
    if model.support_.max(initial=-1) >= len(kept):
        raise not_its_data(f"it has support vectors past the {len(kept)} rows of positive weight")
    return kept[model.support_]


def _own_vectors(model: Any, X: Points, support: Array) -> Points | None:
    """The model's copy of its support vectors, or None where they are exactly rows of X."""
    if not len(support):
        return None
    vectors = as_numbers(model.support_vectors_, "the model's support_vectors_")
    vectors = sparse.csr_array(vectors) if sparse.issparse(X) else dense(vectors)
    differences = sparse.coo_array(vectors - X[support])
    if not differences.data.any():
        return None
    sizes = dense(abs(X).max(axis=0)).ravel()
    for n in differences.row[np.abs(differences.data) > _SAME_POINT * sizes[differences.col]]:
        raise not_its_data(
            f"its support vector {n} is not row {support[n]} of X. Pass the rows in their "
            "training order, with the same sample_weight"
        )
    return vectors


def _mispredictions(model: Any, raw: Any, X: Points, fits: Sequence[Fit]) -> Iterator[Row]:
    """A failed row, if the model's own scores are not those of the coefficients that are judged."""
    rows = np.unique(np.linspace(0, X.shape[0] - 1, _COMPARED_ROWS).astype(int))
    twin = copy.copy(model)
    vars(twin).pop("feature_names_in_", None)
    twin.decision_function_shape, twin.break_ties = "ovo", False
    score = twin.predict if fits[0].is_regression else twin.decision_function
    sample = _narrow_indices(X[rows]) if sparse.issparse(model.dual_coef_) else dense(X[rows])
    theirs = score(raw)[rows] if callable(model.kernel) else score(sample)
    theirs = theirs.reshape(len(rows), -1) * (-1 if len(getattr(model, "classes_", ())) == 2 else 1)
    worst = 0.0
    for fit, values in zip(fits, theirs.T, strict=True):
        # Rounding grows with the terms of the sum, and its cancellation is the model's own.
        terms = np.abs(fit.coefficients).sum() * np.abs(fit.kernel.diagonal(X)).max()
        if isinstance(fit.kernel, RBF):
            terms *= 1 + fit.kernel.gamma * Linear().diagonal(X).max()
        allowed = 1e-12 * (terms + abs(fit.offset)) + 1e-8 * np.abs(values).max()
        difference = float(np.abs(values - fit.scores(fit.own_columns(X[rows]))).max())
        if not difference <= allowed:
            worst = max(difference, worst)
    if worst:
        note = f"the model's own scores differ from its coefficients' by up to {worst:.3g}"
        yield Row("predicts with its coefficients", False, note=note)


def _narrow_indices(points: Points) -> Points:
    """LIBSVM takes only 32-bit indices."""
    matrix = sparse.csr_matrix(points)
    matrix.indices, matrix.indptr = matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32)
    return matrix


_SHIFTED = Cause(
    "zero weights with a kernel matrix",
    "scikit-learn numbers support vectors among the rows of positive weight only, and then "
    "predicts from the wrong columns of the matrix.",
    "drop the rows of weight 0 before fitting.",
)
_ALTERED = Cause(
    "altered model",
    "Its dual_coef_ or intercept_ is not what it predicts with.",
    "fit it again.",
)
