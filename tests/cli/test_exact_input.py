"""Fractions reach a certificate exactly, and index data counts from where the user says."""

from fractions import Fraction
from pathlib import Path

import pytest

from svmsym import Certificate

SMOOTHING = """
problem Smoothing
index i in 1..n
data y[i]: real
data next[i]: in 1..n
variable beta[i]: real
minimize sum(i, (y[i] - beta[i])^2) / 2 + sum(i, abs(beta[next[i]] - beta[i]))
"""


@pytest.mark.parametrize(
    "flags",
    ["-C 1/3", "--set C=0.1/0.3", "-C 3^-1", "--cv 2 -C 1/3,1/3", "--cv 2 --grid C=3^-1..3^-1"],
)
def test_a_third_is_a_third(svmsym, flags):
    Path("four.csv").write_text("0,0,-1\n2,2,-1\n2,0,1\n3,0,1\n")
    solved = svmsym("solve four.csv --certificate c.json --save m.json --json", flags).json
    assert solved["parameters"] == {"C": 1 / 3}
    assert list(Certificate.load("c.json")["theta"]) == [Fraction(2, 3), Fraction(-2, 3)]
    assert "C = 1/3" in svmsym("check c.json four.csv").out
    checked = svmsym("check c.json four.csv --json").json
    assert (checked["parameters"], checked["fractions"]) == ({"C": 1 / 3}, {"C": ["1/3"]})
    svmsym("audit m.json four.csv -C 1/3")


@pytest.mark.parametrize(
    ("flags", "fractions"),
    [
        ("-C 0.1", {}),
        ("-C 10^-1", {"C": ["1/10"]}),
        ("-C 2^0.5", {}),
        ("-C 1.0000001^1e7", {}),
        ("--problem nu-svc --set nu=2/3", {"nu": ["2/3"]}),
        (
            "--problem hinge-prior --set theta_prior=1/3,2 --set lambda=1",
            {"theta_prior": ["1/3", "2"]},
        ),
    ],
)
def test_any_parameter_may_be_exact_and_a_decimal_is_a_float(svmsym, flags, fractions):
    svmsym("solve mixed.csv --certificate c.json", flags)
    assert svmsym("check c.json mixed.csv --json").json["fractions"] == fractions
    svmsym("check c.json mixed.csv")


def test_a_kernels_parameter_is_exact(svmsym):
    svmsym("solve mixed.csv --kernel poly --gamma 1/13 --degree 4/2 --certificate c.json")
    assert "1/13" in str(svmsym("check c.json mixed.csv --json").json["fractions"])


def test_a_certificate_of_floats_checks_against_fractions_and_says_so(svmsym):
    Path("two.csv").write_text("0,-1\n2,1\n")
    svmsym(f"solve two.csv --problem weighted --set s={1 / 3},1 --certificate c.json")
    assert "1/3 in s is its nearest float" in svmsym("check c.json two.csv --set s=1/3,1").err
    svmsym("solve two.csv --problem weighted --set s=1/3,1 --certificate c.json")
    svmsym("check c.json two.csv --set s=1/3,1")
    svmsym(f"check c.json two.csv --set s={1 / 3},1", status=1)


def test_first_index(svmsym):
    Path("p.svm").write_text(SMOOTHING)
    solve = "solve --problem p.svm --json --set y=0,3,1,4,2 --set"
    assert "warning" in (err := svmsym(solve, "next=2,3,4,5,6").err) and "--first-index" in err
    assert "6" in svmsym(solve, "next=2,3,4,5,6 --first-index 1", status=2).err
    assert "--first-index 0 or 1" in svmsym(solve, "next=2,3,4,4,4", status=2).err
    assert "takes 0 or 1" in svmsym(solve, "next=2,3,4,4,4 --first-index 2", status=2).err
    from_one = svmsym(solve, "next=2,3,4,4,4 --first-index 1").json["objective"]
    data = "next=1,2,3,3,3"
    files = "--first-index 0 --certificate c.json --save m.json"
    assert svmsym(solve, data, files).json["objective"] == pytest.approx(from_one)
    for command in ("check c.json", "audit m.json"):
        svmsym(command, "--set y=0,3,1,4,2 --set", data)
        svmsym(command, "--first-index 1 --set y=0,3,1,4,2 --set", data, status=1)


def test_a_problem_with_no_x_takes_a_table_with_no_features(svmsym):
    Path("p.svm").write_text(SMOOTHING)
    Path("n.csv").write_text("y,next\n0,2\n3,3\n1,4\n4,5\n2,5\n")
    solve = "solve n.csv --bind next=next --certificate c.json --save m.json --json --problem"
    assert svmsym(solve, "p.svm").json["objective"] == pytest.approx(4.25)
    svmsym("check c.json n.csv")
    svmsym("audit m.json n.csv")
    assert "no column is left" in svmsym("solve n.csv --bind s=y --problem weighted", status=2).err
    Path("p.svm").write_text(SMOOTHING.replace("data next[i]: in 1..n", "").replace("next[i]", "i"))
    Path("y.csv").write_text("y\n1\n2\n")
    svmsym("solve y.csv --problem p.svm --label y --certificate c.json")
    svmsym("check c.json y.csv")
