"""Nothing that an atom declares is trusted: each claim is tested against its value."""

import itertools
import re
from dataclasses import replace
from fractions import Fraction
from functools import reduce
from pathlib import Path

import numpy as np
import pytest
import sympy
from scipy.optimize import minimize

import svmsym
from svmsym import Problem, ProblemError
from svmsym.atoms import ATOMS
from svmsym.atoms.atom import CONCAVE, CONVEX, FALLING, RISING, Argument, Piece
from svmsym.atoms.intervals import NONNEGATIVE, POSITIVE, REALS, Range
from svmsym.checks.functions import false_claims
from svmsym.checks.interpreter import Vector, evaluate
from svmsym.problem import formulas
from svmsym.problem import tree as t
from tests.atoms.throwaway import THROWAWAY

EVERY = [*ATOMS.values(), *THROWAWAY]
CURVED = [atom for atom in ATOMS.values() if atom.conjugate]
USES = {  # an objective that holds the atom, beside a^2 + b^2
    "entropy": "a * log(a)",
    "exp": "exp(a)",
    "length": "sqrt(a^2 + b^2)",
    "log": "-log(a)",
    "log_sum_exp": "log(exp(a) + exp(b))",
    "reciprocal": "1 / a",
    "relative_entropy": "a * log(a / b)",
    "softplus": "log(1 + exp(a))",
    "sqrt": "-sqrt(a)",
    "square": "a\nu: b^2 <= a",
    "square_over": "a^2 / b",
}


@pytest.mark.parametrize("atom", EVERY, ids=repr)
def test_every_claim_of_an_atom_holds(atom):
    assert not false_claims(atom)


@pytest.mark.parametrize("atom", [atom for atom in EVERY if not atom.exponent], ids=repr)
def test_its_python_and_its_sympy_give_its_value(atom):
    count = 3 if atom.variadic else len(atom.arguments)
    for point in itertools.product((-1.5, 0.0, 0.25, 2.0), repeat=count):
        if np.isfinite(wanted := atom.value(*point)):
            texts = [f"({a})" for a in point]
            joined = reduce(lambda a, b: atom.python.format(a, b, np="np"), texts)
            code = joined if count > 1 else atom.python.format(*texts, np="np")
            assert eval(code) == pytest.approx(wanted)
            assert atom.spelling or atom.sympy(sympy, *point) == pytest.approx(wanted)


def faults(atom):
    """A factor and a sign in each formula, and each domain too wide, too narrow and reversed."""
    for wrong in ("2 * ({}) + c", "-({}) - u / 9", "{} + 1 / 1000"):
        yield {"conjugate": wrong.format(atom.conjugate)}
    for field in ("derivative", "maximiser"):
        own = getattr(atom, field)
        for k, wrong in itertools.product(range(len(own)), ("2 * ({})", "-({})")):
            yield {field: (*own[:k], wrong.format(own[k]), *own[k + 1 :])}
    own = atom.conjugate_domain
    yield {"conjugate_domain": (*own, "u >= 1")}
    for k, condition in enumerate(own):
        turned = condition.translate(str.maketrans("<>", "><")).replace("==", ">=")
        wider = re.sub(r"(<=|==)(.*)", r"<= \2 + 1", condition).replace(">=", "+ 1 >=")
        for wrong in ((), (turned,), (wider,)):
            yield {"conjugate_domain": (*own[:k], *wrong, *own[k + 1 :])}
    for k, argument in enumerate(atom.arguments):
        domain = REALS if argument.domain.sign else NONNEGATIVE
        turned = FALLING if argument.monotonicity != FALLING else RISING
        for wrong in (argument._replace(domain=domain), argument._replace(monotonicity=turned)):
            yield {"arguments": (*atom.arguments[:k], wrong, *atom.arguments[k + 1 :])}
    yield {"curvature": -atom.curvature}


@pytest.mark.parametrize("atom", CURVED, ids=repr)
def test_each_planted_fault_is_caught(atom):
    assert [wrong for wrong in faults(atom) if not false_claims(replace(atom, **wrong))] == []


@pytest.mark.parametrize("atom", CURVED, ids=repr)
def test_a_planted_fault_withholds_the_dual(atom, monkeypatch):
    text = f"variable a\nvariable b\nminimize a^2 + b^2 + {USES[atom.name]}"
    assert svmsym.derive(Problem.parse(text)).check().ok
    monkeypatch.setitem(ATOMS, atom.name, replace(atom, conjugate=atom.conjugate + " + c / 9"))
    with pytest.raises(ProblemError, match=rf"withheld \(the function {atom.name}.*conjugate"):
        svmsym.derive(Problem.parse(text + " # with a fault"))


@pytest.mark.parametrize(
    ("name", "wrong", "claim"),
    [
        ("abs", {"curvature": CONCAVE}, "curvature"),
        ("min", {"curvature": CONVEX}, "curvature"),
        ("abs", {"arguments": (Argument(RISING),)}, "monotonicity"),
        ("abs", {"range": lambda a: POSITIVE}, "range"),
        ("abs", {"pieces": lambda _: [Piece((1,)), Piece((0,))]}, "pieces"),
        ("log", {"range": lambda a: Range(Fraction(0))}, "range"),
        ("exp", {"value": np.expm1}, "value"),
        ("softplus", {"spelling": "log(2 + exp(a))"}, "spelling"),
        ("square_over", {"with_constant": ("a ** 2 * b", "a ** 2 / b")}, "with_constant"),
    ],
)
def test_a_planted_fault_is_named(name, wrong, claim):
    assert claim in false_claims(replace(ATOMS[name], **wrong))


@pytest.mark.parametrize(("weight", "curvature"), [(1, 3), (9, 3), (9, 0)])
def test_the_least_value_of_a_norm_beside_a_square_is_what_a_search_finds(weight, curvature):
    slope = np.array([3, -4])
    numbers = (t.Number(Fraction(number)) for number in (weight, curvature))
    least = formulas.least(t.Norm(t.Ref("v")), next(numbers), [t.Ref("u")], next(numbers))

    def function(v):
        return weight * np.linalg.norm(v) + curvature * (v @ v) / 2 - slope @ v

    found = minimize(function, [1.0, 1.0], method="Nelder-Mead", tol=1e-12).fun
    stated = evaluate(least.value, {"u": {(): Vector(map(Fraction, slope.tolist()))}}, {})
    assert float(stated) == pytest.approx(found, abs=1e-8)


@pytest.mark.parametrize("atom", ATOMS.values(), ids=repr)
@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.longdouble])
def test_a_value_broadcasts_and_keeps_its_type(atom, dtype):
    numbers = [-1.5, 0.0, 1.25]
    row = np.array(numbers, dtype=dtype)
    arguments = (row, row[:, None]) if atom.variadic or len(atom.arguments) > 1 else (row,)
    found = atom.value(*arguments)
    assert found.dtype == dtype
    entries = itertools.product(numbers, repeat=len(arguments))
    wanted = [atom.value(*reversed(entry)) for entry in entries]
    assert found.astype(float).ravel().tolist() == pytest.approx(wanted, rel=1e-6)


def test_the_manual_shows_the_source_of_an_atom():
    root = Path(__file__).parents[2]
    blocks = re.findall(
        r"```py\n(.*?)```", (root / "docs/architecture.md").read_text("utf-8"), re.S
    )
    for block, name in zip(blocks, ("minimum", "__init__", "exponential"), strict=True):
        source = (root / f"svmsym/atoms/{name}.py").read_text("utf-8")
        assert re.sub(r"  #.*", "", block) in source
