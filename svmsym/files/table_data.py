"""From a table and its columns' roles to a Dataset."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from svmsym.files.cells import CellReader, absent, complete_rows, read_labels
from svmsym.files.dataset import Dataset, label_record, whole_if_possible
from svmsym.files.filling import fill_in, with_fill
from svmsym.files.layout import Layout
from svmsym.files.options import few, quote
from svmsym.files.roles import Roles, matched_roles, training_roles
from svmsym.files.table import Table

MAX_CATEGORIES = 1000


def table_dataset(table: Table, layout: Layout | None) -> Dataset:
    reading = table.reading
    roles = training_roles(table) if layout is None else matched_roles(table, layout)
    numeric = [at for at in roles.features if at not in roles.one_hot]
    labelled = [] if roles.label is None else [roles.label]
    bound = [at for columns in roles.bind.values() for at in columns]
    reader = table.cell_reader(numeric + labelled + bound, layout)

    remedy = "encode with --one-hot {0}, leave out with --drop {0}, or name the labels with --label"
    features = replace(reader, of_features=True)
    X = table.numbers(numeric, features, "training had numbers here" if layout else remedy)
    words = [
        features.words(table.column(at), table.fault(at), at in table.categories)
        for at in roles.one_hot
    ]
    y = None
    if (label := roles.label) is not None:
        declared = table.categories.get(label, [])
        y = read_labels(table.column(label), reader, table.fault(label), layout, declared)
    extra = {name: _bound(table, reader, name, roles, layout) for name in roles.bind}

    arrays = [*([] if reading.fills else [X, *words]), *extra.values(), *([] if y is None else [y])]
    keep = complete_rows(reading, [absent(array) for array in arrays], table.lines)
    X, lines = X[keep], table.lines[keep]
    y = None if y is None else whole_if_possible(y[keep])
    extra = {name: whole_if_possible(array[keep]) for name, array in extra.items()}
    words = [column[keep] for column in words]

    training, numbers = layout is None, X
    if layout is None:
        layout = _layout(table, roles, reader, words, label_record(y, extra))
    if words:
        X = _with_indicators(table, roles, layout, X, words, lines)
    if training:
        layout = with_fill(reading, X, layout)
    fill_in(reading, X, layout, lines, "line")
    _note_roles(table, roles)
    if training and reading.options.label is None and y is not None and numeric[:1] == [0]:
        _note_likelier_label(table, numbers[:, 0], y)
    return Dataset(
        X,
        y,
        extra,
        lines,
        (table.names[roles.label] or None) if table.names and roles.label is not None else None,
        layout,
        reading.name,
        _label_place="" if roles.label is None else f"label in {table.place(roles.label)}",
        _notes=reading.notes,
    )


def _bound(
    table: Table, reader: CellReader, name: str, roles: Roles, layout: Layout | None
) -> np.ndarray:
    columns = roles.bind[name]
    if len(columns) > 1:
        return table.numbers(columns, reader, f"a matrix for --bind {name} must hold numbers")
    words = True if layout is not None and name in layout.words else None
    remedy = f"the column for --bind {name} must hold only numbers or only words"
    return reader.labels(table.column(columns[0]), table.fault(columns[0]), remedy, words)


def _layout(
    table: Table, roles: Roles, reader: CellReader, words: list[np.ndarray], labels: dict
) -> Layout:
    inputs = sorted({*roles.features, *roles.drop}.union(*roles.bind.values()))
    position = {column: at for at, column in enumerate(inputs)}
    categories = [
        sorted({*column.tolist(), *table.categories.get(at, [])} - {""})
        for at, column in zip(roles.one_hot, words, strict=True)
    ]
    for at, found in zip(roles.one_hot, categories, strict=True):
        if not found:
            raise table.reading.error(f"{table.place(at)} has no value; pass --drop {at + 1}")
        if len(found) > MAX_CATEGORIES:
            raise table.reading.error(
                f"{table.place(at)} has {len(found)} categories, over the limit of "
                f"{MAX_CATEGORIES} for --one-hot; leave it out with --drop {at + 1}"
            )
    names, label = table.names, roles.label
    return Layout(
        "table",
        len(inputs),
        names=names and [names[at] for at in inputs],
        label_at=None if label is None else sum(at < label for at in inputs),
        label_name=names[label] if names and label is not None else None,
        drop=sorted(position[at] for at in roles.drop),
        bind={name: [position[at] for at in columns] for name, columns in roles.bind.items()},
        one_hot=[position[at] for at in roles.one_hot],
        categories=categories,
        delimiter=table.delimiter,
        decimal=reader.mark if reader.mark_is_certain or table.shows(reader.mark) else None,
        **labels,
    )


def _with_indicators(
    table: Table,
    roles: Roles,
    layout: Layout,
    numbers: np.ndarray,
    words: list[np.ndarray],
    lines: np.ndarray,
) -> np.ndarray:
    """X, with a column of 0 and 1 for each category in the place of each column of words."""
    categories = dict(zip(roles.one_hot, layout.categories, strict=True))
    start = dict(zip(roles.features, layout.feature_starts, strict=False))
    X = np.zeros((len(numbers), layout.n_features))
    X[:, [start[at] for at in roles.features if at not in categories]] = numbers
    for at, column in zip(roles.one_hot, words, strict=True):
        codes = {category: code for code, category in enumerate(categories[at])}
        found = np.array([codes.get(word, -1) for word in column.tolist()])
        X[column == "", start[at] : start[at] + len(codes)] = np.nan
        unseen = (found < 0) & (column != "")
        if unseen.any() and table.reading.options.unseen != "ignore":
            raise table.reading.error(
                f"{quote(column[unseen][0])} is not among the training file's categories "
                f"({few([quote(each) for each in categories[at]])}); "
                "pass --unseen ignore to count it as none of them",
                lines[unseen][0],
                table.place(at),
            )
        what = f"ignored {{}} unseen value{{s}} in column {at + 1}"
        table.reading.note_lines(what, lines[unseen].tolist())
        X[np.flatnonzero(found >= 0), start[at] + found[found >= 0]] = 1
    return X


def _note_likelier_label(table: Table, first: np.ndarray, y: np.ndarray) -> None:
    if y.dtype.kind == "f" and len(np.unique(first)) == 2 < len(np.unique(y)):
        table.reading.notes.append("column 1 has two values: if it is the label, pass --label 1")


def _note_roles(table: Table, roles: Roles) -> None:
    uses = {"left out": roles.drop, "one-hot": roles.one_hot}
    uses |= {f"{name} from": columns for name, columns in roles.bind.items()}
    for use, columns in uses.items():
        if columns:
            table.reading.notes.append(f"{use} {few([table.place(at) for at in columns])}")
