from dataclasses import replace
from fractions import Fraction

import pytest

import svmsym
from svmsym.api.derivation import Derivation
from svmsym.checks.checker import check_record
from svmsym.problem import tree as t
from svmsym.symbolic import engine
from svmsym.symbolic.all_sizes import HOLDS, UNDECIDED

HIDDEN = t.Mul(tuple(t.subtract(t.Ref("n"), t.Number(Fraction(k))) for k in (2, 3)))


def spoilt(record):
    """With (n − 2)(n − 3) added by the last step, and kept in the dual."""
    *earlier, last = record.steps
    function = t.add([last.after.function, HIDDEN])
    last = replace(last, after=replace(last.after, function=function))
    dual = replace(record.dual, objective=function)
    return replace(record, steps=(*earlier, last), dual=dual, qp=dual)


@pytest.mark.parametrize("name", svmsym.catalogue())
def test_the_catalogue_holds_for_all_sizes(name):
    report = svmsym.derive(name).check()
    left = {
        row.name: row.note for row in report if row.name.startswith("step") and row.note != HOLDS
    }
    assert report.ok and report["dual"].note == report["Lagrangian"].note == HOLDS
    assert left == ({"step 8: maximise nu": UNDECIDED} if name == "elastic-net" else {})


def test_a_term_that_small_instances_miss_fails():
    found = svmsym.derive("soft-margin")._derived
    record = spoilt(found.record)
    assert check_record(record).ok
    [row] = Derivation(replace(found, record=record)).check().failures
    assert row.name == "step 5: solve mu" and "differ by -2 at n = 4" in row.note
    record = replace(found.record, dual=record.dual, qp=record.dual)
    assert [row.name for row in Derivation(replace(found, record=record)).check().failures] == [
        "dual"
    ]


def test_such_a_dual_is_withheld(monkeypatch):
    def eliminate(conditions, **options):
        record, run = honest(conditions, **options)
        return spoilt(record), run

    honest = engine.eliminate
    monkeypatch.setattr(engine, "eliminate", eliminate)
    problem = svmsym.Problem.parse(svmsym.catalogue()["hard-margin"].text + "\n# not yet cached")
    with pytest.raises(svmsym.ProblemError, match="does not hold for all sizes"):
        svmsym.derive(problem)
