"""Which letter stands for which thing: a named notation, and then the user's own renaming."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterable, Mapping

from svmsym.errors import DataError
from svmsym.ground.tex_text import GREEK
from svmsym.problem import limits
from svmsym.problem import tree as t
from svmsym.problem.primal import Declaration
from svmsym.problem.records import Record
from svmsym.problem.tree import NEW
from svmsym.render.names import SCRIPT, symbol

# Each maps stems, so that theta_0 follows theta and alpha_star follows alpha.
NOTATIONS: dict[str, dict[str, str]] = {
    "theta": {},
    "alpha": {"theta": "alpha", "alpha": "lambda", "C": "c", "n": "m"},
}
_GREEK_SPARES = ("kappa", "tau", "eta", "omega", "psi", "chi", "zeta")
_SPARES = {"c": ("a", "b"), "m": ("M", "N")}
_INDEX_LETTERS = "ijklpqrstuvwabcefgh"
SCALE = "%"  # starts the name of a factor that the document adds
_SCALES = ("s", "t", "kappa", "tau", "omega")
_NAME = re.compile(
    rf"(?=.{{1,{limits.NAME_LENGTH}}}$)({'|'.join(SCRIPT)}|[A-Za-z][A-Za-z0-9]*)"
    r"(_[A-Za-z0-9]+)*"
)
# The letters that documents add. `rename` takes the word where a problem has the letter itself.
ADDED = {
    "L": "lagrangian",
    "g": "dual_function",
    "f": "decision",
    "k": "kernel",
    "phi": "feature_map",
    "H": "feature_space",
    "s": "scale",
    "J": "objective",
    "R": "regulariser",
}


class Notation:
    """`moved` lists the names that gave way to the named notation's own.

    `extra` are a document's own names, which are then treated as the problem's are.
    """

    def __init__(
        self,
        record: Record,
        name: str,
        rename: Mapping[str, str] | None,
        extra: Iterable[Declaration] = (),
    ) -> None:
        if not isinstance(name, str) or name not in NOTATIONS:
            raise DataError(f"notation is {name!r}; choose {' or '.join(map(repr, NOTATIONS))}")
        prices = {c.price for step in record.steps for c in step.after.conditions}
        internal = prices - record.lifted.problem.declarations.keys()
        internal |= {declared.size for declared in record.scope.values() if declared.gram}
        self._letters = {
            own: [letter.name for letter in declared.letters]
            for own, declared in {**record.scope, **{d.name: d for d in extra}}.items()
            if own not in internal and not own.startswith(NEW) and not own.isdigit()
        }
        self._letters |= {letter.name: [] for letter in record.problem.letters}
        self._shown, self.moved = _in_notation(list(self._letters), NOTATIONS[name])
        chosen = self._validated({} if rename is None else rename, record)
        self.moved = [old for old in self.moved if old not in chosen]
        self._shown |= chosen
        self._refuse_clashes(chosen)
        self._reserved: set[str] = set()

    def __getitem__(self, name: str) -> str:
        """An index letter that the derivation added gives way, if its own letter is taken."""
        name = name.removeprefix(NEW)
        if name.isdigit():
            return name
        if name not in self._shown:
            scale = name.startswith(SCALE)
            self._shown[name] = (
                self.unused(_SCALES) if scale else self._free([name, *_INDEX_LETTERS])
            )
        return self._shown[name]

    def unused(self, preferred: Iterable[str]) -> str:
        """A letter for something that the document adds, unless the user has chosen one."""
        names = list(preferred)
        return self._shown.get(_role(names[0])) or self._free(names)

    def _free(self, names: list[str]) -> str:
        """Claim the first of these letters that stands for nothing else, or else a primed one."""
        taken = {_stem(shown) for shown in self._shown.values()} | self._reserved
        primed = (names[0] + "'" * count for count in itertools.count(1))
        found = next(name for name in itertools.chain(names, primed) if name not in taken)
        self._reserved.add(found)
        return found

    def borrowed(self, name: str, owner: str) -> str:
        """Claim a name from outside the problem. Where it is taken, its owner is a subscript."""
        if not _NAME.fullmatch(spelt := _spelt(name)):
            raise DataError(f"the {owner}'s symbol {name!r} is no name such as gamma or c_0")
        taken = spelt in {*self._shown.values(), *self._reserved}
        self._reserved.add(_stem(spelt))
        return f"{spelt}_{owner}" if taken else spelt

    def _validated(self, rename: Mapping[str, str], record: Record) -> dict[str, str]:
        if not isinstance(rename, Mapping):
            raise DataError(f"rename is {rename!r}; give a mapping such as {{'theta': 'w'}}")
        chosen = {}
        for old, new in rename.items():
            own = old if old in self._letters else _spelt(old)
            if own not in self._letters:
                own = _added(own, record)
            if not own:
                raise DataError(
                    f"cannot rename {old!r}: the problem's names are "
                    f"{', '.join(sorted(self._letters))}, and documents add "
                    + ", ".join(f"{letter} ({role})" for letter, role in ADDED.items())
                )
            if not _NAME.fullmatch(_spelt(new)):
                raise DataError(
                    f"cannot rename {old} to {new!r}: a name is a letter and then letters, "
                    f"digits or underscores, {limits.NAME_LENGTH} at most, such as w, beta or b_0"
                )
            chosen[own] = _spelt(new)
        return chosen

    def _refuse_clashes(self, chosen: Mapping[str, str]) -> None:
        """Two things clash if they print alike, bare or with their indices, as x_i and x[i] do."""
        owners: dict[str, str] = {}
        for own, shown in self._shown.items():
            indices = [symbol(self._shown[letter]) for letter in self._letters.get(own, [])]
            for printed in (symbol(shown), symbol(shown, indices)):
                other = owners.setdefault(printed.tex, own)
                involved = {own, other, *self._letters.get(own, []), *self._letters.get(other, [])}
                if other != own and involved & chosen.keys():
                    raise DataError(
                        f"this renaming gives two things one letter: {other} and {own} would "
                        f"both be {printed.text}. Rename the other one too"
                    )


def _role(letter: str) -> str:
    """The key of an added letter, which is no name of any problem."""
    return f"the {ADDED[letter].replace('_', ' ')}" if letter in ADDED else ""


def _added(name: str, record: Record) -> str:
    """The key of an index or a letter that is not the problem's. Empty if there is none."""
    nodes = (part for step in record.steps for part in t.walk(step.after.function))
    indices = {"i", "j", "l", *(letter.name for part in nodes for letter in t.binders(part))}
    letters = {role: letter for letter, role in ADDED.items()}
    return name if name in indices else _role(letters.get(name, name))


def _stem(name: str) -> str:
    return name.split("_")[0]


def _spelt(name: object) -> str:
    """λ and lambda_ are both lambda."""
    if not isinstance(name, str):
        return ""
    name = next((letter for letter, tex in SCRIPT.items() if tex == name), name)
    spelling = {letter: word for word, (_, letter) in GREEK.items()}
    return "_".join(spelling.get(part, part) for part in name.rstrip("_").split("_"))


def _in_notation(names: list[str], stems: Mapping[str, str]) -> tuple[dict[str, str], list[str]]:
    used = {_stem(name) for name in names}
    mapping = {old: new for old, new in stems.items() if old in used}
    displaced = sorted((set(mapping.values()) & used) - mapping.keys())
    for stem in displaced:
        numbered = (f"{stem}{number}" for number in itertools.count(1))
        spares = itertools.chain(_SPARES.get(stem, ()), _GREEK_SPARES, numbered)
        mapping[stem] = next(s for s in spares if s not in used and s not in mapping.values())
    shown = {n: mapping.get(_stem(n), _stem(n)) + n.removeprefix(_stem(n)) for n in names}
    return shown, [name for name in names if _stem(name) in displaced]
