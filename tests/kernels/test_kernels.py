import json
import pickle
import subprocess
import sys
import tracemalloc
from dataclasses import FrozenInstanceError
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from threadpoolctl import threadpool_info, threadpool_limits

from svmsym.errors import DataError
from svmsym.kernels import (
    RBF,
    CustomKernel,
    FeatureMap,
    Linear,
    Polynomial,
    Precomputed,
    Sigmoid,
    kernel_from_json,
)
from svmsym.kernels.powers import raise_two
from svmsym.kernels.rbf import compiled_powers


def distances(a, b):
    return ((a[:, None] - b[None]) ** 2).sum(axis=2)


def mapped(a):
    return np.column_stack(
        [a[:, 0] * a[:, 2], np.sin(a[:, 1]), np.ones(len(a)), (a**2).sum(axis=1)]
    )


def cubic(a, b):
    product = a @ b.T
    return (product.toarray() if sparse.issparse(product) else product) ** 3


DEFINITIONS = [
    (Linear(), lambda a, b: a @ b.T),
    (Polynomial(), lambda a, b: (a @ b.T + 1) ** 3),
    (Polynomial(6, 0.25, -0.5), lambda a, b: (a @ b.T / 4 - 0.5) ** 6),
    (RBF(0.3), lambda a, b: np.exp(-0.3 * distances(a, b))),
    (Sigmoid(0.5, -1), lambda a, b: np.tanh(a @ b.T / 2 - 1)),
    (
        CustomKernel("exp(-norm(x - z)^2 / 2) + (dot(x, z) + 1)^2"),
        lambda a, b: np.exp(-distances(a, b) / 2) + (a @ b.T + 1) ** 2,
    ),
    (
        CustomKernel("sum(k, min(x[k], z[k])) + x2 * z[2] + norm(x) * norm(z)"),
        lambda a, b: (
            np.minimum(a[:, None], b[None]).sum(axis=2)
            + np.outer(a[:, 1], b[:, 1])
            + np.outer(np.linalg.norm(a, axis=1), np.linalg.norm(b, axis=1))
        ),
    ),
    (FeatureMap(["x1*x3", "sin(x2)", 1, "dot(x, x)"]), lambda a, b: mapped(a) @ mapped(b).T),
    (CustomKernel(cubic), cubic),
]
STORABLE = [kernel for kernel, _ in DEFINITIONS[:-1]] + [Precomputed()]


def points(count, width=3, seed=0):
    random = np.random.default_rng(seed)
    return random.normal(size=(count, width)) * (random.random((count, width)) < 0.7)


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("kernel, definition", DEFINITIONS, ids=lambda x: getattr(x, "name", ""))
def test_values_follow_the_definition(kernel, definition, store):
    a, b, rows = points(270), points(400, seed=1), np.array([399, 0, 7, 7])
    coefficients, expected = points(2, 400), definition(a, b)
    close = {"rtol": 1e-12, "atol": 1e-13 * np.abs(expected).max()}
    kernel.check(store(b))
    np.testing.assert_allclose(kernel.between(store(a), store(b)), expected, **close)
    np.testing.assert_allclose(kernel.between(a, store(b), rows), expected[:, rows], **close)
    np.testing.assert_allclose(kernel.diagonal(store(a)), definition(a, a).diagonal(), **close)
    expanded = kernel.expand(store(a), store(b), coefficients)
    np.testing.assert_allclose(expanded, coefficients @ expected.T, **close)
    assert np.array_equal(kernel.expand(store(a), store(b), 0 * coefficients), np.zeros((2, 270)))
    assert kernel.between(store(a[:0]), store(b)).shape == (0, 400)


@pytest.mark.parametrize(
    "kernel, definition", DEFINITIONS[:6], ids=lambda x: getattr(x, "name", "")
)
def test_wide_sparse_points(kernel, definition):
    wide = sparse.random_array((40, 2000), density=0.004, format="csr", rng=0)
    expected = definition(wide.toarray(), wide.toarray())
    np.testing.assert_allclose(kernel.between(wide, wide), expected, atol=1e-13)


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
def test_precomputed_takes_columns(store):
    train, new, rows = points(9) @ points(9).T, points(4, 9), np.array([8, 2])
    Precomputed().check(store(train))
    assert np.array_equal(Precomputed().between(store(new), store(train), rows), new[:, rows])
    assert np.array_equal(Precomputed().diagonal(store(train)), train.diagonal())
    np.testing.assert_allclose(
        Precomputed().expand(store(new), train, train[:2]), train[:2] @ new.T
    )


