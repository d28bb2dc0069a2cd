"""The objectives of LIBLINEAR and of scikit-learn's linear models, as one family of problems."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from svmsym.ground.labels import signs
from svmsym.ground.types import Array
from svmsym.problem import Problem


class _Loss(NamedTuple):
    """F stands for row i's score. With classes, F_k is class k's and F_y that of its own class."""

    target: str
    term: str
    slacks: str = ""
    constraints: tuple[str, ...] = ()


_MARGIN, _SIGN = "alpha[i]: y[i] * (F) >= 1 - xi[i]", "mu[i]: xi[i] >= 0"
_TUBE = (
    "alpha[i]: y[i] - (F) <= epsilon + xi[i]",
    "alpha_star[i]: F - y[i] <= epsilon + xi_star[i]",
)
# A Huber loss is the cheapest split of an error into a squared part xi and a linear part eta.
_LOSSES = {
    "hinge": _Loss("sign", "xi[i]", "xi", (_MARGIN, _SIGN)),
    "squared_hinge": _Loss("sign", "xi[i]^2", "xi", (_MARGIN,)),
    "modified_huber": _Loss(
        "sign", "(xi[i]^2 + 4 * eta[i])", "xi eta", (f"{_MARGIN} - eta[i]", "mu[i]: eta[i] >= 0")
    ),
    "log_loss": _Loss("sign", "log(1 + exp(-y[i] * (F)))"),
    "crammer_singer": _Loss(
        "in 1..m", "xi[i]", "xi", ("alpha[i, k]: F_y - (F_k) >= 1 - delta(k, y[i]) - xi[i]",)
    ),
    "multinomial": _Loss("in 1..m", "(log(sum(k, exp(F_k))) - (F_y))"),
    "squared_error": _Loss("real", "(y[i] - (F))^2 / 2"),
    "huber": _Loss(
        "real",
        "(xi[i]^2 / 2 + epsilon * eta[i])",
        "xi eta",
        (
            "alpha[i]: y[i] - (F) <= xi[i] + eta[i]",
            "alpha_star[i]: F - y[i] <= xi[i] + eta[i]",
            "mu[i]: eta[i] >= 0",
        ),
    ),
    "epsilon_insensitive": _Loss(
        "real", "(xi[i] + xi_star[i])", "xi xi_star", (*_TUBE, _SIGN, "mu_star[i]: xi_star[i] >= 0")
    ),
    "squared_epsilon_insensitive": _Loss("real", "(xi[i]^2 + xi_star[i]^2)", "xi xi_star", _TUBE),
}
FREE = math.inf  # the larger the constant feature, the less its weight is penalised


@dataclass(frozen=True)
class Objective:
    """l2·½‖θ‖² + l1·‖θ‖₁ + C·Σ s·loss, over θ ≥ 0 if `positive`.

    The offset is the weight of a feature whose value is `constant`, times that value, and that
    weight is penalised as θ is. So 0 leaves the offset out, and FREE leaves it unpenalised.
    """

    loss: str
    C: float = 1.0
    l2: float = 1.0
    l1: float = 0.0
    constant: float = FREE
    epsilon: float = 0.0
    positive: bool = False

    @property
    def penalises_offset(self) -> bool:
        return 0 < self.constant < FREE

    @property
    def by_class(self) -> bool:
        """Whether each class has a θ."""
        return _LOSSES[self.loss].target == "in 1..m"

    @property
    def parameters(self) -> dict[str, float]:
        """Those that the problem has."""
        given = {"C": self.C} | ({"l1": self.l1} if self.l1 else {})
        given |= {"l2": self.l2} if self.l2 not in (0, 1) else {}
        given |= {"constant": self.constant} if self.penalises_offset else {}
        return given | ({"epsilon": self.epsilon} if "epsilon" in str(_LOSSES[self.loss]) else {})

    @property
    def problem(self) -> Problem:
        return _parsed("\n".join(self._lines()) + "\n")

    def _lines(self) -> list[str]:
        loss, k = _LOSSES[self.loss], "[k]" * self.by_class

        def score(at: str, x: str = "x[i]") -> str:
            return f"dot(theta{at}, {x})" + f" + theta_0{at}" * bool(self.constant)

        def written(text: str) -> str:
            text = text.replace("F_k", score("[k]")).replace("F_y", score("[y[i]]"))
            return text.replace("F", score(""))

        constraints = [*map(written, loss.constraints), *["sign: theta >= 0"] * self.positive]
        terms = [f"sum(k, {term})" if k else term for term in self._penalties(k)]
        kinds = {
            name: "nonnegative" if name == "epsilon" else "positive" for name in self.parameters
        }
        return [
            f"problem  Linear model, {self.loss.replace('_', ' ')}",
            "index    i in 1..n",
            *["index    k in 1..m"] * self.by_class,
            "data     x[i]: vector",
            f"data     y[i]: {loss.target}",
            "data     s[i]: positive = 1",
            *(f"param    {name}: {kind}" for name, kind in kinds.items()),
            f"variable theta{k}: vector",
            *[f"variable theta_0{k}"] * bool(self.constant),
            *(f"variable {name}[i]" for name in loss.slacks.split()),
            "minimize " + " + ".join([*terms, f"C * sum(i, s[i] * {written(loss.term)})"]),
            *["subject to"] * bool(constraints),
            *(f"  {constraint}" for constraint in constraints),
            f"decision {score(k, 'x')}",
        ]

    def _penalties(self, k: str) -> list[str]:
        l2, on_offset = "l2 * " * (self.l2 != 1), self.penalises_offset
        squares = f"{l2}norm(theta{k})^2 / 2", f"{l2}theta_0{k}^2 / (2 * constant^2)"
        sizes = f"l1 * norm(theta{k}, 1)", f"l1 * abs(theta_0{k}) / constant"
        return [*squares[: 1 + on_offset] * bool(self.l2), *sizes[: 1 + on_offset] * bool(self.l1)]


_parsed = cache(Problem.parse)


def against_the_rest(
    objective: Objective, members: Array, weights: Array, by_class: Array
) -> list[tuple[Array, Array]]:
    """The y and s of each problem that a classifier solves. The rest take no class weight."""
    weighted = weights * by_class[members]
    if objective.by_class:
        return [(members, weighted)]
    if len(by_class) == 2:
        return [(signs(members), weighted)]
    each = (members == k for k in range(len(by_class)))
    return [(signs(own), np.where(own, weighted, weights)) for own in each]
