"""A primal problem: its declarations, its objective and its constraints."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Literal, TypeAlias, TypeVar

from svmsym.atoms.intervals import Range
from svmsym.errors import ProblemError
from svmsym.printing import escaped
from svmsym.problem import tree as t
from svmsym.problem.tree import Letter, Node, Place, Ref, Where

Role: TypeAlias = Literal["size", "data", "param", "variable", "multiplier", "input"]
Kind: TypeAlias = Literal["real", "positive", "nonnegative", "sign", "vector", "index", "psd"]
Relation: TypeAlias = Literal[">=", "<=", "=="]
UNKNOWN = frozenset({"variable", "multiplier"})


@dataclass(frozen=True)
class Bounds:
    """The type `in (0, 1]`."""

    low: Fraction | float  # a float only when infinite
    high: Fraction | float
    open_below: bool
    open_above: bool

    @property
    def range(self) -> Range:
        above = self.low > 0 or (self.low == 0 and self.open_below)
        below = self.high < 0 or (self.high == 0 and self.open_above)
        return Range(self.low, self.high, above or below)


@dataclass(frozen=True)
class Declaration:
    """`size` is a vector's dimension, or the range of data that is an index.

    The role "input" is the data of a new sample, as a decision function uses it.

    Every array spans the whole sets of its letters. Only the entries `where` allows exist, and an
    unknown's others are 0. Users give and get an array less what `trimmed` cuts from the start and
    the end of each axis, as (1, 1) for a letter in 2..n-1.
    """

    name: str
    role: Role
    letters: tuple[Letter, ...] = ()
    kind: Kind = "real"
    size: str = ""
    default: Fraction | None = None
    place: Place | None = field(default=None, compare=False)
    where: Where = ()
    trimmed: tuple[tuple[int, int], ...] = ()
    bounds: Bounds | None = None
    opened: bool = False  # declared as a vector, whose coordinates the last letter runs over
    gram: str = ""  # the psd data that holds these vectors' inner products; nobody gives them

    @cached_property
    def ref(self) -> Ref:
        return Ref(self.name, self.letters)

    def squared(self, node: Node) -> Node:
        """The square of something of this one's type."""
        return t.SquaredNorm(node) if self.is_vector else t.power(node, 2)

    @property
    def is_vector(self) -> bool:
        return self.kind == "vector"

    @property
    def shape(self) -> tuple[str, ...]:
        """The size along each axis of its array: the indices, and then a vector's coordinates."""
        return (*(letter.size for letter in self.letters), *[self.size] * self.is_vector)

    def is_vector_of(self, space: str | None) -> bool:
        return self.is_vector and self.size == space


@dataclass(frozen=True)
class Constraint:
    """`left relation right` at each value of `letters` that `where` allows, priced by `name`."""

    name: str
    letters: tuple[Letter, ...]
    left: Node
    relation: Relation
    right: Node
    place: Place | None = field(default=None, compare=False)
    where: Where = ()

    @cached_property
    def residual(self) -> Node:
        """The g of L = objective + Σ multiplier·g: at most 0, or 0, where the constraint holds."""
        if self.relation == "<=":
            return t.when(self.where, t.subtract(self.left, self.right))
        return t.when(self.where, t.subtract(self.right, self.left))


@dataclass(frozen=True, eq=False, repr=False)
class Primal:
    """All of a `Problem` but its parser, for the use of that parser."""

    text: str
    title: str
    letters: tuple[Letter, ...]
    declarations: Mapping[str, Declaration]
    sense: Literal["minimize", "maximize"]
    objective: Node
    constraints: tuple[Constraint, ...]
    decision: Node | None
    source: str | None = None  # the file or catalogue entry, for messages

    def _with_role(self, *roles: Role) -> tuple[Declaration, ...]:
        return tuple(d for d in self.declarations.values() if d.role in roles)

    @cached_property
    def variables(self) -> tuple[Declaration, ...]:
        return self._with_role("variable")

    @cached_property
    def multipliers(self) -> tuple[Declaration, ...]:
        return self._with_role("multiplier")

    @cached_property
    def unknowns(self) -> tuple[Declaration, ...]:
        return (*self.variables, *self.multipliers)

    @cached_property
    def expressions(self) -> tuple[Node, ...]:
        """The objective and each constraint's g."""
        return (self.objective, *(constraint.residual for constraint in self.constraints))

    @cached_property
    def used(self) -> frozenset[str]:
        """The names that the objective, the constraints and the decision function hold."""
        return frozenset().union(*map(t.names_in, (*self.expressions, self.decision or t.ZERO)))

    @cached_property
    def givens(self) -> tuple[Declaration, ...]:
        """The data and the parameters."""
        return self._with_role("data", "param")

    @cached_property
    def inputs(self) -> tuple[Declaration, ...]:
        return self._with_role("input")

    def is_constant(self, node: Node) -> bool:
        """Whether the node holds no variable and no multiplier."""
        return not any(self.declarations[name].role in UNKNOWN for name in t.names_in(node))

    def __eq__(self, other: object) -> bool:
        return other is self or (
            isinstance(other, Primal) and self._identity() == other._identity()
        )

    def __hash__(self) -> int:
        return hash(self.text)

    def _identity(self) -> tuple[object, ...]:
        return self.text, self.objective, self.constraints, self.decision, self.declarations

    def __str__(self) -> str:
        return escaped(self.text)

    def __repr__(self) -> str:
        return escaped(f"<Problem: {self.title}>")


P = TypeVar("P", bound=Primal)


def space_of(node: Node, declarations: Mapping[str, Declaration]) -> str:
    """The dimension of a vector expression, or "" for a scalar one."""
    return max([declarations[name].size for name in t.outer_names(node)], default="")


def refusal(reason: str, place: Place | None, rewrite: str | None = None) -> ProblemError:
    return ProblemError(reason, *(place or (1, 1)), rewrite)


def altering(reason: str, place: Place | None, rewrite: str | None) -> ProblemError:
    """A refusal whose rewrite does not keep the problem's meaning, and which says so."""
    caveat = ". In general, the rewrite below states a different problem"
    return refusal(reason + caveat * bool(rewrite), place, rewrite)


@contextmanager
def quoting(text: str, source: str | None) -> Iterator[None]:
    """Give any ProblemError raised inside its source's name, and the line with a caret."""
    try:
        yield
    except ProblemError as error:
        error.source = source
        if error.line is None or error.column is None:
            error.line, error.column = 1, 1
        lines = text.split("\n")
        if error.line <= len(lines) and lines[error.line - 1].strip():
            start = max(0, error.column - 60)
            shown = lines[error.line - 1][start : start + 100]
            shown = "".join(c if c.isprintable() else " " for c in shown).rstrip()
            error.excerpt = f"    {shown}\n    {' ' * (error.column - 1 - start)}^"
        raise
