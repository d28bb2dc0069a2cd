import numpy as np
import pytest
from scipy.sparse import csr_array, issparse

from svmsym.errors import DataError
from svmsym.files import read_data

LIBSVM = {
    "a9a": (32561, 123),
    "a9a.t": (16281, 123),
    "breast-cancer": (683, 10),
    "heart": (270, 13),
    "heart_scale": (270, 13),
    "housing_scale": (506, 13),
    "svmguide1": (3089, 4),
    "svmguide1.t": (4000, 4),
    "svmguide3": (1243, 22),
    "svmguide3.t": (41, 22),
    "w8a": (49749, 300),
}


@pytest.mark.parametrize("name", LIBSVM)
def test_libsvm_files_read_as_in_scikit_learn(shared_data, name):
    from sklearn.datasets import load_svmlight_file

    data = read_data(shared_data / name)
    X, y = load_svmlight_file(str(shared_data / name))
    assert data.X.shape == LIBSVM[name]
    assert issparse(data.X) == (name in ("a9a", "a9a.t", "w8a"))
    assert (csr_array(data.X) != csr_array(X)).nnz == 0
    assert np.array_equal(data.y, y)


@pytest.mark.parametrize(
    ("name", "shape", "delimiter", "skipped"),
    [
        ("banknote_authentication.csv", (1372, 4), ",", 0),
        ("housing.data", (506, 13), None, 0),
        ("mixture.csv", (200, 2), ",", 1),
        ("sonar.all-data", (208, 60), ",", 0),
        ("winequality-red.csv", (1599, 11), ";", 1),
    ],
)
def test_tables_need_no_option(shared_data, name, shape, delimiter, skipped):
    data = read_data(shared_data / name)
    lines = (shared_data / name).read_text().strip().splitlines()
    rows = [line.split(delimiter) for line in lines[skipped:]]
    assert data.X.shape == shape
    assert data.X.tolist() == [[float(cell) for cell in row[:-1]] for row in rows]
    assert data.y.tolist() == [row[-1] if row[-1].isalpha() else float(row[-1]) for row in rows]


@pytest.mark.parametrize(
    ("name", "message", "options", "shape"),
    [
        ("abalone.csv", "line 1, column 1.*--one-hot 1", {"one_hot": 1}, (4177, 10)),
        ("abalone.csv", "--drop 1", {"drop": 1}, (4177, 7)),
        (
            "breast-cancer-wisconsin.data",
            "line 24, column 7.*--missing drop",
            {"missing": "drop"},
            (683, 10),
        ),
        ("svmguide3.csv", "line 1.*--header", {"header": True, "label": 1}, (1243, 21)),
    ],
)
def test_other_tables_say_which_option_they_need(shared_data, name, message, options, shape):
    with pytest.raises(DataError, match=message):
        read_data(shared_data / name)
    assert read_data(shared_data / name, **options).X.shape == shape


def test_one_data_set_in_two_formats(shared_data):
    table = read_data(shared_data / "svmguide3.csv", header=True, label="first")
    libsvm = read_data(shared_data / "svmguide3", layout=table.layout)
    assert np.array_equal(table.X, libsvm.X) and np.array_equal(table.y, libsvm.y)
    assert "--label 1" in read_data(shared_data / "svmguide3.csv", header=True).summary()
    wider = read_data(shared_data / "svmguide3").layout
    with pytest.raises(DataError, match="could be the label"):
        read_data(shared_data / "svmguide3.csv", header=True, layout=wider)
