"""A track's turns as breakpoints, with what changes at each in the problem's own names."""

from __future__ import annotations

from typing import Literal, NamedTuple

import numpy as np

from svmsym.ground.types import Array
from svmsym.numeric.parametric import ParametricDual
from svmsym.solvers.homotopy.track import FREE
from svmsym.solvers.homotopy.walk import LOWER, UPPER
from svmsym.symbolic.kernel_form import sample_set

State = Literal["lower", "free", "upper"]
_STATES: dict[int, State] = {LOWER: "lower", FREE: "free", UPPER: "upper"}
_SAME = 1e-10  # values of the parameter that are this close, in proportion, are one


class Change(NamedTuple):
    """As the parameter rises, `multiplier[entry]` goes from one state to another.

    It is held at its "lower" or "upper" bound, or is "free" between them. `row` is the sample
    that the entry belongs to, if it belongs to one.
    """

    multiplier: str
    entry: tuple[int, ...]
    before: State
    after: State
    row: int | None

    def __str__(self) -> str:
        entry = f"[{', '.join(map(str, self.entry))}]" * bool(self.entry)
        return f"{self.multiplier}{entry}: {self.before} → {self.after}"


def breakpoints(dual: ParametricDual) -> tuple[Array, tuple[tuple[Change, ...], ...]]:
    line, turns = dual.line, dual.track.turns
    merged: list[tuple[float, dict[int, tuple[int, int]]]] = []
    for value, turn in zip(line.values(np.array([t.s for t in turns])), turns, strict=True):
        near = _SAME * abs(value)
        if merged and value - merged[-1][0] <= near:
            earlier = merged[-1][1]
            earlier |= {i: (earlier.get(i, own)[0], own[1]) for i, own in turn.changes.items()}
        elif line.low + near < value < line.high - near:
            merged.append((value, dict(turn.changes)))
    owners, samples = list(dual.owners()), sample_set(dual.found.problem)
    changes = tuple(
        tuple(
            _change(dual, samples, owners[dual.system.kept[index]], states)
            for index, states in sorted(moves.items())
            if states[0] != states[1]
        )
        for _, moves in merged
    )
    return np.array([value for value, _ in merged]), changes


def _change(
    dual: ParametricDual, samples: str | None, owner: tuple[str, int], states: tuple[int, int]
) -> Change:
    name, flat = owner
    compiled, (before, after) = dual.first.dual, (_STATES[state] for state in states)
    declared = compiled.flat_scope[name]
    if name not in compiled.multipliers:
        # This is the price of the sign of a multiplier, which is 0 just where the price is free.
        name = next((own for own, price in compiled.sign_prices.items() if price == name), name)
        before, after = ("lower" if state == FREE else "free" for state in states)
    places = np.unravel_index(flat, dual.data.shape(declared.letters))
    sizes = [letter.size for letter in declared.letters]
    cuts = [start for start, _ in compiled.flat_scope[name].trimmed] + [0] * len(places)
    entry = tuple(int(place) - cut for place, cut in zip(places, cuts, strict=False))
    row = int(places[sizes.index(samples)]) if samples in sizes else None
    return Change(name, entry, before, after, row)
