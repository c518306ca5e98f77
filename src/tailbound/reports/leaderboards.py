"""The records of a ranking and of a selection as documents."""

from dataclasses import replace

from ..core.text import confidence
from .basis import basis
from .document import Bar, Document, Grid, Record
from .numbers import limits, shown, span
from .results import result_document

_MOST_EXPLAINED = 6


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
        rows.append([rank_range(*record["ranks"][model]), model, mean, where, *count, _basis(record, model)])
    count = [f"{record['row']}s"] if counts_differ else []
    grid = Grid(
        ["rank", "model", "mean", f"{confidence(record['delta'])} interval", *count, "basis"],
        rows,
        labels=2,
        words=1,
        tones=["shown" if record["ranks"][model][0] == 1 else "plain" for model in intervals],
        bars=[Bar(*limits(interval)) if interval["n"] else None for interval in intervals.values()],
    )
    return _about_models(record, grid, "Leaderboard")


def selection_document(record: Record) -> Document:
    means = record["means"]
    standing = dict.fromkeys(map(str, record["contenders"]), "not ruled out") | {str(record["best"]): "chosen"}
    rows = [
        [model, f"{means[model]:.6g}", standing.get(model, "ruled out"), _basis(record, model)]
        for model in sorted(means, key=means.__getitem__, reverse=record["goal"] == "max")
    ]
    return _about_models(record, Grid(["model", "mean", "standing", "basis"], rows, words=2), "Best model")


def _basis(record: Record, model: str) -> str:
    return "no tail could be fitted" if model in record["unfitted"] else basis(record)


def _about_models(record: Record, grid: Grid, title: str) -> Document:
    reasons = [f"For model {model!r}: {why}" for model, why in record["unfitted"].items()]
    document = result_document(record, grid, title=title)
    details = [*_strata(record), *document.details]
    return replace(document, remarks=[*reasons[:_MOST_EXPLAINED], *document.remarks], details=details)


def _strata(record: Record) -> list[Grid]:
    """Each stratum's weight and size, and the means in it of the first few models."""
    if not record["weights"]:
        return []
    models = list(record.get("ranks") or record["means"])[:_MOST_EXPLAINED]
    means = [record["stratum_means"][model] for model in models]
    rows = [
        [name, f"{weight:.3g}", f"{record['stratum_sizes'][name]:,}", *(f"{own[name]:.4g}" for own in means)]
        for name, weight in record["weights"].items()
    ]
    return [Grid(["stratum", "weight", f"{record['row']}s", *models], rows, caption="Means in each stratum")]


def rank_range(best: int, worst: int) -> str:
    return str(best) if best == worst else f"{best}-{worst}"
