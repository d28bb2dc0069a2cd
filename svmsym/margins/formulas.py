"""Margins, losses, regularisers and the objective J, for floats and for SymPy alike."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import sympy

from svmsym.errors import DataError
from svmsym.ground.memory import dense
from svmsym.ground.types import Array
from svmsym.margins.inputs import arrays, each, is_exact, one_number, returned, signs


def point_margin(x: Any, y: Any, theta: Any, theta_0: Any = 0) -> Any:
    """γ = y(θᵀx + θ₀)/‖θ‖, the signed distance to the boundary. Several rows give one each."""
    return returned(_margins(x, y, theta, theta_0))


def data_margin(X: Any, y: Any, theta: Any, theta_0: Any = 0) -> Any:
    """The least of the points' margins. It is positive exactly when every point is right."""
    margins = _margins(X, y, theta, theta_0)
    return sympy.Min(*margins.flat) if is_exact(margins) else float(margins.min())


def zero_one_loss(score: Any) -> Any:
    """0 where the score y·f(x), or the margin, is positive. A point on the boundary is an error."""
    [scores] = map(dense, arrays(score=score))
    if is_exact(scores):
        return returned(each(lambda value: sympy.Piecewise((0, value > 0), (1, True)), scores))
    return returned(np.where(scores > 0, 0.0, 1.0))


def hinge_loss(gamma: Any, gamma_ref: Any = 1) -> Any:
    """max(0, 1 − γ/γ_ref). With the default γ_ref, pass the score y·f(x) for γ."""
    margins, given = map(dense, arrays(gamma=gamma, gamma_ref=gamma_ref))
    reference = one_number(given, "gamma_ref")
    if (sympy.S.One * reference).is_positive is False:
        raise DataError(f"gamma_ref must be positive, not {reference}")
    if is_exact(margins):
        return returned(each(lambda value: sympy.Max(0, 1 - value / reference), margins))
    return returned(np.maximum(0.0, 1 - margins / reference))


def regulariser(Theta: Any, prior: Any = None) -> Any:
    """R = ‖Θ‖², or ‖Θ − Θ_prior‖² with a prior."""
    given = arrays(Theta=Theta, prior=0 if prior is None else prior)
    values, centre = (dense(array).ravel() for array in given)
    if prior is not None and len(centre) != len(values):
        raise DataError(f"prior has {len(centre)} entries, but Theta has {len(values)}")
    return returned(((values - centre) ** 2).sum())


def objective(
    X: Any,
    y: Any,
    theta: Any,
    theta_0: Any,
    lambda_: Any,
    *,
    loss: Callable[[Any], Any] = hinge_loss,
    prior: Any = None,
) -> Any:
    """J = (1/n) Σ loss(y_i(θᵀx_i + θ₀)) + λR, where `loss` takes all the scores at once.

    R is ‖θ‖². With `prior`, the pair (θ_prior, θ₀,prior), it is the squared distance of (θ, θ₀)
    from that pair.
    """
    if prior is not None and (not isinstance(prior, tuple | list) or len(prior) != 2):
        raise DataError("prior must be the pair (theta_prior, theta_0_prior)")
    near, near_0 = prior or (0, 0)
    *line, weight, near, near_0 = arrays(
        X=X, y=signs(y), theta=theta, theta_0=theta_0, lambda_=lambda_, prior=near, prior_0=near_0
    )
    weight, scores = one_number(weight, "lambda_"), np.ravel(_scores(*line))
    if (sympy.S.One * weight).is_negative:
        raise DataError(f"lambda_ must be 0 or more, not {weight}")
    penalty = regulariser(line[2], None if prior is None else near)
    penalty += 0 if prior is None else regulariser(line[3], near_0)
    losses = np.ravel(np.array(loss(scores), dtype=scores.dtype))
    if len(losses) != len(scores):
        raise DataError(f"loss gave {len(losses)} values for {len(scores)} scores")
    return returned(losses.sum() / len(scores) + weight * penalty)


def _scores(x: Array, y: Array, theta: Array, theta_0: Array) -> Array:
    """y(θᵀx + θ₀), with no axis for a lone point."""
    theta, lone = dense(theta).ravel(), not y.ndim
    if not y.size:
        raise DataError("y is empty: it has no rows")
    if x.ndim < 2 and (y.size == 1 or len(theta) == 1):
        x = x.reshape((1, -1) if y.size == 1 else (-1, 1))
    if x.shape != (y.size, len(theta)):
        raise DataError(
            f"the points have the shape {x.shape}, but y has {y.size} entries and theta has "
            f"{len(theta)}"
        )
    scores = y.ravel() * (x @ theta + one_number(theta_0, "theta_0"))
    return scores.reshape(()) if lone else scores


def _margins(x: Any, y: Any, theta: Any, theta_0: Any) -> Array:
    line = arrays(x=x, y=signs(y), theta=theta, theta_0=theta_0)
    scores, slope = _scores(*line), dense(line[2]).ravel()
    norm = sympy.sqrt(regulariser(slope)) if is_exact(slope) else math.hypot(*slope)
    if norm == 0:
        raise DataError("theta is 0, so there is no boundary to measure a margin from")
    return each(lambda score: score / norm, scores) if is_exact(slope) else scores / norm
