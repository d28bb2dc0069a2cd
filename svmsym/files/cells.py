"""From the text of a cell to a number or a word."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from svmsym.errors import DataError
from svmsym.files.layout import Layout
from svmsym.files.options import Reading, quote

MAX_WORD_LENGTH = 200

# Builds the error for a message about one row of the column in hand.
Fault = Callable[[int, str], DataError]

_MISSING_WORD = re.compile(
    r"|\?|na|n/a|[+-]?nan|null|<na>|\\n|#(?:n/a|na|nv|div/0!|value!|ref!|num!|null!|name\?)", re.I
)
_MISSING_NUMBER = re.compile(r"[-–—.]|--|none|nil|missing|n\.a\.|[+-]?inf(?:inity)?", re.I)
_SPACES = "[ \u00a0\u202f\u2009'’]"
_TO_ASCII = str.maketrans("−０１２３４５６７８９．－＋", "-0123456789.-+")
_MARK_NAMES = {".": "point", ",": "comma"}
_OTHER = {".": ",", ",": "."}
_PLAIN = {
    mark: re.compile(rf"[+-]?(?:[0-9]++(?:[{mark}][0-9]*+)?|[{mark}][0-9]++)(?:[eE][+-]?[0-9]++)?")
    for mark in ".,"
}
_GROUPED = {
    mark: re.compile(
        rf"[+-]?[1-9][0-9]{{0,2}}([{other}]|{_SPACES})[0-9]{{3}}(?:\1[0-9]{{3}})*(?:[{mark}][0-9]+)?"
    )
    for mark, other in _OTHER.items()
}


class IsText(ValueError):
    """A word stands where a number belongs. The remedy depends on the column."""


def value_of(cell: str, mark: str) -> float | None:
    """The number that a stripped cell spells with this decimal mark, rounded as by `float`."""
    if not cell.isascii():
        cell = cell.translate(_TO_ASCII)
    if _PLAIN[mark].fullmatch(cell):
        return float(cell.replace(mark, "."))
    if grouped := _GROUPED[mark].fullmatch(cell):
        return float(cell.replace(grouped[1], "").replace(mark, "."))
    return None


def is_number(cell: str) -> bool:
    return value_of(cell, ".") is not None or value_of(cell, ",") is not None


def is_missing(cell: str) -> bool:
    """Whether the cell stands for no value, in a column of numbers."""
    return bool(_MISSING_WORD.fullmatch(cell) or _MISSING_NUMBER.fullmatch(cell))


def is_text(cell: str) -> bool:
    return not is_number(cell) and not is_missing(cell)


def two_readings(cell: str) -> str:
    point, comma = value_of(cell, "."), value_of(cell, ",")
    return (
        f"{quote(cell)} is ambiguous: it is {point:.15g} with --decimal point, "
        f"and {comma:.15g} with --decimal comma"
    )


def shown_mark(cell: str) -> str | None:
    """The decimal mark, where the cell is a number with one mark and not with the other."""
    marks = [mark for mark in ".," if value_of(cell, mark) is not None]
    return marks[0] if len(marks) == 1 else None


@dataclass(frozen=True)
class CellReader:
    """Converts cells. Where one is allowed, a missing number is NaN and a missing word is ""."""

    reading: Reading
    mark: str = "."
    mark_is_certain: bool = True  # or else the other mark in 1.234 is not taken for thousands
    of_features: bool = False  # only features can be filled

    def number(self, cell: str) -> float:
        """Raises ValueError with the reason."""
        value = value_of(cell, self.mark)
        if value is not None and math.isfinite(value):
            other = _OTHER[self.mark]
            if other in cell and not self.mark_is_certain and shown_mark(cell) is None:
                raise ValueError(two_readings(cell))
            return value
        if value is not None or is_missing(cell):
            self._allow_missing(cell)
            return math.nan
        if is_number(cell):
            raise ValueError(
                f"{quote(cell)} is not a number in a file read with a decimal "
                f"{_MARK_NAMES[self.mark]}; write every number one way (see --decimal)"
            )
        raise IsText(f"{quote(cell)} is text, not a number")

    def word(self, cell: str, literal: bool = False) -> str:
        """With `literal`, only an empty cell is missing."""
        if not cell or (not literal and _MISSING_WORD.fullmatch(cell)):
            self._allow_missing(cell)
            return ""
        if cell.startswith('"') and cell.count('"') % 2:
            raise ValueError(f"the quote that opens {quote(cell)} is never closed")
        if len(cell) > MAX_WORD_LENGTH:
            raise ValueError(f"{quote(cell)} is over the limit of {MAX_WORD_LENGTH} characters")
        return cell

    def words(self, cells: Sequence[str], fault: Fault, literal: bool = False) -> np.ndarray:
        return np.array(_each(cells, lambda cell: self.word(cell, literal), fault), dtype=str)

    def labels(
        self, cells: Sequence[str], fault: Fault, remedy: str, words: bool | None
    ) -> np.ndarray:
        """A column that is all numbers or all words. `words` says which, where that is known."""
        distinct = dict.fromkeys(cells)
        if words is None:
            words = self._are_words(cells, distinct, fault, remedy)
        if words:
            return self.words(cells, fault)
        return np.array(_each(cells, self.number, fault, remedy), dtype=float)

    def _are_words(
        self, cells: Sequence[str], distinct: Iterable[str], fault: Fault, remedy: str
    ) -> bool:
        numbers = [cell for cell in distinct if is_number(cell)]
        if not numbers:
            return True
        if any(map(is_text, distinct)):
            texts = {cell for cell in distinct if is_text(cell)}
            if 2 * sum(cell in texts for cell in cells) > len(cells):
                message = f"{quote(numbers[0])} is a number among words; {remedy}"
                raise fault(cells.index(numbers[0]), message)
            return False
        # As numbers, the codes 01 and 1, or two serials of twenty digits, would be one class.
        codes = [cell for cell in numbers if cell.isdigit()]
        if len({float(code) for code in codes}) < len(codes):
            self.reading.notes.append("codes that are equal as numbers were kept apart as words")
            return True
        return False

    def _allow_missing(self, cell: str) -> None:
        if not (self.reading.drops or (self.of_features and self.reading.fills)):
            if re.search(r"inf|nan|[0-9]{2}", cell, re.I):
                what = f"{quote(cell)} is not a finite number"
            else:
                what = f"{quote(cell)} is a missing value" if cell else "the value is missing"
            raise ValueError(f"{what}; {missing_remedy(self.of_features)}")


def missing_remedy(is_feature: bool) -> str:
    fill = "fill it in" + ", by hand or by training with --missing median or mode" * is_feature
    return f"{fill}, or leave such rows out with --missing drop"


def _each(
    cells: Sequence[str], convert: Callable[[str], object], fault: Fault, remedy: str = ""
) -> list[object]:
    converted = {}
    for cell in dict.fromkeys(cells):
        try:
            converted[cell] = convert(cell)
        except ValueError as error:
            message = f"{error}; {remedy}" if isinstance(error, IsText) else str(error)
            raise fault(cells.index(cell), message) from None
    return [converted[cell] for cell in cells]


def absent(values: np.ndarray) -> np.ndarray:
    """Which rows of an array hold a missing value."""
    gaps = values == "" if values.dtype.kind == "U" else ~np.isfinite(values)
    return gaps.any(axis=tuple(range(1, values.ndim)))


def complete_rows(
    reading: Reading, gaps: Sequence[np.ndarray], lines: np.ndarray, noun: str = "line"
) -> np.ndarray | slice:
    """An index of the rows with no missing value. The others are noted."""
    missing = np.logical_or.reduce([np.zeros(len(lines), bool), *gaps])
    if missing.all():
        raise reading.error("every row has a missing value; leave out its column with --drop")
    reading.note_lines("dropped {} row{s} with missing values", lines[missing], noun)
    return np.flatnonzero(~missing) if missing.any() else slice(None)


def read_labels(
    cells: Sequence[str],
    reader: CellReader,
    fault: Fault,
    layout: Layout | None,
    declared: Sequence[str] = (),
) -> np.ndarray | None:
    """The label column: words or numbers as in training, where that had labels."""
    classes = (layout.classes or []) if layout else []
    literal = reader.reading.options.word_labels or any(
        _MISSING_WORD.fullmatch(str(each)) for each in classes
    )
    literal = literal or not all(map(is_number, declared))
    if layout and all(_MISSING_WORD.fullmatch(c) and c not in classes for c in set(cells)):
        reader.reading.notes.append("every label is blank")
        return None
    if literal or (layout and "y" in layout.words):
        return reader.words(cells, fault, literal)
    if layout and (layout.label_at is not None or classes) and bool not in map(type, classes):
        remedy = "training had numbers as labels, so check --label, or pass --label none"
        return reader.labels(cells, fault, remedy, False)
    remedy = "correct it, or read every label as a word with --word-labels"
    return reader.labels(cells, fault, remedy, None)
