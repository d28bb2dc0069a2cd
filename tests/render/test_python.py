"""The generated module: it matches `svmsym.solve`, stands alone, and keeps users' text as text."""

import ast
import random
import runpy
import subprocess
import sys
import types
from functools import cache
from pathlib import Path

import numpy as np
import pytest

import svmsym
from svmsym.codegen.python import generate
from svmsym.numeric.values import read_values
from svmsym.symbolic.engine import derived
from tests.support.problems import PROBLEMS, data_for
from tests.support.random_problems import random_problem

SOFT = PROBLEMS["soft-margin"]
RBF = svmsym.RBF(gamma=0.5)
KERNEL_FORMS = [name for name, p in PROBLEMS.items() if not svmsym.derive(p).kernel_obstacle]
TITLES = [
    '"""; raise SystemExit("injected") #',
    "ends in a backslash \\",
    'ends in a quote "',
    "\\N{nothing} \\x \\u12 {braces} %s '''",
    "coding: rot13 \x0c\u2028\u202e import os",
    '\\"' * 90,
    "Séparateur à vaste marge, ν ≤ 1 " + "支𝒳" * 60,
]
CLASHES = """problem {title}
index   if in 1..l   # \"\"\" \\
data    x[if]: vector(len)
data    y[if]: sign
param   np: positive = 2
param   lambda: positive = 0.5
param   matrix: positive = 1
param   cvxopt: positive = 1
param   float: positive = 1
param   read: positive = 1
variable def: vector(len)
variable b
variable P[if]
minimize lambda * norm(def)^2 + np * matrix * cvxopt * float * read * sum(if, P[if])
subject to
  K[if]: y[if] * (dot(def, x[if]) + b) >= 1 - P[if]
  solution[if]: P[if] >= 0
decision dot(def, x) + b
"""


@cache
def module_of(problem):
    module = types.ModuleType("generated")
    exec(compile(generate(derived(problem)), "generated.py", "exec"), module.__dict__)
    return module


def rbf(A, B):
    return np.exp(-0.5 * ((A[:, None] - B) ** 2).sum(axis=2))


def assert_matches(problem, data, ours=None, theirs=None):
    expected = svmsym.solve(problem, kernel=ours, **data)
    found = module_of(problem).solve(**data, **({"kernel": theirs} if theirs else {}))
    assert set(found) == {*expected, "objective"}
    assert found["objective"] == pytest.approx(expected.objective, rel=1e-7, abs=1e-10)
    for name in expected:
        assert np.shape(found[name]) == np.shape(expected[name]), name
    return found, expected


@pytest.mark.parametrize(
    ("name", "kernel"), [*((n, None) for n in PROBLEMS), *((n, RBF) for n in KERNEL_FORMS)], ids=str
)
def test_the_optimum_and_the_decision_function_match(name, kernel):
    problem, data = PROBLEMS[name], data_for(PROBLEMS[name], n=23)
    # Tasks that hold both classes, and two hulls that lie apart, keep the optimum away from 0.
    data |= {"t": np.arange(23) % 3} if "t" in data else {}
    data |= {"z": data["z"] - 2} if name == "nearest-points" else {}
    found, expected = assert_matches(problem, data, kernel, kernel and rbf)
    candidate = {key: np.where(abs(found[key]) < 1e-12, 0, found[key]) for key in expected}
    if kernel and not derived(problem).record.qp:
        # Its slacks suit its own θ, which it cannot give, and which no formula gives from the rest.
        candidate = {m.name: candidate[m.name] for m in problem.multipliers} or candidate
    report = svmsym.verify(problem, candidate=candidate, kernel=kernel, **data)
    assert report.ok, report
    assert hasattr(module_of(problem), "decision_function") == (problem.decision is not None)
    if problem.decision is not None:
        keys = ["X" if d.name == "@x" else d.name[1:] for d in problem.inputs]
        new = {key: data[key][:7] + (0.3 if key == "X" else 0) for key in keys}
        # Offsets need not be unique, so compare at the module's own.
        stored, scalars = expected._data, {v.name: v for v in problem.variables if not v.is_vector}
        stored.values.update(read_values({name: found[name] for name in scalars}, scalars, stored))
        scores = module_of(problem).decision_function(found, **new)
        np.testing.assert_allclose(scores, expected.decision_function(**new), atol=1e-4)


