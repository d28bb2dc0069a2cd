"""Refuse an allocation that would not fit in memory, before it is made."""

from __future__ import annotations

import math
import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy import sparse

from svmsym.errors import DataError
from svmsym.ground.types import Array, Points

_ALWAYS_FITS = 64 * 2**20  # below this the system is not asked
_MEMINFO = Path("/proc/meminfo")
_MEMBERSHIP = Path("/proc/self/cgroup")
_CGROUPS = Path("/sys/fs/cgroup")


def require_memory(nbytes: float, what: str) -> None:
    """Raise DataError if `nbytes` more would not fit. `what` names the thing that needs them."""
    if nbytes < _ALWAYS_FITS:
        return
    available = available_memory()
    if available is not None and nbytes > available:
        raise DataError(
            f"{what} needs {_in_units(nbytes)} of memory, and {_in_units(available)} is available"
        )


def dense(points: Points) -> Array:
    """As a NumPy array. A sparse matrix is copied, if the copy fits."""
    if isinstance(points, np.ndarray) or not sparse.issparse(points):
        return np.asarray(points)
    require_memory(
        8 * math.prod(points.shape), f"a dense {' × '.join(map(str, points.shape))} matrix"
    )
    return np.asarray(points.toarray())


def available_memory() -> int | None:
    """The least of the machine's free bytes and each control group's; None if none is known."""
    known = [room for room in (_machine_room(), *_cgroup_rooms()) if room is not None]
    return max(0, min(known)) if known else None


def _machine_room() -> int | None:
    kibibytes = _number(_MEMINFO, "MemAvailable:")
    if kibibytes is not None:
        return kibibytes * 1024
    try:
        return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    except (AttributeError, ValueError, OSError):
        return None


def _cgroup_rooms() -> Iterator[int]:
    """Limit minus use, for this process's groups and their parents. Idle file cache is free."""
    for line in _lines(_MEMBERSHIP):
        controllers, _, path = line.partition(":")[2].partition(":")
        if not controllers:
            root, names = _CGROUPS, ("memory.max", "memory.current", "inactive_file")
        elif "memory" in controllers.split(","):
            root = _CGROUPS / "memory"
            names = ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file")
        else:
            continue
        group = Path(path.lstrip("/"))
        for folder in (root / part for part in (group, *group.parents)):
            limit = _number(folder / names[0])
            if limit is not None:
                used = _number(folder / names[1]) or 0
                yield limit - used + (_number(folder / "memory.stat", names[2]) or 0)


def _lines(path: Path) -> list[str]:
    try:
        return path.read_text(errors="replace").splitlines()
    except OSError:
        return []


def _number(path: Path, key: str = "") -> int | None:
    """The integer that follows `key` at the start of a line."""
    for line in _lines(path):
        words = line.removeprefix(key).split()
        if line.startswith(key) and words and words[0].isdigit():
            return int(words[0])
    return None


def _in_units(nbytes: float) -> str:
    return f"{nbytes / 2**30:,.1f} GiB" if nbytes >= 2**30 else f"{nbytes / 2**20:.0f} MiB"
