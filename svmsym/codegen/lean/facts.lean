theorem cancel (a : 𝕂) (_ : a ≠ 0) : a * (1 / a) - 1 = 0 := by grind

theorem cancel_above (a : 𝕂) : a * a * (1 / a) - a = 0 := by by_cases a = 0 <;> grind

theorem cancel_below (a : 𝕂) : a * (1 / a) * (1 / a) - 1 / a = 0 := by by_cases a = 0 <;> grind

theorem over_product (a b : 𝕂) : 1 / (a * b) - 1 / a * (1 / b) = 0 := by
  simp only [Field.div_eq_mul_inv, Field.inv_mul]; grind

theorem over_quotient (a b : 𝕂) : 1 / (a / b) - b / a = 0 := by
  simp only [Field.div_eq_mul_inv, Field.inv_mul, Field.inv_inv]; grind

theorem over_negative (a : 𝕂) : 1 / -a - -(1 / a) = 0 := by
  simp only [Field.div_eq_mul_inv, Field.inv_neg]; grind

theorem over_zero (a : 𝕂) (_ : a = 0) : 1 / a - 0 = 0 := by grind

theorem max_left (a b : 𝕂) : 0 ≤ max a b - a := by have := max_is a b; grind

theorem max_right (a b : 𝕂) : 0 ≤ max a b - b := by have := max_is a b; grind

theorem max_first (a b : 𝕂) (_ : 0 ≤ a - b) : max a b - a = 0 := by have := max_is a b; grind

theorem max_second (a b : 𝕂) (_ : 0 ≤ -(a - b)) : max a b - b = 0 := by have := max_is a b; grind

theorem max_swap (a b : 𝕂) : max a b - max b a = 0 := by
  have := max_is a b; have := max_is b a; grind

theorem max_scaled (k a b : 𝕂) (h : 0 ≤ k) : max (k * a) (k * b) - k * max a b = 0 := by
  have := max_is (k * a) (k * b)
  rcases max_is a b with ⟨g, e⟩ | ⟨g, e⟩ <;> rw [e]
  · have := OrderedRing.mul_le_mul_of_nonneg_left g h; grind
  · have := OrderedRing.mul_le_mul_of_nonneg_left (Preorder.le_of_lt g) h; grind

theorem max_rises (a b c d : 𝕂) (_ : 0 ≤ a - c) (_ : 0 ≤ b - d) : 0 ≤ max a b - max c d := by
  have := max_is a b; have := max_is c d; grind

theorem min_left (a b : 𝕂) : 0 ≤ a - min a b := by have := min_is a b; grind

theorem min_right (a b : 𝕂) : 0 ≤ b - min a b := by have := min_is a b; grind

theorem min_first (a b : 𝕂) (_ : 0 ≤ -(a - b)) : min a b - a = 0 := by have := min_is a b; grind

theorem min_second (a b : 𝕂) (_ : 0 ≤ a - b) : min a b - b = 0 := by have := min_is a b; grind

theorem min_swap (a b : 𝕂) : min a b - min b a = 0 := by
  have := min_is a b; have := min_is b a; grind

theorem min_scaled (k a b : 𝕂) (h : 0 ≤ k) : min (k * a) (k * b) - k * min a b = 0 := by
  have (a b : 𝕂) : min a b = a + b - max a b := by have := min_is a b; have := max_is a b; grind
  rw [this, this, to_eq (max_scaled k a b h)]; clear this; grind

theorem min_rises (a b c d : 𝕂) (_ : 0 ≤ a - c) (_ : 0 ≤ b - d) : 0 ≤ min a b - min c d := by
  have := min_is a b; have := min_is c d; grind

theorem abs_ge (a : 𝕂) : 0 ≤ abs a := by have := abs_is a; grind

theorem abs_left (a : 𝕂) : 0 ≤ abs a - a := by have := abs_is a; grind

theorem abs_right (a : 𝕂) : 0 ≤ abs a + a := by have := abs_is a; grind

