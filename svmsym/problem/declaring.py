"""Sets, names and their types, as the statements declare them in any order."""

from __future__ import annotations

import math
from dataclasses import replace
from fractions import Fraction
from typing import cast

from lark import Token, Tree

from svmsym.problem import limits
from svmsym.problem.expressions import ExpressionReader, is_infinity
from svmsym.problem.positions import WHOLE, Cut
from svmsym.problem.primal import (
    Bounds,
    Declaration,
    Kind,
    Role,
    altering,
    refusal,
)
from svmsym.problem.syntax import KEYWORDS, place_of, refusal_at
from svmsym.problem.tree import Letter, Number, Place
from svmsym.problem.unparse import unparse

_SCALAR_KINDS = ("real", "positive", "nonnegative", "sign", "psd")
# This list is released, and cannot grow: any other function's name is free for a user's own things.
_RESERVED = {*KEYWORDS, "minimise", "maximise", "subject", "in", "sum", "dot", "norm", "abs", "max"}
# Data and parameters are passed as keywords, beside these.
_OPTIONS = {"kernel", "tolerance", "method", "time_limit", "cache_size", "progress", "candidate"}
_OPTIONS |= {"self", "values"}


class Declarer:
    def __init__(self, statements: list[Tree]) -> None:
        self.letters: dict[str, Letter] = {}
        self.declarations: dict[str, Declaration] = {}
        self.claimed: dict[str, tuple[str, Place]] = {}
        self.reader = ExpressionReader(self.letters, self.declarations)
        for statement in (s for s in statements if s.data == "index"):
            *names, span = statement.children
            size, cut = self._range(span)
            for name in names:
                self.letters[self._claim(name, "an index")] = Letter(str(name), size)
                if cut != WHOLE:
                    self.reader.parts[self.letters[name]] = cut
        for statement in (s for s in statements if s.data == "declaration"):
            self._declare(*statement.children)
        for statement in (s for s in statements if s.data == "constraint"):
            name = self._claim(statement.children[0], "a multiplier")
            self.declarations[name] = Declaration(name, "multiplier")
        self._name_default_space()

    def _claim(self, token: Token, what: str) -> str:
        name, place = str(token), place_of(token)
        limits.require(len(name), limits.NAME_LENGTH, "characters in a name", place)
        if name in _RESERVED or name in _OPTIONS:
            raise refusal(f"{name} is a reserved word", place, f"call it {name}_1")
        if name.endswith("_") or "__" in name:
            raise refusal(f"{name} has an empty subscript", place, "letters or digits after each _")
        if name in self.claimed and not what == self.claimed[name][0] == "a size":
            uses = sorted([self.claimed[name], (what, place)], key=lambda use: use[1])
            (first, first_place), (second, second_place) = uses
            reason = (
                f"{name} is used twice: as {first} on line {first_place.line}, and as {second} here"
            )
            raise refusal(reason, second_place, "give one of them another name")
        self.claimed.setdefault(name, (what, place))
        return name

    def _size(self, token: Token) -> str:
        if token.type == "NAME":
            name = self._claim(token, "a size")
            self.declarations.setdefault(name, Declaration(name, "size", place=place_of(token)))
            return name
        if len(token) > limits.DIGITS or not 1 <= int(token) <= limits.FIXED_SIZE:
            raise refusal_at(f"a size lies between 1 and the limit of {limits.FIXED_SIZE}", token)
        name = str(int(token))
        self.declarations[name] = Declaration(name, "size", default=Fraction(name))
        return name

    def _range(self, span: Tree) -> tuple[str, Cut]:
        """The size of the set, and what this part of it lacks."""
        (first, *moved), (last, *back) = (end.children for end in span.children)
        size = self._size(last)
        if moved or first.type == "NAME" or not first.strip("0"):
            rewrite = "1..n for a set of n members, or a part of it such as 2..n-1"
            raise refusal_at("an index counts from 1, and a part from a number", first, rewrite)
        if back and back[0] == "+":
            rewrite = (
                f"the greater set as 1..{size}, and the smaller as its part 1..{size}-{back[1]}"
            )
            raise refusal_at("a set ends at its size, or before", back[0], rewrite)
        for token in (first, *back[1:]):
            count = int(token) if len(token) <= limits.DIGITS else limits.FIXED_SIZE + 1
            limits.require(count, limits.FIXED_SIZE, "for a position", place_of(token))
        cut = int(first) - 1, int(back[1]) if back else 0
        if size.isdigit() and sum(cut) >= int(size):
            raise refusal_at("this set is empty", span)
        return size, cut

    def listed(self, listed: Tree) -> tuple[Letter, ...]:
        found: list[Letter] = []
        for token in listed.children:
            if token not in self.letters:
                raise refusal_at(
                    f"{token} is not a declared index", token, f"index {token} in 1..n"
                )
            if self.letters[token] in found:
                rewrite = (
                    "a second letter for the set, as in index i, j in "
                    f"1..{self.letters[token].size}"
                )
                raise refusal_at(f"the index {token} is repeated", token, rewrite)
            limits.require(len(found) + 1, limits.LIVE_INDICES, "indices", place_of(token))
            found.append(self.letters[token])
        return tuple(found)

    def _typed(self, declared: Declaration, written: Tree) -> Declaration:
        first, *rest = written.children
        if isinstance(first, Tree) and first.data == "bounds":
            bounds = self._bounds(first)
            sign = "positive" if bounds.range.is_positive else "nonnegative"
            kind = cast(Kind, sign if bounds.low >= 0 else "real")
            is_a_sign = bounds.low in (0, -math.inf) and bounds.high == math.inf
            return replace(declared, kind=kind, bounds=None if is_a_sign else bounds)
        if isinstance(first, Tree):
            size, cut = self._range(first)
            if cut != WHOLE:
                reason = "index data ranges over a whole set"
                raise altering(
                    reason, place_of(first), f"in 1..{size}, with a for where it is used"
                )
            return replace(declared, kind="index", size=size)
        if first == "vector":
            return replace(declared, kind="vector", size=self._size(rest[0]) if rest else "")
        if first not in _SCALAR_KINDS or rest:
            choices = f"one of {', '.join(_SCALAR_KINDS)}, vector, vector(p), in 1..m and in (0, 1]"
            raise refusal_at(f"{first}{'(…)' if rest else ''} is not a type", first, choices)
        sides = declared.letters[-2:]
        is_square = len(sides) == 2 and sides[0].size == sides[1].size
        if first == "psd" and (not is_square or self.reader.inside(sides)):
            reason = "the last two indices of a psd matrix run over one whole set"
            raise refusal_at(reason, first, f"{declared.name}[i, j], with index i, j in 1..n")
        return replace(declared, kind=cast(Kind, str(first)))

    def _bounds(self, written: Tree) -> Bounds:
        opening, first, _, second, closing = written.children
        low, high = self._end(first), self._end(second)
        if low >= high:
            raise refusal_at("an interval's first end must be less than its second", written)
        return Bounds(
            low, high, opening == "(" or low == -math.inf, closing == ")" or high == math.inf
        )

    def _end(self, written: Tree) -> Fraction | float:
        sign, size = written.children if written.data == "unary" else ("+", written)
        if is_infinity(size):
            return -math.inf if sign == "-" else math.inf
        if (value := self.reader.constant(written, "an interval's end")) is None:
            raise refusal_at("an interval's end is a number, or inf", written)
        return value

    def over(self, name: str, role: Role, letters: tuple[Letter, ...], place: Place) -> Declaration:
        where = self.reader.inside(letters)
        trimmed = tuple(self.reader.parts.get(letter, WHOLE) for letter in letters if where)
        return Declaration(name, role, letters, place=place, where=where, trimmed=trimmed)

    def _declare(
        self, keyword: Tree, token: Token, listed: Tree, written: Tree | None, default: Tree | None
    ) -> None:
        role = cast(Role, str(keyword.children[0]))
        name = self._claim(token, {"data": "data", "param": "a parameter"}.get(role, "a variable"))
        if name in ("x", "X") and role != "variable":
            twin = self.declarations.get(name.swapcase())
            if twin and twin.role in ("data", "param"):
                raise refusal_at(
                    "x and X cannot both be given, as the argument X binds to x", token
                )
        declared = self.over(name, role, self.listed(listed), place_of(token))
        if written is not None:
            declared = self._typed(declared, written)
            if role == "variable":
                _require_a_variables_type(declared, place_of(written))
        self.declarations[name] = (
            declared if default is None else self._with_default(declared, default)
        )

    def _with_default(self, declared: Declaration, written: Tree) -> Declaration:
        place = place_of(written)
        if declared.role == "variable" or declared.kind == "index":
            raise refusal(f"{declared.name} cannot have a default value", place)
        if (value := self.reader.constant(written, "a default value")) is None:
            raise refusal("a default value is a number", place)
        allowed = {"positive": value > 0, "nonnegative": value >= 0, "sign": abs(value) == 1}
        if declared.bounds and not _admits(declared.bounds, value):
            raise refusal(f"the default of {declared.name} is outside its interval", place)
        if not (allowed | {"psd": value >= 0}).get(declared.kind, True):
            raise refusal(f"the default of {declared.name} is not of type {declared.kind}", place)
        if declared.is_vector and value != 0:
            raise refusal("the only default of a vector is 0", place)
        return replace(declared, default=value)

    def _name_default_space(self) -> None:
        """Plain `vector` has dimension d, unless d names something that is not a size."""
        space = "d"
        while space in self.claimed and self.claimed[space][0] != "a size":
            space += "_x"
        for name, declared in list(self.declarations.items()):
            if declared.is_vector and not declared.size:
                self.declarations[name] = replace(declared, size=space)
                self.declarations.setdefault(space, Declaration(space, "size"))


