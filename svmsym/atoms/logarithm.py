"""log(a), for a > 0."""

import math
from fractions import Fraction

from svmsym.atoms.atom import CONCAVE, RISING, Argument, Atom, on_domain
from svmsym.atoms.intervals import POSITIVE, Range


def _range(a: Range) -> Range:
    low, high = Fraction(0) if a.low >= 1 else -math.inf, Fraction(0) if a.high <= 1 else math.inf
    return Range(low, high, a.low > 1 or a.high < 1)


LOG = Atom(
    name="log",
    arguments=(Argument(RISING, POSITIVE),),
    curvature=CONCAVE,
    range=_range,
    value=on_domain(lambda np, a: (a > 0, np.log(a)), CONCAVE),
    ball=lambda a: a.log(),
    derivative=("1 / a",),
    conjugate="relative_entropy(c, -u) - c",
    conjugate_domain=("u <= 0",),
    maximiser=("c / -u",),
    tex=r"\log",
    python="{np}.log({0})",
    sympy=lambda sympy, a: sympy.log(a),
)
