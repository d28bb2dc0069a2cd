"""LIBSVM and svmlight text: `label qid:7 index:value ... # comment`."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from itertools import islice

import numpy as np
from scipy.sparse import csr_array

from svmsym.errors import DataError
from svmsym.files.cells import CellReader, is_number, read_labels
from svmsym.files.layout import MAX_INDEX, Layout
from svmsym.files.matrix import Matrix
from svmsym.files.options import Reading, quote

_BLOCK_CHARACTERS = 2**16
_PAIR = re.compile(r"(?:[-+]?[0-9.]+|qid):[^,;|]*(?:,[0-9]+)?")
_PLAIN_PAIRS = re.compile(r"(?: *+[0-9]{1,9}+:[-+.0-9eE]++(?![^ ]))*+ *+")


def looks_like_libsvm(lines: list[str]) -> bool:
    """Whether index:value pairs outnumber the other words after the first of each line."""
    heads = (line[:1000].partition("#")[0].split()[:20] for line in lines)
    votes = 0
    for first, *rest in islice((h for h in heads if len(h) > 1 or (h and ":" in h[0])), 50):
        pairs = sum(bool(_PAIR.fullmatch(token)) for token in rest)
        votes += 1 if pairs + bool(_PAIR.fullmatch(first)) > len(rest) - pairs else -1
        votes += bool(pairs and pairs == len(rest))  # a sound row outweighs a title
    return votes > 0


@dataclass
class _Rows:
    lines: list[int] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    qids: list[str] = field(default_factory=list)
    pairs: list[str] = field(default_factory=list)


def read_libsvm(reading: Reading, text_lines: list[str], layout: Layout | None) -> Matrix:
    options = reading.options
    if options.label not in (None, "first", "1", "none"):
        raise reading.error("a LIBSVM file has its label first, so --label takes first or none")
    rows = _split(text_lines)
    if not rows.lines:
        raise reading.error("there are no rows of data")
    precomputed = options.precomputed or (layout is not None and layout.serials is not None)
    if precomputed and layout is not None:  # a test row's serial number may be anything
        rows.pairs = [re.sub(r"^0:\S*", "", pairs) for pairs in rows.pairs]
    X = _entries(reading, rows)
    lines = np.array(rows.lines)
    y = _labels(reading, rows, layout)
    named = {"qid": _qids(reading, rows)} if any(rows.qids) else {}
    serials = None
    if precomputed:
        X, serials = _kernel(reading, X, lines, layout)
        base = 1
        reading.notes.append("LIBSVM format, precomputed kernel")
    else:
        base = _index_base(reading, X, lines, layout)
        X = csr_array((X.data, X.indices - base, X.indptr), shape=(len(lines), X.shape[1] - base))
        reading.notes.append(f"LIBSVM format, indices from {base}")
    return Matrix("libsvm", X, y, named, lines, index_base=base, serials=serials)


def _split(text_lines: list[str]) -> _Rows:
    rows = _Rows()
    for number, line in enumerate(text_lines, 1):
        if "#" in line:
            line = line.partition("#")[0]
        if not (parts := line.split(None, 1)):
            continue
        label, pairs = ("", line.lstrip()) if ":" in parts[0] else (*parts, "")[:2]
        qid = ""
        if pairs.startswith("qid:"):
            qid, pairs = (*pairs.split(None, 1), "")[:2]
        rows.lines.append(number)
        rows.labels.append(label)
        rows.qids.append(qid)
        rows.pairs.append(pairs)
    return rows


def _labels(reading: Reading, rows: _Rows, layout: Layout | None) -> np.ndarray | None:
    if reading.options.label == "none" or not any(rows.labels):
        return None

    def fault(row: int, message: str) -> DataError:
        return reading.error(message, rows.lines[row], "label")

    for label in dict.fromkeys(rows.labels):
        if re.fullmatch(r"[-+0-9.]+(?:,[-+0-9.]+)+", label):
            message = f"{quote(label)} is several labels, or has a decimal comma; give one number"
            raise fault(rows.labels.index(label), message)
    return read_labels(rows.labels, CellReader(reading), fault, layout)


def _qids(reading: Reading, rows: _Rows) -> np.ndarray:
    """NaN or "" where a row has none, which matters only if they get bound."""
    cells = [qid.removeprefix("qid:") for qid in rows.qids]
    if all(re.fullmatch("[-+]?[0-9]{1,15}|", cell) for cell in set(cells)):
        return np.array([float(cell or "nan") for cell in cells])
    return CellReader(reading).words(
        cells, lambda row, message: reading.error(message, rows.lines[row], "qid")
    )


def _entries(reading: Reading, rows: _Rows) -> csr_array:
    """The matrix whose column k holds the values written with index k."""
    step = 1 + _BLOCK_CHARACTERS * len(rows.pairs) // (1 + sum(map(len, rows.pairs)))
    blocks = []
    for start in range(0, len(rows.pairs), step):
        block = _plain_pairs(" ".join(rows.pairs[start : start + step]))
        if block is None:
            span = range(start, min(start + step, len(rows.pairs)))
            block = np.concatenate([_row(reading, rows.lines[at], rows.pairs[at]) for at in span])
        blocks.append(block)
    indices = np.concatenate([block[0::2].astype(np.int32) for block in blocks])
    values = np.concatenate([block[1::2] for block in blocks])
    starts = np.cumsum([0, *(pairs.count(":") for pairs in rows.pairs)])
    starts = starts.astype(np.int32 if len(values) < 2**31 else np.int64)
    X = csr_array((values, indices, starts), shape=(len(rows.pairs), indices.max(initial=0) + 1))
    X.sort_indices()
    for entry in np.setdiff1d(np.flatnonzero(np.diff(X.indices) == 0) + 1, starts)[:1]:
        line = rows.lines[np.searchsorted(starts, entry, "right") - 1]
        raise reading.error("this index appears twice", line, f"feature {X.indices[entry]}")
    return X


def _plain_pairs(text: str) -> np.ndarray | None:
    """Index, value, index, value, ..., or None unless every pair is plainly sound."""
    text = text.replace("\t", " ")
    if not _PLAIN_PAIRS.fullmatch(text):
        return None
    if ":" not in text:
        return np.empty(0)
    try:
        flat = np.loadtxt([text.replace(":", " ")], comments=None)  # it rounds as `float` does
    except ValueError:
        return None
    return flat if np.isfinite(flat).all() and (flat[0::2] <= MAX_INDEX).all() else None


def _row(reading: Reading, line: int, text: str) -> np.ndarray:
    if (plain := _plain_pairs(text)) is not None:
        return plain
    reader, flat = CellReader(reading, of_features=True), []
    for number, token in enumerate(text.split(), 1):
        pair = re.fullmatch(r"\+?([0-9]+):([^:]*)", token)
        if not pair:
            raise reading.error(
                f"{quote(token)} is not index:value with a whole index from 0; mend it, leave the "
                f"line out with --skip-lines {line}, or pass --data-format table if this is one",
                line,
                f"entry {number}",
            )
        index = pair[1].lstrip("0") or "0"
        if len(index) > 9 or int(index) > MAX_INDEX:
            message = f"the index {quote(index)} is over the limit of {MAX_INDEX:,}"
            raise reading.error(f"{message}; renumber the features", line, f"entry {number}")
        try:
            if "," in pair[2] and is_number(pair[2]):
                raise ValueError(f"{quote(pair[2])} has a comma, which LIBSVM's numbers never do")
            flat += [float(index), reader.number(pair[2])]
        except ValueError as error:
            raise reading.error(str(error), line, f"feature {index}") from None
    return np.array(flat)


def _index_base(reading: Reading, X: csr_array, lines: np.ndarray, layout: Layout | None) -> int:
    zeros = np.flatnonzero(X.indices == 0)
    base = reading.options.index_base
    if base is None and layout is not None:
        base = layout.index_base
    if base is None:
        n = len(lines)
        square = len(zeros) == n > 2 and X.shape[1] == n + 1
        if square and np.array_equal(np.sort(X.data[zeros]), np.arange(1, n + 1)):
            raise reading.error(
                "index 0 numbers the rows, as in LIBSVM's precomputed kernels; pass --precomputed "
                "if this is one, or --index-base 0 if it is a feature",
                lines[0],
            )
        return 0 if len(zeros) else 1
    if base == 1 and len(zeros):
        raise reading.error(
            f"indices start at 1{' as in training' * (reading.options.index_base is None)}, but "
            "this row has index 0; if they start at 0 in this file, pass --index-base 0",
            lines[np.searchsorted(X.indptr, zeros[0], "right") - 1],
        )
    return base


def _kernel(
    reading: Reading, X: csr_array, lines: np.ndarray, layout: Layout | None
) -> tuple[np.ndarray, list[int]]:
    """K[i, j] is what row i gives for the index that is training row j's serial number."""
    if layout is not None:
        serials = layout.serials or list(range(1, layout.inputs + 1))
    else:
        given = X[:, [0]].toarray().ravel()
        sound = (given >= 1) & (given < X.shape[1]) & (given == np.rint(given))
        if not sound.all():
            raise reading.error(
                "with --precomputed, each row must start with 0:serial, a whole number from 1 to "
                f"the largest index ({X.shape[1] - 1})",
                lines[~sound][0],
            )
        serials = given.astype(int).tolist()
    X.resize((X.shape[0], max(X.shape[1], max(serials) + 1)))
    K = X[:, serials]
    if (short := np.diff(K.indptr) < len(serials)).any():
        raise reading.error(
            f"a row of a precomputed kernel needs a value, even 0, for each of the {len(serials)} "
            "training rows",
            lines[short][0],
        )
    return K.toarray(), serials
