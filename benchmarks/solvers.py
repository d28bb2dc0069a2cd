"""Each solver at its own defaults. All return a Fit, so that one judge can score them."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse


class Fit(NamedTuple):
    offset: float
    theta: Any = None  # for the linear kernel
    weights: Any = None  # α_i y_i, where the solver has multipliers


def rbf(A, B, gamma):
    from sklearn.metrics.pairwise import rbf_kernel

    return rbf_kernel(A, B, gamma=gamma)


def ours(X, y, gamma):
    import svmsym

    kernel = svmsym.RBF(gamma=gamma) if gamma else None
    solution = svmsym.solve("soft-margin", X, y, kernel=kernel, progress=False)
    if not solution.verified:
        raise RuntimeError("the solution is not verified")
    return Fit(solution["theta_0"], solution.get("theta"), solution["alpha"] * y)


def _svc(module, X, y, gamma):
    kernel = {"kernel": "rbf", "gamma": gamma} if gamma else {"kernel": "linear"}
    model = __import__(module, fromlist=["SVC"]).SVC(**kernel).fit(X, y)
    weights, signed = np.zeros(len(y)), model.dual_coef_
    weights[model.support_] = (signed.toarray() if sparse.issparse(signed) else signed)[0]
    return Fit(model.intercept_[0], None if gamma else X.T @ weights, weights)


def linear_svc(X, y, gamma):
    from sklearn.svm import LinearSVC

    model = LinearSVC(loss="hinge", random_state=0).fit(X, y)
    return Fit(model.intercept_[0], model.coef_[0])


def clarabel(X, y, gamma):
    import cvxpy as cp

    theta, offset = cp.Variable(X.shape[1]), cp.Variable()
    losses = cp.pos(1 - cp.multiply(y, X @ theta + offset))
    cp.Problem(cp.Minimize(cp.sum_squares(theta) / 2 + cp.sum(losses))).solve(cp.CLARABEL)
    return Fit(float(offset.value), theta.value)


def dense_cvxopt(X, y, gamma):
    """The dual with dense P and G, as tutorials write it."""
    from cvxopt import matrix, solvers

    n, gram = len(y), rbf(X, X, gamma) if gamma else X @ X.T
    P, G = np.outer(y, y) * gram, np.vstack([-np.eye(n), np.eye(n)])
    parts = P, -np.ones(n), G, np.repeat([0.0, 1.0], n), y[None], np.zeros(1)
    result = solvers.qp(*map(matrix, parts), options={"show_progress": False})
    weights = np.ravel(result["x"]) * y
    return Fit(result["y"][0], None if gamma else X.T @ weights, weights)


SOLVERS = {
    "svmsym": ours,
    "SVC": partial(_svc, "sklearn.svm"),
    "intelex SVC": partial(_svc, "sklearnex.svm"),
    "LinearSVC": linear_svc,
    "CVXPY Clarabel": clarabel,
    "dense cvxopt": dense_cvxopt,
}
