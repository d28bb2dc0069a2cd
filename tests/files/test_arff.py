import numpy as np
import pytest

WEATHER = """\
% Made up.
@RELATION\tweather

@ATTRIBUTE sky\t{sunny, 'light rain', NA}
@attribute 'air temperature' INTEGER
@attribute wind real
@attribute play{yes,no}

@data
sunny,20.5,1e-3,yes
% a remark
'light rain', 12, 0.1, no
sunny,17,3,no
"""


def test_nominal_attributes_are_encoded_with_every_declared_value(read):
    data = read(WEATHER)
    names = ["sky=NA", "sky=light rain", "sky=sunny", "air temperature", "wind"]
    assert data.feature_names == names
    assert data.X.tolist() == [[0, 0, 1, 20.5, 0.001], [0, 1, 0, 12, 0.1], [0, 0, 1, 17, 3]]
    assert (data.y.tolist(), data.label_name) == (["yes", "no", "no"], "play")
    assert data.lines.tolist() == [10, 12, 13] and "ARFF" in data.summary()


def test_a_test_file_may_be_arff_or_delimited(read):
    layout = read(WEATHER).layout
    new = read(WEATHER.partition("@data")[0] + "@data\nNA,1,2,?\n", layout=layout)
    assert new.X.tolist() == [[1, 0, 0, 1, 2]] and new.y is None
    new = read("wind,sky,air temperature\n2,sunny,1\n", layout=layout)
    assert new.X.tolist() == [[0, 0, 1, 1, 2]]


def test_sparse_rows_strings_dates_and_numbered_classes(read):
    header = (
        "@relation r\n@attribute a numeric\n@attribute b numeric\n@attribute c {0,1}\n"
        '@attribute note string\n@attribute day date "yyyy-MM-dd"\n@data\n'
    )
    data = read(header + "{0 2.5, 2 1, 3 'a, b', 4 2020-01-01}\n{1 -1}\n", drop="note,day")
    assert data.X.tolist() == [[2.5, 0], [0, -1]]
    assert data.y.tolist() == [1, 0] and data.y.dtype == np.int64


def test_a_question_mark_is_a_missing_value(read, refusal):
    text = WEATHER + "?,?,5,yes\n"
    assert "line 14, column 2 ('air temperature')" in refusal(text)
    assert read(text, missing="median").X[-1].tolist() == [0, 0, 1, 17, 5]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("sunny,17", "foggy,17", "line 13: 'foggy,17,3,no': a value is not among"),
        ("sunny,17,3", "sunny,17", "line 13: 'sunny,17,no': a row needs 4 values"),
        ("sunny,17", "sunny,x%s", "line 13, column 2"),
        ("wind real", "wind relational", "line 6: '@attribute wind relational': an ARFF header"),
        ("wind real", "sky real", "line 6: '@attribute sky real': an earlier @attribute"),
        ("{yes,no}", "{}", "line 7"),
        ("@data", "", "an ARFF header"),
    ],
)
def test_a_fault_is_placed(refusal, old, new, message):
    assert message in refusal(WEATHER.replace(old, new))
