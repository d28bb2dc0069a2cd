"""The coefficients, the margin and the held-out error along a path."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from svmsym.api.solution import Solution
from svmsym.errors import DataError
from svmsym.ground.arrays import as_labels, as_numbers
from svmsym.ground.options import Spelling
from svmsym.ground.types import Array
from svmsym.ground.warning import quietly
from svmsym.model.samples import classifies, target_of
from svmsym.plot import canvas
from svmsym.plot.lettering import Label, letters_of
from svmsym.plot.scene import Scene
from svmsym.problem import tree as t
from svmsym.render.brackets import raised
from svmsym.render.maths import raw
from svmsym.render.sections.context import Context
from svmsym.symbolic.structure import Classifier, structure_of
from svmsym.tracing import Path
from svmsym.tracing.following import is_wide, spaced
from svmsym.verification import margin

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_HEIGHT = 3.8
_EVEN, _MOST_BREAKPOINTS = 60, 240  # values drawn
_MOST_NAMED, _MOST_LINES = 12, 2000
_STYLES = ("solid", "dashed")


def path_coefficients(
    path: Path,
    name: str | None = None,
    *,
    labels: Sequence[str] | None = None,
    ax: Axes | None = None,
    **style: Unpack[Spelling],
) -> Axes:
    """A line for each entry of a variable or multiplier: by default θ, or under a kernel α."""
    values, solutions = _sampled(path)
    name = main_unknown(solutions[0]) if name is None else name
    table = np.array([np.ravel(solution[name]) for solution in solutions])
    entries = list(np.ndindex(np.shape(solutions[0][name])))
    if labels is not None and len(labels) != len(entries):
        raise DataError(f"labels has {len(labels)} names, but {name} has {len(entries)} entries")
    c, ax = _letters(path, style), canvas.axes(ax, _HEIGHT)
    letter, unit, sizes = c.bare([name]), "", np.abs(table).max(axis=1)
    is_multiplier = name not in (variable.name for variable in path.problem.variables)
    if is_multiplier and len(entries) > 1 and sizes.max() > 30 * sizes.min() > 0:
        table, unit = table / sizes[:, None], " ÷ its largest entry"
    shown = np.sort(np.argsort(-np.abs(table).max(axis=0), kind="stable")[:_MOST_LINES])
    few = len(entries) <= _MOST_NAMED
    for number in shown:
        look: dict[str, Any] = {"color": canvas.COLOURS[number % 6], "linewidth": 0.6 + few}
        if few and len(entries) > 1:
            own = canvas.entry(ax, (letter, str(list(entries[number]))))
            label = own if labels is None else canvas.shortened(labels[number], 24).lstrip("_")
            look |= {"label": label, "linestyle": _STYLES[number // 6]}
        ax.plot(values, table[:, number], **look)
    left_out = f", the {len(shown):,} largest of {len(entries):,}" * (len(shown) < len(entries))
    return _finish(ax, path, c, (letter, unit + left_out))


def path_margin(path: Path, *, ax: Axes | None = None, **style: Unpack[Spelling]) -> Axes:
    """The data's margin and 1/‖θ‖. On an exact path, the value at which they part is marked."""
    values, solutions = _sampled(path)
    if (classifier := classifier_of(path)) is None:
        raise DataError("there is no margin to draw: the problem is not a two-class classifier")
    c = _letters(path, style)
    ax, margins = canvas.axes(ax, _HEIGHT), np.array([s.margin for s in solutions], float)
    ax.plot(values, margins, color=canvas.BLUE, linewidth=2, label="the data's margin")
    if classifier.constraint:
        variables = {variable.name for variable in path.problem.variables}
        squares = np.array([Scene(s).table(classifier.squared_slope, ()) for s in solutions])
        inverse = np.where(np.isnan(margins), np.nan, squares) ** -0.5
        slope = c.bare(sorted(t.names_in(classifier.squared_slope) & variables)[:1])
        label = canvas.entry(ax, raw("1/") + c.look.norm(slope))
        ax.plot(values, inverse, "--", color=canvas.RED, linewidth=2, label=label)
        if (limit := _hard_limit(path)) is not None:
            _mark(ax, limit, (raised(c.bare([path.over]), r"\ast", "*"), f" = {limit:.4g}"))
        reach = 4 * np.nanmedian(np.fmax(np.abs(margins), inverse)) if squares.any() else np.inf
        if np.nanmax(np.append(inverse, 0)) > 5 * reach:  # it grows without limit as θ shrinks
            ax.set_yscale("symlog", linthresh=10 ** np.ceil(np.log10(reach / 4)))
    return _finish(ax, path, c, "distance")


