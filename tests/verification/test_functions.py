"""Each atom's bound on its rounding holds the true value, in both arithmetics."""

import numpy as np
import pytest
from flint import arb, fmpq

from svmsym.atoms import ATOMS
from svmsym.ground.balls import ball_precision
from svmsym.verification.estimates import Estimate
from svmsym.verification.functions import applied, reduced, root

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
ROUNDED = [atom for atom in ATOMS.values() if atom.ball]


def as_ball(number):
    return arb(number if isinstance(number, fmpq) else fmpq(*number.as_integer_ratio()))


def escapes(atom, exact, count=150):
    """How many true values are outside their bounds, and how many of those bounds are tight."""
    random, width = np.random.default_rng(0), 3 if atom.variadic else len(atom.arguments)
    values = 10 ** (
        random.choice([20, 2.5, 1e-9], (count, 1)) * random.uniform(-1, 1, (count, width))
    )
    for k in range(width):
        values[:, k] *= 1 if atom.argument(k).domain.sign else random.choice([-1, 1], count)
    doubt = np.abs(values) * random.choice([0, 0, 1e-15, 1e-3], (count, 1))
    given, outside = Estimate.of(values, exact=exact, error=doubt), 0
    with ball_precision(500):
        if atom.variadic:
            found = reduced(atom, given, np.ones(values.shape, bool))
        else:
            found = applied(atom, [given[:, k] for k in range(width)])
        for row in np.flatnonzero(np.isfinite(found.radius)):
            for way in random.choice([-1, 0, 1], (4, width)):
                point = (
                    arb(a) + arb(r) for a, r in zip(values[row], way * doubt[row], strict=True)
                )
                outside += abs(atom.ball(*point) - as_ball(found.value[row])) > found.radius[row]
    return outside, np.count_nonzero(found.radius < 1e-15 * found.size)


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize("atom", ROUNDED, ids=repr)
def test_the_bound_holds_the_true_value(atom, exact):
    outside, tight = escapes(atom, exact)
    assert outside == 0 and tight > 25


def test_a_library_taken_for_exact_is_caught(monkeypatch):
    monkeypatch.setattr("svmsym.verification.functions._ULPS", 0)
    assert all(escapes(atom, exact=False)[0] for atom in ROUNDED)


@pytest.mark.parametrize("exact", [False, True])
def test_only_a_sure_point_of_a_domain_has_a_value(exact):
    given = Estimate.of([0, 0, 1e-30, -1e-30], exact=exact, error=np.array([0, 1e-40, 1e-40, 0]))
    entropy, logarithm = (applied(ATOMS[name], [given]) for name in ("entropy", "log"))
    length = root(given)
    assert np.isfinite(entropy.radius).tolist() == [True, False, True, False] and entropy.is_zero[0]
    assert np.isfinite(logarithm.radius).tolist() == [False, False, True, False]
    assert length.upper == pytest.approx([0, 1e-20, 1e-15, 1e-15], rel=1e-6, abs=0)


@pytest.mark.parametrize("exact", [False, True])
def test_what_underflows_is_not_zero(exact):
    found = applied(ATOMS["exp"], [Estimate.of(-1e20, exact=exact)])
    assert not found.is_zero and found.upper < 1e-200
