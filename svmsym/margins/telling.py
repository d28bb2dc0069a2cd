"""The margin argument told as a document, one function a section."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import sympy

from svmsym.margins import passage as p
from svmsym.problem import Declaration
from svmsym.problem import tree as t
from svmsym.render import maths as m
from svmsym.render.document import (
    Block,
    Document,
    Heading,
    Text,
    display,
    equation,
    picked,
    say,
    table,
)
from svmsym.render.maths import Math, raw
from svmsym.render.names import symbol
from svmsym.render.sections.context import Context
from svmsym.render.sections.primal import statement
from svmsym.render.typesetting import Typesetter, applied, bracketed, fraction
from svmsym.symbolic.engine import derived

TITLE = "From margins to the SVM objective"
_ZERO, _ABOVE, _BELOW, _AT_MOST = raw("0"), *(m.RELATIONS[sign] for sign in (">", "<", "<="))
_OWN = (
    Declaration(p.GAMMA.name, "param", (p.SAMPLE,)),
    *(Declaration(name, "param") for name in (p.REFERENCE.name, p.LOSS.name, "lambda", "J", "R")),
    *(Declaration(name, "param", kind="vector") for name in ("Theta", "Theta_prior")),
)


class _Typesetter(Typesetter):
    def shaped(self, node: t.Node | t.Letter) -> Math:
        if node == p.LOSS:
            return applied(self.entry(p.LOSS.name), self(t.Div(p.GAMMA, p.REFERENCE)))
        return super().shaped(t.Norm(p.THETA) if node == p.NORM else node)


class Telling(Context):
    """The soft margin's notation, with the argument's own letters."""

    def __init__(self, found: p.Passage, **spelling: Any) -> None:
        super().__init__(derived(found.soft_margin).record, extra=_OWN, **spelling)
        self.found = found
        self.scope[p.NORM.name] = found.scope[p.NORM.name]
        self.math = _Typesetter(**vars(self.math))
        self.J, self.weight, self.norm = self.entry("J"), self.entry("lambda"), self.math(p.NORM)
        self.line = bracketed(self.bare(["theta", "theta_0"]))
        self.inverse_norm = raw("1/") + self.norm

    def letter(self, name: str) -> Math:
        """C_star follows C, whatever that is called."""
        stem, *marks = name.split("_")
        return symbol("_".join([self.notation[stem], *marks]))


def document(found: p.Passage, sections: Sequence[str] | None = None, **spelling: Any) -> Document:
    c = Telling(found, **spelling)
    told = {
        "margins": margins,
        "widest-margin": widest_margin,
        "losses": losses,
        "objective": objective,
        "soft-margin": soft_margin,
        "regimes": regimes,
    }
    names = told if sections is None else picked(sections, told)
    return Document(TITLE, tuple(block for name in names for block in told[name](c)))


def margins(c: Telling) -> Iterator[Block]:
    yield Heading("Margins")
    yield say(
        "A point's margin is its distance from the boundary, counted as negative on the wrong side:"
    )
    yield display(c.math(p.GAMMA) + m.EQUALS + c.math(t.Div(p.SCORE, p.NORM)))
    yield say(
        "A data set's margin is the least of these. Multiplying {line} by a positive number "
        "multiplies both parts of the fraction by it, so it changes neither the boundary nor any "
        "margin.",
        line=c.line,
    )


def widest_margin(c: Telling) -> Iterator[Block]:
    hard, width = c.found.hard_margin, c.math(c.found.widest)
    least = t.reduction("min", [p.SAMPLE], p.SCORE)
    yield Heading("The widest margin")
    yield say(
        "Suppose that both labels occur, and that some hyperplane separates them. Among such "
        "hyperplanes, seek the one whose margin is widest. Since the scale of {line} changes no "
        "margin, choose it so that the nearest point scores exactly 1:",
        line=c.line,
    )
    margin = c.math(t.reduction("min", [p.SAMPLE], p.GAMMA)) + m.EQUALS + width
    yield display(c.math(least) + m.EQUALS + raw("1") + m.IMPLIES + margin)
    yield say(
        "To make {width} greatest is to make {norm} least, and so {objective}, which rises with "
        "it and is smooth. It is enough to ask for scores of at least 1: were they all greater, a "
        "smaller multiple of {line} would do better. That gives the hard-margin problem:",
        width=width,
        norm=c.norm,
        objective=c.math(hard.objective),
        line=c.line,
    )
    yield statement(c, hard)


def losses(c: Telling) -> Iterator[Block]:
    yield Heading("Losses")
    yield say(
        "The 0-1 loss is 0 where {right} and 1 elsewhere, so a point on the boundary is an error. "
        "It is not convex, and it cannot tell a narrow margin from a wide one. So choose a "
        "reference margin {reference}, and charge each point for the share by which it falls "
        "short. This is the hinge loss:",
        right=c.math(p.GAMMA) + _ABOVE + _ZERO,
        reference=c.math(p.REFERENCE) + _ABOVE + _ZERO,
    )
    yield display(c.math(p.LOSS) + m.EQUALS + c.math(p.hinge_of(t.Div(p.GAMMA, p.REFERENCE))))
    yield say(
        "It is never negative, and it is at least 1 where {wrong}. So it is never below the 0-1 "
        "loss, and its mean is an upper bound on the share of errors.",
        wrong=c.math(p.GAMMA) + _AT_MOST + _ZERO,
    )


def objective(c: Telling) -> Iterator[Block]:
    *before, last = c.found.lines
    yield Heading("The objective")
    yield say(
        "A regularised objective is the mean loss plus {weight} times a regulariser {R}, where "
        "{sign}. A tiny reference margin would be too easy to meet, so take {choice}. Then write "
        "out the loss, and the margin:",
        weight=c.weight,
        R=c.letter("R"),
        sign=c.weight + m.RELATIONS[">="] + _ZERO,
        choice=c.letter("R") + m.EQUALS + raw("1/") + c.math(t.power(p.REFERENCE, 2)),
    )
    yield equation(c.J, *(c.math(line.objective) for line in before))
    yield say(
        "The scale of {line} changes nothing here, so it is free to stand for the reference "
        "margin. Choose it so that",
        line=c.line,
    )
    yield display(c.norm + m.EQUALS + c.math(c.found.scale))
    yield say(
        "Then {product}, and the reference margin drops out:",
        product=c.math(t.Mul((p.NORM, p.REFERENCE))) + m.EQUALS + raw("1"),
    )
    yield equation(c.J, c.math(last.objective), boxed=True)
    yield say(
        "So the usual regulariser {usual} asks for a wide margin. It draws the weights towards 0. "
        "To draw all the parameters {all} towards a prior guess, take {prior} in its place.",
        usual=c.math(t.SquaredNorm(p.THETA)),
        all=c.entry("Theta") + m.EQUALS + c.line,
        prior=c.math(t.SquaredNorm(t.subtract(t.Ref("Theta"), t.Ref("Theta_prior")))),
    )


def soft_margin(c: Telling) -> Iterator[Block]:
    relation = c.found.relation
    yield Heading("It is the soft-margin problem")
    yield say(
        "A maximum is the least number that is at or above each of its arguments. So give each "
        "point a slack {slack} in place of its loss, and divide {J} by {factor}. For {positive}, "
        "that leaves",
        slack=c.entry("xi"),
        J=c.J,
        factor=_formula(c, relation.factor),
        positive=c.weight + _ABOVE + _ZERO,
    )
    yield statement(c, c.found.soft_margin)
    yield say("The two objectives agree, term by term, for")
    yield equation(c.letter("C"), _formula(c, relation.C), boxed=True)
    yield say(
        "The two problems have the same minimisers, and {J} is {factor} times this objective.",
        J=c.J,
        factor=_formula(c, relation.factor),
    )


def regimes(c: Telling) -> Iterator[Block]:
    C, weight = sympy.symbols("C lambda")
    [limit] = sympy.solve(C - c.found.relation.C, weight)
    yield Heading("The three regimes")
    yield say(
        "Suppose that some hyperplane separates the data. The hard-margin solution meets the soft "
        "margin's KKT conditions exactly when its multipliers can all be kept at or below {C}. Let "
        "{least} be its largest multiplier. Where the multipliers are not unique, take the least "
        "such maximum, which is a linear programme. Then the threshold is",
        C=c.letter("C"),
        least=c.letter("C_star"),
    )
    yield equation(
        c.letter("lambda_star"), _formula(c, limit.subs(C, sympy.Symbol("C_star"))), boxed=True
    )
    rows: list[tuple[Math, str | Text, Text]] = [
        (
            c.weight + m.EQUALS + _ZERO,
            ("Any separator, scaled up until ", c.J + m.EQUALS + _ZERO),
            ("At least ", c.inverse_norm),
        ),
        (
            _ZERO + _BELOW + c.weight + _AT_MOST + c.letter("lambda_star"),
            "The separator of least norm",
            ("Equal to ", c.inverse_norm),
        ),
        (
            c.weight + _ABOVE + c.letter("lambda_star"),
            "Some loss, for a smaller norm",
            ("Below ", c.inverse_norm),
        ),
    ]
    yield table(("Regime", "The minimiser", "The data's margin"), rows)
    yield say(
        "In the first regime the minimiser is not unique. Data that no hyperplane separates has no "
        "threshold: some loss remains at every {weight}, and the margin is never positive.",
        weight=c.weight,
    )
    yield say(
        "On any data, {norm} never grows with {weight}. Take minimisers at {order}, with the "
        "regularisers {first} and {second}. Each is at least as good as the other on its own "
        "objective. Add these two inequalities, and the losses cancel:",
        norm=c.norm,
        weight=c.weight,
        order=c.letter("lambda_1") + _BELOW + c.letter("lambda_2"),
        first=c.letter("R_1"),
        second=c.letter("R_2"),
    )
    rises = (bracketed(c.letter(f"{n}_2") + m.MINUS + c.letter(f"{n}_1")) for n in ("lambda", "R"))
    yield display(m.joined(Math(), rises) + _AT_MOST + _ZERO)


def _formula(c: Telling, expression: sympy.Expr) -> Math:
    """A ratio of products, with Latin letters before Greek ones."""

    def product(part: sympy.Expr) -> Math:
        number, factors = part.as_coeff_mul()
        letters = [c.letter(f.name) if f.is_Symbol else m.from_sympy(f) for f in factors]
        letters.sort(key=lambda letter: (not letter.text.isascii(), letter.text.swapcase()))
        return m.joined(Math(), [raw(str(number))] * (number != 1 or not letters) + letters)

    above, below = map(product, sympy.fraction(expression))
    if below.text == "1":
        return above
    return raw(fraction(above, below).tex, f"{above.text}/({below.text})")
