"""Refusing an output path before the work starts."""

from __future__ import annotations

import os
import shutil
from collections.abc import Collection, Iterable
from pathlib import Path

from svmsym.errors import DataError


def check_outputs(outputs: Iterable[tuple[str, str | None]], inputs: Iterable[str | None]) -> None:
    """Each output, given with its flag, must be writable, and be no input and no other output."""
    taken = {name: "an input of this command" for name in inputs if name and os.path.isfile(name)}
    for flag, path in outputs:
        if path is None:
            continue
        if reason := _obstacle(path):
            raise DataError(f"{flag} cannot write {path or repr(path)}: {reason}")
        if os.path.exists(path) and not os.path.isfile(path):
            continue  # a device or a pipe
        for other, role in taken.items():
            if _same(path, other):
                raise DataError(f"{flag} would overwrite {other}, which is {role}")
        taken[path] = f"the file of {flag}"


def _obstacle(path: str) -> str | None:
    if path in ("", "-") or "\0" in path:
        return "give the name of a file"
    if os.path.isdir(path) or path.endswith(("/", os.sep)):
        return "it names a folder, not a file"
    if os.path.exists(path):
        if not os.access(path, os.W_OK):
            return "it is read-only"
        if not os.path.isfile(path) or path.startswith("/dev/"):
            return None
    folder = os.path.dirname(os.path.realpath(path))
    if not os.path.isdir(folder):
        return f"the folder {os.path.dirname(path) or folder} does not exist"
    return None if os.access(folder, os.W_OK | os.X_OK) else "its folder is read-only"


def _same(one: str, other: str) -> bool:
    if os.path.exists(one) and os.path.exists(other):
        return os.path.samefile(one, other)
    return os.path.realpath(one) == os.path.realpath(other)


def check_suffix(flag: str, path: str, suffixes: Collection[str]) -> str:
    suffix = Path(path).suffix.lower()
    if suffix not in suffixes:
        raise DataError(f"{flag} cannot tell the format of {path}: end it in {', '.join(suffixes)}")
    return suffix


def require_pdflatex(flag: str) -> None:
    if shutil.which("pdflatex") is None:
        raise DataError(
            f"{flag} needs pdflatex for a PDF, and it is not on the PATH. Install TeX Live or "
            "MiKTeX, or write a .tex file and compile that elsewhere"
        )
