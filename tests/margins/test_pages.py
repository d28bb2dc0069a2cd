"""The generated pages state the known values. Another test holds them to the generator."""

import re
from pathlib import Path

import pytest

FOLDER = Path(__file__).parents[2] / "derivations"
STATED = {
    "margins": [r"\frac{1}{2 n \lambda}", r"\frac{1}{2 n C^{\ast}}", r"$2 \lambda$ times"],
    "eighteen-points": [
        r"6/\sqrt{5} \approx 2.6833",
        r"41/\sqrt{232} \approx 2.6918",
        *("116/1681", "114/1681", "$2/1681", "1681/4176"),
        *(r"\frac{6}{41}", r"\frac{14}{41}", r"\frac{19}{41}"),
    ],
    "hinge-losses": ["| $1.5$ | $1$ |", "| $0.5$ | $0$ |"],
    "twenty-points": ["makes two errors", "| RBF | $1000$ | 12 | 0 |"],
    "xor": [r"\frac{1}{8}", r"\frac{1}{4}", "x_{1} x_{2}"],
}


@pytest.mark.parametrize("name", STATED)
def test_each_page_has_its_values_small_figures_and_a_place_in_the_index(name):
    page = (FOLDER / f"{name}.md").read_text("utf-8")
    assert [value for value in STATED[name] if value not in page] == []
    targets = [FOLDER / target for target in re.findall(r"\]\((.*?)\)", page)]
    assert all(target.stat().st_size < 50_000 for target in targets)
    assert any(target.suffix == ".png" for target in targets)
    assert f"({name}.tex)" in (FOLDER / "README.md").read_text("utf-8")


def test_a_wrong_guess_at_the_fractions_stops_the_page():
    import sympy

    import svmsym
    from derivations.generate.example_parts import exact_hard_margin
    from svmsym.examples import XOR

    solution = svmsym.solve("hard-margin", *XOR, kernel=svmsym.Polynomial(degree=2))
    assert exact_hard_margin(solution, 8 * sympy.eye(4) + sympy.ones(4), XOR[1])[1] == 0
    for diagonal in (7, 9):
        with pytest.raises(AssertionError, match="which is false"):
            exact_hard_margin(solution, diagonal * sympy.eye(4) + sympy.ones(4), XOR[1])
