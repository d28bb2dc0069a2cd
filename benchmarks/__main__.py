"""Print the benchmark as Markdown. Name cases to run only those, or parts: problems:dwd,huber."""

import importlib.util
import json
import re
import subprocess
import sys

from benchmarks import accuracy, path, problems, symbolic, trials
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
            cells = (
                case.title if solver == "svmsym" else "",
                solver,
                _time(result),
                f"{result['seconds'] / ours['seconds']:.3g}",
                _gap(result, ours),
                _memory(result),
            )
            print(f"| {' | '.join(cells)} |", flush=True)


def _time(result: dict) -> str:
    seconds = result["seconds"]
    return f"{seconds:.3g} s" if seconds >= 0.1 else f"{seconds * 1000:.3g} ms"


def _gap(result: dict, ours: dict) -> str:
    """A point that breaks its constraints can lie below the dual, so this is a distance."""
    if result["primal"] is None:
        return f"{result['accuracy']:.2%} right"
    gap = abs(result["primal"] - ours["dual"]) / abs(result["primal"])
    return f"{gap:.0e}" if gap > _FLOOR else f"< {_FLOOR:.0e}"


def _memory(result: dict) -> str:
    return f"{result['peak'] / 2**20:,.0f} MiB"


def every_problem(*names: str) -> None:
    titles = "Time", "Clarabel's ÷ ours", "Gap", "Clarabel's", "Peak memory", "Clarabel's"
    print(f"\n| Problem | {' | '.join(titles)} |\n|" + "---|" * 7)
    for name, ours, peer in problems.measure(list(names)):
        ratio = f"{peer['seconds'] / ours['seconds']:.2g}" if peer else "it fails"
        gap, memory = (_gap(peer, ours), _memory(peer)) if peer else ("", "")
        cells = f"`{name}`", _time(ours), ratio, _gap(ours, ours), gap, _memory(ours), memory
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


OTHERS = {
    "problems": every_problem,
    "path": path.report,
    "derive": derive,
    "certify": certify,
    "stress": stress,
    "sweep": sweep,
}

if __name__ == "__main__":
    chosen = sys.argv[1:] or [*CASES, *OTHERS]
    parts = ("problems:", "stress:", "sweep:")
    if unknown := {name for name in chosen if not name.startswith(parts)} - {*CASES, *OTHERS}:
        sys.exit(
            f"no case {', '.join(sorted(unknown))}: choose from {', '.join([*CASES, *OTHERS])}"
        )
    if cases := [name for name in chosen if name in CASES]:
        compare(cases)
    for name in chosen:
        kind, *words = re.split("[:,]", name)
        if kind in OTHERS:
            OTHERS[kind](*words)
