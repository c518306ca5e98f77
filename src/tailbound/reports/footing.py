"""The lines under a readout's table: how many units there are, and what a cap cut."""

from collections.abc import Sequence

from ..core.text import confidence, counted, listed, round_up, with_commas
from .basis import place_text
from .ceilings import is_open, under_a_ceiling
from .changes import change_cells, in_percent, is_comparison, own_values
from .document import Record

_MOST_LISTED = 6
_UNSURE = "An interval that includes 0 means that there is not enough data to tell, not that nothing changed."


def footing(readout: Record) -> list[str]:
    first, *others = readout["results"]
    together = f"The intervals hold together, with {confidence(readout['delta'])} confidence."
    sentences = [
        "" if others else _other_scale(first),
        _sizes(readout),
        together if others else "",
    ]
    is_unsure = any(each.get("verdict") == "undecided" for each in map(under_a_ceiling, others))
    return list(filter(None, [" ".join(filter(None, sentences)), _UNSURE if is_unsure else ""]))


def _other_scale(result: Record) -> str:
    """What a lone comparison's table leaves out."""
    if not is_comparison(result):
        return ""
    if is_open(result):
        (a, b), values = result["labels"], own_values(result, rates=False)
        return f"Observed: {values[0]} for {a} and {values[1]} for {b}."
    percent = not in_percent(result)
    estimate, where = change_cells(result, percent)
    name = "relative change" if percent else "difference"
    return f"The {name} is {estimate} ({where})." if estimate and where != "unbounded" else ""


def _sizes(readout: Record) -> str:
    """Those that the split was tested on, or else those of the first metric over all rows."""
    first, split = readout["results"][0], readout.get("split")
    own = [each for each in readout["results"] if (each["metric"], each["segment"]) == (first["metric"], None)]
    if not is_comparison(first) or not own or len(own) > _MOST_LISTED:
        return ""
    noun = f"{first['row']}s"
    if first["paired"]:
        counts = listed(list(dict.fromkeys(f"{each['n_a']:,}" for each in own)))
        return f"{counts} {'pairs' if noun == 'rows' else f'paired {noun}'}."
    sizes = {first["labels"][0]: first["n_a"]} | {each["labels"][1]: each["n_b"] for each in own}
    (label, count), *rest = (split["counts"] if split else sizes).items()
    counts = listed([f"{count:,} {noun} in {label}", *(f"{n:,} in {name}" for name, n in rest)])
    return f"{counts} ({_split(split)})." if split else f"{counts}."


def _split(split: Record) -> str:
    """A split that differs by stratum has no shares."""
    shares = split.get("shares")
    stated = ":".join(f"{100 * shares[label]:.3g}" for label in split["counts"]) if shares else "as in the stated"
    return f"{stated} split" + ("" if split.get("p_value") is None else f", p = {split['p_value']:.2g}")


def cuts(results: Sequence[Record]) -> list[str]:
    """What each cap cut from each group, over all rows."""
    found: dict[tuple[str, float], dict[str | None, Record]] = {}
    for result in [each for each in results if each["segment"] is None] or results:
        owners = result["labels"] if is_comparison(result) else [result["group"]]
        for owner, cut in zip(owners, result.get("cuts", ()), strict=False):
            if cut is not None:
                found.setdefault((place_text(result), cut["cap"]), {})[owner] = cut
    return [f"{name} is capped at {with_commas(cap)}, which cut {_taken(own)}." for (name, cap), own in found.items()]


def _taken(by_group: dict[str | None, Record]) -> str:
    if not any(cut["above"] for cut in by_group.values()):
        return "no value"
    if len(by_group) > _MOST_LISTED:
        values = counted(sum(cut["above"] for cut in by_group.values()), "value")
        return (
            f"{values}, and at most {_percent(max(cut['share'] or 0 for cut in by_group.values()))} of a group's total"
        )
    return listed(
        [
            counted(cut["above"], "value")
            + (f" in {group}" if group else "")
            + (f" ({_percent(cut['share'])} of the total)" if cut["share"] else "")
            for group, cut in by_group.items()
        ]
    )


def _percent(share: float) -> str:
    return f"{round_up(100 * share, 2)}%"
