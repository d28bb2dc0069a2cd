"""The options for reading a data file: the keywords of `read_data`, and the same flags."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from numbers import Integral
from typing import Annotated, Any, TypeAlias, get_args

from svmsym.errors import DataError
from svmsym.ground.options import Flag

Columns: TypeAlias = str | int | Sequence[str | int]

FORMATS = ("libsvm", "table", "npz", "arff")
FILLS = ("median", "mode")
DELIMITERS = {"\t": "tab", ";": "semicolon", "|": "pipe", ",": "comma", " ": "space"}
_MARKS = {".": ".", "point": ".", "dot": ".", ",": ",", "comma": ","}


def _one_of(allowed: Sequence[Any], text: str, names: str = "") -> Flag:
    def parse(flag: str, value: Any) -> Any:
        if value is not None and value not in allowed:
            raise DataError(f"{flag} takes {' or '.join(map(str, allowed))}, not {value!r}")
        return None if value is None else allowed[allowed.index(value)]

    return Flag(None if names else "|".join(map(str, allowed)), text, names, parse=parse)


def _label(flag: str, value: Any) -> str | None:
    return None if value is None else str(value)


def _encoding(flag: str, value: Any) -> str | None:
    if value is not None and not isinstance(value, str):
        raise DataError(f"{flag} takes a name such as utf-8, not {value!r}")
    return value


def _delimiter(flag: str, value: str | None) -> str | None:
    named = {name: mark for mark, name in DELIMITERS.items()} | {"\\t": "\t", "whitespace": " "}
    mark = named.get(value, value) if isinstance(value, str) else value
    if mark is not None and not re.fullmatch(r'[^\w".+\-\n\r]', str(mark)):
        raise DataError(
            f"--delimiter takes {', '.join(DELIMITERS.values())} or one punctuation mark that "
            f"is no part of a number, not {value!r}"
        )
    return mark


def _decimal(flag: str, value: str | None) -> str | None:
    if value is not None and str(value) not in _MARKS:
        raise DataError(f"--decimal takes point or comma, not {value!r}")
    return value and _MARKS[value]


def _columns(flag: str, value: Columns | None) -> list[str]:
    if value is None:
        return []
    items = [value] if isinstance(value, str) or not isinstance(value, Iterable) else list(value)
    if not all(isinstance(item, str | Integral) for item in items):
        raise DataError(f"{flag} takes names, numbers or ranges such as 2-5, not {value!r}")
    return [str(item) for item in items]


def _bindings(
    flag: str, value: Mapping[str, Columns] | Sequence[str] | None
) -> dict[str, list[str]]:
    pairs: list[tuple[str, Any]]
    if isinstance(value, Mapping):
        pairs = list(value.items())
    else:
        pairs = [spec.partition("=")[::2] for spec in _columns(flag, value)]
    bindings: dict[str, list[str]] = {}
    for given, columns in pairs:
        name, specs = str(given).strip(), _columns(flag, columns)
        if not name.isidentifier() or not any(specs):
            raise DataError(f"--bind takes NAME=COLUMNS, such as s=weight; {given!r} is not that")
        if name in ("x", "X", "y"):
            raise DataError(f"--bind cannot take {name}: use --label and --drop to choose x and y")
        if name in bindings:
            raise DataError(f"--bind names {name} twice")
        bindings[name] = specs
    return bindings


@dataclass(frozen=True)
class ReadOptions:
    """None leaves an option to be inferred."""

    label: Annotated[
        str | None, Flag("COLUMN", "The label column, or none. Default: the last.", parse=_label)
    ] = None
    drop: Annotated[
        list[str], Flag("COLUMNS", "Leave these columns out: id, 1, 3-5.", parse=_columns)
    ] = field(default_factory=list)
    bind: Annotated[
        dict[str, list[str]],
        Flag("NAME=COLUMNS", "Pass columns as the problem's data.", "", list[str], _bindings),
    ] = field(default_factory=dict)
    one_hot: Annotated[
        list[str], Flag("COLUMNS", "Encode text as 0/1 features.", parse=_columns)
    ] = field(default_factory=list)
    header: Annotated[
        bool | None,
        _one_of((True, False), "Whether the first row holds names.", "--header/--no-header"),
    ] = None
    delimiter: Annotated[
        str | None, Flag("MARK", "comma, semicolon, tab, space or pipe.", parse=_delimiter)
    ] = None
    decimal: Annotated[str | None, Flag("point|comma", "The decimal mark.", parse=_decimal)] = None
    encoding: Annotated[str | None, Flag("NAME", "The text encoding.", parse=_encoding)] = None
    data_format: Annotated[str | None, _one_of(FORMATS, "Overrule the detected format.")] = None
    index_base: Annotated[int | None, _one_of((0, 1), "The first LIBSVM index.")] = None
    precomputed: Annotated[bool, Flag(None, "The rows are a kernel matrix.")] = False
    missing: Annotated[
        str | None,
        _one_of(("refuse", "drop", *FILLS), "For a missing value: drop its row, or fill it."),
    ] = None
    unseen: Annotated[
        str | None, _one_of(("refuse", "ignore"), "For features that training never saw.")
    ] = None
    skip_lines: Annotated[
        list[str], Flag("LINES", "Leave these lines out: 1-3,250.", parse=_columns)
    ] = field(default_factory=list)
    word_labels: Annotated[bool, Flag(None, "Read every label as a word.")] = False

    def __post_init__(self) -> None:
        for option in fields(self):
            if parse := get_args(option.type)[1].parse:
                flag = f"--{option.name.replace('_', '-')}"
                vars(self)[option.name] = parse(flag, getattr(self, option.name))