theorem abs_first (a : 𝕂) (_ : 0 ≤ a) : abs a - a = 0 := by have := abs_is a; grind

theorem abs_second (a : 𝕂) (_ : 0 ≤ -a) : abs a - -a = 0 := by have := abs_is a; grind

theorem abs_negative (a : 𝕂) : abs (-a) - abs a = 0 := by
  have := abs_is a; have := abs_is (-a); grind

theorem abs_scaled (k a : 𝕂) (h : 0 ≤ k) : abs (k * a) - k * abs a = 0 := by
  simp only [abs, ← Ring.mul_neg]; exact max_scaled k a (-a) h

theorem abs_square (a : 𝕂) : abs a * abs a - a * a = 0 := by
  rcases abs_is a with ⟨_, e⟩ | ⟨_, e⟩ <;> rw [e] <;> grind

theorem square_over_abs (a : 𝕂) : a * a * (1 / abs a) - abs a = 0 :=
  to_eq (abs_square a) ▸ cancel_above (abs a)

theorem squares_rise {a b : 𝕂} (g : 0 ≤ a) (h : a ≤ b) : a ^ 2 ≤ b ^ 2 := by
  have := mul_ge (of_le h) (show 0 ≤ b + a by grind); grind

theorem roots_rise {a b : 𝕂} (g : 0 ≤ b) (h : a ^ 2 ≤ b ^ 2) : a ≤ b := by
  false_or_by_contra
  have := mul_gt (show 0 < a - b by grind) (show 0 < a + b by grind); grind

theorem over_falls (a b : 𝕂) (g : 0 < b) (h : 0 ≤ a - b) : 0 ≤ 1 / b - 1 / a := by
  have p : 0 < a := by grind
  have := ne_of_gt g; have := ne_of_gt p
  exact as_ge (by clear g h p; grind) (div_ge (div_ge h (ge_of_gt p)) (ge_of_gt g))

theorem box_least (r b u : 𝕂) (_ : 0 ≤ b - u) (_ : 0 ≤ b + u) :
    0 ≤ (r - u) ^ 2 - max 0 (abs r - b) ^ 2 := by
  have := max_is 0 (abs r - b); have := abs_is r; have := abs_is (r - u)
  have g := squares_rise (a := max 0 (abs r - b)) (b := abs (r - u)) (by grind) (by grind)
  exact as_ge (as_eq (by grind) (mul_eq (a := -1) (abs_square (r - u)))) (of_le g)

theorem box_attained (r b : 𝕂) (_ : 0 ≤ b) :
    (r - max (-b) (min b r)) ^ 2 - max 0 (abs r - b) ^ 2 = 0 := by
  have : max 0 (abs r - b) = r - max (-b) (min b r) ∨ max 0 (abs r - b) = max (-b) (min b r) - r := by
    have := max_is 0 (abs r - b); have := abs_is r; have := min_is b r
    have := max_is (-b) (min b r); grind
  rcases this with e | e <;> rw [e] <;> grind

theorem quotient_tangent (a b t : 𝕂) (h : 0 ≤ b) (g : a ^ 2 - a ^ 2 * (b / b) = 0) :
    0 ≤ a ^ 2 / b - 2 * t * a + t ^ 2 * b := by
  by_cases e : b = 0
  · rw [to_vanishing g e, e]; exact ge_of_eq (by grind)
  · exact as_ge (by clear g h; grind) (div_ge (square_ge (a := a - t * b)) h)

theorem discriminant {aa ua uu : 𝕂} (h : ∀ t : 𝕂, 0 ≤ aa * t ^ 2 - 2 * ua * t + uu) (g : 0 ≤ aa) :
    ua ^ 2 ≤ uu * aa := by
  by_cases e : aa = 0
  · by_cases z : ua = 0
    · rw [e, z]; grind
    · have := h ((uu + 1) / (2 * ua))
      rw [show aa * ((uu + 1) / (2 * ua)) ^ 2 - 2 * ua * ((uu + 1) / (2 * ua)) + uu = -1 by
        clear h this g; grind] at this
      clear h; grind
  · exact to_le (as_ge (by clear h g; grind) (mul_ge g (h (ua / aa))))

