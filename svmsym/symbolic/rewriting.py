"""Other ways to write a recorded tree, each confirmed by the exact interpreter."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache

from svmsym.checks.instances import Instance
from svmsym.checks.interpreter import Values, tabulate
from svmsym.checks.probe import defined, objection, require
from svmsym.errors import ProblemError
from svmsym.problem import tree as t
from svmsym.problem.lifting import Definition
from svmsym.problem.primal import Declaration, space_of
from svmsym.problem.records import Record
from svmsym.problem.tree import Decision, Node, Ref
from svmsym.symbolic.algebra import Poly, Scope
from svmsym.symbolic.canonical import expand
from svmsym.symbolic.factoring import draft, length, name_letters, positive_first, tidy
from svmsym.symbolic.squares import double_sums

_MOST_FOLDS = 32  # ways to apply the decision function that are tried on one expression


class Unconfirmed(ProblemError):
    """The interpreter did not confirm an identity, so what rests on it goes unsaid."""


def unfolded(node: Node) -> Node:
    return node.value if isinstance(node, Decision) else t.map_operands(node, unfolded)


def confirm(first: Node, second: Node, scope: Scope, given: tuple[Definition, ...] = ()) -> None:
    """Raise Unconfirmed unless the two are equal at random rational points, where `given` hold."""
    difference = t.Add((unfolded(first), t.Neg(unfolded(second))))

    def check(trial: int, attempt: int) -> None:
        values = defined(_point(tuple(scope.items()), trial, attempt), given)
        require(not any(tabulate(difference, t.free_letters(difference), values).values()), "equal")

    if objection(check):
        raise Unconfirmed("a rewritten formula could not be confirmed, so it is withheld")


@lru_cache(maxsize=32)
def _point(scope: tuple[tuple[str, Declaration], ...], trial: int, attempt: int) -> Values:
    return Instance(dict(scope), trial, attempt).point()


def substituted(node: Node, definition: Definition) -> Node:
    """The definition's value, as it is written, in the place of each use of its name."""
    if isinstance(node, Ref) and node.name == definition.name:
        return t.reindex(definition.value, dict(zip(definition.letters, node.indices, strict=True)))
    return _flat(t.map_operands(node, lambda operand: substituted(operand, definition)))


def replaced(node: Node, entries: Mapping[Ref, Node]) -> Node:
    """Only these very entries are replaced: α_i, but neither α_j nor the α_i of a sum over i."""
    if isinstance(node, Ref):
        return entries.get(node, node)
    if own := set(t.binders(node)):
        entries = {e: v for e, v in entries.items() if own.isdisjoint(t.free_letters(e))}
    return _flat(t.map_operands(node, lambda operand: replaced(operand, entries)))


def _flat(node: Node) -> Node:
    if isinstance(node, t.Add):
        return t.add(node.terms)
    if isinstance(node, t.When):
        return t.when(node.where, node.body)
    if isinstance(node, t.Neg) and not isinstance(node.operand, t.Add):
        return t.negate(node.operand)
    return t.multiply(node.factors) if isinstance(node, t.Mul) else node


def briefest(node: Node, scope: Scope) -> Node:
    """As it is written or multiplied out, whichever is shorter: ‖x − c‖² stays whole."""
    written = positive_first([node])
    return min(tidy(expand(node, scope)), written, key=lambda tree: len(list(t.walk(tree))))


def _map_products(node: Node, change: Callable[[Node], Node]) -> Node:
    if isinstance(node, t.Dot | t.SquaredNorm | t.Norm):
        return change(node)
    return _flat(t.map_operands(node, lambda part: _map_products(part, change)))


def over_data(node: Node, record: Record) -> Node | None:
    """The node with its vector variables as sums over the data, if the dual gives them so."""
    scope = record.scope
    known = tuple(
        step.substitution
        for step in record.steps
        if step.substitution
        if step.rule in ("solve", "drop")
        or (step.rule == "minimise" and scope[step.subject].is_vector)
    )

    def opened(part: Node) -> Node:
        poly = expand(part, scope)
        for definition in known:
            value = expand(definition.value, scope)
            poly = poly.substitute(definition.name, definition.letters, value)
        return draft(poly)

    found = name_letters(_map_products(node, opened), scope)
    if any(scope[n].is_vector and scope[n].role == "variable" for n in t.names_in(found)):
        return None
    confirm(found, node, scope, known[::-1])
    return found


