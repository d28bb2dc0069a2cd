"""The model that users hold, and its stored form."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from svmsym.api import stored as files
from svmsym.api.claims import fault, with_faults
from svmsym.api.solution import Solution
from svmsym.api.stored import expect
from svmsym.errors import DataError
from svmsym.files.layout import Layout
from svmsym.ground.arrays import as_labels, as_numbers
from svmsym.ground.types import Array
from svmsym.kernels import Kernel
from svmsym.model.pairing import Pairing
from svmsym.model.samples import Samples
from svmsym.model.scaling import Scaling
from svmsym.numeric.binding import argument_name, kernels_by_name
from svmsym.printing import always_prints
from svmsym.report import Report
from svmsym.symbolic.kernel_form import features, sample_set

if TYPE_CHECKING:
    from svmsym.certificates import Certificate


class _SeveralSolutions(DataError, KeyError):
    """One against one has a value of each name for each pair."""


@always_prints
class Model(Mapping[str, Any]):
    """What `svmsym.fit` gives: `solutions`, with the `scaling` and the data file's `layout`.

    With one solution it offers what that Solution does. Variables such as θ belong to the scaled
    features, while every method takes features as they were before scaling.
    """

    _edited: tuple[str, ...] = ()  # the fields of its file that changed after saving

    def __init__(
        self,
        solutions: tuple[Solution, ...],
        pairing: Pairing | None = None,
        scaling: Scaling | None = None,
        layout: Layout | None = None,
    ) -> None:
        self.solutions, self.scaling, self.layout = solutions, scaling, layout
        self.problem, self._pairing = solutions[0].problem, pairing

    @property
    def solution(self) -> Solution:
        """The only solution. One against one has several, and raises DataError."""
        if self._pairing:
            raise _SeveralSolutions(
                f"this model has {len(self.solutions)} solutions, one for each pair of classes: "
                "take one from its solutions, which are in the order of its pairs"
            )
        return self.solutions[0]

    @property
    def pairs(self) -> list[tuple[Any, Any]]:
        """The two labels of each solution, the positive one second. Empty for one solution."""
        return self._pairing.labels if self._pairing else []

    @property
    def classes(self) -> Array | None:
        return self._pairing.classes.copy() if self._pairing else self.solution.classes

    @property
    def objective(self) -> float:
        """The sum over the solutions."""
        return sum(solution.objective for solution in self.solutions)

    @property
    def gap(self) -> float:
        """The largest of the solutions' relative duality gaps."""
        return float(np.max([solution.gap for solution in self.solutions]))

    @property
    def verified(self) -> bool:
        return not self._edited and all(solution.verified for solution in self.solutions)

    @property
    def margin(self) -> float | None:
        return None if self._pairing else self.solution.margin

    @property
    def support(self) -> Array:
        """The training rows that are support vectors of any solution, from 0 and ascending."""
        if not self._pairing:
            return self.solution.support
        parts = zip(self.solutions, self._pairing.rows, strict=True)
        return np.unique(np.concatenate([rows[solution.support] for solution, rows in parts]))

    @property
    def notes(self) -> tuple[str, ...]:
        if not self._pairing:
            return self.solution.notes
        parts = zip(self._pairing.titles, self.solutions, strict=True)
        return tuple(f"{title}: {note}" for title, s in parts for note in s.notes)

    @property
    def method(self) -> str:
        return "; ".join(dict.fromkeys(solution.method for solution in self.solutions))

    @property
    def kernel(self) -> Any:
        return self.solutions[0].kernel

    @property
    def parameters(self) -> dict[str, Any]:
        return self.solutions[0].parameters

    def __getitem__(self, name: str) -> Any:
        return self.solution[name]

    def __iter__(self) -> Iterator[str]:
        return iter(() if self._pairing else self.solution)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __bool__(self) -> bool:
        return True

    __eq__, __hash__ = object.__eq__, object.__hash__

    def decision_function(self, X: Any = None, **data: Any) -> Array:
        """As a Solution's. One against one gives a column a pair, positive for its second label."""
        new = self._new(X, data)
        if not self._pairing:
            return self.solution.decision_function(**new.arguments)
        count = len(self._pairing.members)
        for name in new.precomputed:
            if (shape := as_numbers(new.values[name], name).shape)[1:] != (count,):
                raise DataError(
                    f"{argument_name(name)}: with a precomputed kernel each row needs {count} "
                    f"values, one for each training point, but its shape is {shape}"
                )
        parts = zip(self.solutions, self._pairing.rows, strict=True)
        scores = [s.decision_function(**new.against(rows).arguments) for s, rows in parts]
        if any(column.ndim != 1 for column in scores):
            raise DataError("one against one needs a decision function with one value a sample")
        return np.column_stack(scores)

    def predict(self, X: Any = None, **data: Any) -> Array:
        """The training labels for a classifier, values for a regression, and ±1 with no y."""
        if self._pairing:
            return self._pairing.vote(self.decision_function(X, **data) > 0)
        return self.solution.predict(**self._new(X, data).arguments)

    def verify(
        self, X: Any = None, y: Any = None, *, tolerance: float | None = None, **data: Any
    ) -> Report:
        """Check every solution, and the scaling. A loaded model needs its training data passed."""
        samples = Samples.of(self.problem, X, y, data, self._kernels)
        parts = zip(self.solutions, self._training(samples), strict=True)
        reports = [solution.verify(tolerance=tolerance, **given) for solution, given in parts]
        faults, held = [], self.scaling
        refitted = samples.fit_scaling(held.kind) if held and samples.values else None
        if held and refitted and not refitted.is_like(held):
            faults.append(fault("scaling", "it is not the scaling that this data gives"))
        report = self._pairing.merged(reports) if self._pairing else reports[0]
        return with_faults(report, faults, self._edited)

    def certify(self, X: Any = None, y: Any = None, **data: Any) -> Certificate:
        """The only solution's certificate, which speaks of the scaled features."""
        samples = Samples.of(self.problem, X, y, data, self._kernels)
        return self.solution.certify(**next(self._training(samples)))

    def _new(self, X: Any, data: Mapping[str, Any]) -> Samples:
        """The inputs of the decision function, under the names of the training data."""
        names = {argument_name(d.name) for d in self.problem.inputs}
        if unknown := sorted(set(map(argument_name, data)) - names):
            raise DataError(f"the decision function does not take {unknown[0]}")
        return Samples.of(self.problem, X, None, data, self._kernels).scaled(self.scaling)

    @property
    def _kernels(self) -> dict[str, Kernel]:
        return kernels_by_name(self.problem, self.solutions[0]._data.kernels)

    def _training(self, samples: Samples) -> Iterator[dict[str, Any]]:
        """For each solution, the keywords that give it its part of the training data."""
        samples = samples.scaled(self.scaling)
        if not (self._pairing and samples.values):
            return (samples.arguments for _ in self.solutions)
        if not np.array_equal(samples.labels, self._pairing.classes[self._pairing.members]):
            raise DataError(
                "y is not the labels that this model was trained on, in their order, as its "
                "classes and members have them"
            )
        x = features(self.problem)
        if x and x.name in samples.values:
            rows, count = np.shape(as_numbers(samples.values[x.name], "X"))[:1], len(samples.labels)
            if rows != (count,):
                raise DataError(f"X must have {count} rows, as y has")
        return (samples.take(rows).arguments for rows in self._pairing.rows)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write versioned JSON, atomically, for `svmsym.load`."""
        pairing = self._pairing
        body = {
            "layout": self.layout and self.layout.to_json(),
            "scaling": self.scaling and self.scaling.to_json(),
            "classes": pairing and files.plain_labels(pairing.classes),
            "members": pairing and pairing.members.tolist(),
            "solutions": [solution._to_json() for solution in self.solutions],
        }
        files.write_model(path, files.with_digests(body, self._edited))

    def __repr__(self) -> str:
        details = [f"objective {self.objective:.10g}", f"gap {self.gap:.1e}"]
        details += [f"{len(self.solutions)} pairs of classes"] if self._pairing else []
        details += [f"{self.scaling.kind} scaling"] if self.scaling else []
        verdict = "verified" if self.verified else "NOT verified"
        return f"<Model of {self.problem.title}: {', '.join(details)}, {verdict}>"


def load(path: str | os.PathLike[str]) -> Any:
    """Read a saved file: a Solution from `Solution.save`, and a Model from `Model.save`."""
    stored, source = files.read_model(path), os.fspath(path)
    if "solutions" not in stored:
        return Solution._from_json(stored, source)
    solutions = tuple(Solution._from_json(part, source) for part in stored["solutions"])
    with files.reading(source):
        layout = None if stored["layout"] is None else Layout.from_json(stored["layout"])
        scaling = None if stored["scaling"] is None else Scaling.from_json(stored["scaling"])
        expect(all(s.problem == solutions[0].problem for s in solutions), "its problems differ")
        model = Model(solutions, _stored_pairing(stored, solutions), scaling, layout)
        model._edited = files.edited_fields(stored)
    return model


def _stored_pairing(stored: dict[str, Any], solutions: tuple[Solution, ...]) -> Pairing | None:
    if stored["classes"] is None and stored["members"] is None:
        expect(len(solutions) == 1, "it has several solutions but no classes")
        return None
    classes = as_labels(stored["classes"], "classes")
    count = len(classes)
    expect(
        classes.ndim == 1 and count > 2 and len(solutions) == count * (count - 1) // 2,
        "it lacks one solution for each pair of classes",
    )
    pairing = Pairing(classes, files.row_numbers(stored["members"], count, "members"))
    samples = sample_set(solutions[0].problem) or ""
    for solution, labels, rows in zip(solutions, pairing.labels, pairing.rows, strict=True):
        own = solution.classes
        expect(
            own is not None
            and tuple(own.tolist()) == labels
            and solution._data.sizes[samples] == len(rows) > solution.support.max(initial=-1)
            and solution._data.kernels == solutions[0]._data.kernels,
            f"the solution for {labels[0]} against {labels[1]} does not match its classes",
        )
    return pairing
