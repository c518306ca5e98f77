"""The options of `read`: their defaults, and the checks of those that describe a file's form."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from ..core import checks
from .formats.text import check_encoding
from .part import Hints

DEFAULTS = {
    "where": None,
    "unit": None,
    "block": None,
    "sql": None,
    "summary_rows": "refuse",
    "scheduler": None,
    **{field.name: field.default for field in dataclasses.fields(Hints) if field.name != "wanted"},
}


def checked_hints(options: Mapping[str, Any]) -> Hints:
    hints = Hints(**{field.name: options[field.name] for field in dataclasses.fields(Hints) if field.name in options})
    delimiter = "\t" if hints.delimiter in ("tab", r"\t") else hints.delimiter
    if delimiter is not None and not (
        isinstance(delimiter, str) and len(delimiter) == 1 and delimiter not in '"\r\n\0'
    ):
        checks.refuse("delimiter", delimiter, "one character, other than a quote or a line end")
    checks.one_of("decimal", hints.decimal or ".", (".", ","))
    if hints.header_row is not None:
        checks.count("header_row", hints.header_row, least=0)
    if hints.encoding is not None:
        check_encoding(hints.encoding)
    return dataclasses.replace(hints, delimiter=delimiter)