def test_random_problems_match():
    matched = 0
    for seed in range(12):
        try:
            problem = svmsym.Problem.parse(random_problem(random.Random(seed)))
            data = data_for(problem, seed, n=6)
            svmsym.solve(problem, **data)
        except (svmsym.ProblemError, svmsym.NoSolution):
            continue
        assert_matches(problem, data)
        matched += 1
    assert matched >= 4


def test_it_follows_the_primals_text():
    data, doubled = data_for(SOFT), svmsym.Problem.parse(SOFT.text.replace("+ C *", "+ 2 * C *"))
    twice = module_of(SOFT).solve(**data, C=2)["objective"]
    assert module_of(doubled).solve(**data)["objective"] == pytest.approx(twice)
    assert module_of(SOFT).solve(**data)["objective"] != pytest.approx(twice)


def test_arguments_are_read_as_svmsym_reads_them():
    found = module_of(SOFT).solve([0, 2], [["no"], ["yes"]], 10)
    assert (found["theta"][0], found["theta_0"]) == pytest.approx((1, -1))
    assert_matches(PROBLEMS["hinge"], data_for(SOFT) | {"lambda_": 0.3})
    assert_matches(PROBLEMS["hinge-prior"], data_for(SOFT) | {"theta_prior": [1, -2, 0.5]})
    assert_matches(SOFT, data_for(SOFT) | {"C": 1e-9})
    words = np.array(list("cab"))[np.arange(24) % 3]
    assert_matches(PROBLEMS["crammer-singer"], data_for(SOFT) | {"y": words})


