"""What the engines take, gathered from a scan: summaries in bounded memory, or the values themselves."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ..core.arrays import Floats
from ..core.errors import TailboundError
from ..inference.diagnostics.dependence import LEADING_ROWS
from ..inference.summaries.summary import Summary, summarize
from .scan import Scan

MOST_VALUES = 200_000_000
# Below this many values, making and merging a summary costs more than the values do.
_WORTH_A_SUMMARY = 8192
# The leading values of all groups together, so that many groups do not take much memory.
_LEADING_VALUES = 2_000_000


class Sample(NamedTuple):
    """One column of one group."""

    summary: Summary
    #: The first values, in the order of the file.
    leading: Floats


class _Portion(NamedTuple):
    """A run of one group's rows: summaries and the first values, or else all the values."""

    summaries: list[Summary] | None
    values: Floats


def _portion(values: Floats, with_difference: bool) -> _Portion:
    if with_difference:
        values = np.vstack([values, values[1] - values[0]])
    if values.shape[1] < _WORTH_A_SUMMARY:
        return _Portion(None, values.copy())
    return _Portion([Summary.of_checked(line) for line in values], values[:, :LEADING_ROWS].copy())


class _Pile:
    """All of one group's rows so far."""

    def __init__(self) -> None:
        self.leading: Floats | None = None
        self._summaries: list[Summary] = []
        self._waiting: list[Floats] = []
        self._count = 0

    def add(self, portion: _Portion, most_leading: int) -> None:
        if self.leading is None:
            self.leading = portion.values[:, :most_leading].copy()
        elif self.leading.shape[1] != most_leading:
            self.leading = np.concatenate([self.leading, portion.values], axis=1)[:, :most_leading].copy()
        if portion.summaries is not None:
            self._merge(portion.summaries)
            return
        self._waiting.append(portion.values)
        self._count += portion.values.shape[1]
        if self._count >= _WORTH_A_SUMMARY or len(self._waiting) >= 256:
            self._flush()

    def _flush(self) -> None:
        self._merge([summarize(line) for line in np.concatenate(self._waiting, axis=1)])
        self._waiting, self._count = [], 0

    def _merge(self, summaries: list[Summary]) -> None:
        self._summaries = list(map(Summary.__add__, self._summaries, summaries)) or summaries

    def samples(self, omitted: int) -> list[Sample]:
        if self._waiting:
            self._flush()
        assert self.leading is not None
        pairs = zip(self._summaries, self.leading, strict=True)
        return [Sample(replace(summary, omitted=omitted), leading) for summary, leading in pairs]


def read_samples(scan: Scan, *, with_difference: bool = False) -> dict[str, list[Sample]]:
    """For each group, a sample of each column; and last, if asked, one of the second column minus the first."""
    piles: dict[str, _Pile] = defaultdict(_Pile)
    for portions in scan.digests(partial(_portion, with_difference=with_difference)):
        most_leading = min(LEADING_ROWS, _LEADING_VALUES // max(len(piles.keys() | portions.keys()), 1))
        for label, portion in portions.items():
            piles[label].add(portion, most_leading)
    return {label: piles.pop(label).samples(scan.omitted[label]) for label in in_label_order(piles)}


def summaries_of(groups: dict[str, list[Sample]]) -> dict[str, list[Summary]]:
    return {label: [sample.summary for sample in samples] for label, samples in groups.items()}


def read_values(scan: Scan) -> dict[str, Floats]:
    """For each group its values, in the order of the file, with one line for each column."""
    parts: dict[str, list[Floats]] = defaultdict(list)
    held = 0
    for groups in scan.digests(np.array):
        for label, values in groups.items():
            parts[label].append(values)
            held += values.size
        if held > MOST_VALUES:
            raise TailboundError(
                f"This command holds the values in memory, and takes at most {MOST_VALUES:,}. Use a random sample."
            )
    return {label: np.concatenate(parts.pop(label), axis=1) for label in in_label_order(parts)}


def in_label_order(labels: Iterable[str]) -> list[str]:
    """Sorted as people would, with v2 before v10, so that the order of the rows does not show in the output."""
    return sorted(labels, key=lambda label: (re.sub(r"[0-9]+", lambda run: run[0].zfill(20), label.casefold()), label))
