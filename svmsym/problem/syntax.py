"""From text to one syntax tree a statement. Nothing here knows what a name means."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from importlib import resources

from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedInput

from svmsym.errors import ProblemError
from svmsym.problem import limits
from svmsym.problem.primal import refusal
from svmsym.problem.tree import Place

KEYWORDS = ("problem", "index", "data", "param", "variable", "minimize", "maximize", "decision")
_KEYWORD = re.compile(rf"\s*({'|'.join(KEYWORDS)}|minimise|maximise|subject)\b")
_LABEL = re.compile(r"\s*\w+\s*(\[[\w\s,]*\])?\s*:")
_HEADING = re.compile(r"\s*subject\s+to\b\s*:?")
_TITLE = re.compile(r"\s*problem(\s+|$)")
_UNFINISHED = re.compile(r"([-+*/^,=:<>]|\b(for|and)|^\s*(m(in|ax)imi[sz]e|decision))\s*$")
_CONTINUES = re.compile(r"\s*([-+*/^<>=!]|(for|and)\b)")
_RESPELLINGS = {
    "|": "abs(a), or norm(a)",
    "≥": ">=",
    "≤": "<=",
    "≠": "!=",
    "∞": "inf",
    "−": "-",
    "·": "*",
    "×": "*",
    "²": "^2",
}


@cache
def parser(start: str = "start") -> Lark:
    """For a statement, or with "sum" for an expression alone."""
    grammar = resources.files(__package__).joinpath("grammar.lark").read_text("utf-8")
    return Lark(grammar, parser="lalr", start=start, propagate_positions=True)


def place_of(part: Tree | Token) -> Place:
    position = part if isinstance(part, Token) else part.meta
    return Place(getattr(position, "line", 0) or 1, getattr(position, "column", 0) or 1)


def refusal_at(reason: str, part: Tree | Token, rewrite: str | None = None) -> ProblemError:
    return refusal(reason, place_of(part), rewrite)


def read_statements(text: str) -> tuple[str | None, list[Tree]]:
    """The title, if there is one, and the other statements in order."""
    limits.require(len(text), limits.CHARACTERS, "characters")
    statements: list[Tree] = []
    title, nodes = None, 0
    for number, statement in _logical_lines(text):
        if heading := _TITLE.match(statement):
            if title is not None:
                raise refusal("the problem has a second title", Place(number, 1))
            title = " ".join(statement[heading.end() :].split())
            continue
        limits.require(len(statements) + 1, limits.STATEMENTS, "statements", (number, 1))
        statements.append(_parse(number, statement))
        nodes += _count_nodes(statements[-1])
        limits.require(nodes, limits.NODES, "terms and operations", (number, 1))
    return title, statements


def _logical_lines(text: str) -> Iterator[tuple[int, str]]:
    """Each statement with its first line's number, continued lines joined and comments cut."""
    start, pending, depth, open_ended, last = 0, "", 0, False, 0
    for number, whole in enumerate(text.split("\n"), 1):
        line = whole.partition("#")[0].rstrip()
        begins = bool(_KEYWORD.match(line) or _LABEL.match(line))
        if heading := _HEADING.match(line):
            line = " " * heading.end() + line[heading.end() :]
        if not line.strip() and not begins:
            continue
        if pending and not begins and (open_ended or _CONTINUES.match(line)):
            pending += "\n" * (number - last) + line
        else:
            if pending:
                yield start, pending
            start, pending, depth = number, line if line.strip() else "", 0
        if _TITLE.match(line):
            yield start, pending
            pending = ""
        depth += _depth(line)
        open_ended, last = depth > 0 or bool(_UNFINISHED.search(line[-40:])), number
    if pending:
        yield start, pending


def _depth(text: str) -> int:
    """The brackets left open. An interval such as (0, 1] mixes the two kinds."""
    return sum(map(text.count, "([")) - sum(map(text.count, ")]"))


def _parse(number: int, statement: str) -> Tree:
    padded = "\n" * (number - 1) + statement  # so that lark counts the file's own lines
    try:
        return parser().parse(padded)
    except UnexpectedInput as error:
        raise _syntax_error(error, padded) from None


def _syntax_error(error: UnexpectedInput, padded: str) -> ProblemError:
    place, statement = Place(error.line, error.column), " ".join(padded.split())
    if isinstance(error, UnexpectedCharacters):
        respelt = _RESPELLINGS.get(error.char)
        if respelt is None and error.char.isalpha():
            return refusal(f"unexpected {error.char!r}", place, "spell the letter out, as in theta")
        return refusal(f"unexpected {error.char!r}", place, respelt and f"write {respelt}")
    token: Token = error.token
    if not _KEYWORD.match(statement) and not _LABEL.match(statement):
        if re.search(r"[<>=]=", statement) and ":" not in statement:
            letters = ", ".join(
                dict.fromkeys(re.findall(r"[\[,]\s*([A-Za-z]\w*)(?=\s*\])", statement))
            )
            label = f"eta[{letters}]" if letters else "eta"
            reason = "a constraint needs a label, which names its multiplier"
            return refusal(reason, place, f"{label}: {statement}")
        first = Place(error.line, 1) if "\n" not in padded.lstrip("\n") else place
        return refusal(f"a line starts with {', '.join(KEYWORDS)}, or a constraint's label", first)
    if token.type == "$END":
        place = Place(token.end_line or 1, token.end_column or 1)
        if _depth(statement) > 0:
            return refusal("a bracket is never closed", place)
        if _LABEL.match(statement) and not re.search(r"[<>=]=", statement):
            return refusal("a constraint needs one of >=, <= and ==", place)
        return refusal("the statement ends too soon", place)
    if token.value in ("<", ">") and "RELATION" in getattr(error, "expected", ()):
        rewrite = f"write {token}=, which differs in admitting equality"
        return refusal(f"unexpected {token.value!r}", place, rewrite)
    if token.value == "for":
        rewrite = "for after a constraint, or last in the brackets of a sum, a max or a min"
        return refusal("unexpected 'for'", place, rewrite)
    if token.value == "in" and re.search(r"\bfor\b", statement):
        rewrite = "comparisons after for, as in for 1 < j < m; the label or the sum binds the index"
        return refusal("unexpected 'in'", place, rewrite)
    if token.type == "RELATION":
        return refusal(
            f"unexpected {token.value}", place, "one relation a constraint, each on its own line"
        )
    if token.value == "=" and (_LABEL.match(statement) or re.search(r"\bfor\b", statement)):
        return refusal("unexpected '='", place, "write ==")
    joined = "TIMES" in getattr(error, "expected", ()) and token.type in ("NAME", "NUMBER", "LPAR")
    return refusal(
        f"unexpected {token.value[:40]!r}", place, "write * between factors" if joined else None
    )


def _count_nodes(statement: Tree) -> int:
    """The tree's size, found without recursion so that its depth can be refused safely."""
    count, stack = 0, [(statement, 0)]
    while stack:
        tree, depth = stack.pop()
        count += 1
        depth += 1 + sum(isinstance(c, Token) and c.type == "OVER" for c in tree.children)
        limits.require(depth, limits.NESTING, "levels of nesting", place_of(tree))
        stack += [(child, depth) for child in tree.children if isinstance(child, Tree)]
    return count
