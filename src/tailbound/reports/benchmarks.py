"""Benchmarks as a document. Its Markdown is a comment for a pull request: the worst change first, the rest folded."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from ..core.text import confidence, counted
from .basis import grouped, premises
from .document import Bar, Block, Document, Grid, Record, Tone
from .grids import details_grid, gate_limits
from .measures import change_word, has_limits, percent_cells, percent_limits, value_text, worsening
from .results import result_document

_MOST_NAMED, _MOST_UNFOLDED = 3, 20
_INTERRUPTED, _UNCHANGED = "Interrupted.", "with no clear change"


def two_programs_document(record: Record, advice: Sequence[str]) -> Document:
    """`advice` follows the premise."""
    old, new = (value_text(record[key], "s") for key in ("estimate_old", "estimate_new"))
    times = f"{'Median' if record['tail'] is None else 'Mean'} times: {old} for old, {new} for new."
    if record["clock"] == "custom":
        times = f"On your clock: {record['estimate_old']:.4g} for old, {record['estimate_new']:.4g} for new."
    document = result_document(record, times, title="Benchmark")
    return replace(
        document,
        answer=[*document.answer, *_gate_sentence([record], record["gate"])],
        tone=record["gate"] or ("plain" if record["verdict"] == "undecided" else "shown"),
        remarks=[*document.remarks, *([_INTERRUPTED] if record["stopped"] == "running" else [])],
        premise=[" ".join([*document.premise, *advice])],
    )


def benchmarks_document(readout: Record, title: str) -> Document:
    results = [result | {"name": _name(result, readout)} for result in readout["results"]]
    results.sort(key=lambda result: (result["gate"] != "failed", -worsening(result)))
    means = [mean | {"name": "geometric mean", "gate": None, "required": None} for mean in readout["geometric_means"]]
    return Document(
        title=title,
        answer=_answer(results, readout),
        tone=readout["gate"] or ("shown" if any(map(change_word, results)) else "plain"),
        body=[*_tables(results, means, readout), _footing(results, readout)],
        remarks=[*_gaps(readout), *readout["remarks"], *([_INTERRUPTED] if readout["stopped"] == "running" else [])],
        premise=premises(results),
        details=[details_grid(results, readout)] if len(results) <= _MOST_UNFOLDED else [],
        notes=readout["notes"],
    )


def _name(result: Record, readout: Record) -> str:
    """The benchmark, and whatever else tells this result from the others."""
    varying = [key for key in ("group", "metric") if any(each[key] != result[key] for each in readout["results"])]
    return ", ".join(filter(None, [result["segment"], *(result[key] for key in varying)])) or result["labels"][1]


def _gate_sentence(results: Sequence[Record], verdict: str | None) -> list[str]:
    required = "; ".join(dict.fromkeys(result["required"] for result in results if result["required"]))
    return [f"Gate {verdict} (required: {required})."] if verdict else []


def _answer(results: Sequence[Record], readout: Record) -> list[str]:
    """`results` have the worst first."""
    changed = [result for result in results if change_word(result)]
    lines = _gate_sentence([*readout["results"], *readout["gaps"]], readout["gate"])
    failed = [result for result in results if result["gate"] == "failed"]
    leading = failed[:_MOST_NAMED] or changed[:1] or (results if len(results) == 1 else [])
    for result in leading:
        change, where = percent_cells(result)
        finding = f"is {change_word(result)}" if change_word(result) else "shows no clear change"
        measure = "" if result["unit"] == "s" or result["metric"] in result["name"] else f" in {result['metric']}"
        lines.append(f"{result['name']} {finding}{measure}: {change} ({where}).")
    if len(results) > 1:
        counts = Counter(map(_finding, sorted(results, key=lambda result: not change_word(result))))
        noun = "benchmark" if len({result["segment"] for result in results}) == len(results) else "result"
        parts = ", ".join(f"{count:,} {word}" for word, count in counts.items())
        lines.append(f"{counted(len(results), noun)}: {parts}.")
    return lines


def _finding(result: Record) -> str:
    return change_word(result) or (_UNCHANGED if has_limits(result) else "with an estimate only")


def _tables(results: Sequence[Record], means: Sequence[Record], readout: Record) -> list[Block]:
    """An undecided gate stays in view, unless another's failure has settled the matter."""
    in_view = ("failed", "undecided") if readout["gate"] == "undecided" else ("failed",)
    telling = [result for result in results if _finding(result) != _UNCHANGED or result["gate"] in in_view]
    if len(results) == 1:
        telling = list(results)
    told = set(map(id, telling))
    quiet = [result for result in results if id(result) not in told]
    top, more = telling[:_MOST_UNFOLDED], telling[_MOST_UNFOLDED:]
    several = len({result["metric"] for result in results}) > 1
    means = [{**mean, "name": f"{mean['name']}, {mean['metric']}"} if several else mean for mean in means]
    parts = ([*top, *means], ""), (more, f"{len(more):,} more"), (quiet, f"{len(quiet):,} {_UNCHANGED}")
    return [_grid(rows, caption, results, readout) for rows, caption in parts if rows]


def _grid(rows: Sequence[Record], caption: str, results: Sequence[Record], readout: Record) -> Grid:
    baselines, others = ({result["labels"][side] for result in results} for side in (0, 1))
    old, new = baselines.pop() if len(baselines) == 1 else "baseline", others.pop() if len(others) == 1 else "value"
    header = ["benchmark", old, new, "change", f"{confidence(readout['delta'])} interval", "result"]
    cells = [
        [
            row["name"],
            *(value_text(row[key], row["unit"]) for key in ("estimate_a", "estimate_b")),
            *percent_cells(row),
            ", ".join(filter(None, [change_word(row), row["gate"]])),
        ]
        for row in rows
    ]
    tones: list[Tone] = [row["gate"] or ("shown" if change_word(row) else "plain") for row in rows]
    bars = [
        Bar(*percent_limits(row), "percent", 0, gate_limits(row, percent=True)) if row["estimate_a"] else None
        for row in rows
    ]
    return Grid(header, cells, words=1, caption=caption, tones=tones, bars=bars, folded=bool(caption))


def _footing(results: Sequence[Record], readout: Record) -> str:
    sizes = sorted({result[key] for result in results for key in ("n_a", "n_b")})
    runs = ("" if len(sizes) == 1 else f"{sizes[0]:,} to ") + counted(sizes[-1], "run")
    source = f"{counted(sizes[0], 'pair')} of runs" if results[0]["paired"] else f"{runs} a side"
    together = "The intervals hold together" if len(results) > 1 else "The interval holds"
    level = f"with {confidence(readout['delta'])} confidence"
    return f"From {source}. {together} {level}{'' if readout['guaranteed'] else ' only if nothing else changed'}."


def _gaps(readout: Record) -> list[str]:
    """Each reason once, with its benchmarks."""
    lines = []
    for reason, gaps in grouped(readout["gaps"], lambda gap: gap["reason"]).items():
        names = ", ".join(dict.fromkeys(gap["segment"] or gap["group"] for gap in gaps))
        effect = " That leaves the gate undecided." if readout["gate"] == "undecided" and gaps[0]["gate"] else ""
        lines.append(f"Not compared: {names}. {reason}{effect}")
    return lines
