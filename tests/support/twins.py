"""Random problems in the whole notation, each built at once as text and as a CVXPY twin.

The twin never sees the product's parser or trees. `python -m tests.support.twins 0 2000` compares
that many, and prints each disagreement.
"""

import itertools
import random
import sys
import warnings
from collections import Counter
from typing import NamedTuple

import cvxpy as cp
import numpy as np

import svmsym

HEADER = """\
index i, j in 1..n
index t in 2..n
index k in 1..m
index l in 1..d
data x[i]: vector
data y[i]: sign
data g[i]: in 1..m
data r[i]
data s[i]: positive
data q[i]: nonnegative
data h[t]
data a[k]
data S[i, j]: psd
param C: positive
param rho: in (0, 1)
"""
VARIABLES = {  # declaration, and squared norm
    "w": ("w: vector", "norm(w)^2"),
    "v": ("v[k]: vector", "sum(k, norm(v[k])^2)"),
    "b": ("b", "b^2"),
    "z": ("z[i]", "sum(i, z[i]^2)"),
    "u": ("u[k]", "sum(k, u[k]^2)"),
    "p": ("p[k]: nonnegative", "sum(k, p[k]^2)"),
}


class Twin(NamedTuple):
    """`value` takes each live letter's position, from 0."""

    text: str
    value: object


def applied(pattern, function, *parts):
    return Twin(
        pattern.format(*(part.text for part in parts)),
        lambda at: function(*(part.value(at) for part in parts)),
    )


def stacked(entries):
    return cp.hstack([cp.Constant(0) + entry for entry in entries])


