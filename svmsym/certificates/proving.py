"""Making a certificate: search for a claim, and keep it only if the checker accepts it."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from svmsym.certificates import document
from svmsym.certificates.certificate import Certificate
from svmsym.certificates.checking.checker import PRECISION, Claim
from svmsym.certificates.checking.program import expand
from svmsym.certificates.search import prove_infeasible, prove_optimum
from svmsym.certificates.search.shifts import psd_shifts
from svmsym.errors import DataError
from svmsym.ground.balls import ball_precision
from svmsym.numeric.data import Data
from svmsym.problem.model import Problem


def certify(problem: Problem, data: Data) -> Certificate:
    """Prove an optimum, starting from the variables and multipliers in `data`."""
    return _certified(problem, data, prove_optimum)


def certify_infeasible(problem: Problem, data: Data, ray: Any) -> Certificate:
    """Prove that no point meets the constraints, starting from an `Infeasible` error's ray."""
    return _certified(problem, data, partial(prove_infeasible, ray=ray))


def _certified(
    problem: Problem, data: Data, prove: Callable[..., tuple[Claim, str]]
) -> Certificate:
    fields: dict[str, Any] = {
        "kind": "",
        "reason": "",
        "bounds": [],
        "problem": problem.text,
        "context": {},
    }
    fields |= document.instance_fields(problem, data)
    made = Certificate(problem, fields, data)
    with ball_precision(PRECISION):
        shifts = psd_shifts(made._lifted, data)
        fields["shifts"] = {name: str(shift) for name, shift in shifts.items()}
        program = expand(problem, made._lifted, data, shifts)
        claim, fields["reason"] = prove(problem, made._lifted, program, data)
        fields |= document.claim_to_json(claim, made._lifted, program, made._sign)
        for row in made._judge(program):
            if not row.ok:
                raise DataError(f"cannot certify: the best proof found fails {row.name} {row.note}")
    return made
