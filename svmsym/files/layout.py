"""How a training file was read, so that a test file can be read the same way."""

from __future__ import annotations

import copy
import math
import sys
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, fields
from itertools import accumulate
from typing import Any

from svmsym.errors import DataError
from svmsym.ground.read_options import FORMATS
from svmsym.printing import always_prints

MAX_INDEX = 20_000_000
MAX_CLASSES = 50  # labels with more distinct values are described by their range
_VERSION = 2  # adds `fill`. A layout without it stays 1.


@always_prints
@dataclass(frozen=True)
class Layout:
    """The roles of a training file's inputs, which are all its columns but the label.

    Positions count inputs from 0.
    """

    data_format: str
    inputs: int
    names: list[str] | None = None  # of the inputs, where there was a header
    label_at: int | None = None  # how many inputs stand before a table's label column
    label_name: str | None = None
    classes: list[Any] | None = None
    drop: list[int] = field(default_factory=list)
    bind: dict[str, list[int]] = field(default_factory=dict)
    bind_named: dict[str, str] = field(default_factory=dict)  # to qid, or to an .npz array
    one_hot: list[int] = field(default_factory=list)
    categories: list[list[str]] = field(default_factory=list)  # one list for each of `one_hot`
    words: list[str] = field(default_factory=list)  # which of y and the bound data are words
    index_base: int | None = None
    serials: list[int] | None = None  # of the training rows of a precomputed LIBSVM kernel
    delimiter: str | None = None
    decimal: str | None = None
    fill: list[float] | None = None  # for each column of X, what stands in for a missing value

    @property
    def set_aside(self) -> set[int]:
        """The inputs that are not features."""
        return set(self.drop).union(*self.bind.values())

    @property
    def n_features(self) -> int:
        added = sum(len(categories) - 1 for categories in self.categories)
        return self.inputs - len(self.set_aside) + added

    @property
    def feature_inputs(self) -> Sequence[int]:
        aside, every = self.set_aside, range(self.inputs)
        return [at for at in every if at not in aside] if aside else every

    @property
    def feature_starts(self) -> Sequence[int]:
        """Where each of `feature_inputs` starts in X, and then where X ends."""
        if not self.one_hot:
            return range(self.n_features + 1)
        widths = dict(zip(self.one_hot, map(len, self.categories), strict=True))
        return list(accumulate((widths.get(at, 1) for at in self.feature_inputs), initial=0))

    @property
    def indicator_blocks(self) -> list[slice]:
        """The columns of X for each of `one_hot`."""
        inputs, starts = self.feature_inputs, self.feature_starts
        return [slice(starts[n], starts[n + 1]) for n in map(inputs.index, self.one_hot)]

    @property
    def feature_names(self) -> list[str]:
        categories, names = dict(zip(self.one_hot, self.categories, strict=True)), []
        for at in self.feature_inputs:
            name = (self.names and self.names[at]) or f"x{self.number_of(at)}"
            names += [f"{name}={each}" for each in categories[at]] if at in categories else [name]
        return names

    def number_of(self, at: int) -> int:
        """What the file, and so `--drop`, calls an input."""
        return at + (self.label_at is not None and at >= self.label_at) + (self.index_base != 0)

    def to_json(self) -> dict[str, Any]:
        """A dict that `json.dumps` takes."""
        record = {"version": 1 if self.fill is None else _VERSION, **asdict(self)}
        return {
            key: value for key, value in record.items() if key != "fill" or self.fill is not None
        }

    @classmethod
    def from_json(cls, record: Any) -> Layout:
        """The inverse of `to_json`. Raises DataError where the record is damaged."""
        if not isinstance(record, dict) or not _whole(record.get("version"), 1, math.inf):
            raise _damaged("version")
        if record["version"] > _VERSION:
            raise DataError("the stored data layout is of a newer version: upgrade svmsym")
        expected = [
            each.name for each in fields(cls) if each.name != "fill" or record["version"] > 1
        ]
        if odd := set(record).symmetric_difference([*expected, "version"]):
            raise _damaged(min(map(str, odd)))
        layout = cls(**{name: record[name] for name in expected})
        for name, sound in layout._checks().items():
            if not sound(getattr(layout, name)):
                raise _damaged(name)
        roles = [layout.drop, layout.one_hot, *layout.bind.values()]
        if sum(map(len, roles)) != len(set().union(*roles)):
            raise _damaged("drop")
        return copy.deepcopy(layout)

    def _checks(self) -> dict[str, Callable[[Any], bool]]:
        """A test for each field, which may rely on the fields before it."""

        def positions(value: Any) -> bool:
            return _list(value, lambda at: _whole(at, 0, self.inputs - 1))

        def bindings(value: Any, sound: Callable[[Any], bool]) -> bool:
            return isinstance(value, dict) and all(
                _text(name) and name.isidentifier() and target and sound(target)
                for name, target in value.items()
            )

        return {
            "data_format": lambda v: v in FORMATS,
            "inputs": lambda v: _whole(v, self.data_format != "table", MAX_INDEX + 1),
            "names": lambda v: v is None or (_list(v, _text) and len(v) == self.inputs),
            "label_at": lambda v: v is None or _whole(v, 0, self.inputs),
            "label_name": lambda v: v is None or _text(v),
            "classes": lambda v: (
                v is None or _list(v, lambda c: type(c) in (str, int, float, bool))
            ),
            "drop": positions,
            "bind": lambda v: bindings(v, positions),
            "bind_named": lambda v: bindings(v, _text),
            "one_hot": positions,
            "categories": lambda v: (
                _list(v, lambda c: _list(c, _text) and 0 < len(c) == len(set(c)))
                and len(v) == len(self.one_hot)
            ),
            "words": lambda v: _list(v, _text),
            "index_base": lambda v: _whole(v, 0, 1) if self.data_format == "libsvm" else v is None,
            "serials": lambda v: (
                v is None or (_list(v, lambda s: _whole(s, 1, MAX_INDEX)) and len(v) == self.inputs)
            ),
            "delimiter": lambda v: v is None or (_text(v) and len(v) == 1),
            "decimal": lambda v: v in (None, ".", ","),
            "fill": lambda v: v is None or (_list(v, _finite) and len(v) == self.n_features),
        }


def _whole(value: Any, low: int, high: float) -> bool:
    return type(value) is int and low <= value <= high


def _finite(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) <= sys.float_info.max


def _text(value: Any) -> bool:
    return isinstance(value, str)


def _list(value: Any, sound: Callable[[Any], bool]) -> bool:
    return isinstance(value, list) and all(map(sound, value))


def _damaged(name: str) -> DataError:
    return DataError(f"the stored data layout is damaged: its field {name[:40]!r} is not valid")
