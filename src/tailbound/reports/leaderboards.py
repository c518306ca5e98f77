"""The records of a ranking and of a selection as documents."""

from collections.abc import Sequence
from dataclasses import replace

from ..core.text import confidence, counted, round_up, with_commas
from .basis import basis
from .document import Bar, Document, Grid, Record
from .numbers import limits, shown, span
from .results import result_document

_MOST_EXPLAINED = 6
# Past this many characters, the strata's columns do not fit beside the ranks.
_WIDEST_STRATA = 56


def ranking_document(record: Record) -> Document:
    intervals = record["intervals"]
    counts_differ = any(interval["n"] != record["n"] for interval in intervals.values())
    rows = []
    for model, interval in intervals.items():
        low, estimate, high = shown(*limits(interval))
        is_exact = interval["n"] == interval.get("population")
        mean = f"{interval['estimate']:.6g}" if is_exact else estimate if interval["n"] and estimate else ""
        count = [f"{interval['n']:,}"] if counts_differ else []
        where = "exact" if is_exact else span(low, high)
        numbers = [*_beside(record, model), mean, where, *count]
        rows.append([rank_range(*record["ranks"][model]), model, *numbers, _basis(record, model)])
    count = [f"{record['row']}s"] if counts_differ else []
    grid = Grid(
        ["rank", "model", *_beside(record), "mean", f"{confidence(record['delta'])} interval", *count, "basis"],
        rows,
        labels=2,
        words=1,
        tones=["shown" if record["ranks"][model][0] == 1 else "plain" for model in intervals],
        bars=[Bar(*limits(interval)) if interval["n"] else None for interval in intervals.values()],
    )
    return _about_models(record, grid, list(intervals), "Leaderboard")


def selection_document(record: Record) -> Document:
    means = record["means"]
    standing = dict.fromkeys(map(str, record["contenders"]), "not ruled out") | {str(record["best"]): "chosen"}
    models = sorted(means, key=means.__getitem__, reverse=record["goal"] == "max")
    rows = [
        [model, *_beside(record, model), f"{means[model]:.6g}", standing.get(model, "ruled out"), _basis(record, model)]
        for model in models
    ]
    grid = Grid(["model", *_beside(record), "mean", "standing", "basis"], rows, words=2)
    return _about_models(record, grid, models, "Best model")


def _basis(record: Record, model: str) -> str:
    return "no tail could be fitted" if model in record["unfitted"] else basis(record)


def _about_models(record: Record, grid: Grid, models: Sequence[str], title: str) -> Document:
    reasons = [f"For model {model!r}: {why}" for model, why in record["unfitted"].items()]
    noun = "task" if record["strata"] == ["task"] else "stratum"
    body: list[str | Grid] = [grid]
    details: list[Grid] = []
    if len(record["weights"]) > 1:
        body += [] if _beside(record) else [_by_stratum(record, models, noun)]
        body.append(_weights(record, noun))
        details.append(_sizes(record, noun))
    document = result_document(record, *body, title=title)
    remarks = [*reasons[:_MOST_EXPLAINED], *_cuts(record), *document.remarks]
    return replace(document, remarks=remarks, details=[*details, *document.details])


def _beside(record: Record, model: str | None = None) -> list[str]:
    """A model's mean in each stratum, or their headings, if there are few enough for the main table."""
    strata = list(record["weights"])
    if len(strata) < 2 or sum(max(len(name), 5) + 2 for name in strata) > _WIDEST_STRATA:
        return []
    return strata if model is None else _means(record, model)


def _means(record: Record, model: str) -> list[str]:
    means = record["stratum_means"][model].values()
    return [f"{mean:.3f}" if 0.01 <= abs(mean) < 10 or not mean else f"{mean:.4g}" for mean in means]


def _by_stratum(record: Record, models: Sequence[str], noun: str) -> Grid:
    rows = [[model, *_means(record, model)] for model in models]
    return Grid(["model", *record["weights"]], rows, caption=f"Mean in each {noun}", folded=True, is_wide=True)


def _sizes(record: Record, noun: str) -> Grid:
    sizes = record["stratum_sizes"]
    rows = [[name, f"{sizes[name]:,}", f"{weight:.3g}"] for name, weight in record["weights"].items()]
    return Grid([noun, f"{record['row']}s", "weight"], rows)


def _weights(record: Record, noun: str) -> str:
    weights, sizes = record["weights"], record["stratum_sizes"]
    if len(set(weights.values())) == 1:
        return f"Each {noun} counts the same (the macro average)."
    if all(abs(weight * record["n"] - sizes[name]) < 1e-6 for name, weight in weights.items()):
        return f"Each {noun} counts by its number of {record['row']}s; equal weights would give the macro average."
    return f"Each {noun} has the weight that was given."


def _cuts(record: Record) -> list[str]:
    if not (cuts := record["cuts"]):
        return []
    values, most = counted(sum(cut["above"] for cut in cuts), "value"), max(cut["share"] or 0 for cut in cuts)
    share = f", and at most {round_up(100 * most, 2)}% of a model's total" if most else ""
    return [f"The scores are capped at {with_commas(cuts[0]['cap'])}, which cut {values}{share}."]


def rank_range(best: int, worst: int) -> str:
    return str(best) if best == worst else f"{best}-{worst}"
