"""Judging a point against the primal as the user wrote it, on no solver's word."""
