"""From the Lagrangian to the dual: apply the first rule that moves, until none does."""

from __future__ import annotations

from dataclasses import dataclass, replace

from svmsym.errors import ProblemError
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
from svmsym.symbolic.factoring import draft, name_letters, tidy
from svmsym.symbolic.lagrangian import kkt_system, quadratic_form
from svmsym.symbolic.saddle import Formula, Move, SaddleFunction

_RULES = (
    variable_rules.vanish,
    variable_rules.shift,
    variable_rules.twin,
    variable_rules.minimise,
    multiplier_rules.solve,
    multiplier_rules.drop,
)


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


def eliminate(record: Record) -> tuple[Record, Elimination]:
    saddle = _start(record)
    signs = saddle.conditions()
    stage = Stage(record.kkt.lagrangian, signs, saddle.variables, saddle.multipliers)
    steps, moves = [Step("collect", "", stage, saddle.stage())], []
    while move := next(filter(None, (rule(saddle) for rule in _RULES)), None):
        saddle, before, stage = move.result, steps[-1].after, move.result.stage()
        substitution = move.substitution.written() if move.substitution else None
        back = tuple(formula.written() for formula in move.way_back)
        steps.append(
            Step(move.rule, move.subject, before, stage, substitution, back, move.assumptions)
        )
        moves.append(move)
        limits.require(t.sum_depth(stage.function), limits.SUMS, "nested sums in the dual")
        _refuse_impossible(saddle)
    if saddle.variables:
        raise _not_a_qp(saddle)
    elimination, last, problem = Elimination(saddle, tuple(moves)), steps[-1].after, record.problem
    dual = DualProblem(
        sense="maximize" if problem.sense == "minimize" else "minimize",
        objective=last.function if problem.sense == "minimize" else t.negate(last.function),
        conditions=last.conditions,
        multipliers=last.multipliers,
        decision=problem.decision
        and name_letters(_decision(problem.decision, elimination), saddle.scope),
    )
    return replace(
        record, scope=saddle.scope, steps=tuple(steps), dual=dual, qp=dual, qp_steps=len(steps)
    ), elimination


def _start(record: Record) -> SaddleFunction:
    """Names are taken in sorted order, vectors first, so that the declarations' order is lost."""
    problem, scope = record.lifted.problem, dict(record.scope)
    letter = fresh_name(("sigma", "pi", "upsilon"), {*scope, *(i.name for i in problem.letters)})
    function, prices = expand(record.kkt.lagrangian, scope), []
    for multiplier in sorted(problem.multipliers, key=lambda d: d.name):
        if multiplier.kind == "nonnegative":
            price = Declaration(
                f"{letter}_{multiplier.name}", "variable", multiplier.letters, "nonnegative"
            )
            scope[price.name] = price
            prices.append(price.name)
            function += expand(t.sum_over(price.letters, t.Mul((price.ref, multiplier.ref))), scope)
    variables = sorted(problem.variables, key=lambda d: (not d.is_vector, len(d.letters), d.name))
    multipliers = sorted(d.name for d in problem.multipliers)
    return SaddleFunction(
        function, scope, tuple(d.name for d in variables), tuple(multipliers), tuple(prices)
    )


def _refuse_impossible(saddle: SaddleFunction) -> None:
    """An equality that no multipliers can meet shows a variable that nothing holds back."""
    for price in saddle.equalities:
        coefficient = tidy(saddle.constraint(price))
        if range_of(coefficient, saddle.scope).nonzero:
            reason = (
                f"the problem has no finite optimum: {price} enters the Lagrangian linearly, and "
                f"its coefficient {unparse(coefficient)} is never 0"
            )
            raise altering(
                reason, saddle.scope[price].place, f"a constraint or a penalty that bounds {price}"
            )


def _not_a_qp(saddle: SaddleFunction) -> ProblemError:
    variable = saddle.scope[saddle.variables[0]]
    curvature = quadratic_form(saddle.function, variable)[0]
    culprit = saddle.scope[min(curvature.multipliers())]
    reason = (
        f"the dual is not a QP: minimising over {variable.name} divides by "
        f"{unparse(tidy(curvature))}, "
        "which no equality of the dual makes constant. The Lagrangian and the KKT system are still "
        "available, from derive(problem, partial=True) or svmsym derive --partial"
    )
    return altering(
        reason,
        culprit.place,
        "move the square into the objective, as a penalty, or free the variable that bounds it "
        "from its own constraints, such as r >= 0",
    )


def _decision(node: t.Node, elimination: Elimination) -> t.Node:
    """The decision function, with its vector variables replaced by their sums."""
    scope = elimination.saddle.scope
    formulas = [
        f
        for f in (*reversed(elimination.way_back()), *elimination.minimisers())
        if f.target.is_vector
    ]
    replaced = {formula.target.name for formula in formulas}
    if not replaced & t.names_in(node):
        return node
    if any(_hides(part, replaced) for part in t.walk(node)):
        return t.map_operands(node, lambda operand: _decision(operand, elimination))
    poly: Poly = expand(node, scope)
    for formula in formulas:
        poly = poly.substitute(formula.target.name, formula.target.letters, formula.value)
    return draft(poly)


def _hides(node: t.Node, names: set[str]) -> bool:
    """Whether expanding would shut one of the names inside a base."""
    if isinstance(node, t.Div):
        return bool(names & t.names_in(node.denominator))
    closed = t.is_function(node) or (t.exponent_of(node) or 0) < 0
    return closed and bool(names & t.names_in(node))


def boxes(conditions: tuple[Condition, ...]) -> list[tuple[Condition, ...]]:
    """The conditions in order, with a lower and an upper bound on one expression as a pair."""
    groups: list[tuple[Condition, ...]] = []
    for condition in conditions:
        for position, (first, *paired) in enumerate(groups):
            if (
                not paired
                and first.left == condition.left
                and {first.relation, condition.relation} == {">=", "<="}
            ):
                groups[position] = (
                    (first, condition) if first.relation == ">=" else (condition, first)
                )
                break
        else:
            groups.append((condition,))
    return groups
