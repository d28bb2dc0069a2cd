"""Marking. An answer is right only if it is part of a point that the certificates' checker proves
optimal. A wrong one is explained from its own numbers alone."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from fractions import Fraction
from typing import Any

import numpy as np
import sympy

from svmsym.certificates.checking.spaces import rational
from svmsym.errors import DataError
from svmsym.exercises.answers import MARGIN, Answer, Given, askable, visible
from svmsym.exercises.deduction import Verdict, deduce
from svmsym.exercises.margin import margin_of
from svmsym.exercises.numerals import numeral, numerals, surd
from svmsym.exercises.optima import Box, Optima
from svmsym.exercises.sheet import Sheet
from svmsym.exercises.system import DUAL, KINDS, PRIMAL, SLACKNESS, STATIONARY, Condition, Values
from svmsym.ground.rationals import exact_value
from svmsym.problem import tree as t
from svmsym.render.sections.primal import partial
from svmsym.report import Report, Row
from svmsym.symbolic.kernel_form import sample_set


def _box(given: Mapping[int, Given]) -> Box:
    return {z: (rational(x - radius), rational(x + radius)) for z, (x, radius) in given.items()}


class Marker:
    def __init__(self, optima: Optima, sheet: Sheet, answer: Answer) -> None:
        self.optima, self.system, self.sheet, self.answer = optima, optima.system, sheet, answer
        named = {self.system.unknowns[z].name for z in answer.unknowns}
        self.names = [name for name in askable(self.system) if name in named]

    def report(self) -> Report:
        given = self.answer.unknowns
        whole = self._completed(given)
        verdicts = {} if whole else deduce(self.system, _box(given))
        first = next((kind for kind, verdict in verdicts.items() if verdict.broken), None)
        rows = [Row(kind, True) for kind in KINDS if whole and given]
        rows += [self._condition(kind, verdict) for kind, verdict in verdicts.items()]
        if not first and not whole:
            if not self.optima.is_whole:
                raise DataError("cannot decide this answer: give all the variables and multipliers")
            first = "optimality"
            note = "whatever the other values are, one of these conditions fails"
            rows.append(Row(first, False, note=note))
        rows += [self._value(name, whole) for name in self.names]
        rows += [self._result(name, whole or self.optima.key) for name in self.answer.results]
        notes = [f"The first condition that the answer breaks is {first}."] * bool(first)
        if first in verdicts:
            notes += self._consequences(verdicts[first])
        notes += self._remarks(whole, rows)
        title = f"Answer to {self.system.record.problem.title}"
        return Report(title, tuple(rows), notes=tuple(notes))

    def _completed(self, given: Mapping[int, Given]) -> Values | None:
        """A proved optimum with the given values."""
        key = self.optima.key
        target = [rational(given[z].value) if z in given else x for z, x in enumerate(key)]
        box = _box(given)
        found = self.optima.nearest(target, box)
        agrees = found and all(low <= found[z] <= high for z, (low, high) in box.items())
        return found if found and agrees and not self.system.faults(found) else None

    def _condition(self, kind: str, verdict: Verdict) -> Row:
        if not verdict.broken:
            return Row(kind, verdict.ok, note="the values leave it open" * (verdict.ok is None))
        first, *others = verdict.broken
        owners = (self.system.unknowns[condition.owner] for condition in verdict.broken)
        samples = {
            position: None
            for name, index, _ in owners
            for position, letter in zip(index, self.sheet.scope[name].letters, strict=True)
            if letter.size == sample_set(self.system.lifted)
        }
        note = self._fault(verdict.kind, first, verdict) + f" (and {len(others)} more)" * bool(
            others
        )
        note = "with the values that it forces, " * (verdict.kind != kind) + note
        return Row(
            kind, False, worst=next(iter(samples), None), samples=(*sorted(samples),), note=note
        )

    def _fault(self, kind: str, condition: Condition, verdict: Verdict) -> str:
        system, sheet, value = self.system, self.sheet, verdict.known.value(condition.value)
        name, index, _ = unknown = system.unknowns[condition.owner]
        entry = sheet.unknown(condition.owner)
        size = "" if value is None or not system.has_coordinates(name) else _said(abs(value))
        if not system.exists(unknown):
            return f"{entry.text} lies outside its range, so it must be 0"
        if kind == STATIONARY:
            slope = f"is {_said(value or 0)}, not 0" if size else "is not 0"
            return f"{partial(sheet.c, entry).text} {slope}"
        if kind == DUAL:
            return f"{entry.text} {f'= −{size} is' if size else 'would be'} negative"
        [constraint] = (own for own in system.lifted.constraints if own.name == name)
        stated = sheet.c.relation(sheet.instance(constraint, index)).text
        if kind == PRIMAL:
            return f"{stated} " + (f"fails by {size}" if size else "cannot hold beside the others")
        assert kind == SLACKNESS
        miss = f", but its sides differ by {size}" if size else ", and it cannot be"
        return f"{entry.text} is not 0, so {stated} must be tight{miss}"

    def _consequences(self, verdict: Verdict) -> Iterator[str]:
        found = []
        for name in (name for name in askable(self.system) if name not in self.names):
            numbers = visible(self.system, name)
            values = [verdict.known.value(self.system.letters[z]) for z in numbers.flat]
            if values and None not in values:
                found.append(f"{self._letter(name)} = {self._listed(values, numbers.shape)}")
        if found:
            yield f"From the answer's own numbers: {'; '.join(found)}."

    def _letter(self, name: str) -> str:
        return self.sheet.c.bare([name]).text

    def _listed(self, values: list[Any], shape: tuple[int, ...]) -> str:
        """As decimals, if any was given as one that may have been rounded."""
        known = [exact_value(x) for x in values if x is not None]
        decimals = any(x.denominator % 100 == 0 for x in known)
        return numerals(np.array(values, object).reshape(shape), decimals=decimals).text

    def _value(self, name: str, whole: Values | None) -> Row:
        """Right if some optimum has it, whatever the rest of the answer is."""
        numbers, given = visible(self.system, name), self.answer.unknowns
        own = {z: given[z] for z in self.system.places[name] if z in given}
        right = whole or self._completed(own)
        values = [own[z].value if z in own else None for z in numbers.flat]
        wanted = [(right or self.optima.key)[z] for z in numbers.flat]
        note = f"given {self._listed(values, numbers.shape)}; "
        note += f"right {numerals(np.array(wanted, object).reshape(numbers.shape)).text}"
        if self.optima.varies(name):
            note += ", among others"
        if not right and self._looks_rounded(own):
            note += ". Decimals count as exact, unless places says how they were rounded"
        return Row(self.sheet.c.notation[name], bool(right), note=note)

    def _looks_rounded(self, own: Mapping[int, Given]) -> bool:
        near = (abs(x - exact_value(self.optima.key[z])) < 0.005 for z, (x, _) in own.items())
        exact = not any(radius for _, radius in own.values())
        return exact and all(near) and any(x.denominator % 25 == 0 for x, _ in own.values())

    def _result(self, name: str, values: Values) -> Row:
        given, radius = self.answer.results[name]
        margin = margin_of(self.system) if name == MARGIN else None
        if margin:
            right = margin.at(values)
        else:
            sign = 1 if self.system.record.problem.sense == "minimize" else -1
            right = sympy.Rational(exact_value(sign * self.system.objective(*values)))
        given = sympy.S(given)
        shown = _said(given) if given.is_Rational else surd(given).text
        note = f"given {shown}; right {'none' if right is None else surd(right).text}"
        if margin and any(
            map(self.optima.varies, t.names_in(margin.formula) & self.system.places.keys())
        ):
            note += ", at the optimum nearest to the other values"
        return Row(name.removeprefix("the "), _is_within(given, right, radius), note=note)

    def _remarks(self, whole: Values | None, rows: list[Row]) -> Iterator[str]:
        given = self.answer.unknowns
        if any(row.samples for row in rows):
            yield "Subscripts count from 1, and rows from 0."
        if not whole or not all(row.ok for row in rows):
            return
        if any(rational(x) != whole[z] for z, (x, _) in given.items()):
            yield "The values are right as they were rounded."
        missing = [
            self._letter(name) + " (in part)" * (name in self.names)
            for name in askable(self.system)
            if not given.keys() >= set(visible(self.system, name).flat)
        ]
        if missing:
            yield f"Not given, and so not marked: {', '.join(missing)}."


def _said(value: Any) -> str:
    return numeral(value, decimals=exact_value(value).denominator % 100 == 0).text


def _is_within(given: sympy.Expr, right: sympy.Expr | None, radius: Fraction) -> bool:
    """False where SymPy cannot prove it."""
    if right is None:
        return False
    miss = sympy.expand(sympy.radsimp(given) - right)
    return bool((sympy.Rational(radius) - abs(miss)).is_nonnegative)
