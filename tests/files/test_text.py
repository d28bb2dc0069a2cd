import bz2
import gzip
import io
import lzma

import pytest

from svmsym.errors import DataError
from svmsym.files import read_data, read_text

TEXT = "größe,y\n1.5,café\n2,thé\n"


@pytest.mark.parametrize("pack", [bytes, gzip.compress, bz2.compress, lzma.compress])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_every_wrapping_gives_the_same_text(tmp_path, pack, end, encoding):
    (tmp_path / "f").write_bytes(pack(TEXT.replace("\n", end).encode(encoding)))
    assert read_text(tmp_path / "f") == TEXT


def test_a_guessed_encoding_is_reported_and_can_be_overruled(read):
    content = "1,да\n2,нет\n".encode("cp1251")
    assert "Windows-1252" in read(content).summary()
    assert read(content, encoding="cp1251").y.tolist() == ["да", "нет"]


def test_composed_and_decomposed_accents_are_one_class(read):
    assert set(read("1,caf\u00e9\n2,cafe\u0301\n").y) == {"café"}


def test_standard_input(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(b"1 1:2\n"))))
    data = read_data("-")
    assert data.X.tolist() == [[2]]
    assert data.summary().startswith("standard input: 1 row, 1 feature")


def test_unpacking_stops_at_the_limit(refusal, monkeypatch):
    monkeypatch.setattr("svmsym.files.text.MAX_UNPACKED_BYTES", 2**20)
    assert "limit of 1 MiB" in refusal(gzip.compress(b"1 1:2\n" * 200_000))


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        (b" \n", {}, "empty"),
        (gzip.compress(TEXT.encode())[:-9], {}, "cut-short gzip"),
        (b"1,2\n3,\x81\n", {}, "line 2: this is not UTF-8 or Windows-1252"),
        (b"1,2\n3,4\n5,\x006\n", {}, "line 3: the control character"),
        (b"1,2\n", {"encoding": "hex"}, "--encoding 'hex'"),
        (b"\xd0\xcf\x11\xe0", {}, "Excel"),
        (b"svm_type c_svc\n", {}, "LIBSVM model"),
        (b'{"format": "svmsym-model"}', {}, "saved model"),
    ],
    ids=range(8),
)
def test_what_is_not_data_is_named(refusal, content, options, cause):
    assert cause in refusal(content, **options)


def test_bad_paths(tmp_path):
    for path in (tmp_path, tmp_path / "absent", "", None, 3):
        with pytest.raises(DataError, match=r"cannot read|give the name"):
            read_data(path)
