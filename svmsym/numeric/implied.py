"""Formulas for values that follow from others, for points that do not give everything."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from svmsym.numeric.compiled import EmittedFormula
from svmsym.numeric.data import Data
from svmsym.numeric.feature_space import in_features
from svmsym.problem.lifting import Definition
from svmsym.symbolic.canonical import expand
from svmsym.symbolic.engine import Derived
from svmsym.symbolic.saddle import Formula


class Implied(NamedTuple):
    eliminated: list[EmittedFormula]  # multipliers that the dual does without, such as μ = C − α
    vectors: list[EmittedFormula]  # vector variables, such as θ = Σ α y x
    introduced: list[EmittedFormula]  # variables from lifting, and the twins from conjugate steps
    merged: list[EmittedFormula]  # multipliers that stand for others, such as u = α − α*
    unmerged: list[EmittedFormula]  # those others, from them


@lru_cache(maxsize=128)
def implied_by(derived: Derived) -> Implied:
    scope, moves = derived.record.scope, derived.elimination.moves if derived.elimination else ()

    def substituted(*rules: str) -> list[Formula]:
        return [move.substitution for move in moves if move.rule in rules and move.substitution]

    def emitted(formulas: Iterable[Formula]) -> list[EmittedFormula]:
        return [EmittedFormula(formula) for formula in formulas]

    def defined(definitions: Iterable[Definition]) -> list[Formula]:
        return [Formula(scope[d.name], expand(d.value, scope)) for d in definitions]

    record = derived.record
    recovered = [f for move in moves if move.rule == "solve" for f in move.way_back[1:]]
    minimisers = derived.elimination.minimisers() if derived.elimination and record.qp else []
    minimisers += defined(d for step in record.steps if step.term for d in step.term.minimisers)
    later = record.steps[record.qp_steps :] if record.qp else ()
    back = defined(d for step in later for d in step.way_back if scope[d.name].role == "multiplier")
    maximised = (s.substitution for s in record.steps if s.rule == "maximise" and not record.qp)
    return Implied(
        emitted([*substituted("solve", "drop"), *defined(filter(None, maximised))]),
        emitted(
            f for f in (*substituted("minimise"), *minimisers, *recovered) if f.target.is_vector
        ),
        emitted([*defined(record.lifted.definitions), *substituted("conjugate")]),
        emitted(defined(step.introduced for step in record.steps if step.introduced)),
        emitted(back),
    )


def filled_in(data: Data, formulas: Sequence[EmittedFormula]) -> Data:
    """Use the first formula that can supply a missing value, until none can."""
    while True:
        known = {*data.values, *data.sizes}
        ready = (f for f in formulas if f.target.name not in known and f.needs <= known)
        if (formula := next(ready, None)) is None:
            return data
        read = data if formula.target.is_vector else in_features(data, formula.value.scope)[0]
        data = data.with_values({formula.target.name: formula(read)})
