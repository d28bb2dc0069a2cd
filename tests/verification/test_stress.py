"""On badly scaled data, "verified" is never wrong, by an exact judge that shares no code."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import svmsym
from tests.support.stress import exact_gap, exact_objective, stress_case

MODEL = ("theta", "theta_0")
pytestmark = pytest.mark.filterwarnings("ignore::svmsym.AccuracyWarning")


@settings(max_examples=300)
@given(st.integers(0, 10**6))
def test_the_reported_gap_bounds_the_true_one(seed):
    X, y, C = stress_case(seed)
    s = svmsym.solve("soft-margin", X, y, C=C)
    true_gap = exact_gap(X, y, C, s["theta"], s["theta_0"], s["alpha"])
    assert true_gap <= 1e-9 or not s.verified
    if true_gap > s.gap:  # that is only a bound, from other multipliers, so take the optimum itself
        least = s.certify().bounds[0]
        assert 1 - least / exact_objective(X, y, C, s["theta"], s["theta_0"]) <= s.gap


def test_a_perturbed_candidate_passes_if_and_only_if_it_is_near_the_optimum():
    verdicts = Counter()
    for seed in range(120):
        X, y, C = stress_case(seed)
        s, noise = svmsym.solve("soft-margin", X, y, C=C), np.random.default_rng(seed)
        share = 10.0 ** -noise.integers(2, 15)
        model = {key: s[key] * (1 + share * noise.normal(size=np.shape(s[key]))) for key in MODEL}
        passed = svmsym.verify("soft-margin", X, y, model, C=C).ok
        gap = exact_gap(X, y, C, *model.values(), s["alpha"])
        assert gap <= 1e-6 if passed else gap > 1e-7, seed
        verdicts[passed] += 1
    assert min(verdicts[True], verdicts[False]) > 20


@pytest.mark.parametrize("offset", [0, 1e3, 1e6])
def test_the_gap_bounds_the_true_one_on_data_that_is_first_multiplied_in_float64(offset):
    random = np.random.default_rng(0)
    y = random.choice([-1, 1], 1400)
    X = random.normal(size=(1400, 50)) + 0.2 * y[:, None] + offset
    s = svmsym.solve("soft-margin", X, y)
    best = s.certify().objective
    assert s.verified and 1 - best / exact_objective(X, y, 1, s["theta"], s["theta_0"]) <= s.gap
    spoilt = {"theta": s["theta"], "theta_0": s["theta_0"] + 1e-6}
    assert not svmsym.verify("soft-margin", X, y, spoilt, tolerance=1e-9).ok
