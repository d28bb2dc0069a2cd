import copy
import json
import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

import svmsym
from svmsym import DataError, Solution, SvmsymError
from svmsym.model import Model, fit, load

HERE = Path(__file__).parent
X = np.array([[0, 1], [1, 0], [4, 5], [5, 3], [9, 0], [8, 2.0]])
Y = np.array(["ash", "ash", "elm", "elm", "oak", "oak"])


def test_the_sample_of_a_version_1_solution_loads():
    solution = load(HERE / "solution-1.json")
    assert isinstance(solution, Solution)
    assert solution["theta"] == pytest.approx([-6 / 41, 14 / 41])
    assert solution.decision_function([[0, 0]]) == pytest.approx([-19 / 41])


def test_the_sample_of_a_version_1_model_loads():
    model = load(HERE / "model-1.json")
    fresh = fit("soft-margin", X, Y, C=10, scale="range", kernel=svmsym.RBF(gamma=0.5))
    assert isinstance(model, Model) and model.layout.names == ["height", "girth"]
    assert model.predict(X + 0.25).tolist() == Y.tolist()
    assert model.decision_function(X + 0.25) == pytest.approx(fresh.decision_function(X + 0.25))
    assert model.verify(X, Y).ok


def test_the_sample_of_a_version_2_model_loads():
    model, older = load(HERE / "model-2.json"), load(HERE / "model-1.json")
    assert np.array_equal(model.decision_function(X + 0.25), older.decision_function(X + 0.25))
    assert model.verified and model.verify(X, Y).ok


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    """Stored models of every shape, each with the arguments that it predicts from."""
    path, two = tmp_path_factory.mktemp("stored") / "model.json", Y == "ash"
    tasks = {"t": [1, 2, 1, 2, 1, 2]}
    made = [
        (svmsym.solve("soft-margin", sparse.csr_array(X), two, kernel=svmsym.RBF()), X, {}),
        (svmsym.solve("crammer-singer", X, Y, kernel=svmsym.Polynomial()), X, {}),
        (svmsym.solve("tests/problems/multi-task.svm", X, two, **tasks), X, tasks),
        (fit("svdd", X, kernel=svmsym.RBF(), scale="standard"), X, {}),
        (fit("soft-margin", X @ X.T, Y, kernel=svmsym.Precomputed()), X @ X.T, {}),
    ]
    found = [
        (json.loads((HERE / name).read_text()), X, {})
        for name in ("solution-1.json", "model-1.json")
    ]
    for model, points, more in made:
        model.save(path)
        found.append((json.loads(path.read_text()), points, more))
    return path, found


def places(node, trail=()):
    """The way to each field, and to the first entry of each list."""
    children = (
        node.items()
        if isinstance(node, dict)
        else enumerate(node[:1])
        if isinstance(node, list)
        else ()
    )
    for key, child in children:
        yield (*trail, key)
        yield from places(child, (*trail, key))


ABSENT = object()
DAMAGE = [
    ABSENT,
    None,
    True,
    -1,
    0,
    1,
    3,
    10**12,
    10**400,
    1e300,
    0.5,
    "",
    "x",
    [],
    {},
    [[]],
    [0],
    ["a", "b"],
    {"x": 1},
]


def damaged(document, trail, value):
    document = parent = copy.deepcopy(document)
    for key in trail[:-1]:
        parent = parent[key]
    if value is ABSENT:
        del parent[trail[-1]]
    else:
        parent[trail[-1]] = value
    return json.dumps(document)


def use(path, points, more):
    """Any exception but an SvmsymError escapes, and fails the test."""
    try:
        model = load(path)
        described = (repr(model), dict(model), model.parameters, model.classes, model.support)
        assert described and len(model.predict(points, **more)) == len(points)
    except SvmsymError as error:
        assert str(error)


@settings(max_examples=300)
@given(st.data())
def test_a_damaged_field_raises_only_svmsym_errors(samples, data):
    path, found = samples
    document, points, more = found[data.draw(st.integers(0, len(found) - 1))]
    trail = data.draw(st.sampled_from(list(places(document))))
    path.write_text(damaged(document, trail, data.draw(st.sampled_from(DAMAGE))))
    use(path, points, more)


@pytest.mark.parametrize(
    ("trail", "value", "message"),
    [
        (("solutions", 0, "sizes", "d"), 10**12, "memory"),
        (("solutions", 0, "points", "x", "rows", 0), 3, "not ascending|lacks a support vector"),
        (("members", 0), 2, "does not match its classes"),
        (("scaling", "spread", 0), -1, "spread from 0"),
        (("version",), 2, "lacks 'digests'"),
        (("version",), 4, "upgrade svmsym"),
    ],
)
def test_damage_that_would_change_predictions_is_named(tmp_path, trail, value, message):
    stored = json.loads((HERE / "model-1.json").read_text())
    (tmp_path / "model.json").write_text(damaged(stored, trail, value))
    with pytest.raises(DataError, match=message):
        load(tmp_path / "model.json")


@settings(max_examples=100)
@given(st.sampled_from(["solution-1.json", "model-1.json"]), st.randoms(), st.binary(max_size=3))
def test_damaged_bytes_raise_only_svmsym_errors(samples, name, random, insert):
    path, content = samples[0], (HERE / name).read_bytes()
    at = random.randrange(len(content) - 2)
    path.write_bytes(content[:at] + insert + content[at + random.randrange(4) :])
    use(path, X, {})
    path.write_bytes(content[:at])
    with pytest.raises(DataError):
        load(path)


@settings(max_examples=20)
@given(
    st.sampled_from(["solution-1.json", "model-1.json"]),
    st.sampled_from(["fsync", "replace"]),
    st.sampled_from([OSError(28, "No space left on device"), KeyboardInterrupt()]),
    st.binary(max_size=20),
)
def test_a_failed_write_leaves_the_old_file_whole(tmp_path_factory, name, step, failure, old):
    path = tmp_path_factory.mktemp("write") / "model.json"
    path.write_bytes(old)

    def fail(*_):
        raise failure

    with pytest.MonkeyPatch.context() as patch, pytest.raises((DataError, KeyboardInterrupt)):
        patch.setattr(os, step, fail)
        load(HERE / name).save(path)
    assert path.read_bytes() == old and list(path.parent.iterdir()) == [path]
