"""No walker guesses at a node that it does not know."""

from dataclasses import dataclass, replace

import pytest

import svmsym
from svmsym.checks.interpreter import evaluate
from svmsym.codegen.python_arrays import ArrayPrinter
from svmsym.numeric.emission import Emitted
from svmsym.problem import tree as t
from svmsym.problem.lifting import lift
from svmsym.problem.primal import space_of
from svmsym.problem.ranges import range_of
from svmsym.problem.unparse import unparse
from svmsym.render.typesetting import Typesetter
from svmsym.symbolic.algebra import Poly
from svmsym.symbolic.canonical import expand
from svmsym.symbolic.export import to_sympy
from svmsym.symbolic.factoring import name_letters
from svmsym.symbolic.reading import degree
from svmsym.symbolic.rewriting import replaced

PROBLEM = svmsym.Problem.parse("param c\nvariable b\nminimize b^2")
SCOPE, B = PROBLEM.declarations, t.Ref("b")


@dataclass(frozen=True)
class Stranger(t.Node):
    operand: t.Node


WALKERS = {
    "walk": lambda node: list(t.walk(node)),
    "free_letters": t.free_letters,
    "reindex": lambda node: t.reindex(node, {}),
    "space_of": lambda node: space_of(node, SCOPE),
    "unparse": unparse,
    "range_of": lambda node: range_of(node, SCOPE),
    "lift": lambda node: lift(replace(PROBLEM, objective=node)),
    "lift a square": lambda node: lift(replace(PROBLEM, objective=t.power(node, 2))),
    "interpreter": lambda node: evaluate(node, {"b": {(): 1}}, {}),
    "expand": lambda node: expand(node, SCOPE),
    "name_letters": lambda node: name_letters(node, SCOPE),
    "replaced": lambda node: replaced(node, {}),
    "to_sympy": lambda node: to_sympy(node, SCOPE),
    "emission": lambda node: Emitted(Poly.of(SCOPE, node)),
    "typesetter": Typesetter(SCOPE),
    "python": lambda node: ArrayPrinter(SCOPE, str, "np", None, None).table(node, ()),
}


@pytest.mark.parametrize("name", WALKERS)
def test_a_walker_raises_on_a_strange_node(name):
    node = t.Add((B, Stranger(B)))
    with pytest.raises(TypeError, match="Stranger"):
        WALKERS[name](node)


@pytest.mark.parametrize(
    "name",
    [
        name
        for name in WALKERS
        if name not in ("walk", "free_letters", "reindex", "space_of", "name_letters", "replaced")
    ],
)
def test_a_walker_that_gives_meaning_raises_though_the_operands_are_known(name, monkeypatch):
    monkeypatch.setitem(t._OPERANDS, Stranger, ("operand",))
    with pytest.raises(TypeError, match="Stranger"):
        WALKERS[name](t.Add((B, Stranger(B))))


@pytest.mark.parametrize("node", [t.call("abs", [B]), t.Div(t.ONE, t.Add((B, t.ONE)))], ids=unparse)
def test_the_calculus_does_not_take_a_hidden_name_for_a_constant(node):
    poly = expand(node, SCOPE)
    assert all(degree(monomial, "b") > 2 for monomial, _ in poly)
    with pytest.raises(TypeError):
        poly.derivative(B)
    assert "b" not in poly.substitute("b", (), expand(t.Ref("c"), SCOPE)).names()
