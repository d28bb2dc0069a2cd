"""Seeded attacks on `verify` beyond the QP, with data and candidates from 1e-20 to 1e20.

For a long run: python -m tests.verification.curved_attacks FIRST_SEED CASES
"""

import functools
import warnings

import numpy as np

import svmsym
from svmsym.ground.balls import ball_precision
from tests.verification.attacks import TOLERANCE, run, verdict
from tests.verification.curved_judge import BITS, KINDS, wide


@functools.cache
def _problem(text):
    return svmsym.Problem.parse(text) if "\n" in text else text


def instance(seed):
    random = np.random.default_rng(seed)
    while True:
        is_tame = random.random() < 0.3
        if case := KINDS[seed % len(KINDS)](random, is_tame):
            return random, case, is_tame


def rounded(values):
    return {name: np.asarray(value, float)[()] for name, value in values.items()}


def _misses(case, candidate):
    """How far the objective is from the optimum, relative to itself, and the largest violation."""
    value, constraints = case.judge(**{name: wide(candidate[name]) for name in case.variables})
    distance = abs(value - case.optimum) / abs(value)
    return float(distance) if distance.is_finite() else np.inf, max(0, 0, *map(float, constraints))


def _is_near(case, candidate):
    distance, violation = _misses(case, candidate)
    constants = max(
        1, *(np.abs(value).max() for key, value in case.data.items() if key != "kernel")
    )
    return case.is_attained and distance <= 1.001 * TOLERANCE and violation <= TOLERANCE * constants


def _can_be_held(case, best):
    """Whether float64 holds the optimum: rounding it costs a thousandth of the tolerance."""
    distance, violation = _misses(case, best)
    cost = distance + float(case.prices * violation / abs(case.optimum))
    return max(cost, violation) <= TOLERANCE / 1000


def _spoilt(random, case, best):
    values, huge = dict(best), random.choice([-1, 1]) * 10 ** random.uniform(-20, 20)
    share, name = 10 ** random.uniform(-17, 0), random.choice(list(case.variables))
    for fault in random.choice(9, size=random.integers(1, 3)):
        if fault == 0:  # a diverged variable
            values[name] = values[name] + huge
        elif (
            fault == 1 and {"theta", "theta_0"} <= values.keys()
        ):  # huge variables that cancel on one sample
            values["theta"] = values["theta"] + huge
            values["theta_0"] -= huge * case.data["x"][0].sum()
        elif fault == 1:  # just across the edge of a domain
            values[name] = values[name] - np.min(values[name]) * (1 + share)
        elif fault in (2, 3):  # a zero model, or zero multipliers
            values |= {k: 0 * best[k] for k in (case.variables if fault == 2 else case.multipliers)}
        elif fault == 4:  # multipliers outside their domains
            factor = random.choice([huge, 1 + share, 1 - share])
            values |= {key: factor * values[key] for key in case.multipliers}
        elif fault == 5:  # a whole point scaled, which keeps it stationary but breaks a bound
            factor = 1 + random.choice([-1, 1]) * share
            values |= {key: factor * values[key] for key in case.variables}
        else:
            for key in (case.variables, values, [name])[fault - 6]:
                values[key] = values[key] * (1 + share * random.normal(size=np.shape(best[key])))
    return values


def verify(case, candidate):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        return verdict(_problem(case.problem), candidate, case.data)


def attack(seed, candidates=10):
    """The kinds of verdict on one instance. "wrong pass" and "true optimum refused" are faults."""
    with ball_precision(BITS):
        random, case, is_tame = instance(seed)
        best, verdicts = rounded(case.variables | case.multipliers), []
        for number in range(candidates):
            candidate = _spoilt(random, case, best) if number else best
            if verify(case, candidate).ok:
                verdicts.append("right pass" if _is_near(case, candidate) else "wrong pass")
            elif number or not case.is_attained:
                verdicts.append("refused")
            elif is_tame or _can_be_held(case, best):
                verdicts.append("true optimum refused")
            else:
                verdicts.append("optimum beyond float64")
    return verdicts


if __name__ == "__main__":
    run(attack)
