"""Each task's solvers. A peer runs at its own defaults, unless a tolerance is written here."""

from functools import cache, partial
from itertools import combinations

import numpy as np
from scipy import sparse

from benchmarks.cases import GRID
from benchmarks.judges import Fit, Score, rbf

_TRANSPORT = """
index i in 1..n
index j in 1..m
data cost[i, j]
data supply[i]
data demand[j]
variable p[i, j]: nonnegative
minimize sum(i, j, cost[i, j] * p[i, j])
f[i]: sum(j, p[i, j]) == supply[i]
g[j]: sum(i, p[i, j]) == demand[j]
"""
_L1_LOGISTIC = """
index i in 1..n
data x[i]: vector
data y[i]: sign
variable theta: vector
variable theta_0
minimize norm(theta, 1) + sum(i, log(1 + exp(-y[i] * (dot(theta, x[i]) + theta_0))))
"""


def _verified(solution):
    if not solution.verified:
        raise RuntimeError("the solution is not verified")
    return solution


def bounds(*solutions) -> Score:
    """The verifier's own primal and dual objectives, of a minimum."""
    primal = sum(_verified(s).objective for s in solutions)
    return Score(primal, primal - sum(s.gap * abs(s.objective) for s in solutions))


def ours(case, X, y):
    import svmsym

    kernel = svmsym.RBF(gamma=case.gamma) if case.gamma else None
    s = svmsym.solve(case.task, X, y, kernel=kernel, progress=False, **case.parameters)
    if case.task == "soft-margin":
        return Fit(_verified(s)["theta_0"], s.get("theta"), s["alpha"] * y)
    return bounds(s)


def our_pairs(case, X, y):
    import svmsym

    kernel = svmsym.RBF(gamma=case.gamma)
    return bounds(*svmsym.fit("soft-margin", X, y, kernel=kernel, progress=False).solutions)


def our_grid(case, X, y):
    import svmsym
    from svmsym.model import cross_validate

    found = cross_validate("soft-margin", X, y, GRID, kernel=svmsym.RBF(), progress=False)
    for trial in found.trials:
        _verified(trial)
    return Score(accuracy=found.best.score)


@cache
def _parsed(text):
    import svmsym

    return svmsym.Problem.parse(text)


def transport():
    return _parsed(_TRANSPORT)


def our_l1_logistic(case, X, y):
    import svmsym

    return bounds(svmsym.solve(_parsed(_L1_LOGISTIC), X, y, progress=False))


def our_transport(case, cost, amounts):
    import svmsym

    supply, demand = amounts.T
    return bounds(svmsym.solve(transport(), cost=cost, supply=supply, demand=demand))


def _libsvm(module, name, case, X, y):
    kernel = {"kernel": "rbf", "gamma": case.gamma} if case.gamma else {"kernel": "linear"}
    model = getattr(__import__(module, fromlist=[name]), name)(**kernel).fit(X, y)
    weights, signed = np.zeros(len(y)), model.dual_coef_
    weights[model.support_] = (signed.toarray() if sparse.issparse(signed) else signed)[0]
    return Fit(model.intercept_[0], None if case.gamma else X.T @ weights, weights)


def svc_pairs(case, X, y):
    from sklearn.svm import SVC

    model, fits = SVC(gamma=case.gamma).fit(X, y), {}
    owner = y[model.support_]
    for (a, b), offset in zip(combinations(model.classes_, 2), model.intercept_, strict=True):
        weights = np.zeros(len(y))
        signed = np.where(owner == a, model.dual_coef_[b - 1], model.dual_coef_[a])
        weights[model.support_] = signed
        fits[a, b] = Fit(offset, None, weights[(y == a) | (y == b)])
    return fits


def grid_search(case, X, y):
    from sklearn.model_selection import GridSearchCV, StratifiedKFold
    from sklearn.svm import SVC

    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    return Score(accuracy=GridSearchCV(SVC(), GRID, cv=folds).fit(X, y).best_score_)


def linear_svc(case, X, y):
    from sklearn.svm import LinearSVC

    model = LinearSVC(loss="hinge", random_state=0).fit(X, y)
    return Fit(model.intercept_[0], model.coef_[0])


def crammer_singer(case, X, y):
    from sklearn.svm import LinearSVC

    model = LinearSVC(multi_class="crammer_singer", fit_intercept=False, random_state=0)
    return Fit(0.0, model.fit(X, y).coef_.T)


def lasso(case, X, y):
    from sklearn.linear_model import Lasso

    model = Lasso(case.parameters["lambda_"], tol=1e-10).fit(X, y)
    return Fit(model.intercept_, model.coef_)


def newton_cholesky(case, X, y):
    from sklearn.linear_model import LogisticRegression

    model = LogisticRegression(solver="newton-cholesky", tol=1e-10).fit(X, y)
    return Fit(model.intercept_[0], model.coef_[0])


def liblinear(case, X, y):
    from sklearn.linear_model import LogisticRegression

    model = LogisticRegression(solver="liblinear", l1_ratio=1, random_state=0).fit(X, y)
    return Fit(model.intercept_[0], model.coef_[0])


def clarabel(case, X, y):
    import cvxpy as cp

    theta, offset = cp.Variable(X.shape[1]), cp.Variable()
    losses = cp.pos(1 - cp.multiply(y, X @ theta + offset))
    cp.Problem(cp.Minimize(cp.sum_squares(theta) / 2 + cp.sum(losses))).solve(cp.CLARABEL)
    return Fit(float(offset.value), theta.value)


def clarabel_transport(case, cost, amounts):
    import cvxpy as cp

    p = cp.Variable(cost.shape, nonneg=True)
    sums = [cp.sum(p, axis=1) == amounts[:, 0], cp.sum(p, axis=0) == amounts[:, 1]]
    return Score(cp.Problem(cp.Minimize(cp.sum(cp.multiply(cost, p))), sums).solve(cp.CLARABEL))


def dense_cvxopt(case, X, y):
    """The dual with dense P and G, as tutorials write it."""
    from cvxopt import matrix, solvers

    n, gram = len(y), rbf(X, X, case.gamma) if case.gamma else X @ X.T
    P, G = np.outer(y, y) * gram, np.vstack([-np.eye(n), np.eye(n)])
    parts = P, -np.ones(n), G, np.repeat([0.0, 1.0], n), y[None], np.zeros(1)
    result = solvers.qp(*map(matrix, parts), options={"show_progress": False})
    weights = np.ravel(result["x"]) * y
    return Fit(result["y"][0], None if case.gamma else X.T @ weights, weights)


SOLVERS = {
    "soft-margin": {
        "svmsym": ours,
        "SVC": partial(_libsvm, "sklearn.svm", "SVC"),
        "intelex SVC": partial(_libsvm, "sklearnex.svm", "SVC"),
        "LinearSVC": linear_svc,
        "CVXPY Clarabel": clarabel,
        "dense cvxopt": dense_cvxopt,
    },
    "crammer-singer": {"svmsym": ours, "LinearSVC": crammer_singer},
    "lasso": {"svmsym": ours, "Lasso": lasso},
    "logistic": {"svmsym": ours, "newton-cholesky": newton_cholesky},
    "l1-logistic": {"svmsym": our_l1_logistic, "liblinear": liblinear},
    "epsilon-svr": {"svmsym": ours, "SVR": partial(_libsvm, "sklearn.svm", "SVR")},
    "transport": {"svmsym": our_transport, "CVXPY Clarabel": clarabel_transport},
    "pairs": {"svmsym": our_pairs, "SVC": svc_pairs},
    "grid": {"svmsym": our_grid, "GridSearchCV": grid_search},
}
