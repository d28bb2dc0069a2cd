"""Problems beyond the QP, each with its optimum in 400 bits. It shares no code with svmsym.

The optima come from closed forms, from an equivalent QP solved in fractions, or by Newton's method.
"""

from dataclasses import dataclass

import numpy as np
from flint import arb, arb_mat, fmpq

import svmsym
from tests.verification.attacks import HALF, _column, identity, support_vector_machine
from tests.verification.exact_judge import Program, exact

BITS = 400
_ROWS = "index i in 1..n\ndata c[i]\ndata w[i]: positive\nparam B: positive\n"
_SAMPLES = (
    "index i in 1..n\ndata x[i]: vector\ndata y[i]: sign\nparam C: positive\n"
    "variable theta: vector\nvariable theta_0\n"
)
_SCORE = "y[i] * (dot(theta, x[i]) + theta_0)"


@dataclass
class Case:
    """`judge` takes the variables, and gives the objective and what the constraints hold ≤ 0."""

    problem: str
    data: dict
    variables: dict
    multipliers: dict
    judge: object
    is_attained: bool = True
    prices: object = 0  # the most that a violation can be worth

    def __post_init__(self):
        self.optimum = self.judge(**self.variables)[0]


def wide(array):
    return np.vectorize(lambda a: a if isinstance(a, arb) else arb(a), otypes=[object])(array)[()]


def each(name, array):
    return np.vectorize(lambda a: getattr(arb(a), name)().mid(), otypes=[object])(array)[()]


def length(vector):
    return (vector @ vector).mid().sqrt()


def _rows(random, tame):
    n = random.integers(1, 6)
    c, w = (
        _column(random, random.normal(size=n), tame),
        np.abs(_column(random, 0.1 + random.random(n), tame)),
    )
    if not tame and random.random() < 0.3:
        w = w * 10 ** random.uniform(-10, 10, n)
    B = float(np.abs(_column(random, 0.5 + random.random(), tame)))
    return {"c": c, "w": w, "B": B}, wide(c), wide(w), arb(B)


def entropy(random, tame):
    """Some masses underflow."""
    data, c, _, B = _rows(random, tame)
    total = each("exp", min(c) - c).sum()
    text = "variable p[i]\nminimize sum(i, p[i] * log(p[i]) + c[i] * p[i])\nnu: sum(i, p[i]) == B"
    nu = min(c) + (B / total).log() + 1

    def judge(p):
        return sum(a * a.log() for a in p if a != 0) + c @ p, [abs(p.sum() - B)]

    best = {"p": B * each("exp", min(c) - c) / total}
    return Case(_ROWS + text, data, best, {"nu": nu}, judge, prices=abs(nu))


def budget(random, tame):
    """Σ w·f(r) under Σ r ≤ B, for a reciprocal, a logarithm or a root."""
    data, _, w, B = _rows(random, tame)
    term, share, value, slope = [
        (
            "w[i] / r[i]",
            each("sqrt", w),
            lambda r: 1 / r if r > 0 else arb.nan(),
            lambda r: 1 / (r * r),
        ),
        ("-w[i] * log(r[i])", w, lambda r: -r.log(), lambda r: 1 / r),
        ("-w[i] * sqrt(r[i])", w * w, lambda r: -r.sqrt(), lambda r: 1 / r.sqrt() / 2),
    ][random.integers(3)]
    kind = random.choice(["", ": positive"])
    text = f"variable r[i]{kind}\nminimize sum(i, {term})\nnu: sum(i, r[i]) <= B"
    best = B * share / share.sum()
    nu = w[0] * slope(best[0])

    def judge(r):
        is_inside = not kind or all(a > 0 for a in r)
        return w @ np.array(list(map(value, r))) if is_inside else arb.nan(), [r.sum() - B]

    return Case(_ROWS + text, data, {"r": best}, {"nu": nu}, judge, prices=nu)


def exponentials(random, tame):
    """A curved constraint, active at the optimum."""
    data, _, w, B = _rows(random, tame)
    text = "variable v[i]\nmaximize sum(i, w[i] * v[i])\nnu: sum(i, exp(v[i])) <= B"
    best, nu = {"v": each("log", B * w / w.sum())}, w.sum() / B
    return Case(
        _ROWS + text,
        data,
        best,
        {"nu": nu},
        lambda v: (w @ v, [each("exp", v).sum() - B]),
        prices=nu,
    )


