"""The data sets, and which solvers meet on each. All are soft margin with C = 1."""

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np

DATA = Path(os.environ.get("SVMSYM_DATA") or Path(__file__).resolve().parents[2] / "shared/data")
PEERS = ("SVC", "intelex SVC", "LinearSVC", "CVXPY Clarabel")


@dataclass(frozen=True)
class Case:
    title: str
    peers: tuple[str, ...] = ()
    shape: tuple[int, int] | None = None
    file: str | None = None
    gamma: float | None = None  # None for the linear kernel

    @property
    def available(self) -> bool:
        return self.file is None or (DATA / self.file).exists()

    def load(self):
        if self.shape:
            return synthetic(*self.shape)
        from sklearn.datasets import load_svmlight_file

        X, y = load_svmlight_file(DATA / self.file)
        X.indices, X.indptr = X.indices.astype(np.int32), X.indptr.astype(np.int32)
        return (X.toarray() if X.shape[0] < 5000 else X), np.where(y == y.max(), 1.0, -1.0)


def synthetic(n: int, d: int):
    """Random ±1 labels, and x = N(0, I) + y·1.2/√d in each coordinate."""
    random = np.random.default_rng(0)
    y = random.choice([-1.0, 1.0], n)
    X = random.standard_normal((n, d))
    X += (1.2 / np.sqrt(d) * y)[:, None]
    return X, y


CASES = {
    "tiny": Case("Linear, 20 × 2", ("SVC", "CVXPY Clarabel", "dense cvxopt"), (20, 2)),
    "2k": Case("Linear, 2,000 × 50", (*PEERS, "dense cvxopt"), (2_000, 50)),
    "20k": Case("Linear, 20,000 × 50", PEERS, (20_000, 50)),
    "heart": Case("Linear, `heart`, unscaled", (*PEERS, "dense cvxopt"), file="heart"),
    "a9a": Case("Linear, `a9a`", PEERS, file="a9a"),
    "w8a": Case("Linear, `w8a`, sparse", PEERS, file="w8a"),
    "100k": Case("Linear, 100,000 × 50", ("LinearSVC",), (100_000, 50)),
    "1m": Case("Linear, 1,000,000 × 50", (), (1_000_000, 50)),
    "rbf-2k": Case("RBF, 2,000 × 50", (*PEERS[:2], "dense cvxopt"), (2_000, 50), gamma=1 / 50),
    "rbf-20k": Case("RBF, 20,000 × 50", PEERS[:2], (20_000, 50), gamma=1 / 50),
    "rbf-100k": Case("RBF, 100,000 × 20", (), (100_000, 20), gamma=1 / 20),
}
