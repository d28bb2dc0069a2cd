"""Names for the letters that sums and reductions bind."""

from __future__ import annotations

import itertools
from dataclasses import replace
from functools import partial

from svmsym.problem import tree as t
from svmsym.problem.tree import Letter, Node, Ref
from svmsym.symbolic.comparisons import Scope, base_key


def name_letters(node: Node, scope: Scope, *, apart: bool = False) -> Node:
    """Give each sum the first free letter declared for its set, or else an unused one.

    With `apart`, no two factors of a product share a letter, as in ⟨Σ_i a_i, Σ_j a_j⟩.
    """
    if not t.sum_depth(node):
        return node
    declared = tuple(dict.fromkeys(i for name in sorted(scope) for i in scope[name].letters))
    taken = {*scope, *(letter.name for letter in declared)}

    lists = (scope[name].letters for name in sorted(scope))
    longest = max(lists, key=lambda own: len({letter.size for letter in own}), default=())

    def choose(size: str, live: set[str]) -> Letter:
        own = sorted(letter.name for letter in declared if letter.size == size)
        start = "ijklpqrstuvwabcefgh"
        after = start.find(own[0]) if own else 0
        spare = (name for name in start[after:] + start[:after] if name not in taken)
        primed = ((own or ["i"])[0] + "'" * count for count in itertools.count(1))
        return Letter(next(n for n in itertools.chain(own, spare, primed) if n not in live), size)

    def order(letter: Letter) -> int:
        """Sums nest in the order of the longest index list, as in Σ_i Σ_k α_ik."""
        return next((n for n, own in enumerate(longest) if own.size == letter.size), len(longest))

    def visit(part: Node, live: set[str], mapping: dict[Letter, t.Index]) -> Node:
        if isinstance(part, Ref) and part.name in scope and scope[part.name].kind == "psd":
            *leading, row, column = t.reindex(part, mapping).indices
            return Ref(part.name, (*leading, *sorted((row, column), key=base_key)))
        if isinstance(part, Ref | t.Delta | t.Comparison):
            return t.reindex(part, mapping)
        letters, chosen = list(part.letters if isinstance(part, t.Reduction) else ()), []
        summed = isinstance(part, t.Sum)
        while isinstance(part, t.Sum) and part.letter not in letters:
            letters.append(part.letter)
            part = part.body
        for letter in sorted(letters, key=order):
            chosen.append(choose(letter.size, live))
            live, mapping = live | {chosen[-1].name}, {**mapping, letter: chosen[-1]}
        if summed:
            return t.sum_over(chosen, visit(part, live, mapping))
        if isinstance(part, t.Reduction):
            part = replace(part, letters=tuple(chosen))
        used = set(live)

        def operand(own: Node) -> Node:
            named = visit(own, set(used), mapping)
            if apart and isinstance(part, t.Dot | t.Mul):
                used.update(letter.name for letter in t.bound_letters(named))
            return named

        return t.map_operands(
            t.map_indices(part, partial(visit, live=live, mapping=mapping)), operand
        )

    return visit(node, {letter.name for letter in t.free_letters(node)}, {})


def sealed(node: Node) -> Node:
    """With each bound letter named for the depth of its sum, which no scope or renaming changes."""
    node = t.map_operands(node, sealed)
    if not isinstance(node, t.Sum | t.Reduction):
        return node
    taken, own = {letter.name for letter in t.free_letters(node)}, {}
    for number, letter in enumerate(t.binders(node)):
        name = f"${t.sum_depth(node) - number}"
        while name in taken:
            name += "'"
        own[letter] = Letter(name, letter.size)
    body = t.reindex(node.body, own)
    if isinstance(node, t.Sum):
        return t.Sum(own[node.letter], body)
    where = tuple(t.reindex(comparison, own) for comparison in node.where)
    return t.Reduction(node.atom, tuple(own.values()), body, where)
