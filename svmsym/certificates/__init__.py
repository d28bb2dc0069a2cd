"""Proofs of optimality and of infeasibility that trust no floating-point arithmetic.

`checker`, `program`, `spaces` and `semidefinite` decide whether a claim is true. `search` only
finds claims, and nothing in it is trusted.
"""

from svmsym.certificates.certificate import Certificate, certify, certify_infeasible

__all__ = ["Certificate", "certify", "certify_infeasible"]
