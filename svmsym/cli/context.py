"""How a data file became the numbers that a certificate speaks of."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from svmsym.api.stored import expect, reading
from svmsym.errors import DataError
from svmsym.files import Layout
from svmsym.files.predictions import on_one_line
from svmsym.ground.read_options import ReadOptions
from svmsym.model import Scaling
from svmsym.model.samples import Samples

_VERSION = 1
# The options that a Layout leaves out, because a test file need not share them.
_OF_THIS_FILE = {"header": bool, "encoding": str, "missing": str, "skip_lines": list}


@dataclass(frozen=True)
class Context:
    layout: Layout | None = None
    reading: ReadOptions = field(default_factory=ReadOptions)
    scaling: Scaling | None = None
    pair: tuple[Any, Any] | None = None

    @property
    def notes(self) -> list[str]:
        notes = []
        if self.pair:
            pair = map(on_one_line, self.pair)
            notes.append("This is for the rows of the classes {} and {} alone.".format(*pair))
        if self.scaling:
            ranges = {
                "standard": "mean 0 and variance 1",
                "range": "the range [−1, 1]",
                "maxabs": "a largest size of 1",
            }
            notes.append(f"This is for the features scaled to {ranges[self.scaling.kind]}.")
        return notes

    def options(self, given: ReadOptions) -> ReadOptions:
        """The user's options, and the recorded ones where the user gives none."""
        absent = (name for name in _OF_THIS_FILE if getattr(given, name) in (None, []))
        return replace(given, **{name: getattr(self.reading, name) for name in absent})

    def applied(self, samples: Samples) -> Samples:
        """Scale, and take the pair's rows. A scaling that is not this data's own is refused."""
        own = samples.fit_scaling(self.scaling.kind) if self.scaling else None
        if own and self.scaling and not own.is_like(self.scaling):
            raise ScalingDiffers("the recorded scaling is not that of this data")
        samples = samples.scaled(self.scaling)
        if self.pair is None:
            return samples
        return samples.take(np.flatnonzero([y in self.pair for y in samples.labels.tolist()]))

    def to_json(self) -> dict[str, Any]:
        return {
            "version": _VERSION,
            "layout": self.layout and self.layout.to_json(),
            "options": {name: getattr(self.reading, name) for name in _OF_THIS_FILE},
            "scaling": self.scaling and self.scaling.to_json(),
            "pair": self.pair and list(self.pair),
        }

    @classmethod
    def from_json(cls, record: Any, source: str) -> Context:
        """A certificate that was made in Python has no context, or one of its maker's own."""
        if not record or not record.keys() & {"layout", "scaling"}:
            return cls()
        with reading(source):
            expect(record["version"] == _VERSION, "its context is of another version")
            layout, options, scaling, pair = (
                record[key] for key in ("layout", "options", "scaling", "pair")
            )
            expect(
                all(isinstance(options[name], kind | None) for name, kind in _OF_THIS_FILE.items()),
                "its options for reading are not valid",
            )
            expect(pair is None or (isinstance(pair, list) and len(pair) == 2), "pair is no pair")
            return cls(
                None if layout is None else Layout.from_json(layout),
                ReadOptions(**{name: options[name] for name in _OF_THIS_FILE}),
                None if scaling is None else Scaling.from_json(scaling),
                pair and tuple(pair),
            )


class ScalingDiffers(DataError):
    """The data is not the certificate's, which is a failed check and no mistake in usage."""
