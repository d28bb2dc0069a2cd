"""Deriving and certifying, which have no peers to stand beside."""

import random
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
    texts = {name: problem.text for name, problem in svmsym.catalogue().items()}
    for name, term in {"squares": "({})^2", "abs": "abs({})", "exp": "exp({})"}.items():
        texts[f"20 × 20 with {name}"] = scalar_problem(term)
    return {
        name: float(subprocess.check_output(command, input=text, encoding="utf-8"))
        for name, text in texts.items()
    }


def scalar_problem(term: str, count: int = 20) -> str:
    """Each variable has this term in the objective, and is in every constraint."""
    digits, names = random.Random(0), [f"v{k}" for k in range(count)]
    lines = [f"variable {name}" for name in names]
    lines.append(
        "minimize " + " + ".join(term.format(f"{v} - {digits.randint(1, 9)}") for v in names)
    )
    for row in range(count):
        total = " + ".join(f"{digits.randint(1, 9)} * {name}" for name in names)
        lines.append(f"u{row}: {total} <= {digits.randint(1, 9)}")
    return "\n".join(lines)


def certificate_seconds() -> tuple[float, float, str]:
    """Making and then checking a certificate for 10,000 × 50, and its kind."""
    solution = svmsym.solve("soft-margin", *synthetic(10_000, 50))
    start = time.perf_counter()
    certificate = solution.certify()
    made = time.perf_counter()
    if not certificate.check().ok:
        raise RuntimeError("the certificate fails its check")
    return made - start, time.perf_counter() - made, certificate.kind
