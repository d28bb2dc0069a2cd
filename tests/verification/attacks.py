"""Seeded attacks on `verify`, with data and candidates from 1e-20 to 1e20, judged exactly.

For a long run: python -m tests.verification.attacks FIRST_SEED CASES
"""

import sys
import warnings
from collections import Counter
from dataclasses import dataclass
from unittest import mock

import numpy as np
from flint import arb, fmpq

import svmsym
from svmsym.ground.balls import ball_precision
from tests.verification.exact_judge import Program, exact

TOLERANCE = 1e-6
HALF = fmpq(1, 2)
_LINE = "index i in 1..n\ndata x[i]\ndata y[i]\nvariable a\nvariable b\n"
OWN = {
    "least squares": svmsym.Problem.parse(_LINE + "minimize sum(i, (y[i] - a * x[i] - b)^2)"),
    "least deviations": svmsym.Problem.parse(
        _LINE + "variable xi[i]\nminimize sum(i, xi[i])\n"
        "p[i]: xi[i] >= y[i] - a * x[i] - b\nq[i]: xi[i] >= a * x[i] + b - y[i]"
    ),
    "cancelling": svmsym.Problem.parse(
        "param C: positive\nparam s\nvariable a\nvariable b\nvariable c\nminimize C * c^2 + 1\n"
        "p: c >= a - b + s\nq: a >= b"
    ),
}
SCALARS = {"theta_0", "rho", "r", "a", "b", "c", "eta"}


def identity(size):
    return exact(np.eye(size))


def support_vector_machine(name, X, y, C, nu):
    """The catalogue's problem, with its parameters."""
    (n, d), signs = X.shape, y[:, None]
    sizes = {"theta": d, "theta_0": 1, "rho": 1, "xi": n}
    absent = {"hard-margin": "rho xi", "one-class": "theta_0", "nu-svc": ""}.get(name, "rho")
    program = Program.over(
        **{key: size for key, size in sizes.items() if key not in absent.split()}
    )
    blocks = {"theta": signs * X, "theta_0": signs, "rho": 0 * signs - 1, "xi": identity(n)}
    if name == "one-class":
        blocks["theta"] = X
    margins = program.linear(**{key: blocks[key] for key in program.places})
    program.add_squares(program.linear(theta=identity(d)), 0, HALF)
    program.require("alpha", margins, int("rho" not in program.places))
    if name == "hard-margin":
        return program, {}
    slack, xi = program.linear(xi=identity(n)), program.places["xi"]
    program.require("mu", slack, 0)
    if name == "squared-hinge":
        program.add_squares(slack, 0, exact(C)[()])
    elif name == "soft-margin":
        program.c[xi] = exact(C)
    elif name == "one-class":
        program.c[xi], program.c[program.places["rho"]] = 1 / (exact(nu) * n), -1
    else:
        program.c[xi], program.c[program.places["rho"]] = fmpq(1, n), -exact(nu)
        program.require("eta", program.linear(rho=identity(1)), 0)
    return program, {"nu": nu} if "rho" in program.places else {"C": C}


def under_a_kernel(kernel, X, y, C):
    """The soft margin, in the weights of θ = Σαyφ(x). RBF values are good to 1,200 bits."""

    def value(a, b):
        if isinstance(kernel, svmsym.Polynomial):
            return (a @ b + 1) ** 2
        if (distance := (a - b) @ (a - b)) > 800:
            return fmpq(0)
        mantissa, exponent = arb(-distance).exp().mid().man_exp()
        return mantissa * fmpq(2) ** exponent

    with ball_precision(1200):
        gram = np.outer(y, y) * np.array([[value(a, b) for a in X] for b in X])
    n = len(y)
    program = Program.over(alpha=n, theta_0=1, xi=n)
    program.Q[:n, :n], program.c[n + 1 :] = gram, exact(C)
    program.require("alpha", program.linear(alpha=gram, theta_0=y[:, None], xi=identity(n)), 1)
    program.require("mu", program.linear(xi=identity(n)), 0)
    return program


def ball(X, C):
    """svdd, in ρ = r − ‖c‖², in which it is a QP."""
    n, d = X.shape
    program = Program.over(c=d, r=1, xi=n)
    program.add_squares(program.linear(c=identity(d)), 0, 1)
    program.c[d], program.c[d + 1 :] = fmpq(1), exact(C)
    rows = program.linear(c=2 * X, r=exact(np.ones((n, 1))), xi=identity(n))
    program.require("alpha", rows, (X * X).sum(axis=1))
    program.require("mu", program.linear(xi=identity(n)), 0)
    return program


def line(name, x, heights):
    n = len(x)
    program = Program.over(a=1, b=1, **({"xi": n} if name == "least deviations" else {}))
    fitted = program.linear(a=x[:, None], b=exact(np.ones((n, 1))))
    if name == "least squares":
        program.add_squares(fitted, heights, 1)
    else:
        program.c[2:] = fmpq(1)
        program.require("p", program.linear(xi=identity(n)) + fitted, heights)
        program.require("q", program.linear(xi=identity(n)) - fitted, -heights)
    return program


