"""What follows where stationarity in an offset fixes a sum of multipliers, as in Σα_i = 1.

With a box on each multiplier, such a sum limits the parameters and counts the support vectors.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import sympy

from svmsym.problem import tree as t
from svmsym.problem.primal import Declaration
from svmsym.problem.ranges import range_of
from svmsym.problem.records import Record
from svmsym.symbolic.algebra import Poly, Scope
from svmsym.symbolic.bounds import strict_sign
from svmsym.symbolic.canonical import expand, is_positive, reciprocal
from svmsym.symbolic.consequences import Analysis, Claim, is_known, minimisers
from svmsym.symbolic.corollaries import exclusions
from svmsym.symbolic.factoring import tidy
from svmsym.symbolic.offsets import Bound, Recovery, offsets
from svmsym.symbolic.reading import degree
from svmsym.symbolic.rewriting import replaced, substituted

SMALLER = "%smaller"  # the size of the smaller class
_SIGNS = (t.ONE, t.Neg(t.ONE))
_STRICT = {"<=": "<", ">=": ">"}


class Total(NamedTuple):
    """Σ_i Σ_families weight_i·α_i `relation` amount. It is an equality wherever `tight` holds."""

    offset: str
    families: tuple[Analysis, ...]
    weights: tuple[Poly, ...]
    relation: str
    amount: Poly
    tight: tuple[Claim, ...] = ()

    @property
    def letter(self) -> t.Letter:
        return self.families[0].letters[0]

    @property
    def is_plain(self) -> bool:
        return all(tidy(weight) == t.ONE for weight in self.weights)

    @property
    def claim(self) -> Claim:
        scope, pairs = self.amount.scope, zip(self.families, self.weights, strict=True)
        terms = sum((w * Poly.of(scope, a.multiplier) for a, w in pairs), Poly(scope))
        return Claim(tidy(terms.summed([self.letter])), self.relation, tidy(self.amount))


class Limit(NamedTuple):
    """The problem has an optimum only if all the claims hold. `balance` is Σα_i y_i = 0."""

    total: Total
    balance: Total | None
    claims: tuple[Claim, ...]


class Shares(NamedTuple):
    """Of all the indices, at most `share` meet one of `beyond`, where `few` holds.

    At least that share meet one of `active`, where `many` holds, unless that is None.
    """

    total: Total
    share: t.Node
    beyond: tuple[Claim, ...]
    few: tuple[Claim, ...]
    active: tuple[Claim, ...]
    many: tuple[Claim, ...] | None


def totals(record: Record, analyses: Sequence[Analysis]) -> list[Total]:
    signed = {a.multiplier.name: a for a in analyses if not (a.equality or a.where)}
    linear = (s for s in record.kkt.stationarity if s.variable in offsets(record))
    found = (_total(s.variable, expand(s.derivative, record.scope), signed) for s in linear)
    return [total for total in found if total]


def _total(offset: str, derivative: Poly, signed: Mapping[str, Analysis]) -> Total | None:
    """The derivative is 0. Beside the sum it may hold one scalar, such as the price of ρ ≥ 0."""
    names, scope = derivative.multipliers(), derivative.scope
    if not set(names) <= signed.keys() or not is_known(derivative.without(names)):
        return None
    if any(sum(degree(monomial, name) for name in names) > 1 for monomial, _ in derivative):
        return None
    families = tuple(a for name, a in signed.items() if name in names and a.letters)
    scalars = [signed[name] for name in names if not signed[name].letters]
    if len(scalars) > 1 or [len(own) for own in {a.letters for a in families}] != [1]:
        return None
    weights = [derivative.derivative(a.multiplier) for a in families]
    if not all(map(is_known, weights)):
        return None
    constant = strict_sign(weights[0]) and not weights[0].free_letters()
    unit = reciprocal(weights[0]) if constant else Poly.constant(scope, 1)
    sum_ = (offset, families, tuple(weight * unit for weight in weights))
    amount = -derivative.without(names) * unit
    if not scalars:
        return Total(*sum_, "==", amount)
    [scalar] = scalars
    if not (side := strict_sign(derivative.derivative(scalar.multiplier) * unit)):
        return None
    return Total(*sum_, "<=" if side > 0 else ">=", amount, (Claim(scalar.gap, ">", t.ZERO),))


def _label(total: Total) -> t.Ref | None:
    refs = (ref for weight in total.weights for monomial, _ in weight for ref in monomial.refs())
    return next((ref for ref in refs if total.amount.scope[ref.name].kind == "sign"), None)


def _balance(total: Total, others: Sequence[Total]) -> Total | None:
    """Σα_i y_i = 0 for a total of the α_i alone, so that each class bears half of it."""
    for other in others if total.is_plain and len(total.families) == 1 else ():
        label = _label(other)
        even = label and other.families == total.families and other.relation == "=="
        if label and even and not other.amount:
            factor = other.weights[0] * Poly.of(other.amount.scope, label)
            if strict_sign(factor) and not factor.free_letters():
                return other._replace(weights=(Poly.of(other.amount.scope, label),))
    return None


def with_smaller_class(scope: Scope) -> Scope:
    return {**scope, SMALLER: Declaration(SMALLER, "size")}


def limits(found: Sequence[Total]) -> Iterator[Limit]:
    """The boxes must leave room for the total. Otherwise the offset can move without end."""
    for total in (own for own in found if own.is_plain and own.relation != "<="):
        bounds = [a.bound for a in total.families if a.bound]
        if len(bounds) < len(total.families):
            continue
        scope, balance = with_smaller_class(total.amount.scope), _balance(total, found)
        each, amount = expand(t.add(bounds), scope), expand(tidy(total.amount), scope)
        rooms = [each.summed([total.letter])]
        if balance and (label := _label(balance)):
            classes = (t.Comparison(label, "==", t.Number(t.ONE.value * s)) for s in (1, -1))
            rooms = [each.when((own,)).summed([total.letter]).scaled(2) for own in classes]
            if not each.free_letters():
                rooms = [each.scaled(2 * sympy.Symbol(SMALLER))]
        claims = tuple(_enough(room, amount) for room in rooms if not _suffices(room, amount))
        if claims:
            yield Limit(total, balance, claims)


def _suffices(room: Poly, amount: Poly) -> bool:
    spare = room - amount
    return range_of(tidy(spare), room.scope).low >= 0 or is_positive(spare)


def _enough(room: Poly, amount: Poly) -> Claim:
    """room ≥ amount, solved for a parameter where their ratio is a multiple of it or of 1/it."""
    scope = room.scope
    if is_positive(room) and is_positive(amount) and len(room) == len(amount) == 1:
        [(_, coefficient)] = ratio = room * reciprocal(amount)
        for symbol in sorted(coefficient.free_symbols, key=str):
            own, power = Poly.constant(scope, symbol), coefficient.as_powers_dict()[symbol]
            if scope[symbol.name].role == "param" and is_positive(own) and power in (1, -1):
                rest = ratio.scaled(symbol**-power)
                relation, limit = (">=", reciprocal(rest)) if power == 1 else ("<=", rest)
                return Claim(t.Ref(symbol.name), relation, tidy(limit))
    return Claim(tidy(room), ">=", tidy(amount))


def shares(found: Sequence[Total], scope: Scope) -> Iterator[Shares]:
    """With 0 ≤ α_i ≤ U, a total c takes at least c/U entries, and fills at most c/U."""
    for total in (own for own in found if own.is_plain and is_positive(own.amount)):
        families = total.families
        bound, *others = {a.bound for a in families}
        if others or bound is None or t.free_letters(bound) or families[0].bound_may_be_zero:
            continue
        room = expand(bound, scope).summed([total.letter])
        full = (a.cases[-1].conclusions[0] for a in families)
        beyond = tuple(Claim(own.left, _STRICT[own.relation], own.right) for own in full)
        few = total.tight if total.relation == ">=" else ()
        many: tuple[Claim, ...] | None = total.tight if total.relation == "<=" else ()
        if len(families) > 1:  # then no index may count twice
            apart = list(exclusions(families, scope)) if len(families) == 2 else []
            many = tuple(dict.fromkeys((*(many or ()), *apart[0].provided))) if apart else None
        active = tuple(Claim(a.multiplier, ">", t.ZERO) for a in families)
        yield Shares(total, tidy(total.amount * reciprocal(room)), beyond, few, active, many)


def forcing(found: Sequence[Total], recoveries: Sequence[Recovery]) -> list[Total]:
    """Totals that leave no optimum without indices for the recoveries, or none if not proved."""
    premises = {p for recovery in recoveries for p in recovery.premises}
    positive = {p.left.name for p in premises if p.relation == ">" and isinstance(p.left, t.Ref)}
    labelled = any(p.relation == "==" for p in premises)
    if any(p.relation == "<" for p in premises):
        return []
    for total in found:
        names = {a.multiplier.name for a in total.families}
        if not (total.is_plain and total.relation != "<=" and is_positive(total.amount)):
            continue
        single = all(len(recovery.letters) == 1 for recovery in recoveries)
        if single and names <= positive and len({r.formulas[0].name for r in recoveries}) == 1:
            return [total]
        if labelled and names == positive and (balance := _balance(total, found)):
            label = _label(balance)
            assert label is not None
            if all(t.names_in(p.left) <= {*names, label.name} for p in premises):
                return [total, balance]
    return []


def contradictory(record: Record, recoveries: Sequence[Recovery]) -> bool:
    """Whether, with no multiplier positive, each class's bound on the offset rules out the other's.

    In the hard margin θ would be 0, and then θ₀ ≥ 1 and θ₀ ≤ −1.
    """
    scope, bounds = record.scope, [b for recovery in recoveries for b in recovery.bounds]
    if len({formula.name for recovery in recoveries for formula in recovery.formulas}) != 1:
        return False
    if any(b.premises[0].right != t.ZERO or len(b.premises) != 2 for b in bounds):
        return False
    zero = {name for b in bounds for name in t.names_in(b.premises[0].left)}
    formulas = [formula for step in record.steps for formula in minimisers(step, scope)]

    def at_zero(bound: Bound, mark: str) -> Poly:
        value, label = bound.value, bound.premises[1]
        for formula in formulas:
            value = substituted(value, formula)
        assert isinstance(label.left, t.Ref)
        value = replaced(value, {label.left: label.right})
        apart = {i: t.Letter(mark + i.name, i.size) for i in t.free_letters(value)}
        poly = expand(t.reindex(value, apart), scope)
        linear = all(degree(m, name) <= 1 for m, _ in poly for name in zero)
        return poly.without(zero) if linear else poly

    sides = ([b for b in bounds if b.relation == relation] for relation in (">=", "<="))
    excesses = (at_zero(low, "?") - at_zero(high, "&") for low, high in itertools.product(*sides))
    return any(is_known(excess) and is_positive(excess) for excess in excesses)


def always_bounded(total: Total, bounds: Sequence[Bound], relation: str) -> bool:
    """Whether, with every multiplier at an end and both labels present, one bound is of this kind.

    Otherwise each multiplier would be at its other end, and the total is tested there.
    """
    scope, label = total.amount.scope, _label(total)
    if total.relation != "==" or any(
        a.bound is None or a.bound_may_be_zero for a in total.families
    ):
        return False
    terms = [-total.amount]
    for sign in _SIGNS if label else _SIGNS[:1]:
        fixed = {label: sign} if label else {}
        case, value = tuple(Claim(y, "==", sign) for y in fixed), Poly(scope)
        for family, weight in zip(total.families, total.weights, strict=True):
            ends = [
                b.premises[0].right
                for b in bounds
                if (b.premises[0].left, b.premises[1:]) == (family.multiplier, case)
                if b.relation != relation
            ]
            if len(ends) != 1:
                return False
            value += expand(t.Mul((replaced(tidy(weight), fixed), ends[0])), scope)
        terms.append(value)
    signs = {strict_sign(term) for term in terms if term}
    return signs in ({1}, {-1})
