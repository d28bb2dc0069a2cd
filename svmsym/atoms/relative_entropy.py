"""a·log(a/b), for a ≥ 0 and b > 0, which is 0 where a = 0 and b ≥ 0."""

from typing import Any

from svmsym.atoms.atom import CONVEX, FALLING, NEITHER, Argument, Atom, on_domain
from svmsym.atoms.intervals import NONNEGATIVE, REALS


def _value(np: Any, a: Any, b: Any) -> tuple[Any, Any]:
    return (a >= 0) & (b >= 0), np.where(a == 0, a, a * np.log(a / b))


def _ball(a: Any, b: Any) -> Any:
    return a if a.is_zero() and b >= 0 else a * (a.log() - b.log())


RELATIVE_ENTROPY = Atom(
    name="relative_entropy",
    arguments=(Argument(NEITHER, NONNEGATIVE), Argument(FALLING, NONNEGATIVE)),
    curvature=CONVEX,
    range=lambda a, b: REALS,
    value=on_domain(_value, CONVEX),
    ball=_ball,
    derivative=("log(a / b) + 1", "-a / b"),
    conjugate="0",
    conjugate_domain=("c * exp(u / c - 1) <= -w",),
    with_constant=("entropy(a) - a * log(b)",) * 2,
    spelling="a * log(a / b)",
    python="({0} * {np}.log(({0} + ({0} == 0)) / ({1} + ({0} == 0))))",
)
