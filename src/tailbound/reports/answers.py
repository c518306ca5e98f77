"""The sentences that open a readout: what was found, and what the gates say."""

from collections import Counter
from collections.abc import Sequence

from ..core.text import ESTIMATED, counted
from .basis import grouped, place_text
from .changes import change_cells, change_sentence, in_percent, is_comparison
from .document import Record
from .numbers import limits, shown, span

_MOST_NAMED = 3


def answer_lines(readout: Record) -> list[str]:
    results = readout["results"]
    gates = gates_sentence([*results, *readout["gaps"]])
    if not results:
        return ["No result could be computed.", *filter(None, [gates])]
    leading = _leading(results)
    lines = [_sentence(result, readout) for result in leading] or [_overview(readout)]
    if not all(result["guaranteed"] for result in leading or results) and ESTIMATED not in lines[-1]:
        which = "This is" if not any(result["guaranteed"] for result in leading or results) else "Some of this is"
        lines[-1] += f" {which} {ESTIMATED}."
    others = [result for result in results if _is_shown(result) and not any(result is each for each in leading)]
    return [*lines, *filter(None, [leading and _other_changes(others, readout), gates])]


def _is_shown(result: Record) -> bool:
    return result.get("verdict") in ("higher", "lower")


def _leading(results: Sequence[Record]) -> list[Record]:
    """Failed gates; or else the first metric over all rows, if it has few enough groups to name."""
    if failed := [result for result in results if result["gate"] == "failed"]:
        return failed[:_MOST_NAMED]
    whole = [result for result in results if result["segment"] is None] or results
    first = [result for result in whole if result["metric"] == whole[0]["metric"]]
    return first if len(first) <= _MOST_NAMED else []


def _sentence(result: Record, readout: Record) -> str:
    results = readout["results"]
    subject = result["metric"] if any(each["metric"] != result["metric"] for each in results) else result["quantity"]
    subject += "" if result["segment"] is None else f" in {result['segment']}"
    if is_comparison(result):
        # Two columns may be compared within each group.
        subject += "" if result["group"] in (None, result["labels"][1]) else f" for {result['group']}"
        return change_sentence(result, subject, causal=bool(readout.get("split")))
    if len(results) == 1 and result["group"] is None and result["segment"] is None:
        return result["statement"]
    low, estimate, high = shown(*limits(result))
    place = ", ".join(filter(None, [result["group"], result["segment"]]))
    opening = f"For {place}, {result['quantity']}" if place else result["quantity"][0].upper() + result["quantity"][1:]
    return f"{opening} is {span(low, high, 'between {} and {}')}{f' (estimate {estimate})' if estimate else ''}."


def _overview(readout: Record) -> str:
    """For too many groups to name."""
    results = readout["results"]
    if is_comparison(results[0]):
        count = Counter(result["verdict"] for result in results)
        words = {"higher": "higher", "lower": "lower", "undecided": "without enough data to tell"}
        parts = ", ".join(f"{count[verdict]:,} {text}" for verdict, text in words.items() if count[verdict])
        return f"{counted(len(results), 'comparison')} with {results[0]['labels'][0]}: {parts}."
    first = next(iter(grouped(results, lambda result: result["metric"]).values()))
    ranked = sorted((each for each in first if each["estimate"] is not None), key=lambda each: each["estimate"])
    if not ranked:
        return readout["statement"]
    ends = ranked[0], ranked[-1]
    least, most = (f"{shown(*limits(each))[1]} ({each['group'] or each['segment']})" for each in ends)
    return f"In {counted(len(first), 'group')}, the estimates of {first[0]['quantity']} run from {least} to {most}."


def _other_changes(changed: Sequence[Record], readout: Record) -> str:
    if len(changed) > _MOST_NAMED:
        higher = sum(result["verdict"] == "higher" for result in changed)
        return f"{len(changed):,} other results show a change: {higher:,} higher and {len(changed) - higher:,} lower."
    names_groups = len({result["group"] for result in readout["results"]}) > 1
    parts = []
    for result in changed:
        name = place_text(result) + (f" for {result['group']}" if names_groups else "")
        estimate, _ = change_cells(result, in_percent(result))
        parts.append(f"{name} {estimate}" + ("" if result["guaranteed"] else " (estimated)"))
    return f"Also changed: {'; '.join(parts)}." if parts else ""


def gates_sentence(results: Sequence[Record]) -> str:
    """Empty if no result has a gate."""
    gated = [result for result in results if result["gate"]]
    if len(gated) <= 1:
        return "".join(gate_sentence(each["gate"], each["required"], each.get("guaranteed", True)) for each in gated)
    count = Counter(result["gate"] for result in gated)
    caveat = "" if all(result.get("guaranteed", True) for result in gated) else f" ({ESTIMATED})"
    if len(count) == 1:
        verdict = "are undecided" if "undecided" in count else next(iter(count))
        return f"{'Both' if len(gated) == 2 else f'All {len(gated):,}'} gates {verdict}{caveat}."
    parts = []
    for verdict, own in sorted(grouped(gated, lambda result: result["gate"]).items(), key=lambda pair: _ORDER[pair[0]]):
        names = list(dict.fromkeys(map(place_text, own)))
        is_telling = verdict != "passed" and len(names) <= _MOST_NAMED and len(set(map(place_text, gated))) > 1
        parts.append(f"{len(own):,} {verdict}" + (f" ({'; '.join(names)})" if is_telling else ""))
    return f"Gates{caveat}: {', '.join(parts)}."


_ORDER = {"failed": 0, "undecided": 1, "passed": 2}


def gate_sentence(verdict: str, required: str, guaranteed: bool) -> str:
    return f"Gate {verdict} (required: {required}{'' if guaranteed else f'; {ESTIMATED}'})."
