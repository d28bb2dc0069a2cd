"""Each property applies where the problem has it, and fails on a planted fault."""

import numpy as np
import pytest

import svmsym
from svmsym import testing
from svmsym.examples import EIGHTEEN_POINTS
from svmsym.testing import Case
from tests.support.problems import PROBLEMS
from tests.testing import solvers

X = np.array([[0, 0], [1, 2], [4, 1], [5, 3], [6, 0.5], [2, 2]])
y = np.array([-1.0, -1, 1, 1, -1, 1])
MIXED = Case(X, y, {"C": 1.0})
APART = Case(X[:4], y[:4], {"C": 1.0})
WEIGHTED = Case(X, y, {"C": 1.0, "s": np.array([1.0, 3, 1, 2, 1, 1])})
PLANTED = [
    (testing.check_kkt, solvers.signed_multipliers, MIXED, "dual feasibility"),
    (testing.check_kkt, solvers.norm_without_its_half, MIXED, "stationarity"),
    (testing.check_complementary_slackness, solvers.wrong_bias_sign, MIXED, "slackness"),
    (testing.check_strong_duality, solvers.early_stop, MIXED, "strong duality"),
    (testing.check_margin, solvers.norm_without_its_half, APART, "up to λ"),
    (testing.check_margin, lambda X, y, C: solvers.sound(X, y, 3 * C), APART, "above λ"),
    (testing.check_row_order, solvers.dropped_last_row, MIXED, "row order"),
    (testing.check_rotation, solvers.standardised_features, MIXED, "rotation"),
    (testing.check_translation, solvers.penalised_bias, MIXED, "translation"),
    (testing.check_label_swap, solvers.positive_class_costs_more, MIXED, "label swap"),
    (testing.check_weights, solvers.ignored_weights, WEIGHTED, "repeating rows"),
]
EVERY = "margin row_order rotation translation label_swap"
EXPECTED = {
    "hard-margin": EVERY,
    "soft-margin": EVERY,
    "hinge": EVERY,
    "weighted": EVERY + " weights",
    "hinge-prior": "row_order rotation",
    "squared-hinge": "row_order rotation translation label_swap",
    "penalized-bias": "row_order rotation label_swap",
    "l1-svm": "row_order translation label_swap",
    "one-class": "row_order rotation",
    "svdd": "row_order rotation translation",
    "epsilon-svr": "row_order rotation translation",
    "crammer-singer": "row_order rotation label_swap",
    "class-costs": "row_order rotation translation",
    "weighted-least-squares": "row_order rotation translation weights",
    "no-vectors": "",
}


def having(problem, **pins):
    names = (check.__name__.removeprefix("check_") for check in testing.properties(problem, **pins))
    return " ".join(list(names)[3:])


@pytest.mark.parametrize(("check", "fault", "case", "condition"), PLANTED)
def test_each_property_passes_a_sound_solver_and_fails_a_fault(check, fault, case, condition):
    problem = "weighted" if case is WEIGHTED else "soft-margin"
    assert check(solvers.own(problem), problem, case) is True
    with pytest.raises(AssertionError, match=f"^the solver breaks [^\n]*{condition}"):
        check(fault, problem, case)


def test_every_property_has_a_planted_fault():
    assert {row[0] for row in PLANTED} == set(testing.properties("weighted"))


def test_a_wrong_solver_can_still_be_invariant():
    assert testing.check_row_order(solvers.mean_loss_in_place_of_the_sum, "soft-margin", MIXED)


def test_invariance_sees_a_solver_that_gives_only_multipliers():
    def fit(X, y, C):
        return {"alpha": solvers.dual(X @ X.T, y, C * np.where(y > 0, 0.5, 1))[0]}

    with pytest.raises(AssertionError, match="Its dual objective"):
        testing.check_label_swap(fit, "soft-margin", Case(X[:5], y[:5], {"C": 1.0}))


def test_any_optimal_offset_passes():
    """Here every θ₀ in [−1, 1/2] is optimal."""
    case, offsets = Case([[0.0], [1.0]], [-1.0, 1.0], {"C": 0.5}), iter([-1, 0.5, 0.1, 0.51])

    def fit(X, y, C):
        return {"theta": [0.5], "theta_0": next(offsets)}

    assert testing.check_row_order(fit, "soft-margin", case)
    assert testing.check_kkt(fit, "soft-margin", case)
    with pytest.raises(AssertionError):
        testing.check_kkt(fit, "soft-margin", case)


