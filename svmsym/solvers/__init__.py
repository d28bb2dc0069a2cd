"""Solvers for the structured QP. The QP's structure picks the method."""

from svmsym.solvers.dispatch import solve_qp

__all__ = ["solve_qp"]
