"""The assumption for each sample: as stated, fitted on the sample, or fitted on other data."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated

from typer import Option

from ..core.errors import AssumptionViolated, TailboundError
from .data import Stream, support_of
from .options import ASSUMPTION, Assumption
from .reading import about, scanning, subject
from .render import note

if TYPE_CHECKING:
    from ..analysis.metrics import Fitted
    from ..assumptions import Tail
    from ..inference.summaries.summary import Summary
    from ..io.scan import Request, Scan


@dataclass(frozen=True)
class DataAssumption(Assumption):
    """An assumption that is stated, or estimated from data."""

    tail_from: Annotated[
        str | None,
        Option(metavar="FILE", help="Estimate the assumption from these other data.", rich_help_panel=ASSUMPTION),
    ] = None

    def __post_init__(self) -> None:
        if self.tail_from is not None and self.tail is not None and not self.wants_fit:
            raise TailboundError("--tail states an assumption and --tail-from estimates one. Give one of them.")

    def stated(self) -> "Tail | None":
        return None if self.tail_from is not None else super().stated()

    def assumption(self, data: Stream) -> "Tail | Fitted":
        """What the library takes. With no flags it is an `Unstated`, which refuses the data and suggests some."""
        from ..analysis.metrics import Fitted, Unstated

        if (tail := self.stated()) is not None:
            return tail
        support_of(self.low, self.high)
        if self.tail_from is not None:
            return Fitted(low=self.low, high=self.high, history=data.table(self.tail_from))
        return (Fitted if self.wants_fit else Unstated)(low=self.low, high=self.high)

    @property
    def support(self) -> tuple[float, float]:
        return support_of(self.low, self.high) if (tail := self.stated()) is None else tail.support

    def tails(self, scan: "Scan", groups: Mapping[str, Sequence["Summary"]]) -> dict[str, list["Tail"]]:
        """One assumption for each column of each group that the scan read."""
        if (tail := self.stated()) is not None:
            return {label: [tail] * len(summaries) for label, summaries in groups.items()}
        if self.tail_from is not None:
            return self.from_history(scan.request, scan.names, list(groups))
        if not self.wants_fit:
            raise self._none_stated([summary for summaries in groups.values() for summary in summaries])
        return {label: self._fit(summaries, scan, label) for label, summaries in groups.items()}

    def _fit(self, summaries: Iterable["Summary"], scan: "Scan", label: str) -> list["Tail"]:
        from ..inference.diagnostics.fitting import fit_tail

        tails = []
        for column, summary in enumerate(summaries):
            with about(subject(scan, label, column) + (f" of {self.tail_from}" if self.tail_from else "")):
                tails.append(fit_tail(summary, low=self.low, high=self.high))
        return tails

    def from_history(self, request: "Request", columns: Sequence[str], labels: list[str]) -> dict[str, list["Tail"]]:
        """Reads --tail-from as the data were read, and fits each group on its namesake there."""
        from ..inference.summaries.summary import Summary
        from ..io.samples import read_samples, summaries_of

        request = replace(
            request, files=[str(self.tail_from)], columns=columns, hints=replace(request.hints, live=False)
        )
        with scanning(replace(request, by_is_optional=True, disjoint_units=False)) as history:
            groups = summaries_of(read_samples(history))
        if groups.keys() >= set(labels):
            return {label: self._fit(groups[label], history, label) for label in labels}
        note(f"{self.tail_from} does not have every group, so one assumption was fitted on all of its rows.")
        return dict.fromkeys(labels, self._fit(map(Summary.merge, zip(*groups.values(), strict=True)), history, ""))

    def _none_stated(self, summaries: Iterable["Summary"]) -> TailboundError:
        from ..inference.diagnostics.fitting import suggest_tail

        why = (
            "No assumption was stated. Without one nothing can be guaranteed, since a rare huge value that is not in "
            "the data could put the mean anywhere. If the values have a known range, give --low and --high; otherwise "
            "give --tail."
        )
        suggestions = [tail for summary in summaries if (tail := suggest_tail(summary)) is not None]
        suggestion = widest(suggestions).within(self.low, self.high) if suggestions else None
        return AssumptionViolated(why, suggestion=suggestion)


def widest(tails: "list[Tail]") -> "Tail":
    """Of estimates that have one shape, the one that covers the rest."""
    return max(tails, key=lambda tail: float(tail.inverse_survival(1e-6)))
