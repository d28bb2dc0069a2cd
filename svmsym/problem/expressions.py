"""From syntax to typed trees: names resolved, indices bound, vectors told from scalars."""

from __future__ import annotations

import difflib
import re
from dataclasses import replace
from fractions import Fraction
from typing import TypeAlias

from lark import Token, Tree

from svmsym.atoms import ATOMS, Atom
from svmsym.atoms.intervals import REALS
from svmsym.problem import limits
from svmsym.problem import tree as t
from svmsym.problem.primal import Declaration, altering, refusal
from svmsym.problem.ranges import constant_value, range_of
from svmsym.problem.syntax import place_of, refusal_at
from svmsym.problem.tree import Index, Letter, Node, Place
from svmsym.problem.unparse import unparse

Typed: TypeAlias = tuple[Node, str]  # with its vector space, or "" for a scalar
Live: TypeAlias = tuple[Letter, ...]
BY_COORDINATES = (
    "to reach coordinates, declare each vector of this space as scalars, as in variable w[j] and "
    "data x[i, j] with index j in 1..d, and write dot and norm(…)^2 as sums over j"
)
_SQUARED_LENGTH = "norm({})^2, if its squared length is meant; or, " + BY_COORDINATES


def _describe(space: str) -> str:
    return f"a vector of dimension {space}" if space else "a scalar"


def _is_call(syntax: Tree, name: str) -> bool:
    return syntax.data == "call" and syntax.children[0] == name


def _degree(node: Node) -> int:
    """The greatest product of nested exponents."""
    inner = max((_degree(operand) for operand in t.operands(node)), default=1)
    return inner * abs(t.exponent_of(node) or 1)


