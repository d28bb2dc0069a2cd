"""Programs generated from a derivation."""
