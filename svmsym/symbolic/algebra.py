"""The canonical form: a sum of monomials, which decides equality and carries the calculus.

A monomial is a product of powers, summed over its bound letters. Their bases are entries, deltas,
inner products, and calls or divisors kept whole. Its coefficient is a SymPy expression in the sizes
and the unindexed scalar parameters. Bound letters are renamed in a fixed way, deltas are contracted
and y² = 1, so that equal expressions have equal forms. Vectors have no coordinates: a vector's
monomial holds one vector, and Dot joins two of them.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property, lru_cache
from typing import NamedTuple, TypeAlias

import sympy

from svmsym.problem import limits
from svmsym.problem import tree as t
from svmsym.problem.model import Declaration
from svmsym.problem.tree import Index, Letter, Node, Ref
from svmsym.problem.unparse import unparse

Scope: TypeAlias = Mapping[str, Declaration]
Factors: TypeAlias = tuple[tuple[Node, int], ...]
_MOST_PERMUTED = 5  # more bound letters keep their order: still right, only not unique

base_key = lru_cache(maxsize=8192)(unparse)
_base_names = lru_cache(maxsize=8192)(t.names_in)


class Monomial(NamedTuple):
    bound: tuple[Letter, ...]
    factors: Factors

    def names(self) -> set[str]:
        return {name for base, _ in self.factors for name in _base_names(base)}

    def refs(self) -> list[Ref]:
        return [base for base, _ in self.factors if isinstance(base, Ref)]

    def but(self, left_out: Factors) -> Factors:
        return tuple(factor for factor in self.factors if factor not in left_out)

    def reindexed(self, mapping: Mapping[Letter, Index]) -> Factors:
        return tuple((t.reindex(base, mapping), power) for base, power in self.factors)

    def apart(self, mark: str = "%") -> Monomial:
        """The same monomial with letters that no canonical monomial binds."""
        mapping = {letter: Letter(mark + letter.name, letter.size) for letter in self.bound}
        return Monomial(tuple(mapping.values()), self.reindexed(mapping))


Term: TypeAlias = tuple[Monomial, sympy.Expr]


def letters_in(factors: Factors) -> set[Letter]:
    return {letter for base, _ in factors for letter in t.free_letters(base)}


def sides(base: Node) -> tuple[Node, ...]:
    """The two vectors of an inner product, or else the base itself."""
    return (base.left, base.right) if isinstance(base, t.Dot) else (base,)


def hides(base: Node, name: str) -> bool:
    """Whether the name is inside a call or a divisor, where the calculus cannot reach it."""
    return not isinstance(base, Ref | t.Dot | t.Delta) and name in _base_names(base)


def _open_sides(base: Node, name: str) -> tuple[Node, ...]:
    if hides(base, name):
        raise t.unknown(base)
    return sides(base)


class Poly:
    """An expression in canonical form. Treat it as immutable."""

    def __init__(
        self, scope: Scope, terms: Iterable[Term] = (), *, canonical: bool = False
    ) -> None:
        self.scope = scope
        gathered: dict[Monomial, sympy.Expr] = {}
        for monomial, coefficient in terms:
            if not canonical:
                monomial, coefficient = _canonical(scope, monomial, coefficient)
            gathered[monomial] = gathered.get(monomial, 0) + coefficient
        simplified = ((monomial, _simplified(value)) for monomial, value in gathered.items())
        self.terms = {monomial: value for monomial, value in simplified if value != 0}
        limits.require(len(self.terms), limits.TERMS, "terms, once multiplied out")

    @staticmethod
    def constant(scope: Scope, value: sympy.Expr | int) -> Poly:
        return Poly(scope, [(Monomial((), ()), sympy.S.One * value)], canonical=True)

    @staticmethod
    def of(scope: Scope, node: Node, power: int = 1) -> Poly:
        return Poly.product(scope, ((node, power),))

    @staticmethod
    def product(scope: Scope, factors: Factors, coefficient: sympy.Expr = sympy.S.One) -> Poly:
        return Poly(scope, [(Monomial((), factors), coefficient)])

    def __iter__(self) -> Iterator[Term]:
        return iter(self.terms.items())

    def __len__(self) -> int:
        return len(self.terms)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Poly) and (self.terms == other.terms or not self - other)

    def __hash__(self) -> int:
        return hash(frozenset(self.terms))

    def __add__(self, other: Poly) -> Poly:
        return Poly(self.scope, [*self, *other], canonical=True)

    def __neg__(self) -> Poly:
        return self.scaled(-1)

    def __sub__(self, other: Poly) -> Poly:
        return self + -other

    def scaled(self, factor: sympy.Expr | int) -> Poly:
        return Poly(
            self.scope, [(monomial, value * factor) for monomial, value in self], canonical=True
        )

    def __mul__(self, other: Poly) -> Poly:
        """The product, which is the inner product where both are vectors."""
        limits.require(self._length() * other._length(), limits.TERMS, "terms, once multiplied out")
        # A mark of its own: the letters of a monomial that a caller opened are free here.
        apart = [(monomial.apart("*"), value) for monomial, value in other]
        return Poly(
            self.scope,
            (
                (Monomial(first.bound + second.bound, first.factors + second.factors), a * b)
                for first, a in self
                for second, b in apart
            ),
        )

    def _length(self) -> int:
        """Its terms, with the coefficients multiplied out too."""
        tops = (sympy.numer(c) if c.is_Mul and c.has(sympy.Add) else c for _, c in self)
        return sum(len(sympy.Add.make_args(top)) for top in tops)

    def summed(self, letters: Iterable[Letter]) -> Poly:
        letters = tuple(letters)
        return Poly(
            self.scope, ((Monomial(m.bound + letters, m.factors), value) for m, value in self)
        )

    def reindexed(self, mapping: Mapping[Letter, Index]) -> Poly:
        """Replace free letters. Canonical bound letters never clash with a replacement."""
        return Poly(
            self.scope, ((Monomial(m.bound, m.reindexed(mapping)), value) for m, value in self)
        )

    def select(self, keep: Callable[[Monomial], object]) -> Poly:
        return self._part(term for term in self if keep(term[0]))

    def _part(self, terms: Iterable[Term]) -> Poly:
        part = Poly(self.scope)
        part.terms = dict(terms)
        return part

    @cached_property
    def _named(self) -> list[tuple[set[str], Term]]:
        return [(term[0].names(), term) for term in self]

    def holding(self, names: Iterable[str]) -> Poly:
        wanted = set(names)
        return self._part(term for held, term in self._named if not held.isdisjoint(wanted))

    def without(self, names: Iterable[str]) -> Poly:
        """What is left when these names are zero."""
        unwanted = set(names)
        return self._part(term for held, term in self._named if held.isdisjoint(unwanted))

    def names(self) -> set[str]:
        """The names in its bases, and not those in its coefficients."""
        return {name for monomial in self.terms for name in monomial.names()}

    def multipliers(self) -> list[str]:
        return sorted(name for name in self.names() if self.scope[name].role == "multiplier")

    def free_letters(self) -> set[Letter]:
        return {i for bound, factors in self.terms for i in letters_in(factors) if i not in bound}

    def derivative(self, target: Ref) -> Poly:
        """∂/∂target, a gradient for a vector. The target's letters must not be free here."""
        terms = []
        for monomial, value in self.holding([target.name]):
            for position, (base, power) in enumerate(monomial.factors):
                pair = _open_sides(base, target.name)
                for which, side in enumerate(pair):
                    if isinstance(side, Ref) and side.name == target.name:
                        deltas = [
                            t.Delta(*both)
                            for both in zip(side.indices, target.indices, strict=True)
                        ]
                        factors = (
                            *monomial.factors[:position],
                            (base, power - 1),
                            *monomial.factors[position + 1 :],
                            *((node, 1) for node in (*deltas, *pair[:which], *pair[which + 1 :])),
                        )
                        terms.append((Monomial(monomial.bound, factors), value * power))
        return Poly(self.scope, terms)

    def substitute(self, name: str, letters: tuple[Letter, ...], value: Poly) -> Poly:
        """Put `value` for name[letters], wherever and however it is indexed."""

        def replaced(side: Node) -> Poly:
            if isinstance(side, Ref) and side.name == name:
                return value.reindexed(dict(zip(letters, side.indices, strict=True)))
            return Poly.of(self.scope, side)

        result = self.without([name])
        for monomial, coefficient in self.holding([name]):
            opened = monomial.apart()
            kept = tuple(factor for factor in opened.factors if name not in t.names_in(factor[0]))
            product = Poly.product(self.scope, kept, coefficient)
            for base, power in opened.factors:
                if name in t.names_in(base):
                    if power < 0:
                        raise t.unknown(t.Power(base, power))
                    first, *second = map(replaced, _open_sides(base, name))
                    factor = first * second[0] if second else first
                    for _ in range(power):
                        product *= factor
            result += product.summed(opened.bound)
        return result


