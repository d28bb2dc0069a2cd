"""What a reader must know beside the formulas: implied domains, limits and signs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from svmsym.atoms import (
    ENTROPY,
    EXP,
    LOG,
    LOG_SUM_EXP,
    RECIPROCAL,
    RELATIVE_ENTROPY,
    SQUARE_OVER,
    Atom,
)
from svmsym.atoms.intervals import NONNEGATIVE, REALS
from svmsym.problem import tree as t
from svmsym.problem.primal import Primal
from svmsym.problem.ranges import range_of
from svmsym.render import maths as m
from svmsym.render.document import Block, Equations, Text, listed, phrase, say
from svmsym.render.maths import raw
from svmsym.render.sections.context import Context
from svmsym.symbolic.consequences import Claim


def _calls(nodes: Iterable[t.Node], where: t.Where = ()) -> Iterator[tuple[t.Call, t.Where]]:
    """Each with the conditions that it stands under."""
    for node in nodes:
        if isinstance(node, t.Call):
            yield node, where
        own = node.where if isinstance(node, t.When | t.Reduction) else ()
        yield from _calls(t.operands(node), (*where, *own))


def domains(problem: Primal) -> list[Claim]:
    """What the functions of variables need of their arguments, unless the types prove it."""
    found = []
    for call, where in _calls(problem.expressions):
        for position, argument in enumerate(call.arguments):
            domain = call.atom.argument(position).domain
            if domain != REALS and not problem.is_constant(argument):
                known = range_of(argument, problem.declarations)
                if not (known.sign > 0 if domain == NONNEGATIVE else known.is_positive):
                    relation = ">=" if domain == NONNEGATIVE else ">"
                    found.append(Claim(argument, relation, t.ZERO, where))
    return list(dict.fromkeys(found))


def implied(c: Context) -> Text:
    problem = c.record.problem
    # The root of a quadratic form became a norm, and needs nothing.
    forms = {name for name, own in c.scope.items() if own.kind == "psd"}
    claims = domains(problem) if domains(c.record.lifted.problem) else []
    needed = [
        m.joined(m.APART, filter(None, [c.relation(claim), c.proviso(claim.where)]))
        for claim in claims
        if not forms & t.names_in(claim.left)
    ]
    said = phrase(
        "A function's domain is an implied constraint, with no multiplier: here {needed}. ",
        needed=listed(needed),
    )
    return said * bool(needed) + limits(c, problem.expressions)


def limits(c: Context, nodes: Sequence[t.Node]) -> Text:
    """How to read a·log(a), and the perspectives such as a²/b, where they have only a limit."""
    calls = [call for call, _ in _calls(nodes)]

    def may_vanish(node: t.Node) -> bool:
        return not range_of(node, c.scope).nonzero

    def at_an_edge(atom: Atom) -> list[t.Node]:
        """A dual's constraints let these reach 0, where the primal's domains would not."""
        found = (call.arguments[0] for call in calls if call.atom is atom)
        return [a for a in found if any(c.scope[n].role == "multiplier" for n in t.names_in(a))]

    entropies = (call for call in calls if call.atom in (ENTROPY, RELATIVE_ENTROPY))
    divisors = [call.arguments[1] for call in calls if call.atom in (RELATIVE_ENTROPY, SQUARE_OVER)]
    divisors += at_an_edge(RECIPROCAL)
    powers = (
        part
        for node in nodes
        for part in t.walk(node)
        if isinstance(part, t.Call | t.Reduction) and part.atom in (EXP, LOG_SUM_EXP)
    )
    divisors += [p.denominator for own in powers for p in t.walk(own) if isinstance(p, t.Div)]
    conventions = []
    if any(may_vanish(call.arguments[0]) for call in entropies):
        conventions.append(raw(r"0 \log 0 = 0", "0 log 0 = 0"))
    if any(map(may_vanish, at_an_edge(LOG))):
        conventions.append(raw(r"\log 0 = -\infty", "log 0 = −∞"))
    said = phrase("By convention {these}. ", these=listed(conventions)) * bool(conventions)
    if vanishing := [c.math(node) for node in dict.fromkeys(divisors) if may_vanish(node)]:
        said += phrase(
            "Where the divisor {b} is 0, its term stands for the limit as that divisor falls to "
            "0, which may be infinite. ",
            b=listed(vanishing, "or"),
        )
    return said


def in_the_dual(c: Context) -> Text:
    dual = c.record.dual
    sides = (side for own in dual.conditions for side in (own.left, own.right)) if dual else ()
    return limits(c, [dual.objective if dual else t.ZERO, *sides])


def with_signs_explained(c: Context, blocks: list[Block]) -> tuple[Block, ...]:
    """With a sentence after the first display that holds a condition as a factor."""
    glosses = {
        r"\lbrack": "A condition in square brackets is 1 where it holds. Elsewhere its whole term "
        "is 0."
    }
    named = (c.notation[name] for name in c.record.problem.declarations)
    if not c.math.deltas and not any(name.startswith("delta") for name in named):
        glosses[r"\delta_"] = "The Kronecker delta is 1 where its two indices agree, and else 0."
    found: list[Block] = []
    for block in blocks:
        lines = block.lines if isinstance(block, Equations) else ()
        tex = "".join((line.left + line.right + line.note).tex for line in lines)
        found += [block, *(say(glosses.pop(sign)) for sign in list(glosses) if sign in tex)]
    return tuple(found)
