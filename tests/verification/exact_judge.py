"""Small convex QPs, stated by hand and solved in fractions. It shares no code with svmsym."""

from dataclasses import dataclass, field
from fractions import Fraction

import numpy as np
from flint import fmpq


def exact(array):
    def fraction(number):
        return fmpq(*Fraction(number).as_integer_ratio())

    return np.vectorize(fraction, otypes=[object])(np.asarray(array, float))


@dataclass
class Program:
    """Minimise ½zᵀQz + cᵀz + constant, with rows·z ≥ bounds.

    `places` gives each variable's part of z, and `families` each multiplier's rows.
    """

    places: dict
    Q: np.ndarray
    c: np.ndarray
    constant: object = 0
    rows: list = field(default_factory=list)
    bounds: list = field(default_factory=list)
    families: dict = field(default_factory=dict)

    @classmethod
    def over(cls, **sizes):
        ends = np.cumsum([0, *sizes.values()])
        places = dict(zip(sizes, map(slice, ends, ends[1:]), strict=False))
        return cls(places, exact(np.zeros((ends[-1], ends[-1]))), exact(np.zeros(ends[-1])))

    def linear(self, **blocks):
        """One row for each row of the blocks, which are the coefficients of their variables."""
        height = max(len(np.atleast_2d(block)) for block in blocks.values())
        matrix = exact(np.zeros((height, len(self.c))))
        for name, block in blocks.items():
            matrix[:, self.places[name]] += block
        return matrix

    def add_squares(self, matrix, targets, weight):
        """weight·‖matrix·z − targets‖²."""
        targets = targets + exact(np.zeros(len(matrix)))
        self.Q = self.Q + 2 * weight * matrix.T @ matrix
        self.c = self.c - 2 * weight * matrix.T @ targets
        self.constant += weight * targets @ targets

    def require(self, name, matrix, bounds):
        self.families[name] = slice(len(self.rows), len(self.rows) + len(matrix))
        self.rows += list(matrix)
        self.bounds += list(bounds + exact(np.zeros(len(matrix))))

    def objective(self, z):
        return z @ self.Q @ z / 2 + self.c @ z + self.constant

    def violations(self, z):
        return np.array(
            [max(b - row @ z, 0) for row, b in zip(self.rows, self.bounds, strict=True)]
        )

    def solved(self, fixed=None):
        """The minimiser and its multipliers, or None. `fixed` holds the leading entries of z."""
        fixed = exact(np.zeros(0)) if fixed is None else fixed
        held, rows = len(fixed), np.array(self.rows, object).reshape(-1, len(self.c))
        c = self.c[held:] + self.Q[held:, :held] @ fixed
        bounds, A, Q = self.bounds - rows[:, :held] @ fixed, rows[:, held:], self.Q[held:, held:]
        # With z = z⁺ − z⁻, the optimality conditions are a monotone complementarity problem.
        M = np.block([[Q, -Q, -A.T], [-Q, Q, A.T], [A, -A, exact(np.zeros((len(A), len(A))))]])
        found = _criss_cross(M, np.concatenate([c, -c, -bounds]))
        if found is None:
            return None
        above, below, multipliers = np.split(found, [len(c), 2 * len(c)])
        return np.concatenate([fixed, above - below]), multipliers


def _criss_cross(M, q):
    """x ≥ 0 with w = Mx + q ≥ 0 and xᵀw = 0, by the least-index rule, which always ends."""
    table, swapped = np.column_stack([M, q]), np.zeros(len(q), bool)

    def pivot(r, s):
        row, column, entry = table[r].copy(), table[:, s].copy(), table[r, s]
        for i in np.flatnonzero(column != 0):
            table[i] -= column[i] / entry * row
        table[r], table[:, s], table[r, s] = -row / entry, column / entry, 1 / entry

    while (negative := np.flatnonzero(table[:, -1] < 0)).size:
        r = negative[0]
        if table[r, r] > 0:
            pivot(r, r)
            swapped[r] ^= True
            continue
        if not (rising := np.flatnonzero(table[r, :-1] > 0)).size:
            return None
        s = rising[0]
        if table[s, s] > 0 and s > r:
            pivot(s, s)
            swapped[s] ^= True
            continue
        pivot(r, s)
        pivot(s, r)
        table[[r, s]] = table[[s, r]]
        table[:, [r, s]] = table[:, [s, r]]
        swapped[[r, s]] ^= True
    return np.where(swapped, table[:, -1], fmpq(0))
