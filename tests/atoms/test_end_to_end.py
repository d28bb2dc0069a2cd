"""An atom in the table works everywhere: `min`, and two that only these tests know."""

import pickle
import re
import types
from dataclasses import replace
from pathlib import Path

import cvxpy as cp
import pytest
import sympy

import svmsym
from svmsym import Problem, ProblemError
from svmsym.atoms import ATOMS
from svmsym.atoms.atom import Piece
from tests.atoms.throwaway import THROWAWAY
from tests.support import cvxpy_oracle
from tests.support.problems import data_for

HEADER = """\
index i in 1..n
data x[i]: vector
data y[i]: sign
data r[i]: real
data s[i]: nonnegative
param C: positive = 2
variable w: vector
variable b
"""
SCORE = "y[i] * (dot(w, x[i]) + b)"
LINEAR = "\ndecision dot(w, x) + b"
STATEMENTS = {
    "hinge": f"minimize norm(w)^2 / 2 - C * sum(i, min(0, {SCORE} - 1))" + LINEAR,
    "squared": f"minimize norm(w)^2 + sum(i, min({SCORE} - 1, 0)^2)" + LINEAR,
    "maximised": f"maximize sum(i, min(1, {SCORE}, min(2 * {SCORE}, 1 - abs(b)))) - norm(w)^2"
    + LINEAR,
    "constraint": "variable xi[i]\nminimize norm(w)^2 + sum(i, xi[i])\n"
    f"alpha[i]: min({SCORE} - 1, 0) >= -xi[i]" + LINEAR,
    "in max": f"minimize norm(w)^2 + sum(i, max(-min({SCORE}, 2), abs(min(0, b)) - 1))" + LINEAR,
    "of data": f"minimize norm(w)^2 + sum(i, min(1, s[i]) * max(min(r[i], 0), 1 - {SCORE}))"
    "\ndecision min(dot(w, x) + b, 1)",
    "as a name": "param min: positive = 1\n"
    f"minimize norm(w)^2 - sum(i, min(min, {SCORE}))" + LINEAR,
    "throwaway": "minimize norm(w)^2 - sum(i, (1 + cube(s[i])) * tent(dot(w, x[i]) + b - r[i]))"
    f" + sum(i, tent(r[i]) * b / 9 - tent(max(0, -{SCORE})))\ndecision tent(dot(w, x) + b)",
}


@pytest.fixture(autouse=True)
def table(monkeypatch):
    for atom in THROWAWAY:
        monkeypatch.setitem(ATOMS, atom.name, atom)

    def tent(a):  # CVXPY cannot see that it falls where a ≥ 0
        return 1 - a / 2 if a.is_nonneg() else cp.minimum(1 + 3 * a, 1 - a / 2)

    monkeypatch.setitem(cvxpy_oracle.ATOMS, "tent", (lambda a: min(1 + 3 * a, 1 - a / 2), tent))
    monkeypatch.setitem(cvxpy_oracle.ATOMS, "cube", (lambda a: a**3, None))


@pytest.mark.parametrize("name", STATEMENTS)
def test_it_derives_solves_verifies_certifies_and_is_stored(name, tmp_path):
    problem = Problem.parse(HEADER + STATEMENTS[name])
    data = data_for(problem, n=10)
    derivation, solution = svmsym.derive(problem), svmsym.solve(problem, **data)
    optimum = pytest.approx(cvxpy_oracle.solve_primal(problem, data)[1], rel=1e-7)
    assert derivation.check().ok and solution.verify().ok
    assert solution.objective == optimum
    assert derivation.functions().dual_objective(solution, **data) == optimum

    best = {variable.name: solution[variable.name] for variable in problem.variables}
    assert svmsym.verify(problem, candidate=best, **data).ok
    assert not svmsym.verify(problem, candidate=best | {"w": 1.01 * best["w"]}, **data).ok
    solution.certify().save(tmp_path / "proof.json")
    assert svmsym.Certificate.load(tmp_path / "proof.json").check(**data).ok

    module, scores = types.ModuleType("generated"), solution.decision_function(data["X"])
    exec(derivation.python(), module.__dict__)
    found = module.solve(**data)
    assert found["objective"] == optimum
    found["b"] = best["b"]  # which need not be unique
    assert module.decision_function(found, data["X"]) == pytest.approx(scores, abs=1e-4)

    solution.save(tmp_path / "solution.json")
    for copy in (svmsym.load(tmp_path / "solution.json"), pickle.loads(pickle.dumps(solution))):
        assert copy.problem == problem and copy.verify(**data).ok
        assert copy.decision_function(data["X"]) == pytest.approx(scores)

    word, tex = ("tent", r"\mathrm{tent}") if name == "throwaway" else ("min", r"\min")
    assert f"{word}(" in derivation.text()
    for document in (derivation.latex(), derivation.markdown()):
        assert re.search(re.escape(tex) + r"\s*(\\[bB]igg?l)?\(", document)


