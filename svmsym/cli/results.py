"""A fitted model, and a cross-validation, as text and as the fields of a JSON object."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict
from fractions import Fraction
from typing import Any

import numpy as np

from svmsym.api.solution import Solution
from svmsym.files.predictions import on_one_line
from svmsym.kernels import Linear
from svmsym.kernels.listed import KernelList
from svmsym.model import Model, Search, Trial
from svmsym.model.selection import ACCURACY
from svmsym.printing import escaped
from svmsym.symbolic.kernel_form import sample_set

_MOST_SHOWN = 30


def quality(predicted: np.ndarray, truth: np.ndarray, labelled: bool) -> dict[str, Any]:
    rows = len(truth)
    if labelled:
        pairs = zip(predicted.tolist(), truth.tolist(), strict=True)
        correct = sum(ours == theirs for ours, theirs in pairs)
        return {"accuracy": correct / rows, "correct": correct, "rows": rows}
    errors = predicted - truth
    with np.errstate(over="ignore"):
        squared, absolute = float(np.mean(errors**2)), float(np.mean(np.abs(errors)))
    return {"mean_squared_error": squared, "mean_absolute_error": absolute, "rows": rows}


def quality_line(scored: Mapping[str, Any]) -> str:
    if "accuracy" in scored:
        return f"accuracy {100 * scored['accuracy']:.6g}% ({scored['correct']}/{scored['rows']})"
    return (
        f"mean squared error {scored['mean_squared_error']:.6g}, "
        f"mean absolute error {scored['mean_absolute_error']:.6g}"
    )


def _variables(solution: Solution) -> dict[str, Any]:
    """The variables that do not have one entry a sample."""
    samples = sample_set(solution.problem)
    return {
        d.name: solution[d.name]
        for d in solution.problem.variables
        if d.name in solution and all(i.size != samples for i in d.letters)
    }


def as_fields(model: Model, scored: Mapping[str, Any] | None) -> dict[str, Any]:
    kernel: Any = model.kernel
    fields = {
        "problem": model.problem.source or model.problem.title,
        "objective": model.objective,
        "gap": model.gap,
        "verified": model.verified,
        "parameters": model.parameters,
        "kernel": (KernelList((*kernel,)) if isinstance(kernel, list) else kernel).to_json(),
        "scale": model.scaling and model.scaling.kind,
        "classes": model.classes,
        "method": model.method,
        "margin": model.margin,
        "training": scored,
        "notes": model.notes,
        "checks": model.verify().to_json()["rows"],
        "support_vectors": len(model.support),
        "support": model.support,
    }
    if not model.pairs:
        return fields | {"variables": _variables(model.solution)}
    pairs = [
        {
            "classes": pair,
            "objective": solution.objective,
            "gap": solution.gap,
            "verified": solution.verified,
            "variables": _variables(solution),
        }
        for pair, solution in zip(model.pairs, model.solutions, strict=True)
    ]
    return fields | {"pairs": pairs}


def as_text(model: Model, scored: Mapping[str, Any] | None) -> str:
    table = [("parameters", assigned(model.parameters))] if model.parameters else []
    if model.kernel != Linear():
        table.append(("kernel", repr(model.kernel)))
    if model.scaling:
        table.append(("scaling", f"{model.scaling.kind}; the values below are for scaled features"))
    if model.pairs:
        table.append(("one against one", f"{len(model.pairs)} pairs; objectives are summed"))
    elif model.classes is not None and model.problem.declarations["y"].kind == "sign":
        negative, positive = (escaped(on_one_line(label)) for label in model.classes)
        table.append(("classes", f"{negative} is negative, {positive} is positive"))
    table += [("objective", f"{model.objective:.10g}"), ("relative gap", f"{model.gap:.1e}")]
    if model.margin is not None:
        table.append(("margin", f"{model.margin:.8g}"))
    if sample_set(model.problem):
        table.append(("support vectors", str(len(model.support))))
    if scored:
        table.append(("training", quality_line(scored)))
    if not model.pairs:
        table += [(name, _shown(value)) for name, value in _variables(model.solution).items()]
    width = max(len(name) for name, _ in table)
    lines = (
        f"  {name:{width}}  {text}".replace("\n", "\n" + " " * (width + 4)) for name, text in table
    )
    return "\n".join(
        [f"{model.problem.title}: {'verified' if model.verified else 'NOT verified'}", *lines]
    )


def _shown(value: Any) -> str:
    if not np.ndim(value):
        return str(value) if isinstance(value, Fraction) else f"{value:.8g}"
    return np.array2string(
        np.asarray(value),
        max_line_width=80,
        threshold=_MOST_SHOWN,
        separator=", ",
        formatter={"float_kind": lambda entry: f"{entry:.6g}", "object": str},
    )


def assigned(parameters: Mapping[str, Any]) -> str:
    return ", ".join(f"{name} = {_shown(value)}" for name, value in parameters.items())


def trial_line(trial: Trial, labelled: bool) -> str:
    if trial.score is None:
        outcome = f"no solution. {trial.note}"
    elif labelled:
        outcome = f"accuracy {100 * trial.score:.6g}%"
    else:
        outcome = f"mean squared error {trial.score:.6g}"
    doubt = " (not verified)" if trial.score is not None and not trial.verified else ""
    return ": ".join(filter(None, [assigned(trial.parameters), outcome + doubt]))


def search_text(search: Search) -> str:
    among = f", best of {len(search.trials)}" if len(search.trials) > 1 else ""
    best = trial_line(search.best, search.metric == ACCURACY)
    return f"{search.folds}-fold cross-validation (seed {search.seed}){among}\n  {best}"


def search_fields(search: Search) -> dict[str, Any]:
    return {
        "metric": search.metric,
        "folds": search.folds,
        "seed": search.seed,
        "best": asdict(search.best),
        "trials": [asdict(trial) for trial in search.trials],
    }
