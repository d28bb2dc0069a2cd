"""svmsym check."""

from __future__ import annotations

from fractions import Fraction
from typing import Any

from svmsym.certificates import Certificate
from svmsym.cli import console, inputs
from svmsym.cli.context import Context, ScalingDiffers
from svmsym.cli.options import Check
from svmsym.cli.results import assigned
from svmsym.model.samples import Samples
from svmsym.printing import escaped
from svmsym.report import Report, Row


def run(flags: Check) -> int:
    path, data, reading = flags.certificate, flags.data, flags.reading
    certificate = Certificate.load(path)
    problem, context = certificate.problem, Context.from_json(certificate.context, path)
    reading = reading if data is None else context.options(reading)
    dataset = inputs.read_training(problem, data, reading, context.layout)
    given = inputs.settings(problem, flags.settings)
    if not (certificate._fields["fractions"] or certificate._fields["fraction_digests"]):
        given = {name: _rounded(name, value) for name, value in given.items()}
    arguments = inputs.training_arguments(problem, dataset, given, certificate.parameters)
    kernels = certificate.kernels
    try:
        samples = context.applied(Samples.of(problem, None, None, arguments, kernels))
    except ScalingDiffers as error:
        report = Report(f"Certificate of {problem.title}", (Row("data", False, note=str(error)),))
    else:
        with inputs.naming_lines(None if context.pair else dataset, problem):
            report = certificate.check(**samples.arguments)

    if flags.json:
        bounds = certificate.bounds if report.ok else None
        fields = {
            "verified": report.ok,
            "kind": certificate.kind,
            **report.to_json(),
            "bounds": bounds and certificate._fields["bounds"],
            "parameters": certificate.parameters,
            "fractions": certificate._fields["fractions"],
            "kernels": {name: kernel.to_json() for name, kernel in kernels.items()},
            "notes": [*report.notes, *context.notes],
        }
        console.result(console.as_json(fields))
    else:
        stated = [assigned(certificate.parameters), *dict.fromkeys(map(repr, kernels.values()))]
        setting = [f"The problem has {', '.join(filter(None, stated))}."] if any(stated) else []
        notes = [escaped(note) if context.pair else note for note in context.notes]
        console.result("\n".join([str(report), *setting, *notes]))
    return console.SUCCESS if report.ok else console.FAILED


def _rounded(name: str, value: Any) -> Any:
    """Version 1 of a certificate holds --set a=1/3 as a float."""
    if isinstance(value, list):
        return [_rounded(name, entry) for entry in value]
    if isinstance(value, Fraction):
        console.remark(f"The certificate holds floats, so {value} in {name} is its nearest float.")
        return float(value)
    return value