@given(
    st.sampled_from([1, 2, 7, 60]),
    st.integers(-6, 8),
    st.sampled_from([0, 4096, 1e6, -1e12]),
    st.sampled_from([0, 30, 1e7]),
    st.integers(-2, 1),
)
def test_rbf_is_accurate_whatever_the_scale_offset_and_clusters(width, power, offset, apart, rate):
    x = (points(60, width) + apart * (np.arange(60) % 3)[:, None]) * 10.0**power + offset
    x[5] = x[17]
    kernel = RBF(10.0 ** (rate - 2 * power) / width)
    exact = np.exp(-kernel.gamma * distances(x, x))
    for is_compiled in (False, True):
        with compiled_powers(is_compiled):
            gram = kernel.between(x, x)
        assert np.abs(gram - exact).max() <= kernel.rounding(x) < 4e-15
        assert (gram.diagonal() == 1).all() and gram[5, 17] == 1 and gram.max() == 1


def test_compiled_powers_are_within_one_rounding():
    random = np.random.default_rng(0)
    exponents = np.concatenate([-899 * random.random(2000) ** 4, -np.arange(1800) / 2, [1e-16]])
    raise_two(powers := exponents.copy(), -900.0)
    with mpmath.workdps(40):
        errors = [abs(p / 2 ** mpmath.mpf(x) - 1) for p, x in zip(powers, exponents, strict=True)]
    assert max(errors) <= np.finfo(float).eps
    raise_two(edges := np.array([0, -3, -900, -1e300, -np.inf, np.nan]), -900.0)
    np.testing.assert_array_equal(edges, [1, 0.125, 0, 0, 0, np.nan])


def test_compiled_powers_fill_part_of_a_table():
    x, table = points(9), np.zeros((9, 12))
    with compiled_powers():
        RBF()._tiles(x, x, None)(slice(9), slice(9), table[:, :9])
    np.testing.assert_allclose(table, np.pad(RBF().between(x, x), ((0, 0), (0, 3))), rtol=5e-16)


@pytest.mark.parametrize("is_compiled", [False, True])
def test_rbf_on_extreme_points(is_compiled):
    with compiled_powers(is_compiled):
        _check_extreme_points()


def _check_extreme_points():
    assert RBF().between([[4096]], [[4097], [0]]) == pytest.approx(
        np.array([[np.exp(-1), 0]]), abs=2e-16
    )
    huge = np.array([[1e200], [-1e200], [0], [1]])
    np.testing.assert_allclose(
        RBF().between(huge, huge), np.eye(4) + np.exp(-1) * (huge + huge.T == 1)
    )
    wide = sparse.csr_array(([1e8, 1e8 + 1], ([0, 1], [0, 0])), shape=(2, 5000))
    assert RBF().between(wide, wide)[0, 1] == pytest.approx(np.exp(-1), abs=2e-16)


@pytest.mark.parametrize(
    "kernel, exact",
    [
        (Linear(), lambda t: t),
        (Polynomial(5, 0.1, 1), lambda t: (mpmath.mpf(0.1) * t + 1) ** 5),
        (Sigmoid(0.01, 0.5), lambda t: mpmath.tanh(mpmath.mpf(0.01) * t + 0.5)),
    ],
)
def test_rounding_bounds_the_error_and_is_not_far_above_it(kernel, exact):
    x = points(15, 40)
    gram, size = kernel.between(x, x), np.sqrt(kernel.diagonal(x))
    with mpmath.workdps(40):
        worst = max(
            abs(exact(mpmath.fdot(x[i], x[j])) - gram[i, j]) / size[i] / size[j]
            for i, j in np.ndindex(15, 15)
        )
    assert worst <= kernel.rounding(x) <= 100 * worst


def test_threads_change_nothing_and_expand_stays_small():
    x, coefficients = points(4000), points(1, 4000)
    with threadpool_limits(1):
        alone = RBF().expand(x, x, coefficients)
    with threadpool_limits(2):
        before = threadpool_info()
        tracemalloc.start()
        together = RBF().expand(x, x, coefficients)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert threadpool_info()[: len(before)] == before
    assert np.array_equal(alone, together)
    assert peak < 8 * 4000**2 / 10


@pytest.mark.parametrize("kernel", STORABLE, ids=lambda kernel: kernel.name)
def test_kernels_are_values(kernel):
    kernel.between(np.eye(3), np.eye(3))
    copies = (
        pickle.loads(pickle.dumps(kernel)),
        kernel_from_json(json.loads(json.dumps(kernel.to_json()))),
    )
    assert {kernel, *copies} == {kernel}
    assert STORABLE.count(kernel) == 1
    with pytest.raises(FrozenInstanceError):
        kernel.gamma = 2


