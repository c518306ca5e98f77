"""Puts the results together with what a reader must be told of them."""

from collections.abc import Iterator, Mapping, Sequence

from ..core.errors import Remedy, TailboundError
from ..core.text import that_clauses
from ..guards.premises import Randomised
from .design import Design
from .entries import Entry, Gap
from .gates import Verdict
from .layouts import Arrangement
from .readout import Readout
from .samples.reading import Samples
from .statements import Measure, premise_in_words
from .weights import weights_text


def readout_of(
    design: Design,
    measures: Sequence[Measure],
    cuts: Sequence[Samples],
    found: Sequence[Entry | Gap],
    delta: float,
    arranged: Arrangement,
) -> Readout:
    first, resolve = cuts[0], design.table.resolve
    entries, gaps = (
        [each for each in found if isinstance(each, Entry)],
        [each for each in found if isinstance(each, Gap)],
    )
    if not entries:
        raise TailboundError(f"No segment has a result. {gaps[0].reason}", Remedy("For other segments", segment=...))
    weights = design.weights
    own_remarks = (f"For {entry.metric!r}: {entry.result._remark}" for entry in entries if entry.result._remark)
    return Readout(
        entries=entries,
        gaps=gaps,
        delta=delta,
        by=tuple(map(resolve, design.by)),
        segment=tuple(map(resolve, arranged.grouping.segment)),
        strata=tuple(map(resolve, design.strata)),
        weights=None if not design.strata else _plain(weights) if isinstance(weights, Mapping) else weights,
        split=first.findings.split,
        premise=shared_premise(design, measures),
        remarks=[
            *first.remarks,
            *arranged.remarks,
            *_design_remarks(design, len(found), bool(arranged.grouping.segment)),
            *dict.fromkeys(own_remarks),
        ],
        suggestions=[*_shared_identifiers(design, first), *arranged.suggestions, *_gates_out_of_reach(design, entries)],
        notes=list(dict.fromkeys(note for samples in cuts for note in samples.notes)),
    )


def shared_premise(design: Design, measures: Sequence[Measure]) -> str | None:
    """One premise for all the results, if they all follow from random assignment."""
    needs = [measure.needs for measure in measures]
    if not isinstance(design.premise, Randomised) or design.drifts or not all(n.follows_from_assignment for n in needs):
        return None
    return that_clauses(dict.fromkeys(clause for each in needs for clause in premise_in_words(design, each, "")))


def _plain(weights: Mapping[object, float]) -> dict[str, float]:
    return {str(stratum): float(weight) for stratum, weight in weights.items()}


def _design_remarks(design: Design, results: int, has_segments: bool) -> Iterator[str]:
    if design.strata:
        yield weights_text(design.weights, [design.table.resolve(name) for name in design.strata], design.row)
    if design.drifts and results > 1:
        yield "The results say nothing of other periods."
        if has_segments or (design.by and design.split is None):
            yield "Which groups and segments there are must not depend on the values."


def _shared_identifiers(design: Design, samples: Samples) -> Iterator[tuple[str, Remedy]]:
    for (name, group), count in samples.findings.shared.items():
        if group == samples.baseline and list(samples.present) == [()]:
            finding = f"The baseline shares {count} of its values of {name!r} with another group."
            if design.split is None:
                yield finding, Remedy("If those are the same items, for a paired comparison", pair_on=name)
            else:
                yield finding, Remedy("To count each in its earliest arm", unit=name, shared_units="first", time=...)


def _gates_out_of_reach(design: Design, entries: Sequence[Entry]) -> Iterator[tuple[str, Remedy]]:
    """A one-sided readout can fail a gate on its other side, but not pass it."""
    open_gates = (entry.gate for entry in entries if entry.verdict is Verdict.UNDECIDED)
    unreachable = [
        each for gate in open_gates for each in gate.requirements if design.side not in ("two-sided", each.side)
    ]
    if unreachable:
        beyond = unreachable[0].direction
        problem = f"Only {design.side} limits were asked for, which cannot show a value to be {beyond} a gate."
        yield problem, Remedy("For both", side="two-sided")
