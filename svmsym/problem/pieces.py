"""A piecewise linear function of terms, taken apart into those whose greatest or least it is."""

from __future__ import annotations

from fractions import Fraction
from typing import NamedTuple

from svmsym.atoms.atom import Piece
from svmsym.problem import tree as t
from svmsym.problem.curvature import direction, is_affine
from svmsym.problem.primal import Primal
from svmsym.problem.tree import Letter, Node, Where


class Branch(NamedTuple):
    """One term for each value of the letters that `where` allows."""

    value: Node
    letters: tuple[Letter, ...] = ()
    where: Where = ()


def pieces_of(node: t.Call) -> list[Piece]:
    return node.atom.pieces(len(node.arguments)) if node.atom.pieces else []


def branches(node: Node, side: int, problem: Primal) -> list[Branch]:
    """Terms whose maximum, or on the concave side whose minimum, is the node.

    max(0, |r| − ε) has the three 0, r − ε and −r − ε.
    """
    if is_affine(node, problem):
        return [Branch(node)]
    if isinstance(node, t.Reduction) and node.atom.curvature == side and node.atom.pieces:
        return [
            Branch(value, node.letters + letters, node.where + where)
            for value, letters, where in branches(node.body, side, problem)
        ]
    if isinstance(node, t.Call) and node.atom.curvature == side and (pieces := pieces_of(node)):
        for k, argument in enumerate(node.arguments):
            if not is_affine(argument, problem):
                # Where the atom is monotone, a piece that slopes the other way never counts.
                rising = direction(node, k, problem)
                pieces = [piece for piece in pieces if piece.slopes[k] * rising >= 0]
        terms = (_affine(piece, node.arguments) for piece in pieces)
        return [branch for term in terms for branch in branches(term, side, problem)]
    if isinstance(node, t.Add):
        curved = [term for term in node.terms if not is_affine(term, problem)]
        # A letter that a branch sets free must not be one that another term sums over.
        others = t.bound_letters(t.add(term for term in node.terms if term not in curved))
        found = branches(curved[0], side, problem) if len(curved) == 1 else []
        if found and all(others.isdisjoint(own.letters) for own in found):
            return [
                own._replace(value=t.add(own.value if p is curved[0] else p for p in node.terms))
                for own in found
            ]
    return [Branch(node)]


def _affine(piece: Piece, arguments: tuple[Node, ...]) -> Node:
    terms = []
    for slope, argument in zip((*piece.slopes, piece.offset), (*arguments, t.ONE), strict=True):
        if slope:
            size = t.Number(abs(Fraction(slope)))
            term = argument if size == t.ONE else t.multiply([size, argument])
            terms.append(term if slope > 0 else t.negate(term))
    return terms[0] if len(terms) == 1 else t.add(terms)
