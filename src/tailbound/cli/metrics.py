"""The options that shape a metric: a denominator, counts, a covariate, a proxy, weights, and what all metrics share."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from ..core.errors import TailboundError
from .data import DEPENDENCE, Data
from .flags import as_flags
from .gates import Gate

if TYPE_CHECKING:
    from ..analysis.metrics import Quantile, Rate, Ratio
    from ..analysis.metrics.assumed import Assumed

PANEL = "Ratios, rates, covariates and proxies"


def shared_settings(data: Data, gate: Gate) -> dict[str, Any]:
    return {
        "per_unit": data.per_unit,
        "nan_policy": data.nan_policy,
        "require_below": gate.require_below,
        "require_above": gate.require_above,
    }


def refuse_together(flag: str, **others: Any) -> None:
    """Refuses those of the other options that were given."""
    if given := {name: True for name, value in others.items() if value is not None and value is not False}:
        raise TailboundError(f"{flag} does not go with {as_flags(given)}. Leave out one or the other.")


def _second_assumption(spec: str | None, first: "Assumed") -> "Assumed | None":
    """A fit is on the same history as the first assumption."""
    from ..analysis.metrics.assumed import assumption_of

    history = getattr(first, "history", None) if spec == "fit" else None
    return None if spec is None else assumption_of(spec, history=history)


@dataclass(frozen=True)
class Per:
    per: Annotated[
        str | None,
        Option(metavar="COLUMN", help="Take the column's total over this one's total.", rich_help_panel=PANEL),
    ] = None
    denominator_tail: Annotated[
        str | None, Option(metavar="SPEC", help="The assumption on --per; or fit.", rich_help_panel=PANEL)
    ] = None

    def __post_init__(self) -> None:
        if self.per is None and self.denominator_tail is not None:
            raise TailboundError("--denominator-tail describes the column of --per. Name that column.")

    def refuse_with(self, **others: Any) -> None:
        if self.per is not None:
            refuse_together("--per", **others)

    def ratio(self, numerator: str, tail: "Assumed", settings: dict[str, Any]) -> "Ratio | None":
        if self.per is None:
            return None
        from ..analysis.metrics import Ratio

        return Ratio(
            numerator, self.per, tail, denominator_tail=_second_assumption(self.denominator_tail, tail), **settings
        )


@dataclass(frozen=True)
class Covariate:
    covariate: Annotated[
        str | None,
        Option(metavar="COLUMN", help="Measured before assignment; narrows the interval.", rich_help_panel=PANEL),
    ] = None
    covariate_tail: Annotated[
        str | None,
        Option(metavar="SPEC", help="Its known range, as bounded:low=0,high=9. Optional.", rich_help_panel=PANEL),
    ] = None
    covariate_per_unit: Annotated[
        str | None, Option(metavar="HOW", help="How to pool it, if it varies within a unit.", rich_help_panel=PANEL)
    ] = None

    def settings(self, tail: "Assumed") -> dict[str, Any]:
        return {
            "covariate": self.covariate,
            "covariate_tail": _second_assumption(self.covariate_tail, tail),
            "covariate_per_unit": self.covariate_per_unit,
        }


SlopeOption = Annotated[
    float | None,
    Option(help="How much the column rises with the covariate or proxy, from earlier data.", rich_help_panel=PANEL),
]
ProxyOption = Annotated[
    list[str] | None,
    Option(
        metavar="COLUMN",
        help="A stand-in that every row has, where only a random few have the column. Give two for --paired.",
        rich_help_panel=PANEL,
    ),
]


def proxy_of(given: list[str] | None) -> Any:
    """One column, or a pair."""
    return None if not given else given[0] if len(given) == 1 else tuple(given)


@dataclass(frozen=True)
class Counts:
    successes: Annotated[
        str | None, Option(metavar="COLUMN", help="For rows of counts: the successes.", rich_help_panel=PANEL)
    ] = None
    trials: Annotated[
        str | None, Option(metavar="COLUMN", help="For rows of counts: the trials.", rich_help_panel=PANEL)
    ] = None

    def rate(self, settings: dict[str, Any], **others: Any) -> "Rate | None":
        """`others` are the options that do not go with counts."""
        if self.successes is None and self.trials is None:
            return None
        if self.successes is None or self.trials is None:
            raise TailboundError("--successes and --trials go together. Name both columns.")
        refuse_together("--successes", **others)
        from ..analysis.metrics import Rate

        return Rate(self.successes, self.trials, **settings)


@dataclass(frozen=True)
class RowWeights:
    row_weight: Annotated[
        str | None, Option(metavar="COLUMN", help="For a quantile: each row's weight.", rich_help_panel=DEPENDENCE)
    ] = None
    size_tail: Annotated[
        str | None,
        Option(
            metavar="SPEC",
            help="Where every row counts: the range of a unit's rows or weight, as bounded:low=1,high=300.",
            show_default="fit",
            rich_help_panel=DEPENDENCE,
        ),
    ] = None

    def quantile(self, column: str, q: float, settings: dict[str, Any]) -> "Quantile":
        from ..analysis.metrics import Quantile
        from ..analysis.metrics.assumed import assumption_of

        size_tail = None if self.size_tail is None else assumption_of(self.size_tail, low=0)
        return Quantile(column, q, row_weight=self.row_weight, size_tail=size_tail, **settings)
