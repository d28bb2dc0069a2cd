"""max(a, b, …), or over an index."""

import math

from svmsym.atoms.atom import CONVEX, RISING, Argument, Atom, each_argument, folded
from svmsym.atoms.intervals import greatest

MAX = Atom(
    name="max",
    arguments=(Argument(RISING),),
    curvature=CONVEX,
    range=greatest,
    value=folded("maximum"),
    fold="maximum",
    neutral=-math.inf,
    pieces=each_argument,
    letters=("xi", "zeta", "u", "v"),
    tex=r"\max",
    python="{np}.maximum({0}, {1})",
    sympy=lambda sympy, *a: sympy.Max(*a),
)
