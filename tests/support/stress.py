"""Badly scaled soft-margin instances, and an exact judge of a solution to one."""

from fractions import Fraction

import numpy as np


def stress_case(seed):
    """Scales from 1e-6 to 1e8, offsets to 1e6, C from 1e-6 to 1e6, and repeated rows."""
    random = np.random.default_rng(seed)
    n, d = random.integers(2, 25), random.integers(1, 5)
    y = np.where(np.arange(n) % 2, 1, -1)
    X = random.normal(size=(n, d)) + random.choice([0, 1, 4]) * y[:, None]
    if random.random() < 0.5:
        rows = random.integers(n, size=random.integers(1, 6))
        flips = random.choice([1, -1], size=len(rows), p=[0.7, 0.3])
        X, y = np.vstack([X, X[rows]]), np.concatenate([y, y[rows] * flips])
    X = X * 10 ** random.uniform(-6, 8, size=random.choice([1, d]))
    X = X + random.choice([0, 1]) * 10 ** random.uniform(0, 6, size=d)
    return X, y, float(10 ** random.uniform(-6, 6))


exact = np.vectorize(Fraction, otypes=[object])


def exact_objective(X, y, C, theta, offset):
    margins = y.astype(object) * (exact(X) @ exact(theta) + Fraction(offset))
    return exact(theta) @ exact(theta) / 2 + Fraction(C) * sum(max(0, 1 - m) for m in margins)


def exact_gap(X, y, C, theta, offset, alpha):
    """A proven bound on (J(θ, θ₀) − optimum)/J, from α made exactly feasible."""
    primal = exact_objective(X, y, C, theta, offset)
    X, y, alpha = exact(X), y.astype(object), exact(np.clip(alpha, 0, C))
    masses = {sign: sum(alpha[y == sign]) for sign in (1, -1)}
    heavy = max(masses, key=masses.get)
    if masses[heavy]:
        alpha[y == heavy] *= masses[-heavy] / masses[heavy]
    combined = (alpha * y) @ X
    return float((primal - sum(alpha) + combined @ combined / 2) / primal)
