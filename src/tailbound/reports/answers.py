"""The sentences that open a readout: what was found, and what the gates say."""

from collections import Counter
from collections.abc import Sequence

from ..core.text import ESTIMATED, PERIOD, confidence, counted, listed
from .basis import basis, grouped, place_text
from .ceilings import ceiling_clause, gate_state, is_open, open_mean_sentence, survival, under_a_ceiling
from .changes import change_cells, change_sentence, in_percent, is_comparison
from .document import Record
from .numbers import limits, shown, span

_MOST_NAMED = 3
_STATES = "failed", "undecided without a ceiling", "undecided", "passed"


def answer_lines(readout: Record) -> list[str]:
    results = list(map(under_a_ceiling, readout["results"]))
    gates = gates_sentence([*results, *readout["gaps"]])
    if not results:
        return ["No result could be computed.", *filter(None, [gates])]
    leading = _leading(results)
    if len(results) == 1 and _speaks_for_itself(results[0]):
        lines = [_lone(readout["results"][0], readout["delta"])]
    elif not leading or (len(leading) == len(results) > 1 and all(map(_is_unsure, results))):
        lines = [_with_caveat(_overview({**readout, "results": results}), results)]
    elif is_comparison(leading[0]):
        lines = [_with_caveat(_change(result, readout), [result]) for result in leading]
    else:
        lines = [_with_caveat(_values(leading, readout), leading)]
    if len(leading) == 1 and leading[0]["statement"] not in lines[0]:
        lines += filter(None, [survival(leading[0])])
    others = [result for result in results if _is_shown(result) and not any(result is each for each in leading)]
    if leading and others:
        lines.append(_other_changes(others, readout))
    # Good news about the first metric must not hide that another's gate holds things up.
    if len(results) > 1 and readout["gate"] in ("failed", "undecided"):
        return [gates, *lines]
    return [*lines, gates] if gates else lines


def _speaks_for_itself(result: Record) -> bool:
    """Whether a lone result's own statement is the best answer. It names no group or segment, and repeats any cap."""
    if is_comparison(result):
        return is_open(result) and result["segment"] is None and result["group"] in (None, result["labels"][1])
    return result["group"] is None and result["segment"] is None and not any(result.get("cuts", ()))


def _lone(result: Record, delta: float) -> str:
    """The statement of a mean with no ceiling would only read out the table below it."""
    is_plain = is_open(result) and not is_comparison(result) and not result["ceilings"]["finding"]
    return open_mean_sentence(result, delta) if is_plain else result["statement"]


def _is_shown(result: Record) -> bool:
    return result.get("verdict") in ("higher", "lower")


def _is_unsure(result: Record) -> bool:
    return result.get("verdict") == "undecided" and result["gate"] != "failed"


def _leading(results: Sequence[Record]) -> list[Record]:
    """A metric's failed gates; or else the first metric over all rows, if it has few enough groups to name."""
    failed = [result for result in results if result["gate"] == "failed"]
    chosen = failed or [result for result in results if result["segment"] is None] or results
    first = [result for result in chosen if result["metric"] == chosen[0]["metric"]]
    return first[:_MOST_NAMED] if failed or len(first) <= _MOST_NAMED else []


def _with_caveat(sentence: str, results: Sequence[Record]) -> str:
    estimated = sum(not result["guaranteed"] for result in results)
    if not estimated or ESTIMATED in sentence:
        return sentence
    return f"{sentence} {'This' if estimated == len(results) else 'Some of this'} is {ESTIMATED}."


def _change(result: Record, readout: Record) -> str:
    is_only_metric = all(each["metric"] == result["metric"] for each in readout["results"])
    subject = result["quantity"] if is_only_metric else result["metric"]
    subject += "" if result["segment"] is None else f" in {result['segment']}"
    # Two columns may be compared within each group.
    subject += "" if result["group"] in (None, result["labels"][1]) else f" in {result['group']}"
    # Once rows are left out, the groups may differ in who has a value and not by the arm's effect.
    sentence = change_sentence(result, subject, causal=bool(readout.get("split")) and not result["omitted"])
    return f"{sentence.removesuffix('.')}, if {ceiling_clause(result)}." if "ceiling" in result else sentence


