"""Documents: a format-neutral model, one printer a target, and a derivation told in it."""