def _admits(bounds: Bounds, value: Fraction) -> bool:
    ends = (bounds.low, bounds.open_below), (bounds.high, bounds.open_above)
    return bounds.low <= value <= bounds.high and (value, True) not in ends


def _require_a_variables_type(declared: Declaration, place: Place) -> None:
    if declared.kind in ("sign", "index"):
        reason = f"a variable of type {declared.kind} does not range over a closed convex set"
        raise refusal(reason, place)
    if declared.kind == "psd":
        raise refusal(
            "only data and parameters can be psd: semidefinite programs are not derived", place
        )
    if bounds := declared.bounds:
        entry = unparse(declared.ref)
        indices = entry.removeprefix(declared.name)
        sides = (
            ("eta", ">=", bounds.low, bounds.open_below),
            ("kappa", "<=", bounds.high, bounds.open_above),
        )
        finite = [side for side in sides if isinstance(side[2], Fraction)]
        stated = (
            f"{label}{indices}: {entry} {relation} {unparse(Number(Fraction(end)))}"
            for label, relation, end, _ in finite
        )
        refuse = altering if any(is_open for *_, is_open in finite) else refusal
        reason = "a variable's bounds are constraints, whose labels name their multipliers"
        raise refuse(reason, place, f"variable {entry}, with {' and '.join(stated)}")