@lru_cache(maxsize=8192)
def _simplified(coefficient: sympy.Expr) -> sympy.Expr:
    """Zero is recognised: sums of monomials are expanded, and other fractions are cancelled."""
    for number in coefficient.atoms(sympy.Rational):
        limits.require(max(abs(number.p), number.q).bit_length(), limits.BITS, "bits in a number")
    if not coefficient.has(sympy.Add):
        return coefficient
    divisors = [
        p for p in coefficient.atoms(sympy.Pow) if p.exp.is_negative and p.base.has(sympy.Add)
    ]
    return sympy.cancel(coefficient) if divisors else sympy.expand(coefficient)


def _canonical(scope: Scope, monomial: Monomial, coefficient: sympy.Expr) -> Term:
    bound, factors = _contract_deltas(monomial)
    vectors = [
        a for a, p in factors if isinstance(a, Ref) and scope[a.name].is_vector for _ in range(p)
    ]
    if len(vectors) == 2:
        factors = (*(f for f in factors if f[0] not in vectors), (t.Dot(*vectors), 1))
    factors = _gathered(scope, factors)
    used = letters_in(factors)
    for letter in bound:
        if letter not in used:
            coefficient *= sympy.Symbol(letter.size)
    bound = tuple(sorted((letter for letter in bound if letter in used), key=lambda i: i.size))
    if not bound:
        return Monomial((), factors), coefficient
    limits.require(len(bound), limits.SUMS, "nested sums, once multiplied out")
    names = tuple(Letter(f"#{number}", letter.size) for number, letter in enumerate(bound))
    orders = itertools.permutations(bound) if len(bound) <= _MOST_PERMUTED else [bound]
    candidates = (
        _gathered(scope, Monomial((), factors).reindexed(dict(zip(order, names, strict=True))))
        for order in orders
        if all(old.size == new.size for old, new in zip(order, names, strict=True))
    )
    best = min(candidates, key=lambda found: [(base_key(base), power) for base, power in found])
    return Monomial(names, best), coefficient