def cancelling(C, s):
    program, one = Program.over(a=1, b=1, c=1), identity(1)
    program.add_squares(program.linear(c=one), 0, exact(C)[()])
    program.constant = fmpq(1)
    program.require("p", program.linear(a=-one, b=one, c=one), exact([s]))
    program.require("q", program.linear(a=one, b=-one), 0)
    return program


def verdict(problem, candidate, data):
    """`verify` without its diagnosis, which only adds a note and takes most of a failure's time."""
    with mock.patch("svmsym.api.candidates.causes", lambda *_: iter(())):
        return svmsym.verify(problem, candidate=candidate, **data)


@dataclass
class Instance:
    name: str
    data: dict
    program: Program
    is_tame: bool

    def __post_init__(self):
        self.optimum = self.program.solved()
        self.least = self.optimum and self.program.objective(self.optimum[0])

    def vector(self, candidate):
        """The leading variables of the program, as far as the candidate gives them."""
        z = exact(np.hstack([candidate[key] for key in self.program.places if key in candidate]))
        if self.name == "svdd":
            centre = z[self.program.places["c"]]
            z[len(centre)] -= centre @ centre
        return z

    def candidate(self, z, multipliers):
        z = z.copy()
        if self.name == "svdd":
            centre = z[self.program.places["c"]]
            z[len(centre)] += centre @ centre
        values = {key: z[place] for key, place in self.program.places.items()}
        values |= {key: multipliers[rows] for key, rows in self.program.families.items()}
        single = set(values) if self.name == "cancelling" else SCALARS - {"c"}
        return {k: float(v[0]) if k in single else v.astype(float) for k, v in values.items()}

    def verify(self, candidate):
        return verdict(OWN.get(self.name, self.name), candidate, self.data)

    def is_near(self, candidate, tolerance):
        """Whether the objective is the optimum, and the constraints hold, to the tolerance."""
        program, z = self.program, self.vector(candidate)
        found = (z, None) if len(z) == len(program.c) else program.solved(z)
        if self.optimum is None or found is None:
            return False
        points, constants = [found[0]], [1, *map(abs, program.bounds)]
        if float(max(program.violations(found[0]), default=0)) > tolerance * float(max(constants)):
            # A larger violation must be one that the slacks can take up within the tolerance.
            raised = "xi" in program.places and program.solved(z[: program.places["xi"].start])
            if not raised:
                return False
            points.append(raised[0])
        values = list(map(program.objective, points))
        if max(abs(float(v - self.least)) for v in values) <= tolerance * abs(float(values[0])):
            return True
        return self.least >= 0 and max(abs(float(v)) for v in values) <= self.zero(tolerance)

    def zero(self, tolerance):
        """An optimum of 0 has no relative gap, nor has one that is the rounding of the heights."""
        if self.name.startswith("least"):
            noise = 1e-13 * np.abs(self.data["y"]).max()
            return min(noise**2 if self.name == "least squares" else noise, tolerance)
        return min(1e-13 * np.abs(self.data["x"]).max() ** 2, tolerance) if self.least == 0 else 0


def _column(random, values, is_tame):
    """Scaled, and perhaps moved far from the origin, as timestamps are."""
    if is_tame:
        return values
    values = values * 10.0 ** random.choice([0, random.uniform(-20, 20), random.uniform(-3, 3)])
    return values + random.choice([0, 0, 0, 1.7e9, 1.7e15, 10 ** random.uniform(-20, 20)])


def instance(random):
    name = random.choice(
        [*["soft-margin"] * 2, "hard-margin", "squared-hinge", "one-class", "nu-svc", "svdd", *OWN]
    )
    n, d, is_tame = random.integers(2, 7), random.integers(1, 4), random.random() < 0.2
    y = np.where(np.arange(n) % 2, 1.0, -1.0)
    X = random.normal(size=(n, d)) + random.choice([0, 1, 4]) * y[:, None]
    X = np.round(2 * X) if random.random() < 0.4 else X  # ties, repeated rows and exact zeros
    heights = (
        2 * X[:, 0]
        + 1
        + random.choice([0, 1e-9, 1], p=[0.3, 0.1, 0.6]) * (y + random.normal(size=n))
    )
    is_tame = is_tame and not 0 < np.abs(heights - 2 * X[:, 0] - 1).max() < 1e-6
    X = np.column_stack([_column(random, column, is_tame) for column in X.T])
    C = 10 ** random.uniform(*((-2, 2) if is_tame else random.choice([(-20, 20), (-3, 3)])))
    if name == "cancelling":
        s = float(_column(random, random.normal(), is_tame))
        return Instance(name, {"C": C, "s": s}, cancelling(C, s), is_tame)
    if name in OWN:
        heights = _column(random, heights, is_tame or random.random() < 0.5)
        program = line(name, exact(X[:, 0]), exact(heights))
        return Instance(name, {"x": X[:, 0], "y": heights}, program, is_tame)
    if name == "soft-margin" and random.random() < 0.5:
        kernel = [svmsym.RBF(gamma=1), svmsym.Polynomial(2, gamma=1, coef0=1)][random.integers(2)]
        program = under_a_kernel(kernel, exact(X), exact(y), C)
        return Instance(name, {"x": X, "y": y, "C": C, "kernel": kernel}, program, is_tame)
    if name == "svdd":
        return Instance(name, {"x": X, "C": C + 0.5}, ball(exact(X), C + 0.5), is_tame)
    nu = random.choice([0.1, 0.25, 0.5, 1 if name == "one-class" else 0.6])
    program, parameters = support_vector_machine(name, exact(X), exact(y), C, nu)
    data = {"x": X} if name == "one-class" else {"x": X, "y": y}
    return Instance(name, data | parameters, program, is_tame)


