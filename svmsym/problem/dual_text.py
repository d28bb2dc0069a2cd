"""Reading a dual that someone wrote, in the names of its primal."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from fractions import Fraction
from typing import cast

from lark import Token, Tree, UnexpectedInput

from svmsym.errors import ProblemError
from svmsym.problem import limits, syntax
from svmsym.problem import tree as t
from svmsym.problem.declaring import Declarer
from svmsym.problem.expressions import ExpressionReader, Typed
from svmsym.problem.positions import WHOLE, Cut, cuts, least_sizes
from svmsym.problem.primal import Declaration, Relation, refusal
from svmsym.problem.programs import DualProgram
from svmsym.problem.recognition import recognised
from svmsym.problem.records import Condition, Record
from svmsym.problem.references import Scope
from svmsym.problem.syntax import place_of, refusal_at

_RELATION = re.compile(r"[<>=]=")
_BINDERS = ("sum", "max", "min")


def read_dual(text: str, record: Record) -> tuple[DualProgram, str]:
    """The dual as a maximisation, and the sense in which it was written."""
    limits.require(len(text), limits.CHARACTERS, "characters")
    statements, nodes = list[Tree](), 0
    for number, statement in _statements(text):
        limits.require(len(statements) + 1, limits.STATEMENTS, "statements", (number, 1))
        statements.append(_parsed(number, statement))
        nodes += syntax._count_nodes(statements[-1])
        limits.require(nodes, limits.NODES, "terms and operations", (number, 1))
    for other in (s for s in statements if s.data not in ("objective", "chained", "index")):
        reason = "a dual holds an objective and constraints, and takes its names from the primal"
        raise refusal_at(reason, other)
    objectives = [s for s in statements if s.data == "objective"]
    if len(objectives) > 1:
        raise refusal_at("the dual has a second objective", objectives[1])
    if not objectives:
        raise refusal("the dual has no objective", None, "add a line that starts with maximize")
    reader = _DualReader(record, [s for s in statements if s.data == "index"])
    word, body = objectives[0].children
    objective = reader.finished(reader.scalar(body, Scope(), "the objective"), ())
    stated = tuple(c for s in statements if s.data == "chained" for c in reader.conditions(s))
    stated += tuple(_sizes_needed(DualProgram(objective, stated), record))
    if word.children[0].startswith("min"):
        return DualProgram(t.negate(objective), stated), "minimize"
    return DualProgram(objective, stated), "maximize"


def _sizes_needed(program: DualProgram, record: Record) -> Iterator[Condition]:
    """An entry such as u[5] asks for a size that the primal may not."""
    asked = replace(record.problem, objective=t.Add(program.nodes), declarations=record.scope)
    known = least_sizes(record.problem)
    for size, (count, _) in least_sizes(asked).items():
        if count > (int(size) if size.isdigit() else known.get(size, (1,))[0]):
            yield Condition("", (), t.Ref(size), ">=", t.Number(Fraction(count)))


def _outermost(text: str) -> str:
    """Without what is in brackets, and any conditions at its end."""
    depth, kept = 0, []
    for character in text:
        depth += (character in "([") - (character in ")]")
        kept.append(character if depth == 0 else " ")
    return re.split(r"\bfor\b", "".join(kept))[0]


def _statements(text: str) -> Iterator[tuple[int, str]]:
    """As in a primal, but that a line such as −1 <= u begins a constraint, if the last is whole."""
    start, pending, last = 0, "", 0
    for number, whole in enumerate(text.split("\n"), 1):
        line = whole.partition("#")[0].rstrip()
        begins = bool(syntax._KEYWORD.match(line) or syntax._LABEL.match(line))
        for prefix in (syntax._HEADING, syntax._LABEL):
            if found := prefix.match(line):
                line = " " * found.end() + line[found.end() :]
        if syntax._TITLE.match(line) or not (line.strip() or begins):
            continue
        is_open = syntax._depth(pending) > 0 or syntax._UNFINISHED.search(pending[-40:])
        is_whole = syntax._KEYWORD.match(pending) or _RELATION.search(_outermost(pending))
        is_own = is_whole and re.match(r"\s*[-+]", line) and _RELATION.search(_outermost(line))
        if pending and not begins and (is_open or (syntax._CONTINUES.match(line) and not is_own)):
            pending += "\n" * (number - last) + line
        else:
            if pending:
                yield start, pending
            start, pending = number, line if line.strip() else ""
        last = number
    if pending:
        yield start, pending


def _parsed(number: int, statement: str) -> Tree:
    if syntax._KEYWORD.match(statement):
        return syntax._parse(number, statement)
    padded = "\n" * (number - 1) + statement
    try:
        return syntax.parser("chained").parse(padded)
    except UnexpectedInput as error:
        raise syntax._syntax_error(error, f"label: {padded}") from None


def _bare(part: Tree) -> str:
    return str(part.children[0]) if part.data == "name" and len(part.children) == 1 else ""


class _DualReader(ExpressionReader):
    """Multipliers may be used and variables may not, and a letter needs no declaration."""

    def __init__(self, record: Record, indices: list[Tree]) -> None:
        self.scope: Mapping[str, Declaration] = record.scope
        primal = syntax.read_statements(record.problem.text)[1]
        declarer = Declarer([s for s in primal if s.data != "constraint"])
        super().__init__(declarer.letters, declarer.declarations)
        self.parts.update(declarer.reader.parts)
        for name, own in self.scope.items():
            if own.role == "multiplier" and name not in self.letters:
                vector = {"letters": own.letters[:-1], "kind": "vector"} if own.opened else {}
                size = own.letters[-1].size if own.opened else own.size
                self.declarations[name] = replace(own, size=size, **vector)  # type: ignore[arg-type]
        for *names, span in (statement.children for statement in indices):
            size, cut = declarer._range(span)
            if size not in self.scope or self.scope[size].role != "size":
                raise refusal_at(f"the primal has no set of size {size}", span)
            for name in names:
                if name in self.declarations:
                    raise refusal_at(f"{name} is a name of the primal's", name)
                self._declare(str(name), size, cut)
        self.declared = set(self.letters)
        self.open = {own.letters[-1].size for own in self.scope.values() if own.opened}
        self.coordinates.opened |= self.open

    def _declare(self, name: str, size: str, cut: Cut) -> None:
        self.letters[name] = t.Letter(name, size)
        self.parts.pop(self.letters[name], None)
        if cut != WHOLE:
            self.parts[self.letters[name]] = cut

    def _lookup(self, token: Token) -> Declaration:
        own = self.declarations.get(token)
        if own and own.role == "multiplier":
            return own
        if token in self.letters or (own and own.role != "variable"):
            return super()._lookup(token)
        what = "is a variable of the primal, which a dual does not hold" if own else "is unknown"
        names = ", ".join(n for n, d in self.scope.items() if d.role == "multiplier")
        raise refusal_at(f"{token} {what}; the multipliers are {names}", token)

    def _bound_by(self, call: Tree) -> list[Tree]:
        if call.data != "call" or call.children[0] not in _BINDERS:
            return []
        arguments = [part for part in call.children[1:] if part.data != "where"]
        return [a for a in arguments[:-1] if _bare(a) and _bare(a) not in self.declarations]

    def _call(self, syntax: Tree, live: Scope) -> Typed:
        for written in self._bound_by(syntax):
            if all(letter.name != _bare(written) for letter in live.letters):
                self._infer(written.children[0], syntax)
        return super()._call(syntax, live)

    def _infer(self, token: Token, within: Tree) -> None:
        """A new letter runs over the first axis that it indexes, or the set it is compared with."""
        if token in self.declared:
            return
        for size, cut in self._sets(token, within):
            return self._declare(str(token), size, cut)
        raise refusal_at(f"nothing shows what {token} runs over", token, f"index {token} in 1..n")

    def _sets(self, name: str, within: Tree) -> Iterator[tuple[str, Cut]]:
        parts = list(within.iter_subtrees_topdown())
        for entry in (part for part in parts if part.data == "name"):
            if own := self.declarations.get(entry.children[0]):
                for index, size, cut in zip(entry.children[1:], own.shape, cuts(own), strict=False):
                    if _bare(index) == name:
                        yield size, cut
        for pair in (
            part for part in parts if part.data == "chain" or part.children[:1] == ["delta"]
        ):
            sides = [s for s in pair.children if isinstance(s, Tree) and s.data == "name"]
            for side in sides if name in map(_bare, sides) else ():
                own = self.declarations.get(side.children[0])
                if own and own.kind == "index":
                    yield own.size, WHOLE

    def _free(self, part: Tree, bound: frozenset[str], is_index: bool) -> Iterator[Token]:
        name = _bare(part)
        if is_index and name and name not in bound and name not in self.declarations:
            yield part.children[0]
        bound |= set(map(_bare, self._bound_by(part)))
        is_index = is_index or part.data in ("name", "where") or part.children[:1] == ["delta"]
        for child in part.children:
            if isinstance(child, Tree):
                yield from self._free(child, bound, is_index)

    def conditions(self, statement: Tree) -> Iterator[Condition]:
        """One for each link of a chain, over the letters that no sum binds."""
        chain, written = statement.children
        free = list(dict.fromkeys(self._free(statement, frozenset(), False)))
        limits.require(len(free), limits.LIVE_INDICES, "indices", place_of(chain))
        for token in free:
            self._infer(token, statement)
        letters = tuple(self.letters[token] for token in free)
        live, where = self.bind(letters, written, Scope())
        links = chain.children
        for first, relation, second in zip(links[::2], links[1::2], links[2::2], strict=False):
            if relation.type != "RELATION":
                raise refusal_at("a constraint needs one of >=, <= and ==", relation)
            (left, space), (right, other) = self.read(first, live), self.read(second, live)
            may_mix = not (space and other) and (relation != "==" or t.ZERO in (left, right))
            if space != other and not may_mix:
                raise refusal_at("the two sides are not of one type", relation)
            own, space = letters, space or other
            if space and (relation != "==" or space in self.open):
                self.coordinates.opened.add(space)
                k = self.coordinates.letter(space, letters, left, right)
                left, right = (self.coordinates.at(side, k) for side in (left, right))
                own = (*letters, k)
            left, right = self.finished(left, own), self.finished(right, own)
            used = t.free_letters(t.When(where, t.Add((left, right))))
            own = tuple(letter for letter in own if letter in used)
            yield Condition("", own, left, cast(Relation, str(relation)), right, where=where)

    def finished(self, node: t.Node, live: tuple[t.Letter, ...]) -> t.Node:
        if self.coordinates.opened - self.open:
            reason = "this speaks of coordinates, and the primal does not, so it cannot be compared"
            raise ProblemError(reason, *(node.place or (1, 1)), "dot(a, b) and norm(v)")
        return recognised(self.coordinates.open(node, live), self.scope, convex=False)
