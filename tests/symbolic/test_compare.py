import os
import re
from fractions import Fraction

import pytest

import svmsym
from svmsym.problem.dual_text import read_dual
from svmsym.symbolic.matching import match
from tests.symbolic.handwritten import (
    BALANCE,
    BOX,
    DUALS,
    GRAM,
    HALF,
    PLAIN,
    SIGN,
    TOTAL,
    V,
    corruptions,
    text,
)

EVERY = os.environ.get("EVERY_CORRUPTION")  # for every problem, which takes a minute
SOFT = [TOTAL, HALF]
SLACK = ["mu[j] >= 0", "alpha[q] + mu[q] == C"]
ENTROPY = "sum(i, alpha[i] * log(alpha[i] / C) + (C - alpha[i]) * log(1 - alpha[i] / C))"
SAME = "It is the same problem as the derived dual, for all sizes."


def compared(terms, constraints, name="soft-margin", sense="maximize"):
    return svmsym.derive(name).compare(text(terms, constraints, sense))


def test_every_catalogue_problem_has_a_handwritten_dual():
    assert DUALS.keys() == svmsym.catalogue().keys()


@pytest.mark.parametrize("name", DUALS)
def test_the_textbook_dual_passes(name):
    report = compared(*DUALS[name], name)
    assert report.ok and report.notes[-1] == SAME
    assert not any("rescaled" in note or "domain" in note for note in report.notes)


@pytest.mark.parametrize("name", DUALS)
def test_no_corruption_is_proved(name):
    """Some leave the problem as it is, by the multipliers' symmetry or a logarithm's domain."""
    record = svmsym.derive(name)._derived.record
    hidden, *others = corruptions(*DUALS[name])
    for corrupted in (hidden, *(others if EVERY or name == "soft-margin" else ())):
        found = match(read_dual(text(*corrupted), record)[0], record)
        if not found.doubts:
            is_mirrored = name in ("ls-svm", "lasso", "elastic-net") and found.rescaled
            assert is_mirrored or (name in ("logistic", "softmax") and found.left_to_domains())


@pytest.mark.parametrize(
    ("name", "terms", "constraints", "note"),
    [
        ("soft-margin", SOFT, [BALANCE, SIGN, *SLACK], "same"),
        ("soft-margin", [*SOFT, "7 * sum(i, alpha[i] * y[i])^2"], [BOX, BALANCE], "same"),
        ("soft-margin", SOFT, [BALANCE, BOX, f"{TOTAL} <= n * C"], "same"),
        ("soft-margin", SOFT, [BALANCE, "a[i]: -alpha[i] <= 0", "max(i, alpha[i]) <= C"], "same"),
        ("soft-margin", SOFT, [BALANCE, "-3 * C <= -3 * alpha[i] <= 0"], "same"),
        (
            "soft-margin",
            SOFT,
            ["sum(i, alpha[i] for y[i] == 1) == sum(i, alpha[i] for y[i] == -1)", BOX],
            "same",
        ),
        ("soft-margin", [f"-{TOTAL}", HALF], [BALANCE, "-C <= alpha[i] <= 0"], "opposite sign"),
        (
            "soft-margin",
            [f"C * {TOTAL}", f"-C^2 / 2 * {GRAM}"],
            [BALANCE, "0 <= alpha[i] <= 1"],
            "is your C * alpha[i]",
        ),
        (
            "soft-margin",
            ["sum(i, alpha[i] * y[i])", f"-{PLAIN} / 2"],
            [f"{TOTAL} == 0", "0 <= y[i] * alpha[i] <= C"],
            "is your alpha[i] * y[i]",
        ),
        ("soft-margin", SOFT, [BALANCE, SIGN, SLACK[0], "alpha[i] + 2 * mu[i] == C"], "rescaled"),
        ("dwd", DUALS["dwd"][0], [BALANCE, SIGN, *SLACK], "mu[i] = C - alpha[i]."),
        ("logistic", [HALF, f"-{ENTROPY}"], [BALANCE, SIGN], "imposes alpha[i] <= C"),
        (
            "max-margin",
            ["-lambda"],
            [BALANCE, SIGN, f"{TOTAL} == 1", f"norm({V}) <= lambda"],
            "the negative of one to minimize",
        ),
        (
            "svdd",
            ["sum(i, alpha[i] * norm(x[i] - sum(j, alpha[j] * x[j]))^2)"],
            DUALS["svdd"][1],
            "same",
        ),
    ],
)
def test_other_right_forms_pass(name, terms, constraints, note):
    report = compared(terms, constraints, name)
    assert report.ok and note in report.notes[0]


