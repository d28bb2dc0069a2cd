"""The groups of flags that are no keywords in Python. Those that are both are in `ground`."""

from dataclasses import dataclass
from typing import Annotated, Literal

from svmsym.ground.options import Flag, Scale

Text = str | None
Texts = list[str] | None
Json = Annotated[bool, Flag(None, "Print one JSON object.")]


@dataclass(frozen=True)
class Settings:
    assigned: Annotated[
        Texts,
        Flag("NAME=VALUE", "A parameter or further data: nu=0.3, theta_prior=1,0,2.", "--set"),
    ] = None
    first_index: Annotated[
        int | None, Flag("0|1", "Where the problem's index data, such as edges, counts from.")
    ] = None


@dataclass(frozen=True)
class Formulation:
    problem: Annotated[str, Flag("PROBLEM", "A catalogue name or a .svm file. Default: {}.")] = (
        "soft-margin"
    )
    C: Annotated[Text, Flag("VALUE", "The penalty C.", "-C")] = None
    kernel: Annotated[
        Text,
        Flag(
            "KERNEL",
            "linear (the default), poly, rbf, sigmoid, precomputed, or a formula such as "
            "'exp(-norm(x - z))'.",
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
        Flag("standard|range", "Give each feature mean 0 and variance 1, or the range [-1, 1]."),
    ] = None


@dataclass(frozen=True)
class Selection:
    cv: Annotated[
        int | None, Flag("FOLDS", "Cross-validate, and solve with the grid's best point.")
    ] = None
    grid: Annotated[
        Texts,
        Flag("NAME=VALUES", "Values for --cv to try: C=0.1,1,10 or gamma=2^-7..2^3:2."),
    ] = None
    seed: Annotated[int, Flag("N", "The seed of the folds. Default: {}.")] = 0


@dataclass(frozen=True)
class Outputs:
    json: Json = False
    save: Annotated[Text, Flag("FILE", "Save the model, for predict.")] = None
    certificate: Annotated[Text, Flag("FILE", "Write a proof of the result, for check.")] = None
    plot: Annotated[Text, Flag("FILE", "Draw the solution: .png, .svg or .pdf.")] = None
    report: Annotated[Text, Flag("FILE", "Write one whole document: .md, .tex or .pdf.")] = None


@dataclass(frozen=True)
class Printing:
    format: Annotated[
        Literal["text", "latex", "markdown", "python"] | None,
        Flag("text|latex|markdown|python", "Default: what -o ends in, or else text."),
    ] = None
    output: Annotated[
        Text, Flag("FILE", "Write to a file. A .pdf needs pdflatex.", "--output -o")
    ] = None
    fragment: Annotated[bool, Flag(None, "LaTeX to \\input, with no preamble.")] = False
    partial: Annotated[bool, Flag(None, "Where the dual is not a QP, print the rest.")] = False


@dataclass(frozen=True)
class Training:
    """What a LIBSVM model file does not record."""

    C: Annotated[Text, Flag("VALUE", "The C that it was trained with.", "-C")] = None
    nu: Annotated[Text, Flag("VALUE", "The nu that it was trained with.")] = None
    epsilon: Annotated[Text, Flag("VALUE", "The epsilon that it was trained with.")] = None
    class_weight: Annotated[
        Texts, Flag("LABEL=WEIGHT", "A class's factor on C, as svm-train's -w.")
    ] = None
