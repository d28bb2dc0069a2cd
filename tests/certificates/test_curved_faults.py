"""False claims about curved problems, each with a correct checksum."""

import json
from dataclasses import replace
from fractions import Fraction as F
from pathlib import Path

import pytest
from flint import fmpq

from svmsym import Certificate, DataError
from svmsym.atoms import ATOMS
from svmsym.certificates import document
from svmsym.certificates.checking import curves
from svmsym.ground.balls import ball_precision
from tests.certificates.test_checker import SAMPLES, X, Y, altered, checked
from tests.certificates.test_curved import ROUNDED

SAMPLE = SAMPLES["curved"]
SHIFTED = json.loads(Path(__file__).with_name("shifted-3.json").read_text())


@pytest.fixture
def failures(tmp_path):
    def of(fields, X=X, y=Y):
        return [row.name for row in checked(fields, tmp_path / "proof.json", X, y).failures]

    return of


def claim(objective, constraints, values, bounds, kind="real"):
    """About scalars. a and b are variables, and the other names are multipliers."""
    variables = {name: [value] for name, value in values.items() if name in "ab"}
    declared = "".join(f"variable {name}: {kind}\n" for name in variables)
    empty = {name: {} for name in ("parameters", "sizes", "kernels")}
    return (
        SAMPLE
        | empty
        | {
            "problem": f"{declared}minimize {objective}\nsubject to\n{constraints}",
            "data_digest": document.hashlib.sha256().hexdigest(),
            "variables": variables,
            "multipliers": {name: [value] for name, value in values.items() if name not in "ab"},
            "bounds": list(map(str, bounds)),
        }
    )


@pytest.mark.parametrize(
    ("objective", "constraints", "values", "fault", "row"),
    [
        ("exp(a)", "u: a <= 0", {"a": "0", "u": "0"}, {"u": "1"}, "bounded Lagrangian"),
        (
            "log(1 + exp(a))",
            "u: a >= 0",
            {"a": "0", "u": "1/2"},
            {"u": "101/100"},
            "bounded Lagrangian",
        ),
        ("-log(a)", "u: a <= 1", {"a": "1", "u": "1"}, {"u": "0"}, "bounded Lagrangian"),
        ("-log(a)", "u: a <= 1", {"a": "1", "u": "1"}, {"a": "0"}, "upper bound"),
        ("1 / a", "u: a <= 1", {"a": "1", "u": "1"}, {"a": "-1"}, "upper bound"),
        ("exp(a)", "u: a >= 0", {"a": "0", "u": "1"}, {"a": f"-1/{10**70}"}, "primal feasibility"),
        ("-a", "u: exp(a) <= 1", {"a": "0", "u": "1"}, {"a": f"1/{10**70}"}, "primal feasibility"),
        ("-a", "u: exp(a) <= 1", {"a": "0", "u": "1"}, {"u": "0"}, "bounded Lagrangian"),
        ("a", "u: sqrt(a) >= 0", {"a": "0", "u": "0"}, {"a": "-1"}, "primal feasibility"),
        (
            "a^2",
            "u: a == sqrt(2)",
            {"a": {"u": 0}, "u": "0"},
            {"a": "141/100"},
            "primal feasibility",
        ),
        (
            "sqrt(2) * a",
            "u: a >= 0",
            {"a": "0", "u": {"a": 0}},
            {"u": "141/100"},
            "bounded Lagrangian",
        ),
        (
            "log(exp(a) + exp(b))",
            "u: a + b >= 0",
            {"a": "0", "b": "0", "u": "1/2"},
            {"u": f"{10**70 + 1}/{2 * 10**70}"},
            "bounded Lagrangian",
        ),
        (
            "sqrt(a^2 + b^2)",
            "u: 3 * a + 4 * b >= 5",
            {"a": "3/5", "b": "4/5", "u": "1/5"},
            {"u": f"{10**70 + 1}/{5 * 10**70}"},
            "bounded Lagrangian",
        ),
        (
            "a^2 / b + b",
            "u: a >= 1",
            {"a": "1", "b": "1", "u": "2"},
            {"u": "201/100"},
            "bounded Lagrangian",
        ),
    ],
)
def test_one_value_out_of_place(objective, constraints, values, fault, row, failures):
    assert failures(claim(objective, constraints, values, (-9, 9)), None, None) == []
    assert failures(claim(objective, constraints, values | fault, (-9, 9)), None, None) == [row]


