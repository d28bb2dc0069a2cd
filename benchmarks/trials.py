"""The solves of the two accuracy benchmarks: the public data, and badly scaled data."""

import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np

import svmsym
from benchmarks.cases import DATA
from svmsym.files import read_data
from svmsym.ground.memory import dense
from svmsym.symbolic.engine import derived
from tests.support.stress import stress_case

_ROWS, _CURVED_ROWS = 1500, 300
_NU = {0.01: 0.8, 1.0: 0.4, 100.0: 0.1, 1e4: 0.02}  # each C, and the ν that stands in for it
_TWO_CLASSES = (
    *("heart", "breast-cancer", "sonar.all-data", "mixture.csv", "banknote_authentication.csv"),
    *("svmguide1", "svmguide3", "a9a"),
)
_NUMBERS = "housing.data", "winequality-red.csv", "abalone.csv"
FILES = *_TWO_CLASSES, *_NUMBERS


@dataclass(frozen=True)
class Trial:
    problem: str
    words: tuple[str, ...]  # with the problem, they tell this trial from the others
    X: np.ndarray
    y: np.ndarray | None
    options: dict

    def __str__(self) -> str:
        return ",".join((self.problem, *self.words))

    def solve(self) -> svmsym.Solution | None:
        """None where the problem has no optimum."""
        with warnings.catch_warnings(action="ignore", category=svmsym.AccuracyWarning):
            try:
                return svmsym.solve(self.problem, self.X, self.y, progress=False, **self.options)
            except svmsym.NoSolution:
                return None


def is_qp(name: str) -> bool:
    return derived(svmsym.catalogue()[name]).record.qp is not None


def _entries(*further: str) -> dict[str, svmsym.Problem]:
    """Those that need only a table X, its labels, and this further data."""
    return {
        name: problem
        for name, problem in svmsym.catalogue().items()
        if len(problem.declarations["x"].shape) == 2
        if all(d.name in ("x", "y", *further) or d.default is not None for d in problem.givens)
    }


def badly_scaled(count: int = 200) -> Iterator[Trial]:
    """Every entry that needs no further data. The soft margin gets ten times the cases."""
    for name, problem in _entries().items():
        declared = problem.declarations
        for seed in range(count * (10 if name == "soft-margin" else 1)):
            X, y, C = stress_case(seed)
            options = _only(declared, C=C, lambda_=1 / C)
            yield Trial(name, (f"seed={seed}",), X, y if "y" in declared else None, options)


def public(files: Iterable[str] = FILES) -> Iterator[Trial]:
    """Each entry on each file that suits it, raw and scaled, at four C, linear and RBF."""
    for file in files:
        raw, y = _read(file)
        low, spread = raw.min(axis=0), np.ptp(raw, axis=0)
        scaled = 2 * (raw - low) / np.where(spread > 0, spread, 1) - 1
        for (form, X), (name, problem) in product(
            {"raw": raw, "scaled": scaled}.items(), _entries("x_star").items()
        ):
            label = problem.declarations.get("y")
            if label is None or label.kind == "sign":
                suits = file in _TWO_CLASSES
            elif label.kind == "real":
                suits = file in _NUMBERS
            else:
                suits = len(np.unique(y)) <= 10
            if suits:
                words = (file.split(".")[0], form)
                step = 1 if is_qp(name) else -(-len(X) // _CURVED_ROWS)
                yield from _settings(
                    name, problem.declarations, words, X[::step], label and y[::step]
                )


def _settings(name, declared, words, X, y) -> Iterator[Trial]:
    further = {}
    if "x_star" in declared:  # the last third of the features is privileged
        X, further["x_star"] = np.hsplit(X, [max(1, 2 * X.shape[1] // 3)])
    if "s" in declared:
        further["s"] = np.random.default_rng(0).uniform(0, 2, len(X))
    takes_kernel = svmsym.derive(name).kernel_obstacle is None
    kernels = {"linear": None, "rbf": svmsym.RBF(gamma=1 / X.shape[1])}
    for (kind, kernel), (C, nu) in product(kernels.items(), _NU.items()):
        parameters = _only(declared, C=C, lambda_=1 / (2 * len(X) * C), nu=nu)
        if (kernel is None or takes_kernel) and (parameters or C == 1):
            options = parameters | further | {"kernel": kernel}
            yield Trial(name, (*words, kind, f"C={C:g}"), X, y, options)


def _only(declared, **parameters) -> dict:
    own = {d.name for d in declared.values() if d.role == "param"}
    return {name: value for name, value in parameters.items() if name.rstrip("_") in own}


def _read(file: str) -> tuple[np.ndarray, np.ndarray]:
    data = read_data(DATA / file, drop="1" if file == "abalone.csv" else None)  # a column of words
    rows = np.sort(np.random.default_rng(0).permutation(len(data.y))[:_ROWS])
    return dense(data.X[rows]), np.asarray(data.y)[rows]
