"""What the notation means, and that no text gets anything but a Problem or a ProblemError."""

import random
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import svmsym
from svmsym import Problem, ProblemError
from svmsym.problem import find_problem
from svmsym.problem.unparse import unparse, unparse_constraint
from svmsym.symbolic.engine import derived
from tests.support.problems import CATALOGUE, PROBLEMS

SOFT = CATALOGUE["soft-margin"]
TOKEN = re.compile(r"\w+|\.\.|[<>=!]=|\n|\S")
WORDS = sorted({token for p in PROBLEMS.values() for token in TOKEN.findall(p.text)})


def minimiser(expression):
    return svmsym.solve(Problem.parse(f"variable v\nminimize (v - ({expression}))^2 + 1"))["v"]


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("-2^2", -4),
        ("2^3^2", 512),
        ("2**-1", 0.5),
        ("12 / 2 * 3", 18),
        ("12 / 2 / 3", 2),
        ("1 - 2 - 3", -4),
        ("1e-1 + .5 + 2.", 2.6),
        ("(0.1 + 0.2 - 0.3) * 1e6", 0),
        ("max(1, 3, 2) + abs(-4)", 7),
    ],
)
def test_arithmetic_has_the_usual_precedence_and_exact_decimals(expression, value):
    assert minimiser(expression) == pytest.approx(value, abs=1e-12)


@pytest.mark.parametrize("name", ["lambda", "gamma", "beta", "N", "S", "E", "I", "delta", "oo"])
def test_names_that_trip_sympy_are_ordinary(name):
    problem = Problem.parse(f"param {name}: positive = 4\nvariable v\nminimize {name} * v^2 - v")
    assert svmsym.solve(problem)["v"] == pytest.approx(1 / 8)


@pytest.mark.parametrize("name", ["exp", "log", "sqrt", "min", "for", "and", "inf", "psd"])
def test_a_word_is_special_only_where_it_cannot_be_a_name(name):
    text = f"param {name}: positive = 4\nvariable v\nminimize v^2 * {name}\n - v"
    assert svmsym.solve(Problem.parse(text))["v"] == pytest.approx(1 / 8)
    text = f"variable {name}\nminimize {name}^2\neta: 3 <= {name}\ndecision {name}"
    assert svmsym.solve(Problem.parse(text))[name] == pytest.approx(3)
    text = f"variable v\nminimize v^2\n{name}: v >= 3"
    assert svmsym.solve(Problem.parse(text))[name] == pytest.approx(6)


def test_an_unfinished_expression_continues_on_the_next_line():
    broken = (
        SOFT.text.replace("minimize ", "minimize\n")
        .replace("/ 2 +", "/ 2   # the regulariser\n\n +")
        .replace("dot(theta, x[i])", "dot(theta\n, x[i])")
        .replace(">= 1 -", ">=\n 1 -\n")
    )
    problem = Problem.parse(broken)
    assert (problem.objective, problem.constraints) == (SOFT.objective, SOFT.constraints)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_reads_alike_however_windows_saves_it(tmp_path, encoding):
    path = tmp_path / "mine.svm"
    path.write_bytes(SOFT.text.replace("Soft", "Café").replace("\n", "\r\n").encode(encoding))
    problem = find_problem(path)
    assert problem.title.startswith("Café") and problem.constraints == SOFT.constraints


def test_text_is_never_evaluated(tmp_path):
    with pytest.raises(ProblemError):
        Problem.parse(f"variable v\nminimize __import__('os').mkdir('{tmp_path}/made')")
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize("name", PROBLEMS)
def test_the_order_of_declarations_never_matters(name):
    problem = PROBLEMS[name]
    lines = re.findall(r"^(?:index|data|param|variable|decision) .*", problem.text, re.MULTILINE)
    undeclared = [
        own
        for own in problem.letters
        if not re.search(rf"index.*\b{own.name}\b.* in ", problem.text)
    ]
    lines += [f"index {own.name} in 1..{own.size}" for own in undeclared]
    lines += [f"{problem.sense} {unparse(problem.objective)}"]
    lines += map(unparse_constraint, problem.constraints)
    random.Random(name).shuffle(lines)
    assert derived(Problem.parse("\n".join(lines))).record.dual == derived(problem).record.dual


def derives_or_is_refused(text):
    try:
        return svmsym.derive(Problem.parse(text)).check().ok
    except ProblemError as error:
        return bool(error.line and error.column) and "could not be confirmed" not in error.reason


@settings(max_examples=300)
@given(st.text(max_size=60) | st.lists(st.sampled_from(WORDS), max_size=30).map(" ".join))
def test_noise_is_refused_cleanly(text):
    assert derives_or_is_refused(text)


@settings(max_examples=400)
@given(st.sampled_from(sorted(PROBLEMS)), st.integers(0, 10**6))
def test_a_mistyped_problem_derives_or_is_refused_cleanly(name, seed):
    chance = random.Random(seed)
    tokens = TOKEN.findall(re.sub("#.*", "", PROBLEMS[name].text.partition("\n")[2]))
    for _ in range(chance.randint(1, 2)):
        place = chance.randrange(len(tokens))
        tokens[place : place + chance.randint(0, 1)] = chance.sample(tokens, chance.randint(0, 1))
    assert derives_or_is_refused(" ".join(tokens))


def test_the_printed_spelling_of_the_objective_is_accepted():
    assert Problem.parse("variable v\nmaximise\n -v^2").sense == "maximize"
    assert Problem.parse("variable v\nminimise v^2").sense == "minimize"
