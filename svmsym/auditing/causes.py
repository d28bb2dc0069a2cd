"""Why a model is not the optimum. Causes explain a verdict, and never change one."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from svmsym.auditing import traces
from svmsym.auditing.fit import Fit, Reading
from svmsym.auditing.judging import Verdict, judge, offset_error
from svmsym.auditing.report import Cause
from svmsym.auditing.rivals import better_parameters, with_free_offset
from svmsym.auditing.traces import FEASIBLE, altered, shown_nu
from svmsym.ground.types import Array
from svmsym.kernels import Precomputed
from svmsym.verification import definiteness

_UNSCALED = 100  # a ratio of spreads, or of a mean to its spread; a spread; each squares in K
_SAME_DATA = (
    "pass the data and the sample_weight that it was fitted with, and change no parameter after "
    "fitting."
)
_NO_OPTIMUM = Cause(
    "no optimum established",
    "svmsym's own solve missed the tolerance too, so the model is not shown to be optimal, "
    "and may be nearer than these figures say.",
    "scale the features, lower C or the kernel's degree, or allow a larger tolerance.",
)
_SMALL_NU = Cause(
    "nu is too small",
    "At this nu the optimum has θ = 0, since no margin pays for its errors. The model's "
    "boundary comes only from where its solver stopped.",
    "raise nu, or use a kernel that separates the data better.",
)
_ROUNDED_VECTORS = Cause(
    "rounded support vectors",
    "It would pass with the exact training rows, but predicts with rounded copies of them: a "
    "LIBSVM file keeps 8 digits.",
    "centre and scale the features, and train again.",
)


def causes_of(verdict: Verdict, reading: Reading, tolerance: float) -> tuple[Cause, ...]:
    found = [] if verdict.report.ok else _failure(verdict, reading, tolerance)
    objective = verdict.fit.objective
    if objective and objective.penalises_offset and verdict.best is not None:
        found += _penalised_bias(verdict, tolerance)
    return tuple(found)


def _failure(verdict: Verdict, reading: Reading, tolerance: float) -> list[Cause]:
    fit = verdict.fit
    for row in verdict.report.failures:
        if row.name == definiteness.NAME:
            return [_indefinite(fit, row.note)] if "eigenvalue" in row.note else []
    # On unscaled features, rounding can hide a θ that is not 0.
    if verdict.best is None and (not verdict.collapsed or _unscaled(fit)):
        return [_NO_OPTIMUM, *_unscaled(fit)]
    if fit.coefficients is None:
        return [_SMALL_NU] if verdict.collapsed else _linear_failure(verdict, reading, tolerance)
    if verdict.collapsed and traces.sizes(fit).max() <= 1 + FEASIBLE:
        return [_SMALL_NU]
    if fit.kind == "nu_svc" and np.all(fit.y * fit.coefficients <= 0):
        return [_stopped_early(reading, "Its margin came out negative, which turned every sign.")]
    scores = fit.scores(fit.X)
    if misfit := traces.breach(fit) or _other_parameters(fit, scores, reading):
        return [misfit]
    if fit.stored and judge(replace(fit, stored=None), tolerance).report.ok:
        return [_ROUNDED_VECTORS]
    return _inaccuracy(verdict, scores, reading)


def _linear_failure(verdict: Verdict, reading: Reading, tolerance: float) -> list[Cause]:
    """A model with no multipliers shows little of where its solver stopped."""
    report, claimed = verdict.report, reading.stopping.excess
    if evidence := better_parameters(verdict, reading.unrecorded, tolerance):
        return [traces.other_parameters(evidence)]
    assert report.objective is not None and report.optimum is not None
    if claimed is not None and (excess := report.objective - report.optimum) > 10 * claimed:
        evidence = f"Its objective is {excess:.2g} too high, though its solver came nearer."
        return [Cause("other data or parameters", evidence, _SAME_DATA), *_unscaled(verdict.fit)]
    return [_stopped_early(reading, "It stopped short of the optimum."), *_unscaled(verdict.fit)]


def _indefinite(fit: Fit, note: str) -> Cause:
    cure = "use a positive semidefinite kernel, such as RBF."
    if isinstance(fit.kernel, Precomputed):
        cure += " If the matrix was rounded, give it in full."
    return Cause("indefinite kernel", f"{note[0].upper()}{note[1:]}.", cure)


def _other_parameters(fit: Fit, scores: Array, reading: Reading) -> Cause | None:
    """Other parameters are blamed only where the solver ran to its end, and they fit far better."""
    stopping, violation = reading.stopping, traces.violation(fit, scores)
    if stopping.out_of_iterations or violation <= (stopping.tolerance or 0):
        return None
    for rival, evidence in _rivals(fit, scores):
        if traces.violation(rival, scores) < violation / 10:
            return traces.other_parameters(evidence)
    return None


def _rivals(fit: Fit, scores: Array) -> Iterator[tuple[Fit, str]]:
    """The problems with a smaller bound, or another ν or ε, that the coefficients point to."""

    def with_own_nu(rival: Fit) -> Fit:
        """In a ν-regression, the same sum of coefficients gives the same tube."""
        own = {"nu": shown_nu(rival)} if fit.kind == "nu_svr" else {}
        return replace(rival, parameters=fit.parameters | own)

    size, bound = traces.sizes(fit), fit.parameters.get("C", 1.0)
    shown = np.full(len(size), bound)
    for side in (fit.y > 0, fit.y < 0) if fit.kind == "c_svc" else (slice(None),):
        shown[side] = traces.plateau(size[side]) or bound
    lowered, least = with_own_nu(replace(fit, weights=fit.weights * shown / bound)), shown.min()
    if fit.kind == "nu_svc":
        yield lowered, f"Its coefficients show nu = {fit.parameters['nu'] / least:.7g}."
    elif least < bound * (1 - FEASIBLE):
        whose = "One class's" if np.ptp(shown) else "Its"
        yield lowered, f"{whose} coefficients stop at {least:.7g} a unit weight, not {bound:.7g}."
    if fit.kind == "nu_svr":
        nu = fit.parameters["nu"]
        yield with_own_nu(fit), f"Its coefficients show nu = {shown_nu(fit):.7g}, not {nu:.7g}."
    if fit.kind == "epsilon_svr":
        epsilon = sum(traces.epsilon_range(fit, fit.bounds, scores)) / 2
        errors = f"The errors at its support vectors show epsilon near {epsilon:.3g}"
        rival = replace(fit, parameters=fit.parameters | {"epsilon": epsilon})
        yield rival, f"{errors}, not {fit.parameters['epsilon']:g}."


def _inaccuracy(verdict: Verdict, scores: Array, reading: Reading) -> list[Cause]:
    fit, stopping, shift = verdict.fit, reading.stopping, offset_error(verdict)
    violation, finished = traces.violation(fit, scores), not stopping.out_of_iterations
    noise = traces.cache_noise(fit) if stopping.float32_cache else 0.0
    broken = f"The optimality conditions are off by {violation / fit.level:.2g} in the scores"
    if finished and noise > violation / 5:
        moved = f"LIBSVM's float32 kernel cache moves them by {noise / fit.level:.2g}"
        evidence = f"{broken}, and {moved}, which no tolerance mends."
        cure = "centre and scale the features, or lower C. svmsym.solve works in float64."
        return [Cause("float32 cache", evidence, cure), *_unscaled(fit)]
    if finished and traces.violation(fit, scores + shift) < violation / 100:
        return [altered(f"Only its offset is wrong, by {abs(shift) / fit.level:.2g}.")]
    if finished and violation > 10 * ((stopping.tolerance or np.inf) + noise):
        evidence = f"{broken}, though its solver met tol = {stopping.tolerance:g}."
        return [Cause("other data or parameters", evidence, _SAME_DATA)]
    return [_stopped_early(reading, f"{broken}."), *_unscaled(fit)]


def _stopped_early(reading: Reading, evidence: str) -> Cause:
    if reading.stopping.out_of_iterations:
        evidence += " Its solver reached max_iter."
    elif reading.assumed:
        evidence += " A wrong assumption above would look the same: pass the true values."
    elif reading.stopping.tolerance is None:
        evidence += " Other data, weights or parameters than in training would look the same."
    return Cause("stopped early", evidence, reading.stopping.cure)


def _unscaled(fit: Fit) -> list[Cause]:
    if isinstance(fit.kernel, Precomputed):
        return []
    mean = np.ravel(fit.X.mean(axis=0))
    if isinstance(fit.X, np.ndarray):
        spread = fit.X.std(axis=0)
    else:
        spread = np.sqrt(np.maximum(np.ravel(fit.X.power(2).mean(axis=0)) - mean**2, 0))
    varies = spread > 1e-12 * np.abs(mean)
    mean, spread = np.abs(mean[varies]), spread[varies]
    if not len(spread):
        return []
    if mean.max() > _UNSCALED * spread.max():
        evidence = f"A feature's mean is {mean.max():.3g}, and no spread passes {spread.max():.3g}."
    elif spread.max() > _UNSCALED / 5 or spread.max() > _UNSCALED * np.median(spread):
        evidence = f"The features' spreads run from {spread.min():.3g} to {spread.max():.3g}."
    else:
        return []
    cure = "centre and scale them, as StandardScaler and svm-scale do, and train again."
    return [Cause("unscaled features", evidence, cure)]


def _penalised_bias(verdict: Verdict, tolerance: float) -> Iterator[Cause]:
    """Set LIBLINEAR's optimum against the problem with a free offset, to isolate the penalty."""
    assert verdict.best is not None
    exact = replace(verdict.fit, theta=verdict.best["theta"], offset=verdict.best["theta_0"])
    standard = judge(with_free_offset(exact), tolerance)
    if standard.report.ok or standard.best is None:
        return
    theta, offset = standard.best["theta"], standard.best["theta_0"]
    answer = ""
    if np.ndim(offset) == 0:
        slope = f"θ = {', '.join(f'{v:.6g}' for v in theta)} and " if len(theta) <= 4 else ""
        answer = f", which has {slope}θ₀ = {offset:.6g}"
    yield Cause(
        "penalised bias",
        "LIBLINEAR penalises the bias, so it does not solve the standard problem. Even its exact "
        f"optimum is a relative {standard.report.gap:.2g} from the standard one{answer}.",
        "centre the features, raise intercept_scaling or -B, or use a solver with a free offset, "
        'such as SVC(kernel="linear").',
    )
