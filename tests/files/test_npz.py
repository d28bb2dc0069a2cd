import io

import numpy as np
import pytest

X = np.array([[1, 2], [3, 4], [5, 6]])


def archive(**arrays):
    stream = io.BytesIO()
    np.savez_compressed(stream, **arrays)
    return stream.getvalue()


def test_further_arrays_come_along(read):
    data = read(archive(X=X.astype("f4"), y=[[b"a"], [b"b"], [b"a"]], s=[1, 0.5, 2], eps=0.1))
    assert data.X.dtype == np.float64 and data.X.tolist() == X.tolist()
    assert data.y.tolist() == ["a", "b", "a"]
    assert (data.extra["s"].tolist(), data.extra["eps"]) == ([1, 0.5, 2], 0.1)


def test_label_bind_and_drop_are_kept_for_the_test_file(read):
    content = archive(X=X, target=[0, 1, 0], weight=[1, 2, 3])
    training = read(content, label="target", bind="s=weight", drop=1)
    for data in (training, read(content, layout=training.layout)):
        assert (data.X.tolist(), data.y.tolist()) == ([[2], [4], [6]], [0, 1, 0])
        assert list(data.extra) == ["s"]


def test_dropping_a_row_drops_it_from_every_array(read, refusal):
    content = archive(X=np.where(X == 4, np.nan, X), y=[7, 8, 9], s=[1, 2, 3])
    assert "row 2, column 2 of X" in refusal(content)
    data = read(content, missing="drop")
    assert (data.y.tolist(), data.extra["s"].tolist()) == ([7, 9], [1, 3])


@pytest.mark.parametrize(
    ("arrays", "expected"),
    [
        ({"X": X, "y": np.array([{}, {}, {}])}, "Python objects, which are never loaded"),
        ({"arr_0": X}, "one array named X, and the file holds 'arr_0'"),
        ({"X": X, "y": [1, 2]}, "one label for each of the 3 rows"),
        ({"X": X * 1j}, "complex128"),
        ({"X": np.zeros((0, 2))}, "shape (0, 2)"),
    ],
)
def test_refusals(refusal, arrays, expected):
    assert expected in refusal(archive(**arrays))


def test_unpacking_stops_at_the_limit(refusal, monkeypatch):
    monkeypatch.setattr("svmsym.files.text.MAX_UNPACKED_BYTES", 2**20)
    assert "limit of 1 MiB" in refusal(archive(X=np.zeros((1000, 1000))))
