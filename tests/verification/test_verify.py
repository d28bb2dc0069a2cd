"""Each row of the report fails on a planted fault, and a candidate's missing half is found."""

import numpy as np
import pytest

import svmsym
from svmsym.examples import EIGHTEEN_POINTS, TWENTY_POINTS
from tests.support.problems import CATALOGUE, PROBLEMS, data_for

X, Y = [0, 1, 4, 5, 6], [-1, -1, 1, 1, -1]
OPTIMUM = {
    "theta": [0.5],
    "theta_0": -1.5,
    "xi": [0, 0, 0.5, 0, 2.5],
    "alpha": [0, 0.625, 1, 0.625, 1],
    "mu": [1, 0.375, 0, 0.375, 0],
}


def judged(keys=tuple(OPTIMUM), **changes):
    return svmsym.verify("soft-margin", X, Y, {key: OPTIMUM[key] for key in keys} | changes)


@pytest.mark.parametrize(
    "keys", [tuple(OPTIMUM), ("theta", "theta_0"), ("theta",), ("alpha",), ("alpha", "theta_0")]
)
def test_any_half_of_the_optimum_passes(keys):
    report = judged(keys)
    assert report.ok and report.gap < 1e-14 and report.objective == pytest.approx(25 / 8)


@pytest.mark.parametrize(
    ("changes", "row", "samples"),
    [
        ({"xi": [0, 0, 0.4, 0, 2.5]}, "primal feasibility", (2,)),
        ({"alpha": [-0.1, 0.725, 1, 0.625, 1]}, "dual feasibility", (0,)),
        ({"mu": [1, 0.375, 0, 0.4, 0]}, "stationarity", (3,)),
        ({"theta": [0.51]}, "stationarity", ()),
        ({"xi": [0.1, 0, 0.5, 0, 2.5]}, "complementary slackness", (0,)),
        ({"xi": [0.1, 0, 0.5, 0, 2.5]}, "duality gap", ()),
    ],
)
def test_a_planted_fault_fails_its_row_at_its_sample(changes, row, samples):
    report = judged(**changes)
    assert not report.ok and report[row].ok is False
    assert report[row].samples == samples and report[row].residual > report[row].tolerance
    assert report[row].worst == (samples[0] if samples else None)


def test_a_multiplier_above_its_box_is_not_dual_feasible():
    report = judged((), alpha=[0, 0.625, 1.5, 0.125, 1])
    assert report["dual feasibility"].samples == (2,)


def test_the_gap_is_the_distance_from_the_optimum():
    report = judged(("theta",), theta_0=-2)
    assert not report.ok and report.gap == pytest.approx(
        (report.objective - 25 / 8) / report.objective
    )


def test_the_margin_row_holds_fails_and_says_when_it_does_not_apply():
    row, best = "margin = 1/‖θ‖", svmsym.solve("hard-margin", *EIGHTEEN_POINTS)
    doubled = {"theta": 2 * best["theta"], "theta_0": 2 * best["theta_0"]}
    assert svmsym.verify("hard-margin", *EIGHTEEN_POINTS, doubled)[row].ok is False
    threshold = 1681 / 4176
    assert svmsym.solve("hinge", *EIGHTEEN_POINTS, lambda_=threshold).verify()[row].ok is True
    above = svmsym.solve("hinge", *EIGHTEEN_POINTS, lambda_=1.01 * threshold).verify()
    assert above.ok and above[row].ok is None and "slack" in above[row].note
    assert "classifier" in svmsym.solve("svdd", X).verify()[row].note


@pytest.mark.parametrize("scale", [1e-6, 1, 1e8])
def test_tolerances_follow_the_scale_of_the_data(scale):
    points, labels = EIGHTEEN_POINTS
    theta, offset = np.array([-6, 14]) / 41 / scale, -19 / 41
    for stretch, verdict in ((1 + 1e-9, True), (1 + 1e-4, False), (1 - 1e-4, False)):
        candidate = {"theta": stretch * theta, "theta_0": stretch * offset}
        assert svmsym.verify("hard-margin", points * scale, labels, candidate).ok is verdict