@pytest.mark.parametrize(
    "text",
    [
        "variable a\nminimize (a - 3)^2 + 1",
        "index k in 1..m\nparam c[k] = 2\nvariable a[k]\nminimize sum(k, (a[k] - c[k])^2 + a[k])",
        "index k in 1..3\nvariable a[k]: nonnegative\nmaximize sum(k, a[k] - a[k]^2)",
    ],
)
def test_problems_with_no_data(text):
    assert_matches(svmsym.Problem.parse(text), {"m": 4} if "1..m" in text else {})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([0, np.nan], [0, 1]), "X must be finite"),
        (([0, 1, 2], [0, 1]), "y has n = 2"),
        (([0, 1], [1, 1]), "two different labels"),
        (([0, 1], [0, 1], -1), "C must be positive"),
        (([], []), "X must have the shape"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        module_of(SOFT).solve(*arguments)


def test_it_raises_where_there_is_no_optimum():
    with pytest.raises(RuntimeError, match="did not converge"):
        module_of(PROBLEMS["hard-margin"]).solve([0, 1, 2], [1, -1, 1])
    with pytest.raises(RuntimeError, match="did not converge"):
        module_of(PROBLEMS["nu-svc"]).solve([0, 1, 2, 4], [0, 0, 0, 1], nu=0.51)
    with pytest.raises(ValueError, match="not concave"):
        module_of(SOFT).solve([1, 2], [-1, 1], kernel=lambda A, B: np.tanh(A @ B.T))


@pytest.mark.parametrize("title", TITLES)
def test_titles_and_names_stay_text(title):
    problem, plain = (svmsym.Problem.parse(CLASHES.format(title=t)) for t in (title, "Plain"))
    trees = [ast.parse(generate(derived(p))) for p in (problem, plain)]
    assert [ast.dump(node) for node in trees[0].body[1:]] == list(map(ast.dump, trees[1].body[1:]))
    assert generate(derived(problem)).isascii()
    printable = [c for c in problem.title if c.isprintable() and c != " "]
    assert "".join(module_of(problem).__doc__.split()).startswith("".join(printable))
    data = data_for(SOFT) | {"np": 3, "lambda_": 0.2}
    found, expected = assert_matches(problem, data)
    scores = module_of(problem).decision_function(found, data["X"])
    np.testing.assert_allclose(scores, expected.decision_function(data["X"]), atol=1e-4)


def test_a_variable_called_objective_gives_way():
    problem = svmsym.Problem.parse("variable objective\nminimize (objective - 3)^2 + 1")
    assert module_of(problem).solve() == pytest.approx({"objective": 1, "objective_": 3})


def test_the_docstring_states_both_problems():
    text = module_of(SOFT).__doc__
    assert "minimize norm(theta)^2 / 2 + C * sum(i, xi[i])" in text
    assert "maximize sum(i, alpha[i])" in text
    assert "alpha[i] <= C" in text


def test_it_imports_only_numpy_and_cvxopt_and_passes_ruff(tmp_path):
    clashing = [svmsym.Problem.parse(CLASHES.format(title=title)) for title in TITLES]
    for number, problem in enumerate([*PROBLEMS.values(), *clashing]):
        source = generate(derived(problem))
        imports = [
            ast.unparse(node)
            for node in ast.walk(ast.parse(source))
            if isinstance(node, ast.Import | ast.ImportFrom)
        ]
        warns = ["import warnings"] * ("warnings.warn(" in source)
        assert imports == [*warns, "import cvxopt", "import numpy as np"]
        (tmp_path / f"generated_{number}.py").write_text(source, encoding="utf-8")
    config = Path(__file__).parents[2] / "pyproject.toml"
    command = [sys.executable, "-m", "ruff", "check", "--no-cache", "--config", config, tmp_path]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def test_it_runs_without_svmsym(tmp_path):
    (tmp_path / "soft.py").write_text(generate(derived(SOFT)), encoding="utf-8")
    script = "import soft, sys; print(round(soft.solve([0, 2], [0, 1])['theta_0'], 4), "
    script += "'svmsym' in sys.modules)"
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert done.stdout.split() == [b"-1.0", b"False"], done.stderr


@pytest.mark.parametrize("encoding", ["cp1252", "ascii", "utf-8"])
def test_it_imports_whichever_encoding_wrote_it(encoding, tmp_path):
    problem = svmsym.Problem.parse("problem Café ν\nvariable a\nminimize (a - 3)^2")
    (tmp_path / "cafe.py").write_text(svmsym.derive(problem).python(), encoding=encoding)
    assert runpy.run_path(tmp_path / "cafe.py")["__doc__"].startswith("Café ν")


FUSED = svmsym.Problem.parse("""
index i in 1..n
data y[i]: real
data next[i]: in 1..n
variable beta[i]
minimize sum(i, (y[i] - beta[i])^2 / 2 + abs(beta[next[i]] - beta[i]))
""")
SIGNAL = [0, 3, 1, 4, 2]


@pytest.mark.parametrize(
    "given",
    [
        {"next": [2, 3, 4, 5, 5]},
        {"next": [1, 2, 3, 4, 4], "first_index": 0},
        {"next": [1, 2, 3, 4, 4], "first_index": 1},
        {"next": [0, 0, 1, 2, 3]},
        {"next": [2, 3, 4, 5, 1]},
        {"next": list("bcdea")},
    ],
)
def test_positions_are_read_as_svmsym_reads_them(given):
    assert_matches(FUSED, {"y": SIGNAL, **given})


def test_doubtful_positions_are_never_renumbered_in_silence():
    solve = module_of(FUSED).solve
    with pytest.warns(UserWarning, match="renumbered"):
        solve(SIGNAL, [2, 3, 4, 5, 6])
    with pytest.raises(ValueError, match="next must hold only"):
        solve(SIGNAL, [2, 3, 4, 5, 6], first_index=1)
    with pytest.raises(ValueError, match="pass first_index"):
        solve(SIGNAL, [1, 2, 3, 4, 4])


def test_a_graph_may_be_given_by_its_edges_and_its_size():
    text = "index i in 1..n\nindex e in 1..m\ndata a[e]: in 1..n\ndata b[e]: in 1..n\n"
    text += "variable v[i]\nminimize sum(i, v[i]^2) + sum(e, (v[a[e]] - v[b[e]] - 1)^2)"
    assert_matches(svmsym.Problem.parse(text), {"a": [0, 1], "b": [1, 3], "n": 5})
