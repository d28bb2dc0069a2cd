"""From the matrix in a LIBSVM or .npz file to a Dataset."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse

from svmsym.errors import DataError
from svmsym.files.cells import absent, complete_rows, missing_remedy
from svmsym.files.dataset import Dataset, label_record, whole_if_possible
from svmsym.files.filling import fill_in, with_fill
from svmsym.files.layout import Layout
from svmsym.files.options import Finder, Reading, check_one_role, count, few, quote

# X stays sparse where it has more cells than this, and less than this share of them are filled.
_SPARSE_CELLS, _SPARSE_SHARE = 10_000, 0.25


@dataclass(frozen=True)
class Matrix:
    data_format: str
    X: Any
    y: np.ndarray | None
    named: dict[str, np.ndarray]  # qid, or an archive's further arrays
    lines: np.ndarray
    label_name: str | None = None
    index_base: int | None = None
    serials: list[int] | None = None

    @property
    def first_index(self) -> int:
        return 0 if self.index_base == 0 else 1

    @property
    def noun(self) -> str:
        return "row" if self.data_format == "npz" else "line"


def matrix_dataset(reading: Reading, matrix: Matrix, layout: Layout | None) -> Dataset:
    roles = _roles(reading, matrix, layout)
    X = matrix.X if layout is None else _at_training_width(reading, matrix, roles.inputs)
    extra = _named_data(reading, matrix, roles)
    for name, columns in roles.bind.items():
        block = X[:, columns].toarray() if issparse(X) else X[:, columns]
        extra[name] = block if len(columns) > 1 else block[:, 0]
    features = np.arange(X.shape[1] if roles.set_aside or not issparse(X) else 0)
    if roles.set_aside:
        features = np.delete(features, list(roles.set_aside))
        X = X[:, features]
    if not X.shape[1]:
        raise reading.error("there are no features" + " left" * bool(roles.set_aside))

    y, n = matrix.y, len(matrix.lines)
    if y is not None and reading.options.word_labels:
        y = y.astype(str)
    per_row = {name: a for name, a in extra.items() if a.ndim and len(a) == n}
    keep = _complete_rows(reading, matrix, X, features, per_row | ({} if y is None else {"y": y}))
    if not isinstance(keep, slice):
        X = X[keep]
        if reading.options.precomputed and layout is None:
            raise reading.error("--missing drop cannot take rows out of a training kernel matrix")
    y = None if y is None else whole_if_possible(y[keep])
    extra |= {name: whole_if_possible(array[keep]) for name, array in per_row.items()}
    layout = layout or with_fill(reading, X, replace(roles, **label_record(y, extra)))
    fill_in(reading, X, layout, matrix.lines[keep], matrix.noun)
    _note_roles(reading, matrix, roles, extra)
    return Dataset(
        _compact(X),
        y,
        extra,
        matrix.lines[keep],
        matrix.label_name,
        layout,
        reading.name,
        _label_place=f"label in array {matrix.label_name}" if matrix.label_name else "label first",
        _notes=reading.notes,
    )


def _roles(reading: Reading, matrix: Matrix, layout: Layout | None) -> Layout:
    """This file's own layout. Options replace what training was given."""
    options, width = reading.options, matrix.X.shape[1]
    open_ended = layout is not None and issparse(matrix.X)
    span = max(width, layout.inputs) if layout and open_ended else width
    finder = Finder(reading, range(span), None, matrix.first_index, "feature")
    drop = finder.find("--drop", options.drop)
    bind: dict[str, list[int]] = {}
    bind_named: dict[str, str] = {}
    for name, specs in options.bind.items():
        if len(specs) == 1 and specs[0] in matrix.named:
            bind_named[name] = specs[0]
        elif columns := finder.find("--bind", specs):
            bind[name] = columns
    if layout is not None:
        as_trained = _has_training_inputs(reading, matrix, layout)
        drop = layout.drop if as_trained and not options.drop else drop
        for name in layout.bind.keys() - options.bind.keys() if as_trained else []:
            bind[name] = layout.bind[name]
        for name, source in layout.bind_named.items():
            if name not in options.bind and source in matrix.named:
                bind_named[name] = source
    claims = {"--drop": drop} | {f"--bind {name}": columns for name, columns in bind.items()}
    check_one_role(reading, claims, matrix.first_index)
    if layout is not None:
        width = layout.n_features + sum(map(len, claims.values()))
        if any(at >= width for columns in claims.values() for at in columns):
            raise reading.error(
                f"--drop and --bind must leave the {layout.n_features} features of training; "
                "for features beyond those, pass --unseen ignore"
            )
    return Layout(
        matrix.data_format,
        width,
        label_name=matrix.label_name,
        drop=sorted(drop),
        bind=bind,
        bind_named=bind_named,
        index_base=matrix.index_base,
        serials=matrix.serials,
    )


