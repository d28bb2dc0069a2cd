"""The whole notation through the public interface: solving, saving, functions and Python."""

import types
from functools import cache

import numpy as np
import pytest
from scipy import sparse

import svmsym
from svmsym.model import cross_validate
from tests.numeric.wider import DATA, GRADES, SIGNS, TARGETS, N, X, optimum, problem

RBF = svmsym.RBF(gamma=0.5)
WITH_KERNELS = ["laplacian", "logistic", "ordinal", "rank-svm", "structured", "max-margin"]


@cache
def solved(name):
    return svmsym.solve(problem(name), **DATA[name])


@cache
def module_of(stated):
    module = types.ModuleType("generated")
    exec(svmsym.derive(stated).python(), module.__dict__)
    return module


def rbf(A, B):
    return np.exp(-0.5 * ((A[:, None] - B) ** 2).sum(axis=2))


@pytest.mark.parametrize("name", DATA)
def test_it_solves_saves_and_generates(name, tmp_path):
    stated, data = problem(name), DATA[name]
    solution, module = solved(name), module_of(stated)
    assert solution.verified and solution.objective == pytest.approx(optimum(name), rel=1e-6)
    solution.save(tmp_path / "saved.json")
    loaded, found = svmsym.load(tmp_path / "saved.json"), module.solve(**data)
    assert loaded.verify(**data).ok
    assert found.pop("objective") == pytest.approx(solution.objective, rel=1e-7)
    assert {k: np.shape(v) for k, v in found.items()} == {
        k: np.shape(solution[k]) for k in solution
    }
    own = {v.name: found[v.name] for v in stated.variables}
    assert svmsym.verify(stated, candidate=own, **data, tolerance=1e-5).ok
    residuals = svmsym.derive(stated).functions().kkt_residuals
    if name not in ("mkl", "shares", "portfolios", "risk", "laplacian"):  # corners, hidden vectors
        assert (
            max(np.abs(r).max() for r in residuals(found, **data)["stationarity"].values()) < 1e-3
        )
    if stated.decision:
        new = data["X"][:5] + 0.3
        assert np.array_equal(loaded.predict(new), solution.predict(new))
        scores = solution.decision_function(new)
        assert module.decision_function(module.solve(**data), new) == pytest.approx(
            scores, abs=2e-3
        )


@pytest.mark.parametrize("name", WITH_KERNELS)
def test_kernels(name, tmp_path):
    data, module = DATA[name], module_of(name)
    solution, found = svmsym.solve(name, kernel=RBF, **data), module.solve(kernel=rbf, **data)
    assert solution.verified and solution.kernel == RBF
    assert found.keys() == {*solution, "objective"}
    assert found["objective"] == pytest.approx(solution.objective, rel=1e-6)
    solution.save(tmp_path / "saved.json")
    loaded, new = svmsym.load(tmp_path / "saved.json"), data["X"][:5] + 0.3
    assert loaded.verify(**data).ok
    scores = solution.decision_function(new)
    assert np.array_equal(loaded.decision_function(new), scores)
    if name != "ordinal":  # whose thresholds are not unique
        assert module.decision_function(found, new) == pytest.approx(scores, abs=2e-3)


@pytest.mark.parametrize("name", DATA)
def test_the_functions_agree_with_each_other(name):
    stated, data = problem(name), DATA[name]
    f, solution = svmsym.derive(stated).functions(), solved(name)
    assert f.primal_objective(solution, **data) == pytest.approx(solution.objective, rel=1e-9)
    assert f.dual_objective(solution, **data) == pytest.approx(solution.objective, rel=1e-6)
    sign = 1 if stated.sense == "minimize" else -1
    assert sign * f.lagrangian(solution, **data) == pytest.approx(solution.objective, rel=1e-6)
    # Shrinking the multipliers unevenly keeps them inside the dual's domain, and off its corners.
    random, names = np.random.default_rng(0), f.dual_gradient(solution, **data)
    point = {k: random.uniform(0.8, 0.9, np.shape(solution[k])) * solution[k] for k in names}
    slopes = f.dual_gradient(point, **data)
    step = {
        name: 1e-6 * value * random.normal(size=np.shape(value)) for name, value in point.items()
    }
    up, down = ({name: point[name] + side * step[name] for name in point} for side in (1, -1))
    change = (f.dual_objective(up, **data) - f.dual_objective(down, **data)) / 2
    assert sum(np.vdot(slopes[k], step[k]) for k in point) == pytest.approx(change, rel=1e-5)


