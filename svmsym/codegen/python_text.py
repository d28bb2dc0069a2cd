"""Names, docstrings and line breaks for generated Python, in which users' text stays text."""

from __future__ import annotations

import keyword
import re
import textwrap
from collections.abc import Iterable

from svmsym.problem import tree as t
from svmsym.symbolic.algebra import Scope

WIDTH = 100
INDENT = "    "


class Names:
    """The problem's names keep their spelling. The module's own step aside where they clash.

    Helpers start with an underscore, which no name in the notation can.
    """

    def __init__(self, scope: Scope) -> None:
        self.taken = set(scope)
        self._spelt = {name: name for name in scope}
        self._own: dict[str, str] = {}
        for name in scope:
            if keyword.iskeyword(name):
                self._spelt[name] = self._fresh(name)
        if "x" in scope and scope["x"].role in ("data", "param"):
            self._spelt["x"] = self._fresh("X")
        for name in scope:
            if name.startswith(t.NEW):
                self._spelt[name] = self._fresh(self.argument(name).rstrip("_") + "_new")

    def _fresh(self, name: str) -> str:
        while name in self.taken or keyword.iskeyword(name):
            name += "_"
        self.taken.add(name)
        return name

    def __call__(self, name: str) -> str:
        return self._spelt[name]

    def argument(self, name: str) -> str:
        return self._spelt[name.removeprefix(t.NEW)]

    def further(self, name: str) -> str:
        """A name for something that joins the scope."""
        name = self._fresh(name)
        self._spelt[name] = name
        return name

    def own(self, name: str, key: str | None = None) -> str:
        """A local variable of the module's. Two keys never share one."""
        if (key or name) not in self._own:
            self._own[key or name] = self._fresh(name)
        return self._own[key or name]


def identifiers(lines: Iterable[str]) -> set[str]:
    """The names that some source reads or writes, apart from attributes, strings and comments."""
    bare = re.sub(r'"[^"\n]*"|#.*', "", "\n".join(lines))
    return set(re.findall(r"(?<![\w.])[A-Za-z_]\w*", bare))


def prose(text: str, indent: str = "", hanging: str = "") -> list[str]:
    """Lines for a docstring, which nothing in the text can close or continue.

    They are ASCII, so the module imports whichever encoding it was written in.
    """
    printable = "".join(c if c.isprintable() else " " for c in text)
    # The escapes go in after the breaks, so that no break falls inside one.
    for width in (WIDTH - 4, WIDTH // 2, WIDTH // 11):
        lines = textwrap.wrap(
            printable,
            width,
            initial_indent=indent,
            subsequent_indent=indent + hanging,
            break_on_hyphens=False,
        )
        lines = [line.encode("unicode_escape").decode().replace('"', '\\"') for line in lines]
        if all(len(line) <= WIDTH - 4 for line in lines):
            break
    return lines or [""]


def comment(text: str) -> list[str]:
    return ["# " + line for line in textwrap.wrap(text, WIDTH - 14, break_on_hyphens=False)]


def listed(opening: str, items: list[str], closing: str, depth: int = 1) -> list[str]:
    """A bracketed list on one line if it fits, and else with an item on each."""
    room = WIDTH - len(INDENT) * depth
    if len(line := opening + ", ".join(items) + closing) <= room:
        return [line]
    body = (line for item in items for line in broken(item + ",", room - len(INDENT)))
    return [opening, *(INDENT + line for line in body), closing]


def statement(start: str, value: str, depth: int = 1) -> list[str]:
    room = WIDTH - len(INDENT) * depth
    if len(start + value) <= room:
        return [start + value]
    return [start + "(", *(INDENT + line for line in broken(value, room - len(INDENT))), ")"]


def broken(source: str, room: int) -> list[str]:
    """Source that stands inside brackets, broken where it binds most loosely."""
    lines = []
    while len(source) > room:
        depth, costs = 0, {}
        for place, character in enumerate(source[: room + 1]):
            depth += (character in "([") - (character in ")]")
            if character == " " and place:
                loose = source[place - 1] == "," or source[place + 1 : place + 3] in ("+ ", "- ")
                operator = source[place + 1] in "*/@"
                costs[place] = (place < room // 4, depth, not loose, not operator, -place)
        if not costs:
            break
        place = min(costs, key=costs.__getitem__)
        lines.append(source[:place])
        source = source[place + 1 :]
    return [*lines, source]


def indented(lines: Iterable[str]) -> list[str]:
    return [INDENT + line if line else "" for line in lines]