def test_a_slightly_unbalanced_dual_point_cannot_hide_a_large_gap():
    # Far from the origin, Σαy = 1e-9 is enough to cancel θ, and so to make θ = 0 look optimal.
    points, C = [1e6, 1e6 + 1e-3], 1e6
    candidate = {"theta": [0], "theta_0": 0, "alpha": [C, C * points[0] / points[1]]}
    assert not svmsym.verify("soft-margin", points, [-1, 1], candidate, C=C).ok


def test_no_candidate_passes_where_there_is_no_optimum():
    report = svmsym.verify("hard-margin", [0, 1, 2], [1, -1, 1], {"theta": [0], "theta_0": 1})
    assert not report.ok and "not separable" in report["the problem has an optimum"].note


@pytest.mark.parametrize("name", PROBLEMS)
def test_each_half_is_judged_for_any_problem(name):
    problem = PROBLEMS[name]
    data = data_for(problem, n=12)
    if name == "nearest-points":
        data["z"] += 5
    solution = svmsym.solve(problem, **data)
    primal = {variable.name: solution[variable.name] for variable in problem.variables}
    multipliers = {m.name: solution[m.name] for m in problem.multipliers}
    for half in filter(None, (primal, multipliers)):
        assert svmsym.verify(problem, candidate=half, **data).ok
        whole = {key: not problem.declarations[key].where for key in half}
        spoilt = {k: 0.9 * v + 0.01 * (whole[k] | (v != 0)) for k, v in half.items()}
        assert not svmsym.verify(problem, candidate=spoilt, **data).ok


def test_a_kernel_candidate_is_its_multipliers_and_offset():
    data, kernel = data_for(CATALOGUE["soft-margin"]), svmsym.RBF(gamma=0.5)
    solution = svmsym.solve("soft-margin", kernel=kernel, **data)
    for shift, verdict in ((0, True), (0.01, False)):
        candidate = {"alpha": solution["alpha"], "theta_0": solution["theta_0"] + shift}
        assert (
            svmsym.verify("soft-margin", candidate=candidate, kernel=kernel, **data).ok is verdict
        )


@pytest.mark.parametrize(
    ("candidate", "words"),
    [
        ({}, "empty"),
        ({"w": [1]}, "no variable or multiplier w"),
        ({"theta": [1, 2]}, "theta has 2 features"),
        ({"alpha": [np.nan] * 5}, "alpha, row 0, is NaN"),
        ([0.5, -1.5], "must map names"),
    ],
)
def test_a_malformed_candidate_is_refused(candidate, words):
    with pytest.raises(svmsym.DataError, match=words):
        svmsym.verify("soft-margin", X, Y, candidate)


LINE = "index i in 1..n\ndata x[i]\ndata y[i]\nvariable a\nvariable b\nminimize sum(i, {})"
LEAST_SQUARES = svmsym.Problem.parse(LINE.format("(y[i] - a * x[i] - b)^2"))
LEAST_DEVIATIONS = svmsym.Problem.parse(LINE.format("abs(y[i] - a * x[i] - b)"))
STEPS, HEIGHTS = np.array([-1.0, 0, 1, 2]), np.array([-1.0, 0, 1, 3])


@pytest.mark.parametrize("offset", [1e7, 1.7e9, 1e14])
def test_nearly_parallel_equalities_cannot_hide_a_large_gap(offset):
    level = {"a": 0, "b": 0.75, "alpha": 2 * (HEIGHTS - 0.75)}
    assert not svmsym.verify(LEAST_SQUARES, offset + STEPS, HEIGHTS, level).ok
    nothing = {"theta": [0], "theta_0": 0, "alpha": [1, 1], "beta": [0.5], "beta_star": [0.5]}
    assert not svmsym.verify("l1-svm", [offset - 2, offset + 2], [-1, 1], nothing).ok


