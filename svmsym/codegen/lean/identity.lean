/-- Formulas, whose letters count the sums between them and their own. The atoms are opaque. -/
inductive Formula
  | N (n : Nat) | V (atom : Nat) (letters : List Nat) | S (size : Nat) (a : Formula)
  | A (a b : Formula) | B (a b : Formula) | M (a b : Formula) | G (a : Formula)
  | P (a : Formula) (k : Nat) | Q (a : Formula) (n : Nat)
  | D (a : Formula) (atom : Nat) (letters : List Nat)
structure Meaning (𝕂 : Type) where
  sizes : List Int
  atoms : List ((Nat → Int) → 𝕂)
def nth {α : Type} (none : α) : List α → Nat → α
  | [], _ => none
  | a :: _, 0 => a
  | _ :: l, k + 1 => nth none l k
def push (i : Int) (ρ : Nat → Int) : Nat → Int
  | 0 => i
  | k + 1 => ρ k
def pick (ρ : Nat → Int) : List Nat → Nat → Int
  | [], _ => 0
  | v :: _, 0 => ρ v
  | _ :: l, k + 1 => pick ρ l k
def Formula.value (μ : Meaning 𝕂) : Formula → (Nat → Int) → 𝕂
  | N n, _ => OfNat.ofNat n
  | V k l, ρ => nth (fun _ => 0) μ.atoms k (pick ρ l)
  | S s a, ρ => sum (nth 0 μ.sizes s) fun i => a.value μ (push i ρ)
  | A a b, ρ => a.value μ ρ + b.value μ ρ
  | B a b, ρ => a.value μ ρ - b.value μ ρ
  | M a b, ρ => a.value μ ρ * b.value μ ρ
  | G a, ρ => -a.value μ ρ
  | P a k, ρ => a.value μ ρ ^ k
  | Q a n, ρ => a.value μ ρ / OfNat.ofNat n
  | D a k l, ρ => a.value μ ρ / nth (fun _ => 0) μ.atoms k (pick ρ l)

structure Factor where
  inverted : Bool
  atom : Nat
  letters : List Nat
  deriving DecidableEq
/-- Sums, outermost first, of a product. -/
inductive Monomial
  | product (factors : List Factor) | over (size : Nat) (m : Monomial)
  deriving DecidableEq
abbrev Terms := List (Rat × Monomial)
def times (μ : Meaning 𝕂) (ρ : Nat → Int) : List Factor → 𝕂
  | [] => 1
  | f :: l =>
    let a := nth (fun _ => 0) μ.atoms f.atom (pick ρ f.letters)
    (bif f.inverted then a⁻¹ else a) * times μ ρ l
def worth (μ : Meaning 𝕂) : Monomial → (Nat → Int) → 𝕂
  | .product l, ρ => times μ ρ l
  | .over s m, ρ => sum (nth 0 μ.sizes s) fun i => worth μ m (push i ρ)
def total (μ : Meaning 𝕂) (ρ : Nat → Int) : Terms → 𝕂
  | [] => 0
  | t :: l => Field.NormNum.ofRat t.1 * worth μ t.2 ρ + total μ ρ l

def relabel (r : Nat → Nat) (l : List Factor) : List Factor :=
  l.map fun f => ⟨f.inverted, f.atom, f.letters.map r⟩
theorem times_relabel (μ : Meaning 𝕂) (ρ r l) :
    times μ ρ (relabel r l) = times μ (fun k => ρ (r k)) l := by
  have (v : List Nat) : pick ρ (v.map r) = pick (fun k => ρ (r k)) v := by
    funext k; induction v generalizing k <;> cases k <;> simp [pick, *]
  induction l <;> simp_all [relabel, times]
def rename : Monomial → (Nat → Nat) → Monomial
  | .product l, r => .product (relabel r l)
  | .over s m, r => .over s (rename m fun | 0 => 0 | k + 1 => r k + 1)
theorem worth_rename (μ : Meaning 𝕂) (m r ρ) :
    worth μ (rename m r) ρ = worth μ m fun k => ρ (r k) := by
  induction m generalizing r ρ with
  | product l => exact times_relabel ..
  | over s m ih =>
    simp only [rename, worth, ih]; congr; funext i; congr; funext k; cases k <;> rfl

