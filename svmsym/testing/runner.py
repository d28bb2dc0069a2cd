"""Running the properties that a problem has, in one call or as pytest parameters."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from numbers import Integral
from typing import Any, TypeAlias

from svmsym.api.diagnosis import Cause
from svmsym.errors import AccuracyWarning, DataError
from svmsym.ground.arrays import positive_number, relative_tolerance
from svmsym.ground.options import taken, with_keywords
from svmsym.ground.warning import warn
from svmsym.kernels import Kernel
from svmsym.problem import Problem, ProblemLike, find_problem
from svmsym.testing import invariance, margin, optimality
from svmsym.testing.answers import Broken, Fit
from svmsym.testing.case import Case, sizes_of
from svmsym.testing.instances import read_pins
from svmsym.testing.sampling import sample
from svmsym.testing.shrinking import shrink
from svmsym.testing.strategies import ROWS
from svmsym.testing.time_limit import Limited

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
_MOST_SHRUNK = 4
_WITNESSES = 4  # failing cases, of which a diagnosis must explain most


def properties(
    problem: ProblemLike, *, kernel: Kernel | Sequence[Kernel] | None = None, **pinned: Any
) -> tuple[Property, ...]:
    """The properties that this problem has, as its statement shows."""
    found = find_problem(problem)
    pins = read_pins(found, kernel, pinned)
    return (*_OPTIMALITY, *(check for check, has in _CONDITIONAL.items() if has(found, pins)))


@dataclass(frozen=True)
class _Options:
    tolerance: float = 1e-6
    badly_scaled: bool = False
    examples: int = 50
    seed: int = 0
    time_limit: float = 30
    kernel: Kernel | Sequence[Kernel] | None = None


@with_keywords(_Options)
def check_solver(fit: Fit, problem: ProblemLike, **keywords: Any) -> None:
    """Test `fit(X, y, **params)` on seeded random cases, against every property that applies.

    `fit` returns a dict of variables, multipliers or both, as `svmsym.verify` takes. Parameters
    are drawn, unless a keyword pins one. A kernel is passed on to `fit` as `kernel`. Raises
    AssertionError with a small data set and the condition that the solver breaks on it,
    or on which one call takes over `time_limit` seconds.
    """
    __tracebackhide__ = True
    plan = _Plan(problem, keywords)
    plan.run(optimality.check_optimality, fit)
    for check in plan.properties[len(_OPTIMALITY) :]:
        # Multipliers alone say nothing of the margin.
        if not plan.run(check, fit) and check is not margin.check_margin:
            raise AssertionError(f"{check.__name__} is not established on most cases")


@with_keywords(_Options)
def parametrize_with_checks(problem: ProblemLike, **keywords: Any) -> Any:
    """A pytest mark that gives a test one `check` a property, to call as `check(fit)`."""
    import pytest

    plan = _Plan(problem, keywords)

    def run(check: Property, fit: Fit) -> None:
        __tracebackhide__ = True
        if not plan.run(check, fit):
            pytest.skip("too few cases could decide this property from what the solver returns")

    ids = [check.__name__.removeprefix("check_") for check in plan.properties]
    return pytest.mark.parametrize("check", [partial(run, c) for c in plan.properties], ids=ids)


class _Plan:
    def __init__(self, problem: ProblemLike, keywords: dict[str, Any]) -> None:
        options = taken(_Options, keywords)
        for name, value, least in (("examples", options.examples, 1), ("seed", options.seed, 0)):
            if isinstance(value, bool) or not isinstance(value, Integral) or value < least:
                raise DataError(f"{name} must be a whole number from {least}, not {value!r}")
        self.examples, self.seed = int(options.examples), int(options.seed)
        self.problem, self.badly_scaled = find_problem(problem), options.badly_scaled
        self.tolerance = relative_tolerance(options.tolerance)
        self.time_limit = positive_number(options.time_limit, "time_limit")
        self.pins = read_pins(self.problem, options.kernel, keywords)
        self.properties = properties(self.problem, **self.pins)

    def _cases(self, check: Property) -> list[Case]:
        drawn = partial(sample, self.problem, tuple(self.pins.items()), seed=self.seed)
        fewer = -(-self.examples // _SHARE)
        if check is margin.check_margin:
            return drawn("separable", fewer)
        general = drawn("badly scaled" if self.badly_scaled else "usual", self.examples)
        if not general:
            held = ", ".join(f"{key}={value!r}" for key, value in self.pins.items())
            raise DataError(
                f"the problem has no optimum on any data tried{held and ' with '}{held}"
            )
        return general[:fewer] if check in _CONDITIONAL else general

    def run(self, check: Property, fit: Fit) -> bool:
        """Whether most cases could decide the property. Raises where one shows it broken."""
        __tracebackhide__ = True
        if not callable(fit):
            raise DataError(f"fit must be a function fit(X, y, **params), not {fit!r}")
        limited, decided = Limited(fit, self.time_limit), []
        on_case = partial(check, tolerance=self.tolerance)
        failures: list[Broken] = []
        for case in self._cases(check):
            try:
                decided.append(on_case(limited, self.problem, case))
            except Broken as failure:
                if failure.timed_out:
                    failures = failures or [failure]
                    break
                again = partial(on_case, limited.for_shrinking(), self.problem)
                failures.append(shrink(again, self.problem, case, failure, set(self.pins)))
                # Shrinking can stall, and another failing case may then get further.
                if self._rows(failures[-1]) <= ROWS[0] or len(failures) == _MOST_SHRUNK:
                    break
        if failures:
            least = min(failures, key=self._rows)
            if least.judged:
                least.causes = self._usual_causes(
                    least, partial(on_case, limited.for_shrinking()), check
                )
            raise AssertionError(str(least)) from least.__cause__
        most = 2 * sum(decided) > len(decided)
        if check not in _CONDITIONAL and not all(decided):
            doubt = (
                f"{decided.count(False)} of {len(decided)} cases are not established: there the "
                f"solver is not verified to {self.tolerance:g}, and svmsym does little better"
            )
            if not most:
                raise AssertionError(f"nothing was confirmed. {doubt}")
            warn(doubt, AccuracyWarning)
        return most

    def _usual_causes(self, least: Broken, again: Property, check: Property) -> list[Cause]:
        """What also explains most large cases. On a tiny one, much is optimal by coincidence."""
        others: list[Broken] = []
        for case in sorted(self._cases(check), key=self._size, reverse=True):
            try:
                again(self.problem, case)
            except Broken as failure:
                others.append(failure)
                if len(others) == _WITNESSES or failure.timed_out:
                    break
        votes = Counter(what for f in others for what in dict.fromkeys(c.what for c in f.causes))
        own = {cause.what: cause for cause in least.causes}
        usual = (what for what, count in votes.most_common() if 2 * count > len(others))
        return [own.get(what, Cause(what, "so it is on larger cases")) for what in usual]

    def _size(self, case: Case) -> int:
        return math.prod(sizes_of(self.problem, case).values())

    def _rows(self, failure: Broken) -> int:
        return max(sizes_of(self.problem, failure.case).values(), default=0)
