"""Formulations as their sources write them, taken through the whole product."""

import types
from dataclasses import replace
from functools import cache

import cvxpy as cp
import numpy as np
import pytest

import svmsym
from svmsym.problem import tree as t
from svmsym.symbolic.engine import derived
from tests.problems import twins
from tests.render.test_compiling import bound_together, complaints
from tests.support.cvxpy_oracle import dual_at, keyword_of, solve_dual, solve_primal, solved
from tests.support.problems import CATALOGUE, EVERY, FURTHER, data_for

WIDER = """max-margin logistic softmax lasso elastic-net robust-svm dwd mkl ordinal rank-svm
    structured laplacian"""
NAMES = [*WIDER.split(), *FURTHER]  # each layer's own tests take the catalogue through the rest
KERNELISED = """max-margin logistic softmax robust-svm dwd mkl ordinal rank-svm structured
    laplacian bounded-ridge cox group-lasso immediate-threshold infinite-push ordinal-implicit
    simple-mkl wolfe-dual"""
HIDDEN_CURVATURE = {"maxent"}  # CVXPY cannot see that log Σ q·exp(a) is convex


@cache
def case(name):
    """Each parameter is moved off its default, since a factor of 1 could be misplaced unseen."""
    problem = EVERY[name]
    tuned = (d for d in problem.givens if d.role == "param")
    data = data_for(problem, n=8) | {keyword_of(d.name): 0.75 * float(d.default) for d in tuned}
    solution = svmsym.solve(problem, **data)
    assert solution.verified and solution.gap <= 1e-9 and abs(solution.objective) > 1e-3
    return problem, data, solution


def optimal(value):
    return "optimal", pytest.approx(value, rel=1e-6)


def test_twenty_or_more_lie_outside_the_catalogue():
    assert len(FURTHER) >= 20 and not FURTHER.keys() & CATALOGUE.keys()


@pytest.mark.parametrize("name", NAMES)
def test_the_optimum_is_that_of_the_twin_and_of_the_tree(name):
    problem, data, solution = case(name)
    twin = cp.Problem(*getattr(twins, name.replace("-", "_"))(**data))
    assert solved(twin) == optimal(solution.objective)
    assert solve_primal(problem, data) == optimal(solution.objective)


@pytest.mark.parametrize("name", NAMES)
def test_the_printed_dual_has_the_same_optimum(name):
    problem, data, solution = case(name)
    assert svmsym.derive(problem).check().ok
    value, violation = dual_at(derived(problem).record, data, solution)
    assert value == pytest.approx(solution.objective, rel=1e-8) and violation < 1e-8
    if name not in HIDDEN_CURVATURE:
        assert solve_dual(derived(problem).record, data) == optimal(solution.objective)


def test_a_wrong_dual_would_be_seen():
    problem, data, solution = case("dwd")
    record = derived(problem).record
    conditions = record.dual.conditions
    looser = replace(record, dual=replace(record.dual, conditions=conditions[1:]))
    assert solve_dual(looser, data) != optimal(solution.objective)
    moved = tuple(replace(c, right=t.add([c.right, t.ONE])) for c in conditions)
    wrong = replace(record.dual, objective=t.add([record.dual.objective, t.ONE]), conditions=moved)
    value, violation = dual_at(replace(record, dual=wrong), data, solution)
    assert value == pytest.approx(solution.objective + 1) and violation > 0.9


@pytest.mark.parametrize("name", FURTHER)
def test_the_answer_is_verified_and_a_near_one_is_not(name):
    problem, data, solution = case(name)
    for candidate in (dict(solution), {v.name: solution[v.name] for v in problem.variables}):
        assert svmsym.verify(problem, candidate=candidate, **data).ok
        near = {key: 0.98 * value for key, value in candidate.items()}
        assert not svmsym.verify(problem, candidate=near, **data).ok


@pytest.mark.parametrize("name", NAMES)
def test_it_is_saved_loaded_and_certified(name, tmp_path):
    _, data, solution = case(name)
    solution.save(tmp_path / "model.json")
    assert svmsym.load(tmp_path / "model.json").verify(**data).ok
    solution.certify().save(tmp_path / "certificate.json")
    certificate = svmsym.Certificate.load(tmp_path / "certificate.json")
    assert certificate.check(**data).ok
    assert [*certificate.bounds] == pytest.approx([solution.objective] * 2, rel=1e-8)


@pytest.mark.parametrize("name", FURTHER)
def test_the_generated_python_finds_the_optimum(name):
    problem, data, solution = case(name)
    module = types.ModuleType("generated")
    exec(svmsym.derive(problem).python(), module.__dict__)
    found = module.solve(**data)
    assert found["objective"] == pytest.approx(solution.objective, rel=1e-6)
    assert all(np.shape(found[v.name]) == np.shape(solution[v.name]) for v in problem.variables)


@pytest.mark.parametrize("name", KERNELISED.split())
def test_a_kernel_solves_the_problem_on_its_features(name):
    problem, data, _ = case(name)
    kernel, mapped = svmsym.Polynomial(degree=2, gamma=0.5, coef0=1), dict(data)
    for key in (keyword_of(d.name) for d in problem.givens if d.is_vector):
        features = kernel.feature_map(3).transform(data[key].reshape(-1, 3))
        mapped[key] = features.reshape(*data[key].shape[:-1], -1)
    solution = svmsym.solve(problem, kernel=kernel, **data)
    assert solution.verified and solve_primal(problem, mapped) == optimal(solution.objective)


def test_no_other_has_a_kernel_form():
    found = {name for name in NAMES if svmsym.derive(EVERY[name]).kernel_obstacle is None}
    assert found == {*KERNELISED.split()}


def test_every_document_fits_its_page(pdflatex, tmp_path):
    documents = [svmsym.derive(problem).latex() for problem in FURTHER.values()]
    assert complaints(pdflatex, tmp_path, bound_together(documents)) == []
