"""Records as data frames. Neither library is a dependency, so each is imported when it is asked for."""

from collections.abc import Mapping, Sequence
from typing import Any


def to_pandas(rows: Sequence[Mapping[str, Any]]) -> Any:
    import pandas

    return pandas.DataFrame(rows)


def to_polars(rows: Sequence[Mapping[str, Any]]) -> Any:
    import polars

    return polars.DataFrame(rows, infer_schema_length=None)
