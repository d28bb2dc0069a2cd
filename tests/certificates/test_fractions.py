"""A certificate is about the numbers that the user gave, whatever their type."""

import json
import pickle
from decimal import Decimal
from fractions import Fraction as F
from pathlib import Path

import numpy as np
import pytest
import sympy
from scipy import sparse

import svmsym
from svmsym import Certificate, DataError, Problem, solve
from svmsym.atoms.atom import Atom
from svmsym.certificates import document

X, Y = [[0, 0], [2, 2], [2, 0], [3, 0]], [-1, -1, 1, 1]
SHRINK = "index i in 1..n\ndata y[i]\n{}\nvariable u\nminimize u^2 + sum(i, (u - c{} * y[i])^2)"


@pytest.fixture
def reloaded(tmp_path):
    def through_a_file(thing):
        thing.save(tmp_path / "file.json")
        load = Certificate.load if isinstance(thing, Certificate) else svmsym.load
        return load(tmp_path / "file.json")

    return through_a_file


@pytest.mark.parametrize(
    ("C", "meant"),
    [
        (F(1, 3), F(1, 3)),
        (sympy.Rational(1, 3), F(1, 3)),
        (Decimal("0.3"), F(3, 10)),
        (1 / 3, F(6004799503160661, 2**54)),
        (np.float32(0.3), F(5033165, 2**24)),
    ],
)
def test_a_parameter(C, meant, reloaded):
    solution = solve("soft-margin", X, Y, C=C)
    assert solution.parameters == {"C": float(meant)} and solution.verify(X, Y).ok
    copies = solution, pickle.loads(pickle.dumps(solution)), reloaded(solution)
    models = svmsym.fit("soft-margin", X, Y, C=C), reloaded(svmsym.fit("soft-margin", X, Y, C=C))
    for made in (solution.certify(), *(copy.certify(X, Y) for copy in (*copies, *models))):
        certificate = reloaded(made)
        assert certificate["theta"][1] == -2 * meant and certificate.parameters == {"C": meant}
        assert certificate.check(X, Y).ok and certificate.check(X, Y, C=meant).ok
        assert not certificate.check(X, Y, C=meant + F(1, 10**30)).ok
        assert certificate.check(X, Y, C=float(meant)).ok == (meant == float(meant))


BIG = 2**53 + 1


@pytest.mark.parametrize(
    ("x", "distance"),
    [
        ([F(1, 7), F(1, 3)], F(4, 21)),
        ([0.5, F(2, 3)], F(1, 6)),
        (sympy.Matrix([sympy.Rational(1, 7), 1]), F(6, 7)),
        ([Decimal("0.1"), Decimal("0.3")], F(1, 5)),
        ([0, BIG], BIG),
        ([0.5, BIG], BIG - F(1, 2)),
        ([-1, 2**63 + 1], 2**63 + 2),
        ([0, 10**30], 10**30),
        (np.array([0, BIG], np.uint64), BIG),
        (sparse.csr_array([[0], [BIG]]), BIG),
    ],
)
def test_data(x, distance, reloaded):
    solution = solve("hard-margin", x, [F(-1), F(1)])
    certificate = reloaded(reloaded(solution).certify(x, [-1, 1]))
    assert certificate["theta"] == solution.certify()["theta"] == [2 / F(distance)]
    assert certificate.check(x, [-1, 1]).ok
    rounded = x.astype(float) if sparse.issparse(x) else np.array(x, float)
    assert "only to rounding" in certificate.check(rounded, [-1, 1])["data"].note
    assert "nearest floats" in solution.certify(rounded, [-1, 1]).check(x, [-1, 1])["data"].note
    assert any("beyond 2^53" in note for note in solution.notes) == (distance > 1)


def test_a_table_whose_columns_differ_in_type():
    table = pytest.importorskip("pandas").DataFrame({"time": [0, BIG], "level": [0.5, 0.5]})
    assert solve("hard-margin", table, [-1, 1]).certify()["theta"] == [F(2, BIG), 0]


def test_a_whole_parameter_is_not_its_nearest_float():
    certificate = solve("soft-margin", X, Y, C=float(BIG)).certify()
    assert certificate.check(X, Y, C=BIG - 1).ok and not certificate.check(X, Y, C=BIG).ok


def test_fractions_that_floats_hold_are_those_floats():
    assert solve("hard-margin", [0, 0.5], [-1, 1]).certify().check([0, Decimal("0.5")], [-1, 1]).ok


