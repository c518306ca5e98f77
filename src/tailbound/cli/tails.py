"""The assumption on data: as stated, fitted on them, or fitted on other data."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

from typer import Option

from ..core.errors import TailboundError
from .data import Stream, support_of
from .options import ASSUMPTION, Assumption

if TYPE_CHECKING:
    from ..analysis.metrics.assumed import Assumed


@dataclass(frozen=True)
class DataAssumption(Assumption):
    """An assumption that is stated, capped, or estimated from data."""

    tail_from: Annotated[
        str | None,
        Option(metavar="FILE", help="Estimate the assumption from these other data.", rich_help_panel=ASSUMPTION),
    ] = None
    cap: Annotated[
        str | None,
        Option(
            metavar="X",
            help="Count larger values as X, which needs only --low. p99.9 takes it from the data of --tail-from.",
            rich_help_panel=ASSUMPTION,
        ),
    ] = None

    def __post_init__(self) -> None:
        if self.tail_from is not None and self.tail is not None and not self.wants_fit:
            raise TailboundError("--tail states an assumption and --tail-from estimates one. Give one of them.")

    def assumption(self, data: Stream) -> "Assumed":
        """What the library takes. With no flags, no end is known."""
        from ..analysis.metrics.assumed import assumption_of

        support_of(self.low, self.high)
        history = None if self.tail_from is None else data.table(self.tail_from)
        return assumption_of(self.tail, self.low, self.high, history, self.cap)
