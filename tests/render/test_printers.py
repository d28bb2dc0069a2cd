"""The typesetter means what the tree means, and the printers keep text as text."""

import re
from fractions import Fraction

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from svmsym.atoms import LOG, SQRT
from svmsym.checks.inexact import rounded
from svmsym.checks.interpreter import evaluate
from svmsym.problem import tree as t
from svmsym.problem.model import Declaration
from svmsym.render.document import Document, Figure, Link, phrase, say, table
from svmsym.render.latex import to_latex
from svmsym.render.markdown import to_markdown
from svmsym.render.maths import raw
from svmsym.render.saving import save
from svmsym.render.text import to_text
from svmsym.render.typesetting import Typesetter
from tests.render.printed import document
from tests.support.problems import PROBLEMS

INDEX = t.Letter("i", "n")
VALUES = {"a": {(): Fraction(3, 7)}, "x": {(0,): Fraction(5), (1,): Fraction(-2)}, "n": {(): 2}}
NUMBERS = [2, 3, -4, Fraction(1, 2), Fraction(1, 3), Fraction(7, 10), 10**12, Fraction(25, 10**11)]
AFTER_THE_FIRST = (t.Comparison(INDEX, ">", t.Fixed("", 1)),)
FORMS = [
    *(lambda a, b, kind=kind: kind((a, b)) for kind in (t.Add, t.Mul, t.Mul)),
    *(lambda a, b, f=f: t.call(f, (a, b)) for f in ("max", "square_over", "relative_entropy")),
    *(lambda a, _, f=f: t.call(f, [a]) for f in ("abs", "log", "sqrt", "entropy", "reciprocal")),
    *(lambda a, _, exponent=exponent: t.power(a, exponent) for exponent in (2, 3, -1)),
    t.Div,
    lambda a, _: t.Neg(a),
    lambda a, _: t.Sum(INDEX, a),
    lambda a, _: t.reduction("max", [INDEX], a),
    lambda a, _: t.when(AFTER_THE_FIRST, a),
]
trees = st.recursive(
    st.sampled_from([t.Ref("a"), t.Ref("x", (INDEX,)), *map(t.Number, map(Fraction, NUMBERS))]),
    lambda inner: st.tuples(st.sampled_from(FORMS), inner, inner).map(lambda s: s[0](*s[1:])),
    max_leaves=7,
)
SIGNS = {
    r"\sum_{i=1}^{n}": "S",
    r"\sum_{i=2}^{n}": "T",
    r"\max_{i}": "M",
    r"\lbrack i > 1 \rbrack": "I",
}


def logarithm(value):
    """Of the magnitude, as the interpreter takes it. At 0 it is only ever multiplied by 0."""
    return rounded(LOG, [abs(value) or 1])


def read(tex, i):
    """The value of LaTeX, as a mathematician reads it: a sum or a log takes the next product."""
    tex = re.sub(r"\\[bB]igg?[lr]|\\,", "", tex)
    for sign, token in SIGNS.items():
        tex = tex.replace(sign, token)
    tokens = [*re.findall(r"x_\{i\}|\\[a-z]+|[\d.]+|\S", tex), "end"]
    closers = {"(": ")", "{": "}", r"\lvert": r"\rvert"}

    def total(at, i):
        value, at = (0, at) if tokens[at] == "-" else product(at, i)
        while tokens[at] in "+-":
            term, after = product(at + 1, i)
            value, at = value + (term if tokens[at] == "+" else -term), after
        return value, at

    def product(at, i):
        value = 1
        while tokens[at] not in ("+", "-", ",", "end", *closers.values()):
            if (sign := tokens[at]) in ("S", "T", "M"):
                (first, _), (second, at) = product(at + 1, 0), product(at + 1, 1)
                return value * {"S": first + second, "T": second, "M": max(first, second)}[sign], at
            if sign == r"\log" and tokens[at + 1] != "(":
                inside, at = product(at + 1, i)
                return value * logarithm(inside), at
            divide = tokens[at] == "/"
            factor, at = atom(at + (tokens[at] in (r"\cdot", "/")), i)
            if tokens[at] == "^":
                exponent, at = atom(at + 1, i)
                factor = rounded(SQRT, [abs(factor)]) if exponent == 0.5 else factor**exponent
            value *= 1 / factor if divide else factor
        return value, at

    def atom(at, i):
        token = tokens[at]
        if token in closers:
            value, at = total(at + 1, i)
            assert tokens[at] == closers[token]
            return (abs(value) if token == r"\lvert" else value), at + 1
        if token == r"\frac":
            above, at = atom(at + 1, i)
            below, at = atom(at, i)
            return above / below, at
        if token in (r"\log", r"\sqrt"):
            inside, at = atom(at + 1, i)
            return logarithm(inside) if token == r"\log" else rounded(SQRT, [abs(inside)]), at
        if token == "I":
            return Fraction(i), at + 1
        if token == r"\max":
            first, at = total(at + 2, i)
            second, at = total(at + 1, i)
            return max(first, second), at + 1
        named = {"a": VALUES["a"][()], "x_{i}": VALUES["x"][i,]}
        return named.get(token) or Fraction(token), at + 1

    return total(0, i)[0]


