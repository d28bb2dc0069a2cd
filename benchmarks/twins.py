"""CVXPY's twins of the problems that tests/problems/twins.py lacks, or builds row by row."""

import cvxpy as cp
import numpy as np
from cvxpy import Maximize, Minimize, Variable
from cvxpy import multiply as times
from cvxpy import sum_squares as squares

from tests.problems.twins import hinge as losses
from tests.problems.twins import linear, simplex


def _ridge(theta, loss, *constraints):
    return Minimize(squares(theta) / 2 + loss), [*constraints]


def _classes(X, y):
    theta = Variable((X.shape[1], y.max() + 1))
    return theta, X @ theta, 1 - np.eye(y.max() + 1)[y]


def _own(scores, wrong):
    return cp.sum(times(1 - wrong, scores), axis=1, keepdims=True)


def soft_margin(X, y, C):
    return weighted(X, y, np.ones(len(y)), C)


def weighted(X, y, s, C):
    theta, f = linear(X)
    return _ridge(theta, C * s @ cp.pos(1 - times(y, f)))


def hard_margin(X, y):
    theta, f = linear(X)
    return _ridge(theta, 0, times(y, f) >= 1)


def hinge(X, y, lambda_):
    theta, f = linear(X)
    return Minimize(losses(times(y, f)) / len(y) + lambda_ * squares(theta)), []


def hinge_prior(X, y, lambda_, theta_prior, theta_0_prior):
    theta, offset = Variable(X.shape[1]), Variable()
    penalty = squares(theta - theta_prior) + cp.square(offset - theta_0_prior)
    return Minimize(losses(times(y, X @ theta + offset)) / len(y) + lambda_ * penalty), []


def penalized_bias(X, y, C):
    theta = Variable(X.shape[1] + 1)
    return _ridge(theta, C * losses(times(y, X @ theta[1:] + theta[0])))


def squared_hinge(X, y, C):
    return class_costs(X, y, C, C)


def class_costs(X, y, C_pos, C_neg):
    (theta, f), xi = linear(X), Variable(len(y))
    return _ridge(theta, np.where(y > 0, C_pos, C_neg) @ xi**2, times(y, f) >= 1 - xi)


def ls_svm(X, y, C):
    theta, f = linear(X)
    return _ridge(theta, C * squares(y - f) / 2)


def weighted_least_squares(X, y, s, C):
    theta, f = linear(X)
    return _ridge(theta, C / s.sum() * squares(times(np.sqrt(s), y - f)))


def l1_svm(X, y, C):
    theta, f = linear(X)
    return Minimize(cp.norm1(theta) + C * losses(times(y, f))), []


def doubly_regularised(X, y, lambda_1, lambda_2):
    theta, f = linear(X)
    penalty = lambda_1 * cp.norm1(theta) + lambda_2 * squares(theta) / 2
    return Minimize(losses(times(y, f)) + penalty), []


def nu_svc(X, y, nu):
    (theta, f), rho = linear(X), Variable(nonneg=True)
    return _ridge(theta, cp.mean(cp.pos(rho - times(y, f))) - nu * rho)


def one_class(X, nu):
    theta, rho = Variable(X.shape[1]), Variable()
    return _ridge(theta, cp.mean(cp.pos(rho - X @ theta)) / nu - rho)


def svdd(X, C):
    """With s = r − ‖c‖², it is a QP."""
    c, s = Variable(X.shape[1]), Variable()
    return Minimize(s + squares(c) + C * cp.sum(cp.pos(np.sum(X**2, 1) - 2 * X @ c - s))), []


def enclosing_ball(X, nu):
    return svdd(X, 1 / (nu * len(X)))


def epsilon_svr(X, y, C, epsilon):
    theta, f = linear(X)
    return _ridge(theta, C * cp.sum(cp.pos(cp.abs(y - f) - epsilon)))


def nu_svr(X, y, C, nu):
    (theta, f), epsilon = linear(X), Variable(nonneg=True)
    return _ridge(theta, C * (len(y) * nu * epsilon + cp.sum(cp.pos(cp.abs(y - f) - epsilon))))


def huber(X, y, C, M):
    theta, f = linear(X)
    return _ridge(theta, C * cp.sum(cp.huber(y - f, M)) / 2)


