"""The audit: read a model as the problems that it should solve, and judge each."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from svmsym.auditing.report import AuditReport


def audit(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    sample_weight: Any = None,
    tolerance: float = 1e-4,
    C: float | None = None,
    nu: float | None = None,
    epsilon: float | None = None,
    class_weight: Mapping[Any, float] | None = None,
) -> AuditReport:
    """Judge a fitted model on its training data. A relative gap of at most `tolerance` passes.

    `model` is a scikit-learn estimator or Pipeline, the path of a LIBSVM model file, or what
    `read_libsvm_model` made of one. Such a file holds no C, nu, epsilon or class weights: pass
    them, or the report says what it assumed.
    """
    raise NotImplementedError
