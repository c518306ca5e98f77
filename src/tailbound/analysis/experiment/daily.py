"""The readout of one day of an experiment."""

import datetime
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, Self

from ...core.errors import Speller, as_keywords
from ...core.result import jsonable
from ...reports.document import Document
from ...reports.experiments import experiment_document
from ...reports.pages import as_html
from ..entries import Entry
from ..gates import Verdict
from ..labels import label_text
from ..readout import Readout
from .schedule import Schedule


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class DailyReadout(Readout):
    """A `Readout` at one look. Its `delta` is this look's share of the experiment's.

    Attributes
    ----------
    as_of : datetime.date
        The day at whose end the look is.
    decisions : dict
        For each variant: "passed", "failed", "keep running" or "ended undecided"; "needs a ceiling" if a gated metric
        has no assumption; or None if there are no gates.
    days : dict
        For each day up to this one, its entries over all units. It is worked out when it is first used.
    """

    as_of: datetime.date
    _schedule: Schedule
    _whole_delta: float
    #: What became of the logs' rows; empty for a table of units.
    _logs: Mapping[str, Any] = field(default_factory=dict)
    _entries_on: Callable[[datetime.date], list[Entry]] | None = None

    @classmethod
    def of(cls, readout: Readout, **own: Any) -> Self:
        return cls(**{each.name: getattr(readout, each.name) for each in fields(readout)} | own)

    @property
    def is_last(self) -> bool:
        """Whether this is the last look."""
        return self.as_of == self._schedule.last_look

    @property
    def decisions(self) -> dict[str, str | None]:
        words = {
            Verdict.PASSED: "passed",
            Verdict.FAILED: "failed",
            Verdict.UNDECIDED: "ended undecided" if self.is_last else "keep running",
        }
        groups = dict.fromkeys(each.group for each in self._found)
        decisions: dict[str, str | None] = {}
        for group in groups:
            verdict = self.verdict_of(group)
            is_stuck = verdict is Verdict.UNDECIDED and any(each.needs_ceiling for each in self if each.group == group)
            decisions[label_text(group)] = (
                None if verdict is None else "needs a ceiling" if is_stuck else words[verdict]
            )
        return decisions

    @cached_property
    def days(self) -> dict[datetime.date, list[Entry]]:
        earlier = [day for day in self._schedule.looks if day < self.as_of]
        found = {} if self._entries_on is None else {day: self._entries_on(day) for day in earlier}
        return found | {self.as_of: [entry for entry in self.entries if not entry.segment]}

    def to_dict(self, spell: Speller = as_keywords) -> dict[str, Any]:
        """As for a `Readout`, with the day, the decisions and the counts of what was left out under "experiment"."""
        schedule = self._schedule
        experiment = {
            "title": self.title,
            "decisions": self.decisions,
            "as_of": self.as_of,
            "day": schedule.number(self.as_of),
            "days": schedule.number(schedule.last_look),
            "is_last": self.is_last,
            "starts": schedule.starts,
            "ends": schedule.ends,
            "last_look": schedule.last_look,
            "looks": len(schedule.looks),
            "delta": self._whole_delta,
            "share": schedule.share(self.as_of),
            **self._logs,
        }
        return super().to_dict(spell) | {"experiment": jsonable(experiment)}

    def to_document(self, spell: Speller = as_keywords, *, with_days: bool = False) -> Document:
        """The decision, the day, the table and the premise; and `with_days`, the plot of all the looks so far."""
        drawn = self._drawn() if with_days and self._entries_on is not None else []
        return experiment_document(self.to_dict(spell), self.title, spell, drawn)

    def _drawn(self) -> list[dict[str, Any]]:
        """In today's order. A result with an open end has no limits to draw, and a table of ceilings is not needed."""
        places = [(entry.metric, entry.group) for entry in self.days[self.as_of]]
        return [
            {
                "day": self._schedule.number(day),
                **entry._replace(result=replace(entry.result, _ceilings=None)).to_dict(),
            }
            for place in places
            for day, entries in self.days.items()
            for entry in entries
            if (entry.metric, entry.group) == place and (entry.result.ceilings is None or not entry.result.guaranteed)
        ]

    def to_html(self) -> str:
        """One page that needs no other file, with the plot of all the looks so far."""
        return as_html(self.to_document(with_days=True))
