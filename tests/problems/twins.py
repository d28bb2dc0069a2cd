"""The same problems written for CVXPY by hand, so that they owe nothing to the parser.

Each takes `solve`'s keywords, with index data from 0, and gives an objective and constraints.
"""

import cvxpy as cp
import numpy as np
from cvxpy import Maximize, Minimize, Variable
from cvxpy import multiply as times
from cvxpy import sum_squares as squares


def linear(X):
    theta = Variable(X.shape[1])
    return theta, X @ theta + Variable()


def hinge(margins):
    return cp.sum(cp.pos(1 - margins))


def simplex(n):
    p = Variable(n)
    return p, [p >= 0, cp.sum(p) == 1]


def max_margin(X, y):
    theta, f = linear(X)
    return Maximize(cp.min(times(y, f))), [cp.norm(theta) <= 1]


def logistic(X, y, C):
    theta, f = linear(X)
    return Minimize(squares(theta) / 2 + C * cp.sum(cp.logistic(-times(y, f)))), []


def softmax(X, y, C):
    theta = Variable((X.shape[1], y.max() + 1))
    scores = X @ theta
    loss = cp.sum(cp.log_sum_exp(scores, axis=1) - scores[np.arange(len(y)), y])
    return Minimize(squares(theta) / 2 + C * loss), []


def lasso(X, y, lambda_):
    return elastic_net(X, y, lambda_, rho=1)


def elastic_net(X, y, lambda_, rho):
    theta, f = linear(X)
    penalty = rho * cp.norm1(theta) + (1 - rho) * squares(theta) / 2
    return Minimize(squares(y - f) / (2 * len(y)) + lambda_ * penalty), []


def robust_svm(X, y, r, C):
    theta, f = linear(X)
    return Minimize(squares(theta) / 2 + C * hinge(times(y, f) - r * cp.norm(theta))), []


def dwd(X, y, C):
    (theta, f), xi = linear(X), Variable(len(y), nonneg=True)
    return Minimize(cp.sum(cp.inv_pos(times(y, f) + xi) + C * xi)), [cp.norm(theta) <= 1]


def mkl(X, y, C):
    thetas, fs = zip(*map(linear, X.swapaxes(0, 1)), strict=True)
    return Minimize(cp.square(sum(map(cp.norm, thetas))) / 2 + C * hinge(times(y, sum(fs)))), []


def ordinal(X, y, C):
    theta, b = Variable(X.shape[1]), Variable(y.max())
    low, high = y < y.max(), y > 0
    loss = hinge(b[y[low]] - X[low] @ theta) + hinge(X[high] @ theta - b[y[high] - 1])
    return Minimize(squares(theta) / 2 + C * loss), [cp.diff(b) >= 0]


def rank_svm(X, a, b, C):
    theta = Variable(X.shape[1])
    return Minimize(squares(theta) / 2 + C * hinge((X[a] - X[b]) @ theta)), []


def structured(X, y, Delta, C):
    theta, loss = Variable(X.shape[2]), Delta * (1 - np.eye(len(Delta)))
    slacks = [cp.max(loss[k] + (x - x[k]) @ theta) for x, k in zip(X, y, strict=True)]
    return Minimize(squares(theta) / 2 + C * sum(slacks) / len(y)), []


def laplacian(X, y, s, L, gamma_A, gamma_I):
    (theta, f), n = linear(X), len(y)
    penalty = gamma_A * squares(theta) + gamma_I * cp.quad_form(theta, X.T @ L @ X) / n**2
    return Minimize(s @ cp.pos(1 - times(y, f)) / n + penalty), []


def adaboost(H, y, T):
    w, constraints = simplex(H.shape[1])
    return Minimize(cp.log_sum_exp(-times(y, H @ w) / T)), constraints


def bounded_ridge(X, y, t):
    beta, f = linear(X)
    return Minimize(squares(y - f)), [squares(beta) <= t]


def bradley_terry(winner, loser, n, lambda_):
    theta = Variable(n)
    loss = cp.sum(cp.logistic(theta[loser] - theta[winner]))
    return Minimize(loss + lambda_ * squares(theta) / 2), []


def cake_eating(discount, W_1):
    c = Variable(len(discount))
    return Maximize(discount @ cp.sqrt(c)), [cp.sum(c) <= W_1]


def chebyshev_centre(a, b):
    x, r = Variable(a.shape[1]), Variable()
    return Maximize(r), [a @ x + r * np.linalg.norm(a, axis=1) <= b]


def convex_clustering(X, w, lambda_):
    alpha = Variable(X.shape)
    i, j = np.triu_indices(len(X), 1)
    penalty = w[i, j] @ cp.norm(alpha[i] - alpha[j], axis=1)
    return Minimize(squares(alpha - X) / 2 + lambda_ * penalty), []


def cox(X, event, lambda_):
    beta = Variable(X.shape[1])
    terms = [X[i] @ beta - cp.log_sum_exp(X[i:] @ beta) for i in np.flatnonzero(event == 1)]
    return Maximize(sum(terms) - lambda_ * squares(beta) / 2), []


def cvar(y, beta):
    x, constraints = simplex(y.shape[1])
    return Minimize(cp.cvar(-y @ x, beta)), constraints