def _spoilt(random, case, best):
    """The optimum with some of the faults that solvers have, and some that only a foe would."""
    variables, multipliers = list(case.program.places), list(case.program.families)
    values, huge = dict(best), random.choice([-1, 1]) * 10 ** random.uniform(-20, 20)
    share = 10 ** random.uniform(-17, 0)
    for fault in random.choice(8, size=random.integers(1, 3)):
        if fault == 0:  # a diverged offset
            values[random.choice([key for key in variables if np.ndim(best[key]) == 0])] += huge
        elif fault == 1 and case.name == "cancelling":  # huge variables that cancel
            values |= {"a": huge, "b": huge, "c": random.choice([0, best["c"]])}
        elif fault == 1 and {"theta", "theta_0"} <= values.keys():
            step = huge * np.eye(len(best["theta"]))[0]
            values["theta"] = values["theta"] + step
            values["theta_0"] -= case.data["x"][0] @ step
        elif fault == 1 and "a" in values:
            values |= {"a": values["a"] + huge, "b": values["b"] - huge * case.data["x"][0]}
        elif fault in (2, 3):  # a zero model, or zero multipliers
            values |= {key: 0 * best[key] for key in (variables if fault == 2 else multipliers)}
        elif fault == 4:
            values |= {key: abs(huge) * values[key] + share for key in multipliers}
        elif fault == 5:
            key = random.choice(variables)
            values[key] = values[key] * (1 + random.choice([-1, 1]) * share)
        else:
            for key in variables if fault == 6 else values:
                values[key] = values[key] * (1 + share * random.normal(size=np.shape(best[key])))
    if "xi" in values and random.random() < 0.5:  # the least slacks, which hide a broken constraint
        rest = {key: values[key] for key in variables if key != "xi"}
        if completed := case.program.solved(case.vector(rest)):
            values["xi"] = completed[0][case.program.places["xi"]].astype(float)
    left_out = random.choice(["", "multipliers", "xi"], p=[0.8, 0.15, 0.05])
    gone = set(multipliers) - set(variables) if left_out == "multipliers" else [left_out]
    return {key: value for key, value in values.items() if key not in gone}


def _can_be_held(case, best):
    """Whether float64 holds the optimum: rounding it costs a thousandth of the tolerance."""
    program, z, slight = case.program, case.vector(best), TOLERANCE / 1000
    if not program.families:  # its multipliers come from lifting, so the solver must find them
        return False
    price = max([*case.optimum[1], *map(abs, program.c), 0])
    cost = abs(program.objective(z) - case.least) + price * sum(program.violations(z))
    if "xi" in program.places and (raised := program.solved(z[: program.places["xi"].start])):
        cost += abs(program.objective(raised[0]) - case.least)
    return float(cost) <= slight * abs(float(case.least)) and case.is_near(best, slight)


def attack(seed, candidates=10):
    """The kinds of verdict on one instance. "wrong pass" and "true optimum refused" are faults."""
    random = np.random.default_rng(seed)
    case = instance(random)
    program = case.program
    z, multipliers = case.optimum or (1 + 0 * program.c, exact(np.ones(len(program.rows))))
    best = case.candidate(z, multipliers)
    for number in range(candidates):
        candidate = _spoilt(random, case, best) if number else best
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            passed = case.verify(candidate).ok
        if passed:
            yield "right pass" if case.is_near(candidate, TOLERANCE * 1.001) else "wrong pass"
        elif number or case.optimum is None:
            yield "refused"
        elif case.is_tame or ("kernel" not in case.data and _can_be_held(case, best)):
            yield "true optimum refused"
        else:
            yield "optimum beyond float64"


def run(attack):
    first, cases = map(int, sys.argv[1:])
    counts = Counter()
    for seed in range(first, first + cases // 10):
        verdicts = list(attack(seed))
        counts.update(verdicts)
        for fault in {"wrong pass", "true optimum refused"}.intersection(verdicts):
            print(f"seed {seed}, candidate {verdicts.index(fault)}: {fault}", flush=True)
    print(dict(counts))
    sys.exit(bool(counts["wrong pass"] + counts["true optimum refused"]))


if __name__ == "__main__":
    run(attack)
