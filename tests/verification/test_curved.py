"""Curved terms, domains and conditions: true optima pass, and each row fails on its fault."""

from collections import Counter

import numpy as np
import pytest

import svmsym
from svmsym.numeric.binding import bind
from svmsym.symbolic.engine import derived
from svmsym.verification import interior
from svmsym.verification.kkt import measure
from tests.verification.curved_attacks import attack
from tests.verification.curved_judge import KINDS

X, Y = np.array([[-1.0], [1], [-80], [900], [0.5]]), np.array([-1, 1, -1, 1, -1])
ROWS = "index i in 1..n\ndata c[i]\n"


@pytest.fixture(scope="module")
def optimum():
    solution = svmsym.solve("logistic", X, Y)
    return {name: np.asarray(solution[name]) for name in ("theta", "theta_0", "alpha")}


def test_high_precision_agrees_with_every_pass():
    verdicts = {seed: attack(seed, 4) for seed in range(2 * len(KINDS))}
    for fault in ("wrong pass", "true optimum refused"):
        assert [seed for seed, found in verdicts.items() if fault in found] == [], fault
    counts = Counter(verdict for found in verdicts.values() for verdict in found)
    assert min(counts["right pass"], counts["refused"]) > 35


def unlimited(evaluator, unknowns, equalities, limits, steered):
    return interior.inside(evaluator, unknowns, equalities)


def no_gaps(curve, evaluator):
    return evaluator.table(curve.term.weight, curve.term.letters).masked(False)


@pytest.mark.parametrize(
    ("place", "planted", "kind", "caught"),
    [
        ("measurement.inside", unlimited, "unattained", "wrong pass"),
        ("measurement.strict_signs", lambda record: {}, "unattained", "wrong pass"),
        ("curved.Curve.gaps", no_gaps, "softmax", "wrong pass"),
        ("interior._LEAST_MARGIN", 1e-3, "max_margin", "true optimum refused"),
    ],
)
def test_the_attack_catches_a_planted_fault(place, planted, kind, caught, monkeypatch):
    monkeypatch.setattr(f"svmsym.verification.{place}", planted)
    first = [own.__name__ for own in KINDS].index(kind)
    assert any(caught in attack(seed, 5) for seed in range(first, 600, len(KINDS)))


def test_multipliers_may_lie_on_the_edge_of_their_box(optimum):
    assert optimum["alpha"][2] < 1e-20
    assert svmsym.verify(
        "logistic", X, Y, optimum | {"alpha": optimum["alpha"] * (abs(X[:, 0]) < 9)}
    )
    problem = svmsym.Problem.parse(
        ROWS + "variable a\nminimize 1e4 * (a - 1)^2 + sum(i, log(1 + exp(c[i] * a)))"
    )
    best = {"a": 1 - 100 / 2e4, "alpha": [1, 0]}  # each within 1e-40 of its bound
    assert svmsym.verify(problem, candidate=best, c=[100, -100], tolerance=1e-12)


@pytest.mark.parametrize(
    ("name", "change", "row", "samples"),
    [
        ("alpha", [0, 0, -0.1, 0, 0], "dual feasibility", (2,)),
        ("alpha", [1, 0, 0, 0, 0], "dual feasibility", (0,)),
        ("theta_0", 0.1, "stationarity", (0, 1, 4)),
        ("theta_0", 0.1, "duality gap", ()),
    ],
)
def test_a_planted_fault_fails_its_row_at_its_sample(optimum, name, change, row, samples):
    report = svmsym.verify("logistic", X, Y, optimum | {name: optimum[name] + change})
    assert report[row].ok is False and report[row].samples == samples
    assert report["margin = 1/‖θ‖"].ok is None


def test_the_gap_bounds_the_distance_from_the_optimum(optimum):
    least = svmsym.verify("logistic", X, Y, optimum).objective
    report = svmsym.verify("logistic", X, Y, optimum | {"theta": optimum["theta"] + 0.01})
    assert report.gap == pytest.approx(1 - least / report.objective, rel=1e-6)


@pytest.mark.parametrize(
    ("text", "point", "reason"),
    [
        (": positive\nminimize 1 + sum(i, (v[i] - c[i])^2)", [0, 1], "v[i] > 0, as it is declared"),
        ("\nminimize sum(i, v[i] * log(v[i]) - c[i] * v[i])", [-1e-300, 1], "v[i] >= 0, as"),
        ("\nminimize sum(i, v[i] - log(v[i] - c[i]))", [0, 2], "v[i] - c[i] > 0, as log("),
    ],
)
def test_a_point_outside_a_domain_is_told_so(text, point, reason):
    problem = svmsym.Problem.parse(f"{ROWS}variable v[i]{text}")
    report = svmsym.verify(problem, candidate={"v": point}, c=[0, 1])
    assert report["inside the domain"].ok is False and reason in report["inside the domain"].note
    assert report["duality gap"].ok is False


