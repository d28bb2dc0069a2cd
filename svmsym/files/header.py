"""Tell title rows, the header and the first row of data apart."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from svmsym.errors import DataError
from svmsym.files.cells import is_number, is_text, value_of
from svmsym.files.delimited import SEPARATOR, cells_of, sample_of, usual_width
from svmsym.files.layout import Layout
from svmsym.files.options import Reading, count, few, name_key, quote

LABEL_NAMES = {"label", "class", "target", "y", "category", "type", "species", "outcome"}


@dataclass
class Top:
    """Judges the rows at the top of a file by the rows further down."""

    reading: Reading
    layout: Layout | None
    delimiter: str
    lines: Sequence[int]
    rows: Sequence[str]
    header_line: int | None = None

    def __post_init__(self) -> None:
        sample = sample_of(self.rows)
        self.width = usual_width(sample)
        usual = [cells for cells in sample if len(cells) == self.width]
        self.typical = [cells for cells in usual if any(map(is_number, cells))] or usual
        columns = list(zip(*self.typical[len(self.typical) // 2 :], strict=True))
        self.filled = [at for at, column in enumerate(columns) if any(column)]
        self.numeric = [
            at
            for at, column in enumerate(columns)
            if sum(map(is_number, column)) >= max(1, sum(map(is_text, column)))
        ]

    def divide(self) -> tuple[list[str] | None, int]:
        """The header's names, or None, and the position of the first row of data."""
        start = 0
        while start < len(self.rows) and self._is_title(start):
            start += 1
        if start == len(self.rows):
            raise self.reading.error("there are no rows of data")
        header = self.reading.options.header
        if header is None:
            header = self._is_header(start)
        names, titles = None, list(range(start))
        if header:
            names, at = cells_of(self.rows[start]), start
            names[0] = re.sub(r"^#\s+", "", names[0])
            start += 1
            while start < len(self.rows) - 1 and self._is_subheading(start):
                titles.append(start)
                start += 1
        elif start and self.reading.options.header is None:
            names, at = self._uneven_header(start - 1), start - 1
            titles = titles[: -1 if names else None]
        self.reading.note_lines("skipped {} title row{s}", [self.lines[t] for t in titles])
        self.header_line = self.lines[at] if names else None
        self.reading.notes.append(f"header on line {self.header_line}" if names else "no header")
        return names, start

    def is_comment(self, row: str) -> bool:
        if not row.startswith("#"):
            return False
        cells = cells_of(row)
        if cells[0] == "#" and self.delimiter != " " and any(cells[1:]):  # a column's name
            return False
        return is_text(cells[0]) and (0 in self.numeric or len(cells) != self.width)

    def _is_title(self, at: int) -> bool:
        cells = cells_of(self.rows[at])
        filled = [cell for cell in cells if cell]
        if self._names_known_columns(cells):
            return self._lacks_a_name_for_row_numbers(at)
        if self.is_comment(self.rows[at]):
            return not (self.reading.options.header and self._is_commented_header(at))
        if self._is_full(cells):
            return at + 1 < len(self.rows) and self._is_wide_title(at, cells)
        if not is_text(filled[0]) or self._recurs(at, cells.index(filled[0])):
            return len(filled) == 1 < len(self.filled) - 1 and self._header_follows(at)
        if len(filled) == 1 < len(self.filled) or self._header_follows(at):
            return True
        words = sum(map(is_text, filled))
        uneven = len(cells) != self.width and words > len(self.filled) - len(self.numeric)
        return uneven and 2 * words >= len(filled) and not self.reading.options.header

    def _is_wide_title(self, at: int, cells: list[str]) -> bool:
        """A title may happen to have as many words as there are columns."""
        apart = self.lines[at + 1] > self.lines[at] + 1
        spaced = self.delimiter == " "
        if not self._is_heading(at) or (spaced and apart and any(map(is_number, cells))):
            prose = spaced and apart and 2 * sum(map(is_text, cells)) > len(cells)
            misplaced = any(is_text(cells[column]) for column in self.numeric)
            return prose and misplaced and not any(self._recurs(at, c) for c in range(len(cells)))
        below = cells_of(self.rows[at + 1])
        if spaced and len(below) != self.width and not any(map(is_number, below)):
            return not self.is_comment(self.rows[at + 1]) and not self._is_subheading(at + 1)
        # Under a header, one word in the only column of numbers is more likely a typing error.
        return (apart or spaced or len(self.numeric) > 1) and self._header_follows(at)

    def _is_full(self, cells: list[str]) -> bool:
        """Whether the row has a cell for each column in use, trailing delimiters aside."""
        filled = sum(map(bool, cells))
        return len(self.filled) <= filled <= self.width and len(cells) > max(self.filled, default=0)

    def _header_follows(self, at: int) -> bool:
        for later in range(at + 1, min(at + 30, len(self.rows) - 1)):
            cells = cells_of(self.rows[later])
            if self._is_full(cells):
                repeat = self.rows[later] == self.rows[at]
                return self._is_heading(later) and not (repeat or self._is_subheading(later))
        return False

    def _is_heading(self, at: int) -> bool:
        """Whether the row has words, and no numbers, where other rows have numbers."""
        cells = cells_of(self.rows[at])
        above = [cells[column] for column in self.numeric if column < len(cells)]
        return any(map(is_text, above)) and not any(map(is_number, above))

    def _is_subheading(self, at: int) -> bool:
        """Whether the row holds units in brackets, or a rule."""
        cells = [cell for cell in cells_of(self.rows[at]) if cell]
        marked = [bool(re.fullmatch(r"\(.*\)|\[.*\]|:?[-=_]{3,}:?", cell)) for cell in cells]
        return set(cells) == {"-"} or (self._is_heading(at) and 2 * sum(marked) > len(marked))

    def _recurs(self, at: int, column: int) -> bool:
        """Whether a word in a column of words comes again in another kind of row."""
        row = self.rows[at]
        cells = cells_of(row)
        if column in self.numeric or column >= len(cells) or not (cell := cells[column]):
            return False
        others = (other for other in self.rows[at + 1 :] if cell in other and other != row)
        return any(cells_of(other)[column : column + 1] == [cell] for other in others)

    def _names_known_columns(self, cells: list[str]) -> bool:
        if self.layout is None or self.layout.names is None:
            return False
        inputs = list(self.layout.names)
        whole = inputs.copy()
        if self.layout.label_at is not None:
            whole.insert(self.layout.label_at, self.layout.label_name or "")
        aside = self.layout.set_aside
        needed = {name_key(name) for at, name in enumerate(inputs) if at not in aside}
        given = {name_key(cell) for cell in cells}
        return sum(map(bool, cells)) <= self.width and (
            cells in (inputs, whole) or (needed <= given and any(map(is_text, needed)))
        )

    def _is_header(self, at: int) -> bool:
        cells = cells_of(self.rows[at])
        if self._names_known_columns(cells):
            return True
        if not self.numeric:
            if self.layout is not None:
                return False
            if len(self.rows) == at + 1:
                raise self.reading.error("there are no rows of numbers", self.lines[at])
            raise self._ambiguous(at, "no column holds numbers")
        others = sorted(set(range(len(cells))) - set(self.numeric))
        if self._is_heading(at):
            words = [column for column in others if cells[column]]
            if words and all(self._recurs(at, column) for column in words):
                raise self._ambiguous(at, "it has words above numbers, but shares its other words")
            return True
        above = [(column, cells[column]) for column in self.numeric if column < len(cells)]
        for column, cell in above:
            if is_text(cell):
                why = f"it has numbers, but column {column + 1} has the text {quote(cell)}"
                raise self._ambiguous(at, why)
        if len(self.rows) > at + 1:
            self._check_numbers_are_not_names(at, cells, others)
        return False

    def _check_numbers_are_not_names(self, at: int, cells: list[str], others: list[int]) -> None:
        """Columns get named 0, 1, 2, ..., or by year or wavelength."""
        values = [value_of(cells[column], ".") for column in self.numeric if column < len(cells)]
        steps = [b - a for a, b in pairwise(values) if a is not None and b is not None]
        counting = len(cells) > 1 and all(
            cell == str(n + (cells[0] == "1")) for n, cell in enumerate(cells[cells[0] == "" :])
        )
        if counting and (len(cells) > 3 or not cells[0] or self._stands_out(cells)):
            raise self._ambiguous(at, "it counts the columns")
        for column in others[-3:]:
            named = name_key(cells[column]) in LABEL_NAMES and len(cells[column]) > 1
            even = len(steps) > 1 and len(set(steps)) == 1 and steps[0] > 0
            word = is_text(cells[column]) and (named or (even and self._stands_out(cells)))
            if word and not self._recurs(at, column):
                raise self._ambiguous(at, f"no other row has {quote(cells[column])}")

    def _stands_out(self, cells: list[str]) -> bool:
        """Whether some cell is a whole number above fractions, or a value unlike a few classes."""
        rest = [row for row in self.typical if row != cells]
        for cell, column in zip(cells, zip(*rest, strict=True), strict=False):
            if cell.isdigit() and all(re.search("[.,]", other) for other in column):
                return True
            if cell not in column and 2 * len(set(column)) <= len(column) > 3:
                return True
        return False

    def _ambiguous(self, at: int, why: str) -> DataError:
        shown = few([f"{cell:.20}" for cell in cells_of(self.rows[at])])
        return self.reading.error(
            f"the row {shown!r} could be a header or data, since {why}; "
            "say which with --header or --no-header",
            self.lines[at],
        )

    def _is_commented_header(self, at: int) -> bool:
        follower = at + 1 < len(self.rows) and not self.is_comment(self.rows[at + 1])
        same_width = self.rows[at].count(SEPARATOR) + 1 == self.width
        return follower and same_width and not self._is_heading(at + 1)

    def _uneven_header(self, at: int) -> list[str] | None:
        """The names in a row just above the data that does not split as the data does."""
        cells = cells_of(self.rows[at])
        if self.is_comment(self.rows[at]):  # as numpy.savetxt writes a header
            cells = cells_of(self.rows[at].lstrip("# " + SEPARATOR))
            return cells if len(cells) == self.width and all(map(is_text, cells)) else None
        if self._lacks_a_name_for_row_numbers(at):
            return ["", *cells]
        adjacent = self.lines[at] + 1 == self.lines[at + 1]
        if sum(map(bool, cells)) > 1 and adjacent and self.delimiter != " ":
            raise self.reading.error(
                f"this row has {count(len(cells), 'cell')} and the rows below have {self.width}; "
                f"if it is a title, pass --skip-lines {self.lines[at]}",
                self.lines[at],
            )
        return None

    def _lacks_a_name_for_row_numbers(self, at: int) -> bool:
        """Whether this is a header as R writes one."""
        firsts = (row.partition(SEPARATOR)[0].strip() for row in self.rows[at + 1 :])
        one_short = 1 < self.rows[at].count(SEPARATOR) + 1 == self.width - 1
        return one_short and all(first == str(n) for n, first in enumerate(firsts, 1))