def test_an_optimum_of_zero_is_judged_absolutely():
    case = Case([[0.0], [1.0]], [0.0, 0.1], {"C": 1.0, "epsilon": 0.5})

    def giving(theta, offset):
        return lambda X, y, **params: {"theta": [theta], "theta_0": offset}

    assert testing.check_strong_duality(giving(1e-7, 0.3), "epsilon-svr", case)
    for wrong in (giving(0.1, 0), giving(0, 0.6)):
        with pytest.raises(AssertionError, match="tolerance is absolute"):
            testing.check_strong_duality(wrong, "epsilon-svr", case)


def test_the_margin_is_tried_on_both_sides_of_the_exact_threshold():
    ratios = []

    def fit(X, y, lambda_):
        ratios.append(svmsym.margins.threshold(X, y).lambda_ / lambda_)
        return svmsym.solve("hinge", X, y, lambda_=lambda_)

    assert testing.check_margin(fit, "hinge", Case(*EIGHTEEN_POINTS, {"lambda_": 0.01}))
    assert ratios == pytest.approx([1681 / 4176 / 0.01, 1.05, 0.5], rel=0.01)


def test_multipliers_alone_do_not_decide_the_margin():
    def fit(X, y, C):
        return {"alpha": solvers.dual(X @ X.T, y, C)[0]}

    assert testing.check_margin(fit, "soft-margin", APART) is False


@pytest.mark.parametrize("name", EXPECTED)
def test_the_properties_that_a_problem_has(name):
    assert having(PROBLEMS[name]) == EXPECTED[name]


@pytest.mark.parametrize(
    ("name", "old", "new", "expected"),
    [
        ("soft-margin", "theta", "w", EVERY),
        ("soft-margin", "+ C *", "+ 2 * C / n *", EVERY),
        ("soft-margin", "+ C *", "+ theta_0^2 + C *", "row_order rotation label_swap"),
        ("soft-margin", ">= 1 -", ">= 2 -", "row_order rotation translation label_swap"),
        ("weighted", "+ C *", "+ C / n *", EVERY),
        ("weighted", "s[i] * xi", "s[i]^2 * xi", EVERY),
        ("l1-svm", "abs(theta[k])", "theta[k]^2", "row_order rotation translation label_swap"),
    ],
)
def test_properties_follow_the_text_and_not_the_name(name, old, new, expected):
    assert old in PROBLEMS[name].text
    assert having(svmsym.Problem.parse(PROBLEMS[name].text.replace(old, new))) == expected


def test_properties_follow_pins_and_kernels():
    assert having("weighted", s=1) == EVERY
    assert having("hinge-prior", theta_prior=1) == "row_order"
    assert having("one-class", kernel=svmsym.RBF(gamma=1)) == "row_order rotation translation"
    cubic = svmsym.Polynomial(degree=3)
    assert having("soft-margin", kernel=cubic) == "row_order rotation label_swap"


@pytest.mark.parametrize("check", ["translation", "margin", "weights"])
def test_a_property_that_the_problem_lacks_is_refused(check):
    with pytest.raises(svmsym.DataError, match="this problem"):
        getattr(testing, f"check_{check}")(solvers.sound, "penalized-bias", APART)


def test_an_interior_point_methods_dust_is_no_fault():
    """A task with one class forces its multipliers to 0, which such a method only approaches."""
    problem = PROBLEMS["multi-task-coupled"]
    case = Case([[-1.4], [-1.2], [-2.3]], [1.0, -1.0, -1.0], {"t": [0, 1, 0], "C": 0.1})

    def dusty(dust):
        def fit(X, y, **params):
            found = dict(svmsym.solve(problem, X, y, **params))
            return found | {name: found[name] + dust for name in ("alpha", "beta")}

        return fit

    assert testing.check_kkt(dusty(1e-20), problem, case)
    with pytest.raises(AssertionError, match="stationarity"):
        testing.check_kkt(dusty(1e-3), problem, case)
