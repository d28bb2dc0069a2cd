"""exp(a)."""

import math
from fractions import Fraction

from svmsym.atoms.atom import CONVEX, RISING, Argument, Atom, on_domain
from svmsym.atoms.intervals import Range

EXP = Atom(
    name="exp",
    arguments=(Argument(RISING),),
    curvature=CONVEX,
    range=lambda a: Range(Fraction(a.low >= 0), Fraction(1) if a.high <= 0 else math.inf, True),
    value=on_domain(lambda np, a: (True, np.exp(a)), CONVEX),
    ball=lambda a: a.exp(),
    derivative=("exp(a)",),
    conjugate="relative_entropy(u, c) - u",
    conjugate_domain=("u >= 0",),
    maximiser=("log(u / c)",),
    tex=r"\exp",
    python="{np}.exp({0})",
    sympy=lambda sympy, a: sympy.exp(a),
)
