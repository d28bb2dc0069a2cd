"""A seeded list of cases, in which each family of data has its turn."""

from __future__ import annotations

import itertools
import threading
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, Literal

import hypothesis
from hypothesis import strategies as st

from svmsym.problem import Problem
from svmsym.testing.case import Case
from svmsym.testing.instances import attempts, extent, families
from svmsym.testing.strategies import separable

# After ten examples Hypothesis mostly varies earlier ones. Short runs keep the cases independent.
_BATCH = 8
_DRAWING = threading.RLock()  # Hypothesis seeds the global generators while it runs


@lru_cache(maxsize=16)
def sample(
    problem: Problem,
    pins: tuple[tuple[str, Any], ...],
    kind: Literal["usual", "badly scaled", "separable"],
    count: int,
    seed: int,
) -> list[Case]:
    """Fewer than `count` where some repeat, or where the pinned values leave no optimum."""
    sources = families(problem, kind == "badly scaled")
    if kind == "separable":
        sources = [separable(**extent(problem))]
    each = -(-count // len(sources))
    streams = [
        _stream(attempts(problem, data, dict(pins)), each, f"{seed} {number}")
        for number, data in enumerate(sources)
    ]
    in_turn = itertools.chain.from_iterable(itertools.zip_longest(*streams))
    return list({repr(case): case for case in in_turn if case is not None}.values())[:count]


def _stream(strategy: st.SearchStrategy[Any], count: int, seed: str) -> Iterator[Any]:
    for start in range(0, count, _BATCH):
        yield from _batch(strategy, min(_BATCH, count - start), f"{seed} {start}")


def _batch(strategy: st.SearchStrategy[Any], count: int, seed: str) -> list[Any]:
    found = []

    @hypothesis.seed(seed)
    @hypothesis.settings(
        max_examples=count + 1,
        database=None,
        deadline=None,
        derandomize=False,
        phases=[hypothesis.Phase.generate],
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(strategy)
    def collect(value: Any) -> None:
        found.append(value)

    with _DRAWING:
        collect()
    return found[-count:]  # the first is the simplest, and the same for every seed
