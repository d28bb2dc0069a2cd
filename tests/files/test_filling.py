import json
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

from svmsym import DataError
from svmsym.files import Layout, read_data

TRAIN = "a,colour,b,y\n1,red,?,0\n1,blue,2,1\n?,blue,4,0\n5,,4,1\n9,blue,1,1\n7,red,1,\n"


@pytest.mark.parametrize(("how", "a", "b"), [("median", 3, 3), ("mode", 1, 4)])
def test_training_values_fill_training_and_test_files(read, how, a, b):
    data = read(TRAIN, missing=how, one_hot="colour")
    assert data.X[:4].tolist() == [[1, 0, 1, b], [1, 1, 0, 2], [a, 1, 0, 4], [5, 1, 0, 4]]
    assert "filled 3 missing values in 3 rows" in data.summary()
    assert (
        "dropped 1 row with missing values (line 7)" in data.summary()
    )  # a label is never made up
    layout = Layout.from_json(json.loads(json.dumps(data.layout.to_json())))
    new = read("a,colour,b\n?,?,100\n50,red,NA\n", layout=layout)
    assert new.X.tolist() == [[a, 1, 0, 100], [50, 0, 1, b]]


def test_a_test_file_loses_no_row_unless_asked(read, refusal):
    layout = read(TRAIN, missing="median", one_hot="colour").layout
    assert "line 7, column 4 ('y')" in refusal(TRAIN, layout=layout)
    assert "line 2" in refusal(TRAIN, layout=layout, missing="refuse")
    assert len(read(TRAIN, layout=layout, missing="drop").X) == 2


def test_a_test_file_never_fills_from_itself(read, refusal):
    layout = read("1,2,0\n3,4,1\n").layout
    assert "training stored no values" in refusal("1,?,0\n3,4,1\n", layout=layout, missing="mode")


def test_a_column_with_no_value_is_named(refusal):
    assert "'b' has no value to fill from" in refusal("a,b,y\n1,?,0\n2,?,1\n", missing="median")


def test_sparse_files_stay_sparse_and_zeros_count(read):
    rows = [f"{n % 2} 1:{n + 0.5} 2:1 {n + 3}:1" for n in range(200)] + ["1 1:nan 2:nan 3:nan"]
    data = read("\n".join(rows), missing="median")
    assert sparse.issparse(data.X) and data.X[[-1], :3].toarray().tolist() == [[100, 1, 0]]


def test_archives_are_filled(tmp_path):
    np.savez(tmp_path / "d.npz", X=[[1, np.nan], [np.nan, 4], [2, 4]], y=[0, 1, 0])
    assert read_data(tmp_path / "d.npz", missing="median").X.tolist() == [[1, 4], [1.5, 4], [2, 4]]


def test_version_2_of_the_layout_opens(read):
    record = json.loads((Path(__file__).parent / "layout-2.json").read_text())
    assert read("?,?,?\n", layout=Layout.from_json(record)).X.tolist() == [[3, 1, 0, 3]]
    for fill in ([1.0], [1, 2, 3, "4"], [1, 2, 3, 10**400]):
        with pytest.raises(DataError, match="'fill'"):
            Layout.from_json(record | {"fill": fill})
