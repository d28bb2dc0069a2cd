"""Solvers as other people write them: sound ones, and ones with a fault planted."""

import cvxopt
import cvxpy as cp
import numpy as np

import svmsym

_OPTIONS = {"show_progress": False, "abstol": 1e-12, "reltol": 1e-11, "feastol": 1e-11}


def own(problem):
    return lambda X, y, **params: svmsym.solve(problem, X, y, **params)


def _solve(objective, constraints=()):
    cp.Problem(cp.Minimize(objective), constraints).solve(cp.CLARABEL)


def cvxpy_soft_margin(X, y, C, s=1):
    w, b, xi = cp.Variable(X.shape[1]), cp.Variable(), cp.Variable(len(y))
    margins = cp.multiply(y, X @ w + b) >= 1 - xi
    _solve(cp.sum_squares(w) / 2 + C * cp.sum(cp.multiply(s, xi)), [margins, xi >= 0])
    return {"theta": w.value, "theta_0": b.value, "alpha": margins.dual_value}


def cvxpy_hard_margin(X, y):
    w, b = cp.Variable(X.shape[1]), cp.Variable()
    _solve(cp.sum_squares(w) / 2, [cp.multiply(y, X @ w + b) >= 1])
    return {"theta": w.value, "theta_0": b.value}


def cvxpy_hinge(X, y, lambda_):
    w, b = cp.Variable(X.shape[1]), cp.Variable()
    losses = cp.pos(1 - cp.multiply(y, X @ w + b))
    _solve(cp.sum(losses) / len(y) / lambda_ + cp.sum_squares(w))
    return {"theta": w.value, "theta_0": b.value}


def cvxpy_regression(X, y, C, epsilon):
    w, b = cp.Variable(X.shape[1]), cp.Variable()
    _solve(cp.sum_squares(w) / 2 + C * cp.sum(cp.pos(cp.abs(y - X @ w - b) - epsilon)))
    return {"theta": w.value, "theta_0": b.value}


def dual(K, y, upper, **options):
    """The textbook's dual through cvxopt: α, and the equality's multiplier, which is θ₀."""
    n = len(y)
    G, h = np.r_[-np.eye(n), np.eye(n)], np.r_[np.zeros(n), np.broadcast_to(upper, n)]
    blocks = (np.outer(y, y) * K, -np.ones(n), G, h, y[None], np.zeros(1))
    matrices = (cvxopt.matrix(np.asarray(block, dtype=float)) for block in blocks)
    found = cvxopt.solvers.qp(*matrices, options=_OPTIONS | options)
    return np.ravel(found["x"]), found["y"][0]


def _model(X, y, alpha, offset):
    return {"theta": (alpha * y) @ X, "theta_0": offset}


def sound(X, y, C):
    return _model(X, y, *dual(X @ X.T, y, C))


def wrong_bias_sign(X, y, C):
    alpha, offset = dual(X @ X.T, y, C)
    return _model(X, y, alpha, -offset)


def bias_averaged_over_all_support_vectors(X, y, C):
    alpha, _ = dual(X @ X.T, y, C)
    return _model(X, y, alpha, np.mean((y - X @ ((alpha * y) @ X))[alpha > 1e-7 * alpha.max()]))


def bias_from_free_support_vectors_only(X, y, C):
    """NaN where there are none."""
    alpha, offset = dual(X @ X.T, y, C)
    free = (alpha > 1e-7 * alpha.max()) & (alpha < C * (1 - 1e-7))
    return _model(X, y, alpha, offset if free.any() else np.nan)


def mean_loss_in_place_of_the_sum(X, y, C):
    return sound(X, y, C / len(y))


def norm_without_its_half(X, y, C):
    return sound(X, y, C / 2)


def penalised_bias(X, y, C):
    found = svmsym.solve("penalized-bias", X, y, C=C)
    return {"theta": found["theta"], "theta_0": found["theta_0"]}


def squared_hinge(X, y, C):
    return _model(X, y, *dual(X @ X.T + np.eye(len(y)) / (2 * C), y, 1e4))


def no_upper_bound(X, y, C):
    alpha, offset = dual(X @ X.T, y, 1e4)
    return {"alpha": alpha, "theta_0": offset}


def threshold_on_alpha(X, y, C):
    alpha, offset = dual(X @ X.T, y, C)
    return _model(X, y, np.where(alpha > 0.01 * C, alpha, 0), offset)


def early_stop(X, y, C):
    return _model(X, y, *dual(X @ X.T, y, C, reltol=1e-3, feastol=1e-3))


def float32_kernel(X, y, C):
    single = X.astype(np.float32)
    return _model(X, y, *dual(single @ single.T, y, C))


def labels_zero_and_one(X, y, C):
    return sound(X, (y + 1) / 2, C)


def dropped_last_row(X, y, C):
    return sound(X[:-1], y[:-1], C)


def ridge_on_the_kernel(X, y, C):
    return _model(X, y, *dual(X @ X.T + 1e-4 * np.eye(len(y)), y, C))


def repeated_rows_removed(X, y, C):
    rows = np.unique(np.c_[X, y], axis=0)
    return sound(rows[:, :-1], rows[:, -1], C)


def first_label_is_positive(X, y, C):
    return sound(X, y * y[0], C)


def standardised_features(X, y, C):
    spread = np.where(X.std(axis=0) > 1e-9, X.std(axis=0), 1)
    found = sound(X / spread, y, C)
    return found | {"theta": found["theta"] / spread}


def signed_multipliers(X, y, C):
    return {"alpha": dual(X @ X.T, y, C)[0] * y}


def ignored_weights(X, y, C, s):
    return sound(X, y, C)


def positive_class_costs_more(X, y, C):
    return _model(X, y, *dual(X @ X.T, y, C * np.where(y > 0, 2, 1)))


FAULTS = [
    wrong_bias_sign,
    bias_averaged_over_all_support_vectors,
    bias_from_free_support_vectors_only,
    mean_loss_in_place_of_the_sum,
    norm_without_its_half,
    penalised_bias,
    squared_hinge,
    no_upper_bound,
    threshold_on_alpha,
    early_stop,
    float32_kernel,
    labels_zero_and_one,
    dropped_last_row,
    ridge_on_the_kernel,
    repeated_rows_removed,
    first_label_is_positive,
    standardised_features,
    signed_multipliers,
    ignored_weights,
    positive_class_costs_more,
]
