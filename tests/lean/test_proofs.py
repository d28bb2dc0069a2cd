"""Lean accepts the true duals and rejects false ones. `make proofs` takes every problem."""

import re
from dataclasses import replace

import pytest

import svmsym
from svmsym.codegen.lean.document import lean_file
from svmsym.problem import tree as t
from svmsym.symbolic.engine import derived
from tests.lean.running import EXHAUSTIVE, STANDARD, axioms, file_of, run, statements, theorems
from tests.lean.running import together as one_file
from tests.support.problems import EVERY

HOSTILE = """problem -/ theorem /- \\ "ends" «here»
index fun, at in 1..end
data Type[fun]: positive
param lambda: positive = 2
variable exp[fun]
variable Proof
variable this
minimize lambda * sum(at, (exp[at] - Type[at])^2) + Proof^2 + this^2
subject to
  by[fun]: exp[fun] <= Proof
"""
# Lifting names the argument e = b, and a proof must replace e and not b.
ALIAS = "variable b\nminimize (b - 3)^2\nalpha: log(1 + exp(b)) <= 2"
SPREAD = ["svdd", "max-margin", "water-filling"]
FAULTS = {  # in the soft margin's dual, with the theorem that each makes false
    "sign": ("α i) - 1 / 2", "α i) + 1 / 2", "weak_duality"),
    "too_high": ("α i) - 1 / 2", "α i) - 1 / 3", "weak_duality"),
    "too_low": ("α i) - 1 / 2", "α i) - 2 / 3", "no_gap"),
    "dropped": (
        "constraint₁ : (∑ i ∈ 1‥n, α i * y i) = 0",
        "constraint₁ : y 1 = y 1",
        "weak_duality",
    ),
    "too_loose": ("α i ≤ C", "α i ≤ 2 * C", "weak_duality"),
    "too_tight": ("α i ≤ C", "α i ≤ C / 2", "no_gap"),
}


@pytest.mark.parametrize("name", EVERY if EXHAUSTIVE else ["soft-margin"])
def test_lean_accepts_the_file_as_it_is_written(lean, name):
    text = file_of(name)
    assert not re.search(r"\b(sorry|axiom|native_decide|import)\b", text)
    status, output = run(lean, text)
    assert status == 0 and "warning" not in output, output[:2000]
    found = axioms(output)
    assert found.keys() == {"weak_duality", "no_gap"} and all(a <= STANDARD for a in found.values())


@pytest.fixture(scope="module")
def verdicts(lean):
    files = {name.replace("-", "_"): file_of(name) for name in SPREAD}
    files["hostile"] = svmsym.derive(svmsym.Problem.parse(HOSTILE)).lean()
    files["alias"] = svmsym.derive(svmsym.Problem.parse(ALIAS)).lean()
    assert ": e = b\n" in statements(files["alias"])
    for fault, (old, new, _) in FAULTS.items():
        assert statements(file_of("soft-margin")).count(old) == 1
        files[fault] = file_of("soft-margin").replace(old, new, 1)
    parts = {name: statements(text) + theorems(text) for name, text in files.items()}
    return axioms(run(lean, one_file(parts))[1])


def test_lean_accepts_a_spread_and_rejects_each_planted_fault(verdicts):
    for name in (*SPREAD, "hostile", "alias"):
        for theorem in ("weak_duality", "no_gap"):
            assert verdicts[f"{name.replace('-', '_')}.{theorem}"] <= STANDARD
    for fault, (_, _, theorem) in FAULTS.items():
        assert "sorryAx" in verdicts[f"{fault}.{theorem}"]


def test_no_file_is_written_for_a_false_dual():
    record = derived(EVERY["soft-margin"]).record
    dual, (balance, sign, bound) = record.dual, record.dual.conditions
    for wrong in (
        replace(dual, objective=t.add([dual.objective, t.ONE])),
        replace(dual, objective=t.subtract(dual.objective, t.ONE)),
        replace(dual, conditions=(sign, bound)),
        replace(
            dual, conditions=(balance, sign, replace(bound, right=t.Add((bound.right, t.ONE))))
        ),
        replace(dual, conditions=(balance, sign, bound, replace(bound, right=t.ONE))),
    ):
        with pytest.raises(svmsym.ProblemError, match="no Lean file is written"):
            lean_file(replace(record, dual=wrong))


@pytest.mark.parametrize("name", ["logistic", "robust-svm", "markowitz", "isotonic"])
def test_analysis_is_assumed_only_where_it_is_needed(name):
    stated = statements(file_of(name))
    assert ("SquareRoot sqrt →" in stated) == (name == "robust-svm")
    assert ("Exponential exp log →" in stated) == (name == "logistic")


def test_a_title_stays_in_its_comment():
    text = svmsym.derive(svmsym.Problem.parse(HOSTILE)).lean()
    [line] = (line for line in text.splitlines() if "«here»" in line)
    assert line.startswith("-- ")


def test_saving(tmp_path):
    derivation = svmsym.derive("soft-margin")
    derivation.save(tmp_path / "x.lean")
    assert (tmp_path / "x.lean").read_text("utf-8") == derivation.lean() == file_of("soft-margin")
    with pytest.raises(svmsym.DataError, match="'inner' does not apply"):
        derivation.save(tmp_path / "y.lean", inner="dot")
    endless = svmsym.derive(svmsym.Problem.parse("variable a\nminimize a"), partial=True)
    with pytest.raises(svmsym.ProblemError, match="no finite optimum"):
        endless.save(tmp_path / "y.lean")
    assert not (tmp_path / "y.lean").exists()