def quantile(X, y, C, tau):
    theta, f = linear(X)
    return _ridge(theta, C * cp.sum(cp.maximum(tau * (y - f), (tau - 1) * (y - f))))


def svm_plus(X, y, x_star, C, gamma):
    (theta, f), (other, slack) = linear(X), linear(x_star)
    loss = gamma * squares(other) / 2 + C * cp.sum(slack)
    return _ridge(theta, loss, times(y, f) >= 1 - slack, slack >= 0)


def crammer_singer(X, y, C):
    theta, scores, wrong = _classes(X, y)
    return _ridge(theta, C * cp.sum(cp.max(scores + wrong, axis=1) - _own(scores, wrong)[:, 0]))


def weston_watkins(X, y, C):
    theta, scores, wrong = _classes(X, y)
    scores = scores + Variable((1, wrong.shape[1]))
    return _ridge(theta, C * cp.sum(cp.pos((2 + scores - _own(scores, wrong))[wrong > 0])))


def lee_lin_wahba(X, y, C):
    theta, scores, wrong = _classes(X, y)
    b = Variable((1, wrong.shape[1]))
    loss = C * cp.sum(cp.pos((scores + b)[wrong > 0] + 1 / y.max()))
    return _ridge(theta, loss, cp.sum(theta, axis=1) == 0, cp.sum(b) == 0)


def structured(X, y, Delta, C):
    theta, (n, m, d) = Variable(X.shape[2]), X.shape
    rivals = (X - X[np.arange(n), y, None]).reshape(-1, d) @ theta
    scores = cp.reshape(rivals, (n, m), order="C") + (Delta * (1 - np.eye(m)))[y]
    return _ridge(theta, C * cp.mean(cp.max(scores, axis=1)))


def _by_task(X, t):
    w = Variable((t.max() + 1, X.shape[1]))
    return w, Variable((1, X.shape[1])), cp.sum(times(X, w[t]), axis=1)


def multi_task(X, y, t, lambda_1, lambda_2):
    w, shared, f = _by_task(X, t)
    penalty = lambda_1 * squares(w - shared) / w.shape[0] + lambda_2 * squares(shared)
    return Minimize(losses(times(y, f)) + penalty), []


def multi_task_coupled(X, y, t, C):
    w, shared, f = _by_task(X, t)
    return _ridge(shared, squares(w - shared) + C * losses(times(y, f + Variable(w.shape[0])[t])))


def laplacian_pairs(X, y, z, W, gamma_A, gamma_I):
    theta, f = linear(X)
    differences = (np.sqrt(W)[..., None] * (z[:, None] - z)).reshape(W.size, -1)
    smooth = cp.quad_form(theta, cp.psd_wrap(differences.T @ differences)) / W.size
    return Minimize(losses(times(y, f)) / len(y) + gamma_A * squares(theta) + gamma_I * smooth), []


def lpboost(X, y, D):
    (a, constraints), rho = simplex(X.shape[1]), Variable()
    return Maximize(rho - D * cp.sum(cp.pos(rho - times(y, X @ a)))), constraints


def nearest_points(X, z, D):
    (a, first), (b, second) = simplex(len(X)), simplex(len(z))
    return _ridge(a @ X - b @ z, 0, *first, *second, a <= D, b <= D)


def ranking(X, z, C):
    theta = Variable(X.shape[1])
    return _ridge(theta, C * cp.mean(cp.pos(1 - (X @ theta)[:, None] + (z @ theta)[None])))


def twin(X, z, C):
    _, f = linear(np.vstack([X, z]))
    return _ridge(f[: len(X)], C * losses(-f[len(X) :]))


def universum(X, y, z, C, C_u, epsilon):
    (theta, f), n = linear(np.vstack([X, z])), len(y)
    outside = cp.sum(cp.pos(cp.abs(f[n:]) - epsilon))
    return _ridge(theta, C * losses(times(y, f[:n])) + C_u * outside)


def no_vectors():
    v, rows = Variable(2, nonneg=True), np.array([[1, -2], [-1, -2], [-1, 2]])
    return Minimize(squares(v - [1, 2.5])), [rows @ v + [2, 6, 2] >= 0]
