"""From samples to every result, with δ divided and gates that pass together. Proof: docs/proofs/readout.md."""

import operator
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from ..core.errors import TailboundError
from ..inference.comparison.two_sample import Comparison
from ..inference.interval import Interval
from .design import Contrast, Design
from .entries import Entry, Gap
from .gates import Requirement, Verdict
from .labels import Label
from .samples.reading import Samples, computed
from .shares import level_of_a_pass, shares_of_metrics, shares_of_segments
from .statements import Measure, Statements

Found = list[Entry | Gap]
#: By metric and segment.
_Statements = Mapping[tuple[str, Label], Statements]


def results_of(
    design: Design,
    measures: Sequence[Measure],
    cuts: Sequence[Samples],
    delta: float,
    finished: Callable[[Found], Found] = lambda found: found,
    progress: Callable[[int], None] = lambda count: None,
) -> Found:
    """`cuts` are all the rows together, the segments, or both. `finished` may change the gates before they pass."""
    segments = {segment: samples for samples in cuts for segment in samples.present}
    statements = {
        (measure.name, segment): Statements(design, measure, samples, segment)
        for measure in measures
        for segment, samples in segments.items()
    }
    limits: Counter[Label] = Counter()
    for measure in measures:
        for segment in segments:
            for label in statements[measure.name, segment].labels:
                limits[_variant(design, label)] += len(measure.gate.requirements)
    # A sequence for a mean that moves must divide δ, and a one-sided readout has asked for its limits alone.
    may_pass_jointly = limits and design.side == "two-sided" and not design.drifts
    level = level_of_a_pass(max(limits.values()), len(limits), delta) if may_pass_jointly else 0.0
    of_intervals = delta - level * len(limits)
    of_metrics = shares_of_metrics({measure.name: measure.metric.delta_share for measure in measures})
    of_segments = shares_of_segments(list(segments))
    found: Found = []
    tasks = [
        task
        for (name, segment), each in statements.items()
        for task in each.tasks(of_intervals * of_metrics[name] * of_segments[segment])
    ]
    for entry in computed(design, operator.call, tasks):
        found.append(entry)
        progress(len(found))
    found = finished(found)
    return _with_joint_passes(design, found, statements, level) if level else found


def _variant(design: Design, group: Label) -> Label:
    """What a decision is about: one variant, or all the groups where nothing is compared."""
    return () if design.contrast is Contrast.SINGLE else group


def _with_joint_passes(design: Design, found: Found, statements: _Statements, level: float) -> Found:
    gated: dict[Label, Found] = defaultdict(list)
    for each in found:
        if each.gate.is_set:
            gated[_variant(design, each.group)].append(each)
    passed = {variant for variant, own in gated.items() if _all_pass(own, statements, level)}
    return [
        cut_at_its_limits(each) if isinstance(each, Entry) and _variant(design, each.group) in passed else each
        for each in found
    ]


def _all_pass(gated: Found, statements: _Statements, level: float) -> bool:
    """If any limit is truly unmet, its own test must err, so one level serves them all."""
    entries = [each for each in gated if isinstance(each, Entry)]
    if len(entries) < len(gated) or any(each.verdict is Verdict.FAILED for each in entries):
        return False
    try:
        return all(
            requirement.verdict(statements[each.metric, each.segment].result(each.group, level, requirement.side))
            is Verdict.PASSED
            for each in entries
            for requirement in each.gate.requirements
            if requirement.verdict(each.result) is not Verdict.PASSED
        )
    except TailboundError:
        return False


def cut_at_its_limits(entry: Entry) -> Entry:
    """Where the pass is right, so is each limit."""
    if entry.verdict is Verdict.PASSED:
        return entry
    result = entry.result
    for requirement in entry.gate.requirements:
        result = _cut(result, requirement)
    return entry._replace(result=result, passed_jointly=True)


def _cut(result: Interval, requirement: Requirement) -> Interval:
    scale: Any = result.relative if requirement.relative and isinstance(result, Comparison) else result
    is_floor, limit = requirement.direction == "above", requirement.limit
    scale = replace(scale, low=max(scale.low, limit)) if is_floor else replace(scale, high=min(scale.high, limit))
    if not isinstance(result, Comparison):
        return scale
    result = replace(result, relative=scale) if requirement.relative else scale
    # The difference and the relative change have one sign.
    if is_floor and limit >= 0:
        relative = replace(result.relative, low=max(result.relative.low, 0.0))
        return replace(result, low=max(result.low, 0.0), relative=relative, verdict="higher")
    if not is_floor and limit <= 0:
        relative = replace(result.relative, high=min(result.relative.high, 0.0))
        return replace(result, high=min(result.high, 0.0), relative=relative, verdict="lower")
    return result