def test_arguments_are_normalised():
    assert Polynomial(np.int64(2), Fraction(1, 2), np.float32(1)) == Polynomial(
        degree=2.0, gamma=0.5
    )
    assert RBF(1).to_json() == {"name": "rbf", "gamma": 1.0}


def test_definiteness_is_claimed_only_by_theorem():
    claims = [kernel.positive_semidefinite for kernel, _ in DEFINITIONS]
    assert claims == [True, True, None, True, None, True, None, True, None]
    assert Precomputed().positive_semidefinite is None


@pytest.mark.parametrize(
    "kind, argument, values",
    [
        (RBF, "gamma", [0, -1, np.nan, np.inf, "scale", None, True, 10**400, 1j]),
        (Polynomial, "degree", [0, 2.5, 101, "3", True, np.nan]),
        (Polynomial, "gamma", [0]),
        (Sigmoid, "coef0", [np.inf, [1]]),
        (CustomKernel, "f", [3, None]),
        (FeatureMap, "features", ["x1", [], 3, ["x1"] * 2001]),
    ],
)
def test_bad_arguments_are_named(kind, argument, values):
    for value in values:
        with pytest.raises(DataError, match=f"{kind.__name__}: {argument} must"):
            kind(**{argument: value})


@pytest.mark.parametrize(
    "kernel, x, message",
    [
        (Precomputed(), np.ones((2, 3)), "square, not 2 × 3"),
        (Precomputed(), [[1, 2], [3, 1]], "row 0, column 1 is 2.0"),
        (Precomputed(), [[1, 0], [0, np.inf]], "row 1"),
        (Linear(), [[1], [1e200]], "overflows.* row 1"),
        (Polynomial(100), [[1], [1], [1e3]], "overflows.* row 2"),
        (Polynomial(100, 1, -1e6), [[1e3], [-1e3]], "overflows.* row 0"),
        (Sigmoid(), [[1e200, -1e200]], "row 0"),
        (CustomKernel("x1 * z1^2"), [[1], [2]], "rows 0 and 1 give 4.0 one way and 2.0"),
        (CustomKernel("exp(dot(x, z))"), [[1], [30]], "overflows.* row 1"),
        (CustomKernel("sqrt(dot(x, z))"), [[1], [-2]], r"undefined at x = \[1.\], z = \[-2.\]"),
        (CustomKernel("x3 * z3"), [[1, 2]], "coordinate 3, but X has 2"),
        (CustomKernel(lambda a, b: 1.0), [[1], [2]], r"shape \(2, 2\)"),
        (CustomKernel(lambda a, b: 1j * a @ b.T), [[1], [2]], "real number"),
        (FeatureMap(["x1", "x2"]), [[1]], "X has 1 features, but the feature map takes 2$"),
        (FeatureMap(["x1"]), [[1, 2]], "pass width=2"),
        (FeatureMap(["x1", "log(x1)"]), [[1], [0]], r"log\(x1\) .* row 1"),
    ],
)
def test_check_refuses(kernel, x, message):
    with pytest.raises(DataError, match=message):
        kernel.check(np.array(x, dtype=float))


@pytest.mark.parametrize("kernel", [Linear(), RBF(), Precomputed()])
def test_new_points_of_another_width_are_refused(kernel):
    with pytest.raises(DataError, match=r"X.* 2"):
        kernel.between(np.ones((1, 2)), np.eye(3))
    with pytest.raises(DataError, match=r"X.* 2"):
        kernel.expand(np.ones((1, 2)), np.eye(3), np.ones((1, 3)))


def test_a_function_cannot_change_the_points_or_be_stored():
    def careless(a, b):
        a *= 2
        return a @ b.T

    x = np.eye(2)
    assert np.array_equal(CustomKernel(careless).between(x, x), 2 * np.eye(2))
    assert np.array_equal(x, np.eye(2))
    with pytest.raises(DataError, match="Python function cannot be stored"):
        CustomKernel(careless).to_json()


JUNK = st.sampled_from([None, True, "", "(", [], [[]], [None], {}, {"a": 1}, float("nan")])


@given(st.sampled_from(STORABLE), st.integers(0, 4), JUNK, st.booleans())
def test_damaged_json_is_refused(kernel, place, junk, drop):
    stored = kernel.to_json()
    key = [*stored, "extra"][place % (len(stored) + 1)]
    if drop and key in stored:
        del stored[key]
    else:
        stored[key] = [junk] if key == "width" else junk
    for damaged in (stored, junk):
        with pytest.raises(DataError, match="stored kernel"):
            kernel_from_json(damaged)


def test_importing_loads_neither_sympy_nor_numba():
    code = (
        "import sys, svmsym.kernels as k, svmsym.solvers.working_set;"
        "k.RBF().between([[1]], [[2]]); print({'sympy', 'numba', 'lark'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
