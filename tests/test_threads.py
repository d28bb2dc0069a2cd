"""Public functions give the same answers from several threads, and leave the process as it was."""

import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import count

import flint
import numpy as np
import pytest
from threadpoolctl import threadpool_info

import svmsym
from svmsym import RBF, solve
from svmsym.examples import EIGHTEEN_POINTS, TWENTY_POINTS
from svmsym.model import cross_validate

X, Y = TWENTY_POINTS
FRESH = count()


def at_once(job, times=4):
    before = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            return list(pool.map(lambda _: job(), range(times)))
    finally:
        sys.setswitchinterval(before)


def shared_state():
    threads = [pool["num_threads"] for pool in threadpool_info()]
    return flint.ctx.prec, list(warnings.filters), np.geterr(), threads


def a_new_derivation():
    text = f"{svmsym.derive('hard-margin').problem.text}\n# {next(FRESH)}"  # in no cache
    derivation = svmsym.derive(svmsym.Problem.parse(text))
    return str(derivation.dual), derivation.check().ok, derivation.latex()


@cache
def libsvm_model():
    return pytest.importorskip("sklearn.svm").SVC().fit(X, Y)


JOBS = {
    "derive": a_new_derivation,
    "working set": lambda: solve("nu-svc", X, Y, kernel=RBF(), method="working-set").objective,
    "cvxopt": lambda: solve("nu-svr", X, Y, method="cvxopt").objective,
    "formula": lambda: solve("svdd", X, kernel=svmsym.CustomKernel("(dot(x, z) + 1)^2")).objective,
    "verify": lambda: str(svmsym.verify("soft-margin", X, Y, {"theta": [1, 0]})),
    "certify": lambda: solve("soft-margin", X, Y, kernel=RBF()).certify().bounds,
    "search": lambda: repr(cross_validate("soft-margin", X, Y, grid={"C": [0.1, 1]}, folds=2)),
    "threshold": lambda: svmsym.margins.threshold(*EIGHTEEN_POINTS, exact=True),
    "audit": lambda: str(svmsym.audit(libsvm_model(), X, Y)),
}


@pytest.mark.parametrize("name", JOBS)
def test_each_thread_gets_the_answer_of_one(name):
    alone = JOBS[name]()
    before = shared_state()
    assert at_once(JOBS[name]) == [alone] * 4
    assert shared_state() == before


@pytest.mark.parametrize("precision", [10, 53])
def test_checking_neither_needs_nor_changes_the_precision_of_flint(precision):
    certificate = solve("soft-margin", X, Y, kernel=RBF(gamma=0.5)).certify()
    expected, before, flint.ctx.prec = certificate.check().to_json(), flint.ctx.prec, precision
    try:
        assert at_once(lambda: certificate.check().to_json(), 40) == [expected] * 40
        assert expected["ok"] and flint.ctx.prec == precision
    finally:
        flint.ctx.prec = before


def test_a_search_withholds_no_warning_of_another_thread():
    inside, done = threading.Event(), threading.Event()

    def kernel(a, b):
        if len(a) < len(X):  # a fold, whose own warnings the search withholds
            inside.set()
            done.wait(30)
        return a @ b.T

    search = {"kernel": svmsym.CustomKernel(kernel), "grid": {"C": [1]}, "folds": 2}
    with pytest.warns(svmsym.AccuracyWarning), ThreadPoolExecutor(1) as pool:
        running = pool.submit(cross_validate, "soft-margin", X, Y, **search)
        assert inside.wait(30)
        solve("soft-margin", X, Y, tolerance=1e-300)
        done.set()
        running.result()
