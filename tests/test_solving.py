"""`svmsym.solve` on inputs that other SVM software gets wrong, on real data, and on bad input."""

import pickle

import cvxopt.solvers
import numpy as np
import pytest
from scipy import sparse

import svmsym
from svmsym import DataError
from svmsym.examples import EIGHTEEN_POINTS
from svmsym.files import read_data
from svmsym.ground import memory
from tests.support.problems import CATALOGUE, LITERATURE, data_for
from tests.support.references import LINEAR_OBJECTIVES

SOFT = data_for(CATALOGUE["soft-margin"], n=60)


def solve(x, signs, problem="soft-margin", **options):
    return svmsym.solve(problem, x, [1 if sign == "+" else -1 for sign in signs], **options)


@pytest.mark.parametrize(
    ("x", "signs", "options", "theta", "offset"),
    [
        ([0, 1e8, 3e8, 4e8], "--++", {}, 1e-8, -2),
        ([4096, 4097], "-+", {"C": 10}, 2, -8193),
        ([0, 1000, 2000, 3000], "-+-+", {}, 1 / 1500, -1),
        ([1, 1, 3, 3], "--++", {}, 1, -2),
        ([0, 1, 4, 5, 6], "--++-", {}, 0.5, -1.5),
        ([0, 1], "-+", {"C": 0.5}, 0.5, -0.25),
        ([0, 1e-6], "-+", {"problem": "hard-margin"}, 2e6, -1),
        ([9, 0, 2], "+-+", {"problem": "weighted", "s": [0, 1, 1]}, 1, -1),
        (np.array([0, 2], dtype=np.int32), "-+", {}, 1, -1),
        (np.array([[0], [2]], dtype=np.float32), "-+", {}, 1, -1),
    ],
)
def test_hard_inputs(x, signs, options, theta, offset):
    solution = solve(x, signs, **options)
    assert solution.verified
    assert solution["theta"] == pytest.approx([theta], rel=1e-10, abs=0)
    assert solution["theta_0"] == pytest.approx(offset, rel=1e-10)


@pytest.mark.parametrize(
    ("x", "signs", "options", "alpha"),
    [
        ([-3e5, -1e5, 1e5, 3e5], "--++", {}, [0, 1 / 2e10, 1 / 2e10, 0]),
        ([4096, 4097], "-+", {"C": 10}, [2, 2]),
        ([0, 1, 4, 5, 6], "--++-", {}, [0, 5 / 8, 1, 5 / 8, 1]),
        ([9, 0, 2], "+-+", {"problem": "weighted", "s": [0, 1, 1]}, [0, 0.5, 0.5]),
    ],
)
def test_zeros_are_exact_and_give_the_support(x, signs, options, alpha):
    solution = solve(x, signs, **options)
    assert solution["alpha"] == pytest.approx(alpha, rel=1e-10, abs=0)
    assert list(solution.support) == list(np.flatnonzero(alpha))


def test_the_eighteen_points():
    solution = svmsym.solve("hard-margin", *EIGHTEEN_POINTS)
    assert solution["theta"] == pytest.approx([-6 / 41, 14 / 41], rel=1e-13)
    assert solution["theta_0"] == pytest.approx(-19 / 41, rel=1e-13)
    assert solution.margin == pytest.approx(41 / 232**0.5, rel=1e-13)
    assert solution["alpha"].sum() == pytest.approx(solution["theta"] @ solution["theta"])
    assert [row.ok for row in solution.verify()] == [True] * 6


def test_what_is_not_unique_is_said():
    assert "[-1, 0.5]" in solve([0, 1], "-+", C=0.5).notes[0]
    assert "multipliers are not unique" in solve([1, 1, 3, 3], "--++").notes[0]
    assert not solve([0, 1, 4, 5, 6], "--++-").notes


def test_inseparable_data_carries_a_point_in_both_hulls():
    with pytest.raises(svmsym.NotSeparable, match="convex hulls") as caught:
        solve([0, 1, 2], "+-+", "hard-margin")
    error = pickle.loads(pickle.dumps(caught.value))
    assert error.point == pytest.approx([1]) and error.ray == pytest.approx([0.5, 1, 0.5])
    with pytest.raises(svmsym.NotSeparable, match="feature space"):
        solve([0, 1, 1], "+-+", "hard-margin", kernel=svmsym.RBF(gamma=1))


