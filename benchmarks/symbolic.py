"""Deriving and certifying, which have no peers to stand beside."""

import subprocess
import sys
import time

import svmsym
from benchmarks.cases import synthetic

_DERIVE = """
import sys, time
from svmsym import Problem, derive
text = sys.stdin.read()
start = time.perf_counter()
derive(Problem.parse(text))
print(time.perf_counter() - start)
"""


def derivation_seconds() -> dict[str, float]:
    """Parsing, deriving and checking each entry in a new process, after its imports."""
    command = [sys.executable, "-X", "utf8", "-c", _DERIVE]
    return {
        name: float(subprocess.check_output(command, input=problem.text, encoding="utf-8"))
        for name, problem in svmsym.catalogue().items()
    }


def certificate_seconds() -> tuple[float, float, str]:
    """Making and then checking a certificate for 10,000 × 50, and its kind."""
    solution = svmsym.solve("soft-margin", *synthetic(10_000, 50))
    start = time.perf_counter()
    certificate = solution.certify()
    made = time.perf_counter()
    if not certificate.check().ok:
        raise RuntimeError("the certificate fails its check")
    return made - start, time.perf_counter() - made, certificate.kind
