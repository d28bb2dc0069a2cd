"""Expression trees, shaped as a person writes them.

The user's problem and every line of a derivation are such trees. The printers print them and the
checkers evaluate them, so what is checked is what is shown.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import partial, wraps
from typing import Any, Literal, NamedTuple, TypeAlias, TypeGuard, TypeVar

from svmsym.atoms import ATOMS, Atom

NEW = "@"  # in a decision function, "@x" is the data x of the sample being judged
_Found = TypeVar("_Found")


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

    def __getstate__(self) -> dict[str, Any]:
        """Without what it remembers, since a hash holds only in one process."""
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}


def _remembered(function: Callable[[Any], _Found]) -> Callable[[Any], _Found]:
    """Worked out once for each node. A cache by value would have to hash and compare the tree."""
    name = f"_{function.__name__}"

    @wraps(function)
    def recalled(node: Node) -> _Found:
        known = node.__dict__
        if name not in known:
            known[name] = function(node)
        return known[name]

    return recalled


@dataclass(frozen=True)
class Number(Node):
    value: Fraction


@dataclass(frozen=True)
class Ref(Node):
    """A size, parameter, datum, variable or multiplier, with its indices."""

    name: str
    indices: tuple[Index, ...] = ()


@dataclass(frozen=True)
class Offset(Node):
    """An index moved by a whole number, as in t + 1. Make one with `offset`."""

    base: Letter | Ref
    by: int


@dataclass(frozen=True)
class Fixed(Node):
    """The member `size` + `by` of a set, counted from 1: n − 1, or with no size plainly 3."""

    size: str
    by: int


Index: TypeAlias = Letter | Ref | Offset | Fixed  # a Ref is index data, as in w[t[i]]
Comparator: TypeAlias = Literal["==", "!=", "<", "<=", ">", ">="]
COMPARE: dict[str, Callable[[Any, Any], Any]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


@dataclass(frozen=True)
class Comparison(Node):
    """1 where it holds and 0 elsewhere. Its sides are two indices, or else signs: data or ±1."""

    left: Index | Number
    relation: Comparator
    right: Index | Number


Where: TypeAlias = tuple[Comparison, ...]  # all of them, each read only where those before hold


@dataclass(frozen=True)
class When(Node):
    """The body where the conditions hold, and elsewhere 0, even if the body has no value there.

    An index may leave its set, and a divisor be 0, only where one of these shuts it out.
    """

    where: Where
    body: Node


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
class Reduction(Node):
    """A variadic atom whose arguments are the body at each value of the letters, `where` allows."""

    atom: Atom
    letters: tuple[Letter, ...]
    body: Node
    where: Where = ()

    def __reduce__(self) -> tuple[Any, ...]:
        return reduction, (self.atom.name, self.letters, self.body, self.where, self.place)


@dataclass(frozen=True)
class Dot(Node):
    left: Node
    right: Node


@dataclass(frozen=True)
class SquaredNorm(Node):
    operand: Node


@dataclass(frozen=True)
class Norm(Node):
    """A vector's Euclidean length."""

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


for _kind in Node.__subclasses__():
    _kind.__hash__ = _remembered(_kind.__hash__)  # type: ignore[method-assign, assignment]

ZERO, ONE = Number(Fraction(0)), Number(Fraction(1))