def test_contradictory_constraints_are_named():
    problem = svmsym.Problem.parse(
        "variable v\nminimize v^2\nlow: v >= 2\nhigh: v <= 1\nfar: v <= 9"
    )
    with pytest.raises(svmsym.Infeasible, match=r"high; low$"):
        svmsym.solve(problem)


def test_a_parameter_past_its_limit_is_refused_with_the_limit():
    assert solve([0, 1, 2, 4], "---+", "nu-svc", nu=0.5).verified
    with pytest.raises(svmsym.Unbounded, match=r"nu = 0\.51 .* at most 0\.5$"):
        solve([0, 1, 2, 4], "---+", "nu-svc", nu=0.51)
    with pytest.raises(svmsym.Unbounded, match=r"at least 0\.25$"):
        svmsym.solve("svdd", [0, 1, 2, 4], C=0.1)


def test_an_indefinite_kernel_claims_no_optimum():
    with pytest.warns(svmsym.AccuracyWarning, match=r"eigenvalue -0\.0909"):
        solution = solve([1, 2], "-+", kernel=svmsym.Sigmoid(gamma=1, coef0=0))
    assert not solution.verified and not solution.verify().ok


def test_a_ball_far_from_the_origin_keeps_its_digits():
    points = np.round(SOFT["X"] * 1024) / 1024
    near, far = (svmsym.solve("svdd", points + offset, C=0.1) for offset in (0, 1e5))
    assert far.verified and far.objective == pytest.approx(near.objective, rel=1e-9)
    assert far.decision_function(points + 1e5) == pytest.approx(
        near.decision_function(points), abs=1e-8
    )


def test_an_optimum_of_zero_is_verified_without_a_relative_gap():
    wide_tube = svmsym.solve("epsilon-svr", [0, 1, 2], [0, 0.1, 0], epsilon=1)
    overlapping = svmsym.solve(LITERATURE["nearest-points"], SOFT["X"][:30], z=SOFT["X"][30:])
    for solution in (wide_tube, overlapping):
        assert solution.verified and abs(solution.objective) < 1e-25


@pytest.mark.parametrize(("file", "objective"), LINEAR_OBJECTIVES)
def test_reference_objectives(shared_data, file, objective):
    data = read_data(shared_data / file)
    solution = svmsym.solve("soft-margin", data.X, data.y)
    # The reference has a gap of up to 1e-9, and is rounded to its last printed digit.
    rounding = 10.0 ** -len(str(objective).partition(".")[2]) / 2
    assert solution.verified and abs(solution.objective - objective) <= 1e-9 * objective + rounding


@pytest.mark.parametrize("method", ["cvxopt", "working-set"])
def test_the_rbf_reference(shared_data, method):
    data, kernel = read_data(shared_data / "heart_scale"), svmsym.RBF(gamma=1 / 13)
    solution = svmsym.solve("soft-margin", data.X, data.y, kernel=kernel, method=method)
    assert solution.verified
    assert (round(solution.objective, 6), round(solution["theta_0"], 6)) == (100.877292, -0.424508)


def test_a_precomputed_matrix_predicts_as_its_kernel_does():
    kernel, (X, y) = svmsym.RBF(gamma=0.5), SOFT.values()
    direct = svmsym.solve("soft-margin", X, y, kernel=kernel)
    given = svmsym.solve("soft-margin", kernel.between(X, X), y, kernel=svmsym.Precomputed())
    scores = given.decision_function(kernel.between(X[:5] + 1, X))
    assert given.verified and scores == pytest.approx(direct.decision_function(X[:5] + 1))


def test_labels_come_back_as_they_were_given():
    words = svmsym.solve("soft-margin", [0, 2], np.array([["no"], ["yes"]]))
    assert list(words.predict([-1, 5])) == ["no", "yes"]
    corners = [[0, 5], [5, -5], [-5, -5]]
    assert list(svmsym.solve("crammer-singer", corners, [30, 10, 20]).predict(corners)) == [
        30,
        10,
        20,
    ]


