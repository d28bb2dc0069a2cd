"""min(a, b, …) = −max(−a, −b, …). Its concave conjugate is 0 on the simplex."""

from functools import reduce
from typing import Any

from svmsym.atoms.atom import CONCAVE, RISING, Atom, each_argument
from svmsym.atoms.intervals import greatest


def _value(*options: Any) -> Any:
    import numpy as np

    return reduce(np.minimum, options)


MIN = Atom(
    name="min",
    variadic=True,
    curvature=CONCAVE,
    monotonicity=RISING,
    range=lambda *a: -greatest(*(-option for option in a)),
    value=_value,
    derivative=lambda *a: each_argument(len(a))[a.index(min(a))].slopes,
    conjugate=lambda *u: 0,
    conjugate_domain=lambda *u: min(u) >= 0 and sum(u) == 1,
    pieces=each_argument,
    tex=r"\min",
    python="{np}.minimum({0}, {1})",
    sympy=lambda sympy, *a: sympy.Min(*a),
)
