"""Putting features on a common scale, with a map that is fitted once and then stored."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, get_args

import numpy as np
from scipy import sparse

from svmsym.errors import DataError
from svmsym.ground.arrays import as_numbers
from svmsym.ground.memory import dense, require_memory
from svmsym.ground.options import Scale
from svmsym.ground.types import Array

KINDS = get_args(Scale)


@dataclass(frozen=True, eq=False)
class Scaling:
    """x ↦ (x − centre)/spread. A column that was constant in training has spread 0 and maps to 0.

    "standard" gives the training columns mean 0 and variance 1, and "range" maps them to [−1, 1].
    "maxabs" only divides, by each column's largest size, so zeros stay zeros.
    """

    kind: str
    centre: Array
    spread: Array

    @classmethod
    def fit(cls, kind: str, X: Any) -> Scaling:
        if not isinstance(kind, str) or kind not in KINDS:
            raise DataError(f"scale must be {' or '.join(map(repr, KINDS))}, not {kind!r}")
        table = _table(X, centring=kind != "maxabs")
        if 0 in table.shape:
            raise DataError("X is empty")
        if kind == "maxabs":
            largest = dense(abs(table).max(axis=0)).ravel()
            return cls(kind, np.zeros_like(largest), largest)
        low, high = table.min(axis=0), table.max(axis=0)
        middle = cls("range", (low + high) / 2, (high - low) / 2)
        if kind == "range":
            return middle
        # Moments are taken within [−1, 1], where no square overflows or underflows.
        unit = middle.apply(table)
        centre = middle.centre + middle.spread * unit.mean(axis=0)
        return cls(kind, centre, middle.spread * unit.std(axis=0))

    def apply(self, X: Any) -> Any:
        """A new table. Centring fills in the zeros of a sparse one."""
        table = _table(X, centring=self.kind != "maxabs")
        if table.shape[1] != len(self.centre):
            raise DataError(
                f"X has {table.shape[1]} features, but the training data has {len(self.centre)}"
            )
        divisors = np.where(self.spread > 0, self.spread, np.inf)
        if sparse.issparse(table):
            scaled = sparse.csr_array(table, copy=True)
            values, divisors = scaled.data, divisors[scaled.indices]
        else:
            scaled = values = table - self.centre
        with np.errstate(over="ignore"):
            values /= divisors
        values += 0.0  # no −0
        return scaled

    def is_like(self, other: Scaling) -> bool:
        """Equal up to the order in which another machine adds."""
        if self.centre.shape != other.centre.shape:
            return False
        room = 1e-9 * self.spread + 4 * np.spacing(np.abs(self.centre))
        centres, spreads = np.abs(self.centre - other.centre), np.abs(self.spread - other.spread)
        return bool(np.all(centres <= room) and np.all(spreads <= 1e-9 * self.spread))

    def to_json(self) -> dict[str, Any]:
        return {"kind": self.kind, "centre": self.centre.tolist(), "spread": self.spread.tolist()}

    @classmethod
    def from_json(cls, record: Any) -> Scaling:
        if not isinstance(record, dict) or record.keys() != {"kind", "centre", "spread"}:
            raise DataError("the scaling must have a kind, a centre and a spread")
        centre, spread = (as_numbers(record[key], key) for key in ("centre", "spread"))
        if record["kind"] not in KINDS:
            raise DataError(f"the scaling's kind is neither {' nor '.join(KINDS)}")
        if centre.ndim != 1 or centre.shape != spread.shape or np.any(spread < 0):
            raise DataError("the scaling needs a centre and a spread from 0 for each feature")
        if record["kind"] == "maxabs" and centre.any():
            raise DataError("a maxabs scaling has the centre 0")
        return cls(record["kind"], centre, spread)


def _table(X: Any, *, centring: bool) -> Any:
    table = as_numbers(X, "X")
    if sparse.issparse(table):
        if not centring:
            return table
        rows, columns = table.shape
        what = (
            f"scaling other than maxabs makes sparse data dense, and {rows:,} × {columns:,} of it"
        )
        require_memory(3 * 8 * rows * columns, what)
        return np.asarray(table.toarray())
    if table.ndim not in (1, 2):
        raise DataError(f"X must be a table with one sample a row, not of shape {table.shape}")
    return np.asarray(table[:, None] if table.ndim == 1 else table)
