import pytest

from svmsym.errors import DataError
from svmsym.files.stored import read_stored, write_stored

BODY = {"numbers": [0.1, 1e-320, 2**80], "name": "café", "inner": {"a": None}}
HEAD = '{"format": "svmsym-model", "version": 1'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_round_trip_through_a_windows_editor(tmp_path, encoding):
    path = tmp_path / "model.json"
    write_stored(path, "model", 1, BODY)
    path.write_bytes(path.read_text().replace("\n", "\r\n").encode(encoding))
    assert read_stored(path, "model", 2) == {"format": "svmsym-model", "version": 1, **BODY}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "it is empty"),
        ("1 1:2", "not hold a JSON object"),
        ("{}", "lacks"),
        (HEAD + ', "a": [1, ', "cut short"),
        (HEAD + ', "a": NaN}', "NaN is not a finite"),
        (HEAD + ', "a": 1e999}', "1e999 is not a finite"),
        (HEAD + ', "version": 1}', "'version' appears twice"),
        (HEAD + ', "a": ' + "[" * 70 + "]" * 70 + "}", "nests deeper"),
        (HEAD + ', "a": ' + "[" * 100_000, "nests deeper"),
        (HEAD + "0}", "version 10.*upgrade"),
        (HEAD.replace("1", "true") + "}", "whole number"),
        (HEAD.replace("model", "certificate") + "}", "is an svmsym certificate, not a model"),
    ],
    ids=lambda value: value[-20:],
)
def test_refusals_name_their_cause(tmp_path, text, cause):
    (tmp_path / "m").write_text(text)
    with pytest.raises(DataError, match=cause):
        read_stored(tmp_path / "m", "model", 1)


def test_a_missing_file(tmp_path):
    with pytest.raises(DataError, match="no such file"):
        read_stored(tmp_path / "m", "model", 1)


def test_what_cannot_be_stored_leaves_the_old_file(tmp_path):
    write_stored(tmp_path / "m", "model", 1, BODY)
    with pytest.raises(DataError, match="'gap' cannot be stored"):
        write_stored(tmp_path / "m", "model", 1, {"gap": float("nan")})
    assert read_stored(tmp_path / "m", "model", 1)["name"] == "café"
