"""The passage from γ_ref to λ‖θ‖², and the relation to the soft margin."""

from dataclasses import replace
from fractions import Fraction

import pytest
import sympy

import svmsym
from svmsym.examples import TWENTY_POINTS
from svmsym.margins import SoftMarginRelation, argument, margin_argument, soft_margin_relation
from svmsym.margins.checking import check_passage
from svmsym.margins.passage import NORM, REFERENCE, passage
from svmsym.problem import tree as t

n, weight = sympy.symbols("n lambda")
TWO = t.Number(Fraction(2))


def edited(name, old, new):
    text = svmsym.catalogue()[name].text
    assert old in text
    return svmsym.Problem.parse(text.replace(old, new))


def corruptions(node):
    """Each part in turn doubled, negated, or replaced by one of its own operands."""
    yield from (t.Mul((TWO, node)), t.Neg(node)) if node != t.ZERO else (t.ONE,)
    if isinstance(node, t.Add | t.Mul | t.Call | t.Div):
        yield from t.operands(node)
    for part in t.operands(node):
        for wrong in corruptions(part):
            yield t.map_operands(node, lambda p, part=part, wrong=wrong: wrong if p is part else p)


def test_the_steps_run_from_the_reference_margin_to_the_hinge_objective():
    found = margin_argument()
    i, reference = sympy.Symbol("i", integer=True), sympy.Symbol("gamma_ref")
    loss = sympy.Function("L")(sympy.IndexedBase("gamma")[i] / reference)
    assert found.steps[0].objective == sympy.Sum(loss, (i, 1, n)) / n + weight / reference**2
    # One point x = 2 with y = −1, at θ = 3, θ₀ = 1, has the loss 1 + 7.
    last = found.steps[-1].objective.subs({n: 1, "d": 1}).doit()
    x, y, theta = map(sympy.IndexedBase, ("x", "y", "theta"))
    at = {x[1, 1]: 2, y[1]: -1, theta[1]: 3, sympy.Symbol("theta_0"): 1}
    assert last.xreplace(at) == 8 + 9 * weight
    assert [row.ok for row in found.check()] == [True] * 6


@pytest.mark.parametrize("number", range(4))
def test_every_corruption_of_a_line_fails_that_line(number):
    sound = passage()
    line = sound.lines[number]
    # ‖−θ‖² and (−γ_ref)² are no faults.
    squares = (t.SquaredNorm(t.Neg(t.Ref("theta"))), t.power(t.Neg(REFERENCE), 2))
    faults = [f for f in corruptions(line.objective) if not any(p in squares for p in t.walk(f))]
    assert len(faults) > 25
    for fault in faults:
        lines = (*sound.lines[:number], replace(line, objective=fault), *sound.lines[number + 1 :])
        assert check_passage(replace(sound, lines=lines))[line.name].ok is False


@pytest.mark.parametrize(
    ("change", "row"),
    [
        ({"scale": REFERENCE}, "scale"),
        ({"scale": t.Div(TWO, REFERENCE)}, "scale"),
        ({"relation": SoftMarginRelation(1 / (n * weight), 2 * weight)}, "soft margin"),
        ({"relation": SoftMarginRelation(1 / (n * weight), weight)}, "soft margin"),
        ({"relation": SoftMarginRelation(1 / (2 * weight), 2 * weight)}, "soft margin"),
        ({"soft_margin": edited("soft-margin", ">= 1 -", ">= 2 -")}, "soft margin"),
        ({"soft_margin": edited("soft-margin", "xi[i] >= 0", "xi[i] >= -1")}, "soft margin"),
        ({"hard_margin": edited("hard-margin", ">= 1", ">= 2")}, "hard margin"),
        ({"hard_margin": edited("hard-margin", "^2 / 2", "^2")}, "hard margin"),
        ({"widest": t.Div(TWO, NORM)}, "hard margin"),
    ],
)
def test_a_wrong_scale_or_relation_fails(change, row, monkeypatch):
    wrong = replace(passage(), **change)
    assert [failure.name for failure in check_passage(wrong).failures] == [row]
    monkeypatch.setattr(argument, "passage", lambda: wrong)
    with pytest.raises(svmsym.SvmsymError, match="fails its own check"):
        margin_argument()


def test_the_relation_follows_the_texts():
    def relation(*problems):
        found = soft_margin_relation(*problems)
        return found.C, found.factor

    assert relation() == (1 / (2 * n * weight), 2 * weight)
    assert relation(edited("hinge", "1/n * ", "")) == (1 / (2 * weight), 2 * weight)
    assert relation(edited("hinge", "+ lambda", "+ lambda / 2")) == (1 / (n * weight), weight)
    doubled = edited("soft-margin", "+ C *", "+ 2 * C *")
    assert relation("hinge", doubled) == (1 / (4 * n * weight), 2 * weight)
    assert relation("hinge", edited("soft-margin", "xi", "slack")) == relation()


@pytest.mark.parametrize(
    "problems",
    [
        ("hinge", "squared-hinge"),
        ("hinge", "penalized-bias"),
        ("hinge", "hard-margin"),
        ("hinge", "l1-svm"),
        ("hinge-prior", "soft-margin"),
        ("soft-margin", "soft-margin"),
        ("hinge", edited("soft-margin", ">= 1 -", ">= 2 -")),
    ],
)
def test_unrelated_problems_are_refused(problems):
    with pytest.raises(svmsym.ProblemError, match="is not a multiple of"):
        soft_margin_relation(*problems)


def test_the_two_problems_have_one_minimiser():
    hinge = svmsym.solve("hinge", *TWENTY_POINTS, lambda_=0.1)
    soft = svmsym.solve("soft-margin", *TWENTY_POINTS, C=1 / (2 * 20 * 0.1))
    assert hinge["theta"] == pytest.approx(soft["theta"])
    assert hinge.objective == pytest.approx(2 * 0.1 * soft.objective)


def test_it_prints_in_every_form(tmp_path):
    found = margin_argument()
    assert "C = 1/(2nλ)" in str(found) and "λ* = 1/(2nC*)" in str(found)
    assert "minᵢ γᵢ = 1/‖θ‖" in str(found) and "minimise  ½‖θ‖²\n" in str(found)
    assert r"\frac{1}{2 n \lambda}" in found._repr_markdown_()
    found.save(tmp_path / "a.tex", standalone=False)
    assert (tmp_path / "a.tex").read_text() == found.latex(standalone=False) != found.latex()
