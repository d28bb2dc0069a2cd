"""A Lean 4 file that states a problem and its dual, and proves them to be each other's."""
