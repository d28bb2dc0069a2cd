"""QPs of each shape, built by hand, and a judge that shares nothing with the solvers."""

from fractions import Fraction

import numpy as np
from scipy import sparse

from svmsym.solvers import solve_qp
from svmsym.solvers.qp import QP, Block, Settings

ONE = np.ones((1, 1))


def solve(qp, target=1e-9, **options):
    return solve_qp(qp, Settings(target, **options))


def block(points, mix, shift=0.0, weight=(1.0,), kernel=None):
    mix = sparse.csr_array(mix, dtype=float)
    if not sparse.issparse(points):
        points = np.ascontiguousarray(np.reshape(points, (len(points), -1)), dtype=float)
    return Block(points, kernel, mix, shift + np.zeros(mix.shape[0]), np.array(weight, float))


def build(blocks, linear, rows=None, targets=0.0, lower=0.0, upper=np.inf, diagonal=0.0):
    zeros = np.zeros(len(linear))
    rows = sparse.csr_array((0, len(linear)) if rows is None else rows, dtype=float)
    return QP(
        tuple(blocks),
        zeros + diagonal,
        zeros + linear,
        0.0,
        rows,
        targets + np.zeros(rows.shape[0]),
        zeros + lower,
        zeros + upper,
    )


def signs(y):
    return sparse.diags_array(np.asarray(y, float))


def soft_margin(x, y, C=1.0, kernel=None, **changes):
    blocks = [block(x, signs(y), kernel=kernel)]
    return build(blocks, -np.ones(len(y)), np.array([y]), upper=C, **changes)


def squared_hinge(x, y, C=1.0, kernel=None):
    return soft_margin(x, y, np.inf, kernel, diagonal=1 / (2 * C))


def least_squares(x, y, C=1.0, kernel=None):
    return soft_margin(x, y, np.inf, kernel, diagonal=1 / C, lower=-np.inf)


def penalized_bias(x, y, C=1.0, kernel=None):
    blocks = [block(x, signs(y), kernel=kernel), block(ONE, np.array([y]))]
    return build(blocks, -np.ones(len(y)), upper=C)


def hinge_prior(x, y, C=1.0, kernel=None):
    n, prior = len(y), np.ones(x.shape[1]) / 3
    mix = sparse.vstack([signs(y), sparse.csr_array((1, n))])
    shift = np.append(np.zeros(n), 1 / C)
    blocks = [
        block(np.vstack([x, prior]), mix, shift, [C], kernel),
        block(ONE, np.array([y]), 0.5 / C, [C]),
    ]
    return build(blocks, -np.ones(n), upper=1 / n)


def nu_svc(x, y, nu=0.3, kernel=None):
    n = len(y)
    mix = sparse.hstack([signs(y), sparse.csr_array((n, 1))])
    rows = np.array([np.append(y, 0), np.append(np.ones(n), -1)])
    upper = np.append(np.full(n, 1 / n), np.inf)
    return build([block(x, mix, kernel=kernel)], np.zeros(n + 1), rows, [0, nu], upper=upper)


def _values(x, y):
    first = x[:, 0] - x[:, 0].mean()
    return y + first / (np.abs(first).max() or 1)


def epsilon_svr(x, y, C=1.0, kernel=None):
    n, values = len(y), _values(x, y)
    mix = sparse.hstack([sparse.eye_array(n), -sparse.eye_array(n)])
    rows = np.repeat([[1.0, -1.0]], n, axis=1)
    return build([block(x, mix, kernel=kernel)], 0.1 - np.r_[values, -values], rows, upper=C)


def nu_svr(x, y, C=1.0, kernel=None):
    n, values = len(y), _values(x, y)
    mix = sparse.hstack([sparse.eye_array(n), -sparse.eye_array(n), sparse.csr_array((n, 1))])
    rows = np.array([np.r_[np.ones(n), -np.ones(n), 0], np.ones(2 * n + 1)])
    upper = np.append(np.full(2 * n, C), np.inf)
    blocks = [block(x, mix, kernel=kernel)]
    return build(blocks, np.r_[-values, values, 0], rows, [0, C * n / 2], upper=upper)


