"""A derivation told as a document, one function a section."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, get_args

from svmsym.errors import DataError
from svmsym.ground.options import Level
from svmsym.render.document import Document
from svmsym.render.sections import (
    cases,
    caveats,
    dual,
    kernels,
    primal,
    recovery,
    standard_form,
    substitution,
)
from svmsym.render.sections.context import Context
from svmsym.symbolic.engine import Derived

if TYPE_CHECKING:
    from svmsym.kernels import Kernel

LEVELS = get_args(Level)


def derivation_document(
    found: Derived,
    *,
    level: str = "full",
    notation: str = "theta",
    rename: Mapping[str, str] | None = None,
    kernel: Kernel | bool | None = None,
) -> Document:
    """With no word on `kernel`, the full level ends with the kernel form or what prevents it."""
    if not isinstance(level, str) or level not in LEVELS:
        raise DataError(f"level is {level!r}; choose {' or '.join(map(repr, LEVELS))}")
    if kernel is not None and kernel is not False:
        kernels.require(found, kernel)
    c, full = Context(found.record, notation, rename), level == "full"
    c.several_kernels = kernel is None or kernel is True or bool(kernels.listed_in(kernel))
    blocks = [*primal.problem(c), *(kernels.introduction(c, kernel) if kernel else ())]
    blocks += [*standard_form.section(c), *primal.lagrangian(c), *primal.stationarity(c)]
    if found.record.dual is None:
        blocks += [*dual.kkt(c), *dual.missing(str(found.failure[0]))]
        return Document(found.record.problem.title, caveats.with_signs_explained(c, blocks))
    blocks += substitution.section(c) if full else ()
    blocks += [*dual.section(c, kernel=bool(kernel)), *dual.kkt(c)]
    if full:
        blocks += [*cases.section(c), *recovery.section(c, kernel=bool(kernel))]
    blocks += dual.decision(c, kernel=bool(kernel))
    blocks += kernels.section(c) if full and kernel is None else ()
    return Document(found.record.problem.title, caveats.with_signs_explained(c, blocks))
