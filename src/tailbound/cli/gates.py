"""Gates for CI: the exit code says whether a requirement is shown, refuted or still open."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum
from typing import Annotated, Any, NamedTuple

import typer

from ..core.errors import TailboundError
from ..core.text import ESTIMATED
from .options import Printing
from .render import note, say

GATE = "Gate: exit 0 if shown, 1 if the opposite is shown, 3 if undecided"


class Verdict(IntEnum):
    """The values are the exit codes."""

    PASSED = 0
    FAILED = 1
    UNDECIDED = 3

    @classmethod
    def of_all(cls, verdicts: Iterable["Verdict"]) -> "Verdict":
        seen = set(verdicts)
        return cls.FAILED if cls.FAILED in seen else cls.UNDECIDED if cls.UNDECIDED in seen else cls.PASSED


class _Requirement(NamedTuple):
    direction: str
    text: str
    limit: float
    relative: bool

    @classmethod
    def parse(cls, direction: str, text: str) -> "_Requirement":
        number = text.strip().removesuffix("%")
        relative = number != text.strip()
        try:
            limit = float(number)
        except ValueError:
            limit = math.nan
        if not math.isfinite(limit):
            raise TailboundError(f"--require-{direction} must be a finite number, such as 12.5, but it is {text!r}.")
        return cls(direction, text.strip(), limit / 100 if relative else limit, relative)

    def verdict(self, result: Any) -> Verdict:
        interval = result.relative if self.relative else result
        if self.direction == "below":
            shown, refuted = interval.high < self.limit, interval.low >= self.limit
        else:
            shown, refuted = interval.low > self.limit, interval.high <= self.limit
        return Verdict.PASSED if shown else Verdict.FAILED if refuted else Verdict.UNDECIDED


@dataclass(frozen=True)
class Gate:
    require_below: Annotated[
        str | None, typer.Option(metavar="X", help="Require a value below X.", rich_help_panel=GATE)
    ] = None
    require_above: Annotated[
        str | None, typer.Option(metavar="X", help="Require a value above X.", rich_help_panel=GATE)
    ] = None

    def __post_init__(self) -> None:
        if (
            len(both := self._requirements) == 2
            and both[0].relative == both[1].relative
            and both[0].limit >= both[1].limit
        ):
            raise TailboundError(f"No value is above {both[0].text} and below {both[1].text}. Swap the two limits.")

    @property
    def _requirements(self) -> list[_Requirement]:
        given = {"above": self.require_above, "below": self.require_below}
        return [_Requirement.parse(direction, text) for direction, text in given.items() if text is not None]

    @property
    def is_set(self) -> bool:
        return bool(self._requirements)

    @property
    def is_relative(self) -> bool:
        return any(requirement.relative for requirement in self._requirements)

    def refuse_relative(self) -> None:
        if self.is_relative:
            raise TailboundError(
                "A limit in percent is relative to a baseline, which only `compare` has. Give a number."
            )

    def verdict(self, result: Any) -> Verdict:
        return Verdict.of_all(requirement.verdict(result) for requirement in self._requirements)

    def finish(self, results: Iterable[Any], output: Printing) -> None:
        """Prints the verdict on all the results and exits with it, if there is a gate."""
        if not self.is_set:
            return
        results = list(results)
        verdict = Verdict.of_all(map(self.verdict, results))
        wanted = " and ".join(f"{requirement.direction} {requirement.text}" for requirement in self._requirements)
        caveat = "" if all(result.guaranteed for result in results) else f"; {ESTIMATED}"
        (note if output.as_json else say)(f"Gate {verdict.name.lower()} (required: {wanted}{caveat}).")
        raise typer.Exit(int(verdict))
