"""What a model's coefficients show of its parameters, and of where its solver stopped."""

from __future__ import annotations

import numpy as np

from svmsym.auditing.fit import Fit
from svmsym.auditing.formulations import multipliers, tube
from svmsym.auditing.report import Cause
from svmsym.ground.types import Array

FEASIBLE = 1e-6  # of a multiplier's bound; svm-train 3.24 rounds C and ν to float32
_AT_BOUND = 1 - FEASIBLE
_SAMPLED_ROWS = 256


def sizes(fit: Fit) -> Array:
    """Each coefficient's size for a unit of its row's weight."""
    size = np.abs(fit.coefficients)
    return np.divide(size, fit.weights, out=np.zeros(len(size)), where=fit.weights > 0)


def shown_nu(fit: Fit) -> float:
    """Σ|c| is ν times the sum of the bounds."""
    return float(np.abs(fit.coefficients).sum() / fit.bounds.sum())


def breach(fit: Fit) -> Cause | None:
    """How the model's multipliers break the dual's constraints, if they do."""
    c, nu, shown = fit.coefficients, fit.parameters.get("nu"), shown_nu(fit)
    if multipliers(fit)["alpha"].min() < 0:
        return altered("A coefficient has the sign of the other class.")
    if fit.y is not None and abs(c.sum()) > FEASIBLE * np.abs(c).sum():
        return altered(f"Its coefficients add up to {c.sum() / fit.level:.3g}, not to 0.")
    if np.any(excess := np.abs(c) > (1 + FEASIBLE) * fit.bounds):
        n = np.argmax(excess * np.abs(c))
        past = f"has a coefficient of {abs(c[n]):.7g}, past its bound of {fit.bounds[n]:.7g}"
        if fit.kind == "nu_svc":
            return other_parameters(f"Its coefficients show a smaller nu than {nu:g}, or weights.")
        return other_parameters(f"Row {fit.rows[n]} {past}.")
    if nu and (shown - nu if fit.is_regression else abs(shown - nu)) > FEASIBLE * nu:
        return other_parameters(f"Its coefficients show nu = {shown:.7g}, not {nu:.7g}.")
    return None


def altered(evidence: str) -> Cause:
    return Cause("altered model", evidence, "train it again, and keep it as it is written.")


def other_parameters(evidence: str) -> Cause:
    cure = "pass the parameters and the weights that it was trained with."
    return Cause("other parameters", evidence, cure)


def plateau(size: Array) -> float | None:
    """The largest size if it looks like a bound: several reach it, or it is a round number.

    Two equal sizes show nothing, since every step of the solver moves two coefficients alike.
    """
    top = float(size.max(initial=0))
    if not top:
        return None
    short = float(f"{top:.3g}")
    is_round = top in (short, float(np.float32(short)))
    return top if is_round or np.count_nonzero(size >= top * (1 - 1e-12)) > 2 else None


def roundest(low: float, high: float) -> float:
    middle = (low + high) / 2
    rounded = (0.0, *(float(f"{middle:.{digits}e}") for digits in range(17)))
    return next((value for value in rounded if low <= value <= high), middle)


def epsilon_range(fit: Fit, bounds: Array, scores: Array) -> tuple[float, float]:
    """No support vector is inside the tube, and no row below its bound is outside it."""
    errors, c = fit.y - scores, fit.coefficients
    at_most = np.min(np.sign(c) * errors, where=c != 0, initial=np.inf)
    at_least = np.max(np.abs(errors), where=np.abs(c) < _AT_BOUND * bounds, initial=0)
    room = 1e-6 * np.abs(errors).max() + max(at_least - at_most, 0) / 2
    return float(min(at_most, at_least) - room), float(max(at_most, at_least) + room)


def violation(fit: Fit, scores: Array) -> float:
    """The dual's steepest gain from moving one coefficient. LIBSVM's tolerance bounds it."""
    c, epsilon, most = fit.coefficients, tube(fit, scores), _AT_BOUND * fit.bounds
    if fit.is_regression:
        errors, low, high = fit.y - scores, -most, most
    else:
        signs = np.ones(len(c)) if fit.y is None else fit.y
        errors = (0 if fit.y is None else fit.level * signs) - scores
        low, high = np.minimum(signs * most, 0), np.maximum(signs * most, 0)
    up = np.max(errors - np.where(c >= 0, epsilon, -epsilon), where=c < high, initial=-np.inf)
    down = np.max(np.where(c > 0, epsilon, -epsilon) - errors, where=c > low, initial=-np.inf)
    return float(max(up, down, 0))


def cache_noise(fit: Fit) -> float:
    """How far apart rounding the kernel's values to float32 moves the support vectors' scores."""
    support = np.flatnonzero(fit.coefficients)
    if not len(support):
        return 0.0
    sample = support[np.unique(np.linspace(0, len(support) - 1, _SAMPLED_ROWS).astype(int))]
    values = fit.kernel.between(fit.X[sample], fit.X, support)
    moves = (values.astype(np.float32) - values) @ fit.coefficients[support]
    return float(np.nan_to_num(np.ptp(moves), nan=np.inf))
