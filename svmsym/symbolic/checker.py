"""Checking every recorded step, with the exact interpreter alone.

Each claim is an identity or a sign at random rational points of small random instances. A wrong
polynomial identity survives such a point with a probability of about 1 in 1000, and there are
several points. These are exact checks on instances, not proofs for all n and d.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import partial
from typing import Any

from svmsym.problem import tree as t
from svmsym.problem.lifting import Definition
from svmsym.problem.model import Constraint
from svmsym.report import Report, Row
from svmsym.symbolic.instances import Instance
from svmsym.symbolic.interpreter import Values, evaluate, tabulate
from svmsym.symbolic.records import Condition, Record, Stage, Stationarity, Step

TRIALS = 3
_LIFTING_POINTS = 12  # enough, at varied magnitudes, for each branch of a max to be the greatest
_ATTEMPTS = 20  # to find an instance that divides nothing by zero
Function = Callable[[Values], Any]


class _Wrong(Exception):
    pass


def _require(holds: object, claim: str) -> None:
    if not holds:
        raise _Wrong(claim)


def check_record(record: Record) -> Report:
    checks: list[tuple[str, Callable[[_Checker], None]]] = [
        ("lifting", _Checker.lifting),
        ("Lagrangian", _Checker.lagrangian),
        *(
            (f"stationarity in {v.name}", partial(_Checker.stationarity, name=v.name))
            for v in record.lifted.problem.variables
        ),
        ("KKT system", _Checker.kkt),
        *(
            (f"step {n + 1}: {s.rule} {s.subject}".strip(), partial(_Checker.step, number=n))
            for n, s in enumerate(record.steps)
        ),
    ]
    if record.dual is not None:
        checks.append(("dual", _Checker.dual))
    checkers = [_Checker(record, Instance(record.scope, trial)) for trial in range(TRIALS)]
    rows = tuple(_run(name, check, checkers) for name, check in checks)
    note = f"Exact checks on {TRIALS} small random instances, not proofs for every size."
    return Report("Step checks", rows, notes=(note,))


def _run(name: str, check: Callable[[_Checker], None], checkers: list[_Checker]) -> Row:
    for trial, checker in enumerate(checkers):
        for attempt in range(1, _ATTEMPTS + 1):
            try:
                check(checker)
                break
            except ZeroDivisionError:
                checker = _Checker(checker.record, Instance(checker.record.scope, trial, attempt))
            except _Wrong as wrong:
                return Row(name, False, note=f"it is false that {wrong}")
            except (KeyError, TypeError, ValueError) as error:
                return Row(
                    name, False, note=f"an expression is malformed or holds a stray name: {error}"
                )
        else:
            return Row(name, False, note="every instance that was tried divides by zero")
    return Row(name, True)


def _same(first: Any, second: Any) -> bool:
    return not first + -second


def _inner(first: Any, second: Any) -> Any:
    """Σ over the entries of two tables, where the number 0 may stand for a vector."""
    return sum(first[entry] * second[entry] for entry in first if first[entry] and second[entry])


def _table(
    node: t.Node, holder: Condition | Constraint | Definition, values: Values
) -> dict[tuple[int, ...], Any]:
    return tabulate(node, holder.letters, values)


def _margins(relation: Condition | Constraint, values: Values) -> dict[tuple[int, ...], Any]:
    """By how much each entry holds: left − right, or right − left for "<="."""
    difference = t.Add((relation.left, t.Neg(relation.right)))
    if isinstance(relation, Condition):
        difference = t.Add((t.Mul((relation.scale, difference)),))
    return _table(t.Neg(difference) if relation.relation == "<=" else difference, relation, values)


def _defined(values: Values, definitions: Iterable[Definition]) -> Values:
    for definition in definitions:
        values = {**values, definition.name: _table(definition.value, definition, values)}
    return values


def _moved(values: Values, direction: Values, length: int) -> Values:
    moved = {
        n: {e: values[n][e] + step * length for e, step in table.items()}
        for n, table in direction.items()
    }
    return {**values, **moved}


def _slope_and_bend(function: Function, values: Values, direction: Values) -> tuple[Any, Any]:
    """Central differences, which are the exact first and second derivatives of a quadratic."""
    behind, here, ahead = (function(_moved(values, direction, length)) for length in (-1, 0, 1))
    return (ahead - behind) * Fraction(1, 2), ahead - 2 * here + behind


def _unknowns(stage: Stage) -> set[str]:
    return {
        *stage.variables,
        *stage.multipliers,
        *(condition.price for condition in stage.conditions),
    }


class _Checker:
    def __init__(self, record: Record, instance: Instance) -> None:
        self.record, self.instance, self.lifted = record, instance, record.lifted.problem

    def point(self, names: Iterable[str] | None = None, **how: bool) -> Values:
        unknown = (n for n, d in self.record.scope.items() if d.role in ("variable", "multiplier"))
        return {
            **self.instance.given,
            **self.instance.draw(unknown if names is None else names, **how),
        }

    def saddle(self, stage: Stage, values: Values) -> Any:
        """The stage's function, plus each condition times its price. It sees only its own names."""
        own = {**self.instance.given, **{name: values[name] for name in _unknowns(stage)}}
        unpriced = {
            name: own[name] for name in (*self.instance.given, *stage.variables, *stage.multipliers)
        }
        priced = sum(_inner(own[c.price], _margins(c, unpriced)) for c in stage.conditions)
        return evaluate(stage.function, unpriced, {}) + priced

    def lifting(self) -> None:
        problem, lifted = self.record.problem, self.lifted
        new = {definition.name for definition in self.record.lifted.definitions}
        user = {constraint.name: constraint for constraint in problem.constraints}
        signed = {v.name for v in problem.variables if v.kind == "nonnegative"}
        _require(
            {v.name for v in lifted.variables} == new | {v.name for v in problem.variables},
            "the variables are kept",
        )
        _require(user.keys() <= {c.name for c in lifted.constraints}, "every constraint is kept")
        added = [c for c in lifted.constraints if c.name not in user]
        plain = {
            c.left.name
            for c in added
            if isinstance(c.left, t.Ref) and (c.relation, c.right) == (">=", t.ZERO)
        }
        _require(signed <= plain, "each nonnegative variable has its constraint")
        for _ in range(_LIFTING_POINTS if new else 1):
            values = dict(self.point((v.name for v in problem.variables), spread=True))
            values |= {
                name: {entry: abs(value) for entry, value in values[name].items()}
                for name in signed
            }
            self._lifting_at(_defined(values, self.record.lifted.definitions), user, added)

    def _lifting_at(
        self, values: Values, user: dict[str, Constraint], added: list[Constraint]
    ) -> None:
        problem, lifted = self.record.problem, self.lifted
        sign = 1 if problem.sense == "minimize" else -1
        objective = evaluate(lifted.objective, values, {})
        _require(
            objective == sign * evaluate(problem.objective, values, {}),
            "the objective keeps its value",
        )
        margins = {c.name: _margins(c, values) for c in lifted.constraints}
        for constraint in lifted.constraints:
            if original := user.get(constraint.name):
                kept = all(
                    _same(margins[original.name][e], m)
                    for e, m in _margins(original, values).items()
                )
                _require(
                    kept and constraint.relation == original.relation,
                    f"{original.name} keeps its meaning",
                )
            else:
                holds = (
                    not m if constraint.relation == "==" else m >= 0
                    for m in margins[constraint.name].values()
                )
                _require(
                    all(holds), f"the new constraint {constraint.name} holds at the definitions"
                )
        # Each new variable is as low as its constraints allow, and raising it gains nothing.
        raised = values
        for definition in self.record.lifted.definitions:
            own = [c for c in added if isinstance(c.left, t.Ref) and c.left.name == definition.name]
            tight = (
                any(not margins[c.name][entry] for c in own) for entry in values[definition.name]
            )
            _require(all(tight), f"a constraint holds {definition.name} at its definition")
            bounds = [_table(c.right, c, raised) for c in own]
            lift = self.instance.random.randrange(3)
            table = (
                bounds[0]
                if own[0].relation == "=="
                else {e: max(b[e] for b in bounds) + lift for e in bounds[0]}
            )
            raised = {**raised, definition.name: table}
        _require(
            evaluate(lifted.objective, raised, {}) >= objective,
            "raising a new variable gains nothing",
        )
        for constraint in lifted.constraints:
            if constraint.name in user and constraint.relation != "==":
                harder = (
                    m <= margins[constraint.name][e]
                    for e, m in _margins(constraint, raised).items()
                )
                _require(all(harder), f"raising a new variable does not ease {constraint.name}")

    def _true_lagrangian(self, values: Values) -> Any:
        weighted = (_inner(values[c.name], _margins(c, values)) for c in self.lifted.constraints)
        return evaluate(self.lifted.objective, values, {}) - sum(weighted)

    def lagrangian(self) -> None:
        values = self.point()
        stated = evaluate(self.record.kkt.lagrangian, values, {})
        _require(stated == self._true_lagrangian(values), "L = objective + Σ multiplier·g")

    def stationarity(self, name: str) -> None:
        found: list[Stationarity] = [s for s in self.record.kkt.stationarity if s.variable == name]
        _require(len(found) == 1, f"{name} has one stationarity condition")
        stated, letters = found[0], self.record.scope[name].letters
        values, direction = self.point(), self.instance.draw([name])
        slope, bend = _slope_and_bend(self._true_lagrangian, values, direction)
        derivative = tabulate(stated.derivative, letters, values)
        _require(_inner(derivative, direction[name]) == slope, f"this is ∂L/∂{name}")
        _require(
            self._bend(tabulate(stated.curvature, letters, values), direction[name]) == bend,
            f"this is ∂²L/∂{name}²",
        )
        margins = _margins(stated.condition, values)
        agree = stated.condition.relation == "==" and all(
            _same(margins[e], d) for e, d in derivative.items()
        )
        _require(agree, "the condition says that the derivative is 0")

    @staticmethod
    def _bend(curvature: Any, direction: Any) -> Any:
        return sum(curvature[entry] * (step * step) for entry, step in direction.items())

    def _are_signs(self, conditions: Iterable[Condition], values: Values) -> bool:
        """Whether they say u ≥ 0 of exactly the inequalities' multipliers."""
        wanted = [values[c.name] for c in self.lifted.constraints if c.relation != "=="]
        stated = [_margins(c, values) if c.relation == ">=" else None for c in conditions]
        return len(stated) == len(wanted) and all(table in stated for table in wanted)

    def kkt(self) -> None:
        values, kkt = self.point(), self.record.kkt
        inequalities = {c.name: c for c in self.lifted.constraints if c.relation != "=="}
        _require(self._are_signs(kkt.signs, values), "each inequality's multiplier is nonnegative")
        _require(
            sorted(c.price for c in kkt.slackness) == sorted(inequalities),
            "each inequality has its slackness",
        )
        for condition in kkt.slackness:
            constraint = inequalities[condition.price]
            sign = -1 if constraint.relation == "<=" else 1
            products = {
                e: sign * values[constraint.name][e] * m
                for e, m in _margins(constraint, values).items()
            }
            holds = condition.relation == "==" and _margins(condition, values) == products
            _require(holds, f"this is {constraint.name} times its constraint")

    def step(self, number: int) -> None:
        step, values = self.record.steps[number], self.point()
        if number:
            _require(
                step.before == self.record.steps[number - 1].after,
                "the step starts where the last one ended",
            )
        else:
            start = step.before
            _require(
                evaluate(start.function, values, {}) == self._true_lagrangian(values),
                "it starts from L",
            )
            _require(
                self._are_signs(start.conditions, values), "it starts from the multipliers' signs"
            )
            everything = {d.name for d in (*self.lifted.variables, *self.lifted.multipliers)}
            _require(
                {*start.variables, *start.multipliers} == everything, "it starts from every unknown"
            )
        self._bookkeeping(step, values)
        substituted = _defined(values, [step.substitution] if step.substitution else [])
        before, after = (values, substituted) if step.rule == "conjugate" else (substituted, values)
        _require(
            self.saddle(step.before, before) == self.saddle(step.after, after),
            "the function keeps its value",
        )
        own_claims = getattr(self, f"_{step.rule}", None)
        if own_claims:
            own_claims(step, substituted)
        else:
            _require(step.substitution is None and not step.way_back, "nothing is substituted")

    def _bookkeeping(self, step: Step, values: Values) -> None:
        before, after = step.before, step.after
        gone = {step.subject} if step.rule in ("vanish", "minimise") else set()
        _require(set(after.variables) == set(before.variables) - gone, "the other variables remain")
        kept = set(before.multipliers) - (
            {step.subject} if step.rule in ("solve", "drop") else set()
        )
        new = {step.substitution.name} if step.rule == "conjugate" and step.substitution else set()
        _require(set(after.multipliers) == kept | new, "the other multipliers remain")
        primal = {variable.name for variable in self.lifted.variables}
        for condition in after.conditions:
            _require(
                (condition.relation == "==") == (condition.price in primal),
                "only free prices give equalities",
            )
            _require(condition.price not in after.variables, "a price is no longer a variable")
            scales = _table(condition.scale, condition, values).values()
            _require(
                all(s != 0 if condition.relation == "==" else s > 0 for s in scales),
                "scaling keeps the relation",
            )

    def _is_stationary(self, stage: Stage, name: str, values: Values) -> tuple[Any, Any]:
        """The second derivative along a random direction, and that direction."""
        direction = self.instance.draw([name])
        slope, bend = _slope_and_bend(partial(self.saddle, stage), values, direction)
        _require(slope == 0, f"the derivative in {name} vanishes there")
        return bend, direction[name]

    def _curvature(self, step: Step, values: Values) -> Any:
        [assumed] = step.assumptions
        _require((assumed.relation, assumed.right) == (">=", t.ZERO), "the assumption is a sign")
        return _margins(assumed, values)

    def _minimise(self, step: Step, values: Values) -> None:
        _require(step.way_back == (step.substitution,), "the minimiser is the way back")
        curvature = self._curvature(step, values)
        bend, direction = self._is_stationary(step.before, step.subject, values)
        _require(bend == self._bend(curvature, direction), "this is the second derivative")
        _require(all(c > 0 for c in curvature.values()), "the second derivative is positive")

    def _conjugate(self, step: Step, values: Values) -> None:
        _require(step.substitution is not None and not step.way_back, "a new multiplier is named")
        curvature = self._curvature(step, values)
        bend, direction = self._is_stationary(step.after, step.substitution.name, values)  # type: ignore[union-attr]
        _require(bend == -self._bend(curvature, direction), "this is the second derivative")
        _require(all(c >= 0 for c in curvature.values()), "the second derivative is never negative")

    def _shift(self, step: Step, values: Values) -> None:
        _require(step.way_back == (step.substitution,), "the shift is the way back")
        [shift], direction = step.way_back, self.instance.draw([step.subject])
        _require(shift.name == step.subject, "the equality's own price is shifted")
        here, there = (
            _table(shift.value, shift, _moved(values, direction, length)) for length in (0, 1)
        )
        _require(
            all(there[e] - here[e] == d for e, d in direction[shift.name].items()),
            "it is a translation",
        )

    def _solve(self, step: Step, values: Values) -> None:
        multiplier, variable = step.way_back
        _require(
            multiplier == step.substitution and multiplier.name == step.subject,
            "the multiplier is recovered",
        )
        [used] = [
            c for c in step.before.conditions if c.price == variable.name and c.relation == "=="
        ]
        _require(not any(_margins(used, values).values()), "the substitution solves the equality")
        _require(variable.name not in _unknowns(step.after), "the equality is used up")
        earlier = self.record.steps[: self.record.steps.index(step)]
        minimisers = [d for s in earlier if s.rule == "minimise" for d in s.way_back]
        self._is_stationary(step.before, step.subject, _defined(values, [*minimisers, variable]))

    def _drop(self, step: Step, values: Values) -> None:
        _require(step.way_back == (step.substitution,), "the multiplier is recovered")
        _require(not any(values[step.subject].values()), "it is set to 0")
        gone = [c for c in step.before.conditions if c not in step.after.conditions]
        point = self.point(typed=True, spread=True)
        _require(
            [_margins(c, point) for c in gone] == [point[step.subject]],
            "only its own sign is dropped",
        )
        # The function is concave, so it is greatest at 0 if it falls in every entry there.
        at_zero = {**point, step.subject: values[step.subject]}
        for entry in point[step.subject]:
            direction = {step.subject: {e: Fraction(e == entry) for e in point[step.subject]}}
            slope, bend = _slope_and_bend(
                lambda v: evaluate(step.before.function, v, {}), at_zero, direction
            )
            _require(slope <= 0 and bend <= 0, "raising it only lowers the dual")

    def dual(self) -> None:
        dual, steps, problem = self.record.dual, self.record.steps, self.record.problem
        assert dual is not None
        _require(steps and not steps[-1].after.variables, "no primal variable remains")
        last, values = steps[-1].after, self.point()
        _require(
            (dual.conditions, dual.multipliers) == (last.conditions, last.multipliers),
            "the constraints are the last step's",
        )
        _require(dual.sense != problem.sense, "the sense is reversed")
        sign = 1 if problem.sense == "minimize" else -1
        _require(
            evaluate(dual.objective, values, {}) == sign * evaluate(last.function, values, {}),
            "the objective is the last step's",
        )
        _require(
            (dual.decision is None) == (problem.decision is None), "the decision function is kept"
        )
        if problem.decision is not None and dual.decision is not None:
            for step in reversed(steps):
                values = _defined(
                    values,
                    [
                        d
                        for d in step.way_back
                        if d.name == step.subject and step.rule in ("solve", "drop")
                    ],
                )
            values = _defined(
                values,
                [
                    d
                    for s in steps
                    if s.rule == "minimise"
                    for d in s.way_back
                    if self.record.scope[d.name].is_vector
                ],
            )
            values = _defined(
                values,
                [
                    d
                    for s in reversed(steps)
                    if s.rule == "solve"
                    for d in s.way_back[1:]
                    if self.record.scope[d.name].is_vector
                ],
            )
            letters = t.free_letters(problem.decision)
            same = tabulate(dual.decision, letters, values) == tabulate(
                problem.decision, letters, values
            )
            _require(same, "the decision function keeps its value")
