"""Damaged files are read soundly or refused with SvmsymError, never with anything else."""

import bz2
import gzip
import io
import json
import zipfile

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import issparse

from svmsym.errors import SvmsymError
from svmsym.files import Layout
from svmsym.files.stored import read_stored


def archive():
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as members:
        for name, array in {"X": np.eye(3), "y": np.array(list("aba"))}.items():
            with members.open(zipfile.ZipInfo(f"{name}.npy"), "w") as member:
                np.save(member, array)
    return stream.getvalue()


TABLE = b'Survey\n\na,b,c,y\n1.5,2,3,"cat"\n4,5e1,6,dog\n7,8,-9,cat\n'
LIBSVM = b"# note\n1 qid:1 1:0.5 3:2\n-1 qid:2 2:1e-3 # x\n1\n"
SOUND = [
    TABLE,
    LIBSVM,
    b"1,5;2;3;0\r\n4;5,25;6;1\r\n",
    b"0.5  2 3 1\n4 5 6 -1\n",
    TABLE.decode().encode("utf-16"),
    gzip.compress(LIBSVM, mtime=0),
    bz2.compress(TABLE),
    archive(),
]
PIECES = [b"", b"nan", b"1e999", b"9" * 30, b"0:", b"qid:", b"\n\n", b"\xef\xbb\xbf", b"\xc2\xb2"]
PIECES += [bytes([code]) for code in b'\n\r\t ,;:."#-?01a{[\x00\x85\xff']
COLUMNS = st.sampled_from([1, 2, "a", "last", "none", "2-3", "qid"])
OPTIONS = st.dictionaries(
    st.sampled_from(["label", "drop", "one_hot", "skip_lines"]), COLUMNS, max_size=1
)
SWITCHES = st.sampled_from(
    [{}] * 8
    + [{"header": True}, {"header": False}, {"missing": "drop"}, {"unseen": "ignore"}]
    + [{"data_format": name} for name in ("libsvm", "table", "npz")]
    + [{"bind": f"s={columns}"} for columns in ("1", "2-3", "qid")]
    + [{"precomputed": True}, {"word_labels": True}, {"decimal": ","}, {"delimiter": " "}]
)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers(-1, 5) | st.sampled_from([10**7, 0.5, "a", "y", ","]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.just("s"), inner),
    max_leaves=4,
)


@st.composite
def damaged(draw, originals):
    content = bytearray(draw(st.sampled_from(originals)))
    for _ in range(draw(st.integers(0, 3))):
        at = draw(st.integers(0, len(content)))
        content[at : at + draw(st.sampled_from([0, 1, 1, 3, 1000]))] = draw(st.sampled_from(PIECES))
    return bytes(content)


def check_sound(data):
    assert np.isfinite(data.X.data if issparse(data.X) else data.X).all()
    assert data.X.dtype == np.float64 and min(data.X.shape) > 0
    assert data.X.shape == (len(data.lines), data.layout.n_features)
    assert data.y is None or data.y.shape == data.lines.shape
    assert data.summary().isprintable()
    assert Layout.from_json(json.loads(json.dumps(data.layout.to_json()))) == data.layout


@settings(max_examples=800)
@given(damaged(SOUND), OPTIONS, SWITCHES, st.none() | st.sampled_from(SOUND))
def test_damaged_data(read, content, options, switches, training):
    layout = training and read(training).layout
    try:
        data = read(content, layout=layout, **options, **switches)
    except SvmsymError:
        return
    check_sound(data)


@settings(max_examples=300)
@given(st.sampled_from(SOUND), st.sampled_from(SOUND), st.data())
def test_damaged_layouts(read, training, test, draws):
    record = read(training).layout.to_json()
    record[draws.draw(st.sampled_from(sorted(record)))] = draws.draw(JSON)
    try:
        data = read(test, layout=Layout.from_json(record))
    except SvmsymError:
        return
    check_sound(data)


@settings(max_examples=300)
@given(damaged([b'{"format": "svmsym-model", "version": 1, "a": [1.5, {"b": "c"}]}']))
def test_damaged_stored_files(tmp_path, content):
    (tmp_path / "model").write_bytes(content)
    try:
        stored = read_stored(tmp_path / "model", "model", 1)
    except SvmsymError:
        return
    assert json.dumps(stored, allow_nan=False).startswith("{")
    assert (stored["format"], stored["version"]) == ("svmsym-model", 1)
