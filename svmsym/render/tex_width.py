"""How large TeX sets a displayed formula, in ems of Computer Modern. It errs on the large side."""

from __future__ import annotations

import re
from functools import lru_cache

_TOKEN = re.compile(r"\\[A-Za-z]+|\\.|\S| ")
_SCRIPT = 0.8
_GROUPS = {
    0.0: r"\mathrm \mathbb \mathcal \underbrace \left \right \operatorname \displaystyle",
    0.1: r"\bigl \bigr \boldsymbol",
    0.05: r"\vec \overrightarrow",
    0.22: r"\Bigl \Bigr",
    0.38: r"\biggl \biggr",
    0.3: r"| . ' \lvert \rvert \,",
    0.4: r"( ) [ ] \lbrack \rbrack \langle \rangle i l t",
    0.52: r"0 1 2 3 4 5 6 7 8 9 , / j r s c e \lVert \rVert \lbrace \rbrace \ast \theta \xi",
    0.9: r"m w \sqrt \top",
    1.0: r"\quad \infty",
    1.1: r"M W",
    1.23: r"+ - \times \cdot",
    1.34: r"= < > \le \ge \in \ne \approx \dots",
    1.8: r"\sum \exp \log",
    2.2: r"\qquad \max \min \tanh \Longrightarrow",
}
_WIDTHS = {token: width for width, tokens in _GROUPS.items() for token in tokens.split()}
_EXTENTS = {  # above the baseline, and below it
    r"\^|\\vec|\\over": (1.0, 0.36),
    r"\\Big": (1.3, 0.65),
    r"\\underset|\\(max|min|inf)_": (0.85, 1.1),
    r"\\frac|\\bigg": (1.6, 0.95),
    r"\\sum": (1.7, 1.5),
}


def tex_height(tex: str) -> float:
    extents = [(0.85, 0.36), *(size for sign, size in _EXTENTS.items() if re.search(sign, tex))]
    height = sum(map(max, zip(*extents, strict=True)))
    height += 1.5 * (r"\underbrace" in tex) + 0.4 * (r"\sqrt" in tex)
    height += 0.6 * bool(re.search(r"\\frac\S*(\\frac|\\sum)", tex))
    matrices = re.findall(r"\\begin\{.*?\\end\{", tex, flags=re.S)
    return max([height, *(1.3 * (1 + matrix.count(r"\\")) for matrix in matrices)])


@lru_cache(maxsize=4096)
def tex_width(tex: str) -> float:
    return _run(_TOKEN.findall(tex)[::-1], spaces=False)


def _run(tokens: list[str], *, spaces: bool) -> float:
    """The width up to the brace that closes the group. `tokens` is a stack."""
    total = 0.0
    while tokens and tokens[-1] != "}":
        if tokens[-1] == " ":
            total += 0.34 * spaces
            tokens.pop()
            continue
        limits = tokens[-1] == r"\sum"
        base, scripts = _unit(tokens), [0.0]
        while tokens and tokens[-1] in "_^":
            tokens.pop()
            scripts.append(_SCRIPT * _unit(tokens))
        total += max(base, 0.7 * max(scripts) + 0.3) if limits else base + max(scripts)
    return total


def _unit(tokens: list[str], *, spaces: bool = False) -> float:
    token = tokens.pop() if tokens else " "
    if token == "{":
        width = _run(tokens, spaces=spaces)
        del tokens[-1:]
        return width
    if token in (r"\frac", r"\underset"):
        return max(_unit(tokens), _unit(tokens)) + 0.4
    if token == r"\text":
        return _unit(tokens, spaces=True)
    return _WIDTHS.get(token, 0.86 if token.lstrip("\\")[:1].isupper() else 0.62)
