"""From the Lagrangian to the dual: apply the first rule that moves, until none does."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeAlias

from svmsym.problem import limits
from svmsym.problem import tree as t
from svmsym.problem.lifting import fresh_name, lift
from svmsym.problem.model import Problem
from svmsym.problem.primal import Declaration, altering
from svmsym.problem.ranges import range_of
from svmsym.problem.records import Condition, DualProblem, Record, Stage, Step
from svmsym.problem.unparse import unparse
from svmsym.symbolic import multiplier_rules, variable_rules
from svmsym.symbolic.algebra import Poly
from svmsym.symbolic.canonical import expand
from svmsym.symbolic.curved import curved_calls
from svmsym.symbolic.factoring import draft, name_letters
from svmsym.symbolic.lagrangian import kkt_system
from svmsym.symbolic.legendre import legendre
from svmsym.symbolic.maximise import maximise
from svmsym.symbolic.representer import represent
from svmsym.symbolic.saddle import Formula, Move, SaddleFunction
from svmsym.symbolic.tidying_rules import centre, define, implied, pairs_of

Rule: TypeAlias = Callable[[SaddleFunction], Move | None]
_RULES = (
    variable_rules.vanish,
    variable_rules.shift,
    variable_rules.twin,
    variable_rules.minimise,
    multiplier_rules.solve,
    multiplier_rules.drop,
)
# Those above reach the QP, if there is one. These remove curved terms, and shorten what is left.
_FURTHER = (define, represent, legendre, implied, centre, maximise)


@dataclass(frozen=True)
class Elimination:
    """The last saddle function and the moves to it, in canonical form for the numerics."""

    saddle: SaddleFunction
    moves: tuple[Move, ...]

    def way_back(self) -> list[Formula]:
        """In order of use, given the dual's multipliers, its prices and the minimised variables."""
        return [
            f for move in reversed(self.moves) if move.rule != "minimise" for f in move.way_back
        ]

    def minimisers(self) -> list[Formula]:
        """The minimised variables in the dual's own multipliers."""
        squares = [s for s in self.saddle.squares()[1] if s.variable.role == "variable"]
        return [Formula(square.variable, square.weight * square.root) for square in squares]


def state_conditions(problem: Problem) -> Record:
    """The part of a derivation that every convex problem has."""
    lifted = lift(problem)
    scope = dict(lifted.problem.declarations)
    return Record(problem, lifted, scope, kkt_system(lifted.problem, scope))


def eliminate(record: Record, *, shorten: bool = True) -> tuple[Record, Elimination]:
    """Where the dual is a QP, the elimination that is returned stops there. The record goes on."""
    saddle = _start(record)
    stage = Stage(record.kkt.lagrangian, saddle.conditions(), saddle.variables, saddle.multipliers)
    steps, run = [Step("collect", "", stage, saddle.stage())], Elimination(saddle, ())
    run = _advanced(run, steps, _RULES)
    if not run.saddle.variables:
        record = replace(
            record, qp=_dual(record.problem, run, steps[-1].after), qp_steps=len(steps)
        )
    whole = _advanced(run, steps, (*_RULES, *(_FURTHER if shorten else (legendre,))))
    dual = record.qp
    if dual is None or whole is not run:
        dual = _dual(record.problem, whole, steps[-1].after)
    record = replace(record, scope=whole.saddle.scope, steps=tuple(steps), dual=dual)
    return record, run if record.qp else whole


def _advanced(run: Elimination, steps: list[Step], rules: Sequence[Rule]) -> Elimination:
    """Make each move that the rules find, and add its step."""
    while move := next(filter(None, (rule(run.saddle) for rule in rules)), None):
        run, stage = Elimination(move.result, (*run.moves, move)), move.result.stage()
        step = Step(
            move.rule,
            move.subject,
            steps[-1].after,
            stage,
            move.substitution.written() if move.substitution else None,
            move.term.minimisers if move.term else tuple(f.written() for f in move.way_back),
            move.assumptions,
            move.term,
            move.introduced.written() if move.introduced else None,
        )
        steps.append(step)
        limits.require(t.sum_depth(stage.function), limits.SUMS, "nested sums in the dual")
        _refuse_impossible(run.saddle)
    return run


