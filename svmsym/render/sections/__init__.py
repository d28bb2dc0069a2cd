"""A derivation told as a document, one function a section."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from svmsym.errors import DataError
from svmsym.render.document import Block, Document, Heading, picked
from svmsym.render.look import require_choice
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

_WORKING = ("substitution", "cases", "recovery", "kernel")  # what the brief level leaves out
_AFTER_THE_DUAL = (*_WORKING, "decision")


def derivation_document(
    found: Derived,
    *,
    level: str = "full",
    kernel: Kernel | bool | None = None,
    sections: Sequence[str] | None = None,
    **spelling: Any,
) -> Document:
    """With no word on `kernel`, the full level ends with the kernel form or what prevents it."""
    require_choice("level", level)
    if kernel is not None and kernel is not False:
        kernels.require(found, kernel)
    c = Context(found.record, **spelling)
    introduction = kernels.adopt(c, kernel) if kernel else []
    told = _sections(c, found, kernel or False)
    if sections is None:
        left_out = {*_WORKING * (level == "brief"), *["kernel"] * (kernel is not None)}
        left_out |= {*_AFTER_THE_DUAL * (found.record.dual is None)}
        names = [name for name in told if name not in left_out]
        names.sort(key=lambda name: name == "dual" and found.record.dual is None)
    elif set(names := picked(sections, told)) & set(_AFTER_THE_DUAL):
        found.require_dual()
    blocks: list[Block] = []
    introduced = next((name for name in ("primal", "kernel", "dual") if name in names), "")
    for name in names:
        own, opening = list(told[name]), 1 + (name == "primal")  # the heading, and the symbols
        blocks += [*own[:opening], *introduction * (name == introduced), *own[opening:]]
    if not blocks:
        raise DataError(f"this problem has no section {' or '.join(names)}")
    return Document(found.record.problem.title, caveats.with_signs_explained(c, blocks))


def _sections(c: Context, found: Derived, kernel: Kernel | bool) -> dict[str, Iterable[Block]]:
    """Each is a generator, so only those that are printed are built."""
    opened = bool(kernel)
    return {
        "primal": primal.problem(c),
        "standard-form": standard_form.section(c),
        "lagrangian": primal.lagrangian(c),
        "stationarity": primal.stationarity(c),
        "substitution": (
            replace(block, stepwise=True) if isinstance(block, Heading) else block
            for block in substitution.section(c)
        ),
        "dual": dual.section(c, kernel=opened)
        if found.record.dual
        else dual.missing(str(found.failure[0])),
        "kkt": dual.kkt(c),
        "cases": cases.section(c),
        "recovery": recovery.section(c, kernel=opened),
        "decision": dual.decision(c, kernel=opened),
        "kernel": kernels.section(c, introduced=opened),
    }
