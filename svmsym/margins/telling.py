"""The margin argument told as a document, one function a section."""

from __future__ import annotations

from collections.abc import Iterator

import sympy

from svmsym.margins import passage as p
from svmsym.problem import tree as t
from svmsym.render import maths as m
from svmsym.render.document import Block, Document, Heading, Text, display, equation, say, table
from svmsym.render.maths import Math, raw
from svmsym.render.names import symbol
from svmsym.render.sections.context import Context
from svmsym.render.sections.primal import statement
from svmsym.render.typesetting import Typesetter, applied, bracketed, fraction
from svmsym.symbolic.engine import derived

TITLE = "From margins to the SVM objective"
J, LAMBDA, THETA = symbol("J"), symbol("lambda"), symbol("theta")
C_STAR, LAMBDA_STAR = symbol("C_star"), symbol("lambda_star")
NORM = bracketed(THETA, "||")
INVERSE_NORM = raw("1/") + NORM
_REFERENCE, _GAMMA = symbol(p.REFERENCE.name), symbol("gamma", [raw("i")])
_LINE = bracketed(THETA + m.COMMA + symbol("theta_0"))
_ZERO, _ABOVE, _BELOW, _AT_MOST = raw("0"), *(m.RELATIONS[sign] for sign in (">", "<", "<="))


class _Typesetter(Typesetter):
    def shaped(self, node: t.Node | t.Letter) -> Math:
        if node == p.LOSS:
            return applied(symbol(p.LOSS.name), self(t.Div(p.GAMMA, p.REFERENCE)))
        return NORM if node == p.NORM else super().shaped(node)


def document(found: p.Passage) -> Document:
    sections = (margins, losses, objective, soft_margin, regimes)
    return Document(TITLE, tuple(block for section in sections for block in section(found)))


def margins(found: p.Passage) -> Iterator[Block]:
    math = _Typesetter(found.scope)
    yield Heading("Margins")
    yield say(
        "A point's margin is its distance from the boundary, counted as negative on the wrong side:"
    )
    yield display(_GAMMA + m.EQUALS + math(t.Div(p.SCORE, p.NORM)))
    yield say(
        "A data set's margin is the least of these. Multiplying {line} by a positive number "
        "multiplies both parts of the fraction by it, so it changes neither the boundary nor any "
        "margin.",
        line=_LINE,
    )


def losses(found: p.Passage) -> Iterator[Block]:
    math = _Typesetter(found.scope)
    yield Heading("Losses")
    yield say(
        "The 0-1 loss is 0 where {right} and 1 elsewhere, so a point on the boundary is an error. "
        "It is not convex, and it cannot tell a narrow margin from a wide one. So choose a "
        "reference margin {reference}, and charge each point for the share by which it falls "
        "short. This is the hinge loss:",
        right=_GAMMA + _ABOVE + _ZERO,
        reference=_REFERENCE + _ABOVE + _ZERO,
    )
    yield display(math(p.LOSS) + m.EQUALS + math(p.hinge_of(t.Div(p.GAMMA, p.REFERENCE))))
    yield say(
        "It is never negative, and it is at least 1 where {wrong}. So it is never below the 0-1 "
        "loss, and its mean is an upper bound on the share of errors.",
        wrong=_GAMMA + _AT_MOST + _ZERO,
    )


def objective(found: p.Passage) -> Iterator[Block]:
    math, (*before, last) = _Typesetter(found.scope), found.lines
    yield Heading("The objective")
    yield say(
        "A regularised objective is the mean loss plus {weight} times a regulariser {R}, where "
        "{sign}. A tiny reference margin would be too easy to meet, so take {choice}. Then write "
        "out the loss, and the margin:",
        weight=LAMBDA,
        R=symbol("R"),
        sign=LAMBDA + m.RELATIONS[">="] + _ZERO,
        choice=symbol("R") + m.EQUALS + raw(r"1/\gamma_{\mathrm{ref}}^{2}", "1/γ_ref²"),
    )
    yield equation(J, *(math(line.objective) for line in before))
    yield say(
        "The scale of {line} changes nothing here, so it is free to stand for the reference "
        "margin. Choose it so that",
        line=_LINE,
    )
    yield display(NORM + m.EQUALS + math(found.scale))
    yield say(
        "Then {product}, and the reference margin drops out:",
        product=math(t.Mul((p.NORM, p.REFERENCE))) + m.EQUALS + raw("1"),
    )
    yield equation(J, math(last.objective), boxed=True)
    yield say(
        "So the usual regulariser {usual} asks for a wide margin. It draws the weights towards 0. "
        "To draw all the parameters {all} towards a prior guess, take {prior} in its place.",
        usual=math(t.SquaredNorm(p.THETA)),
        all=symbol("Theta") + m.EQUALS + _LINE,
        prior=math(t.SquaredNorm(t.subtract(t.Ref("Theta"), t.Ref("Theta_prior")))),
    )


