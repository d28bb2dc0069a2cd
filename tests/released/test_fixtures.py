"""What a release stored opens, predicts and verifies. A folder names the commit that wrote it."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest

import svmsym

FOLDER = Path(__file__).parent / "2e01b55"
EXPECTED = json.loads((FOLDER / "expected.json").read_text())
X, NEW = np.array(EXPECTED["X"]), np.array(EXPECTED["new"])

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")


def opened(name):
    path = FOLDER / name
    return pickle.loads(path.read_bytes()) if path.suffix == ".pickle" else svmsym.load(path)


def target(name):
    return EXPECTED["targets"][EXPECTED["files"][name]["target"]]


def named(ending):
    return [name for name in EXPECTED["files"] if name.endswith(ending)]


def near(predictions, share):
    return predictions if isinstance(predictions[0], str) else pytest.approx(predictions, rel=share)


@pytest.mark.parametrize("name", EXPECTED["files"])
def test_it_predicts_as_it_did(name):
    model, expected = opened(name), EXPECTED["files"][name]
    # Another processor's BLAS may round a sum differently.
    assert model.predict(NEW).tolist() == near(expected["predicted"], 1e-13)
    if expected["scores"] is not None:
        np.testing.assert_allclose(model.decision_function(NEW), expected["scores"], rtol=1e-13)


@pytest.mark.parametrize("name", named(".json"))
def test_a_saved_file_verifies(name):
    assert opened(name).verify(X, target(name)).ok


@pytest.mark.parametrize("name", named(".solution.json"))
def test_lifting_gives_the_same_names_and_the_certificate_checks(name):
    assert list(opened(name)) == EXPECTED["files"][name]["names"]
    certificate = svmsym.Certificate.load(FOLDER / name.replace("solution", "certificate"))
    assert certificate.check(X, target(name)).ok


@pytest.mark.parametrize("name", named(".pickle"))
def test_a_pickle_is_whole(name):
    model = opened(name)
    solutions = getattr(model, "solution_", None) or getattr(model, "solutions", model)
    for solution in solutions if isinstance(solutions, tuple | list) else [solutions]:
        assert solution.verify(tolerance=1e-8).ok
        assert solution.certify().check().ok
    again = pickle.loads(pickle.dumps(model))
    assert np.array_equal(again.predict(NEW), model.predict(NEW))


@pytest.mark.parametrize("name", [name for name in named(".pickle") if name.startswith("sv")])
def test_a_pickled_estimator_fits_again(name):
    model = opened(name)
    before = model.predict(NEW).tolist()
    assert model.fit(X, target(name)).predict(NEW).tolist() == near(before, 1e-5)