def _dual(problem: Problem, run: Elimination, last: Stage) -> DualProblem:
    return DualProblem(
        sense="maximize" if problem.sense == "minimize" else "minimize",
        objective=last.function if problem.sense == "minimize" else t.negate(last.function),
        conditions=last.conditions,
        multipliers=last.multipliers,
        decision=problem.decision
        and name_letters(_decision(problem.decision, run), run.saddle.scope),
    )


def _start(record: Record) -> SaddleFunction:
    """Names are taken in sorted order, vectors first, so that the declarations' order is lost."""
    problem, scope = record.lifted.problem, dict(record.scope)
    letter = fresh_name(("sigma", "pi", "upsilon"), {*scope, *(i.name for i in problem.letters)})
    function, prices = expand(record.kkt.lagrangian, scope), []
    for multiplier in sorted(problem.multipliers, key=lambda d: d.name):
        if multiplier.kind == "nonnegative":
            name, where = f"{letter}_{multiplier.name}", multiplier.where
            price = Declaration(name, "variable", multiplier.letters, "nonnegative", where=where)
            scope[price.name] = price
            prices.append(price.name)
            priced = t.when(where, t.Mul((price.ref, multiplier.ref)))
            function += expand(t.sum_over(price.letters, priced), scope)
    variables = sorted(problem.variables, key=lambda d: (not d.is_vector, len(d.letters), d.name))
    multipliers = sorted(d.name for d in problem.multipliers)
    names = tuple(d.name for d in variables), tuple(multipliers), tuple(prices)
    pairs = pairs_of(record, scope)
    return SaddleFunction(function, scope, *names, curved=curved_calls(problem), pairs=pairs)


def _never_zero(saddle: SaddleFunction, price: str, _: Poly) -> t.Node | None:
    coefficient = draft(saddle.constraint(price))
    nonzero = range_of(coefficient, saddle.scope).nonzero
    return name_letters(coefficient, saddle.scope) if nonzero else None


def _refuse_impossible(saddle: SaddleFunction) -> None:
    """An equality that no multipliers can meet shows a variable that nothing holds back."""
    for price in saddle.equalities:
        if coefficient := saddle.once("never 0", price, partial(_never_zero, saddle, price)):
            reason = (
                f"the problem has no finite optimum: {price} enters the Lagrangian linearly, and "
                f"its coefficient {unparse(coefficient)} is never 0"
            )
            raise altering(
                reason, saddle.scope[price].place, f"a constraint or a penalty that bounds {price}"
            )


def _decision(node: t.Node, elimination: Elimination) -> t.Node:
    """The decision function, with its vector variables replaced by their sums."""
    scope = elimination.saddle.scope
    formulas = [*reversed(elimination.way_back()), *elimination.minimisers()]
    formulas = [f for f in formulas if f.target.is_vector or f.target.role == "multiplier"]
    replaced = {formula.target.name for formula in formulas}
    if not replaced & t.names_in(node):
        return node
    if any(_hides(part, replaced) for part in t.walk(node)):
        return t.map_operands(node, lambda operand: _decision(operand, elimination))
    poly: Poly = expand(node, scope)
    for formula in formulas:
        poly = formula.put_into(poly)
    return draft(poly)


def _hides(node: t.Node, names: set[str]) -> bool:
    """Whether expanding would shut one of the names inside a base."""
    if isinstance(node, t.Div):
        return bool(names & t.names_in(node.denominator))
    closed = isinstance(node, t.Norm | t.Reduction) or t.is_function(node)
    closed = closed or (t.exponent_of(node) or 0) < 0
    return closed and bool(names & t.names_in(node))


def boxes(conditions: tuple[Condition, ...]) -> list[tuple[Condition, ...]]:
    """The conditions in order, with a lower and an upper bound on one expression as a pair."""
    groups: list[tuple[Condition, ...]] = []
    for condition in conditions:
        for position, (first, *paired) in enumerate(groups):
            if (
                not paired
                and (first.left, first.where) == (condition.left, condition.where)
                and {first.relation, condition.relation} == {">=", "<="}
            ):
                groups[position] = (
                    (first, condition) if first.relation == ">=" else (condition, first)
                )
                break
        else:
            groups.append((condition,))
    return groups