def one_class(x, y, nu=0.3, kernel=None):
    n = len(y)
    blocks = [block(x, sparse.eye_array(n), kernel=kernel)]
    return build(blocks, np.zeros(n), np.ones((1, n)), 1.0, upper=1 / (nu * n))


def svdd(x, y, C=1.0, kernel=None):
    n = len(y)
    lengths = kernel.diagonal(x) if kernel else (x * x).sum(axis=1)
    blocks = [block(x, sparse.eye_array(n), weight=[2], kernel=kernel)]
    return build(blocks, -lengths, np.ones((1, n)), 1.0, upper=max(C, 2 / n))


def l1_svm(x, y, C=1.0):
    (n, d), signed = x.shape, x.T * y
    rows = np.block([[np.vstack([signed, -signed]), np.eye(2 * d)], [y, np.zeros(2 * d)]])
    upper = np.r_[np.full(n, C), np.full(2 * d, np.inf)]
    targets = np.append(np.ones(2 * d), 0)
    return build([], np.r_[-np.ones(n), np.zeros(2 * d)], rows, targets, upper=upper)


def svm_plus(x, y, C=1.0, kernel=None):
    n, eye = len(y), sparse.eye_array(len(y))
    blocks = [
        block(x, sparse.hstack([signs(y), sparse.csr_array((n, n))]), kernel=kernel),
        block(np.sin(np.arange(2 * n)).reshape(n, 2), sparse.hstack([eye, eye]), -C, [0.5]),
    ]
    rows = np.array([np.r_[y, np.zeros(n)], np.ones(2 * n)])
    return build(blocks, np.r_[-np.ones(n), np.zeros(n)], rows, [0, n * C])


def crammer_singer(x, y, C=1.0, kernel=None):
    n = len(y)
    labels = np.where(y > 0, 2, np.arange(n) % 2) if y.min() < 0 else y
    own = (np.unique(labels)[:, None] == labels).astype(float)
    classes = len(own)
    mix, rows = -sparse.eye_array(own.size), sparse.hstack([sparse.eye_array(n)] * classes)
    blocks = [block(x, mix, C * own.ravel(), np.ones(classes), kernel)]
    return build(blocks, own.ravel() - 1, rows, C)


def multi_task(x, y, C=1.0, kernel=None):
    tasks = sparse.vstack([signs(y * (np.arange(len(y)) % 3 == task)) for task in range(3)])
    blocks = [block(x, signs(y), kernel=kernel), block(x, tasks, 0.0, [0.5] * 3, kernel)]
    return build(blocks, -np.ones(len(y)), upper=C)


KERNEL_SHAPES = [
    soft_margin,
    squared_hinge,
    least_squares,
    penalized_bias,
    hinge_prior,
    nu_svc,
    epsilon_svr,
    nu_svr,
    one_class,
    svdd,
    svm_plus,
    crammer_singer,
    multi_task,
]
SHAPES = [*KERNEL_SHAPES, l1_svm]


def random_qp(seed):
    """A small QP on a coarse grid, so that ties, dependence and empty parts are common."""
    generator = np.random.default_rng(seed)
    size, count = generator.integers(0, 9), generator.integers(0, 4)

    def integers(*shape):
        return generator.integers(-2, 3, shape).astype(float)

    blocks = []
    for _ in range(generator.integers(0, 3)):
        points, norms = integers(*generator.integers(1, 4, 2)), generator.integers(1, 3)
        mix, shift = integers(norms * len(points), size), integers(norms * len(points))
        blocks.append(block(points, mix, shift, generator.choice([0.5, 1, 3], norms)))
    rows, inside = integers(count, size), integers(size)
    if count > 1 and generator.random() < 0.3:
        rows[-1] = 2 * rows[0]
    targets = rows @ inside + integers(count) * (generator.random() < 0.2)
    below, above = generator.choice([0, 1, 2, np.inf, np.inf], (2, size))
    diagonal = generator.choice([0, 0, 0, 1.0], size)
    return build(blocks, integers(size), rows, targets, inside - below, inside + above, diagonal)


