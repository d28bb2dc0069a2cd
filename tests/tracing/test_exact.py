"""An exact path has every breakpoint and no other, and equals `solve` everywhere."""

import numpy as np
import pytest
from scipy import sparse

import svmsym
from svmsym.examples import EIGHTEEN_POINTS, TWENTY_POINTS
from svmsym.solvers.homotopy import system
from tests.tracing import trials

pytestmark = pytest.mark.filterwarnings("error")
HEADER = "index i in 1..n\ndata x[i]: vector\ndata y[i]: sign\nparam p: positive = 1\n"
HEADER += "variable theta: vector\nvariable b\n"
MARGIN = "y[i] * (dot(theta, x[i]) + b)"


def over_c(X, y, between=(0.01, 100), **options):
    return svmsym.path("soft-margin", X, y, over="C", between=between, **options)


@pytest.fixture(scope="module")
def twenty():
    return over_c(*TWENTY_POINTS)


def test_the_mixture_has_404_breakpoints_with_one_row_at_each(shared_data):
    table = np.loadtxt(shared_data / "mixture.csv", delimiter=",", skiprows=1)
    path = over_c(table[:, :2], table[:, 2], (0.1, 100), kernel=svmsym.RBF(1.0))
    assert len(path.breakpoints) == 404 and {len(rows) for rows in path.rows} == {1}
    assert (np.diff([0.1, *path.breakpoints, 100]) > 0).all()
    solution = path.at(1)
    assert solution.method == "path" and solution.verified
    assert np.mean(solution.predict(table[:, :2]) != table[:, 2]) == 0.16


