"""The derivation that users hold, and the SymPy objects inside it."""

import pickle

import pytest
import sympy

import svmsym
from svmsym.checks.inexact import Near
from svmsym.checks.instances import Instance
from svmsym.checks.interpreter import Vector, evaluate
from svmsym.symbolic.engine import derived
from tests.support.problems import CATALOGUE
from tests.support.sums import unrolled

alpha, mu, xi, theta, x, y = map(sympy.IndexedBase, ("alpha", "mu", "xi", "theta", "x", "y"))
C, theta_0, n, d = sympy.symbols("C theta_0 n d")
i = sympy.Symbol("i", integer=True)
ROWS, COLUMNS = (1, 2, 3), (1, 2)


@pytest.fixture(scope="module")
def soft():
    return svmsym.derive("soft-margin")


def small(expression):
    return expression.subs(n, 3).subs(d, 2).doit()


def same(first, second):
    return sympy.expand(first - second) == 0


def test_the_lagrangian_opens_into_coordinates(soft):
    expected = sum(theta[k] ** 2 for k in COLUMNS) / 2
    for r in ROWS:
        f = sum(theta[k] * x[r, k] for k in COLUMNS) + theta_0
        expected += C * xi[r] - mu[r] * xi[r] - alpha[r] * (y[r] * f - 1 + xi[r])
    assert same(small(soft.lagrangian), expected)
    assert same(soft.lagrangian.subs({"n": 3, "d": 2}).doit(), expected)
    assert same(soft.lagrangian.doit().subs({"n": 3, "d": 2}).doit(), expected)


@pytest.mark.parametrize(
    ("by", "expected"),
    [
        (theta_0, -sum(alpha[r] * y[r] for r in ROWS)),
        (xi[2], C - alpha[2] - mu[2]),
        (theta[1], theta[1] - sum(alpha[r] * y[r] * x[r, 1] for r in ROWS)),
        (x[2, 1], -alpha[2] * y[2] * theta[1]),
        (C, sum(xi[r] for r in ROWS)),
    ],
)
def test_derivatives_are_right_before_and_after_opening(soft, by, expected):
    assert same(small(soft.lagrangian).diff(by), expected)
    assert same(small(soft.lagrangian.diff(by)), expected)


def test_a_whole_vector_is_not_taken_for_a_scalar(soft):
    with pytest.raises(ValueError, match="derivative"):
        soft.lagrangian.diff(soft.stationarity["theta"].lhs)
    assert soft.lagrangian.diff(sympy.Symbol("theta")).has(sympy.Derivative)


def test_stationarity_by_name_by_position_and_in_a_loop(soft):
    stationarity = soft.stationarity
    assert stationarity.keys() == ("theta", "theta_0", "xi") and "xi" in stationarity
    assert [type(equation) for equation in stationarity] == [sympy.Eq] * 3
    assert stationarity[1] == stationarity["theta_0"] == dict(stationarity)["theta_0"]
    assert sympy.solve(stationarity["xi"], mu[i]) == [C - alpha[i]]
    with pytest.raises(KeyError, match="theta, theta_0, xi"):
        stationarity["w"]


def test_the_four_parts_of_the_kkt_system(soft):
    kkt = soft.kkt
    assert list(kkt.dual_feasibility) == [alpha[i] >= 0, mu[i] >= 0]
    assert kkt.primal_feasibility["mu"] == (xi[i] >= 0)
    assert kkt.complementary_slackness["mu"] == sympy.Eq(mu[i] * xi[i], 0)
    assert len(list(kkt)) == 9


def test_the_dual(soft):
    dual = soft.dual
    gram = {(r, s): sum(x[r, k] * x[s, k] for k in COLUMNS) for r in ROWS for s in ROWS}
    square = sum(alpha[r] * alpha[s] * y[r] * y[s] * value for (r, s), value in gram.items())
    assert (dual.sense, dual.variables) == ("maximize", (alpha[i],))
    assert same(small(dual.objective), sum(alpha[r] for r in ROWS) - square / 2)
    balance = sympy.Eq(sympy.Sum(alpha[i] * y[i], (i, 1, n)), 0)
    assert dual.constraints == (balance, alpha[i] >= 0, alpha[i] <= C)
    new = sympy.IndexedBase("x_new")
    products = sum(alpha[r] * y[r] * x[r, k] * new[k] for r in ROWS for k in COLUMNS)
    assert same(small(dual.decision), products + theta_0)


