"""Editing the primal's text moves the LaTeX, the QP and the solution together."""

import pytest

import svmsym
from tests.support.problems import CATALOGUE, data_for

SOFT = CATALOGUE["soft-margin"]
DATA = data_for(SOFT)


def edited(*changes):
    text = SOFT.text
    for old, new in changes:
        assert old in text
        text = text.replace(old, new)
    return svmsym.Problem.parse(text)


def latex(problem):
    return "".join(svmsym.derive(problem).latex().replace("&", "").split())


def test_c_becomes_2c():
    doubled = edited(("C * sum", "2 * C * sum"))
    assert r"\le2C" in latex(doubled) and r"\le2C" not in latex(SOFT)
    assert set(svmsym.derive(doubled).functions().qp(C=0.3, **DATA).upper) == {0.6}
    solution, twice = svmsym.solve(doubled, C=0.3, **DATA), svmsym.solve(SOFT, C=0.6, **DATA)
    assert solution.verified and solution["alpha"].max() == 0.6
    assert solution["theta"] == pytest.approx(twice["theta"])


def test_the_bias_is_removed():
    unbiased = edited(("variable theta_0\n", ""), (" + theta_0", ""))
    balance = r"\alpha_{i}y_{i}=0"
    assert balance in latex(SOFT) and balance not in latex(unbiased)
    assert svmsym.derive(unbiased).functions().qp(**DATA).equalities.shape[0] == 0
    solution = svmsym.solve(unbiased, **DATA)
    assert solution.verified and "theta_0" not in solution
    assert abs(solution["alpha"] @ DATA["y"]) > 0.1
    assert solution.objective > svmsym.solve(SOFT, **DATA).objective + 0.1
    assert solution.decision_function([[0, 0, 0]]) == [0]
