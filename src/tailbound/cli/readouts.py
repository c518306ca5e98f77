"""What the commands that analyse a table share: calling `analyze`, and showing its readout."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import typer

from ..core.errors import TailboundError
from ..reports.answers import gates_sentence
from .data import Data
from .errors import refuse
from .flags import as_flags
from .options import Level
from .output import Output, Printing
from .reading import progress
from .render import note

if TYPE_CHECKING:
    from ..analysis.metrics import Metric
    from ..analysis.readout import Readout
    from ..tables.table import Table

_NO_CEILING = "The gate needs a ceiling, a cap or another assumption, and only you can say which is true."


def columns_of(given: Sequence[str] | None, table: "Table", *taken: Sequence[str] | str | None) -> Sequence[str]:
    """The columns that were named, or else the one column of numbers that has no other job."""
    from ..analysis import layouts

    if not given and table.layout is not None:
        return [layouts.usual_column(table)]
    others = [name for each in taken if each for name in ([each] if isinstance(each, str) else each)]
    return given or [table.default_column(exclude=[*others, *table.unit])]


def show_analysis(
    table: "Table", metrics: Sequence["Metric"], data: Data, level: Level, output: Output, **design: Any
) -> None:
    from ..analysis.analyze import analyze
    from ..analysis.readout import GateRefused

    design |= {"independent": data.independent, "ignore": data.ignore, "delta": level.total, "rng": data.seed}
    try:
        with progress("Working") as show:
            readout = analyze(table, metrics, progress=show, **design)
    except GateRefused as refusal:
        show_readout(refusal.readout, output)
        raise
    show_readout(readout, output)
    finish(readout, output)


def show_readout(readout: "Readout", output: Printing) -> None:
    record = json_of(readout, readout.to_dict(as_flags)) if output.as_json else None
    output.show(readout, document=readout.to_document(as_flags), record=record)


def json_of(readout: "Readout", record: dict[str, Any]) -> dict[str, Any]:
    """One result's own record, or the readout's, with the results of one metric by group too. Each has "results"."""
    results = record["results"]
    is_single = len(results) == 1 and not readout.segment
    if is_single and (not readout.by or ("relative" in results[0] and results[0]["labels"][1] == results[0]["group"])):
        return readout.entries[0].result.to_dict() | {"results": results}
    if readout.segment or len({result["metric"] for result in results}) > 1:
        return record
    return {"groups": {entry.group_text: entry.result.to_dict() for entry in readout}} | record


def finish(readout: "Readout", output: Printing) -> None:
    """Exits with the gates' verdict, if there are any. The text has said it already, but JSON leaves that to a note."""
    if readout.verdict is not None:
        if output.as_json:
            record = readout.to_dict()
            note(gates_sentence([*record["results"], *record["gaps"]]))
        if readout.needs_ceiling:
            refuse(TailboundError(_NO_CEILING), as_flags)
        raise typer.Exit(int(readout.verdict))
