"""Splitting several classes into pairs, and voting among them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from svmsym.ground.types import Array


@dataclass(frozen=True, eq=False)
class Pairing:
    """One against one. `members` gives each training row's position among the sorted `classes`."""

    classes: Array
    members: Array

    @property
    def pairs(self) -> list[tuple[int, int]]:
        """(0, 1), (0, 2), …, (1, 2), …: LIBSVM's order."""
        return list(combinations(range(len(self.classes)), 2))

    @property
    def labels(self) -> list[tuple[Any, Any]]:
        classes = self.classes.tolist()
        return [(classes[a], classes[b]) for a, b in self.pairs]

    @property
    def rows(self) -> Iterator[Array]:
        return (np.flatnonzero((self.members == a) | (self.members == b)) for a, b in self.pairs)

    def vote(self, later_wins: Array) -> Array:
        """The winner of most pairs in each row, and of equals the earliest, as in LIBSVM."""
        votes = np.zeros((len(later_wins), len(self.classes)), dtype=np.intp)
        for wins, (a, b) in zip(later_wins.T, self.pairs, strict=True):
            votes[:, a] += ~wins
            votes[:, b] += wins
        return self.classes[votes.argmax(axis=1)]
