"""How often badly scaled data misses the target gap, and whether "verified" is ever wrong."""

import warnings

import svmsym
from tests.support.stress import exact_gap, stress_case

TARGET = 1e-9


def _solved(name: str, seed: int) -> svmsym.Solution | None:
    (X, y, C), declared = stress_case(seed), svmsym.catalogue()[name].declarations
    parameters = {"C": C} if "C" in declared else {"lambda_": 1 / C} if "lambda" in declared else {}
    with warnings.catch_warnings(action="ignore", category=svmsym.AccuracyWarning):
        try:
            return svmsym.solve(name, X, y if "y" in declared else None, **parameters)
        except svmsym.NoSolution:
            return None


def soft_margin(count: int) -> tuple[int, int]:
    """How many solves miss the target, and how many are verified though exact sums refute it."""
    missed = wrong = 0
    for seed in range(count):
        s = _solved("soft-margin", seed)
        missed += not s.verified
        true_gap = exact_gap(*stress_case(seed), s["theta"], s["theta_0"], s["alpha"])
        wrong += s.verified and true_gap > TARGET
    return missed, wrong


def other_problems(count: int) -> dict[str, tuple[int, int]]:
    """For each entry that needs no further data: the misses, among cases that have an optimum."""
    found = {}
    for name, problem in svmsym.catalogue().items():
        further = any(d.name not in ("x", "y") and d.default is None for d in problem.givens)
        if name != "soft-margin" and not further:
            solved = [s for seed in range(count) if (s := _solved(name, seed)) is not None]
            found[name] = sum(not s.verified for s in solved), len(solved)
    return found
