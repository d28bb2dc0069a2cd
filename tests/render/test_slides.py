"""Decks compile, nothing is off a slide, and nothing is lost.

SVMSYM_ALL_SLIDES=1 compiles every problem's decks and frames, in place of a few.
"""

import os
import re

import pytest

import svmsym
from svmsym.margins import margin_argument
from svmsym.render import beamer
from svmsym.render.document import Document, Heading, Paragraph, display, table
from svmsym.render.latex import to_latex
from svmsym.render.maths import raw
from svmsym.render.slides import Room, frames
from tests.render.printed import NOTES, styled
from tests.render.test_compiling import BEGIN, END, TITLES, bound_together, complaints
from tests.support.problems import CATALOGUE, PROBLEMS

NAMES = PROBLEMS if os.environ.get("SVMSYM_ALL_SLIDES") else ("crammer-singer", "nu-svr")


def handout(source):
    """A frame has the same size on each of its slides, so one of them will do."""
    return "\\PassOptionsToClass{handout}{beamer}\n" + source.replace(r"\clearpage", "")


def test_the_catalogue_fits_an_article_in_both_styles(pdflatex, tmp_path):
    articles = [to_latex(document) for name in CATALOGUE for document in styled(name)]
    assert complaints(pdflatex, tmp_path, bound_together(articles)) == []


def test_decks_fit(pdflatex, tmp_path):
    awkward = (
        Paragraph(("word " * 400,)),
        table(("a", "b"), [("word " * 20, "word")] * 12),
        display(raw("+".join("x" * 60))),
        display(*[raw(r"\sum_{i=1}^{n} x")] * 12),
    )
    decks = [beamer.to_beamer(Document(TITLES[0], awkward)), margin_argument().beamer(**NOTES)]
    decks += [beamer.to_beamer(document) for name in NAMES for document in styled(name)]
    for start in range(0, len(decks), 30):
        source = handout(bound_together(decks[start : start + 30]))
        assert complaints(pdflatex, tmp_path, source) == []


@pytest.mark.parametrize(("style", "shape", "theme"), [(0, "43", "Warsaw"), (1, "169", "Madrid")])
def test_frames_fit_someone_elses_deck(pdflatex, tmp_path, style, shape, theme):
    parts = [beamer.to_beamer(styled(name)[style], standalone=False) for name in NAMES]
    head = rf"\documentclass[aspectratio={shape}]{{beamer}}\usetheme{{{theme}}}"
    for start in range(0, len(parts), 20):
        source = handout("\n".join([head, BEGIN, *parts[start : start + 20], END]))
        assert complaints(pdflatex, tmp_path, source) == []


def test_a_frame_that_is_too_full_would_be_seen(pdflatex, tmp_path, monkeypatch):
    monkeypatch.setattr(beamer, "_DECK", Room(39, 100))
    deck = svmsym.derive("nu-svr").beamer(sections=["substitution"])
    found = complaints(pdflatex, tmp_path, handout(deck))
    assert found and all(line.startswith(r"Overfull \vbox") for line in found)


def letters(blocks):
    """Without what a break adds."""
    formulas = (
        block.parts
        if isinstance(block, Paragraph)
        else [n.left + n.right + n.note for n in block.lines]
        for block in blocks
        if not isinstance(block, Heading)
    )
    return re.sub(r"[\s×]", "", "".join(getattr(p, "text", p) for own in formulas for p in own))


@pytest.mark.parametrize("name", CATALOGUE)
def test_frames_hold_the_whole_document_in_order(name):
    document = styled(name)[0]
    items = [item for frame in frames(document, Room(30, 19)) for item in frame.items]
    assert letters(item.block for item in items) == letters(document.blocks)
    assert min(item.scale for item in items) > 0.8


def test_the_substitution_is_revealed_line_by_line():
    soft = svmsym.derive("soft-margin")
    assert r"\uncover<2->{{}=" in soft.beamer(sections=["substitution"])
    assert r"\uncover" not in soft.beamer(sections=["dual", "kkt"])


def test_a_deck_is_saved(pdflatex, tmp_path):
    soft = svmsym.derive("soft-margin")
    soft.save(tmp_path / "a.pdf", beamer=True, sections=["substitution"])
    soft.save(tmp_path / "a.tex", beamer=True, standalone=False)
    assert b"%PDF" in (tmp_path / "a.pdf").read_bytes()
    assert (tmp_path / "a.tex").read_text() == soft.beamer(standalone=False)
    with pytest.raises(svmsym.DataError, match=r"\.tex or \.pdf"):
        soft.save(tmp_path / "a.md", beamer=True)
