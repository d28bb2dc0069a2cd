"""Whether a linear model fits another problem far better, where it does not record its own."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from svmsym.auditing.fit import Fit
from svmsym.auditing.judging import Verdict, judge, objective_of
from svmsym.auditing.traces import roundest
from svmsym.model.linear_problems import FREE

_STRETCH = 1e-3  # wide enough to pass the corners of rows that lie on a margin
_FAR_BETTER = 100
_ALIKE = 1.25  # a model that stopped early looks like the optimum for a value this near


def with_free_offset(fit: Fit) -> Fit:
    assert fit.objective
    return replace(fit, objective=replace(fit.objective, constant=FREE))


def better_parameters(verdict: Verdict, unrecorded: tuple[str, ...], tolerance: float) -> str:
    """The evidence, or nothing."""
    distance = verdict.report.suboptimality or 0.0
    for rival, what in _rivals(verdict, unrecorded):
        nearer = judge(rival, tolerance).report.suboptimality
        if nearer is not None and nearer < distance / _FAR_BETTER:
            return f"It is within {nearer:.2g} of the optimum with {what}."
    return ""


def _rivals(verdict: Verdict, unrecorded: tuple[str, ...]) -> Iterator[tuple[Fit, str]]:
    fit = verdict.fit
    for name in unrecorded:
        if name == "free_bias":
            yield with_free_offset(fit), "a free bias, as -R gives (free_bias=True, --free-bias)"
            continue
        value, own = _balancing(verdict, name), fit.parameters[name]
        if 0 < value <= (1 if name == "nu" else 1e12) and not own / _ALIKE < value < own * _ALIKE:
            yield _with(fit, name, value), f"{name} = {value:g}, not {own:g}"


def _with(fit: Fit, name: str, value: float) -> Fit:
    objective = fit.objective and replace(fit.objective, C=value)
    return replace(fit, parameters=fit.parameters | {name: value}, objective=objective)


def _balancing(verdict: Verdict, name: str) -> float:
    """The value of C or ν at which neither stretching nor shrinking the model gains anything.

    The objective is affine in either, so two values give where each one-sided slope is 0.
    """
    fit, best, own = verdict.fit, verdict.best, verdict.fit.parameters[name]
    assert best is not None

    def slopes(value: float) -> np.ndarray:
        rival, steps = _with(fit, name, value), (1 - _STRETCH, 1, 1 + _STRETCH)
        stretched = (
            replace(
                rival, theta=t * fit.theta, offset=None if fit.offset is None else t * fit.offset
            )
            for t in steps
        )
        return np.diff([objective_of(model, best) for model in stretched])

    here, at_half = slopes(own), slopes(own / 2)
    roots = own - here * (own / 2) / (here - at_half)
    roots = roots[(roots > 0) & np.isfinite(roots)]
    return roundest(roots.min(), roots.max()) if len(roots) else 0.0
