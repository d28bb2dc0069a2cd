"""The source that solves a lifted primal with cvxopt, where the dual is no QP.

Each square, norm and curved function gets a name for its values. The objective and the constraints
are affine in those and the variables together, so they are matrices, as a QP's constraints are.
"""

from __future__ import annotations

from collections.abc import Sequence

from svmsym.atoms import ATOMS, LENGTH, SQUARE_OVER, Atom
from svmsym.codegen.python_arrays import ArrayPrinter, coordinate, infinite
from svmsym.codegen.python_program import Matrices
from svmsym.codegen.python_text import Names, comment, listed
from svmsym.numeric.coordinates import Coordinates
from svmsym.problem import tree as t
from svmsym.problem.formulas import atom_of, derivatives
from svmsym.problem.primal import Constraint, Declaration, Primal, space_of
from svmsym.problem.unparse import unparse, unparse_constraint
from svmsym.symbolic.algebra import Monomial, Poly
from svmsym.symbolic.canonical import expand

Curved = t.Call | t.Reduction | t.Norm
_ENTRY, _ARGUMENT = t.Letter("i", "n"), t.Letter("k", "m")
# These have a corner at 0, so they go to second-order cones: s ≥ a²/b is s + b ≥ ‖(2a, s − b)‖.
_CONES = {LENGTH: [], SQUARE_OVER: ["turn=[[1, 0, 1], [0, 2, 0], [1, 0, -1]]"]}


