"""Sparse symmetric factors and batches of small inverses, against dense algebra."""

import numpy as np
import pytest
from cvxopt import cholmod
from scipy import sparse

from svmsym.errors import DataError
from svmsym.ground import memory
from svmsym.solvers.curved.pieces import _inverses
from svmsym.solvers.symmetric import Pattern


def pattern_of(matrix):
    lower = sparse.coo_array(np.tril(matrix))
    pattern = Pattern(lower.row, lower.col, len(matrix))
    return pattern, pattern.summed(lower.data)


def graph(size, links):
    random = np.random.default_rng(0)
    half = np.triu(
        random.normal(size=(size, size)) * (random.random((size, size)) < links / size), 1
    )
    return half + half.T + np.diag(1 + abs(half + half.T).sum(axis=1))


@pytest.mark.parametrize("definite", [True, False])
@pytest.mark.parametrize("size, links", [(30, 3), (700, 1), (700, 20)])
def test_each_inverse_outlives_the_next(size, links, definite):
    matrix, options = graph(size, links), dict(cholmod.options)
    if not definite:
        matrix[np.diag_indices(size)] *= np.resize([1, -1], size)
    pattern, entries = pattern_of(matrix)
    first, second = (pattern.inverse(scale * entries, definite) for scale in (1, 2))
    right = np.random.default_rng(1).normal(size=(size, 2))
    np.testing.assert_allclose(matrix @ first(right), right, atol=1e-11)
    np.testing.assert_allclose(2 * matrix @ second(right[:, 0]), right[:, 0], atol=1e-11)
    assert (pattern.work > size**3 / 100) == (links == 20) and cholmod.options == options


def test_an_order_that_loses_digits_gives_way_to_pivoting():
    matrix = np.array([[1e-30, 1, 2], [1, -1e-30, 3], [2, 3, 1e-30]])
    pattern, entries = pattern_of(matrix)
    np.testing.assert_allclose(matrix @ pattern.inverse(entries, False)(np.ones(3)), 1)


def test_fill_is_guarded(monkeypatch):
    pattern, entries = pattern_of(graph(700, 20))
    monkeypatch.setattr(memory, "_ALWAYS_FITS", 0)
    monkeypatch.setattr(memory, "available_memory", lambda: 10**6)
    with pytest.raises(DataError, match="the factor of a system in 700 unknowns"):
        pattern.inverse(entries, True)


@pytest.mark.parametrize("size", [2, 3, 7])
def test_small_blocks_are_inverted_with_pivoting(size):
    blocks = np.random.default_rng(0).normal(size=(size, size, 200))
    blocks[0, 0, ::2] = 0
    products = np.einsum("abk,bck->kac", blocks, _inverses(blocks.copy()))
    np.testing.assert_allclose(products, np.broadcast_to(np.eye(size), products.shape), atol=1e-9)
