"""The best point that the solvers can reach, as the verifier measures it."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from svmsym.api.slack_variables import tightened
from svmsym.errors import DataError
from svmsym.ground.types import Array
from svmsym.kernels.rbf import compiled_powers
from svmsym.numeric.compiled import Assembly
from svmsym.numeric.optimum import solve_assembly
from svmsym.solvers.origin import solve_from
from svmsym.solvers.qp import Answer, InfeasibleQP, Settings, UnboundedQP
from svmsym.verification.kkt import measure
from svmsym.verification.measurement import Measurement

_ROUNDS = 2
_NO_DIGITS = 0.5  # a gap at which the optimum may be 0
_FAR = 1e-5  # a gap that rounding seldom explains
_MOST_FACTORISED = 4000  # variables, for which that takes seconds


def best_point(assembly: Assembly, settings: Settings) -> tuple[Answer, Measurement]:
    with np.errstate(all="ignore"):
        return _refined(assembly, settings)


def first_point(assembly: Assembly, settings: Settings) -> tuple[Answer, Measurement]:
    with np.errstate(all="ignore"):
        answer = solve_assembly(assembly, settings)
        with compiled_powers(answer.method == "working-set"):
            return _judged(assembly, answer, settings.target)


def _refined(assembly: Assembly, settings: Settings) -> tuple[Answer, Measurement]:
    """A point that misses the target is the origin of another solve, which has digits to spare."""
    qp, target = assembly.qp, settings.target
    answer, measured = first_point(assembly, settings)
    best = _or_zero(assembly, answer, measured, target)
    first = measured.gap
    for attempt in range(_ROUNDS):
        hopeless = answer.negative_eigenvalue is not None or not np.isfinite(measured.objective)
        if best[1].settled or answer.stopped or hopeless:
            break
        if qp.size > _MOST_FACTORISED and attempt and best[1].gap > first / 2:
            break
        # Working sets crawl on a stiff problem, where a factorisation does not.
        if qp.size <= _MOST_FACTORISED and settings.method == "auto" and (attempt or first > _FAR):
            settings = replace(settings, method="cvxopt")
        room = _rounding_room(assembly, measured, target)
        try:
            answer = solve_from(answer.u, replace(qp, linear=qp.linear - room), settings)
        except (UnboundedQP, InfeasibleQP, DataError):  # no room in the constraints, or in memory
            break
        answer.gradient += room  # slacks are read off the true constraints
        answer, measured = latest = judged_point(assembly, answer, target)
        best = min(best, latest, key=lambda pair: _rank(pair[1]))
    best[0].stopped = answer.stopped
    return best


@np.errstate(all="ignore")
def judged_point(assembly: Assembly, answer: Answer, target: float) -> tuple[Answer, Measurement]:
    """This answer as the verifier measures it, or an exact 0 where that is the optimum."""
    return _or_zero(assembly, *_judged(assembly, answer, target), target)


def _or_zero(
    assembly: Assembly, answer: Answer, measured: Measurement, target: float
) -> tuple[Answer, Measurement]:
    dust = measured.objective if measured.is_zero else measured.gap > _NO_DIGITS
    if assembly.qp.only_squares and dust and not answer.stopped:
        zero = _judged(assembly, Answer.trivial(assembly.qp, answer.u, answer.method), target)
        if zero[1].settled:
            return zero
    return answer, measured


def _rank(measured: Measurement) -> tuple[bool, float, float]:
    """Where no digit is sure, the absolute gap decides, though not for a point that is just 0."""
    absolute = measured.excess if measured.objective else np.inf
    return not measured.settled, min(measured.gap, _NO_DIGITS), absolute


def _judged(assembly: Assembly, answer: Answer, target: float) -> tuple[Answer, Measurement]:
    record = assembly.dual.record
    best = measure(
        record, assembly.given.with_values(assembly.recover(answer)), target, bool(answer.stopped)
    )
    for shared in (False, True):
        if best.settled or answer.stopped:
            break
        slacks = tightened(best, shared=shared)
        if any(np.any(value != best.given.values[name]) for name, value in slacks.items()):
            best = min(best, measure(record, best.given.with_values(slacks), target), key=_rank)
    return answer, best


def _rounding_room(assembly: Assembly, measured: Measurement, target: float) -> Array:
    """By how much to tighten each multiplier's constraint, so that rounding cannot break it.

    A break costs the most that the multiplier can be. Room costs only what it is, so it pays where
    that is under half as much, for as long as the target can afford it.
    """
    room = np.zeros(assembly.qp.size)
    for slack in measured.slacks:
        start = assembly.offsets.get(slack.constraint.name)
        if start is not None and slack.constraint.relation != "==":
            pays, residual = slack.weight <= slack.price / 2, slack.residual
            wanted = 2 * residual.radius + 4 * np.spacing(residual.size)
            cost = np.sum(slack.weight * wanted, where=pays)
            budget = target * abs(measured.objective) / 3
            margin = wanted * pays * (budget / cost if cost > budget else 1.0)
            room[start : start + margin.size] = margin.ravel()
    return room
