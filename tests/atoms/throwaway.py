"""Atoms that no source file has heard of, with offsets, steep slopes and a domain."""

from fractions import Fraction

import numpy as np
import sympy

from svmsym.atoms.atom import CONCAVE, CONVEX, RISING, Atom, Piece
from svmsym.atoms.intervals import Range

TENT = Atom(  # min(1 + 3a, 1 − a/2)
    name="tent",
    curvature=CONCAVE,
    monotonicity=(1, -1),
    range=lambda a: Range(high=Fraction(1)),
    value=lambda a: np.minimum(1 + 3 * a, 1 - a / 2),
    derivative=lambda a: (3 if a < 0 else Fraction(-1, 2),),
    conjugate=lambda u: -1,
    conjugate_domain=lambda u: -1 <= 2 * u <= 6,
    pieces=lambda _: [Piece((3,), 1), Piece((Fraction(-1, 2),), 1)],
    python="{np}.minimum(1 + 3 * ({0}), 1 - ({0}) / 2)",
    sympy=lambda sympy, a: sympy.Min(1 + 3 * a, 1 - a / 2),
)
CUBE = Atom(  # of data alone, as it has no pieces
    name="cube",
    curvature=CONVEX,
    monotonicity=RISING,
    range=lambda a: a**3,
    domain=Range(Fraction(0)),
    value=lambda a: a * a * a,
    derivative=lambda a: (3 * a * a,),
    conjugate=lambda u: 2 * sympy.sqrt(max(u, 0) / Fraction(3)) ** 3,
    conjugate_domain=lambda u: True,
    python="{np}.power({0}, 3)",
    sympy=lambda sympy, a: a**3,
)
THROWAWAY = (TENT, CUBE)
