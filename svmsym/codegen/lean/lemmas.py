"""The lemmas of the .lean files beside this one: their statements as terms, and their text."""

from __future__ import annotations

import re
from functools import cache
from importlib import resources
from typing import NamedTuple

from svmsym.codegen.lean.terms import Term, call, number

_FUNCTIONS = {"max": 2, "min": 2, "abs": 1, "sqrt": 1, "exp": 1, "log": 1}
_DECLARED = re.compile(r"^(?:theorem|def|structure|inductive) (\w+)|^local instance : (\w+)", re.M)
HYPOTHESES = {"SquareRoot": "roots₀", "Exponential": "logarithms₀"}


class Lemma(NamedTuple):
    """Each premise, and the conclusion, is a term with its relation to 0: eq, ge, gt or ne.

    A premise of the kind "every" holds as ge for every number t.
    """

    head: str
    variables: tuple[Term, ...]
    premises: tuple[tuple[str, Term], ...]
    kind: str
    term: Term


@cache
def paragraphs(name: str) -> tuple[str, ...]:
    file = resources.files("svmsym.codegen.lean") / f"{name}.lean"
    return tuple(file.read_text(encoding="utf-8").strip().split("\n\n"))


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", re.sub(r"/-.*?-/|--.*", "", text)))


def needed(library: tuple[str, ...], used_by: str) -> list[str]:
    """The paragraphs that the text needs, directly or not."""
    words, kept = _words(used_by), []
    for paragraph in reversed(library):
        names = [own or notation.lower() for own, notation in _DECLARED.findall(paragraph)]
        if not names or not words.isdisjoint(names):
            kept.append(paragraph)
            words |= _words(paragraph)
    return kept[::-1]


def has_lemma(name: str) -> bool:
    return any(own.startswith(f"theorem {name} ") for own in paragraphs("facts"))


@cache
def lemma(name: str) -> Lemma:
    [source] = (p for p in paragraphs("facts") if p.startswith(f"theorem {name} "))
    tokens = re.findall(r"\w+|\S", source.split(":=")[0])[:1:-1]
    head, variables, premises = f"Proof.{name}", [], []
    while tokens.pop() == "(":
        names = list(iter(tokens.pop, ":"))
        if tokens[-1] == "𝕂" or tokens[-1] in HYPOTHESES:
            kind, *_ = iter(tokens.pop, ")")
            if kind == "𝕂":
                variables += [Term("ref", own) for own in names]
            else:
                head += f" {HYPOTHESES[kind]}"
        else:
            premises.append(_statement(tokens))
            tokens.pop()
    return Lemma(head, tuple(variables), tuple(premises), *_statement(tokens))


def _statement(tokens: list[str]) -> tuple[str, Term]:
    if tokens[-1] == "∀":
        del tokens[-5:]
        return "every", _statement(tokens)[1]
    left, sign, right = _expression(tokens), tokens.pop(), _expression(tokens)
    return {"≤": ("ge", right), "<": ("gt", right), "=": ("eq", left), "≠": ("ne", left)}[sign]


def _expression(tokens: list[str], weakest: int = 0) -> Term:
    strengths = {"+": 1, "-": 1, "*": 2, "/": 2, "^": 4}
    token = tokens.pop()
    if token == "(":
        left, _ = _expression(tokens), tokens.pop()
    elif token == "-":
        left = -_expression(tokens, 3)
    elif token in _FUNCTIONS:
        left = call(token, *(_expression(tokens, 5) for _ in range(_FUNCTIONS[token])))
    else:
        left = number(int(token)) if token.isdigit() else Term("ref", token)
    while tokens and strengths.get(tokens[-1], 0) > weakest:
        sign = tokens.pop()
        if sign == "^":
            left **= int(tokens.pop())
        else:
            left = Term(sign, "", left, _expression(tokens, strengths[sign]))
    return left
