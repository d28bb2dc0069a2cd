import re
from pathlib import Path

import pytest

HARD = "exercise four.csv --problem hard-margin"


@pytest.fixture(autouse=True)
def _points(svmsym):
    Path("four.csv").write_text("a,b,y\n0,0,-1\n0.2,0.2,-1\n0.2,0,1\n0.3,0,1\n")


def test_it_prints_and_writes_with_or_without_the_answer(svmsym):
    assert "= (10, −10)" in svmsym(HARD).out
    out = svmsym(HARD, "--no-answer --fragment --samples superscript --rename theta=w").out
    assert "x^{(i)}" in out and r"\lVert w" in out and "10" not in out and ".png" not in out
    svmsym(HARD, "--sections figure -o sheet.md")
    [picture] = Path().glob("exercise-*.png")
    assert picture.name in Path("sheet.md").read_text("utf-8")
    assert "k(x₁, x₂) = 1" in svmsym("exercise four.csv -C 1/3 --kernel poly --degree 2").out


def test_it_marks(svmsym):
    marking = HARD, "--mark - --rename theta=w"
    svmsym(*marking, stdin="# mine\nalpha = 50, ?, 100, 0\nw = (10, -10)\nmargin = 1/sqrt(200)\n")
    ran = svmsym(*marking, "--json", stdin='{"w": [10, 10]}', status=1)
    assert not ran.json["ok"]
    svmsym(*marking, stdin="margin = 0.07", status=1)
    svmsym(*marking, "--places 2", stdin="margin = 0.07")


@pytest.mark.parametrize(
    ("words", "stdin", "status", "message"),
    [
        ("exercise four.csv --kernel rbf", "", 2, "exact fractions"),
        ("exercise mixed.csv --problem hard-margin", "", 1, "not separable"),
        (f"{HARD} --mark -", "alpha 1", 2, "line 1"),
        (f"{HARD} --mark -", '{"theta_0": 5, "theta_0": -1}', 2, "twice"),
        (f"{HARD} --mark - -o a.md", "", 2, "prints a report"),
        (f"{HARD} --places 2", "", 2, "add --mark"),
        (f"{HARD} --format latex -o a.md", "", 2, "does not hold"),
        ("solve four.csv --inner dot", "", 2, "for --plot and --report"),
        ("solve four.csv --report a.md --rename q=w", "", 2, "cannot rename"),
    ],
)
def test_a_refusal_says_why(svmsym, words, stdin, status, message):
    ran = svmsym(words, stdin=stdin, status=status)
    assert message in ran.err and not ran.out


def test_a_report_takes_the_style(svmsym):
    svmsym("solve four.csv --report a.tex --inner transpose --vectors arrow --rename theta=w")
    text = Path("a.tex").read_text("utf-8")
    assert r"$\vec{w}$ &" in text and r"\vec{w}^{\top}" in text and r"\langle" not in text
    assert not re.search(r"\\theta(?!_)|theta\\_0", text)