def test_a_defined_multiplier_must_have_its_sign(failures):
    forged = claim("-sqrt(2) * a", "u: a >= 0", {"a": "0", "u": {"a": 0}}, (-9, 9))
    assert failures(forged, None, None) == ["dual feasibility"]


def test_two_values_cannot_be_defined_by_one_equation(failures):
    forged = claim("a^2 + b^2", "u: a + b == 1", {"a": {"u": 0}, "b": {"u": 0}, "u": "0"}, (0, 9))
    assert failures(forged, None, None) == ["proof"]


@pytest.mark.parametrize(("kind", "a"), [("positive", "0"), ("nonnegative", "-1/9")])
def test_a_variable_must_be_of_its_type(kind, a, failures):
    for value, wanted in [("1/9", []), (a, ["primal feasibility"])]:
        fields = claim("a^2", "u: a <= 1", {"a": value, "u": "0", "mu": "0"}, (0, 9), kind)
        assert failures(fields, None, None) == wanted


def test_the_sample_of_version_3(failures):
    assert SAMPLE["version"] == 3 and failures(SAMPLE) == []
    low, high = map(F, SAMPLE["bounds"])
    middle = str((low + high) / 2)
    assert failures(altered(SAMPLE, ("bounds", 0), middle)) == ["lower bound"]
    assert failures(altered(SAMPLE, ("bounds", 1), middle)) == ["upper bound"]
    assert failures(SAMPLE | {"kind": "exact"}) == ["proof"]
    assert failures(altered(SAMPLE, ("multipliers", "lambda", 0), "1")) == ["bounded Lagrangian"]
    with pytest.raises(DataError):
        failures(SAMPLE | {"version": 2})


def test_changed_data_is_rejected_even_with_its_digest(failures):
    loaded = Certificate.load(Path(__file__).with_name("curved-3.json"))
    for step in (1e-6, -1e-6):
        moved = X.copy()
        moved[3, 0] += step
        digest = document.data_digest(loaded.problem, loaded._bind({"X": moved, "y": Y}))
        assert failures(SAMPLE, moved) == ["data"]
        assert "data" not in (found := failures(SAMPLE | {"data_digest": digest}, moved)) and found


@pytest.mark.parametrize(
    ("shifts", "note"), [({}, "not exactly positive"), ({"S": "1/1000"}, "more than rounding")]
)
def test_a_shift_is_needed_and_is_small(shifts, note, tmp_path):
    fields = SHIFTED | {"shifts": shifts}
    (tmp_path / "p.json").write_text(json.dumps(fields | {"checksum": document.checksum(fields)}))
    assert note in Certificate.load(tmp_path / "p.json").check(S=ROUNDED, c=[1, 1.08])["proof"].note


@pytest.mark.parametrize(
    ("name", "slope"),
    [("exp", 1), ("log", -1), ("sqrt", -1), ("reciprocal", -1), ("entropy", 1), ("softplus", 1)],
)
def test_the_formulas_of_a_function_of_one_argument_are_not_trusted(name, slope):
    def least(**planted):
        return curves.least(replace(ATOMS[name], **planted), fmpq(3), [fmpq(slope)], [False])

    with ball_precision(192):
        assert least(conjugate="-100", conjugate_domain=()).overlaps(least())
        assert least(maximiser=(f"({ATOMS[name].maximiser[0]}) * 1001 / 1000",)) is None
