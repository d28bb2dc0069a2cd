"""The canonical form: a sum of monomials, which decides equality and carries the calculus.

A monomial's bases are entries, deltas, conditions and inner products, or else calls, norms and
divisors, which are kept whole with canonical arguments. Its coefficient is a SymPy expression in
the sizes and the unindexed scalar parameters. Vectors have no coordinates: a vector's monomial
holds one vector, and Dot joins two of them.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property, lru_cache, reduce

import sympy

from svmsym.problem import limits
from svmsym.problem import tree as t
from svmsym.problem.primal import refusal
from svmsym.problem.ranges import range_of
from svmsym.problem.tree import Index, Letter, Node, Ref, Where
from svmsym.symbolic import calls, monomials
from svmsym.symbolic.arguments import marked, settled
from svmsym.symbolic.comparisons import Scope as Scope
from svmsym.symbolic.comparisons import as_where, base_names, narrowed, simplified
from svmsym.symbolic.factoring import all_minus, common_coefficient, draft
from svmsym.symbolic.monomials import Factors as Factors
from svmsym.symbolic.monomials import Monomial as Monomial
from svmsym.symbolic.monomials import Term as Term
from svmsym.symbolic.monomials import hides as hides
from svmsym.symbolic.monomials import is_opaque
from svmsym.symbolic.monomials import letters_in as letters_in
from svmsym.symbolic.monomials import sides as sides
from svmsym.symbolic.naming import sealed


class Poly:
    """An expression in canonical form. Treat it as immutable."""

    drafted: Node | None = None

    def __init__(
        self, scope: Scope, terms: Iterable[Term] = (), *, canonical: bool = False
    ) -> None:
        self.scope = scope
        gathered: dict[Monomial, sympy.Expr] = {}
        for monomial, value in terms if canonical else _canonical(scope, terms):
            gathered[monomial] = gathered[monomial] + value if monomial in gathered else value
        reduced = ((monomial, _simplified(value)) for monomial, value in gathered.items())
        self.terms = {monomial: value for monomial, value in reduced if value != 0}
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

    def when(self, where: Where) -> Poly:
        """Itself where the conditions hold, and 0 elsewhere."""
        return self * Poly.product(self.scope, _conditions(where, self.scope)) if where else self

    def assuming(self, where: Where) -> Poly:
        """Something equal where the conditions hold, without those that they imply."""
        if not where:
            return self
        return Poly(self.scope, _canonical(self.scope, self, where), canonical=True)

    def select(self, keep: Callable[[Monomial], object]) -> Poly:
        return self._part(term for term in self if keep(term[0]))

    def _part(self, terms: Iterable[Term]) -> Poly:
        part = Poly.__new__(Poly)
        part.scope, part.terms = self.scope, dict(terms)
        return part

    @cached_property
    def _places(self) -> dict[str, list[int]]:
        """Which terms hold each name."""
        places: dict[str, list[int]] = {}
        for place, monomial in enumerate(self.terms):
            for name in monomial.names():
                places.setdefault(name, []).append(place)
        return places

    @cached_property
    def _parts(self) -> dict[frozenset[str], Poly]:
        return {}

    def _holders(self, names: Iterable[str]) -> set[int]:
        return {place for name in names for place in self._places.get(name, ())}

    def holding(self, names: Iterable[str]) -> Poly:
        if (wanted := frozenset(names)) not in self._parts:
            terms = list(self)
            self._parts[wanted] = self._part(terms[n] for n in sorted(self._holders(wanted)))
        return self._parts[wanted]

    def without(self, names: Iterable[str]) -> Poly:
        """What is left when these names are zero."""
        unwanted = self._holders(names)
        return self._part(term for n, term in enumerate(self) if n not in unwanted)

    def names(self) -> set[str]:
        """The names in its bases, and not those in its coefficients."""
        return set(self._places)

    def multipliers(self) -> list[str]:
        return sorted(name for name in self.names() if self.scope[name].role == "multiplier")

    def free_letters(self) -> set[Letter]:
        return {i for bound, factors in self.terms for i in letters_in(factors) if i not in bound}

    def derivative(self, target: Ref) -> Poly:
        """∂/∂target, a gradient for a vector. The target's letters must not be free here."""
        terms = []
        for monomial, value in self.holding([target.name]):
            for position, (base, power) in enumerate(monomial.factors):
                if hides(base, target.name):
                    raise t.unknown(base)
                pair = sides(base)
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

        def at(entry: Ref) -> Poly:
            return value.reindexed(dict(zip(letters, entry.indices, strict=True)))

        def inside(node: Node) -> Node:
            if isinstance(node, Ref) and node.name == name:
                mapping = dict(zip(letters, node.indices, strict=True))
                return t.reindex(sealed(draft(value)), mapping)
            return t.map_operands(node, inside)

        def replaced(side: Node) -> Poly:
            if isinstance(side, Ref) and side.name == name:
                return at(side)
            return expand(inside(side), self.scope)

        terms = list(self.without([name]))
        for monomial, coefficient in self.holding([name]):
            opened = monomial.apart()
            kept = tuple(factor for factor in opened.factors if name not in base_names(factor[0]))
            product = Poly.product(self.scope, kept, coefficient)
            for base, power in opened.but(kept):
                factor = reduce(Poly.__mul__, map(replaced, sides(base)))
                for _ in range(abs(power)):
                    product *= factor if power > 0 else reciprocal(factor)
            terms += product.summed(opened.bound)
        return Poly(self.scope, terms, canonical=True)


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


