"""The rules that give each function in a product a standard form. Each yields old − new = 0."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction

import sympy

from svmsym.codegen.lean.context import Context, Known, added, by, introduced, match
from svmsym.codegen.lean.polynomials import Monomial, Polynomial, as_term
from svmsym.codegen.lean.terms import (
    ONE,
    ZERO,
    Term,
    bind,
    call,
    number,
    opened,
    product,
)

_LARGEST_PRIME = 10_000  # a number's greater factors are left together


def rewritten(here: Context, factor: Term) -> Known | None:
    if ("factor", factor) not in here.memo:
        here.memo["factor", factor] = next(filter(None, _rewritings(here, factor)), None)
    return here.memo["factor", factor]


def _rewritings(here: Context, factor: Term) -> Iterator[Known | None]:
    if factor.op == "ref":
        yield from _of_a_name(here, factor)
    elif factor.op == "cast" and factor.args[0].op == "whole":
        value = int(factor.args[0].name)
        name = f"cast_number (𝕂 := 𝕂) {value}" if value >= 0 else "cast_minus_one (𝕂 := 𝕂)"
        yield Known("eq", factor - number(value), lambda: by(name))
    elif factor.op == "/":
        yield from _of_a_divisor(here, factor)
    elif factor.calls("greatest", "least"):
        entries, proof = _standard_list(here, factor.args[0])
        if entries != factor.args[0]:
            same = factor - factor.rebuilt([entries])
            yield Known("eq", same, lambda: by("same_list", factor.name, proof.proof()))
    elif factor.op == "call":
        standard = [as_term(here.normal(part)) for part in factor.args]
        yield from _RULES[factor.name](here, factor, *standard)
        yield _inside(here, factor, standard)


def _of_a_name(here: Context, entry: Term) -> Iterator[Known]:
    if entry.name in here.givens.matrices and entry.args[-1] < entry.args[-2]:
        turned = entry.rebuilt([*entry.args[:-2], *entry.args[:-3:-1]])
        symmetric = here.at(here.givens.matrices[entry.name][0], entry.args)
        yield Known("eq", entry - turned, lambda: by("of_eq", symmetric))
    for fact in (here.outer[0] if here.outer else here).equations:
        values = match(fact.term.args[0], entry, fact.letters, {})
        if values is not None and all(map(here.implies, fact.requires(values))):
            yield here.instance(fact, values)


def _inside(here: Context, factor: Term, args: Sequence[Term]) -> Known | None:
    """The same function of arguments that have the same normal forms."""
    if tuple(args) == factor.args:
        return None
    pairs = list(zip(factor.args, args, strict=True))
    name, function = "same_value" + "s" * (len(args) > 1), factor.name
    if factor.op == "/":
        name, function, pairs = "same_value", "(fun a₀ : 𝕂 => 1 / a₀)", pairs[1:]

    def proof() -> str:
        named = zip("ab" if len(pairs) == 1 else "acbd", itertools.chain(*pairs), strict=True)
        given = [f"({letter} := {term})" for letter, term in named]
        return by(name, "(𝕂 := 𝕂)", function, *given, *(here.identity(a - b) for a, b in pairs))

    return Known("eq", factor - factor.rebuilt(args), proof)


def _through(here: Context, factor: Term, *steps: Known | None) -> Known | None:
    """The factor's arguments are those of the first step's left side, in another form."""
    found = [step for step in steps if step]
    if len(found) < len(steps):
        return None
    start = _inside(here, factor, found[0].term.args[0].args)
    return added([start, *found] if start else found)


def _standard_list(here: Context, entries: Term) -> tuple[Term, Known]:
    if entries.op == "each":
        [letter] = here.fresh(entries.args[:1])
        body, inner = _standard_list(here.within([letter]), opened(entries, letter))
        found, start = bind("each", letter, body), ("same_each", introduced(letter))
    elif entries.op == "provided":
        condition = entries.args[0]
        body, inner = _standard_list(here.within((), [condition]), entries.args[1])
        found, start = (
            entries.rebuilt([condition, body]),
            ("same_provided", f"fun (_ : {condition}) =>"),
        )
    else:
        found, start = entries.rebuilt([as_term(here.normal(entries.args[0]))]), ("same_entry", "")
        difference = entries.args[0] - found.args[0]
        inner = Known("eq", difference, lambda: here.identity(difference))
    return found, Known("eq", entries, lambda: by(*start, inner.proof()))


def content(here: Context, *terms: Term, kind: str = "gt") -> tuple[dict[Term, int], list[Term]]:
    """The terms' greatest positive common factor, as powers, and what each is without it."""
    polynomials: list[Polynomial] = [here.normal(term) for term in terms]
    monomials = [monomial for own in polynomials for monomial in own]
    exponents = [_exponents(monomial) for monomial in monomials]
    powers = {base: min(own[base] for own in exponents) for own in exponents for base in own}
    powers = {b: k for b, k in sorted(powers.items()) if k and here.prove(kind, b)}
    shared = common(powers)
    rest: list[Polynomial] = [here.normal(term * common(powers, -1)) for term in terms]
    scale = sympy.gcd([sympy.Rational(c) for own in rest for c in own.values()] or [1])
    size = abs(Fraction(int(scale.p), int(scale.q)))
    for prime, power in sympy.factorrat(abs(scale), limit=_LARGEST_PRIME).items():
        powers[number(int(prime))] = int(power)
    found = [as_term({m: c / size for m, c in own.items()}) for own in rest]
    whole = (shared * number(size) * own - term for own, term in zip(found, terms, strict=True))
    return ({}, list(terms)) if any(map(here.normal, whole)) else (powers, found)


