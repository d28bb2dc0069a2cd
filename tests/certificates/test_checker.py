"""Forged and damaged certificates. Each forgery carries a correct checksum."""

import ast
import copy
import json
import subprocess
import sys
from fractions import Fraction as F
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import svmsym
from svmsym import Certificate, SvmsymError
from svmsym.certificates import document
from svmsym.certificates.checking.semidefinite import as_integers, require_semidefinite
from svmsym.examples import TWENTY_POINTS

X, Y = TWENTY_POINTS
KINDS = ("exact", "interval", "infeasible")
PATHS = {kind: Path(__file__).with_name(f"{kind}-1.json") for kind in KINDS}
PATHS["curved"] = Path(__file__).with_name("curved-3.json")
SAMPLES = {kind: json.loads(path.read_text()) for kind, path in PATHS.items()}


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("forged") / "proof.json"


def checked(fields, path, X=X, y=Y):
    if fields.keys() >= SAMPLES["exact"].keys():
        fields = fields | {"checksum": document.checksum(fields)}
    path.write_text(json.dumps(fields))
    return Certificate.load(path).check(X, y)


def accepted(*arguments):
    try:
        return checked(*arguments).ok
    except SvmsymError:
        return False


def places(value, trail=()):
    """The trail to everything inside a JSON value."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield (*trail, key)
            yield from places(value[key], (*trail, key))


def at(value, trail):
    return at(value[trail[0]], trail[1:]) if trail else value


def altered(fields, trail, new):
    fields = copy.deepcopy(fields)
    at(fields, trail[:-1])[trail[-1]] = new
    return fields


@pytest.mark.parametrize("kind", KINDS)
def test_the_samples_of_version_1(kind, path):
    certificate = Certificate.load(PATHS[kind])
    assert certificate.kind == kind and certificate.check(X, Y).ok
    assert accepted(SAMPLES[kind], path)


@pytest.mark.parametrize("kind", KINDS)
def test_every_altered_value_is_rejected(kind, path):
    sample, count = SAMPLES[kind], 0
    step = F(1, 10**6 if kind == "interval" else 10**60)
    for trail in places({group: sample[group] for group in ("variables", "multipliers")}):
        old = at(sample, trail)
        if isinstance(old, str):
            forgeries = [str(F(old) + step), str(F(old) - step)]
        elif isinstance(old, dict) and len(trail) == 3:
            forgeries = ["0", {"mu": trail[-1]}, {"alpha": (trail[-1] + 1) % 20}]
        else:
            continue
        for new in forgeries:
            count += 1
            assert not checked(altered(sample, trail, new), path).ok, (trail, new)
    assert count >= 40


@pytest.mark.parametrize("kind", ["exact", "interval"])
def test_false_bounds_are_rejected(kind, path):
    low, high = map(F, SAMPLES[kind]["bounds"])
    tiny = F(1, 10**80)
    for bounds in [(high + tiny, high + tiny), (low - tiny, low - tiny), (high + tiny, low - tiny)]:
        assert not checked(SAMPLES[kind] | {"bounds": list(map(str, bounds))}, path).ok


@pytest.mark.parametrize(
    ("kind", "trail", "new"),
    [
        *[(kind, ("kind",), other) for kind in KINDS for other in KINDS[::2] if other != kind],
        *[(kind, ("data_digest",), "0" * 64) for kind in KINDS],
        *[(kind, ("sizes", size), 19) for kind in KINDS for size in "nd"],
        *[(kind, ("parameters", "C"), 1.000001) for kind in KINDS],
        *[(kind, ("version",), 2) for kind in KINDS],
        *[(kind, ("format",), "svmsym-model") for kind in KINDS],
        *[(kind, ("kernels", "d"), {"name": "rbf", "gamma": 0.5001}) for kind in KINDS],
        *[(kind, ("kernels", "d"), {"name": "precomputed"}) for kind in KINDS],
        ("exact", ("parameters", "C"), 1 + 2**-52),
        ("exact", ("bounds", 0), "0"),
        ("exact", ("kernels", "d"), {"name": "sigmoid", "gamma": 1, "coef0": 0}),
        ("interval", ("kernels",), {}),
        ("infeasible", ("multipliers", "alpha"), ["0"] * 20),
    ],
)
def test_every_altered_field_is_rejected(kind, trail, new, path):
    assert not accepted(altered(SAMPLES[kind], trail, new), path)


@pytest.mark.parametrize(
    ("kinds", "old", "new"),
    [
        (KINDS[:2], "C * sum", "2 * C * sum"),
        (KINDS[:2], "^2 / 2", "^2 / 3"),
        (KINDS[:2], "minimize", "maximize"),
        (KINDS, ">= 1", ">= -1"),
        (KINDS, ">= 1", "<= 1"),
        (KINDS, "y[i] * (", "("),
    ],
)
def test_another_problem_is_rejected(kinds, old, new, path):
    for sample in map(SAMPLES.get, kinds):
        assert old in sample["problem"]
        assert not accepted(sample | {"problem": sample["problem"].replace(old, new)}, path)


@pytest.mark.parametrize("kind", KINDS)
def test_other_data_is_rejected_even_with_its_digest(kind, path):
    sample = SAMPLES[kind]
    row = next(k for k, alpha in enumerate(sample["multipliers"]["alpha"]) if alpha != "0")
    moved, flipped = X.copy(), Y.copy()
    moved[row, 0] += 1e-6
    flipped[row] *= -1
    for other in [(moved, Y), (X, flipped), (X[::-1], Y[::-1]), (X[1:], Y[1:])]:
        assert not checked(sample, path, *other)["data"].ok
        loaded = Certificate.load(path)
        digest = document.data_digest(loaded.problem, loaded._bind({"X": other[0], "y": other[1]}))
        assert not checked(sample | {"data_digest": digest}, path, *other).ok


@pytest.mark.parametrize(
    ("row", "objective", "bound", "a", "u"),
    [
        ("dual feasibility", "(a - 2)^2", "1", "1", "-2"),
        ("primal feasibility", "a^2", "0", "0", "0"),
        ("bounded Lagrangian", "-a", "-1", "1", "0"),
        ("lower bound", "a^2", "4", "2", "2"),
        ("upper bound", "a^2", "1", "2", "2"),
    ],
)
def test_each_condition_alone_rejects_a_false_interval(row, objective, bound, a, u, path):
    """Under a ≥ 1. Each claim meets every other condition."""
    text = f"variable a\nminimize {objective}\nsubject to\nu: a >= 1"
    svmsym.solve(svmsym.Problem.parse(text.replace("-a", "a"))).certify().save(path)
    claim = {"variables": {"a": [a]}, "multipliers": {"u": [u]}, "bounds": [bound] * 2}
    fields = json.loads(path.read_text()) | claim | {"kind": "interval", "problem": text}
    assert [failure.name for failure in checked(fields, path, None, None).failures] == [row]


@pytest.mark.parametrize("kind", KINDS)
def test_cut_or_edited_files(kind, path):
    text = PATHS[kind].read_text().rstrip()
    edited = [text.replace('"reason": "', '"reason": "x'), text.replace('"context": {', '"x": {')]
    for damaged in [*(text[:length] for length in range(0, len(text), 37)), text[:-1], *edited]:
        path.write_text(damaged)
        with pytest.raises(svmsym.DataError):
            Certificate.load(path)


ODD = [None, True, -1, 0, 2**31 - 1, 10**400, 1e308, 1e-320, "", "1/0", "1e9", "٣", "\ud800"]
ODD += ["9" * 5000, "1/" + "7" * 5000, [], [[]], ["1"], {}, {"alpha": 99}, {"xi": 0}, {"mu": 0}]
ODD += [{"theta": 0}, {"theta": [0, 1]}, {"theta": [0, 99]}, {"xi": [0, 0]}, {"alpha": [0, 0]}]


@settings(max_examples=300)
@given(st.sampled_from(sorted(SAMPLES)), st.data())
def test_damage_raises_only_svmsym_errors(path, kind, data):
    fields = SAMPLES[kind]
    for _ in range(data.draw(st.integers(1, 2))):
        name = data.draw(st.sampled_from(sorted(fields)))
        trail = data.draw(st.sampled_from(list(places({name: fields[name]}))))
        fields = altered(fields, trail, data.draw(st.sampled_from(ODD)))
    try:
        report = checked(fields, path)
        loaded = Certificate.load(path)
        assert str(report) and repr(loaded) and [loaded[name] for name in loaded]
    except SvmsymError:
        return
    if report.ok and kind != "infeasible":
        assert loaded.bounds[0] <= F(SAMPLES[kind]["bounds"][1])
        assert loaded.bounds[1] >= F(SAMPLES[kind]["bounds"][0])


@settings(max_examples=100)
@given(st.sampled_from(KINDS), st.integers(0, 10**6), st.binary(min_size=1, max_size=3))
def test_damaged_bytes_are_refused_or_change_nothing(path, kind, place, noise):
    content = PATHS[kind].read_bytes()
    place %= len(content)
    path.write_bytes(content[:place] + noise + content[place + 1 :])
    try:
        loaded = Certificate.load(path)
    except SvmsymError:
        return
    assert loaded._fields == Certificate.load(PATHS[kind])._fields


def test_absurd_claims_meet_a_limit(path):
    sample = SAMPLES["exact"]
    for numbers in (["9" * 100_000] * 20, [f"1/{k}{'0' * 4200}1" for k in range(100, 120)]):
        report = checked(altered(sample, ("multipliers", "alpha"), numbers), path)
        assert "too long" in report["proof"].note
    text = sample["problem"].replace(
        "minimize", "index j, k in 1..1000000\nminimize sum(j, k, 1) +"
    )
    fields = sample | {"problem": text, "sizes": sample["sizes"] | {"1000000": 10**6}}
    assert "steps" in checked(fields, path)["proof"].note


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=6))
def test_floats_become_exactly_their_integers(numbers):
    integers, scale = as_integers(np.array(numbers))
    assert [F(integer, scale) for integer in integers] == list(map(F, numbers))


@pytest.mark.parametrize("rank", [0, 1, 5, 11])
def test_semidefiniteness_is_decided_exactly(rank):
    factor = np.random.default_rng(rank).integers(-3, 4, size=(12, rank)).astype(float)
    gram, rows = factor @ factor.T, list(range(12))
    require_semidefinite(gram, rows)
    require_semidefinite(gram + 2**-40 * np.eye(12), rows)
    for wrong in (gram - 2**-44 * np.eye(12), np.ones((12, 12)) - np.eye(12)):
        with pytest.raises(svmsym.DataError, match="not exactly positive"):
            require_semidefinite(wrong, rows)


def test_the_checker_imports_no_solver_and_no_algebra():
    core = [path.stem for path in Path(document.__file__).with_name("checking").glob("*.py")]
    allowed = {"errors", "report", "numeric.data", "problem", "problem.model", "ground.rationals"}
    allowed |= {
        "atoms",
        "certificates.checking",
        "problem.primal",
        *(f"certificates.checking.{name}" for name in core),
    }
    for name in core:
        tree = ast.parse(
            Path(document.__file__).parent.joinpath("checking", f"{name}.py").read_text()
        )
        for node in ast.walk(tree):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("svmsym"):
                assert node.module.removeprefix("svmsym.") in allowed

    script = (
        "import sys, svmsym, svmsym.examples as e\n"
        "for path in sys.argv[1:]: assert svmsym.Certificate.load(path).check(*e.TWENTY_POINTS)\n"
        "print(*sys.modules)"
    )
    command = [sys.executable, "-c", script, *PATHS.values()]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    barred = ("sympy", "cvxopt", "numba", "svmsym.certificates.search", "svmsym.verification")
    barred += ("svmsym.solvers", "svmsym.numeric.compiled", "svmsym.numeric.emission")
    assert "flint" in loaded and not [name for name in loaded if name.startswith(barred)]
    # Binding reads these two for which data are the features; they hold no algebra.
    symbolic = {name for name in loaded if name.startswith("svmsym.symbolic.")}
    assert symbolic <= {"svmsym.symbolic.kernel_form", "svmsym.problem.records"}
