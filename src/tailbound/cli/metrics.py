"""The options that shape a metric: a denominator, a covariate, and what all metrics share."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from ..core.errors import TailboundError
from .data import Data, PerUnit
from .flags import as_flags
from .gates import Gate

if TYPE_CHECKING:
    from ..analysis.metrics import Ratio
    from ..analysis.metrics.base import Assumed

PANEL = "Ratios and covariates"


def shared_settings(data: Data, gate: Gate) -> dict[str, Any]:
    return {
        "per_unit": data.pooling,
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
    from ..analysis.metrics.fitted import assumption_of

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
        from ..analysis.metrics import Ratio

        if self.per is None:
            return None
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
        Option(metavar="SPEC", help="Its assumption, if not the same as the column's.", rich_help_panel=PANEL),
    ] = None
    covariate_per_unit: Annotated[
        PerUnit | None, Option(help="How to pool it, if it varies within a unit.", rich_help_panel=PANEL)
    ] = None
    slope: Annotated[
        float | None, Option(help="How much the column rises with it, from earlier data.", rich_help_panel=PANEL)
    ] = None

    def settings(self, tail: "Assumed") -> dict[str, Any]:
        return {
            "covariate": self.covariate,
            "covariate_tail": _second_assumption(self.covariate_tail, tail),
            "covariate_per_unit": self.covariate_per_unit and self.covariate_per_unit.value,
            "slope": self.slope,
        }