@pytest.mark.filterwarnings("ignore::svmsym.AccuracyWarning")
@pytest.mark.parametrize("offset", [0, 1e3, 1.7e9, 1.7e12, 1e14, 1.7e15])
@pytest.mark.parametrize(("problem", "best"), [(LEAST_SQUARES, 0.3), (LEAST_DEVIATIONS, 1)])
def test_a_line_through_timestamps_is_right_or_not_verified(problem, best, offset):
    solution = svmsym.solve(problem, offset + STEPS, HEIGHTS)
    assert solution.verified or offset > 1e3
    assert not solution.verified or solution.objective == pytest.approx(best, rel=1e-9)


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1, 1e6), (1e7, 0)])
def test_a_forgotten_constraint_is_caught_whatever_its_multiplier(scale, offset):
    signed = svmsym.Problem.parse(
        "index i in 1..n\nindex k in 1..d\ndata x[i, k]\ndata y[i]: sign\nvariable "
        "w[k]\nvariable b\n"
        "minimize sum(k, w[k]^2) / 2\na[i]: y[i] * (sum(k, w[k] * x[i, k]) + b) >= "
        "1\nm[k]: w[k] >= 0"
    )
    points, w = scale * np.array([[1, -1], [-1, 1]]) + offset, np.array([0.5, -0.5]) / scale
    for multiplier in (0, 1e-30):
        free = {"w": w, "b": 0, "a": [0.25 / scale**2] * 2, "m": [multiplier] * 2}
        assert svmsym.verify(signed, points, [1, -1], free)["primal feasibility"].ok is False


def test_a_large_constant_in_one_constraint_excuses_no_other():
    problem = svmsym.Problem.parse(
        "variable a\nvariable b\nminimize a^2 + 1\np: b >= 1\nq: a <= 1e9"
    )
    assert svmsym.verify(problem, {"a": 0, "b": 1}).ok
    assert not svmsym.verify(problem, {"a": 0, "b": 0.99}).ok


def test_noise_in_place_of_a_zero_multiplier_fails_nothing():
    noisy = {"alpha": [0.5, 0.5, 1e-15]}
    assert svmsym.verify("weighted", [-1, 1, 3], [-1, 1, 1], noisy, s=[1, 1, 0]).ok
    best = dict(svmsym.solve("squared-hinge", [-1, 1], [-1, 1]), mu=[-1e-15, 0])
    assert svmsym.verify("squared-hinge", [-1, 1], [-1, 1], best).ok


@pytest.mark.parametrize("offset", [1e16, 1e20, 1e100])
@pytest.mark.parametrize(
    ("name", "model", "parameters"),
    [
        ("one-class", {"theta": [1, 1], "rho": 1}, {"nu": 1}),
        ("nu-svc", {"theta": [1, 1], "theta_0": 0, "rho": 1}, {"nu": 1, "y": [-1, 1] * 10}),
        ("svdd", {"c": [1, 1], "r": -1}, {"C": 1 / 16}),
    ],
)
def test_a_diverged_offset_that_cancels_in_the_objective_fails(name, model, parameters, offset):
    points = TWENTY_POINTS[0][: 16 if name == "svdd" else 20]
    level = "r" if name == "svdd" else "rho"
    report = svmsym.verify(
        name, points, candidate=model | {level: offset * model[level]}, **parameters
    )
    assert not report.ok and report.gap > 1e-6 and "optimum is 0" not in str(report)


@pytest.mark.parametrize("scale", [1, 1e-20])
def test_a_zero_model_fails_where_timestamps_drown_an_optimum_below_zero(scale):
    points, labels = TWENTY_POINTS
    points = np.column_stack([scale * points, 1.7e15 + np.arange(20) % 3])
    nothing = {"theta": [0, 0, 0], "theta_0": 0, "rho": 0, "xi": np.zeros(20)}
    assert not svmsym.verify("nu-svc", points, labels, nothing).ok


@pytest.mark.parametrize("multiplier", [0, 1e-30])
@pytest.mark.parametrize("huge", [1e15, 1e20])
def test_huge_variables_that_cancel_excuse_no_violation(huge, multiplier):
    problem = svmsym.Problem.parse(
        "variable a\nvariable b\nvariable c\nminimize c^2 + 1\np: c >= a - b + 1\nq: a >= b"
    )
    point = {"a": huge, "b": huge, "c": 0, "p": multiplier, "q": multiplier}
    assert svmsym.verify(problem, point)["primal feasibility"].ok is False
    assert svmsym.verify(problem, point | {"c": 1, "p": 2, "q": 2}).ok


GAME = svmsym.Problem.parse(
    "index i in 1..n\nindex j in 1..n\ndata A[i, j]\nvariable p[i]: nonnegative\nvariable v\n"
    "maximize v\nq[j]: sum(i, p[i] * A[i, j]) >= v\nw: sum(i, p[i]) == 1"
)
OVERLAPPING = {"x": np.random.default_rng(0).normal(size=(200, 2)), "y": [1, -1] * 100}
XOR = {"x": [[1, 1], [-1, -1], [1, -1], [-1, 1], [0.3, 0.1]], "y": [1, 1, -1, -1, 1]}


