"""Second-order cones of variables, head ≥ ‖tail‖, with Nesterov and Todd's scaling.

A cone with no tail keeps one variable positive. All cones lie end to end in one flat array.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from svmsym.ground.types import Array


@dataclass(frozen=True)
class Cones:
    """Cone k has the variables columns[owner == k], with its head first."""

    columns: Array
    owner: Array

    @cached_property
    def heads(self) -> Array:
        return np.flatnonzero(np.diff(self.owner, prepend=-1))

    @property
    def count(self) -> int:
        return len(self.heads)

    @cached_property
    def unit(self) -> Array:
        return 1.0 * (np.diff(self.owner, prepend=-1) > 0)

    @cached_property
    def has_tail(self) -> Array:
        return np.diff(self.heads, append=len(self.owner)) > 1

    @cached_property
    def are_signs(self) -> bool:
        """With no tails, each operation is that of plain numbers."""
        return len(self.owner) == self.count

    @cached_property
    def _tails(self) -> Array:
        return 1 - self.unit

    @cached_property
    def with_tails(self) -> tuple[Cones, Array]:
        """Those cones, and a mask of their entries."""
        return self.only(self.has_tail), self.has_tail[self.owner]

    def only(self, kept: Array) -> Cones:
        entries = kept[self.owner]
        return Cones(self.columns[entries], (np.cumsum(kept) - 1)[self.owner[entries]])

    def total(self, entries: Array) -> Array:
        if self.count == 1:
            return entries.sum(keepdims=True)
        return entries if self.are_signs else np.bincount(self.owner, entries, self.count)

    def each(self, values: Array) -> Array:
        """From one for each cone, what broadcasts over their entries."""
        return values if self.count == 1 or self.are_signs else values[self.owner]

    def tail(self, x: Array) -> Array:
        return x * self._tails

    def length(self, x: Array) -> Array:
        return np.sqrt(self.total(self.tail(x) ** 2))

    def depth(self, x: Array) -> Array:
        return x[self.heads] - self.length(x)

    def size(self, x: Array) -> Array:
        """√(head² − ‖tail‖²)."""
        head, length = x[self.heads], self.length(x)
        return np.sqrt(head - length) * np.sqrt(head + length)

    def product(self, x: Array, y: Array) -> Array:
        """Jordan's, x∘y."""
        if self.are_signs:
            return x * y
        found = self.each(x[self.heads]) * y + self.each(y[self.heads]) * x
        found[self.heads] = self.total(x * y)
        return found

    def quotient(self, y: Array, x: Array) -> Array:
        """The u with x∘u = y."""
        if self.are_signs:
            return y / x
        head = x[self.heads]
        first = (head * y[self.heads] - self.total(self.tail(x) * y)) / self.size(x) ** 2
        found = (y - self.each(first) * x) / self.each(head)
        found[self.heads] = first
        return found

    def rotated(self, w: Array, x: Array, sign: int) -> Array:
        """x under the hyperbolic rotation that takes the unit to w, or with sign −1 its inverse."""
        if self.are_signs:
            return x
        head, along = w[self.heads], self.total(self.tail(w) * x)
        found = x + self.each(sign * x[self.heads] + along / (1 + head)) * w
        found[self.heads] = head * x[self.heads] + sign * along
        return found

    def rate(self, x: Array, step: Array) -> float:
        """One over the greatest multiple of the step that stays inside."""
        if self.are_signs:
            return float((-step / x).max(initial=0))
        size = self.each(self.size(x))
        return float(np.max(-self.depth(self.rotated(x / size, step / size, -1)), initial=0))


class Scaling:
    """The W with W·dual = W⁻¹·x, which is `middle`."""

    def __init__(self, cones: Cones, x: Array, dual: Array) -> None:
        self.cones, each = cones, cones.each
        if cones.are_signs:
            self.w, self.factor, self.middle = (
                cones.unit,
                np.sqrt(x / dual),
                np.sqrt(x) * np.sqrt(dual),
            )
            return
        sizes = cones.size(x), cones.size(dual)
        a, b = x / each(sizes[0]), dual / each(sizes[1])
        gamma = np.sqrt((1 + np.maximum(cones.total(a * b), 1)) / 2)
        self.w = (a + (2 * cones.unit - 1) * b) / (2 * each(gamma))
        self.w[cones.heads] = np.hypot(1, cones.length(self.w))
        self.factor = np.sqrt(sizes[0] / sizes[1])
        self.middle = self.forward(dual)

    def forward(self, y: Array) -> Array:
        return self.cones.rotated(self.w, y, 1) * self.cones.each(self.factor)

    def backward(self, y: Array) -> Array:
        return self.cones.rotated(self.w, y, -1) / self.cones.each(self.factor)

    def hessian(self) -> tuple[Array, list[tuple[Array, Array]]]:
        """W⁻² as a diagonal plus two terms c·vvᵀ a cone, on the eigenvectors v that stand out."""
        cones = self.cones
        if cones.are_signs:
            return self.factor**-2.0, []
        length, base = cones.length(self.w), self.factor**-2.0
        axis = cones.tail(self.w) / np.where(length > 0, length, 1)[cones.owner]
        stretch = self.w[cones.heads] + length
        stiff = (cones.unit - axis) / np.sqrt(2), base * 2 * length * stretch
        soft = (cones.unit + axis) / np.sqrt(2), -base * 2 * length / stretch
        return base[cones.owner], [stiff, soft]
