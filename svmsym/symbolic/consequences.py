"""What complementary slackness implies, case by case, read from the constraints' structure.

Each printed side is confirmed, by the exact interpreter, to be the combination of the problem's own
constraints that the argument uses. Where no argument applies, only what always holds is stated.
"""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TypeGuard

from svmsym.problem import tree as t
from svmsym.problem.lifting import Definition
from svmsym.problem.primal import UNKNOWN, Constraint, Declaration
from svmsym.problem.ranges import range_of
from svmsym.problem.records import Record, Step
from svmsym.problem.tree import Letter, Node, Ref
from svmsym.symbolic.algebra import Poly, Scope
from svmsym.symbolic.canonical import expand, is_positive, reciprocal
from svmsym.symbolic.factoring import positive_first, tidy
from svmsym.symbolic.rewriting import Unconfirmed, briefest, confirm, folded, replaced, substituted

FLIPPED = {">=": "<=", "<=": ">=", "==": "==", ">": "<", "<": ">", "!=": "!="}


@dataclass(frozen=True)
class Claim:
    left: Node
    relation: str  # one of FLIPPED
    right: Node
    where: t.Where = ()


@dataclass(frozen=True)
class Case:
    """Where every premise holds at an optimum, so does every conclusion."""

    premises: tuple[Claim, ...]
    conclusions: tuple[Claim, ...]


@dataclass(frozen=True)
class Analysis:
    """The cases of one multiplier.

    `gap` is at least 0 where the multiplier is 0, is 0 where it is strictly inside its range, and
    is at most 0 where it is at `bound`. A bound comes from a `slack` variable, which the `partner`
    multiplier's constraint holds too. If `bound_may_be_zero`, the cases hold where it is positive.
    `used` lists the formulas that were put in for other variables. The multiplier exists, and its
    cases hold, only `where` says.
    """

    multiplier: Ref
    letters: tuple[Letter, ...]
    cases: tuple[Case, ...]
    gap: Node
    equality: bool = False
    bound: Node | None = None
    bound_may_be_zero: bool = False
    partner: Ref | None = None
    slack: Definition | None = None
    used: tuple[Definition, ...] = ()
    where: t.Where = ()

    @property
    def inside(self) -> tuple[Claim, ...]:
        """The premises under which `gap` is 0."""
        positive = () if self.equality else (Claim(self.multiplier, ">", t.ZERO),)
        below = () if self.bound is None else (Claim(self.multiplier, "<", self.bound),)
        return (*positive, *below)


def analyses(record: Record) -> list[Analysis]:
    problem = record.lifted.problem
    found: dict[str, Analysis] = {}
    covered = {step.subject for step in record.steps if step.rule == "drop"}
    curved = {name for term in record.kkt.curved for name in term.variables}
    for variable in (v for v in problem.variables if v.name not in curved):
        with suppress(Unconfirmed):
            boxed = _boxed(record, variable)
            if boxed and boxed.partner:
                names = {boxed.multiplier.name, boxed.partner.name}
                if not names & covered:
                    found[boxed.multiplier.name] = boxed
                    covered |= names
    for constraint in problem.constraints:
        hidden = any(record.scope[name].gram for name in t.names_in(constraint.residual))
        if not (constraint.name in covered or hidden or record.scope[constraint.name].is_vector):
            try:
                found[constraint.name] = _unbounded(record, constraint)
            except Unconfirmed:
                found[constraint.name] = _as_stated(constraint)
    return [found[c.name] for c in problem.constraints if c.name in found]


def _margin(constraint: Constraint) -> Node:
    """By how much the constraint holds, where it applies."""
    return t.negate(replace(constraint, where=()).residual)


def _confirm(
    first: Node, second: Node, scope: Scope, where: t.Where, given: tuple[Definition, ...] = ()
) -> None:
    confirm(t.when(where, first), t.when(where, second), scope, given)