@pytest.mark.parametrize("seed", [0, 13, 26, 39, 52, 65, 6, 19, 32, 57, 70, 11])
def test_it_agrees_with_separate_solves_on_awkward_data(seed):
    """One seed for each problem, and two for each kind of data. Part of the range is enough."""
    problem, over, between, data = trials.trial(seed)
    values = svmsym.path(problem, over=over, between=between, **data).values
    values = values[max(len(values) // 2 - 3, 0) :][:6]
    part = trials.check(problem, over, (values[:2] @ [0.6, 0.4], values[-2:] @ [0.4, 0.6]), data)
    assert part.breakpoints == pytest.approx(values[1:-1])


@pytest.mark.parametrize("seed", range(1, 72, 5))
def test_the_order_of_the_rows_changes_nothing(seed):
    problem, over, between, data = trials.trial(seed)
    order = np.random.default_rng(seed).permutation(len(data["X"]))
    shuffled = {name: value if name == "kernel" else value[order] for name, value in data.items()}
    one, other = (svmsym.path(problem, over=over, between=between, **d) for d in (data, shuffled))
    assert other.breakpoints == pytest.approx(one.breakpoints, rel=1e-7)
    assert [set(order[rows]) for rows in other.rows] == list(map(set, one.rows))


def test_the_judge_of_breakpoints_sees_one_too_few_and_one_too_many(twenty):
    a, b, c = twenty.breakpoints[-3:]
    for values, fault in (((a, c), "missed"), ((a, (a + b) / 2, b), "no breakpoint")):
        assert fault in next(trials.faults(np.array(values), twenty.at))


def test_verify_fails_a_path_with_a_wrong_piece():
    path = over_c(*TWENTY_POINTS, (1, 100))
    stretches = path._dual.track.stretches
    assert path.verify().ok
    stretches[0] = stretches[0]._replace(z=1.001 * stretches[0].z)
    assert not path.verify().ok and path.at(path.breakpoints[0] * 0.999).verified


def test_the_last_breakpoint_of_separable_data_is_the_threshold():
    path = svmsym.path("hinge", *EIGHTEEN_POINTS, over="lambda", between=(1e-6, 10))
    assert path.breakpoints[0] == pytest.approx(1681 / 4176, rel=1e-12)
    assert path.changes[0] == (("alpha", (0,), "free", "upper", 0),)
    same = over_c(*EIGHTEEN_POINTS, (1 / 360, 1e10))
    assert same.breakpoints == pytest.approx(1 / (36 * path.breakpoints[::-1]))


def test_repeated_rows_change_together_and_add_no_breakpoint(twenty):
    X, y = TWENTY_POINTS
    doubled = over_c(np.r_[X, X], np.r_[y, y], (0.005, 50))
    assert doubled.breakpoints == pytest.approx(twenty.breakpoints / 2)
    assert [list(rows) for rows in doubled.rows] == [[*rows, *rows + 20] for rows in twenty.rows]


def test_with_no_free_support_vector_the_offset_is_that_of_a_solve():
    path = over_c([0, 1], [-1, 1], (0.1, 10))
    assert path.breakpoints == pytest.approx([2]) and list(path.rows[0]) == [0, 1]
    assert path.at(0.5)["theta_0"] == -0.25 and "[-1, 0.5]" in path.at(0.5).notes[0]


def test_a_range_that_ends_on_breakpoints_leaves_them_out(twenty):
    inner = over_c(*TWENTY_POINTS, twenty.breakpoints[[2, 7]])
    assert inner.breakpoints == pytest.approx(twenty.breakpoints[3:7])


@pytest.mark.parametrize(
    ("form", "unit"),
    [(lambda X: X + 2.0**24, 1), (lambda X: X * 1e8, 1e-16), (sparse.csr_array, 1)],
)
def test_the_form_of_the_data_changes_nothing(twenty, form, unit):
    X, y = TWENTY_POINTS
    path = over_c(form(np.array(X)), y, (0.01 * unit, 100 * unit))
    assert path.breakpoints / unit == pytest.approx(twenty.breakpoints)


@pytest.mark.parametrize("kernel", [None, svmsym.Polynomial(1, coef0=0)])
def test_a_large_problem_is_held_differently_and_has_the_same_path(twenty, kernel, monkeypatch):
    monkeypatch.setattr(system, "_MOST_KEPT", 0)
    monkeypatch.setattr(system, "_MOST_TABULATED", 0)
    path = over_c(*TWENTY_POINTS, kernel=kernel)
    assert path.breakpoints == pytest.approx(twenty.breakpoints) and path.at(3).method == "path"


def test_the_lasso_is_that_of_least_angle_regression():
    from sklearn.linear_model import lars_path

    random = np.random.default_rng(0)
    X = random.standard_normal((160, 8)) @ random.standard_normal((8, 8))
    X, y = X - X.mean(axis=0), X[:, 0] - X[:, 1] + random.standard_normal(160)
    knots, _, coefficients = lars_path(X, y - y.mean(), method="lasso")
    path = svmsym.path("lasso", X, y, over="lambda", between=(1e-6, 100))
    assert path.breakpoints == pytest.approx(knots[-2::-1])
    [last] = path.changes[-1]
    assert last.entry == tuple(np.flatnonzero(coefficients[:, 1])) and last.row is None
    assert path.at(knots[3])["theta"] == pytest.approx(coefficients[:, 3], abs=1e-9)


@pytest.mark.parametrize(
    ("objective", "to_c"),
    [
        (f"norm(theta)^2 / 2 + sum(i, max(0, p - p * {MARGIN}))", lambda p: p),
        (
            f"p * norm(theta)^2 / 2 + (1 + p^2) * p * sum(i, max(0, 1 - {MARGIN}))",
            lambda p: 1 + p**2,
        ),
        (f"norm(theta)^2 / 2 + sqrt(p) * sum(i, max(0, 1 - {MARGIN}))", np.sqrt),
        (f"norm(theta)^2 / 2 + sum(i, max(0, p - {MARGIN}))", lambda p: 1 / p),
    ],
)
def test_a_rescaling_is_found_by_structure(twenty, objective, to_c):
    problem = svmsym.Problem.parse(f"{HEADER}minimize {objective}")
    path = svmsym.path(problem, *TWENTY_POINTS, over="p", between=(0.02, 9))
    low, high = sorted(to_c(np.array(path.between)))
    expected = twenty.breakpoints[(low < twenty.breakpoints) & (twenty.breakpoints < high)]
    assert len(expected) and np.sort(to_c(path.breakpoints)) == pytest.approx(expected)
    assert path.at(0.9).verified and path.verify().ok


def test_two_bounds_on_one_multiplier_may_cross():
    problem = svmsym.Problem.parse(f"""{HEADER}variable s[i]: nonnegative
variable t[i]: nonnegative
minimize norm(theta)^2 / 2 + sum(i, p * s[i] + t[i])
subject to
  alpha[i]: {MARGIN} >= 1 - s[i] - t[i]""")
    X, y = TWENTY_POINTS
    path = trials.check(problem, "p", (0.3, 3), {"X": X, "y": y})
    assert path.breakpoints[-1] == pytest.approx(1) and path.at(2).method == "path"


def test_rounding_that_hides_breakpoints_is_reported():
    X, y = TWENTY_POINTS
    with pytest.warns(svmsym.AccuracyWarning, match="[Rr]ounding"):
        path = over_c(np.array(X) + 3000, y, kernel=svmsym.Polynomial(2))
    assert not path.verified and "NOT verified" in repr(path)
