"""Names for what a derivation introduces, clear of every name the user chose."""

from __future__ import annotations

import itertools
from collections.abc import Collection, Iterable


def fresh_name(preferred: Iterable[str], taken: Collection[str]) -> str:
    """The first preferred name whose letter is unused, or else the first one, numbered."""
    names = list(preferred)
    letters = {name.split("_")[0] for name in taken}
    for name in names:
        if name not in letters:
            return name
    numbered = (f"{names[0]}_{number}" for number in itertools.count(1))
    return next(
        name for name in numbered if not any(f"{other}_".startswith(f"{name}_") for other in taken)
    )
