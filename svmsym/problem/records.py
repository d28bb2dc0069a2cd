"""What a derivation records. Every expression here is a tree, ready to print and to check."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, TypeAlias

from svmsym.problem.lifting import Definition, Lifted
from svmsym.problem.model import Problem
from svmsym.problem.primal import Declaration, Relation
from svmsym.problem.tree import ONE, ZERO, Letter, Node, Where

Rule: TypeAlias = Literal[
    "collect",
    "vanish",
    "shift",
    "conjugate",
    "minimise",
    "solve",
    "drop",
    "legendre",
    "centre",
    "maximise",
    "implied",
]


@dataclass(frozen=True)
class Condition:
    """`left relation right` for every value of `letters` that `where` allows.

    As a constraint of the dual it has a multiplier of its own, `price`. An equality's price is a
    primal variable. An inequality's is the slack of the primal constraint that it descends from.
    The saddle function holds price·scale·(left − right), with the sides swapped for "<=".
    """

    price: str
    letters: tuple[Letter, ...]
    left: Node
    relation: Relation
    right: Node
    scale: Node = ONE
    where: Where = ()


@dataclass(frozen=True)
class Stationarity:
    """∂L/∂variable = `derivative` = scale·(left − right) of `condition`, where that applies.

    `curvature` is the second derivative of L's squares, without that of any `CurvedTerm`.
    """

    variable: str
    derivative: Node
    curvature: Node
    condition: Condition


@dataclass(frozen=True)
class CurvedTerm:
    """All that a function holds of some variables, for each value of `letters` that `where` allows:

        weight·function + ½·curvature·‖v‖² − Σ⟨slope, v⟩.

    `function` is one call on the variables, negated if it is concave, and the weight is never
    negative. Only a vector's norm has a square beside it. Each slope is over the indices that its
    variable has in `function`. The least value over the variables is `least` where the `domain`
    holds, and −∞ elsewhere. `minimisers` are given where a formula has them.
    """

    variables: tuple[str, ...]
    letters: tuple[Letter, ...]
    where: Where
    function: Node
    weight: Node
    slopes: tuple[Node, ...]
    least: Node
    domain: tuple[Condition, ...]
    minimisers: tuple[Definition, ...] = ()
    curvature: Node = ZERO


@dataclass(frozen=True)
class KKTSystem:
    """The lifted problem's constraints complete these. `slackness` holds products that are 0."""

    lagrangian: Node
    stationarity: tuple[Stationarity, ...]
    signs: tuple[Condition, ...]
    slackness: tuple[Condition, ...]
    curved: tuple[CurvedTerm, ...] = ()  # those of the Lagrangian


@dataclass(frozen=True)
class Stage:
    """Maximise over `multipliers`, under `conditions`, the least of `function` over `variables`."""

    function: Node
    conditions: tuple[Condition, ...]
    variables: tuple[str, ...]
    multipliers: tuple[str, ...]


@dataclass(frozen=True)
class Step:
    """One move from a stage to an equivalent one.

    collect    gathers the Lagrangian's terms by variable.
    vanish     `subject` enters linearly, so its coefficient must be 0: a new equality.
    shift      uses that equality of `subject` inside other terms, which shifts `subject`.
    conjugate  writes ½c‖v‖² as the greatest c⟨v, w⟩ − ½c‖w‖², where c may be 0.
    minimise   puts in the minimiser of `subject`, which enters quadratically.
    solve      removes the multiplier `subject` through one of the equalities.
    drop       sets the multiplier `subject` to 0, since raising it only lowers the dual.
    legendre   puts the least value of `term` in its place, and adds its domain to the conditions.
    centre     replaces the multiplier `subject` by the one that `introduced` defines, one to one.
    maximise   puts in the best value of the multiplier `subject`, and drops its own conditions.
    implied    drops conditions that those which stay imply, or that always hold.

    `substitution` turns `before` into `after`; for conjugate it is w = v, and turns `after` back.
    `way_back` recovers, in order, what the step removed from a solution of `after`.
    """

    rule: Rule
    subject: str
    before: Stage
    after: Stage
    substitution: Definition | None = None
    way_back: tuple[Definition, ...] = ()
    assumptions: tuple[Condition, ...] = ()  # for minimise, the inequality is strict
    term: CurvedTerm | None = None
    introduced: Definition | None = None


@dataclass(frozen=True)
class DualProblem:
    """Its optimum equals the primal's, so the dual of a maximisation is a minimisation."""

    sense: Literal["minimize", "maximize"]
    objective: Node
    conditions: tuple[Condition, ...]
    multipliers: tuple[str, ...]
    decision: Node | None  # with the vector variables replaced by their sums


@dataclass(frozen=True)
class Record:
    """A whole derivation. `dual` is None, and `steps` empty, where the elimination failed.

    Where the problem has a QP for a dual, the first `qp_steps` steps reach it. It is what is
    solved, and any later steps only write it more briefly.
    """

    problem: Problem
    lifted: Lifted[Problem]
    scope: Mapping[str, Declaration]
    kkt: KKTSystem
    steps: tuple[Step, ...] = ()
    dual: DualProblem | None = None
    qp: DualProblem | None = None
    qp_steps: int = 0
