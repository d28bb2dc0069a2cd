open Lean.Grind Std

set_option linter.unusedVariables false
set_option linter.unusedSectionVars false
set_option autoImplicit false
attribute [local instance] Ring.intCast

-- 𝕂 is any ordered field, such as ℚ or ℝ.
variable {𝕂 : Type} [Field 𝕂] [LE 𝕂] [LT 𝕂] [DecidableLE 𝕂]
  [LawfulOrderLT 𝕂] [IsLinearOrder 𝕂] [OrderedRing 𝕂]

/-- 1, 2, …, n -/
def upTo (n : Int) : List Int := (List.range n.toNat).map fun (k : Nat) => (k : Int) + 1
def sum (n : Int) (f : Int → 𝕂) : 𝕂 := (upTo n).foldr (fun i rest => f i + rest) 0
def indicator (p : Prop) [Decidable p] : 𝕂 := if p then 1 else 0
syntax "∑ " ident " ∈ " num "‥" term:max ", " term:67 : term
syntax "∀ " ident " ∈ " num "‥" term:max ", " term : term
macro_rules
  | `(∑ $i ∈ 1‥$n, $a) => `(sum $n fun ($i : Int) => $a)
  | `(∀ $i:ident ∈ 1‥$n, $p) => `(∀ $i : Int, 1 ≤ $i ∧ $i ≤ $n → $p)
local notation "𝟙[" p "]" => (indicator p : 𝕂)

def larger (a b : 𝕂) : 𝕂 := if a ≤ b then b else a
def smaller (a b : 𝕂) : 𝕂 := if a ≤ b then a else b
local instance : Max 𝕂 := ⟨larger⟩
local instance : Min 𝕂 := ⟨smaller⟩
def abs (a : 𝕂) : 𝕂 := max a (-a)

/-- `greatest (each n fun k => [a k])` is the maximum of a 1, …, a n. -/
def each (n : Int) (f : Int → List 𝕂) : List 𝕂 := (upTo n).flatMap f
def provided (p : Prop) [Decidable p] (l : List 𝕂) : List 𝕂 := if p then l else []
def greatest (l : List 𝕂) : 𝕂 := l.foldr max (l.headD 0)
def least (l : List 𝕂) : 𝕂 := l.foldr min (l.headD 0)

/-- Assumed of `sqrt`, and true of the real square root, taken as 0 below 0. -/
structure SquareRoot (sqrt : 𝕂 → 𝕂) : Prop where
  nonnegative : ∀ a, 0 ≤ sqrt a
  squared : ∀ a, sqrt a ^ 2 = max a 0

/-- Assumed of `exp` and `log`, and true of the real ones, whatever `log` is at or below 0. -/
structure Exponential (exp log : 𝕂 → 𝕂) : Prop where
  of_a_sum : ∀ a b, exp (a + b) = exp a * exp b
  above_its_tangent : ∀ a, 1 + a ≤ exp a
  of_a_log : ∀ a, 0 < a → exp (log a) = a
