"""Bad input, as a command reports it: the cause, and then each remedy on a line of its own."""

import re
import shlex
from typing import Any, NoReturn

import typer

from ..core.errors import AssumptionViolated, Speller, TailboundError
from ..core.text import ESTIMATED
from .flags import as_flags
from .render import note

BAD_INPUT = 2
# A user's text is quoted, and a full stop inside it ends no sentence.
_QUOTED_OR_GAP = re.compile(r"""(?<!\w)(['"`])(?:\\.|(?!\1)[^\\])*\1|(?P<gap>(?<=\.) (?=[A-Z`]))""")


def refuse(error: TailboundError, spell: Speller = as_flags) -> NoReturn:
    """Prints the error, with its remedies' options as `spell` writes them, and exits."""
    cause, *remedies = error.lines(spell)
    if isinstance(error, AssumptionViolated) and error.suggestion is not None:
        # The engines spell their suggestion in Python.
        cause = cause.replace(repr(error.suggestion), "the one below")
        remedies.append(f"  A tail that fits these data ({ESTIMATED}): {spell(_options(error.suggestion.flags))}")
    note(*_sentences(f"Error: {cause}"), *remedies)
    raise typer.Exit(BAD_INPUT) from None


def _sentences(line: str) -> list[str]:
    """Advice that names no option may follow the cause as further sentences, and each gets a line like a remedy."""
    return _QUOTED_OR_GAP.sub(lambda found: "\n  " if found["gap"] else found[0], line).split("\n")


def _options(flags: str) -> dict[str, Any]:
    words = shlex.split(flags)
    return {
        flag.removeprefix("--"): text if flag == "--tail" else _number(text)
        for flag, text in zip(words[::2], words[1::2], strict=True)
    }


def _number(text: str) -> int | float:
    return int(text) if text.lstrip("-").isdigit() else float(text)
