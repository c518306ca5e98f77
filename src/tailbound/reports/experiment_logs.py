"""What became of the rows of an experiment's logs, in words."""

from ..core.text import counted
from .document import Record

_PLAIN_NOUNS = ("user", "customer", "visitor", "account", "device", "session", "member", "player", "store")


def unit_noun(experiment: Record) -> str:
    """The word that the column of units is named for, such as "user" for `user_id`."""
    return next((noun for noun in _PLAIN_NOUNS if experiment.get("unit", "").lower().startswith(noun)), "unit")


def left_out(experiment: Record) -> list[str]:
    """Nothing, for a table of units."""
    if "exposures" not in experiment:
        return []
    noun, seen = unit_noun(experiment), experiment["exposures"]
    lines = []
    if seen["repeated"]:
        lines.append(
            f"Each {noun} counts once, by the first exposure ({counted(seen['repeated'], 'repeated exposure')})."
        )
    if seen["switched"]:
        lines.append(
            f"{counted(seen['switched'], noun)} later saw another arm, so the results are the effect of the first one."
        )
    parts = [
        (seen["early"], noun, f"first exposed before {experiment['starts']}"),
        (seen["late"], noun, f"first exposed late, after {experiment['ends']}"),
        (seen["omitted"], noun, "in two arms"),
    ]
    for log in experiment["events"]:
        of_log = f"of {log['source']} " if len(experiment["events"]) > 1 else ""
        parts.append((log["unassigned"], "event", f"{of_log}with no assignment"))
        parts.append((log["before_exposure"], "event", f"{of_log}before exposure, which only a covariate may use"))
    if said := "; ".join(f"{counted(count, thing)} {why}" for count, thing, why in parts if count):
        lines.append(f"Left out: {said}.")
    return [*lines, *experiment["remarks"]]
