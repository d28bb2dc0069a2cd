"""Expression trees, shaped as a person writes them.

The user's problem and every line of a derivation are such trees. The printers print them and the
checkers evaluate them, so what is checked is what is shown.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple, TypeAlias, TypeGuard

from svmsym.atoms import ATOMS, Atom

NEW = "@"  # in a decision function, "@x" is the data x of the sample being judged


class Place(NamedTuple):
    line: int
    column: int


class Letter(NamedTuple):
    """An index that runs over 1..size. `size` is a size's name: "n", or "3" for a fixed one."""

    name: str
    size: str


@dataclass(frozen=True)
class Node:
    place: Place | None = field(default=None, compare=False, repr=False, kw_only=True)


@dataclass(frozen=True)
class Number(Node):
    value: Fraction


@dataclass(frozen=True)
class Ref(Node):
    """A size, parameter, datum, variable or multiplier, with its indices."""

    name: str
    indices: tuple[Index, ...] = ()


Index: TypeAlias = Letter | Ref  # a Ref here is data that is an index, as in w[t[i]]


@dataclass(frozen=True)
class Add(Node):
    terms: tuple[Node, ...]


@dataclass(frozen=True)
class Neg(Node):
    operand: Node


@dataclass(frozen=True)
class Mul(Node):
    factors: tuple[Node, ...]


@dataclass(frozen=True)
class Div(Node):
    numerator: Node
    denominator: Node


@dataclass(frozen=True)
class Power(Node):
    """A power that no atom stands for. Make one with `power`."""

    base: Node
    exponent: int

    def __setstate__(self, state: dict[str, Any]) -> None:
        _become(self, power(state["base"], state["exponent"], state["place"]))


@dataclass(frozen=True)
class Call(Node):
    atom: Atom
    arguments: tuple[Node, ...]

    def __repr__(self) -> str:
        return f"{self.atom.name.title()}{self.arguments!r}"

    def __reduce__(self) -> tuple[Any, ...]:
        return call, (self.atom.name, self.arguments, self.place)


@dataclass(frozen=True)
class Sum(Node):
    letter: Letter
    body: Node


@dataclass(frozen=True)
class Dot(Node):
    left: Node
    right: Node


@dataclass(frozen=True)
class SquaredNorm(Node):
    operand: Node


@dataclass(frozen=True)
class Delta(Node):
    left: Index
    right: Index


@dataclass(frozen=True)
class Decision(Node):
    """The decision function at some data, as in f_k(x_i). `value` is what that stands for."""

    indices: tuple[Index, ...]
    arguments: tuple[Ref, ...]
    value: Node


