"""Groups of flags. A command that takes one of these classes takes each field as a flag."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

import typer


def flag(metavar: str | None, text: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=text, show_default=False)


def switch(name: str, text: str) -> Any:
    return flag(None, text, name)


Text = str | None
Texts = list[str] | None
Json = Annotated[bool, switch("--json", "Print one JSON object.")]
Settings = Annotated[
    Texts,
    flag("NAME=VALUE", "A parameter or further data: nu=0.3, theta_prior=1,0,2.", "--set"),
]


@dataclass(frozen=True)
class Reading:
    """The keywords of `read_data`."""

    label: Annotated[Text, flag("COLUMN", "The label column, or none. Default: the last.")] = None
    drop: Annotated[Texts, flag("COLUMNS", "Leave these columns out: id, 1, 3-5.")] = None
    bind: Annotated[Texts, flag("NAME=COLUMNS", "Pass columns as the problem's data.")] = None
    one_hot: Annotated[Texts, flag("COLUMNS", "Encode text as 0/1 features.")] = None
    header: Annotated[
        bool | None, switch("--header/--no-header", "Whether the first row holds names.")
    ] = None
    delimiter: Annotated[Text, flag("MARK", "comma, semicolon, tab, space or pipe.")] = None
    decimal: Annotated[Text, flag("point|comma", "The decimal mark.")] = None
    encoding: Annotated[Text, flag("NAME", "The text encoding.")] = None
    data_format: Annotated[Text, flag("libsvm|table|npz", "Overrule the detected format.")] = None
    index_base: Annotated[int | None, flag("0|1", "The first LIBSVM index.")] = None
    precomputed: Annotated[bool, switch("--precomputed", "The rows are a kernel matrix.")] = False
    missing: Annotated[Text, flag("refuse|drop", "For rows with a missing value.")] = None
    unseen: Annotated[Text, flag("refuse|ignore", "For features that training never saw.")] = None
    skip_lines: Annotated[Texts, flag("LINES", "Leave these lines out: 1-3,250.")] = None
    word_labels: Annotated[bool, switch("--word-labels", "Read every label as a word.")] = False


@dataclass(frozen=True)
class Formulation:
    problem: Annotated[
        str, flag("PROBLEM", "A catalogue name or a .svm file. Default: soft-margin.", "--problem")
    ] = "soft-margin"
    C: Annotated[Text, flag("VALUE", "The penalty C.", "-C")] = None
    settings: Settings = None
    kernel: Annotated[
        Text,
        flag(
            "KERNEL",
            "linear (the default), poly, rbf, sigmoid, precomputed, or a formula such as "
            "'exp(-norm(x - z))'.",
            "--kernel",
        ),
    ] = None
    gamma: Annotated[
        Text, flag("VALUE", "The kernel's gamma. Default: 1/features, or 1 for poly.")
    ] = None
    degree: Annotated[Text, flag("VALUE", "The degree of poly. Default: 3.")] = None
    coef0: Annotated[
        Text, flag("VALUE", "The kernel's constant. Default: 1 for poly, 0 for sigmoid.")
    ] = None
    scale: Annotated[
        Literal["standard", "range"] | None,
        flag("standard|range", "Give each feature mean 0 and variance 1, or the range [-1, 1]."),
    ] = None


@dataclass(frozen=True)
class Selection:
    cv: Annotated[
        int | None, flag("FOLDS", "Cross-validate, and solve with the grid's best point.")
    ] = None
    grid: Annotated[
        Texts,
        flag("NAME=VALUES", "Values for --cv to try: C=0.1,1,10 or gamma=2^-7..2^3:2."),
    ] = None
    seed: Annotated[int, flag("N", "The seed of the folds. Default: 0.")] = 0


@dataclass(frozen=True)
class Solver:
    """The options of `solve`."""

    tolerance: Annotated[
        float | None, flag("GAP", "The target relative gap. Default: 1e-9, or 1e-8 with a kernel.")
    ] = None
    method: Annotated[Text, flag("NAME", "auto, cvxopt or working-set.")] = None
    time_limit: Annotated[float | None, flag("SECONDS", "Stop each solve after this.")] = None
    cache_size: Annotated[float | None, flag("MIB", "The kernel cache. Default: 2048.")] = None


@dataclass(frozen=True)
class Outputs:
    json: Json = False
    save: Annotated[Text, flag("FILE", "Save the model, for predict.")] = None
    certificate: Annotated[Text, flag("FILE", "Write a proof of the result, for check.")] = None
    plot: Annotated[Text, flag("FILE", "Draw the solution: .png, .svg or .pdf.")] = None
    report: Annotated[Text, flag("FILE", "Write one whole document: .md, .tex or .pdf.")] = None


@dataclass(frozen=True)
class Printing:
    format: Annotated[
        Literal["text", "latex", "markdown", "python"] | None,
        flag("text|latex|markdown|python", "Default: what -o ends in, or else text."),
    ] = None
    kernel: Annotated[bool, switch("--kernel", "State the results with a kernel.")] = False
    output: Annotated[
        Text, flag("FILE", "Write to a file. A .pdf needs pdflatex.", "--output", "-o")
    ] = None
    level: Annotated[
        Literal["full", "brief"] | None, flag("full|brief", "With the working, or without.")
    ] = None
    notation: Annotated[Text, flag("theta|alpha", "The letters to use. Default: theta.")] = None
    rename: Annotated[Texts, flag("OLD=NEW", "Print a name otherwise: theta=w,theta_0=b.")] = None
    fragment: Annotated[bool, switch("--fragment", "LaTeX to \\input, with no preamble.")] = False
    partial: Annotated[bool, switch("--partial", "Where the dual is not a QP, print the rest.")] = (
        False
    )


@dataclass(frozen=True)
class Training:
    """What a LIBSVM model file does not record."""

    C: Annotated[Text, flag("VALUE", "The C that it was trained with.", "-C")] = None
    nu: Annotated[Text, flag("VALUE", "The nu that it was trained with.")] = None
    epsilon: Annotated[Text, flag("VALUE", "The epsilon that it was trained with.")] = None
    class_weight: Annotated[
        Texts, flag("LABEL=WEIGHT", "A class's factor on C, as svm-train's -w.")
    ] = None
