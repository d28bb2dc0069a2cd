"""Expression trees as NumPy source, with one array axis for each free index letter."""

from __future__ import annotations

import string
import sys
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from functools import partial, reduce
from typing import NamedTuple

from svmsym.errors import ProblemError
from svmsym.problem import limits
from svmsym.problem import tree as t
from svmsym.problem.primal import space_of
from svmsym.problem.tree import Index, Letter, Node, Ref
from svmsym.problem.unparse import decimal
from svmsym.symbolic.algebra import Scope
from svmsym.symbolic.canonical import expand
from svmsym.symbolic.factoring import Product, name_letters, product_node

Axes = tuple[Letter, ...]
SUM, PRODUCT, SIGNED, POWER, ATOM = range(5)  # how tightly a piece of source binds


class Code(NamedTuple):
    text: str
    axes: Axes = ()
    binding: int = ATOM

    def within(self, binding: int) -> str:
        return self.text if self.binding >= binding else f"({self.text})"


def coordinate(space: str) -> Letter:
    """The last axis of an array of vectors."""
    return Letter("$", space)


def floating(value: Fraction) -> str:
    if abs(value) > sys.float_info.max:
        raise ProblemError(limits.BEYOND_FLOATS)
    return repr(float(value))


def infinite(value: float, numpy: str) -> str:
    return repr(value).replace("inf", f"{numpy}.inf")


def number(value: Fraction) -> Code:
    if value.denominator == 1 and abs(value) < 10**15:
        text = str(value)
    elif decimal(value) or max(abs(value.numerator), value.denominator) >= 10**15:
        text = floating(value)
    else:
        return Code(f"{value.numerator} / {value.denominator}", (), PRODUCT)
    return Code(text, (), SIGNED if value < 0 else ATOM)


def aligned(code: Code, axes: Axes) -> Code:
    """The same values, ready to broadcast over the axes."""
    wanted = tuple(letter for letter in axes if letter in code.axes)
    if wanted != code.axes:
        order = ", ".join(str(code.axes.index(letter)) for letter in wanted)
        code = Code(code.within(ATOM) + (".T" if len(wanted) == 2 else f".transpose({order})"))
    slots = (
        [":" if i in wanted else "None" for i in axes[axes.index(wanted[0]) :]] if wanted else []
    )
    if "None" in slots:
        code = Code(f"{code.within(ATOM)}[{', '.join(slots)}]")
    return code._replace(axes=axes)


