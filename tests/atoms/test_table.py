"""Nothing that an atom declares is trusted: each claim is tested against its value, exactly."""

import itertools
import re
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
import sympy

from svmsym.atoms import ATOMS
from svmsym.atoms.atom import CONCAVE, RISING, VALLEY, Piece
from svmsym.atoms.intervals import Range, between
from tests.atoms.throwaway import THROWAWAY

NUMBERS = [Fraction(n) for n in ("-7/2", "-1", "-1/3", "0", "1/3", "1", "5")]
SLOPES = [Fraction(n) for n in ("-2", "-1", "-1/2", "0", "1/2", "1", "9/8", "2")]
FAR = 10**6


def false_claims(atom):
    counts = (2, 3) if atom.variadic else (1,)
    return {claim for count in counts for claim, holds in claims(atom, count) if not holds}


def claims(atom, count):
    f, side = atom.value, atom.curvature
    numbers = [a for a in NUMBERS[:: 1 + (count > 2)] if between(a, a) in atom.domain]
    points = list(itertools.product(numbers, repeat=count))

    def dot(u, v):
        return sum(a * b for a, b in zip(u, v, strict=True))

    for v in points:
        slope = tuple(map(Fraction, atom.derivative(*v)))
        yield "conjugate_domain", atom.conjugate_domain(*slope)
        yield "conjugate", f(*v) + atom.conjugate(*slope) == dot(slope, v)
        if atom.pieces:
            heights = [dot(p.slopes, v) + p.offset for p in atom.pieces(count)]
            yield "pieces", f(*v) == (max if side > 0 else min)(heights)
        if atom.exponent is None:
            yield "sympy", atom.sympy(sympy, *map(sympy.Rational, v)) == f(*v)
            texts = [f"(0 + {float(a)})" for a in v]
            for _ in range(max(1, count - 1)):
                texts[:2] = [atom.python.format(*texts[:2], np="np")]
            yield "python", eval(texts[0]) == pytest.approx(float(f(*v)))
        else:
            yield "exponent", f(*v) == v[0] ** atom.exponent
        for w in points:
            middle = [(a + b) / 2 for a, b in zip(v, w, strict=True)]
            yield "curvature", side * (f(*v) + f(*w) - 2 * f(*middle)) >= 0
            yield "derivative", side * (f(*w) - f(*v) - dot(slope, w) + dot(slope, v)) >= 0
            if all(a <= b for a, b in zip(v, w, strict=True)):
                sign = 1 if min(v) >= 0 else -1 if max(w) <= 0 else 0
                yield "monotonicity", atom.direction(sign) * (f(*w) - f(*v)) >= 0
                inside = [p for p in points if all(map(lambda a, b, c: a <= b <= c, v, p, w))]
                values = [f(*p) for p in inside]
                yield "monotonicity", atom.bounds(v, w) == (min(values), max(values))
                stated = atom.range(*map(between, v, w))
                yield "range", all(between(value, value) in stated for value in values)

    # Fenchel and Young's gap is never negative in the conjugate's domain, and unbounded outside it.
    for u in itertools.product(SLOPES, repeat=count):
        if atom.conjugate_domain(*u):
            gaps = (f(*v) + atom.conjugate(*u) - dot(u, v) for v in points)
            yield "conjugate", all(side * gap >= 0 for gap in gaps)
        else:
            far = ([FAR * a for a in v] for v in points)
            yield "conjugate_domain", any(side * (dot(u, v) - f(*v)) > FAR / 100 for v in far)


@pytest.mark.parametrize("atom", [*ATOMS.values(), *THROWAWAY], ids=repr)
def test_every_claim_of_an_atom_holds(atom):
    assert not false_claims(atom)


@pytest.mark.parametrize(
    ("name", "field", "wrong"),
    [
        ("abs", "curvature", CONCAVE),
        ("abs", "monotonicity", RISING),
        ("abs", "monotonicity", (1, -1)),
        ("abs", "range", lambda a: Range(Fraction(0), nonzero=True)),
        ("abs", "derivative", lambda a: (1,)),
        ("abs", "conjugate_domain", lambda u: abs(u) <= 2),
        ("abs", "conjugate_domain", lambda u: abs(u) == 1),
        ("abs", "pieces", lambda _: [Piece((1,)), Piece((0,))]),
        ("abs", "python", "{np}.negative({0})"),
        ("abs", "sympy", lambda sympy, a: a),
        ("square", "derivative", lambda a: (a,)),
        ("square", "conjugate", lambda u: u * u / 2),
        ("square", "conjugate_domain", lambda u: u >= 0),
        ("square", "exponent", 4),
    ],
)
def test_a_planted_fault_is_named(name, field, wrong):
    assert ATOMS[name].monotonicity == VALLEY
    found = false_claims(replace(ATOMS[name], **{field: wrong}))
    assert field in found or (field, found) == ("conjugate_domain", {"conjugate"})


@pytest.mark.parametrize("atom", ATOMS.values(), ids=repr)
@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.longdouble, object])
def test_a_value_broadcasts_and_keeps_its_type(atom, dtype):
    numbers = [Fraction(-3, 2), Fraction(0), Fraction(5, 4)]
    row = np.array(numbers, dtype=dtype)
    arguments = (row, row[:, None]) if atom.variadic else (row,)
    found = atom.value(*arguments)
    assert found.dtype == dtype
    entries = itertools.product(numbers, repeat=len(arguments))
    assert found.astype(float).ravel().tolist() == [
        atom.value(*reversed(entry)) for entry in entries
    ]


def test_the_manual_shows_the_source_of_min():
    root = Path(__file__).parents[2]
    blocks = re.findall(
        r"```py\n(.*?)```", (root / "docs/architecture.md").read_text("utf-8"), re.S
    )
    for block, name in zip(blocks, ("minimum", "__init__"), strict=True):
        assert re.sub(r"  #.*", "", block) in (root / f"svmsym/atoms/{name}.py").read_text("utf-8")
