"""A kernel's or a feature's SymPy formula, in the letters of a document's own two points."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

import sympy
from sympy.printing.latex import LatexPrinter
from sympy.printing.str import StrPrinter

from svmsym.render import maths as m
from svmsym.render.look import Look
from svmsym.render.maths import Math, raw
from svmsym.render.names import lowered
from svmsym.render.names import symbol as symbol_of
from svmsym.render.typesetting import bracketed, superscript
from svmsym.symbolic.kernel_formula import DISTANCE, DOT, ENTRY, NORM, coordinates_in


def kernel_formula(
    formula: sympy.Expr,
    first: str,
    second: str,
    look: Look,
    parameters: Mapping[sympy.Symbol, Math] | None = None,
) -> Math:
    """`first` and `second` are the points' names, and `parameters` the kernel's own symbols."""
    points = {"x": symbol_of(first), "z": symbol_of(second)}
    x, z = map(look.vector, (first, second))
    # With no brackets of its own, an inner product needs some under a power, or beside a dot.
    tight = {"angle": (), "transpose": sympy.Pow, "dot": (sympy.Pow, sympy.Mul)}[look.inner]
    loose = any(isinstance(p, tight) and DOT in p.args for p in sympy.preorder_traversal(formula))
    names = {
        DOT: bracketed(look.product(x, z)) if loose else look.product(x, z),
        DISTANCE: look.norm(x + m.MINUS + z),
        NORM["x"]: look.norm(x),
        NORM["z"]: look.norm(z),
    }
    places = {ENTRY[point]: (point, "k") for point in points} | {
        symbol: (point, str(number)) for symbol, (point, number) in coordinates_in(formula).items()
    }
    for symbol, (point, place) in places.items():
        tex = points[point].tex if points[point].tex.isalpha() else f"{{{points[point].tex}}}"
        names[symbol] = raw(f"{tex}_{{{place}}}", points[point].text + lowered(place))
    # SymPy prints in the order of these names, and γ⟨x, z⟩ + c is the usual one.
    own = parameters or {}
    products = (part for part in formula.atoms(sympy.Mul) if part.has(DOT, DISTANCE))
    factors = {symbol for part in products for symbol in part.free_symbols}
    names |= own
    order = sorted(names, key=lambda s: ((s in own) * (-1 if s in factors else 1), str(s)))
    plain = {symbol: sympy.Symbol(f"q{n:06}") for n, symbol in enumerate(order)}
    shown = {plain[symbol]: name for symbol, name in names.items()}

    def whole(part: sympy.Expr) -> Math:
        text = _Text(shown).doprint(part).replace("sqrt(2)", "√2").replace("sqrt", "√")
        text = re.sub(r"\*\*(\d+)", lambda power: superscript(int(power[1])), text)
        text = text.replace("**", "^").replace("*", "·").replace("-", "−").replace("\0", "*")
        return raw(_Latex(shown).doprint(part), text)

    return m.from_sympy(formula.xreplace(plain), whole)


class _Latex(LatexPrinter):
    def __init__(self, shown: dict[sympy.Symbol, Math]) -> None:
        names = {symbol: name.tex for symbol, name in shown.items()}
        super().__init__({"symbol_names": names, "parenthesize_super": False})

    def parenthesize_super(self, tex: str) -> Any:
        """A norm's square stands right above its subscript."""
        return tex if tex.endswith(r"\rVert_{2}") else super().parenthesize_super(tex)

    def _print_ExpBase(self, power: Any, exp: str | None = None) -> str:
        tex = rf"\exp\left({self._print(power.args[0])}\right)"
        return tex if exp is None else f"{tex}^{{{exp}}}"


class _Text(StrPrinter):
    def __init__(self, shown: dict[sympy.Symbol, Math]) -> None:
        super().__init__()
        self._shown = shown

    def _print_Symbol(self, symbol: sympy.Symbol) -> str:
        name = self._shown[symbol].text if symbol in self._shown else str(symbol.name)
        return name.replace("*", "\0")  # a name's asterisk is no product
