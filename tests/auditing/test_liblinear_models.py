"""LIBLINEAR's model files, as its own train writes them."""

import re
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from svmsym import DataError, audit
from tests.auditing.samples import SETTINGS, blobs, causes, curve, failures, run_svm_train

TWO, THREE, CURVE = blobs(), blobs(3), (curve()[0] + 0.5, curve()[1] + 2)
# Debian's LIBLINEAR has no -s 21 and no -R, so these were written by 2.50.
WRITTEN = Path(__file__).parent / "liblinear"


@pytest.fixture
def train(liblinear_train, tmp_path):
    return partial(run_svm_train, liblinear_train, tmp_path)


@pytest.mark.parametrize(("weighted", "bias"), sorted({*SETTINGS, (False, False)}))
@pytest.mark.parametrize("solver", [0, 1, 2, 3, 4, 5, 6, 7, 11, 12, 13])
def test_a_converged_file_passes_and_a_stopped_one_fails(train, solver, weighted, bias):
    data = CURVE if solver > 10 else THREE if solver in (1, 4, 6) else TWO
    options, given = f"-s {solver} -c 0.5" + " -B 2" * bias, {"C": 0.5}
    if weighted and solver > 10:
        options, given["epsilon"] = f"{options} -p 0.3", 0.3
    elif weighted:
        options, given["class_weight"] = f"{options} -w1 3", {1: 3}
    report = audit(train(*data, f"{options} -e 1e-7"), *data, **given)
    assert report.ok and not failures(report), report
    loose = 0.9 if solver in (0, 2, 6, 11, 12, 13) else 50
    report = audit(train(*data, f"{options} -e {loose}"), *data, **given)
    assert not report.ok and failures(report) == ["stopped early"], report


@pytest.mark.parametrize("solver", [0, 3, 5])
def test_c_is_never_inferred_for_a_pass_but_is_named_in_a_failure(train, solver):
    report = audit(train(*TWO, f"-s {solver} -c 0.08 -e 1e-7"), *TWO)
    assert not report.ok and report.assumed[0] == "C = 1, LIBLINEAR's default."
    assert causes(report) == ["other parameters"]
    shown = re.search(r"C = ([\d.]+), not 1", report.causes[0].evidence)
    assert float(shown[1]) == pytest.approx(0.08, rel=0.2)


def test_one_class():
    X = TWO[0] + 2
    assert audit(WRITTEN / "one-class.model", X, nu=0.31).ok
    assert causes(audit(WRITTEN / "one-class.model", X)) == ["other parameters"]
    assert causes(audit(WRITTEN / "one-class-stopped.model", X, nu=0.31)) == ["stopped early"]


def test_a_free_bias_must_be_declared():
    assert audit(WRITTEN / "free-bias.model", *TWO, free_bias=True).ok
    report = audit(WRITTEN / "free-bias.model", *TWO)
    assert not report.ok and "-R" in report.causes[0].evidence


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("L2R_LR", "L3R", "line 1: the solver_type"),
        ("nr_feature 3", "nr_feature 4", "cut short"),
        ("label 0 1", "label 1 1", "twice"),
        ("w\n", "w\n1 ", "line 7: there are 2 weights"),
        ("bias 1", "bias nan", "line 5"),
        ("label 0 1", "label 0 2", "training data"),
    ],
)
def test_damage_is_named(tmp_path, old, new, words):
    (path := tmp_path / "model").write_text(
        (WRITTEN / "free-bias.model").read_text().replace(old, new)
    )
    with pytest.raises(DataError, match=words):
        audit(path, *TWO)


def test_other_data_and_options_are_refused():
    X, y = TWO
    for words, points, given in [
        ("has 2 features", X[:, :2], {}),
        ("has 6 features", np.hstack([X, X]), {}),
        ("has no nu", X, {"nu": 0.5}),
        ("positive", X, {"C": 0}),
    ]:
        with pytest.raises(DataError, match=words):
            audit(WRITTEN / "free-bias.model", points, y, **given)
