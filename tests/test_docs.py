"""The manual's examples run, its problems derive, and its links lead somewhere."""

import re
from pathlib import Path

import pytest

import svmsym

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def pages_with(language):
    return [pytest.param(page, id=page.name) for page in PAGES if blocks(page, language)]


@pytest.mark.filterwarnings("error::svmsym.AccuracyWarning")
@pytest.mark.parametrize("page", pages_with("python"))
def test_the_python_examples_run(page, tmp_path, monkeypatch, request):
    code = blocks(page, "python")
    if any(re.search(r"^[^#\n]*\.pdf", block, re.M) for block in code):
        request.getfixturevalue("pdflatex")
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "example"}
    for block in code:
        exec(compile(block, page.name, "exec"), namespace)
    assert len(namespace) > 2
    if shipped := namespace.get("test_the_shipped_model_is_optimal"):
        shipped()


@pytest.mark.parametrize("page", pages_with("svm"))
def test_the_problems_derive(page):
    for text in blocks(page, "svm"):
        assert svmsym.derive(svmsym.Problem.parse(text)).check().ok


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.S)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), anchor


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []
