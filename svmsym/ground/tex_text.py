"""Any text as plain ASCII that pdflatex sets with its default fonts, and never runs."""

from __future__ import annotations

import re
import unicodedata

_SPELT = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "
    "upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
)
GREEK = {
    name: (r"\varepsilon" if name == "epsilon" else "\\" + name, letter)
    for name, letter in zip(_SPELT.split(), "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ", strict=True)
}
_LONGEST_WORD = 24  # letters, past which a word may break anywhere
_SIGNS = (
    r"<< >> || −- ±\pm ×\times ·\cdot ≤\le ≥\ge ≠\ne ≈\approx ∞\infty →\to ←\leftarrow ∈\in "
    r"⇒\Rightarrow ‖\| ⟨\langle ⟩\rangle √\surd ∂\partial ∑\Sigma ϵ\epsilon ϕ\phi ς\varsigma "
    r"ℓ\ell ′{}' \\backslash {\lbrace }\rbrace °{}^\circ ½\frac12 "
    "ΑA ΒB ΕE ΖZ ΗH ΙI ΚK ΜM ΝN ΟO ΡP ΤT ΧX οo"
)
_LETTERS = "ßss æae ÆAE œoe ŒOE øo ØO łl ŁL ıi"
_MATHS = {
    **{letter: command for command, letter in GREEK.values()},
    **{pair[0]: pair[1:] for pair in _SIGNS.split()},
}
_PLAIN = {
    **{char: rf"\ensuremath{{{command}}}" for char, command in _MATHS.items()},
    **{char: "\\" + char for char in "#%&_"},
    **{char: f"{{{char}}}" for char in "[]*"},  # never an optional argument or a starred form
    **{pair[0]: f"{{\\{pair[1:]}}}" for pair in _LETTERS.split()},
    "$": r"\symbol{36}",
    "^": r"\^{}",
    "~": r"\~{}",
    "`": r"\`{}",
    '"': "{''}",
    "–": "{--}",
    "—": "{---}",
    "‘": "{`}",
    "’": "{'}",
    "“": "{``}",
    "”": "{''}",
    "…": r"\dots{}",
}
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327",
        "`'^~=u.\"rHvdc",
        strict=True,
    )
)


def escape(text: str) -> str:
    """A character that the fonts lack is printed as its code point."""
    parts = re.split(r"(\s+)", unicodedata.normalize("NFC", text))
    return "".join(" " if part.isspace() else _word(part) for part in parts)


def _word(word: str) -> str:
    letters = [_character(char) for char in word]
    long = len(word) + 7 * sum("U+" in letter for letter in letters) > _LONGEST_WORD
    found = (r"\allowbreak{}" if long else "").join(letters)
    return re.sub(r"(?<![{-])-(?=-)", "-{}", found)


def _character(char: str) -> str:
    if char in _PLAIN:
        return _PLAIN[char]
    if char.isascii() and char.isprintable():
        return char
    base, *marks = list(unicodedata.normalize("NFD", char))
    if len(marks) == 1 and marks[0] in _ACCENTS and base.isascii() and base.isalpha():
        return f"\\{_ACCENTS[marks[0]]}{{{base}}}"
    if (plain := unicodedata.normalize("NFKC", char)) != char:
        inner = "".join(map(_character, plain))
        script = {"<super>": "^", "<sub>": "_"}.get(unicodedata.decomposition(char).split()[0])
        return rf"\ensuremath{{{{}}{script}{{\text{{{inner}}}}}}}" if script else inner
    return f"{{[U+{ord(char):04X}]}}"
