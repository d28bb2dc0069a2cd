"""Judging models that other libraries fitted."""

from svmsym.auditing.dispatch import audit, read_model_file
from svmsym.auditing.liblinear_file import LiblinearModel
from svmsym.auditing.libsvm_file import LibsvmModel, read_libsvm_model
from svmsym.auditing.report import AuditReport, Cause

__all__ = [
    "AuditReport",
    "Cause",
    "LiblinearModel",
    "LibsvmModel",
    "audit",
    "read_libsvm_model",
    "read_model_file",
]
