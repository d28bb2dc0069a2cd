"""Atoms applied to estimates, with bounds on their rounding. Outside a domain there is none."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from svmsym.atoms import SQRT, Atom
from svmsym.ground.precision import EPSILON, WIDE_EPSILON
from svmsym.ground.types import Array
from svmsym.verification.estimates import Estimate, magnitude

_ULPS = 8  # allowed to a library function, in its value and in each argument. glibc's need 3.
_BITS = 256
_UNDERFLOW = 1e-250  # so that exp(−10⁵) is never taken for 0


def applied(atom: Atom, arguments: Sequence[Estimate], quick: bool = False) -> Estimate:
    """If `quick`, a curved function is taken in float64, with the wider bounds that it needs."""
    shape = np.broadcast_shapes(*(argument.value.shape for argument in arguments))
    if atom.ball and arguments[0].is_exact:
        return _in_balls(atom.ball, _side_by_side(arguments, shape), np.True_)
    if atom.ball and quick:
        narrow = [argument.narrowed() for argument in arguments]
        return _enclosed(atom, atom.value, narrow, len(narrow), quick=True).converted(exact=False)
    return _enclosed(atom, atom.value, arguments, len(arguments))


def reduced(atom: Atom, body: Estimate, allowed: Array) -> Estimate:
    """Over the entries that are allowed along the last axis."""
    if atom.ball and body.is_exact:
        return _in_balls(atom.ball, body, allowed)
    if atom.pieces:  # a repeated entry changes nothing
        own = np.where(allowed, np.arange(allowed.shape[-1]), allowed.argmax(-1)[..., None])
        body, allowed = body.mapped(lambda a: np.take_along_axis(a, own, -1)), allowed | True

    def value(entries: Any) -> Any:
        if atom.pieces:
            return getattr(np, atom.fold).reduce(entries, axis=-1)
        kept = np.where(allowed, entries, atom.neutral)
        return getattr(np, atom.fold).reduce(kept, axis=-1, initial=atom.neutral)

    return _enclosed(atom, value, [body.masked(allowed)], allowed.shape[-1], is_list=True)


def root(square: Estimate) -> Estimate:
    """Of what cannot be negative, however its rounding falls."""
    positive = square.masked(square.value > 0).value
    radius = square.radius + np.where(square.value < 0, magnitude(square.value), 0)
    # |√a − √b| = |a − b|/(√a + √b), which is at most √|a − b|.
    error = np.fmin(np.sqrt(radius), radius / np.sqrt(magnitude(positive)))
    return applied(SQRT, [Estimate(positive)]).blurred(error * (1 + 4 * EPSILON))


def _enclosed(
    atom: Atom,
    value: Callable[..., Any],
    arguments: Sequence[Estimate],
    count: int,
    is_list: bool = False,
    quick: bool = False,
) -> Estimate:
    """From the function's values at the corners of a box round the arguments."""
    middle = arguments[0]._like(value(*(argument.value for argument in arguments)))
    if all(argument.is_exact and argument.error is None for argument in arguments):
        return Estimate(middle)
    wide = arguments if quick else [argument.converted(exact=False) for argument in arguments]
    rounding = (EPSILON if quick else WIDE_EPSILON) * (_ULPS * count if atom.ball else 1)
    reach = [a.radius + rounding * np.abs(a.value) for a in wide]
    lows, highs = (
        [a.value + side * radius for a, radius in zip(wide, reach, strict=True)] for side in (-1, 1)
    )
    if not atom.ball:  # an argument whose rounding cannot move the function passes on none of it
        low, high = (value(*lows), value(*highs)) if is_list else atom.bounds(lows, highs)
        return Estimate(middle, None, magnitude(high - low), 2 * len(arguments))
    # A convex function rises most at a corner, and falls no further than it rises opposite.
    corners: Any = itertools.product(*zip(lows, highs, strict=True))
    if atom.variadic:  # one that is not monotone depends on its entries' sizes
        outer = [np.abs(a.value) + radius for a, radius in zip(wide, reach, strict=True)]
        corners = (lows, highs) if atom.direction(0) else (outer,)
    change = np.max([magnitude(value(*corner) - middle) for corner in corners], axis=0)
    is_moved = np.any(np.asarray(sum(reach)) > 0, axis=-1 if is_list else ())
    error = 2 * change + 2 * rounding * magnitude(middle) + _UNDERFLOW * is_moved
    return Estimate(middle, None, np.where(np.isnan(error), np.inf, error))


def _side_by_side(arguments: Sequence[Estimate], shape: tuple[int, ...]) -> Estimate:
    value, radius = (
        np.stack([np.broadcast_to(getattr(a, name), shape) for a in arguments], axis=-1)
        for name in ("value", "radius")
    )
    return Estimate(value, None, radius)


def _in_balls(function: Callable[..., Any], arguments: Estimate, allowed: Any) -> Estimate:
    """The function's arguments are those allowed along the last axis."""
    from flint import arb, fmpq

    from svmsym.ground.balls import ball_precision

    shape = arguments.value.shape
    radii, allowed = (np.broadcast_to(part, shape) for part in (arguments.radius, allowed))
    value, error = np.full(shape[:-1], fmpq(0), object), np.full(shape[:-1], np.inf)
    with ball_precision(_BITS):
        for place in np.ndindex(shape[:-1]):
            own = allowed[place]
            if not np.isfinite(radii[place][own]).all():
                continue
            pairs = zip(arguments.value[place][own], radii[place][own].tolist(), strict=True)
            balls = [arb(fmpq(middle)) + arb(0, radius) for middle, radius in pairs]
            ball = function(*balls) if balls else arb(0)
            if abs(ball) < _UNDERFLOW:
                error[place] = 0 if ball.is_zero() else _UNDERFLOW
            elif abs(ball) < 1 / _UNDERFLOW and not 0 < abs(ball.mid()) < _UNDERFLOW**1.2:
                mantissa, exponent = ball.mid().man_exp()
                value[place] = mantissa * fmpq(2) ** exponent
                error[place] = 0 if ball.is_exact() else 2 * float(ball.rad()) + _UNDERFLOW
    return Estimate(value, None, error)
