"""Which benchmarks two suites have, as their first pair of runs shows."""

from ...core.errors import TailboundError
from ...tables.names import listed
from ..labels import Label, label_text
from .matching import naming_columns, refuse_unmatched
from .measures import measure_of
from .readout import Key
from .suite_runs import SuiteRun
from .totals import Sighting

Values = dict[Key, Sighting]


class Roster:
    """The benchmarks' names, their measures, and which are on both sides."""

    def __init__(self, old: SuiteRun, new: SuiteRun) -> None:
        self.layout, layouts, sides = old.layout, [old.layout, new.layout], [old.is_rate, new.is_rate]
        if old.layout.tool != new.layout.tool:
            raise TailboundError(f"The command for old runs {old.layout.tool}, and that for new {new.layout.tool}.")
        self.columns = naming_columns(self.layout, sides)
        refuse_unmatched(self.layout, sides, self.columns)
        self.measures = {
            (column, self._name(label)): measure_of(column, layouts, is_rate=run.is_rate[label])
            for run in (old, new)
            for column, rounds in run.rounds.items()
            for label in rounds
        }
        in_old, in_new = self.values(old), self.values(new)
        self.matched = [key for key in in_old if key in in_new]
        self.vanished, self.added = [k for k in in_old if k not in in_new], [k for k in in_new if k not in in_old]
        if not self.matched:
            raise TailboundError(f"No benchmark has {listed(old.rounds)} on both sides.")
        self.remarks = list(dict.fromkeys(remark for layout in layouts for remark in layout.remarks))
        names = dict.fromkeys(self._name(label) for side in sides for label in side)
        for column in old.rounds:
            if lacking := [label_text(name) for name in names if (column, name) not in self.measures]:
                self.remarks.append(f"Not compared in {column!r}, which they do not report: {listed(lacking)}.")

    def _name(self, label: Label) -> Label:
        return tuple(label[self.layout.kinds.index(column)] for column in self.columns)

    def values(self, run: SuiteRun) -> Values:
        rounds = {(column, self._name(label)): x for column, own in run.rounds.items() for label, x in own.items()}
        return {key: Sighting.of_rounds(x, of_rates=self.measures[key].better == "higher") for key, x in rounds.items()}