@settings(max_examples=250)
@given(trees)
def test_the_latex_means_what_the_tree_means(tree):
    tex = Typesetter({name: Declaration(name, "data") for name in VALUES})(tree).tex
    try:
        value, printed = evaluate(tree, VALUES, {INDEX: 0}), read(tex, 0)
    except ZeroDivisionError:
        assume(False)
    assert printed == value, tex


def test_that_reader_sees_a_lost_bracket():
    assert read(r"\biggl(\sum_{i=1}^{n} a\biggr) x_{i}", 0) != read(r"\sum_{i=1}^{n} a x_{i}", 0)


@pytest.mark.parametrize("name", PROBLEMS)
def test_markdown_leaves_the_maths_alone(name):
    """GitHub parses Markdown first, so each formula must come through that as plain text."""
    source = to_markdown(document(name))
    tokens = MarkdownIt().parse(source)
    assert {token.tag for token in tokens} == {"h1", "h2", "p", ""}
    parts = [child for token in tokens for child in token.children or ()]
    assert {part.type for part in parts} == {"text", "softbreak"}
    after = "".join(part.content if part.type == "text" else "\n" for part in parts)
    formulas = re.compile(r"\$\$[^$]+\$\$|\$[^$]+\$")
    assert formulas.findall(after) == formulas.findall(source)
    assert not re.search(r"[<>]", source)


HOSTILE = r"50% of $x$ & <b>a_b_</b> *c* [d](e) `f` | \input{g} #1 ~^"


def test_a_title_stays_text_in_markdown():
    source = to_markdown(Document(HOSTILE, (say("{text}", text="- " + HOSTILE),)))
    tokens = MarkdownIt().parse(source)
    assert [token.tag for token in tokens if token.nesting == 1] == ["h1", "p"]
    parts = [part for part in tokens[1].children if part.content not in ("<span>", "</span>")]
    assert {part.type for part in parts} == {"text"}
    assert "".join(part.content for part in parts) == HOSTILE


def test_a_title_stays_text_in_latex_and_in_a_terminal():
    latex = to_latex(Document(HOSTILE + " ν–é 支\x1b", ()))
    assert latex.isascii() and r"\input" not in latex and "$" not in latex
    assert r"\ensuremath{\nu}{--}\'{e} {[U+652F]}" in latex
    assert "\x1b" not in to_text(Document("a\x1b[2J", ()))


def test_tables_links_and_figures_in_every_format(tmp_path):
    blocks = (
        table(("a|b", raw(r"\alpha", "α")), [(Link("c", "d e.md"), "1")]),
        Figure("plot.png", phrase("The {a}", a=raw(r"\xi", "ξ")), png=b"picture"),
    )
    for suffix in (".md", ".tex", ".txt"):
        save(Document("T", blocks), tmp_path / f"page{suffix}")
    markdown, latex, text = (
        (tmp_path / f"page.{suffix}").read_text("utf-8") for suffix in ("md", "tex", "txt")
    )
    assert "| a\\|b | $\\alpha$ |\n| --- | --- |\n| [c](d%20e.md) | 1 |" in markdown
    assert "![The ξ](plot.png)" in markdown and "Figure (plot.png): The ξ" in text
    assert r"\usepackage{amsmath,amssymb,booktabs,graphicx}" in latex
    assert (tmp_path / "plot.png").read_bytes() == b"picture"
