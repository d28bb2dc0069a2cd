"""Random problems in the notation: most are convex, and some are not."""

_HEADER = """\
index i, j in 1..n
index k in 1..m
data x[i]: vector
data y[i]: sign
data r[i]: real
data s[i]: nonnegative
data q[k]: positive
data t[i]: in 1..m
param C: positive = 1.5
param D: nonnegative = 0.25
param E: real = -0.5
variable w: vector
variable v[k]: vector
variable b
variable c[k]
variable z[i]
"""
_SCALARS = {
    "": ["b", "sum(j, z[j])", "sum(j, y[j] * dot(w, x[j])) / n", "sum(k, q[k] * c[k])"],
    "i": ["b", "z[i]", "dot(w, x[i])", "dot(v[t[i]], x[i])", "c[t[i]]", "dot(w - v[t[i]], x[i])"],
    "k": ["b", "c[k]", "sum(j, delta(k, t[j]) * z[j])", "sum(j, dot(v[k], x[j])) / n"],
    "i, k": ["z[i]", "c[k]", "dot(v[k], x[i])", "c[t[i]]", "delta(k, t[i]) * b"],
}
_VECTORS = {
    "": ["w", "sum(k, v[k])", "w - sum(j, z[j] * x[j])"],
    "i": ["w - x[i]", "v[t[i]]", "w - v[t[i]]", "z[i] * x[i]"],
    "k": ["v[k]", "v[k] - w", "2 * v[k] + q[k] * w"],
    "i, k": ["v[k] - x[i]"],
}
_CONSTANTS = {"": [], "i": ["y[i]", "r[i]"], "k": ["q[k]"], "i, k": ["y[i]", "delta(k, t[i])"]}
_WEIGHTS = {
    "": [],
    "i": ["s[i]", "(1 + y[i]) / 2", "1 / (1 + s[i])", "q[t[i]]", "abs(r[i])"],
    "k": ["q[k]", "1 / q[k]", "(C + q[k])"],
    "i, k": ["(1 - delta(k, t[i]))", "s[i] * q[k]"],
}
_ANCHORS = ["norm(w)^2", "sum(k, norm(v[k])^2)", "b^2", "sum(k, c[k]^2)", "sum(i, z[i]^2)"]


DOUBTFUL = "# may not be convex"


def random_problem(random):
    """It ends with the comment DOUBTFUL unless it is convex by construction."""
    doubts = set()

    def constant(over):
        return random.choice(["1", "2", "0.5", "C", "E", *_CONSTANTS[over]])

    def weight(over):
        return random.choice(["1", "3", "C", "D", "1 / n", "C / (1 + D)", *_WEIGHTS[over]])

    def affine(over):
        terms = random.sample(_SCALARS[over], random.randint(1, 2))
        scaled = [f"{constant(over)} * {term}" if random.random() < 0.4 else term for term in terms]
        return random.choice([" + ", " - "]).join([*scaled, constant(over)])

    def piecewise(over, depth):
        def inner():
            return piecewise(over, depth - 1) if depth and random.random() < 0.5 else affine(over)

        return random.choice(
            [
                lambda: f"abs({affine(over)})",
                lambda: f"max(0, {inner()})",
                lambda: f"max({inner()}, {inner()})",
                lambda: f"max(0, abs({affine(over)}) - D)",
            ]
        )()

    def convex(over):
        return random.choice(
            [
                lambda: piecewise(over, 1),
                lambda: piecewise(over, 0),
                lambda: f"({affine(over)})^2",
                lambda: f"max(0, {piecewise(over, 0)} - 1)^2",
                lambda: f"norm({random.choice(_VECTORS[over])})^2",
                lambda: f"({affine(over)})",
            ]
        )()

    def term():
        over = random.choice(["", "i", "i", "k", "i, k"])
        coefficient = "E" if random.random() < 0.03 else weight(over)
        doubts.update([DOUBTFUL] * (coefficient == "E"))
        body = f"{coefficient} * {convex(over)}"
        return f"sum({over}, {body})" if over else body

    def constraint(name):
        over = random.choice(["", "i", "i", "k"])
        shape = random.choice([affine, affine, affine, convex])
        left = shape(over)
        own = {"": "b", "i": "z[i]", "k": "c[k]"}[over]
        relation = random.choice(["<=", "<=", "<=", ">=", "=="])
        doubts.update([DOUBTFUL] * (shape is convex and relation != "<="))
        return f"{name}{f'[{over}]' * bool(over)}: {left} {relation} {constant(over)} * {own} + 1"

    terms = [term() for _ in range(random.randint(1, 3))]
    terms += [anchor for anchor in _ANCHORS if random.random() < 0.75]
    objective = " + ".join(terms)
    goal = f"maximize -({objective})" if random.random() < 0.15 else f"minimize {objective}"
    constraints = [constraint(name) for name in ["alpha", "beta"][: random.randint(0, 2)]]
    return "\n".join([_HEADER + goal, *constraints, *doubts])
