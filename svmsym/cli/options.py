"""What each command takes. A field is an argument, a flag, or a group of flags."""

from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

import typer

from svmsym.ground.options import AUDIT_GAP, Flag, Scale, Selection, Solver, Spelling, Style
from svmsym.ground.read_options import ReadOptions

_DATA = "A LIBSVM, CSV, ARFF or .npz file, or - for standard input."
_MODEL = "A file from solve --save, or a LIBSVM or LIBLINEAR model."
Text = str | None
Texts = list[str] | None
Json = Annotated[bool, Flag(None, "Print one JSON object.")]


@dataclass(frozen=True)
class Settings:
    assigned: Annotated[
        Texts,
        Flag("NAME=VALUE", "A parameter or further data: nu=0.3, w=1,0,2, L=@FILE.", "--set"),
    ] = None
    first_index: Annotated[
        int | None, Flag("0|1", "Where the problem's index data, such as edges, counts from.")
    ] = None


def _argument(name: str, text: str) -> Any:
    return typer.Argument(metavar=name, help=text, show_default=False)


@dataclass(frozen=True, kw_only=True)
class Demo:
    """Derive, solve, verify and certify a small example."""


@dataclass(frozen=True, kw_only=True)
class List:
    """List the built-in problems, or print one."""

    name: Annotated[Text, _argument("[NAME]", "Print this problem's text.")] = None


@dataclass(frozen=True, kw_only=True)
class Derive:
    """Derive a problem's dual, check each step, and print it."""

    problem: Annotated[str, _argument("PROBLEM", "A catalogue name or a .svm file.")]
    format: Annotated[
        Literal["text", "latex", "beamer", "markdown", "python", "lean"] | None,
        Flag("text|latex|beamer|markdown|python|lean", "Default: what -o ends in, or else text."),
    ] = None
    output: Annotated[
        Text, Flag("FILE", "Write to a file. A .pdf needs pdflatex.", "--output -o")
    ] = None
    fragment: Annotated[bool, Flag(None, "LaTeX to \\input, with no preamble.")] = False
    partial: Annotated[bool, Flag(None, "Where there is no dual, print the rest.")] = False
    compare: Annotated[Text, Flag("FILE", "Say whether the dual in this file is right.")] = None
    style: Style


@dataclass(frozen=True, kw_only=True)
class _OnData:
    """A problem on its data."""

    data: Annotated[Text, _argument("DATA", f"{_DATA} Left out where a problem has none.")] = None
    problem: Annotated[str, Flag("PROBLEM", "A catalogue name or a .svm file. Default: {}.")] = (
        "soft-margin"
    )
    C: Annotated[Text, Flag("VALUE", "The penalty C.", "-C")] = None
    settings: Settings


@dataclass(frozen=True, kw_only=True)
class Posed(_OnData):
    """With any kernel and scaling."""

    kernel: Annotated[
        Text,
        Flag(
            "KERNEL",
            "linear (the default), poly, rbf, sigmoid, precomputed, or a formula such as "
            "'exp(-norm(x - z))'. For mkl, a list: 'linear; rbf(gamma=0.5)'.",
        ),
    ] = None
    gamma: Annotated[
        Text, Flag("VALUE", "The kernel's gamma. Default: 1/features, or 1 for poly.")
    ] = None
    degree: Annotated[Text, Flag("VALUE", "The degree of poly. Default: 3.")] = None
    coef0: Annotated[
        Text, Flag("VALUE", "The kernel's constant. Default: 1 for poly, 0 for sigmoid.")
    ] = None
    scale: Annotated[
        Scale | None,
        Flag(
            "standard|range|maxabs",
            "Give each feature mean 0 and variance 1, the range [-1, 1], or a largest size of 1, "
            "which keeps sparse data sparse.",
        ),
    ] = None


@dataclass(frozen=True, kw_only=True)
class Solve(Posed):
    """Solve a problem on a data file, and verify the result."""

    cv: Annotated[
        int | None, Flag("FOLDS", "Cross-validate, and solve with the grid's best point.")
    ] = None
    grid: Annotated[
        Texts,
        Flag("NAME=VALUES", "Values for --cv to try: C=0.1,1,10 or gamma=2^-7..2^3:2."),
    ] = None
    seed: Annotated[int, Flag("N", "The seed of the folds. Default: {}.")] = 0
    json: Json = False
    save: Annotated[Text, Flag("FILE", "Save the model, for predict.")] = None
    certificate: Annotated[Text, Flag("FILE", "Write a proof of the result, for check.")] = None
    plot: Annotated[Text, Flag("FILE", "Draw the solution: .png, .svg, .pdf or .pgf.")] = None
    report: Annotated[Text, Flag("FILE", "Write one whole document: .md, .tex or .pdf.")] = None
    style: Spelling = field(default_factory=Spelling)
    solver: Solver
    reading: ReadOptions


