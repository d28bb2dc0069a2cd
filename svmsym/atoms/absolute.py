"""abs(a) = max(a, −a). Its conjugate is 0 on [−1, 1]."""

from svmsym.atoms.atom import CONVEX, VALLEY, Atom, Piece

ABS = Atom(
    name="abs",
    curvature=CONVEX,
    monotonicity=VALLEY,
    range=abs,
    value=abs,
    derivative=lambda a: (1 if a >= 0 else -1,),
    conjugate=lambda u: 0,
    conjugate_domain=lambda u: abs(u) <= 1,
    pieces=lambda _: [Piece((1,)), Piece((-1,))],
    fence="|",
    python="{np}.abs({0})",
    sympy=lambda sympy, a: sympy.Abs(a),
)