@pytest.mark.parametrize("name", CATALOGUE)
def test_sympy_and_the_exact_interpreter_agree(name):
    derivation, record = svmsym.derive(name), derived(CATALOGUE[name]).record
    instance = Instance(record.scope, 0)
    unknowns = [n for n, own in record.scope.items() if own.role in ("variable", "multiplier")]
    values, numbers = {**instance.given, **instance.draw(unknowns)}, {}
    for own, entries in values.items():
        for entry, value in entries.items():
            parts = enumerate(value.entries) if isinstance(value, Vector) else [(None, value)]
            for k, part in parts:
                place = tuple(p + 1 for p in (*entry, k) if p is not None)
                key = sympy.IndexedBase(own)[place] if place else sympy.Symbol(own)
                numbers[key] = sympy.Rational(part) + int(record.scope[own].kind == "index")
    sizes = {own: values[own][()] for own, known in record.scope.items() if known.role == "size"}
    pairs = [
        (derivation.lagrangian, record.kkt.lagrangian),
        (derivation.dual.printed.objective, record.dual.objective),
    ]
    indices = {own for own, known in record.scope.items() if known.kind in ("sign", "index")}
    labels = {key: value for key, value in numbers.items() if str(key).split("[")[0] in indices}
    for expression, tree in pairs:
        opened = unrolled(expression.subs(sizes)).xreplace(labels)
        if isinstance(expected := evaluate(tree, values, {}), Near):
            # The interpreter takes log|a| where a < 0, which is the logarithm's real part.
            found = opened.xreplace({key: sympy.Float(value, 60) for key, value in numbers.items()})
            assert abs(sympy.re(found.evalf(60)) - sympy.Rational(expected.value)) < 1e-30
        else:
            assert opened.xreplace(numbers) == expected


def test_the_steps(soft):
    steps = soft.steps
    assert [(step.rule, step.subject) for step in steps] == [
        ("collect", ""),
        ("vanish", "theta_0"),
        ("vanish", "xi"),
        ("minimise", "theta"),
        ("solve", "mu"),
    ]
    assert (steps[0].before, steps[-1].after) == (soft.lagrangian, soft.dual.objective)
    assert steps[-1].way_back[0] == sympy.Eq(mu[i], C - alpha[i])
    assert steps[-1].constraints == soft.dual.constraints
    assert "linear in θ₀" in steps[1].reason and steps[1].reason.endswith("vanishes.")
    [minimise] = [step for step in svmsym.derive("hinge").steps if step.rule == "minimise"]
    assert minimise.assumptions == (2 * sympy.Symbol("lambda") > 0,)


def test_a_shift_tells_the_variable_from_the_duals_multiplier():
    [shift] = [step for step in svmsym.derive("svdd").steps if step.rule == "shift"]
    assert str(shift.way_back) == "(Eq(r, r_dual + dot(c, c)),)"


def test_the_kernel_dual(soft):
    assert soft.kernel_obstacle is None
    k = sympy.Function("k")
    assert (
        str(soft.kernel_dual.decision) == "theta_0 + Sum(k(x[i], x_new)*alpha[i]*y[i], (i, 1, n))"
    )
    linear = soft.kernel_dual.objective.replace(k, lambda a, b: a[1] * b[1] + a[2] * b[2])
    assert same(small(linear), small(soft.dual.objective))
    with pytest.raises(svmsym.ProblemError, match="theta_prior is a fixed vector"):
        _ = svmsym.derive("hinge-prior").kernel_dual


def test_a_partial_derivation_has_all_but_the_dual():
    unbounded = "variable w\nvariable b\nminimize w^2 + b\nsubject to\nalpha: w >= 1"
    partial = svmsym.derive(svmsym.Problem.parse(unbounded), partial=True)
    assert partial.stationarity.keys() == ("w", "b") and not partial.steps
    assert r"\alpha" in partial._repr_latex_() and partial.kernel_obstacle
    for name in ("dual", "kernel_dual"):
        with pytest.raises(svmsym.ProblemError, match="no finite optimum"):
            getattr(partial, name)
    assert str(pickle.loads(pickle.dumps(partial))) == str(partial)


def test_everything_is_typeset_in_jupyter(soft):
    assert soft._repr_markdown_() == soft.markdown()
    for part in (soft, soft.lagrangian, soft.stationarity, soft.kkt, soft.dual, soft.kernel_dual):
        assert part._repr_latex_().startswith("$") and r"\alpha" in part._repr_latex_()
    assert r"\underbrace" in soft.steps._repr_markdown_()
    assert "0 ≤ αᵢ ≤ C" in repr(soft.dual)


def test_pickling(soft):
    copy = pickle.loads(pickle.dumps(soft))
    assert copy.latex() == soft.latex() and copy.check().ok
    assert pickle.loads(pickle.dumps(soft.dual.objective)) == soft.dual.objective
    assert pickle.loads(pickle.dumps(soft.dual)).objective == soft.dual.objective


def test_saving_by_suffix(soft, tmp_path):
    options = {"level": "brief", "notation": "alpha"}
    for suffix, printer in {"tex": soft.latex, "md": soft.markdown, "txt": soft.text}.items():
        soft.save(tmp_path / f"a.{suffix}", **options)
        assert (tmp_path / f"a.{suffix}").read_text("utf-8") == printer(**options)
    soft.save(tmp_path / "b.tex", standalone=False)
    assert r"\documentclass" not in (tmp_path / "b.tex").read_text()
    for path in (tmp_path / "a.docx", tmp_path / "missing" / "a.md", None):
        with pytest.raises(svmsym.DataError, match="cannot"):
            soft.save(path)
