"""The list of commands."""

import functools
import importlib
from collections.abc import Iterator, Mapping
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from .command import StrictCommand, command
from .render import say

#: Each is the function of that name in the module of that name in `commands`.
_PANELS = {
    "Intervals and decisions": "demo mean quantile compare report watch bench rank select bandit",
    "Before there is data": "fit plan bound reduce",
}
_PANEL_OF = {name: panel for panel, names in _PANELS.items() for name in names.split()}


@functools.cache
def _built(name: str) -> Any:
    panel, alone = _PANEL_OF[name], typer.Typer(add_completion=False)
    function = getattr(importlib.import_module(f".commands.{name}", __package__), name)
    alone.command(cls=StrictCommand, rich_help_panel=panel)(command(function))
    return typer.main.get_command(alone)


class _Commands(Mapping[str, Any]):
    """A command is imported and built when it is looked up, so that a run pays for only one."""

    def __getitem__(self, name: str) -> Any:
        return _built(name)

    def __iter__(self) -> Iterator[str]:
        return iter(_PANEL_OF)

    def __len__(self) -> int:
        return len(_PANEL_OF)


class _Group(TyperGroup):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self.commands = _Commands()  # type: ignore[assignment]


app = typer.Typer(cls=_Group, add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)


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
