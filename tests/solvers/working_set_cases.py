"""Textbook duals written out as QPs, and a judge that shares no code with the solver."""

import numpy as np
from scipy import sparse

from svmsym.solvers.qp import QP, Block


def blobs(n, d, seed=0, apart=1.2):
    random = np.random.default_rng(seed)
    y = random.choice([-1.0, 1.0], n)
    y[:2] = -1, 1
    return random.normal(size=(n, d)) + y[:, None] * apart / np.sqrt(d), y


def block(points, kernel, mix, shift=0.0, weight=(1.0,)):
    mix = sparse.csr_array(mix)
    return Block(points, kernel, mix, np.zeros(mix.shape[0]) + shift, np.array(weight, float))


def make(blocks, linear, equalities=(), targets=0.0, lower=0.0, upper=np.inf, diagonal=0.0):
    zeros = np.zeros(len(linear))
    if not sparse.issparse(equalities):
        equalities = np.reshape(equalities, (-1, len(linear)))
    rows = sparse.csr_array(equalities, dtype=float)
    targets = np.zeros(rows.shape[0]) + targets
    bounds = zeros + lower, zeros + upper
    return QP(tuple(blocks), zeros + diagonal, zeros + linear, 0.0, rows, targets, *bounds)


def padded(mix, columns):
    return sparse.hstack([mix, sparse.csr_array((mix.shape[0], columns))])


def soft_margin(X, y, kernel, C=1.0):
    return make([block(X, kernel, sparse.diags_array(y))], -np.ones(len(y)), y, upper=C)


def weighted(X, y, kernel, C=1.0):
    return soft_margin(X, y, kernel, C * ((1 + np.arange(len(y))) % 3))


def squared_hinge(X, y, kernel, C=1.0, lower=0.0):
    blocks = [block(X, kernel, sparse.diags_array(y))]
    return make(blocks, -np.ones(len(y)), y, lower=lower, diagonal=1 / (2 * C))


def least_squares(X, y, kernel, C=1.0):
    return squared_hinge(X, y, kernel, C / 2, -np.inf)


def penalized_bias(X, y, kernel, C=1.0):
    blocks = [block(X, kernel, sparse.diags_array(y)), block(np.ones((1, 1)), None, y[None])]
    return make(blocks, -np.ones(len(y)), upper=C)


def _tube(X, y):
    identity, signs = sparse.eye_array(len(y)), np.repeat([1.0, -1.0], len(y))
    return sparse.hstack([identity, -identity]), signs, np.tile(np.sin(X[:, 0]) + y / 4, 2)


def epsilon_svr(X, y, kernel, C=1.0):
    mix, signs, response = _tube(X, y)
    return make([block(X, kernel, mix)], 0.1 - signs * response, signs, upper=C)


def nu_svr(X, y, kernel, C=1.0):
    mix, signs, response = _tube(X, y)
    rows = [np.append(signs, 0), np.ones(len(signs) + 1)]
    linear, upper = np.append(-signs * response, 0), np.append(np.full(len(signs), C), np.inf)
    return make(
        [block(X, kernel, padded(mix, 1))], linear, rows, [0, 0.4 * C * len(y)], upper=upper
    )


def nu_svc(X, y, kernel, C=None, nu=0.5):
    n = len(y)
    rows, upper = [np.append(y, 0), np.append(np.ones(n), -1)], np.append(np.full(n, 1 / n), np.inf)
    blocks = [block(X, kernel, padded(sparse.diags_array(y), 1))]
    return make(blocks, np.zeros(n + 1), rows, [0, nu], upper=upper)


def one_class(X, y, kernel, C=None):
    n = len(y)
    return make([block(X, kernel, sparse.eye_array(n))], np.zeros(n), np.ones(n), 1, upper=5 / n)