def dantzig(X, y, lambda_, sigma):
    beta = Variable(X.shape[1])
    return Minimize(cp.norm1(beta)), [cp.norm_inf(X.T @ (y - X @ beta)) <= lambda_ * sigma]


def entropic_transport(C, a, b, epsilon):
    P = Variable(C.shape)
    cost = cp.sum(times(C, P) - epsilon * (cp.entr(P) + P))
    return Minimize(cost), [cp.sum(P, axis=1) == a, cp.sum(P, axis=0) == b]


def group_lasso(X, y, p, lambda_):
    beta = Variable(X.shape[1:])
    f = X.reshape(len(y), -1) @ cp.vec(beta, order="C")
    return Minimize(squares(y - f) / 2 + lambda_ * np.sqrt(p) @ cp.norm(beta, axis=1)), []


def immediate_threshold(X, y, lambda_):
    w, theta = Variable(X.shape[1]), Variable(y.max())
    low, high = y < y.max(), y > 0
    errors = cp.hstack([X[low] @ w - theta[y[low]], theta[y[high] - 1] - X[high] @ w])
    return Minimize(cp.sum(cp.logistic(errors)) + lambda_ * squares(w) / 2), []


def infinite_push(x_pos, x_neg, lambda_):
    w = Variable(x_pos.shape[1])
    worst = cp.maximum(*(hinge((x_pos - x) @ w) for x in x_neg))
    return Minimize(worst / len(x_pos) + lambda_ * squares(w) / 2), []


def isotonic(g, w):
    f = Variable(len(g))
    return Minimize(w @ cp.square(g - f)), [cp.diff(f) >= 0]


def kelly(pi, r):
    b, constraints = simplex(r.shape[1])
    return Maximize(pi @ cp.log(r @ b)), constraints


def markowitz(mu, Sigma, E):
    w, constraints = simplex(len(mu))
    return Minimize(cp.quad_form(w, Sigma)), [mu @ w >= E, *constraints]


def matrix_game(a):
    x, constraints = simplex(len(a))
    return Maximize(cp.min(x @ a)), constraints


def maxent(f, f_hat, q, beta):
    p, constraints = simplex(len(q))
    return Minimize(cp.sum(cp.rel_entr(p, q))), [cp.abs(f_hat - p @ f) <= beta, *constraints]


def minimax_probability(x_bar, y_bar, Sigma_x, Sigma_y):
    a = Variable(len(x_bar))
    spread = sum(cp.norm(a @ np.linalg.cholesky(S)) for S in (Sigma_x, Sigma_y))
    return Minimize(spread), [a @ (x_bar - y_bar) == 1]


def newsvendor(p, xi, c, q, u):
    x = Variable(nonneg=True)
    return Maximize(q * p @ cp.minimum(x, xi) - c * x), [x <= u]


def order_quantities(lambda_, A, C, f, I, F):  # noqa: E741
    Q = Variable(len(A))
    return Minimize((lambda_ * A) @ cp.inv_pos(Q) + I * C @ Q / 2), [f @ Q <= F]


def ordinal_implicit(X, y, C):
    w = Variable(X.shape[1])
    loss = sum(hinge(times(np.where(y > j, 1, -1), X @ w - Variable())) for j in range(y.max()))
    return Minimize(squares(w) / 2 + C * loss), []


def poisson_net(X, y, lambda_, alpha):
    beta, f = linear(X)
    penalty = (1 - alpha) * squares(beta) / 2 + alpha * cp.norm1(beta)
    return Minimize((cp.sum(cp.exp(f)) - y @ f) / len(y) + lambda_ * penalty), []


def representer(K, y, lambda_):
    beta = Variable(len(y))
    return Minimize(lambda_ * cp.quad_form(beta, K) + squares(cp.pos(1 - times(y, K @ beta)))), []


def risk_parity(C, b):
    x = Variable(len(b))
    return Minimize(cp.quad_form(x, C) / 2 - b @ cp.log(x)), []


def simple_mkl(X, y, C):
    """The best weights are in proportion to the norms."""
    return mkl(X, y, C)


def square_root_lasso(X, y, lambda_):
    beta, n = Variable(X.shape[1]), len(y)
    return Minimize(cp.norm(y - X @ beta) / np.sqrt(n) + lambda_ * cp.norm1(beta) / n), []


def stable_recovery(A, y, epsilon):
    x = Variable(A.shape[1])
    return Minimize(cp.norm1(x)), [cp.norm(A @ x - y) <= epsilon]


def total_variation(g, lambda_):
    u = Variable(g.shape)
    slopes = cp.vstack([cp.vec(v - u[:-1, :-1], order="C") for v in (u[1:, :-1], u[:-1, 1:])])
    return Minimize(squares(u - g) / (2 * lambda_) + cp.sum(cp.norm(slopes, axis=0))), []


def trend_filter(y, lambda_):
    x = Variable(len(y))
    return Minimize(squares(y - x) / 2 + lambda_ * cp.norm1(cp.diff(x, 2))), []


def water_filling(alpha):
    x, constraints = simplex(len(alpha))
    return Minimize(-cp.sum(cp.log(alpha + x))), constraints


def wolfe_dual(X, y, C):
    alpha = Variable(len(y), nonneg=True)
    objective = cp.sum(alpha) - squares(times(alpha, y) @ X) / 2
    return Maximize(objective), [alpha <= C, alpha @ y == 0]
