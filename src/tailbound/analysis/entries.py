"""One result of a readout with its place and its gate, or the lack of one."""

from typing import Any, NamedTuple

from ..inference.interval import Interval
from .gates import Gate, Verdict
from .labels import Label, label_text


class Entry(NamedTuple):
    """One result, with the metric, group and segment that it is about."""

    metric: str
    group: Label
    segment: Label
    result: Interval
    gate: Gate = Gate()
    #: What it is about, if that takes more words than the result's own `quantity`.
    quantity: str | None = None
    #: Whether all of its variant's gates passed together, though its own interval may only reach the limit.
    passed_jointly: bool = False

    @property
    def group_text(self) -> str:
        return label_text(self.group)

    @property
    def verdict(self) -> Verdict:
        return Verdict.PASSED if self.passed_jointly else self.gate.verdict(self.result)

    @property
    def needs_ceiling(self) -> bool:
        """Whether its gate is open for want of an end that only the user can state."""
        has_open_end = self.result.guaranteed and self.result.ceilings is not None
        return has_open_end and self.verdict is Verdict.UNDECIDED

    def to_dict(self) -> dict[str, Any]:
        premise, *tails = self.result.assumptions()
        return (
            _place(self)
            | self.result.to_dict()
            | {"quantity": self.quantity or self.result.quantity, "premise": premise, "tails": tails}
        )


class Gap(NamedTuple):
    """A result that a segment's rows cannot give. Its gate stays undecided."""

    metric: str
    group: Label
    segment: Label
    reason: str
    gate: Gate = Gate()

    @property
    def verdict(self) -> Verdict:
        return Verdict.UNDECIDED

    def to_dict(self) -> dict[str, Any]:
        return _place(self) | {"reason": self.reason}


def _place(found: Entry | Gap) -> dict[str, Any]:
    return {
        "metric": found.metric,
        "group": label_text(found.group) if found.group else None,
        "segment": label_text(found.segment) if found.segment else None,
        "required": found.gate.wanted or None,
        "gate": found.verdict.name.lower() if found.gate.is_set else None,
    }
