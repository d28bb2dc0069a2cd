"""Parts, offsets and conditions: an index is accepted just where it cannot leave its set."""

import itertools
import random

import pytest

from svmsym import Problem, ProblemError
from svmsym.problem.positions import least_sizes
from svmsym.problem.unparse import unparse, unparse_constraint

HEADER = """\
index i, j in 1..n
index u in 2..n-1
data c[i]: in 1..n
data y[i]: sign
variable p[i]
variable z[u]
"""


def parse(text):
    return Problem.parse(f"{HEADER}minimize {text}")


def test_safety_agrees_with_trying_every_small_case():
    chance, verdicts = random.Random(0), set()
    relations = ["<", "<=", ">", ">=", "=="]
    sides = ["i", "j", "i+1", "j-1", "j+2", "1", "2", "n", "n-1"]
    for _ in range(250):
        conditions = " and ".join(
            f"{chance.choice('ij')} {chance.choice(relations)} {chance.choice(sides)}"
            for _ in range(chance.randint(1, 3))
        )
        name, index = chance.choice("pz"), chance.choice(sides[:5])
        holds = compile(f"({conditions}) and [{index}]", "", "eval")
        cut, reached = name == "z", []
        for n in range(1, 11):
            for i, j in itertools.product(range(1, n + 1), repeat=2):
                for at in eval(holds, {"i": i, "j": j, "n": n}) or ():
                    reached.append(1 + cut <= at <= n - cut)
        try:
            parse(f"sum(i, j, {name}[{index}]^2 for {conditions})")
            verdict = "safe"
        except ProblemError as error:
            verdict = "never" if "never holds" in error.reason else "leaves"
        assert verdict == ("never" if not reached else "safe" if all(reached) else "leaves")
        verdicts.add(verdict)
    assert len(verdicts) == 3


@pytest.mark.parametrize(
    ("term", "needed"),
    [
        ("p[i+1]", "i < n"),
        ("p[i-2]", "i > 2"),
        ("z[i]", "i > 1 and i < n"),
        ("z[1+i]", "i < n-1"),
        ("p[c[i]-1]", "c[i] > 1"),
        ("y[i+1] * p[i]", "i < n"),
    ],
)
def test_a_refusal_gives_the_condition_that_mends_it(term, needed):
    with pytest.raises(ProblemError, match="could leave") as caught:
        parse(f"sum(i, abs({term}))")
    assert caught.value.rewrite.startswith(f"for {needed},")
    assert f"for {needed})" in unparse(parse(f"sum(i, abs({term}) for {needed})").objective)


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("sum(i, p[i+2] for i != n-1 and i != n)", "i != n-1 and i != n"),
        ("sum(i, z[i] for 1 < i < n)", "i > 1 and i < n"),
        ("sum(u, p[u+1] - p[u-1] + z[u])", "u >= 2 and u <= n-1"),
        ("sum(i, j, p[i+2] for j - i >= 2)", "j >= i+2"),
        ("sum(i, p[i] for y[i] > 0)", "y[i] == 1"),
        ("sum(i, p[i] for 1 != y[i])", "y[i] == -1"),
        ("sum(i, p[i] for i < n and y[i] != y[i+1])", "i < n and y[i] != y[i+1]"),
        ("sum(i, delta(i, n) * p[i])", "i == n"),
    ],
)
def test_conditions_are_read_as_meant(text, read):
    assert f" for {read})" in unparse(parse(text).objective)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("p[0]", "outside 1..n"),
        ("p[n+1]", "outside 1..n"),
        ("z[1]", "outside 2..n-1"),
        ("z[n]", "outside 2..n-1"),
        ("sum(i, p[i+1] for i != n-1)", "could leave"),
        ("sum(i, j, p[c[i]+1] for c[j] < n)", "could leave"),
        ("sum(i, p[i] for y[i+1] == 1 and i < n)", "could leave"),
        ("sum(i, p[i] for i < n) + sum(i, p[i+1])", "could leave"),
        ("p[1]\ndecision (sum(i, p[i+1]) for i < n)", "could leave"),
        ("p[1]\ndecision z[u]", "whole set"),
        ("sum(i, p[i] for y[i] == 0)", "never holds"),
        ("sum(i, p[i] for y[i] == c[i])", "another sign"),
        ("sum(i, p[i] for p[i] > 0)", "none of them"),
        ("sum(i, abs(p[i] for i > 1))", "a condition belongs"),
        ("sum(i, p[n - i])", "an index is a letter"),
    ],
)
def test_what_could_leave_its_set_is_refused(text, words):
    with pytest.raises(ProblemError, match=words):
        parse(text)


def test_only_a_part_trims_a_multiplier():
    problem = parse("p[1]\neta[u, i]: z[u] <= p[i-1] for i > 1")
    assert problem.declarations["eta"].trimmed == ((1, 1), (0, 0))
    assert problem.declarations["eta"].where == problem.constraints[0].where
    assert unparse_constraint(problem.constraints[0]).endswith("u >= 2 and u <= n-1 and i > 1")


@pytest.mark.parametrize(("text", "least"), [("p[1]", 3), ("p[5]", 5), ("z[4]", 5), ("z[n-3]", 5)])
def test_fixed_positions_and_parts_need_a_least_size(text, least):
    assert least_sizes(parse(text))["n"][0] == least


@pytest.mark.parametrize("broken", ["\n for i >", " for\n i >", " for i >\n"])
@pytest.mark.parametrize("joined", ["\n and", " and\n"])
def test_a_condition_continues_on_the_next_line(broken, joined):
    whole = parse("p[1]\neta[i]: z[i] >= 0 for i > 1 and i < n")
    assert (
        parse(f"p[1]\neta[i]: z[i] >= 0{broken} 1{joined} i < n").constraints == whole.constraints
    )
