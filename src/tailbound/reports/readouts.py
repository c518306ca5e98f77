"""A readout's record as a document."""

from ..core.errors import Speller, as_keywords
from .answers import answer_lines
from .basis import grouped, place_text, premises, tails, tails_in_brief
from .ceilings import ceilings_grid, is_open, survival, under_a_ceiling, ways_to_close
from .document import Block, Document, Record
from .explored import explored_blocks
from .footing import cuts, footing
from .grids import details_grid, results_grid, tone


def readout_document(readout: Record, title: str = "Readout", spell: Speller = as_keywords) -> Document:
    """`spell` writes the options that it suggests."""
    results = readout["results"]
    explored = readout.get("explored") or {"results": [], "gaps": [], "remarks": []}
    gaps = [
        f"No result for {place_text(gap)}, {gap['group'] or 'all groups'}. {gap['reason']}"
        for gap in (*readout["gaps"], *explored["gaps"])
    ]
    premise = [f"Assumes that {readout['premise']}."] if readout.get("premise") else premises(results)
    return Document(
        title=title,
        answer=answer_lines(readout),
        tone=readout["gate"] or (tone(results[0]) if results else "plain"),
        body=[*_tables(readout), *explored_blocks(readout)],
        remarks=[*gaps, *cuts(results), *readout["remarks"], *explored["remarks"]],
        premise=[*premise, *tails_in_brief([*results, *explored["results"]])],
        advice=ways_to_close(results, spell),
        details=_details(readout) if results else [],
        notes=readout["notes"],
    )


def _tables(readout: Record) -> list[Block]:
    if not (results := readout["results"]):
        return []
    if len(results) == 1 and is_open(results[0]):
        return [ceilings_grid(results[0], readout["delta"]), *footing(readout)]
    return [results_grid(results, readout, readout["delta"]), *footing(readout)]


def _details(readout: Record) -> list[Block]:
    results = readout["results"]
    by_metric = grouped(results, lambda result: result["metric"])
    details: list[Block] = [details_grid(list(map(under_a_ceiling, results)), readout)]
    details += [f"{metric} is {own[0]['quantity']}." for metric, own in by_metric.items()]
    details += [*(premises(results) if readout.get("premise") else []), *tails(results)]
    if len(results) > 1:
        for result in results:
            name = ", ".join(filter(None, [place_text(result), result["group"]]))
            if is_open(result):
                details.append(ceilings_grid(result, readout["delta"], f"{name}, under each ceiling"))
            elif sentence := survival(result):
                details.append(f"{name}: {sentence}")
    return details
