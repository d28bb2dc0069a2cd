"""Decide which of a table's columns are features, the label, bound data or dropped."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from svmsym.files.cells import is_number, value_of
from svmsym.files.layout import Layout
from svmsym.files.options import Finder, check_one_role, count, few, name_key, quote
from svmsym.files.table import Table

_LABEL = -1  # stands for the label among the positions of a layout's inputs


@dataclass(frozen=True)
class Roles:
    """Columns of the table in hand. `features` is in the order of X."""

    features: list[int]
    label: int | None
    drop: list[int]
    bind: dict[str, list[int]]
    one_hot: list[int]


def training_roles(table: Table) -> Roles:
    roles = _stated_roles(table, _filled_columns(table))
    rest = roles.features
    if 0 in rest and table.has_row_numbers():
        rest, roles = rest[1:], replace(roles, drop=[0, *roles.drop])
    # An empty column named as labels are is a test file's, and is refused as such.
    while rest and table.is_empty(rest[-1]) and not table.names_a_label(rest[-1]):
        table.reading.notes.append(f"{table.place(rest[-1])} is empty")
        rest, roles = rest[:-1], replace(roles, drop=[*roles.drop, rest[-1]])
    label = roles.label
    if table.reading.options.label is None and rest:
        *rest, label = rest
        check_one_role(table.reading, {"the label": [label], "--one-hot": roles.one_hot})
    if not rest and not (roles.bind or roles.label is not None):  # a problem may have no x
        raise table.reading.error(
            "no column is left for the features; check --delimiter, or pass --label none "
            "if there are no labels"
        )
    one_hot = [at for at in rest if at in roles.one_hot or at in table.categories]
    return replace(roles, features=rest, label=label, one_hot=one_hot)


def matched_roles(table: Table, layout: Layout) -> Roles:
    """Roles as in training. Options speak of this table, and replace what training was given."""
    # In a short file with no header, a blank column may be a missing value and must hold its place.
    padded = table.names is not None or table.width > layout.inputs + 1
    stated = _stated_roles(table, _filled_columns(table) if padded else range(table.width))
    if table.names is not None and layout.names is not None:
        found = _match_names(table, layout, stated.features)
    else:
        found = _match_positions(table, layout, stated)
        if table.names is not None or layout.names is not None:
            table.reading.notes.append("columns matched by position")
    aside = layout.set_aside
    bind = {
        name: [found[at] for at in inputs]
        for name, inputs in layout.bind.items()
        if all(at in found for at in inputs)
    } | stated.bind
    features = [found[at] for at in range(layout.inputs) if at not in aside]
    label = found.get(_LABEL) if table.reading.options.label is None else stated.label
    used = {*features, label}.union(*bind.values())
    drop = sorted({*stated.drop, *stated.features} - used - {None})
    return Roles(features, label, drop, bind, [found[at] for at in layout.one_hot])


def _filled_columns(table: Table) -> list[int]:
    blank = table.blank_columns()
    table.reading.note_lines("skipped {} empty column{s}", [at + 1 for at in blank], "column")
    return sorted(set(range(table.width)) - set(blank))


def _stated_roles(table: Table, columns: Sequence[int]) -> Roles:
    """The roles that options give, with every other column among the features."""
    options = table.reading.options
    finder = Finder(table.reading, columns, table.names)
    label = None if options.label in (None, "none") else finder.find_one("--label", options.label)
    drop = finder.find("--drop", options.drop)
    bind = {name: finder.find("--bind", specs) for name, specs in options.bind.items()}
    one_hot = finder.find("--one-hot", options.one_hot)
    claims = {"--label": [] if label is None else [label], "--drop": drop}
    claims |= {f"--bind {name}": found for name, found in bind.items()}
    check_one_role(table.reading, claims | {"--one-hot": one_hot})
    taken = set().union(*claims.values())
    features = [at for at in columns if at not in taken]
    return Roles(features, label, drop, {n: found for n, found in bind.items() if found}, one_hot)


def _with_label(layout: Layout, inputs: Sequence[int]) -> list[int]:
    place = layout.inputs if layout.label_at is None else layout.label_at
    return [*(at for at in inputs if at < place), _LABEL, *(at for at in inputs if at >= place)]


def _match_names(table: Table, layout: Layout, columns: list[int]) -> dict[int, int]:
    """Map the layout's inputs, and its label, to the columns that have their names."""
    assert table.names is not None and layout.names is not None
    trained = dict(enumerate(layout.names))
    if layout.label_at is not None:
        trained[_LABEL] = layout.label_name or ""
    given = {at: table.names[at] for at in columns}
    inputs = list(range(layout.inputs))
    for order in (_with_label(layout, inputs), inputs):
        if [trained.get(at) for at in order] == list(given.values()):
            return dict(zip(order, columns, strict=True))
    if len(set(map(name_key, trained.values()))) == len(set(trained.values())):
        trained = {at: name_key(name) for at, name in trained.items()}
        given = {at: name_key(name) for at, name in given.items()}
    where = {name: at for at, name in given.items()}
    repeated = Counter(trained.values()) | Counter(given.values())
    aside, dropped = layout.set_aside, set(layout.drop)
    for at, name in trained.items():
        if at not in dropped and name in where and repeated[name] > 1:
            raise table.reading.error(
                f"more than one column is named {quote(name)} here or in training, so the columns "
                "must come in the training file's order"
            )
    lacking = [at for at in inputs if at not in aside and trained[at] not in where]
    if lacking:
        raise table.reading.error(
            f"the header lacks {few([quote(layout.names[at]) for at in lacking])} of the training "
            "file's features; rename the columns, or match them by position by leaving out the "
            f"header with --skip-lines {table.header_line}",
            table.header_line,
        )
    return {at: where[name] for at, name in trained.items() if name in where and at not in dropped}