theorem square_least (aa ua uu c : 𝕂) (h : ∀ t : 𝕂, 0 ≤ aa * t ^ 2 - 2 * ua * t + uu)
    (g : 0 ≤ aa) (p : 0 ≤ c) (v : uu - uu * (c / c) = 0) : 0 ≤ c * aa - ua + uu / c / 4 := by
  by_cases e : c = 0
  · have z : uu = 0 := by clear h; grind
    have := discriminant h g; have := square_ge (a := ua); clear h
    have := Field.of_pow_eq_zero ua 2 (by rw [z] at *; grind)
    rw [e, z, this]; exact ge_of_eq (by grind)
  · exact as_ge (by clear h g p v; grind) (div_ge (div_ge (h (2 * c)) p) (number_ge 4))

theorem square_inside (aa ua uu c : 𝕂) (h : uu - 4 * c ^ 2 * aa = 0) : uu - uu * (c / c) = 0 := by
  by_cases c = 0 <;> grind

theorem square_attained (aa ua uu c : 𝕂) (_ : ua - 2 * c * aa = 0) (_ : uu - 4 * c ^ 2 * aa = 0) :
    c * aa - ua + uu / c / 4 = 0 := by
  by_cases c = 0 <;> grind

theorem square_over_least (a b c u w : 𝕂) (hb : 0 ≤ b) (v : a ^ 2 - a ^ 2 * (b / b) = 0)
    (hc : 0 ≤ c) (z : u ^ 2 - u ^ 2 * (c / c) = 0) (h : 0 ≤ -w - u ^ 2 / c / 4) :
    0 ≤ c * (a ^ 2 / b) - u * a - w * b := by
  have := add_ge (mul_ge hc (quotient_tangent a b (u / c / 2) hb v)) (mul_ge hb h)
  refine as_ge ?_ this; clear this hb hc h v
  by_cases e : c = 0
  · rw [to_vanishing z e, e]; grind
  · generalize a ^ 2 / b = q; clear z; grind

theorem sqrt_ge (R : SquareRoot sqrt) (a : 𝕂) : 0 ≤ sqrt a := R.nonnegative a

theorem sqrt_square (R : SquareRoot sqrt) (a : 𝕂) (_ : 0 ≤ a) : sqrt a * sqrt a - a = 0 := by
  have := R.squared a; have : max a 0 = a := by have := max_is a 0; grind
  grind

theorem square_over_sqrt (R : SquareRoot sqrt) (a : 𝕂) (h : 0 ≤ a) :
    a * (1 / sqrt a) - sqrt a = 0 := by
  have := cancel_above (sqrt a); rwa [to_eq (sqrt_square R a h)] at this

theorem sqrt_is (R : SquareRoot sqrt) (a s : 𝕂) (g : 0 ≤ s) (h : s ^ 2 - a = 0) :
    sqrt a - s = 0 := by
  have e : sqrt a ^ 2 = s ^ 2 := by
    have := sqrt_square R a (to_eq h ▸ square_ge); grind
  have := roots_rise (a := sqrt a) g (e ▸ Std.le_refl _)
  have := roots_rise (a := s) (R.nonnegative a) (e ▸ Std.le_refl _); clear e h; grind

theorem sqrt_gt (R : SquareRoot sqrt) (a : 𝕂) (h : 0 < a) : 0 < sqrt a :=
  gt_of_ne (R.nonnegative a) fun e => ne_of_gt h (by have := sqrt_square R a (ge_of_gt h); grind)

theorem sqrt_rises (R : SquareRoot sqrt) (a b : 𝕂) (h : 0 ≤ a - b) : 0 ≤ sqrt a - sqrt b := by
  refine of_le (roots_rise (R.nonnegative a) ?_)
  rw [R.squared, R.squared]; exact to_le (max_rises a 0 b 0 h (by grind))