def test_an_argument_that_cancels_to_the_edge_of_its_domain_is_inside():
    entropies = "p[i] * log(p[i]) + (1 - p[i]) * log(1 - p[i])"
    problem = svmsym.Problem.parse(
        f"{ROWS}variable p[i]\nminimize sum(i, {entropies} + c[i] * p[i])"
    )
    assert svmsym.verify(problem, candidate={"p": [1, 0, 0.5]}, c=[-99, 99, 0])


def test_a_curved_constraint_is_not_charged_only_its_multiplier(monkeypatch):
    """Only b = 0 is feasible, and the multiplier prices a violation at half of what it gains."""
    problem = svmsym.Problem.parse("variable b\nmaximize 1 + b\np: exp(b) - b <= 1")
    candidate = {"b": 1.5e-6, "p": 1 / np.expm1(1.5e-6)}
    assert "no nearby point" in svmsym.verify(problem, candidate=candidate)["duality gap"].note
    monkeypatch.setattr("svmsym.verification.kkt.rise", lambda measured, enough: 0.0)
    assert svmsym.verify(problem, candidate=candidate)


def test_samples_of_no_weight_leave_their_multipliers_no_room():
    problem = svmsym.Problem.parse(
        ROWS + "data s[i]: nonnegative\nvariable a\nminimize sum(i, s[i] * exp(c[i] * a))"
    )
    data = {"c": [1, -1, 5], "s": [1, 1, 0]}
    assert svmsym.verify(problem, candidate={"a": 0, "alpha": [1, 1, 0]}, **data)
    assert not svmsym.verify(problem, candidate={"a": -0.1, "alpha": [0.9, 1.1, 0.04]}, **data)


def test_a_multiplier_that_does_not_exist_is_no_help():
    problem = svmsym.Problem.parse(
        ROWS + "variable v[i]\nminimize 1 + sum(i, (v[i] - c[i])^2)\nmu[i]: v[i] >= 0 for i > 1"
    )
    record = derived(problem).record
    data = bind(record, None, None, {"c": [-1, -1]}, None)
    for v, settled in (([-1, 0], True), ([0, 0], False)):
        point = data.with_values({"v": np.array(v, float), "mu": np.array([2.0, 2.0])})
        assert measure(record, point, 1e-9).settled is settled


def test_classes_that_overlap_have_a_largest_margin_of_zero():
    nothing = {"theta": [0], "theta_0": 0, "gamma": 0}
    assert (
        "the optimum is 0"
        in svmsym.verify("max-margin", [0, 1, 2], [1, -1, 1], nothing)["duality gap"].note
    )
    assert not svmsym.verify("max-margin", [0, 1, 2], [1, 1, -1], nothing)


def test_a_quadratic_form_in_the_representer_theorem_verifies_with_a_singular_matrix():
    problem = svmsym.Problem.parse(
        "index i, j in 1..n\ndata K[i, j]: psd\ndata y[i]\nvariable a[i]\n"
        "minimize sum(i, j, a[i] * K[i, j] * a[j]) + sum(i, (y[i] - sum(j, K[i, j] * a[j]))^2)"
    )
    x = np.linspace(0, 1, 40)
    data = {"K": np.exp(-(np.subtract.outer(x, x) ** 2)), "y": np.sin(6 * x)}
    a = np.linalg.solve(data["K"] + np.eye(40), data["y"])
    assert svmsym.verify(problem, candidate={"a": a}, tolerance=1e-9, **data)
    assert not svmsym.verify(problem, candidate={"a": 1.01 * a}, **data)


@pytest.mark.parametrize(
    ("place", "objective"),
    [
        ("vectors._MOST_WEIGHTS", "sum(i, j, norm(u[i] - u[j]) for i < j)"),
        ("mending._FEW_ROWS", "sum(i, norm(u[i], 1) + exp(dot(u[i], x[i])))"),
    ],
)
def test_the_ways_for_large_problems_give_the_same_gap(place, objective, monkeypatch):
    problem = svmsym.Problem.parse(
        "index i, j in 1..n\ndata x[i]: vector\nvariable u[i]: vector\n"
        f"minimize 4 * sum(i, norm(u[i] - x[i])^2) + {objective}"
    )
    x = np.random.default_rng(0).normal(size=(6, 2))
    near = {"u": 1.01 * svmsym.solve(problem, x)["u"]}
    gap = svmsym.verify(problem, x, near).gap
    monkeypatch.setattr(f"svmsym.verification.{place}", -1)
    assert gap > 1e-6 and svmsym.verify(problem, x, near).gap == pytest.approx(gap, rel=1e-4)


@pytest.mark.parametrize(
    ("constraint", "ok"),
    [("exp(b) <= 1", True), ("log(-b) >= 0", True), ("exp(b) <= a", False)],
)
def test_an_idle_constraint_needs_strict_multipliers_unless_it_is_an_interval(constraint, ok):
    problem = svmsym.Problem.parse(f"variable a\nvariable b\nminimize 1 + a^2\np: {constraint}")
    assert svmsym.verify(problem, candidate={"a": 1e-9, "b": -50, "p": 0}).ok is ok
