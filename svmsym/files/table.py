"""Delimited text as a rectangle of cells, and its columns as numbers."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from svmsym.errors import DataError
from svmsym.files.cells import (
    CellReader,
    Fault,
    IsText,
    is_number,
    is_text,
    shown_mark,
    two_readings,
)
from svmsym.files.delimited import SEPARATOR, cells_of, split_rows
from svmsym.files.header import LABEL_NAMES, Top
from svmsym.files.layout import Layout
from svmsym.files.options import Reading, count, name_key, quote

_BLOCK_CELLS = 20_000
_TOTAL = re.compile(r"(?:grand |sub-?)?totals?:?|(?:sum|mean|average):?", re.I)


@dataclass(frozen=True)
class Table:
    reading: Reading
    delimiter: str
    width: int
    names: list[str] | None
    header_line: int | None
    rows: list[str]
    lines: np.ndarray
    categories: Mapping[int, list[str]] = field(default_factory=dict)  # those that it declares

    def column(self, at: int) -> list[str]:
        if at == self.width - 1:
            return [row.rpartition(SEPARATOR)[2].strip() for row in self.rows]
        return [row.split(SEPARATOR, at + 1)[at].strip() for row in self.rows]

    def is_blank(self, at: int) -> bool:
        return not (self.names and self.names[at]) and self.is_empty(at)

    def is_empty(self, at: int) -> bool:
        return not any(row.split(SEPARATOR, at + 1)[at].strip() for row in self.rows)

    def blank_columns(self) -> list[int]:
        first = cells_of(self.rows[0])
        return [at for at, cell in enumerate(first) if not cell and self.is_blank(at)]

    def has_row_numbers(self) -> bool:
        """Whether the first column is the nameless index that pandas and R write."""
        if not self.names or self.names[0] not in ("", "Unnamed: 0") or self.width < 3:
            return False
        cells = self.column(0)
        return all(map(str.isdigit, cells)) and len(set(cells)) == len(cells)

    def names_a_label(self, at: int) -> bool:
        return self.names is not None and name_key(self.names[at]) in LABEL_NAMES

    def shows(self, mark: str) -> bool:
        """Whether any digit is followed by this mark and another digit."""
        return any(map(re.compile(f"[0-9][{mark}][0-9]").search, self.rows))

    def place(self, at: int) -> str:
        name = self.names and self.names[at]
        return f"column {at + 1}" + (f" ({quote(name)})" if name else "")

    def error(self, at: int, row: int, message: str) -> DataError:
        return self.reading.error(message, int(self.lines[row]), self.place(at))

    def fault(self, at: int) -> Fault:
        return partial(self.error, at)

    def cell_reader(self, columns: Sequence[int], layout: Layout | None) -> CellReader:
        """A reader with the decimal mark that these columns show."""
        mark, certain = self._decimal_mark(columns, layout)
        if mark == ",":
            self.reading.notes.append("decimal commas")
        return CellReader(self.reading, mark, certain)

    def _decimal_mark(self, columns: Sequence[int], layout: Layout | None) -> tuple[str, bool]:
        if self.reading.options.decimal:
            return self.reading.options.decimal, True
        trained = layout.decimal if layout and layout.delimiter == self.delimiter else None
        # Semicolons are the habit of places where 1.234 is over a thousand.
        if self.delimiter != ";" and trained != "," and not any("," in row for row in self.rows):
            return ".", False
        doubt = None
        for row, text in enumerate(self.rows):
            cells = cells_of(text) if "," in text or "." in text else []
            for at in columns if cells else []:
                if "," not in cells[at] and "." not in cells[at]:
                    continue
                if mark := shown_mark(cells[at]):
                    return mark, mark == trained or self._groups_thousands(mark, columns)
                if is_number(cells[at]) and ("," in cells[at] or self.delimiter == ";" or trained):
                    doubt = doubt or self.error(at, row, two_readings(cells[at]))
        if doubt and not trained:
            raise doubt
        return trained or ".", bool(trained)

    def _groups_thousands(self, mark: str, columns: Sequence[int]) -> bool:
        """Whether the other mark is plainly there to group digits, as in 1.234,5."""
        if mark == "." and self.delimiter == ",":
            return True
        both = re.compile(r"\.[0-9]{3},[0-9]" if mark == "," else r",[0-9]{3}\.[0-9]")
        rows = (cells_of(row) for row in self.rows if both.search(row))
        return any(both.search(cells[at]) for cells in rows for at in columns)

    def numbers(self, columns: Sequence[int], reader: CellReader, remedy: str) -> np.ndarray:
        """These columns as a matrix. `remedy`, with {} for the columns, ends an error on text."""
        matrix = np.empty((len(self.rows), len(columns)))
        step = 1 + _BLOCK_CELLS // self.width
        for start in range(0, len(self.rows) if columns else 0, step):
            block = self.rows[start : start + step]
            values = _plain_numbers(block, columns, reader.mark)
            if values is not None:
                matrix[start : start + step] = values
                continue
            for row, text in enumerate(block, start):
                values = _plain_numbers([text], columns, reader.mark)
                matrix[row] = self._row(row, columns, reader, remedy) if values is None else values
        return matrix

    def _row(
        self, row: int, columns: Sequence[int], reader: CellReader, remedy: str
    ) -> list[float]:
        cells, values = cells_of(self.rows[row]), []
        for at in columns:
            try:
                values.append(reader.number(cells[at]))
            except IsText as error:
                if any(map(is_number, self.column(at))):
                    remedy = (
                        "other rows have numbers here, so correct it, or pass --skip-lines "
                        f"{self.lines[row]} or --drop {at + 1}"
                    )
                    raise self.error(at, row, f"{error}; {remedy}") from None
                raise self.error(at, row, f"{error}; {self._of_text(columns, remedy)}") from None
            except ValueError as error:
                raise self.error(at, row, str(error)) from None
        return values

    def _of_text(self, columns: Sequence[int], remedy: str) -> str:
        """The remedy for every column of words at once."""
        cells = zip(*map(cells_of, self.rows), strict=True)
        distinct = {at: set(column) for at, column in enumerate(cells) if at in columns}
        texts = [
            at for at, c in distinct.items() if any(map(is_text, c)) and not any(map(is_number, c))
        ]
        remedy = remedy.format(",".join(str(at + 1) for at in texts))
        if len(texts) == 1:
            return remedy
        places = ", ".join(self.place(at).removeprefix("column ") for at in texts)
        return f"{len(texts)} columns hold text: {places}; {remedy}"


def _plain_numbers(rows: list[str], columns: Sequence[int], mark: str) -> np.ndarray | None:
    """The quick way, for finite numbers in their usual spelling. NumPy rounds as `float` does."""
    if mark == ",":
        rows = [row.replace(".", "x").replace(",", ".") for row in rows]
    try:
        values = np.loadtxt(rows, delimiter=SEPARATOR, usecols=columns, comments=None, ndmin=2)
    except ValueError:
        return None
    return values if len(values) == len(rows) and np.isfinite(values).all() else None


def read_table(reading: Reading, text_lines: list[str], layout: Layout | None) -> Table:
    delimiter, lines, rows = split_rows(reading, text_lines)
    top = Top(reading, layout, delimiter, lines, rows)
    names, start = top.divide()
    width = top.width
    least = max(top.filled, default=0) + 1  # a row may leave out columns that are blank anyway
    if names is not None:
        width = max(width, len(_trimmed(names)))
        if len(names) < least:
            raise reading.error(
                f"the header has {count(len(names), 'name')} and the rows have {least} cells; "
                f"mend it, or pass --skip-lines {top.header_line}",
                top.header_line,
            )
        names = (names + [""] * width)[:width]
        least = max(least, len(_trimmed(names)))
    repeat = rows[start - 1] if names and not all(map(is_number, names)) else None
    kept: dict[int, str] = {}
    comments, repeats, short = [], [], []
    for line, row in zip(lines[start:], rows[start:], strict=True):
        if top.is_comment(row):
            comments.append(line)
        elif row == repeat:
            repeats.append(line)
        elif row.count(SEPARATOR) + 1 == width:
            kept[line] = row
        elif len(cells := cells_of(row)) >= least and not any(cells[width:]):
            kept[line] = SEPARATOR.join((cells + [""] * width)[:width])
        elif len(cells) < least and reading.options.missing == "drop":
            short.append(line)
        else:
            raise _uneven(reading, line, len(cells), width)
    reading.note_lines("skipped {} comment{s}", comments)
    reading.note_lines("skipped {} repeat{s} of the header", repeats)
    reading.note_lines("dropped {} short row{s}", short)
    if not kept:
        raise reading.error("there are no rows of data below the header")
    body, numbers = list(kept.values()), np.array(list(kept))
    table = Table(reading, delimiter, width, names, top.header_line, body, numbers)
    _refuse_totals(table)
    if layout is not None and not reading.options.delimiter:
        _refuse_split_numbers(table, layout)
    return table


def _trimmed(cells: list[str]) -> list[str]:
    return cells[: max((at + 1 for at, cell in enumerate(cells) if cell), default=0)]


def _uneven(reading: Reading, line: int, cells: int, width: int) -> DataError:
    remedy = "--missing drop" if cells < width else "check --delimiter"
    return reading.error(
        f"this row has {count(cells, 'cell')} where {width} are expected; "
        f"mend it, leave it out with --skip-lines {line}, or {'pass ' * (cells < width)}{remedy}",
        line,
        f"column {min(cells, width) + 1}",
    )


def _refuse_totals(table: Table) -> None:
    """A spreadsheet's closing sum would pass for a sample where its word is in a text column."""
    last = len(table.rows) - 1
    for at, cell in enumerate(cells_of(table.rows[last])):
        if last > 1 and _TOTAL.fullmatch(cell) and table.column(at).count(cell) == 1:
            remedy = f"leave it out with --skip-lines {table.lines[last]}"
            raise table.error(at, last, f"{quote(cell)} marks a row of totals; {remedy}")


def _refuse_split_numbers(table: Table, layout: Layout) -> None:
    """With one feature and decimal commas in training, 3,1 is either one number or two."""
    if (layout.n_features, layout.decimal, table.delimiter, table.width) != (1, ",", ",", 2):
        return
    if table.names is None and all(is_number(row.replace(SEPARATOR, ",")) for row in table.rows):
        raise table.reading.error(
            "each row could be a feature and a label, or one number with a decimal comma; "
            "say which with --delimiter comma or --delimiter semicolon",
            table.lines[0],
        )
