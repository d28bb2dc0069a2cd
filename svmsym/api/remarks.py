"""What a user should know about a solution, besides its numbers."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from svmsym.api.outcome import Outcome
from svmsym.ground.arrays import WHOLE
from svmsym.ground.precision import EPSILON
from svmsym.ground.types import Array
from svmsym.numeric.binding import argument_name
from svmsym.numeric.compiled import Assembly
from svmsym.numeric.data import Data
from svmsym.problem import tree as t
from svmsym.solvers.qp import Answer
from svmsym.symbolic.kernel_form import features, sample_set
from svmsym.verification.estimates import magnitude
from svmsym.verification.measurement import Measurement

_NO_EFFECT = 1e-12  # on the decision function


def remarks(outcome: Outcome, vanished: list[str]) -> Iterator[str]:
    measured = outcome.measured
    yield from data_remarks(measured.given)
    if outcome.stopped:
        yield f"The solve stopped early, at the {outcome.stopped}."
    elif outcome.failure:
        yield f"{outcome.failure[0].upper()}{outcome.failure[1:]}."
    elif vanished:
        lead = "The optimum is 0 and the model is trivial: " * measured.is_zero
        yield (
            f"{lead}{' and '.join(vanished)} is 0 to rounding, so the features have no effect "
            "on the predictions."
        )
    yield from outcome.notes


def uniqueness(assembly: Assembly, answer: Answer, measured: Measurement) -> Iterator[str]:
    yield from dict.fromkeys(_ranges(assembly, answer, measured))
    if not answer.unique:
        yield "The multipliers are not unique."


def data_remarks(data: Data) -> Iterator[str]:
    """Where the problem that was judged may not be the one that was meant."""
    yield from data.notes
    for name in data.exact:
        if abs(data.values[name]).max() >= WHOLE:
            yield (
                f"{argument_name(name)} holds numbers beyond 2^53, which solve and verify round to "
                "floats. A certificate takes them exactly."
            )


def _ranges(assembly: Assembly, answer: Answer, measured: Measurement) -> Iterator[str]:
    declarations = assembly.dual.record.problem.declarations
    for row, (low, high) in answer.ranges.items():
        price, entry = assembly.feasible.owner(row)
        if (declared := declarations.get(price)) is None:
            continue
        if declared.letters or declared.is_vector or not np.isfinite([low, high]).any():
            yield f"{price} is not unique."
            continue
        # The price is −y, and the way back may shift it.
        shift = np.ravel(measured.given.values[price])[entry] + answer.y[row]
        span = f"[{shift - high:.9g}, {shift - low:.9g}]"
        if len(answer.ranges) > 1:
            yield f"{price} is not unique: with the other variables, it can move within {span}."
        else:
            given = "the midpoint" if np.isfinite(high - low) else "one of them"
            yield f"{price} is not unique: any value in {span} is optimal, and {given} is given."


@np.errstate(all="ignore")
def vanished_vectors(measured: Measurement) -> list[str]:
    """The decision function's vectors, if it is linear in them and they are all rounding noise.

    On large data a true θ is also far below the terms that sum to it, so ⟨θ, x⟩ must be nil too.
    """
    problem, scope = measured.record.problem, measured.record.scope
    decision, x = problem.decision or t.ZERO, features(problem)
    if x is None or not x.is_vector or any(isinstance(p, t.SquaredNorm) for p in t.walk(decision)):
        return []
    named = t.names_in(decision)
    used = [g for g in measured.gradients if g.name in named and scope[g.name].is_vector]
    for g in used:
        squared = measured.evaluator.table(t.SquaredNorm(scope[g.name].ref), g.letters)
        beyond_rounding = magnitude(squared.value) - squared.radius
        noise = np.where(g.curvature > 0, 32 * EPSILON * g.norm.size / g.curvature, 0)
        underflows = (magnitude(squared.value) == 0) & (squared.value != 0)
        if np.any(underflows | (beyond_rounding > noise**2)):
            return []
        reach = magnitude(measured.evaluator.table(t.SquaredNorm(x.ref), x.letters).value).max()
        if np.any(beyond_rounding * reach > _NO_EFFECT**2):
            return []
    return [g.name for g in used]


def support_rows(combinations: Iterable[Mapping[str, Array]], measured: Measurement) -> Array:
    """The rows that a vector variable combines, or else those with a nonzero multiplier."""
    problem = measured.record.lifted.problem
    x, samples = features(problem), sample_set(problem)
    if samples is None:
        return np.zeros(0, int)
    count = measured.given.sizes.get(samples, 0)
    used = [
        weights[x.name].any(axis=0).reshape(count, -1).any(axis=1)
        for weights in combinations
        if x and x.name in weights
    ] or [
        np.moveaxis(
            measured.evaluator.numbers(c.name).reshape(*measured.data.shape(c.letters), -1),
            [i.size for i in c.letters].index(samples),
            0,
        )
        .reshape(count, -1)
        .any(axis=1)
        for c in problem.constraints
        if any(i.size == samples for i in c.letters)
        if any(problem.declarations[name].role == "data" for name in t.names_in(c.residual))
    ]
    return np.flatnonzero(np.any(used, axis=0)) if used else np.zeros(0, int)