def _exponents(monomial: Monomial) -> Counter[Term]:
    found: Counter[Term] = Counter()
    for factor in monomial.factors:
        if factor.letters.isdisjoint(monomial.letters) and factor.op != "indicator":
            found[factor.args[1] if factor.op == "/" else factor] += -1 if factor.op == "/" else 1
    return found


def common(powers: dict[Term, int], sign: int = 1) -> Term:
    parts = [(base if k * sign > 0 else ONE / base, abs(k)) for base, k in powers.items()]
    return product([factor for factor, count in parts for _ in range(count)])


def _is_turned(here: Context, term: Term) -> bool:
    """Whether −term is the standard one of the two: the one that is positive, or begins so."""
    if here.prove("ge", term):
        return False
    return bool(here.prove("ge", -term)) or min(here.normal(term).items())[1] < 0


def _of_a_divisor(here: Context, factor: Term) -> Iterator[Known | None]:
    below = factor.args[1]
    if below.op == "^" and int(below.name):
        yield _inside(here, factor, [ONE, product(below.args * int(below.name))])
    if name := {"*": "over_product", "/": "over_quotient", "neg": "over_negative"}.get(below.op):
        yield here.apply(name, *below.args)
    polynomial: Polynomial = here.normal(below)
    standard = as_term(polynomial)
    if not polynomial:
        yield here.apply("over_zero", below)
    if len(polynomial) > 1 or next(iter(polynomial)).letters:
        powers, [rest] = content(here, standard, kind="ne")
        if _is_turned(here, rest):
            yield _inside(here, factor, [ONE, -(common(powers) * as_term(here.normal(-rest)))])
        if powers:
            yield _inside(here, factor, [ONE, common(powers) * rest])
    yield _inside(here, factor, [ONE, standard])
    if below.calls("exp", "sqrt"):
        yield here.apply(f"over_{below.name}", *below.args)
    if sign := here.sign_of(below):
        inverse = Known("eq", below * below - ONE, lambda: by("sign_square", sign))
        yield Known("eq", factor - below, lambda: by("over_sign", inverse.proof()))


