"""The parts of a derivation: ordinary SymPy objects inside, typeset in Jupyter.

A relation with free indices holds for each of their values.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

import sympy

from svmsym.printing import always_prints
from svmsym.problem import records
from svmsym.problem.lifting import Definition
from svmsym.problem.model import Constraint
from svmsym.problem.records import Condition, Record
from svmsym.problem.tree import Ref
from svmsym.render import maths as m
from svmsym.render.document import Block, Equations, Line, Paragraph
from svmsym.render.markdown import aligned, block_markdown
from svmsym.render.sections import dual, substitution
from svmsym.render.sections.context import Context
from svmsym.render.text import block_text
from svmsym.symbolic.export import relation_to_sympy, to_sympy
from svmsym.symbolic.rewriting import between_points, substituted


@always_prints
class _Displayed:
    def _display(self) -> Equations:
        raise NotImplementedError

    def __repr__(self) -> str:
        shown = self._display()
        return block_text(shown) if shown.lines else "(none)"

    def _repr_latex_(self) -> str:
        return f"$$\n{aligned(self._display().lines)}\n$$"


class Relations(_Displayed):
    """SymPy relations, by position or by name: a variable's, or a constraint's multiplier's."""

    def __init__(self, record: Record, stated: Iterable[Condition | Constraint]) -> None:
        self._record = record
        self._stated = {s.price if isinstance(s, Condition) else s.name: s for s in stated}

    def __len__(self) -> int:
        return len(self._stated)

    def __iter__(self) -> Iterator[sympy.Basic]:
        return (relation_to_sympy(stated, self._record.scope) for stated in self._stated.values())

    def __getitem__(self, key: str | int | slice) -> Any:
        if not isinstance(key, str):
            return tuple(self)[key]
        if key not in self._stated:
            raise KeyError(f"nothing is named {key!r} here; the names are {', '.join(self.keys())}")
        return relation_to_sympy(self._stated[key], self._record.scope)

    def __contains__(self, item: object) -> bool:
        return item in self._stated if isinstance(item, str) else item in tuple(self)

    def keys(self) -> tuple[str, ...]:
        return tuple(self._stated)

    def values(self) -> tuple[sympy.Basic, ...]:
        return tuple(self)

    def items(self) -> tuple[tuple[str, sympy.Basic], ...]:
        return tuple(zip(self._stated, self, strict=True))

    def _display(self) -> Equations:
        c = Context(self._record)
        lines = (
            Line(m.Math(), c.relation(stated), c.span(stated)) for stated in self._stated.values()
        )
        return Equations(tuple(lines))


class KKT(_Displayed):
    """The four parts of the KKT system. Iterating gives every relation of all four."""

    def __init__(self, record: Record) -> None:
        self._record = record
        self.stationarity = Relations(record, (s.condition for s in record.kkt.stationarity))
        self.primal_feasibility = Relations(record, record.lifted.problem.constraints)
        self.dual_feasibility = Relations(record, record.kkt.signs)
        self.complementary_slackness = Relations(record, record.kkt.slackness)

    def __iter__(self) -> Iterator[sympy.Basic]:
        yield from self.stationarity
        yield from self.primal_feasibility
        yield from self.dual_feasibility
        yield from self.complementary_slackness

    def _display(self) -> Equations:
        return dual.kkt_lines(Context(self._record))


class Dual(_Displayed):
    """The dual problem. In the kernel form, the SymPy function k stands for an inner product.

    A QP may be printed in multipliers of its own, such as ν = α − α*. Its SymPy parts then keep the
    primal's multipliers, which a Solution lists, and `printed` has the others.
    """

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
        return self._exported(self._dual.objective)

    @property
    def constraints(self) -> tuple[sympy.Basic, ...]:
        """A box such as 0 ≤ α_i ≤ C is two of them."""
        return tuple(
            relation_to_sympy(condition, self._record.scope).func(
                self._exported(condition.left), self._exported(condition.right), evaluate=False
            )
            for condition in self._dual.conditions
        )

    @property
    def variables(self) -> tuple[sympy.Expr, ...]:
        scope = self._record.scope
        return tuple(to_sympy(scope[name].ref, scope) for name in self._dual.multipliers)

    @property
    def decision(self) -> sympy.Expr | None:
        """In the multipliers. The new sample's data x is the symbol x_new."""
        return None if self._dual.decision is None else self._exported(self._dual.decision)

    @property
    def printed(self) -> Dual:
        """The same dual, with its SymPy parts in the multipliers that it is printed in."""
        if self._dual is (self._record.dual or self._dual):
            return self
        view = Dual(self._record, kernel=self._kernel)
        view._dual = self._record.dual or self._dual
        return view

    def _exported(self, node: Any) -> sympy.Expr:
        scope = self._record.scope
        if not self._kernel:
            return to_sympy(node, scope)
        printer = Context(self._record).kernel_math
        opened = between_points(node, printer.kernel_space, scope)
        return to_sympy(opened, scope, {printer.kernel_space: sympy.Function(printer.kernel)})

    def _display(self) -> Equations:
        return dual.boxed(Context(self._record), kernel=self._kernel)


@always_prints
class Step:
    """One checked move from the function `before` to the function `after`.

    `rule` is collect, vanish, shift, conjugate, minimise, solve, drop, legendre, centre, maximise
    or implied, and `subject` names the variable or multiplier that it acts on.
    """

    def __init__(self, record: Record, step: records.Step) -> None:
        self._record, self._step = record, step
        self.rule: str = step.rule
        self.subject = step.subject

    @property
    def before(self) -> sympy.Expr:
        return to_sympy(self._step.before.function, self._record.scope)

    @property
    def after(self) -> sympy.Expr:
        return to_sympy(self._step.after.function, self._record.scope)

    @property
    def constraints(self) -> tuple[sympy.Basic, ...]:
        """What the multipliers must meet after the step."""
        return tuple(relation_to_sympy(c, self._record.scope) for c in self._step.after.conditions)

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
        return " ".join(block_text(self._sentence).split()).rstrip(":.") + "."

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

    @cached_property
    def _sentence(self) -> Paragraph:
        return Paragraph(substitution.reason(Context(self._record), [self._step]))

    def _blocks(self) -> list[Block]:
        return [self._sentence, *substitution.working(Context(self._record), [self._step])]

    def __repr__(self) -> str:
        return "\n\n".join(map(block_text, self._blocks()))

    def _repr_markdown_(self) -> str:
        return "\n\n".join(map(block_markdown, self._blocks()))


@always_prints
class Steps(tuple[Step, ...]):
    """The steps in order."""

    def __repr__(self) -> str:
        return "\n\n".join(map(repr, self))

    def _repr_markdown_(self) -> str:
        return "\n\n".join(step._repr_markdown_() for step in self)
