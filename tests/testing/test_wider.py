"""Properties and planted faults on problems with curves, offsets and a list of kernels."""

import pytest

import svmsym
from svmsym import testing
from tests.support.problems import EVERY
from tests.testing import solvers


@pytest.mark.parametrize(
    ("name", "check", "has"),
    [
        ("logistic", testing.check_translation, True),
        ("softmax", testing.check_label_swap, True),
        ("ordinal", testing.check_label_swap, False),
        ("lasso", testing.check_rotation, False),
        ("total-variation", testing.check_row_order, False),
    ],
)
def test_a_symmetry_is_claimed_only_where_it_holds(name, check, has):
    assert (check in testing.properties(EVERY[name])) is has


@pytest.mark.parametrize("name", ["logistic", "robust-svm"])
def test_a_wrong_penalty_is_caught(name):
    def fit(X, y, C, **params):
        return svmsym.solve(name, X, y, C=2 * C, **params)

    with pytest.raises(AssertionError, match=r"^the solver breaks"):
        testing.check_solver(fit, name, examples=3)


def test_a_list_of_kernels_reaches_the_solver():
    kernels = [svmsym.Linear(), svmsym.RBF(gamma=0.5)]
    testing.check_solver(solvers.own("mkl"), "mkl", kernel=kernels, examples=2)
