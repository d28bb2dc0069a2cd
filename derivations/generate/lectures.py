"""Two lecturers' material, each in its own notation, from the public interface alone."""

from __future__ import annotations

import io
from typing import Any

import sympy

import svmsym
from svmsym import examples, margins, plot

NOTES: dict[str, Any] = {"inner": "transpose", "samples": "superscript"}
SLIDES: dict[str, Any] = {
    "notation": "alpha",
    "inner": "transpose",
    "vectors": "arrow",
    "norms": "subscript",
    "ranges": "forall",
}
_POINTS = [[1, 3], [3, 4], [0, 1], [3, 0], [4, 1], [2, 1]], [1, 1, 1, -1, -1, -1]


def files() -> dict[str, str | bytes]:
    X, y = _POINTS
    widest = svmsym.solve("hard-margin", X, y)
    xor = svmsym.solve("hard-margin", *examples.XOR, kernel=svmsym.Polynomial(degree=2))
    pictures = {
        "margins": plot.lines(X, y, (widest["theta"], widest["theta_0"]), **NOTES),
        "hinge-losses": plot.hinge_losses(X, y, [0, 1], -1.5, gamma_ref=1, **NOTES),
        "regimes": plot.margin_path(X, y, **NOTES),
        "xor": plot.boundary(xor, **SLIDES),
    }
    found: dict[str, str | bytes] = {"notes.tex": notes(), "deck.tex": deck()}
    return found | {f"{name}.png": _png(axes) for name, axes in pictures.items()}


def notes() -> str:
    argument = margins.margin_argument()
    limit = sympy.latex(sympy.Rational(margins.threshold(*_POINTS, exact=True).lambda_))

    def told(*sections: str) -> str:
        own = {"L": "L_h"}
        return argument.latex(standalone=False, sections=sections, title="", rename=own, **NOTES)

    return "\n".join(
        [
            r"\documentclass[11pt]{article}",
            r"\usepackage[a4paper,margin=30mm]{geometry}",
            r"\usepackage{amsmath,amssymb,booktabs,graphicx,parskip}",
            r"\begin{document}",
            r"\section*{The margin and the hinge loss}",
            r"A linear classifier gives the point $x$ the sign of $\theta^{\top} x + \theta_0$.",
            r"We have $n$ points $x^{(i)}$, with labels $y^{(i)}$ of $+1$ or $-1$.",
            r"Many classifiers may get them all right, so we need a way to choose one.",
            told("margins", "widest-margin"),
            _figure("margins", "Six points, their margins, and the separator of widest margin."),
            told("losses"),
            _figure("hinge-losses", "The same points' losses under another line."),
            told("objective", "soft-margin", "regimes"),
            _figure("regimes", rf"For the six points, $\lambda^{{\ast}} = {limit}$."),
            r"\end{document}",
            "",
        ]
    )


def deck() -> str:
    soft = svmsym.derive("soft-margin")
    style: dict[str, Any] = {"standalone": False, "rename": {"L": "ℒ", "k": "K"}, **SLIDES}
    duality = ["primal", "lagrangian", "stationarity", "substitution", "dual", "kkt", "cases"]
    gaussian = svmsym.RBF(gamma=1 / (2 * sympy.Symbol("sigma") ** 2))
    return "\n".join(
        [
            r"\documentclass{beamer}",
            r"\usetheme{Madrid}\usefonttheme[onlymath]{serif}",
            r"\setbeamertemplate{navigation symbols}{}\setbeamertemplate{footline}[frame number]",
            r"\title{Duality and kernels}\date{}",
            r"\begin{document}",
            r"\begin{frame}\titlepage\end{frame}",
            soft.beamer(sections=[*duality, "recovery", "decision"], **style),
            soft.beamer(sections=["kernel"], kernel=gaussian, **style),
            r"\begin{frame}{A quadratic kernel separates what no line can}",
            r"\centering\includegraphics[height=0.8\textheight]{xor.png}",
            r"\end{frame}",
            r"\end{document}",
            "",
        ]
    )


def _figure(name: str, caption: str) -> str:
    picture = rf"\includegraphics[width=0.62\linewidth]{{{name}.png}}"
    return rf"\begin{{figure}}[!ht]\centering{picture}\caption{{{caption}}}\end{{figure}}"


def _png(axes: Any) -> bytes:
    stream = io.BytesIO()
    axes.figure.savefig(stream, format="png", dpi=120, bbox_inches="tight")
    return stream.getvalue()
