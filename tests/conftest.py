"""Fixtures for things that a machine may lack, and the seeded Hypothesis profile."""

import os
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def _require(present, what):
    if present:
        return
    if os.environ.get("CI"):
        pytest.fail(f"{what} is missing, and CI skips nothing")
    pytest.skip(f"{what} is missing")


@pytest.fixture(scope="session")
def shared_data():
    beside = Path(__file__).resolve().parents[2] / "shared" / "data"
    folder = Path(os.environ.get("SVMSYM_DATA") or beside).resolve()
    _require(folder.is_dir(), f"the public data, in {folder} (set SVMSYM_DATA),")
    return folder


@pytest.fixture(scope="session")
def pdflatex():
    _require(shutil.which("pdflatex"), "pdflatex")
    return "pdflatex"


@pytest.fixture(scope="session")
def lean():
    _require(shutil.which("lean"), "Lean 4")
    return "lean"


@pytest.fixture(scope="session")
def svm_train():
    _require(shutil.which("svm-train"), "LIBSVM's svm-train")
    return "svm-train"


@pytest.fixture(scope="session")
def liblinear_train():
    _require(shutil.which("liblinear-train"), "LIBLINEAR's liblinear-train")
    return "liblinear-train"
