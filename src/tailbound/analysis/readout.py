"""All the statements about one table, which hold at once."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from ..core.errors import Remedy, Speller, TailboundError, as_keywords
from ..core.result import Rendered, jsonable
from ..core.text import ESTIMATED, confidence, counted
from ..guards.check import SplitFinding
from ..reports import frames
from ..reports.document import Document
from ..reports.readouts import readout_document
from ..reports.terminal import as_text
from .entries import Entry, Gap
from .gates import Gate, Verdict
from .labels import find_label

if TYPE_CHECKING:
    from .explore import Explored


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Readout(Rendered):
    """What `analyze` returns: statements that all hold at once, except with probability `delta`.

    It prints as a table, and `plot` draws it. Iterating over it gives its entries.

    Attributes
    ----------
    entries : list
        Each has a `metric`, a `group` and a `segment` (tuples of labels), and a `result`.
    gaps : list
        The results that a segment's rows could not give, each with a `reason`.
    delta : float
        The most probability that any statement is wrong.
    by, segment, strata : tuple of str
        The columns that name the groups, the segments and the strata.
    weights : str, dict or None
        How much each stratum counts.
    split : tuple or None
        If a split was stated, the arms' `counts`, their `shares`, and the `p_value` of a sample ratio mismatch.
    explored : object or None
        The results by the columns `explore`, which have a `delta` of their own; see its `to_dict()`.
    remarks : list of str
        What a row is, and which rows were left out.
    notes : list of str
        What was decided in reading the table.
    title : str
        The heading of its pages.

    Examples
    --------
    >>> import tailbound as tb
    >>> table = {"model": ["small", "large"] * 4, "right": [0, 1, 1, 1, 0, 0, 1, 1]}
    >>> readout = tb.analyze(table, tb.Mean("right", tb.Bounded(0, 1)), by="model")
    >>> readout.get(group="large").estimate
    0.75
    """

    entries: list[Entry]
    gaps: list[Gap] = field(default_factory=list)
    delta: float
    by: tuple[str, ...] = ()
    segment: tuple[str, ...] = ()
    strata: tuple[str, ...] = ()
    weights: str | dict[str, float] | None = None
    split: SplitFinding | None = None
    explored: "Explored | None" = None
    #: One clause for all the results, where they rest on one design.
    premise: str | None = None
    remarks: list[str] = field(default_factory=list)
    suggestions: list[tuple[str, Remedy]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    title: str = "Readout"

    @property
    def _found(self) -> list[Entry | Gap]:
        return [*self.entries, *self.gaps]

    @property
    def guaranteed(self) -> bool:
        """False if some assumption was estimated from data."""
        return all(entry.result.guaranteed for entry in self.entries)

    @property
    def verdict(self) -> Verdict | None:
        """What the gates say together, or None if there are none."""
        gated = [each for each in self._found if each.gate.is_set]
        return Verdict.of_all(each.verdict for each in gated) if gated else None

    def verdict_of(self, group: Any) -> Verdict | None:
        """What one variant's gates say together, or None if it has none."""
        label = find_label(group, list(dict.fromkeys(each.group for each in self._found)), "the readout", "result for")
        gated = [each.verdict for each in self._found if each.gate.is_set and each.group == label]
        return Verdict.of_all(gated) if gated else None

    @property
    def needs_ceiling(self) -> bool:
        """Whether the gates are undecided for want of a ceiling. Each result's `ceilings` say which would do."""
        return self.verdict is Verdict.UNDECIDED and any(entry.needs_ceiling for entry in self.entries)

    @property
    def passed(self) -> bool | None:
        """True if every gate passed, False if one failed, and None if one is undecided or there are none."""
        return None if self.verdict is None else self.verdict.passed

    def get(self, metric: str | None = None, group: Any = None, segment: Any = None) -> Any:
        """The one result that matches. Leave out what has only one value; with no `segment`, it is about all rows.

        Raises `TailboundError` if no result matches, or several do.
        """
        found = self._found
        if metric is not None:
            (name,) = find_label(metric, list(dict.fromkeys((each.metric,) for each in found)), "the readout", "metric")
            found = [each for each in found if each.metric == name]
        if group is not None:
            label = find_label(group, list(dict.fromkeys(each.group for each in found)), "the readout", "result for")
            found = [each for each in found if each.group == label]
        if segment is not None:
            label = find_label(segment, list(dict.fromkeys(each.segment for each in found)), "the readout", "segment")
            found = [each for each in found if each.segment == label]
        else:
            found = [each for each in found if not each.segment] or found
        if len(found) > 1:
            open_ = {key: ... for key in ("metric", "group", "segment") if len({getattr(e, key) for e in found}) > 1}
            raise TailboundError(f"{counted(len(found), 'result')} match.", Remedy("To choose one", **open_))
        if isinstance(found[0], Gap):
            raise TailboundError(f"There is no such result. {found[0].reason}")
        return found[0].result

    def __iter__(self) -> Iterator[Entry]:
        return iter(self.entries)

    def statement(self) -> str:
        """What holds, and with what confidence."""
        if len(self.entries) == 1 and not self.segment:
            return self.entries[0].result.statement()
        caveat = "" if self.guaranteed else f" ({ESTIMATED})"
        return f"With {confidence(self.delta)} confidence, all of these intervals hold at once{caveat}."

    def to_dict(self, spell: Speller = as_keywords) -> dict[str, Any]:
        """Strict JSON, with a record for each result under "results", and null for an infinite limit."""
        return {
            "results": [entry.to_dict() for entry in self.entries],
            "gaps": [gap.to_dict() for gap in self.gaps],
            **jsonable({"by": self.by, "segment": self.segment, "strata": self.strata, "delta": self.delta}),
            "weights": self.weights,
            "split": None if self.split is None else self.split._asdict(),
            "explored": None if self.explored is None else self.explored.to_dict(),
            "premise": self.premise,
            "guaranteed": self.guaranteed,
            "gate": None if self.verdict is None else self.verdict.name.lower(),
            "statement": self.statement(),
            "remarks": [*self.remarks, *(f"{found} {remedy.worded(spell)}" for found, remedy in self.suggestions)],
            "notes": self.notes,
        }

    def to_pandas(self) -> Any:
        """A pandas frame with a row for each result."""
        return frames.to_pandas(frames.flat_rows(self.to_dict()))

    def to_polars(self) -> Any:
        """A Polars frame with a row for each result."""
        return frames.to_polars(frames.flat_rows(self.to_dict()))

    def to_document(self, spell: Speller = as_keywords) -> Document:
        """What every rendering shows: the answer, the table, the premise and the details."""
        return readout_document(self.to_dict(spell), self.title, spell)

    def to_markdown(self, *, plots: bool = False) -> str:
        """A Markdown page: the answer, the table and the premise. It holds no images, so `plots` has no effect."""
        return super().to_markdown()

    def __repr__(self) -> str:
        return as_text(self.to_document())


class GateRefused(TailboundError):
    """The gate cannot be judged. `readout` has the results without it."""

    def __init__(self, problem: str, *remedies: Remedy, readout: Readout) -> None:
        super().__init__(problem, *remedies)
        self.readout = replace(
            readout,
            entries=[entry._replace(gate=Gate(), passed_jointly=False) for entry in readout.entries],
            gaps=[gap._replace(gate=Gate()) for gap in readout.gaps],
        )
