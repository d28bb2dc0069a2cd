"""The commands' names, flags and help. The work is in the modules that they import."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any, get_args

import typer

from svmsym import __version__
from svmsym.cli import console
from svmsym.cli.options import (
    Formulation,
    Json,
    Outputs,
    Printing,
    Selection,
    Settings,
    Text,
    Training,
)
from svmsym.ground.options import Flag, Solver, Style
from svmsym.ground.read_options import ReadOptions

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="Exit status: 0 success, 1 a failed check or no solution, 2 bad input.",
)


def _argument(name: str, text: str) -> Any:
    return typer.Argument(metavar=name, help=text, show_default=False)


_DATA = "A LIBSVM, CSV or .npz file, or - for standard input."
Data = Annotated[str, _argument("DATA", _DATA)]


def _parameter(name: str, hint: Any, default: Any) -> inspect.Parameter:
    """A Flag becomes an option that is None unless given, so that its default stays its own."""
    kind, declared = get_args(hint)
    if isinstance(declared, Flag):
        kind, own = declared.takes or kind, f"--{name.replace('_', '-')}"
        text, names = declared.help.format(default), declared.names.split() or [own]
        option = typer.Option(*names, metavar=declared.metavar, help=text, show_default=False)
        hint, default = Annotated[kind | None, option], None
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=hint)


def _command(name: str) -> Callable[[Callable[..., int]], None]:
    """Register a function that returns an exit status, with its groups of flags spread out."""

    def register(function: Callable[..., int]) -> None:
        own = inspect.signature(function).parameters
        groups = {key: p.annotation for key, p in own.items() if not get_args(p.annotation)}
        spread = []
        for key, parameter in own.items():
            if key not in groups:
                spread.append(_parameter(key, parameter.annotation, parameter.default))
                continue
            members = groups[key].__annotations__.items()
            spread += [_parameter(m, hint, getattr(groups[key], m, None)) for m, hint in members]

        def run(**values: Any) -> None:
            given = {key: value for key, value in values.items() if value is not None}
            for key, group in groups.items():
                given[key] = group(**{m: given.pop(m) for m in group.__annotations__ if m in given})
            raise typer.Exit(console.guarded(lambda: function(**given)))

        vars(run)["__signature__"] = inspect.Signature(spread)
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in spread}
        app.command(name, help=function.__doc__)(run)

    return register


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


@_command("demo")
def _demo() -> int:
    """Derive, solve, verify and certify a small example."""
    from svmsym.cli.demo import run

    return run()


@_command("list")
def _list(name: Annotated[Text, _argument("[NAME]", "Print this problem's text.")] = None) -> int:
    """List the built-in problems, or print one."""
    from svmsym.cli.catalogue import run

    return run(name)


@_command("derive")
def _derive(
    problem: Annotated[str, _argument("PROBLEM", "A catalogue name or a .svm file.")],
    printing: Printing,
    style: Style,
) -> int:
    """Derive a problem's dual, check each step, and print it."""
    from svmsym.cli.derive import run

    return run(problem, printing, style)


@_command("solve")
def _solve(
    data: Annotated[Text, _argument("DATA", f"{_DATA} Left out where a problem has none.")] = None,
    *,
    formulation: Formulation,
    settings: Settings,
    selection: Selection,
    outputs: Outputs,
    solver: Solver,
    reading: ReadOptions,
) -> int:
    """Solve a problem on a data file, and verify the result."""
    from svmsym.cli.solve import run

    return run(data, formulation, settings, selection, outputs, solver, reading)


@_command("predict")
def _predict(
    model: Annotated[str, _argument("MODEL", "A file from solve --save.")],
    data: Data,
    *,
    json: Json = False,
    output: Annotated[Text, Flag("FILE", "Write to a file.", "--output -o")] = None,
    scores: Annotated[bool, Flag(None, "Add the decision values.")] = False,
    settings: Settings,
    reading: ReadOptions,
) -> int:
    """Predict each row of a data file with a saved model."""
    from svmsym.cli.predict import run

    return run(model, data, json, output, scores, settings, reading)


@_command("check")
def _check(
    certificate: Annotated[str, _argument("CERTIFICATE", "A file from solve --certificate.")],
    data: Annotated[Text, _argument("DATA", _DATA)] = None,
    *,
    json: Json = False,
    settings: Settings,
    reading: ReadOptions,
) -> int:
    """Check a certificate against its data, with no solver."""
    from svmsym.cli.check import run

    return run(certificate, data, json, settings, reading)


@_command("audit")
def _audit(
    model: Annotated[str, _argument("MODEL", "A LIBSVM model, or a file from solve --save.")],
    data: Annotated[Text, _argument("DATA", f"The training data. {_DATA}")] = None,
    *,
    training: Training,
    tolerance: Annotated[float, Flag("GAP", "The largest gap that passes. Default: 1e-4.")] = 1e-4,
    json: Json = False,
    settings: Settings,
    reading: ReadOptions,
) -> int:
    """Measure how far a trained model is from the optimum."""
    from svmsym.cli.audit import run

    return run(model, data, training, tolerance, json, settings, reading)
