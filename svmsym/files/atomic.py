"""Write a file whole or not at all."""

from __future__ import annotations

import contextlib
import errno
import os
import re
import secrets
import stat
import sys

from svmsym.errors import DataError

_DESCRIPTOR = re.compile(r"/(?:dev|proc/self)/fd/([0-9]{1,9})")


def write_atomically(path: str | os.PathLike[str], content: str | bytes) -> None:
    """Put `content` at `path`, text as UTF-8. After any failure the old file is still whole.

    A replaced file keeps its permissions, and a symbolic link keeps pointing at it. A pipe or a
    device, such as /dev/stdout, cannot be replaced and is written to directly.
    """
    if not isinstance(path, str | os.PathLike) or not os.fspath(path):
        raise DataError(f"cannot write to {path!r}: give the name of a file")
    name = os.fsdecode(path)
    try:
        _write(name, content.encode("utf-8") if isinstance(content, str) else content)
    except (OSError, ValueError) as error:
        raise DataError(f"cannot write {name}: {_cause(name, error)}") from error


def _write(name: str, content: bytes) -> None:
    descriptor = _descriptor_named_by(name)
    if descriptor is not None:
        # Opening it again would truncate a file that the shell is appending to.
        sys.stdout.flush()
        with open(descriptor, "wb", closefd=False) as stream:
            stream.write(content)
        return
    if name.endswith(("/", os.sep)):
        raise IsADirectoryError(errno.EISDIR, "")
    try:
        mode = os.stat(name).st_mode
    except FileNotFoundError:
        mode = None
    if mode is not None and not stat.S_ISREG(mode):
        with open(name, "wb") as stream:
            stream.write(content)
        return
    if mode is not None and not os.access(name, os.W_OK):
        raise PermissionError(errno.EACCES, "it is read-only")
    _replace(os.path.realpath(name), content, mode)


def _descriptor_named_by(name: str) -> int | None:
    if match := _DESCRIPTOR.fullmatch(name):
        return int(match[1])
    return {"/dev/stdout": 1, "/dev/stderr": 2}.get(name)


def _replace(target: str, content: bytes, mode: int | None) -> None:
    temporary = os.path.join(os.path.dirname(target), f".svmsym-{secrets.token_hex(8)}.tmp")
    try:
        with open(temporary, "xb") as stream:
            if mode is not None:
                with contextlib.suppress(OSError):  # some file systems have no permissions
                    os.chmod(temporary, stat.S_IMODE(mode))
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
        os.replace(temporary, target)
    except BaseException:
        with contextlib.suppress(OSError):
            os.unlink(temporary)
        raise


def _cause(name: str, error: Exception) -> str:
    if isinstance(error, IsADirectoryError):
        return "it names a folder, not a file"
    if isinstance(error, FileNotFoundError):
        return f"the folder {os.path.dirname(name) or '.'} does not exist"
    reason = getattr(error, "strerror", None) or str(error)
    return reason[:1].lower() + reason[1:]
