"""The problem notation: its parser, its meaning, and the catalogue."""

from svmsym.problem.library import ProblemLike, catalogue, find_problem
from svmsym.problem.model import Constraint, Declaration, Problem

__all__ = ["Constraint", "Declaration", "Problem", "ProblemLike", "catalogue", "find_problem"]