def _contract_deltas(monomial: Monomial) -> Monomial:
    """Σ_k δ(k, a) f(k) = f(a)."""
    for base, power in monomial.factors:
        if isinstance(base, t.Delta) and power:
            for letter, other in ((base.left, base.right), (base.right, base.left)):
                if (
                    isinstance(letter, Letter)
                    and letter in monomial.bound
                    and letter not in t.free_letters(other)
                ):
                    bound = tuple(kept for kept in monomial.bound if kept != letter)
                    return _contract_deltas(Monomial(bound, monomial.reindexed({letter: other})))
    return monomial


def _gathered(scope: Scope, factors: Factors) -> Factors:
    powers: dict[Node, int] = {}
    for base, power in factors:
        if isinstance(base, t.Dot):
            base = t.Dot(*sorted(sides(base), key=base_key))
        elif isinstance(base, t.Delta):
            if base.left == base.right:
                continue
            base = t.Delta(
                *sorted(t.indices_of(base), key=lambda i: (isinstance(i, Ref), base_key(i)))
            )
        powers[base] = powers.get(base, 0) + power
    for base, power in powers.items():
        if isinstance(base, t.Delta):
            powers[base] = min(power, 1)
        elif isinstance(base, Ref) and scope[base.name].kind == "sign":
            powers[base] = power % 2
    return tuple(sorted((f for f in powers.items() if f[1]), key=lambda f: base_key(f[0])))