class Abs:
    """In a pickle of the first release. It opens as a Call."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        arguments = state.get("options") or (state["operand"],)
        _become(self, call(type(self).__name__.lower(), arguments, state["place"]))


class Max(Abs):
    """Likewise."""


def _become(pickled: object, node: Node) -> None:
    object.__setattr__(pickled, "__class__", type(node))
    vars(pickled).update(vars(node))


ZERO, ONE = Number(Fraction(0)), Number(Fraction(1))

_OPERANDS: dict[type, tuple[str, ...]] = {
    **dict.fromkeys((Number, Ref, Delta, Decision), ()),
    Add: ("terms",),
    Mul: ("factors",),
    Call: ("arguments",),
    Neg: ("operand",),
    SquaredNorm: ("operand",),
    Div: ("numerator", "denominator"),
    Power: ("base",),
    Sum: ("body",),
    Dot: ("left", "right"),
}
_VARIADIC = (Add, Mul, Call)


def unknown(node: object) -> TypeError:
    """What a walker raises where it has no case for a node, in place of guessing."""
    return TypeError(f"no rule here for the node {node!r}")


def operands(node: Node) -> tuple[Node, ...]:
    """The sub-expressions of a node. Indices are not among them."""
    names = _OPERANDS.get(type(node))
    if names is None:
        raise unknown(node)
    if isinstance(node, _VARIADIC):
        return getattr(node, names[0])
    return tuple([getattr(node, name) for name in names])


def map_operands(node: Node, change: Callable[[Node], Node]) -> Node:
    changed = tuple(change(operand) for operand in operands(node))
    values = (changed,) if isinstance(node, _VARIADIC) else changed
    return replace(node, **dict(zip(_OPERANDS[type(node)], values, strict=True)))  # type: ignore[arg-type]


def call(name: str, arguments: Iterable[Node], place: Place | None = None) -> Call:
    return Call(ATOMS[name], tuple(arguments), place=place)


def power(base: Node, exponent: int, place: Place | None = None) -> Node:
    for atom in ATOMS.values():
        if atom.exponent == exponent:
            return Call(atom, (base,), place=place)
    return Power(base, exponent, place=place)


def exponent_of(node: Node) -> int | None:
    """None unless the node is written as a power."""
    if isinstance(node, Call):
        return node.atom.exponent
    return node.exponent if isinstance(node, Power) else None


def is_function(node: Node) -> TypeGuard[Call]:
    """Whether it is a call that cannot be multiplied out."""
    return isinstance(node, Call) and node.atom.exponent is None


def indices_of(node: Node) -> tuple[Index, ...]:
    if isinstance(node, Ref):
        return node.indices
    return (node.left, node.right) if isinstance(node, Delta) else ()


def walk(node: Node) -> Iterator[Node]:
    """The node and everything under it, index data included, in reading order."""
    yield node
    for part in (*operands(node), *indices_of(node)):
        if isinstance(part, Node):
            yield from walk(part)


def names_in(node: Node) -> set[str]:
    return {part.name for part in walk(node) if isinstance(part, Ref)}


def free_letters(node: Index | Node) -> tuple[Letter, ...]:
    """The letters that no sum inside the node binds, in reading order."""
    if isinstance(node, Letter):
        return (node,)
    parts = (*operands(node), *indices_of(node))
    found = dict.fromkeys(letter for part in parts for letter in free_letters(part))
    if isinstance(node, Sum):
        found.pop(node.letter, None)
    return tuple(found)


def bound_letters(node: Node) -> set[Letter]:
    return {part.letter for part in walk(node) if isinstance(part, Sum)}


def sum_depth(node: Node) -> int:
    return isinstance(node, Sum) + max(map(sum_depth, operands(node)), default=0)


def map_indices(node: Node, change: Callable[[Index], Index]) -> Node:
    if isinstance(node, Ref):
        return replace(node, indices=tuple(map(change, node.indices)))
    return Delta(change(node.left), change(node.right)) if isinstance(node, Delta) else node


def map_refs(node: Any, change: Callable[[Ref], Ref]) -> Any:
    """Change every entry of a node or an index, index data included, from the inside out."""
    if isinstance(node, Letter):
        return node
    visit = partial(map_refs, change=change)
    node = map_operands(map_indices(node, visit), visit)
    return change(node) if isinstance(node, Ref) else node


def reindex(node: Any, mapping: Mapping[Letter, Index]) -> Any:
    """Replace free letters. A sum that would capture a replacement gets a primed letter."""
    if isinstance(node, Letter):
        return mapping.get(node, node)
    if isinstance(node, Ref | Delta):
        return map_indices(node, lambda index: reindex(index, mapping))
    if isinstance(node, Sum):
        free = free_letters(node)
        taken = {used.name for old in free for used in free_letters(mapping.get(old, old))}
        letter = node.letter
        while letter.name in taken:
            letter = Letter(letter.name + "'", letter.size)
        return Sum(letter, reindex(node.body, {**mapping, node.letter: letter}), place=node.place)
    return map_operands(node, lambda operand: reindex(operand, mapping))


def add(terms: Iterable[Node]) -> Node:
    """A flat sum without its zeros."""
    flat = [t for term in terms for t in (term.terms if isinstance(term, Add) else (term,))]
    flat = [term for term in flat if term != ZERO]
    return Add(tuple(flat)) if len(flat) > 1 else flat[0] if flat else ZERO


def multiply(factors: Iterable[Node]) -> Node:
    """A flat product without its ones."""
    flat = [
        f for factor in factors for f in (factor.factors if isinstance(factor, Mul) else (factor,))
    ]
    flat = [factor for factor in flat if factor != ONE]
    return Mul(tuple(flat)) if len(flat) > 1 else flat[0] if flat else ONE


def negate(node: Node) -> Node:
    """Minus the node, term by term."""
    if isinstance(node, Add):
        return add(negate(term) for term in node.terms)
    if isinstance(node, Neg):
        return node.operand
    return node if node == ZERO else Neg(node)


def subtract(left: Node, right: Node) -> Node:
    return add([left, negate(right)])


def sum_over(letters: Iterable[Letter], body: Node) -> Node:
    for letter in reversed(tuple(letters)):
        body = Sum(letter, body)
    return body
