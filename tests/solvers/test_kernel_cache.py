import numpy as np

from svmsym.kernels import CustomKernel
from svmsym.solvers.working_set.kernel_cache import KernelRows

POINTS = np.random.default_rng(0).normal(size=(50, 3))
GRAM = (POINTS @ POINTS.T) ** 2


def counted(rows_that_fit):
    computed = []

    def squares(a, b):
        computed.append(len(a) * len(b))
        return (a @ b.T) ** 2

    return KernelRows(CustomKernel(squares), POINTS, 8 * 50 * rows_that_fit), computed


def test_products_are_right_through_eviction_and_changes_of_focus():
    cache, random = counted(7)[0], np.random.default_rng(1)
    for turn in range(200):
        if turn % 25 == 0:
            cache.focus(np.sort(random.choice(50, random.integers(12, 51), replace=False)))
        rows, weights = random.choice(cache.columns, 11, replace=False), random.normal(size=(2, 11))
        product = cache.combine(rows, weights, cache.columns, random.random(50) < 0.8)
        np.testing.assert_allclose(product, weights @ GRAM[np.ix_(rows, cache.columns)], atol=1e-12)
    assert cache._memory.nbytes == 8 * 50 * 7


def test_only_wanted_rows_are_kept_and_a_cycle_does_not_flush_them():
    (cache, computed), everything = counted(7), np.arange(50)
    cache.focus(everything)
    cache.combine(everything, np.ones((1, 50)), everything, np.zeros(50, bool))
    assert cache._memory is None
    for expected in (10, 3, 3):
        computed.clear()
        for row in range(10):
            cache.combine(np.array([row]), np.ones((1, 1)), everything, everything < 10)
        assert sum(computed) == 50 * expected
