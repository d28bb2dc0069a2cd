"""sqrt(a), for a ≥ 0."""

from svmsym.atoms.atom import CONCAVE, RISING, Argument, Atom, on_domain
from svmsym.atoms.intervals import NONNEGATIVE, POSITIVE

SQRT = Atom(
    name="sqrt",
    arguments=(Argument(RISING, NONNEGATIVE),),
    curvature=CONCAVE,
    range=lambda a: POSITIVE if a.is_positive else NONNEGATIVE,
    value=on_domain(lambda np, a: (a >= 0, np.sqrt(a)), CONCAVE),
    ball=lambda a: a.sqrt(),
    derivative=("1 / (2 * sqrt(a))",),
    conjugate="square_over(c, -u) / 4",
    conjugate_domain=("u <= 0",),
    maximiser=("(c / (2 * u)) ** 2",),
    fence="√",
    python="{np}.sqrt({0})",
    sympy=lambda sympy, a: sympy.sqrt(a),
)
