"""max(a, b, …). Its conjugate is 0 on the simplex."""

from functools import reduce
from typing import Any

from svmsym.atoms.atom import CONVEX, RISING, Atom, each_argument
from svmsym.atoms.intervals import greatest


def _value(*options: Any) -> Any:
    import numpy as np

    return reduce(np.maximum, options)


MAX = Atom(
    name="max",
    variadic=True,
    curvature=CONVEX,
    monotonicity=RISING,
    range=greatest,
    value=_value,
    derivative=lambda *a: each_argument(len(a))[a.index(max(a))].slopes,
    conjugate=lambda *u: 0,
    conjugate_domain=lambda *u: min(u) >= 0 and sum(u) == 1,
    pieces=each_argument,
    letters=("xi", "zeta", "u", "v"),
    tex=r"\max",
    python="{np}.maximum({0}, {1})",
    sympy=lambda sympy, *a: sympy.Max(*a),
)