def _match_positions(table: Table, layout: Layout, stated: Roles) -> dict[int, int]:
    """Map the layout's inputs, and its label, to columns by how many columns there are."""
    options, columns = table.reading.options, stated.features
    absent = set(layout.drop if options.drop else [])
    if columns[:1] == [0] and table.has_row_numbers():
        columns = columns[1:]
    absent.update(*(layout.bind.get(name, []) for name in options.bind))
    orders = []
    for left_out in (absent, absent | set(layout.drop), layout.set_aside):
        if layout.inputs - len(left_out) in (len(columns), len(columns) - 1):
            inputs = [at for at in range(layout.inputs) if at not in left_out]
            labelled = len(inputs) < len(columns)
            order = _with_label(layout, inputs) if labelled else inputs
            if order not in orders and (options.label is None or not labelled):
                orders.append(order)
    if not orders:
        raise table.reading.error(
            f"there are {count(len(columns), 'column')} to read, but the training file had "
            f"{layout.inputs - len(absent)} besides its label; say what the others are with "
            "--drop and --label"
        )
    if options.label is None:
        _check_label_is_evident(table, layout, columns, orders)
    return dict(zip(orders[0], columns, strict=True))


def _check_label_is_evident(
    table: Table, layout: Layout, columns: list[int], orders: list[list[int]]
) -> None:
    """Refuse where a column that would be read as a feature may well be the label."""

    def holds_classes(at: int) -> bool:
        classes = set(layout.classes or [])
        return all(
            cell in classes or (is_number(cell) and value_of(cell, ".") in classes)
            for cell in set(table.column(at))
        )

    labelled = _LABEL in orders[0]
    suspects = []
    if not labelled:
        rivals = [columns[order.index(_LABEL)] for order in orders if _LABEL in order]
        suspects = [at for at in rivals if layout.classes is None or holds_classes(at)]
    if layout.data_format != "table" and not (labelled and holds_classes(columns[-1])):
        # Training showed no place for the label, and a LIBSVM file's width is only a lower bound.
        ends = (columns[0], columns[-1])
        if labelled or layout.data_format == "libsvm":
            suspects += [at for at in ends if len(set(table.column(at))) > 1 and holds_classes(at)]
    if suspects:
        other = "last" if labelled else "none"
        raise table.reading.error(
            f"{table.place(suspects[0])} could be the label or a feature; "
            f"say which with --label {suspects[0] + 1} or --label {other}"
        )
