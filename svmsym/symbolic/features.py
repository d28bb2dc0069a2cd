"""Feature maps and kernels, each from the other, exactly: k(x, z) = ⟨φ(x), φ(z)⟩."""

from __future__ import annotations

import math
import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import combinations_with_replacement
from numbers import Real
from typing import Any

import sympy
from sympy.polys.matrices import DomainMatrix

from svmsym.errors import DataError
from svmsym.ground.rationals import simple_fraction
from svmsym.symbolic.kernel_formula import (
    DISTANCE,
    DOT,
    ENTRY,
    NORM,
    Total,
    coordinate,
    coordinates_in,
)

MOST_FEATURES = 2000
_MOST_TERMS = 20_000  # of anything multiplied out


def rational(value: float | sympy.Expr) -> sympy.Expr:
    """A parameter in symbols stays as it is."""
    return value if isinstance(value, sympy.Expr) else sympy.Rational(simple_fraction(value))


def could_be(value: Any, properties: Sequence[str]) -> bool:
    """Whether it is a scalar expression that SymPy allows to be, say, "positive"."""
    scalar = isinstance(value, sympy.Expr) and not getattr(value, "is_Matrix", False)
    return scalar and all(getattr(value, f"is_{name}") is not False for name in properties)


def affine(gamma: float, coef0: float) -> sympy.Expr:
    return rational(gamma) * DOT + rational(coef0)


def gaussian(gamma: float) -> sympy.Expr:
    return sympy.exp(-rational(gamma) * DISTANCE**2)


def sigmoid(gamma: float, coef0: float) -> sympy.Expr:
    return sympy.tanh(affine(gamma, coef0))


def as_text(feature: Any) -> str:
    if isinstance(feature, bool) or not isinstance(feature, str | Real | sympy.Expr):
        raise DataError(
            f"FeatureMap: each feature must be text or a SymPy expression, not {feature!r}"
        )
    if not isinstance(feature, sympy.Expr):
        return str(feature)
    floats = (number for number in feature.atoms(sympy.Float) if math.isfinite(number))
    exact = feature.xreplace({number: rational(float(number)) for number in floats})
    return str(sympy.sstr(exact)).replace("**", "^")


def are_monomials(features: Sequence[sympy.Expr]) -> bool:
    factors = (factor for feature in features for factor in sympy.Mul.make_args(feature))
    powers = (factor.as_base_exp() for factor in factors)
    return all(base.is_Atom and exponent.is_Rational for base, exponent in powers)


def kernel_of(features: Sequence[sympy.Expr]) -> sympy.Expr:
    """Σ φ(x)·φ(z)."""
    return sympy.Add(*(feature * _at_z(feature) for feature in features))


def binomial_series(degree: int, gamma: Any, coef0: Any) -> list[sympy.Expr]:
    """The coefficient of each power of ⟨x, z⟩ in (gamma·⟨x, z⟩ + coef0)^degree."""
    if coef0 < 0:
        raise DataError("Polynomial: there is no real feature map where coef0 is negative")
    terms = (math.comb(degree, k) * gamma**k * coef0 ** (degree - k) for k in range(degree + 1))
    return [sympy.Rational(term) for term in terms]


def series_of(kernel: sympy.Expr) -> list[sympy.Expr] | None:
    """The same for any polynomial in ⟨x, z⟩, if none of the coefficients is negative."""
    polynomial = kernel.as_poly(DOT) if kernel.free_symbols == {DOT} else None
    series = [] if polynomial is None else polynomial.all_coeffs()[::-1]
    return series if any(series) and all(c.is_nonnegative for c in series) else None


def series_features(series: Sequence[sympy.Expr], width: int) -> list[sympy.Expr]:
    """The multinomial theorem's terms of Σ series[k]·⟨x, z⟩^k, each split in two.

    The roots are left as they are, since SymPy would factorise each number under one.
    """
    degrees = [k for k, coefficient in enumerate(series) if coefficient]
    if sum(math.comb(width + k - 1, k) for k in degrees) > MOST_FEATURES:
        raise DataError(
            f"Polynomial: degree {degrees[-1]} in {width} dimensions has more features than the "
            f"limit of {MOST_FEATURES}; use the kernel itself"
        )
    features = []
    for k in degrees:
        for powers in map(Counter, combinations_with_replacement(range(1, width + 1), k)):
            ways = math.factorial(k) // math.prod(map(math.factorial, powers.values()))
            monomial = (coordinate("x", place) ** power for place, power in powers.items())
            root = sympy.sqrt(ways * series[k], evaluate=False)
            features.append(sympy.Mul(root, *monomial, evaluate=False))
    return features


def polynomial_features(degree: int, gamma: float, coef0: float, width: int) -> list[sympy.Expr]:
    series = binomial_series(degree, rational(gamma), rational(coef0))
    return [feature.doit() for feature in series_features(series, width)]


def is_map_of(features: Sequence[sympy.Expr], kernel: sympy.Expr, width: int) -> bool:
    """True where algebra shows the identity, and False where it, or some point, refutes it."""
    difference = in_coordinates(kernel_of(features) - kernel, width)
    if _terms(difference) <= _MOST_TERMS and sympy.expand(difference) == 0:
        return True
    draw, symbols = random.Random(0), sorted(difference.free_symbols, key=str)
    for low in (1, -99, -99):
        point = {symbol: sympy.Rational(draw.randint(low, 99), 53) for symbol in symbols}
        value = difference.xreplace(point)
        if value.is_finite and value.is_zero is False:
            return False
    if _terms(difference) <= 200 and sympy.simplify(difference) == 0:
        return True
    raise DataError("the map and the kernel agree at the points tried, but no proof was found")