_OPERANDS: dict[type, tuple[str, ...]] = {
    **dict.fromkeys((Number, Ref, Delta, Decision, Offset, Fixed, Comparison), ()),
    Add: ("terms",),
    Mul: ("factors",),
    Call: ("arguments",),
    Neg: ("operand",),
    SquaredNorm: ("operand",),
    Div: ("numerator", "denominator"),
    Power: ("base",),
    Norm: ("operand",),
    Sum: ("body",),
    When: ("body",),
    Reduction: ("body",),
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


def reduction(
    name: str, letters: Iterable[Letter], body: Node, where: Where = (), place: Place | None = None
) -> Reduction:
    return Reduction(ATOMS[name], tuple(letters), body, where, place=place)


def offset(index: Index, by: int) -> Index:
    if isinstance(index, Fixed):
        return Fixed(index.size, index.by + by)
    base, by = (index.base, index.by + by) if isinstance(index, Offset) else (index, by)
    return Offset(base, by) if by else base


def when(where: Iterable[Comparison], body: Node) -> Node:
    """With nested conditions joined, and none repeated."""
    inner, body = guarded(body)
    joined = tuple(dict.fromkeys((*where, *inner)))
    return When(joined, body, place=body.place) if joined and body != ZERO else body


def guarded(node: Node) -> tuple[Where, Node]:
    return (node.where, node.body) if isinstance(node, When) else ((), node)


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


def indices_of(node: Node) -> tuple[Any, ...]:
    """What a node holds beside its operands: its indices, or its conditions."""
    if isinstance(node, Ref):
        return node.indices
    if isinstance(node, Delta | Comparison):
        return node.left, node.right
    if isinstance(node, When | Reduction):
        return node.where
    return (node.base,) if isinstance(node, Offset) else ()


def binders(node: Node) -> tuple[Letter, ...]:
    """The letters that the node itself binds."""
    if isinstance(node, Sum):
        return (node.letter,)
    return node.letters if isinstance(node, Reduction) else ()


def walk(node: Node) -> Iterator[Node]:
    """The node and everything under it, index data included, in reading order."""
    yield node
    for part in (*operands(node), *indices_of(node)):
        if isinstance(part, Node):
            yield from walk(part)


def names_in(node: Node) -> set[str]:
    return set(_names(node))


@_remembered
def _names(node: Node) -> tuple[str, ...]:
    return tuple({part.name: None for part in walk(node) if isinstance(part, Ref)})


def free_letters(node: Index | Node) -> tuple[Letter, ...]:
    """The letters that no sum inside the node binds, in reading order."""
    return (node,) if isinstance(node, Letter) else _free_letters(node)


@_remembered
def _free_letters(node: Node) -> tuple[Letter, ...]:
    parts = (*operands(node), *indices_of(node))
    found = dict.fromkeys(letter for part in parts for letter in free_letters(part))
    for letter in binders(node):
        found.pop(letter, None)
    return tuple(found)


@_remembered
def outer_names(node: Node) -> tuple[str, ...]:
    """Those outside every inner product and norm, which decide whether the node is a vector."""
    if isinstance(node, Ref):
        return (node.name,)
    parts = () if isinstance(node, Dot | SquaredNorm | Norm) else operands(node)
    return tuple({name: None for part in parts for name in outer_names(part)})


def bound_letters(node: Node) -> set[Letter]:
    return {letter for part in walk(node) for letter in binders(part)}


def sum_depth(node: Node) -> int:
    return len(binders(node)) + max(map(sum_depth, operands(node)), default=0)


def map_indices(node: Node, change: Callable[[Any], Any]) -> Any:
    if isinstance(node, Ref):
        return replace(node, indices=tuple(map(change, node.indices)))
    if isinstance(node, Offset):
        return offset(change(node.base), node.by)
    if isinstance(node, Comparison):
        return replace(node, left=change(node.left), right=change(node.right))
    if isinstance(node, When | Reduction):
        return replace(node, where=tuple(map(change, node.where)))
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
    if isinstance(node, Ref | Delta | Offset | Comparison):
        return map_indices(node, lambda index: reindex(index, mapping))
    if isinstance(node, Sum | Reduction):
        free, mapping = free_letters(node), dict(mapping)
        taken = {used.name for old in free for used in free_letters(mapping.get(old, old))}
        letters = []
        for own in binders(node):
            name = own.name
            while name in taken:
                name += "'"
            taken.add(name)
            mapping[own] = Letter(name, own.size)
            letters.append(Letter(name, own.size))
        if isinstance(node, Sum):
            return Sum(letters[0], reindex(node.body, mapping), place=node.place)
        node = replace(node, letters=tuple(letters))
    visit = partial(reindex, mapping=mapping)
    return map_operands(map_indices(node, visit), visit)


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
