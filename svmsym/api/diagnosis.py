"""Naming the part of a failed candidate that is wrong, where the rest is right.

Each guess changes one thing, and is reported only if the verifier then passes the result.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from svmsym.api.completion import Completion
from svmsym.api.paths import unjudged_optimum
from svmsym.errors import SvmsymError
from svmsym.numeric.data import Data
from svmsym.numeric.implied import filled_in, implied_by
from svmsym.problem import Problem
from svmsym.problem import tree as t
from svmsym.symbolic.kernel_form import sample_set
from svmsym.verification.evaluation import Evaluator
from svmsym.verification.kkt import kkt_report

_MOST_STEPS = 40
# The search for a factor solves again at each step, so it keeps to problems that solve quickly.
_MOST_ROWS, _MOST_KERNEL_ROWS = 50_000, 5_000


class Cause(NamedTuple):
    what: str  # it reads the same on any data where a solver makes the same mistake
    figures: str = ""

    def __str__(self) -> str:
        return f"Diagnosis: {self.what}{self.figures and ': '}{self.figures}."


def causes(failed: Completion, tolerance: float) -> Iterator[Cause]:
    """The changes that would make the candidate pass, the likeliest mistake first."""
    with suppress(SvmsymError, ArithmeticError):  # a guess may pose a problem with no optimum
        if not failed.failure:
            yield from _Guesses(failed, tolerance).causes()


def _model_parts(problem: Problem) -> tuple[list[str], list[str]]:
    """The model's weights, and its offsets. Other variables, such as slacks, follow from those."""
    named = t.names_in(problem.decision or t.ZERO)
    used = [v for v in problem.variables if v.name in named] or problem.variables
    weights = [v for v in used if v.is_vector or v.opened] or [v for v in used if v.shape] or used
    offsets = [v for v in used if v not in weights and (named or not v.shape)]
    return [v.name for v in weights], [v.name for v in offsets]


def _times(factor: float, values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: factor * value for name, value in values.items()}


def _shown(value: Any) -> str:
    return np.array2string(np.asarray(value) + 0.0, threshold=6, formatter={"all": "{:.6g}".format})


