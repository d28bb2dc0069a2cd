theorem of_le {a b : 𝕂} (h : a ≤ b) : 0 ≤ b - a := OrderedAdd.sub_nonneg_iff.2 h

theorem to_le {a b : 𝕂} (h : 0 ≤ b - a) : a ≤ b := OrderedAdd.sub_nonneg_iff.1 h

theorem of_lt {a b : 𝕂} (h : a < b) : 0 < b - a := OrderedAdd.sub_pos_iff.2 h

theorem to_lt {a b : 𝕂} (h : 0 < b - a) : a < b := OrderedAdd.sub_pos_iff.1 h

theorem of_eq {a b : 𝕂} (h : a = b) : a - b = 0 := AddCommGroup.sub_eq_zero_iff.2 h

theorem to_eq {a b : 𝕂} (h : a - b = 0) : a = b := AddCommGroup.sub_eq_zero_iff.1 h

theorem mem_upTo {n i : Int} : i ∈ upTo n ↔ 1 ≤ i ∧ i ≤ n := by
  simp only [upTo, List.mem_map, List.mem_range]
  exact ⟨fun ⟨k, _, _⟩ => by omega, fun _ => ⟨(i - 1).toNat, by omega, by omega⟩⟩

theorem sum_none {n : Int} (f : Int → 𝕂) (h : n ≤ 0) : sum n f = 0 := by
  simp [sum, upTo, Int.toNat_of_nonpos h]

theorem sum_last {n : Int} (f : Int → 𝕂) (h : 0 ≤ n) : sum (n + 1) f = sum n f + f (n + 1) := by
  have step (l : List Int) (c : 𝕂) : l.foldr (f · + ·) (c + 0) = l.foldr (f · + ·) 0 + c := by
    induction l <;> simp only [List.foldr] <;> grind
  have : upTo (n + 1) = upTo n ++ [n + 1] := by
    rw [upTo, show (n + 1).toNat = n.toNat + 1 by omega, List.range_succ]
    simp [upTo]; omega
  simp only [sum, this, List.foldr_append, List.foldr, step]

theorem by_size {P : Int → Prop} (n : Int) (none : ∀ n, n ≤ 0 → P n)
    (more : ∀ n, 0 ≤ n → P n → P (n + 1)) : P n := by
  have all (k : Nat) : P k := Nat.rec (none 0 (by omega)) (fun k => more k (by omega)) k
  by_cases h : n ≤ 0
  · exact none n h
  · exact (show (n.toNat : Int) = n by omega) ▸ all n.toNat

theorem sum_eq {n : Int} {f : Int → 𝕂} : (∀ i ∈ 1‥n, f i = 0) → sum n f = 0 := by
  induction n using by_size with
  | none n h => exact fun _ => sum_none f h
  | more n h ih =>
    intro all
    rw [sum_last f h, ih fun i _ => all i (by omega), all (n + 1) (by omega), Semiring.add_zero]

theorem sum_ge {n : Int} {f : Int → 𝕂} : (∀ i ∈ 1‥n, 0 ≤ f i) → 0 ≤ sum n f := by
  induction n using by_size with
  | none n h => rw [sum_none f h]; grind
  | more n h ih =>
    intro all
    have := ih fun i _ => all i (by omega); have := all (n + 1) (by omega)
    rw [sum_last f h]; clear ih all; grind

theorem sum_gt {n : Int} {f : Int → 𝕂} (k : Int) :
    (∀ i ∈ 1‥n, 0 ≤ f i) → 1 ≤ k ∧ k ≤ n → 0 < f k → 0 < sum n f := by
  induction n using by_size with
  | none n h => intros; omega
  | more n h ih =>
    intro all _ _
    have := ih fun i _ => all i (by omega); have := all (n + 1) (by omega)
    have := sum_ge (n := n) fun i _ => all i (by omega)
    rw [sum_last f h]; clear ih all; by_cases k = n + 1 <;> grind

theorem sum_add (n : Int) (f g : Int → 𝕂) : (∑ i ∈ 1‥n, (f i + g i)) = sum n f + sum n g := by
  induction n using by_size with
  | none n h => simp only [sum_none _ h]; grind
  | more n h ih => simp only [sum_last _ h, ih]; grind

