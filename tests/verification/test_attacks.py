"""No wrong pass, and no true optimum refused, on data and candidates from 1e-20 to 1e20."""

from collections import Counter

import numpy as np
import pytest

from tests.verification.attacks import attack, instance


@pytest.mark.parametrize("first", range(0, 100, 25))
def test_exact_arithmetic_agrees_with_every_pass(first):
    verdicts = {seed: list(attack(seed)) for seed in range(first, first + 25)}
    for fault in ("wrong pass", "true optimum refused"):
        assert [seed for seed, found in verdicts.items() if fault in found] == [], fault
    counts = Counter(verdict for found in verdicts.values() for verdict in found)
    assert min(counts["right pass"], counts["refused"]) > 40


def test_the_shortcuts_for_large_data_pass_nothing_wrong(monkeypatch):
    for module in ("verification.evaluation", "numeric.tables"):
        monkeypatch.setattr(f"svmsym.{module}.LARGE", 3)
    monkeypatch.setattr("svmsym.verification.mending._FEW_ROWS", 2)
    counts = Counter(verdict for seed in range(100, 125) for verdict in attack(seed))
    assert not counts["wrong pass"] and min(counts["right pass"], counts["refused"]) > 40


def test_the_judge_finds_true_optima():
    cases = [instance(np.random.default_rng(seed)) for seed in range(100)]
    solved = [case for case in cases if case.optimum and case.program.rows]
    assert len(solved) > 50
    for case in solved:
        program, (z, multipliers) = case.program, case.optimum
        slacks = np.array(program.rows) @ z - program.bounds
        assert min(*slacks, *multipliers) >= 0 and slacks @ multipliers == 0
        assert not any(program.Q @ z + program.c - multipliers @ np.array(program.rows))


@pytest.mark.parametrize(
    ("place", "planted", "caught"),
    [
        ("interior.mending", lambda system, patient: {}, "wrong pass"),
        ("kkt.is_zero", lambda measured, tolerance: abs(measured.objective) < 1e-9, "wrong pass"),
        ("kkt._can_be_exact", lambda measured: False, "true optimum refused"),
    ],
)
def test_the_attack_catches_a_planted_fault(place, planted, caught, monkeypatch):
    monkeypatch.setattr(f"svmsym.verification.{place}", planted)
    assert any(caught in attack(seed) for seed in range(200))
