"""Turns a function into a command: groups of options, and one message for bad input."""

import dataclasses
import functools
import inspect
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

from typer.core import TyperCommand

from ..core.errors import TailboundError
from .errors import refuse
from .startup import defer_unused_imports


class StrictCommand(TyperCommand):
    """Refuses a flag that is given twice, unless it takes a list. Typer would keep the last and drop the rest."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _, _, given = self.make_parser(ctx).parse_args(args=list(args))
        for option, times in Counter(given).items():
            if times > 1 and not option.multiple:
                ctx.fail(f"{' or '.join(option.opts + option.secondary_opts)} is given twice. Give it once.")
        return super().parse_args(ctx, args)


def command(function: Callable[..., None]) -> Callable[..., None]:
    """`function` as Typer needs it. A parameter annotated with a dataclass stands for all the options in it."""
    parameters = inspect.signature(function).parameters.values()

    @functools.wraps(function)
    def run(**given: Any) -> None:
        defer_unused_imports()
        try:
            function(**{parameter.name: _gather(parameter, given) for parameter in parameters})
        except TailboundError as error:
            refuse(error)

    options = [option for parameter in parameters for option in _spread(parameter)]
    run.__signature__ = inspect.Signature(options)  # type: ignore[attr-defined]
    run.__annotations__ = {option.name: option.annotation for option in options}
    return run


def _members(parameter: inspect.Parameter) -> list[inspect.Parameter] | None:
    group = parameter.annotation
    if isinstance(group, type) and dataclasses.is_dataclass(group):
        return list(inspect.signature(group).parameters.values())
    return None


def _spread(parameter: inspect.Parameter) -> Iterator[inspect.Parameter]:
    for option in _members(parameter) or [parameter]:
        yield option.replace(kind=inspect.Parameter.KEYWORD_ONLY)


def _gather(parameter: inspect.Parameter, given: dict[str, Any]) -> Any:
    members = _members(parameter)
    if members is None:
        return given[parameter.name]
    return parameter.annotation(**{member.name: given[member.name] for member in members})
