import numpy as np
import pytest

import svmsym
from svmsym.testing import check_solver

RANDOM = np.random.default_rng(1)
Y = np.where(np.arange(40) % 3, 1.0, -1.0)
X = RANDOM.normal(size=(40, 3)) + 0.5 * Y[:, None] + 1
NAMES = ("theta", "theta_0")


def model(solution, names=NAMES):
    return {name: solution[name] for name in names}


def diagnosis(candidate, problem="soft-margin", **keywords):
    report = svmsym.verify(problem, X, Y, candidate, **keywords)
    assert not report.ok
    return " ".join(note for note in report.notes if note.startswith("Diagnosis"))


@pytest.fixture(scope="module")
def best():
    return svmsym.solve("soft-margin", X, Y)


@pytest.mark.parametrize(
    ("names", "wrong", "change", "words"),
    [
        (NAMES, "theta_0", lambda b: b + 0.3, "only the offset theta_0 is wrong"),
        (
            ("alpha", "theta_0"),
            "theta_0",
            lambda b: 0,
            "only the offset theta_0 is wrong: it is 0,",
        ),
        ((*NAMES, "xi", "alpha"), "theta_0", lambda b: b / 2, "only the offset theta_0 is wrong"),
        (NAMES, "theta_0", lambda b: -b, "only the offset theta_0 has the wrong sign"),
        (NAMES, "theta", lambda w: -w, "theta has the wrong sign"),
        ((*NAMES, "xi"), "xi", lambda xi: xi + 1, "the fault is in xi"),
        ((*NAMES, "alpha"), "alpha", lambda a: a[::-1], "the fault is in alpha"),
        (("alpha", "theta_0"), "alpha", lambda a: a * Y, "multiplied by the labels"),
        (("alpha",), "alpha", lambda a: -a, "alpha has the wrong sign"),
        ((*NAMES, "alpha"), "alpha", lambda a: a / 4, "alpha/0.25 is optimal"),
    ],
)
def test_the_one_wrong_part_is_named(best, names, wrong, change, words):
    assert words in diagnosis(model(best, names) | {wrong: change(best[wrong])})


def test_exchanged_labels_are_named():
    assert "whole model has the wrong sign" in diagnosis(model(svmsym.solve("soft-margin", X, -Y)))


@pytest.mark.parametrize(
    ("problem", "factor", "words", "names", "kernel"),
    [
        ("soft-margin", 1 / 40, "C/n", NAMES, None),
        ("soft-margin", 0.17, "0.17·C", NAMES, None),
        ("soft-margin", 2, "2·C", ("alpha", "theta_0"), svmsym.RBF(gamma=0.3)),
        ("soft-margin", 0.5, "C/2", ("alpha",), None),
        ("logistic", 40, "n·C", NAMES, None),
    ],
)
def test_a_factor_in_a_parameter_is_found(problem, factor, words, names, kernel):
    other = svmsym.solve(problem, X, Y, C=0.3 * factor, kernel=kernel)
    said = diagnosis(model(other, names), problem, C=0.3, kernel=kernel)
    assert f"it is optimal for {words}, not for C" in said


def test_a_users_own_names_are_used():
    problem = svmsym.Problem.parse(
        "index i in 1..n\ndata x[i]: vector\ndata y[i]\nparam tau: positive = 2\n"
        "variable w: vector\nvariable b\n"
        "minimize tau * norm(w)^2 + sum(i, abs(dot(w, x[i]) + b - y[i]))"
    )
    right = model(svmsym.solve(problem, X, Y), "wb")
    assert "w is optimal, and only the offset b" in diagnosis(right | {"b": 9}, problem)
    assert "for 2·tau" in diagnosis(model(svmsym.solve(problem, X, Y, tau=4), "wb"), problem)


def test_nothing_is_named_where_no_one_part_is_wrong(best):
    assert not diagnosis(model(best) | {"theta": best["theta"] + [0.1, -0.2, 0]})
    assert not diagnosis({"theta": [1e20, 0, 1], "theta_0": -1e20})
    assert not any("Diagnosis" in note for note in svmsym.verify("soft-margin", X, Y, best).notes)


@pytest.mark.parametrize(
    ("scale", "offset", "words"),
    [
        (lambda n: 1, lambda b: b + 0.5, "only the offset theta_0 is wrong"),
        (lambda n: 1, lambda b: -b, "only the offset theta_0 has the wrong sign"),
        (lambda n: 1 / n, lambda b: b, "optimal for C/n, not for C"),
    ],
)
def test_check_solver_names_a_mistake_that_recurs(scale, offset, words):
    def fit(X, y, C):
        found = svmsym.solve("soft-margin", X, y, C=C * scale(len(y)))
        return {"theta": found["theta"], "theta_0": offset(found["theta_0"])}

    with pytest.raises(AssertionError, match=f"Diagnosis: .*{words}"):
        check_solver(fit, "soft-margin", examples=15)


def test_check_solver_names_no_coincidence():
    def fit(X, y, C):
        return {"theta": (X.T @ y) / 7, "theta_0": 0.0}

    with pytest.raises(AssertionError) as caught:
        check_solver(fit, "soft-margin", examples=15)
    assert "Diagnosis" not in str(caught.value)
