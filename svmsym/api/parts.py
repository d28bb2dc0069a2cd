"""How a part of a derivation prints itself, even where it is a tuple or a SymPy object."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, Unpack

import sympy

from svmsym.ground.options import Style
from svmsym.problem.records import Record
from svmsym.render.document import Block, Document, Equations, say
from svmsym.render.look import require_choice
from svmsym.render.printable import Printable
from svmsym.render.sections import kernels
from svmsym.render.sections.context import Context
from svmsym.symbolic.engine import derived

Telling = Callable[[Context, bool], Iterable[Block]]


class Part(Printable):
    """It takes a derivation's keywords, so that one style serves for both.

    `level` and `sections` change nothing in a part. Its LaTeX is a fragment by default.
    """

    _record: Record
    _heading = ""

    def _blocks(self, c: Context, kernel: bool) -> Iterable[Block]:
        raise NotImplementedError

    def _document(
        self, level: str = "full", sections: Any = None, kernel: Any = None, **spelling: Any
    ) -> Document:
        require_choice("level", level)
        c = Context(self._record, **spelling)
        if kernel is not None and kernel is not False:
            kernels.require(derived(self._record.problem), kernel)
            kernels.adopt(c, kernel)
        blocks = self._blocks(c, bool(kernel))
        kept = tuple(b for b in blocks if not isinstance(b, Equations) or b.lines)
        return Document("", kept or (say("(none)"),), heading=self._heading)

    def latex(self, *, standalone: bool = False, **style: Unpack[Style]) -> str:
        """A fragment to \\input, or a whole document. `Style` lists the options."""
        return super().latex(standalone=standalone, **style)

    def beamer(self, *, standalone: bool = False, **style: Unpack[Style]) -> str:
        """Frames to \\input, or a whole deck. `Style` lists the options."""
        return super().beamer(standalone=standalone, **style)

    def __repr__(self) -> str:
        return str(self)


class Told(Part):
    """`telling` takes the context, and whether to print with a kernel."""

    def __init__(self, record: Record, telling: Telling) -> None:
        self._record, self._telling = record, telling

    def _blocks(self, c: Context, kernel: bool) -> Iterable[Block]:
        return self._telling(c, kernel)


def typeset(value: Any, part: Part) -> Any:
    """A tuple or a SymPy object, which gains the part's printed forms and is otherwise the same.

    SymPy's own printer knows no notation, and gives alpha_star the subscript "star".
    """
    if isinstance(value, sympy.Basic) and not value.args:
        return value  # SymPy knows 0 and True by their identity
    if isinstance(value, sympy.Rel) and "_star" not in str(value):
        return value  # SymPy prints it well, and it keeps its exact type
    kind = _standing_in_for(value.__class__)
    found = tuple.__new__(kind, value) if isinstance(value, tuple) else object.__new__(kind)
    forms = ("latex", "beamer", "markdown", "text", "_repr_latex_", "_repr_markdown_")
    object.__setattr__(found, "_own", {"_plain": value, **{n: getattr(part, n) for n in forms}})
    return found


@cache
def _standing_in_for(base: Any) -> Any:
    """SymPy compares exact types, and builds results from `type(self)`.

    So a mere subclass would differ from its equal. This one hands all that to the plain object.
    """

    def attribute(self: Any, name: str) -> Any:
        own = object.__getattribute__(self, "_own")
        return own[name] if name in own else getattr(own["_plain"], name)

    namespace: dict[str, Any] = {
        "__new__": lambda cls, *arguments, **keywords: base(*arguments, **keywords),
        "__getattribute__": attribute,
        "__eq__": lambda self, other: self._plain == getattr(other, "_plain", other),
        "__hash__": lambda self: hash(self._plain),
    }
    return type(base.__name__, (base,), namespace)
