"""The step checker catches every systematic corruption of a recorded derivation."""

from dataclasses import fields, is_dataclass, replace
from fractions import Fraction

import pytest

import svmsym
from svmsym.checks import steps
from svmsym.checks.checker import check_rows
from svmsym.checks.probe import Probe, Refuted
from svmsym.problem import tree as t
from svmsym.problem.model import Constraint
from svmsym.problem.records import Condition
from svmsym.symbolic import engine, variable_rules
from tests.support.problems import CATALOGUE, PROBLEMS

TWO = t.Number(Fraction(2))
REVERSED = {">=": "<=", "<=": ">=", "==": ">="}
# Between them, these use every rule.
NAMES = [*CATALOGUE, "weighted-least-squares", "multi-task-coupled", "lpboost"]


def corrupted_trees(node):
    """Each term in turn with the wrong sign, with a factor of 2, and dropped."""
    terms = node.terms if isinstance(node, t.Add) else (node,)
    for place, term in enumerate(terms):
        for wrong in (t.Neg(term), t.Mul((TWO, term)), t.ZERO) if term != t.ZERO else ():
            yield t.add((*terms[:place], wrong, *terms[place + 1 :]))


def corruptions(value):
    """Every copy of a record's part with one thing wrong in it."""
    if isinstance(value, t.Comparison):
        yield replace(value, relation=">=" if value.relation in ("<", "<=", "!=") else "<=")
    elif isinstance(value, t.Node):
        yield from corrupted_trees(value)
    elif isinstance(value, tuple) and all(is_dataclass(item) for item in value):
        for place, item in enumerate(value):
            yield (*value[:place], *value[place + 1 :])
            yield from ((*value[:place], wrong, *value[place + 1 :]) for wrong in corruptions(item))
    elif is_dataclass(value):
        if isinstance(value, Condition | Constraint):
            yield replace(value, relation=REVERSED[value.relation])
        for name in (field.name for field in fields(value) if field.name != "before"):
            yield from (replace(value, **{name: w}) for w in corruptions(getattr(value, name)))


def is_caught(record):
    return not all(row.ok for row in check_rows(record))


@pytest.mark.parametrize("name", NAMES)
def test_a_corrupted_step_fails_its_own_check(name):
    record, count = engine.derived(PROBLEMS[name]).record, 0
    for number, step in enumerate(record.steps):
        for wrong in corruptions(step):
            probe = Probe(replace(record, steps=(*record.steps[:number], wrong)), trial=0)
            with pytest.raises((Refuted, KeyError, TypeError, ValueError)):
                steps.check_step(probe, number)
            count += 1
    assert count > 40


@pytest.mark.parametrize("name", ["soft-margin", "svdd", "crammer-singer"])
def test_a_corrupted_kkt_system_is_caught(name):
    record = engine.derived(PROBLEMS[name]).record
    missed = [
        wrong for wrong in corruptions(record.kkt) if not is_caught(replace(record, kkt=wrong))
    ]
    assert not missed


@pytest.mark.parametrize("name", NAMES)
def test_a_corrupted_dual_is_caught(name):
    record = engine.derived(PROBLEMS[name]).record
    for wrong in corruptions(record.dual):
        with pytest.raises((Refuted, KeyError)):
            steps.check_dual(Probe(replace(record, dual=wrong), trial=0))


@pytest.mark.parametrize("name", ["hinge", "l1-svm", "universum", "twin"])
def test_a_corrupted_lifting_is_caught(name):
    record = engine.derived(PROBLEMS[name]).record
    lifted = record.lifted.problem
    for part in ("objective", "constraints"):
        for wrong in corruptions(getattr(lifted, part)):
            changed = replace(record.lifted, problem=replace(lifted, **{part: wrong}))
            assert not next(check_rows(replace(record, lifted=changed))).ok, wrong


@pytest.mark.parametrize("name", PROBLEMS)
def test_a_sound_derivation_passes(name):
    assert svmsym.derive(PROBLEMS[name]).check().ok


def test_a_faulty_engine_gives_no_dual(monkeypatch):
    reciprocal = variable_rules.reciprocal
    monkeypatch.setattr(variable_rules, "reciprocal", lambda poly: reciprocal(poly).scaled(2))
    uncached = svmsym.Problem.parse(CATALOGUE["soft-margin"].text + "# with a planted fault")
    with pytest.raises(svmsym.ProblemError, match=r"could not be confirmed.*minimise theta"):
        svmsym.derive(uncached)
