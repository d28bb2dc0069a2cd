"""The answer's working: the multipliers, and the variables from them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import sympy

from svmsym.certificates.checking.terms import CONSTANT
from svmsym.errors import DataError
from svmsym.exercises.equations import unknowns_in
from svmsym.exercises.numerals import combination, exactly, numeral, numerals
from svmsym.exercises.optima import Optima
from svmsym.exercises.posing import images_of, rationals
from svmsym.exercises.question import points_of
from svmsym.exercises.sheet import Index, Sheet, fixed
from svmsym.exercises.system import PRIMAL
from svmsym.kernels import FeatureMap
from svmsym.numeric.data import Data
from svmsym.problem import tree as t
from svmsym.problem.primal import Declaration, space_of
from svmsym.render import maths as m
from svmsym.render.document import (
    Block,
    Equations,
    Heading,
    Line,
    Text,
    display,
    equation,
    listed,
    phrase,
    say,
)
from svmsym.render.maths import Math
from svmsym.render.typesetting import in_brackets

Point = tuple[str, Index]


class Working:
    def __init__(self, sheet: Sheet, optima: Optima, data: Data) -> None:
        self.sheet, self.c, self.system, self.optima = sheet, sheet.c, sheet.system, optima
        self.data = data
        self.key = np.array(optima.key, object)
        self.at_key = self.system.expander(optima.key)

    def value(self, node: t.Node, at: Any = None) -> Any:
        return self.at_key.of(node, at or {}).get(CONSTANT, 0)

    def _values(self, declared: Iterable[Declaration]) -> Iterator[Block]:
        names = (d.name for d in declared if self.system.has_coordinates(d.name))
        arrays = {name: np.asarray(self.key[self.system.numbers(name)]) for name in names}
        yield from self.sheet.arrays(arrays)

    def _others(self, declared: Iterable[Declaration]) -> Iterator[Block]:
        if varying := [d.name for d in declared if self.optima.varies(d.name)]:
            yield say(
                "These values of {names} are not the only ones. Any other optimum is as right.",
                names=listed([self.c.bare([name]) for name in varying]),
            )

    def multipliers(self) -> Iterator[Block]:
        if declared := self.system.lifted.multipliers:
            yield Heading("The multipliers")
            yield say("These multipliers are optimal:")
            yield from self._values(declared)
            yield from self._others(declared)

    def variables(self) -> Iterator[Block]:
        yield Heading("The variables")
        variables = self.system.lifted.variables
        for declared in (d for d in variables if d.is_vector):
            yield from self._vector(declared)
        for declared in (d for d in variables if not d.shape):
            yield from self._lone(declared)
        if rest := [d for d in variables if d.letters and not d.is_vector]:
            yield say("The optimal {names}:", names=self.c.entries(d.name for d in rest))
            yield from self._values(rest)
        yield from self._others(d for d in variables if d.shape)

    def weights(self, vector: t.Node, space: str) -> list[tuple[Any, Point]] | None:
        """The weight on each data point, if the vector is written as a combination of them."""
        points = {
            self.system.point(name, index): (name, index)
            for name in reversed(points_of(self.sheet, space))
            for index in reversed(self.sheet.indices(name))
        }
        found = {p: weight for (_, p), weight in self.at_key.of(vector, {}).items() if weight}
        return (
            None if found.keys() - points.keys() else [(found[p], points[p]) for p in sorted(found)]
        )

    def point(self, name: str, index: Index) -> Any:
        """Its coordinates as they were given, in SymPy."""
        shape = self.data.shape(self.sheet.scope[name].letters)
        return rationals(self.data.unrounded(name).reshape(*shape, -1)[index])

    def _formula(self, name: str, index: Index) -> t.Node | None:
        """The derivation's formula for a vector, if it is seen to hold at this optimum."""
        record, entry = self.system.record, self.sheet.ref(name, index)
        stated = (own.condition for own in record.kkt.stationarity if own.variable == name)
        solved = (step.substitution for step in record.steps if step.subject == name)
        formulas = [(own.letters, own.right) for own in stated]
        for letters, value in formulas + [(own.letters, own.value) for own in solved if own]:
            formula = t.reindex(value, dict(zip(letters, fixed(index), strict=True)))
            if name in t.names_in(formula) or not space_of(formula, record.scope):
                continue
            with suppress(DataError, KeyError):  # a divisor is 0, or a name has no value
                if not self.value(t.SquaredNorm(t.subtract(formula, entry))):
                    return formula
        return None

    def _vector(self, declared: Declaration) -> Iterator[Block]:
        """As a formula, as a combination of points, and in coordinates."""
        sheet, name, kernel = self.sheet, declared.name, self.sheet.kernels.get(declared.size)
        lines: tuple[Line, ...] = ()
        for index in sheet.indices(name):
            formula = self._formula(name, index)
            weights = self.weights(formula or sheet.ref(name, index), declared.size)
            steps = [self.c.math(formula)] if formula else []
            if weights or (weights is not None and not self.system.has_coordinates(name)):
                steps += [combination((w, self.c.math(sheet.ref(*own))) for w, own in weights)]
            if self.system.has_coordinates(name):
                steps += [numerals(self.key[self.system.numbers(name)[index]], stacked=True)]
            elif isinstance(kernel, FeatureMap) and weights:
                images = images_of(kernel, np.array([self.point(*own) for _, own in weights]))
                total = rationals(np.array([w for w, _ in weights])) @ images
                steps += [in_brackets(exactly(sympy.expand(x)) for x in total)]
            lines += equation(sheet.entry(name, index), *steps).lines
        if lines:
            yield say("At the optimum, the vector {v} is", v=self.c.entry(name))
            yield Equations(lines)

    def _lone(self, declared: Declaration) -> Iterator[Block]:
        [z], letter = self.system.places[declared.name], self.c.entry(declared.name)
        result = letter + m.EQUALS + numeral(self.key[z], stacked=True)
        low, high = self.optima.spans.get(z, (self.key[z],) * 2)
        if low is None or low != high:
            yield from self._interval(letter, low, high, declared.name)
        else:
            yield say("{why}", why=self._tight(z) or "The KKT conditions give")
        yield display(result)

    def _interval(self, letter: Math, low: Any, high: Any, name: str) -> Iterator[Block]:
        if low is None or high is None:
            many = " has more than one optimal value" if self.optima.varies(name) else " is optimal"
            yield say("{letter}{many}, and one choice is", letter=letter, many=many)
            return
        below = m.RELATIONS["<="]
        yield say(
            "The optimal {letter} is not unique, and may be anywhere in {span}. Take",
            letter=letter,
            span=numeral(low) + below + letter + below + numeral(high),
        )

    def _tight(self, z: int) -> Text:
        """A constraint that its multiplier makes tight, and in which only this variable is new."""
        system, sheet = self.system, self.sheet
        tight = [own for own in system.of_kind(PRIMAL) if own.is_equality or self.key[own.owner]]
        pins = {held[0]: own for own in tight if len(held := unknowns_in(own.value)) == 1}
        for own in tight:
            name, index, coordinate = system.unknowns[own.owner]
            held = unknowns_in(own.value)
            others = [v for v in held if v != z and system.unknowns[v].coordinate is None]
            stated = next((k for k in system.lifted.constraints if k.name == name), None)
            if z not in held or coordinate is not None or not stated or set(others) - pins.keys():
                continue
            reasons = [phrase("{u} is not 0", u=sheet.unknown(own.owner))] * (not own.is_equality)
            reasons += [
                phrase("{v}", v=sheet.unknown(v) + m.EQUALS + numeral(self.key[v])) for v in others
            ]
            relation = self.c.relation(replace(sheet.instance(stated, index), relation="=="))
            return phrase(
                "Since {reasons}, the equation {relation} holds. It gives"
                if reasons
                else "The equation {relation} gives",
                reasons=listed(reasons),
                relation=relation,
            )
        return ()
