"""Bad input, as a command reports it: the cause, and then each remedy on a line of its own."""

import shlex
from typing import Any, NoReturn

import typer

from ..core.errors import AssumptionViolated, Speller, TailboundError
from ..core.text import ESTIMATED
from .flags import as_flags
from .render import note

BAD_INPUT = 2


def refuse(error: TailboundError, spell: Speller = as_flags) -> NoReturn:
    """Prints the error, with its remedies' options as `spell` writes them, and exits."""
    cause, *remedies = error.lines(spell)
    if isinstance(error, AssumptionViolated) and error.suggestion is not None:
        # The engines spell their suggestion in Python.
        cause = cause.replace(repr(error.suggestion), "the one below")
        remedies.append(f"  A tail that fits these data ({ESTIMATED}): {spell(_options(error.suggestion.flags))}")
    note(f"Error: {cause}", *remedies)
    raise typer.Exit(BAD_INPUT) from None


def _options(flags: str) -> dict[str, Any]:
    words = shlex.split(flags)
    return {
        flag.removeprefix("--"): text if flag == "--tail" else _number(text)
        for flag, text in zip(words[::2], words[1::2], strict=True)
    }


def _number(text: str) -> int | float:
    return int(text) if text.lstrip("-").isdigit() else float(text)