@dataclass(frozen=True, kw_only=True)
class Path(Posed):
    """Follow the solution over a range of one parameter, with every breakpoint."""

    over: Annotated[Text, Flag("NAME", "The parameter that varies, such as C.")] = None
    between: Annotated[Text, Flag("LOW,HIGH", "Its range, such as 0.01,100.")] = None
    held_out: Annotated[Text, Flag("FILE", "Measure the error on these rows along it.")] = None
    json: Json = False
    plot: Annotated[Text, Flag("FILE", "Draw the path: .png, .svg, .pdf or .pgf.")] = None
    solver: Solver
    reading: ReadOptions


@dataclass(frozen=True, kw_only=True)
class Exercise(_OnData):
    """Work a small data file in exact fractions, or mark an answer to it."""

    kernel: Annotated[
        Text, Flag("KERNEL", "linear (the default), poly, precomputed, or a rational formula.")
    ] = None
    gamma: Annotated[Text, Flag("VALUE", "The gamma of poly. Default: 1.")] = None
    degree: Annotated[Text, Flag("VALUE", "The degree of poly. Default: 3.")] = None
    coef0: Annotated[Text, Flag("VALUE", "The constant of poly. Default: 1.")] = None
    no_answer: Annotated[bool, Flag(None, "Print the question alone.")] = False
    format: Annotated[
        Literal["text", "latex", "beamer", "markdown"] | None,
        Flag("text|latex|beamer|markdown", "Default: what -o ends in, or else text."),
    ] = None
    output: Annotated[
        Text, Flag("FILE", "Write .txt, .md, .tex or .pdf, with the figures.", "--output -o")
    ] = None
    fragment: Annotated[bool, Flag(None, "LaTeX to \\input, with no preamble.")] = False
    mark: Annotated[Text, Flag("FILE", "Mark this answer: lines such as alpha = 1/2, 0.")] = None
    places: Annotated[int | None, Flag("N", "Its decimals may be rounded to N places.")] = None
    json: Json = False
    style: Selection
    reading: ReadOptions


@dataclass(frozen=True, kw_only=True)
class Predict:
    """Predict each row of a data file with a saved model."""

    model: Annotated[str, _argument("MODEL", _MODEL)]
    data: Annotated[str, _argument("DATA", _DATA)]
    json: Json = False
    output: Annotated[Text, Flag("FILE", "Write to a file.", "--output -o")] = None
    scores: Annotated[bool, Flag(None, "Add the decision values.")] = False
    settings: Settings
    reading: ReadOptions


@dataclass(frozen=True, kw_only=True)
class Check:
    """Check a certificate against its data, with no solver."""

    certificate: Annotated[str, _argument("CERTIFICATE", "A file from solve --certificate.")]
    data: Annotated[Text, _argument("DATA", _DATA)] = None
    json: Json = False
    settings: Settings
    reading: ReadOptions


@dataclass(frozen=True, kw_only=True)
class Audit:
    """Measure how far a trained model is from the optimum."""

    model: Annotated[str, _argument("MODEL", _MODEL)]
    data: Annotated[Text, _argument("DATA", f"The training data. {_DATA}")] = None
    C: Annotated[Text, Flag("VALUE", "The C that it was trained with.", "-C")] = None
    nu: Annotated[Text, Flag("VALUE", "The nu that it was trained with.")] = None
    epsilon: Annotated[Text, Flag("VALUE", "The epsilon that it was trained with.")] = None
    class_weight: Annotated[
        Texts, Flag("LABEL=WEIGHT", "A class's factor on C, as svm-train's -w.")
    ] = None
    free_bias: Annotated[bool, Flag(None, "LIBLINEAR was given -R.")] = False
    tolerance: Annotated[float, Flag("GAP", "The largest gap that passes. Default: {}.")] = (
        AUDIT_GAP
    )
    json: Json = False
    settings: Settings
    reading: ReadOptions
