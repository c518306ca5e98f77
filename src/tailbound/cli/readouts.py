"""What the commands that analyse a table share: calling `analyze`, and showing its readout."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ..reports.readouts import text_lines
from .data import Data
from .flags import as_flags
from .gates import exit_with
from .options import Level, Output
from .reading import progress
from .render import note

if TYPE_CHECKING:
    from ..analysis.metrics import Metric
    from ..analysis.readout import Entry, Gap, Readout
    from ..tables.table import Table


def columns_of(given: Sequence[str] | None, table: "Table", *taken: Sequence[str] | str | None) -> Sequence[str]:
    """The columns that were named, or else the one column of numbers that has no other job."""
    from ..analysis.layouts import usual_column

    if not given and table.layout is not None:
        return [usual_column(table)]
    others = [name for each in taken if each for name in ([each] if isinstance(each, str) else each)]
    return given or [table.default_column(exclude=[*others, *table.unit])]


def show_analysis(
    table: "Table", metrics: Sequence["Metric"], data: Data, level: Level, output: Output, **design: Any
) -> None:
    from ..analysis.analyze import analyze

    with progress("Working") as show:
        readout = analyze(
            table, metrics, independent=data.independent, delta=level.total, rng=data.seed, progress=show, **design
        )
    record = readout.to_dict(as_flags)
    if readout.notes:
        note(*readout.notes)
    is_single = len(readout.entries) == 1 and not readout.segment
    output.show(readout, _json_of(readout, record, is_single), text_lines(record))
    if output.as_json and record["remarks"]:
        note(*record["remarks"])
    finish(readout, output)


def _json_of(readout: "Readout", record: dict[str, Any], is_single: bool) -> dict[str, Any]:
    """One result's own record; or the readout's, in which the results of one metric are also there by group."""
    results = record["results"]
    if is_single and (not readout.by or ("relative" in results[0] and results[0]["labels"][1] == results[0]["group"])):
        return readout.entries[0].result.to_dict()
    if readout.segment or len({result["metric"] for result in results}) > 1:
        return record
    return {"groups": {entry.group_text: entry.result.to_dict() for entry in readout}} | {
        key: value for key, value in record.items() if key != "results"
    }


def finish(readout: "Readout", output: Any) -> None:
    """Prints the gates' verdict and exits with it, if there are any."""
    if readout.verdict is not None:
        # One metric has two gates where some of its benchmarks are throughputs.
        gates: dict[str, dict[str, None]] = {}
        found: list[Entry | Gap] = [*readout.entries, *readout.gaps]
        for each in found:
            if each.gate.is_set:
                gates.setdefault(each.metric, {})[each.gate.wanted] = None
        wanted = {metric: "; ".join(texts) for metric, texts in gates.items()}
        same = len(set(wanted.values())) == 1 and len(wanted) == len({each.metric for each in found})
        text = next(iter(wanted.values())) if same else "; ".join(f"{name} {each}" for name, each in wanted.items())
        exit_with(readout.verdict, text, readout.guaranteed, output)
