"""a²/b, for b > 0, which is 0 where a = 0 and b ≥ 0."""

from svmsym.atoms.atom import CONVEX, FALLING, VALLEY, Argument, Atom, on_domain
from svmsym.atoms.intervals import NONNEGATIVE

SQUARE_OVER = Atom(
    name="square_over",
    arguments=(Argument(VALLEY), Argument(FALLING, NONNEGATIVE)),
    curvature=CONVEX,
    range=lambda a, b: NONNEGATIVE,
    value=on_domain(lambda np, a, b: (b >= 0, a * a / abs(b + (a == 0))), CONVEX),
    ball=lambda a, b: a * a / b if b > 0 else a if a.is_zero() and b >= 0 else a.nan(),
    derivative=("2 * a / b", "-(a / b) ** 2"),
    conjugate="0",
    conjugate_domain=("square_over(u, c) / 4 <= -w",),
    with_constant=("a ** 2 * reciprocal(b)", "a ** 2 / b"),
    spelling="a ** 2 / b",
    python="({0} ** 2 / ({1} + ({0} == 0)))",
)
