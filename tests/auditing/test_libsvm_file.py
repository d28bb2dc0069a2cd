import gzip
import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from svmsym import DataError, SvmsymError, audit
from svmsym.auditing import read_libsvm_model

X, Y = [[1.0, 0.0], [3.0, 0.0], [5.0, 0.0]], [7, -2, 4]
CLASSIFIER = """svm_type c_svc
kernel_type polynomial
degree 1
gamma 1
coef0 0
nr_class 3
total_sv 3
rho -2 -1.5 -4
label 7 -2 4
nr_sv 1 1 1
SV
0.5 0.125 1:1
-0.5 0.5 1:3
-0.125 -0.5 1:5
"""
REGRESSION = """svm_type epsilon_svr
kernel_type precomputed
nr_class 2
total_sv 2
rho -4
SV
1 0:1
-1 0:2
"""
K = [[1, 0, 0], [0, 1, 0], [0, 0, 1]]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("models") / "model"


@pytest.mark.parametrize(
    "content",
    [
        CLASSIFIER.encode(),
        CLASSIFIER.replace("\n", " \r\n\r\n").encode("utf-16"),
        CLASSIFIER.replace(" ", "\t").rstrip().encode(),
        gzip.compress(CLASSIFIER.encode(), mtime=0),
    ],
    ids=["plain", "Windows", "tabs", "gzip"],
)
def test_a_model_reads_however_it_was_saved(path, content):
    path.write_bytes(content)
    model = read_libsvm_model(path)
    assert (model.kernel_type, model.width, model.precomputed) == ("polynomial", 1, False)
    assert [part.objective for part in audit(model, X, Y).parts] == pytest.approx([0.5, 0.125, 0.5])


def test_a_precomputed_model_takes_its_matrix_with_or_without_serial_numbers(path):
    path.write_text(REGRESSION)
    assert read_libsvm_model(path).precomputed
    for matrix in (K, [[n, *row] for n, row in enumerate(K, 1)]):
        assert audit(path, matrix, Y, C=1, epsilon=0.1).objective == pytest.approx(1 + 1.9 + 4.9)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("svm_type c_svc", "solver_type L2R_LR", "LIBLINEAR"),
        ("c_svc", "svdd", "line 1: the svm_type 'svdd' cannot be audited"),
        ("gamma 1\n", "", "no gamma line"),
        ("gamma 1\n", "gamma 1\ngamma 2\n", "line 5: gamma is given twice"),
        ("gamma 1", "gamma -1", "gamma must be a positive"),
        ("rho -2", "rho nan", "line 8: 'nan' is not a number"),
        ("rho -2", "rho", "rho has 2 values, and needs 3"),
        ("label 7", "label 4", "a label is given twice"),
        ("nr_sv 1", "nr_sv 2", "adds up to 4"),
        ("-0.125 -0.5 1:5\n", "", "cut short"),
        ("1:3", "2:0 1:3", "line 13: indices must ascend"),
        ("1:3", "1:3,5", "line 13: '3,5' is not a number"),
        ("1:3", "3", "index:value"),
        ("1:3", "2000000000:3", "uses feature 2000000000"),
    ],
)
def test_damage_is_named(path, old, new, words):
    path.write_text(CLASSIFIER.replace(old, new))
    with pytest.raises(DataError, match=words):
        audit(path, X, Y)


def test_a_pickle_is_not_opened(path):
    path.write_bytes(pickle.dumps({"a": 1}))
    with pytest.raises(DataError, match="Pickles are never opened"):
        audit(path, X, Y)


WORDS = st.sampled_from(
    [
        *("", "0", "-1", "1", "2", "3", "0.5", "1e150", "-1e150", "1e-320", "1e999", "nan", "inf"),
        *("9999999999", ":", "0:0", "0:9", "1:1e150", "1:0", "SV", "\n", "\0", "é", "٣", "100"),
        *("nu_svc", "one_class", "nu_svr", "epsilon_svr", "c_svc", "rbf", "sigmoid", "linear"),
    ]
)


@settings(max_examples=400)
@given(st.sampled_from([(CLASSIFIER, X), (REGRESSION, K)]), st.data())
def test_damaged_models_raise_only_svmsym_errors(path, sample, data):
    lines = [line.split() for line in sample[0].splitlines()]
    for _ in range(data.draw(st.integers(1, 2))):
        line = data.draw(st.sampled_from(lines))
        line[-1 - data.draw(st.integers(0, len(line) - 1))] = data.draw(WORDS)
    text = "\n".join(map(" ".join, lines))
    path.write_text(text[: data.draw(st.none() | st.integers(0, len(text)))], encoding="utf-8")
    try:
        report = audit(path, sample[1], Y)
    except SvmsymError as error:
        assert str(error)
    else:
        assert report.ok == report.to_json()["ok"] == ("FAILED" not in str(report))