def path_error(path: Path, X: Any, y: Any, *, ax: Axes | None = None, **data: Any) -> Axes:
    """The share of these rows that are misclassified, or their mean squared error.

    Other data of the rows are keywords, beside the style's. The least error drawn is marked.
    """
    style = {name: data.pop(name) for name in Spelling.__annotations__ if name in data}
    values, errors = held_out_errors(path, X, y, **data)
    c, ax, best = _letters(path, style), canvas.axes(ax, _HEIGHT), int(errors.argmin())
    up = "error rate" if classifies(path.problem) else "mean squared error"
    drawn = "steps-mid" if classifies(path.problem) else "default"
    ax.plot(values, errors, color=canvas.BLUE, linewidth=2, drawstyle=drawn)
    label = f"{errors[best]:.4g} at ", c.bare([path.over]), f" = {values[best]:.4g}"
    _mark(ax, values[best], label)
    return _finish(ax, path, c, f"held-out {up}")


def held_out_errors(path: Path, X: Any, y: Any, **data: Any) -> tuple[Array, Array]:
    values, solutions = _sampled(path)
    if target_of(path.problem) is None:
        raise DataError("there is no error to measure: the problem has no label y for each row")
    truth = np.ravel(as_labels(y, "y") if classifies(path.problem) else as_numbers(y, "y"))
    if solutions[0].classes is not None and not np.isin(truth, solutions[0].classes).any():
        raise DataError("y has none of the training data's labels")

    def errors() -> Iterator[float]:
        for solution in solutions:
            found = solution.predict(X, **data)
            if len(found) != len(truth):
                raise DataError(f"y has {len(truth)} rows, but X has {len(found)}")
            yield np.mean(found != truth if classifies(path.problem) else (found - truth) ** 2)

    return values, np.array(list(errors()))


def classifier_of(path: Path) -> Classifier | None:
    return structure_of(path._found.record.lifted.problem).classifier


def _sampled(path: Path) -> tuple[Array, list[Solution]]:
    """Evenly, and at the breakpoints, which are thinned if they are too many to see."""
    if not isinstance(path, Path):
        raise DataError(f"expected a path from svmsym.path, not {type(path).__name__}")
    if not path._samples:
        values = path.values[:: 1 + len(path.values) // _MOST_BREAKPOINTS]
        if not path.curved or not len(values):
            values = np.union1d(values, spaced(path.between[0], path.reached, _EVEN))
        with quietly():  # the title says it once
            path._samples = {value: path.at(value) for value in values.tolist()}
    return np.array(list(path._samples)), list(path._samples.values())


def main_unknown(solution: Solution) -> str:
    problem = solution.problem
    used = t.names_in(problem.decision) if problem.decision else set(solution)
    variables = [d for d in problem.variables if d.name in used]
    own = [d.name for d in variables if d.shape and d.name in list(solution)]
    multipliers = [name for name in solution if name not in (d.name for d in problem.variables)]
    hidden = any(d.name not in list(solution) for d in variables)
    return (own or (multipliers if hidden else list(solution)))[0]


def _hard_limit(path: Path) -> float | None:
    """The breakpoint on one side of which no row needs slack."""
    middles = (path.values[1:] + path.values[:-1]) / 2

    def is_hard(value: float) -> bool:
        with quietly():
            return bool(path.at(value).verify()[margin.NAME].ok)

    if not len(path.breakpoints) or (last := is_hard(middles[-1])) == is_hard(middles[0]):
        return None
    return float(path.values[bisect_left(middles.tolist(), True, key=lambda v: is_hard(v) == last)])


def _mark(ax: Axes, value: float, label: Label) -> None:
    ax.axvline(value, color="black", linewidth=1, linestyle=":", label=canvas.entry(ax, label))


def _letters(path: Path, style: Mapping[str, Any]) -> Context:
    return letters_of(path._found.record, style)


def _finish(ax: Axes, path: Path, c: Context, up: Label) -> Axes:
    if ax.dataLim.y0 <= 0 <= ax.dataLim.y1:
        ax.axhline(0, color=canvas.GREY, linewidth=0.6, zorder=1)
    if count := len(path.breakpoints):
        rug: dict[str, Any] = {"color": canvas.GREY, "linewidth": 0.5}
        ax.vlines(path.breakpoints, 0, 0.025, transform=ax.get_xaxis_transform(), **rug)
    ax.set(xscale="log" if is_wide(*path.between) else "linear", xlim=path.between)
    shape = "a curved path" if path.curved else f"{count} breakpoint{'s' * (count != 1)}"
    is_sure = path.verified and all(solution.verified for solution in path._samples.values())
    title = (
        f"{canvas.shortened(path.problem.title, 36)}: {shape}{' (NOT verified)' * (not is_sure)}"
    )
    return canvas.finish(ax, c.bare([path.over]), up, title)
