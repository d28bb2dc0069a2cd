"""What only the data can show: that each position exists, and that each function has a value."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from svmsym.atoms.intervals import REALS, Range
from svmsym.errors import DataError
from svmsym.ground.types import Array
from svmsym.numeric.data import Axes, Data
from svmsym.numeric.emission import Emitted
from svmsym.numeric.products import Products
from svmsym.problem import tree as t
from svmsym.problem.model import Problem
from svmsym.problem.positions import cuts, least_sizes
from svmsym.problem.ranges import range_of
from svmsym.problem.unparse import unparse
from svmsym.symbolic.algebra import Scope
from svmsym.symbolic.canonical import expand


def require_defined(problem: Problem, data: Data) -> None:
    for size, count in data.sizes.items():
        bounds = size in problem.declarations and problem.declarations[size].bounds
        if bounds and count < bounds.low:
            user = least_sizes(problem).get(size, (0, "the problem"))[1]
            raise DataError(f"{user} needs {size} to be at least {bounds.low}, but it is {count}")
    for node, where in doubtful(problem):
        if isinstance(node, t.Ref):
            _require_positions(node, where, problem.declarations, data)
        elif isinstance(node, t.Reduction):
            _require_options(node, where, data)
        else:
            _require_domain(node, where, problem, data)


@lru_cache(maxsize=128)
def doubtful(problem: Problem) -> list[tuple[t.Ref | t.Reduction | t.Call, t.Where]]:
    """Inner nodes come first, each with the conditions under which it is read."""

    def visit(node: t.Node, where: t.Where) -> Iterator[tuple[t.Node, t.Where]]:
        for part in t.indices_of(node):
            if isinstance(part, t.Node):
                yield from visit(part, where)
            if isinstance(part, t.Comparison):
                where = (*where, part)
        for part in t.operands(node):
            yield from visit(part, where)
        yield node, where[: len(where) - len(getattr(node, "where", ()))]

    def is_doubtful(node: t.Node) -> bool:
        if isinstance(node, t.Ref):
            return any(isinstance(index, t.Fixed) for index in node.indices)
        if isinstance(node, t.Reduction):
            return bool(node.where) and math.isinf(node.atom.neutral)
        return isinstance(node, t.Call) and any(a.domain != REALS for a in node.atom.arguments)

    written = (*problem.expressions, problem.decision or t.ZERO)
    found = (pair for node in written for pair in visit(node, ()))
    return [pair for pair in dict.fromkeys(found) if is_doubtful(pair[0])]  # type: ignore[misc]


def _axes(*nodes: t.Node) -> Axes:
    return tuple(dict.fromkeys(letter for node in nodes for letter in t.free_letters(node)))


def _is_known(data: Data, *nodes: t.Node) -> bool:
    """A new sample's data is not."""
    return all(n in data.values or n in data.sizes for node in nodes for n in t.names_in(node))


def _first(failing: Array, axes: Axes) -> tuple[tuple[int, ...], str]:
    entry = tuple(np.argwhere(failing)[0])
    place = ", ".join(f"{letter.name} = {k + 1}" for letter, k in zip(axes, entry, strict=True))
    return entry, f" at {place} (counting from 1)" * bool(place)


def _require_positions(ref: t.Ref, where: t.Where, scope: Scope, data: Data) -> None:
    declared = scope[ref.name]
    if _is_known(data, *where) and not data.holds(where, _axes(*where)).any():
        return
    for index, size, (start, end) in zip(ref.indices, declared.shape, cuts(declared), strict=False):
        count = data.sizes[size]
        if isinstance(index, t.Fixed) and not start <= data.grid(index, ()) < count - end:
            raise DataError(
                f"the problem uses {unparse(ref)}, which does not exist when {size} = {count}"
            )


def _require_options(node: t.Reduction, where: t.Where, data: Data) -> None:
    if not _is_known(data, *where, *node.where):
        return
    outer = tuple(letter for letter in _axes(*where, *node.where) if letter not in node.letters)
    allowed = data.holds(node.where, outer + node.letters)
    empty = data.holds(where, outer) & ~allowed.any(axis=tuple(range(len(outer), allowed.ndim)))
    if empty.any():
        raise DataError(f"{unparse(node)} is over no entries{_first(empty, outer)[1]}")


def _require_domain(call: t.Call, where: t.Where, problem: Problem, data: Data) -> None:
    scope = problem.declarations
    wanted = [(a, call.atom.argument(k).domain) for k, a in enumerate(call.arguments)]
    for node, domain in (*wanted, (call, REALS)):
        proved = node is not call and range_of(node, scope) in domain
        if proved or not _is_known(data, node, *where):
            continue
        axes = _axes(node, *where)
        with np.errstate(all="ignore"):
            values = Emitted(expand(node, scope)).table(Products(data, scope), axes)
        if (failing := data.holds(where, axes) & ~_inside(values, domain)).any():
            entry, place = _first(failing, axes)
            needed = "positive" if domain.nonzero else "finite" if node is call else "nonnegative"
            raise DataError(
                f"{unparse(call)} has no value on this data: {unparse(node)} is "
                f"{values[entry]:g}{place}, but must be {needed}"
            )


def _inside(values: Array, domain: Range) -> Array:
    between = np.isfinite(values) & (float(domain.low) <= values) & (values <= float(domain.high))
    return between & (values != 0) if domain.nonzero else between