def test_the_sense_counts():
    assert compared([f"{GRAM} / 2", f"-{TOTAL}"], [BALANCE, BOX], sense="minimize").ok
    assert not compared(SOFT, [BALANCE, BOX], sense="minimize").ok


def test_a_wrong_term_is_named_with_an_instance():
    [row] = compared([*SOFT, "(n - 2) * (n - 3)"], [BALANCE, BOX]).failures
    assert row.name == "objective" and "it has (n - 3) * (n - 2), which should not" in row.note
    n, has, needs = re.search(r"At n = (\d).* is (\S+), and should be (\S+)\.", row.note).groups()
    assert Fraction(has) - Fraction(needs) == (int(n) - 2) * (int(n) - 3) != 0


def test_a_wrong_bound_is_named_with_an_instance():
    report = compared(SOFT, [BALANCE, "0 <= alpha[i] <= C / n"])
    [row] = report.failures
    assert row.name == "alpha[i] <= C / n" and "which has alpha[i] <= C." in row.note
    n, C, alpha = re.search(r"At n = (\d).* C = (\S+), alpha = \[(.*)\]", row.note).groups()
    assert Fraction(C) / int(n) < max(map(Fraction, alpha.split(","))) <= Fraction(C)
    assert report.notes == ("It differs from the derived dual.",)


@pytest.mark.parametrize(
    ("term", "constraints", "name"),
    [
        ("0", [BOX], f"needs {BALANCE}"),
        ("0", [BALANCE, SIGN, "alpha[i] <= C for i > 1"], "needs alpha[i] <= C"),
        ("0", [BALANCE, SIGN, f"{TOTAL} <= n * C"], "needs alpha[i] <= C"),
        ("0", [BALANCE, SIGN, SLACK[1]], "needs mu[i] >= 0"),
        ("0 * sum(i, sqrt(alpha[i] - 1))", [BALANCE, BOX], "alpha[i] - 1 >= 0"),
        ("0 * alpha[5]", [BALANCE, BOX], "n >= 5"),
    ],
)
def test_a_wrong_feasible_set_is_refuted(term, constraints, name):
    [row] = compared([*SOFT, term], constraints).failures
    assert row.name == name and "allows this point" in row.note


@pytest.mark.parametrize("term", ["(n - 2) / (n - 2) - 1", "sum(i, abs(alpha[i]) - alpha[i])"])
def test_what_is_not_decided_is_not_ok(term):
    report = compared([*SOFT, term], [BALANCE, BOX])
    assert not report.ok and report.notes == ("Not decided.",)
    assert all(row.note.startswith("not decided") for row in report.failures)


def test_a_dual_in_other_multipliers_is_not_called_wrong():
    terms = ["sum(i, y[i] * alpha[i] - epsilon * abs(alpha[i]))", f"-{PLAIN} / 2"]
    report = compared(terms, [f"{TOTAL} == 0", "-C <= alpha[i] <= C"], "epsilon-svr")
    assert not report.ok and report.notes[-1].startswith("Not decided")


@pytest.mark.parametrize(
    ("written", "message"),
    [
        ("alpha[i] >= 0", "no objective"),
        ("maximize theta_0", "column 10: theta_0 is a variable of the primal"),
        ("maximize sum(i, a[i])", "a is unknown; the multipliers are alpha, mu"),
        ("maximize 1\nalpha[i] < C", "line 2, column 10: a constraint needs one of"),
        ("maximize sum(j, 1)", "nothing shows what j runs over"),
        ("param z\nmaximize z", "takes its names from the primal"),
        ("maximize sum(i, x[i, 1])", "speaks of coordinates"),
        (3, "must be a str"),
    ],
)
def test_bad_text_is_refused(written, message):
    with pytest.raises(svmsym.ProblemError, match=message):
        svmsym.derive("soft-margin").compare(written)
