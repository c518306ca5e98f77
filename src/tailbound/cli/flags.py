"""The library's options, as the command line spells them."""

import shlex
from collections.abc import Mapping
from typing import Any

#: Settings whose flag is not their name with hyphens.
_SWITCHES = {
    ("nan_policy", "omit"): "--omit-missing",
    ("unmatched", "omit"): "--omit-unmatched",
    ("replay", "False"): "--new-rows",
    ("overall", "False"): "--no-overall",
}
#: What stands for a value that the user must fill in, where that is not a column.
_PLACEHOLDERS = {
    **dict.fromkeys(
        ["low", "high", "cap", "require_below", "require_above", "slope", "delta", "margin", "effect"], "X"
    ),
    **dict.fromkeys(["tail", "denominator_tail", "covariate_tail", "difference_tail"], "SPEC"),
    **dict.fromkeys(["block", "header_row", "horizon", "n"], "N"),
    **dict.fromkeys(["sheet", "encoding"], "NAME"),
    **dict.fromkeys(["delimiter", "decimal"], "CHAR"),
    "as_of": "DAY",
    "baseline": "GROUP",
    "weights": "HOW",
    "size_tail": "bounded:low=1,high=N",
    "split": "A=50,B=50",
    "tail_from": "FILE",
    "settle": "DURATION",
    "sql": "QUERY",
    "where": "CONDITION",
}


def as_flags(options: Mapping[str, Any]) -> str:
    return " ".join(_flag(name, value) for name, value in options.items())


def _flag(name: str, value: Any) -> str:
    flag = "--" + name.replace("_", "-")
    if hasattr(value, "flags"):
        return value.flags
    if isinstance(value, list | tuple):
        return " ".join(_flag(name, each) for each in value)
    if isinstance(value, Mapping):
        value = ",".join(f"{key}={each}" for key, each in value.items())
    if value is True:
        return flag
    return _SWITCHES.get(
        (name, str(value)), f"{flag} {_PLACEHOLDERS.get(name, 'COLUMN') if value is ... else _quoted(str(value))}"
    )


def _quoted(text: str) -> str:
    """For the shell. A condition's own single quotes stay readable inside double ones."""
    if "'" in text and not set(text) & set("$`\\!"):
        return '"{}"'.format(text.replace('"', '\\"'))
    return shlex.quote(text)