def _has_training_inputs(reading: Reading, matrix: Matrix, layout: Layout) -> bool:
    """Whether the file holds the columns that training set aside, or only the features."""
    width = matrix.X.shape[1]
    if layout.one_hot:
        reading.notes.append("categories taken as already encoded")
        return False
    if not issparse(matrix.X):
        return width != layout.n_features
    if layout.data_format == "libsvm" or width > layout.n_features or reading.options.drop:
        return True
    if any(at < layout.n_features for at in layout.set_aside):
        if layout.drop or layout.bind.keys() - reading.options.bind.keys():
            numbers = ",".join(str(at + matrix.first_index) for at in layout.drop) or "none"
            unbound = "".join(f" --bind {name}=none" for name in layout.bind)
            raise reading.error(
                "training set some columns aside, and this file does not show whether its indices "
                f"count them; pass --drop {numbers} if they do, or --drop none{unbound} if not"
            )
        return True
    return False


def _at_training_width(reading: Reading, matrix: Matrix, width: int) -> Any:
    X = matrix.X
    if not issparse(X):
        if X.shape[1] != width:
            raise reading.error(
                f"X has {count(X.shape[1], 'column')} where the training file calls for {width}; "
                "leave out any others with --drop"
            )
        return X
    beyond = np.flatnonzero((X.indices >= width) & (X.data != 0))
    lines = matrix.lines[np.searchsorted(X.indptr, beyond, "right") - 1]
    if len(beyond) and reading.options.unseen != "ignore":
        raise reading.error(
            f"the training file's features end at {width - 1 + matrix.first_index}; "
            "pass --unseen ignore to leave out those beyond",
            lines[0],
            f"feature {X.indices[beyond[0]] + matrix.first_index}",
        )
    reading.note_lines("ignored features unseen in training in {} row{s}", sorted(set(lines)))
    X.resize((X.shape[0], width))
    return X


def _named_data(reading: Reading, matrix: Matrix, roles: Layout) -> dict[str, np.ndarray]:
    extra = {}
    if matrix.data_format == "npz":
        renamed = set(roles.bind_named.values())
        extra = {name: array for name, array in matrix.named.items() if name not in renamed}
    elif matrix.named and not roles.bind_named:
        reading.notes.append("qid not used")
    return extra | {name: matrix.named[source] for name, source in roles.bind_named.items()}


def _complete_rows(
    reading: Reading, matrix: Matrix, X: Any, features: np.ndarray, arrays: dict[str, np.ndarray]
) -> np.ndarray | slice:
    def refusal(row: int, place: str, is_feature: bool) -> DataError:
        return reading.error(
            f"the value is missing or not finite; {missing_remedy(is_feature)}",
            column=f"{matrix.noun} {matrix.lines[row]}, {place}",
        )

    if reading.fills:
        gaps = np.zeros(X.shape[0], bool)
    elif issparse(X):  # it holds NaN only under --missing drop
        gaps = np.zeros(X.shape[0], bool)
        gaps[np.searchsorted(X.indptr, np.flatnonzero(np.isnan(X.data)), "right") - 1] = True
    else:
        gaps = absent(X)
    others = {name: absent(array) for name, array in arrays.items()}
    if not reading.drops:
        for row in np.flatnonzero(gaps)[:1]:
            raise refusal(row, f"column {features[np.argmin(np.isfinite(X[row]))] + 1} of X", True)
        for name, missing in others.items():
            if missing.any():
                raise refusal(int(np.argmax(missing)), quote(name), False)
    return complete_rows(reading, [gaps, *others.values()], matrix.lines, matrix.noun)


def _compact(X: Any) -> np.ndarray | csr_array:
    if not issparse(X):
        return np.ascontiguousarray(X)
    cells = X.shape[0] * X.shape[1]
    if cells <= _SPARSE_CELLS or np.count_nonzero(X.data) >= _SPARSE_SHARE * cells:
        return X.toarray()
    X.eliminate_zeros()
    return X


def _note_roles(reading: Reading, matrix: Matrix, roles: Layout, extra: dict[str, Any]) -> None:
    uses = {"left out": roles.drop} | {f"{name} from": at for name, at in roles.bind.items()}
    for use, columns in uses.items():
        if columns:
            numbers = few([at + matrix.first_index for at in columns[:7]])
            reading.notes.append(f"{use} feature{'s' * (len(columns) > 1)} {numbers}")
    reading.notes.extend(f"{name} from {source}" for name, source in roles.bind_named.items())
    if further := [name for name in extra if name not in roles.bind | roles.bind_named]:
        reading.notes.append(f"further arrays {few(further)}")