def ball(random, tame):
    """The nearest point of a ball, whose bound may be active or not."""
    data, c, _, B = _rows(random, tame)
    text = (
        "variable v[i]\nminimize 1 + sum(i, v[i]^2 / 2 - c[i] * v[i])\n"
        "nu: sqrt(sum(i, v[i]^2)) <= B"
    )
    nu = max((length(c) - B).mid(), arb(0))

    def judge(v):
        return 1 + v @ v / 2 - c @ v, [length(v) - B]

    v = c * B / max(length(c), B)
    return Case(_ROWS + text, data, {"v": v}, {"nu": nu, "beta": c - v}, judge, prices=nu)


def shrinkage(random, tame):
    """A norm with a constant weight. The optimum is at its corner if that weight is large."""
    data, c, _, B = _rows(random, tame)
    text = "variable v[i]\nminimize sum(i, (v[i] - c[i])^2) / 2 + B * sqrt(sum(i, v[i]^2))"
    v = c * max((1 - B / length(c)).mid(), arb(0))
    return Case(
        _ROWS + text,
        data,
        {"v": v},
        {"beta": c - v},
        lambda v: ((v - c) @ (v - c) / 2 + B * length(v), []),
    )


def ellipsoid(random, tame):
    """A psd form in a constraint."""
    data, c, _, B = _rows(random, tame)
    factor = random.integers(-3, 4, size=(len(c), len(c)))
    S = (factor @ factor.T + np.eye(len(c))) * 2.0 ** np.round(np.log2(data["w"][0]))
    text = (
        "index i, j in 1..n\ndata c[i]\ndata S[i, j]: psd\nparam B: positive\nvariable v[i]\n"
        "maximize sum(i, c[i] * v[i])\nnu: sum(i, j, v[i] * S[i, j] * v[j]) <= B"
    )
    way = _solved(wide(S), c)
    v, nu = way * (B / (c @ way)).sqrt(), (c @ way / B).sqrt() / 2
    data = {"c": data["c"], "B": data["B"], "S": S}
    multipliers = {"nu": nu, "beta": 2 * nu * v}
    return Case(
        text, data, {"v": v}, multipliers, lambda v: (c @ v, [v @ wide(S) @ v - B]), prices=nu
    )


def unattained(random, tame):
    """The candidate is far out, where the objective is as near its infimum as floats can tell."""
    data, _, w, B = _rows(random, tame)
    far = wide(10 ** random.uniform(1.5, 3) + 0 * data["w"])
    slope = {"beta": w * each("exp", -far)}
    text, v, multipliers = [
        ("\nminimize B + sum(i, w[i] * exp(-v[i]))", far, slope),
        ("\nminimize sum(i, w[i] * exp(-v[i]))", far * 100, slope),
        ("\nminimize B + sum(i, w[i] / v[i])", far * 1e60, {}),
        (": positive\nminimize B + sum(i, w[i] * v[i])", far * 1e-60, {"mu": w}),
        ("\nminimize sum(i, max(0, log(1 + exp(v[i])) - v[i]))", far, {"beta": w / w, "mu": 0 * w}),
    ][random.integers(5)]
    text = f"{_ROWS}variable v[i]{text}"
    return Case(text, data, {"v": v}, multipliers, lambda v: (B, []), is_attained=False)


def _samples(random, tame, d=None):
    n, d = random.integers(2, 7), d or random.integers(1, 4)
    y = np.where(np.arange(n) % 2, 1.0, -1.0)
    X = random.normal(size=(n, d)) + random.choice([0, 1, 4]) * y[:, None]
    X = np.round(2 * X) if random.random() < 0.4 else X
    X = np.column_stack([_column(random, column, tame) for column in X.T])
    C = 10 ** random.uniform(*((-2, 2) if tame else random.choice([(-20, 20), (-3, 3)])))
    return X, y, C


def _solved(matrix, vector):
    answer = arb_mat(matrix.tolist()).solve(arb_mat([[v] for v in vector]), algorithm="approx")
    return np.array([entry.mid() for entry in answer.entries()])


def _softplus(a):
    return (max(a, arb(0)) + (-abs(a)).exp().log1p()).mid()


