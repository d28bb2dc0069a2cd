from functools import partial

import pytest

from tests.auditing.samples import run_svm_train


@pytest.fixture
def train(svm_train, tmp_path):
    return partial(run_svm_train, svm_train, tmp_path)
