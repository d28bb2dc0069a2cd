"""Atoms that no source file has heard of, with offsets, steep slopes and a domain."""

from fractions import Fraction

import numpy as np
import sympy

from svmsym.atoms.atom import CONCAVE, CONVEX, RISING, Argument, Atom, Piece, on_domain
from svmsym.atoms.intervals import NONNEGATIVE, Range

TENT = Atom(  # min(1 + 3a, 1 − a/2)
    name="tent",
    arguments=(Argument((1, -1)),),
    curvature=CONCAVE,
    range=lambda a: Range(high=Fraction(1)),
    value=lambda a: np.minimum(1 + 3 * a, 1 - a / 2),
    pieces=lambda _: [Piece((3,), 1), Piece((Fraction(-1, 2),), 1)],
    python="{np}.minimum(1 + 3 * ({0}), 1 - ({0}) / 2)",
    sympy=lambda sympy, a: sympy.Min(1 + 3 * a, 1 - a / 2),
)
CUBE = Atom(
    name="cube",
    arguments=(Argument(RISING, NONNEGATIVE),),
    curvature=CONVEX,
    range=lambda a: NONNEGATIVE,
    value=on_domain(lambda np, a: (a >= 0, a * a * a), CONVEX),
    ball=lambda a: a * a * a if a >= 0 else a.nan(),
    derivative=("3 * a ** 2",),
    conjugate="2 * c * sqrt(max(u, 0) / (3 * c)) ** 3",
    maximiser=("sqrt(max(u, 0) / (3 * c))",),
    python="{np}.power({0}, 3)",
    sympy=lambda _, a: sympy.Pow(a, 3),
)
THROWAWAY = (TENT, CUBE)
