"""The least change that makes psd data provably what it is declared to be."""

from __future__ import annotations

import numpy as np
from flint import fmpq

from svmsym.certificates.checking.semidefinite import is_semidefinite, shifted
from svmsym.certificates.checking.spaces import ZERO
from svmsym.errors import DataError
from svmsym.numeric.data import Data
from svmsym.problem.model import Problem

_WORK = 2e9  # for a singular matrix, which only elimination can prove


def psd_shifts(lifted: Problem, data: Data) -> dict[str, fmpq]:
    """For each matrix S that is not proved so itself, δ with (S + Sᵀ)/2 + δI semidefinite."""
    found = {}
    for name in (d.gram for d in lifted.givens if d.gram):
        given = data.unrounded(name)
        if np.array_equal(given, given.swapaxes(-1, -2)):
            candidates = []
            if _is_proved(given, _WORK):
                continue
        else:
            candidates = [ZERO]
        exponent = int(np.frexp(np.abs(data.array(name)).sum(axis=-1).max())[1])
        candidates += [fmpq(2) ** (exponent - bits) for bits in range(53, 31, -3)]
        shift = next((shift for shift in candidates if _is_proved(shifted(given, shift), 0)), None)
        if shift is None:
            raise DataError(f"cannot certify: {name} is not proved positive semidefinite")
        found[name] = shift
    return found


def _is_proved(array: np.ndarray, work: float) -> bool:
    return all(is_semidefinite(block, work) for block in array.reshape(-1, *array.shape[-2:]))
