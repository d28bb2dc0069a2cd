"""The full derivation of each catalogue problem."""

from __future__ import annotations

from collections.abc import Iterator

from derivations.generate.page import Page
from svmsym.problem import catalogue
from svmsym.render.sections import derivation_document
from svmsym.symbolic.engine import derived


def pages() -> Iterator[Page]:
    # The hard and soft margins come before their variants.
    problems = sorted(catalogue().items(), key=lambda item: "margin" not in item[0])
    for name, problem in problems:
        yield Page(name, "The catalogue", derivation_document(derived(problem)))
