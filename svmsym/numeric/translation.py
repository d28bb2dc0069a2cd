"""Centring for terms such as ‖x − c‖², which moving every vector alike leaves unchanged.

Multiplied out, they cancel most of their digits on data that is far from the origin.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from svmsym.checks.instances import Instance
from svmsym.checks.interpreter import tabulate
from svmsym.ground.types import Array
from svmsym.numeric.data import Data
from svmsym.problem import tree as t
from svmsym.symbolic.algebra import Scope


def movable_vectors(expressions: Sequence[t.Node], scope: Scope) -> dict[str, list[str]]:
    """The vectors of each space in which a common translation changes no expression.

    That is a polynomial identity, so an exact random instance decides it. A condition could hide a
    term from the instance, so with one nothing moves.
    """
    parts = (part for node in expressions for part in t.walk(node))
    if any(
        t.is_function(part) or isinstance(part, t.Reduction | t.Norm | t.When) for part in parts
    ):
        return {}
    names = {name for node in expressions for name in t.names_in(node)}
    instance, found = Instance(scope, trial=0), {}
    here = {**instance.given, **instance.draw(names - instance.given.keys())}
    for space in {scope[name].size for name in names if scope[name].is_vector}:
        vectors = sorted(n for n in names if scope[n].is_vector and scope[n].size == space)
        step = next(iter(instance.draw(vectors[:1])[vectors[0]].values()))
        there = here | {n: {entry: v + step for entry, v in here[n].items()} for n in vectors}
        try:
            if not any(
                value + -tabulate(node, t.free_letters(node), there)[entry]
                for node in expressions
                for entry, value in tabulate(node, t.free_letters(node), here).items()
            ):
                found[space] = vectors
        except ZeroDivisionError:
            continue
    return found


def centring(data: Data, movable: Mapping[str, list[str]]) -> dict[str, Array]:
    """How far to move each vector: by the mean of one that is known, if all those are dense."""
    steps: dict[str, Array] = {}
    for space, names in movable.items():
        known = [data.values[name] for name in names if name in data.values]
        if known and space not in data.kernels and all(isinstance(v, np.ndarray) for v in known):
            steps |= dict.fromkeys(names, known[-1].mean(axis=0))
    return steps


def centred(data: Data, steps: Mapping[str, Array]) -> Data:
    known = steps.keys() & data.values.keys()
    return data.with_values({name: data.values[name] - steps[name] for name in known})
