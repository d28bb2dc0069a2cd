"""The statements are the problem's: at rational points they give the product's own values."""

import re
from fractions import Fraction

import pytest

import svmsym
from svmsym.checks.instances import Instance
from svmsym.checks.interpreter import Vector, evaluate, holds, positions
from svmsym.codegen.lean.translation import lean_name
from svmsym.problem import tree as t
from svmsym.symbolic.engine import derived
from tests.lean.running import EXHAUSTIVE, file_of, run, statements, together
from tests.support.problems import EVERY

SPREAD = ["crammer-singer", "lasso", "markowitz", "matrix-game", "isotonic"]
# With this, Lean can decide a claim about each index.
DECIDING = """
local instance (n : Int) (p : Int → Prop) [DecidablePred p] : Decidable (∀ i ∈ 1‥n, p i) :=
  decidable_of_iff _ (forall_congr' fun _ => imp_congr_left Proof.mem_upTo)
"""


def literal(value):
    return f"({Fraction(value).numerator} / {Fraction(value).denominator} : Rat)"


def array(declared, table, whole):
    """An entry outside the table is one that its type allows."""
    entries = {}
    for at, value in table.items():
        if isinstance(value, Vector):
            entries |= {(*at, k): own for k, own in enumerate(value.entries)}
        else:
            entries[at] = value + (declared.kind == "index")
    written = {at: f"({int(a)} : Int)" if whole else literal(a) for at, a in entries.items()}
    first = next(iter(written.values()))
    if not (letters := [f"i{k}" for k in range(len(declared.shape))]):
        return first
    rows = ", ".join(f"({[k + 1 for k in at]}, {a})" for at, a in written.items())
    key = f"[{', '.join(letters)}]"
    return f"(fun ({' '.join(letters)} : Int) => (List.lookup {key} [{rows}]).getD {first})"


def definitions(stated, record, values):
    lines = []
    for name, declared in record.scope.items():
        if kind := re.search(rf"\({re.escape(lean_name(name))} : ([^)]*)\)", stated):
            whole = kind[1].endswith("Int")
            lines.append(f"def {lean_name(name)} := {array(declared, values[name], whole)}")
    return "\n".join(lines)


def is_met(stated, values):
    for at in positions(stated.letters, values):
        if holds(stated.where, values, at):
            gap = evaluate(t.subtract(stated.left, stated.right), values, at)
            if gap if isinstance(gap, Vector) else not t.COMPARE[stated.relation](gap, 0):
                return False
    return True


def comparisons(name):
    """Lean's objectives and constraints beside the step checker's interpreter, at random points."""
    record, stated = derived(EVERY[name]).record, statements(file_of(name))
    problems = {"primal": record.problem, "dual": record.dual}
    nodes = [*record.problem.expressions, record.dual.objective]
    parts = [stated]
    for trial in range(2):
        values = Instance(record.scope, trial, nodes=nodes).point(typed=bool(trial))
        parts += [f"namespace trial{trial}", definitions(stated, record, values)]
        for word, problem in problems.items():
            applied = re.findall(rf"\b{word} [^≤=\n]*", stated[stated.index("def NoGap") :])[-1]
            wanted = literal(evaluate(problem.objective, values, {}))
            parts.append(f"#guard {applied} = {wanted}")
            block = stated.split(f"structure {word.title()}Feasible")[1].split("\n\n")[0]
            lines = re.findall(r"constraint\S+ : (.*)", block)
            own = problem.conditions if word == "dual" else problem.constraints
            for line, constraint in zip(lines, own, strict=True):
                claim = line.split("  -- ")[0].replace("𝕂", "Rat").replace("𝟙[", "𝟙ℚ[")
                parts.append(f"#guard decide ({claim}) = {str(is_met(constraint, values)).lower()}")
        parts.append(f"end trial{trial}")
    return "\n".join(parts)


def test_the_definitions_give_the_products_values(lean):
    rational = [
        n for n in (EVERY if EXHAUSTIVE else SPREAD) if ": 𝕂 → 𝕂)" not in statements(file_of(n))
    ]
    parts = {name.replace("-", "_"): comparisons(name) for name in rational}
    notation = 'local notation "𝟙ℚ[" p "]" => (indicator p : Rat)\n'
    # The last is false, to show that a guard can fail.
    parts = {name: DECIDING + notation + part for name, part in parts.items()}
    text = together(parts) + "#guard (∑ i ∈ 1‥3, (i : Rat)) = 7\n"
    _, output = run(lean, text)
    assert re.findall(r":(\d+):\d+: error", output) == [str(text.count("\n"))], output[:3000]


@pytest.mark.parametrize("name", ["soft-margin"])
def test_the_hypotheses_can_be_met(lean, name):
    X, y = svmsym.examples.TWENTY_POINTS
    solution, record = svmsym.solve(name, X, y, C=1), derived(EVERY[name]).record

    def exact(value):
        return Fraction(float(value)).limit_denominator(10_000)

    values = {
        "n": {(): len(X)},
        "d": {(): 2},
        "C": {(): 1},
        "theta_0": {(): exact(solution["theta_0"])},
    }
    values["x"] = {(i,): Vector(map(exact, row)) for i, row in enumerate(X)}
    values["theta"] = {(): Vector(map(exact, solution["theta"]))}
    for own, entries in {"y": y, **{own: solution[own] for own in ("xi", "alpha", "mu")}}.items():
        values[own] = {(i,): exact(entry) for i, entry in enumerate(entries)}
    stated = statements(file_of(name))
    point = f"""{definitions(stated, record, values)}
def labels (i : Int) : Rat := if y i = 1 then 1 else -1
example : Assumptions n d labels C :=
  ⟨by decide, by decide, fun i => by unfold labels; split <;> simp, by decide +kernel⟩
example : KKT n d x labels C θ θ_0 ξ α μ := by
  refine ⟨⟨?_, ?_⟩, ?_, ?_, ?_, ?_, ?_, ?_, ?_⟩ <;> decide +kernel
#guard primal n d C θ ξ = {literal(exact(solution.objective))}
"""
    status, output = run(lean, together({"optimum": DECIDING + stated + point}))
    assert status == 0, output[:3000]