class ConvexSource(Matrices):
    """`scope` gains the names of the curved terms' values."""

    def __init__(
        self, lifted: Primal, scope: dict[str, Declaration], names: Names, printer: ArrayPrinter
    ) -> None:
        self.lifted, self.scope, self.names = lifted, scope, names
        self.terms: dict[Curved, Declaration] = {}
        linear = [self._named(node) for node in lifted.expressions]
        opened = Coordinates(scope, {d.size for d in scope.values() if d.is_vector})
        self.flat = opened.scope
        self.objective, *rows = (self._squares_named(opened(expand(n, scope))) for n in linear)
        self.rows = dict(zip((c.name for c in lifted.constraints), rows, strict=True))
        unknowns = (*lifted.variables, *self.terms.values())
        super().__init__(tuple(d.name for d in unknowns), opened, names, printer)

    def _term(self, node: Curved, letters: tuple[t.Letter, ...]) -> Declaration:
        if node not in self.terms:
            first = next(n for n in sorted(t.names_in(node)) if self.scope[n].role == "variable")
            name = self.names.further(f"{atom_of(node).name}_{first}")
            self.scope[name] = self.terms[node] = Declaration(name, "variable", letters)
        return self.terms[node]

    def _named(self, node: t.Node) -> t.Node:
        curved = t.is_function(node) or isinstance(node, t.Reduction | t.Norm)
        if curved and not self.lifted.is_constant(node):
            return self._term(node, t.free_letters(node)).ref  # type: ignore[arg-type]
        return t.map_operands(node, self._named)

    def _squares_named(self, poly: Poly) -> Poly:
        def named(base: t.Node, power: int) -> tuple[t.Node, int]:
            if power != 2 or not isinstance(base, t.Ref) or self.flat[base.name].role != "variable":
                return base, power
            variable = self.flat[base.name]
            square = self._term(t.Call(ATOMS["square"], (variable.ref,)), variable.letters)
            self.flat[square.name] = square
            return t.Ref(square.name, base.indices), 1

        terms = [(Monomial(m.bound, tuple(named(*f) for f in m.factors)), c) for m, c in poly]
        return Poly(self.flat, terms)

    def blocks(self) -> list[str]:
        own, spelt = self.names.own, [*map(self.names, self.unknowns)]
        lines = [
            *comment(
                f"Minimise {own('q')} @ {own('z')}, where {own('z')} holds {', '.join(spelt)}."
            ),
            *self.matrix(own("q"), [self.row(-self.objective, ())]),
        ]
        for matrix, side, constraints in self._families():
            rows = [(-self.rows[c.name], self.flat[c.name].letters) for c in constraints]
            notes = [*map(unparse_constraint, constraints)]
            relation = "==" if matrix == own("A") else "<="
            lines += self.family(f"{matrix} @ {own('z')} {relation} {side}", rows, notes)
        places = f"{self.np}.arange({own('q')}.size)"
        lines += ["", f"# For now, each name holds its places in {own('z')}."]
        lines += self.unpacked(places, [self.scope[name] for name in self.unknowns])
        lines.append(f"{own('terms')} = []")
        for node, values in self.terms.items():
            shown = unparse(node).replace("[$]", "").replace(", $]", "]")
            lines += comment(f"{self.names(values.name)} is {shown}.")
            lines += listed(f"{own('terms')}.append(_Term(", self._fields(node, values), "))")
        return lines

    def _families(self) -> list[tuple[str, str, list[Constraint]]]:
        own, constraints = self.names.own, self.lifted.constraints
        return [
            (own(matrix), own(side), [c for c in constraints if (c.relation == "==") == equal])
            for matrix, side, equal in (("G", "h", False), ("A", "b", True))
        ]

    def _fields(self, node: Curved, values: Declaration) -> list[str]:
        atom, axes = atom_of(node), values.letters + t.binders(node)
        if isinstance(node, t.Norm):
            axes += (coordinate(space_of(node.operand, self.scope)),)
        arguments = [self.printer.table(operand, axes).text for operand in t.operands(node)]
        fields = [self.names(values.name), f"[{', '.join(arguments)}]"]
        return [*fields, *(_CONES[atom] if atom in _CONES else _formulas(atom))]

    def solving(self, needed: set[str]) -> list[str]:
        own, families = self.names.own, self._families()
        arguments = [own("q"), own("terms")]
        for matrix, side, constraints in families:
            arguments += [f"({matrix}, {side})" if constraints else "None"]
        arguments += [own("exists")] * bool(exists := self.existing(self.scope))
        results = [own("z"), own("inequality_prices"), own("equality_prices")]
        members = [
            [self.scope[name] for name in self.unknowns],
            *([self.scope[c.name] for c in constraints] for *_, constraints in families),
        ]
        pairs = list(zip(results, members, strict=True))
        targets = ", ".join(result if held else "_" for result, held in pairs)
        lines = [*exists, *listed(f"{targets} = _minimise_convex(", arguments, ")")]
        for result, held in pairs:
            lines += self.unpacked(result, held, needed) if held else []
        return lines

    def value(self, sense: str) -> str:
        least = f"{self.names.own('q')}[0] @ {self.names.own('z')}"
        if self.objective.without(self.unknowns):
            least += f" + {self.at_zero(self.objective, ())}[0]"
        return least if sense == "minimize" else f"-({least})"


def _formulas(atom: Atom) -> Sequence[str]:
    """The atom's value and slopes, on a table with a row an entry and a column an argument."""
    if atom.variadic:
        scope = {"a": Declaration("a", "variable", (_ENTRY, _ARGUMENT))}
        node: t.Call | t.Reduction = t.Reduction(atom, (_ARGUMENT,), scope["a"].ref)
    else:
        scope = {n: Declaration(n, "variable", (_ENTRY,)) for n in "ab"[: len(atom.arguments)]}
        node = t.Call(atom, tuple(declared.ref for declared in scope.values()))
    printer, head = ArrayPrinter(scope, str, "np", None, None), f"lambda {', '.join(scope)}: "
    slopes = [printer.table(slope, scope["a"].letters).text for slope in derivatives(node)]
    fields = [head + printer.table(node, (_ENTRY,)).text, f"{head}[{', '.join(slopes)}]"]
    if positive := [k for k, argument in enumerate(atom.arguments) if argument.domain.sign]:
        fields.append(f"positive={positive}")
    return fields + [f"neutral={infinite(atom.neutral, 'np')}"] * atom.variadic
