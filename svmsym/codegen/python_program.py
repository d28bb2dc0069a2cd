"""The source that builds a dual's QP, solves it, and takes the derivation's way back.

With the dual's objective g and its constraints c(u) ≥ 0 or c(u) = 0, the QP's blocks are
P = −∂²g and q = −∂g(0), and rows −∂c with right-hand sides c(0). With these signs, cvxopt's
multipliers are the constraints' prices as the derivation defines them.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import sympy

from svmsym.codegen.python_arrays import ATOM, ArrayPrinter, Axes, coordinate
from svmsym.codegen.python_text import (
    INDENT,
    WIDTH,
    Names,
    broken,
    comment,
    identifiers,
    indented,
    listed,
    statement,
)
from svmsym.numeric.coordinates import Coordinates
from svmsym.problem import tree as t
from svmsym.problem.model import Declaration
from svmsym.problem.records import Condition
from svmsym.problem.tree import Letter, Ref
from svmsym.problem.unparse import unparse
from svmsym.symbolic.algebra import Poly
from svmsym.symbolic.canonical import expand
from svmsym.symbolic.elimination import Elimination
from svmsym.symbolic.factoring import tidy
from svmsym.symbolic.saddle import Formula


def written(condition: Condition) -> str:
    where = " and ".join(map(unparse, condition.where))
    sides = f"{unparse(condition.left)} {condition.relation} {unparse(condition.right)}"
    return f"{sides} for {where}" if where else sides


def axes_of(declared: Declaration) -> Axes:
    return declared.letters + (coordinate(declared.size),) * declared.is_vector


def without_vectors(formulas: Sequence[Formula], space: str) -> list[Formula] | None:
    """The formulas with the space's vectors put in as sums over the data, as a kernel needs.

    None if a later formula overwrites a number that such a sum holds.
    """
    vectors: dict[str, Formula] = {}
    found = []
    for formula in formulas:
        value, target = formula.value, formula.target
        for name, known in vectors.items():
            value = value.substitute(name, known.target.letters, known.value)
        if any(target.name in known.value.names() for known in vectors.values()):
            return None
        if target.is_vector_of(space):
            vectors[target.name] = Formula(target, value)
        else:
            found.append(Formula(target, value))
    return found


class Matrices:
    """Affine expressions as block matrices, over the entries of the `unknowns` in order."""

    def __init__(
        self, unknowns: tuple[str, ...], opened: Coordinates, names: Names, printer: ArrayPrinter
    ) -> None:
        self.unknowns, self.opened = unknowns, opened
        self.names, self.printer, self.np = names, printer, printer.np

    def _entry(self, name: str, mark: str) -> tuple[Ref, Axes]:
        """One entry of an unknown, at letters that nothing else uses."""
        sizes = (letter.size for letter in self.opened.scope[name].letters)
        letters = tuple(Letter(f"{mark}{place}", size) for place, size in enumerate(sizes))
        return Ref(name, letters), letters

    def row(self, poly: Poly, rows: Axes) -> list[str]:
        """−∂poly/∂u, with a block for each unknown."""
        blocks = []
        for name in self.unknowns:
            entry, columns = self._entry(name, "second")
            slope = -poly.derivative(entry)
            shape = f"{self.printer.count(rows)}, {self.printer.count(columns)}"
            if not slope:
                blocks.append(f"{self.np}.zeros(({shape}))")
            elif not rows + columns:
                blocks.append(f"{self.np}.full((1, 1), {self.printer.table(tidy(slope), ()).text})")
            else:
                code = self.printer.table(tidy(slope), rows + columns)
                plain = len(rows) == len(columns) == 1
                blocks.append(code.text if plain else f"{code.within(ATOM)}.reshape({shape})")
        return blocks or [f"{self.np}.zeros(({self.printer.count(rows)}, 1))"]

    def at_zero(self, poly: Poly, rows: Axes) -> str:
        code = self.printer.table(tidy(poly.without(self.unknowns)), rows)
        if not rows:
            return f"{self.np}.array([{code.text}])"
        return code.text if len(rows) == 1 else f"{code.within(ATOM)}.ravel()"

    def matrix(self, name: str, rows: list[list[str]], notes: Sequence[str] = ()) -> list[str]:
        if len(rows) == len(rows[0]) == 1:
            return [*(comment(notes[0]) if notes else []), *statement(f"{name} = ", rows[0][0])]
        body = []
        for place, row in enumerate(rows):
            lines, note = listed("[", row, "],", depth=3), notes[place] if notes else ""
            if note and len(lines) == 1 and len(3 * INDENT + lines[0] + note) + 4 <= WIDTH:
                body.append(f"{lines[0]}  # {note}")
            else:
                body += [*comment(note), *lines]
        return [f"{name} = {self.np}.block(", *indented(["[", *indented(body), "]"]), ")"]

    def vector(self, name: str, parts: list[str]) -> list[str]:
        if len(parts) == 1:
            return statement(f"{name} = ", parts[0])
        return listed(f"{name} = {self.np}.concatenate([", parts, "])")

    def family(self, title: str, rows: list[tuple[Poly, Axes]], notes: Sequence[str]) -> list[str]:
        """Constraints c ≥ 0 or c = 0, under a title that begins and ends with their two names."""
        matrix, *_, side = title.split()
        if not rows:
            return []
        return [
            "",
            f"# {title}",
            *self.matrix(matrix, [self.row(*row) for row in rows], notes),
            *self.vector(side, [self.at_zero(*row) for row in rows]),
        ]

    def existing(self, scope: Mapping[str, Declaration]) -> list[str]:
        """Which entries the unknowns' conditions allow, unless that is all of them."""
        if not any(scope[name].where for name in self.unknowns):
            return []
        parts = [
            self.at_zero(expand(t.when(d.where, t.ONE), scope), axes_of(d))
            for d in map(scope.__getitem__, self.unknowns)
        ]
        return self.vector(self.names.own("exists"), parts)

    def unpacked(
        self, vector: str, members: Sequence[Declaration], needed: set[str] | None = None
    ) -> list[str]:
        """Name the consecutive parts of a vector, or those of them that are `needed`."""
        spelt = [self.names(member.name) for member in members]
        targets = [name if needed is None or name in needed else "_" for name in spelt]
        shapes = [self.printer.shape(axes_of(member)) for member in members]
        if len(members) == 1:
            return statement(f"{targets[0]} = ", f"{vector}.reshape({shapes[0]})")
        *unpacking, last = listed("", targets, "", depth=12)
        if unpacking:
            *unpacking, last = ["(", *indented(broken(", ".join(targets), 88)), ")"]
        return [*unpacking, *listed(f"{last} = _split(", [vector, *shapes], ")")]


