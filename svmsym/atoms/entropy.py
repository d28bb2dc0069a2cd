"""a·log(a), for a ≥ 0, which is 0 at 0. Its sum is minus the entropy."""

from fractions import Fraction

from svmsym.atoms.atom import CONVEX, NEITHER, Argument, Atom, on_domain
from svmsym.atoms.intervals import NONNEGATIVE, Range

ENTROPY = Atom(
    name="entropy",
    arguments=(Argument(NEITHER, NONNEGATIVE),),
    curvature=CONVEX,
    range=lambda a: Range(Fraction(-1)),
    value=on_domain(lambda np, a: (a >= 0, a * np.log(a + (a == 0))), CONVEX),
    ball=lambda a: a if a.is_zero() else a * a.log(),
    derivative=("log(a) + 1",),
    conjugate="c * exp(u / c - 1)",
    maximiser=("exp(u / c - 1)",),
    spelling="a * log(a)",
    python="({0} * {np}.log({0} + ({0} == 0)))",
)