theorem mul_sum (n : Int) (c : 𝕂) (f : Int → 𝕂) : (∑ i ∈ 1‥n, c * f i) = c * sum n f := by
  induction n using by_size with
  | none n h => simp only [sum_none _ h]; grind
  | more n h ih => simp only [sum_last _ h, ih]; grind

theorem sum_swap (n m : Int) (f : Int → Int → 𝕂) :
    (∑ i ∈ 1‥n, ∑ j ∈ 1‥m, f i j) = ∑ j ∈ 1‥m, ∑ i ∈ 1‥n, f i j := by
  induction n using by_size with
  | none n h => simp only [sum_none _ h]; exact (sum_eq fun _ _ => rfl).symm
  | more n h ih => simp only [sum_last _ h, ih, sum_add]

theorem sum_ones (n : Int) : 0 ≤ n → (∑ i ∈ 1‥n, (1 : 𝕂)) - (n : 𝕂) = 0 := by
  induction n using by_size with
  | none n h => intro; rw [sum_none _ h, show n = 0 by omega, Ring.intCast_zero]; grind
  | more n h ih => have := ih h; rw [sum_last _ h, Ring.intCast_add, Ring.intCast_one]; grind

theorem sum_at (n a : Int) (p : Int → Prop) [DecidablePred p] (f : Int → 𝕂)
    (only : ∀ k, p k ↔ k = a) :
    (∑ k ∈ 1‥n, 𝟙[p k] * f k) - 𝟙[1 ≤ a] * (𝟙[a ≤ n] * f a) = 0 := by
  induction n using by_size with
  | none n h => rw [sum_none _ h]; unfold indicator; grind
  | more n h ih =>
    rw [sum_last _ h]; have := only (n + 1); clear only
    generalize sum n (fun k => 𝟙[p k] * f k) = s at *; unfold indicator at *; by_cases a = n + 1 <;> grind

theorem sum_shift (n : Int) (f : Int → 𝕂) :
    0 ≤ n → sum n f + f (n + 1) - f 1 - (∑ k ∈ 1‥n, f (k + 1)) = 0 := by
  induction n using by_size with
  | none n h => intro; simp only [sum_none _ h]; rw [show n = 0 by omega]; grind
  | more n h ih => have := ih h; simp only [sum_last _ h]; grind

theorem when_eq {p : Prop} [Decidable p] {a : 𝕂} (h : p → a = 0) : 𝟙[p] * a = 0 := by
  unfold indicator; split
  · rw [h ‹p›, Semiring.mul_zero]
  · exact Semiring.zero_mul a

theorem when_ge {p : Prop} [Decidable p] {a : 𝕂} (h : p → 0 ≤ a) : 0 ≤ 𝟙[p] * a := by
  unfold indicator; split <;> grind

theorem when_gt {p : Prop} [Decidable p] {a : 𝕂} (h : p) (_ : 0 < a) : 0 < 𝟙[p] * a := by
  unfold indicator; split <;> grind

theorem indicator_ge {p : Prop} [Decidable p] : 0 ≤ 𝟙[p] := by
  unfold indicator; split <;> grind

/-- The number a is 1 where p holds, and 0 elsewhere. -/
def Tells (a : 𝕂) (p : Prop) : Prop := (p → a = 1) ∧ (¬p → a = 0)

theorem tells_one : Tells (1 : 𝕂) ((0 : Int) = 0) := by simp [Tells]

theorem tells_zero : Tells (0 : 𝕂) ((0 : Int) = 1) := by simp [Tells]

theorem tells_when (p : Prop) [Decidable p] {a : 𝕂} {q : Prop} (h : Tells a q) :
    Tells (𝟙[p] * a) (p ∧ q) := by
  unfold Tells indicator at *; by_cases p <;> by_cases q <;> grind

theorem tells_alike {a b : 𝕂} {p q : Prop} (g : Tells a p) (h : Tells b q) (_ : p ↔ q) :
    a - b = 0 := by
  unfold Tells at *; by_cases p <;> grind

