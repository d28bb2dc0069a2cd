"""Any text as plain ASCII that pdflatex sets with its default fonts, and never runs."""

from __future__ import annotations

import re
import unicodedata

from svmsym.render.names import GREEK

_LONGEST_WORD = 24  # letters, past which a word may break anywhere
_MATHS = {
    **{letter: command for command, letter in GREEK.values()},
    **dict(zip("<>|−±×·≤≥≠≈∞→←⇒∈‖⟨⟩√∂∑ϵφςℓ′", [r"<", r">", r"|", r"-", r"\pm", r"\times", r"\cdot", r"\le", r"\ge", r"\ne", r"\approx", r"\infty", r"\to", r"\leftarrow", r"\Rightarrow", r"\in", r"\|", r"\langle", r"\rangle", r"\surd", r"\partial", r"\Sigma", r"\epsilon", r"\varphi", r"\varsigma", r"\ell", r"{}'"], strict=True)),
    **dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧο", "ABEZHIKMNOPTXo", strict=True)),
    "\\": r"\backslash",
    "{": r"\lbrace",
    "}": r"\rbrace",
    "°": r"{}^\circ",
    "½": r"\frac12",
}  # fmt: skip
_PLAIN = {
    **{char: rf"\ensuremath{{{command}}}" for char, command in _MATHS.items()},
    **{char: "\\" + char for char in "#%&_"},
    **{char: f"{{{char}}}" for char in "[]*"},  # never an optional argument or a starred form
    **{
        char: f"{{\\{command}}}"
        for char, command in zip("ßæÆœŒøØłŁı", "ss ae AE oe OE o O l L i".split(), strict=True)  # noqa: SIM905
    },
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
    base, *marks = unicodedata.normalize("NFD", char)
    if len(marks) == 1 and marks[0] in _ACCENTS and base.isascii() and base.isalpha():
        return f"\\{_ACCENTS[marks[0]]}{{{base}}}"
    if (plain := unicodedata.normalize("NFKC", char)) != char:
        inner = "".join(map(_character, plain))
        script = {"<super>": "^", "<sub>": "_"}.get(unicodedata.decomposition(char).split()[0])
        return rf"\ensuremath{{{{}}{script}{{\text{{{inner}}}}}}}" if script else inner
    return f"{{[U+{ord(char):04X}]}}"