def between_points(node: Node, space: str, scope: Scope) -> Node:
    """The node with each inner product of the space multiplied out into those of two points."""

    def multiplied(part: Node) -> Node:
        sides = t.operands(part)
        if space not in (space_of(side, scope) for side in sides):
            return part
        if isinstance(part, t.Norm):
            return t.call("sqrt", [multiplied(t.SquaredNorm(part.operand))])
        if all(isinstance(side, Ref) for side in sides):
            return part
        ways = [draft(expand(part, scope))]
        if isinstance(part, t.SquaredNorm):
            ways += double_sums(expand(part.operand, scope))
        return min(ways, key=length)

    if (opened := _map_products(node, multiplied)) == node:
        return node
    found = name_letters(opened, scope)
    confirm(found, node, scope)
    return found


def decision_at_input(record: Record) -> Decision | None:
    """f(x), at a new sample."""
    decision = record.problem.decision
    if decision is None:
        return None
    inputs = sorted(record.problem.inputs, key=lambda d: (not d.is_vector, d.name))
    own = tuple(Ref(declared.name) for declared in inputs)
    return Decision(t.free_letters(decision), own, decision)


def folded(node: Node, record: Record) -> tuple[list[Node], Poly]:
    """Terms that hold the decision function, such as y_i f(x_i), and the rest of the node."""
    scope = record.scope
    rest = expand(node, scope)
    terms: list[Node] = []
    free = set(t.free_letters(node))
    refs = dict.fromkeys(part for part in t.walk(node) if isinstance(part, Ref))
    labels = [r for r in refs if scope[r.name].kind == "sign" and set(t.free_letters(r)) <= free]
    for decision in itertools.islice(_applications(record, list(refs), free), _MOST_FOLDS):
        value = expand(decision.value, scope)
        variables = {name for name in value.names() if scope[name].role == "variable"}
        size = len(value.holding(variables))
        for label, sign in itertools.product((t.ONE, *labels), (1, -1)):
            left = rest - (expand(label, scope) * value).scaled(sign)
            if size and len(left.holding(variables)) == len(rest.holding(variables)) - size:
                term = t.multiply([label, decision])
                rest, terms = left, [*terms, term if sign > 0 else t.Neg(term)]
    return terms, rest


def _applications(record: Record, refs: list[Ref], free: set[t.Letter]) -> Iterator[Decision]:
    """The decision function at each choice among the entries and indices that `refs` holds."""
    scope, general = record.scope, decision_at_input(record)
    if general is None or not general.arguments:
        return
    choices: list[list[Ref]] = []
    for argument in general.arguments:
        declared = scope[argument.name]
        alike = (
            Ref(r.name, r.indices[:1])
            for r in refs
            if r.indices and r.indices[0] in free
            if (scope[r.name].role, scope[r.name].kind) == ("data", declared.kind)
            if scope[r.name].size == declared.size and len(r.indices) == len(declared.letters) + 1
        )
        choices.append(list(dict.fromkeys(alike)))
    indices: list[t.Letter | Ref] = [
        *sorted(free),
        *(r for r in refs if scope[r.name].kind == "index"),
    ]

    def size(index: t.Letter | Ref) -> str:
        return index.size if isinstance(index, t.Letter) else scope[index.name].size

    letters, bound = t.free_letters(general.value), t.bound_letters(general.value)
    options = [[index for index in indices if size(index) == own.size] for own in letters]
    for data in itertools.product(*choices):
        entries = {new.name: entry for new, entry in zip(general.arguments, data, strict=True)}
        if bound.isdisjoint(i for entry in data for i in t.free_letters(entry)):
            for chosen in itertools.product(*options):
                value = t.reindex(general.value, dict(zip(letters, chosen, strict=True)))
                yield Decision(chosen, data, _at(value, entries))


def _at(node: Node, entries: Mapping[str, Ref]) -> Node:
    def at(old: Ref) -> Ref:
        entry = entries.get(old.name, Ref(old.name))
        return Ref(entry.name, entry.indices + old.indices)

    return t.map_refs(node, at)