@pytest.mark.parametrize("role", ["param", "data"])
@pytest.mark.parametrize("index", ["", "[i]"])
def test_defaults_and_fills(role, index, reloaded):
    problem = Problem.parse(SHRINK.format(f"{role} c{index} = 0.1", index))
    certificate = reloaded(reloaded(solve(problem, y=[1, 2])).certify(y=[1, 2]))
    assert certificate["u"] == F(1, 10) and certificate.check(y=[1, 2]).ok
    assert certificate.check(y=[1, 2], **json.loads(json.dumps(certificate.parameters))).ok
    assert solve(problem, y=[1, 2], c=F(1, 7)).certify()["u"] == F(1, 7)
    as_float = reloaded(solve(problem, y=[1, 2], c=0.1).certify())
    assert as_float["u"] == F(0.1) and as_float.check(y=[1, 2]).ok


def test_the_constants_of_a_kernel(reloaded):
    """Two points: the optimum is 2/‖φ(a) − φ(b)‖², and here that norm is γ² + 2γc."""
    kernel = svmsym.Polynomial(2, gamma=F(1, 3), coef0=Decimal("0.1"))
    solution = reloaded(solve("hard-margin", [0, 1], [-1, 1], kernel=kernel))
    certificate = reloaded(solution.certify([0, 1], [-1, 1]))
    assert certificate.objective == F(45, 4) and certificate.check([0, 1], [-1, 1]).ok
    again = solve("hard-margin", [0, 1], [-1, 1], kernel=certificate.kernels)
    assert again.certify().objective == F(45, 4)


def test_points_that_only_rounding_makes_equal():
    x, y = [0, F(1, 3), F(1, 3) + F(1, 10**30)], [-1, -1, 1]
    for kernel in (None, svmsym.Polynomial(degree=2), svmsym.RBF()):
        with pytest.raises(svmsym.NotSeparable) as caught:
            solve("hard-margin", x, y, kernel=kernel)
        with pytest.raises(DataError, match="is separable"):
            caught.value.certify()


def test_a_precomputed_matrix_of_fractions():
    x, kernel = np.array([F(1, 3), F(5, 7)]), svmsym.Precomputed()
    gram = np.outer(x, x)
    assert solve("hard-margin", gram, [-1, 1], kernel=kernel).certify().objective == F(441, 32)
    gram[1, 1] -= F(1, 10**30)
    with pytest.raises(DataError, match="not exactly positive"):
        solve("hard-margin", gram, [-1, 1], kernel=kernel).certify()


def test_an_atom_counts_only_where_its_value_is_exact(monkeypatch):
    text = "param c\nvariable u\nminimize (u - abs(c) - max(c, 0) - min(c, 0))^2"
    solution = solve(Problem.parse(text), c=F(1, 3))
    assert solution.certify()["u"] == F(2, 3)
    monkeypatch.setattr(Atom, "bounds", lambda atom, lows, highs: (float(atom.value(*lows)),) * 2)
    with pytest.raises(DataError, match="no exact value"):
        solution.certify()


@pytest.mark.parametrize("tiny", [F(-1, 10**400), Decimal("1e-999999999")])
def test_a_number_that_would_round_to_zero(tiny):
    with pytest.raises(DataError, match="large enough for a float"):
        solve("hinge", X, Y, lambda_=tiny)


SAMPLE = Path(__file__).with_name("fractions-2.json")
POSITIONS = {"y": [F(1, 3), 1, 2, 5], "k": [2, 3]}


def test_the_sample_of_version_2():
    certificate = Certificate.load(SAMPLE)
    assert certificate.check(**POSITIONS).ok and certificate["u"] == F(1, 7)


@pytest.mark.parametrize(
    "forged",
    [
        *(
            {"fractions": {"c": c}}
            for c in (["1/6"], [f"{10**30 + 1}/{7 * 10**30}"], ["1e9"], [], 7)
        ),
        *({"fractions": {name: ["1/7"]}} for name in ("y", "d.gamma", "")),
        *({"first_index": {size: k}} for size, k in (("n", 0), ("n", 2), ("n", "1"), ("q", 1))),
        *({field: {}} for field in ("fractions", "fraction_digests", "first_index")),
        {"notes": ["Proved:\n"]},
        {"notes": [1]},
        {"version": 1},
        {"version": 3},
    ],
)
def test_forgeries_of_version_2(forged, tmp_path):
    fields = json.loads(SAMPLE.read_text()) | forged
    (tmp_path / "proof.json").write_text(
        json.dumps(fields | {"checksum": document.checksum(fields)})
    )
    try:
        report = Certificate.load(tmp_path / "proof.json").check(**POSITIONS)
    except DataError:
        return
    assert not report.ok
