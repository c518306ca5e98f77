"""JMH's JSON. A row is a measured iteration, and a fork is the unit. Scores are in ops/s or in s/op."""

from collections.abc import Iterator
from itertools import count

from ...layout import BENCHMARK, FAILED, IS_RATE, Layout
from ...part import Hints, Part
from ...sources import File
from .records import SECONDS, Record, as_part, counter_column, document_of, parameters_text, process_name, told_apart

TOOL = "JMH"
_SAMPLED = "In the mode 'sample', a row is the mean of an iteration's samples."
_KINDS = (BENCHMARK, "params", "threads", "mode")
# The bytes allocated by one operation, under `-prof gc`.
_ALLOCATED = "gc.alloc.rate.norm"


def read(file: File, hints: Hints) -> Part | None:
    if (document := document_of(file, hints)) is None:
        return None
    records, measures, numbers = list[Record](), {"score": None}, count(1)
    variants = [(parameters_text(each.get("params", {})), each.get("threads", 1), each["mode"]) for each in document]
    names = told_apart((entry["benchmark"] for entry in document), variants)
    for name, variant, entry in zip(names, variants, document, strict=True):
        above, _, below = entry["primaryMetric"]["scoreUnit"].partition("/")
        is_rate = above == "ops"
        scale = 1 / SECONDS[below] if is_rate else SECONDS[above]
        kind = dict(zip(_KINDS, (name, *variant), strict=True)) | {IS_RATE: is_rate}
        forks = _forks(entry["primaryMetric"])
        others = dict(_secondary(entry, forks))
        measures |= dict.fromkeys(others)
        for place, scores in enumerate(forks or [[]]):
            fork = kind | {"fork": process_name(file, next(numbers))}
            records += [
                fork | {"score": float(score) * scale} | {key: float(each[place][step]) for key, each in others.items()}
                for step, score in enumerate(scores)
            ] or [fork | {FAILED: True}]
    layout = Layout(
        tool=TOOL,
        measures=tuple(measures),
        kinds=_KINDS,
        unit="fork",
        always_pooled=True,
        omits_failures=True,
        costs=frozenset({"score", _ALLOCATED}),
        times=frozenset({"score"}),
        command="java -jar benchmarks.jar -foe true -rf json -rff {out}",
        more_runs="-f {}",
        shorter_runs="-f 1 -wi 3 -w 1s -i 3 -r 1s",
        remarks=(_SAMPLED,) if any(entry["mode"] == "sample" for entry in document) else (),
    )
    return as_part(file, records, layout)


def _forks(metric: Record) -> list[list[float]]:
    if "rawDataHistogram" not in metric:
        return metric["rawData"]
    return [
        [sum(time * n for time, n in samples) / sum(n for _, n in samples) for samples in fork]
        for fork in metric["rawDataHistogram"]
    ]


def _secondary(entry: Record, forks: list[list[float]]) -> Iterator[tuple[str, list[list[float]]]]:
    """The profilers' measures that have a value for every iteration. Old versions put a dot before their names."""
    for name, metric in entry.get("secondaryMetrics", {}).items():
        if forks and list(map(len, metric.get("rawData", ()))) == list(map(len, forks)):
            yield counter_column(name.removeprefix("·"), [*_KINDS, "score", "fork"]), metric["rawData"]
