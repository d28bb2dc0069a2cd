"""sqrt(a² + b² + …), or over an index: the Euclidean norm of a list."""

from svmsym.atoms.atom import CONVEX, VALLEY, Argument, Atom, folded
from svmsym.atoms.intervals import NONNEGATIVE, POSITIVE

LENGTH = Atom(
    name="length",
    arguments=(Argument(VALLEY),),
    curvature=CONVEX,
    range=lambda *a: POSITIVE if any(entry.nonzero for entry in a) else NONNEGATIVE,
    value=lambda *a: folded("hypot")(0, *a),
    ball=lambda first, *a: sum((b * b for b in a), first * first).nonnegative_part().sqrt(),
    fold="hypot",
    derivative=("a / f",),
    conjugate="0",
    conjugate_domain=("length(u) <= c",),
    spelling="sqrt(total(a ** 2))",
    python="{np}.hypot({0}, {1})",
)