def _boxed(record: Record, slack: Declaration) -> Analysis | None:
    """A variable ξ with the cost U·ξ, held up by two constraints a(ξ − p) ≥ 0 and b(ξ − q) ≥ 0.

    Stationarity is aα + bμ = U. So α < U/a makes μ > 0 and ξ = q ≥ p, and α > 0 makes ξ = p ≥ q.
    A variable that lifts a concave atom is held down, and then p and q compare the other way.
    """
    scope, entry = record.scope, slack.ref
    holders = [c for c in record.lifted.problem.constraints if slack.name in t.names_in(c.residual)]
    if len(holders) != 2 or slack.is_vector or not slack.letters:
        return None
    if any(c.relation == "==" or set(c.letters) != set(slack.letters) for c in holders):
        return None
    dual = record.qp or record.dual
    kept = dual.multipliers if dual else ()
    holders.sort(key=lambda c: (len(t.names_in(c.residual)) == 1, c.name not in kept, c.name))
    where = holders[0].where
    if not {*slack.where, *holders[1].where} <= set(where):
        return None
    margins = [expand(_margin(c), scope) for c in holders]
    [derivative] = [s.derivative for s in record.kkt.stationarity if s.variable == slack.name]
    first, second = (scope[c.name].ref for c in holders)
    cost = expand(replaced(derivative, {first: t.ZERO, second: t.ZERO}), scope).assuming(where)
    weights = [
        expand(replaced(tidy(margin.holding([slack.name])), {entry: t.ONE}), scope)
        for margin in margins
    ]
    if not cost or not all(is_known(poly) for poly in (cost, *weights)):
        return None
    lifts = (t.guarded(d.value)[1] for d in record.lifted.definitions if d.name == slack.name)
    side = next((value.atom.curvature for value in lifts if is_corner(value)), 1)
    if not all(is_positive(weight.scaled(side)) for weight in weights):
        return None
    p, q = (-m.without([slack.name]) * reciprocal(w) for m, w in zip(margins, weights, strict=True))
    floors = [written(tidy(floor), record, where) for floor in (p, q)]
    a, b, bound = *map(tidy, weights), tidy(cost * reciprocal(weights[0]))
    for constraint, weight, floor in zip(holders, (a, b), floors, strict=True):
        _confirm(_margin(constraint), t.Mul((weight, t.Add((entry, t.Neg(floor))))), scope, where)
    stationary = t.subtract(t.Mul((a, t.subtract(bound, first))), t.Mul((b, second)))
    _confirm(derivative, stationary, scope, where)
    gap = tidy((q - p).scaled(side))
    if a == b == (t.ONE if side > 0 else t.Neg(t.ONE)):
        one, other = (replaced(_margin(c), {entry: t.ZERO}) for c in holders)
        gap = briefest(t.subtract(one, other), scope)
    _confirm(gap, t.subtract(*floors[::-side]), scope, where)
    flip = holders[0].relation == "<=" and side > 0
    at_p, at_q = (Claim(entry, "==", floor, where) for floor in floors)
    inside = (Claim(first, ">", t.ZERO), Claim(first, "<", bound))
    cases = (
        Case((Claim(first, "==", t.ZERO),), (_claim(gap, ">=", record, flip, where), at_q)),
        Case(inside, (_claim(gap, "==", record, flip, where), at_q)),
        Case((Claim(first, "==", bound),), (_claim(gap, "<=", record, flip, where), at_p)),
    )
    tightest = t.call("max" if side > 0 else "min", floors[::-1])
    return Analysis(
        first,
        holders[0].letters,
        cases,
        gap,
        bound=bound,
        bound_may_be_zero=not range_of(bound, scope).is_positive,
        partner=second,
        slack=Definition(slack.name, slack.letters, tightest),
        where=where,
    )


def is_corner(node: Node) -> TypeGuard[t.Call | t.Reduction]:
    """Whether it is a maximum, a minimum or the like, which lifting bounds by its pieces."""
    return isinstance(node, t.Call | t.Reduction) and node.atom.pieces is not None


def minimisers(step: Step, scope: Scope) -> tuple[Definition, ...]:
    """The step's formulas for variables that hold at every optimum."""
    if step.rule == "minimise" and step.substitution:
        return (step.substitution,)
    if (
        step.term
        and step.term.curvature == t.ZERO
        and range_of(step.term.weight, scope).is_positive
    ):
        return step.term.minimisers
    return ()


def is_known(poly: Poly) -> bool:
    return all(poly.scope[name].role not in UNKNOWN for name in poly.names())