def soft_margin(found: p.Passage) -> Iterator[Block]:
    c, relation = Context(derived(found.soft_margin).record), found.relation
    yield Heading("It is the soft-margin problem")
    yield say(
        "A maximum is the least number that is at or above each of its arguments. So give each "
        "point a slack {slack} in place of its loss, and divide {J} by {factor}. For {positive}, "
        "that leaves",
        slack=c.entry("xi"),
        J=J,
        factor=_formula(relation.factor),
        positive=LAMBDA + _ABOVE + _ZERO,
    )
    yield statement(c, found.soft_margin)
    yield say("The two objectives agree, term by term, for")
    yield equation(symbol("C"), _formula(relation.C), boxed=True)
    yield say(
        "The two problems have the same minimisers, and {J} is {factor} times this objective.",
        J=J,
        factor=_formula(relation.factor),
    )


def regimes(found: p.Passage) -> Iterator[Block]:
    C, weight = sympy.symbols("C lambda")
    [limit] = sympy.solve(C - found.relation.C, weight)
    yield Heading("When the margin is 1/‖θ‖")
    yield say(
        "Suppose that some hyperplane separates the data. The hard-margin solution meets the soft "
        "margin's KKT conditions exactly when its multipliers can all be kept at or below {C}. Let "
        "{least} be its largest multiplier. Where the multipliers are not unique, take the least "
        "such maximum, which is a linear programme. Then the threshold is",
        C=symbol("C"),
        least=C_STAR,
    )
    yield equation(LAMBDA_STAR, _formula(limit.subs(C, sympy.Symbol("C_star"))), boxed=True)
    rows: list[tuple[Math, str | Text, Text]] = [
        (
            LAMBDA + m.EQUALS + _ZERO,
            ("Any separator, scaled up until ", J + m.EQUALS + _ZERO),
            ("At least ", INVERSE_NORM),
        ),
        (
            _ZERO + _BELOW + LAMBDA + _AT_MOST + LAMBDA_STAR,
            "The separator of least norm",
            ("Equal to ", INVERSE_NORM),
        ),
        (LAMBDA + _ABOVE + LAMBDA_STAR, "Some loss, for a smaller norm", ("Below ", INVERSE_NORM)),
    ]
    yield table(("Regime", "The minimiser", "The data's margin"), rows)
    yield say(
        "In the first regime the minimiser is not unique. Data that no hyperplane separates has no "
        "threshold: some loss remains at every {weight}, and the margin is never positive.",
        weight=LAMBDA,
    )
    yield say(
        "On any data, {norm} never grows with {weight}. Take minimisers at {order}, with the "
        "regularisers {first} and {second}. Each is at least as good as the other on its own "
        "objective. Add these two inequalities, and the losses cancel:",
        norm=NORM,
        weight=LAMBDA,
        order=symbol("lambda_1") + _BELOW + symbol("lambda_2"),
        first=symbol("R_1"),
        second=symbol("R_2"),
    )
    rises = (bracketed(symbol(f"{n}_2") + m.MINUS + symbol(f"{n}_1")) for n in ("lambda", "R"))
    yield display(m.joined(Math(), rises) + _AT_MOST + _ZERO)


def _formula(expression: sympy.Expr) -> Math:
    """A ratio of products, with Latin letters before Greek ones."""

    def product(part: sympy.Expr) -> Math:
        number, factors = part.as_coeff_mul()
        letters = [symbol(f.name) if f.is_Symbol else m.from_sympy(f) for f in factors]
        letters.sort(key=lambda letter: (not letter.text.isascii(), letter.text.swapcase()))
        return m.joined(Math(), [raw(str(number))] * (number != 1 or not letters) + letters)

    above, below = map(product, sympy.fraction(expression))
    if below.text == "1":
        return above
    return raw(fraction(above, below).tex, f"{above.text}/({below.text})")
