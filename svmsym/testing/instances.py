"""Whole instances of any problem: its data and parameters, drawn from their declared types."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, cast

import numpy as np
from hypothesis import strategies as st

from svmsym.errors import DataError, Infeasible, NoSolution, Unbounded
from svmsym.kernels import Kernel, Linear, Precomputed
from svmsym.numeric.binding import Sizes, argument_name, by_name, read_numbers
from svmsym.numeric.parts import short_shape
from svmsym.numeric.spaces import kernels_by_space
from svmsym.problem import Declaration, Problem, ProblemLike, find_problem
from svmsym.problem.positions import cuts, least_sizes
from svmsym.problem.primal import Kind
from svmsym.symbolic.engine import derived
from svmsym.symbolic.kernel_form import features, kernel_obstacle, sample_set
from svmsym.testing import entries, strategies
from svmsym.testing.case import Case, arguments, case_of
from svmsym.testing.reference import solved
from svmsym.testing.strategies import rounded


def cases(
    problem: ProblemLike,
    data: st.SearchStrategy[Case] | None = None,
    *,
    badly_scaled: bool = False,
    kernel: Kernel | Sequence[Kernel] | None = None,
    **pinned: Any,
) -> st.SearchStrategy[Case]:
    """Instances on which the problem has an optimum.

    X and y come from `data`, by default from every strategy that suits the problem. Other data
    and parameters are drawn, unless a keyword pins one to a number.
    """
    found = find_problem(problem)
    pins = read_pins(found, kernel, pinned)
    source = st.one_of(families(found, badly_scaled)) if data is None else data
    drawn = attempts(found, source, pins).filter(lambda case: case is not None)
    return cast(st.SearchStrategy[Case], drawn)


def read_pins(problem: Problem, kernel: Any, pinned: Mapping[str, Any]) -> dict[str, Any]:
    """The pinned values by their keywords, with the kernel among them."""
    derived(problem).require_dual()
    pins: dict[str, Any] = {}
    for name, value in by_name(pinned, (d.name for d in problem.givens), "parameter").items():
        declared, key = problem.declarations[name], argument_name(name)
        if key in ("X", "y") or declared.kind in ("sign", "index"):
            raise DataError(f"{key} cannot be pinned: for data of your own, use svmsym.verify")
        if np.ndim(value):
            raise DataError(f"pin {key} to one number: the sizes change from case to case")
        kind = {"vector": "real", "psd": "nonnegative"}.get(declared.kind, declared.kind)
        one = replace(declared, letters=(), kind=cast(Kind, kind), trimmed=(), opened=False)
        pins[key] = float(read_numbers(value, one, Sizes()))
    if kernel is None or isinstance(kernel, Linear):
        return pins | ({} if kernel is None else {"kernel": kernel})
    if isinstance(kernel, list | tuple):
        kernels_by_space(problem, kernel := tuple(kernel))  # refuses what it cannot take
    elif not isinstance(kernel, Kernel) or isinstance(kernel, Precomputed):
        raise DataError(f"kernel must act on points, as svmsym.RBF(gamma=0.5) does, not {kernel!r}")
    if obstacle := kernel_obstacle(derived(problem).record):
        raise DataError(f"kernel: this problem has no kernel form, because {obstacle}")
    return pins | {"kernel": kernel}


def _table(problem: Problem) -> tuple[str, ...]:
    """The sizes of X's rows and features, if it is a plain table with any number of rows."""
    x = features(problem)
    plain = x and x.kind in ("real", "vector") and not (x.bounds or any(map(any, cuts(x))))
    shape = x.shape if x and plain else ()
    return shape if len(set(shape)) == len(shape) == 2 and not shape[0].isdigit() else ()


def _targets(problem: Problem) -> str:
    """The kind of y, if it has one entry for each row of X."""
    y, table = problem.declarations.get("y"), _table(problem)
    if not y or y.bounds or any(map(any, cuts(y))):
        return ""
    return y.kind if y.role == "data" and table and y.shape == table[:1] else ""


def fewest(problem: Problem, size: str) -> int:
    """The fewest members that a set is drawn with, which a solver may count on."""
    least = zip(_table(problem), (strategies.ROWS[0], strategies.FEATURES[0]), strict=False)
    return max(dict(least).get(size, 2), least_sizes(problem).get(size, (1,))[0])


def extent(problem: Problem) -> dict[str, Any]:
    """The keywords that give a strategy's X enough rows and features."""
    usual, found = {"rows": strategies.ROWS, "features": strategies.FEATURES}, {}
    for (key, (low, high)), size in zip(usual.items(), _table(problem), strict=False):
        least = fewest(problem, size)
        found[key] = int(size) if size.isdigit() else (least, least + high - low)
    return found


def families(problem: Problem, badly_scaled: bool) -> list[st.SearchStrategy[Case]]:
    """The strategies for X and y that suit the problem."""
    counts, apart = extent(problem), _needs_separable_data(problem)
    found = [strategies.badly_scaled(**counts, separable=apart)] * badly_scaled
    if _targets(problem) == "real":
        found += [strategies.regression(**counts)] * 2
    else:
        found += [strategies.overlapping(**counts)] * (not apart)
        found.append(strategies.separable(**counts))
    return [*found, strategies.degenerate(**counts, separable=apart)]


