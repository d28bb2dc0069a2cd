"""Exact numbers as formulas, and tables of them that fit a page."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from decimal import ROUND_DOWN, Context
from typing import Any

import numpy as np
import sympy

from svmsym.ground.rationals import exact_value
from svmsym.problem.unparse import decimal
from svmsym.render import maths as m
from svmsym.render.document import Inline, Table, table
from svmsym.render.maths import Math, raw
from svmsym.render.tex_width import tex_width
from svmsym.render.typesetting import fraction, in_brackets, rounded, superscript

CUT = "…"
_LONGEST = 10**24  # for the product of a numerator and its denominator
_EMS, _CHARACTERS = 29, 82  # in a row of a table
_NEGATIVE = raw("-", "−")


def numeral(number: Any, *, stacked: bool = False, decimals: bool = False) -> Math:
    """A fraction in lowest terms. One too long to read is cut to its first digits."""
    value = exact_value(number)
    if value < 0:
        return _NEGATIVE + numeral(-value, stacked=stacked, decimals=decimals)
    if decimals and value.denominator < _LONGEST and len(digits := decimal(value) or " " * 20) < 14:
        return raw(digits)
    if value.numerator * value.denominator > _LONGEST:
        cut = Context(7, ROUND_DOWN).divide(value.numerator, value.denominator)
        digits, _, power = f"{cut:{'f' if 1e-3 < cut < 1e6 else 'e'}}".partition("e")
        scale = power and raw(rf"\cdot 10^{{{int(power)}}}", f"·10{superscript(int(power))}")
        dots = raw(r"\ldots", CUT) if exact_value(cut) != value else Math()
        return raw(digits) + dots + (scale or Math())
    if stacked and value.denominator > 1:
        return fraction(raw(str(value.numerator)), raw(str(value.denominator)))
    return raw(str(value))


def numerals(values: Any, **how: bool) -> Math:
    """A number, or nested lists of them in brackets. None is a blank."""
    if np.ndim(values):
        return in_brackets(numerals(value, **how) for value in values)
    value = np.asarray(values, object).item()
    return raw("?") if value is None else numeral(value, **how)


def exactly(value: sympy.Expr) -> Math:
    """A number that may hold roots."""
    if value.is_Rational:
        return numeral(value, stacked=True)
    if len(sympy.sstr(value)) > 40:
        return numeral(sympy.Rational(value.evalf(50)))
    shown = m.from_sympy(value)
    return raw(shown.tex, re.sub(r"·?√\((\d+)\)", r"√\1", shown.text))


def surd(value: sympy.Expr) -> Math:
    """With its first digits, where it holds a root."""
    shown = exactly(value)
    if value.is_Rational or CUT in shown.text:
        return shown
    return shown + raw(r"\approx", " ≈ ", 0) + rounded(float(value), 5)


def combination(terms: Iterable[tuple[Any, Math]]) -> Math:
    """Σ coefficient·formula, where an empty formula is 1."""
    found = Math()
    for coefficient, formula in terms:
        if not coefficient:
            continue
        size = abs(exact_value(coefficient))
        factor = Math() if size == 1 and formula else numeral(size, stacked=True)
        if factor and formula and not factor.text.isdigit():
            factor = raw("", "(") + factor + raw("", ")")
        signs = (m.PLUS, m.MINUS) if found else (Math(), _NEGATIVE)
        found += signs[bool(coefficient < 0)] + factor + formula
    return found or raw("0")


def tables(header: Sequence[Inline], rows: Sequence[Sequence[Inline]]) -> Iterator[Table]:
    """As many columns at a time as fit, each time after the first column."""

    def size(cell: Inline) -> float:
        text = cell if isinstance(cell, str) else cell.text
        ems = tex_width(cell.tex) if isinstance(cell, Math) else 0.56 * len(text)
        return max((ems + 1.2) / _EMS, (len(text) + 2) / _CHARACTERS)

    sizes = [max(map(size, column)) for column in zip(header, *rows, strict=True)]
    parts, used = [[0]], sizes[0]
    for column, own in enumerate(sizes[1:], 1):
        if parts[-1][1:] and used + own > 1:
            parts, used = [*parts, [0]], sizes[0]
        parts[-1].append(column)
        used += own
    for part in parts:
        yield table([header[k] for k in part], [[row[k] for k in part] for row in rows])
