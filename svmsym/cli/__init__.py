"""The `svmsym` command. Each subcommand imports its libraries only when it runs."""

from __future__ import annotations

from collections.abc import Sequence

from svmsym.cli import console

__all__ = ["main"]


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command line, by default the process's own, and give its exit status."""

    def run() -> int:
        from svmsym.cli.app import app

        try:
            app(None if arguments is None else list(arguments), prog_name="svmsym")
        except SystemExit as leaving:
            return int(leaving.code or 0)
        return console.SUCCESS

    return console.guarded(run)
