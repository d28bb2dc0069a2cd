"""A product of powers, summed over its bound letters, and its one canonical spelling.

Deltas are contracted, y² = 1, conditions are as few as can be, and bound letters are shifted and
renamed in a fixed way. A monomial is 0 wherever one of its conditions or deltas fails, even if its
other factors have no value there.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple, TypeAlias

import sympy

from svmsym.problem import limits
from svmsym.problem import tree as t
from svmsym.problem.tree import Index, Letter, Node, Ref, Where
from svmsym.symbolic import comparisons
from svmsym.symbolic.comparisons import Guard, Scope, base_key, base_names

Factors: TypeAlias = tuple[tuple[Node, int], ...]
Settle: TypeAlias = Callable[[Node, Scope], Node]  # gives an opaque base its canonical arguments
_MOST_PERMUTED = 5  # more bound letters keep their order: still right, only not unique
_ANCHORS = {"multiplier": 0, "variable": 1}

base_letters = lru_cache(maxsize=16384)(t.free_letters)


class Monomial(NamedTuple):
    bound: tuple[Letter, ...]
    factors: Factors

    def names(self) -> set[str]:
        return {name for base, _ in self.factors for name in base_names(base)}

    def refs(self) -> list[Ref]:
        return [base for base, _ in self.factors if isinstance(base, Ref)]

    def guards(self) -> list[Guard]:
        return [base for base, _ in self.factors if isinstance(base, Guard)]

    def but(self, left_out: Factors) -> Factors:
        return tuple(factor for factor in self.factors if factor not in left_out)

    def reindexed(self, mapping: Mapping[Letter, Index]) -> Factors:
        pairs = tuple(mapping.items())
        return tuple((_reindexed(base, pairs), power) for base, power in self.factors)

    def apart(self, mark: str = "%") -> Monomial:
        """The same monomial with letters that no canonical monomial binds."""
        mapping = {letter: Letter(mark + letter.name, letter.size) for letter in self.bound}
        return Monomial(tuple(mapping.values()), self.reindexed(mapping)) if mapping else self


Term: TypeAlias = tuple[Monomial, sympy.Expr]


@lru_cache(maxsize=16384)
def _reindexed(base: Node, pairs: tuple[tuple[Letter, Index], ...]) -> Node:
    return t.reindex(base, dict(pairs))


def letters_in(factors: Factors) -> set[Letter]:
    return {letter for base, _ in factors for letter in base_letters(base)}


def sides(base: Node) -> tuple[Node, ...]:
    """The two vectors of an inner product, or else the base itself."""
    return (base.left, base.right) if isinstance(base, t.Dot) else (base,)


def is_opaque(base: Node) -> bool:
    """Whether it is a call, a norm or a divisor, kept whole."""
    return not isinstance(base, Ref | t.Dot | Guard)


def hides(base: Node, name: str) -> bool:
    """Whether the name is inside an opaque base, where the calculus cannot reach it."""
    return is_opaque(base) and name in base_names(base)


@lru_cache(maxsize=16384)
def has_offset(base: Node) -> bool:
    return any(isinstance(part, t.Offset | t.Fixed) for part in t.walk(base))


def canonical(scope: Scope, monomial: Monomial, settle: Settle, given: Where = ()) -> Term:
    """The monomial as another times a coefficient, which may be 0, where the `given` hold."""
    factors = tuple(factor for factor in _paired(scope, monomial.factors) if factor[1])
    monomial, coefficient = _contracted(Monomial(monomial.bound, factors), scope), sympy.S.One
    if given or any(isinstance(b, t.Comparison) or has_offset(b) for b, _ in monomial.factors):
        monomial, coefficient = _conditioned(scope, monomial, given)
    factors = _gathered(scope, monomial.factors, settle)
    used = letters_in(factors)
    for letter in monomial.bound:
        if letter not in used:
            coefficient *= sympy.Symbol(letter.size)
    bound = tuple(sorted((i for i in monomial.bound if i in used), key=lambda i: i.size))
    if not bound:
        return Monomial((), factors), coefficient
    limits.require(len(bound), limits.SUMS, "nested sums, once multiplied out")
    names = tuple(Letter(f"#{number}", letter.size) for number, letter in enumerate(bound))
    orders = itertools.permutations(bound) if len(bound) <= _MOST_PERMUTED else [bound]
    renamed = (
        Monomial((), factors).reindexed(dict(zip(order, names, strict=True)))
        for order in orders
        if all(old.size == new.size for old, new in zip(order, names, strict=True))
    )
    candidates = (_gathered(scope, factors, settle) for factors in renamed)
    best = min(candidates, key=lambda found: [(base_key(base), power) for base, power in found])
    return Monomial(names, best), coefficient


def _paired(scope: Scope, factors: Factors) -> Iterator[tuple[Node, int]]:
    """Two vectors make an inner product, and that of two hidden points is an entry of a matrix."""
    vectors = [
        a for a, p in factors if isinstance(a, Ref) and scope[a.name].is_vector for _ in range(p)
    ]
    if len(vectors) == 2:
        factors = (*(f for f in factors if f[0] not in vectors), (t.Dot(*vectors), 1))
    for base, power in factors:
        match base:
            case t.Dot(Ref(name, first), Ref(other, second)) if name == other and scope[name].gram:
                yield Ref(scope[name].gram, (*first, second[-1])), power
                pairs = zip(first[:-1], second[:-1], strict=True)
                yield from ((t.Delta(*pair), power) for pair in pairs)
            case _:
                yield base, power


def _contracted(monomial: Monomial, scope: Scope) -> Monomial:
    """Σ_k δ(k + c, a) f(k) = f(a − c), where a − c lies in the set of k."""
    for base, _ in monomial.factors:
        if not isinstance(base, t.Delta):
            continue
        for own, other in ((base.left, base.right), (base.right, base.left)):
            letter, by = (own.base, own.by) if isinstance(own, t.Offset) else (own, 0)
            if letter in monomial.bound and letter not in base_letters(other):
                assert isinstance(letter, Letter)
                bound = tuple(kept for kept in monomial.bound if kept != letter)
                factors = _moved(monomial, letter, t.offset(other, -by), scope)
                return _contracted(Monomial(bound, factors), scope)
    return monomial


def _moved(monomial: Monomial, letter: Letter, index: Index, scope: Scope) -> Factors:
    """With the index for the letter, and the conditions that keep it in the letter's set."""
    own = scope[index.name] if isinstance(index, Ref) else index
    inside = not isinstance(own, t.Offset | t.Fixed) and own.size == letter.size
    where = () if inside else comparisons.within(index, letter.size)
    return (*monomial.reindexed({letter: index}), *((comparison, 1) for comparison in where))


