"""The problem as its author wrote it, at a point. Nothing of lifting enters."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from svmsym.certificates.checking.program import ExpandedProgram, require_steps
from svmsym.certificates.checking.spaces import ZERO, Real, Space
from svmsym.certificates.checking.terms import CONSTANT, Expander, Terms, Undefined, constant, root
from svmsym.certificates.checking.tight import Tight, solved
from svmsym.errors import DataError
from svmsym.problem import tree as t
from svmsym.problem.model import Problem


class WrittenPoint(Expander):
    """`values` are in the program's numbering, and only the problem's own variables are read."""

    def __init__(self, problem: Problem, program: ExpandedProgram, values: Sequence[Any]) -> None:
        base = program.expander
        require_steps(problem, base.data, 2 * base.products_left)
        entries = dict(base.entries)
        super().__init__(base.declared, base.data, base.spaces, entries, base.products_left)
        self.problem, self.program, self.values = problem, program, list(values)
        spaces: list[Any] = program.variable_spaces
        self._products = cache(lambda v: spaces[v].products(values[v]))
        self._between = cache(lambda v, w: spaces[v].inner(values[v], values[w]))
        self._rows = {
            r: (constraint, at)
            for constraint in problem.constraints
            for r, at in enumerate(
                self.grid(constraint.letters), program.places[constraint.name].start
            )
        }
        tight = {v: value.number for v, value in enumerate(values) if isinstance(value, Tight)}
        self._put_in()
        for v, value in solved({v: self._equation(r) for v, r in tight.items()}).items():
            self.values[v] = value
        self._put_in()
        self._tight_rows = set(tight.values())

    def _put_in(self) -> None:
        for variable in (v for v in self.problem.variables if not v.is_vector):
            old = self.program.expander.entries[variable.name]
            self.entries[variable.name] = [
                {CONSTANT: self.values[v]} if own and not isinstance(self.values[v], Tight) else own
                for v, own in zip(self.program.places[variable.name], old, strict=True)
            ]

    def _equation(self, r: int) -> dict[int | None, Real]:
        if r in self._rows and not self.program.row_spaces[r]:
            terms = self._row(r)
            if all(p is None for _, p in terms):
                return {v: c for (v, _), c in terms.items()}
        raise DataError("the certificate takes a variable from a row that does not fix it")

    def _row(self, r: int) -> Terms:
        constraint, at = self._rows[r]
        return self.of(constraint.residual, at)

    def objective(self) -> Real:
        """Negated for a maximisation. It raises `Undefined` outside a domain."""
        value = constant(self.of(self.problem.objective, {}))
        return value if self.problem.sense == "minimize" else -value

    def broken_rows(self) -> Iterator[int]:
        for r in self._rows:
            try:
                terms, space = self._row(r), self.program.row_spaces[r]
            except Undefined:
                yield r
                continue
            if space:
                holds = space.is_zero(self.vector(terms, space))
            else:
                g = ZERO if r in self._tight_rows else constant(terms)
                holds = g == 0 if self.program.is_equality[r] else g <= 0
            if not holds:
                yield r

    def norm(self, terms: Terms, vector: t.Node) -> Terms:
        return {CONSTANT: root(constant(self.inner(terms, terms, vector)))}

    def inner(self, left: Terms, right: Terms, vector: t.Node) -> Terms:
        space = self.space(vector)
        if space is None or any(None not in term for term in (*left, *right)):
            raise DataError("the certificate takes a variable from inside an inner product")
        if min(len(left), len(right)) > 2:
            return {CONSTANT: space.inner(self.vector(left, space), self.vector(right, space))}
        self.spend(len(left) * len(right))
        value = ZERO
        for (v, p), a in left.items():
            for (w, q), b in right.items():
                if v is None:
                    value += a * b * (space.between(p, q) if w is None else self._products(w)[p])
                else:
                    value += a * b * (self._products(v)[q] if w is None else self._between(v, w))
        return {CONSTANT: value}

    def vector(self, terms: Terms, space: Space) -> list[Real]:
        found = space.vector({p: c for (v, p), c in terms.items() if v is None})
        for (v, _), c in terms.items():
            if v is not None:
                found = [a + c * b for a, b in zip(found, self.values[v], strict=True)]
        return found


def outside_types(problem: Problem, program: ExpandedProgram, values: Sequence[Any]) -> list[int]:
    """The entries that are not proved to have the sign that they are declared with."""
    return [
        v
        for variable in problem.variables
        if variable.kind in ("positive", "nonnegative")
        for v, exists in enumerate(
            program.expander.entries[variable.name], program.places[variable.name].start
        )
        if exists and not (values[v] > 0 if variable.kind == "positive" else values[v] >= 0)
    ]
