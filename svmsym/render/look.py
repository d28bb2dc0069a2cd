"""How inner products, samples, vectors, norms and ranges are written."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from svmsym.errors import DataError
from svmsym.ground.options import Style, choices
from svmsym.render import maths as m
from svmsym.render.brackets import bracketed, raised
from svmsym.render.maths import Math, raw
from svmsym.render.names import symbol


def require_choice(option: str, value: object) -> None:
    known = choices(Style, option)
    if not isinstance(value, str) or value not in known:
        raise DataError(f"{option} is {value!r}; choose {' or '.join(map(repr, known))}")


@dataclass(frozen=True)
class Look:
    """The options of `Style` that change no letter."""

    inner: str = "angle"
    samples: str = "subscript"
    vectors: str = "plain"
    norms: str = "plain"
    ranges: str = "listed"

    def __post_init__(self) -> None:
        for option, value in vars(self).items():
            require_choice(option, value)

    def vector(self, name: str, indices: Sequence[Math] = ()) -> Math:
        return symbol(name, indices, mark=self.vectors)

    def product(self, left: Math, right: Math) -> Math:
        """The inner product of two single vectors, such as x or φ(x)."""
        if self.inner == "angle":
            return bracketed(left + m.COMMA + right, "<")
        if self.inner == "dot":
            return (left + raw(r"\cdot", "·") + right).nested(3)
        return (raised(left, r"\top", "ᵀ") + right).nested(3)

    def norm(self, vector: Math) -> Math:
        return bracketed(vector, "||2" if self.norms == "subscript" else "||")
