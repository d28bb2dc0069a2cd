"""`read_data`: find a file's format and hand it to that format's reader."""

from __future__ import annotations

import os
import re
from dataclasses import replace
from itertools import islice
from typing import Any

from svmsym.errors import DataError, DataWarning
from svmsym.files import doubts
from svmsym.files.arff import looks_like_arff, read_arff
from svmsym.files.cells import is_number
from svmsym.files.dataset import Dataset
from svmsym.files.layout import Layout
from svmsym.files.libsvm import looks_like_libsvm, read_libsvm
from svmsym.files.matrix import matrix_dataset
from svmsym.files.npz import ZIP_MAGIC, read_npz
from svmsym.files.options import Reading, without_skipped_lines
from svmsym.files.table import read_table
from svmsym.files.table_data import table_dataset
from svmsym.files.text import decode, read_bytes, source_name
from svmsym.ground.options import with_keywords
from svmsym.ground.read_options import FILLS, ReadOptions
from svmsym.ground.warning import warn

_MOST_DOUBTS = 5  # of each kind
_NOT_DATA = [
    (r"svm_type \w+\n", "a LIBSVM model, not data; `svmsym audit` takes it as its first argument"),
    (r'\s*\{\s*"format"\s*:\s*"svmsym-', "a saved model or a certificate, not data"),
    (r'\s*(?:\{\s*"|\[\s*[\[{])', "JSON; save the data as CSV, .npz or in LIBSVM format"),
    (r"(?i)\s*<(?:!doctype|html|\?xml)", "a web page or XML, not data"),
    (r"version https://git-lfs", "a Git LFS pointer; fetch the data with `git lfs pull`"),
]


@with_keywords(ReadOptions)
def read_data(
    path: str | os.PathLike[str], *, layout: Layout | None = None, **options: Any
) -> Dataset:
    """Read a LIBSVM file, delimited text, ARFF or an .npz archive; "-" is standard input.

    Each keyword is the command line's flag of that name, and None leaves it to be inferred. With
    `layout`, from the training file's Dataset, X gets the same columns as it did there.
    Raises DataError, with the place and the option that settles it, rather than guess.
    """
    if layout is not None and not isinstance(layout, Layout):
        raise DataError("layout must be a Dataset's layout, or come from Layout.from_json")
    reading = Reading(source_name(path), ReadOptions(**options))
    reading = replace(reading, fills=_fills(reading, layout))
    try:
        dataset = _read(reading, path, layout)
    except MemoryError:
        raise reading.error("the data does not fit in memory") from None
    found = list(islice(doubts.alike(dataset.y, "classes"), _MOST_DOUBTS))
    if layout is None and not reading.options.precomputed:
        found += islice(doubts.identifiers(dataset.X, dataset.layout), _MOST_DOUBTS)
        for categories in dataset.layout.categories:
            found += islice(doubts.alike(categories, "categories"), 1)
    for doubt in found:
        warn(f"{reading.name}: {doubt}", DataWarning)
    return replace(dataset, _doubts=tuple(found))


def _fills(reading: Reading, layout: Layout | None) -> bool:
    missing = reading.options.missing
    if missing in FILLS and reading.options.precomputed:
        raise reading.error(f"--missing {missing} cannot fill in a kernel matrix")
    if missing in FILLS and layout is not None and layout.fill is None:
        raise reading.error(
            f"training stored no values to fill with; train with --missing {missing}, or leave "
            "such rows out with --missing drop"
        )
    return missing in FILLS or (missing is None and layout is not None and layout.fill is not None)


def _read(reading: Reading, path: str | os.PathLike[str], layout: Layout | None) -> Dataset:
    data_format = reading.options.data_format
    content = read_bytes(path, reading.notes)
    if data_format == "npz" or (data_format is None and content.startswith(ZIP_MAGIC)):
        _check_options_apply(reading, "npz")
        matrix, inner = read_npz(reading, content, layout)
        if inner and reading.fills:
            raise reading.error("X has three axes, so it has no columns to fill")
        dataset = matrix_dataset(reading, matrix, layout)
        if inner and dataset.X.shape[1] != matrix.X.shape[1]:
            raise reading.error("X has three axes, so it has no columns to set aside")
        return replace(dataset, X=dataset.X.reshape(-1, *inner)) if inner else dataset
    text = decode(content, reading.name, reading.options.encoding, reading.notes)
    del content
    if not text or text.isspace():
        raise reading.error("it is empty")
    for pattern, description in _NOT_DATA if data_format is None else []:
        if re.match(pattern, text):
            raise reading.error(f"this is {description}")
    lines = without_skipped_lines(reading, text.removesuffix("\n").split("\n"))
    del text
    if lines[0].startswith("```") and lines[-1] == "```":  # pasted from Markdown
        lines[0] = lines[-1] = ""
    data_format = data_format or _text_format(reading, lines, layout)
    _check_options_apply(reading, data_format)
    if data_format == "libsvm":
        return matrix_dataset(reading, read_libsvm(reading, lines, layout), layout)
    table = (
        read_arff(reading, lines) if data_format == "arff" else read_table(reading, lines, layout)
    )
    del lines
    if reading.options.precomputed and reading.options.missing == "drop" and layout is None:
        raise reading.error("--missing drop cannot take rows out of a training kernel matrix")
    return table_dataset(table, layout)


def _text_format(reading: Reading, lines: list[str], layout: Layout | None) -> str:
    if looks_like_arff(lines):
        return "arff"
    if looks_like_libsvm(lines):
        return "libsvm"
    if layout is not None and layout.data_format == "libsvm":
        contents = (line.partition("#")[0].strip() for line in lines)
        classes = set(layout.classes or [])
        if all(not c or c in classes or (is_number(c) and "," not in c) for c in contents):
            if layout.n_features == 1:
                raise reading.error(
                    "each line could be a label with no features, or one feature with no label; "
                    "say which with --data-format libsvm or --data-format table"
                )
            return "libsvm"
    return "table"


def _check_options_apply(reading: Reading, data_format: str) -> None:
    options = reading.options
    given = {
        "--header": (options.header, ["table"]),
        "--delimiter": (options.delimiter, ["table"]),
        "--decimal comma": (options.decimal == ",", ["table"]),
        "--one-hot": (options.one_hot, ["table", "arff"]),
        "--index-base": (options.index_base is not None, ["libsvm"]),
        "--skip-lines": (options.skip_lines, ["table", "libsvm", "arff"]),
    }
    for flag, (value, formats) in given.items():
        if value and data_format not in formats:
            raise reading.error(
                f"{flag} does not apply to the format {data_format}; leave it out, or pass "
                f"--data-format {formats[0]}"
            )
