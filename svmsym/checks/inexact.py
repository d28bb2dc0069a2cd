"""The values of functions that leave the rationals, to 120 digits."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import lru_cache
from typing import Any

from svmsym.atoms import Atom

_BITS = 400
_SAME = Fraction(1, 2**120)  # far above the rounding, and the error of a difference quotient
_LARGEST = 2**40  # beside a greater value, the terms that are to be checked would drown
STEP = Fraction(1, 2**110)  # of a difference quotient


class Undefined(ZeroDivisionError):
    """The expression has no usable value here, so the point is drawn again."""


def _arithmetic(operation: Callable[[Any, Any], Any], *, swapped: bool = False) -> Any:
    def method(self: Near, other: Any) -> Any:
        if not isinstance(other, Near | Fraction | int):
            return NotImplemented
        pair = self.value, plain(other)
        return Near(operation(*pair[:: -1 if swapped else 1]))

    return method


def _comparison(operation: Callable[[Any, Any], bool]) -> Any:
    def method(self: Near, other: Any) -> bool:
        if not isinstance(other, Near | Fraction | int):
            return NotImplemented
        difference = self.value - plain(other)
        return operation(difference if abs(difference) > _SAME else 0, 0)

    return method


class Near:
    """A number that is known to far more digits than any slip could hide in."""

    __slots__ = ("value",)

    def __init__(self, value: Fraction) -> None:
        self.value = value

    __add__ = __radd__ = _arithmetic(operator.add)
    __mul__ = __rmul__ = _arithmetic(operator.mul)
    __sub__, __rsub__ = _arithmetic(operator.sub), _arithmetic(operator.sub, swapped=True)
    __pow__ = _arithmetic(operator.pow)
    __eq__, __ne__ = _comparison(operator.eq), _comparison(operator.ne)
    __lt__, __le__ = _comparison(operator.lt), _comparison(operator.le)
    __gt__, __ge__ = _comparison(operator.gt), _comparison(operator.ge)
    __hash__ = None  # type: ignore[assignment]

    def __truediv__(self, other: Any) -> Any:
        return self * other**-1 if isinstance(other, Near) else self * (1 / Fraction(other))

    def __rtruediv__(self, other: Any) -> Any:
        if not self:
            raise Undefined
        return Near(other / self.value)

    def __neg__(self) -> Near:
        return Near(-self.value)

    def __abs__(self) -> Near:
        return Near(abs(self.value))

    def __bool__(self) -> bool:
        return bool(self != 0)

    def __float__(self) -> float:
        return float(self.value)


def plain(number: Any) -> Any:
    return number.value if isinstance(number, Near) else number


def rounded(atom: Atom, arguments: Sequence[Any]) -> Near:
    """Raises Undefined outside the atom's domain."""
    return _rounded(atom, *(Fraction(plain(a) if a else 0) for a in arguments))


@lru_cache(maxsize=1024)
def _rounded(atom: Atom, *exact: Fraction) -> Near:
    from flint import arb, fmpq

    from svmsym.ground.balls import ball_precision

    assert atom.ball is not None
    with ball_precision(_BITS):
        ball = atom.ball(*(arb(fmpq(a.numerator, a.denominator)) for a in exact))
        if not abs(ball) < _LARGEST:
            raise Undefined
        mantissa, exponent = map(int, ball.mid().man_exp())
    return Near(mantissa * Fraction(2) ** exponent if exponent > -2 * _BITS else Fraction(0))
