"""Formulas for kernels and features, from text to SymPy. The text is parsed, never evaluated.

A formula is a function of a few quantities: the inner products of the points x and z, their
distance, their coordinates x1, z1, …, and sums over all coordinates.
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import sympy
from lark import Token, Tree, UnexpectedCharacters, UnexpectedInput

from svmsym.errors import ProblemError
from svmsym.problem import limits
from svmsym.problem.primal import quoting
from svmsym.problem.syntax import parser, refusal_at

CHARACTERS, NESTING, EXPONENT, COORDINATE = 2000, 30, 100, 100_000
_BITS, _ARGUMENTS = 1000, 8
_COORDINATES = f"a coordinate is a number from 1 to {COORDINATE}, or the index of a sum"
_FUNCTIONS = {
    name: getattr(sympy, name)
    for name in ("exp", "log", "sqrt", "tanh", "sin", "cos", "asin", "acos", "atan")
} | {"abs": sympy.Abs}
_EXTREMES = {"max": sympy.Max, "min": sympy.Min}


class Quantity(sympy.Symbol):
    """A number that depends on the points as wholes. Its name is how a formula writes it."""

    def _latex(self, printer: Any) -> str:
        function, inside = self.name[:-1].split("(")
        return rf"\langle {inside} \rangle" if function == "dot" else rf"\lVert {inside} \rVert"


DOT = Quantity("dot(x, z)", real=True)
DISTANCE = Quantity("norm(x - z)", nonnegative=True)
NORM = {point: Quantity(f"norm({point})", nonnegative=True) for point in "xz"}
ENTRY = {point: sympy.Symbol(f"{point}_k", real=True) for point in "xz"}  # within a Total


class Total(sympy.Function):
    """The sum over all coordinates of an expression in ENTRY."""

    is_real = True

    def _sympystr(self, printer: Any) -> str:
        return f"sum(k, {printer._print(self.args[0]).replace('_k', '[k]')})"

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        total = rf"\left(\sum_{{k=1}}^{{d}} {printer.parenthesize(self.args[0], 45)}\right)"
        return total if exp is None else f"{total}^{{{exp}}}"


def coordinate(point: str, number: int) -> sympy.Symbol:
    return sympy.Symbol(f"{point}{number}", real=True)


def coordinates_in(expression: sympy.Expr) -> dict[sympy.Symbol, tuple[str, int]]:
    names = ((s, re.fullmatch(r"([xz])([0-9]+)", s.name)) for s in expression.free_symbols)
    return {symbol: (match[1], int(match[2])) for symbol, match in names if match}


def parse_formula(text: str, points: str, source: str) -> sympy.Expr:
    """`points` is "xz" for a kernel and "x" for a feature. `source` names the text in errors."""
    with quoting(text, source):
        limits.require(len(text), CHARACTERS, "characters")
        return _Reader(points).scalar(_syntax(text))


def _syntax(text: str) -> Tree:
    try:
        return parser("sum").parse(text)
    except UnexpectedCharacters as error:
        raise ProblemError(f"unexpected {error.char!r}", error.line, error.column) from None
    except UnexpectedInput as error:
        token = error.token
        if token.type == "$END":
            place = token.end_line or 1, token.end_column or 1
            raise ProblemError("the formula ends too soon", *place) from None
        rewrite = "* between factors" if token.type in ("NAME", "NUMBER", "LPAR") else None
        raise refusal_at(f"unexpected {token[:40]!r}", token, rewrite) from None


@dataclass(frozen=True)
class _Vector:
    """The combination x·(point x) + z·(point z)."""

    x: Any
    z: Any

    def times(self, factor: Any) -> _Vector:
        return _Vector(self.x * factor, self.z * factor)

    def dot(self, other: _Vector) -> Any:
        if self.x == -self.z and other.x == -other.z:  # kept whole, since multiplied out it cancels
            return self.x * other.x * DISTANCE**2
        mixed = (self.x * other.z + self.z * other.x) * DOT
        return self.x * other.x * NORM["x"] ** 2 + mixed + self.z * other.z * NORM["z"] ** 2


class _Reader:
    def __init__(self, points: str) -> None:
        self.points, self.depth = points, 0
        self.index: str | None = None  # the letter of the sum being read

    def scalar(self, tree: Tree) -> Any:
        value = self._read(tree)
        if isinstance(value, _Vector):
            raise refusal_at("a number is needed here, not a vector", tree, "dot(…, …) or norm(…)")
        return value

    def _vector(self, tree: Tree) -> _Vector:
        value = self._read(tree)
        if not isinstance(value, _Vector):
            raise refusal_at("a vector is needed here, not a number", tree)
        return value

    def _read(self, tree: Tree) -> Any:
        self.depth += 1
        if self.depth > NESTING:
            raise refusal_at(f"the formula is nested deeper than the limit of {NESTING}", tree)
        value = getattr(self, f"_{tree.data}")(*tree.children)
        for part in (value.x, value.z) if isinstance(value, _Vector) else (value,):
            _require_tame(part, tree)
        self.depth -= 1
        return value

    def _number(self, token: Token) -> Any:
        digits, _, exponent = token.lower().partition("e")
        if len(digits) > 100 or len(exponent) > 4 or abs(int(exponent or 0)) > 100:
            raise refusal_at("a number has at most 100 digits, and a power of ten up to 100", token)
        return sympy.Rational(*Fraction(token).as_integer_ratio())

    def _name(self, name: Token, *indices: Tree) -> Any:
        if len(indices) > 1 or any(len(index.children) > 1 for index in indices):
            raise refusal_at(_COORDINATES, indices[-1])
        place = indices[0].children[0] if indices else None
        if name in ("pi", "E") and place is None:
            return sympy.pi if name == "pi" else sympy.E
        match = re.fullmatch(rf"([{self.points}])(?:_?([0-9]+))?", name)
        if not match or (match[2] and place):
            known = ", ".join(f"{p}, {p}1, {p}2" for p in self.points)
            raise refusal_at(f"unknown name {name[:40]!r}; the names are {known} and so on", name)
        number = match[2] or place
        if number is None:
            return _Vector(*(sympy.Integer(match[1] == point) for point in "xz"))
        if number == self.index:
            return ENTRY[match[1]]
        if not number.isdigit() or len(number) > 9 or not 1 <= int(number) <= COORDINATE:
            raise refusal_at(_COORDINATES, place or name)
        return coordinate(match[1], int(number))

    def _sum(self, first: Tree, *rest: Any) -> Any:
        terms = [self._read(first)]
        for sign, tree in zip(rest[::2], rest[1::2], strict=True):
            terms.append(self._unary(sign, tree))
            if isinstance(terms[0], _Vector) != isinstance(terms[-1], _Vector):
                raise refusal_at("a vector and a number cannot be added", sign)
        if isinstance(terms[0], _Vector):
            return _Vector(sympy.Add(*(t.x for t in terms)), sympy.Add(*(t.z for t in terms)))
        return sympy.Add(*terms)

    def _product(self, first: Tree, *rest: Any) -> Any:
        value = self._read(first)
        for sign, tree in zip(rest[::2], rest[1::2], strict=True):
            factor = 1 / self.scalar(tree) if sign == "/" else self._read(tree)
            if isinstance(factor, _Vector):
                if isinstance(value, _Vector):
                    raise refusal_at("two vectors cannot be multiplied", sign, "dot(…, …)")
                value, factor = factor, value
            _require_tame(factor, tree)
            value = value.times(factor) if isinstance(value, _Vector) else value * factor
        return value

    def _unary(self, sign: Token, tree: Tree) -> Any:
        value = self._read(tree)
        if sign == "+":
            return value
        return value.times(-1) if isinstance(value, _Vector) else -value

    def _power(self, base: Tree, _: Token, raised: Tree) -> Any:
        value, exponent = self.scalar(base), self.scalar(raised)
        _require_small(exponent, raised)
        return value**exponent

    def _call(self, name: Token, *arguments: Tree) -> Any:
        function = name.lower()  # SymPy prints Abs, Max and Min
        counts = dict.fromkeys((*_FUNCTIONS, "norm"), (1,)) | {"dot": (2,), "sum": (2,)}
        allowed = range(2, _ARGUMENTS + 1) if function in _EXTREMES else counts.get(function)
        if allowed is None:
            known = ", ".join([*counts, *_EXTREMES])
            raise refusal_at(f"unknown function {name[:40]!r}; the functions are {known}", name)
        if len(arguments) not in allowed:
            wanted = f"2 to {_ARGUMENTS}" if len(allowed) > 1 else allowed[0]
            raise refusal_at(f"{name} takes {wanted} argument(s), not {len(arguments)}", name)
        if function == "sum":
            return self._total(name, *arguments)
        if function in ("dot", "norm"):
            vectors = [self._vector(argument) for argument in arguments]
            product = vectors[0].dot(vectors[-1])
            return product if function == "dot" else sympy.sqrt(product)
        values = [self.scalar(argument) for argument in arguments]
        if function in _EXTREMES:
            return _EXTREMES[function](*values, evaluate=False)
        if function == "exp" and values[0].has(sympy.log):  # SymPy makes exp(c·log a) a power
            _require_small(values[0], arguments[0])
        if function == "abs" and not values[0].is_number:  # else SymPy may bring in re and im
            return sympy.Abs(values[0], evaluate=False)
        return _FUNCTIONS[function](values[0])

    def _where(self, *parts: Tree) -> Any:
        raise refusal_at("a formula has no conditions", parts[-1])

    _when = _where

    def _total(self, name: Token, index: Tree, term: Tree) -> Any:
        if self.index or index.data != "name" or len(index.children) > 1:
            reason = "a sum takes an index letter and a term, and sums cannot be nested"
            raise refusal_at(reason, name, "sum(k, x[k]^2)")
        self.index = str(index.children[0])
        value, self.index = self.scalar(term), None
        return Total(value)


def _require_small(exponent: Any, tree: Tree) -> None:
    if any(abs(n) > EXPONENT or n.q > EXPONENT for n in exponent.atoms(sympy.Rational)):
        raise refusal_at(f"an exponent's size and denominator are at most {EXPONENT}", tree)


def _require_tame(value: Any, tree: Tree) -> None:
    """Checked at every node, so that SymPy never works on an absurd number."""
    numbers, powers = value.atoms(sympy.Rational), value.atoms(sympy.Pow)
    if any(max(abs(n.p), n.q).bit_length() > _BITS for n in numbers):
        raise refusal_at("a number here has grown too large or too long", tree)
    if any(power.exp.is_Rational and abs(power.exp) > EXPONENT for power in powers):
        raise refusal_at(f"the exponents here multiply to more than the limit of {EXPONENT}", tree)
    if value.has(sympy.zoo, sympy.nan, sympy.oo, -sympy.oo, sympy.I):
        raise refusal_at("this is not a finite real number", tree)
    if not value.free_symbols and not value.is_Rational and not value.has(Total):
        size = value.evalf()
        if not size.is_real or not (size == 0 or 1e-300 < abs(size) < 1e300):
            raise refusal_at("this is not a real number within the range of float64", tree)
