"""The lambdified functions of a derivation, for users' own numerics."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from svmsym.ground.types import Array
from svmsym.numeric.binding import bind
from svmsym.numeric.compiled import Assembly, EmittedFormula, compiled_dual
from svmsym.numeric.data import Data, KernelVectors
from svmsym.numeric.gradients import gradients
from svmsym.numeric.implied import filled_in, implied_by
from svmsym.numeric.values import read_values, shown
from svmsym.problem import tree as t
from svmsym.problem.formulas import atom_of, least
from svmsym.problem.model import Declaration
from svmsym.problem.primal import quoting, refusal
from svmsym.solvers.qp import QP
from svmsym.symbolic.canonical import expand
from svmsym.symbolic.curved import entries
from svmsym.symbolic.engine import Derived
from svmsym.symbolic.reading import renaming
from svmsym.symbolic.saddle import Formula


class Functions:
    """Vectorised functions of a point, emitted from the derived expressions by lambdify.

    Each takes (values, X, y, kernel=..., **data), with the data as `svmsym.solve` takes it.
    `values` maps the names of variables and multipliers to numbers, as a Solution does. The
    primal's gradient and the residuals belong to the lifted problem, which has no max or abs.
    Where the problem has a QP for a dual, the dual here is that QP, before it is written briefly.
    """

    def __init__(self, derived: Derived) -> None:
        self._derived, self._record, self._scope = derived, derived.record, derived.record.scope
        self._lifted = derived.record.lifted.problem

    def primal_objective(
        self, values: Mapping[str, Any], X: Any = None, y: Any = None, **data: Any
    ) -> float:
        return self._scalar(self._objective, self._point(values, X, y, data))

    def primal_gradient(
        self, values: Mapping[str, Any], X: Any = None, y: Any = None, **data: Any
    ) -> dict[str, Any]:
        objective = self._lifted.objective if self._sign > 0 else t.negate(self._lifted.objective)
        names = [variable.name for variable in self._lifted.variables]
        return self._gradients(objective, names, self._point(values, X, y, data))

    def lagrangian(
        self, values: Mapping[str, Any], X: Any = None, y: Any = None, **data: Any
    ) -> float:
        return self._scalar(self._lagrangian, self._point(values, X, y, data))

    def kkt_residuals(
        self, values: Mapping[str, Any], X: Any = None, y: Any = None, **data: Any
    ) -> dict[str, dict[str, Any]]:
        """For each of the four conditions, arrays by name that are all 0 exactly at an optimum.

        At a corner, such as a norm's at 0, stationarity is how far the other terms' slope exceeds
        what the corner can balance.
        """
        point = self._point(values, X, y, data)
        residuals = self._each(self._constraints, point)
        signed = {
            c.name: self._value(c.name, point)
            for c in self._lifted.constraints
            if c.relation != "=="
        }
        return {
            "stationarity": self._balance(point),
            "primal_feasibility": {
                name: np.maximum(g, 0) if name in signed else g for name, g in residuals.items()
            },
            "dual_feasibility": {name: np.maximum(-u, 0) for name, u in signed.items()},
            "complementary_slackness": {name: u * residuals[name] for name, u in signed.items()},
        }

    def dual_objective(
        self, values: Mapping[str, Any], X: Any = None, y: Any = None, **data: Any
    ) -> float:
        point = self._point(values, X, y, data)
        return self._dual(point)[1] if self._record.qp else self._scalar(self._general_dual, point)

    def dual_gradient(
        self, values: Mapping[str, Any], X: Any = None, y: Any = None, **data: Any
    ) -> dict[str, Any]:
        point = self._point(values, X, y, data)
        if (dual := self._record.dual) and not self._record.qp:
            return self._gradients(dual.objective, dual.multipliers, point)
        assembly, _, gradient = self._dual(point)
        return {
            name: shown(part, self._scope[name], point)
            for name, part in assembly.named(gradient).items()
        }

    def qp(self, X: Any = None, y: Any = None, *, kernel: Any = None, **data: Any) -> QP:
        """The dual as a minimisation, in blocks. `dense()` gives its P, q and constant.

        Its variables are the dual's multipliers in sorted order, and then one slack for each
        inequality that is not a bound.
        """
        self._derived.require_dual()
        if not self._record.qp:
            objective = self._record.problem.objective
            with quoting(self._record.problem.text, self._record.problem.source):
                raise refusal("the dual is not a QP: use dual_objective instead", objective.place)
        return compiled_dual(self._derived).assemble(bind(self._record, X, y, data, kernel)).qp

    def _formula(self, target: Declaration, node: t.Node) -> EmittedFormula:
        return EmittedFormula(Formula(target, expand(node, self._scope)))

    @cached_property
    def _objective(self) -> EmittedFormula:
        return self._formula(Declaration("", "variable"), self._record.problem.objective)

    @cached_property
    def _lagrangian(self) -> EmittedFormula:
        return self._formula(Declaration("", "variable"), self._record.kkt.lagrangian)

    @cached_property
    def _general_dual(self) -> EmittedFormula:
        self._derived.require_dual()
        assert self._record.dual is not None
        return self._formula(Declaration("", "variable"), self._record.dual.objective)

    @cached_property
    def _stationarity(self) -> list[EmittedFormula]:
        return [
            self._formula(self._scope[s.variable], s.derivative)
            for s in self._record.kkt.stationarity
        ]

    @cached_property
    def _constraints(self) -> list[EmittedFormula]:
        return [self._formula(self._scope[c.name], c.residual) for c in self._lifted.constraints]

    @property
    def _sign(self) -> int:
        return 1 if self._record.problem.sense == "minimize" else -1

    def _point(self, values: Mapping[str, Any], X: Any, y: Any, others: dict[str, Any]) -> Data:
        kernel = others.pop("kernel", None)
        data = bind(self._record, X, y, others, kernel)
        unknowns = {name: d for name, d in self._scope.items() if d.role == "multiplier"}
        unknowns |= {variable.name: variable for variable in self._lifted.variables}
        # A point need not give what lifting introduced, and cannot give a vector under a kernel.
        implied = implied_by(self._derived)
        vectors = (
            f for f in (*implied.vectors, *implied.eliminated) if f.target.size in data.kernels
        )
        point = data.with_values(read_values(values, unknowns, data))
        return filled_in(point, [*implied.introduced, *implied.merged, *implied.unmerged, *vectors])

    def _value(self, name: str, point: Data) -> Any:
        point.require({name})
        return shown(point.values[name], self._scope[name], point)

    def _scalar(self, formula: EmittedFormula, point: Data) -> float:
        return float(formula(point))

    def _each(self, formulas: list[EmittedFormula], point: Data) -> dict[str, Any]:
        return self._shown({formula.target.name: formula(point) for formula in formulas}, point)

    def _balance(self, point: Data) -> dict[str, Any]:
        """A derivative at a corner is 0/0."""
        with np.errstate(all="ignore"):
            found = self._each(self._stationarity, point)
            for excess in self._excesses:
                name = excess.target.name
                if (corner := np.isnan(found[name])).any():
                    table = shown(excess(point), excess.target, point)
                    spread = np.repeat(table, corner.size // np.size(table))
                    found[name] = np.where(corner, spread.reshape(corner.shape), found[name])
        return found

    @cached_property
    def _excesses(self) -> list[EmittedFormula]:
        """Where a conjugate is 0, its domain holds the slopes that balance the corner at 0."""
        found = []
        for term in self._record.kkt.curved:
            call: Any = t.negate(term.function) if type(term.function) is t.Neg else term.function
            if atom_of(call).conjugate == "0":
                [limit] = least(call, term.weight, term.slopes).domain
                excess = t.call("max", (t.ZERO, t.subtract(limit.left, limit.right)))
                for entry in entries(call):
                    scalar = replace(self._scope[entry.name], kind="real")
                    own = t.reindex(excess, renaming(entry, scalar.letters))
                    found.append(self._formula(scalar, own))
        return found

    def _gradients(self, node: t.Node, names: Sequence[str], point: Data) -> dict[str, Any]:
        return self._shown(gradients(node, names, self._scope, point), point)

    def _shown(self, values: Mapping[str, Any], point: Data) -> dict[str, Any]:
        return {name: self._one(name, value, point) for name, value in values.items()}

    def _one(self, name: str, value: Any, point: Data) -> Any:
        """A vector under a kernel is given by its weights on the points.

        For psd data it is that matrix times them, since a singular one leaves the weights open.
        """
        if not isinstance(value, KernelVectors):
            return shown(value, self._scope[name], point)
        parts = [w @ point.values[n] if self._scope[n].gram else w for n, w in value.items()]
        return np.hstack(parts).squeeze()

    def _dual(self, point: Data) -> tuple[Assembly, float, Array]:
        """The value and gradient of the QP's objective, turned back into the dual's."""
        dual = compiled_dual(self._derived)
        point.require(set(dual.multipliers))
        assembly = dual.assemble(point)
        qp, given = assembly.qp, [np.ravel(point.values[name]) for name in dual.multipliers]
        u = np.concatenate([*given, np.zeros(qp.size - sum(map(len, given)))])
        value, gradient = (
            qp.constant + u @ (qp.linear + qp.diagonal * u / 2),
            qp.linear + qp.diagonal * u,
        )
        for block in qp.blocks:
            weights, points = block.coefficients(u), block.points
            products = (
                block.kernel.expand(points, points, weights)
                if block.kernel
                else (weights @ points) @ points.T
            )
            scaled = block.weight[:, None] * products
            value += np.vdot(weights, scaled) / 2
            gradient += block.mix.T @ scaled.ravel()
        return assembly, -self._sign * float(value), -self._sign * gradient
