"""What the model files of LIBSVM and LIBLINEAR share: a header of named lines, then a table."""

from __future__ import annotations

import math
import os
import re
from dataclasses import dataclass

from svmsym.errors import DataError
from svmsym.files import read_text
from svmsym.files.text import source_name
from svmsym.ground.arrays import LARGEST

_REAL = re.compile(r"[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?", re.ASCII)
_WHOLE = re.compile(r"[+-]?\d{1,10}", re.ASCII)


@dataclass(frozen=True)
class Line:
    place: str
    words: list[str]

    def fault(self, reason: str) -> DataError:
        return DataError(f"{self.place}: {reason}")

    def real(self, word: str) -> float:
        value = float(word) if _REAL.fullmatch(word) else math.nan
        if not abs(value) <= LARGEST:
            raise self.fault(f"{word!r:.40} is not a number of a size up to {LARGEST:g}")
        return value

    def whole(self, word: str, least: float = -math.inf) -> int:
        if not _WHOLE.fullmatch(word) or int(word) < least:
            floor = f" from {least}" if math.isfinite(least) else ""
            raise self.fault(f"{word!r:.40} is not a whole number{floor}")
        return int(word)


class Header:
    """The lines before the word `end`. The `body` is those after it."""

    def __init__(
        self, library: str, source: str, lines: list[Line], keys: tuple[str, ...], end: str
    ) -> None:
        last = next((n for n, line in enumerate(lines) if line.words == [end]), None)
        if last is None:
            raise DataError(
                f"{source} has no {end} line: it is a damaged {library} model, or cut short"
            )
        self.source, self.body = source, lines[last + 1 :]
        self.lines: dict[str, Line] = {}
        for line in lines[:last]:
            key = line.words[0]
            if key not in keys:
                raise line.fault(f"{key!r:.40} is not a line of a {library} model's header")
            if self.lines.setdefault(key, line) is not line:
                raise line.fault(f"{key} is given twice")

    def _words(self, key: str, count: int) -> list[str]:
        if key not in self.lines:
            raise DataError(f"{self.source} has no {key} line: it is damaged or cut short")
        words = self.lines[key].words[1:]
        if len(words) != count:
            raise self.lines[key].fault(f"{key} has {len(words)} values, and needs {count}")
        return words

    def choice(self, key: str, choices: tuple[str, ...]) -> str:
        (word,) = self._words(key, 1)
        if word not in choices:
            known = ", ".join(choices)
            raise self.lines[key].fault(f"the {key} {word!r:.40} cannot be audited, only {known}")
        return word

    def reals(self, key: str, count: int = 1) -> list[float]:
        return [self.lines[key].real(word) for word in self._words(key, count)]

    def wholes(self, key: str, count: int = 1, least: float = 0) -> list[int]:
        return [self.lines[key].whole(word, least) for word in self._words(key, count)]

    def labels(self, count: int) -> list[int]:
        label = self.wholes("label", count, -math.inf)
        if len(set(label)) < count:
            raise self.lines["label"].fault("a label is given twice")
        return label


def _text(path: str | os.PathLike[str]) -> str:
    try:
        return read_text(path)
    except DataError as error:
        if "--encoding" not in str(error):
            raise
        raise DataError(
            f"{source_name(path)} is binary, and a LIBSVM model is text. Pickles are never opened: "
            "pass a fitted scikit-learn model to svmsym.audit in Python"
        ) from error


def lines_of(path: str | os.PathLike[str]) -> list[Line]:
    source, numbered = source_name(path), enumerate(_text(path).split("\n"), 1)
    return [Line(f"{source}, line {n}", words) for n, row in numbered if (words := row.split())]