def svdd(X, y, kernel, C=None):
    n = len(y)
    blocks = [block(X, kernel, sparse.eye_array(n), weight=[2])]
    return make(blocks, -kernel.diagonal(X), np.ones(n), 1, upper=7.3 / n)


def svm_plus(X, y, kernel, C=1.0, second=None):
    n, identity = len(y), sparse.eye_array(len(y))
    privileged = np.column_stack([y * X[:, 0], np.abs(X[:, -1])])
    blocks = [
        block(X, kernel, padded(sparse.diags_array(y), n)),
        block(privileged, second, sparse.hstack([identity, identity]), shift=-C, weight=[0.5]),
    ]
    rows = [np.append(y, np.zeros(n)), np.ones(2 * n)]
    return make(blocks, np.repeat([-1.0, 0.0], n), rows, [0, n * C])


def multi_task(X, y, kernel, C=1.0, tasks=3):
    """A shared vector and one a task, with a shared offset and one a task: dependent rows."""
    own = [y * (np.arange(len(y)) // 2 % tasks == t) for t in range(tasks)]
    mix = sparse.vstack([sparse.diags_array(signs) for signs in own])
    shared = block(X, kernel, sparse.diags_array(y))
    blocks = [shared, block(X, kernel, mix, weight=1 + np.arange(tasks))]
    return make(blocks, -np.ones(len(y)), [y, *own], upper=C)


def crammer_singer(X, y, kernel, C=1.0):
    n, label = len(y), np.where(y > 0, 0, 1 + (X[:, -1] > 0))
    own = (np.arange(3)[:, None] == label).ravel().astype(float)
    sums = sparse.hstack([sparse.eye_array(n)] * 3)
    mix = sparse.diags_array(own) @ sums.T @ sums - sparse.eye_array(3 * n)
    return make([block(X, kernel, mix, weight=np.ones(3))], own - 1, sums, C)


def ranking(X, y, kernel, C=1.0):
    """Each variable is the difference of two points."""
    n = len(y)
    mix = sparse.eye_array(n, n - 1) - sparse.eye_array(n, n - 1, k=-1)
    signs = np.where(y[:-1] + X[:-1, 0] > y[1:] + X[1:, 0], 1.0, -1.0)
    return make([block(X, kernel, mix @ sparse.diags_array(signs))], -np.ones(n - 1), upper=C)


SHAPES = [
    soft_margin,
    weighted,
    squared_hinge,
    least_squares,
    penalized_bias,
    epsilon_svr,
    nu_svr,
    nu_svc,
    one_class,
    svdd,
    svm_plus,
    multi_task,
    crammer_singer,
    ranking,
]


def judge(qp, answer):
    """The objective, the relative gap and the reduced gradient, from scratch."""
    u = answer.u
    assert (qp.lower <= u).all() and (u <= qp.upper).all()
    sizes = abs(qp.equalities) @ np.abs(u) + np.abs(qp.targets)
    assert (np.abs(qp.equalities @ u - qp.targets) <= 1e-13 * sizes.max(initial=0)).all()
    gradient = qp.linear + qp.diagonal * u + qp.equalities.T @ answer.y
    objective = qp.constant + qp.linear @ u + qp.diagonal @ u**2 / 2
    for part in qp.blocks:
        c, points = part.coefficients(u), part.points
        values = part.kernel.expand(points, points, c) if part.kernel else c @ points @ points.T
        gradient += part.mix.T @ (part.weight[:, None] * values).ravel()
        objective += part.weight @ (c * values).sum(axis=1) / 2
    free = (qp.lower < u) & (u < qp.upper)
    reach = np.where(free, qp.upper - qp.lower, np.where(gradient > 0, u - qp.lower, qp.upper - u))
    finite = np.isfinite(reach)
    gap = np.abs(gradient[finite]) @ reach[finite]
    gap += np.abs(gradient[~finite]).max(initial=0) * (np.abs(u).sum() or 1)
    return objective, gap / max(abs(objective), 1e-300), gradient
