"""The public class of problems, which joins a primal to its parser."""

from __future__ import annotations

from svmsym.problem.parser import parse_problem
from svmsym.problem.primal import Constraint, Declaration, Primal

__all__ = ["Constraint", "Declaration", "Problem"]  # pickles name all three here


class Problem(Primal):
    """A primal problem. Make one with `Problem.parse`."""

    @staticmethod
    def parse(text: str, *, source: str | None = None) -> Problem:
        """Read the notation, or raise ProblemError with the line, the column and the reason."""
        return parse_problem(Problem, text, source)
