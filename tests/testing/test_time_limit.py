"""A solver that never returns is reported, and so is whatever was found before it hung."""

import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from svmsym.testing import check_solver
from tests.testing import solvers


def loop():
    while True:
        time.sleep(0.001)


def failure(fit, **options):
    with pytest.raises(AssertionError) as caught:
        check_solver(fit, "soft-margin", examples=4, **options)
    return str(caught.value)


def test_shrinking_keeps_four_rows():
    rows = []

    def fit(X, y, C):
        rows.append(len(y))
        return loop() if len(y) < 4 else solvers.wrong_bias_sign(X, y, C)

    assert "strong duality" in failure(fit) and min(rows) == 4


def test_a_lambda_that_loops_is_stopped_from_any_thread():
    workers = []
    with ThreadPoolExecutor(2) as pool:
        messages = pool.map(
            lambda _: failure(
                lambda X, y, C: workers.append(threading.current_thread()) or loop(), time_limit=0.2
            ),
            range(2),
        )
        first, second = messages
    assert first == second and "breaks its time limit" in first and "within 0.2 s" in first
    for worker in workers:
        worker.join(10)
    assert [worker.is_alive() for worker in workers] == [False, False]


def test_a_call_that_cannot_be_stopped_is_left_behind():
    stuck = threading.Event()
    assert "time limit" in failure(lambda X, y, C: stuck.wait(), time_limit=0.2)
    stuck.set()


def test_a_failure_outlives_a_later_hang():
    calls = []

    def fit(X, y, C):
        calls.append(X)
        return loop() if len(calls) > 1 else {"theta": np.full(X.shape[1], 9.0)}

    message = failure(fit, time_limit=0.5)
    assert "strong duality" in message.split("\n")[0] and "shrunk no further" in message


def test_a_solver_may_handle_signals_and_raise_its_own_timeout():
    def fit(X, y, C):
        if threading.main_thread() is caller:
            signal.signal(signal.SIGINT, signal.getsignal(signal.SIGINT))
        raise TimeoutError("its own")

    caller = threading.current_thread()
    assert "fit raised TimeoutError: its own" in failure(fit)
