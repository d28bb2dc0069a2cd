"""a², written a^2. Its conjugate is u²/4."""

from svmsym.atoms.atom import CONVEX, VALLEY, Atom

SQUARE = Atom(
    name="square",
    curvature=CONVEX,
    monotonicity=VALLEY,
    range=lambda a: a**2,
    value=lambda a: a * a,
    derivative=lambda a: (2 * a,),
    conjugate=lambda u: u * u / 4,
    conjugate_domain=lambda u: True,
    exponent=2,
)
