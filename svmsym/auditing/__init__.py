"""Judging models that other libraries fitted."""

from svmsym.auditing.dispatch import audit
from svmsym.auditing.libsvm_file import LibsvmModel, read_libsvm_model
from svmsym.auditing.report import AuditReport, Cause

__all__ = ["AuditReport", "Cause", "LibsvmModel", "audit", "read_libsvm_model"]