class _Guesses:
    def __init__(self, failed: Completion, tolerance: float) -> None:
        self.failed, self.tolerance, self.given = failed, tolerance, failed.given
        self.problem, implied = failed.found.record.problem, implied_by(failed.found)
        weights, offsets = _model_parts(self.problem)
        point = failed.data.with_values(self.given)
        described = filled_in(point, [*implied.eliminated, *implied.vectors]).values
        known = all(name in described for name in weights)
        self.weights = {name: described[name] for name in weights if known}
        self.offsets = {name: self.given[name] for name in offsets if name in self.given}
        multipliers = (d.name for d in failed.found.record.lifted.problem.multipliers)
        self.multipliers = {name: self.given[name] for name in multipliers if name in self.given}
        self.slope, self.offset = " and ".join(self.weights), " and ".join(self.offsets)

    def passing(self, given: dict[str, Any], data: Data | None = None) -> Completion | None:
        other = self.failed.instead(given, data)
        passes = not other.failure and kkt_report(other.measured(self.tolerance), self.tolerance).ok
        return other if passes else None

    def causes(self) -> Iterator[Cause]:
        if self.weights and (right := self.passing(self.weights)):
            if self.offsets and not self.passing(self.weights | self.offsets):
                yield from self._of_the_offset(right.point)
            else:
                yield from self._of_multipliers()
                if others := " or ".join(
                    n for n in self.given if n not in self.weights | self.offsets
                ):
                    yield Cause(f"the model is optimal, so the fault is in {others}")
            return
        yield from self._of_multipliers()
        if not self.weights:
            return
        if self.passing(_times(-1, self.weights | self.offsets)):
            yield Cause("the whole model has the wrong sign, as when the labels are exchanged")
        elif self.passing(_times(-1, self.weights) | self.offsets):
            yield Cause(f"{self.slope} has the wrong sign, and the rest is optimal")
        data = self.failed.data
        rows = data.sizes.get(sample_set(self.problem) or "", 1)
        if rows <= (_MOST_KERNEL_ROWS if data.kernels else _MOST_ROWS):
            weighing = t.names_in(self.problem.objective)
            for d in self.problem.givens:
                if (
                    d.role == "param"
                    and not d.shape
                    and d.name in weighing
                    and data.number(d.name) > 0
                ):
                    yield from self._of_a_parameter(d.name, rows)

    def _of_the_offset(self, right: Data) -> Iterator[Cause]:
        start = f"{self.slope} is optimal, and only the offset {self.offset}"
        if self.passing(self.weights | _times(-1, self.offsets)):
            yield Cause(f"{start} has the wrong sign")
        pairs = ((_shown(v), _shown(right.values[name])) for name, v in self.offsets.items())
        figures = "; ".join(f"it is {wrong}, where {best} is optimal" for wrong, best in pairs)
        yield Cause(f"{start} is wrong", figures)

    def _of_multipliers(self) -> Iterator[Cause]:
        best = self.failed.optimum
        for name, value in self.multipliers.items() if best else ():
            if not best or not isinstance(value, np.ndarray) or not value.any():
                continue
            if value.max() <= 0 and self.passing(self.given | {name: -value}):
                yield Cause(f"{name} has the wrong sign, and the rest is optimal")
            elif value.min() < 0 and self.passing(self.given | {name: abs(value)}):
                what = f"{name} has signs that it should not, as when multiplied by the labels"
                yield Cause(what, "its absolute values are optimal")
            elif wanted := np.abs(best.given.values[name]).sum():
                factor = np.abs(value).sum() / wanted
                if abs(factor - 1) > 0.01 and self.passing(self.given | {name: value / factor}):
                    yield Cause(f"{name} is off by a factor", f"{name}/{factor:.4g} is optimal")

    def _of_a_parameter(self, name: str, rows: int) -> Iterator[Cause]:
        data, value = self.failed.data, self.failed.data.number(name)
        if (found := self._factor(name)) is None:
            return
        usual = {"{}/n": 1 / rows, "n·{}": rows, "{}/2": 0.5, "2·{}": 2, "1/{}": value**-2}
        usual |= {"{}/(2n)": 0.5 / rows, "2n·{}": 2 * rows, "2·{}/n": 2 / rows, "n·{}/2": rows / 2}
        usual |= {"1/(2·{})": 0.5 / value**2, "1/(n·{})": 1 / (rows * value**2)}
        # The factors that pass are an interval, and `found` is its end that is nearest to 1.
        guesses = {form: k for form, k in usual.items() if np.log(k) / np.log(found) > 0.9}
        for factor in (float(f"{found:.{digits}g}") for digits in (1, 2, 3, 17)):
            guesses[f"{factor:.3g}·{{}}"] = factor
        for form, factor in guesses.items():
            changed = data.with_values({name: np.asarray(factor * value)})
            if self.passing(self.weights | self.offsets, changed):
                figures = f"{factor * value:.4g} in place of {value:.4g}"
                yield Cause(f"it is optimal for {form.format(name)}, not for {name}", figures)

    def _factor(self, name: str) -> float | None:
        """A k such that the model is optimal with the parameter times k, if Newton finds one.

        Where the objective is affine in the parameter, its excess over the optimum is convex
        in k. Newton's steps then never pass a zero, so a slope that turns shows that there is none.
        """
        failed, record = self.failed, self.failed.found.record
        model = failed.instead(self.weights | self.offsets).point.values
        sense = 1 if self.problem.sense == "minimize" else -1

        def scaled(factor: float) -> Data:
            return failed.data.with_values({name: np.asarray(factor * failed.data.number(name))})

        def objective(values: Mapping[str, Any], factor: float) -> float:
            point = scaled(factor).with_values(
                {v.name: values[v.name] for v in self.problem.variables}
            )
            return sense * float(Evaluator(point, record.scope).table(self.problem.objective).value)

        factor, first = 1.0, 0.0
        for _ in range(_MOST_STEPS):
            best = unjudged_optimum(failed.found, scaled(factor), failed.settings)
            excess, nearby = (
                objective(model, k) - objective(best, k) for k in (factor, 1.001 * factor)
            )
            if excess <= self.tolerance / 4 * abs(objective(best, factor)):
                return factor if abs(factor - 1) > 0.05 else None
            slope = (nearby - excess) / (0.001 * factor)
            first = first or slope
            if not slope * first > 0 or not 0 < (factor := factor - excess / slope) < np.inf:
                return None
        return None