theorem indicator_split (p q r : Prop) [Decidable p] [Decidable q] [Decidable r]
    (_ : (p ↔ q ∨ r) ∧ ¬(q ∧ r)) : 𝟙[p] - 𝟙[q] - 𝟙[r] = 0 := by
  unfold indicator; grind

theorem same_index (f : Int → 𝕂) (a b : Int) (h : a = b) : f a - f b = 0 := of_eq (h ▸ rfl)

theorem same_value (f : 𝕂 → 𝕂) {a b : 𝕂} (h : a - b = 0) : f a - f b = 0 := of_eq (to_eq h ▸ rfl)

theorem same_values (f : 𝕂 → 𝕂 → 𝕂) {a b c d : 𝕂} (g : a - c = 0) (h : b - d = 0) :
    f a b - f c d = 0 := of_eq (to_eq g ▸ to_eq h ▸ rfl)

theorem same {a : 𝕂} : a - a = 0 := AddCommGroup.sub_self a

theorem same_add {a b c d : 𝕂} (g : a - c = 0) (h : b - d = 0) : a + b - (c + d) = 0 :=
  same_values _ g h

theorem same_sub {a b c d : 𝕂} (g : a - c = 0) (h : b - d = 0) : a - b - (c - d) = 0 :=
  same_values _ g h

theorem same_mul {a b c d : 𝕂} (g : a - c = 0) (h : b - d = 0) : a * b - c * d = 0 :=
  same_values _ g h

theorem same_div {a b c d : 𝕂} (g : a - c = 0) (h : b - d = 0) : a / b - c / d = 0 :=
  same_values _ g h

theorem same_neg {a b : 𝕂} (h : a - b = 0) : -a - -b = 0 := same_value _ h

theorem same_pow {a b : 𝕂} {k : Nat} (h : a - b = 0) : a ^ k - b ^ k = 0 := same_value (· ^ k) h

theorem same_inverse {a b c d : 𝕂} (g : a - c = 0) (h : 1 / b - d = 0) : a / b - c * d = 0 := by
  rw [Field.div_eq_mul_inv] at h ⊢; rw [Semiring.one_mul] at h; exact same_values _ g h

theorem same_when {p : Prop} [Decidable p] {a b : 𝕂} (h : p → a - b = 0) :
    𝟙[p] * a - 𝟙[p] * b = 0 := by
  rw [Ring.sub_eq_add_neg, ← Ring.mul_neg, ← Semiring.left_distrib, ← Ring.sub_eq_add_neg]
  exact when_eq h

theorem same_sum {n : Int} {f g : Int → 𝕂} (h : ∀ i ∈ 1‥n, f i - g i = 0) :
    sum n f - sum n g = 0 := by
  have := sum_add n (fun i => f i - g i) g
  simp only [AddCommGroup.sub_add_cancel, sum_eq h, AddCommMonoid.zero_add] at this
  exact of_eq this

theorem same_list (f : List 𝕂 → 𝕂) {l m : List 𝕂} (h : l = m) : f l - f m = 0 := of_eq (h ▸ rfl)

theorem same_each {n : Int} {f g : Int → List 𝕂} (h : ∀ i ∈ 1‥n, f i = g i) :
    each n f = each n g := by
  simp only [each, List.flatMap_def]
  rw [List.map_congr_left fun i hi => h i (mem_upTo.1 hi)]

theorem same_provided {p : Prop} [Decidable p] {l m : List 𝕂} (h : p → l = m) :
    provided p l = provided p m := by
  unfold provided; grind

theorem same_entry {a b : 𝕂} (h : a - b = 0) : [a] = [b] := to_eq h ▸ rfl

theorem in_each {n : Int} {f : Int → List 𝕂} {a : 𝕂} (i : Int) (h : 1 ≤ i ∧ i ≤ n) (g : a ∈ f i) :
    a ∈ each n f := List.mem_flatMap.2 ⟨i, mem_upTo.2 h, g⟩

theorem in_provided {p : Prop} [Decidable p] {l : List 𝕂} {a : 𝕂} (h : p) (g : a ∈ l) :
    a ∈ provided p l := by simp [provided, h, g]

