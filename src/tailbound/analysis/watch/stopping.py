"""When a watch has its answer."""

from collections.abc import Collection
from dataclasses import dataclass

from ...core import checks
from ...core.text import exact
from ..entries import Entry, Gap
from ..gates import Gate, Verdict
from ..results import Found


class _Withheld(Gate):
    """A gate on rows that are in doubt."""

    def verdict(self, result: object) -> Verdict:
        return Verdict.UNDECIDED


def with_gates_withheld(found: Found, metrics: Collection[str]) -> Found:
    """The gates of these metrics stay undecided."""
    return [
        each._replace(gate=_Withheld(*each.gate), passed_jointly=False)
        if isinstance(each, Entry) and each.metric in metrics
        else each
        for each in found
    ]


def verdict_of(found: Found) -> Verdict:
    """Failed if one gate has failed, and passed if there are some and all have passed."""
    verdicts = [each.verdict for each in found if each.gate.is_set]
    return Verdict.of_all(verdicts) if verdicts else Verdict.UNDECIDED


@dataclass(frozen=True, kw_only=True)
class StoppingRule:
    has_gates: bool
    #: The half-width that is narrow enough.
    margin: float | None
    #: Whether only a failure ends the run early.
    pass_waits: bool = False

    def __post_init__(self) -> None:
        if self.margin is not None:
            checks.positive("margin", self.margin)

    @property
    def can_be_met(self) -> bool:
        return self.has_gates or self.margin is not None

    def met(self, found: Found, in_doubt: Collection[str] = ()) -> str | None:
        """Why these results are enough, if they are. Those of the metrics `in_doubt` do not count."""
        if self.margin is not None and not in_doubt and not self.unmet_margin(found):
            return f"Stopped at the margin of {exact(self.margin)}."
        verdict = verdict_of(with_gates_withheld(found, in_doubt))
        is_final = verdict is Verdict.FAILED or (verdict is Verdict.PASSED and not self.pass_waits)
        return "Stopped: the gate is decided." if is_final else None

    def unmet_margin(self, found: Found) -> list[str]:
        if (margin := self.margin) is None:
            return []
        is_met = not any(isinstance(each, Gap) or each.result.width > 2 * margin for each in found)
        return [] if is_met else [f"The margin of {exact(margin)} was not reached."]
