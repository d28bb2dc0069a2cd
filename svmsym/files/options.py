"""One reading of a file: its notes, its errors, and the columns that its options name."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from svmsym.errors import DataError
from svmsym.ground.read_options import FILLS, ReadOptions


@dataclass(frozen=True)
class Reading:
    """One reading of one file. `notes` gathers everything inferred, for the summary."""

    name: str
    options: ReadOptions
    fills: bool = False  # whether missing features get the training file's values
    notes: list[str] = field(default_factory=list)

    @property
    def drops(self) -> bool:
        """Whether a row is left out for a missing value that is not filled."""
        return self.options.missing in ("drop", *FILLS)

    def error(self, message: str, line: int | None = None, column: str | None = None) -> DataError:
        place = [self.name, line and f"line {line}", column]
        return DataError(f"{', '.join(str(part) for part in place if part)}: {message}")

    def note_lines(self, what: str, lines: Sequence[Any], noun: str = "line") -> None:
        """Note, say, "skipped 2 title rows (lines 1, 2)". `what` has {} where the count goes."""
        if len(lines):
            plural = "s" * (len(lines) > 1)
            self.notes.append(f"{what.format(len(lines), s=plural)} ({noun}{plural} {few(lines)})")


def few(items: Sequence[Any], limit: int = 6) -> str:
    return ", ".join(map(str, items[:limit])) + ", ..." * (len(items) > limit)


def quote(text: str) -> str:
    return repr(str(text) if len(text) <= 40 else text[:37] + "...")


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


@dataclass(frozen=True)
class Finder:
    """Turns names, numbers and ranges into positions from 0."""

    reading: Reading
    positions: Sequence[int]  # those that exist, ascending
    names: Sequence[str] | None = None
    base: int = 1  # what the user calls position 0
    noun: str = "column"

    def find(self, flag: str, specs: Sequence[str]) -> list[int]:
        found: list[int] = []
        for spec in specs:
            for part in [spec] if self._named(spec) else spec.split(","):
                found += self._part(flag, part.strip())
        return list(dict.fromkeys(found))

    def find_one(self, flag: str, spec: str) -> int:
        found = self.find(flag, [spec])
        if len(found) != 1:
            raise self.reading.error(f"{flag} takes one column, not {quote(spec)}")
        return found[0]

    def _part(self, flag: str, part: str) -> list[int]:
        number, named = self._number(part), self._named(part)
        if number is not None and part.isdigit():  # a header of 0, 1, 2, ... must not shift it
            return [number]
        meanings = sorted({*named, *([] if number is None else [number])})
        if len(meanings) > 1:
            numbers = " or ".join(str(at + self.base) for at in meanings[:6])
            raise self.reading.error(f"{flag} {quote(part)} could be {numbers}: give the number")
        if meanings or part == "none":
            return meanings
        if ends := re.fullmatch(r"([0-9]+|first) *(?:-|\.\.) *([0-9]*|last)", part):
            low, high = self._number(ends[1]), self._number(ends[2] or "last")
            if low is not None and high is not None and low <= high:
                return [at for at in self.positions if low <= at <= high]
        known = f"there is no {self.noun}"
        if self.positions:
            known = f"they run from {self.positions[0] + self.base} to "
            known += str(self.positions[-1] + self.base)
        if self.names:
            known += f", named {few([quote(name) for name in self.names], 12)}"
        elif self.noun == "column" and not part[:1].isdigit():
            known += ", and no header was read (see --header)"
        raise self.reading.error(f"{flag} {quote(part)} matches no {self.noun}: {known}")

    def _number(self, part: str) -> int | None:
        if part in ("first", "last") and self.positions:
            return self.positions[0 if part == "first" else -1]
        if re.fullmatch("[0-9]{1,18}", part) and int(part) - self.base in self.positions:
            return int(part) - self.base
        return None

    def _named(self, part: str) -> list[int]:
        if not (names := self.names) or not part:
            return []
        exact = [at for at in self.positions if names[at] == part]
        return exact or [at for at in self.positions if name_key(names[at]) == name_key(part)]


def name_key(name: str) -> str:
    """Names that differ only in case, spaces or underscores are one name."""
    return "".join(name.replace("_", "").casefold().split())


def check_one_role(reading: Reading, roles: Mapping[str, Sequence[int]], base: int = 1) -> None:
    """Refuse a column that two options claim."""
    owners: dict[int, str] = {}
    for flag, positions in roles.items():
        for at in positions:
            if owners.setdefault(at, flag) != flag:
                raise reading.error(f"{owners[at]} and {flag} both name column {at + base}")


def without_skipped_lines(reading: Reading, lines: list[str]) -> list[str]:
    """Blank the lines that --skip-lines names, so that the others keep their numbers."""
    finder = Finder(reading, range(len(lines)), noun="line")
    skipped = sorted(finder.find("--skip-lines", reading.options.skip_lines))
    for at in skipped:
        lines[at] = ""
    reading.note_lines("skipped {} line{s} as asked", [at + 1 for at in skipped])
    return lines
