"""Derive, solve and verify support vector machines."""
