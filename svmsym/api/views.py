"""The parts of a derivation: ordinary SymPy objects inside, typeset in Jupyter.

A relation with free indices holds for each of their values.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import sympy

from svmsym.api.parts import Part, Told, typeset
from svmsym.problem import records
from svmsym.problem.lifting import Definition
from svmsym.problem.model import Constraint
from svmsym.problem.records import Condition, Record
from svmsym.problem.tree import Node, Ref
from svmsym.render import maths as m
from svmsym.render.document import Block, Document, Equations, Line, Paragraph, display
from svmsym.render.sections import dual, substitution
from svmsym.render.sections.context import Context
from svmsym.render.text import block_text
from svmsym.symbolic.export import relation_to_sympy, to_sympy
from svmsym.symbolic.rewriting import between_points, substituted


def expression(record: Record, node: Node) -> sympy.Expr:
    shown = Told(record, lambda c, _: [display(c.math(node))])
    return typeset(to_sympy(node, record.scope), shown)


def _lines(c: Context, stated: Iterable[Condition | Constraint]) -> list[Block]:
    return [Equations(tuple(Line(m.Math(), c.relation(own), c.span(own)) for own in stated))]


def _relation(record: Record, stated: Condition | Constraint) -> sympy.Basic:
    return typeset(
        relation_to_sympy(stated, record.scope), Told(record, lambda c, _: _lines(c, [stated]))
    )


class Relations(Part):
    """SymPy relations, by position or by name: a variable's, or a constraint's multiplier's."""

    def __init__(
        self, record: Record, stated: Iterable[Condition | Constraint], heading: str
    ) -> None:
        self._record, self._heading = record, heading
        self._stated = {s.price if isinstance(s, Condition) else s.name: s for s in stated}

    def __len__(self) -> int:
        return len(self._stated)

    def __iter__(self) -> Iterator[sympy.Basic]:
        return (_relation(self._record, stated) for stated in self._stated.values())

    def __getitem__(self, key: str | int | slice) -> Any:
        if not isinstance(key, str):
            return tuple(self)[key]
        if key not in self._stated:
            raise KeyError(f"nothing is named {key!r} here; the names are {', '.join(self.keys())}")
        return _relation(self._record, self._stated[key])

    def __contains__(self, item: object) -> bool:
        return item in self._stated if isinstance(item, str) else item in tuple(self)

    def keys(self) -> tuple[str, ...]:
        return tuple(self._stated)

    def values(self) -> tuple[sympy.Basic, ...]:
        return tuple(self)

    def items(self) -> tuple[tuple[str, sympy.Basic], ...]:
        return tuple(zip(self._stated, self, strict=True))

    def _blocks(self, c: Context, kernel: bool) -> Iterable[Block]:
        return _lines(c, self._stated.values())


class KKT(Part):
    """The four parts of the KKT system. Iterating gives every relation of all four."""

    _heading = "The KKT conditions"

    def __init__(self, record: Record) -> None:
        self._record = record
        self.stationarity = Relations(
            record, (s.condition for s in record.kkt.stationarity), "Stationarity"
        )
        self.primal_feasibility = Relations(
            record, record.lifted.problem.constraints, "Primal feasibility"
        )
        self.dual_feasibility = Relations(record, record.kkt.signs, "Dual feasibility")
        self.complementary_slackness = Relations(
            record, record.kkt.slackness, "Complementary slackness"
        )

    def __iter__(self) -> Iterator[sympy.Basic]:
        yield from self.stationarity
        yield from self.primal_feasibility
        yield from self.dual_feasibility
        yield from self.complementary_slackness

    def _blocks(self, c: Context, kernel: bool) -> Iterable[Block]:
        return [dual.kkt_lines(c)]


