"""The library's options, as a TOML file spells them."""

import json
from collections.abc import Mapping
from typing import Any


def as_settings(options: Mapping[str, Any]) -> str:
    return " and ".join(_setting(name, value) for name, value in options.items())


def _setting(name: str, value: Any) -> str:
    if hasattr(value, "settings"):
        return as_settings(value.settings)
    return f"{name} = {'...' if value is ... else json.dumps(value, ensure_ascii=False, default=str)}"
