"""Records as data frames. Neither library is a dependency, so each is imported when it is asked for."""

from collections.abc import Mapping, Sequence
from typing import Any

from .changes import is_comparison
from .document import Record
from .numbers import limits


def to_pandas(rows: Sequence[Mapping[str, Any]]) -> Any:
    import pandas

    return pandas.DataFrame(rows)


def to_polars(rows: Sequence[Mapping[str, Any]]) -> Any:
    import polars

    return polars.DataFrame(rows, infer_schema_length=None)


def flat_rows(readout: Record) -> list[dict[str, Any]]:
    """A row of plain values for each result, with infinities as such."""
    rows = []
    for result in readout["results"]:
        row = {key: result[key] for key in ("metric", "group", "segment", "quantity", "row")}
        row["low"], row["estimate"], row["high"] = limits(result)
        if is_comparison(result):
            row["relative_low"], row["relative_estimate"], row["relative_high"] = limits(result["relative"])
            row["baseline"] = result["labels"][0]
        kept = ("verdict", "estimate_a", "estimate_b", "n", "n_a", "n_b", "omitted", "gate", "delta", "guaranteed")
        rows.append(row | {key: result[key] for key in kept if key in result})
    return rows