def test_min_gives_the_hinges_answer_under_a_kernel():
    problem, kernel = Problem.parse(HEADER + STATEMENTS["hinge"]), svmsym.RBF(gamma=0.5)
    data = data_for(problem)
    ours = svmsym.solve(problem, **data, kernel=kernel)
    usual = svmsym.solve("soft-margin", data["X"], data["y"], C=2, kernel=kernel)
    assert ours.objective == pytest.approx(usual.objective, rel=1e-9)
    assert ours.decision_function(data["X"]) == pytest.approx(usual.decision_function(data["X"]))


def test_an_atom_of_kernel_values_is_certified_in_balls():
    weight = "min(1, dot(x[i], x[j]) + 0.5, abs(dot(x[i], x[j]) - 0.25) + 0.4)"
    text = f"index j in 1..n\nminimize norm(w)^2 + sum(i, j, {weight} * b) / 99"
    problem = Problem.parse(HEADER + text + f" + b^2 + sum(i, max(0, 1 - {SCORE}))")
    solution = svmsym.solve(problem, **data_for(problem, n=6), kernel=svmsym.RBF(gamma=0.5))
    certificate = solution.certify()
    assert certificate.check().ok
    assert float(certificate.bounds[0]) == pytest.approx(solution.objective, rel=1e-8)


def test_min_gives_the_hinges_three_cases_and_its_offset():
    text = svmsym.derive(Problem.parse(HEADER + STATEMENTS["hinge"])).text()
    assert re.findall(r"(\S.*?) +⇒ +yᵢ f\(xᵢ\) (.) 1", text) == [
        ("αᵢ = 0", "≥"),
        ("0 < αᵢ < C", "="),
        ("αᵢ = C", "≤"),
    ]
    assert "b = yᵢ − ⟨w, xᵢ⟩" in text


def test_pieces_that_are_not_the_atoms_withhold_the_dual(monkeypatch):
    wrong = replace(ATOMS["tent"], pieces=lambda _: [Piece((3,), 1), Piece((-1,), 1)])
    monkeypatch.setitem(ATOMS, "tent", wrong)
    with pytest.raises(ProblemError, match=r"withheld \(lifting"):
        svmsym.derive(Problem.parse("variable b\nminimize b^2 - tent(b)"))


def test_min_is_exported_to_sympy():
    derivation = svmsym.derive(Problem.parse("param c\nvariable b\nminimize b^2 + min(c, 1) * b"))
    assert derivation.dual.objective == -(sympy.Min(sympy.Symbol("c"), 1) ** 2) / 4


def test_a_variable_may_be_called_min():
    problem = Problem.parse("variable min\nmaximize min(min, 3 - 2 * min)")
    assert svmsym.solve(problem)["min"] == pytest.approx(1)


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ("minimize min(b, 1)", "pushed downwards"),
        ("minimize b^2\nu: min(b, 1) <= 0", "pushed downwards"),
        ("minimize b^2\nu: min(b, 1) == 0", "not affine"),
        ("maximize min(abs(b), 1)", "pushed upwards"),
        ("minimize max(min(b, 1), 0)", "pushed downwards"),
        ("minimize min(b, 1)^2", "known sign"),
        ("minimize min(1, abs(b))^2", "pushed downwards"),
        ("minimize abs(min(b, 1))", "known sign"),
        ("maximize sum(i, r[i] * min(b, 1))", "known sign"),
        ("maximize min(b)", "two arguments or more"),
        ("maximize min(w, 1)", "must be a scalar"),
        ("minimize tent(b)", "pushed downwards"),
        ("maximize tent(abs(b) - 1)", "known sign"),
        ("maximize cube(b)", "pushed upwards"),
        ("minimize cube(-abs(b))", "never positive"),
        ("minimize square(b)", "not a function"),
    ],
)
def test_the_rules_of_curvature_refuse(statement, words):
    with pytest.raises(ProblemError, match=words):
        Problem.parse(HEADER + statement)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
def test_a_released_pickles_trees_open_as_the_parser_makes_them():
    path = Path(__file__).parents[1] / "released" / "2e01b55" / "svr-nested.pickle"
    assert all(name in path.read_bytes() for name in (b"Max", b"Abs", b"Power"))
    problem = pickle.loads(path.read_bytes()).solution_.problem
    assert problem == Problem.parse(problem.text)
