"""The groups of options that commands share: the assumption and the level."""

from dataclasses import dataclass
from decimal import Decimal
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

from typer import Option

from ..core.errors import Remedy, TailboundError

if TYPE_CHECKING:
    from ..assumptions import Tail

ASSUMPTION, LEVEL = "Assumption", "Level"
DEFAULT_DELTA = 0.05


class Side(StrEnum):
    TWO_SIDED = "two-sided"
    UPPER = "upper"
    LOWER = "lower"


class Goal(StrEnum):
    MIN = "min"
    MAX = "max"


SideOption = Annotated[Side, Option(help="upper spends all of delta on the upper limit.", rich_help_panel=LEVEL)]
GoalOption = Annotated[Goal, Option(help="min for losses and costs, max for scores and rewards.")]


@dataclass(frozen=True)
class Assumption:
    """An assumption that is stated in flags."""

    tail: Annotated[
        str | None,
        Option(
            metavar="SPEC",
            help="How far values stray from their mean: subgaussian:sigma=2, subweibull:gamma=0.5,sigma=12, "
            "rare:distance=950,one_in=10000 and so on. With data, also: fit.",
            rich_help_panel=ASSUMPTION,
        ),
    ] = None
    low: Annotated[float | None, Option(help="No value can be below this.", rich_help_panel=ASSUMPTION)] = None
    high: Annotated[float | None, Option(help="No value can be above this.", rich_help_panel=ASSUMPTION)] = None

    @property
    def wants_fit(self) -> bool:
        return self.tail is not None and self.tail.strip().lower() == "fit"

    def stated(self) -> "Tail | None":
        from ..assumptions import Bounded, parse_tail

        if self.wants_fit:
            return None
        if self.tail is not None:
            return parse_tail(self.tail).within(self.low, self.high)
        return None if self.low is None or self.high is None else Bounded(self.low, self.high)

    def required(self) -> "Tail":
        """The stated assumption, for a command that has no data to fit one on."""
        if (tail := self.stated()) is None:
            raise TailboundError(
                "This needs a stated assumption, since there is no data to fit one on.",
                Remedy("If the values have a floor and a ceiling", low=..., high=...),
                Remedy("To state a tail, such as a sub-Gaussian one", tail="subgaussian:sigma=2"),
                Remedy("To estimate one from earlier data, run `tailbound fit FILE`, which prints the flags"),
            )
        return tail


@dataclass(frozen=True)
class Level:
    """`--delta` or `--confidence`; commands read `.total`."""

    delta: Annotated[
        float | None,
        Option(help="The chance that anything printed is wrong.", show_default="0.05", rich_help_panel=LEVEL),
    ] = None
    confidence: Annotated[
        float | None, Option(help="The same in percent: 95 is --delta 0.05.", rich_help_panel=LEVEL)
    ] = None

    def __post_init__(self) -> None:
        from ..core import checks

        if self.delta is not None and self.confidence is not None:
            raise TailboundError("--delta and --confidence say the same thing. Give one of them.")
        # Read as a percentage, 0.95 would give a very narrow interval that is almost always wrong.
        if self.confidence is not None and not 1 < self.confidence < 100:
            checks.refuse("--confidence", self.confidence, "a percentage above 1 and below 100, such as 95")
        checks.probability("--delta", self.total)

    @property
    def total(self) -> float:
        if self.confidence is not None:
            return float(1 - Decimal(repr(self.confidence)) / 100)
        return DEFAULT_DELTA if self.delta is None else self.delta
