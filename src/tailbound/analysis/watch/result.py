"""The readout of a watch, with how it ended."""

import re
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any

from ...core.errors import Remedy, Speller, as_keywords
from ...core.text import that_clauses
from ...inference.sequential.sequence import MeanSequence
from ..entries import Entry, Gap
from ..readout import Readout
from ..results import Found
from .progress import Progress
from .question import Question
from .stopping import verdict_of, with_gates_withheld

ALL_EQUAL = "the rows so far are all equal, as at the head of a sorted file"
IN_THEIR_OWN_ORDER = Remedy("If they come in the order in which they arose", independent=True)


class Ending(StrEnum):
    RUNNING = "running"
    #: At a margin, a decided gate, or the last look.
    STOPPED = "stopped"
    INPUT_ENDED = "input ended"
    INTERRUPTED = "interrupted"
    INPUT_BROKE_OFF = "input broke off"


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Watched(Readout):
    """What `watch` returns: a `Readout` whose statements hold together, at all looks at once.

    Attributes
    ----------
    n : int
        The rows that were counted, over all runs on one state; with blocks, the blocks.
    ending : str
        "stopped", "input ended", "interrupted" or "input broke off"; or "running", in an update.
    failure : Exception or None
        What broke off the input.
    is_saved : bool
        False if the last save failed.
    path : MeanSequence or None
        The limits after every row, if they were asked for.

    Examples
    --------
    >>> import tailbound as tb
    >>> watched = tb.watch({"won": [0, 1, 1]}, tb.Mean("won", tb.Bounded(0, 1)))
    >>> watched.n, watched.ending == "input ended"
    (3, True)
    """

    n: int
    ending: Ending = Ending.RUNNING
    failure: OSError | MemoryError | None = None
    is_saved: bool = True
    path: MeanSequence | None = None

    def to_dict(self, spell: Speller = as_keywords) -> dict[str, Any]:
        """A readout's record, with the count of rows and the ending."""
        return super().to_dict(spell) | {"rows": self.n, "ending": self.ending.value}


def readout_of(question: Question, progress: Progress, found: Found) -> Watched:
    """The results so far, with nothing yet on how they ended."""
    estimates, settling = progress.estimates, progress.feed.settling
    entries = [each for each in found if isinstance(each, Entry)]
    if settling is not None:
        entries = [each._replace(result=_assuming(each, settling.premise)) for each in entries]
    split = progress.guard.split and progress.guard.split.finding()
    # A lone sequence's own statement opens the output.
    says_so = not entries or (estimates.only_sequence and not question.split and not entries[0].result.cuts)
    return Watched(
        entries=entries,
        gaps=[each for each in found if isinstance(each, Gap)],
        delta=question.delta,
        by=question.design.by,
        # A state of format 2 has no record of the split of its rows.
        split=split if split and sum(split.counts.values()) == estimates.n else None,
        remarks=[
            *([] if says_so else ["The result holds however often you look, and whenever you stop."]),
            *(remark for each in estimates.monitors.sequences for remark in each.remarks),
            *(estimates.planned.remarks() if estimates.planned else ()),
        ],
        title="Watch",
        n=estimates.n,
    )


def _assuming(entry: Entry, clause: str) -> Any:
    own = re.split(r", (?:and )?that ", entry.result.assumptions()[0])
    return replace(entry.result, _stated_premise=that_clauses([clause, *own]))


def with_doubts(watched: Watched, doubts: dict[str, str]) -> Watched:
    """`doubts` say, by metric, why the order of its rows lets no gate be decided."""
    found: Found = [*watched.entries, *watched.gaps]
    entries = [each for each in with_gates_withheld(found, doubts) if isinstance(each, Entry)]
    if verdict_of([*entries, *watched.gaps]) is verdict_of(found):
        return replace(watched, entries=entries)
    metric, doubt = next(iter(doubts.items()))
    whose = f" of {metric!r}" if len({each.metric for each in found}) > 1 else ""
    finding = f"The gate{whose} stays undecided, because {doubt}."
    if doubt == ALL_EQUAL:
        return replace(watched, entries=entries, suggestions=[(finding, IN_THEIR_OWN_ORDER)])
    return replace(watched, entries=entries, remarks=[*watched.remarks, finding])
