import json
from pathlib import Path

import pytest

from svmsym.errors import DataError
from svmsym.files import Layout

TRAINING = "id,colour,a,b,y,w\n11,red,1.5,2,yes,1\n12,blue,3,4,no,2\n"
OPTIONS = {"drop": "id", "one_hot": "colour", "bind": "s=w"}
SAMPLE = Path(__file__).with_name("layout-1.json")


@pytest.fixture
def layout():
    return Layout.from_json(json.loads(SAMPLE.read_text()))


def test_the_stored_sample_is_what_training_gives(read, layout):
    fresh = read(TRAINING, **OPTIONS).layout
    assert fresh == layout == Layout.from_json(json.loads(json.dumps(fresh.to_json())))


@pytest.mark.parametrize(
    ("text", "options", "y", "s"),
    [
        ("id,colour,a,b,y,w\n13,red,5,6,no,3", {}, ["no"], [3]),
        ("id,colour,a,b,y,w\n13,red,5,6,no,3", OPTIONS, ["no"], [3]),
        ("w;Y;b;note;A;colour\n3;no;6;x;5;red", {}, ["no"], [3]),
        ("b,a,colour\n6,5,red", {}, None, None),
        ("b,a,colour,y\n6,5,red,?", {}, None, None),
        ("b,a,colour,truth\n6,5,red,no", {"label": "truth"}, ["no"], None),
        ("13,red,5,6,no,3", {}, ["no"], [3]),
        ("13,red,5,6,no,3", {"drop": 1, "bind": "s=6"}, ["no"], [3]),
        ("13,red,5,6,3", {}, None, [3]),
        ("red,5,6", {}, None, None),
        ("no,red,5,6", {"label": "first"}, ["no"], None),
        ("no 2:1 3:5 4:6", {}, ["no"], None),
    ],
)
def test_a_test_file_gets_the_training_columns(read, layout, text, options, y, s):
    data = read(text, layout=layout, **options)
    assert data.X.tolist() == [[0, 1, 5, 6]]
    assert data.feature_names == ["colour=blue", "colour=red", "a", "b"]
    assert (data.y if y is None else data.y.tolist()) == y
    assert (data.extra["s"].tolist() if "s" in data.extra else None) == s


def test_what_training_never_saw(read, refusal, layout):
    assert "line 1, column 1: 'green' is not among" in refusal("green,5,6", layout=layout)
    assert read("green,5,6", layout=layout, unseen="ignore").X.tolist() == [[0, 0, 5, 6]]
    narrow = read("1 1:1 2:1\n").layout
    assert "line 1, feature 3" in refusal("1 1:4 3:1", layout=narrow)
    assert "--index-base 0" in refusal("1 0:4", layout=narrow)
    assert read("1 1:4 3:0", layout=narrow).X.tolist() == [[4, 0]]
    data = read("1 1:4 3:1", layout=narrow, unseen="ignore")
    assert data.X.tolist() == [[4, 0]] and "ignored features" in data.summary()


def test_columns_that_cannot_be_matched(read, refusal, layout):
    assert "the header lacks 'b'" in refusal("colour,a,c\nred,5,6", layout=layout)
    assert "more than one column" in refusal("colour,a,a,b\nred,5,5,6", layout=layout)
    assert "2 columns to read" in refusal("red,5", layout=layout)
    plain = read("0,1.5,2\n1,3,4\n", label=1).layout
    assert "--missing drop" in refusal("1,5,", layout=plain)
    assert "training had numbers as labels" in refusal("a,5,6\nb,7,8", layout=plain)


def test_no_label_against_no_id(read, refusal):
    layout = read("11,1.5,2,0\n12,3,4,1\n", drop=1).layout
    assert read("13,5,6", layout=layout).X.tolist() == [[5, 6]]
    assert "--label 3 or --label none" in refusal("5,6,1", layout=layout)
    assert read("5,6,1", layout=layout, label=3).X.tolist() == [[5, 6]]
    assert read("5,6,1", layout=layout, label="none").X.tolist() == [[6, 1]]
    assert "--drop 1 if they do" in refusal("1 1:5 2:6", layout=layout)
    assert read("1 1:5 2:6", layout=layout, drop="none").X.tolist() == [[5, 6]]
    assert read("1 1:13 2:5 3:6", layout=layout).X.tolist() == [[5, 6]]


def test_a_table_after_libsvm_training(read, refusal):
    layout = read("1 1:2 2:3\n-1 2:4\n").layout
    for text in ("5,6,1\n7,8,-1", "a,b\n5,6\n7,8"):
        assert read(text, layout=layout).X.tolist() == [[5, 6], [7, 8]]
    assert "--label 1" in refusal("1,5,6\n-1,7,8", layout=layout)


def test_the_decimal_mark_comes_from_training(read, refusal):
    assert "--delimiter" in refusal("3,1", layout=read("0,5;1\n2;0").layout)
    assert read("1,234;a", layout=read("0,5;a\n2;b").layout).X.tolist() == [[1.234]]
    assert read("1.234;a", layout=read("0.5;a\n2;b").layout).X.tolist() == [[1.234]]


@pytest.mark.parametrize("field", json.loads(SAMPLE.read_text()))
def test_each_damaged_field_is_refused(layout, field):
    record = layout.to_json()
    with pytest.raises(DataError, match=field):
        Layout.from_json(record | {field: [[-1.5]]})
    del record[field]
    with pytest.raises(DataError, match=field):
        Layout.from_json(record)


def test_a_newer_layout_is_refused(layout):
    with pytest.raises(DataError, match="upgrade"):
        Layout.from_json(layout.to_json() | {"version": 3})