theorem sqrt_scaled (R : SquareRoot sqrt) (s a : 𝕂) (h : 0 ≤ s) :
    sqrt (s ^ 2 * a) - s * sqrt a = 0 := by
  have e : sqrt (s ^ 2 * a) ^ 2 = (s * sqrt a) ^ 2 := by
    have := max_scaled (s ^ 2) a 0 square_ge
    rw [Semiring.mul_zero, ← R.squared, ← R.squared] at this; grind
  have := roots_rise (mul_ge h (R.nonnegative a)) (e ▸ Std.le_refl _ : sqrt (s ^ 2 * a) ^ 2 ≤ _)
  have := roots_rise (a := s * sqrt a) (R.nonnegative (s ^ 2 * a)) (e ▸ Std.le_refl _)
  clear e; grind

theorem over_sqrt (R : SquareRoot sqrt) (a : 𝕂) (h : 0 < a) : 1 / sqrt a - sqrt a / a = 0 := by
  have := ne_of_gt (sqrt_gt R a h); have := sqrt_square R a (ge_of_gt h); have := ne_of_gt h
  clear h; grind

theorem cauchy_schwarz (R : SquareRoot sqrt) (aa ua uu : 𝕂)
    (h : ∀ t : 𝕂, 0 ≤ aa * t ^ 2 - 2 * ua * t + uu) (g : 0 ≤ aa) : ua ≤ sqrt uu * sqrt aa := by
  refine roots_rise (mul_ge (R.nonnegative _) (R.nonnegative _)) (to_le ?_)
  refine as_ge ?_ (of_le (discriminant h g))
  have := sqrt_square R aa g; have := sqrt_square R uu (as_ge (by clear h; grind) (h 0))
  clear h g; grind

theorem length_least (R : SquareRoot sqrt) (aa ua uu c : 𝕂)
    (h : ∀ t : 𝕂, 0 ≤ aa * t ^ 2 - 2 * ua * t + uu) (g : 0 ≤ aa) (p : 0 ≤ c - sqrt uu) :
    0 ≤ c * sqrt aa - ua :=
  as_ge (by clear h g p; grind) (add_ge (of_le (cauchy_schwarz R aa ua uu h g)) (mul_ge p (R.nonnegative aa)))

theorem shrunk_least (R : SquareRoot sqrt) (aa ua uu c k : 𝕂)
    (h : ∀ t : 𝕂, 0 ≤ aa * t ^ 2 - 2 * ua * t + uu) (g : 0 ≤ aa) (p : 0 ≤ k)
    (v : max 0 (sqrt uu - c) ^ 2 - max 0 (sqrt uu - c) ^ 2 * (k / k) = 0) :
    0 ≤ c * sqrt aa + k * aa / 2 - ua + max 0 (sqrt uu - c) ^ 2 / k / 2 := by
  have one := add_ge (of_le (cauchy_schwarz R aa ua uu h g))
    (mul_ge (max_right 0 (sqrt uu - c)) (R.nonnegative aa))
  refine as_ge ?_ (add_ge one (div_ge (quotient_tangent _ k (sqrt aa) p v) (number_ge 2)))
  have := sqrt_square R aa g; clear one h g p v
  generalize max 0 (sqrt uu - c) ^ 2 / k = q; grind

theorem shrunk_excess (R : SquareRoot sqrt) {aa ua uu c k : 𝕂} (g : 0 ≤ aa) (p : 0 ≤ k)
    (h : 0 ≤ c - sqrt (uu - 2 * k * ua + k ^ 2 * aa)) (e : c * sqrt aa + k * aa - ua = 0) :
    max 0 (sqrt uu - c) ^ 2 ≤ (k * sqrt aa) ^ 2 := by
  have ka := mul_ge p (R.nonnegative aa)
  have hc : 0 ≤ c := by have := R.nonnegative (uu - 2 * k * ua + k ^ 2 * aa); clear e; grind
  have b := of_le (squares_rise (R.nonnegative _) (to_le h)); rw [R.squared] at b
  have b := add_ge b (max_left (uu - 2 * k * ua + k ^ 2 * aa) 0)
  have r := sqrt_rises R ((c + k * sqrt aa) ^ 2) uu
    (as_ge (by have := sqrt_square R aa g; clear h ka hc g p; grind) b)
  rw [to_eq (sqrt_is R _ _ (add_ge hc ka) (of_eq rfl))] at r
  have m := max_is 0 (sqrt uu - c); generalize k * sqrt aa = s at r ka
  exact squares_rise (by clear e b h; grind) (by clear e b h; grind)

