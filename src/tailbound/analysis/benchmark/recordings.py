"""What a comparison of two recordings may claim, and when a gate on it is refused. Proof: docs/proofs/shift.md."""

import math
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import fields, replace

import numpy as np

from ...core.errors import Remedy
from ...inference.comparison.shift.factor import FactorComparison
from ...inference.comparison.two_sample import Comparison, RelativeChange
from ...tables.layout import Layout
from ...tables.names import listed
from ..entries import Entry
from ..gates import Gate, Verdict
from ..labels import label_text
from ..readout import GateRefused, Readout
from .measures import Measure, measure_of_all
from .readout import BenchmarkReadout, Key

_ALIKE = "the machine and the process were alike in both recordings"
_DRIFT = "the recordings were made at different times, so each change includes the machine's drift in between"


def of_recordings(
    readout: Readout, measures: Mapping[Key, Measure], layouts: Sequence[Layout], run: str, *, steady: bool, bench: str
) -> BenchmarkReadout:
    """The readout with its premise stated, or else with nothing called guaranteed.

    `run` is what counts as one, and `bench` is the command for the same gate on runs in pairs.
    """
    refuted = _why_not_alike(readout.entries, layouts)
    doubt = refuted or (None if steady else _DRIFT)
    entries = [_under_its_premise(entry, layouts[0], doubt) for entry in readout.entries]
    own = {each.name: getattr(readout, each.name) for each in fields(Readout) if each.name != "title"}
    own |= {"entries": entries}
    shown = BenchmarkReadout(**own, measures=measures, geometric_means=_geometric_means(entries, measures))
    if shown.verdict is None:
        remark = f"This is not guaranteed: {doubt}. `bench` runs the two in turn, which cancels that."
        return replace(shown, remarks=[*shown.remarks, remark]) if doubt else shown
    in_turn = Remedy(f"To run the two in turn until the gate is decided, use `{bench}`")
    if doubt is not None:
        stated = [] if refuted else [Remedy(f"If you know that {_ALIKE}", steady=True)]
        raise GateRefused(f"A gate could be wrong either way here: {doubt}.", in_turn, *stated, readout=shown)
    needed = max(getattr(entry.result, "rows_needed", None) or 0 for entry in entries)
    if needed and shown.verdict is Verdict.UNDECIDED:
        raise GateRefused(
            f"So few runs could never fail this gate: each benchmark needs {needed:,} on each side.",
            Remedy(f"Record more, {_more_runs(layouts[0], run, needed)}"),
            in_turn,
            readout=shown,
        )
    return shown


def _why_not_alike(entries: Sequence[Entry], layouts: Sequence[Layout]) -> str | None:
    """What the files themselves show against the premise."""
    if len(machines := dict.fromkeys(layout.machine for layout in layouts if layout.machine)) > 1:
        return f"the recordings are from different machines ({listed(machines)})"
    doubted = [entry for entry in entries if entry.result._doubt]
    names = dict.fromkeys(label_text(entry.segment or entry.group) for entry in doubted)
    return f"in {listed(names)}, {doubted[0].result._doubt}" if doubted else None


def _under_its_premise(entry: Entry, layout: Layout, doubt: str | None) -> Entry:
    premise = ", and that ".join(filter(None, [entry.result.assumptions()[0], _ALIKE, layout.premise]))
    return entry._replace(result=replace(entry.result, _stated_premise=premise, _doubt=doubt))


def _more_runs(layout: Layout, run: str, needed: int) -> str:
    if run == layout.unit and not layout.always_pooled:
        return f"by running {layout.tool} {needed:,} times"
    return f"by giving {layout.tool} {layout.more_runs.format(needed)}"


def bench_command(layout: Layout, columns: Sequence[str], gate: Gate) -> str:
    """It takes only limits in percent, so the others become an example."""
    limits = [f"--require-{each.direction}={each.text}" for each in gate.requirements if each.relative]
    chosen = [f"--column={column}" for column in columns if list(columns) != [layout.column]]
    options = shlex.join([*chosen, *(limits or ["--require-below=5%"])])
    return f'tailbound bench "cd ../base && {layout.command}" "{layout.command}" {options}'


def _geometric_means(
    entries: Sequence[Entry], measures: Mapping[Key, Measure]
) -> dict[str, tuple[Comparison, Measure]]:
    """For each metric of one variant. Its limits follow from the benchmarks' own, which hold together."""
    means: dict[str, tuple[Comparison, Measure]] = {}
    if len({entry.group for entry in entries}) > 1:
        return means
    for metric in dict.fromkeys(entry.metric for entry in entries):
        own = [
            (entry.result, measures[metric, entry.segment])
            for entry in entries
            if entry.metric == metric and isinstance(entry.result, Comparison)
        ]
        if len(own) > 1 and all(min(result.estimate_a, result.estimate_b) > 0 for result, _ in own):
            measure = measure_of_all(each for _, each in own)
            logs = np.array([_logs(result, inverted=each != measure) for result, each in own])
            means[metric] = _mean_of(logs, [result for result, _ in own], metric), measure
    return means


def _logs(result: Comparison, *, inverted: bool) -> list[float]:
    """The logs of a's value, b's value, and the least and greatest factor."""
    change = result.relative
    factors = (result.estimate_a, result.estimate_b, 1 + change.low, 1 + change.high)
    a, b, low, high = (math.log(each) if each > 0 else -math.inf for each in factors)
    return [-a, -b, -high, -low] if inverted else [a, b, low, high]


def _mean_of(logs: np.ndarray, results: Sequence[Comparison], metric: str) -> Comparison:
    (a, b, low, high), first = np.exp(logs.mean(axis=0)).tolist(), results[0]
    return FactorComparison.of(
        RelativeChange(b / a - 1, min(low, b / a) - 1, max(high, b / a) - 1),
        a,
        b,
        n_a=min(result.n_a for result in results),
        n_b=min(result.n_b for result in results),
        paired=False,
        labels=first.labels,
        quantity=f"the geometric mean of {metric!r}",
        side=first.side,
        delta=sum(result.delta for result in results),
        method=first.method,
        _premise=first.assumptions()[0],
        _doubt=first._doubt,
    )
