"""Scalar expressions as Lean reads them, and their text.

A summed letter is stored as the count of sums between it and its own, so two terms that differ
only in the names of such letters are equal.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import reduce

BINDERS = ("sum", "each")  # their arguments are a size and a body
_STRENGTH = {"+": 65, "-": 65, "*": 70, "/": 70}
_TIGHTEST = 1024


class Term:
    """By `op`, one of:

    an index      letter (of a size), bound, whole, index (a size or index data), plus
    a condition   relation, named by its sign
    a number      number, ref, cast, indicator, call, sum, neg, ^, +, -, *, /
    a list        entry, provided, each
    """

    __slots__ = ("args", "height", "hint", "key", "letters", "loose", "name", "names", "op")

    def __init__(self, op: str, name: str | int = "", *args: Term, hint: str = "") -> None:
        self.op, self.name, self.args, self.hint = op, str(name), args, hint
        self.key: str = f"{op}:{name}({','.join([a.key for a in args])})"
        self.letters: frozenset[Term] = frozenset(
            [self] if op == "letter" else [i for a in args for i in a.letters]
        )
        own = [self.name] if op in ("ref", "index") else []
        self.names: frozenset[str] = frozenset(own + [n for a in args for n in a.names])
        inside: int = max([a.loose for a in args], default=0)
        # How many sums must surround it, and how deeply functions and divisors nest in it.
        self.loose: int = int(name) + 1 if op == "bound" else max(0, inside - (op in BINDERS))
        self.height: int = max([a.height for a in args], default=0) + (op == "call")
        if op == "/" and args[1].op != "number":
            self.height = max(args[0].height, args[1].height + 1)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Term) and self.key == other.key

    def __lt__(self, other: Term) -> bool:
        return self.key < other.key

    def __hash__(self) -> int:
        return hash(self.key)

    def __add__(self, other: Term) -> Term:
        return Term("+", "", self, other)

    def __sub__(self, other: Term) -> Term:
        return Term("-", "", self, other)

    def __mul__(self, other: Term) -> Term:
        return Term("*", "", self, other)

    def __truediv__(self, other: Term) -> Term:
        return Term("/", "", self, other)

    def __neg__(self) -> Term:
        return Term("neg", "", self)

    def __pow__(self, exponent: int) -> Term:
        return Term("^", exponent, self)

    def __repr__(self) -> str:
        return text(self)

    def rebuilt(self, args: Iterable[Term]) -> Term:
        return Term(self.op, self.name, *args, hint=self.hint)

    def calls(self, *names: str) -> bool:
        return self.op == "call" and self.name in names


def number(value: Fraction | int) -> Term:
    if value < 0:
        return -number(-value)
    whole = Term("number", value.numerator)
    return whole if value.denominator == 1 else whole / number(value.denominator)


ZERO, ONE, ORIGIN, FIRST = number(0), number(1), Term("whole", 0), Term("whole", 1)


def call(name: str, *args: Term) -> Term:
    return Term("call", name, *args)


def relation(left: Term, sign: str, right: Term) -> Term:
    return Term("relation", sign, left, right)


def in_range(index: Term, size: Term) -> tuple[Term, Term]:
    return relation(FIRST, "≤", index), relation(index, "≤", size)


def split(index: Term) -> tuple[Term, int]:
    """An index as a base and an offset. A whole number's base is 0."""
    if index.op == "plus":
        base, by = split(index.args[0])
        return base, by + int(index.name)
    return (ORIGIN, int(index.name)) if index.op == "whole" else (index, 0)


def moved(index: Term, by: int) -> Term:
    base, by = split(index)[0], split(index)[1] + by
    return Term("whole", by) if base == ORIGIN else Term("plus", by, base) if by else base


def total(terms: Sequence[Term]) -> Term:
    return reduce(Term.__add__, terms) if terms else ZERO


def product(factors: Sequence[Term]) -> Term:
    return reduce(Term.__mul__, factors) if factors else ONE


