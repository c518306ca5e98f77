"""What a result rests on: a word or two for its row, the premise for all rows, and each assumption in full."""

from collections.abc import Callable, Iterable, Sequence

from ..core.text import ESTIMATED, that_clauses, with_commas
from .document import Record

# Past this many characters, the assumptions on the values are left to the details.
_LONGEST_STATED = 240
_FITTED = f"Results with an estimated tail are {ESTIMATED}: a rare value far beyond those seen would void them."


def basis(result: Record) -> str:
    """A record may give its own, under "basis"."""
    if "basis" in result:
        return result["basis"]
    caps = {cut["cap"] for cut in result.get("cuts", ()) if cut}
    capped = f", capped at {' and '.join(map(with_commas, sorted(caps)))}" if caps else ""
    return ("guaranteed" if result["guaranteed"] else "estimated tail") + capped


def place_text(result: Record) -> str:
    """The metric, and the segment if there is one."""
    return result["metric"] + ("" if result["segment"] is None else f" in {result['segment']}")


def grouped(results: Iterable[Record], key: Callable[[Record], str]) -> dict[str, list[Record]]:
    groups: dict[str, list[Record]] = {}
    for result in results:
        groups.setdefault(key(result), []).append(result)
    return groups


def _metrics(results: Iterable[Record]) -> list[str]:
    return list(dict.fromkeys(result["metric"] for result in results))


def premises(results: Sequence[Record]) -> list[str]:
    """Each premise once; with its metrics, if there are several premises."""
    users = grouped(results, lambda result: result["premise"])
    if len(users) == 1:
        return [f"Assumes that {premise}." for premise in users]
    return [f"For {', '.join(_metrics(own))}, assumes that {premise}." for premise, own in users.items()]


def tails(results: Sequence[Record]) -> list[str]:
    """Each assumption on the values once, with what it is for."""
    by_metric = grouped(results, lambda result: result["metric"])
    lines = []
    for clause, own in grouped(results, lambda result: "; ".join(result["tails"])).items():
        names = _metrics(own)
        if len(own) < sum(len(by_metric[metric]) for metric in names):
            names = [" of ".join(filter(None, [place_text(result), result["group"]])) for result in own]
        if clause:
            lines.append(f"For {', '.join(names)}: {clause}.")
    return lines


def tails_in_brief(results: Sequence[Record]) -> list[str]:
    """A line for the assumptions that were stated, and one for those that were fitted."""
    stated = " ".join(tails([result for result in results if result["guaranteed"]]))
    clauses = {tuple(result["tails"]) for result in results}
    if stated and len(clauses) == 1:
        stated = f"Also assumes that {that_clauses(clauses.pop())}."
    elif len(stated) > _LONGEST_STATED:
        stated = "The guarantees also need the values to keep to their stated ranges and tails."
    fitted = any(basis(result).startswith("estimated") for result in results)
    return [*filter(None, [stated]), *([_FITTED] if fitted else [])]
