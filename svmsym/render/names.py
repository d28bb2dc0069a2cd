"""How a name is printed: theta_0_prior as θ with the subscript "0,prior", and alpha_star as α*."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence

from svmsym.ground.tex_text import GREEK
from svmsym.render.maths import Math, raw

_LOWERED = dict(
    zip("0123456789aehijklmnoprstuvx,+−", "₀₁₂₃₄₅₆₇₈₉ₐₑₕᵢⱼₖₗₘₙₒₚᵣₛₜᵤᵥₓ,₊₋", strict=True)
)
_LIFTED = dict(
    zip(
        "0123456789()+−abcdefghijklmnoprstuvwxyz",
        "⁰¹²³⁴⁵⁶⁷⁸⁹⁽⁾⁺⁻ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻ",
        strict=True,
    )
)
# A renaming may use these. No problem can, so its own `ell` stays a word.
SCRIPT = {"ℓ": r"\ell", "ℒ": r"\mathcal{L}"}


def symbol(
    name: str, indices: Sequence[Math] = (), *, mark: str = "plain", sample: Math | None = None
) -> Math:
    """The name's own subscripts and its indices share one subscript.

    `mark` is a vector's, "bold" or "arrow". `sample` is an index to raise, as in x⁽ⁱ⁾.
    """
    bare = name.rstrip("'")
    stem, *parts = bare.split("_")
    above = raw(r"\prime", "′").pieces * (len(name) - len(bare))
    above += raw(r"\ast", "*").pieces * parts.count("star")
    if sample:
        above += raw(f"({sample.tex})", _lifted(f"({sample.text})")).pieces
    below = [_word(part) for part in parts if part != "star"]
    if indices:
        simple = all(len(index.text) == 1 for index in indices)
        separator = "" if simple else ","
        tex = (separator or " ").join(index.tex for index in indices)
        below.append(raw(tex, separator.join(index.text for index in indices)))
    head = _marked(_word(stem), mark)
    tex, text = head.tex, head.text
    if below:
        tex += f"_{{{','.join(part.tex for part in below)}}}"
        spelt_out = any(part.tex.startswith(r"\mathrm") for part in below)
        text += lowered(",".join(part.text for part in below), spelt_out=spelt_out)
    if above:
        tex += f"^{{{''.join(piece.tex for piece in above)}}}"
        text += Math(above).text
    return raw(tex, text)


def _marked(word: Math, mark: str) -> Math:
    if mark == "bold":
        return raw(rf"\boldsymbol{{{word.tex}}}", "".join(map(_bold, word.text)))
    if mark == "arrow":
        command = r"\overrightarrow" if word.tex.startswith(r"\mathrm") else r"\vec"
        return raw(f"{command}{{{word.tex}}}", word.text + "\N{COMBINING RIGHT ARROW ABOVE}")
    return word


def _bold(char: str) -> str:
    name = re.sub(r"^(LATIN|GREEK) | LETTER", "", unicodedata.name(char))
    try:
        return unicodedata.lookup(f"MATHEMATICAL BOLD {name}")
    except KeyError:
        return char


def _lifted(text: str) -> str:
    if all(char in _LIFTED for char in text):
        return "".join(_LIFTED[char] for char in text)
    return f"^{text}"


def reals(dimension: Math) -> Math:
    return raw(rf"\mathbb{{R}}^{{{dimension.tex}}}", "ℝ" + _lifted(dimension.text))


def lowered(text: str, *, spelt_out: bool = False) -> str:
    """A subscript in plain text. Unicode has only some of the letters."""
    if not spelt_out and all(char in _LOWERED for char in text):
        return "".join(_LOWERED[char] for char in text)
    return f"_{text}" if text.isascii() and text.isalnum() else f"_{{{text}}}"


def _word(word: str) -> Math:
    if word == "Sigma":  # in plain text its letter is the sign of a sum
        return raw(GREEK[word][0], word)
    if word in GREEK:
        return raw(*GREEK[word])
    if len(word) == 1 or word.isdigit():
        return raw(SCRIPT.get(word, word), word)
    return raw(rf"\mathrm{{{word}}}", word)
