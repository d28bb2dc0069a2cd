"""The report on a dual that someone derived by hand."""

from __future__ import annotations

from functools import partial

from svmsym.checks.interpreter import InDomain, Values, evaluate
from svmsym.checks.witnesses import Claim, meets, refutations, shown
from svmsym.errors import ProblemError
from svmsym.problem import tree as t
from svmsym.problem.dual_text import read_dual
from svmsym.problem.primal import quoting
from svmsym.problem.programs import margin_of, written
from svmsym.problem.records import Condition, Record
from svmsym.problem.unparse import unparse
from svmsym.report import Report, Row
from svmsym.symbolic.algebra import expand
from svmsym.symbolic.factoring import tidy
from svmsym.symbolic.matching import Match, Side, is_as_derived, match

_TITLE = "Comparison with the derived dual"
_UNDECIDED = "not decided: no proof was found, and no instance on which the two disagree"


def compare(record: Record, text: str) -> Report:
    if not isinstance(text, str):
        raise ProblemError(f"a dual's text must be a str, not {type(text).__name__}")
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    with quoting(text, None):
        program, sense = read_dual(text, record)
        try:
            found = match(program, record)
        except ProblemError as error:  # it outgrew the algebra's limits, or divides by 0
            row = Row("the dual", False, note=f"not decided: {error.args[0]}")
            return Report(_TITLE, (row,), notes=("Not decided.",))
        rows, is_refuted = _rows(found, record, 1 if sense == "maximize" else -1)
        notes = (*_remarks(found, record, sense), _verdict(found, is_refuted))
    return Report(_TITLE, rows, notes=notes)


def _verdict(found: Match, is_refuted: bool) -> str:
    if not found.doubts:
        return "It is the same problem as the derived dual, for all sizes."
    if found.unshared:  # then a point of one is no point of the other
        names = ", ".join(found.unshared)
        return f"Not decided: only one of the two holds {names}, and no equality eliminates that."
    return "It differs from the derived dual." if is_refuted else "Not decided."


def _remarks(found: Match, record: Record, sense: str) -> list[str]:
    assert record.dual is not None
    notes = [f"Its objective is read as the negative of one to {record.dual.sense}."]
    notes *= sense != record.dual.sense
    for scale in found.rescaled:
        factor, entry = t.operands(scale.value)
        how = "has the opposite sign" if unparse(factor) == "-1" else "is rescaled"
        value = unparse(tidy(expand(scale.value, record.scope)))
        notes.append(f"Your {scale.name} {how}: the derivation's {unparse(entry)} is your {value}.")
    for own in found.theirs.program.definitions:
        formula = f"{unparse(t.Ref(own.name, own.letters))} = {unparse(own.value)}"
        unlike = ", which is not the derivation's formula: it may be rescaled"
        unlike *= not is_as_derived(own, record)
        notes.append(f"Your {own.name} was eliminated as {formula}{unlike}.")
    for condition in () if found.doubts else found.left_to_domains():
        notes.append(f"Only the domain of your functions imposes {written(condition)}: state it.")
    return notes


def _rows(found: Match, record: Record, sign: int) -> tuple[tuple[Row, ...], bool]:
    """For the objective, each written constraint and each missing one; and if any is refuted."""
    theirs, ours = found.theirs, found.ours
    doubts: dict[str, tuple[str, Claim]] = {}
    if not found.same_objective:
        has, needs = (unparse(tidy(terms.scaled(sign))) for terms in found.differing_terms())
        advice = f"it has {has} where it should have {needs}"
        advice = f"it lacks {needs}" if has == "0" else advice
        advice = f"it has {has}, which should not be there" if needs == "0" else advice
        doubts["objective"] = advice, partial(_objectives_differ, found, sign)
    missing = [ours.read(c) for c in found.missing]
    for condition in found.unwarranted:
        advice = "it does not follow from the derived dual"
        if alike := _nearest(
            theirs.read(condition), missing or list(map(ours.read, ours.program.conditions))
        ):
            advice += f", which has {written(alike)}"
        doubts[written(condition)] = advice, partial(_too_tight, ours, condition)
    for condition in found.missing:
        advice = "the derived dual has this, and your constraints do not imply it"
        name = f"needs {written(ours.read(condition))}"
        doubts[name] = advice, partial(_too_loose, theirs, condition)
    claims, duals = [claim for _, claim in doubts.values()], (theirs.program, ours.program)
    shared = theirs.multipliers | ours.multipliers
    witnesses = refutations(claims, duals, shared, record) if claims else []
    names = ("objective", *map(written, theirs.program.conditions))
    rows = {name: Row(name, True) for name in names}
    for (name, (advice, _)), witness in zip(doubts.items(), witnesses, strict=True):
        unproved = "no proof of this was found" if any(witnesses) else _UNDECIDED
        rows[name] = Row(name, False, note=f"{advice}. {witness}" if witness else unproved)
    for name in (f"{unparse(divisor)} != 0" for divisor in found.divisors):
        rows[name] = Row(name, False, note="not decided: your dual has no value where this fails")
    return tuple(rows.values()), any(witnesses)


def _nearest(condition: Condition, others: list[Condition]) -> Condition | None:
    def likeness(other: Condition) -> tuple[int, ...]:
        ours, theirs = (t.names_in(margin_of(c)) for c in (condition, other))
        is_equality = {c.relation == "==" for c in (condition, other)}
        shape = len(condition.letters) == len(other.letters)
        return bool(ours & theirs), shape, -len(is_equality), -len(ours ^ theirs)

    best = max(others, key=likeness, default=None)
    return best if best and all(likeness(best)[:2]) else None


def _allows(side: Side, values: Values) -> bool:
    return all(meets(condition, values) for condition in side.conditions)


def _objectives_differ(found: Match, sign: int, theirs: Values, ours: Values) -> str:
    if not _allows(found.ours, ours):
        return ""
    has = sign * evaluate(found.theirs.program.gain, InDomain(theirs), {})
    needs = sign * evaluate(found.ours.program.gain, InDomain(ours), {})
    return f"your objective is {shown(has)}, and should be {shown(needs)}" * (has != needs)


def _too_tight(derived: Side, condition: Condition, theirs: Values, ours: Values) -> str:
    is_wrong = not meets(condition, theirs) and _allows(derived, ours)
    return "the derived dual allows this point, and yours does not" * is_wrong


def _too_loose(own: Side, condition: Condition, theirs: Values, ours: Values) -> str:
    is_wrong = not meets(condition, ours) and _allows(own, theirs)
    return "yours allows this point, and the derived dual does not" * is_wrong
