"""The cases and the offsets' formulas, held against real optima."""

import operator
from dataclasses import replace

import numpy as np
import pytest

import svmsym
from svmsym.checks.interpreter import evaluate, tabulate
from svmsym.problem import tree as t
from svmsym.symbolic import consequences, offsets, rewriting
from svmsym.symbolic.consequences import Claim, analyses
from svmsym.symbolic.engine import derived
from svmsym.symbolic.offsets import recoveries
from svmsym.symbolic.rewriting import Unconfirmed, confirm, over_data, unfolded
from tests.render.corollaries import broken_corollaries
from tests.render.optima import holds, optimum, where
from tests.support.problems import CATALOGUE, PROBLEMS, data_for


def broken_cases(found, values):
    """How many conclusions fail, and how many were tried."""
    results = [
        holds(conclusion, values, at)
        for analysis in found
        for positive in [[Claim(analysis.bound, ">", t.ZERO)] if analysis.bound_may_be_zero else []]
        for case in analysis.cases
        for at in where([*positive, *case.premises], analysis.letters, values, analysis.where)
        for conclusion in case.conclusions
    ]
    return results.count(False), len(results)


@pytest.mark.parametrize("name", PROBLEMS)
def test_every_case_and_formula_holds_at_the_optimum(name):
    record, values = optimum(PROBLEMS[name], data_for(PROBLEMS[name]))
    found = analyses(record)
    broken, tried = broken_cases(found, values)
    assert not broken and (tried or not record.lifted.problem.constraints)
    for slack in (analysis.slack for analysis in found if analysis.slack):
        [analysis] = [a for a in found if a.slack is slack]
        costly = where([Claim(analysis.bound, ">", t.ZERO)], slack.letters, values, analysis.where)
        claim = Claim(t.Ref(slack.name, slack.letters), "==", slack.value)
        assert all(holds(claim, values, at) for at in costly)
    for recovery in recoveries(record, found):
        for at in where(recovery.premises, recovery.letters, values):
            for formula in recovery.formulas:
                for value in filter(None, (formula.value, over_data(formula.value, record))):
                    assert holds(Claim(t.Ref(formula.name), "==", value), values, at)
    if claim := offsets.zero_gap(record):
        assert holds(claim, values, {})
    assert broken_corollaries(record, values) == []


@pytest.mark.parametrize("name", CATALOGUE)
def test_each_lost_scalar_of_the_catalogue_has_a_formula_that_the_data_exercises(name):
    parameters = {"nu-svc": {"nu": 0.7}, "svm-plus": {"C": 10, "gamma": 0.1}}.get(name, {})
    record, values = optimum(CATALOGUE[name], data_for(CATALOGUE[name], seed=1) | parameters)
    found = recoveries(record, analyses(record))
    used = [r for r in found if where(r.premises, r.letters, values)]
    assert {f.name for r in used for f in r.formulas} == set(offsets.offsets(record))
    for recovery in used:
        for at in where(recovery.premises, recovery.letters, values):
            claims = (Claim(t.Ref(f.name), "==", f.value) for f in recovery.formulas)
            assert all(holds(claim, values, at) for claim in claims)


def test_a_planted_wrong_case_is_seen_at_the_optimum():
    record, values = optimum(CATALOGUE["soft-margin"], data_for(CATALOGUE["soft-margin"]))
    [analysis] = analyses(record)
    zero, free, full = analysis.cases
    swapped = (replace(zero, premises=full.premises), free, replace(full, premises=zero.premises))
    assert broken_cases([replace(analysis, cases=swapped)], values)[0]


def test_a_sample_of_weight_zero_may_lie_anywhere():
    data = data_for(CATALOGUE["weighted"])
    data["s"][::3] = 0
    record, values = optimum(CATALOGUE["weighted"], data)
    [analysis] = analyses(record)
    assert not broken_cases([analysis], values)[0]
    assert broken_cases([replace(analysis, bound_may_be_zero=False)], values)[0]
    assert "These hold where Csᵢ > 0" in svmsym.derive("weighted").text()


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("soft-margin", {"C": 1e-3}),
        ("hinge", {"lambda_": 50.0}),
        ("epsilon-svr", {"C": 1e-3, "epsilon": 0.0}),
        ("epsilon-svr", {"epsilon": 10.0}),
        ("svdd", {"C": 0.125}),
    ],
)
def test_with_no_free_multiplier_the_interval_is_exactly_the_optimal_offsets(name, parameters):
    problem = CATALOGUE[name]
    data = data_for(problem) | parameters
    if name == "svdd":  # eight points on a circle, around the others
        data["X"] = 0.1 * (data["X"][:, :2] - 1)
        angles = np.arange(8) * np.pi / 4
        data["X"][:8] = np.c_[np.cos(angles), np.sin(angles)] * np.tile([3, 4], 4)[:, None]
    record, values = optimum(problem, data)
    found = analyses(record)
    recovered = recoveries(record, found)
    assert not any(where(r.premises, r.letters, values) for r in recovered)
    ends = {">=": [], "<=": []}
    for recovery in recovered:
        for bound in recovery.bounds:
            chosen = where(bound.premises, recovery.letters, values)
            ends[bound.relation] += [evaluate(bound.value, values, at) for at in chosen]
    low, high = max(ends[">="]), min(ends["<="])

    def objective(offset):
        moved = values | {recovered[0].formulas[0].name: {(): offset}}
        for slack in (analysis.slack for analysis in found):
            moved[slack.name] = tabulate(unfolded(slack.value), slack.letters, moved)
        return evaluate(record.lifted.problem.objective, moved, {})

    best = evaluate(record.lifted.problem.objective, values, {})
    assert low < high - 1e-4
    assert [objective(v) for v in (low, (low + high) / 2, high)] == pytest.approx([best] * 3)
    assert min(objective(low - 0.01), objective(high + 0.01)) > best + 5e-6


def test_the_interpreter_rejects_a_false_identity():
    record = derived(CATALOGUE["soft-margin"]).record
    derivative = record.kkt.stationarity[2].derivative
    confirm(derivative, t.Add(derivative.terms[::-1]), record.scope)
    with pytest.raises(Unconfirmed):
        confirm(derivative, t.Add(derivative.terms[1:]), record.scope)


def test_faulty_algebra_leaves_only_what_always_holds(monkeypatch):
    def doubled(node, record):
        terms, rest = rewriting.folded(node, record)
        return terms, operator.add(rest, rest)

    monkeypatch.setattr(consequences, "folded", doubled)
    record, values = optimum(CATALOGUE["soft-margin"], data_for(CATALOGUE["soft-margin"]))
    found = analyses(record)
    assert all(analysis.bound is None for analysis in found)
    broken, tried = broken_cases(found, values)
    assert tried and not broken
    text = svmsym.derive("soft-margin").text()
    assert "αᵢ > 0  ⇒  yᵢ(⟨θ, xᵢ⟩ + θ₀) = 1 − ξᵢ" in text and "three cases" not in text
