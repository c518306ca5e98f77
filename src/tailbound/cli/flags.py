"""The library's options, as the command line spells them."""

import shlex
from collections.abc import Mapping
from typing import Any

#: Settings whose flag is not their name with hyphens.
_SWITCHES = {("nan_policy", "omit"): "--omit-missing"}


def as_flags(options: Mapping[str, Any]) -> str:
    return " ".join(_flag(name, value) for name, value in options.items())


def _flag(name: str, value: Any) -> str:
    flag = "--" + name.replace("_", "-")
    if isinstance(value, list | tuple):
        return " ".join(_flag(name, each) for each in value)
    if isinstance(value, Mapping):
        value = ",".join(f"{key}={each}" for key, each in value.items())
    if value is True:
        return flag
    return _SWITCHES.get((name, str(value)), f"{flag} {'...' if value is ... else shlex.quote(str(value))}")
