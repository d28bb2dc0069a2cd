"""What versions just below the bounds in pyproject.toml get wrong without any other sign."""

import numpy as np
import pytest
from threadpoolctl import threadpool_info

import svmsym
from svmsym.ground.threads import one_blas_thread


def test_a_kernel_takes_a_minimum():
    kernel = svmsym.CustomKernel("sum(k, min(x[k], z[k]))")
    assert kernel.between([[1, 5], [2, 0]], [[3, 4]]).tolist() == [[5], [2]]


def test_the_thread_limit_reaches_the_blas_of_numpy():
    if np.show_config("dicts")["Build Dependencies"]["blas"]["name"] != "scipy-openblas":
        pytest.skip("this NumPy does not bundle OpenBLAS")
    with one_blas_thread():
        pools = [pool for pool in threadpool_info() if "numpy" in pool["filepath"]]
    assert {pool["num_threads"] for pool in pools} == {1}
