"""The list of commands."""

from collections.abc import Callable

import typer

from .choosing import bandit, select
from .command import command
from .commands.bound import bound
from .commands.compare import compare
from .commands.demo import demo
from .commands.reduce import reduce
from .commands.watch import watch
from .intervals import mean, quantile
from .preparing import fit, plan

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)

COMMANDS: list[Callable[..., None]] = [demo, mean, compare, quantile, watch, select, bandit, fit, plan, bound, reduce]

for function in COMMANDS:
    app.command()(command(function))


@app.callback()
def tailbound() -> None:
    """Statements that hold with a stated probability, at every sample size, on light-tailed data."""
