"""The list of commands."""

from collections.abc import Callable

import typer

from .command import command

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)

COMMANDS: list[Callable[..., None]] = []

for function in COMMANDS:
    app.command()(command(function))


@app.callback()
def tailbound() -> None:
    """Statements that hold with a stated probability, at every sample size, on light-tailed data."""
