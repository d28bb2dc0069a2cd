"""Pairs, folds and values of a parameter share kernel values and starts, but not their answers."""

import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import sparse

import svmsym
from svmsym.api.solving import solve_beside
from svmsym.model import cross_validate
from svmsym.solvers import dispatch, neighbours
from svmsym.solvers.neighbours import KernelTable, Neighbours

KERNEL = svmsym.RBF(0.5)


@pytest.fixture(autouse=True)
def small_families(monkeypatch):
    """Several solves of 60 rows then share, as those of hundreds do. One alone goes to cvxopt."""
    monkeypatch.setattr(dispatch, "_DENSE_KERNEL", 70)


def blobs(n, classes=2, seed=0):
    random, y = np.random.default_rng(seed), np.arange(n) % classes
    return random.normal(size=(n, 3)) + random.normal(size=(classes, 3))[y], y


def beside(X, kernel=KERNEL):
    return Neighbours(1000, KernelTable(kernel, X))


@pytest.fixture
def fills(monkeypatch):
    """The tables that were completed."""
    seen, fill = [], KernelTable.fill

    def noted(table, deadline):
        if (done := fill(table, deadline)) and table not in seen:
            seen.append(table)
        return done

    monkeypatch.setattr(KernelTable, "fill", noted)
    return seen


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_pairs_share_one_table_and_equal_the_solves_alone(form, fills):
    X, y = blobs(120, 4)
    model = svmsym.fit("soft-margin", form(X), y, kernel=KERNEL, C=3)
    assert model.verified and model.method == "working-set" and len(fills) == 1
    for shared, pair in zip(model.solutions, model.pairs, strict=True):
        rows = np.isin(y, pair)
        alone = svmsym.solve("soft-margin", X[rows], y[rows], kernel=KERNEL, C=3)
        assert shared.objective == pytest.approx(alone.objective, rel=1e-8)
        assert shared.support.tolist() == alone.support.tolist()


@pytest.mark.parametrize(
    "problem, name, values",
    [
        ("soft-margin", "C", [1e-3, 100, 1, 1, 1e4, 1e-2]),
        ("nu-svc", "nu", [0.9, 0.3, 0.6]),
        ("epsilon-svr", "epsilon", [0.1, 0.4, 0.0]),
        ("nu-svr", "C", [0.1, 10, 1]),
        ("ls-svm", "C", [1, 100]),
    ],
)
def test_an_answer_does_not_depend_on_the_solves_before_it(problem, name, values):
    X, y = blobs(30)
    X[2], X[3] = X[0], X[0]
    near = beside(X)
    for value in values:
        shared = solve_beside(near, problem, X, y, kernel=KERNEL, **{name: value})
        alone = svmsym.solve(problem, X, y, kernel=KERNEL, **{name: value})
        assert shared.verified and shared.method == "working-set" != alone.method
        assert shared.objective == pytest.approx(alone.objective, rel=1e-8)
        assert shared.decision_function(X) == pytest.approx(alone.decision_function(X), abs=1e-5)


def test_a_solve_starts_from_its_neighbour():
    X, y = blobs(600)
    near, steps = beside(X), []
    for _ in range(2):
        steps.append([])
        solve_beside(near, "soft-margin", X, y, kernel=KERNEL, progress=steps[-1].append)
    assert len(steps[0]) > 2 and len(steps[1]) == 1


@pytest.mark.parametrize("scale, classes, tables", [(None, 2, 2), ("range", 3, 6)])
def test_a_grid_scores_as_it_would_without_sharing(scale, classes, tables, fills):
    X, y = blobs(90, classes)
    grid, options = {"C": [0.5, 20], "gamma": [0.1, 2]}, {"folds": 3, "scale": scale}
    shared = cross_validate("soft-margin", X, y, grid, kernel=KERNEL, **options)
    assert len(fills) == tables + (classes > 2)
    alone = cross_validate("soft-margin", X, y, grid, kernel=KERNEL, method="cvxopt", **options)
    assert shared.trials == alone.trials and all(trial.verified for trial in shared.trials)


def test_a_table_of_other_points_or_another_kernel_is_not_read(fills):
    X, y = blobs(40)
    for near in (beside(X + 1e-9), beside(X[1:]), beside(X, svmsym.RBF(0.4))):
        assert solve_beside(near, "soft-margin", X, y, kernel=KERNEL).verified
    assert not fills


def test_the_verifier_does_not_trust_a_wrong_table():
    X, y = blobs(40)
    near = beside(X)
    near.table.fill(None)
    near.table.values *= 1.001
    found = solve_beside(near, "soft-margin", X, y, kernel=KERNEL)
    assert found.verified
    assert found.objective == svmsym.solve("soft-margin", X, y, kernel=KERNEL).objective


def test_indefinite_kernels_and_refusals_are_as_alone():
    X, y = blobs(30)
    kernel = svmsym.Sigmoid(1.0)
    near = beside(X, kernel)
    with pytest.warns(svmsym.AccuracyWarning):
        *_, last = (solve_beside(near, "soft-margin", X, y, kernel=kernel, C=C) for C in (50, 1))
        assert last.objective == svmsym.solve("soft-margin", X, y, kernel=kernel).objective
    X[1] = X[0]
    with pytest.raises(svmsym.NotSeparable):
        solve_beside(beside(X), "hard-margin", X, y, kernel=KERNEL)


def test_a_time_limit_stops_the_table_and_spoils_nothing(fills):
    X, y = blobs(60)
    near = beside(X)
    with pytest.warns(svmsym.AccuracyWarning, match="time limit"):
        stopped = solve_beside(near, "soft-margin", X, y, kernel=KERNEL, time_limit=1e-9)
    assert not stopped.verified and not fills
    assert solve_beside(near, "soft-margin", X, y, kernel=KERNEL).method == "working-set"


@pytest.mark.parametrize("where", ["table", "search"])
def test_ctrl_c_gives_a_point(where, monkeypatch):
    def interrupt(*arguments):
        monkeypatch.undo()
        if not pressed:
            pressed.append(True)
            raise KeyboardInterrupt

    pressed, options = [], {"method": "working-set"}
    if where == "table":
        monkeypatch.setattr(KernelTable, "fill", interrupt)
    else:
        options["progress"] = interrupt
    with pytest.raises(svmsym.Interrupted) as stop:
        svmsym.fit("soft-margin", *blobs(120, 4), kernel=KERNEL, **options)
    assert "The solve stopped early, at the interrupt." in stop.value.solution.notes


@pytest.mark.parametrize("scarce", ["cache", "memory"])
def test_no_table_is_made_that_would_not_fit(scarce, monkeypatch):
    X, y = blobs(1200, 4)
    svmsym.fit("soft-margin", X[:120], y[:120], kernel=KERNEL)
    if scarce == "memory":
        monkeypatch.setattr(neighbours, "available_memory", lambda: 2**25)
    tracemalloc.start()
    try:
        size = 8 if scarce == "cache" else 2048
        model = svmsym.fit("soft-margin", X, y, kernel=KERNEL, cache_size=size)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert model.verified and peak < 8 * 1200**2


def test_threads_share_nothing():
    def objective(seed):
        return svmsym.fit("soft-margin", *blobs(90, 3, seed), kernel=KERNEL).objective

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(objective, range(3))) == list(map(objective, range(3)))