def _values(results: Sequence[Record], readout: Record) -> str:
    """One metric in a few groups."""
    first = results[0]
    conditions = [f" {result['basis']}" if "ceiling" in result else "" for result in results]
    shared = f",{conditions[0]}" if len(set(conditions)) == 1 and conditions[0] else ""
    parts = []
    for result, condition in zip(results, conditions, strict=True):
        low, _, high = shown(*limits(result))
        place = " in ".join(filter(None, [result["group"], result["segment"]]))
        parts.append(span(low, high, "between {} and {}") + (place and f" for {place}") + ("" if shared else condition))
    return f"With {confidence(readout['delta'])} confidence{shared}, {first['quantity']} is {listed(parts)}."


def _overview(readout: Record) -> str:
    """For too many groups to name, or none with a finding."""
    results = readout["results"]
    if is_comparison(results[0]):
        count = Counter(result["verdict"] for result in results)
        parts = [f"{count[verdict]:,} {verdict}" for verdict in ("higher", "lower") if count[verdict]]
        if count["undecided"]:
            parts.append(f"not enough data to tell for {format(count['undecided'], ',') if parts else 'any'}")
        caveat = " Each depends on the ceiling in its row." if any(map(is_open, results)) else ""
        period = f" {PERIOD}" if results[0]["quantity"].endswith(PERIOD) else ""
        compared = f"{counted(len(results), 'comparison')} with {results[0]['labels'][0]}{period}"
        return f"Of {compared}: {', '.join(parts)}.{caveat}"
    first = next(iter(grouped(results, lambda result: result["metric"]).values()))
    ranked = sorted((each for each in first if each["estimate"] is not None), key=lambda each: each["estimate"])
    if not ranked:
        return readout["statement"]
    ends = ranked[0], ranked[-1]
    least, most = (f"{shown(*limits(each))[1]} for {each['group'] or each['segment']!r}" for each in ends)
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
        parts.append(f"{name} {estimate}" + ("" if basis(result).startswith("guaranteed") else f" ({basis(result)})"))
    return f"Also changed: {'; '.join(parts)}."


def gates_sentence(results: Sequence[Record]) -> str:
    """Empty if no result has a gate."""
    gated = [result for result in results if result["gate"]]
    if not gated:
        return ""
    if len(gated) == 1:
        (only,) = gated
        name = f"{place_text(only)} " if len(results) > 1 else ""
        return gate_sentence(gate_state(only), name + only["required"], only.get("guaranteed", True))
    count = Counter(map(gate_state, gated))
    caveat = "" if all(result.get("guaranteed", True) for result in gated) else f" ({ESTIMATED})"
    if len(count) == 1:
        (state,) = count
        verdict = state if state in ("passed", "failed") else f"are {state}"
        return f"{'Both' if len(gated) == 2 else f'All {len(gated):,}'} gates {verdict}{caveat}."
    parts = []
    for verdict, own in sorted(grouped(gated, gate_state).items(), key=lambda pair: _STATES.index(pair[0])):
        names = list(dict.fromkeys(map(place_text, own)))
        is_telling = verdict != "passed" and len(names) <= _MOST_NAMED and len(set(map(place_text, gated))) > 1
        parts.append(f"{len(own):,} {verdict}" + (f" ({'; '.join(names)})" if is_telling else ""))
    return f"Gates: {', '.join(parts)}{caveat and f'; some are {ESTIMATED}'}."


def gate_sentence(verdict: str, required: str, guaranteed: bool) -> str:
    return f"Gate {verdict} (required: {required}{'' if guaranteed else f'; {ESTIMATED}'})."
