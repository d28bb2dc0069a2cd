"""Print the benchmark as Markdown. Name cases to run only those, or a part, as sweep:nu-svc,rbf."""

import importlib.util
import json
import re
import subprocess
import sys

from benchmarks import accuracy, symbolic, trials
from benchmarks.cases import CASES, DATA

_FLOOR = 1e-15  # below this, a float64 judge sees only its own rounding


def measure(case: str, solver: str) -> dict:
    command = [sys.executable, "-m", "benchmarks.measure", case, solver]
    return json.loads(subprocess.check_output(command).splitlines()[-1])


def compare(names: list[str]) -> None:
    print("| Case | Solver | Time | Time ÷ svmsym's | Gap | Peak memory |\n|" + "---|" * 6)
    has_intelex = importlib.util.find_spec("sklearnex") is not None
    for name in names:
        case = CASES[name]
        if not case.available:
            print(f"| {case.title} | skipped: {DATA} lacks it | | | | |")
            continue
        ours = measure(name, "svmsym")
        for solver in ("svmsym", *(p for p in case.peers if has_intelex or "intelex" not in p)):
            result = ours if solver == "svmsym" else measure(name, solver)
            gap, seconds = (result["primal"] - ours["dual"]) / result["primal"], result["seconds"]
            cells = (
                case.title if solver == "svmsym" else "",
                solver,
                f"{seconds:.3g} s" if seconds >= 0.1 else f"{seconds * 1000:.3g} ms",
                f"{seconds / ours['seconds']:.3g}",
                f"{gap:.0e}" if gap > _FLOOR else f"< {_FLOOR:.0e}",
                f"{result['peak'] / 2**20:,.0f} MiB",
            )
            print(f"| {' | '.join(cells)} |", flush=True)


def derive() -> None:
    seconds = symbolic.derivation_seconds()
    print(
        "\nDerived and checked, in seconds:", ", ".join(f"{n} {s:.2f}" for n, s in seconds.items())
    )


def certify() -> None:
    made, checked, kind = symbolic.certificate_seconds()
    print(
        f"\nCertified 10,000 × 50 ({kind}) in {made:.2f} s; checking it again took {checked:.2f} s."
    )


def stress(*words: str) -> None:
    accuracy.tally(trials.badly_scaled(), words)


def sweep(*words: str) -> None:
    if absent := [file for file in trials.FILES if not (DATA / file).exists()]:
        print(f"\nThe sweep leaves out what {DATA} lacks: {', '.join(absent)}")
    accuracy.tally(trials.public([file for file in trials.FILES if file not in absent]), words)


OTHERS = {"derive": derive, "certify": certify, "stress": stress, "sweep": sweep}

if __name__ == "__main__":
    chosen = sys.argv[1:] or [*CASES, *OTHERS]
    if unknown := {name for name in chosen if not name.startswith(("stress:", "sweep:"))} - {
        *CASES,
        *OTHERS,
    }:
        sys.exit(
            f"no case {', '.join(sorted(unknown))}: choose from {', '.join([*CASES, *OTHERS])}"
        )
    if cases := [name for name in chosen if name in CASES]:
        compare(cases)
    for name in chosen:
        kind, *words = re.split("[:,]", name)
        if kind in OTHERS:
            OTHERS[kind](*words)
