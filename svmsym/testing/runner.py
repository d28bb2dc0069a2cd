"""Running the properties that a problem has, in one call or as pytest parameters."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from numbers import Integral
from typing import Any, TypeAlias

import hypothesis
from hypothesis import strategies as st
from hypothesis.errors import Unsatisfiable

from svmsym.errors import DataError
from svmsym.numeric.kernels import Kernel
from svmsym.problem import Problem, ProblemLike, find_problem
from svmsym.solving import relative_tolerance
from svmsym.testing import invariance, margin, optimality
from svmsym.testing.answers import Broken, Fit
from svmsym.testing.case import Case
from svmsym.testing.instances import cases, feature_count, read_pins
from svmsym.testing.shrinking import shrink
from svmsym.testing.strategies import separable

Property: TypeAlias = Callable[..., bool]

_OPTIMALITY = (
    optimality.check_kkt,
    optimality.check_complementary_slackness,
    optimality.check_strong_duality,
)
_CONDITIONAL: dict[Property, Callable[[Problem, Mapping[str, Any]], bool]] = {
    margin.check_margin: margin.has_margin,
    invariance.check_row_order: invariance.has_row_order,
    invariance.check_rotation: invariance.has_rotation,
    invariance.check_translation: invariance.has_translation,
    invariance.check_label_swap: invariance.has_label_swap,
    invariance.check_weights: invariance.has_weights,
}
_SHARE = 5  # the properties that fit several times a case take one case in so many


def properties(
    problem: ProblemLike, *, kernel: Kernel | None = None, **pinned: Any
) -> tuple[Property, ...]:
    """The properties that this problem has, as its statement shows."""
    found = find_problem(problem)
    pins = read_pins(found, kernel, pinned)
    return (*_OPTIMALITY, *(check for check, has in _CONDITIONAL.items() if has(found, pins)))


def check_solver(
    fit: Fit,
    problem: ProblemLike,
    *,
    tolerance: float = 1e-6,
    badly_scaled: bool = False,
    examples: int = 50,
    seed: int = 0,
    kernel: Kernel | None = None,
    **pinned: Any,
) -> None:
    """Test `fit(X, y, **params)` on seeded random cases, against every property that applies.

    `fit` returns a dict of variables, multipliers or both, as `svmsym.verify` takes. Parameters
    are drawn, unless a keyword pins one. A kernel is passed on to `fit` as `kernel`. Raises
    AssertionError with a small data set and the condition that the solver breaks on it.
    """
    __tracebackhide__ = True
    plan = _Plan.of(problem, tolerance, badly_scaled, examples, seed, kernel, pinned)
    if not plan.run(optimality.check_optimality, fit):
        raise AssertionError(_undecided(tolerance))
    for check in plan.properties[len(_OPTIMALITY) :]:
        plan.run(check, fit)


def parametrize_with_checks(
    problem: ProblemLike,
    *,
    tolerance: float = 1e-6,
    badly_scaled: bool = False,
    examples: int = 50,
    seed: int = 0,
    kernel: Kernel | None = None,
    **pinned: Any,
) -> Any:
    """A pytest mark that gives a test one `check` a property, to call as `check(fit)`."""
    import pytest

    plan = _Plan.of(problem, tolerance, badly_scaled, examples, seed, kernel, pinned)

    def run(check: Property, fit: Fit) -> None:
        __tracebackhide__ = True
        if plan.run(check, fit):
            return
        if check in _OPTIMALITY:
            raise AssertionError(_undecided(tolerance))
        pytest.skip("no case could decide this property from what the solver returns")

    ids = [check.__name__.removeprefix("check_") for check in plan.properties]
    return pytest.mark.parametrize("check", [partial(run, c) for c in plan.properties], ids=ids)


def _undecided(tolerance: float) -> str:
    return (
        "nothing was confirmed: on most cases the solver missed a tolerance of "
        f"{tolerance:g}, and svmsym could not show that float64 allows it"
    )


@dataclass(frozen=True)
class _Plan:
    problem: Problem
    tolerance: float
    badly_scaled: bool
    examples: int
    seed: int
    pins: dict[str, Any]
    properties: tuple[Property, ...]

    @staticmethod
    def of(
        problem: ProblemLike,
        tolerance: float,
        badly_scaled: bool,
        examples: int,
        seed: int,
        kernel: Kernel | None,
        pinned: Mapping[str, Any],
    ) -> _Plan:
        for name, value, least in (("examples", examples, 1), ("seed", seed, 0)):
            if isinstance(value, bool) or not isinstance(value, Integral) or value < least:
                raise DataError(f"{name} must be a whole number from {least}, not {value!r}")
        found, tolerance = find_problem(problem), relative_tolerance(tolerance)
        pins = read_pins(found, kernel, pinned)
        having = properties(found, **pins)
        return _Plan(found, tolerance, badly_scaled, int(examples), int(seed), pins, having)

    @cached_property
    def _general(self) -> list[Case]:
        strategy = cases(self.problem, badly_scaled=self.badly_scaled, **self.pins)
        return self._drawn(strategy, self.examples)

    def _cases(self, check: Property) -> list[Case]:
        if check is margin.check_margin:
            data = separable(features=feature_count(self.problem))
            return self._drawn(cases(self.problem, data, **self.pins), -(-self.examples // _SHARE))
        return self._general[::-_SHARE] if check in _CONDITIONAL else self._general

    def _drawn(self, strategy: st.SearchStrategy[Case], count: int) -> list[Case]:
        found: dict[str, Case] = {}

        @hypothesis.seed(self.seed)
        @hypothesis.settings(
            max_examples=count + 1,
            database=None,
            deadline=None,
            derandomize=False,
            phases=[hypothesis.Phase.generate],
            suppress_health_check=list(hypothesis.HealthCheck),
        )
        @hypothesis.given(strategy)
        def collect(case: Case) -> None:
            found[repr(case)] = case

        try:
            collect()
        except Unsatisfiable:
            held = f" with {', '.join(f'{k}={v!r}' for k, v in self.pins.items())}" * bool(
                self.pins
            )
            raise DataError(f"the problem has no optimum on any data tried{held}") from None
        return list(found.values())[-count:]  # the first is the simplest, and the same for any seed

    def run(self, check: Property, fit: Fit) -> bool:
        """Whether most cases could decide the property. Raises where one shows it broken."""
        __tracebackhide__ = True
        if not callable(fit):
            raise DataError(f"fit must be a function fit(X, y, **params), not {fit!r}")
        on_case = partial(check, fit, self.problem, tolerance=self.tolerance)
        decided = []
        for case in self._cases(check):
            try:
                decided.append(on_case(case))
            except Broken as failure:
                first = failure
                break
        else:
            return 2 * sum(decided) > len(decided)
        least = shrink(on_case, self.problem, case, first, set(self.pins))
        raise AssertionError(str(least)) from least.__cause__
