"""C, ν, ε and class weights, which a LIBSVM file omits: given, inferred, or the defaults."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np

from svmsym.auditing.fit import Fit
from svmsym.auditing.libsvm_file import LibsvmModel
from svmsym.auditing.traces import epsilon_range, plateau, roundest, sizes
from svmsym.errors import DataError
from svmsym.ground.arrays import LARGEST, listed
from svmsym.ground.types import Array

_TAKES = {
    "c_svc": ("C", "class_weight"),
    "nu_svc": ("nu",),
    "one_class": ("nu",),
    "epsilon_svr": ("C", "epsilon"),
    "nu_svr": ("C", "nu"),
}
DEFAULTS = {"C": 1.0, "nu": 0.5, "epsilon": 0.1}
_DEFAULT = "svm-train's default"


class Parameters:
    def __init__(self, model: LibsvmModel, options: Mapping[str, Any]) -> None:
        self.model, self.takes = model, _TAKES[model.svm_type]
        for name in options.keys() - set(self.takes):
            raise DataError(
                f"{model.source} is a {model.svm_type} model, which has no {name}: it takes "
                f"{' and '.join(self.takes)}"
            )
        self.values = {n: checked_number(n, v) for n, v in options.items() if n != "class_weight"}
        self.weights_given = "class_weight" in options
        self.class_weights = checked_class_weights(options.get("class_weight", {}), model.label)
        self.assumed: list[str] = []

    def settle(self, fits: Sequence[Fit], numbers: Array) -> tuple[dict[str, float], Array]:
        """Every parameter, and each class's weight."""
        if "C" in self.takes and "C" not in self.values:
            self._assume_costs(fits, numbers)
        elif "class_weight" in self.takes and not self.weights_given:
            self.assumed.append(f"no class weights, {_DEFAULT}.")
        if "nu" in self.takes and "nu" not in self.values:
            self._assume_nu(fits)
        if "epsilon" in self.takes and "epsilon" not in self.values:
            self._assume_epsilon(fits[0])
        return self.values, self.class_weights

    def _assume(self, name: str, value: float, reason: str) -> None:
        self.values[name] = float(value)
        self.assumed.append(f"{name} = {value:.7g}, {reason}.")

    def _assume_costs(self, fits: Sequence[Fit], numbers: Array) -> None:
        classes = np.concatenate([numbers[fit.rows] for fit in fits])
        size = np.concatenate([sizes(fit) for fit in fits]) / self.class_weights[classes]
        shown = {}
        for k in () if self.weights_given else range(len(self.class_weights)):
            if bound := plateau(size[classes == k]):
                shown[k] = bound
        if not shown and (bound := plateau(size)):
            shown = dict.fromkeys(range(len(self.class_weights)), bound)
        if not shown:
            if size.max() > 1:
                self._assume("C", size.max(), "the least that the coefficients allow")
            else:
                self._assume("C", 1, f"{_DEFAULT}, since the coefficients show no bound")
            return
        C = 1.0 if 1.0 in shown.values() else min(shown.values())
        self._assume("C", C, "where the coefficients stop")
        tops = [size[classes == k].max() for k in range(len(self.class_weights))]
        weights = np.array([shown.get(k, max(C, top)) for k, top in enumerate(tops)]) / C
        if np.any(np.abs(weights - 1) > 1e-6):
            self.class_weights = weights
            each = (f"{w:.7g} for {k}" for w, k in zip(weights, self.model.label, strict=True))
            self.assumed.append(f"class weights of {', '.join(each)}, as the coefficients show.")

    def _assume_nu(self, fits: Sequence[Fit]) -> None:
        """Σ|c| is νΣs times the coefficients' bound, which is C, 1, or 1/r in a classifier."""
        shares = [
            (float(np.abs(fit.coefficients).sum() / fit.weights.sum()), sizes(fit)) for fit in fits
        ]
        if self.model.svm_type != "nu_svc":
            nu = shares[0][0] / self.values.get("C", 1.0)
        else:
            # A pair with no coefficient at its bound shows only that ν is no more than this.
            nu = min((share / size.max() for share, size in shares if share), default=0.0)
            if nu >= 0.5 and not any(plateau(size) for _, size in shares):
                nu = 0.0
        if 0 < nu <= 1 + 1e-6:
            self._assume("nu", min(nu, 1), "from the sum of the coefficients")
        else:
            self._assume("nu", DEFAULTS["nu"], _DEFAULT)

    def _assume_epsilon(self, fit: Fit) -> None:
        low, high = epsilon_range(fit, self.values["C"] * fit.weights, fit.scores(fit.X))
        if low <= DEFAULTS["epsilon"] <= high or not 0 <= high <= LARGEST:
            self._assume("epsilon", DEFAULTS["epsilon"], _DEFAULT)
            return
        self._assume("epsilon", max(roundest(low, high), 0), "the error at the support vectors")


def checked_number(name: str, value: Any) -> float:
    is_real = isinstance(value, Real) and not isinstance(value, bool)
    most = 1 if name == "nu" else LARGEST
    if not is_real or not 0 <= value <= most or (value == 0 and name != "epsilon"):
        wanted = {"nu": "above 0 and at most 1", "epsilon": "a nonnegative, finite number"}
        raise DataError(
            f"{name} must be {wanted.get(name, 'a positive, finite number')}, not {value!r}"
        )
    return float(value)


def checked_class_weights(given: Any, labels: Array) -> Array:
    if not isinstance(given, Mapping):
        raise DataError(f"class_weight must map labels to weights, as in {{1: 5}}, not {given!r}")
    weights = np.ones(max(len(labels), 1))
    for label, weight in given.items():
        try:
            position = labels.tolist().index(float(label))
        except (TypeError, ValueError):
            raise DataError(
                f"class_weight has the label {label!r}, and the model has {listed(labels, 10)}"
            ) from None
        weights[position] = checked_number(f"class_weight for {label}", weight)
    return weights