theorem in_entry {a : 𝕂} : a ∈ [a] := by simp

def All (P : 𝕂 → Prop) (l : List 𝕂) : Prop := ∀ a ∈ l, P a

theorem all_each {P : 𝕂 → Prop} {n : Int} {f : Int → List 𝕂} (h : ∀ i ∈ 1‥n, All P (f i)) :
    All P (each n f) := fun a g => let ⟨i, hi, g⟩ := List.mem_flatMap.1 g; h i (mem_upTo.1 hi) a g

theorem all_provided {P : 𝕂 → Prop} {p : Prop} [Decidable p] {l : List 𝕂} (h : p → All P l) :
    All P (provided p l) := by unfold All provided at *; grind

theorem all_entry {P : 𝕂 → Prop} {a : 𝕂} (h : P a) : All P [a] := by simpa [All]

theorem max_is (a b : 𝕂) : a ≤ b ∧ max a b = b ∨ b < a ∧ max a b = a := by
  rw [show max a b = if a ≤ b then b else a from rfl]; grind

theorem min_is (a b : 𝕂) : a ≤ b ∧ min a b = a ∨ b < a ∧ min a b = b := by
  rw [show min a b = if a ≤ b then a else b from rfl]; grind

theorem abs_is (a : 𝕂) : a ≤ 0 ∧ abs a = -a ∨ 0 < a ∧ abs a = a := by
  have := max_is a (-a); unfold abs; grind

theorem greatest_bound {l : List 𝕂} {a : 𝕂} (h : a ∈ l) : 0 ≤ greatest l - a := by
  unfold greatest; generalize l.headD 0 = c
  induction l with
  | nil => cases h
  | cons b l ih => have := max_is b (l.foldr max c); simp only [List.foldr]; grind

theorem least_bound {l : List 𝕂} {a : 𝕂} (h : a ∈ l) : 0 ≤ a - least l := by
  unfold least; generalize l.headD 0 = c
  induction l with
  | nil => cases h
  | cons b l ih => have := min_is b (l.foldr min c); simp only [List.foldr]; grind

theorem chosen {P : 𝕂 → Prop} {l : List 𝕂} (f : 𝕂 → 𝕂 → 𝕂) (picks : ∀ a b, f a b = a ∨ f a b = b)
    (h : All P l) (some : (∃ a, a ∈ l) ∨ P 0) : P (l.foldr f (l.headD 0)) := by
  have first : P (l.headD 0) := by cases l <;> simp_all [All]
  generalize l.headD 0 = c at first; clear some
  induction l with
  | nil => exact first
  | cons b l ih =>
    rcases picks b (l.foldr f c) with e | e <;> rw [List.foldr, e]
    · exact h b (by simp)
    · exact ih fun a g => h a (by simp [g])

theorem greatest_is (P : 𝕂 → Prop) {l : List 𝕂} (h : All P l) (some : (∃ a, a ∈ l) ∨ P 0) :
    P (greatest l) := chosen max (fun a b => by have := max_is a b; grind) h some

theorem least_is (P : 𝕂 → Prop) {l : List 𝕂} (h : All P l) (some : (∃ a, a ∈ l) ∨ P 0) :
    P (least l) := chosen min (fun a b => by have := min_is a b; grind) h some

theorem cast_number (n : Nat) : ((OfNat.ofNat n : Int) : 𝕂) - OfNat.ofNat n = 0 := by
  rw [Ring.intCast_ofNat]; grind

theorem cast_minus_one : ((-1 : Int) : 𝕂) - -1 = 0 := by
  rw [Ring.intCast_neg, Ring.intCast_one]; grind

theorem cast_ge (n : Int) (k : Nat) (h : (OfNat.ofNat k : Int) ≤ n) :
    0 ≤ (n : 𝕂) - OfNat.ofNat k := by
  have := OrderedRing.nonneg_intCast_of_nonneg (R := 𝕂) (n - OfNat.ofNat k) (Int.sub_nonneg.2 h)
  rwa [Ring.intCast_sub, Ring.intCast_ofNat] at this