def _extreme(here: Context, factor: Term, a: Term, b: Term) -> Iterator[Known | None]:
    yield _through(here, factor, here.apply(f"{factor.name}_first", a, b))
    yield _through(here, factor, here.apply(f"{factor.name}_second", a, b))
    powers, rest = content(here, a, b)
    if powers:
        yield _through(here, factor, here.apply(f"{factor.name}_scaled", common(powers), *rest))
    if b < a:
        yield _through(here, factor, here.apply(f"{factor.name}_swap", a, b))


def _absolute(here: Context, factor: Term, a: Term) -> Iterator[Known | None]:
    yield _through(here, factor, here.apply("abs_first", a))
    yield _through(here, factor, here.apply("abs_second", a))
    powers, [rest] = content(here, a)
    if powers:
        yield _through(here, factor, here.apply("abs_scaled", common(powers), rest))
    if _is_turned(here, a):
        yield _through(here, factor, here.apply("abs_negative", as_term(here.normal(-a))))


def _root(here: Context, factor: Term, a: Term) -> Iterator[Known | None]:
    if a in (ZERO, ONE):
        yield here.apply("sqrt_is", factor.args[0], a)
    powers, [rest] = content(here, a)
    if powers and (rest != ONE or list(powers.values()) != [1]):
        roots = common({call("sqrt", base): power for base, power in powers.items()})
        yield _through(here, factor, here.apply("sqrt_scaled", roots, rest))
    for monomial in here.normal(a) if len(here.normal(a)) == 1 and not powers else ():
        half = product(monomial.factors[::2])
        if not monomial.letters and not here.normal(half * half - a):
            yield here.apply("sqrt_is", factor.args[0], call("abs", half))


def _exponential(here: Context, factor: Term, a: Term) -> Iterator[Known | None]:
    if a == ZERO:
        yield here.apply("exp_zero", *factor.args)
    for monomial, coefficient in sorted(here.normal(a).items()):
        log = monomial.term()
        if log.calls("log") and coefficient.denominator == 1:
            name, rest = (
                ("exp_plus_log", a - log) if coefficient > 0 else ("exp_minus_log", a + log)
            )
            yield _through(here, factor, here.apply(name, rest, *log.args))


def _logarithm(here: Context, factor: Term, a: Term) -> Iterator[Known | None]:
    if a == ONE:
        yield here.apply("log_one", *factor.args)
    if a.calls("exp"):
        yield _through(here, factor, here.apply("log_exp", *a.args))
    powers, [rest] = content(here, a)
    if powers and (rest != ONE or list(powers.values()) != [1]) and here.prove("gt", rest):
        base, power = next(iter(powers.items()))
        others = common({**powers, base: power - (1 if power > 0 else -1)}) * rest
        name = "log_product" if power > 0 else "log_quotient"
        yield _through(here, factor, here.apply(name, others, base))


_RULES: dict[str, Callable[..., Iterator[Known | None]]] = {
    "max": _extreme,
    "min": _extreme,
    "abs": _absolute,
    "sqrt": _root,
    "exp": _exponential,
    "log": _logarithm,
}


def merged(here: Context, factors: Sequence[Term]) -> Iterator[tuple[list[Term], Known | None]]:
    """Factors that a rule may join, each time with what it makes of their product."""
    counts = Counter(factors)
    for factor, count in counts.items():
        if factor.op == "/" and (below := factor.args[1]) in counts:
            yield [below, factor], here.apply("cancel", below)
            if counts[below] > 1:
                yield [below, below, factor], here.apply("cancel_above", below)
            if count > 1:
                yield [below, factor, factor], here.apply("cancel_below", below)
        if count > 1 and factor.calls("abs", "sqrt"):
            yield [factor, factor], here.apply(f"{factor.name}_square", *factor.args)
        if count > 1 and (sign := here.sign_of(factor)):
            yield (
                [factor, factor],
                Known("eq", factor * factor - ONE, by("sign_square", sign).__str__),
            )
    if len(powers := [factor for factor in factors if factor.calls("exp")]) > 1:
        yield powers[:2], here.apply("exp_product", *powers[0].args, *powers[1].args)