def _conditioned(scope: Scope, monomial: Monomial, given: Where) -> Term:
    found = comparisons.simplified(monomial.guards(), scope, given)
    if found is None:
        return Monomial((), ()), sympy.S.Zero
    where = (*given, *comparisons.as_where(found.guards))
    factors, coefficient = [], sympy.S.One
    for base, power in monomial.factors:
        if base in found.signs:
            coefficient *= found.signs[base] ** (power % 2)  # type: ignore[index]
        elif where and is_opaque(base):
            factors.append((comparisons.unguarded(base, where, scope), power))
        elif not isinstance(base, Guard):
            factors.append((base, power))
    monomial = Monomial(monomial.bound, (*factors, *((guard, 1) for guard in found.guards)))
    if (contracted := _contracted(monomial, scope)) is not monomial:
        further: Term | None = contracted, sympy.S.One
    else:
        further = next(filter(None, (_moved_sum(scope, monomial, i) for i in monomial.bound)), None)
    if further is None:
        return monomial, coefficient
    monomial, more = _conditioned(scope, further[0], given)
    return monomial, coefficient * further[1] * more


def _moved_sum(scope: Scope, monomial: Monomial, letter: Letter) -> Term | None:
    """A sum of conditions alone is counted. Another is shifted, to leave its first entry plain."""
    holding = tuple(factor for factor in monomial.factors if letter in base_letters(factor[0]))
    guards = Monomial((), holding).guards()
    if (
        guards
        and len(guards) == len(holding)
        and (count := comparisons.count(letter, guards, scope))
    ):
        bound = tuple(kept for kept in monomial.bound if kept != letter)
        total = sympy.Add(
            *((sympy.Symbol(size) if size else 1) * times for size, times in count.items())
        )
        return Monomial(bound, monomial.but(holding)), total
    reads = sorted(
        (_ANCHORS.get(scope[part.name].role, 2), part.name, place, getattr(index, "by", 0))
        for base, _ in holding
        for part in t.walk(base)
        if isinstance(part, Ref)
        for place, index in enumerate(part.indices)
        if letter in (index, getattr(index, "base", None))
    )
    for *_, by in reads:
        if not by:
            break
        inside = comparisons.within(t.offset(letter, by), letter.size)
        if comparisons.implies(monomial.guards(), inside, scope):
            factors = _moved(monomial, letter, t.offset(letter, -by), scope)
            return Monomial(monomial.bound, factors), sympy.S.One
    return None


def _gathered(scope: Scope, factors: Factors, settle: Settle) -> Factors:
    powers: dict[Node, int] = {}
    for base, power in factors:
        if isinstance(base, Ref):
            if scope[base.name].kind == "psd":
                pair = sorted(base.indices[-2:], key=base_key)
                base = Ref(base.name, (*base.indices[:-2], *pair))
        elif isinstance(base, t.Dot):
            base = t.Dot(*sorted(sides(base), key=base_key))
        elif isinstance(base, Guard):
            if isinstance(base, t.Delta) and base.left == base.right:
                continue
            base = comparisons.oriented(base, scope)
        else:
            base = settle(base, scope)
        powers[base] = powers.get(base, 0) + power
    for base, power in powers.items():
        if isinstance(base, Guard):
            powers[base] = 1
        elif isinstance(base, Ref) and scope[base.name].kind == "sign":
            powers[base] = power % 2
    return tuple(sorted((f for f in powers.items() if f[1]), key=lambda f: base_key(f[0])))