theorem cast_gt (n : Int) (h : 0 < n) : 0 < (n : 𝕂) := OrderedRing.pos_intCast_of_pos n h

theorem cast_sign {s : Int} (h : s = 1 ∨ s = -1) : (s : 𝕂) = 1 ∨ (s : 𝕂) = -1 := by
  rcases h with h | h <;> simp [h, Ring.intCast_neg, Ring.intCast_one]

theorem number_ge (n : Nat) : (0 : 𝕂) ≤ OfNat.ofNat n := OrderedRing.ofNat_nonneg n

theorem number_gt (n : Nat) (h : Nat.blt 0 n = true) : (0 : 𝕂) < OfNat.ofNat n := by
  rw [Semiring.ofNat_eq_natCast n]; exact OrderedRing.pos_natCast_of_pos n (Nat.blt_eq ▸ h)

theorem sign_square {a : 𝕂} (h : a = 1 ∨ a = -1) : a * a - 1 = 0 := by grind

theorem over_sign {a : 𝕂} (h : a * a - 1 = 0) : 1 / a - a = 0 := by by_cases a = 0 <;> grind

theorem sign_ne {a : 𝕂} (h : a = 1 ∨ a = -1) : a ≠ 0 := by grind

theorem sign_cases {a : 𝕂} {P : Prop} (h : a = 1 ∨ a = -1) (f : a - 1 = 0 → P)
    (g : a - -1 = 0 → P) : P := by grind

theorem order_cases (a : 𝕂) {P : Prop} (f : 0 ≤ a → P) (g : 0 ≤ -a → P) : P := by grind

theorem of_vanishing {a b : 𝕂} (h : b = 0 → a = 0) : a ^ 2 - a ^ 2 * (b / b) = 0 := by
  by_cases b = 0 <;> grind

theorem to_vanishing {a b : 𝕂} (h : a ^ 2 - a ^ 2 * (b / b) = 0) : b = 0 → a = 0 :=
  fun _ => Field.of_pow_eq_zero a 2 (by grind)

theorem of_vanishing_square {a b : 𝕂} (h : b = 0 → a = 0) : a - a * (b / b) = 0 := by
  by_cases b = 0 <;> grind

theorem not_vanishing {a b : 𝕂} (h : b ≠ 0) : a - a * (b / b) = 0 := of_vanishing_square (absurd · h)

theorem to_vanishing_square {a b : 𝕂} (h : a - a * (b / b) = 0) : b = 0 → a = 0 := by grind

theorem chain {a b c : 𝕂} (g : 0 ≤ a - b) (h : 0 ≤ b - c) : 0 ≤ a - c :=
  of_le (Std.le_trans (to_le h) (to_le g))

theorem negated {a b : 𝕂} (h : 0 ≤ -a - -b) : 0 ≤ b - a := by grind

theorem rest_ge {a b : 𝕂} (g : 0 ≤ a - b) (h : 0 ≤ b) : 0 ≤ a := Std.le_trans h (to_le g)

theorem no_gap_above {P : Prop} {a b : 𝕂} (p : P) (g : P → a ≤ b) (h : 0 ≤ a - b) : P ∧ a = b :=
  ⟨p, Std.le_antisymm (g p) (to_le h)⟩

theorem no_gap_below {P : Prop} {a b : 𝕂} (p : P) (g : P → b ≤ a) (h : 0 ≤ b - a) : P ∧ a = b :=
  ⟨p, Std.le_antisymm (to_le h) (g p)⟩

theorem as_eq {a b : 𝕂} (h : a - b = 0) (g : b = 0) : a = 0 := to_eq h ▸ g

theorem as_ge {a b : 𝕂} (h : a - b = 0) (g : 0 ≤ b) : 0 ≤ a := to_eq h ▸ g

theorem as_gt {a b : 𝕂} (h : a - b = 0) (g : 0 < b) : 0 < a := to_eq h ▸ g

theorem as_ne {a b : 𝕂} (h : a - b = 0) (g : b ≠ 0) : a ≠ 0 := to_eq h ▸ g

