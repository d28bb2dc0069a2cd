"""derivations/ holds what the generator writes today."""

import inspect
import re
import shutil

import pytest

from derivations import generate
from tests.render.test_compiling import complaints
from tests.support.problems import CATALOGUE


@pytest.fixture(scope="module")
def contents():
    return generate.files()


def test_the_folder_is_current(contents):
    assert generate.stale(contents) == [], "run: python -m derivations.generate"


def test_an_edited_a_missing_and_a_left_over_file_are_stale(contents, tmp_path):
    generate.write(contents, tmp_path)
    (tmp_path / "hinge.md").write_text("edited")
    (tmp_path / "svdd.tex").unlink()
    (tmp_path / "old.tex").write_text("")
    assert generate.stale(contents, tmp_path) == ["hinge.md", "old.tex", "svdd.tex"]
    generate.write(contents, tmp_path)
    assert generate.stale(contents, tmp_path) == []


def test_the_index_links_to_every_page(contents):
    linked = set(re.findall(r"\]\((.*?)\)", contents["README.md"]))
    assert all((generate.FOLDER / target).is_file() for target in linked)
    assert linked >= {
        f"{name}.{end}" for name in (*CATALOGUE, "feature-maps") for end in ("md", "tex")
    }


def test_the_feature_maps_page_has_the_known_values(contents):
    page = contents["feature-maps.md"]
    assert page.count(r"\frac{1}{8}") == 4 and r"objective is $\frac{1}{4}$" in page
    assert "f(x) = x_{1} x_{2}" in page and r"\sqrt{2} x_{1} x_{2}" in page


@pytest.mark.parametrize(
    ("name", "held"),
    [
        ("notes", r"\theta^{\top} x^{(i)} + \theta_{0}"),
        ("deck", r"\lVert \vec{\alpha} \rVert_{2}^{2}"),
    ],
)
def test_the_lectures_compile_in_their_styles(pdflatex, tmp_path, name, held):
    shutil.copytree(generate.FOLDER / "lectures", tmp_path, dirs_exist_ok=True)
    source = (tmp_path / f"{name}.tex").read_text()
    assert held in source and r"\langle" not in source
    assert complaints(pdflatex, tmp_path, source) == []


def test_the_lectures_use_only_the_public_interface():
    source = inspect.getsource(generate.lectures)
    assert re.findall(r"^.*import.*svmsym.*|^from svmsym.*", source, flags=re.M) == [
        "import svmsym",
        "from svmsym import examples, margins, plot",
    ]
    assert not re.search(r"\w\._", source)
