"""However a sparse matrix spells its entries, it means its dense matrix, and is left as it was."""

import pickle

import numpy as np
import pytest
from scipy import sparse
from sklearn import svm

import svmsym
from svmsym import RBF, Polynomial
from svmsym.model import cross_validate, fit
from svmsym.sklearn import SVC, SVR

WORDS = np.random.default_rng(0).integers(0, 5, (18, 9))
STARTS, Y = np.arange(0, WORDS.size + 1, 9), np.arange(18) % 3
COUNTS = np.ones(WORDS.size)
COUNTS[::7] = 0


def repeated(kind=sparse.csr_matrix, dtype=float):
    """As word counts are built: repeated and unsorted, and here with explicit zeros too."""
    indices = WORDS.ravel().astype(np.int32), STARTS.astype(np.int32)
    return kind((COUNTS.astype(dtype), *indices), shape=(18, 5))


def read_only():
    matrix = repeated(sparse.csr_array)
    for array in (matrix.data, matrix.indices, matrix.indptr):
        array.flags.writeable = False
    return matrix


SPELLINGS = {
    "csr": repeated,
    "whole numbers": lambda: repeated(dtype=int),
    "read only": read_only,
    "coo": lambda: sparse.coo_array((COUNTS, (np.arange(WORDS.size) // 9, WORDS.ravel()))),
    "csc": lambda: repeated().tocsc(),
}
DENSE = repeated().toarray()
USES = {
    "SVC": lambda X: SVC().fit(X, Y).decision_function(X),
    "weights": lambda X: SVR(kernel="poly").fit(X, Y, sample_weight=1 + Y).predict(X),
    "callable": lambda X: SVC(kernel=lambda a, b: a @ b.T).fit(X, Y).decision_function(X),
    "solve": lambda X: svmsym.solve("svdd", X, C=0.2).decision_function(X),
    "fit": lambda X: fit("soft-margin", X, Y, kernel=RBF(), scale="range").decision_function(X),
    "maxabs": lambda X: fit("soft-margin", X, Y, scale="maxabs").decision_function(X),
    "verify": lambda X: fit("soft-margin", DENSE, Y, kernel=Polynomial()).verify(X, Y).ok,
    "search": lambda X: cross_validate("epsilon-svr", X, Y, folds=2).best.score,
    "audit": lambda X: svmsym.audit(svm.SVC(tol=0.1).fit(DENSE, Y), X, Y).gap,
    "kernel": lambda X: np.vstack([RBF().between(X, X), Polynomial().diagonal(X)]),
}


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_it_is_as_for_the_dense_matrix(spelling, use):
    X = SPELLINGS[spelling]()
    assert np.array_equal(X.toarray(), DENSE)
    before = pickle.dumps(sparse.coo_array(X, copy=True).coords), X.data.tolist()
    assert USES[use](X) == pytest.approx(USES[use](DENSE), abs=1e-6)
    assert (pickle.dumps(sparse.coo_array(X, copy=True).coords), X.data.tolist()) == before


def test_maxabs_keeps_a_matrix_sparse_that_could_not_be_dense(tmp_path):
    X = sparse.csr_array(([2.0, -8, 5, 1], ([0, 1, 2, 3], [0, 0, 9, 9])), shape=(4, 12))
    model = fit("soft-margin", X, [0, 1, 0, 1], scale="maxabs")
    assert model.scaling.apply(X).data.tolist() == [0.25, -1, 1, 0.2]
    model.save(tmp_path / "model.json")
    loaded = svmsym.load(tmp_path / "model.json")
    assert loaded.verify(X, [0, 1, 0, 1]).ok
    assert loaded.decision_function(X.toarray()) == pytest.approx(model.decision_function(X))
    huge = 3 * sparse.eye_array(1_000_000, format="csr")
    assert type(model.scaling).fit("maxabs", huge).apply(huge).sum() == 1_000_000
