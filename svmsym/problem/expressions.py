"""From syntax to typed trees: names resolved, indices bound, vectors told from scalars."""

from __future__ import annotations

from dataclasses import replace
from fractions import Fraction
from typing import TypeAlias

from lark import Tree

from svmsym.atoms import ATOMS, Atom
from svmsym.problem import limits
from svmsym.problem import tree as t
from svmsym.problem.flattening import Product
from svmsym.problem.positions import set_of
from svmsym.problem.primal import refusal
from svmsym.problem.ranges import constant_value, range_of
from svmsym.problem.references import ReferenceReader, Scope, number
from svmsym.problem.syntax import place_of, refusal_at
from svmsym.problem.tree import Letter, Node, Where
from svmsym.problem.unparse import unparse

Typed: TypeAlias = tuple[Node, str]  # with its vector space, or "" for a scalar
_OTHER_SPELLINGS = {
    "ln": "log(a)",
    "log2": "log(a) / log(2)",
    "log10": "log(a) / log(10)",
    "log1p": "log(1 + a)",
    "softplus": "log(1 + exp(a))",
    "sigmoid": "1 / (1 + exp(-a))",
    "logsumexp": "log(sum(k, exp(a)))",
    "pos": "max(0, a)",
    "norm1": "norm(v, 1)",
    "norm2": "norm(v)",
}


def _describe(space: str) -> str:
    return f"a vector of dimension {space}" if space else "a scalar"


def is_infinity(syntax: Tree) -> bool:
    return syntax.data == "name" and syntax.children == ["inf"]


def _degree(node: Node) -> int:
    """The greatest product of nested exponents."""
    inner = max((_degree(operand) for operand in t.operands(node)), default=1)
    return inner * abs(t.exponent_of(node) or 1)


