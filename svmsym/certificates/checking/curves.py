"""A lower bound on c·g(v) − Σ u·v, where g is an atom, negated if it is concave, and c ≥ 0.

For an atom of one argument it comes from three values and convexity, so the atom's formulas only
say where to look. For one of several arguments it is minus the atom's conjugate.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cache

from flint import arb

from svmsym.atoms import Atom
from svmsym.certificates.checking.spaces import ONE, ZERO, Real
from svmsym.certificates.checking.terms import CONSTANT, Expander, Terms, Undefined, constant, tidy
from svmsym.numeric.data import Data
from svmsym.problem import formulas
from svmsym.problem import tree as t

_SPREAD = 2.0**-32  # of the three points; the bound loses about its square


@cache
def _formulas(atom: Atom, count: int) -> formulas.Least:
    slopes = [t.Ref(str(k)) for k in range(1, count + 1)]
    return formulas.least(t.Call(atom, tuple(slopes)), t.Ref("0"), slopes)


def _reader(entries: Sequence[Terms]) -> Expander:
    """`entries` are c and then each u."""
    named = {str(k): [terms] for k, terms in enumerate(entries)}
    return Expander({}, Data({}, {}), {}, named, math.inf)


def _value(node: t.Node, numbers: Sequence[Real]) -> Real:
    return constant(_reader([{CONSTANT: number} for number in numbers]).of(node, {}))


@cache
def domain(atom: Atom, count: int, weightless: bool) -> list[tuple[Terms | t.Node, bool]]:
    """What is at most 0, or is 0 where marked True, wherever the least value is finite.

    The linear ones are `Terms`, in which c is the variable 0 and each u is one from 1.
    """
    if weightless:
        signed = (atom.argument(k).domain.sign > 0 for k in range(count))
        return [({(k, None): ONE}, not sign) for k, sign in enumerate(signed, 1)]
    reader, found = _reader([{(k, None): ONE} for k in range(count + 1)]), []
    for left, relation, right, *_ in _formulas(atom, count).domain:
        excess = t.subtract(right, left) if relation == ">=" else t.subtract(left, right)
        is_linear = not any(isinstance(part, t.Call | t.Div) for part in t.walk(excess))
        found.append((tidy(reader.of(excess, {})) if is_linear else excess, relation == "=="))
    return found


def excess(condition: Terms | t.Node, numbers: Sequence[Real]) -> Real:
    if isinstance(condition, t.Node):
        return _value(condition, numbers)
    return sum((c * (ONE if k is None else numbers[k]) for (k, _), c in condition.items()), ZERO)


def least(atom: Atom, weight: Real, slopes: Sequence[Real], met: Sequence[bool]) -> Real | None:
    """None where no bound is proved. `met` marks the domain's equalities that are known to hold."""
    numbers, known = (weight, *slopes), iter(met)
    try:
        if weight > 0 and len(slopes) == len(atom.maximiser) == 1:
            return _from_three_values(atom, weight, slopes[0])
        for condition, is_equality in domain(atom, len(slopes), bool(weight == 0)):
            value = excess(condition, numbers)
            if not (next(known) or value == 0 if is_equality else value <= 0):
                return None
        if weight > 0:
            return _value(_formulas(atom, len(slopes)).value, numbers)
    except Undefined:
        return None
    return ZERO if weight == 0 else None


def _from_three_values(atom: Atom, weight: Real, slope: Real) -> Real | None:
    """If a convex h is lowest at the middle of three evenly spaced points, its least value lies
    between the outer two, and above the lines through the middle and each of them."""
    own = atom.argument(0).domain
    if slope == 0:
        reach = atom.range(own)
        floor = reach.low if atom.curvature > 0 else -reach.high
        if floor == 0:
            return ZERO
    middle = arb(_value(_formulas(atom, 1).minimisers[0], (weight, slope))).mid()
    step = ((abs(middle) + (not own.sign)) * _SPREAD).mid()
    assert atom.ball is not None
    left, centre, right = (
        atom.curvature * weight * atom.ball(v) - slope * v
        for v in (middle - step, middle, middle + step)
    )
    return 2 * centre - left.max(right) if left > centre < right else None
