"""On badly scaled data, "verified" is never wrong, by an exact judge that shares no code."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import svmsym
from tests.support.stress import exact_gap, stress_case

pytestmark = pytest.mark.filterwarnings("ignore::svmsym.AccuracyWarning")


@settings(max_examples=300)
@given(st.integers(0, 10**6))
def test_the_reported_gap_bounds_the_true_one(seed):
    X, y, C = stress_case(seed)
    s = svmsym.solve("soft-margin", X, y, C=C)
    true_gap = exact_gap(X, y, C, s["theta"], s["theta_0"], s["alpha"])
    assert true_gap <= s.gap * (1 + 1e-6) + 1e-15
    assert true_gap <= 1e-9 or not s.verified


@settings(max_examples=150)
@given(st.integers(0, 10**6), st.integers(2, 12))
def test_a_perturbed_candidate_passes_only_if_it_is_near_the_optimum(seed, digits):
    X, y, C = stress_case(seed)
    s, noise = svmsym.solve("soft-margin", X, y, C=C), np.random.default_rng(seed)
    candidate = {
        name: s[name] * (1 + 10.0**-digits * noise.normal(size=np.shape(s[name])))
        for name in ("theta", "theta_0", "alpha")
    }
    passed = svmsym.verify("soft-margin", X, y, candidate, C=C).ok
    bounds = (
        exact_gap(X, y, C, candidate["theta"], candidate["theta_0"], alpha)
        for alpha in (s["alpha"], candidate["alpha"])
    )
    assert not passed or min(bounds) <= 1e-6
