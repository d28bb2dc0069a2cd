"""The one declaration of each option: a field is a keyword in Python and a flag in a shell.

This module loads no numerical library, so that `--help` is quick.
"""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypeAlias, TypedDict, TypeVar

_Function = TypeVar("_Function", bound=Callable[..., Any])
_Group = TypeVar("_Group")

Method: TypeAlias = Literal["auto", "cvxopt", "working-set"]
Scale: TypeAlias = Literal["standard", "range"]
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


@dataclass(frozen=True)
class Solver:
    """The options of `solve`."""

    tolerance: Annotated[
        float | None, Flag("GAP", "The target relative gap. Default: 1e-9, or 1e-8 with a kernel.")
    ] = None
    method: Annotated[Method, Flag("NAME", "auto, cvxopt or working-set.", takes=str)] = "auto"
    time_limit: Annotated[float | None, Flag("SECONDS", "Stop each solve after this.")] = None
    cache_size: Annotated[float, Flag("MIB", "The kernel cache. Default: {}.")] = 2048


class Style(TypedDict, total=False):
    """The options of every printed form.

    level     "full" (the default), or "brief" for the results without the working.
    notation  "theta" (the default), or "alpha" for α, α₀, λ, c and m.
    rename    New names for the problem's own names, sizes and indices, as in {"theta": "w"}.
    kernel    True or a kernel, to print the results with k(x_i, x_j). False leaves kernels out.
    """

    level: Annotated[Level, Flag("full|brief", "With the working, or without.")]
    notation: Annotated[
        Literal["theta", "alpha"],
        Flag("theta|alpha", "The letters to use. Default: theta.", takes=str),
    ]
    rename: Annotated[
        Mapping[str, str] | None,
        Flag("OLD=NEW", "Print a name otherwise: theta=w,theta_0=b.", takes=list[str]),
    ]
    kernel: Annotated[Any, Flag(None, "State the results with a kernel.", "--kernel", takes=bool)]
