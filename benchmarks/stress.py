"""How often badly scaled data misses the target gap, and whether "verified" is ever wrong."""

import warnings
from collections import Counter

import numpy as np

import svmsym
from tests.support.stress import exact_gap, stress_case

TARGET = 1e-9


def outcomes(count: int) -> Counter[str]:
    found: Counter[str] = Counter()
    for seed in range(count):
        X, y, C = stress_case(seed)
        with warnings.catch_warnings(action="ignore", category=svmsym.AccuracyWarning):
            s = svmsym.solve("soft-margin", X, y, C=C)
        if s.verified:
            true_gap = exact_gap(X, y, C, s["theta"], s["theta_0"], s["alpha"])
            found["verified" if true_gap <= TARGET else "wrongly verified"] += 1
        else:
            found["missed, past float64" if _past_float64(s, X) else "missed"] += 1
    return found


def _past_float64(s: svmsym.Solution, X) -> bool:
    """Whether rounding θ₀, or the multipliers, to float64 can alone cost the target."""
    offset = s["alpha"].max() * np.spacing(abs(s["theta_0"]))
    multipliers = np.sum((np.spacing(s["alpha"]) @ np.abs(X)) ** 2) / 2
    return bool(max(offset, multipliers) > TARGET * s.objective)
