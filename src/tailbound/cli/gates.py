"""Gates for CI: the exit code says whether a requirement is shown, refuted or still open."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import typer

from ..analysis import gates

GATE = "Gate: exit 0 if shown, 1 if the opposite is shown, 3 if undecided"


@dataclass(frozen=True)
class Gate:
    require_below: Annotated[
        str | None,
        typer.Option(metavar="X", help="Require a value (in a comparison, a change) below X.", rich_help_panel=GATE),
    ] = None
    require_above: Annotated[
        str | None,
        typer.Option(metavar="X", help="Require a value (in a comparison, a change) above X.", rich_help_panel=GATE),
    ] = None

    @cached_property
    def rule(self) -> gates.Gate:
        return gates.Gate.of(self.require_below, self.require_above)

    @property
    def is_set(self) -> bool:
        return self.rule.is_set
