"""min(a, b, …) = −max(−a, −b, …)."""

import math

from svmsym.atoms.atom import CONCAVE, RISING, Argument, Atom, each_argument, folded
from svmsym.atoms.intervals import greatest

MIN = Atom(
    name="min",
    arguments=(Argument(RISING),),
    curvature=CONCAVE,
    range=lambda *a: -greatest(*(-option for option in a)),
    value=folded("minimum"),
    fold="minimum",
    neutral=math.inf,
    pieces=each_argument,
    tex=r"\min",
    python="{np}.minimum({0}, {1})",
    sympy=lambda sympy, *a: sympy.Min(*a),
)
