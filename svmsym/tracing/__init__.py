"""The solution as a function of one parameter."""

from svmsym.tracing.changes import Change
from svmsym.tracing.following import PathInterrupted, path
from svmsym.tracing.result import Path

__all__ = ["Change", "Path", "PathInterrupted", "path"]