def span_the_same(features: Sequence[sympy.Expr], kernel: sympy.Expr, width: int) -> bool:
    """Whether the features span the same polynomials as the functions k(·, z) do."""
    own = [_coefficients(in_coordinates(feature, width)).get(1, {}) for feature in features]
    other = list(_coefficients(in_coordinates(kernel, width)).values())
    return _rank(own) == _rank(other) == _rank(own + other)


def is_positive_semidefinite(kernel: sympy.Expr) -> bool:
    """Whether the closure rules show it. Kernels survive sums, products and exp (Schur)."""
    if kernel.is_number:
        return bool(kernel.is_nonnegative)
    if kernel.is_Add or kernel.is_Mul:
        return all(map(is_positive_semidefinite, kernel.args))
    if kernel.is_Pow:
        whole = kernel.exp.is_Integer and kernel.exp > 0
        return bool(whole) and is_positive_semidefinite(kernel.base)
    if isinstance(kernel, sympy.exp):
        return all(map(_exponentiates_to_a_kernel, sympy.Add.make_args(kernel.args[0])))
    return bool(kernel == DOT)


def _exponentiates_to_a_kernel(term: sympy.Expr) -> bool:
    """exp(−c‖x − z‖^p) is a kernel for 0 < p ≤ 2 (Schoenberg)."""
    factor, rest = term.as_independent(DISTANCE, as_Add=False)
    base, power = rest.as_base_exp()
    if base == DISTANCE and power.is_Rational and factor.is_number:
        return bool(factor.is_negative and 0 < power <= 2)
    return term.is_Rational or is_positive_semidefinite(term)


def in_coordinates(expression: sympy.Expr, width: int) -> sympy.Expr:
    """With inner products, norms and sums written out in `width` dimensions."""
    pairs = [(coordinate("x", k), coordinate("z", k)) for k in range(1, width + 1)]

    def total(term: sympy.Expr) -> sympy.Expr:
        return sympy.Add(*(term.xreplace({ENTRY["x"]: x, ENTRY["z"]: z}) for x, z in pairs))

    x, z = ENTRY["x"], ENTRY["z"]
    squares = {DISTANCE: (x - z) ** 2, NORM["x"]: x**2, NORM["z"]: z**2}
    opened = {name: sympy.sqrt(Total(term)) for name, term in squares.items()} | {DOT: Total(x * z)}
    expression = expression.xreplace(
        {name: opened[name] for name in expression.atoms() & set(opened)}
    )
    return expression.replace(
        lambda part: isinstance(part, Total), lambda part: total(part.args[0])
    )


def _at_z(feature: sympy.Expr) -> sympy.Expr:
    renamed = {symbol: coordinate("z", k) for symbol, (_, k) in coordinates_in(feature).items()}
    return feature.xreplace(renamed | {NORM["x"]: NORM["z"], ENTRY["x"]: ENTRY["z"]})


def _terms(expression: sympy.Expr) -> int:
    """A bound on the number of terms that multiplying out would make, capped past the limit."""
    counts = [_terms(argument) for argument in expression.args]
    if expression.is_Mul:
        count = math.prod(counts)
    elif expression.is_Pow and expression.exp.is_Rational:
        count = math.comb(counts[0] + math.ceil(abs(expression.exp)) - 1, counts[0] - 1)
    else:
        count = sum(counts) if expression.is_Add else max(counts, default=1)
    return min(count, _MOST_TERMS + 1)


def _coefficients(expression: sympy.Expr) -> dict[Any, dict[Any, Any]]:
    """For each monomial in z, the coefficient of each monomial in x beside it."""
    if _terms(expression) > _MOST_TERMS:
        raise DataError(f"multiplied out, this would pass the limit of {_MOST_TERMS} terms")
    table: dict[Any, dict[Any, Any]] = defaultdict(lambda: defaultdict(lambda: sympy.S.Zero))
    for term in sympy.Add.make_args(sympy.expand(expression)):
        parts = {"x": sympy.S.One, "z": sympy.S.One, "": sympy.S.One}
        for factor in sympy.Mul.make_args(term):
            base, power = factor.as_base_exp()
            if not factor.is_number and not (base.is_Symbol and power.is_Integer and power > 0):
                raise DataError(
                    f"spans can be compared only for polynomials, and {factor} is not one"
                )
            parts["" if factor.is_number else base.name[0]] *= factor
        table[parts["z"]][parts["x"]] += parts[""]
    return table


def _rank(rows: list[dict[Any, Any]]) -> int:
    """Each row is first divided by one of its entries, which clears the usual square roots."""
    places: dict[Any, int] = {}
    matrix: dict[int, dict[int, Any]] = {}
    for row in rows:
        if entries := {places.setdefault(m, len(places)): c for m, c in row.items() if c != 0}:
            first = next(iter(entries.values()))
            matrix[len(matrix)] = {place: value / first for place, value in entries.items()}
    if not matrix:
        return 0
    exact = DomainMatrix.from_dict_sympy(len(matrix), len(places), matrix, extension=True)
    return int(exact.to_field().rank())