def walk(term: Term) -> Iterator[Term]:
    yield term
    for part in term.args if term.op != "letter" else ():
        yield from walk(part)


def _mapped(term: Term, change: Callable[[Term, int], Term | None], depth: int = 0) -> Term:
    if (found := change(term, depth)) is not None:
        return found
    if term.op == "letter" or not term.args:
        return term
    depth += term.op in BINDERS
    args = [_mapped(part, change, depth) for part in term.args]
    return term if all(map(operator.is_, args, term.args)) else term.rebuilt(args)


def substitute(term: Term, values: Mapping[Term, Term]) -> Term:
    values = {old: new for old, new in values.items() if old != new}
    only_letters = all(key.op == "letter" for key in values)

    def change(part: Term, _: int) -> Term | None:
        return part if only_letters and part.letters.isdisjoint(values) else values.get(part)

    return _mapped(term, change)


def bind(op: str, letter: Term, body: Term) -> Term:
    def change(part: Term, depth: int) -> Term | None:
        if letter not in part.letters:
            return part
        return Term("bound", depth) if part.op == "letter" else None

    return Term(op, "", letter.args[0], _mapped(body, change), hint=letter.hint)


def opened(binder: Term, index: Term) -> Term:
    """The body of a sum at this index."""

    def change(part: Term, depth: int) -> Term | None:
        return part if part.loose <= depth else index if part.op == "bound" else None

    return _mapped(binder.args[1], change)


def summed(letters: Sequence[Term], conditions: Sequence[Term], body: Term) -> Term:
    for condition in reversed(conditions):
        body = Term("indicator", "", condition) * body
    for letter in reversed(letters):
        body = bind("sum", letter, body)
    return body


def unused(name: str, terms: Iterable[Term]) -> str:
    """The name, primed until it hides none in the terms."""
    taken = {own for term in terms for own in (*term.names, *(i.name for i in term.letters))}
    while name in taken:
        name = f"{name[:-1]}'»" if name.endswith("»") else f"{name}'"
    return name


def text(term: Term, strength: int = 0) -> str:
    """In brackets unless it holds together at least this strongly."""
    written, own = _written(term)
    return written if own >= strength else f"({written})"


def argument(term: Term) -> str:
    return text(term, _TIGHTEST)


def _written(term: Term) -> tuple[str, int]:
    op, name, args = term.op, term.name, term.args
    match op:
        case "letter" | "number" | "whole":
            return name, _TIGHTEST if name[0] != "-" else 65
        case "ref" | "index" | "call":
            return " ".join([name, *map(argument, args)]), _TIGHTEST - bool(args)
        case "plus":
            return f"{text(args[0], 65)} {'-' if int(name) < 0 else '+'} {abs(int(name))}", 65
        case "relation":
            left = text(args[0]) if term.names or term.letters else f"({args[0]} : Int)"
            return f"{left} {name} {args[1]}", 50
        case "cast":
            whole = text(args[0]) if term.names else f"({args[0]} : Int)"
            return f"({whole} : 𝕂)", _TIGHTEST
        case "indicator":
            return f"𝟙[{args[0]}]", _TIGHTEST
        case "neg":
            return f"-{text(args[0], 76)}", 75
        case "^":
            return f"{text(args[0], 81)} ^ {name}", 80
        case "entry":
            return f"[{args[0]}]", _TIGHTEST
        case "provided":
            return f"provided ({args[0]}) {argument(args[1])}", _TIGHTEST - 1
        case "sum" | "each":
            letter = Term("letter", unused(term.hint or "j", [term]), args[0])
            body, size = opened(term, letter), argument(args[0])
            if op == "each":
                return f"each {size} fun {letter} => {body}", 10
            return f"∑ {letter} ∈ 1‥{size}, {text(body, 0 if body.op == 'sum' else 67)}", 60
    own = _STRENGTH[op]
    return f"{text(args[0], own)} {op} {text(args[1], own + 1)}", own
