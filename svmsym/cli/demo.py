"""svmsym demo: every stage once, on eighteen points in the plane."""

from __future__ import annotations

from fractions import Fraction

from svmsym.api.derivation import derive
from svmsym.api.solving import solve
from svmsym.cli import console
from svmsym.cli.options import Demo
from svmsym.examples import EIGHTEEN_POINTS

_PROBLEM = "soft-margin"


def run(flags: Demo) -> int:
    X, y = EIGHTEEN_POINTS
    derivation = derive(_PROBLEM)
    _stage("1. Derive the dual from the primal", derivation.text(level="brief"))
    steps = derivation.check()
    count = sum(bool(row.ok) for row in steps)
    console.result(
        f"\nAn independent, exact interpreter passed {count} checks." if steps else steps
    )

    solution = solve(_PROBLEM, X, y)
    _stage(
        f"2. Solve it on {len(y)} points, with C = {solution.parameters['C']:g}",
        "θ = ({:.6f}, {:.6f})".format(*solution["theta"]),
        f"θ₀ = {solution['theta_0']:.6f}",
        f"objective {solution.objective:.6f}, margin {solution.margin:.6f}",
    )
    verified = solution.verify()
    _stage("3. Verify the solution against the primal", verified)

    certificate = solution.certify()
    proved = certificate.check(X, y)
    _stage("4. Certify it in exact arithmetic", proved)
    theta = ", ".join(map(_signed, certificate["theta"]))
    console.result(f"\nθ = ({theta}), θ₀ = {_signed(certificate['theta_0'])}")
    for point, alpha in zip(X, certificate["alpha"], strict=True):
        if alpha:
            where = ", ".join(_signed(f"{coordinate:g}") for coordinate in point)
            console.result(f"α = {alpha} at the support vector ({where})")
    console.result("\nNext: svmsym list, svmsym derive PROBLEM, svmsym solve DATA")
    return console.SUCCESS if steps and verified and proved else console.FAILED


def _stage(title: str, *parts: object) -> None:
    console.result("\n".join([f"\n== {title} ==\n", *map(str, parts)]))


def _signed(number: Fraction | str) -> str:
    return str(number).replace("-", "−")