class Case:
    def __init__(self, seed):
        self.random, numbers = random.Random(seed), np.random.default_rng(seed)
        n, m, d = (self.random.randint(*ends) for ends in ((4, 6), (2, 3), (2, 3)))
        self.sets = {"i": range(n), "j": range(n), "t": range(1, n), "k": range(m), "l": range(d)}
        self.n, self.m = n, m
        self.x, root = numbers.normal(size=(n, d)), numbers.integers(-2, 3, (n, d + 1)) / 2
        self.y, self.g = np.resize([1, -1], n), numbers.permutation(np.resize(range(m), n))
        self.r, self.h, self.a = (numbers.normal(size=size) for size in (n, n - 1, m))
        self.s, self.q = numbers.uniform(0.5, 2, n), numbers.integers(0, 3, n) / 2
        self.root, self.C, self.rho = root, 10 ** numbers.uniform(-1, 1), numbers.uniform(0.1, 0.9)
        self.data = {name: getattr(self, name) for name in ("x", "y", "g", "r", "s", "q", "h", "a")}
        self.data |= {"S": root @ root.T, "C": self.C, "rho": self.rho}
        shapes = {"w": d, "v": (m, d), "b": (), "z": n, "u": m, "p": m}
        self.unknown = {name: cp.Variable(shape) for name, shape in shapes.items()}
        self.allowed, self.used = {"w", "b", *self.random.sample("vzup", 2)}, set()
        self._build()

    def pick(self, *options):
        return self.random.choice([option for option in options if option])()

    def entry(self, name, text="", index=lambda at: ()):
        def make():
            self.used.add(name)
            whole = self.unknown[name]
            return Twin(name + text, (lambda at: whole[index(at)]) if text else lambda at: whole)

        return name in self.allowed and make

    def number(self, low=-2):
        value = self.random.randint(4 * low, 8) / 4 or 0.5
        return Twin(f"({value})", lambda at: value)

    def datum(self, name, letter):
        return lambda: Twin(f"{name}[{letter}]", lambda at: getattr(self, name)[at[letter]])

    def constant(self, live):
        return self.pick(
            self.number,
            "i" in live and self.datum("r", "i"),
            "i" in live and self.datum("y", "i"),
            "k" in live and self.datum("a", "k"),
            "t" in live and (lambda: Twin("h[t]", lambda at: self.h[at["t"] - 1])),
        )

    def weight(self, live):
        return self.pick(
            lambda: self.number(0),
            lambda: Twin("C", lambda at: self.C),
            lambda: Twin("(1 - rho)", lambda at: 1 - self.rho),
            lambda: Twin("(rho / n)", lambda at: self.rho / self.n),
            "i" in live and self.datum("s", "i"),
            "i" in live and self.datum("q", "i"),
            "i" in live and (lambda: applied("sqrt({})", np.sqrt, self.datum("s", "i")())),
        )

    def vector(self, live):
        return self.pick(
            self.entry("w"),
            self.entry("v", "[1]", lambda at: 0) if not live else None,
            "k" in live and self.entry("v", "[k]", lambda at: at["k"]),
            "i" in live and self.entry("v", "[g[i]]", lambda at: self.g[at["i"]]),
        )

    def point(self, live):
        letter = next((own for own in "itj" if own in live), None)
        return self.datum("x", letter)() if letter else Twin("x[n]", lambda at: self.x[-1])

    def moving(self, live):
        def inner():
            return applied("dot({}, {})", lambda v, x: v @ x, self.vector(live), self.point(live))

        return self.pick(
            inner,
            self.entry("b"),
            self.entry("z", "[n]", lambda at: -1) if not live else inner,
            "l" in live and self.entry("w", "[l]", lambda at: at["l"]),
            *(
                own in live and self.entry("z", f"[{own}]", lambda at, o=own: at[o])
                for own in "ijt"
            ),
            "t" in live and self.entry("z", "[t-1]", lambda at: at["t"] - 1),
            "later" in live and self.entry("z", "[i+1]", lambda at: at["i"] + 1),
            "lower" in live and self.entry("u", "[g[i]-1]", lambda at: self.g[at["i"]] - 1),
            "i" in live and self.entry("u", "[g[i]]", lambda at: self.g[at["i"]]),
            *("k" in live and self.entry(name, "[k]", lambda at: at["k"]) for name in "upp"),
        )

    def affine(self, live):
        found = self.moving(live)
        if self.random.random() < 0.4:
            found = applied("{} * {}", lambda c, a: c * a, self.constant(live), found)
        if self.random.random() < 0.5 and (other := self.moving(live)).text != found.text:
            found = applied("{} - {}", lambda a, b: a - b, found, other)
        if self.random.random() < 0.6:
            found = applied("{} + {}", lambda a, c: a + c, found, self.constant(live))
        return applied("({})", lambda a: a, found)

    def extent(self, live):
        """A new letter, its condition as text and as a test, and what is then live."""
        letter = self.random.choice([own for own in "iiitkkl" if own not in live] or "j")
        conditions = {
            "i": [
                ("i < n", lambda at: at["i"] < self.n - 1, "later"),
                ("g[i] > 1", lambda at: self.g[at["i"]] > 0, "lower"),
                ("y[i] == 1", lambda at: self.y[at["i"]] == 1, ""),
                ("i > 1 and i != 3", lambda at: at["i"] not in (0, 2), ""),
            ],
            "k": [("k != g[i]", lambda at: at["k"] != self.g[at["i"]], "")] * ("i" in live),
        }.get(letter)
        if not conditions or self.random.random() < 0.6:
            return letter, "", lambda at: True, {*live, letter}
        text, test, fact = self.random.choice(conditions)
        return letter, f" for {text}", test, {*live, letter, fact}

    def over(self, pattern, function, body, live):
        letter, condition, test, inner = self.extent(live)
        part = body(inner)

        def value(at):
            places = ({**at, letter: position} for position in self.sets[letter])
            return function(stacked(part.value(here) for here in places if test(here)))

        return Twin(pattern.format(letter, part.text, condition), value)

    def form(self):
        """Σ uᵢMᵢⱼuⱼ as text, with the vector whose squared norm it is."""
        entry = self.affine({"i"})
        other = entry.text.replace("[i]", "[j]")
        matrix, root = self.random.choice([("S[i, j]", self.root), ("dot(x[i], x[j])", self.x)])
        return Twin(
            f"sum(i, j, {entry.text} * {matrix} * {other})",
            lambda at: root.T @ stacked(entry.value({"i": i}) for i in self.sets["i"]),
        )

    def convex(self, live, depth):
        def of(pattern, function, *kinds):
            return lambda: applied(pattern, function, *(kind(live) for kind in kinds))

        def over(pattern, function, body):
            return len(live) < 3 and (lambda: self.over(pattern, function, body, live))

        def shifted(live):
            moved = applied("{} - {}", lambda v, x: v - x, self.vector(live), self.point(live))
            return self.random.choice([moved, applied("{}", lambda v: v, self.vector(live))])

        def inner(live):
            return self.convex(live, depth - 1) if depth else self.affine(live)

        def lower(live):
            return self.concave(live) if depth else self.affine(live)

        a, c = self.affine, self.constant
        return self.pick(
            of("{}^2", cp.square, a),
            of("abs({})", cp.abs, a),
            of("max(0, {})", cp.pos, inner),
            of("max(0, {})^2", lambda e: cp.square(cp.pos(e)), inner),
            of("max({}, {}, {})", cp.maximum, inner, a, c),
            of("exp({})", cp.exp, a),
            of("log(1 + exp({}))", cp.logistic, inner),
            of("log(exp({}) + exp({}))", lambda *e: cp.log_sum_exp(stacked(e)), a, a),
            of("(2 + {0}) * log(2 + {0})", lambda e: -cp.entr(2 + e), a),
            of(
                "log((2 + {0}) / (3 + {1})) * (2 + {0})",
                lambda e, f: cp.rel_entr(2 + e, 3 + f),
                a,
                a,
            ),
            of("1 / (2 + {})", lambda e: cp.inv_pos(2 + e), lower),
            of("sqrt(1 + {}^2)", lambda e: cp.norm(stacked([1, e])), a),
            of("norm({})", cp.norm, shifted),
            of("norm({})^2", cp.sum_squares, shifted),
            of("norm({}, 1)", cp.norm1, shifted),
            of("norm({}, inf)", cp.norm_inf, shifted),
            lambda: applied("-({})", lambda e: -e, self.concave(live)),
            over("max({}, {}{})", cp.max, inner),
            over("log(sum({}, exp({}){}))", cp.log_sum_exp, a),
            over("sqrt(sum({}, {}^2{}))", cp.norm, a),
            not live and (lambda: applied("{}", cp.sum_squares, self.form())),
            not live and (lambda: applied("sqrt({})", cp.norm, self.form())),
        )

    def concave(self, live):
        def of(pattern, function, *kinds):
            return lambda: applied(pattern, function, *(kind(live) for kind in kinds))

        a = self.affine
        return self.pick(
            of("log(2 + {})", lambda e: cp.log(2 + e), a),
            of("sqrt(2 + {})", lambda e: cp.sqrt(2 + e), a),
            of("min({}, {})", cp.minimum, a, a),
            len(live) < 3 and (lambda: self.over("min({}, {}{})", cp.min, a, live)),
        )

    def term(self, live=frozenset()):
        if len(live) < 2 and self.random.random() < (0.15 if live else 0.6):
            return self.over("sum({}, {}{})", cp.sum, self.term, live)
        part = self.affine(live) if self.random.random() < 0.15 else self.convex(live, self.depth())
        return applied("{} * ({})", lambda c, f: c * f, self.weight(live), part)

    def depth(self):
        return int(self.random.random() < 0.25)

    def constraint(self, name):
        if self.random.random() < 0.08:
            return f"{name}: {self.entry('w')().text} >= 0", [self.unknown["w"] >= 0]
        letter, condition, test, live = self.extent(set())
        is_single = self.random.random() < 0.5
        relation = self.random.choice(["<=", "<=", "<=", ">=", "=="])
        for _ in range(9):
            live = set() if is_single else live
            left = self.affine(live)
            if relation != "==" and self.random.random() < 0.6:
                left = self.convex(live, self.depth()) if relation == "<=" else self.concave(live)
            if is_single or f"[{letter}" in left.text:
                break
        right = self.random.uniform(-0.5, 3).__round__(2) * (-1 if relation == ">=" else 1)
        is_single = is_single or (f"[{letter}" not in left.text)
        if is_single and live:
            return "", []
        compare = {"<=": "__le__", ">=": "__ge__", "==": "__eq__"}[relation]
        places = [{}] if is_single else filter(test, ({letter: at} for at in self.sets[letter]))
        label, condition = (name, "") if is_single else (f"{name}[{letter}]", condition)
        rows = [getattr(left.value(at), compare)(right) for at in places]
        return f"{label}: {left.text} {relation} {right}{condition}", rows

    def _build(self):
        terms = [self.term() for _ in range(self.random.randint(1, 3))]
        names = ("alpha", "beta")[: self.random.randint(0, 2)]
        lines, rows = zip(("", []), *map(self.constraint, names), strict=True)
        for name in sorted(self.used):
            if self.random.random() < 0.85:
                square = cp.sum_squares(self.unknown[name]) / 4
                terms.append(Twin(VARIABLES[name][1] + " / 4", lambda at, own=square: own))
        total, value = " + ".join(term.text for term in terms), sum(t.value({}) for t in terms)
        is_turned = self.random.random() < 0.2
        declared = "".join(f"variable {VARIABLES[name][0]}\n" for name in sorted(self.used))
        goal = f"maximize 1 - ({total})" if is_turned else f"minimize 1 + {total}"
        self.text = declared + "\n".join(filter(None, (goal, *lines)))
        objective = cp.Maximize(1 - value) if is_turned else cp.Minimize(1 + value)
        signs = [self.unknown["p"] >= 0] * ("p" in self.used)
        self.twin = cp.Problem(objective, [*itertools.chain(*rows), *signs])


