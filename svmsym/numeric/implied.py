"""Formulas for values that follow from others, for points that do not give everything."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from svmsym.numeric.compiled import EmittedFormula
from svmsym.numeric.data import Data
from svmsym.numeric.feature_space import in_features
from svmsym.symbolic.canonical import expand
from svmsym.symbolic.engine import Derived
from svmsym.symbolic.saddle import Formula


class Implied(NamedTuple):
    eliminated: list[EmittedFormula]  # multipliers that the dual does without, such as μ = C − α
    vectors: list[EmittedFormula]  # vector variables, such as θ = Σ α y x
    introduced: list[EmittedFormula]  # variables from lifting, and the twins from conjugate steps


@lru_cache(maxsize=128)
def implied_by(derived: Derived) -> Implied:
    scope, moves = derived.record.scope, derived.elimination.moves if derived.elimination else ()

    def substituted(*rules: str) -> list[Formula]:
        return [move.substitution for move in moves if move.rule in rules and move.substitution]

    def emitted(formulas: Iterable[Formula]) -> list[EmittedFormula]:
        return [EmittedFormula(formula) for formula in formulas]

    recovered = [move.way_back[1] for move in moves if move.rule == "solve"]
    minimisers = derived.elimination.minimisers() if derived.elimination else []
    lifted = [
        Formula(scope[d.name], expand(d.value, scope)) for d in derived.record.lifted.definitions
    ]
    return Implied(
        emitted(substituted("solve", "drop")),
        emitted(
            f for f in (*substituted("minimise"), *minimisers, *recovered) if f.target.is_vector
        ),
        emitted([*lifted, *substituted("conjugate")]),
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
