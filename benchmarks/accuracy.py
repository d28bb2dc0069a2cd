"""How often a solve misses its target gap, and whether float64 allows any better."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

import svmsym
from benchmarks.trials import Trial, is_qp
from svmsym.numeric.compiled import compiled_dual
from svmsym.symbolic.engine import derived
from tests.support.stress import exact_gap

LINEAR_TARGET, KERNEL_TARGET = 1e-9, 1e-8


def tally(trials: Iterable[Trial], words: Iterable[str]) -> None:
    """Print each miss as it comes, and then the counts. Only trials with all the `words` run."""
    solved, missed, forced, wrong = Counter(), Counter(), Counter(), 0
    print("\n| Missed | Objective | Gap | Cost of rounding the optimum |\n|---|---|---|---|")
    for trial in trials:
        if not {trial.problem, *trial.words} >= set(words) or (s := trial.solve()) is None:
            continue
        solved[trial.problem] += 1
        kernel = trial.options.get("kernel")
        if not s.verified:
            judge = _estimated_cost if kernel else _exact_cost
            cost = judge(trial, s) if is_qp(trial.problem) else np.nan
            missed[trial.problem] += 1
            forced[trial.problem] += cost > (KERNEL_TARGET if kernel else LINEAR_TARGET)
            print(f"| {trial} | {s.objective:.1e} | {s.gap:.1e} | {cost:.1e} |", flush=True)
        elif trial.problem == "soft-margin" and not kernel:
            signs, C = np.where(trial.y == s.classes[1], 1, -1), trial.options["C"]
            gap = exact_gap(trial.X, signs, C, s["theta"], s["theta_0"], s["alpha"])
            wrong += gap > LINEAR_TARGET
    print("\n| Problem | Cases | Missed | Of those, where rounding misses too |\n|---|---|---|---|")
    for name in solved:
        print(f"| `{name}` | {solved[name]:,} | {missed[name]} | {forced[name]} |")
    print(f"| All | {solved.total():,} | {missed.total()} | {forced.total()} |")
    print(f"\nVerified linear soft margins that exact fractions refute: {wrong}")


def _exact_cost(trial: Trial, s: svmsym.Solution) -> float:
    """The gap of the certified exact optimum, with each number rounded to the nearest float64."""
    try:
        certificate = s.certify()
    except svmsym.DataError:
        return np.nan
    if certificate.kind != "exact":
        return np.nan
    rounded = {name: np.array(certificate[name], dtype=float) for name in certificate}
    scalars = {v.name for v in s.problem.variables if not v.is_vector}
    fewer = {name: value for name, value in rounded.items() if name not in scalars}
    options = {"tolerance": LINEAR_TARGET, **trial.options}
    # Offsets and slacks that are left out take their best values, given the rounded vectors.
    candidates = (rounded, fewer)
    return min(svmsym.verify(trial.problem, trial.X, trial.y, c, **options).gap for c in candidates)


def _estimated_cost(trial: Trial, s: svmsym.Solution) -> float:
    """RBF's optimum is irrational. Give its weights random errors of up to half a last place.

    They move the constraints of the free multipliers, by more than the offsets can take up. Each
    move costs at least its multiplier's distance from a bound.
    """
    dual = compiled_dual(derived(s.problem))
    qp = svmsym.derive(trial.problem).functions().qp(trial.X, trial.y, **trial.options)
    u = np.concatenate([np.ravel(s[name]) for name in dual.multipliers])
    room = np.minimum(u - qp.lower[: len(u)], qp.upper[: len(u)] - u)
    room, u = np.where(room < np.inf, room, np.abs(u)), np.pad(u, (0, qp.size - len(u)))
    free, random, moves = np.flatnonzero(room > 0), np.random.default_rng(0), 0
    for block in (block for block in qp.blocks if block.kernel):
        weights = block.weight[:, None] * block.coefficients(u)
        errors = np.spacing(weights) * random.uniform(-0.5, 0.5, weights.shape)
        moves += block.mix.T @ block.kernel.expand(block.points, block.points, errors).ravel()
    offsets, moves = qp.equalities.T[free].toarray(), moves[free]
    moves -= offsets @ np.linalg.lstsq(offsets, moves)[0]
    return float(room[free] @ np.abs(moves)) / abs(s.objective)
