"""What every checker returns: one row a condition, and a verdict."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from fractions import Fraction
from typing import Any

from svmsym.ground import notebook
from svmsym.printing import always_prints


@always_prints
@dataclass(frozen=True)
class Row:
    """One condition. `ok` is None where it does not apply, and `note` then says why.

    `worst` is the sample that comes nearest to breaking the condition, or breaks it most, and
    `samples` lists all that break it. Both count rows from 0.
    """

    name: str
    ok: bool | None
    residual: float | None = None
    tolerance: float | None = None
    worst: int | None = None
    samples: tuple[int, ...] = ()
    note: str = ""


@always_prints
@dataclass(frozen=True, repr=False)
class Report:
    """`gap` is the relative duality gap and `objective` the primal's value, where they apply."""

    title: str
    rows: tuple[Row, ...]
    gap: float | None = None
    objective: float | None = None
    notes: tuple[str, ...] = ()

    @property
    def ok(self) -> bool:
        """True when something was checked and nothing failed."""
        return not self.failures and any(row.ok for row in self.rows)

    @property
    def failures(self) -> tuple[Row, ...]:
        return tuple(row for row in self.rows if row.ok is not None and not row.ok)

    def __bool__(self) -> bool:
        return self.ok

    def __iter__(self) -> Iterator[Row]:
        return iter(self.rows)

    def __getitem__(self, name: str) -> Row:
        for row in self.rows:
            if row.name == name:
                return row
        raise KeyError(f"no row {name!r}; the rows are {', '.join(r.name for r in self.rows)}")

    def to_json(self) -> dict[str, Any]:
        """Plain data for `json.dumps`. A number that is not finite becomes None."""
        return {"ok": self.ok, **plain(asdict(self))}

    def _table(self) -> list[tuple[str, ...]]:
        """The header and the rows, with no empty column."""
        table = [("condition", "result", "residual", "tolerance", "worst row")]
        for row in self.rows:
            result = "n/a" if row.ok is None else "ok" if row.ok else "FAILED"
            figures = (
                "" if value is None else f"{value:.2g}" for value in (row.residual, row.tolerance)
            )
            table.append((row.name, result, *figures, "" if row.worst is None else str(row.worst)))  # type: ignore[arg-type]
        used = [column for column in zip(*table, strict=True) if any(column[1:])]
        return list(zip(*used, strict=True))

    def _remarks(self) -> list[str]:
        """What follows the table."""
        return list(self.notes)

    @property
    def _verdict(self) -> str:
        return f"{self.title}: {'passed' if self.ok else 'FAILED'}"

    def __str__(self) -> str:
        table = self._table()
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        header, *body = [
            f"  {'  '.join(map(str.ljust, row, widths))}".rstrip() for row in table
        ] or [""]
        lines = [self._verdict, header]
        for line, row in zip(body, self.rows, strict=True):
            lines += [line, *(f"      {remark}" for remark in _remarks_on(row))]
        return "\n".join([*lines, *self._remarks()])

    def _sentences(self) -> list[str]:
        own = (f"On {row.name}: {said}" for row in self.rows for said in _remarks_on(row))
        return [*own, *self._remarks()]

    def _repr_markdown_(self) -> str:
        rows = [list(map(notebook.markdown_text, row)) for row in self._table()]
        table = [notebook.markdown_table(rows)] if rows else []
        said = map(notebook.markdown_text, self._sentences())
        return "\n\n".join([f"## {notebook.markdown_text(self._verdict)}", *table, *said])

    def _repr_latex_(self) -> str:
        rows = [[rf"\text{{{notebook.latex_text(c)}}}" for c in row] for row in self._table()]
        table = [notebook.latex_table(rows)] if rows else []
        said = map(notebook.latex_text, self._sentences())
        return "\n\n".join([notebook.latex_heading(self._verdict), *table, *said])

    __repr__ = __str__


def numbered(row: Row, numbers: Sequence[int]) -> Row:
    """With each sample under its entry in `numbers`. A sample that has none is left out."""
    worst = numbers[row.worst] if row.worst is not None and row.worst < len(numbers) else None
    samples = tuple(numbers[n] for n in row.samples if n < len(numbers))
    return replace(row, worst=worst, samples=samples)


def _remarks_on(row: Row) -> list[str]:
    return [remark for remark in (row.note, _listed(row.samples)) if remark]


def _listed(samples: tuple[int, ...], most: int = 10) -> str:
    if not samples:
        return ""
    more = f" and {len(samples) - most} more" if len(samples) > most else ""
    return f"broken by row{'s' * (len(samples) > 1)} {', '.join(map(str, samples[:most]))}{more}"


def plain(value: Any) -> Any:
    """Data for `json.dumps`. A number that is not finite becomes None."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, float | Fraction):
        return float(value) if math.isfinite(value) else None
    return value
