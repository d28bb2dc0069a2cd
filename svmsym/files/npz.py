"""NumPy's .npz archives: X, y and further arrays. Nothing is ever unpickled."""

from __future__ import annotations

import io
import zipfile

import numpy as np

from svmsym.files import text
from svmsym.files.layout import MAX_INDEX, Layout
from svmsym.files.matrix import Matrix
from svmsym.files.options import Reading, few, quote

ZIP_MAGIC = (b"PK\x03\x04", b"PK\x05\x06")


def read_npz(
    reading: Reading, content: bytes, layout: Layout | None
) -> tuple[Matrix, tuple[int, ...]]:
    """Where each sample is a matrix, it is laid out as one row, and its shape is given too."""
    arrays = _arrays(reading, content)
    held = few([quote(name) for name in arrays])
    if ("X" in arrays) == ("x" in arrays):
        raise reading.error(
            f"there must be one array named X, and the file holds {held}; "
            "save it with numpy.savez(path, X=X, y=y)"
        )
    X = arrays.pop("X" if "X" in arrays else "x")
    if X.dtype.kind == "U" or X.ndim not in (1, 2, 3) or not X.size or X[0].size > MAX_INDEX:
        raise reading.error(
            f"X must be a matrix of numbers, with a row for each sample and at most {MAX_INDEX:,} "
            f"columns, but has the type {X.dtype} and the shape {X.shape}"
        )
    label = reading.options.label
    if label is None:
        trained = layout.label_name if layout and layout.data_format == "npz" else None
        label = next((name for name in (trained, "y", "Y") if name in arrays), "none")
    y = None
    if label != "none":
        if label not in arrays:
            raise reading.error(f"--label {quote(label)} names no array of labels among {held}")
        y = arrays.pop(label)
        if y.shape not in ((len(X),), (len(X), 1)):
            raise reading.error(
                f"{label} has the shape {y.shape}, but needs one label for each of the "
                f"{len(X)} rows of X"
            )
    if y is not None and layout is not None and "y" in layout.words:
        y = y.astype(str)
    arrays.pop("y", None)
    reading.notes.append("NumPy archive")
    return Matrix(
        "npz",
        X.reshape(len(X), -1).astype(np.float64, order="C", copy=False),
        None if y is None else y.ravel(),
        arrays,
        np.arange(1, len(X) + 1),
        label_name=None if y is None else label,
    ), X.shape[1:] if X.ndim == 3 else ()


def _arrays(reading: Reading, content: bytes) -> dict[str, np.ndarray]:
    try:
        archive = zipfile.ZipFile(io.BytesIO(content))
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise reading.error(f"this is not a whole .npz file ({error})") from error
    members = archive.infolist()
    if not members or not all(member.filename.endswith(".npy") for member in members):
        raise reading.error(
            "this is a workbook or a zip archive, not an .npz file of arrays; "
            "save it as CSV, or unpack it"
        )
    if sum(member.file_size for member in members) > max(text.MAX_UNPACKED_BYTES, len(content)):
        raise text.too_large(reading.name)
    arrays = {}
    for member in members:
        name = member.filename.removesuffix(".npy")
        try:
            with archive.open(member) as stream:
                array = np.lib.format.read_array(stream, allow_pickle=False)
                if stream.read(1):  # reaching the end also checks the checksum
                    raise ValueError("it is longer than its shape says")
        except Exception as error:  # zipfile, its codecs and NumPy's header parser each have theirs
            if "allow_pickle" in str(error):
                raise reading.error(
                    f"the array {quote(name)} holds Python objects, which are never loaded; save "
                    "numbers or str (for a sparse matrix, use LIBSVM format)"
                ) from error
            raise reading.error(f"the array {quote(name)} is damaged ({error!s:.100})") from error
        arrays[name] = _converted(reading, name, array)
    return arrays


def _converted(reading: Reading, name: str, array: np.ndarray) -> np.ndarray:
    kind = array.dtype.kind
    if kind not in "biufSU" or not array.itemsize:
        raise reading.error(f"the array {quote(name)} holds {array.dtype}, not numbers or words")
    if kind == "S":
        try:
            return np.asarray(np.strings.decode(array, "utf-8"), dtype=str)
        except UnicodeDecodeError as error:
            raise reading.error(f"the array {quote(name)} is not UTF-8 text") from error
    return array.astype(np.float64, copy=False) if kind == "f" else array
