"""1/a, for a > 0."""

from svmsym.atoms.atom import CONVEX, FALLING, Argument, Atom, on_domain
from svmsym.atoms.intervals import POSITIVE

RECIPROCAL = Atom(
    name="reciprocal",
    arguments=(Argument(FALLING, POSITIVE),),
    curvature=CONVEX,
    range=lambda a: POSITIVE,
    value=on_domain(lambda np, a: (a > 0, 1 / a), CONVEX),
    ball=lambda a: 1 / a if a > 0 else a.nan(),
    derivative=("-1 / a ** 2",),
    conjugate="-2 * sqrt(c * -u)",
    conjugate_domain=("u <= 0",),
    maximiser=("sqrt(c / -u)",),
    spelling="1 / a",
    python="(1 / {0})",
)