def assert_is_ray(qp, ray, tolerance=1e-12):
    hessian, linear, _ = qp.dense()
    assert np.isinf(qp.upper[ray > 0]).all() and np.isinf(qp.lower[ray < 0]).all()
    assert (np.abs(qp.equalities @ ray) <= tolerance * (abs(qp.equalities) @ np.abs(ray))).all()
    assert ray @ hessian @ ray <= tolerance * (np.abs(ray) @ np.abs(hessian) @ np.abs(ray))
    assert linear @ ray < 0


def assert_is_farkas(qp, farkas):
    slopes = qp.equalities.T @ farkas
    moving = np.abs(slopes) > 1e-13 * (abs(qp.equalities).T @ np.abs(farkas))
    least = slopes[moving] @ np.where(slopes > 0, qp.lower, qp.upper)[moving]
    assert least - farkas @ qp.targets > 0


def blobs(n, d, seed=0, distance=1.2):
    generator = np.random.default_rng(seed)
    y = generator.choice([-1.0, 1.0], n)
    y[:2] = -1, 1
    return generator.normal(size=(n, d)) + y[:, None] * distance / np.sqrt(d), y


def judge(qp, answer, exact=False):
    """The primal objective and the relative gap, from the answer's float64 values alone.

    Sums are in extended precision, or with `exact` in rationals. A broken primal constraint is
    charged as if its multiplier could reach Σ|u|.
    """

    def number(values):
        if exact:
            values = values.toarray() if sparse.issparse(values) else values
            return np.vectorize(Fraction, otypes=[object])(values)
        return values.astype(np.longdouble)

    assert ((qp.lower <= answer.u) & (answer.u <= qp.upper)).all()
    u, y, rows = number(answer.u), number(answer.y), number(qp.equalities)
    unmet = rows @ u - number(qp.targets)
    terms = abs(qp.equalities) @ np.abs(answer.u) + np.abs(qp.targets)
    assert (np.abs(unmet.astype(float)) <= 2e-14 * terms).all()
    own, linear = number(qp.diagonal) * u, number(qp.linear)
    gradient = own + linear + rows.T @ y
    value, gap = own @ u / 2 + linear @ u, 0
    for part, theta in zip(qp.blocks, answer.explicit, strict=True):
        mix, weight = number(part.mix), number(part.weight)[:, None]
        c = (mix @ u + number(part.shift)).reshape(len(weight), -1)
        if part.kernel:
            outputs = weight * c @ number(part.kernel.between(part.points, part.points))
            value += (outputs * c).sum() / 2
        else:
            points, theta = number(part.points), number(theta)
            summed = weight * (points.T @ c.T).T
            value += (summed**2 / weight).sum() / 2
            gap += ((theta - summed) ** 2 / weight).sum() / 2
            outputs = (points @ theta.T).T
        gradient = gradient + mix.T @ outputs.ravel()
    gradient = gradient.astype(float)
    room = np.where(gradient > 0, answer.u - qp.lower, qp.upper - answer.u)
    endless = np.isinf(room)
    gap = float(gap) + room[~endless] @ np.abs(gradient[~endless])
    gap += np.abs(gradient[endless]).max(initial=0.0) * np.abs(answer.u).sum()
    objective = -float(value) - qp.constant
    return objective, gap / max(abs(objective), 1e-300)


def badly_scaled(seed, most_rows=30):
    """(x, y, C), with scales 1e-6 to 1e8, offsets to 1e6, and repeated and contradictory rows."""
    generator = np.random.default_rng(seed)
    n, d = generator.integers(2, most_rows), generator.integers(1, 6)
    x, y = blobs(n, d, seed, generator.choice([0, 1.2, 6]))
    if generator.random() < 0.3:
        x = np.round(2 * x)
    for chance, most, sign in ((0.4, n, 1), (0.3, 3, -1)):
        if generator.random() < chance:
            rows = generator.integers(0, n, generator.integers(1, most + 1))
            x, y = np.vstack([x, x[rows]]), np.r_[y, sign * y[rows]]
    scales = 10 ** generator.uniform(-6, 8, generator.choice([1, d]))
    offsets = 10 ** generator.uniform(0, 6, d) * generator.choice([-1, 1], d)
    return x * scales + offsets * generator.integers(2), y, 10 ** generator.uniform(-6, 6)
