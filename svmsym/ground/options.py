"""The one declaration of each option: a field is a keyword in Python and a flag in a shell.

This module loads no numerical library, so that `--help` is quick.
"""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypeAlias, TypedDict, TypeVar, get_args

_Function = TypeVar("_Function", bound=Callable[..., Any])
_Group = TypeVar("_Group")

Method: TypeAlias = Literal["auto", "cvxopt", "working-set"]
Scale: TypeAlias = Literal["standard", "range", "maxabs"]
Level: TypeAlias = Literal["full", "brief"]

AUDIT_GAP = 1e-4  # the largest that passes, by default


@dataclass(frozen=True)
class Flag:
    """`names` replace --the-field-name, and `takes` is the type in a shell where that differs.

    `parse(flag, value)` checks a value from either source, and gives it the field's type.
    """

    metavar: str | None
    help: str
    names: str = ""
    takes: Any = None
    parse: Callable[[str, Any], Any] | None = None


def with_keywords(group: type) -> Callable[[_Function], _Function]:
    """Show a group's fields in the signature of a function that takes them among its `**`."""

    def show(function: _Function) -> _Function:
        own = inspect.signature(function)
        *named, rest = own.parameters.values()
        keywords = [
            inspect.Parameter(p.name, p.KEYWORD_ONLY, default=getattr(group, p.name, None))
            for p in inspect.signature(group).parameters.values()
        ]
        vars(function)["__signature__"] = own.replace(parameters=[*named, *keywords, rest])
        return function

    return show


def taken(group: type[_Group], keywords: dict[str, Any]) -> _Group:
    """Move a group's fields out of the keywords."""
    return group(**{name: keywords.pop(name) for name in group.__annotations__ if name in keywords})


def choices(group: type, name: str) -> tuple[str, ...]:
    """The values of an option whose type is a Literal."""
    return get_args(get_args(group.__annotations__[name])[0])


@dataclass(frozen=True)
class Solver:
    """The options of `solve`."""

    tolerance: Annotated[
        float | None, Flag("GAP", "The target relative gap. Default: 1e-9, or 1e-8 with a kernel.")
    ] = None
    method: Annotated[Method, Flag("NAME", "auto, cvxopt or working-set.", takes=str)] = "auto"
    time_limit: Annotated[float | None, Flag("SECONDS", "Stop each solve after this.")] = None
    cache_size: Annotated[float, Flag("MIB", "The kernel cache. Default: {}.")] = 2048


class Spelling(TypedDict, total=False):
    """How every document writes its formulas. The first value of each option is its default.

    notation  "theta", or "alpha" for α, α₀, λ, c and m.
    rename    New names for names, sizes, indices and added letters, as in {"theta": "w"}.
    inner     "angle" for ⟨θ, x⟩, "transpose" for θᵀx, or "dot" for θ·x.
    samples   "subscript" for xᵢ, or "superscript" for x⁽ⁱ⁾.
    vectors   "plain", "bold" or "arrow".
    norms     "plain" for ‖θ‖, or "subscript" for ‖θ‖₂.
    ranges    "listed" for i = 1, …, n, or "forall" for ∀i.
    """

    notation: Annotated[
        Literal["theta", "alpha"],
        Flag("theta|alpha", "The letters to use. Default: theta.", takes=str),
    ]
    rename: Annotated[
        Mapping[str, str] | None,
        Flag("OLD=NEW", "Print a name otherwise: theta=w,theta_0=b.", takes=list[str]),
    ]
    inner: Annotated[
        Literal["angle", "transpose", "dot"],
        Flag("angle|transpose|dot", "Inner products. Default: angle."),
    ]
    samples: Annotated[
        Literal["subscript", "superscript"],
        Flag("subscript|superscript", "Where a sample's index goes. Default: subscript."),
    ]
    vectors: Annotated[
        Literal["plain", "bold", "arrow"], Flag("plain|bold|arrow", "Vectors. Default: plain.")
    ]
    norms: Annotated[
        Literal["plain", "subscript"],
        Flag("plain|subscript", "Euclidean norms, without or with a 2. Default: plain."),
    ]
    ranges: Annotated[
        Literal["listed", "forall"],
        Flag("listed|forall", "i = 1, ..., n, or the sign for all. Default: listed."),
    ]


class Selection(Spelling, total=False):
    """`Spelling`, and for a document in sections:

    sections  The names of the sections to print, in the order to print them.
    title     In place of the document's own. "" leaves it out.
    """

    sections: Annotated[
        Sequence[str] | None,
        Flag("NAMES", "Print only these: dual,kkt.", takes=list[str]),
    ]
    title: Annotated[str | None, Flag("TEXT", "The document's title, or '' for none.")]


class Style(Selection, total=False):
    """The options of a printed derivation: those of `Spelling` and `Selection`, and these.

    level     "full" (the default), or "brief" for the results without the working.
    kernel    True or a kernel, to print the results with k(x_i, x_j). False leaves kernels out.
    """

    level: Annotated[Level, Flag("full|brief", "With the working, or without.")]
    kernel: Annotated[Any, Flag(None, "State the results with a kernel.", "--kernel", takes=bool)]
