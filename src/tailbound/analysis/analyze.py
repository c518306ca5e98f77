"""A table and its metrics to one readout."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from ..core import checks
from ..core.checks import Side
from ..core.errors import Remedy, TailboundError
from ..guards.premises import premise_of
from ..tables.shared_units import SharedUnits
from ..tables.table import GROUP, as_names, as_table
from .assembly import readout_of
from .caps import with_its_cap
from .design import Design, Names, Policy, Split
from .layouts import Grouping, arrange
from .metrics import Metric
from .readout import Readout
from .results import results_of
from .samples.reading import read_samples
from .statements import Measure
from .weights import Weights

Metrics = Metric | Sequence[Metric] | Mapping[str, Metric]


def analyze(
    table: Any,
    metrics: Metrics,
    *,
    by: Names = None,
    baseline: Any = None,
    pair_on: Names = None,
    segment: Names = None,
    explore: Names = None,
    strata: Names = None,
    weights: Weights = "size",
    split: Mapping[Any, Any] | None = None,
    drift: bool = False,
    independent: bool = False,
    ignore: Names = None,
    steady: bool = False,
    delta: float = 0.05,
    explore_delta: float | None = None,
    side: Side = "two-sided",
    rng: Any = 0,
    overall: bool = True,
    unmatched: Policy = "raise",
    shared_units: SharedUnits = "raise",
    time: str | None = None,
    progress: Callable[[str], None] | None = None,
) -> Readout:
    """Every metric of a table, for each group or against a baseline, with all the statements holding at once.

    Parameters
    ----------
    table : Table, or any source that `read` takes
        The rows. A tool's output supplies its own groups, units and pairs, and keeps its benchmarks apart.
    metrics : Mean, Ratio, Rate, Quantile or Shift, or a dict of them by name
        What to measure. The table is read once for all.
    by : str or list of str, optional
        The columns that name each row's group. With a `baseline`, it is by default the `group` of `read(groups=)`.
    baseline : label, optional
        The group to compare every other with. Without it, each group gets its own interval.
    pair_on : str or list of str, optional
        A key that matches the groups' rows, for a paired comparison.
    segment : str or list of str, optional
        Columns within whose values the analysis is repeated. In an experiment, the arm must not affect them.
    explore : str or list of str, optional
        Columns whose values are segments too, each column for itself. They have no gates, and leave the other results
        as they are. One is singled out only if its effect is shown to differ from that in the other rows.
    strata : str or list of str, optional
        Columns that name separate samples, such as tasks or the phases of a ramp. A mean is their weighted average.
    weights : {"size", "equal"} or dict
        How much each stratum counts. "size" is its share of all units in the groups compared.
    split : dict, optional
        States that units were assigned to the groups at random, with these shares from first to last. With `strata`,
        it may be a dict of splits, by stratum.
    drift : bool
        Allows rows in time order that depend on the past in any way. The results are about the period observed.
    independent : bool
        Skips the checks on the order of the rows and on clusters.
    ignore : str or list of str, optional
        Columns to leave out of the checks, where one of them has raised a false alarm.
    steady : bool
        For a tool's recordings of benchmarks: states that the machine and the process were alike in both.
    delta : float
        The most probability that anything in the readout is wrong.
    explore_delta : float, optional
        The same for all the statements about `explore`. By default it equals `delta`.
    side : {"two-sided", "upper", "lower"}
        A one-sided readout spends all of `delta` on those limits.
    rng : seed or numpy.random.Generator
        For the pick of the units that give a covariate's slope. By default, results repeat from run to run.
    overall : bool
        Whether a readout with segments also has all of them together, which then takes half of `delta`.
    unmatched : {"raise", "omit"}
        "omit" leaves out and counts the keys of `pair_on` that some group lacks.
    shared_units : {"raise", "omit", "first"}
        What to do with a unit that is in several of the groups compared. "first" counts it in its earliest. "omit"
        leaves it out, which is refused under an uneven split.
    time : str, optional
        With "first", the column of each row's time.
    progress : callable, optional
        Is told the state of the work, in a few words.

    Returns
    -------
    Readout

    Raises
    ------
    AssumptionViolated
        If the data refute an assumption, the independence of the rows, the split, or a covariate's balance.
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
    table, named, delta = as_table(table), named_metrics(metrics), checks.probability("delta", delta)
    tell = progress or (lambda state: None)
    for name, value in (("overall", overall), ("steady", steady)):
        if value not in (True, False):
            checks.refuse(name, value, "true or false")
    asked = Grouping(
        by=as_names("by", by),
        baseline=baseline,
        pair_on=as_names("pair_on", pair_on),
        segment=as_names("segment", segment),
        overall=overall,
        strata=None if strata is None else as_names("strata", strata),
        weights=weights,
        drift=drift,
        ignore=tuple(map(table.resolve, as_names("ignore", ignore))),
        steady=steady,
    )
    arranged = arrange(table, named, asked)
    table, grouping = arranged.table, arranged.grouping
    compares = grouping.baseline is not None
    design = Design(
        table=table,
        premise=premise_of(independent=independent, drift=drift, randomised=compares and split is not None),
        by=grouping.by or ((GROUP,) if table.groups and compares else ()),
        baseline=grouping.baseline,
        pair_on=grouping.pair_on,
        strata=grouping.strata or (),
        weights=weights,
        split=None if split is None else Split(split),
        side=side,
        seed=int(checks.generator(rng).integers(2**31)),
        unmatched=unmatched,
        shared_units=shared_units,
        time=time,
        ignore=asked.ignore,
        of_benchmarks=arranged.of_benchmarks,
    )
    if not overall and not grouping.segment:
        raise TailboundError("Without segments there is only the overall result.", Remedy("To name them", segment=...))
    measures = [Measure.of(name, with_its_cap(metric, design), design) for name, metric in arranged.metrics.items()]
    needs = {measure.name: measure.needs for measure in measures}
    segments = [(), grouping.segment] if grouping.segment and grouping.overall else [grouping.segment]
    cuts = [
        read_samples(design, needs, names, with_keys=names is segments[0], progress=lambda rows: tell(f"{rows:,} rows"))
        for names in segments
    ]
    found = results_of(design, measures, cuts, delta, arranged.finished, lambda count: tell(f"result {count:,}"))
    readout = arranged.concluded(readout_of(design, measures, cuts, found, delta, arranged))
    if not (columns := as_names("explore", explore)):
        return readout
    if design.of_benchmarks:
        raise TailboundError("Exploring would pool different benchmarks.", Remedy("To split each", segment=columns))
    from .explore import explore as explore_segments

    own_delta = delta if explore_delta is None else checks.probability("explore_delta", explore_delta)
    return replace(readout, explored=explore_segments(design, measures, columns, own_delta))


def named_metrics(metrics: Metrics) -> dict[str, Metric]:
    given = (
        metrics.values() if isinstance(metrics, Mapping) else metrics if isinstance(metrics, Sequence) else [metrics]
    )
    if not given or not all(isinstance(each, Metric) for each in given):
        checks.refuse("metrics", metrics, "a metric such as Mean or Quantile, or a dict of them by name")
    names = list(map(str, metrics)) if isinstance(metrics, Mapping) else [each.name for each in given]
    if len(set(names)) < len(names):
        raise TailboundError(
            f"The metric {max(names, key=names.count)!r} is there twice. Name each by a key of a dict."
        )
    return dict(zip(names, given, strict=True))
