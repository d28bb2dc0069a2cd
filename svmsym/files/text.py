"""From a path or standard input to bytes, and from bytes to text."""

from __future__ import annotations

import bz2
import gzip
import io
import lzma
import os
import re
import sys
import unicodedata
import zlib
from collections.abc import Callable
from typing import Any

from svmsym.errors import DataError
from svmsym.ground.decoding import as_text

MAX_UNPACKED_BYTES = 2**30

_COMPRESSIONS: list[tuple[str, bytes, Callable[..., Any]]] = [
    ("gzip", rb"\x1f\x8b", gzip.open),
    ("bzip2", rb"BZh[1-9](?:1AY&SY|\x17rE8P\x90)", bz2.open),
    ("xz", rb"\xfd7zXZ\x00", lzma.open),
]
_NOT_TEXT = [
    (b"PK\x03\x04", "a zip archive or a workbook: unpack it, or save it as CSV"),
    (b"\xd0\xcf\x11\xe0", "an Excel workbook: save it as CSV"),
    (b"\x93NUMPY", "a single .npy array: save it with numpy.savez(path, X=X, y=y)"),
    (b"PAR1\x15", "a Parquet file: save it as CSV"),
    (b"%PDF-", "a PDF document"),
]
# Outside this list, the only control characters are white space.
_CONTROLS = [chr(code) for code in (*range(9), *range(14, 32))]


def read_text(path: str | os.PathLike[str], *, encoding: str | None = None) -> str:
    """The text of a file, or of standard input for "-", unpacked and decoded.

    Every line ends in "\\n" whatever it ended in, and a byte-order mark is removed.
    """
    name = source_name(path)
    return decode(read_bytes(path, []), name, encoding, [])


def source_name(path: str | os.PathLike[str]) -> str:
    """What messages call the file."""
    if not isinstance(path, str | os.PathLike) or not os.fspath(path):
        raise DataError(f"give the name of a file, or - for standard input, not {path!r:.60}")
    return "standard input" if os.fspath(path) == "-" else os.fsdecode(path)


def read_bytes(path: str | os.PathLike[str], notes: list[str]) -> bytes:
    name = source_name(path)
    try:
        if os.fspath(path) != "-":
            with open(path, "rb") as stream:
                content = stream.read()
        elif sys.stdin is None:
            raise ValueError("it is closed")
        else:
            piped = getattr(sys.stdin, "buffer", sys.stdin).read()
            content = piped.encode() if isinstance(piped, str) else piped
    except (OSError, ValueError) as error:
        reason = (getattr(error, "strerror", None) or str(error)).lower()
        raise DataError(f"cannot read {name}: {reason}") from error
    for compression, magic, opener in _COMPRESSIONS:
        if re.match(magic, content):
            notes.append(compression)
            return _unpack(opener(io.BytesIO(content)), name, compression)
    return content


def _unpack(stream: io.BufferedIOBase, name: str, compression: str) -> bytes:
    unpacked = io.BytesIO()
    try:
        with stream:
            while block := stream.read(2**22):
                if unpacked.tell() + len(block) > MAX_UNPACKED_BYTES:
                    raise too_large(name)
                unpacked.write(block)
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise DataError(f"{name} is a damaged or cut-short {compression} file: {error}") from error
    return unpacked.getvalue()


def too_large(name: str) -> DataError:
    return DataError(
        f"{name} unpacks to more than the limit of {MAX_UNPACKED_BYTES // 2**20} MiB; "
        "a file that is not compressed has no such limit"
    )


def decode(content: bytes, name: str, encoding: str | None, notes: list[str]) -> str:
    for magic, description in _NOT_TEXT:
        if content.startswith(magic):
            raise DataError(f"{name} is {description}")
    try:
        text, chosen = as_text(content, encoding)
    except UnicodeError as error:
        line = content.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise DataError(
            f"{name}, line {line}: this is not {encoding or 'UTF-8 or Windows-1252'} text; "
            "if it is text at all, name its encoding with --encoding"
        ) from error
    except (LookupError, ValueError) as error:
        raise DataError(f"--encoding {encoding!r} is not a text encoding that fits") from error
    if chosen != "UTF-8":
        notes.append(chosen)
    text = text.replace("\ufeff", "").removesuffix("\x1a")  # DOS ends a file with Ctrl-Z
    text = unicodedata.normalize("NFC", text)  # é is one letter, however it was typed
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    if found := [at for at in map(text.find, _CONTROLS) if at >= 0]:
        line = text.count("\n", 0, min(found)) + 1
        raise DataError(
            f"{name}, line {line}: the control character {text[min(found)]!r} does not belong in "
            "text; the file is binary or damaged, or needs --encoding"
        )
    return text
