"""The margin argument with its figures."""

from __future__ import annotations

from collections.abc import Iterator

from derivations.generate.page import Page
from derivations.generate.pictures import figure
from svmsym import plot
from svmsym.examples import EIGHTEEN_POINTS
from svmsym.margins import margin_argument, telling
from svmsym.render.document import Document, Link, phrase


def pages() -> Iterator[Page]:
    found = telling.Telling(margin_argument()._passage)
    losses = phrase("The two losses, against the margin in units of the reference margin.")
    path = phrase(
        "For {example}, the margin equals {inverse} up to {limit}, and is below it from there on.",
        example=Link("the eighteen points", "eighteen-points.md"),
        inverse=found.inverse_norm,
        limit=found.letter("lambda_star"),
    )
    ax = plot.losses()
    ax.set_xlabel(r"$\gamma / \gamma_\mathrm{ref}$", parse_math=True)
    blocks = (
        *telling.margins(found),
        *telling.widest_margin(found),
        *telling.losses(found),
        figure("losses", ax.figure, losses),
        *telling.objective(found),
        *telling.soft_margin(found),
        *telling.regimes(found),
        figure("margin-path", plot.margin_path(*EIGHTEEN_POINTS).figure, path),
    )
    yield Page("margins", "Margins", Document(telling.TITLE, blocks))
