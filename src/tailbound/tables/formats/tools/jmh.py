"""JMH's JSON. A row is a measured iteration, and a fork is the unit. Scores are in ops/s or in s/op."""

from itertools import count

from ...layout import BENCHMARK, IS_RATE, Layout
from ...part import Hints, Part
from ...sources import File
from .records import SECONDS, Record, as_part, document_of, process_name

TOOL = "JMH"
_UNITS = "A score is in operations a second where the mode is 'thrpt', and otherwise in seconds for one operation."
_SAMPLED = "In the mode 'sample', a row is the mean of an iteration's samples."


def read(file: File, hints: Hints) -> Part | None:
    if (document := document_of(file, hints)) is None:
        return None
    records, numbers = [], count(1)
    for entry in document:
        above, _, below = entry["primaryMetric"]["scoreUnit"].partition("/")
        is_rate = above == "ops"
        scale = 1 / SECONDS[below] if is_rate else SECONDS[above]
        parameters = " ".join(f"{key}={value}" for key, value in sorted(entry.get("params", {}).items()))
        kind = {
            BENCHMARK: entry["benchmark"],
            "params": parameters or "none",
            "threads": entry.get("threads", 1),
            "mode": entry["mode"],
        }
        for scores in _forks(entry["primaryMetric"]):
            fork = process_name(file, next(numbers))
            records += [{**kind, "score": float(score) * scale, "fork": fork, IS_RATE: is_rate} for score in scores]
    remarks = (_UNITS, _SAMPLED) if any(entry["mode"] == "sample" for entry in document) else (_UNITS,)
    kinds = (BENCHMARK, "params", "threads", "mode")
    layout = Layout(tool=TOOL, measures=("score",), kinds=kinds, unit="fork", always_pooled=True, remarks=remarks)
    return as_part(file, records, layout)


def _forks(metric: Record) -> list[list[float]]:
    if "rawDataHistogram" not in metric:
        return metric["rawData"]
    return [
        [sum(time * n for time, n in samples) / sum(n for _, n in samples) for samples in fork]
        for fork in metric["rawDataHistogram"]
    ]
