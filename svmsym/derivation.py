"""The derivation that users hold."""

from __future__ import annotations

from typing import TYPE_CHECKING

from svmsym.errors import ProblemError
from svmsym.problem import Problem, ProblemLike, find_problem
from svmsym.report import Report
from svmsym.symbolic.checker import check_record
from svmsym.symbolic.engine import Derived, derived

if TYPE_CHECKING:
    from svmsym.numeric.functions import Functions


def derive(problem: ProblemLike, *, partial: bool = False) -> Derivation:
    """Derive the Lagrangian, the KKT system and the dual of a catalogue name, a path or a Problem.

    Where the dual is not a QP this raises ProblemError, whose `derivation` holds the rest. With
    `partial=True` that derivation is returned, and only its `dual` raises.
    """
    found = derived(find_problem(problem))
    try:
        found.require_dual()
    except ProblemError as error:
        if not partial:
            error.derivation = Derivation(found)
            raise
    return Derivation(found)


class Derivation:
    """A problem's checked derivation. Get one from `svmsym.derive`."""

    def __init__(self, found: Derived) -> None:
        self._derived = found

    @property
    def problem(self) -> Problem:
        return self._derived.record.problem

    def check(self) -> Report:
        """Check every step again, with an exact interpreter that shares no algebra with them."""
        return check_record(self._derived.record)

    def functions(self) -> Functions:
        """The lambdified objectives, gradients, KKT residuals and QP."""
        from svmsym.numeric.functions import Functions

        return Functions(self._derived)
