"""From what each command takes to its flags and its help."""

import inspect
from collections.abc import Iterator
from importlib import import_module
from typing import Annotated, Any, get_args

import typer

from svmsym import __version__
from svmsym.cli import console
from svmsym.cli.options import Audit, Check, Demo, Derive, Exercise, List, Path, Predict, Solve
from svmsym.ground.options import Flag

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="Exit status: 0 success, 1 a failed check or no solution, 2 bad input.",
)


def _parameter(name: str, hint: Any, default: Any) -> inspect.Parameter:
    """A Flag becomes an option that is None unless given, so that its default stays its own."""
    kind, declared = get_args(hint)
    if isinstance(declared, Flag):
        kind, own = declared.takes or kind, f"--{name.replace('_', '-')}"
        text, names = declared.help.format(default), declared.names.split() or [own]
        option = typer.Option(*names, metavar=declared.metavar, help=text, show_default=False)
        hint, default = Annotated[kind | None, option], None
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=hint)


def _hints(group: type) -> dict[str, Any]:
    return {
        name: hint
        for own in group.__mro__[::-1]
        for name, hint in inspect.get_annotations(own).items()
    }


def _parameters(group: type) -> Iterator[inspect.Parameter]:
    for name, hint in _hints(group).items():
        if get_args(hint):
            yield _parameter(name, hint, getattr(group, name, inspect.Parameter.empty))
        else:
            yield from _parameters(hint)


def _filled(group: type, values: dict[str, Any]) -> Any:
    hints = _hints(group).items()
    found = {
        name: values[name] if get_args(hint) else _filled(hint, values) for name, hint in hints
    }
    return group(**{name: value for name, value in found.items() if value is not None})


def _register(command: type) -> None:
    """The module that does the work is loaded only when the command runs."""
    name, parameters = command.__name__.lower(), list(_parameters(command))
    module = f"svmsym.cli.{'catalogue' if command is List else name}"

    def run(**values: Any) -> None:
        given = _filled(command, values)
        raise typer.Exit(console.guarded(lambda: import_module(module).run(given)))

    vars(run)["__signature__"] = inspect.Signature(parameters)
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    app.command(name, help=command.__doc__)(run)


def _show_version(asked: bool) -> None:
    if asked:
        console.result(f"svmsym {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Derive, solve and verify support vector machines."""


for _command in (Demo, List, Derive, Exercise, Solve, Path, Predict, Check, Audit):
    _register(_command)