def test_a_solution_pickles_and_hands_out_copies():
    solution = svmsym.solve("soft-margin", **SOFT)
    solution["alpha"][:] = -1
    copy = pickle.loads(pickle.dumps(solution))
    assert copy["alpha"].min() == 0 and copy.verify(tolerance=1e-10).ok
    with pytest.raises(svmsym.SvmsymError, match="it has theta, theta_0"):
        solution["w"]


def test_a_kernel_model_outlives_changes_to_its_training_array():
    X = SOFT["X"].copy()
    solution = svmsym.solve("soft-margin", X, SOFT["y"], kernel=svmsym.RBF(gamma=0.5))
    before = solution.decision_function(SOFT["X"])
    X[:] = 0
    assert np.array_equal(solution.decision_function(SOFT["X"]), before)


def test_a_solve_changes_neither_its_inputs_nor_cvxopt():
    X, y, before = SOFT["X"] + 100, SOFT["y"].copy(), dict(cvxopt.solvers.options)
    X.flags.writeable = y.flags.writeable = False
    for problem in ("soft-margin", "l1-svm", "crammer-singer"):
        assert svmsym.solve(problem, X, y).verified
    assert cvxopt.solvers.options == before


def test_a_time_limit_returns_the_gap_that_was_reached():
    with pytest.warns(svmsym.AccuracyWarning, match="time limit and reached a gap of"):
        solution = svmsym.solve(
            "soft-margin", **data_for(CATALOGUE["hinge"], n=500), time_limit=1e-9
        )
    assert not solution.verified and solution.gap > 1e-9


def test_ctrl_c_still_stops_the_program_and_keeps_the_best_point():
    def interrupt(gap):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt) as caught:
        svmsym.solve("soft-margin", **data_for(CATALOGUE["hinge"], n=500), progress=interrupt)
    assert not caught.value.solution.verified and np.isfinite(caught.value.solution.objective)


def test_progress_goes_to_standard_error(monkeypatch, capsys):
    monkeypatch.setattr("svmsym.api.progress._QUIET_SECONDS", 0)
    svmsym.solve("soft-margin", **data_for(CATALOGUE["hinge"], n=500), progress=True)
    printed = capsys.readouterr()
    assert "solving: gap" in printed.err and not printed.out


def test_a_problem_too_large_for_memory_is_refused_first(monkeypatch):
    monkeypatch.setattr(memory, "available_memory", lambda: 2**30)
    with pytest.raises(DataError, match="memory"):
        svmsym.solve(LITERATURE["ranking"], np.ones((50_000, 1)), z=np.zeros((50_000, 1)))


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"X": [[0, 1], [2, np.nan], [3, 3]]}, "X, row 1, column 1, is NaN"),
        ({"X": sparse.csr_array([[0, 1], [0, 0], [np.inf, 0]])}, "X, row 2, column 0, is infinity"),
        ({"X": [[0], [1e200], [1]]}, "X, row 1, .* limit"),
        ({"X": [[0], [1, 2], [3]]}, "row 1 has 2 entries"),
        ({"X": [[0], [None], [1]]}, "X, row 1, column 0, is None"),
        ({"X": np.ma.masked_equal([0, 1, 2], 1)}, "X, row 1, is masked"),
        ({"X": [1j, 0, 1]}, "X must hold real numbers"),
        ({"X": np.zeros((0, 2)), "y": []}, "X is empty"),
        ({"X": np.zeros((3, 0))}, "X is empty"),
        ({"X": np.zeros((3, 2, 2))}, r"X must be an array of shape \(n, d\)"),
        ({"y": None}, "needs y"),
        ({"y": [1, 1, 1]}, "y has only one class"),
        ({"y": [0, 1, 2]}, "y has 3 different labels .* row 2"),
        ({"y": [0, 1]}, "y has 2 rows, but X has 3"),
        ({"y": [0, np.nan, 1]}, "y, row 1, is NaN"),
        ({"y": ["a", 1, "a"]}, "y, row 1, is 1"),
        ({"s": [1, -2, 1]}, "s, row 1, is -2, but must be nonnegative"),
        ({"C": 0}, "C is 0, but must be positive"),
        ({"C": np.inf}, "C is infinity"),
        ({"C": "1"}, "C is '1', not a number"),
        ({"C": [1, 2]}, "C must be one number"),
        ({"gamma": 1}, "no data or parameter gamma"),
        ({"kernel": "rbf"}, "kernel must be a kernel"),
        ({"method": "smo"}, "method must be one of"),
        ({"tolerance": 2}, "tolerance"),
        ({"time_limit": -1}, "time_limit"),
    ],
)
def test_bad_input_is_named(change, words):
    with pytest.raises(DataError, match=words):
        svmsym.solve("weighted", **{"X": [0, 1, 2], "y": [0, 0, 1]} | change)


