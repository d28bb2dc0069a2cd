"""The problems with their data, and which solvers meet on each."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
from scipy import sparse

DATA = Path(os.environ.get("SVMSYM_DATA") or Path(__file__).resolve().parents[2] / "shared/data")
PEERS = ("SVC", "intelex SVC", "LinearSVC", "CVXPY Clarabel")
GRID = {"C": 2.0 ** np.arange(-5, 11, 2), "gamma": 2.0 ** np.arange(-5, 5, 2)}


@dataclass(frozen=True)
class Case:
    """`data` is a public file's name, or makes X and y. C is 1 unless `parameters` says more."""

    title: str
    peers: tuple[str, ...]
    data: str | Callable[[], tuple]
    task: str = "soft-margin"
    gamma: float | None = None  # None for the linear kernel
    parameters: dict = field(default_factory=dict)

    @property
    def available(self) -> bool:
        return callable(self.data) or (DATA / self.data).exists()

    def load(self):
        if callable(self.data):
            return self.data()
        from sklearn.datasets import load_svmlight_file
        from sklearn.preprocessing import minmax_scale

        X, y = load_svmlight_file(DATA / self.data)
        X = X.toarray() if X.shape[0] < 5000 else _with_short_indices(X)
        X = minmax_scale(X, (-1, 1)) if self.task == "grid" else X
        return X, np.where(y == y.max(), 1.0, -1.0)


def _with_short_indices(X):
    """LIBLINEAR takes no others."""
    X.indices, X.indptr = X.indices.astype(np.int32), X.indptr.astype(np.int32)
    return X


def synthetic(n: int, d: int):
    """Random ±1 labels, and x = N(0, I) + y·1.2/√d in each coordinate."""
    random = np.random.default_rng(0)
    y = random.choice([-1.0, 1.0], n)
    X = random.standard_normal((n, d))
    X += (1.2 / np.sqrt(d) * y)[:, None]
    return X, y


def text(n: int, d: int = 47_000, words: int = 75):
    """Unit rows of tf-idf weights, with words drawn by Zipf's law and noisy linear labels."""
    random, chances = np.random.default_rng(0), 1 / (np.arange(d) + 10)
    columns = random.choice(d, n * words, p=chances / chances.sum())
    X = sparse.csr_array((np.log(columns + 10), (np.repeat(np.arange(n), words), columns)), (n, d))
    X.data /= np.repeat(np.sqrt(X.power(2).sum(axis=1)), np.diff(X.indptr))
    scores = X @ random.standard_normal(d) + 0.3 * random.standard_normal(n)
    return _with_short_indices(X), np.where(scores > np.median(scores), 1.0, -1.0)


def few_features(n: int, d: int):
    """y is a noisy combination of 20 of the features."""
    random = np.random.default_rng(0)
    X = random.standard_normal((n, d))
    return X, X[:, :20] @ random.standard_normal(20) + 0.5 * random.standard_normal(n)


def wave(n: int, d: int):
    random = np.random.default_rng(0)
    X = random.standard_normal((n, d))
    return X, np.sin(X[:, 0]) + X[:, 1] * X[:, 2] / 2 + 0.1 * random.standard_normal(n)


def digits():
    from sklearn.datasets import load_digits

    X, y = load_digits(return_X_y=True)
    return X / 16, y


def sites(n: int):
    """Random costs, and each site's supply and demand, which both add up to exactly 1."""
    random = np.random.default_rng(0)
    return random.random((n, n)), random.multinomial(2**20, random.dirichlet([5] * n, 2)).T / 2**20


def _tall(n: int, d: int, *peers: str, rbf: bool = False) -> Case:
    title = f"{'RBF' if rbf else 'Linear'}, {n:,} × {d}"
    return Case(title, peers, partial(synthetic, n, d), gamma=1 / d if rbf else None)


def _lasso(n: int) -> Case:
    data = partial(few_features, n, 1000)
    return Case(f"Lasso, {n:,} × 1,000", ("Lasso",), data, "lasso", None, {"lambda_": 0.05})


def _logistic(name: str, data) -> Case:
    return Case(f"Logistic, {name}", ("newton-cholesky",), data, "logistic")


CASES = {
    "tiny": _tall(20, 2, "SVC", "CVXPY Clarabel", "dense cvxopt"),
    "2k": _tall(2_000, 50, *PEERS, "dense cvxopt"),
    "20k": _tall(20_000, 50, *PEERS),
    "heart": Case("Linear, `heart`, unscaled", (*PEERS, "dense cvxopt"), "heart"),
    "a9a": Case("Linear, `a9a`", PEERS, "a9a"),
    "w8a": Case("Linear, `w8a`, sparse", PEERS, "w8a"),
    "100k": _tall(100_000, 50, "LinearSVC"),
    "1m": _tall(1_000_000, 50),
    "text": Case("Sparse text, 20,000 × 47,000", ("LinearSVC",), partial(text, 20_000)),
    "text-200k": Case("Sparse text, 200,000 × 47,000", ("LinearSVC",), partial(text, 200_000)),
    "crammer-singer": Case("Digits, `crammer-singer`", ("LinearSVC",), digits, "crammer-singer"),
    "lasso": _lasso(2_000),
    "lasso-20k": _lasso(20_000),
    "logistic": _logistic("100,000 × 50", partial(synthetic, 100_000, 50)),
    "logistic-1m": _logistic("1,000,000 × 50", partial(synthetic, 1_000_000, 50)),
    "logistic-a9a": _logistic("`a9a`", "a9a"),
    "l1-logistic": Case(
        "Logistic with a 1-norm, the text", ("liblinear",), partial(text, 20_000), "l1-logistic"
    ),
    "transport": Case("Transport, 40 × 40", ("CVXPY Clarabel",), partial(sites, 40), "transport"),
    "rbf-2k": _tall(2_000, 50, *PEERS[:2], "dense cvxopt", rbf=True),
    "rbf-20k": _tall(20_000, 50, *PEERS[:2], rbf=True),
    "rbf-100k": _tall(100_000, 20, rbf=True),
    "pairs": Case("Digits, RBF, one against one", ("SVC",), digits, "pairs", 0.1),
    "svr": Case(
        "`epsilon-svr`, RBF, 10,000 × 20", ("SVR",), partial(wave, 10_000, 20), "epsilon-svr", 0.05
    ),
    "grid": Case("`svmguide1`, 8 C × 5 γ × 5 folds", ("GridSearchCV",), "svmguide1", "grid"),
}
