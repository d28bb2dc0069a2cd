"""Trees built by hand, and their values by plain loops that refuse to read outside a set."""

import itertools
import random
from fractions import Fraction

import numpy as np

from svmsym.problem import tree as t
from svmsym.problem.primal import Bounds, Declaration

i, j, k = (t.Letter(name, "n") for name in "ijk")
m = t.Letter("m", "K")
FIRST, LAST = t.Fixed("", 1), t.Fixed("n", 0)
DECLARATIONS = [
    *(Declaration(size, "size") for size in ("n", "K", "d", "e")),
    *(Declaration(name, "data", (i,)) for name in "ab"),
    Declaration("u", "multiplier", (i,)),
    Declaration("v", "multiplier", (j,)),
    Declaration("w", "variable", (m,)),
    Declaration("y", "data", (i,), "sign"),
    Declaration("q", "data", (i,), "positive"),
    Declaration("c", "data", (i,), "index", "K"),
    Declaration("r", "data", (i,), "index", "n"),
    Declaration("x", "data", (i,), "vector", "d"),
    Declaration("S", "data", (i, j), "psd"),
    Declaration("p", "data", (i,), "vector", "e", gram="S"),
    Declaration("C", "param", kind="positive"),
    Declaration("rho", "param", (), "positive", bounds=Bounds(0, 1, True, True)),
    Declaration("tau", "param", (), "positive", bounds=Bounds(0, 1, True, False)),
    Declaration("h", "data", (i,), "nonnegative", bounds=Bounds(0, 1, False, True)),
]
SCOPE = {declared.name: declared for declared in DECLARATIONS}
C = t.Ref("C")


def entry(name):
    return lambda *indices: t.Ref(name, indices)


a, b, c, h, p, q, r, u, v, w, x, y, S = map(entry, "abchpqruvwxyS")


def number(value):
    return t.Number(Fraction(value))


def times(*factors):
    return t.Mul(factors)


def plus(*terms):
    return t.Add(terms)


def call(name, *arguments):
    return t.call(name, arguments)


def when(left, relation, right, body):
    return t.When((t.Comparison(left, relation, right),), body)


def point(seed, n):
    draw, sizes = np.random.default_rng(seed), {"n": n, "K": 3, "d": 2, "e": 2}
    values = dict(sizes)
    for declared in DECLARATIONS[len(sizes) :]:
        shape = [sizes[size] for size in declared.shape]
        if declared.kind == "index":
            values[declared.name] = draw.integers(sizes[declared.size], size=shape)
        elif declared.kind == "sign":
            values[declared.name] = draw.choice([-1, 1], size=shape)
        else:
            low = 0.1 if declared.kind in ("positive", "nonnegative") else -1
            values[declared.name] = draw.uniform(low, 1, size=shape)
    return values | {"S": values["p"] @ values["p"].T}


def places(letters, values, at):
    for chosen in itertools.product(*(range(values[letter.size]) for letter in letters)):
        yield at | dict(zip(letters, chosen, strict=True))


def value(node, values, at):
    def of(part, at=at):
        return value(part, values, at)

    match node:
        case t.Letter():
            return at[node]
        case t.Number(exact):
            return float(exact)
        case t.Offset(base, by):
            return of(base) + by
        case t.Fixed(size, by):
            return values.get(size, 0) + by - 1
        case t.Ref(name, indices):
            position = tuple(map(of, indices))
            assert min(position, default=0) >= 0
            return np.asarray(values[name])[position]
        case t.Comparison(left, relation, right):
            return int(t.COMPARE[relation](of(left), of(right)))
        case t.Delta(left, right):
            return int(of(left) == of(right))
        case t.When(where, body):
            return of(body) if all(map(of, where)) else 0.0
        case t.Sum(letter, body):
            return sum(of(body, here) for here in places([letter], values, at))
        case t.Reduction(atom, letters, body, where):
            allowed = (p for p in places(letters, values, at) if all(of(c, p) for c in where))
            return atom.value(atom.neutral, *(of(body, here) for here in allowed))
    parts = [of(operand) for operand in t.operands(node)]
    match node:
        case t.Add():
            return sum(parts)
        case t.Neg():
            return -parts[0]
        case t.Mul():
            return parts[0] * (of(t.multiply(node.factors[1:])) if parts[1:] else 1)
        case t.Div():
            return parts[0] * (1 / float(parts[1]))
        case t.Power(_, exponent):
            return float(parts[0]) ** exponent
        case t.Dot() | t.SquaredNorm():
            return np.sum(parts[0] * parts[-1])
        case t.Norm():
            return np.linalg.norm(parts[0])
    return node.atom.value(*parts)


