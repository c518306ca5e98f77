"""The files and frames of a table, found once and shared by its variants, so that a pipe can be read again."""

import copy
import dataclasses
import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

from ...core.errors import Remedy, TailboundError
from ..formats import format_of, open_file
from ..part import Hints, Part, name_key
from .files import File
from .folders import find_files

#: The column that names each source of `groups`.
GROUP = "group"


class Origins:
    """`by_group` has the one key None if the sources have no names."""

    def __init__(self, by_group: Mapping[str | None, Any]) -> None:
        self.by_group = by_group
        self.notes: list[str] = []
        self._results: dict[tuple[str, Hints, bool], Part] = {}
        self._first_parts: dict[tuple[File, object, Hints], Part] = {}

    @cached_property
    def found(self) -> list[tuple[File | Part, dict[str, str]]]:
        found: list[tuple[File | Part, dict[str, str]]] = []
        seen = set()
        for group, source in self.by_group.items():
            for each in self._expanded(source, group):
                if isinstance(each, File):
                    if (identity := each.path and each.path.resolve()) in seen:
                        raise TailboundError(f"{each.name} is named twice, so its rows would count twice.")
                    seen.add(identity)
                found.append((each, {} if group is None else {GROUP: group}))
        return found

    def _expanded(self, source: Any, group: str | None) -> Sequence[File | Part]:
        paths = source if isinstance(source, list | tuple) and source else [source]
        if all(isinstance(path, str | os.PathLike) for path in paths):
            return [file for path in paths for file in find_files(path, self.notes)]
        from ..formats.frames import open_frame

        return [open_frame(source, "the table" if group is None else f"the table {group!r}")]

    @property
    def files(self) -> list[File]:
        return [source for source, _ in self.found if isinstance(source, File)]

    def without(self, names: Collection[str]) -> "Origins":
        others = copy.copy(self)
        others.found, others._results = [each for each in self.found if each[0].name not in names], {}
        return others

    def parts(self, hints: Hints, wanted: tuple[str, ...] = ()) -> Iterator[Part]:
        self._check_options(hints)
        for source, constants in self.found:
            partitions = source.partitions if isinstance(source, File) else {}
            own = tuple(name for name in wanted if name not in partitions | constants)
            part = copy.copy(self._opened(source, hints, own) if isinstance(source, File) else source)
            part.constants = {name: text for name, text in partitions.items() if name not in part.names} | constants
            yield part

    def _opened(self, file: File, hints: Hints, wanted: tuple[str, ...]) -> Part:
        """The first file is asked about many times, so it is kept. Keeping all would take memory for each."""
        key = (file, file.version, hints)
        part = self._first_parts.get(key)
        if part is None or not part.other_names.isdisjoint(map(name_key, wanted)):
            part = open_file(file, dataclasses.replace(hints, wanted=wanted))
        if file is self.found[0][0]:
            self._first_parts[key] = part
        return part

    def _check_options(self, hints: Hints) -> None:
        """An option that no source has a use for shows that the user had another file in mind."""
        for option, formats in hints.formats_needed().items():
            if not any(format_of(file, hints) in formats for file in self.files):
                source = self.found[0][0]
                what = format_of(source, hints) if isinstance(source, File) else "in memory"
                raise TailboundError(
                    f"The {option.replace('_', ' ')} is an option for {' or '.join(formats)}, "
                    f"but {source.name} is {what}.",
                    Remedy("Leave the option out, or name another file"),
                )

    def queried(self, sql: str, hints: Hints, refuses_totals: bool) -> Part:
        """The query is run once, so that every reading sees the same rows."""
        from ..formats.query import open_query

        if (key := (sql, hints, refuses_totals)) not in self._results:
            self._check_options(hints)
            self._results[key] = open_query(sql, self.files, self.parts(hints), hints, refuses_totals)
        return self._results[key]
