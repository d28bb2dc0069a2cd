"""predict gives what the libraries' own programs give."""

import subprocess
from pathlib import Path

import numpy as np
import pytest

from tests.auditing.samples import blobs, curve, run_svm_train, write_data

NEW = np.random.default_rng(5).normal(size=(40, 4))  # with a feature that training did not have


@pytest.mark.parametrize(
    ("library", "options", "classes"),
    [
        *(("svm", options, 4) for options in ("-t 2", "-s 1 -t 1 -r 1", "-t 4", "-s 2")),
        ("svm", "-t 3", 2),
        ("svm", "-s 3", 0),
        *(("liblinear", options, 4) for options in ("-s 0 -B 2", "-s 4")),
        *(("liblinear", options, 2) for options in ("-s 1", "-s 4 -B 1")),
        ("liblinear", "-s 11 -B 3", 0),
    ],
)
def test_predictions(svmsym, svm_train, liblinear_train, library, options, classes):
    X, y = blobs(classes) if classes else curve()
    y, new = 7 - 3 * y, NEW
    if precomputed := "-t 4" in options:
        X, new = X @ X.T, NEW[:, :3] @ X.T
    run_svm_train(f"{library}-train", Path(), X, y, options)
    write_data(Path("new"), new, y[:40], precomputed=precomputed)
    subprocess.run([f"{library}-predict", "-q", "new", "model", "theirs"], check=True)
    ours = svmsym("predict model new --scores --json").json
    assert ours["predictions"] == pytest.approx(np.loadtxt("theirs"), rel=1e-9)
    assert len(set(ours["predictions"])) > 1 and len(ours["scores"]) == 40


def test_a_table_and_an_audit(svmsym):
    X, y = blobs()
    model = Path(__file__).parents[1] / "auditing" / "liblinear" / "free-bias.model"
    Path("model").write_text(model.read_text())
    np.savetxt("data.csv", np.column_stack([X, y]), delimiter=",")
    np.savetxt("narrow.csv", np.column_stack([X[:, 1:], y]), delimiter=",")
    write_data(Path("data"), X, y)
    assert svmsym("predict model data.csv").out == svmsym("predict model data").out
    assert "has 2 features" in svmsym("predict model narrow.csv", status=2).err
    assert "--free-bias" in svmsym("audit model data", status=1).out
    assert svmsym("audit model data --free-bias --json").json["verified"]