theorem add_eq {a b : 𝕂} (g : a = 0) (h : b = 0) : a + b = 0 := by rw [g, h, Semiring.add_zero]

theorem add_ge {a b : 𝕂} (g : 0 ≤ a) (h : 0 ≤ b) : 0 ≤ a + b :=
  Semiring.add_zero (0 : 𝕂) ▸ OrderedAdd.add_le_add g h

theorem add_gt {a b : 𝕂} (g : 0 < a) (h : 0 ≤ b) : 0 < a + b := by grind

theorem gt_add {a b : 𝕂} (g : 0 ≤ a) (h : 0 < b) : 0 < a + b := by grind

theorem mul_eq {a b : 𝕂} (h : b = 0) : a * b = 0 := by rw [h, Semiring.mul_zero]

theorem mul_ge {a b : 𝕂} (g : 0 ≤ a) (h : 0 ≤ b) : 0 ≤ a * b := OrderedRing.mul_nonneg g h

theorem mul_gt {a b : 𝕂} (g : 0 < a) (h : 0 < b) : 0 < a * b := OrderedRing.mul_pos g h

theorem mul_ne {a b : 𝕂} (g : a ≠ 0) (h : b ≠ 0) : a * b ≠ 0 :=
  fun e => (Field.of_mul_eq_zero e).elim g h

theorem div_ge {a b : 𝕂} (g : 0 ≤ a) (h : 0 ≤ b) : 0 ≤ a / b :=
  Field.div_eq_mul_inv a b ▸ mul_ge g (Field.IsOrdered.inv_nonneg_iff.2 h)

theorem div_gt {a b : 𝕂} (g : 0 < a) (h : 0 < b) : 0 < a / b :=
  Field.div_eq_mul_inv a b ▸ mul_gt g (Field.IsOrdered.inv_pos_iff.2 h)

theorem div_ne {a b : 𝕂} (g : a ≠ 0) (h : b ≠ 0) : a / b ≠ 0 :=
  Field.div_eq_mul_inv a b ▸ mul_ne g (mt Field.inv_eq_zero_iff.1 h)

theorem ge_of_eq {a : 𝕂} (h : a = 0) : 0 ≤ a := h ▸ Std.le_refl _

theorem ge_of_gt {a : 𝕂} (h : 0 < a) : 0 ≤ a := Preorder.le_of_lt h

theorem ne_of_gt {a : 𝕂} (h : 0 < a) : a ≠ 0 := Preorder.ne_of_gt h

theorem ne_of_lt {a : 𝕂} (h : 0 < -a) : a ≠ 0 := by grind

theorem gt_of_ne {a : 𝕂} (g : 0 ≤ a) (h : a ≠ 0) : 0 < a := by grind

theorem eq_of_ge {a : 𝕂} (g : 0 ≤ a) (h : 0 ≤ -a) : a = 0 := by grind

theorem square_ge {a : 𝕂} : 0 ≤ a ^ 2 := OrderedRing.sq_nonneg

theorem neg_ne {a : 𝕂} (h : a ≠ 0) : -a ≠ 0 := by grind

theorem max_ge {a b : 𝕂} (h : 0 ≤ a ∨ 0 ≤ b) : 0 ≤ max a b := by have := max_is a b; grind

theorem max_gt {a b : 𝕂} (h : 0 < a ∨ 0 < b) : 0 < max a b := by have := max_is a b; grind

theorem min_ge {a b : 𝕂} (g : 0 ≤ a) (h : 0 ≤ b) : 0 ≤ min a b := by have := min_is a b; grind

theorem min_gt {a b : 𝕂} (g : 0 < a) (h : 0 < b) : 0 < min a b := by have := min_is a b; grind

theorem either (p q : Prop) (h : p ∨ q) {P : Prop} (f : p → P) (g : q → P) : P := h.elim f g

theorem cast_as_indicator {s : Int} (h : s = 1 ∨ s = -1) :
    (s : 𝕂) + 1 - (𝟙[s = 1] + 𝟙[s = 1]) = 0 := by
  rcases h with h | h <;> simp [h, indicator, Ring.intCast_neg, Ring.intCast_one] <;> grind