class ProgramSource(Matrices):
    def __init__(self, elimination: Elimination, names: Names, printer: ArrayPrinter) -> None:
        self.saddle = saddle = elimination.saddle
        kept = (saddle.scope[name] for name in (*saddle.multipliers, *saddle.equalities))
        opened = Coordinates(saddle.scope, {d.size for d in kept if d.is_vector})
        super().__init__(saddle.multipliers, opened, names, printer)
        objective, squares = saddle.squares()
        for square in squares:
            whole = (square.weight * (square.root * square.root)).summed(square.variable.letters)
            objective -= whole.scaled(sympy.Rational(1, 2))
        self.objective = self.opened(objective)
        self.families = [
            (names.own(matrix), names.own(side), prices)
            for matrix, side, prices in (
                ("G", "h", saddle.inequalities),
                ("A", "b", saddle.equalities),
            )
        ]

    def blocks(self) -> list[str]:
        saddle, (P, q, u) = self.saddle, map(self.names.own, "Pqu")
        if saddle.multipliers:
            entries = [self._entry(name, "first") for name in saddle.multipliers]
            slopes = [(self.objective.derivative(entry), rows) for entry, rows in entries]
            stacked = ", ".join(map(self.names, saddle.multipliers))
            lines = [
                *comment(f"Minimise {u} @ {P} @ {u} / 2 + {q} @ {u}, where {u} holds {stacked}."),
                *self.matrix(P, [self.row(slope, rows) for slope, rows in slopes]),
                *self.vector(q, [self.at_zero(-slope, rows) for slope, rows in slopes]),
            ]
        else:
            lines = [
                f"# The dual has no unknown, so {u} is a placeholder whose best value is 0.",
                f"{P}, {q} = {self.np}.eye(1), {self.np}.zeros(1)",
            ]
        notes = {condition.price: written(condition) for condition in saddle.conditions()}
        for (matrix, side, prices), relation in zip(self.families, ("<=", "=="), strict=True):
            rows = [
                (self.opened(saddle.constraint(price)), self.opened.scope[price].letters)
                for price in prices
            ]
            said = [notes.get(price, "0 == 0") for price in prices]
            lines += self.family(f"{matrix} @ {u} {relation} {side}", rows, said)
        return lines

    def value(self, sense: str) -> str:
        """The dual's optimum, which is the primal's."""
        P, q, u = map(self.names.own, "Pqu")
        constant = self.objective.without(self.saddle.multipliers)
        least = f"{u} @ {P} @ {u} / 2 + {q} @ {u}"
        if constant:
            least += f" - {self.printer.table(tidy(constant), ()).within(ATOM)}"
        return f"-({least})" if sense == "minimize" else least

    def solving(self, needed: set[str]) -> list[str]:
        """Call cvxopt, and name those parts of its answer that are `needed`."""
        own, saddle = self.names.own, self.saddle
        parts = {
            own("u"): saddle.multipliers,
            own("inequality_prices"): saddle.inequalities,
            own("equality_prices"): saddle.equalities,
        }
        results, lines = [], []
        for vector, members in parts.items():
            wanted = not needed.isdisjoint(map(self.names, members))
            results.append(vector if wanted or vector == own("u") else "_")
            if wanted:
                lines += self.unpacked(vector, [saddle.scope[m] for m in members], needed)
        for name in saddle.multipliers:
            if saddle.scope[name].kind == "nonnegative" and (spelt := self.names(name)) in needed:
                lines += statement(f"{spelt} = ", f"{self.np}.maximum({spelt}, 0)")
        arguments = [own("P"), own("q")]
        for matrix, side, prices in self.families:
            arguments += [matrix, side] if prices else ["None", "None"]
        while arguments[-1] == "None":
            arguments.pop()
        call = "_minimise("
        if any(saddle.scope[name].where for name in (*saddle.multipliers, *saddle.prices)):
            call = "_minimise_within("
        exists = self.existing(saddle.scope)
        arguments += [f"exists={own('exists')}"] * bool(exists)
        return [*exists, *listed(f"{', '.join(results)} = {call}", arguments, ")"), *lines]


