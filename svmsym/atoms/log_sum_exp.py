"""log(exp(a) + exp(b) + …), or over an index."""

import math

from svmsym.atoms.atom import CONVEX, RISING, Argument, Atom, folded
from svmsym.atoms.intervals import Range, greatest

LOG_SUM_EXP = Atom(
    name="log_sum_exp",
    arguments=(Argument(RISING),),
    curvature=CONVEX,
    range=lambda *a: Range(max(entry.low for entry in a), nonzero=greatest(*a).is_positive),
    value=folded("logaddexp"),
    ball=lambda first, *a: sum((entry.exp() for entry in a), first.exp()).log(),
    fold="logaddexp",
    neutral=-math.inf,
    derivative=("exp(a) / total(exp(a))",),
    conjugate="total(relative_entropy(u, c))",
    conjugate_domain=("u >= 0", "total(u) == c"),
    spelling="log(total(exp(a)))",
    python="{np}.logaddexp({0}, {1})",
)
