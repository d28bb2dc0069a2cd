"""predict, check and audit."""

import json
import subprocess
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

import svmsym as library
from svmsym.examples import TWENTY_POINTS
from svmsym.model import load

PROBLEMS = Path(__file__).parents[1] / "problems"


def test_predict_gives_the_users_labels_and_scores_them(svmsym):
    svmsym("solve trees.csv --scale standard -C 10 --save model.json")
    ran = svmsym("predict model.json -", stdin="tree;girth;height\nash;0,5;0,5\nelm;1;9\nyew;4;4\n")
    assert ran.out == "ash\noak\nelm\n"
    assert "accuracy 33.3333% (1/3)" in ran.err and "'yew'" in ran.err
    ran = svmsym("predict model.json - -o out.txt --scores", stdin="9,1\n")
    assert ran.out == "" and "accuracy" not in ran.err
    label, *scores = Path("out.txt").read_text().split()
    expected = load("model.json").decision_function([[9, 1]])
    assert label == "oak" and [float(score) for score in scores] == expected[0].tolist()
    assert "would overwrite" in svmsym("predict model.json trees.csv -o model.json", status=2).err


def test_predict_gives_a_regression_its_error(svmsym):
    svmsym(
        "solve - --problem epsilon-svr --set epsilon=0 -C 99 --save m.json", stdin="0,1\n1,3\n2,5\n"
    )
    fields = svmsym("predict m.json - --json", stdin="3,7\n4,11\n").json
    assert fields["predictions"] == pytest.approx([7, 9])
    assert fields["mean_squared_error"] == pytest.approx(2)


def test_predict_passes_on_bound_columns(svmsym):
    text = "x,task,y\n1,a,yes\n-1,a,no\n1,b,no\n-1,b,yes\n"
    svmsym("solve - --bind t=task --save m.json --problem", PROBLEMS / "multi-task.svm", stdin=text)
    assert svmsym("predict m.json -", stdin="x,task\n2,a\n2,b\n").out == "yes\nno\n"
    assert "line 3" in svmsym("predict m.json -", stdin="x,task\n2,a\n2,c\n", status=2).err


@pytest.mark.parametrize("flags", ["", "--kernel rbf", "--kernel rbf --scale range"])
def test_a_sparse_and_a_dense_file_go_together(svmsym, flags):
    Path("wide").write_text("".join(f"{i % 2} {1 + i % 2}:1 {600 - i}:0.1\n" for i in range(20)))
    svmsym("solve wide --save model.json", flags)
    Path("long").write_text("1 2:1\n0 1:1\n" * 20)
    assert svmsym("predict model.json long --json").json["accuracy"] == 1
    assert svmsym("predict model.json -", stdin="0 1:1\n").out == "0\n"


def test_predict_and_audit_take_a_file_from_solution_save(svmsym):
    library.solve("soft-margin", [[1, 0, 0], [0, 1, 0]], [4, 7]).save("solution.json")
    assert svmsym("predict solution.json -", stdin="7 2:3\n").out == "7\n"
    svmsym("audit solution.json -", stdin="4 1:1\n7 2:1\n")


def test_check_reads_and_scales_the_file_as_solve_did(svmsym):
    text = "id;side;east\nA;l;0\nB;r;?\nC;r;0,3\nD;l;7\nE;r;1\n"
    Path("odd.csv").write_text(text)
    svmsym(
        "solve odd.csv --drop id --label side --missing drop --scale standard --certificate c.json"
    )
    ran = svmsym("check c.json odd.csv")
    assert "Proved" in ran.out and "scaled to mean 0" in ran.out and "C = 1" in ran.out
    ran = svmsym("check c.json - --json", stdin=text.replace("7", "8"), status=1)
    assert ran.json["verified"] is False and ran.json["bounds"] is None


def test_check_fails_on_other_data_and_refuses_other_files(svmsym):
    svmsym("solve apart.csv --certificate c.json --save model.json")
    fields = svmsym("check c.json apart.csv --json").json
    assert Fraction(fields["bounds"][0]) == Fraction(116, 1681) and fields["gap"] == 0
    assert "other data" in svmsym("check c.json mixed.csv", status=1).out
    assert "not a certificate" in svmsym("check model.json apart.csv", status=2).err
    assert "not a model" in svmsym("predict c.json apart.csv", status=2).err


@pytest.mark.parametrize(
    "context",
    [
        {"layout": 1},
        {"scaling": []},
        {"options": {}},
        {"pair": "ab"},
        {"pair": [[], {}]},
        {"version": 2},
    ],
)
def test_a_damaged_context_is_bad_input(svmsym, context):
    svmsym("solve apart.csv --certificate c.json")
    certificate = library.Certificate.load("c.json")
    certificate.with_context(certificate.context | context).save("c.json")
    assert "error:" in svmsym("check c.json apart.csv", status=2).err


def test_non_separable_data_gets_a_certificate(svmsym):
    svmsym("solve mixed.csv --problem hard-margin --scale range --certificate c.json", status=1)
    assert "no point meets the constraints" in svmsym("check c.json mixed.csv").out
    text = "0,a\n10,b\n1,c\n2,a\n"
    svmsym("solve - --problem hard-margin --certificate c.json", stdin=text, status=1)
    assert "classes a and c alone" in svmsym("check c.json -", stdin=text).out


def test_each_pair_of_classes_gets_a_certificate(svmsym):
    fields = svmsym("solve trees.csv --kernel rbf --scale range --certificate c.json --json").json
    for name, pair in zip(("1v2", "1v3", "2v3"), fields["pairs"], strict=True):
        checked = svmsym(f"check c-{name}.json trees.csv --json").json
        assert checked["objective"] == pytest.approx(pair["objective"])


def test_audit_judges_a_saved_model(svmsym):
    svmsym("solve mixed.csv --kernel rbf --scale range -C 3 --save model.json")
    assert svmsym("audit model.json mixed.csv --json").json["gap"] < 1e-8
    assert "broken by line" in svmsym("audit model.json mixed.csv -C 1", status=1).out
    stored = json.loads(Path("model.json").read_text())
    stored["solutions"][0]["values"]["theta_0"] += 0.1
    Path("model.json").write_text(json.dumps(stored))
    assert svmsym("audit model.json mixed.csv --json", status=1).json["verified"] is False


def test_audit_judges_a_libsvm_model(svmsym, svm_train):
    X, y = TWENTY_POINTS
    np.savetxt("data", np.column_stack([y, X]), fmt="%d 1:%g 2:%g")
    subprocess.run(
        [svm_train, "-q", "-c", "4", "-w1", "2", "-e", "1e-8", "data", "model"], check=True
    )
    fields = svmsym("audit model data -C 4 --class-weight 1=2 --json").json
    assert fields["verified"] and fields["gap"] < 1e-4 and fields["objective"] > 0
    assert "FAILED" in svmsym("audit model data -C 100", status=1).out
    assert "accuracy" in svmsym("predict model data").err
