"""The kernel estimators: scikit-learn's, which LIBSVM fitted, and svmsym's."""

from __future__ import annotations

import copy
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import svm

from svmsym import sklearn as ours
from svmsym.auditing import inputs
from svmsym.auditing.fit import Fit, Reading, Stopping, not_its_data
from svmsym.auditing.formulations import in_dual_scale
from svmsym.auditing.parts import SupportVectors
from svmsym.auditing.report import Cause
from svmsym.errors import DataError
from svmsym.ground.arrays import as_numbers
from svmsym.ground.memory import dense
from svmsym.ground.types import Array, Points
from svmsym.kernels import RBF, Linear, Precomputed
from svmsym.report import Row
from svmsym.sklearn._base import BaseSVM, kernel_of

KERNEL_MODELS = {
    svm.SVC: ("c_svc", ("C",)),
    svm.NuSVC: ("nu_svc", ("nu",)),
    svm.SVR: ("epsilon_svr", ("C", "epsilon")),
    svm.NuSVR: ("nu_svr", ("C", "nu")),
    svm.OneClassSVM: ("one_class", ("nu",)),
    ours.SVC: ("c_svc", ("C",)),
    ours.NuSVC: ("nu_svc", ("nu",)),
    ours.NuSVR: ("nu_svr", ("C", "nu")),
    ours.OneClassSVM: ("one_class", ("nu",)),
    ours.SVR: ("epsilon_svr", ("C", "epsilon")),
}


def read_kernel_model(model: Any, raw: Any, y: Any, sample_weight: Any) -> Reading:
    kind, names = next(found for base, found in KERNEL_MODELS.items() if isinstance(model, base))
    parameters = {name: float(getattr(model, name)) for name in names}
    if parameters.get("C") == np.inf:
        raise DataError("a model with C = inf cannot be audited: fit it with a large, finite C")
    kernel, X = kernel_of(model), _points(model, raw)
    count, pairing = X.shape[0], None
    weights = inputs.weights(sample_weight, count)
    support = _support(model, weights)
    classes = np.zeros(len(support), int)
    if kind.endswith("svc"):
        pairing = inputs.among(model.classes_, inputs.column(y, "y", count, labels=True))
        classes = np.repeat(np.arange(len(model.classes_)), model.n_support_)
        if kind == "c_svc":  # NuSVC ignores class_weight
            weights = weights * model.class_weight_[pairing.members]
        inputs.require_weight_in_each(pairing, weights)
    vectors = None if isinstance(kernel, Precomputed) else _own_vectors(model, X, support)
    for row in support[pairing.members[support] != classes] if pairing else ():
        raise not_its_data(f"row {row} is a support vector of another class than y gives it")
    sign = -1 if pairing and len(model.classes_) == 2 else 1  # back to the layout of pairs

    def signed(name: str) -> Array:
        return sign * dense(as_numbers(getattr(model, name), f"the model's {name}"))

    def place(coefficients: Array) -> Array:
        return np.bincount(support, coefficients, count).astype(float)

    table, offsets = signed("dual_coef_"), signed("intercept_")
    held = SupportVectors(kind, kernel, table, offsets, classes, vectors, place)
    theirs, fits, unexplained = sign * _own_scores(model, raw, X), [], 0.0
    for n, fit in enumerate(held.fits(X, pairing or inputs.targets(kind, y, count), weights)):
        fit = replace(fit, parameters=parameters)
        fit = _with_own_slope(fit, model, n) if _is_ours(model) else fit
        drift = np.abs(theirs[:, n] - fit.scores(fit.own_columns(X)))
        if not drift.max() <= _most_rounding(fit, X) + 1e-8 * np.abs(theirs[:, n]).max():
            unexplained = max(drift.max(), unexplained)
        fits.append(replace(fit, drift=np.nan_to_num(drift[fit.rows], posinf=0)))

    note = f"the model's own scores differ from its coefficients' by up to {unexplained:.3g}"
    shifted = not _is_ours(model) and isinstance(kernel, Precomputed) and not weights.all()
    out_of_iterations = model.fit_status_ != 0 and not _is_ours(model)
    cure = "raise max_iter, or set it to -1" if out_of_iterations else "lower tol"
    return Reading(
        f"{type(model).__name__}, {'callable' if callable(model.kernel) else kernel.name} kernel",
        X,
        [in_dual_scale(fit) for fit in fits],
        Stopping(f"{cure}, and fit again.", model.tol, out_of_iterations, not _is_ours(model)),
        pairing,
        rows=(Row("predicts with its coefficients", False, note=note),) if unexplained else (),
        causes=(_SHIFTED if shifted else _ALTERED,) if unexplained else (),
    )


def _is_ours(model: Any) -> bool:
    return isinstance(model, BaseSVM)


def _with_own_slope(fit: Fit, model: Any, n: int) -> Fit:
    """svmsym predicts with θ itself where it has it, since summing coefficients loses digits."""
    sign = -1 if fit.kind.endswith("svc") else 1
    if (slope := model._found[n].slope) is not None:
        return replace(fit, theta=sign * slope)
    if not model._solutions:
        return fit
    solution, factor = model._solutions[n], sign / np.resize(model._units, n + 1)[n]
    if (theta := float(factor) * solution._data.values["theta"]).coordinates is None:
        return fit
    return replace(fit, theta=theta, function=lambda X: factor * solution.decision_function(X))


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
        same = inputs.same_points(X, with_training(raw))
    except (ValueError, TypeError, AttributeError) as error:
        raise not_its_data(f"its kernel fails on X: {error}") from error
    if not same:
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
    for n in differences.row[np.abs(differences.data) > inputs.SAME_POINT * sizes[differences.col]]:
        raise not_its_data(
            f"its support vector {n} is not row {support[n]} of X. Pass the rows in their "
            "training order, with the same sample_weight"
        )
    return vectors


def _own_scores(model: Any, raw: Any, X: Points) -> Array:
    """What the model itself makes of the training rows, with a column for each part."""
    twin = copy.copy(model)
    vars(twin).pop("feature_names_in_", None)
    twin.decision_function_shape, twin.break_ties = "ovo", False
    score = getattr(twin, "decision_function", twin.predict)
    if not callable(model.kernel):
        raw = _narrow_indices(X) if sparse.issparse(model.dual_coef_) else dense(X)
    return np.reshape(score(raw), (X.shape[0], -1))


def _most_rounding(fit: Fit, X: Points) -> float:
    """Past this a drift shows an altered model. A smaller one is still charged to the model."""
    terms = np.abs(fit.coefficients).sum() * np.abs(fit.kernel.diagonal(X)).max()
    if isinstance(fit.kernel, RBF):
        terms *= 1 + fit.kernel.gamma * Linear().diagonal(X).max()
    return float(1e-12 * (terms + abs(fit.offset)))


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