@pytest.mark.parametrize(
    ("problem", "data"),
    [
        ("nu-svc", XOR),
        ("nu-svc", XOR | {"kernel": svmsym.Polynomial(1)}),
        ("nu-svc", OVERLAPPING | {"kernel": svmsym.Polynomial(3, coef0=1), "nu": 0.1}),
        ("one-class", {"x": OVERLAPPING["x"], "kernel": svmsym.Polynomial(3, coef0=0)}),
        ("nu-svc", {"x": [0, 0, 1, 1], "y": [1, -1, 1, -1], "kernel": svmsym.RBF(gamma=1)}),
        ("epsilon-svr", {"x": STEPS, "y": HEIGHTS, "epsilon": 5}),
        ("hinge", {"x": [0.1, 0.2, 0.7, 0.9], "y": [-1, -1, 1, 1], "lambda_": 0}),
        ("hinge", {"x": OVERLAPPING["x"], "y": OVERLAPPING["x"][:, 0] > 0, "lambda_": 0}),
        ("svdd", {"x": [[0.1, 0.7]] * 3}),
        (LEAST_SQUARES, {"x": STEPS, "y": 0.1 * STEPS + 0.3}),
        (LEAST_DEVIATIONS, {"x": [0.1, 0.8], "y": [1, 0.3]}),
        (GAME, {"A": [[0, 1, -1], [-1, 0, 1], [1, -1, 0]]}),
    ],
)
def test_a_true_optimum_of_zero_verifies(problem, data):
    solution = svmsym.solve(problem, **data)
    assert solution.verified and abs(solution.objective) < 1e-14
    assert "the optimum is 0" in solution.verify()["duality gap"].note


def test_zero_multipliers_do_not_make_a_small_optimum_zero():
    points, labels = EIGHTEEN_POINTS
    best = svmsym.solve("soft-margin", 1e10 * points, labels)
    doubled = {"theta": 2 * best["theta"], "theta_0": 2 * best["theta_0"], "alpha": [0] * 18}
    assert 0 < best.objective < 1e-19 and best.verified
    assert not svmsym.verify("soft-margin", 1e10 * points, labels, doubled).ok


def test_what_is_too_costly_to_decide_is_not_established(monkeypatch):
    exactly = {"theta": [1], "theta_0": -1e15, "xi": [0, 0], "alpha": [0.5, 0.5]}
    arguments = ("soft-margin", [1e15 - 1, 1e15 + 1], [-1, 1], exactly)
    assert svmsym.verify(*arguments).ok
    monkeypatch.setattr("svmsym.verification.wide_products.MOST_EXACT", 0)
    report = svmsym.verify(*arguments)
    assert not report.ok and "not established" in report["duality gap"].note


def test_mending_adds_no_row_to_the_support():
    solution = svmsym.solve(PROBLEMS["lpboost"], *TWENTY_POINTS)
    assert list(solution.support) == list(np.flatnonzero(solution["u"])) == [0, 3, 7, 10, 11]


@pytest.mark.parametrize("scale", [1e4, 1e8])
def test_a_soft_constraint_with_large_terms_may_be_broken_by_their_rounding(scale):
    points = scale * (np.random.default_rng(0).normal(size=(50, 3)) + 2)
    assert svmsym.solve("one-class", points, nu=0.33).verified


WEDGE = (
    "data e\nvariable a\nvariable b\nminimize (a - 1)^2 + (b - 1)^2 + 1\n"
    "p: a - b >= 0\nq: (1 + e) * b - a >= 10 * e"
)


@pytest.mark.parametrize("e", [1e-8, 1e-12, 1e-17])
@pytest.mark.parametrize("more", [{}, {"r": 0}])
def test_a_tiny_violation_between_nearly_opposite_constraints_costs_what_it_gains(e, more):
    problem = svmsym.Problem.parse(WEDGE + "\nr: a^2 + b^2 <= 1000" * len(more))
    report = svmsym.verify(problem, {"a": 1, "b": 1, "p": 0, "q": 0} | more, e=e)
    assert not report.ok and report.gap > 100  # the optimum is 163, at a = b = 10


