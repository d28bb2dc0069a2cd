"""Data and code are never respelt, and a label stays one label, whatever it holds."""

import csv
import io
import json
import sys
from pathlib import Path

import numpy as np
import pytest

import svmsym as library
from svmsym.cli import main

AWKWARD = ["a\nb", "c\td", "e\rf", "g\u2028h", 'say "i", j', "k;=l", "α", "alpha", "-", "+"]
FORMULAS = ["=1+1", "+A1", "-A1", "@SUM(A1)", " =1", "\t=1", "'=1"]


@pytest.fixture
def redirected(svmsym, monkeypatch):
    """The bytes that a command writes to streams of this encoding."""

    def run(command, encoding):
        streams = {name: io.TextIOWrapper(io.BytesIO(), encoding) for name in ("stdout", "stderr")}
        with monkeypatch.context() as patch:
            for name, stream in streams.items():
                patch.setattr(sys, name, stream)
            assert main(command.split()) == 0
        return [stream.buffer.getvalue() for stream in streams.values()]

    return run


def save_a_model_that_predicts(labels):
    X = np.eye(len(labels))
    library.fit("crammer-singer", np.r_[X, X, X], 3 * labels, C=10).save("model.json")
    np.savez("rows.npz", X=X)


@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
def test_labels_are_not_respelt(redirected, encoding):
    Path("greek.csv").write_text("0,α\n1,α\n5,é\n6,é\n", encoding="utf-8")
    out, err = redirected("solve greek.csv --save model.json --certificate proof.json", encoding)
    assert rb"\u03b1 is positive" in out and rb"\u03b1 (2)" in err and b"||theta||" in out
    assert redirected("predict model.json greek.csv", encoding)[0].decode().split() == [*"ααéé"]
    out = redirected("predict model.json greek.csv --json", encoding)[0]
    assert json.loads(out)["predictions"] == [*"ααéé"]


@pytest.mark.parametrize(
    "command", ["list", *(f"derive --format {form}" for form in ("python", "latex", "markdown"))]
)
def test_code_is_the_same_under_any_encoding(redirected, command):
    text = library.catalogue()["hard-margin"].text.replace("Hard", "Café α")
    Path("mine.svm").write_text(text, encoding="utf-8")
    out = redirected(f"{command} mine.svm", "cp1252")[0]
    assert out == redirected(f"{command} mine.svm", "utf-8")[0] and b"Caf" in out
    if "python" in command:
        exec(compile(out, "mine.py", "exec"), module := {})
        assert "Café α" in module["__doc__"]


@pytest.mark.parametrize("scores", ["", "--scores"])
def test_predict_gives_one_line_a_row(svmsym, scores):
    labels = [*AWKWARD, "=1+1"]
    save_a_model_that_predicts(labels)
    rows = [
        line.split("\t") for line in svmsym("predict model.json rows.npz", scores).out.splitlines()
    ]
    assert {len(row) for row in rows} == {1 + len(labels) * bool(scores)}
    assert [json.loads(y) if y.startswith('"') else y for y, *_ in rows] == labels


@pytest.mark.parametrize("scores", ["", "--scores"])
def test_in_a_csv_words_stay_text(svmsym, scores):
    save_a_model_that_predicts(AWKWARD + FORMULAS)
    svmsym("predict model.json rows.npz -o out.CSV", scores)
    with open("out.CSV", newline="", encoding="utf-8") as file:
        rows = list(csv.reader(file))
    assert [row[0] for row in rows] == AWKWARD + [f"'{label}" for label in FORMULAS]
    assert np.array([row[1:] for row in rows], float).shape[1] == len(rows) * bool(scores)
    assert '"k;=l"' in Path("out.CSV").read_text("utf-8")


def test_in_a_csv_numbers_stay_numbers(svmsym):
    save_a_model_that_predicts([-1, 1, -2])
    svmsym("predict model.json rows.npz -o out.csv")
    assert Path("out.csv").read_text() == "-1\n1\n-2\n"
