"""Results that depend on a ceiling which the user has not stated, in words and as a table."""

from collections.abc import Sequence

from ..core.errors import Remedy, Speller
from ..core.text import confidence, with_commas
from .changes import change_cells, is_comparison
from .document import Bar, Grid, Record
from .numbers import limits, shown, span

_UNSURE = "not enough data to tell"


def condition(bounds: str, ceiling: float | None, name: str = "") -> str:
    """Such as "no value of 'usd' can exceed 5,000". With no ceiling, it stops short, to head a column."""
    value, limit = f"value of {name}" if name else "value", "H" if ceiling is None else with_commas(ceiling)
    if bounds == "size":
        return f"every {value} is between -{limit} and {limit}"
    if bounds == "below":
        return f"no {value} can be below -{limit}"
    return f"no {value} can exceed" + ("" if ceiling is None else f" {limit}")


def _condition_of(result: Record, ceiling: float) -> str:
    """A ceiling on single rows would not bound the total of a unit, so the clause says which is meant."""
    row = result.get("row", "row")
    return condition(result["ceilings"]["bounds"], ceiling, "" if row == "row" else f"a whole {row}")


def seen(bounds: str, largest: float, least: float) -> str:
    """Such as "the largest seen is 412"."""
    if bounds == "below":
        return f"the least seen is {with_commas(least)}"
    return f"the largest {'size ' if bounds == 'size' else ''}seen is {with_commas(largest)}"


def is_open(result: Record) -> bool:
    """Whether it has limits only under a ceiling. A fitted result has its own, and ceilings only to back them."""
    ceilings = result.get("ceilings")
    return bool(ceilings and result["guaranteed"] and not ceilings["holds_for_all"])


def under_a_ceiling(result: Record) -> Record:
    """An open result as one row shows it: with the limits and the basis of its most telling ceiling."""
    if not is_open(result):
        return result
    ceilings = result["ceilings"]
    rows = ceilings["rows"]
    # With no finding to lose, the highest ceiling is the likeliest to be true.
    usual = rows[0] if is_comparison(result) or ceilings["finding"] else rows[-1]
    row = next((each for each in rows if each["ceiling"] == ceilings["holds_up_to"]), usual)
    return {**result, **row, "basis": f"if {_condition_of(result, row['ceiling'])}"}


def gate_state(result: Record) -> str:
    """The gate's verdict, unless only a stated ceiling could give it one."""
    return "undecided without a ceiling" if result["gate"] == "undecided" and is_open(result) else result["gate"]


def ceiling_clause(result: Record) -> str:
    """Such as "no value can exceed 5,000; the largest seen is 412", for the ceiling that `under_a_ceiling` shows."""
    ceilings = result["ceilings"]
    found = seen(ceilings["bounds"], ceilings["largest"], ceilings["least_seen"])
    return f"{_condition_of(result, result.get('ceiling', ceilings['rows'][0]['ceiling']))}; {found}"


def survival(result: Record) -> str:
    """How high a ceiling a fitted result's finding would survive; empty if it has no finding."""
    if not (ceilings := result.get("ceilings")) or result["guaranteed"]:
        return ""
    finding = ceilings["finding"] or f"{result['labels'][1]} is {result['verdict']}"
    if ceilings["holds_for_all"]:
        return f"Without the estimated tail, {finding}, whatever the ceiling."
    if ceilings["holds_up_to"] is None:
        return f"Without the estimated tail, it is not shown that {finding}, even if {ceiling_clause(result)}."
    return f"Without the estimated tail, {finding} if {ceiling_clause({**result, 'ceiling': ceilings['holds_up_to']})}."


def open_mean_sentence(result: Record, delta: float) -> str:
    """The estimate, any limit that needs no ceiling, and what the rest depends on."""
    ceilings = result["ceilings"]
    _, estimate, _ = shown(*limits({**result, **ceilings["rows"][0]}))
    sentences = [f"In the data, {result['quantity']} is {estimate}."]
    if result["low"] is not None or result["high"] is not None:
        low, _, high = shown(*limits(result))
        sentences.append(f"With {confidence(delta)} confidence, the true one is {span(low, high)}.")
    found = seen(ceilings["bounds"], ceilings["largest"], ceilings["least_seen"])
    return " ".join([*sentences, f"Its interval depends on how extreme a value can be; {found}."])


def ceilings_grid(result: Record, delta: float, caption: str = "") -> Grid:
    """The limits under each ceiling. Every row whose ceiling is true holds, except with probability `delta`."""
    ceilings, level = result["ceilings"], f"{confidence(delta)} interval"
    under = [{**result, **row} for row in ceilings["rows"]]
    holds_up_to = ceilings["holds_up_to"] or 0
    columns = {ceilings["heading"]: [with_commas(each["ceiling"]) for each in under]}
    if is_comparison(result):
        columns[f"difference, {level}"] = [change_cells(each, percent=False)[1] for each in under]
        if any(each["relative"]["high"] is not None for each in under):
            columns["relative change"] = [change_cells(each, percent=True)[1] for each in under]
        findings = [_verdict(each) for each in under]
    else:
        columns[level] = [span(*shown(*limits(each))[::2]) for each in under]
        findings = []
    if finding := ceilings["finding"]:
        findings = [finding if each["ceiling"] <= holds_up_to else _UNSURE for each in under]
    if findings:
        columns["verdict"] = findings
    return Grid(
        list(columns),
        list(zip(*columns.values(), strict=True)),
        labels=0,
        words=1 if findings else 0,
        caption=caption,
        tones=["shown" if each["ceiling"] <= holds_up_to else "plain" for each in under],
        bars=[Bar(*limits(each), zero=0 if is_comparison(result) else None) for each in under],
    )


def _verdict(result: Record) -> str:
    is_shown = result["verdict"] != "undecided"
    return f"{result['labels'][1]} is {result['verdict']}" if is_shown else _UNSURE


class _Floor:
    """A floor of zero, as each interface spells it."""

    flags = "--low 0"

    @property
    def settings(self) -> dict[str, int]:
        return {"low": 0}

    def __repr__(self) -> str:
        return "Bounded(0, math.inf)"


def ways_to_close(results: Sequence[Record], spell: Speller) -> list[str]:
    """How to get one interval in place of one for each ceiling."""
    if not (tables := [result["ceilings"] for result in results if is_open(result)]):
        return []
    floorless = [each for each in tables if each["bounds"] != "above"]
    floor = {"low": ...} if floorless else {}
    remedies = [
        Remedy(f"To state {'a floor and ' if floor else ''}a ceiling", **floor, high=...),
        Remedy("To cap large values instead", cap=..., **floor),
        Remedy("To estimate the tail, with no guarantee", tail="fit"),
    ]
    if floorless and all(each["least_seen"] >= 0 for each in floorless):
        remedies.insert(0, Remedy("If no value can be negative, as none is here", tail=_Floor()))
    return [remedy.worded(spell) for remedy in remedies]
