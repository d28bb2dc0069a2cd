"""What shows that a multiplier's best value is feasible, and no worse than any other."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from svmsym.codegen.lean.argument import Argument
from svmsym.codegen.lean.context import UnprovedError
from svmsym.codegen.lean.functions import common, content
from svmsym.codegen.lean.lemmas import has_lemma
from svmsym.codegen.lean.terms import Term, opened
from svmsym.codegen.lean.translation import Claim, Translator
from svmsym.problem import tree as t
from svmsym.problem.lifting import Definition
from svmsym.problem.programs import substituted
from svmsym.problem.records import Record, Step

_Pair = tuple[tuple[Term, ...], tuple[Term, ...], Term, Term]


def way_back(record: Record, step: Step, best: Definition) -> Definition:
    """Where the step loosened an equality, the multiplier's entries share what that leaves over."""
    loose = {own.price for own in step.after.conditions if own.relation != "=="}
    for held in (c for c in step.before.conditions if c.relation == "==" and c.price in loose):
        margin, where = t.subtract(held.left, held.right), record.scope[best.name].where
        entry = next(p for p in t.walk(margin) if isinstance(p, t.Ref) and p.name == best.name)
        names = {
            a: b for a, b in zip(entry.indices, best.letters, strict=True) if a in held.letters
        }
        raised = Definition(best.name, best.letters, t.when(where, t.add([best.value, t.ONE])))
        now, then = (t.reindex(substituted(margin, own), names) for own in (best, raised))
        share = t.Div(now, t.subtract(now, then))
        return Definition(best.name, best.letters, t.when(where, t.add([best.value, share])))
    return best


def _box(reader: Translator, best: Definition) -> Iterator[tuple[t.Node, t.Node]]:
    """r and b, where the value is r clipped to ±b."""
    for part in t.walk(best.value):
        if isinstance(part, t.Call) and part.atom.name == "min" and len(part.arguments) == 2:
            for free, width in (part.arguments, part.arguments[::-1]):
                if all(reader.scope[name].role != "multiplier" for name in t.names_in(width)):
                    yield free, width


def is_attained(argument: Argument, reader: Translator, best: Definition) -> None:
    places = reader.places(best.letters)
    over = [*places.values()], reader.conditions(reader.scope[best.name].where, places)
    for sides in _box(reader, best):
        with suppress(UnprovedError):
            argument.deduce(*over, "box_attained", *(reader.term(own, places) for own in sides))


def is_best(argument: Argument, reader: Translator, step: Step, best: Definition) -> None:
    """Prove whichever hold of the comparisons between the multiplier and its best value."""
    places = reader.places(best.letters)
    over = (*places.values(),), reader.conditions(reader.scope[best.name].where, places)
    now, then = (reader.term(own, places) for own in (t.Ref(best.name, best.letters), best.value))
    for claim in reader.domains(best.value, best.letters):
        argument.attempt(claim)
    is_attained(argument, reader, best)
    for sides in _box(reader, best):
        with suppress(UnprovedError):
            argument.deduce(*over, "box_least", *(reader.term(own, places) for own in sides), now)
        return
    argument.attempt(Claim(*over, then, "≥"), thorough=False)
    sides_of = ((c, t.subtract(c.left, c.right)) for c in step.before.conditions)
    holding = [(c, node) for c, node in sides_of if best.name in t.names_in(node)]
    if any(not isinstance(node, t.Ref) for _, node in holding):  # it goes to one of these bounds
        way = "rises"
        if not argument.attempt(Claim(*over, now, "≥", then)):
            argument.attempt(Claim(*over, now, "≤", then))
    else:
        way = "tangent"
        powers, [size] = content(argument.root.within(*over), then)
        with suppress(UnprovedError):
            argument.deduce(*over, "quotient_tangent", size, now, common(powers, -1))
    held = ((node, c.letters, c.where) for c, node in holding)
    for node, letters, where in ((step.before.function, (), ()), *held):
        inside = reader.places(letters)
        old, new = (reader.term(own, inside) for own in (node, substituted(node, best)))
        start = (*inside.values(),), reader.conditions(where, inside)
        for pair in _changed(*start, old, new):
            _compare(argument, pair, way)


def _changed(
    letters: tuple[Term, ...],
    conditions: tuple[Term, ...],
    old: Term,
    new: Term,
) -> Iterator[_Pair]:
    """The functions and divisors that differ between two terms of one shape, innermost first."""
    if old == new or (old.op, old.name) != (new.op, new.name) or old.calls("greatest", "least"):
        return
    if old.op == "sum":
        letter = Term("letter", f"?sum{len(letters)}", old.args[0], hint="j")
        inner = opened(old, letter), opened(new, letter)
        yield from _changed((*letters, letter), conditions, *inner)
        return
    if old.op == "*" and old.args[0].op == "indicator":
        conditions += old.args[0].args
    for pair in zip(old.args, new.args, strict=False):
        yield from _changed(letters, conditions, *pair)
    if old.op == "call" or (old.op == "/" and old.args[1] != new.args[1]):
        yield letters, conditions, old, new


def _compare(argument: Argument, pair: _Pair, way: str) -> None:
    letters, conditions, old, new = pair
    lemma, skipped = ("over_falls", 1) if old.op == "/" else (f"{old.name}_{way}", 0)
    for first, second in ((old, new), (new, old)) if has_lemma(lemma) else ():
        with suppress(UnprovedError):
            values = *first.args[skipped:], *second.args[skipped:]
            argument.deduce(letters, conditions, lemma, *values)
            return