class ArrayPrinter:
    """`name` spells a problem's name. `gram` gives two data's inner products in `kernel_space`."""

    def __init__(
        self,
        scope: Scope,
        name: Callable[[str], str],
        numpy: str,
        kernel_space: str | None,
        gram: Callable[[Ref, Ref], tuple[str, tuple[Index, ...]]] | None,
    ) -> None:
        self.scope, self.name, self.np = scope, name, numpy
        self.kernel_space, self.gram = kernel_space, gram
        self._order: list[Letter] = []

    def shape(self, axes: Axes) -> str:
        sizes = [self.name(letter.size) for letter in axes]
        return sizes[0] if len(sizes) == 1 else f"({', '.join(sizes)})"

    def count(self, axes: Axes) -> str:
        return " * ".join(self.name(letter.size) for letter in axes) or "1"

    def table(self, node: Node, axes: Axes) -> Code:
        """An array with exactly these axes."""
        self._order = list(axes)
        code = self._code(node)
        whole, code = set(code.axes) == set(axes), aligned(code, axes)
        if whole:
            return code
        if constant := {"0": "zeros", "1": "ones", "-1": "ones"}.get(code.text):
            text = f"{self.np}.{constant}({self.shape(axes)})"
            return Code("-" + text, axes, SIGNED) if code.text == "-1" else Code(text, axes)
        return Code(f"{self.np}.full({self.shape(axes)}, {code.text})", axes)

    def _union(self, codes: Iterable[Code]) -> Axes:
        letters = dict.fromkeys(letter for code in codes for letter in code.axes)
        self._order += [letter for letter in letters if letter not in self._order]
        return tuple(sorted(letters, key=self._order.index))

    def _together(self, codes: Sequence[Code]) -> list[Code]:
        axes = self._union(codes)
        return [aligned(code, axes) for code in codes]

    def _code(self, node: Node) -> Code:
        match node:
            case t.Number(value):
                return number(value)
            case Ref(name, indices):
                declared = self.scope[name]
                if declared.is_vector and len(indices) == len(declared.letters):
                    indices = (*indices, coordinate(declared.size))
                return self._entries(self.name(name), indices)
            case t.Delta(Letter() | Ref() as left, Letter() | Ref() as right):
                size = left.size if isinstance(left, Letter) else self.scope[left.name].size
                pair = sorted((left, right), key=self._rank)
                return self._entries(f"{self.np}.eye({self.name(size)})", tuple(pair))
            case t.Delta(left, right):
                return self._code(t.Comparison(left, "==", right))
            case t.Comparison():
                return self._code(t.When((node,), t.ONE))
            case t.When(where, body):
                return self._where(where, self._code(body), "0.0")
            case t.Reduction():
                return self._reduced(node)
            case t.Norm(operand):
                code = self._dot(operand, operand)
                return Code(f"{self.np}.sqrt({self.np}.abs({code.text}))", code.axes)
            case t.Neg(operand):
                code = self._code(operand)
                inner = code.within(ATOM if code.text.startswith("-") else PRODUCT)
                return Code("-" + inner, code.axes, PRODUCT)
            case t.Add(terms):
                return self._sum_of(terms)
            case t.Mul(factors):
                return self._product([self._code(factor) for factor in factors])
            case t.Div(above, below):
                top, bottom = self._together([self._code(above), self._code(below)])
                return Code(f"{top.within(PRODUCT)} / {bottom.within(POWER)}", top.axes, PRODUCT)
            case t.Power(base, exponent) | t.Call(t.Atom(exponent=int(exponent)), (base,)):
                code = self._code(base)
                power = f"{exponent}" if exponent >= 0 else f"{exponent}.0"
                return Code(f"{code.within(ATOM)} ** {power}", code.axes, POWER)
            case t.Sum():
                return self._sum_over(node)
            case t.Dot(left, right):
                return self._dot(left, right)
            case t.SquaredNorm(operand):
                return self._dot(operand, operand)
            case t.Call(atom, arguments):
                codes = self._together([self._code(argument) for argument in arguments])
                spelt, texts = partial(atom.python.format, np=self.np), [c.text for c in codes]
                return Code(reduce(spelt, texts) if atom.variadic else spelt(*texts), codes[0].axes)
        raise t.unknown(node)

    def mask(self, where: t.Where) -> Code:
        tests = []
        for condition in where:
            left, right = self._together([*map(self.position, (condition.left, condition.right))])
            tests.append(Code(f"{left.text} {condition.relation} {right.text}", left.axes, SUM))
        if len(tests) == 1:
            return tests[0]
        tests = self._together(tests)
        return Code(" & ".join(test.within(ATOM) for test in tests), tests[0].axes, SUM)

    def position(self, index: Index | t.Number) -> Code:
        """Counted from 0, and perhaps outside its set."""
        if isinstance(index, Letter):
            return Code(f"{self.np}.arange({self.name(index.size)})", (index,))
        if isinstance(index, Ref | t.Number):
            return self._code(index)
        if isinstance(index, t.Offset):
            base, by = self.position(index.base), index.by
        elif index.size:
            base, by = Code(self.name(index.size)), index.by - 1
        else:
            return number(Fraction(index.by - 1))
        return Code(f"{base.text} {'-' if by < 0 else '+'} {abs(by)}", base.axes, SUM)

    def _where(self, where: t.Where, body: Code, otherwise: str) -> Code:
        mask, body = self._together([self.mask(where), body])
        return Code(f"{self.np}.where({mask.text}, {body.text}, {otherwise})", mask.axes)

    def _reduced(self, node: t.Reduction) -> Code:
        body, neutral = self._code(node.body), infinite(node.atom.neutral, self.np)
        body = self._where(node.where, body, neutral) if node.where else body
        kept = tuple(letter for letter in body.axes if letter not in node.letters)
        whole, text = kept + node.letters, aligned(body, kept + node.letters).text
        if len(whole) > len(body.axes):
            text = f"{self.np}.full({self.shape(whole)}, {text})"
        for _ in node.letters:
            text = f"{self.np}.{node.atom.fold}.reduce({text}, axis=-1, initial={neutral})"
        return Code(text, kept)

    def _rank(self, index: Index) -> int:
        return self._order.index(index) if index in self._order else -isinstance(index, Ref)

    def _entries(self, array: str, indices: tuple[Index, ...]) -> Code:
        letters = tuple(index for index in indices if isinstance(index, Letter))
        if len(set(letters)) == len(indices):
            return Code(array, letters)
        if len(letters) == len(indices) == 2:
            return Code(f"{array}.diagonal()", letters[:1])
        if isinstance(indices[0], Ref) and len(set(letters)) == len(indices) - 1 == len(letters):
            rows = self._code(indices[0])
            if set(rows.axes).isdisjoint(letters):
                return Code(f"{array}[{rows.text}]", rows.axes + letters)
        places = [*map(self.position, indices)]
        for axis, (index, place) in enumerate(zip(indices, places, strict=True)):
            if isinstance(index, t.Offset | t.Fixed):  # a condition shuts out what wraps round
                places[axis] = Code(
                    f"{place.within(ATOM)} % {array}.shape[{axis}]", place.axes, SUM
                )
        grids = self._together(places)
        return Code(f"{array}[{', '.join(grid.text for grid in grids)}]", grids[0].axes)

    def _sum_of(self, terms: Sequence[Node]) -> Code:
        minus = [bool(place) and isinstance(term, t.Neg) for place, term in enumerate(terms)]
        bare = [t.operands(term)[0] if m else term for term, m in zip(terms, minus, strict=True)]
        first, *others = self._together([self._code(term) for term in bare])
        rest = (
            f" {'-' if m else '+'} {code.within(PRODUCT)}"
            for code, m in zip(others, minus[1:], strict=True)
        )
        return Code(first.text + "".join(rest), first.axes, SUM if others else first.binding)

    def _product(self, factors: Sequence[Code]) -> Code:
        if len(factors) == 1:
            return factors[0]
        first, *others = self._together(factors)
        parts = [first.within(PRODUCT), *(code.within(POWER) for code in others)]
        return Code(" * ".join(parts), first.axes, PRODUCT)

    def _sum_over(self, node: Node) -> Code:
        letters = []
        while isinstance(node, t.Sum) and node.letter not in letters:
            letters.append(node.letter)
            node = node.body
        self._order = letters + [letter for letter in self._order if letter not in letters]
        if isinstance(node, t.Div) and set(letters).isdisjoint(t.free_letters(node.denominator)):
            return self._code(t.Div(t.sum_over(letters, node.numerator), node.denominator))
        factors = node.factors if isinstance(node, t.Mul) else (node,)
        return self._contracted([self._code(factor) for factor in factors], letters)

    def _dot(self, left: Node, right: Node) -> Code:
        space = space_of(left, self.scope) or space_of(right, self.scope)
        if space != self.kernel_space or not self.gram:
            summed = [coordinate(space)] if space else []
            return self._contracted([self._code(left), self._code(right)], summed)
        if isinstance(left, Ref) and isinstance(right, Ref):
            return self._entries(*self.gram(left, right))
        terms = (
            product_node(Product(value, monomial.bound, monomial.factors), self.scope)
            for monomial, value in expand(t.Dot(left, right), self.scope)
        )
        return self._code(name_letters(t.add(terms), self.scope))

    def _contracted(self, factors: list[Code], summed: list[Letter]) -> Code:
        """Σ over the letters of the factors' product, without forming that product."""
        present = self._union(factors)
        outside = [Code(self.name(letter.size)) for letter in summed if letter not in present]
        summed = [letter for letter in summed if letter in present]
        outside += [code for code in factors if set(summed).isdisjoint(code.axes)]
        inside = [code for code in factors if not set(summed).isdisjoint(code.axes)]
        alike: dict[frozenset[Letter], list[Code]] = {}
        for code in inside:
            alike.setdefault(frozenset(code.axes), []).append(code)
        groups = [self._product(codes) for codes in alike.values()]
        if len(groups) == 1 and len(inside) > 1 and len(groups[0].axes) == 1:
            groups = [self._product(inside[:-1]), inside[-1]]
        return self._product(outside + ([self._einsum(groups, summed)] if groups else []))

    def _einsum(self, groups: list[Code], summed: list[Letter]) -> Code:
        """As a plain sum or a matrix product, where it is one."""
        kept = tuple(letter for letter in self._union(groups) if letter not in summed)
        if len(groups) == 1:
            [code] = groups
            places = tuple(place for place, letter in enumerate(code.axes) if letter in summed)
            axis = f"axis={places[0] if len(places) == 1 else places}" if kept else ""
            left = tuple(letter for letter in code.axes if letter not in summed)
            return Code(f"{code.within(ATOM)}.sum({axis})", left)
        shared = set(groups[0].axes) & set(groups[1].axes)
        if len(groups) == 2 and len(summed) == 1 and shared == set(summed):
            own = [tuple(i for i in code.axes if i not in summed) for code in groups]
            if max(map(len, own)) <= 1:
                first = aligned(groups[0], (*own[0], *summed))
                second = aligned(groups[1], (*summed, *own[1]))
                text = f"{first.within(SIGNED)} @ {second.within(POWER)}"
                return Code(text, own[0] + own[1], PRODUCT)
        spelt = _spelt(self._union(groups))
        inputs = ",".join("".join(spelt[i] for i in code.axes) for code in groups)
        arguments = [f'"{inputs}->{"".join(spelt[i] for i in kept)}"', *(c.text for c in groups)]
        arguments += ["optimize=True"] * (len(groups) > 2)
        return Code(f"{self.np}.einsum({', '.join(arguments)})", kept)


def _spelt(letters: Axes) -> dict[Letter, str]:
    """One character for each letter: its own, where that is one character and still free."""
    found: dict[Letter, str] = {}
    for letter in sorted(letters, key=lambda i: len(i.name) > 1 or not i.name.isalpha()):
        choices = (letter.name, *"ijklpqrs", *string.ascii_letters)
        found[letter] = next(
            c for c in choices if len(c) == 1 and c.isalpha() and c not in found.values()
        )
    return found
