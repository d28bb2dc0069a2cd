"""What a reader must know beside the formulas: domains, limits, and when there is no gap."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from svmsym.atoms import ENTROPY, EXP, RELATIVE_ENTROPY, SQUARE_OVER
from svmsym.atoms.intervals import NONNEGATIVE, REALS
from svmsym.problem import tree as t
from svmsym.problem.primal import Constraint, Primal
from svmsym.problem.ranges import range_of
from svmsym.render.document import Block, Equations, Text, listed, phrase, say
from svmsym.render.sections.context import Context, plural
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
    needed = [c.relation(claim) for claim in domains(problem)]
    said = phrase(
        "A function's domain is an implied constraint, with no multiplier: here {needed}. ",
        needed=listed(needed),
    )
    return said * bool(needed) + limits(c, problem.expressions)


def limits(c: Context, nodes: Iterable[t.Node]) -> Text:
    """How to read a·log(a), and the perspectives such as a²/b, where they have only a limit."""
    calls = [call for call, _ in _calls(nodes)]

    def may_vanish(node: t.Node) -> bool:
        return not range_of(node, c.scope).nonzero

    logarithms = (call for call in calls if call.atom in (ENTROPY, RELATIVE_ENTROPY))
    divisors = [call.arguments[1] for call in calls if call.atom in (RELATIVE_ENTROPY, SQUARE_OVER)]
    divisors += [
        part.denominator
        for call in calls
        for part in t.walk(call)
        if call.atom is EXP and isinstance(part, t.Div)
    ]
    zero = t.call(ENTROPY.name, [t.ZERO])
    said = phrase("Here {zero}. ", zero=c.relation(Claim(zero, "==", t.ZERO)))
    said *= any(may_vanish(call.arguments[0]) for call in logarithms)
    if vanishing := [c.math(node) for node in dict.fromkeys(divisors) if may_vanish(node)]:
        said += phrase(
            "Where the divisor {b} is 0, its term stands for the limit as that divisor falls to "
            "0, which may be infinite. ",
            b=listed(vanishing, "or"),
        )
    return said


def curved_constraints(c: Context) -> list[Constraint]:
    problem = c.record.lifted.problem

    def is_curved(part: t.Node) -> bool:
        curved = isinstance(part, t.Call | t.Reduction | t.Norm | t.SquaredNorm)
        return curved and not problem.is_constant(part)

    return [own for own in problem.constraints if any(map(is_curved, t.walk(own.residual)))]


def slater(c: Context) -> Text:
    """What some feasible point must do. Linear constraints need nothing."""
    curved = curved_constraints(c)
    inside = [c.relation(Claim(own.left, ">", t.ZERO)) for own in domains(c.record.lifted.problem)]
    demands = [phrase("has {inside}", inside=listed(inside))] if inside else []
    if curved:
        kind = "nonlinear" if c.record.kkt.curved else "quadratic"
        noun = plural(curved, "constraint", "constraints") if c.record.kkt.curved else "constraints"
        demands.insert(0, (f"meets its {kind} {noun} strictly",))
    return listed(demands)


def may_be_unattained(c: Context) -> bool:
    """A QP attains its optimum. So it does beside norms that a square or a constant holds in."""
    problem = c.record.lifted.problem
    bounded = {
        name
        for own in problem.constraints
        for small, great in [(own.left, own.right)[:: 1 if own.relation == "<=" else -1]]
        if isinstance(small, t.Norm) and problem.is_constant(great) and not own.where
        if set(t.indices_of(small.operand)) == set(own.letters)
        for name in t.names_in(small)
    }
    return not all(
        isinstance(term.function, t.Norm)
        and (term.variables[0] in bounded or range_of(term.curvature, c.scope).is_positive)
        for term in c.record.kkt.curved
    )


def with_brackets_explained(blocks: list[Block]) -> tuple[Block, ...]:
    """With a sentence after the first display that holds a condition as a factor."""
    for number, block in enumerate(blocks, 1):
        lines = block.lines if isinstance(block, Equations) else ()
        if any(r"\lbrack" in (line.left + line.right + line.note).tex for line in lines):
            gloss = say(
                "A condition in square brackets is 1 where it holds. Elsewhere its whole term is 0."
            )
            return (*blocks[:number], gloss, *blocks[number:])
    return tuple(blocks)
