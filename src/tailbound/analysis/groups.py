"""One column of a table by group, for the jobs that take arrays or summaries: fitting and bandits."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from ..assumptions import Capped, Tail
from ..core.errors import TailboundError
from ..guards.premises import Vouched
from ..tables.scan import Column
from ..tables.table import Table
from .caps import with_its_cap
from .design import Design
from .labels import Label
from .layouts import refuse_pooling
from .metrics.assumed import Assumed, history_of, is_open, no_assumption, tail_of
from .metrics.mean import Mean
from .samples.needs import VALUE, Needs
from .samples.reading import read_samples
from .samples.sample import Sample, Values


class ColumnGroups(NamedTuple):
    name: str
    samples: dict[Label, Sample]
    remarks: list[str]
    notes: list[str]
    #: The cap, once any history has been read for it.
    capped: Assumed | None = None

    @classmethod
    def read(
        cls,
        table: Table,
        column: Column,
        by: Sequence[str],
        *,
        assumed: Assumed | None = None,
        held: bool = False,
        ignore: Sequence[str] = (),
        progress: Callable[[int], None] | None = None,
    ) -> "ColumnGroups":
        """The rows take the same route as a readout's. The job is about these very rows, so they are vouched for."""
        refuse_pooling(table, by)
        name = table.resolve(column.expression or "")
        needs = Needs(columns={VALUE: column}, held=held, history=history_of(name, assumed))
        design = Design(table=table, premise=Vouched(), by=tuple(by), ignore=tuple(ignore))
        found = read_samples(design, {name: needs}, progress=progress)
        capped = None
        if isinstance(assumed, Capped):
            mean = Mean(name, assumed, per_unit=column.per_unit, nan_policy=column.nan_policy)
            capped = with_its_cap(mean, design).tail
        return cls(name, dict(found.groups[name][()].samples), found.remarks, found.notes, capped)

    @property
    def values(self) -> dict[Label, Values]:
        return {label: sample[VALUE] for label, sample in self.samples.items()}

    def subject(self, label: Label) -> str:
        return repr(self.name) + (f" in the group {self.samples[label].name!r}" if label else "")

    def tails(self, assumed: Assumed) -> dict[Label, Tail]:
        """Each group's assumption, as stated or else fitted."""
        assumed = self.capped or assumed
        if is_open(assumed):
            raise no_assumption(assumed, (each.summary for each in self.values.values()))
        tails = {}
        for label, sample in self.samples.items():
            try:
                tails[label] = tail_of(assumed, [sample], VALUE)
            except TailboundError as error:
                raise error.about(self.subject(label)) from None
        return tails