def assignments(
    formulas: Sequence[Formula], needed: set[str], printer: ArrayPrinter, depth: int = 1
) -> list[str]:
    """Those of the formulas that `needed` rests on, which gains the names that they read."""
    lines: list[str] = []
    for formula in reversed(formulas):
        if (name := printer.name(formula.target.name)) in needed:
            text = printer.table(tidy(formula.value), axes_of(formula.target)).text
            if formula.target.kind == "nonnegative" and formula.value:
                text = f"{printer.np}.maximum({text}, 0)"
            needed |= identifiers([text])
            lines = statement(f"{name} = ", text, depth) + lines
    return lines


class Grams:
    """The matrices of inner products that some source has asked for, with their definitions."""

    def __init__(self, names: Names, scope: Mapping[str, Declaration]) -> None:
        self.names, self.scope = names, scope
        self.definitions: dict[str, str] = {}

    def __call__(self, left: Ref, right: Ref) -> tuple[str, tuple[t.Index, ...]]:
        kernel = self.names.own("kernel")
        left, right = sorted((left, right), key=lambda ref: (ref.name.startswith(t.NEW), ref.name))
        first, second = self.names(left.name), self.names(right.name)
        if left == right and left.name.startswith(t.NEW) and len(left.indices) == 1:
            name = self.names.own(f"squared_{first}")
            self.definitions[name] = f"_squared_norms({kernel}, {first})"
            return name, left.indices
        usual = {("X", "X"): "K", ("X", "X_new"): "K_new"}.get((first, second))
        name = self.names.own(usual or f"K_{first}_{second}", key=f"{first} {second}")
        self.definitions[name] = f"_gram({kernel}, {first}, {second})"
        return name, left.indices + right.indices

    def among(self, lines: Sequence[str]) -> list[str]:
        used = identifiers(lines)
        return [
            line
            for name, value in self.definitions.items()
            if name in used
            for line in statement(f"{name} = ", value)
        ]
