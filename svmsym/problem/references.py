"""Reading names, their indices and conditions, so that no index can leave its set."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple, cast

from lark import Token, Tree

from svmsym.problem import limits
from svmsym.problem import tree as t
from svmsym.problem.coordinates import Coordinates
from svmsym.problem.positions import WHOLE, Cut, Positions, cuts, ends, set_of, split, within
from svmsym.problem.primal import Declaration, altering, refusal
from svmsym.problem.syntax import place_of, refusal_at
from svmsym.problem.tree import Comparison, Fixed, Index, Letter, Place, Where
from svmsym.problem.unparse import unparse

_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
_COMPARABLE = "a condition compares indices, index or sign data, sizes and whole numbers"


class Scope(NamedTuple):
    """The letters that a label or an enclosing sum has bound, and the conditions in force."""

    letters: tuple[Letter, ...] = ()
    where: Where = ()

    def given(self, *where: Comparison) -> Scope:
        return Scope(self.letters, (*self.where, *where))


def number(token: Token) -> Fraction:
    digits, *exponent = re.split("[eE]", token)
    limits.require(len(digits), limits.DIGITS, "digits in a number", place_of(token))
    if exponent and (len(exponent[0]) > 6 or abs(int(exponent[0])) > limits.DECIMAL_EXPONENT):
        reason = f"a number's exponent is past the limit of ±{limits.DECIMAL_EXPONENT}"
        raise refusal_at(reason, token)
    return Fraction(str(token))


def _signed(syntax: Tree, sign: int = 1) -> Iterator[tuple[int, Tree]]:
    """The terms of a sum, through any brackets."""
    if syntax.data not in ("sum", "unary"):
        yield sign, syntax
        return
    parts = ["+", *syntax.children] if syntax.data == "sum" else syntax.children
    for written, term in zip(parts[::2], parts[1::2], strict=True):
        yield from _signed(cast(Tree, term), -sign if written == "-" else sign)


class ReferenceReader:
    def __init__(self, letters: dict[str, Letter], declarations: dict[str, Declaration]) -> None:
        self.letters, self.declarations = letters, declarations
        self.parts: dict[Letter, Cut] = {}  # of the letters that do not run over a whole set
        self.coordinates = Coordinates(letters, self.parts, declarations)
        self.in_decision = False

    def inside(self, letters: tuple[Letter, ...]) -> Where:
        """That each letter is in the part that it was declared over."""
        return tuple(c for own in letters for c in within(own, self.parts.get(own, WHOLE)))

    def bind(
        self, letters: tuple[Letter, ...], written: Tree | None, scope: Scope
    ) -> tuple[Scope, Where]:
        """The scope under a label, a sum or a `for`, and the conditions that it adds."""
        outer = tuple(c for c in scope.where if set(letters).isdisjoint(t.free_letters(c)))
        scope = Scope((*scope.letters, *letters), (*outer, *self.inside(letters)))
        for condition in written.children if written else ():
            for comparison in self._comparisons(condition, scope):
                scope = scope.given(comparison)
            place = place_of(condition)
            limits.require(len(scope.where), limits.CONDITIONS, "conditions at once", place)
            if not Positions(scope.where, self.declarations).are_possible:
                raise refusal("this condition never holds here", place)
        return scope, tuple(dict.fromkeys(scope.where[len(outer) :]))

    def reference(self, syntax: Tree, scope: Scope) -> tuple[t.Ref, Declaration]:
        """With one index too many, a vector's coordinate."""
        token, *written = syntax.children
        declared, place = self._lookup(token), place_of(token)
        indices = tuple(self.index(part, scope) for part in written)
        if self.in_decision and declared.role == "data" and self._is_new(declared, indices):
            declared = self._of_a_new_sample(declared)
        count = len(declared.letters)
        if not count <= len(indices) <= len(declared.shape):
            noun = "index" if count == 1 else "indices"
            more = ", and one more for a coordinate," if declared.is_vector else ","
            rewrite = unparse(declared.ref)
            if len(indices) > count:
                rewrite = f"declare {token} with the indices that it has here"
            raise refusal(f"{token} takes {count} {noun}{more} not {len(indices)}", place, rewrite)
        if len(indices) > count:
            self.coordinates.opened.add(declared.size)
        ref = t.Ref(declared.name, indices, place=place)
        for axis, part in enumerate(written):
            self._require_inside(ref, axis, scope, place_of(part))
        return ref, declared

    def index(self, syntax: Tree, scope: Scope) -> Index:
        by, moving = self._shifted(syntax)
        if not moving:
            return Fixed("", by)
        (sign, base), *others = moving
        if others or sign < 0 or base.data != "name":
            reason = "an index is a letter, index data or a size, plus or minus a whole number"
            rewrite = "index data that holds the positions, as in data t[i]: in 1..n"
            raise refusal_at(reason, syntax, rewrite)
        return t.offset(self._base(base, scope), by)

    def _shifted(self, syntax: Tree) -> tuple[int, list[tuple[int, Tree]]]:
        """The whole numbers in a sum, added up, and its other terms."""
        by, moving = 0, []
        for sign, term in _signed(syntax):
            if term.data == "number" and (value := number(term.children[0])).denominator == 1:
                by += sign * int(value)
            else:
                moving.append((sign, term))
        limits.require(abs(by), limits.FIXED_SIZE, "for a position or an offset", place_of(syntax))
        return by, moving

    def _base(self, syntax: Tree, scope: Scope) -> Index:
        (token, *written), place = syntax.children, place_of(syntax)
        if token in self.letters and not written:
            letter = self.letters[token]
            if letter not in scope.letters and not self.in_decision:
                rewrite = f"sum({token}, …) around the term, or [{token}] on the constraint's label"
                raise refusal(f"stray index {token}: no sum or label binds it", place, rewrite)
            if letter not in scope.letters and letter in self.parts:
                reason = f"the free index of a decision scores a whole set, and {token} is a part"
                raise refusal(reason, place)
            return letter
        if token not in self.declarations and token not in self.letters:
            raise refusal(f"{token} is not a declared index", place, f"index {token} in 1..n")
        ref, declared = self.reference(syntax, scope)
        if declared.role == "size":
            return Fixed(declared.name, 0)
        if declared.kind != "index":
            raise refusal(f"{token} is not an index", place, "data of the type in 1..m")
        return ref

    def _lookup(self, token: Token) -> Declaration:
        name, place = str(token), place_of(token)
        if name in self.letters:
            rewrite = f"data that holds its value, as in data c[{name}]"
            raise refusal(f"{name} is an index, and has no value as a number", place, rewrite)
        if name not in self.declarations:
            close = difflib.get_close_matches(name, self.declarations, n=1, cutoff=0.7)
            rewrite = f"declare it, as in param {name}: positive"
            raise refusal(
                f"{name} is not declared", place, f"{close[0]}, or {rewrite}" if close else rewrite
            )
        if self.declarations[name].role == "multiplier":
            raise refusal(f"{name} is a multiplier, which the primal cannot use", place)
        return self.declarations[name]

    def _is_new(self, declared: Declaration, indices: tuple[Index, ...]) -> bool:
        """Whether the first index is dropped: x, or the coordinate x[k], for the vectors x[i]."""
        if declared.is_vector and len(indices) == len(declared.letters) > 0:
            sets = tuple(set_of(index, self.declarations) for index in indices)
            return sets != declared.shape[:-1] and sets[-1] in ("", declared.size)
        return len(indices) == len(declared.letters) - 1

    def _of_a_new_sample(self, declared: Declaration) -> Declaration:
        new, letters = t.NEW + declared.name, declared.letters[1:]
        self.declarations[new] = replace(
            declared,
            name=new,
            role="input",
            letters=letters,
            kind="real" if declared.kind == "psd" and len(letters) < 2 else declared.kind,
            where=self.inside(letters),
            trimmed=declared.trimmed[1:] if self.inside(letters) else (),
        )
        return self.declarations[new]

    def _require_inside(self, ref: t.Ref, axis: int, scope: Scope, place: Place) -> None:
        declared, index = self.declarations[ref.name], ref.indices[axis]
        size, cut = declared.shape[axis], cuts(declared)[axis]
        (base, by), (first, last) = split(index), ends(size, cut)
        name, span = ref.name.removeprefix(t.NEW), f"{unparse(first)}..{unparse(last)}"
        own = index.size if isinstance(index, Fixed) else set_of(index, self.declarations)
        if own not in ("", size):
            rewrite = f"an index declared in 1..{size}, or in a part of it such as 1..{size}-1"
            raise refusal(
                f"this index of {name} runs over {span}, not over 1..{own}", place, rewrite
            )
        if index == base and cut == WHOLE and not isinstance(index, Fixed):
            return
        if isinstance(index, Fixed):  # `least_sizes` keeps it from the end that moves with the size
            if (index.size == first.size and by < first.by) or (
                index.size == last.size and by > last.by
            ):
                raise refusal(f"{unparse(ref)} is outside {span}, where {name} is declared", place)
            return
        known, needed = Positions(scope.where, self.declarations, index, first, last), []
        if known.excess(first, index) > 0:
            needed.append(Comparison(base, ">", t.offset(first, -by - 1)))
        if known.excess(index, last) > 0:
            needed.append(Comparison(base, "<", t.offset(last, 1 - by)))
        if needed:
            reason = f"in {unparse(ref)}, the index {unparse(index)} could leave {span}"
            wanted = " and ".join(map(unparse, needed))
            rewrite = f"for {wanted}, on its sum or constraint and before any other condition"
            raise altering(reason, place, rewrite)

    def _comparisons(self, syntax: Tree, scope: Scope) -> Iterator[Comparison]:
        place, parts = place_of(syntax), syntax.children
        for left, relation, right in zip(parts[::2], parts[1::2], parts[2::2], strict=False):
            if self._kind(left) == "sign" or self._kind(right) == "sign":
                found = self._of_signs(left, str(relation), right, scope)
            else:
                found = self._of_indices(left, str(relation), right, scope)
            yield replace(found, place=place)
            scope = scope.given(found)

    def _kind(self, syntax: Tree) -> str:
        declared = self.declarations.get(syntax.children[0]) if syntax.data == "name" else None
        return declared.kind if declared and declared.role != "size" else ""

    def _of_indices(self, left: Tree, relation: str, right: Tree, scope: Scope) -> Comparison:
        for side in (left, right):
            if self._kind(side) not in ("", "index"):
                reason = f"{_COMPARABLE}, and {side.children[0]} is none of them"
                rewrite = "data of the type sign or in 1..m, or a size, as l is in index j in 1..l"
                raise refusal_at(reason, side, rewrite)
        a, b = self._sides(left, right, scope)
        sets = [set_of(index, self.declarations) for index in (a, b)]
        if all(sets) and sets[0] != sets[1] and relation in ("==", "!="):
            reason = f"this compares an index in 1..{sets[0]} with one in 1..{sets[1]}"
            raise refusal_at(reason, left)
        if not sets[0] and sets[1]:
            a, relation, b = b, _MIRRORED.get(relation, relation), a
        return Comparison(a, cast(t.Comparator, relation), b)

    def _sides(self, left: Tree, right: Tree, scope: Scope) -> tuple[Index, Index]:
        """j − i against 2 is read as j against i + 2."""
        (by, moving), (other_by, others) = self._shifted(left), self._shifted(right)
        if not others and sorted(sign for sign, _ in moving) == [-1, 1]:
            ordered = sorted(moving, key=lambda term: -term[0])
            a, b = (self.index(term, scope) for _, term in ordered)
            return a, t.offset(b, other_by - by)
        return self.index(left, scope), self.index(right, scope)

    def _of_signs(self, left: Tree, relation: str, right: Tree, scope: Scope) -> Comparison:
        """y > 0 becomes y == 1."""
        if self._kind(left) != "sign":
            left, relation, right = right, _MIRRORED.get(relation, relation), left
        sign, _ = self.reference(left, scope)
        if self._kind(right) == "sign":
            return Comparison(sign, cast(t.Comparator, relation), self.reference(right, scope)[0])
        value, moving = self._shifted(right)
        if moving:
            raise refusal_at("a sign is compared with another sign, or a whole number", right)
        allowed = [own for own in (-1, 1) if t.COMPARE[relation](own, value)]
        if len(allowed) != 1:
            reason = f"{unparse(sign)} is ±1, so this {'always' if allowed else 'never'} holds"
            raise refusal_at(reason, left)
        return Comparison(sign, "==", t.Number(Fraction(allowed[0])))