def test_a_kernel_is_refused_where_there_is_no_kernel_form():
    with pytest.raises(DataError, match="coordinates"):
        svmsym.solve("l1-svm", **SOFT, kernel=svmsym.RBF(gamma=1))


def test_new_samples_are_checked_too():
    solution = svmsym.solve("soft-margin", **SOFT)
    with pytest.raises(DataError, match="X has 2 features, but the training data has 3"):
        solution.predict([[1, 2]])
    tasks = svmsym.solve(LITERATURE["multi-task"], **data_for(LITERATURE["multi-task"]))
    with pytest.raises(DataError, match="t, row 0, is 9"):
        tasks.predict([[1, 2, 3]], t=[9])


def test_predict_gives_what_the_target_is():
    def fitted(target, loss, **data):
        text = f"index i in 1..n\nindex k in 1..2\ndata x[i]: vector\ndata {target}\n"
        text += f"variable w[k]: vector\nminimize sum(k, norm(w[k])^2) / 1000 + sum(i, k, {loss})\n"
        return svmsym.solve(svmsym.Problem.parse(text + "decision dot(w[k], x)"), [1, -1], **data)

    values = fitted("z[i, k]", "abs(z[i, k] - dot(w[k], x[i]))", z=[[2, 3], [-2, -3]])
    assert values.predict([2]) == pytest.approx(np.array([[4, 6]]))
    hinge = "max(0, 1 - s[i, k] * dot(w[k], x[i]))"
    labels = fitted("s[i, k]: sign", hinge, s=[["no", "yes"], ["yes", "no"]])
    assert labels.predict([2]).tolist() == [["no", "yes"]]


def test_infeasibility_under_a_kernel_is_not_blamed_on_the_hulls():
    text = CATALOGUE["hard-margin"].text + "beta[i]: y[i] * theta_0 >= 1"
    with pytest.raises(svmsym.Infeasible) as caught:
        solve([0, 1], "-+", svmsym.Problem.parse(text), kernel=svmsym.RBF(gamma=1))
    assert not isinstance(caught.value, svmsym.NotSeparable)


def test_a_parameter_that_divides_by_zero_is_refused():
    with pytest.raises(DataError, match="divides by zero"):
        svmsym.solve(
            svmsym.Problem.parse("param c: nonnegative\nvariable a\nminimize a^2 / c + a"), c=0
        )


def test_lambda_zero_gives_a_minimiser_and_says_that_it_is_not_unique(tmp_path):
    solution = svmsym.solve("hinge", *EIGHTEEN_POINTS, lambda_=0)
    assert solution.verified and solution.objective < 1e-15
    assert "theta is not unique." in solution.notes
    assert solution.certify().objective == 0
    solution.save(tmp_path / "model.json")
    assert svmsym.load(tmp_path / "model.json").verify(*EIGHTEEN_POINTS).ok
    with pytest.raises(DataError, match="must be nonnegative"):
        svmsym.solve("hinge", *EIGHTEEN_POINTS, lambda_=-1)


@pytest.mark.filterwarnings("ignore::svmsym.AccuracyWarning")
@pytest.mark.parametrize("kernel", [None, svmsym.Polynomial(degree=1)])
def test_a_model_that_ignores_its_features_says_so(kernel):
    solution = solve([0, 1, 2, 3.1], "+-+-", "nu-svc", nu=0.1, kernel=kernel)
    assert solution.margin is None and "no effect on the predictions" in solution.notes[0]


def test_one_new_sample_needs_its_own_row():
    with pytest.raises(DataError, match=r"pass \[X\]"):
        svmsym.solve("soft-margin", **SOFT).predict([1, 2, 3])
