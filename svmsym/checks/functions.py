"""Nothing that an atom declares is trusted: its formulas are tested against its value."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache
from typing import Any

from svmsym.atoms import Atom
from svmsym.atoms.intervals import between
from svmsym.checks.inexact import STEP
from svmsym.checks.interpreter import InDomain, evaluate
from svmsym.problem import formulas
from svmsym.problem import tree as t

_ARGUMENTS = [Fraction(n) for n in ("-7/2", "-2/3", "0", "1/5", "9/7", "4")]
_WEIGHT = Fraction(7, 4)
_NUDGES = [Fraction(n) for n in ("-9/4", "-1/16", "0", "1/16", "9/4")]
_FAR = (Fraction(1, 64), 1, 6, 4096)


@lru_cache(maxsize=256)
def false_claims(atom: Atom) -> frozenset[str]:
    """The names of the atom's fields that its value contradicts."""
    tester = _Tester(atom)
    claims = itertools.chain(tester.of_values(), tester.of_conjugates() if atom.conjugate else ())
    return frozenset(name for name, holds in claims if not holds)


def _dot(first: Sequence[Any], second: Sequence[Any]) -> Any:
    return sum(a * b for a, b in zip(first, second, strict=True))


class _Tester:
    """g is the atom, or minus a concave one. None stands for no finite value."""

    def __init__(self, atom: Atom) -> None:
        self.atom, self.count = atom, 2 if atom.variadic else len(atom.arguments)
        self.arguments = [t.Ref(f"a{k}") for k in range(self.count)]
        self.slopes = [t.Ref(f"u{k}") for k in range(self.count)]
        self.call = t.Call(atom, tuple(self.arguments))
        self.grid = list(itertools.product(_ARGUMENTS, repeat=self.count))
        self.heights = {v: g for v in self.grid if (g := self.g(v)) is not None}

    def at(self, node: t.Node, point: Sequence[Any] = (), slopes: Sequence[Any] = ()) -> Any:
        pairs = (*zip(self.arguments, point, strict=False), *zip(self.slopes, slopes, strict=False))
        values = InDomain({ref.name: {(): value} for ref, value in pairs}, c={(): _WEIGHT})
        with suppress(ZeroDivisionError):
            return evaluate(node, values, {})
        return None

    def g(self, point: Sequence[Any]) -> Any:
        value = self.at(self.call, point)
        return None if value is None else self.atom.curvature * value

    def of_values(self) -> Iterator[tuple[str, bool]]:
        atom, heights, side = self.atom, self.heights, self.atom.curvature
        for v in self.grid:
            inside = all(between(a, a) in atom.argument(k).domain for k, a in enumerate(v))
            # Where two arguments are at the edge together, the domain is no product.
            yield "domain", (v in heights) == inside or (inside and self.count > 1 and 0 in v)
            wanted = float(heights[v]) if v in heights else math.inf
            found = side * float(atom.value(*map(float, v)))
            yield "value", math.isclose(found, wanted, rel_tol=1e-12, abs_tol=1e-12)
        for v, height in heights.items():
            stated = atom.range(*(between(a, a) for a in v))
            value = side * height
            yield "range", value >= stated.low if math.isfinite(stated.low) else True
            yield "range", value <= stated.high if math.isfinite(stated.high) else True
            yield "range", bool(value) or not stated.nonzero
            written = self.at(formulas.spelt(self.call), v)
            yield "spelling", written == value if written is not None else 0 in v
            if atom.pieces:
                levels = (side * (_dot(p.slopes, v) + p.offset) for p in atom.pieces(self.count))
                yield "pieces", max(levels) == height
            for formula in atom.with_constant if all(v) else ():
                yield "with_constant", self.at(formulas.written(self.call, formula), v) == value
        for (v, low), (w, high) in itertools.combinations(heights.items(), 2):
            moved = [k for k in range(self.count) if v[k] != w[k]]
            if len(moved) == 1:
                [k] = moved
                rising = atom.direction(1 if v[k] >= 0 else -1 if w[k] <= 0 else 0, k)
                yield "monotonicity", rising * side * (high - low) >= 0
            if not atom.derivative:
                middle = self.g([(a + b) / 2 for a, b in zip(v, w, strict=True)])
                yield "curvature", low + high >= 2 * middle

    def gradient(self, v: Sequence[Fraction]) -> list[Any]:
        ends = [
            [self.g([a + side * STEP * (j == k) for j, a in enumerate(v)]) for side in (1, -1)]
            for k in range(self.count)
        ]
        return [(ahead - behind) / (2 * STEP) for ahead, behind in ends]

    def of_conjugates(self) -> Iterator[tuple[str, bool]]:
        """Fenchel and Young's gap is 0 at a gradient, and is never negative in the domain."""
        stated = formulas.derivatives(self.call)
        least = formulas.least(self.call, t.Ref("c"), self.slopes)

        def is_allowed(u: Sequence[Any]) -> bool:
            sides = (
                (self.at(r.left, (), u), r.relation, self.at(r.right, (), u)) for r in least.domain
            )
            return all(a is not None and b is not None and t.COMPARE[r](a, b) for a, r, b in sides)

        far = {tuple(scale * a for a in v) for v in self.heights for scale in _FAR}
        reached = [
            ([*map(float, v)], float(_WEIGHT * g)) for v in far if (g := self.g(v)) is not None
        ]
        nudges = list(itertools.product(_NUDGES, repeat=self.count))
        others: list[Sequence[Any]] = [*filter(all, nudges)]  # at 0 the least may be −∞
        gradients = {v: self.gradient(v) for v in self.heights if all(v)}
        for number, (v, gradient) in enumerate(gradients.items()):
            slopes = [self.at(formula, v) for formula in stated]
            yield "derivative", [s and self.atom.curvature * s for s in slopes] == gradient
            tangent = self.heights[v] - _dot(gradient, v)
            yield (
                "curvature",
                all(g - _dot(gradient, w) >= tangent for w, g in self.heights.items()),
            )
            u = [_WEIGHT * slope for slope in gradient]
            yield "conjugate_domain", is_allowed(u)
            yield "conjugate", self.at(least.value, (), u) == _WEIGHT * tangent
            yield "maximiser", [self.at(m, (), u) for m in least.minimisers] in ([], list(v))
            for nudge in nudges[number % self.count**3 :: self.count**3]:
                others.append([a + b for a, b in zip(u, nudge, strict=True)])
        for other in filter(is_allowed, others):
            bound, slopes = self.at(least.value, (), other), [*map(float, other)]
            lowest = min(g - _dot(slopes, w) for w, g in reached)
            yield "conjugate_domain", bound is not None and lowest >= float(bound) - 1e-6