def test_the_primal_gradient_goes_through_functions():
    f, e = svmsym.derive("logistic").functions(), np.linspace(-2, 2, N)
    slopes = f.primal_gradient({"theta": [1, 2, 3], "e": e}, X, SIGNS, C=3)
    assert slopes["theta"].tolist() == [1, 2, 3] and slopes["e"] == pytest.approx(
        3 / (1 + np.exp(-e))
    )
    with pytest.raises(svmsym.ProblemError, match="not a QP"):
        f.qp(X, SIGNS)


def test_stationarity_at_a_corner_is_the_slope_that_is_left_over():
    f, data = svmsym.derive("robust-svm").functions(), {"X": X, "y": SIGNS}
    point = {
        "theta": np.zeros(3),
        "alpha": np.ones(N),
        "mu": np.zeros(N),
        "theta_0": 0,
        "xi": SIGNS,
    }
    pull = np.linalg.norm(SIGNS @ X)
    for r in (0.1, 5):
        left = f.kkt_residuals(point, **data, r=r)["stationarity"]["theta"]
        assert left == pytest.approx([max(0, pull - N * r)] * 3)


def test_a_merged_multiplier_has_a_value_and_the_qp_stays():
    stated, data = problem("variation"), DATA["variation"]
    derivation, solution = svmsym.derive(stated), svmsym.solve(stated, **data)
    [merged] = (variable.base.name for variable in derivation.dual.printed.variables)
    pair = [variable.base.name for variable in derivation.dual.variables]
    assert pair and set(pair) <= set(solution) and merged not in list(solution)
    sums = np.cumsum(TARGETS - solution["beta"])[:-1]
    assert abs(solution[merged][1 - N :]) == pytest.approx(abs(sums))
    value = derivation.functions().dual_objective({merged: solution[merged]}, **data)
    assert value == pytest.approx(solution.objective)


def test_ordered_classes_are_cut_at_the_thresholds():
    text, words = problem("ordinal").text, np.array(["a", "b", "c"])[GRADES]
    plain = text[: text.index("decision")] + "decision dot(theta, x)"
    head = plain[: plain.index("variable xi")]
    every = head + (
        "minimize norm(theta)^2 + sum(i, j, max(0, 1 + dot(theta, x[i]) + b[j]) for j >= y[i])"
        " + sum(i, j, max(0, 1 - dot(theta, x[i]) - b[j]) for j < y[i])\ndecision dot(theta, x)"
    )
    for stated, sign in ((text, 1), (plain, 1), (every, -1)):
        solution = svmsym.solve(svmsym.Problem.parse(stated), X, words)
        passed = np.sum(X @ solution["theta"] > sign * solution["b"][:, None], axis=0)
        assert solution.predict(X).tolist() == ["abc"[k] for k in passed] and len({*passed}) == 3


def test_a_ranking_predicts_its_scores():
    solution = svmsym.solve("rank-svm", **DATA["rank-svm"])
    assert solution.predict(X) == pytest.approx(X @ solution["theta"])


def test_a_decision_may_hold_exp_and_log():
    solution = svmsym.solve(problem("rivals"), **DATA["rivals"])
    assert solution.decision_function(1e4 * X).sum(axis=1) == pytest.approx(1)
    assert np.array_equal(solution.predict(X), (X @ solution["w"].T).argmax(axis=1))


def test_opened_vectors_are_given_as_vectors_are():
    solution = svmsym.solve("lasso", sparse.csr_array(X), TARGETS)
    assert solution["theta"].shape == (3,) and solution.objective == pytest.approx(optimum("lasso"))
    assert solution.predict(sparse.csr_array(X)) == pytest.approx(solution.predict(X))
    with pytest.raises(svmsym.DataError, match="X has 2 features, but the training data has 3"):
        solution.predict(X[:, :2])
    with pytest.raises(svmsym.DataError, match="one row a sample"):
        solution.predict(X[0])
    with pytest.raises(svmsym.DataError, match="no kernel form"):
        svmsym.solve("lasso", X, TARGETS, kernel=RBF)


@pytest.mark.parametrize("name", ["ordinal", "softmax", "lasso", "laplacian", "structured", "dwd"])
def test_cross_validation(name):
    data = dict(DATA[name])
    scale = None if name == "structured" else "standard"
    search = cross_validate(name, data.pop("X"), data.pop("y"), folds=2, scale=scale, **data)
    assert search.best.verified and search.model.verify(**DATA[name]).ok
    assert search.best.score < np.var(TARGETS) if name == "lasso" else search.best.score > 0.4
