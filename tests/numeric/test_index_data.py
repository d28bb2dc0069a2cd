"""Whole numbers that index a set are positions, and are never renumbered in silence."""

import pickle
from fractions import Fraction as F

import numpy as np
import pytest

import svmsym
from svmsym import Certificate, DataError, DataWarning, Problem, solve

pytestmark = pytest.mark.filterwarnings("error")

FUSED = Problem.parse("""
index i in 1..n
data y[i]
data next[i]: in 1..n
variable beta[i]
minimize sum(i, (y[i] - beta[i])^2) / 2 + sum(i, abs(beta[next[i]] - beta[i]))
""")
PAIRS = Problem.parse("""
index i in 1..n
index k in 1..m
data x[i]: vector
data above[k]: in 1..n
data below[k]: in 1..n
variable theta: vector
minimize norm(theta)^2 / 2 + sum(k, max(0, 1 - dot(theta, x[above[k]] - x[below[k]])))
decision dot(theta, x)
""")
GRAPH = Problem.parse("""
index i in 1..n
index e in 1..m
data a[e]: in 1..n
data b[e]: in 1..n
variable u[i]
minimize sum(i, u[i]^2) + sum(e, (u[a[e]] - u[b[e]] - 1)^2)
""")
Y, X = [0, 3, 1, 4, 2], [[0], [1], [3], [7], [15]]
INNER = {"above": [2, 3], "below": [1, 2]}  # neither 0 nor 5


@pytest.mark.parametrize(
    "given",
    [
        {"next": [2, 3, 4, 5, 5]},
        {"next": [2.0, 3.0, 4.0, 5.0, 5.0]},
        {"next": np.array([2, 3, 4, 5, 5], np.uint8), "first_index": 1},
        {"next": [F(k) for k in (2, 3, 4, 5, 5)]},
        {"next": [1, 2, 3, 4, 4], "first_index": 0},
    ],
)
def test_the_fused_lasso(given):
    solution = solve(FUSED, y=Y, **given)
    assert solution.verified and solution.certify().objective == F(17, 4)
    assert not [note for note in solution.notes if "renumbered" in note]
    assert svmsym.verify(FUSED, None, Y, {"beta": solution["beta"]}, **given).ok
    functions = svmsym.derive(FUSED).functions()
    assert functions.dual_objective(solution, y=Y, **given) == pytest.approx(4.25)


def test_renumbering_is_told_everywhere(tmp_path):
    with pytest.warns(DataWarning, match=r"next \(2, 3, 4, 5, 6\).*renumbered") as caught:
        solution = solve(FUSED, y=Y, next=[2, 3, 4, 5, 6])
    note = str(caught[0].message)
    assert caught[0].filename == __file__ and solution.objective == pytest.approx(0, abs=1e-12)
    solution.save(tmp_path / "solution.json")
    solution.certify().save(tmp_path / "proof.json")
    certificate = Certificate.load(tmp_path / "proof.json")
    assert note in solution.notes and note in svmsym.load(tmp_path / "solution.json").notes
    assert certificate.notes == (note,) and note in solution.certify().check().notes
    with pytest.warns(DataWarning):
        assert note in svmsym.verify(FUSED, None, Y, solution, next=[2, 3, 4, 5, 6]).notes
        assert note in certificate.check(y=Y, next=[2, 3, 4, 5, 6]).notes


@pytest.mark.parametrize("labels", [[1, 2, 3, 4, 0], [2, 3, 4, 5, 1], list("bcdea")])
def test_labels_that_cover_the_set_keep_their_meaning(labels):
    assert solve(FUSED, y=Y, next=labels).certify().objective == 5


@pytest.mark.parametrize(
    ("next", "first", "reason"),
    [
        ([2, 3, 4, 5, 6], 1, "next, row 4, is 6, .* from 1 to 5"),
        ([1, 2, 3, 4, 5], 0, "next, row 4, is 5, .* from 0 to 4"),
        ([0, 1, 2, 3, 4], 1, "next, row 0, is 0"),
        ([0, 1, 1, 2, 5], None, "next, row 4, is 5"),
        ([2, 2, 3, 4, 6], None, "next, row 4, is 6"),
        ([0, 1, 1, 2, -1], None, "next, row 4, is -1"),
        ([2, 2, 3, 4, 10**30], None, "next, row 4, is 1000"),
        ([1, 2, 2.5, 4, 5], 1, "next, row 2, is 2.5"),
        ([1, 2, 3, 4, 4], None, "first_index=0 or first_index=1"),
        (list("abcdd"), None, "4 different labels"),
        *[([2, 3, 4, 5, 5], first, "must be 0 or 1") for first in (2, True, 1.0, "1")],
    ],
)
def test_what_cannot_be_a_position(next, first, reason):
    with pytest.raises(DataError, match=reason):
        solve(FUSED, y=Y, next=next, first_index=first)


@pytest.mark.parametrize(("first", "theta"), [(0, F(1, 2)), (1, 1)])
def test_stored_files_keep_where_positions_count_from(first, theta, tmp_path):
    solution = solve(PAIRS, X, **INNER, first_index=first)
    solution.save(tmp_path / "solution.json")
    for again in (svmsym.load(tmp_path / "solution.json"), pickle.loads(pickle.dumps(solution))):
        assert again.verify(X, **INNER).ok
        again.certify(X, **INNER).save(tmp_path / "proof.json")
        certificate = Certificate.load(tmp_path / "proof.json")
        assert certificate["theta"] == [theta] and certificate.check(X, **INNER).ok
        assert not again.verify(X, **INNER, first_index=1 - first).ok
        assert not certificate.check(X, **INNER, first_index=1 - first).ok


def test_a_model_keeps_where_positions_count_from(tmp_path):
    svmsym.fit(PAIRS, X, **INNER, first_index=0).save(tmp_path / "model.json")
    model = svmsym.load(tmp_path / "model.json")
    assert model.verify(X, **INNER).ok and model.certify(X, **INNER)["theta"] == [F(1, 2)]


def test_a_size_that_is_passed_makes_positions(tmp_path):
    edges = {"a": [1, 2], "b": [2, 4]}
    solution = solve(GRAPH, **edges, n=4)
    assert solution["u"] == pytest.approx([0.5, 0, 0, -0.5])
    solution.certify(**edges).save(tmp_path / "proof.json")
    assert Certificate.load(tmp_path / "proof.json").check(**edges).ok
    assert len(solve(GRAPH, **edges)["u"]) == 3
    with pytest.warns(DataWarning, match="pass n"):
        solve(GRAPH, **edges, first_index=1)


def test_classes_are_labels_whatever_first_index_says():
    solution = solve("crammer-singer", X, [1, 1, 5, 5, 9], first_index=0)
    assert solution.classes.tolist() == [1, 5, 9]


def test_a_parameter_that_is_a_position(tmp_path):
    text = "index i in 1..n\ndata y[i]\nparam k: in 1..n\nvariable u\nminimize (u - y[k])^2 + u^2"
    solution = solve(Problem.parse(text), y=Y, k=4, first_index=1)
    solution.save(tmp_path / "solution.json")
    loaded = svmsym.load(tmp_path / "solution.json")
    certificate = loaded.certify(y=Y)
    assert loaded.parameters == certificate.parameters == {"k": 4}
    assert certificate["u"] == 2 and certificate.check(y=Y).ok


def test_a_problem_may_call_its_own_parameter_first_index():
    problem = Problem.parse("param first_index\nvariable u\nminimize (u - first_index)^2")
    assert solve(problem, first_index=7)["u"] == pytest.approx(7)