def test_a_solution_is_not_verified_on_data_that_tilts_its_constraint():
    solution = svmsym.solve(svmsym.Problem.parse(WEDGE), e=0)
    assert solution.verified and not solution.verify(e=1e-11)["duality gap"].ok


def test_a_row_of_small_numbers_is_judged_on_its_own_scale():
    problem = svmsym.Problem.parse(
        "index i in 1..n\ndata A[i]\ndata g[i]\ndata h[i]\nvariable a\nvariable b\n"
        "minimize a^2\np[i]: A[i] * a + g[i] * b >= h[i]"
    )
    data = {"A": [1, 0], "g": [0, 1e-9], "h": [1, 1e-9]}
    assert svmsym.verify(problem, {"a": 1, "b": 1}, **data).ok
    assert not svmsym.verify(problem, {"a": 1, "b": -100}, **data).ok


@pytest.mark.filterwarnings("ignore::svmsym.AccuracyWarning")
def test_a_large_diagonal_entry_hides_no_negative_eigenvalue():
    gram = np.diag([1, 1, 1, 1, 1e15])
    gram[[0, 1, 2, 3], [2, 3, 0, 1]] = 2
    solution = svmsym.solve("soft-margin", gram, [1, 1, -1, -1, 1], kernel=svmsym.Precomputed())
    assert "eigenvalue -1" in solution.verify()["kernel is positive semidefinite"].note


def test_masses_whose_totals_differ_by_rounding_are_transported():
    problem = svmsym.Problem.parse(
        "index i in 1..n\nindex j in 1..m\ndata c[i, j]\ndata a[i]\ndata b[j]\n"
        "variable p[i, j]: nonnegative\nminimize sum(i, sum(j, c[i, j] * p[i, j]))\n"
        "u[i]: sum(j, p[i, j]) == a[i]\nv[j]: sum(i, p[i, j]) == b[j]"
    )
    for seed in range(5):
        random = np.random.default_rng(seed)
        a, b = (random.dirichlet(np.ones(count)) for count in (6, 7))
        assert svmsym.solve(problem, c=random.random((6, 7)), a=a, b=b).verified


@pytest.mark.filterwarnings("ignore::svmsym.AccuracyWarning")
@pytest.mark.parametrize("T", [1.7e9, 1.7e12, 1.7e15])
def test_constraints_on_timestamps_are_met_or_not_verified(T):
    problem = svmsym.Problem.parse(
        "data T\nvariable a\nvariable b\nminimize a^2 + 1\n"
        "p: a * T + b <= T\nq: a * (T + 1) + b >= T + 1"
    )
    solution = svmsym.solve(problem, T=T)
    assert not solution.verified or solution.objective == pytest.approx(2, rel=1e-9)
    assert svmsym.verify(problem, {"a": 1, "b": 0, "p": 2, "q": 2}, T=T).ok
    assert not svmsym.verify(problem, {"a": 0, "b": T, "p": 0, "q": 1e-15}, T=T).ok


def test_a_model_pays_for_its_slacks_though_a_slightly_longer_one_would_need_none():
    short = {"theta": [np.nextafter(2.0**-60, 0)], "theta_0": 0, "xi": [0, 0]}
    data = ("squared-hinge", [-(2.0**60), 2.0**60], [-1, 1])
    assert not svmsym.verify(*data, short, C=1e18).ok
    assert svmsym.verify(*data, short | {"theta": [2.0**-60]}, C=1e18).ok


def test_a_far_point_with_no_multiplier_does_not_spoil_the_mending():
    points, C = [[0, -2.4e14], [1e-19, 0], [0, 0]], 0.3
    best = {"theta": [0, 0], "theta_0": -1, "xi": [0, 2, 0], "alpha": [0, C, C]}
    assert svmsym.verify("soft-margin", points, [-1, 1, -1], best, C=C).ok


def test_a_tiny_ball_round_timestamps_is_not_taken_for_a_point():
    X = 1.7e9 + np.array([[1.55e-5], [8.6e-6], [8.1e-6], [-1.69e-5]])
    best = svmsym.solve("svdd", X, C=0.55)
    loose = dict(best) | {"xi": best["xi"] + [0.03 * best["r"], 0, 0, 0]}
    assert svmsym.verify("svdd", X, candidate=dict(best), C=0.55).ok
    assert not svmsym.verify("svdd", X, candidate=loose, C=0.55).ok