def join : Monomial → List Factor → Monomial
  | .product l, f => .product (f ++ l)
  | .over s m, f => .over s (join m (relabel (· + 1) f))
theorem worth_join (μ : Meaning 𝕂) (m f ρ) :
    worth μ (join m f) ρ = times μ ρ f * worth μ m ρ := by
  induction m generalizing f ρ with
  | product l =>
    simp only [join, worth]
    induction f <;> simp [times, Semiring.one_mul, Semiring.mul_assoc, *]
  | over s m ih => simp only [join, worth, ih, times_relabel, push, mul_sum]
def multiply : Monomial → Monomial → Monomial
  | .product l, b => join b l
  | .over s m, b => .over s (multiply m (rename b (· + 1)))
theorem worth_multiply (μ : Meaning 𝕂) (a b ρ) :
    worth μ (multiply a b) ρ = worth μ b ρ * worth μ a ρ := by
  induction a generalizing b ρ with
  | product l => simp only [multiply, worth, worth_join, CommSemiring.mul_comm]
  | over s m ih => simp only [multiply, worth, ih, worth_rename, push, mul_sum]

theorem total_append (μ : Meaning 𝕂) (ρ a b) : total μ ρ (a ++ b) = total μ ρ a + total μ ρ b := by
  induction a <;> simp [total, AddCommMonoid.zero_add, Semiring.add_assoc, *]
def distribute : Terms → Terms → Terms
  | [], _ => []
  | s :: a, b => b.map (fun t => (s.1 * t.1, multiply s.2 t.2)) ++ distribute a b
theorem total_distribute (μ : Meaning 𝕂) (ρ a b) :
    total μ ρ (distribute a b) = total μ ρ a * total μ ρ b := by
  induction a with
  | nil => simp [distribute, total, Semiring.zero_mul]
  | cons s a ih =>
    simp only [distribute, total_append, ih, total, Semiring.right_distrib]; congr 1; clear ih
    induction b with
    | nil => simp [total, Semiring.mul_zero]
    | cons t b ih =>
      simp only [List.map, total, ih, worth_multiply, Field.NormNum.ofRat_mul]; clear ih; grind
theorem rational (n : Int) : Field.NormNum.ofRat (Rat.ofInt n) = (n : 𝕂) := by
  simp only [Field.NormNum.ofRat, Rat.ofInt, Semiring.natCast_one,
    Field.div_eq_mul_inv, Field.inv_one, Semiring.mul_one]
def constant (c : Rat) : Terms := [(c, .product [])]
theorem total_constant (μ : Meaning 𝕂) (ρ c) : total μ ρ (constant c) = Field.NormNum.ofRat c := by
  simp only [constant, total, worth, times, Semiring.mul_one, Semiring.add_zero]

def expand : Formula → Terms
  | .N n => constant (.ofInt (OfNat.ofNat n))
  | .V k l => [(.ofInt 1, .product [⟨false, k, l⟩])]
  | .S s a => (expand a).map fun t => (t.1, .over s t.2)
  | .A a b => expand a ++ expand b
  | .B a b => expand a ++ distribute (constant (.ofInt (-1))) (expand b)
  | .M a b => distribute (expand a) (expand b)
  | .G a => distribute (constant (.ofInt (-1))) (expand a)
  | .P a k => k.repeat (distribute · (expand a)) (constant (.ofInt 1))
  | .Q a n => distribute (constant (Rat.ofInt (OfNat.ofNat n))⁻¹) (expand a)
  | .D a k l => distribute [(.ofInt 1, .product [⟨true, k, l⟩])] (expand a)
theorem total_expand (μ : Meaning 𝕂) (a ρ) : total μ ρ (expand a) = a.value μ ρ := by
  induction a generalizing ρ with
  | S s a ih =>
    simp only [expand, Formula.value, ← ih]; clear ih
    induction expand a with
    | nil => exact (sum_eq fun _ _ => rfl).symm
    | cons t l ih => simp only [List.map, total, ih, worth, sum_add, mul_sum]
  | P a k ih =>
    simp only [expand, Formula.value]
    induction k <;> simp only [Nat.repeat, total_distribute, total_constant, rational,
      Ring.intCast_one, Semiring.pow_zero, Semiring.pow_succ, *]
  | _ =>
    simp only [expand, Formula.value, total_append, total_distribute, total_constant, total, worth,
      times, Field.NormNum.ofRat_inv, rational, Ring.intCast_neg, Ring.intCast_one, Ring.intCast_ofNat, cond, *]
    try simp only [Semiring.mul_one, Semiring.one_mul, Semiring.add_zero, Ring.neg_mul,
      Ring.sub_eq_add_neg, Field.div_eq_mul_inv]
    try exact CommSemiring.mul_comm ..

