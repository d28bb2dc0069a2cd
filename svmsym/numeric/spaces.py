"""Which kernel acts on which space of vectors."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from svmsym.errors import DataError
from svmsym.kernels import Kernel, Linear, Precomputed
from svmsym.kernels.listed import KernelList
from svmsym.numeric.arguments import by_name
from svmsym.numeric.data import Data
from svmsym.problem.model import Problem
from svmsym.problem.records import Record
from svmsym.symbolic.kernel_form import kernel_obstacle, main_space


def kernels_by_name(problem: Problem, kernels: Mapping[str, Kernel]) -> dict[str, Kernel]:
    """From the kernel of each space to that of each vector data, as `bind` takes them."""
    return {d.name: kernels[d.size] for d in problem.givens if d.is_vector and d.size in kernels}


def kernels_by_space(problem: Problem, kernel: Any) -> dict[str, Kernel]:
    """One kernel acts on the space of x. A mapping gives one to the space of each named data."""
    vectors, chosen = {d.name: d for d in problem.givens if d.is_vector}, {}  # type: ignore[var-annotated]
    if isinstance(kernel, Mapping):
        wanted = [(vectors[n].size, k) for n, k in by_name(kernel, vectors, "vector data").items()]
    else:
        wanted = [] if kernel is None else [(main_space(problem) or "", kernel)]
    for space, given in wanted:
        members = [d for d in vectors.values() if d.size == space and d.name in problem.used]
        several = members and all(len(d.letters) > 1 for d in members)
        one = KernelList(tuple(given)) if several and isinstance(given, list | tuple) else given
        if not isinstance(one, Kernel):
            hint = ". A list needs points with an index for its kernels, as x[i, m] has in mkl"
            raise DataError(
                f"kernel must be a kernel such as svmsym.RBF(gamma=0.5), not {one!r}"
                + hint * isinstance(one, list | tuple)
            )
        one.require_numbers()
        if chosen.setdefault(space, one) != one:
            raise DataError(f"kernel: the space of dimension {space} is given two kernels")
    return {space: one for space, one in chosen.items() if not isinstance(one, Linear)}


def require_kernel_form(record: Record, data: Data, space: str, kernel: Kernel) -> None:
    if obstacle := kernel_obstacle(record, space, solving=True):
        raise DataError(f"kernel: this problem has no kernel form, because {obstacle}")
    members = [d for d in record.problem.givens if d.is_vector_of(space) and d.name in data.values]
    if isinstance(kernel, Precomputed):
        if len(members) > 1:
            names = " and ".join(d.name for d in members)
            raise DataError(f"kernel: a precomputed matrix covers one set of points, not {names}")
        for part in (d for d in members if any(map(any, d.trimmed))):
            raise DataError(f"kernel: a precomputed matrix needs {part.name} over a whole set")
    for declared in members:
        kernel.check(data.values[declared.name])
