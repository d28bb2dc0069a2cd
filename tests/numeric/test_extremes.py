"""Numbers at the ends of float64 give a solution or an SvmsymError, and no other exception."""

from contextlib import suppress

import numpy as np
import pytest

import svmsym
from svmsym import RBF, Polynomial
from tests.support.problems import CATALOGUE, data_for

pytestmark = pytest.mark.filterwarnings("error", "ignore::svmsym.AccuracyWarning")

SCALES = [5e-324, 1e-308, 1e-300, 1e-200, 1e-100, 1e75, 1e100, 1e149, 1e308]


def test_a_tiny_C_with_a_polynomial_kernel():
    solution = svmsym.solve("soft-margin", *svmsym.examples.XOR, kernel=Polynomial(2), C=1e-300)
    assert solution.objective == pytest.approx(4e-300, rel=1e-9, abs=0)
    assert not [note for note in solution.notes if "no effect" in note]


def test_an_optimum_of_zero_is_called_trivial():
    solution = svmsym.solve("nu-svc", *svmsym.examples.XOR, nu=0.5)
    assert solution.verified and solution.objective == 0 and solution.margin is None
    assert solution.notes[0].startswith("The optimum is 0 and the model is trivial")
    other = svmsym.solve("soft-margin", *svmsym.examples.XOR)
    assert "no effect" in other.notes[0] and "optimum is 0" not in other.notes[0]


@pytest.mark.parametrize("name", CATALOGUE)
def test_the_catalogue(name, tmp_path):
    problem, random, solved = CATALOGUE[name], np.random.default_rng(0), 0
    scalars = [d.name for d in problem.givens if d.role == "param" and not d.ref.indices]
    for scale in SCALES:
        data = data_for(problem, n=6)
        kernel = random.choice([None, None, Polynomial(), Polynomial(gamma=scale), RBF(scale)])
        if (extreme := random.choice([*scalars, "X"])) == "X":
            data["X"] = np.clip(data["X"], -1, 1) * scale
        else:
            data[extreme.replace("lambda", "lambda_")] = scale
        try:
            solution = svmsym.solve(problem, kernel=kernel, **data)
        except svmsym.SvmsymError:
            continue
        solved += 1
        solution.save(tmp_path / "solution.json")
        loaded = svmsym.load(tmp_path / "solution.json")
        assert np.array_equal(loaded.predict(data["X"]), solution.predict(data["X"]))
        with suppress(svmsym.SvmsymError):
            svmsym.verify(problem, candidate=dict(solution), kernel=kernel, **data)
        with suppress(svmsym.SvmsymError):
            assert solution.certify().check().ok
    assert solved
