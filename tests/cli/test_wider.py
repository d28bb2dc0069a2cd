"""Curved problems, and data that is not one table, from the command line."""

from pathlib import Path

import numpy as np
import pytest

import svmsym as library
from svmsym.examples import TWENTY_POINTS
from tests.support.problems import CATALOGUE, data_for

KERNELS = ["--kernel", "linear; rbf(gamma=0.5)"]


@pytest.mark.parametrize("name", ["logistic", "mkl", "rank-svm", "structured", "laplacian"])
def test_an_archive_is_solved_certified_and_predicted(svmsym, name):
    data = data_for(CATALOGUE[name], n=12)
    np.savez("data.npz", **data)
    ran = svmsym(f"solve data.npz --problem {name} --json --save m.json --certificate c.json")
    assert ran.json["objective"] == pytest.approx(library.solve(name, **data).objective)
    assert svmsym("check c.json data.npz --json").json["verified"]
    assert svmsym("predict m.json data.npz --json").json["rows"] == 12


def test_side_data_comes_from_files(svmsym):
    X, y = TWENTY_POINTS
    L = data_for(CATALOGUE["laplacian"], n=20)["L"]
    np.savetxt("L.txt", L)
    ran = svmsym("solve mixed.csv --problem laplacian --set L=@L.txt --json")
    assert ran.json["objective"] == pytest.approx(library.solve("laplacian", X, y, L=L).objective)
    Path("pairs.csv").write_text("above,below\n0,3\n5,2\n7,1\n")
    pairs = "--set a=@pairs.csv:above --set b=@pairs.csv:below"
    ran = svmsym("solve mixed.csv --label side --problem rank-svm --json", pairs)
    ranked = library.solve("rank-svm", X, a=[0, 5, 7], b=[3, 2, 1])
    assert ran.json["objective"] == pytest.approx(ranked.objective)


def test_a_list_of_kernels(svmsym):
    ran = svmsym("solve mixed.csv --problem mkl --json --save m.json --certificate c.json", KERNELS)
    best = library.solve("mkl", *TWENTY_POINTS, kernel=[library.Linear(), library.RBF(gamma=0.5)])
    assert ran.json["objective"] == pytest.approx(best.objective)
    assert svmsym("check c.json mixed.csv --json").json["verified"]
    assert svmsym("predict m.json mixed.csv --json").json["rows"] == 20


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["--problem", "laplacian", "--set", "L=@absent.csv"], "--set L: "),
        (["--problem", "mkl", "--kernel", "linear; rbf"], "rbf needs gamma"),
        (["--problem", "mkl", "--kernel", "linear; rbf(width=1)"], "no constant width"),
        (KERNELS, "A list needs points with an index"),
    ],
)
def test_bad_input_is_named(svmsym, words, expected):
    assert expected in svmsym("solve mixed.csv", words, status=2).err


def test_constraints_with_conditions_are_drawn(svmsym):
    svmsym("solve trees.csv --problem ordinal --plot p.png --report r.md")
    assert Path("p.png").read_bytes().startswith(b"\x89PNG")
    assert "ordinal" in Path("r.md").read_text(encoding="utf-8")