@lru_cache(maxsize=128)
def _needs_separable_data(problem: Problem) -> bool:
    """Whether no point is feasible, or of use, where the same sample has both labels."""
    least = {size: max(count, 2) for size, (count, _) in least_sizes(problem).items()}
    sizes = {s: int(s) if s.isdigit() else least.get(s, 2) for s in _size_names(problem)}
    keywords: dict[str, Any] = {argument_name(size): sizes[size] for size in _open_sizes(problem)}
    for declared in (d for d in problem.givens if d.default is None):
        value: Any = np.full(short_shape(declared, sizes), entries.within(declared, 0.5, 1.0))
        if declared.kind in ("sign", "index"):
            count = sizes.get(declared.size, 2)
            value = 2 * (np.arange(value.size).reshape(value.shape) % count) - 1
        keywords[argument_name(declared.name)] = value
    try:
        best = solved(problem, case_of(keywords)).objective
    except (NoSolution, DataError) as error:
        return isinstance(error, Infeasible) and _targets(problem) == "sign"
    # A margin under a norm's bound collapses to 0 instead, where there is no relative gap.
    is_curved = derived(problem).record.qp is None
    return is_curved and _targets(problem) == "sign" and abs(best) < 1e-9


def _size_names(problem: Problem) -> list[str]:
    return [name for name, declared in problem.declarations.items() if declared.role == "size"]


def _open_sizes(problem: Problem) -> list[str]:
    """The sizes that only a keyword can be relied on to give."""
    shown = {s for d in problem.givens if d.default is None for s in (*d.shape, d.size)}
    return [size for size in _size_names(problem) if size not in shown and not size.isdigit()]


@st.composite
def attempts(
    draw: st.DrawFn, problem: Problem, data: st.SearchStrategy[Case], pins: Mapping[str, Any]
) -> Case | None:
    """None where pinned values, or the caller's own data, leave the problem with no optimum."""
    table, keywords, sizes = _table(problem), {}, {}
    base = draw(data) if table else Case()
    if table:
        keywords["X"], sizes = base.X, dict(zip(table, np.shape(base.X), strict=True))
        if _targets(problem) in ("sign", "real") and base.y is not None:
            keywords["y"] = base.y
    x, listed = features(problem), isinstance(pins.get("kernel"), tuple)
    if x and listed:
        sizes[x.letters[-1].size] = len(pins["kernel"])
    ranges = {d.size for d in problem.givens if d.kind == "index"}
    for size in sorted(set(_size_names(problem)) - sizes.keys(), key=lambda s: (s in ranges, s)):
        # Every member of a set that labels stand for must have a label.
        labelled = (d for d in problem.givens if d.kind == "index" and d.size == size)
        most = min([4, *(np.prod([sizes.get(s, 4) for s in d.shape]) for d in labelled)])
        spare = fewest(problem, size) - 2 + 3 * bool(x and size == sample_set(problem))
        choices = [int(size)] if size.isdigit() else [min(c, int(most)) + spare for c in (3, 2, 4)]
        sizes[size] = draw(st.sampled_from(choices))
    for declared in derived(problem).record.problem.givens:  # where λ ≥ 0 is taken as λ > 0
        if (key := argument_name(declared.name)) not in keywords and key not in pins:
            if listed and declared.is_vector:
                declared = replace(declared, letters=declared.letters[:-1])
            keywords[key] = entries.drawn(draw, declared, sizes)
    keywords |= {argument_name(size): sizes[size] for size in _open_sizes(problem)}
    first = case_of(keywords | dict(pins))
    for valid in entries.repaired(problem, first, set(pins)):
        if case := _with_an_optimum(problem, valid, set(pins)):
            planted = base if valid.X is first.X else Case()
            return replace(
                case, theta=planted.theta, theta_0=planted.theta_0, margin=planted.margin
            )
    return None


def _with_an_optimum(problem: Problem, case: Case, pinned: set[str]) -> Case | None:
    """The case, with its free parameters moved as far as it takes. None if none of them helps."""
    keywords = arguments(case)
    free = {
        argument_name(d.name): d
        for d in problem.givens
        if not d.shape and d.kind not in ("sign", "index")
        if argument_name(d.name) not in pinned
    }
    change: dict[str, float]
    for change in itertools.chain([{}], _other_values(keywords, free)):
        for _ in range(2):
            try:
                solved(problem, attempt := case_of(keywords | change))
            except Unbounded as error:
                limits = {argument_name(name): value for name, value in error.limits.items()}
                if not (key := next((key for key in limits if key in free), "")):
                    break
                inward = 0.8 if (keywords | change)[key] > limits[key] else 1.25
                change = change | {key: rounded(inward * limits[key], 2).item()}
            except (NoSolution, DataError):
                break
            else:
                return attempt
    return None


def _other_values(
    keywords: Mapping[str, Any], free: Mapping[str, Declaration]
) -> Iterator[dict[str, float]]:
    if free:
        yield {key: float(d.default) for key, d in free.items() if d.default is not None}
    for factor, key in itertools.product((0.1, 10, 0.01, 100), free):
        yield {key: rounded(factor * keywords[key], 3).item()}
