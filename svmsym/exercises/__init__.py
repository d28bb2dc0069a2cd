"""Exercises: a small data set worked in exact fractions, and students' answers marked."""

from svmsym.exercises.handout import Exercise, exercise

__all__ = ["Exercise", "exercise"]
