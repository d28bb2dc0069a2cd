"""A curved term is at least its least value, and at a KKT point it is no more.

Each function has lemmas in facts.lean: NAME_least for the bound, NAME_attained for its equality
where the slope is the derivative, and NAME_inside for that slope's being in the dual's domain.
"""

from __future__ import annotations

from collections.abc import Iterator

from svmsym.codegen.lean.argument import Argument
from svmsym.codegen.lean.context import Known, UnprovedError
from svmsym.codegen.lean.lemmas import has_lemma
from svmsym.codegen.lean.terms import Term, number
from svmsym.codegen.lean.translation import Claim, Translator
from svmsym.problem import formulas
from svmsym.problem import tree as t
from svmsym.problem.records import Condition, CurvedTerm

_ANY = t.Ref("t₀")


def _call(term: CurvedTerm) -> formulas.Applied:
    return term.function.operand if isinstance(term.function, t.Neg) else term.function  # type: ignore[return-value]


def _paired(term: CurvedTerm, left: tuple[t.Node, ...], right: tuple[t.Node, ...]) -> t.Node:
    """The inner product of two things that are shaped like the function's arguments."""
    call = _call(term)
    if isinstance(call, t.Norm | t.SquaredNorm):
        return t.Dot(left[0], right[0])
    pairs = zip(left, right, strict=True)
    found = t.add(t.power(a, 2) if a == b else t.Mul((a, b)) for a, b in pairs)
    return (
        t.sum_over(call.letters, t.when(call.where, found))
        if isinstance(call, t.Reduction)
        else found
    )


def has_a_corner(term: CurvedTerm) -> bool:
    """Whether its function is linear along each ray from 0, where it has no derivative."""
    return formulas.atom_of(_call(term)).conjugate == "0"


def subgradient(term: CurvedTerm) -> Iterator[Condition]:
    """For such a function: the slope is in its conjugate's domain, and Euler's identity holds."""
    call, arguments, slopes = _call(term), t.operands(_call(term)), term.slopes
    if term.curvature != t.ZERO:
        slopes = (t.subtract(slopes[0], t.multiply([term.curvature, arguments[0]])),)
    for left, relation, right, letters, where in formulas.least(call, term.weight, slopes).domain:
        yield Condition("", term.letters + letters, left, relation, right, where=term.where + where)
    value = t.multiply([term.weight, call])
    yield Condition(
        "", term.letters, value, "==", _paired(term, slopes, arguments), where=term.where
    )


def above_its_least(
    argument: Argument, reader: Translator, term: CurvedTerm, *, attained: bool
) -> list[Known]:
    """Sums that make up the term less its least value, or if `attained` the negative of that."""
    call, places = _call(term), reader.places(term.letters)
    name, arguments = formulas.atom_of(call).name, t.operands(call)
    over = list(places.values()), reader.conditions(term.where, places)
    weight, curvature = (reader.term(own, places) for own in (term.weight, term.curvature))

    def known(
        stem: str, *values: Term, where: tuple[list[Term], tuple[Term, ...]] = over
    ) -> list[Known]:
        if not attained:
            return [
                argument.summed(argument.deduce(*where, f"{stem}_least", *values, squares=squares))
            ]
        for more in (own for own in ("inside", "rest") if has_lemma(f"{stem}_{own}")):
            argument.deduce(*where, f"{stem}_{more}", *values)
        fact = argument.deduce(*where, f"{stem}_attained", *values)
        return [argument.summed(fact, number(-1 if fact.kind == "eq" else 1), fact.letters)]

    def inner(left: tuple[t.Node, ...], right: tuple[t.Node, ...]) -> Term:
        return reader.term(_paired(term, left, right), places)

    pairs = list(zip(arguments, term.slopes, strict=True))
    between = tuple(t.subtract(t.Mul((_ANY, a)), u) for a, u in pairs)
    squares = inner(between, between)
    if term.weight == t.ZERO == term.curvature:
        return []
    if name in ("length", "square"):
        argument.attempt(Claim(tuple(over[0]), over[1], inner(term.slopes, term.slopes), "≥"))
    if has_a_corner(term) and attained and term.curvature == t.ZERO:
        return []  # Euler's identity says so
    if name in ("length", "square"):
        sums = (
            inner(arguments, arguments),
            inner(term.slopes, arguments),
            inner(term.slopes, term.slopes),
        )
        if term.curvature == t.ZERO:
            return known(name, *sums, weight)
        return known("shrunk", *sums, weight, curvature)
    if name == "log_sum_exp":  # each entry's share is exp(a − f)
        inside = {**places, **reader.places(t.binders(call))}
        own = reader.conditions(term.where + getattr(call, "where", ()), inside)
        value = reader.term(call, places)
        values = (
            (reader.term(a, inside) - value, weight, reader.term(u, inside)) for a, u in pairs
        )
        return [part for v in values for part in known("exp", *v, where=([*inside.values()], own))]
    if not has_lemma(f"{name}_least"):
        raise UnprovedError(f"the conjugate of {name}")
    return known(
        name, *(reader.term(own, places) for own in (*arguments, term.weight, *term.slopes))
    )