def _logistic(X, y, C, ridge, steps=200):
    """The last point of Newton's method, its multipliers, the objective, and whether it ended."""
    A = wide(y[:, None] * np.column_stack([X, np.ones(len(y))]))
    penalty = wide(np.append(np.full(X.shape[1], float(ridge)), 0))

    def value(z):
        return ((penalty * z) @ z / 2 + C * sum(_softplus(-a.mid()) for a in A @ z)).mid()

    z = wide(np.zeros(len(penalty)))
    for _ in range(steps):
        share = 1 / (1 + each("exp", A @ z))
        slope = penalty * z - C * share @ A
        curvature = np.diag(penalty) + C * (A.T * share / (1 + each("exp", -A @ z))) @ A
        step = -_solved(curvature + np.diag(np.diag(curvature) * 1e-90 + 1e-300), slope)
        now = value(z)
        if has_ended := -slope @ step <= 1e-70 * now:
            break
        while not value(z + step) <= now:
            step = step / 4
        z = each("mid", z + step)
    z = np.where(np.abs(z * A).max(axis=0) < 1e-35, arb(0), z)  # what is left of an exact 0
    return z, C / (1 + each("exp", A @ z)), value, has_ended


def logistic(random, tame):
    """With no penalty, the infimum is attained only if the classes do more than touch."""
    ridge = random.random() < 0.6
    X, y, C = _samples(random, tame, None if ridge else 1)
    text = f"minimize {'norm(theta)^2 / 2 + ' * ridge}C * sum(i, log(1 + exp(-{_SCORE})))"
    one, other = (X[y == sign, 0] for sign in (1, -1))
    attained = ridge or (one.max() > other.min() and other.max() > one.min())
    z, alpha, value, has_ended = _logistic(X, y, C, ridge, 200 if attained else 40)
    if (attained and not has_ended) or not (ridge or np.ptp(X)):
        return None

    def judge(theta, theta_0):
        return value(np.append(theta, theta_0)), []

    best = {"theta": z[:-1], "theta_0": z[-1]}
    return Case(_SAMPLES + text, {"x": X, "y": y, "C": C}, best, {"alpha": alpha}, judge, attained)


def through_a_matrix(random, tame):
    """The logistic loss under a precomputed kernel, or in the representer theorem's variables."""
    X, y, C = _samples(random, True)
    X = np.round(4 * X) * 2.0 ** (0 if tame else random.integers(-30, 30))
    C = C if tame else 10 ** random.uniform(-12, 12)
    z, alpha, value, has_ended = _logistic(X, y, C, True)
    if not has_ended:
        return None
    if random.random() < 0.5:
        data = {"x": X @ X.T, "y": y, "C": C, "kernel": svmsym.Precomputed()}

        def judge(alpha, theta_0):
            return value(np.append(alpha * y @ wide(X), theta_0)), []

        return Case("logistic", data, {"alpha": alpha, "theta_0": z[-1]}, {}, judge)
    text = (
        "index i, j in 1..n\ndata K[i, j]: psd\ndata y[i]: sign\nparam C: positive\n"
        "variable a[i]\nvariable b\nminimize sum(i, j, a[i] * K[i, j] * a[j]) / 2 + "
        "C * sum(i, log(1 + exp(-y[i] * (sum(j, K[i, j] * a[j]) + b))))"
    )
    return Case(
        text,
        {"K": X @ X.T, "y": y, "C": C},
        {"a": alpha * y, "b": z[-1]},
        {"alpha": alpha, "beta": alpha * y},
        lambda a, b: (value(np.append(a @ wide(X), b)), []),
    )


def discrimination(random, tame):
    """Between two points, θ joins them, and r is half their distance or else 1/√C."""
    X, y, C = _samples(random, tame)
    X, y = X[:2], y[:2]
    if (X[0] == X[1]).all():
        return None
    first, second = wide(X)
    half = length(second - first) / 2
    theta, r = (second - first) / (2 * half), max(half.mid(), (1 / arb(C).sqrt()).mid())
    both = wide(np.ones(2))
    best = {"theta": theta, "theta_0": -theta @ (first + second) / 2, "r": both * r}
    alpha = both * min((1 / (r * r)).mid(), arb(C))

    def judge(theta, theta_0, r, xi):
        value = (1 / r).sum() + C * xi.sum() if min(r) > 0 else arb.nan()
        return value, [length(theta) - 1, *-xi, *abs(y * (wide(X) @ theta + theta_0) + xi - r)]

    multipliers = {"alpha": alpha, "mu": C - alpha, "lambda": 2 * half * alpha[0]}
    best["xi"] = both * (r - half.mid())
    prices = C + multipliers["lambda"]
    return Case("dwd", {"x": X, "y": y, "C": C}, best, multipliers, judge, prices=prices)


