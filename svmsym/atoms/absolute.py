"""abs(a) = max(a, −a)."""

from svmsym.atoms.atom import CONVEX, VALLEY, Argument, Atom, Piece

ABS = Atom(
    name="abs",
    arguments=(Argument(VALLEY),),
    curvature=CONVEX,
    range=abs,
    value=abs,
    pieces=lambda _: [Piece((1,)), Piece((-1,))],
    fence="|",
    python="{np}.abs({0})",
    sympy=lambda sympy, a: sympy.Abs(a),
)
