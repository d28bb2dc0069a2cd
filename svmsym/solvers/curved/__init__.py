"""The general path: an interior method for the lifted primal, where the dual is no QP."""
