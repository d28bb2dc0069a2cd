"""Every problem's optimum is CVXPY's for the primal, and the emitted functions agree with it."""

import numpy as np
import pytest
from scipy import sparse

import svmsym
from svmsym.symbolic.engine import derived
from tests.support.cvxpy_oracle import keyword_of, solve_primal
from tests.support.problems import CATALOGUE, LITERATURE, PROBLEMS, data_for

WITH_KERNELS = [name for name, p in PROBLEMS.items() if svmsym.derive(p).kernel_obstacle is None]
WITH_TABLES = [name for name, p in PROBLEMS.items() if np.ndim(data_for(p).get("X")) == 2]


def inputs(problem, data):
    names = ("X" if d.name == "@x" else d.name[1:] for d in problem.inputs)
    return {name: data[name] for name in names}


@pytest.mark.parametrize("name", PROBLEMS)
def test_the_optimum_is_cvxpys(name):
    problem = PROBLEMS[name]
    data = data_for(problem)
    tunable = [d for d in problem.givens if d.role == "param" and d.name not in ("nu", "D")]
    data |= {keyword_of(d.name): [0.3, -0.2, 0.1] if d.is_vector else 0.7 for d in tunable}
    if name == "nearest-points":
        data["z"] += 5
    solution, (status, optimum) = svmsym.solve(problem, **data), solve_primal(problem, data)
    assert status == "optimal" and abs(optimum) > 1e-4
    assert solution.verify().ok and solution.gap <= 1e-9
    assert solution.objective == pytest.approx(optimum, rel=1e-6)

    functions = svmsym.derive(problem).functions()
    assert functions.primal_objective(solution, **data) == pytest.approx(optimum, rel=1e-6)
    assert functions.dual_objective(solution, **data) == pytest.approx(optimum, rel=1e-6)
    # Only a QP's answer is polished. Elsewhere a gradient is as large as the root of the gap.
    curved = 0 if derived(problem).record.qp else 10 * np.sqrt(solution.gap)
    for part, residuals in functions.kkt_residuals(solution, **data).items():
        allowed = 1e-8 + curved * (part == "stationarity")
        assert all(np.abs(residual).max() < allowed for residual in residuals.values())


def test_at_least_six_problems_come_from_outside_the_catalogue():
    assert len(LITERATURE) >= 6 and not LITERATURE.keys() & CATALOGUE.keys()


@pytest.mark.parametrize("name", WITH_KERNELS)
def test_a_kernel_solves_the_problem_on_its_features(name):
    problem, kernel = PROBLEMS[name], svmsym.Polynomial(degree=2, gamma=0.5, coef0=1)
    data, features = data_for(problem), kernel.feature_map(3)
    mapped = data | {
        key: features.transform(data[key].reshape(-1, 3)).reshape(*data[key].shape[:-1], -1)
        for key in data.keys() & {"X", "z"}
    }
    implicit, explicit = (
        svmsym.solve(problem, kernel=kernel, **data),
        svmsym.solve(problem, **mapped),
    )
    assert implicit.verified and explicit.verified
    assert implicit.objective == pytest.approx(explicit.objective, rel=1e-8)
    dual = svmsym.derive(problem).functions().dual_objective(implicit, kernel=kernel, **data)
    assert dual == pytest.approx(explicit.objective, rel=1e-8)
    # Offsets need not be unique, so compare differences between rows that share one.
    scores = implicit.decision_function(**inputs(problem, data))
    expected = explicit.decision_function(**inputs(problem, mapped))
    assert scores[1:6] - scores[0] == pytest.approx(expected[1:6] - expected[0], abs=1e-6)


@pytest.mark.parametrize("name", WITH_TABLES)
def test_sparse_input_gives_the_same_optimum(name):
    problem = PROBLEMS[name]
    data = data_for(problem)
    data["X"][::3, 1] = 0
    if name == "nearest-points":
        data["z"] += 5
    packed = svmsym.solve(problem, **data | {"X": sparse.csr_matrix(data["X"])})
    assert packed.verified
    assert packed.objective == pytest.approx(svmsym.solve(problem, **data).objective, rel=1e-8)


@pytest.mark.parametrize("name", ["soft-margin", "nu-svr", "svm-plus", "crammer-singer", "lpboost"])
def test_gradients_match_finite_differences(name):
    problem, random = PROBLEMS[name], np.random.default_rng(1)
    data, functions = data_for(problem), svmsym.derive(problem).functions()
    point = {k: random.normal(size=np.shape(v)) for k, v in svmsym.solve(problem, **data).items()}
    for objective, gradient in [
        (functions.primal_objective, functions.primal_gradient),
        (functions.dual_objective, functions.dual_gradient),
    ]:
        for key, slope in gradient(point, **data).items():
            step = random.normal(size=np.shape(slope))
            ahead, behind = (
                objective(point | {key: point[key] + s}, **data) for s in (step, -step)
            )
            assert (ahead - behind) / 2 == pytest.approx(np.vdot(slope, step))


def test_residuals_show_a_point_that_is_not_optimal():
    data = data_for(CATALOGUE["soft-margin"])
    solution, functions = (
        svmsym.solve("soft-margin", **data),
        svmsym.derive("soft-margin").functions(),
    )
    wrong = dict(solution, theta_0=solution["theta_0"] + 1, alpha=solution["alpha"] - 0.1)
    for residuals in functions.kkt_residuals(wrong, **data).values():
        assert max(np.abs(residual).max() for residual in residuals.values()) > 0.05


def test_the_qp_has_the_textbook_blocks():
    data = data_for(CATALOGUE["soft-margin"])
    qp, signed = (
        svmsym.derive("soft-margin").functions().qp(C=3, **data),
        data["y"][:, None] * data["X"],
    )
    hessian, linear, constant = qp.dense()
    assert hessian == pytest.approx(signed @ signed.T)
    assert set(linear) == {-1} and constant == 0
    assert np.array_equal(np.abs(qp.equalities @ data["y"]), [24]) and not qp.targets.any()
    assert set(qp.lower) == {0} and set(qp.upper) == {3}
    assert np.shares_memory(qp.blocks[0].points, data["X"])