theorem shrunk_inside (R : SquareRoot sqrt) (aa ua uu c k : 𝕂) (g : 0 ≤ aa) (p : 0 ≤ k)
    (h : 0 ≤ c - sqrt (uu - 2 * k * ua + k ^ 2 * aa)) (e : c * sqrt aa + k * aa - ua = 0) :
    max 0 (sqrt uu - c) ^ 2 - max 0 (sqrt uu - c) ^ 2 * (k / k) = 0 := by
  have b := shrunk_excess R g p h e; have := square_ge (a := max 0 (sqrt uu - c)); clear h e
  refine of_vanishing fun z => Field.of_pow_eq_zero _ 2 ?_
  rw [z] at b; grind

theorem shrunk_attained (R : SquareRoot sqrt) (aa ua uu c k : 𝕂) (g : 0 ≤ aa) (p : 0 ≤ k)
    (h : 0 ≤ c - sqrt (uu - 2 * k * ua + k ^ 2 * aa)) (e : c * sqrt aa + k * aa - ua = 0) :
    0 ≤ -(c * sqrt aa + k * aa / 2 - ua + max 0 (sqrt uu - c) ^ 2 / k / 2) := by
  refine as_ge ?_ (div_ge (div_ge (of_le (shrunk_excess R g p h e)) p) (number_ge 2))
  have := sqrt_square R aa g; clear g p h; by_cases k = 0 <;> grind

theorem sqrt_least (R : SquareRoot sqrt) (a c u : 𝕂) (g : 0 ≤ a) (h : 0 ≤ -u)
    (v : c ^ 2 - c ^ 2 * (-u / -u) = 0) : 0 ≤ -c * sqrt a - u * a + c ^ 2 / -u / 4 := by
  refine as_ge ?_ (div_ge (quotient_tangent c (-u) (2 * sqrt a) h v) (number_ge 4))
  have := sqrt_square R a g; clear g h v; generalize c ^ 2 / -u = q; grind

theorem sqrt_inside (R : SquareRoot sqrt) (a c u : 𝕂) (_ : sqrt a ≠ 0) (_ : u + c / sqrt a / 2 = 0) :
    c ^ 2 - c ^ 2 * (-u / -u) = 0 := of_vanishing (by grind)

theorem sqrt_attained (R : SquareRoot sqrt) (a c u : 𝕂) (g : 0 ≤ a) (_ : sqrt a ≠ 0)
    (_ : u + c / sqrt a / 2 = 0) : -c * sqrt a - u * a + c ^ 2 / -u / 4 = 0 := by
  have := sqrt_square R a g; have e : c = 2 * -u * sqrt a := by grind
  rw [e]; clear e g; by_cases u = 0 <;> grind

theorem reciprocal_least (R : SquareRoot sqrt) (a c u : 𝕂) (g : 0 < a) (p : 0 ≤ c) (h : 0 ≤ -u) :
    0 ≤ c / a - u * a - 2 * sqrt (c * -u) := by
  have := sqrt_square R c p; have := sqrt_square R _ h; have := ne_of_gt g
  rw [to_eq (sqrt_is R (c * -u) _ (mul_ge (R.nonnegative c) (R.nonnegative (-u))) (by grind))]
  exact as_ge (by clear g p h; grind) (div_ge (square_ge (a := sqrt c - a * sqrt (-u))) (ge_of_gt g))

theorem reciprocal_attained (R : SquareRoot sqrt) (a c u : 𝕂) (g : 0 < a) (p : 0 ≤ c)
    (_ : u + c / a / a = 0) : c / a - u * a - 2 * sqrt (c * -u) = 0 := by
  have := ne_of_gt g
  rw [to_eq (sqrt_is R (c * -u) _ (div_ge p (ge_of_gt g)) (by clear g p; grind))]; clear g p; grind