def softmax(random, tame):
    """With two classes it is the logistic loss, in the difference of their vectors."""
    X, y, C = _samples(random, tame, 1)
    a = wide(y * X[:, 0])
    low, high = arb(-4000), arb(400)  # bisect the logarithm of the difference's size
    sign = 1 if a.sum() > 0 else -1
    for _ in range(200):
        z = sign * ((middle := (low + high).mid() / 2) * arb(2).log()).exp().mid()
        is_past = sign * (z / 2 - C * (a / (1 + each("exp", a * z))).sum()) > 0
        low, high = (low, middle) if is_past else (middle, high)
    own, other = C / (1 + each("exp", -a * z)), C / (1 + each("exp", a * z))
    alpha = np.where((y[:, None] > 0) == [False, True], own[:, None], other[:, None])

    def judge(theta):
        losses = (_softplus(-(b * (theta[1, 0] - theta[0, 0])).mid()) for b in a)
        return (theta * theta).sum() / 2 + C * sum(losses), []

    best = {"theta": np.array([[-z / 2], [z / 2]])}
    return Case("softmax", {"x": X, "y": y, "C": C}, best, {"alpha": alpha}, judge)


def max_margin(random, tame):
    """The hard margin, scaled to a unit vector."""
    X, y, _ = _samples(random, tame)
    if not (found := support_vector_machine("hard-margin", exact(X), exact(y), 1, 1)[0].solved()):
        return None
    z, alpha = map(wide, found)
    size = length(z[:-1])
    best = {"theta": z[:-1] / size, "theta_0": z[-1] / size, "gamma": 1 / size}

    def judge(theta, theta_0, gamma):
        return gamma, [length(theta) - 1, *(gamma - y * (wide(X) @ theta + theta_0))]

    multipliers = {"alpha": alpha / alpha.sum(), "lambda": 1 / size}
    return Case("max-margin", {"x": X, "y": y}, best, multipliers, judge, prices=1 + 1 / size)


def norms_of_numbers(random, tame):
    """The robust machine and kernel learning are QPs in θ and t ≥ |θ|, if each θ is one number."""
    is_robust = random.random() < 0.5
    X, y, C = _samples(random, tame, 1 if is_robust else 2)
    (n, d), r = X.shape, is_robust * random.choice([0, 0.1, 1], len(y)) * np.ptp(X)
    program = Program.over(theta=d, theta_0=1, xi=n, t=d)
    program.add_squares(program.linear(t=exact(np.ones((1, d)))), 0, HALF)
    program.c[program.places["xi"]] = exact(C)
    signs, radii = exact(y[:, None]), exact(np.outer(r, np.ones(d)))
    rows = program.linear(theta=signs * exact(X), theta_0=signs, xi=identity(n), t=-radii)
    program.require("alpha", rows, 1)
    program.require("mu", program.linear(xi=identity(n)), 0)
    for sign in (1, -1):
        program.require(str(sign), program.linear(theta=sign * identity(d), t=identity(d)), 0)
    z, u = map(wide, program.solved())
    shape = (1,) if is_robust else (d, 1)
    best = {"theta": z[:d].reshape(shape), "theta_0": z[d], "xi": z[d + 1 : d + 1 + n]}
    multipliers = {"alpha": u[:n], "mu": u[n : 2 * n]}
    multipliers |= {} if is_robust else {"beta": z[-d:].sum()}

    def judge(theta, theta_0, xi):
        size = np.abs(theta).sum()
        scores = y * (wide(X) @ theta.ravel() + theta_0) - wide(r) * size
        return size * size / 2 + C * xi.sum(), [*(1 - xi - scores), *-xi]

    data = {"x": X, "r": r} if is_robust else {"x": X[:, :, None]}
    name = "robust-svm" if is_robust else "mkl"
    return Case(name, data | {"y": y, "C": C}, best, multipliers, judge, prices=arb(C))


def isotonic(random, tame):
    """A QP with an offset and a condition."""
    data, c, _, _ = _rows(random, tame)
    if (n := len(c)) < 2:
        return None
    program = Program.over(v=n)
    program.add_squares(identity(n), exact(data["c"]), fmpq(1))
    program.require("nu", identity(n)[1:] - identity(n)[:-1], 0)
    v, nu = map(wide, program.solved())
    text = "variable v[i]\nminimize B + sum(i, (v[i] - c[i])^2)\nnu[i]: v[i-1] <= v[i] for i > 1"

    def judge(v):
        return data["B"] + (v - c) @ (v - c), list(v[:-1] - v[1:])

    return Case(_ROWS + text, data, {"v": v}, {"nu": np.append(arb(0), nu)}, judge, prices=max(nu))


KINDS = [
    *(entropy, budget, budget, exponentials, ball, shrinkage, ellipsoid, unattained),
    *(logistic, logistic, softmax, max_margin, norms_of_numbers, norms_of_numbers, isotonic),
    *(through_a_matrix, discrimination),
]
