"""The general path: solve the lifted primal, and keep the first point that the verifier accepts."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any, Literal

import numpy as np

from svmsym.api.outcome import Outcome
from svmsym.api.remarks import support_rows
from svmsym.errors import DataError
from svmsym.ground.threads import one_blas_thread
from svmsym.ground.types import Array
from svmsym.numeric.data import Data
from svmsym.numeric.no_optimum import absurd, explained
from svmsym.numeric.primal_program import PrimalProgram
from svmsym.numeric.pulls import pulls
from svmsym.numeric.smooth_primal import smooth_form
from svmsym.report import Report
from svmsym.solvers.curved.program import Point
from svmsym.solvers.curved.proximal import ProximalSearch
from svmsym.solvers.curved.search import Search, blas_threads_for
from svmsym.solvers.curved.smooth import SmoothSearch
from svmsym.solvers.curved.verdicts import NoOptimum
from svmsym.solvers.monitor import Monitor, OutOfTime
from svmsym.solvers.neighbours import Neighbours
from svmsym.solvers.qp import Settings
from svmsym.symbolic.engine import Derived
from svmsym.verification.kkt import kkt_report, measure
from svmsym.verification.measurement import Measurement

_METHOD = "interior point on the primal"


@np.errstate(all="ignore")
def best_on_the_primal(found: Derived, data: Data, settings: Settings) -> Outcome:
    if settings.method == "working-set":
        raise DataError(
            "method='working-set' does not apply to this problem, whose dual is no QP: use 'auto'"
        )
    primal = PrimalProgram(found, data)
    if outcome := _by_newton(primal, settings):
        return outcome
    search, best, failure = _search(primal, settings), None, None
    stopped: Literal["time limit", "interrupt"] | None = None

    def judged(point: Point) -> tuple[Measurement, Report]:
        effort = np.inf if failure or stopped else settings.target  # no fractions for a lost cause
        values = data.with_values(primal.recover(point))
        measured = measure(found.record, values, effort, bool(stopped))
        return measured, kkt_report(measured, settings.target)

    try:
        with blas_threads_for(search.program):
            for latest in map(judged, search):
                best = min(best or latest, latest, key=_rank)
                if best[1].ok:
                    break
    except OutOfTime:
        stopped = "time limit"
    except KeyboardInterrupt:
        stopped = "interrupt"
    except NoOptimum as verdict:
        failure = explained(primal, verdict)
    measured, report = best or judged(search.so_far())
    if settings.neighbours and report.ok:
        settings.neighbours.points[_place(primal, settings.neighbours)] = search.start
    support = support_on_the_primal(found, measured)
    return Outcome(measured, report, _METHOD, support, stopped, failure=failure)


def _by_newton(primal: PrimalProgram, settings: Settings) -> Outcome | None:
    """None unless all is smooth but for 1-norms and bounds, and it ends verified or cut off."""
    if (form := smooth_form(primal)) is None:
        return None
    near = settings.neighbours or Neighbours()
    (smooth, corners, rows), monitor = form, Monitor(settings)
    start = near.points.get(place := (near.place, len(smooth.free)))
    search = (
        ProximalSearch(smooth, corners, monitor, start)
        if corners
        else SmoothSearch(smooth, monitor, start)
    )
    stopped: Literal["time limit", "interrupt"] | None = None
    try:
        with one_blas_thread():
            if not search.run():
                return None
    except ArithmeticError:
        return None
    except OutOfTime:
        stopped = "time limit"
    except KeyboardInterrupt:
        stopped = "interrupt"
    prices = np.zeros(len(primal.shift))
    z, prices[rows] = search.so_far()
    point, found = primal.data.with_values(primal.named(z, prices)), primal.found
    measured = measure(found.record, point, np.inf if stopped else settings.target, bool(stopped))
    report = kkt_report(measured, settings.target)
    if not (report.ok or stopped):
        return None
    near.points[place] = z[smooth.free]
    support = support_on_the_primal(found, measured)
    return Outcome(measured, report, "Newton's method on the primal", support, stopped)


def _rank(judged: tuple[Measurement, Report]) -> tuple[bool, float]:
    """Where no digit is sure the earlier point stays, since it has the exact zeros."""
    return not judged[1].ok, min(judged[0].gap, 0.5)


def support_on_the_primal(found: Derived, measured: Measurement) -> Array:
    return support_rows(pulls(found, measured.given).values(), measured)


@np.errstate(all="ignore")
def unjudged_on_the_primal(found: Derived, data: Data, settings: Settings) -> dict[str, Any]:
    primal = PrimalProgram(found, data)
    search = _search(primal, settings)
    try:
        return primal.recover(next(iter(search), None) or search.so_far())
    except NoOptimum as verdict:
        explained(primal, verdict)
        return primal.recover(search.so_far())


def _search(primal: PrimalProgram, settings: Settings) -> Search:
    if primal.reduced.absurd.any():
        raise absurd(primal)
    search = Search(primal.reduced.program, Monitor(settings))
    if settings.neighbours:
        search.start = settings.neighbours.points.get(_place(primal, settings.neighbours))
    return search


def _place(primal: PrimalProgram, neighbours: Neighbours) -> Hashable:
    """A point fits only a programme of its own shape."""
    program = primal.reduced.program
    return neighbours.place, program.matrix.shape, program.pairs, len(program.cones.columns)