theorem exp_zero (E : Exponential exp log) (a : 𝕂) (h : a = 0) : exp a - 1 = 0 := by
  have e := E.of_a_sum 0 0; rw [Semiring.add_zero] at e
  have : exp 0 ≠ 0 := by have := E.above_its_tangent 0; clear e; grind
  rw [h]; grind

theorem exp_product (E : Exponential exp log) (a b : 𝕂) : exp a * exp b - exp (a + b) = 0 :=
  of_eq (E.of_a_sum a b).symm

theorem exp_gt (E : Exponential exp log) (a : 𝕂) : 0 < exp a := by
  refine gt_of_ne ?_ fun _ => ?_
  · rw [show a = a / 2 + a / 2 by grind, E.of_a_sum, ← Semiring.pow_two]; exact square_ge
  · have := exp_zero E (a + -a) (by grind); rw [E.of_a_sum] at this; grind

theorem over_exp (E : Exponential exp log) (a : 𝕂) : 1 / exp a - exp (-a) = 0 := by
  have := exp_zero E (a + -a) (by grind); rw [E.of_a_sum] at this
  have := ne_of_gt (exp_gt E a); grind

theorem exp_tangent (E : Exponential exp log) (a b : 𝕂) : 0 ≤ exp a - exp b * (1 + a - b) := by
  have := E.of_a_sum b (a - b); rw [show b + (a - b) = a by grind] at this
  exact as_ge (by grind) (mul_ge (ge_of_gt (exp_gt E b)) (of_le (E.above_its_tangent (a - b))))

theorem exp_rises (E : Exponential exp log) (a b : 𝕂) (h : 0 ≤ a - b) : 0 ≤ exp a - exp b :=
  as_ge (by grind) (add_ge (exp_tangent E a b) (mul_ge (ge_of_gt (exp_gt E b)) h))

theorem exp_reflects (E : Exponential exp log) {a b : 𝕂} (h : exp a ≤ exp b) : a ≤ b := by
  false_or_by_contra
  have := mul_gt (exp_gt E b) (show 0 < a - b by grind); have := exp_tangent E a b; grind

theorem exp_plus_log (E : Exponential exp log) (a b : 𝕂) (h : 0 < b) :
    exp (a + log b) - exp a * b = 0 := by rw [E.of_a_sum, E.of_a_log b h]; grind

theorem exp_minus_log (E : Exponential exp log) (a b : 𝕂) (h : 0 < b) :
    exp (a - log b) - exp a / b = 0 := by
  rw [Ring.sub_eq_add_neg a, E.of_a_sum, ← to_eq (over_exp E _), E.of_a_log b h]; grind

theorem log_is (E : Exponential exp log) {a b : 𝕂} (h : exp b = a) : log a = b := by
  have e := (E.of_a_log a (h ▸ exp_gt E b)).trans h.symm
  have := exp_reflects E (a := log a) (b := b) (e ▸ Std.le_refl _)
  have := exp_reflects E (a := b) (b := log a) (e ▸ Std.le_refl _); grind

theorem log_exp (E : Exponential exp log) (a : 𝕂) : log (exp a) - a = 0 := of_eq (log_is E rfl)

theorem log_one (E : Exponential exp log) (a : 𝕂) (h : a - 1 = 0) : log a - 0 = 0 :=
  of_eq (log_is E (by have := exp_zero E 0 rfl; grind))

theorem log_product (E : Exponential exp log) (a b : 𝕂) (g : 0 < a) (h : 0 < b) :
    log (a * b) - (log a + log b) = 0 :=
  of_eq (log_is E (by rw [E.of_a_sum, E.of_a_log a g, E.of_a_log b h]))

theorem log_quotient (E : Exponential exp log) (a b : 𝕂) (g : 0 < a) (h : 0 < b) :
    log (a / b) - (log a - log b) = 0 :=
  of_eq (log_is E (by rw [to_eq (exp_minus_log E _ b h), E.of_a_log a g]))

