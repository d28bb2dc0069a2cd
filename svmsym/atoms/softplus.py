"""log(1 + exp(a)), the logistic loss."""

from svmsym.atoms.atom import CONVEX, RISING, Argument, Atom, on_domain
from svmsym.atoms.intervals import POSITIVE

SOFTPLUS = Atom(
    name="softplus",
    arguments=(Argument(RISING),),
    curvature=CONVEX,
    range=lambda a: POSITIVE,
    value=on_domain(lambda np, a: (True, np.logaddexp(0, a)), CONVEX),
    ball=lambda a: a.exp().log1p(),
    derivative=("1 / (1 + exp(-a))",),
    conjugate="entropy(u) + entropy(c - u) - entropy(c)",
    conjugate_domain=("u >= 0", "u <= c"),
    maximiser=("log(u / (c - u))",),
    spelling="log(1 + exp(a))",
    python="{np}.logaddexp(0, {0})",
)
