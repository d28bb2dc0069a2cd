"""The canonical form: a sum of monomials, which decides equality and carries the calculus.

A monomial is a product of atoms, summed over its bound letters. Its coefficient is a SymPy
expression in the sizes and the unindexed scalar parameters. Bound letters are renamed in a fixed
way, deltas are contracted and y² = 1, so that equal expressions have equal forms. Vectors have no
coordinates: a vector's monomial holds one vector atom, and Dot joins two of them.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property, lru_cache
from typing import NamedTuple, TypeAlias

import sympy

from svmsym.errors import ProblemError
from svmsym.problem import limits
from svmsym.problem import tree as t
from svmsym.problem.model import Declaration
from svmsym.problem.tree import Index, Letter, Node, Ref
from svmsym.problem.unparse import unparse

Scope: TypeAlias = Mapping[str, Declaration]
Factors: TypeAlias = tuple[tuple[Node, int], ...]
_MOST_PERMUTED = 5  # more bound letters keep their order: still right, only not unique

atom_key = lru_cache(maxsize=8192)(unparse)
_atom_names = lru_cache(maxsize=8192)(t.names_in)


class Monomial(NamedTuple):
    bound: tuple[Letter, ...]
    factors: Factors

    def names(self) -> set[str]:
        return {name for atom, _ in self.factors for name in _atom_names(atom)}

    def reindexed(self, mapping: Mapping[Letter, Index]) -> Factors:
        return tuple((t.reindex(atom, mapping), power) for atom, power in self.factors)

    def apart(self, mark: str = "%") -> Monomial:
        """The same monomial with letters that no canonical monomial binds."""
        mapping = {letter: Letter(mark + letter.name, letter.size) for letter in self.bound}
        return Monomial(tuple(mapping.values()), self.reindexed(mapping))


Term: TypeAlias = tuple[Monomial, sympy.Expr]


def sides(atom: Node) -> tuple[Node, ...]:
    """The two vectors of an inner product, or else the atom itself."""
    return (atom.left, atom.right) if isinstance(atom, t.Dot) else (atom,)


def hides(atom: Node, name: str) -> bool:
    """Whether the name is inside a call or a divisor, where the calculus cannot reach it."""
    return not isinstance(atom, Ref | t.Dot | t.Delta) and name in _atom_names(atom)


def _open_sides(atom: Node, name: str) -> tuple[Node, ...]:
    if hides(atom, name):
        raise t.unknown(atom)
    return sides(atom)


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
        _limit(len(self.terms))

    @staticmethod
    def constant(scope: Scope, value: sympy.Expr | int) -> Poly:
        return Poly(scope, [(Monomial((), ()), sympy.S.One * value)], canonical=True)

    @staticmethod
    def atom(scope: Scope, node: Node, power: int = 1) -> Poly:
        return Poly(scope, [(Monomial((), ((node, power),)), sympy.S.One)])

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
        _limit(self._length() * other._length())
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
        return sum(
            len(
                sympy.Add.make_args(
                    sympy.numer(value) if value.is_Mul and value.has(sympy.Add) else value
                )
            )
            for value in self.terms.values()
        )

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
        """The names in its atoms. Those in its coefficients are `parameters`."""
        return {name for monomial in self.terms for name in monomial.names()}

    def parameters(self) -> set[str]:
        return {symbol.name for value in self.terms.values() for symbol in value.free_symbols}

    def free_letters(self) -> set[Letter]:
        return {
            letter
            for monomial in self.terms
            for atom, _ in monomial.factors
            for letter in t.free_letters(atom)
            if letter not in monomial.bound
        }

    def derivative(self, target: Ref) -> Poly:
        """∂/∂target, a gradient for a vector. The target's letters must not be free here."""
        terms = []
        for monomial, value in self.holding([target.name]):
            for position, (atom, power) in enumerate(monomial.factors):
                pair = _open_sides(atom, target.name)
                for which, side in enumerate(pair):
                    if isinstance(side, Ref) and side.name == target.name:
                        deltas = [
                            t.Delta(*both)
                            for both in zip(side.indices, target.indices, strict=True)
                        ]
                        factors = (
                            *monomial.factors[:position],
                            (atom, power - 1),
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
            return Poly.atom(self.scope, side)

        result = self.without([name])
        for monomial, coefficient in self.holding([name]):
            opened = monomial.apart()
            kept = tuple(factor for factor in opened.factors if name not in t.names_in(factor[0]))
            product = Poly(self.scope, [(Monomial((), kept), coefficient)])
            for atom, power in opened.factors:
                if name in t.names_in(atom):
                    if power < 0:
                        raise t.unknown(t.Power(atom, power))
                    first, *second = map(replaced, _open_sides(atom, name))
                    factor = first * second[0] if second else first
                    for _ in range(power):
                        product *= factor
            result += product.summed(opened.bound)
        return result


def _limit(count: int) -> None:
    if count > limits.TERMS:
        raise ProblemError(
            f"multiplied out, an expression has more than the limit of {limits.TERMS} terms"
        )


def limit_sums(depth: int) -> None:
    if depth > limits.SUMS:
        raise ProblemError(
            f"multiplied out, a term nests more sums than the limit of {limits.SUMS}"
        )


@lru_cache(maxsize=8192)
def _simplified(coefficient: sympy.Expr) -> sympy.Expr:
    """Zero is recognised: sums of monomials are expanded, and other fractions are cancelled."""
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
    used = {letter for atom, _ in factors for letter in t.free_letters(atom)}
    for letter in bound:
        if letter not in used:
            coefficient *= sympy.Symbol(letter.size)
    bound = tuple(sorted((letter for letter in bound if letter in used), key=lambda i: i.size))
    if not bound:
        return Monomial((), factors), coefficient
    limit_sums(len(bound))
    names = tuple(Letter(f"#{number}", letter.size) for number, letter in enumerate(bound))
    orders = itertools.permutations(bound) if len(bound) <= _MOST_PERMUTED else [bound]
    candidates = (
        _gathered(scope, Monomial((), factors).reindexed(dict(zip(order, names, strict=True))))
        for order in orders
        if all(old.size == new.size for old, new in zip(order, names, strict=True))
    )
    best = min(candidates, key=lambda found: [(atom_key(atom), power) for atom, power in found])
    return Monomial(names, best), coefficient


def _contract_deltas(monomial: Monomial) -> Monomial:
    """Σ_k δ(k, a) f(k) = f(a)."""
    for atom, power in monomial.factors:
        if isinstance(atom, t.Delta) and power:
            for letter, other in ((atom.left, atom.right), (atom.right, atom.left)):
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
    for atom, power in factors:
        if isinstance(atom, t.Dot):
            atom = t.Dot(*sorted(sides(atom), key=atom_key))
        elif isinstance(atom, t.Delta):
            if atom.left == atom.right:
                continue
            atom = t.Delta(
                *sorted(t.indices_of(atom), key=lambda i: (isinstance(i, Ref), atom_key(i)))
            )
        powers[atom] = powers.get(atom, 0) + power
    for atom, power in powers.items():
        if isinstance(atom, t.Delta):
            powers[atom] = min(power, 1)
        elif isinstance(atom, Ref) and scope[atom.name].kind == "sign":
            powers[atom] = power % 2
    return tuple(sorted((f for f in powers.items() if f[1]), key=lambda f: atom_key(f[0])))