theorem log_rises (E : Exponential exp log) (a b : 𝕂) (g : 0 < b) (h : 0 ≤ a - b) :
    0 ≤ log a - log b :=
  of_le (exp_reflects E (by rw [E.of_a_log b g, E.of_a_log a (by grind)]; exact to_le h))

theorem entropy_scaled (E : Exponential exp log) (k a : 𝕂) (g : 0 < k) (h : 0 ≤ a) :
    a * (log (k * a) - log k - log a) = 0 := by
  by_cases e : a = 0
  · rw [e, Semiring.zero_mul]
  · exact mul_eq (by have := log_product E k a g (gt_of_ne h e); grind)

theorem entropy_quotient (E : Exponential exp log) (a b : 𝕂) (h : 0 ≤ a) (g : 0 ≤ b)
    (v : a ^ 2 - a ^ 2 * (b / b) = 0) : a * (log (a / b) - log a + log b) = 0 := by
  by_cases e : a = 0
  · rw [e, Semiring.zero_mul]
  · rw [to_eq (log_quotient E a b (gt_of_ne h e) (gt_of_ne g (mt (to_vanishing v) e)))]
    exact mul_eq (by clear v; grind)

theorem exp_least (E : Exponential exp log) (a c u : 𝕂) (p : 0 ≤ c) (h : 0 ≤ u)
    (v : u ^ 2 - u ^ 2 * (c / c) = 0) : 0 ≤ c * exp a - u * a + u * log (u / c) - u := by
  by_cases e : u = 0
  · exact as_ge (by rw [e]; clear v; grind) (mul_ge p (ge_of_gt (exp_gt E a)))
  · have n := mt (to_vanishing v) e; have t := mul_ge p (exp_tangent E a (log (u / c)))
    rw [E.of_a_log _ (div_gt (gt_of_ne h e) (gt_of_ne p n))] at t
    exact as_ge (by clear t v p h; generalize log (u / c) = l; grind) t

theorem exp_inside (E : Exponential exp log) (a c u : 𝕂) (_ : u - c * exp a = 0) :
    u ^ 2 - u ^ 2 * (c / c) = 0 := of_vanishing (by grind)

theorem exp_attained (E : Exponential exp log) (a c u : 𝕂) (h : u - c * exp a = 0) :
    c * exp a - u * a + u * log (u / c) - u = 0 := by
  by_cases c = 0
  · grind
  · rw [log_is E (show exp a = u / c by grind)]; grind

theorem log_least (E : Exponential exp log) (a c u : 𝕂) (g : 0 < a) (p : 0 ≤ c) (h : 0 ≤ -u)
    (v : c ^ 2 - c ^ 2 * (-u / -u) = 0) : 0 ≤ -c * log a - u * a + c * log (c / -u) - c := by
  have t := exp_least E (log a) (-u) c h p v; rw [E.of_a_log a g] at t
  exact as_ge (by clear t v; grind) t

theorem log_inside (E : Exponential exp log) (a c u : 𝕂) (g : 0 < a) (_ : u + c / a = 0) :
    c ^ 2 - c ^ 2 * (-u / -u) = 0 := of_vanishing (by have := ne_of_gt g; grind)

theorem log_attained (E : Exponential exp log) (a c u : 𝕂) (g : 0 < a) (_ : u + c / a = 0) :
    -c * log a - u * a + c * log (c / -u) - c = 0 := by
  have t := exp_attained E (log a) (-u) c; rw [E.of_a_log a g] at t
  have := t (by have := ne_of_gt g; clear t; grind); clear t; grind

theorem entropy_least (E : Exponential exp log) (a c u : 𝕂) (g : 0 ≤ a) (p : 0 < c) :
    0 ≤ c * (a * log a) - u * a + c * exp (u / c - 1) := by
  have t := exp_least E (u / c - 1) 1 a (number_ge 1) g (by grind)
  rw [show a / 1 = a by grind] at t; have := ne_of_gt p
  exact as_ge (by clear t g p; grind) (mul_ge (ge_of_gt p) t)