def _canonical(scope: Scope, terms: Iterable[Term], given: Where = ()) -> Iterator[Term]:
    for written, coefficient in terms:
        monomial, factor = monomials.canonical(scope, written, _settled, given)
        coefficient = coefficient if factor is sympy.S.One else coefficient * factor
        if any(_opened(*factor) for factor in monomial.factors):
            longest = max((len(i.name) for i in letters_in(monomial.factors)), default=1)
            apart = monomial.apart("~" * longest)
            trees = {factor: _opened(*factor) for factor in apart.factors}
            kept = tuple(factor for factor, tree in trees.items() if not tree)
            parts = (_shielded(tree, scope) for tree in trees.values() if tree)
            product = reduce(Poly.__mul__, parts, Poly.product(scope, kept, coefficient))
            yield from product.summed(apart.bound)
        else:
            yield monomial, coefficient


def _opened(base: Node, power: int) -> Node | None:
    """The power, if it can be multiplied out: that of a former divisor, or the square of a root."""
    if power < 1 or not is_opaque(base):
        return None
    if not isinstance(base, t.Call | t.Reduction | t.Norm):
        return t.power(base, power)
    square = calls.square_of(base) if power > 1 else None
    return square and t.multiply([t.power(square, power // 2), *[base] * (power % 2)])


def _conditions(where: Where, scope: Scope) -> Factors:
    """Equal indices make a delta."""
    found = simplified(where, scope)
    return tuple((guard, 1) for guard in (found.guards if found else where))


def expand(node: Node, scope: Scope) -> Poly:
    """A function's call, a norm, or a divisor that is no monomial, stays whole, as one base."""
    match node:
        case t.Number(value):
            return Poly.constant(scope, sympy.Rational(value.numerator, value.denominator))
        case t.Ref(name, indices):
            declared = scope[name]
            given = declared.role in ("size", "param", "data")
            if given and not indices and declared.kind not in ("vector", "sign"):
                return Poly.constant(scope, sympy.Symbol(name))
            return Poly.of(scope, node)
        case t.Add(terms):
            return Poly(
                scope, (term for part in terms for term in expand(part, scope)), canonical=True
            )
        case t.Neg(operand):
            return -expand(operand, scope)
        case t.Mul() | t.Dot():
            return reduce(Poly.__mul__, (expand(operand, scope) for operand in t.operands(node)))
        case t.SquaredNorm(operand):
            vector = expand(operand, scope)
            return vector * vector
        case t.Div(above, below):
            return expand(above, scope) * _divisor(below, scope)
        case t.Power(base, exponent) | t.Call(t.Atom(exponent=int(exponent)), (base,)):
            factor = _divisor(base, scope) if exponent < 0 else expand(base, scope)
            return reduce(Poly.__mul__, [factor] * abs(exponent), Poly.constant(scope, 1))
        case t.Sum(letter, body):
            return expand(body, scope).summed([letter])
        case t.When(where, body):
            return expand(body, scope).when(where) if simplified(where, scope) else Poly(scope)
        case t.Call() | t.Reduction() | t.Norm():
            return _called(node, scope)
        case t.Delta() | t.Comparison():
            return Poly.of(scope, node)
    raise t.unknown(node)


def _divisor(node: Node, scope: Scope) -> Poly:
    poly = expand(node, scope)
    if not poly:
        raise refusal("division by zero", node.place)
    return reciprocal(poly)


def reciprocal(poly: Poly) -> Poly:
    """It keeps the conditions that all the terms share, and so is 0 where they fail."""
    if not poly:
        raise refusal("division by zero", None)
    (monomial, coefficient), *others = poly
    where = as_where(
        guard
        for guard in monomial.guards()
        if isinstance(guard, t.Comparison) and set(monomial.bound).isdisjoint(t.free_letters(guard))
        if all((guard, 1) in other.factors for other, _ in others)
    )
    if where:
        return reciprocal(poly.assuming(where)).when(where)
    if others or monomial.bound or monomial.guards():
        common = _positive_factor([poly]) * (-1 if all_minus(poly) else 1)
        base = sealed(draft(poly.scaled(1 / common)))
        return Poly.product(poly.scope, ((base, -1),), 1 / common)
    inverted = tuple((base, -power) for base, power in monomial.factors)
    return Poly.product(poly.scope, inverted, 1 / coefficient)


def _positive_factor(polys: list[Poly]) -> sympy.Expr:
    """What all the coefficients share, as far as it is known to be positive."""
    coefficients, scope = [value for poly in polys for _, value in poly], polys[0].scope
    number, rest = common_coefficient(coefficients or [sympy.S.One]).as_coeff_Mul()
    shared = (Poly.constant(scope, factor) for factor in sympy.Mul.make_args(rest))
    positive = (poly for poly in shared if range_of(draft(poly), scope).is_positive)
    return abs(number) * sympy.Mul(*(value for poly in positive for _, value in poly))


def _called(node: t.Call | t.Reduction | t.Norm, scope: Scope) -> Poly:
    base, common = _settled(node, scope), sympy.S.One
    if calls.is_homogeneous(base):
        common = _positive_factor([_shielded(operand, scope) for operand in t.operands(base)])
        if common != 1:
            inverse = draft(Poly.constant(scope, 1 / common))
            base = _settled(t.map_operands(base, lambda part: t.Mul((inverse, part))), scope)
    simpler = calls.simpler(base, scope)
    return (_shielded(simpler, scope) if simpler else Poly.of(scope, base)).scaled(common)


def _shielded(node: Node, scope: Scope) -> Poly:
    """`expand`, for a tree whose free letters may be those that products use for their own."""
    marks = marked(node)
    return expand(t.reindex(node, marks), scope).reindexed({new: i for i, new in marks.items()})


def _settled(base: Node, scope: Scope) -> Node:
    return settled(base, narrowed(scope, [base]), expand)
