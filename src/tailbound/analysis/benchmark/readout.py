"""A readout of benchmarks, which knows their units and which way is worse."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ...core.errors import Speller, as_keywords
from ...core.text import counted
from ...inference.comparison.two_sample import Comparison
from ...reports.benchmarks import benchmarks_document
from ...reports.document import Document
from ..labels import Label
from ..readout import Readout
from .measures import Measure
from .schedule import Stop

#: A measure's name and a benchmark's.
Key = tuple[str, Label]


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class BenchmarkReadout(Readout):
    """A `Readout` with an entry for each benchmark. `get(segment=name)` picks one.

    Attributes
    ----------
    geometric_means : dict
        For each measure, the change in its geometric mean over the benchmarks, and its unit. It holds with the rest.
    stopped : str or None
        What ended `bench`, as in `BenchResult`. None for recordings.
    """

    measures: Mapping[Key, Measure]
    geometric_means: Mapping[str, tuple[Comparison, Measure]] = field(default_factory=dict)
    stopped: Stop | None = None
    title: str = "Benchmarks"

    def to_dict(self, spell: Speller = as_keywords) -> dict[str, Any]:
        """A readout's record. Each result also has its `unit`, and whether higher or lower is `better`."""
        record = super().to_dict(spell)
        for entry, result in zip(self.entries, record["results"], strict=True):
            result |= self.measures[entry.metric, entry.segment]._asdict()
            result |= {"basis": "not guaranteed"} if entry.result._doubt else {}
        means = [
            {"metric": metric, **result.to_dict(), **measure._asdict()}
            for metric, (result, measure) in self.geometric_means.items()
        ]
        return record | {"geometric_means": means, "stopped": self.stopped}

    def so_far(self) -> str:
        """A few words for a display of progress."""
        results = [entry.result for entry in self.entries if isinstance(entry.result, Comparison)]
        changes = [result.relative.estimate for result in results]
        pairs = counted(results[0].n_a, "pair")
        return f"{pairs}, {counted(len(results), 'result')}, estimates from {min(changes):+.1%} to {max(changes):+.1%}"

    def to_document(self, spell: Speller = as_keywords) -> Document:
        """The verdict, the changes with the worst first, and then the benchmarks that show none."""
        if any(entry.result.tail is not None or entry.result.ceilings for entry in self.entries):
            # Means come with assumptions, caps and ceilings, which the usual table explains.
            return super().to_document(spell)
        return benchmarks_document(self.to_dict(spell), self.title)
