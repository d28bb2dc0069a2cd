"""Reading the model files that LIBLINEAR's train writes."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from svmsym.auditing.model_text import Header, Line
from svmsym.errors import DataError
from svmsym.ground.types import Array
from svmsym.printing import always_prints


class Solver(NamedTuple):
    loss: str
    l1: bool = False
    may_free_bias: bool = False  # whether it takes -R


SOLVERS = {
    "L2R_LR": Solver("log_loss", may_free_bias=True),
    "L2R_L2LOSS_SVC_DUAL": Solver("squared_hinge"),
    "L2R_L2LOSS_SVC": Solver("squared_hinge", may_free_bias=True),
    "L2R_L1LOSS_SVC_DUAL": Solver("hinge"),
    "MCSVM_CS": Solver("crammer_singer"),
    "L1R_L2LOSS_SVC": Solver("squared_hinge", l1=True, may_free_bias=True),
    "L1R_LR": Solver("log_loss", l1=True, may_free_bias=True),
    "L2R_LR_DUAL": Solver("log_loss"),
    "L2R_L2LOSS_SVR": Solver("squared_epsilon_insensitive", may_free_bias=True),
    "L2R_L2LOSS_SVR_DUAL": Solver("squared_epsilon_insensitive"),
    "L2R_L1LOSS_SVR_DUAL": Solver("epsilon_insensitive"),
    "ONECLASS_SVM": Solver("one_class"),
}
_KEYS = ("solver_type", "nr_class", "label", "nr_feature", "bias", "rho")


@always_prints
@dataclass(frozen=True, eq=False, repr=False)
class LiblinearModel:
    """A model file's contents. `label` is empty unless it classifies, and `bias` is -B.

    `theta` has a row for each of the `offsets`, and its column 0 is the file's index 1. Of two
    classes with one row, the first label is the positive one.
    """

    source: str
    solver_type: str
    label: Array
    bias: float
    theta: Array
    offsets: Array

    precomputed = False

    @property
    def width(self) -> int:
        """The largest feature index in its training file."""
        return self.theta.shape[1]

    @property
    def is_regression(self) -> bool:
        return "SVR" in self.solver_type

    def __repr__(self) -> str:
        return f"<LiblinearModel {self.source}: {self.solver_type}, {self.width} features>"


def liblinear_model(source: str, lines: list[Line]) -> LiblinearModel:
    header = Header("LIBLINEAR", source, lines, _KEYS, "w")
    kind = header.choice("solver_type", tuple(SOLVERS))
    (classes,), (width,) = header.wholes("nr_class", least=1), header.wholes("nr_feature")
    (bias,), is_one_class = header.reals("bias"), kind == "ONECLASS_SVM"
    label = [] if is_one_class or "SVR" in kind else header.labels(classes)
    if not label and classes != 2:
        raise header.lines["nr_class"].fault(f"a {kind} model has nr_class 2, not {classes}")
    if is_one_class and bias >= 0:
        raise header.lines["bias"].fault("a ONECLASS_SVM model has no bias")
    columns, rows = 1 if classes == 2 and kind != "MCSVM_CS" else classes, width + (bias >= 0)
    if len(header.body) != rows:
        raise DataError(
            f"{source} has {len(header.body)} lines of weights, and needs {rows}: it is damaged "
            "or cut short"
        )
    for line in header.body:
        if len(line.words) != columns:
            raise line.fault(f"there are {len(line.words)} weights, and {columns} are needed")
    w = np.reshape(
        [line.real(word) for line in header.body for word in line.words], (rows, columns)
    )
    offsets = bias * w[-1] if bias >= 0 else np.zeros(columns)
    offsets = -np.array(header.reals("rho")) if is_one_class else offsets
    return LiblinearModel(source, kind, np.array(label, int), bias, w[:width].T, offsets)
