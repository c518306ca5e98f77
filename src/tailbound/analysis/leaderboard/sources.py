"""A file, folder or frame for each model, as one table whose groups are the models; and what is read from it."""

import glob
import os
from collections.abc import Hashable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ...core.arrays import Floats
from ...guards.rows import Keys, Label
from ...learning.scores import matched_by_index
from ...tables.batch import Report
from ...tables.table import Table, as_table, read


class Lines(NamedTuple):
    """`values` has a line for each model. `strata` and each of `keys` have an entry for each item."""

    models: list[Hashable]
    values: Floats
    strata: list[Label]
    keys: list[Keys]
    report: Report
    remarks: Sequence[str] = ()


def model_table(source: Any) -> Table:
    """A mapping holds either a column or a whole source for each model."""
    if not isinstance(source, Mapping):
        return as_table(source)
    if source and all(isinstance(each, str | os.PathLike) or _is_frame(each) for each in source.values()):
        return read(groups=source)
    return as_table(matched_by_index(source))


def _is_frame(source: Any) -> bool:
    return hasattr(source, "columns")


def with_a_model_for_each_source(table: Table) -> Table | None:
    """Each path that was named is a model; or each entry of one folder, or each match of one pattern.

    None if there are not several.
    """
    if table.groups:
        return table
    if not table.has_several_parts:
        return None
    paths = [Path(match) for source in table.sources for match in _matches(os.fspath(source))]
    if len(paths) == 1:
        # The table has already passed over the entries that hold no rows.
        paths = list(dict.fromkeys(paths[0] / Path(file.name).relative_to(paths[0]).parts[0] for file in table.files))
    return table.with_groups(dict(zip(_short_names(paths), paths, strict=True))) if len(paths) > 1 else None


def _matches(name: str) -> list[str]:
    return [name] if Path(name).exists() else sorted(glob.glob(os.path.expanduser(name), recursive=True))  # noqa: PTH111, PTH207


def _short_names(paths: list[Path]) -> list[str]:
    """The last part of each path with no file ending, or else its folder's name, if that tells them apart."""
    bare = [path.stem if path.is_file() else path.name for path in paths]
    for names in (bare, [path.parent.name for path in paths]):
        if len(set(names) - {""}) == len(paths):
            return names
    return list(map(str, paths))
