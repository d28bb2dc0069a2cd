"""Proofs of optimality and of infeasibility that trust no floating-point arithmetic.

`checking` decides whether a claim is true. `search` only finds claims, and is not trusted.
"""

from svmsym.certificates.certificate import Certificate

__all__ = ["Certificate"]