def _unbounded(record: Record, constraint: Constraint) -> Analysis:
    """A positive multiplier makes its constraint tight. A squared slack goes in by its formula."""
    scope, multiplier = record.scope, Ref(constraint.name, constraint.letters)
    margin, used, where = _margin(constraint), [], constraint.where
    dropped = [s.substitution for s in record.steps if s.rule == "drop" and s.substitution]
    steps = (step for step in record.steps if not step.term or constraint.relation == "==")
    for formula in (found for step in steps for found in minimisers(step, scope)):
        if scope[formula.name].is_vector or scope[formula.name].where != where:
            continue
        own = set(formula.letters) == set(constraint.letters) and bool(formula.letters)
        value = formula.value
        for zero in dropped:
            value = substituted(value, zero)
        entries = {p for p in t.walk(margin) if isinstance(p, Ref) and p.name == formula.name}
        if own and not t.bound_letters(value) and entries == {scope[formula.name].ref}:
            shown = tidy(expand(value, scope).assuming(where))
            used.append(Definition(formula.name, formula.letters, t.when(where, shown)))
            _confirm(shown, formula.value, scope, where, tuple(dropped))
            margin = substituted(margin, replace(formula, value=shown))
    _confirm(margin, _margin(constraint), scope, where, tuple(used))
    flip = constraint.relation == "<="
    tight, equality = _claim(margin, "==", record, flip, where), constraint.relation == "=="
    if equality:
        cases: tuple[Case, ...] = (Case((), (tight,)),)
    else:
        loose = _claim(replaced(margin, {multiplier: t.ZERO}), ">=", record, flip, where)
        cases = (
            Case((Claim(multiplier, "==", t.ZERO),), (loose,)),
            Case((Claim(multiplier, ">", t.ZERO),), (tight,)),
        )
        if isinstance(margin, Ref):  # that ρ ≥ 0 needs no case of its own
            cases = cases[1:]
    return Analysis(
        multiplier, constraint.letters, cases, margin, equality, used=tuple(used), where=where
    )


def _as_stated(constraint: Constraint) -> Analysis:
    multiplier, equality = Ref(constraint.name, constraint.letters), constraint.relation == "=="
    premises = () if equality else (Claim(multiplier, ">", t.ZERO),)
    where = constraint.where
    case = Case(premises, (Claim(constraint.left, "==", constraint.right, where),))
    return Analysis(
        multiplier, constraint.letters, (case,), _margin(constraint), equality, where=where
    )


def written(node: Node, record: Record, where: t.Where) -> Node:
    """The node, with the decision function's name wherever its formula stands."""
    terms, rest = folded(node, record)
    if not terms:
        return node
    indexed = rest.holding(name for name in rest.names() if record.scope[name].letters)
    found = positive_first([tidy(indexed), *terms, tidy(rest - indexed)])
    _confirm(found, node, record.scope, where)
    return found


def _claim(gap: Node, relation: str, record: Record, flip: bool, where: t.Where) -> Claim:
    """`gap relation 0`, with the samples' own terms on the left, as in y_i − f(x_i) ≤ ε."""
    scope = record.scope
    sizes = {abs(coefficient.as_coeff_Mul()[0]) for _, coefficient in expand(gap, scope)}
    if len(sizes) == 1 or (sizes and all(size > 1 and size % min(sizes) == 0 for size in sizes)):
        gap = t.Div(gap, tidy(Poly.constant(scope, min(sizes))))  # 2θ ≥ 0 is θ ≥ 0
    terms, rest = folded(gap, record)

    def of_a_sample(name: str) -> bool:
        declared = scope[name]
        return (declared.role, declared.kind) == ("data", "real") or (
            not terms and declared.role == "variable"
        )

    moving = rest.holding(filter(of_a_sample, rest.names()))
    left, right = t.add([tidy(moving), *terms]), moving - rest
    negated = t.negate(left)
    if _leads_with_minus(left) or (flip and not _leads_with_minus(negated)):
        claim = Claim(positive_first([negated]), FLIPPED[relation], tidy(-right), where)
        _confirm(t.Add((claim.right, t.Neg(claim.left))), gap, scope, where)
    else:
        claim = Claim(positive_first([left]), relation, tidy(right), where)
        _confirm(t.Add((claim.left, t.Neg(claim.right))), gap, scope, where)
    return claim


def _leads_with_minus(node: Node) -> bool:
    first = positive_first([node])
    return isinstance(first.terms[0] if isinstance(first, t.Add) else first, t.Neg)