def swap : Monomial → Nat → Monomial
  | .over s (.over t m), 0 => .over t (.over s (rename m fun | 0 => 1 | 1 => 0 | k => k))
  | .over s m, k + 1 => .over s (swap m k)
  | m, _ => m
theorem worth_swap (μ : Meaning 𝕂) (m k ρ) : worth μ (swap m k) ρ = worth μ m ρ := by
  fun_induction swap m k generalizing ρ with
  | case1 s t m =>
    simp only [worth, worth_rename]; rw [sum_swap]
    congr; funext i; congr; funext j; congr; funext k
    match k with | 0 | 1 | _ + 2 => rfl
  | case2 s m k ih => simp only [worth, ih]
  | case3 => rfl
def rank (f : Factor) : Nat := f.letters.foldr (· + 1 + 64 * ·) 0 * 65536 + 2 * f.atom + f.inverted.toNat
def place (f : Factor) : List Factor → List Factor
  | [] => [f]
  | g :: l => bif (rank f).ble (rank g) then f :: g :: l else g :: place f l
def sort : Monomial → Monomial
  | .product l => .product (l.foldr place [])
  | .over s m => .over s (sort m)
theorem worth_sort (μ : Meaning 𝕂) (m ρ) : worth μ (sort m) ρ = worth μ m ρ := by
  have (ρ : Nat → Int) (f l) : times μ ρ (place f l) = times μ ρ (f :: l) := by
    induction l with
    | nil => rfl
    | cons g l ih =>
      unfold place; cases (rank f).ble (rank g)
      · rw [cond_false, times, ih]; exact CommSemiring.mul_left_comm ..
      · rfl
  induction m generalizing ρ with
  | product l => simp only [sort, worth]; induction l <;> simp only [List.foldr, times, *]
  | over s m ih => simp only [sort, worth, ih]

/-- Each term's hint gives its place in the list of like terms, and the sums to swap before. -/
def put (c : Rat) (m : Monomial) : Terms → Nat → Terms
  | [], _ => [(c, m)]
  | t :: l, 0 => if m = t.2 then (c + t.1, t.2) :: l else (c, m) :: t :: l
  | t :: l, k + 1 => t :: put c m l k
def collect : Terms → List (List Nat) → Terms
  | t :: l, (k :: swaps) :: hints => put t.1 (sort (swaps.foldl swap t.2)) (collect l hints) k
  | l, _ => l
theorem total_collect (μ : Meaning 𝕂) (ρ l hints) : total μ ρ (collect l hints) = total μ ρ l := by
  have placed (c m l k) : total μ ρ (put c m l k) = total μ ρ ((c, m) :: l) := by
    fun_induction put c m l k <;> simp only [total, Field.NormNum.ofRat_add, *] <;> grind
  have swapped (swaps : List Nat) (m) : worth μ (swaps.foldl swap m) ρ = worth μ m ρ := by
    induction swaps generalizing m <;> simp only [List.foldl, worth_swap, *]
  fun_induction collect l hints <;> simp only [total, worth_sort, *]

/-- A formula is 0 if it multiplies out to the same terms as one that is. The kernel computes. -/
theorem identity (μ : Meaning 𝕂) (a b : Formula) (hints : List (List Nat))
    (alike : (collect (expand (.B a b)) hints).all (·.1 == Rat.ofInt 0) = true)
    (h : b.value μ (fun _ => 0) = 0) : a.value μ (fun _ => 0) = 0 := by
  refine as_eq (show (Formula.B a b).value μ (fun _ => 0) = 0 from ?_) h
  rw [← total_expand, ← total_collect μ _ _ hints]
  generalize collect (expand (.B a b)) hints = l at alike
  induction l with
  | nil => rfl
  | cons t l ih =>
    simp only [List.all_cons, Bool.and_eq_true, beq_iff_eq] at alike
    rw [total, ih alike.2, alike.1, rational, Ring.intCast_zero, Semiring.zero_mul, Semiring.add_zero]