def assert_same_values(first, second):
    letters = t.free_letters(t.Add((first, second)))
    for n in (1, 2, 4):
        values = point(n, n)
        for at in places(letters, values, {}):
            found, wanted = value(first, values, at), value(second, values, at)
            assert np.allclose(found, wanted, rtol=1e-9, atol=1e-9), (n, at)


def random_tree(seed):
    """A scalar in the letter i, with offsets that its conditions keep inside their sets."""
    draw = random.Random(seed)

    def index(live):
        letter = draw.choice(live)
        return draw.choice([letter, letter, r(letter), FIRST, LAST])

    def moved(live):
        return t.offset(index(live), draw.choice([0, 0, -1, 1, 2]))

    def condition(live):
        relation = draw.choice(list(t.COMPARE))
        if draw.random() < 0.25:
            other = draw.choice([number(1), number(-1), y(draw.choice(live))])
            return t.Comparison(y(draw.choice(live)), relation, other)
        return t.Comparison(moved(live), relation, moved(live))

    def read(live, names):
        place = moved(live)
        inside = t.Comparison(place, ">=", FIRST), t.Comparison(place, "<=", LAST)
        return t.When(inside, t.Ref(draw.choice(names), (place,)))

    def tree(live, depth):
        def inner():
            return tree(live, depth - 1)

        own = draw.choice([j, k])
        ways = [
            lambda: read(live, "abuvy"),
            lambda: read(live, "uv"),
            lambda: t.Delta(moved(live), moved(live)),
            lambda: draw.choice([C, number(2), S(index(live), index(live))]),
            lambda: t.Dot(read(live, "x"), read(live, "x")),
            lambda: plus(inner(), t.Neg(inner())),
            lambda: times(inner(), inner()),
            lambda: t.power(inner(), 2),
            lambda: t.Sum(own, tree([*live, own, own], depth - 1)),
            lambda: t.Sum(own, times(*(tree([*live, own, own], depth - 1) for _ in "ab"))),
            lambda: t.When((condition(live),), inner()),
            lambda: t.When((condition(live), condition(live)), inner()),
            lambda: call(draw.choice(["softplus", "abs"]), inner()),
            lambda: t.Norm(t.Sum(own, times(tree([*live, own], depth - 1), x(own)))),
            lambda: t.reduction("max", [own], tree([*live, own], depth - 1)),
            lambda: t.Div(inner(), plus(C, call("abs", inner()))),
        ]
        return draw.choice(ways[5:] if depth else ways[:5])()

    return tree([i], draw.choice([2, 3]))


def random_linear(seed, vector):
    """A scalar or a vector in the letter i, affine in the multipliers."""
    draw = random.Random(seed)

    def term():
        bound = draw.choice([(), (j,), (j,), (j, k)])
        names = [draw.choice("uuva"), *draw.sample("yqb", draw.choice([0, 1])), *"x" * vector]
        places = [t.offset(draw.choice([i, *bound * 3]), draw.choice([0] * 5 + [1])) for _ in names]
        factors = [t.Ref(name, (place,)) for name, place in zip(names, places, strict=True)]
        factors += draw.choice([[], [], [C], [number(-2)], [t.Delta(i, r(places[0]))]])
        where = [t.Comparison(place, "<=", LAST) for place in places]
        return t.sum_over(bound, t.when(where, times(*factors)))

    return plus(*(term() for _ in range(draw.choice([1, 1, 2, 3]))))
