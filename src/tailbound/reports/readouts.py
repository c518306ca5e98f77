"""A readout's record as a document."""

from ..core.text import confidence
from .answers import answer_lines
from .basis import grouped, place_text, premises, tails, tails_in_brief
from .changes import change_cells, in_percent, is_comparison
from .document import Block, Document, Record
from .grids import details_grid, results_grid, tone


def readout_document(readout: Record, title: str = "Readout") -> Document:
    results = readout["results"]
    body: list[Block] = []
    details: list[Block] = []
    if results:
        body += [results_grid(results, readout, readout["delta"]), *_footing(readout)]
        details += [details_grid(results, readout), *_quantities(readout), *tails(results)]
    gaps = [
        f"No result for {place_text(gap)}, {gap['group'] or 'all groups'}. {gap['reason']}" for gap in readout["gaps"]
    ]
    return Document(
        title=title,
        answer=answer_lines(readout),
        tone=readout["gate"] or (tone(results[0]) if results else "plain"),
        body=body,
        remarks=[*gaps, *readout["remarks"]],
        premise=[*premises(results), *tails_in_brief(results)],
        details=details,
        notes=readout["notes"],
    )


def _footing(readout: Record) -> list[str]:
    """How many units there are, and that the intervals hold together; or a lone change on its other scale."""
    first, *others = readout["results"]
    sentences = []
    if is_comparison(first):
        if not others:
            percent = not in_percent(first)
            estimate, where = change_cells(first, percent)
            if estimate and where != "unbounded":
                sentences.append(f"The {'relative change' if percent else 'difference'} is {estimate} ({where}).")
        sentences.append(_sizes(readout))
    if others:
        sentences.append(f"The intervals hold together, with {confidence(readout['delta'])} confidence.")
    return list(filter(None, [" ".join(filter(None, sentences))]))


def _sizes(readout: Record) -> str:
    """Those of the first metric over all rows."""
    first = readout["results"][0]
    own = [each for each in readout["results"] if (each["metric"], each["segment"]) == (first["metric"], None)]
    if not own or len(own) > _MOST_COUNTED:
        return ""
    if first["paired"]:
        counts = " and ".join(dict.fromkeys(f"{each['n_a']:,}" for each in own))
        return f"{counts} pairs." if first["row"] == "row" else f"{counts} paired {first['row']}s."
    sizes = {first["labels"][0]: first["n_a"]} | {each["labels"][1]: each["n_b"] for each in own}
    return f"{first['row'].capitalize()}s: {', '.join(f'{n:,} in {label}' for label, n in sizes.items())}."


_MOST_COUNTED = 6


def _quantities(readout: Record) -> list[str]:
    """What each metric is."""
    by_metric = grouped(readout["results"], lambda result: result["metric"])
    return [f"{metric} is {results[0]['quantity']}." for metric, results in by_metric.items()]
