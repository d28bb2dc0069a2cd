"""Versioned JSON files: {"format": "svmsym-<kind>", "version": N, ...}."""

from __future__ import annotations

import json
import math
import os
import re
from typing import Any

from svmsym.errors import DataError
from svmsym.files.atomic import write_atomically

MAX_DEPTH = 64


def write_stored(
    path: str | os.PathLike[str], kind: str, version: int, body: dict[str, Any]
) -> None:
    """Write `body` atomically under its kind and version, one top-level field a line."""
    fields = {"format": f"svmsym-{kind}", "version": version}
    if any(body.get(key, value) != value for key, value in fields.items()):
        raise DataError(f"cannot write {path}: the fields 'format' and 'version' are reserved")
    lines = []
    for key, value in (fields | body).items():
        try:
            lines.append(f" {json.dumps(key)}: {json.dumps(value, allow_nan=False)}")
        except (TypeError, ValueError) as error:
            raise DataError(f"cannot write {path}: {key!r} cannot be stored ({error})") from error
    write_atomically(path, "{\n" + ",\n".join(lines) + "\n}\n")


def read_stored(path: str | os.PathLike[str], kind: str, newest: int) -> dict[str, Any]:
    """The whole stored object, "format" and "version" included, with 1 <= version <= `newest`."""
    document = _parse(path, kind)
    found = document.get("format") if isinstance(document, dict) else None
    if not isinstance(found, str) or not re.fullmatch(r"svmsym-[\w-]{1,40}", found):
        raise DataError(f'{path} is not an svmsym {kind}: it lacks "format": "svmsym-{kind}"')
    if found != f"svmsym-{kind}":
        raise DataError(f"{path} is an svmsym {found.removeprefix('svmsym-')}, not a {kind}")
    version = document.get("version")
    if type(version) is not int or version < 1:
        raise DataError(f'{path} is damaged: "version" must be a whole number from 1')
    if version > newest:
        raise DataError(
            f"{path} is a {kind} of version {version}, and this svmsym reads up to version "
            f"{newest}: upgrade svmsym"
        )
    return document


def _parse(path: str | os.PathLike[str], kind: str) -> Any:
    try:
        with open(os.fspath(path), "rb") as stream:
            content = stream.read()
    except (OSError, TypeError, ValueError) as error:
        reason = (getattr(error, "strerror", None) or str(error)).lower()
        raise DataError(f"cannot read {path}: {reason}") from error
    try:
        text = content.decode(json.detect_encoding(content)).strip()
    except UnicodeDecodeError as error:
        raise DataError(f"{path} is not an svmsym {kind}: it is not JSON text") from error
    if not text.startswith("{"):
        reason = "it does not hold a JSON object" if text else "it is empty"
        raise DataError(f"{path} is not an svmsym {kind}: {reason}")
    try:
        document = json.loads(
            text, object_pairs_hook=_unique, parse_constant=_finite, parse_float=_finite
        )
        _check_depth(document)
    except json.JSONDecodeError as error:
        state = "damaged" if text.endswith("}") and error.pos < len(text) else "cut short"
        raise DataError(
            f"{path} is {state}: it is not valid JSON at line {error.lineno}, column {error.colno}"
        ) from error
    except RecursionError as error:
        raise DataError(f"{path} is damaged: it nests deeper than {MAX_DEPTH} levels") from error
    except ValueError as error:
        raise DataError(f"{path} is damaged: {error}") from error
    return document


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for key, value in pairs:
        if key in fields:
            raise ValueError(f"the field {key[:40]!r} appears twice")
        fields[key] = value
    return fields


def _finite(token: str) -> float:
    value = float(token)
    if not math.isfinite(value):
        raise ValueError(f"{token[:40]} is not a finite number")
    return value


def _check_depth(document: Any) -> None:
    level = [document]
    for _ in range(MAX_DEPTH):
        level = [
            item
            for parent in level
            for item in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(item, (dict, list))
        ]
    if level:
        raise RecursionError
