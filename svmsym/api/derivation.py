"""The derivation that users hold."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

import sympy

from svmsym.api.comparing import compare
from svmsym.api.views import KKT, Dual, Relations, Step, Steps, expression
from svmsym.checks.checker import check_record
from svmsym.codegen.lean.document import lean_file
from svmsym.errors import DataError, ProblemError
from svmsym.files.atomic import write_atomically
from svmsym.printing import always_prints
from svmsym.problem import Problem, ProblemLike, find_problem
from svmsym.render.document import Document
from svmsym.render.printable import Printable
from svmsym.render.saving import suffix_of
from svmsym.render.sections import derivation_document
from svmsym.render.sections.kernels import require
from svmsym.report import Report
from svmsym.symbolic.all_sizes import with_identities
from svmsym.symbolic.engine import Derived, derived
from svmsym.symbolic.kernel_form import kernel_obstacle

if TYPE_CHECKING:  # these load SciPy, as do the other imports inside methods
    from svmsym.numeric.functions import Functions


def derive(problem: ProblemLike, *, partial: bool = False) -> Derivation:
    """Derive the Lagrangian, the KKT system and the dual of a catalogue name, a path or a Problem.

    Where the dual has no closed form this raises ProblemError, whose `derivation` holds the rest.
    With `partial=True` that derivation is returned, and only its `dual` raises.
    """
    found = derived(find_problem(problem))
    try:
        found.require_dual()
    except ProblemError as error:
        if not partial:
            error.derivation = Derivation(found)
            raise
    return Derivation(found)


@always_prints
class Derivation(Printable):
    """A problem's checked derivation. Get one from `svmsym.derive`."""

    def __init__(self, found: Derived) -> None:
        self._derived = found

    @property
    def problem(self) -> Problem:
        return self._derived.problem

    @property
    def lagrangian(self) -> sympy.Expr:
        record = self._derived.record
        return expression(record, record.kkt.lagrangian)

    @property
    def stationarity(self) -> Relations:
        """One SymPy equation for each variable, by position or by the variable's name."""
        return self.kkt.stationarity

    @property
    def kkt(self) -> KKT:
        return KKT(self._derived.record)

    @property
    def dual(self) -> Dual:
        """Raises ProblemError, with the reason, if the derivation is partial."""
        self._derived.require_dual()
        return Dual(self._derived.record)

    @property
    def steps(self) -> Steps:
        """From the Lagrangian to the dual. A partial derivation has none."""
        record = self._derived.record
        return Steps(Step(record, step) for step in record.steps)

    @property
    def kernel_obstacle(self) -> str | None:
        """What prevents a kernel form, or None where there is one."""
        return kernel_obstacle(self._derived.record)

    @property
    def kernel_dual(self) -> Dual:
        """The dual and its decision function with k(x_i, x_j). Raises ProblemError if none."""
        require(self._derived)
        return Dual(self._derived.record, kernel=True)

    def check(self) -> Report:
        """Check every step on instances again, and say whose identities hold for all sizes."""
        return with_identities(check_record(self._derived.record), self._derived.identities)

    def compare(self, text: str) -> Report:
        """Whether a dual written in the notation is the derived one, for all sizes."""
        self._derived.require_dual()
        return compare(self._derived.record, text)

    def functions(self) -> Functions:
        """The lambdified objectives, gradients, KKT residuals and QP."""
        from svmsym.numeric.functions import Functions

        return Functions(self._derived)

    def python(self) -> str:
        """A standalone module that solves the problem with NumPy and cvxopt."""
        from svmsym.codegen.python import generate

        return generate(self._derived)

    def lean(self) -> str:
        """A Lean 4 file that states the primal and the dual, and proves them for all sizes.

        Raises ProblemError if there is no dual, or if no proof is found.
        """
        self._derived.require_dual()
        return lean_file(self._derived.record)

    def save(self, path: str | os.PathLike[str], **options: Any) -> None:
        """Write a .tex, .md, .txt, .pdf or .lean file, whole or not at all. A PDF needs pdflatex.

        `standalone`, `beamer` for slides, and the options of `Style` apply to all but .lean.
        """
        if suffix_of(path, ".tex", ".md", ".txt", ".pdf", ".lean") != ".lean":
            super().save(path, **options)
        elif options:
            raise DataError(f"the option {min(options)!r} does not apply to a .lean file")
        else:
            write_atomically(path, self.lean())

    def _document(self, **style: Any) -> Document:
        return derivation_document(self._derived, **style)

    def __repr__(self) -> str:
        return f"<Derivation: {self.problem.title}>"

    def __reduce__(self) -> tuple[Any, ...]:
        """Only the problem is stored. It is derived and checked again on loading."""
        return _derived_again, (self.problem,)


def _derived_again(problem: Problem) -> Derivation:
    return derive(problem, partial=True)