class Dual(Part):
    """The dual problem. In the kernel form, the SymPy function k stands for an inner product.

    A QP may be printed in multipliers of its own, such as ν = α − α*. Its SymPy parts then keep the
    primal's multipliers, which a Solution lists, and `printed` has the others.
    """

    _heading = "The dual problem"

    def __init__(self, record: Record, *, kernel: bool = False) -> None:
        assert record.dual is not None
        self._record, self._dual, self._kernel = record, record.dual, kernel
        if record.qp and not set(record.dual.multipliers) <= set(record.qp.multipliers):
            self._dual = record.qp

    @property
    def sense(self) -> str:
        """Either "maximize" or "minimize"."""
        return self._dual.sense

    @property
    def objective(self) -> sympy.Expr:
        return self._expression(self._dual.objective)

    @property
    def constraints(self) -> tuple[sympy.Basic, ...]:
        """A box such as 0 ≤ α_i ≤ C is two of them."""
        conditions = self._dual.conditions
        return typeset(tuple(map(self._constraint, conditions)), self._stating(*conditions))

    @property
    def variables(self) -> tuple[sympy.Expr, ...]:
        scope = self._record.scope
        refs = [scope[name].ref for name in self._dual.multipliers]
        shown = Told(self._record, lambda c, _: [display(m.joined(m.APART, map(c.math, refs)))])
        return typeset(tuple(to_sympy(ref, scope) for ref in refs), shown)

    @property
    def decision(self) -> sympy.Expr | None:
        """In the multipliers. The new sample's data x is the symbol x_new."""
        return None if self._dual.decision is None else self._expression(self._dual.decision)

    @property
    def printed(self) -> Dual:
        """The same dual, with its SymPy parts in the multipliers that it is printed in."""
        if self._dual is (self._record.dual or self._dual):
            return self
        view = Dual(self._record, kernel=self._kernel)
        view._dual = self._record.dual or self._dual
        return view

    def _expression(self, node: Node) -> sympy.Expr:
        shown = Told(
            self._record, lambda c, k: [display(c.formula(node, kernel=k or self._kernel))]
        )
        return typeset(self._exported(node), shown)

    def _constraint(self, stated: Condition) -> sympy.Basic:
        kind = relation_to_sympy(stated, self._record.scope).func
        sides = map(self._exported, (stated.left, stated.right))
        return typeset(kind(*sides, evaluate=False), self._stating(stated))

    def _stating(self, *conditions: Condition) -> Part:
        def telling(c: Context, kernel: bool) -> list[Block]:
            rows = c.conditions(conditions, kernel=kernel or self._kernel)
            return [Equations(tuple(Line(m.Math(), *row) for row in rows))]

        return Told(self._record, telling)

    def _exported(self, node: Any) -> sympy.Expr:
        scope = self._record.scope
        if not self._kernel:
            return to_sympy(node, scope)
        printer = Context(self._record).kernel_math
        opened = between_points(node, printer.kernel_space, scope)
        return to_sympy(opened, scope, {printer.kernel_space: sympy.Function(printer.kernel)})

    def _blocks(self, c: Context, kernel: bool) -> Iterable[Block]:
        return [dual.boxed(c, kernel=kernel or self._kernel)]


class Step(Part):
    """One checked move from the function `before` to the function `after`.

    `rule` is collect, vanish, shift, conjugate, minimise, solve, drop, legendre, centre, maximise
    or implied, and `subject` names the variable or multiplier that it acts on.
    """

    _heading = "Eliminating the variables"

    def __init__(self, record: Record, step: records.Step) -> None:
        self._record, self._step = record, step
        self.rule: str = step.rule
        self.subject = step.subject

    @property
    def before(self) -> sympy.Expr:
        return expression(self._record, self._step.before.function)

    @property
    def after(self) -> sympy.Expr:
        return expression(self._record, self._step.after.function)

    @property
    def constraints(self) -> tuple[sympy.Basic, ...]:
        """What the multipliers must meet after the step."""
        stated = self._step.after.conditions
        relations = tuple(_relation(self._record, own) for own in stated)
        return typeset(relations, Told(self._record, lambda c, _: _lines(c, stated)))

    @property
    def assumptions(self) -> tuple[sympy.Basic, ...]:
        """The signs that the step relies on, all proved from the declared types."""
        kind = sympy.Gt if self.rule == "minimise" else sympy.Ge
        stated = (relation_to_sympy(c, self._record.scope) for c in self._step.assumptions)
        return tuple(kind(*relation.args, evaluate=False) for relation in stated)

    @property
    def way_back(self) -> tuple[sympy.Basic, ...]:
        """Equations that recover what the step removed, from a solution of what it left.

        A name such as sigma_mu is the multiplier of the dual's constraint that descends from μ ≥ 0.
        After a shift of r, the name r_dual is the multiplier of the dual's equality.
        """
        return tuple(map(self._equation, self._step.way_back))

    @property
    def reason(self) -> str:
        """Why the step holds, in a sentence or two."""
        said = Paragraph(substitution.reason(Context(self._record), [self._step]))
        return " ".join(block_text(said).split()).rstrip(":.") + "."

    def _equation(self, defined: Definition) -> sympy.Basic:
        scope, value = dict(self._record.scope), defined.value
        if self.rule == "shift":
            price = f"{defined.name}_dual"
            while price in scope:
                price += "_dual"
            scope[price] = scope[defined.name]
            value = substituted(value, replace(defined, value=Ref(price, defined.letters)))
        sides = (Ref(defined.name, defined.letters), value)
        return sympy.Eq(*(to_sympy(side, scope) for side in sides), evaluate=False)

    def _blocks(self, c: Context, kernel: bool) -> Iterable[Block]:
        steps = [self._step]
        return [Paragraph(substitution.reason(c, steps)), *substitution.working(c, steps)]


class Steps(Part, tuple[Step, ...]):
    """The steps in order."""

    _heading = Step._heading

    def _document(self, *arguments: Any, **style: Any) -> Document:
        return super()._document(**style) if self else Document("", ())

    @property
    def _record(self) -> Record:  # type: ignore[override]
        return self[0]._record

    def _blocks(self, c: Context, kernel: bool) -> Iterable[Block]:
        return [block for step in self for block in step._blocks(c, kernel)]
