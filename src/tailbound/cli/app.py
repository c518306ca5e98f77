"""The list of commands."""

from collections.abc import Callable
from typing import Annotated

import typer

from .command import StrictCommand, command
from .commands.bandit import bandit
from .commands.bench import bench
from .commands.bound import bound
from .commands.compare import compare
from .commands.demo import demo
from .commands.fit import fit
from .commands.mean import mean
from .commands.plan import plan
from .commands.quantile import quantile
from .commands.rank import rank
from .commands.reduce import reduce
from .commands.report import report
from .commands.select import select
from .commands.watch import watch
from .render import say

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)

COMMANDS: dict[str, list[Callable[..., None]]] = {
    "Intervals and decisions": [demo, mean, quantile, compare, report, watch, bench, rank, select, bandit],
    "Before there is data": [fit, plan, bound, reduce],
}

for panel, functions in COMMANDS.items():
    for function in functions:
        app.command(cls=StrictCommand, rich_help_panel=panel)(command(function))


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        say(f"tailbound {version('tailbound')}")
        raise typer.Exit


@app.callback()
def tailbound(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Statements that hold with a stated probability, at every sample size, on light-tailed data."""
