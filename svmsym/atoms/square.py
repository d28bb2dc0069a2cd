"""a², written a^2."""

from svmsym.atoms.atom import CONVEX, VALLEY, Argument, Atom

SQUARE = Atom(
    name="square",
    arguments=(Argument(VALLEY),),
    curvature=CONVEX,
    range=lambda a: a**2,
    value=lambda a: a * a,
    derivative=("2 * a",),
    conjugate="square_over(u, c) / 4",
    maximiser=("u / (2 * c)",),
    exponent=2,
)
