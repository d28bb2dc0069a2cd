"""Whether the points of a vector space enter the dual through their inner products alone."""

from __future__ import annotations

from functools import lru_cache

from svmsym.problem.model import Declaration, Problem
from svmsym.problem.records import Record


def features(problem: Problem) -> Declaration | None:
    """The data that the argument X binds to."""
    named = (problem.declarations.get(name) for name in ("x", "X"))
    return next((declared for declared in named if declared and declared.role == "data"), None)


def main_space(problem: Problem) -> str | None:
    """The space of x, or else of the first vector data by name. A lone kernel acts there.

    There is none if those vectors were opened into coordinates.
    """
    points = _points(problem)
    return points.size if points and not points.opened else None


def _points(problem: Problem) -> Declaration | None:
    data = sorted((d for d in problem.givens if d.role == "data"), key=lambda d: d.name)
    candidates = (d for d in (features(problem), *data) if d and not d.gram)
    return next((d for d in candidates if d.is_vector or d.opened), None)


@lru_cache(maxsize=128)
def sample_set(problem: Problem) -> str | None:
    """The size of the set that numbers the rows of X, or else of the first indexed data by name."""
    data = sorted(
        (d for d in problem.givens if d.role == "data"), key=lambda d: (d.name != "y", d.name)
    )
    return next((d.letters[0].size for d in (features(problem), *data) if d and d.letters), None)


def kernel_obstacle(record: Record, space: str | None = None, solving: bool = False) -> str | None:
    """What prevents a kernel on the space (by default the main one), or None if nothing does.

    A kernel stands for ⟨φ(a), φ(b)⟩. So every vector that the dual holds must be a data point,
    which φ can map, and every vector variable must be a combination of such points. Only
    `solving` beyond a QP can keep a vector, as it has coordinates in the span of the points.
    """
    problem, scope = record.problem, record.scope
    space = space or main_space(problem)
    if record.dual is None:
        return "the problem has no dual in closed form"
    if space is None:
        if (x := _points(problem) or features(problem)) and (x.opened or len(x.letters) > 1):
            return f"{x.name} enters through its coordinates, not through inner products"
        return "the problem has no vector data"
    used = problem.used
    if space in used or any(i.size == space for name in used for i in scope[name].letters):
        return f"the problem uses the dimension {space}, which a feature space does not share"
    for name in sorted(used):
        own = scope[name]
        fixed = own.role == "param" or (own.role == "data" and not own.letters)
        if fixed and own.is_vector_of(space):
            return (
                f"{name} is a fixed vector beside the data, and has no counterpart in "
                "a feature space"
            )
    dual = record.qp or record.dual  # the QP is what is solved, and later steps add no vector
    for name in dual.multipliers:
        if scope[name].is_vector_of(space):
            kept = f"the dual keeps the vector {name}, which would live in the feature space"
            return None if solving and not record.qp else kept
    for condition in dual.conditions:
        if scope[condition.price].is_vector_of(space):
            return (
                f"{condition.price} has no squared norm of its own, so it is not a "
                "sum over the data"
            )
    return None
