"""The files that `solve` writes."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from svmsym.api.solution import Solution
from svmsym.cli import console, paths, values
from svmsym.cli.context import Context
from svmsym.cli.inputs import has_lines
from svmsym.cli.options import Solve
from svmsym.errors import DataError, Infeasible, SvmsymError
from svmsym.files import Dataset
from svmsym.ground.read_options import ReadOptions
from svmsym.model import Model, Scaling
from svmsym.model.samples import Samples
from svmsym.model.training import pairing_of
from svmsym.symbolic.engine import derived

_MOST_NAMES = 1000


class Writer:
    """Making one checks every path, and every library that writing will need."""

    def __init__(self, outputs: Solve, reading: ReadOptions) -> None:
        self._outputs, self._reading = outputs, reading
        self._check([None])
        self._style = values.style(outputs.style)
        if self._style and not (outputs.plot or outputs.report):
            raise DataError(f"--{min(self._style)} is for --plot and --report: add one of them")
        if outputs.plot:
            paths.check_suffix("--plot", outputs.plot, (".pgf", ".png", ".svg", ".pdf"))
            import_module("matplotlib")
        suffixes = (".md", ".tex", ".pdf")
        if outputs.report and paths.check_suffix("--report", outputs.report, suffixes) == ".pdf":
            paths.require_pdflatex("--report")

    def expect(self, samples: Samples) -> None:
        """Check the letters, and the further names that one against one brings."""
        if self._style:
            from svmsym.plot.lettering import letters_of

            letters_of(derived(samples.problem).record, self._style)
        if pairing := pairing_of(samples):
            self._check(list(pairing.pairs))

    def _check(self, pairs: list[Any]) -> None:
        named = [(flag, path) for pair in pairs for flag, path in self._of_solution(pair)]
        inputs = self._outputs.data, self._outputs.problem
        paths.check_outputs([("--save", self._outputs.save), *named], inputs)

    def _of_solution(self, pair: tuple[int, int] | None) -> Iterator[tuple[str, str]]:
        """The first and third classes' plot.png is plot-1v3.png."""
        for name in ("certificate", "plot", "report"):
            if (path := getattr(self._outputs, name)) is None:
                continue
            if pair:
                path = str(Path(path).with_stem(f"{Path(path).stem}-{pair[0] + 1}v{pair[1] + 1}"))
            yield f"--{name}", path

    def write(self, model: Model, dataset: Dataset | None) -> int:
        """Write all that can be written, and give the exit status for any that cannot."""
        statuses = [console.SUCCESS]
        if self._outputs.save:
            statuses.append(_attempt("--save", self._outputs.save, model.save))
        positions: list[Any] = model._pairing.pairs if model._pairing else [None]
        names = (
            dataset.feature_names
            if dataset and math.prod(dataset.X.shape[1:]) <= _MOST_NAMES
            else None
        )
        if names and model.scaling:
            names = [f"{name} (scaled)" for name in names]
        pairs: list[Any] = model.pairs if model._pairing else [None]
        for solution, pair, labels in zip(model.solutions, positions, pairs, strict=True):
            context = Context(model.layout, self._reading, model.scaling, labels)
            writers = {
                "--certificate": partial(_certificate, solution.certify, context),
                "--plot": partial(_plot, solution, names, **self._style),
                "--report": partial(
                    _report, solution, names, context, _lines(dataset, labels), **self._style
                ),
            }
            statuses += [_attempt(flag, to, writers[flag]) for flag, to in self._of_solution(pair)]
        return max(statuses)

    def refutation(
        self, error: Infeasible, dataset: Dataset | None, scaling: Scaling | None
    ) -> None:
        if self._outputs.certificate is None:
            return
        if error._prove is None:
            console.remark("No certificate is written: there is nothing to certify.")
            return
        layout = dataset.layout if dataset else None
        context = Context(layout, self._reading, scaling, vars(error).get("pair"))
        write = partial(_certificate, error.certify, context)
        _attempt("--certificate", self._outputs.certificate, write)


def _attempt(flag: str, path: str, write: Callable[[str], None]) -> int:
    try:
        write(path)
    except SvmsymError as error:
        console.remark(f"error: {flag}: {error}")
        unproved = flag == "--certificate" and not str(error).startswith("cannot write")
        return console.FAILED if unproved else console.BAD_INPUT
    console.remark(f"Wrote {path}")
    return console.SUCCESS


def _certificate(certify: Callable[[], Any], context: Context, path: str) -> None:
    certificate = certify().with_context(context.to_json())
    certificate.save(path)
    console.remark(f"Certified ({certificate.kind}): {certificate.reason}")


def _plot(solution: Solution, names: list[str] | None, path: str, **style: Any) -> None:
    from svmsym.plot import save_plot

    save_plot(solution, path, names, **style)


def _report(
    solution: Solution,
    names: list[str] | None,
    context: Context,
    lines: list[int] | None,
    path: str,
    **style: Any,
) -> None:
    from svmsym.plot.report import write_report

    if find_spec("matplotlib") is None:
        console.remark("The report has no figures: they need svmsym's plot extra.")
    write_report(solution, path, names, notes=context.notes, lines=lines, **style)


def _lines(dataset: Dataset | None, pair: tuple[Any, Any] | None) -> list[int] | None:
    """The file's line of each row that one solution was fitted to."""
    if dataset is None or not has_lines(dataset):
        return None
    kept = slice(None) if pair is None or dataset.y is None else np.isin(dataset.y, pair)
    return dataset.lines[kept].tolist()
