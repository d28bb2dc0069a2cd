"""An exercise's entries, relations and arrays, in a document's letters."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from svmsym.exercises.equations import monomials
from svmsym.exercises.numerals import combination, numerals, tables
from svmsym.exercises.system import Polynomial, System
from svmsym.ground.types import Array
from svmsym.kernels import Kernel
from svmsym.problem import tree as t
from svmsym.render import maths as m
from svmsym.render.brackets import raised
from svmsym.render.document import Block, display
from svmsym.render.maths import Math, raw
from svmsym.render.sections.context import Context, Stated
from svmsym.render.sections.kernels import adopt
from svmsym.symbolic.kernel_form import main_space

Index = tuple[int, ...]  # positions from 0, which are printed from 1


def fixed(index: Sequence[int]) -> tuple[t.Fixed, ...]:
    return tuple(t.Fixed("", int(position) + 1) for position in index)


def counted(index: Index) -> Math:
    return m.joined(m.COMMA, (raw(str(position + 1)) for position in index))


class Sheet:
    def __init__(self, system: System, kernels: Mapping[str, Kernel], c: Context) -> None:
        self.system, self.scope, self.kernels, self.c = system, system.record.scope, kernels, c
        self.space = main_space(system.record.problem) or ""
        self.kernel = kernels.get(self.space)
        self.introduction = adopt(c, self.kernel) if self.kernel else []

    def ref(self, name: str, index: Index) -> t.Ref:
        return t.Ref(name, fixed(index))

    def entry(self, name: str, index: Index) -> Math:
        return self.c.math.entry(name, [counted((position,)) for position in index])

    def unknown(self, number: int) -> Math:
        """A vector's coordinate is its last subscript."""
        name, index, coordinate = self.system.unknowns[number]
        if coordinate is None or not self.system.has_coordinates(name):
            return self.entry(name, index)
        scalar = {**self.scope, name: replace(self.scope[name], kind="real")}
        return replace(self.c.math, scope=scalar).shaped(t.Ref(name, fixed((*index, coordinate))))

    def instance(self, stated: Any, index: Index) -> Stated:
        """A relation at one value of its letters."""
        at = dict(zip(stated.letters, fixed(index), strict=True))
        left, right = (t.reindex(side, at) for side in (stated.left, stated.right))
        return replace(stated, left=left, right=right, letters=(), where=())

    def polynomial(self, value: Polynomial) -> Math:
        def product(own: tuple[int, ...]) -> Math:
            if own[1:] == own[:1] != ():
                return raised(self.unknown(own[0]), "2", "²")
            return m.joined(Math(), map(self.unknown, own))

        terms = sorted(monomials(value), key=lambda term: (len(term[0]), term[0]))
        return combination((coefficient, product(own)) for own, coefficient in terms)

    def letters(self, name: str) -> tuple[t.Letter, ...]:
        own = self.scope[name]
        return own.letters[: -1 if own.opened else None]

    def indices(self, name: str) -> list[Index]:
        """Those at which the name exists, a vector's coordinates aside."""
        exists = self.system.data.exists(self.scope[name])
        shape = self.system.data.shape(self.letters(name))
        return [index for index in np.ndindex(shape) if exists[index].any()]

    def heading(self, letters: Sequence[t.Letter]) -> Math:
        return m.joined(m.COMMA, map(self.c.math, letters))

    def arrays(self, arrays: Mapping[str, Array], **how: bool) -> Iterator[Block]:
        """Lone values in a display, and a table for the names that share their indices."""
        lone = [
            self.c.entry(name) + m.EQUALS + numerals(array, stacked=True, **how).nested(2)
            for name, array in arrays.items()
            if not self.letters(name)
        ]
        if lone:
            yield display(m.joined(m.APART, lone))
        groups: dict[Any, list[str]] = {}
        for name in filter(self.letters, arrays):
            own = tuple(letter.size for letter in self.letters(name))
            groups.setdefault((own, tuple(self.indices(name))), []).append(name)
        for (sizes, indices), names in groups.items():
            letters = self.letters(names[0])
            if len(sizes) == 2 and all(arrays[name].ndim == 2 for name in names):
                for name in names:
                    yield from self._matrix(name, arrays[name], how)
            elif indices:
                rows = [
                    [counted(index), *(numerals(arrays[name][index], **how) for name in names)]
                    for index in indices
                ]
                yield from tables(
                    [
                        self.heading(letters),
                        *(self.c.math.entry(name, [*map(self.c.math, letters)]) for name in names),
                    ],
                    rows,
                )

    def _matrix(self, name: str, array: Array, how: dict[str, bool]) -> Iterator[Block]:
        first, exists = self.letters(name)[0], set(self.indices(name))
        header = [
            self.c.math.shaped(t.Ref(name, (first, *fixed([k])))) for k in range(array.shape[1])
        ]
        rows = [
            [
                counted((i,)),
                *(numerals(x, **how) if (i, k) in exists else "" for k, x in enumerate(row)),
            ]
            for i, row in enumerate(array)
        ]
        yield from tables([self.heading([first]), *header], rows)
