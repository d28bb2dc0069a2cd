"""Find a text's delimiter, and split it into rows."""

from __future__ import annotations

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from svmsym.files.cells import is_number
from svmsym.files.options import Reading, quote
from svmsym.ground.read_options import DELIMITERS

# A row is one string, with this between its cells: a list of cells takes five times the memory.
# Decoding has refused any text that holds it.
SEPARATOR = "\x1f"

_SAMPLE_ROWS, _SAMPLE_CELLS = 120, 20_000
_SPACED_CELL = re.compile(r'"((?:[^"]|"")*+)"(?!\S)|(\S+)')
# A spreadsheet that opened the file with the wrong delimiter saves each row as one quoted cell.
_WRAPPED_ROW = re.compile(r'"(?=.*[,;].*[,;])(?![-+0-9,]+\.[0-9]+"$)(?:[^"]|"")*+"')
_NUMBERS_AND_GAPS = re.compile(r"[-+0-9.eE]*[0-9][\s,;|]+[-+0-9.eE\s,;|]*")


def cells_of(row: str) -> list[str]:
    return [cell.strip() for cell in row.split(SEPARATOR)]


def split_rows(reading: Reading, lines: list[str]) -> tuple[str, list[int], list[str]]:
    """The delimiter, then the line number and the cells of every row that is not empty."""
    declared = re.fullmatch(r'"?sep=([^\w"])"?[,;\t ]*', lines[0])  # Excel's own hint
    if declared:
        lines[0] = ""
    if all(_WRAPPED_ROW.fullmatch(line) for line in lines if line):
        lines = [line[1:-1].replace('""', '"') for line in lines]
    delimiter = reading.options.delimiter or (declared and declared[1]) or _detect(reading, lines)
    numbers, rows, spanning = [], [], []
    for number, row in _rows(lines, delimiter):
        numbers.append(number)
        rows.append(row)
        if "\n" in row:
            spanning.append(number)
    if not rows:
        raise reading.error("there are no rows of data")
    if SEPARATOR in rows[-1]:
        reading.notes.append(f"{DELIMITERS.get(delimiter, repr(delimiter))}-separated")
    reading.note_lines("{} row{s} with a line break inside quotes", spanning)
    return delimiter, numbers, rows


def _rows(lines: Sequence[str], delimiter: str) -> Iterator[tuple[int, str]]:
    filled = re.compile(r"\S").search  # the separator counts as white space
    at = 0
    while at < len(lines):
        line, used = lines[at], 1
        if '"' not in line:
            row = SEPARATOR.join(line.split()) if delimiter == " " else line
            row = row.replace(delimiter, SEPARATOR)
        elif delimiter == " ":
            found = _SPACED_CELL.findall(line)
            row = SEPARATOR.join(bare or quoted.replace('""', '"') for quoted, bare in found)
        else:
            row, used = _quoted_row(lines, at, delimiter)
        if filled(row):
            yield at + 1, row
        at += used


def _quoted_row(lines: Sequence[str], start: int, delimiter: str) -> tuple[str, int]:
    """The row that starts at this line, and how many lines it takes."""
    padding = re.compile(f'" +(?={re.escape(delimiter)}|$)')
    following = (padding.sub('"', lines[at]) + "\n" for at in range(start, len(lines)))
    reader = csv.reader(following, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        return SEPARATOR.join(next(reader)), reader.line_num
    except csv.Error:  # a stray quote stays in its cell, and swallows no rows
        return lines[start].replace(delimiter, SEPARATOR), 1


def sample_of(rows: Sequence[str]) -> list[list[str]]:
    """The cells of rows from all over the file."""
    wanted = min(_SAMPLE_ROWS, max(8, _SAMPLE_CELLS // (rows[-1].count(SEPARATOR) + 1)))
    return [cells_of(row) for row in rows[:: -(-len(rows) // wanted)]]


def usual_width(sample: Sequence[list[str]]) -> int:
    """The width of the rows that hold most of the numbers, and so not that of the titles."""
    weights: Counter[int] = Counter()
    for cells in sample:
        weights[len(cells)] += 1 + 100 * sum(map(is_number, cells[:3] + cells[3:][-3:]))
    return max(weights, key=lambda width: (weights[width], width))


def _detect(reading: Reading, lines: Sequence[str]) -> str:
    """The first delimiter that cuts most rows into equally many cells, some of them numbers."""
    head = list(islice((line for line in lines if line.strip() and line[0] != "#"), 2000))
    head = head[:: 1 + len(head) // 200]
    scores = {}
    for delimiter in DELIMITERS:
        rows = [row for _, row in _rows(head, delimiter)]
        if not rows:
            continue
        sample = sample_of(rows)
        width = usual_width(sample)
        usual = [cells for cells in sample if len(cells) == width]
        if width == 1:
            continue
        flat = [cell for cells in usual for cell in cells]
        texts = [cell for cell in flat if not is_number(cell)]
        uncut = sum(bool(_NUMBERS_AND_GAPS.fullmatch(cell)) for cell in texts)
        numbers = len(flat) - len(texts)
        ragged = sum(len(cells) != width and is_number(cells[0]) for cells in sample)
        if numbers and 2 * uncut < len(usual) and ragged <= len(usual):
            return _comma_or_space(reading, head) if delimiter == "," else delimiter
        scores[delimiter] = (numbers > 0, len(usual) > len(sample) / 2, numbers)
    return max(scores, key=scores.__getitem__, default=",")


def _comma_or_space(reading: Reading, head: list[str]) -> str:
    """Commas cut "1,5 2 cat" evenly too, but there they are decimal marks."""
    rows = [cells_of(row) for _, row in _rows(head, " ") if re.search("[0-9],[0-9]", row)]
    widths = set(map(len, rows))
    commas = (cell for cells in rows for cell in cells if "," in cell)
    if len(widths) != 1 or widths == {1} or not all(map(is_number, commas)):
        return ","
    if widths == {2} and not any(all(map(is_number, cells)) for cells in rows):
        raise reading.error(
            f"in the row {quote(' '.join(rows[0]))}, either the comma or the space could divide "
            "the cells; say which with --delimiter comma or --delimiter space"
        )
    return " "
