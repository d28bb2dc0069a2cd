"""How a name is printed: theta_0_prior as θ with the subscript "0,prior", and alpha_star as α*."""

from __future__ import annotations

from collections.abc import Sequence

from svmsym.render.maths import Math, raw

_SPELT = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "
    "upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
)
GREEK = {
    name: (r"\varepsilon" if name == "epsilon" else "\\" + name, letter)
    for name, letter in zip(_SPELT.split(), "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ", strict=True)
}
_LOWERED = dict(
    zip("0123456789aehijklmnoprstuvx,+−", "₀₁₂₃₄₅₆₇₈₉ₐₑₕᵢⱼₖₗₘₙₒₚᵣₛₜᵤᵥₓ,₊₋", strict=True)
)


def symbol(name: str, indices: Sequence[Math] = ()) -> Math:
    """The name's own subscripts and its indices share one subscript."""
    bare = name.rstrip("'")
    stem, *parts = bare.split("_")
    marks = r"\prime" * (len(name) - len(bare)) + r"\ast" * parts.count("star")
    below = [_word(part) for part in parts if part != "star"]
    if indices:
        simple = all(len(index.text) == 1 for index in indices)
        separator = "" if simple else ","
        tex = (separator or " ").join(index.tex for index in indices)
        below.append(raw(tex, separator.join(index.text for index in indices)))
    tex, text = _word(stem).tex, _word(stem).text
    if below:
        tex += f"_{{{','.join(part.tex for part in below)}}}"
        spelt_out = any(part.tex.startswith(r"\mathrm") for part in below)
        text += lowered(",".join(part.text for part in below), spelt_out=spelt_out)
    if marks:
        tex += f"^{{{marks}}}"
        text += "′" * (len(name) - len(bare)) + "*" * parts.count("star")
    return raw(tex, text)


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
        return raw(word)
    return raw(rf"\mathrm{{{word}}}", word)