def outcome(seed):
    """How the product and the twin compare, and what each found."""
    case = Case(seed)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            case.twin.solve(solver="CLARABEL", tol_gap_abs=1e-9, tol_gap_rel=1e-9, tol_feas=1e-9)
        except cp.SolverError:
            return "the twin is undecided", ""
        status, wanted = case.twin.status, case.twin.value
        if np.isnan(wanted or 0):  # its point is a rounding outside a function's domain
            wanted = case.twin.solution.opt_val
        if status == "unbounded":  # which shows only that the dual has no point
            bare = cp.Problem(
                cp.Minimize(0), case.twin.constraints + case.twin.objective.expr.domain
            )
            status = status if bare.solve(solver="CLARABEL") == 0 else bare.status
        reach = (
            max(np.abs(v.value).max() for v in case.twin.variables()) if status == "optimal" else 0
        )
        # Where the objective falls as slowly as −log, Clarabel stops far out, as if optimal.
        if reach > 1e9 or status not in ("optimal", "infeasible", "unbounded"):
            return "the twin is undecided", ""
        try:
            solution = svmsym.solve(svmsym.Problem.parse(HEADER + case.text), **case.data)
        except (svmsym.Infeasible, svmsym.Unbounded, svmsym.ProblemError) as error:
            found = "infeasible" if isinstance(error, svmsym.Infeasible) else "unbounded"
            if isinstance(error, svmsym.ProblemError):
                if "no finite optimum" not in error.reason:
                    return "refused", str(error)
                found = "unbounded" if status == "optimal" else status
            return (f"agreed: {status}" if found == status else "wrong"), f"{status}: {error}"
    seen = f"{status} {wanted}: {solution!r} {solution.notes}"
    is_right = status == "optimal" and np.isclose(solution.objective, wanted, rtol=1e-6, atol=1e-6)
    if not solution.verified:
        is_unattained = is_right and any("not attained" in note for note in solution.notes)
        return ("agreed: an infimum" if is_unattained else "not verified"), seen
    return ("agreed: optimal" if is_right else "wrong"), seen


def compare(first, count):
    tally = Counter()
    for seed in range(first, first + count):
        try:
            verdict, seen = outcome(seed)
        except Exception as error:  # so that a long run lists them all
            verdict, seen = "crashed", repr(error)
        tally[verdict] += 1
        if seen and not verdict.startswith("agreed"):
            print(f"--- {seed}: {verdict}\n{Case(seed).text}\n{seen}", flush=True)
    return tally


if __name__ == "__main__":
    print(dict(compare(*map(int, sys.argv[1:]))))
