"""The statements are the problem's: at rational points they give the product's own values."""

import re
from fractions import Fraction

import numpy as np

import svmsym
from svmsym.checks.instances import Instance
from svmsym.checks.interpreter import Vector, evaluate, holds, positions
from svmsym.codegen.lean.translation import lean_name
from svmsym.problem import tree as t
from svmsym.symbolic.engine import derived
from tests.lean.running import EXHAUSTIVE, file_of, run, statements, together
from tests.support.cvxpy_oracle import keyword_of
from tests.support.problems import EVERY, data_for

SPREAD = ["crammer-singer", "lasso", "markowitz", "matrix-game", "isotonic"]
MET = ["soft-margin", "lasso"]
if EXHAUSTIVE:
    MET += ["hard-margin", "hinge", "crammer-singer", "nu-svc", "epsilon-svr", "l1-svm", "svdd"]
# With this, Lean can decide a claim about each index.
DECIDING = """
local instance (n : Int) (p : Int → Prop) [DecidablePred p] : Decidable (∀ i ∈ 1‥n, p i) :=
  decidable_of_iff _ (forall_congr' fun _ => imp_congr_left Proof.mem_upTo)
"""
# A type is claimed at every whole number: it holds of a table's entries and of its default.
OF_ENTRIES = """
theorem of_entries {V : Type} (p : V → Prop) (rows : List (List Int × V)) (other : V)
    (all : ∀ row ∈ rows, p row.2) (rest : p other) (key) : p ((rows.lookup key).getD other) := by
  induction rows with
  | nil => exact rest
  | cons row rows ih =>
    obtain ⟨place, entry⟩ := row
    rw [List.lookup_cons]
    split
    · exact all _ List.mem_cons_self
    · exact ih fun own among => all own (List.mem_cons_of_mem _ among)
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


def optimum(name):
    """A certified optimum of small data, as tables of fractions by name."""
    problem, scope = EVERY[name], derived(EVERY[name]).record.scope
    data = {key: np.round(np.multiply(a, 8)) / 8 for key, a in data_for(problem, n=8).items()}
    certificate = svmsym.solve(problem, **data).certify()
    found = {d.name: data.get(keyword_of(d.name), d.default) for d in problem.givens}
    found |= {own: certificate[own] for own in certificate}
    values = {}
    for own, entries in found.items():
        entries = np.array(entries, dtype=object)
        values[own] = {at: Fraction(a) for at, a in np.ndenumerate(entries)}
        values |= {size: {(): k} for size, k in zip(scope[own].shape, entries.shape, strict=True)}
    return values, certificate.objective


def witness(name):
    """Lean's proof that the assumptions and the KKT system hold at that optimum."""
    record, stated = derived(EVERY[name]).record, statements(file_of(name))
    values, objective = optimum(name)
    lines = definitions(stated, record, values).splitlines()
    for own, body in re.findall(r"definition\S+ : (\S+) = (.*)", stated):
        [at] = (k for k, line in enumerate(lines) if line.startswith(f"def {own} "))
        lines.append(f"def {own} := {body.replace('𝕂', 'Rat')}")
        del lines[at]
    typed = {own: claim for claim, own in re.findall(r"type\S+ : ∀ i, (.*?(\w+) i\b.*)", stated)}
    tables = "".join(
        f"\n  | exact fun i => of_entries (fun a => {claim.replace(f'{own} i', 'a')})"
        " _ _ (by decide +kernel) (by decide +kernel) [i]"
        for own, claim in typed.items()
    )
    no_gap = stated[stated.index("def NoGap") :]
    assumed, kkt, primal = (
        re.search(rf"\b{word} [^→\n]*", no_gap)[0] for word in ("Assumptions", "KKT", "primal")
    )
    return f"""{stated}{chr(10).join(lines)}
example : {assumed} := by
  constructor <;> first
  | decide +kernel{tables}
example : {kkt} := by
  constructor <;> first | decide +kernel | (constructor <;> decide +kernel) | rfl
#guard {primal} = {literal(objective)}
"""


def test_the_hypotheses_can_be_met(lean):
    parts = {name.replace("-", "_"): DECIDING + OF_ENTRIES + witness(name) for name in MET}
    status, output = run(lean, together(parts))
    assert status == 0, output[:3000]
