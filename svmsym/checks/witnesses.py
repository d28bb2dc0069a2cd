"""Tiny instances in fractions on which two formulas or two duals disagree.

The exact interpreter judges every point. A linear programme only proposes them.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import Any

import numpy as np

from svmsym.checks.inexact import Near
from svmsym.checks.instances import Instance
from svmsym.checks.interpreter import InDomain, Values, Vector, evaluate, holds, positions
from svmsym.checks.probe import defined, margins
from svmsym.problem import tree as t
from svmsym.problem.positions import least_sizes
from svmsym.problem.primal import Bounds, Declaration
from svmsym.problem.programs import DualProgram
from svmsym.problem.records import Condition, Record

_SIZES = (2, 2, 2, 3, 3, 2, 4, 4, 3, 4, 5, 5, 1, 4, 6, 7)  # of the greatest set, in turn
_NUMBERS = [Fraction(n) for n in ("1/2", "2", "3", "1/4", "1")]
_MOST_TERMS = 5_000  # in one sum of an instance
_MOST_ENTRIES = 120  # of the multipliers
NO_VALUE = (ZeroDivisionError, KeyError, OverflowError)


class TinyInstance(Instance):
    """Numbers that a reader can check by hand, at sizes beyond those of the usual checks too."""

    def __init__(self, record: Record, sizes: Mapping[str, int], seed: int) -> None:
        super().__init__(record.scope, 2 * seed + 2)  # a trial without zeros
        self.given = {name: {(): Fraction(count)} for name, count in sizes.items()}
        givens = (n for n, d in self.scope.items() if d.role in ("data", "param"))
        self.given |= self.draw(givens, typed=True)
        for points in (declared for declared in self.scope.values() if declared.gram):
            self._make_gram(points)

    def _number(self) -> Fraction:
        return self.random.choice((-1, 1)) * self.random.choice(_NUMBERS)

    def _between(self, bounds: Bounds) -> Fraction:
        if math.isinf(bounds.low) or math.isinf(bounds.high):
            return super()._between(bounds)
        return Fraction(bounds.low + (bounds.high - bounds.low) * self.random.randint(1, 3) / 4)


def tiny_instances(record: Record, nodes: Iterable[t.Node]) -> Iterator[TinyInstance]:
    least = least_sizes(record.problem)
    names = [name for name, declared in record.scope.items() if declared.role == "size"]
    depth = max(map(t.sum_depth, nodes))
    for seed, most in enumerate(_SIZES):
        counts = (
            most if seed % 2 == 0 else min(most, 2 + (k + seed // 2) % 2 * most)
            for k in itertools.count()
        )
        sizes = {
            name: int(name) if name.isdigit() else max(count, least.get(name, (1,))[0])
            for name, count in zip(names, counts, strict=False)
        }
        if max(sizes.values(), default=1) ** max(depth, 2) <= _MOST_TERMS:
            yield TinyInstance(record, sizes, seed)


def shown(value: Any) -> str:
    if isinstance(value, Vector):
        return f"({', '.join(map(shown, value.entries))})"
    return f"about {float(value):.10g}" if isinstance(value, Near) else str(value)


def described(values: Values, names: Iterable[str], scope: Mapping[str, Declaration]) -> str:
    """The sizes and these names' entries, with positions counted from 1."""

    def nested(name: str, entry: tuple[int, ...]) -> str:
        own = scope[name]
        if len(entry) == len(own.letters):
            return shown(values[name][entry] + 1 if own.kind == "index" else values[name][entry])
        count = int(values[own.letters[len(entry)].size][()])
        return f"[{', '.join(nested(name, (*entry, k)) for k in range(count))}]"

    names = {*names, *(size for name in names for size in scope[name].shape)}
    roles = ("size", "data", "param", "variable", "multiplier")
    listed = (n for role in roles for n, d in scope.items() if d.role == role and n in names)
    return ", ".join(f"{n} = {nested(n, ())}" for n in listed if n in values and not n.isdigit())


def where_nonzero(node: t.Node, record: Record) -> str:
    """A point at which the scalar is not 0, in words, or "" if none was found."""
    for instance in tiny_instances(record, [node]):
        with suppress(*NO_VALUE):
            values = InDomain(instance.point(typed=True))
            if value := evaluate(node, values, {}):
                point = described(values, t.names_in(node), record.scope)
                return f"its sides differ by {shown(value)} at {point}"
    return ""


