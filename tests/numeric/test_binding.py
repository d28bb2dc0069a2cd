"""What binding takes and refuses: parts of sets, bounds, domains and psd data."""

from fractions import Fraction

import numpy as np
import pytest
from scipy import sparse

import svmsym
from tests.numeric.test_wider import module_of
from tests.numeric.wider import DATA, optimum, problem

PARTS = svmsym.Problem.parse("""
index i in 1..n
index t in 2..n-1
data c[t]: positive
data s[t]: sign
data to[t]: in 1..n
variable u[i]
variable v[t]
minimize sum(i, (u[i] - 1)^2) + sum(t, v[t]^2 / c[t] - 2 * s[t] * v[t])
subject to
  mu[t]: u[to[t]] <= 0
""")


def parsed(lines):
    return svmsym.Problem.parse("index i, j in 1..n\ndata c[i]\nvariable u[i]\n" + lines)


def test_a_part_takes_and_gives_short_arrays():
    data = {"c": [2, Fraction(1, 3)], "s": [1, -1], "to": [1, 4]}
    solution = svmsym.solve(PARTS, **data)
    assert solution["v"] == pytest.approx([2, -1 / 3])
    assert solution["u"] == pytest.approx([0, 1, 1, 0]) and solution["mu"] == pytest.approx([2, 2])
    assert solution.certify().objective == Fraction(-1, 3)
    assert svmsym.verify(PARTS, candidate=dict(solution), **data).ok
    assert not svmsym.verify(PARTS, candidate={**solution, "v": [2, 0]}, **data).ok
    assert module_of(PARTS).solve(**data)["v"] == pytest.approx(solution["v"])
    with pytest.raises(svmsym.DataError, match="v has 4 rows, but needs 2"):
        svmsym.verify(PARTS, candidate={"v": [0, 2, 1, 0]}, **data)
    with pytest.raises(svmsym.DataError, match="c has 2 rows, but needs 3"):
        svmsym.solve(PARTS, **data, n=5)


@pytest.mark.parametrize("n", [1, 2])
def test_a_part_may_be_empty(n, tmp_path):
    data = {"c": [], "s": [], "to": [], "n": n}
    solution = svmsym.solve(PARTS, **data)
    assert solution.verified and solution["v"].shape == (0,) and solution["u"].tolist() == [1] * n
    solution.save(tmp_path / "saved.json")
    assert svmsym.load(tmp_path / "saved.json").verify(**data).ok
    assert module_of(problem("trend")).solve(y=np.arange(n))["beta"] == pytest.approx(range(n))


def test_a_candidate_may_not_use_an_entry_that_a_condition_leaves_out():
    stated, data = problem("isotonic"), DATA["isotonic"]
    values = dict(svmsym.solve(stated, **data))
    assert values["mu"][0] == 0
    values["mu"][0] = 1
    with pytest.raises(svmsym.DataError, match="mu, row 0, is 1, but must be 0"):
        svmsym.verify(stated, candidate=values, **data)


@pytest.mark.parametrize(
    ("lines", "data", "message"),
    [
        ("minimize sum(i, u[i]^2 + c[i] * u[3])", {}, r"u\[3\], which does not exist when n = 2"),
        ("minimize sum(i, u[i]^2 + u[i] * c[n-2])", {}, "does not exist when n = 2"),
        ("minimize sum(i, u[i]^2 + log(c[i]) * u[i])", {}, r"c\[i\] is 0 at i = 2 .* positive"),
        ("minimize sum(i, u[i]^2 + sqrt(c[i] - 1))", {}, r"sqrt.* is -1 at i = 2"),
        ("minimize sum(i, (u[i] - c[i])^2) + max(j, u[j] for j > 2)", {}, "over no entries"),
        ("param r: in (0, 1]\nminimize sum(i, r * u[i]^2)", {"r": 0}, r"r is 0, .* in \(0, 1\]"),
        ("data r[i]: in [0, 0.1]\nminimize sum(i, (u[i] - r[i])^2)", {"r": [0.1, 0.2]}, "row 1"),
    ],
)
def test_data_that_leaves_something_undefined_is_named(lines, data, message):
    with pytest.raises(svmsym.DataError, match=message):
        svmsym.solve(parsed(lines), c=[1, 0], **data)


def test_a_condition_shuts_out_what_has_no_value():
    stated = parsed("data s[i]: sign\nminimize sum(i, u[i]^2 + (log(c[i]) * u[i] for s[i] > 0))")
    assert svmsym.solve(stated, c=[np.e, -1], s=[1, -1])["u"] == pytest.approx([-0.5, 0])


def test_psd_data_is_checked():
    stated, data = problem("portfolios"), DATA["portfolios"]
    bent, lopsided = data["S"].copy(), data["S"].copy()
    bent[1] -= 1e-6 * np.eye(4)
    lopsided[0, 1, 2] += 1e-3
    for S, message in ((bent, r"S\[1\] .* eigenvalue -1e-06"), (lopsided, "row 1, column 2")):
        with pytest.raises(svmsym.DataError, match=message):
            svmsym.solve(stated, **data | {"S": S})
        with pytest.raises(ValueError, match="S must be symmetric and positive semidefinite"):
            module_of(stated).solve(**data | {"S": S})
    lopsided[0, 1, 2] = np.nextafter(data["S"][0, 1, 2], 9)
    assert svmsym.solve(stated, **data | {"S": lopsided}).verified


def test_psd_data_is_no_kernel_to_the_user():
    data = DATA["laplacian"] | {"L": sparse.csr_array(DATA["laplacian"]["L"])}
    solution = svmsym.solve("laplacian", **data)
    assert solution.objective == pytest.approx(optimum("laplacian"))
    assert solution.kernel == svmsym.Linear() and solution.verify()["duality gap"].tolerance == 1e-9
    assert svmsym.verify("laplacian", candidate=dict(solution), **data).ok
