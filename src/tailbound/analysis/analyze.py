"""A table and its metrics to one readout."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ..core import checks
from ..core.checks import Side
from ..core.errors import Remedy, TailboundError
from ..tables.table import GROUP, Table, as_names, as_table
from .design import Design, Names, Policy, require_switch
from .gates import Verdict
from .labels import listed
from .layouts import Arrangement, Grouping, arrange
from .metrics import Metric, Unstated
from .paired_sampling import PairedSampling
from .readout import Entry, Gap, Readout, shares_of_metrics, shares_of_segments
from .sampling import Sampling
from .statements import Statements

Metrics = Metric | Sequence[Metric] | Mapping[str, Metric]


def analyze(
    table: Any,
    metrics: Metrics,
    *,
    by: Names = None,
    baseline: Any = None,
    pair_on: Names = None,
    segment: Names = None,
    split: Mapping[Any, float] | None = None,
    drift: bool = False,
    independent: bool = False,
    delta: float = 0.05,
    side: Side = "two-sided",
    rng: Any = 0,
    overall: bool = True,
    unmatched: Policy = "raise",
    shared_units: Policy = "raise",
    progress: Callable[[str], None] | None = None,
) -> Readout:
    """Every metric of a table, for each group or against a baseline, with all the statements holding at once.

    Parameters
    ----------
    table : Table, or any source that `read` takes
        The rows. A tool's output supplies its own groups, units and pairs, and keeps its benchmarks apart.
    metrics : Mean, Ratio or Quantile, or a dict of them by name
        What to measure. The table is read once for all.
    by : str or list of str, optional
        The columns that name each row's group. With a `baseline`, it is by default the `group` of `read(groups=)`.
    baseline : label, optional
        The group to compare every other with. Without it, each group gets its own interval.
    pair_on : str or list of str, optional
        A key that matches the groups' rows, for a paired comparison.
    segment : str or list of str, optional
        Columns within whose values the analysis is repeated. In an experiment, the arm must not affect them.
    split : dict, optional
        States that units were assigned to the groups at random, with these shares from first to last.
    drift : bool
        Allows rows in time order that depend on the past in any way. The results are about the period observed.
    independent : bool
        Skips the checks on the order of the rows and on repeated identifiers.
    delta : float
        The most probability that anything in the readout is wrong.
    side : {"two-sided", "upper", "lower"}
        A one-sided readout spends all of `delta` on those limits.
    rng : seed or numpy.random.Generator
        For the few random choices, such as one row of each unit. By default, results repeat from run to run.
    overall : bool
        Whether a readout with segments also has all of them together, which then takes half of `delta`.
    unmatched : {"raise", "omit"}
        "omit" leaves out and counts the keys of `pair_on` that some group lacks.
    shared_units : {"raise", "omit"}
        "omit" leaves out and counts the units that are in more than one of the groups compared.
    progress : callable, optional
        Is told the state of the work, in a few words.

    Returns
    -------
    Readout

    Raises
    ------
    AssumptionViolated
        If the data refute an assumption, the independence of the rows, or the split.
    TailboundError
        If the table cannot be read, or the arguments do not go together.

    Examples
    --------
    >>> import numpy as np, tailbound as tb
    >>> rng = np.random.default_rng(0)
    >>> variant = rng.choice(["A", "B"], 20_000)
    >>> users = {"variant": variant, "usd": rng.exponential(np.where(variant == "A", 10, 11))}
    >>> metrics = {"revenue": tb.Mean("usd", tb.SubWeibull(gamma=1, sigma=15).within(low=0))}
    >>> readout = tb.analyze(users, metrics, by="variant", baseline="A", split={"A": 0.5, "B": 0.5})
    >>> readout.get("revenue", group="B").verdict
    'higher'
    """
    table, named, delta = as_table(table), _named(metrics), checks.probability("delta", delta)
    generator, tell = checks.generator(rng), progress or (lambda state: None)
    require_switch("overall", overall)
    asked = Grouping(
        by=as_names("by", by),
        baseline=baseline,
        pair_on=as_names("pair_on", pair_on),
        segment=as_names("segment", segment),
        overall=overall,
    )
    arranged = arrange(table, named, asked)
    table, named, grouping = arranged.table, arranged.metrics, arranged.grouping
    is_between_sources = bool(table.groups) and grouping.baseline is not None
    design = Design(
        by=grouping.by or ((GROUP,) if is_between_sources else ()),
        baseline=grouping.baseline,
        pair_on=grouping.pair_on,
        segment=grouping.segment,
        of_benchmarks=arranged.of_benchmarks,
        split=split,
        drift=drift,
        independent=independent,
        side=side,
        rng=generator,
        seed=int(generator.integers(2**31)),
        unmatched=unmatched,
        shared_units=shared_units,
    )
    design.check_table(table)
    if not overall and not design.segment:
        raise TailboundError("Without segments there is only the overall result.", Remedy("To name them", segment=...))
    for metric in named.values():
        if not metric.compares(design):
            metric.refuse_relative()
    metric_shares = shares_of_metrics({name: metric.delta_share for name, metric in named.items()})
    samplings = _read(table, list(named.values()), design, grouping.overall, tell)
    found: list[Entry | Gap] = []
    for index, name in enumerate(named):
        segments = {label: sampling for sampling in samplings for label in sampling.groups}
        for label, share in shares_of_segments(list(segments)).items():
            for each in Statements(segments[label], index, name, label, delta * metric_shares[name] * share):
                found.append(each)
                tell(f"result {len(found):,}")
    return _readout(arranged.finished(found), samplings, arranged, delta)


def _named(metrics: Metrics) -> dict[str, Metric]:
    given = (
        metrics.values() if isinstance(metrics, Mapping) else metrics if isinstance(metrics, Sequence) else [metrics]
    )
    if not given or not all(isinstance(each, Metric) for each in given):
        checks.refuse("metrics", metrics, "a Mean, Ratio or Quantile, or a dict of them by name")
    names = list(map(str, metrics)) if isinstance(metrics, Mapping) else [each.name for each in given]
    if len(set(names)) < len(names):
        raise TailboundError(
            f"The metric {max(names, key=names.count)!r} is there twice. Name each by a key of a dict."
        )
    return dict(zip(names, given, strict=True))


def _read(
    table: Table, metrics: list[Metric], design: Design, overall: bool, tell: Callable[[str], None]
) -> list[Sampling]:
    """All the rows together, the segments, or both."""
    kind = PairedSampling if design.pair_on else Sampling
    cuts = [(), design.segment] if design.segment and overall else [design.segment]
    samplings = [kind(table, metrics, design, cut, progress=lambda rows: tell(f"{rows:,} rows")) for cut in cuts]
    for sampling in samplings:
        sampling.check()
    _refuse_unstated(samplings[0])
    return samplings


def _refuse_unstated(sampling: Sampling) -> None:
    """Done for all groups at once, so that the assumption that is suggested fits every one."""
    for index, metric in enumerate(sampling.metrics):
        if metric.assumptions and isinstance(unstated := metric.assumptions[0], Unstated):
            groups = (sampling.group(index, cut, label) for cut, labels in sampling.groups.items() for label in labels)
            lines = 2 if sampling.needs[index].with_difference else 1
            error = unstated.refusal(line.summary for group in groups for line in group.lines[:lines])
            raise error.about(repr(metric.name)) if len(sampling.metrics) > 1 else error


def _design_remarks(design: Design, results: int) -> list[str]:
    remarks = []
    if design.split is not None:
        remarks.append("The groups' sizes agree with the split.")
        if design.compares and not design.drift:
            remarks[-1] += " If it never changed, the results hold in any order, for this period's traffic."
    if design.drift and results > 1:
        remarks.append("The results say nothing of other periods.")
        if design.segment or (design.by and design.split is None):
            remarks[-1] += " Which groups and segments there are must not depend on the values."
    return remarks


def _gates_out_of_reach(entries: list[Entry], side: Side) -> list[tuple[str, Remedy]]:
    """A one-sided readout can fail a gate on its other side, but not pass it."""
    unbounded = {"upper": "above", "lower": "below"}.get(side)
    open_gates = (entry.gate for entry in entries if entry.verdict is Verdict.UNDECIDED)
    if not any(each.direction == unbounded for gate in open_gates for each in gate.requirements):
        return []
    return [
        (
            f"Only {side} limits were asked for, which cannot show a value to be {unbounded} a gate.",
            Remedy("For both", side="two-sided"),
        )
    ]


def _readout(found: list[Entry | Gap], samplings: list[Sampling], arranged: Arrangement, delta: float) -> Readout:
    first = samplings[0]
    table, design = first.table, first.design
    entries, gaps = (
        [each for each in found if isinstance(each, Entry)],
        [each for each in found if isinstance(each, Gap)],
    )
    if not entries and design.of_benchmarks and all(len(groups) == 1 for groups in first.groups.values()):
        raise TailboundError(f"Benchmarks are matched by name, and none is in two groups: {listed([*first.groups])}.")
    if not entries:
        raise TailboundError(f"No segment has a result. {gaps[0].reason}", Remedy("For other segments", segment=...))
    remarks = [*first.remarks, *arranged.remarks, *_design_remarks(design, len(found))]
    remarks += first.missing_values(list(arranged.metrics))
    return Readout(
        entries=entries,
        gaps=gaps,
        delta=delta,
        by=tuple(map(table.resolve, design.by)),
        segment=tuple(map(table.resolve, design.segment)),
        remarks=remarks,
        suggestions=[*first.suggestions, *arranged.suggestions, *_gates_out_of_reach(entries, design.side)],
        notes=list(dict.fromkeys(note for sampling in samplings for note in sampling.notes)),
    )