class ExpressionReader:
    def __init__(self, letters: dict[str, Letter], declarations: dict[str, Declaration]) -> None:
        self.letters, self.declarations = letters, declarations
        self.in_decision = False

    def read(self, syntax: Tree, live: Live) -> Typed:
        """`live` holds the letters that a label or an enclosing sum has bound."""
        node, space = getattr(self, f"_{syntax.data}")(syntax, live)
        return replace(node, place=node.place or place_of(syntax)), space

    def scalar(self, syntax: Tree, live: Live, what: str, rewrite: str = _SQUARED_LENGTH) -> Node:
        node, space = self.read(syntax, live)
        if space:
            reason = f"{what} must be a scalar, and this is a vector"
            raise refusal(reason, node.place, rewrite.format(unparse(node)))
        return node

    def constant(self, syntax: Tree, what: str) -> Fraction | None:
        """None unless it is written with numbers alone."""
        named = any(part.data in ("name", "call") for part in syntax.iter_subtrees())
        return None if named else constant_value(self.scalar(syntax, (), what))

    def decision(self, syntax: Tree) -> Node:
        """Data may drop its first index, to mean a new sample's. One free index scores classes."""
        self.in_decision = True
        node = self.scalar(syntax, (), "the decision function")
        if len(t.free_letters(node)) > 1:
            raise refusal("a decision function has at most one free index, the class", node.place)
        return node

    def _number(self, syntax: Tree, live: Live) -> Typed:
        token = syntax.children[0]
        digits, *exponent = re.split("[eE]", token)
        limits.require(len(digits), limits.DIGITS, "digits in a number", place_of(token))
        if exponent and (len(exponent[0]) > 6 or abs(int(exponent[0])) > limits.DECIMAL_EXPONENT):
            reason = f"a number's exponent is past the limit of ±{limits.DECIMAL_EXPONENT}"
            raise refusal_at(reason, token)
        return t.Number(Fraction(str(token))), ""

    def _name(self, syntax: Tree, live: Live) -> Typed:
        ref, declared = self._reference(syntax, live)
        if declared.kind == "index":
            reason = f"{syntax.children[0]} is an index, and has no value as a number"
            raise refusal(reason, ref.place, f"use it in brackets, or in delta(k, {unparse(ref)})")
        return ref, declared.size

    def _reference(self, syntax: Tree, live: Live) -> tuple[t.Ref, Declaration]:
        token, *written = syntax.children
        declared, place = self._lookup(token), place_of(token)
        if (
            self.in_decision
            and declared.role == "data"
            and len(written) == len(declared.letters) - 1
        ):
            new = t.NEW + declared.name
            declared = replace(declared, name=new, role="input", letters=declared.letters[1:])
            self.declarations[new] = declared
        if len(written) != len(declared.letters):
            count = len(declared.letters)
            reason = (
                f"{token} takes {count} {'index' if count == 1 else 'indices'}, not {len(written)}"
            )
            rewrite = unparse(declared.ref)
            if len(written) > count:
                rewrite = f"declare {token} with the indices that it has here"
                rewrite += f"; or, {BY_COORDINATES}" * declared.is_vector
            raise refusal(reason, place, rewrite)
        indices = []
        for part, expected in zip(written, declared.letters, strict=True):
            index, size = self._index(part, live)
            if size != expected.size:
                reason = f"this index of {token} runs over 1..{expected.size}, not over 1..{size}"
                raise refusal_at(reason, part)
            indices.append(index)
        return t.Ref(declared.name, tuple(indices), place=place), declared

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

    def _index(self, syntax: Tree, live: Live) -> tuple[Index, str]:
        place = place_of(syntax)
        if syntax.data != "name":
            rewrite = "data that picks the entries out, as in sum(j, A[i, j] * v[j])"
            raise refusal("an index is a letter, or data declared as in 1..m", place, rewrite)
        token, *written = syntax.children
        if token in self.letters and not written:
            letter = self.letters[token]
            if letter not in live and not self.in_decision:
                rewrite = f"sum({token}, …) around the term, or [{token}] on the constraint's label"
                raise refusal(f"stray index {token}: no sum or label binds it", place, rewrite)
            return letter, letter.size
        if token not in self.declarations and token not in self.letters:
            raise refusal(f"{token} is not a declared index", place, f"index {token} in 1..n")
        ref, declared = self._reference(syntax, live)
        if declared.kind != "index":
            raise refusal(f"{token} is not an index", place, "data of the type in 1..m")
        return ref, declared.size

    def _sum(self, syntax: Tree, live: Live) -> Typed:
        first, space = self.read(syntax.children[0], live)
        terms = [first]
        for sign, written in zip(syntax.children[1::2], syntax.children[2::2], strict=True):
            term, other = self.read(written, live)
            if other != space:
                raise refusal_at(f"cannot add {_describe(other)} to {_describe(space)}", sign)
            terms.append(t.Neg(term, place=place_of(sign)) if sign == "-" else term)
        return t.Add(tuple(terms)), space

    def _product(self, syntax: Tree, live: Live) -> Typed:
        first, space = self.read(syntax.children[0], live)
        factors, place = [first], place_of(syntax)

        def so_far() -> Node:
            return factors[0] if len(factors) == 1 else t.Mul(tuple(factors), place=place)

        for sign, written in zip(syntax.children[1::2], syntax.children[2::2], strict=True):
            if sign == "/":
                divisor = self._nonzero(self.scalar(written, live, "a divisor"))
                factors = [t.Div(so_far(), divisor, place=place)]
                continue
            factor, other = self.read(written, live)
            if space and other:
                rewrite = f"dot({unparse(so_far())}, {unparse(factor)})"
                raise refusal_at("* does not multiply two vectors", sign, rewrite)
            factors, space = [*factors, factor], space or other
        return so_far(), space

    def _nonzero(self, divisor: Node) -> Node:
        if range_of(divisor, self.declarations).is_zero:
            raise refusal("division by zero", divisor.place)
        return divisor

    def _unary(self, syntax: Tree, live: Live) -> Typed:
        sign, written = syntax.children
        node, space = self.read(written, live)
        return (t.Neg(node) if sign == "-" else node), space

    def _power(self, syntax: Tree, live: Live) -> Typed:
        written, _, raised = syntax.children
        exponent, place = self._exponent(raised), place_of(raised)
        if _is_call(written, "norm") and exponent % 2 == 0:
            base: Node = t.SquaredNorm(self._vectors(written, live, 1)[0], place=place_of(written))
            exponent //= 2
        else:
            base = self.scalar(written, live, "the base of a power")
        base = self._nonzero(base) if exponent < 0 else base
        node = base if exponent == 1 else t.power(base, exponent)
        limits.require(_degree(node), limits.EXPONENT, "for nested exponents, multiplied", place)
        return node, ""

    def _exponent(self, syntax: Tree) -> int:
        value = self.constant(syntax, "an exponent")
        if value is None or value.denominator != 1:
            raise refusal_at("an exponent must be a whole number", syntax)
        limits.require(abs(int(value)), limits.EXPONENT, "for an exponent", place_of(syntax))
        return int(value)

    def _arguments(self, call: Tree, count: int) -> list[Tree]:
        name, *arguments = call.children
        if len(arguments) != count:
            wanted = "one argument" if count == 1 else "two arguments"
            raise refusal_at(f"{name} takes {wanted}, not {len(arguments)}", call)
        return arguments

    def _vectors(self, call: Tree, live: Live, count: int) -> list[Node]:
        for argument in self._arguments(call, count):
            self._refuse_arrays(argument)
        typed = [self.read(argument, live) for argument in call.children[1:]]
        for node, space in typed:
            if not space:
                product = t.Mul(tuple(part for part, _ in typed))
                rewrite = f"({unparse(product)})" if count == 2 else f"abs({unparse(node)})"
                raise refusal(
                    f"{call.children[0]} takes vectors, and this is a scalar", node.place, rewrite
                )
            if space != typed[0][1]:
                reason = f"dot pairs {_describe(typed[0][1])} with {_describe(space)}"
                raise refusal(reason, node.place)
        return [node for node, _ in typed]

    def _refuse_arrays(self, argument: Tree) -> None:
        """Scalars that lack an index are no vector. Adding the index would take one entry alone."""
        names = [part.children for part in argument.find_data("name")]
        found = [(self.declarations[n], len(own)) for n, *own in names if n in self.declarations]
        for declared, count in () if any(d.is_vector for d, _ in found) else found:
            if count + (self.in_decision and declared.role == "data") < len(declared.letters):
                entry, last = unparse(declared.ref), declared.letters[-1].name
                reason = f"{declared.name} holds indexed scalars, and is not a vector"
                rewrite = f"sum({last}, {entry}^2) for its squared norm, or a like sum for dot"
                raise refusal_at(reason, argument, rewrite)

    def _call(self, syntax: Tree, live: Live) -> Typed:
        name, *arguments = syntax.children
        place = place_of(syntax)
        if name == "sum":
            return self._summation(arguments, live, place)
        if name == "dot":
            return t.Dot(*self._vectors(syntax, live, 2)), ""
        functions = {atom.name: atom for atom in ATOMS.values() if atom.exponent is None}
        if name in functions:
            return self._atom(functions[name], syntax, live), ""
        if name == "delta":
            (left, size), (right, other) = (
                self._index(a, live) for a in self._arguments(syntax, 2)
            )
            if size != other:
                raise refusal(f"delta compares an index in 1..{size} with one in 1..{other}", place)
            return t.Delta(left, right), ""
        if name == "norm":
            squared = unparse(t.SquaredNorm(self._vectors(syntax, live, 1)[0]))
            raise altering("a norm must be squared, or the dual is not a QP", place, squared)
        rewrite = f"one of {', '.join(('sum', 'dot', 'norm', *functions, 'delta'))}"
        if name in self.declarations:
            rewrite = f"{name}[…] for an index, or {name} * (…) for a product"
        raise refusal(f"{name} is not a function of the notation", place, rewrite)

    def _atom(self, atom: Atom, call: Tree, live: Live) -> Node:
        written = call.children[1:] if atom.variadic else self._arguments(call, 1)
        first = written[0].children[0]
        if atom.variadic and written[0].data == "name" and first in self.letters:
            relation = ">=" if atom.curvature > 0 else "<="
            reason = f"{atom.name} takes a list of terms, and {first} is an index"
            rewrite = f"a new variable u in its place, with eta[{first}]: u {relation} …"
            raise altering(reason, place_of(first), rewrite)
        if atom.variadic and len(written) < 2:
            raise refusal_at(f"{atom.name} takes two arguments or more", call)
        what = f"{'an' if atom.variadic else 'the'} argument of {atom.name}"
        arguments = tuple(self.scalar(argument, live, what, BY_COORDINATES) for argument in written)
        for argument in arguments if atom.argument(0).domain != REALS else ():
            if range_of(argument, self.declarations) not in atom.argument(0).domain:
                reason = f"the declared types do not prove that {what} lies in its domain"
                raise refusal(reason, argument.place)
        return t.Call(atom, arguments)

    def _summation(self, arguments: list[Tree], live: Live, place: Place) -> Typed:
        if len(arguments) < 2:
            raise refusal("sum takes an index and a term", place, "sum(i, …)")
        letters: list[Letter] = []
        for written in arguments[:-1]:
            name = str(written.children[0]) if written.data == "name" else ""
            if name not in self.letters or len(written.children) > 1:
                raise refusal_at("sum takes a declared index first", written, "sum(i, …)")
            letter = self.letters[name]
            if letter in (*live, *letters):
                rewrite = f"a second letter for the set, as in index i, j in 1..{letter.size}"
                raise refusal_at(f"the index {name} is already in use here", written, rewrite)
            letters.append(letter)
        limits.require(len(live) + len(letters), limits.LIVE_INDICES, "indices at once", place)
        body, space = self.read(arguments[-1], (*live, *letters))
        return t.sum_over(letters, body), space