class ExpressionReader(ReferenceReader):
    def read(self, syntax: Tree, live: Scope) -> Typed:
        node, space = getattr(self, f"_{syntax.data}")(syntax, live)
        return replace(node, place=node.place or place_of(syntax)), space

    def scalar(self, syntax: Tree, live: Scope, what: str) -> Node:
        node, space = self.read(syntax, live)
        if space:
            reason = f"{what} must be a scalar, and this is a vector"
            rewrite = (
                f"norm({unparse(node)}) if its length is meant, or coordinates such as w[k], "
                f"with index k in 1..{space}"
            )
            raise refusal(reason, node.place, rewrite)
        return node

    def constant(self, syntax: Tree, what: str) -> Fraction | None:
        """None unless it is written with numbers alone."""
        named = any(part.data in ("name", "call", "when") for part in syntax.iter_subtrees())
        node = None if named else self.scalar(syntax, Scope(), what)
        return (
            None if node is None or any(map(t.is_function, t.walk(node))) else constant_value(node)
        )

    def decision(self, syntax: Tree) -> Node:
        """Data may drop its first index, to mean a new sample's. One free index scores classes."""
        self.in_decision = True
        node = self.scalar(syntax, Scope(), "the decision function")
        if len(t.free_letters(node)) > 1:
            raise refusal("a decision function has at most one free index, the class", node.place)
        return node

    def _number(self, syntax: Tree, live: Scope) -> Typed:
        return t.Number(number(syntax.children[0])), ""

    def _name(self, syntax: Tree, live: Scope) -> Typed:
        ref, declared = self.reference(syntax, live)
        if declared.kind == "index":
            reason = f"{syntax.children[0]} is an index, and has no value as a number"
            raise refusal(reason, ref.place, f"use it in brackets, or in delta(k, {unparse(ref)})")
        return ref, declared.size if len(ref.indices) < len(declared.shape) else ""

    def _when(self, syntax: Tree, live: Scope) -> Typed:
        inner, where = self.bind((), syntax.children[1], live)
        body, space = self.read(syntax.children[0], inner)
        return t.when(where, body), space

    def _sum(self, syntax: Tree, live: Scope) -> Typed:
        first, space = self.read(syntax.children[0], live)
        terms = [first]
        for sign, written in zip(syntax.children[1::2], syntax.children[2::2], strict=True):
            term, other = self.read(written, live)
            if other != space:
                raise refusal_at(f"cannot add {_describe(other)} to {_describe(space)}", sign)
            terms.append(t.Neg(term, place=place_of(sign)) if sign == "-" else term)
        return t.Add(tuple(terms)), space

    def _product(self, syntax: Tree, live: Scope) -> Typed:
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

    def _unary(self, syntax: Tree, live: Scope) -> Typed:
        sign, written = syntax.children
        node, space = self.read(written, live)
        return (t.Neg(node) if sign == "-" else node), space

    def _power(self, syntax: Tree, live: Scope) -> Typed:
        written, _, raised = syntax.children
        value, place = self._exponent(raised), place_of(raised)
        base, exponent = self.scalar(written, live, "the base of a power"), value.numerator
        if value.denominator == 2:
            base = t.call("sqrt", (base,), base.place)
        elif isinstance(base, t.Norm) and exponent % 2 == 0:
            base, exponent = t.SquaredNorm(base.operand, place=base.place), exponent // 2
        base = self._nonzero(base) if exponent < 0 else base
        node = base if exponent == 1 else t.power(base, exponent)
        limits.require(_degree(node), limits.EXPONENT, "for nested exponents, multiplied", place)
        return node, ""

    def _exponent(self, syntax: Tree) -> Fraction:
        value = self.constant(syntax, "an exponent")
        if value is None or (value.denominator != 1 and abs(value) != Fraction(1, 2)):
            rewrite = "exp(b * log(a)) for a^b with a positive, or exp(b) for e^b"
            reason = "an exponent must be a whole number, or ±1/2"
            raise refusal_at(reason, syntax, rewrite if value is None else None)
        limits.require(abs(int(value)), limits.EXPONENT, "for an exponent", place_of(syntax))
        return value

    def _arguments(self, call: Tree, count: int) -> list[Tree]:
        name, *arguments = call.children
        if len(arguments) != count:
            wanted = "one argument" if count == 1 else "two arguments"
            raise refusal_at(f"{name} takes {wanted}, not {len(arguments)}", call)
        return arguments

    def _vectors(self, name: str, arguments: list[Tree], live: Scope) -> tuple[list[Node], str]:
        for argument in arguments:
            self._refuse_arrays(argument)
        typed = [self.read(argument, live) for argument in arguments]
        for node, space in typed:
            if not space:
                product = t.Mul(tuple(part for part, _ in typed))
                rewrite = f"({unparse(product)})" if name == "dot" else f"abs({unparse(node)})"
                raise refusal(f"{name} takes vectors, and this is a scalar", node.place, rewrite)
            if space != typed[0][1]:
                reason = f"dot pairs {_describe(typed[0][1])} with {_describe(space)}"
                raise refusal(reason, node.place)
        return [node for node, _ in typed], typed[0][1]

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

    def _call(self, syntax: Tree, live: Scope) -> Typed:
        name, *arguments = syntax.children
        functions = {a.name: a for a in ATOMS.values() if a.exponent is None and not a.spelling}
        atom, place = functions.get(name), place_of(syntax)
        if name == "sum":
            letters, inner, where, term = self._over(syntax, live)
            body, space = self.read(term, inner)
            self._open_forms(body)
            return t.sum_over(letters, t.when(where, body)), space
        if atom and atom.variadic and self._letter(arguments[0]):
            letters, inner, where, term = self._over(syntax, live)
            body = self.scalar(term, inner, f"the term of {name}")
            return t.Reduction(atom, letters, body, where), ""
        if arguments[-1].data == "where":
            reason = "a condition belongs to a constraint, or to a sum, max or min over an index"
            raise refusal_at(reason, arguments[-1].children[0])
        if atom:
            return self._atom(atom, syntax, live), ""
        if name == "dot":
            return t.Dot(*self._vectors(name, self._arguments(syntax, 2), live)[0]), ""
        if name == "norm":
            return self._norm(syntax, live), ""
        if name == "delta":
            return self._delta(syntax, live), ""
        known = ", ".join(("sum", "dot", "norm", *functions, "delta"))
        rewrite = _OTHER_SPELLINGS.get(name, f"one of {known}")
        if name in self.declarations:
            rewrite = f"{name}[…] for an index, or {name} * (…) for a product"
        raise refusal(f"{name} is not a function of the notation", place, rewrite)

    def _open_forms(self, term: Node) -> None:
        """Σ Sᵢⱼ⟨wᵢ, wⱼ⟩ is convex as a sum of one quadratic form for each coordinate."""
        factors = Product().times(term).above
        if any(isinstance(f, t.Ref) and self.declarations[f.name].kind == "psd" for f in factors):
            for dot in (f for f in factors if isinstance(f, t.Dot) and f.left != f.right):
                own = [self.declarations[name] for name in t.names_in(dot.left)]
                own = [d for d in own if d.role == "variable" and d.name in t.names_in(dot.right)]
                self.coordinates.opened.update(d.size for d in own if d.is_vector)

    def _atom(self, atom: Atom, call: Tree, live: Scope) -> Node:
        written = call.children[1:] if atom.variadic else self._arguments(call, 1)
        if atom.variadic and len(written) < 2:
            rewrite = f"{atom.name}(k, …) if it is over an index k"
            raise refusal_at(f"{atom.name} takes two arguments or more", call, rewrite)
        what = f"{'an' if atom.variadic else 'the'} argument of {atom.name}"
        arguments = tuple(self.scalar(argument, live, what) for argument in written)
        domain = atom.argument(0).domain
        for argument in arguments if domain.sign else ():
            found = range_of(argument, self.declarations)
            if found.high <= 0 and (found.nonzero or domain.nonzero):
                raise refusal(f"{what} is never in its domain", argument.place)
        return t.Call(atom, arguments)

    def _delta(self, call: Tree, live: Scope) -> Node:
        left, right = (self.index(argument, live) for argument in self._arguments(call, 2))
        size, other = (set_of(index, self.declarations) for index in (left, right))
        if size and other and size != other:
            raise refusal_at(f"delta compares an index in 1..{size} with one in 1..{other}", call)
        if isinstance(left, Letter | t.Ref) and isinstance(right, Letter | t.Ref):
            return t.Delta(left, right)
        return t.When((t.Comparison(left, "==", right),), t.ONE)  # which may well leave the set

    def _norm(self, call: Tree, live: Scope) -> Node:
        _, written, *rest = call.children
        [vector], space = self._vectors("norm", [written], live)
        order = 2 if not rest else "inf" if is_infinity(rest[0]) else self.constant(rest[0], "this")
        if len(rest) > 1 or order not in (1, 2, "inf"):
            raise refusal_at("the norms are norm(v), norm(v, 1) and norm(v, inf)", rest[-1])
        if order == 2:
            return t.Norm(vector)
        self.coordinates.opened.add(space)
        k = self.coordinates.letter(space, live.letters, vector)
        size = t.call("abs", (self.coordinates.at(vector, k),), place_of(call))
        return t.Sum(k, size) if order == 1 else t.reduction("max", (k,), size)

    def _letter(self, syntax: Tree) -> Letter | None:
        is_bare = syntax.data == "name" and len(syntax.children) == 1
        return self.letters.get(syntax.children[0]) if is_bare else None

    def _over(self, call: Tree, live: Scope) -> tuple[tuple[Letter, ...], Scope, Where, Tree]:
        """The letters of name(i, j, term for …), the scope and conditions within, and the term."""
        (name, *arguments), place = call.children, place_of(call)
        conditions = arguments.pop() if arguments[-1].data == "where" else None
        if len(arguments) < 2:
            raise refusal(f"{name} takes an index and a term", place, f"{name}(i, …)")
        letters: list[Letter] = []
        for written in arguments[:-1]:
            if (letter := self._letter(written)) is None:
                reason = f"{name} takes a declared index first, and then one term"
                raise refusal_at(reason, written, f"{name}(i, …)")
            if letter in (*live.letters, *letters):
                rewrite = f"a second letter for the set, as in index i, j in 1..{letter.size}"
                reason = f"the index {letter.name} is already in use here"
                raise refusal_at(reason, written, rewrite)
            letters.append(letter)
        count = len(live.letters) + len(letters)
        limits.require(count, limits.LIVE_INDICES, "indices at once", place)
        return tuple(letters), *self.bind(tuple(letters), conditions, live), arguments[-1]