theorem entropy_attained (E : Exponential exp log) (a c u : 𝕂) (g : 0 < a) (p : 0 < c)
    (_ : u - c * (log a + 1) = 0) : c * (a * log a) - u * a + c * exp (u / c - 1) = 0 := by
  have := ne_of_gt p; rw [show u / c - 1 = log a by grind, E.of_a_log a g]; grind

theorem relative_entropy_least (E : Exponential exp log) (a b c u w : 𝕂) (g : 0 ≤ a) (h : 0 ≤ b)
    (v : a ^ 2 - a ^ 2 * (b / b) = 0) (p : 0 < c) (d : 0 ≤ -w - c * exp (u / c - 1)) :
    0 ≤ c * (a * log (a / b)) - u * a - w * b := by
  have := ne_of_gt p
  exact as_ge (by clear g h v p d; generalize log (a / b) = l; grind)
    (add_ge (mul_ge (ge_of_gt p) (exp_least E (u / c - 1) b a h g v)) (mul_ge h d))

theorem softplus_parts (E : Exponential exp log) (a c u : 𝕂) (g : 0 ≤ u) (h : 0 ≤ c - u) :
    c * log (1 + exp a) - u * a + u * log u + (c - u) * log (c - u) - c * log c
      = (c * exp (a - log (1 + exp a)) - u * (a - log (1 + exp a)) + u * log (u / c) - u)
      + (c * exp (0 - log (1 + exp a)) - (c - u) * (0 - log (1 + exp a))
        + (c - u) * log ((c - u) / c) - (c - u)) := by
  have p : 0 < 1 + exp a := gt_add (number_ge 1) (exp_gt E a)
  have := entropy_quotient E u c g (by grind) (of_vanishing (by grind))
  have := entropy_quotient E (c - u) c h (by grind) (of_vanishing (by grind))
  rw [to_eq (exp_minus_log E _ _ p), to_eq (exp_minus_log E _ _ p), to_eq (exp_zero E 0 rfl)]
  have := ne_of_gt p; clear p g h; grind

theorem softplus_least (E : Exponential exp log) (a c u : 𝕂) (g : 0 ≤ u) (h : 0 ≤ c - u) :
    0 ≤ c * log (1 + exp a) - u * a + u * log u + (c - u) * log (c - u) - c * log c := by
  rw [softplus_parts E a c u g h]
  exact add_ge (exp_least E _ c u (by grind) g (of_vanishing (by grind)))
    (exp_least E _ c _ (by grind) h (of_vanishing (by grind)))

theorem softplus_rest (E : Exponential exp log) (a c u : 𝕂) (_ : u - c / (1 + exp (-a)) = 0) :
    c - u - c * exp (-a) / (1 + exp (-a)) = 0 := by
  have := ne_of_gt (gt_add (number_ge 1) (exp_gt E (-a))); grind

theorem softplus_attained (E : Exponential exp log) (a c u : 𝕂) (g : 0 ≤ u) (h : 0 ≤ c - u)
    (e : u - c / (1 + exp (-a)) = 0) :
    c * log (1 + exp a) - u * a + u * log u + (c - u) * log (c - u) - c * log c = 0 := by
  have p : 0 < 1 + exp a := gt_add (number_ge 1) (exp_gt E a)
  have := ne_of_gt p; have := ne_of_gt (gt_add (number_ge 1) (exp_gt E (-a)))
  have := exp_zero E (a + -a) (by grind); rw [E.of_a_sum] at this
  have e : u * (1 + exp a) = c * exp a := by clear g h p; grind
  rw [softplus_parts E a c u g h]
  refine add_eq (exp_attained E _ _ _ ?_) (exp_attained E _ _ _ ?_) <;>
    rw [to_eq (exp_minus_log E _ _ p)]
  · clear g h p; grind
  · rw [to_eq (exp_zero E 0 rfl)]; clear g h p; grind