def _entries(condition: Condition, values: Values) -> list[Any]:
    table = margins(condition, InDomain(values)).values()
    return [a for m in table for a in (m.entries if isinstance(m, Vector) else (m,))]


def meets(condition: Condition, values: Values) -> bool:
    is_equality = condition.relation == "=="
    return all(m == 0 if is_equality else m >= 0 for m in _entries(condition, values))


class Points:
    """Values of the multipliers that two duals share, on one instance."""

    def __init__(self, instance: TinyInstance, names: Iterable[str]) -> None:
        self.given, self.random = instance.given, instance.random
        self.declared = [instance.scope[name] for name in sorted(names)]
        self.count = sum(math.prod(int(self.given[s][()]) for s in d.shape) for d in self.declared)

    def at(self, numbers: Sequence[Fraction]) -> Values:
        stream, values = iter(numbers), dict(self.given)
        for own in self.declared:
            values[own.name] = {}
            for at in positions(own.letters, self.given):
                width = int(self.given[own.size][()]) if own.is_vector else 1
                entry = Vector(itertools.islice(stream, width)) if own.is_vector else next(stream)
                values[own.name][tuple(at.values())] = entry * holds(own.where, self.given, at)
        return values

    def proposed(self, program: DualProgram) -> list[list[Fraction]]:
        """Corners of a box cut by its affine conditions, points between them, and multiples."""
        from scipy.optimize import linprog

        if not 0 < self.count <= _MOST_ENTRIES:
            return [[]] * (not self.count)
        rows: dict[bool, list[Any]] = {True: [], False: []}
        trial = [Fraction(self.random.randint(-9, 9), 7) for _ in range(self.count)]
        units = ([Fraction(k == own) for k in range(self.count)] for own in range(-1, self.count))
        points = [defined(self.at(numbers), program.definitions) for numbers in (trial, *units)]
        for condition in (*program.conditions, *program.domain()):
            with suppress(*NO_VALUE, ValueError):
                there, origin, *ends = np.array([_entries(condition, p) for p in points], float)
                slopes = (np.array(ends) - origin).T
                if np.allclose(origin + slopes @ np.array(trial, float), there):
                    rows[condition.relation == "=="] += list(np.c_[-slopes, origin])
        upper, equal = (np.reshape(rows[kind], (-1, self.count + 1)) for kind in (False, True))
        system = upper[:, :-1], upper[:, -1], equal[:, :-1], equal[:, -1]
        corners = []
        for box, lean in itertools.product((2, 100), (-1, 0, 0, 1)):
            cost = [self.random.uniform(-1, 1) + lean for _ in range(self.count)]
            if (found := linprog(cost, *system, bounds=(-box, box))).success:
                corners.append([Fraction(a).limit_denominator(10_000) for a in found.x])
        between = [
            [(a + b) / 2 for a, b in zip(*pair, strict=True)]
            for pair in itertools.pairwise(corners)
        ]
        centre = [[sum(column, Fraction(0)) / len(column) for column in zip(*corners, strict=True)]]
        multiples = [[a * Fraction(k, 8) for a in c] for c in corners[:4] for k in (1, 9)]
        return [*corners, *between, *centre, *multiples] if corners else []


Claim = Callable[[Values, Values], str]  # what is wrong at a point, as each dual sees it, or ""


def refutations(
    claims: Sequence[Claim],
    duals: tuple[DualProgram, DualProgram],
    shared: set[str],
    record: Record,
) -> list[str]:
    """For each claim, what is wrong and where, or "". It stops at the first instance with any."""
    scope, found = record.scope, [""] * len(claims)
    names = duals[0].names() | duals[1].names()
    names = {name for name in names if scope[name].role != "multiplier"}
    for instance in tiny_instances(record, (*duals[0].nodes, *duals[1].nodes)):
        points = Points(instance, shared)
        with suppress(*NO_VALUE):
            for numbers in dict.fromkeys(tuple(n) for d in duals[::-1] for n in points.proposed(d)):
                views = [defined(points.at(numbers), dual.definitions) for dual in duals]
                for k, claim in enumerate(claims):
                    with suppress(*NO_VALUE):
                        if not found[k] and (wrong := claim(*views)):
                            point = described(views[0], names | shared | duals[0].names(), scope)
                            found[k] = f"At {point}: {wrong}."
                if all(found):
                    break
        if any(found):
            break
    return found
