"""From a problem to its Lagrangian, its KKT system and its dual, in recorded steps."""
