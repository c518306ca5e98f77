"""Rows that sum up the others, which would pass for observations.

A row is taken for one by its label, where the word leaves little doubt and stands where totals do; or by its value,
which is the sum or the mean of the rows above.
"""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...core.arrays import Floats
from ...core.errors import Remedy
from ...core.text import exact
from .. import arrow
from ..part import CellError
from .labels import to_texts

#: How far from the end a total is looked for, since other statistics and notes may follow it.
LAST_ROWS = 8
#: How totals are written, apart from the first letter, in the commonest letter cases.
TRACES = ("otal", "OTAL")
_AFTER = r"\s?(?::|\(.*\))?"
_TOTAL = re.compile(
    r"(?:(?i:(?:grand |sub-?)?(?:totals?|summe|gesamt|gesamtergebnis|gesamtsumme|somme|totale|totaal|suma|average"
    rf"|mittelwert|aggregated|итого|合计|合計|总计))|Sum|SUM|Mean|MEAN|Avg|AVG|All){_AFTER}"
)
# These also name methods and operations, so one of them alone is not enough.
_STATISTIC = re.compile(
    r"(?i)(?:.*[_ ])?(sum|mean|avg|average|median|min|minimum|max|maximum|count|all|overall|cv|sd|std|stdev|variance"
    rf"|std\.? ?dev\.?|standard deviation){_AFTER}"
)
# Such as "East total". Ordinary text may look like that too, so it counts only if the row does add up.
_PARTIAL_TOTAL = r"(?i)^\s*(?:grand |sub-?)?total\b|\b(?:sub)?total:?\s*$"
# A total of rounded values is not quite their sum; one with no label must be much nearer.
_ROUNDED, _EXACT = 1e-3, 1e-7
_FAR_OUT = 30
_ENOUGH_VALUES = 9
_MOST_SEARCHED_LABELS = 5000
_REMEDIES = (
    Remedy("For an answer about the other rows, delete it or, to filter it out", where=...),
    Remedy("If it is an observation like the others", summary_rows="data"),
)


class Labels(NamedTuple):
    """A column of text in which a total would be named."""

    texts: pa.Array
    #: The part's leading cells.
    head: Sequence[str]
    is_group: bool
    #: Whether it is the first such column, in which a total's label may be left empty.
    is_first: bool = False

    def alone(self, index: int) -> str:
        """The label of a row, unless other rows have it too, which makes it the name of a group."""
        label = self.texts[index].as_py() or ""
        is_shared = self.head.count(label) > 1 or pc.sum(pc.equal(self.texts, self.texts[index])).as_py() != 1
        return "" if is_shared else label

    def is_gap(self, index: int) -> bool:
        """Whether the row has no label, where all but the last rows have one."""
        return not self.texts[index].is_valid and not self.texts[:-LAST_ROWS].null_count and self.texts[0].is_valid


def may_name_total(cells: pa.Array) -> bool:
    """False where a dictionary shows that no row has such a label or an empty one, which saves decoding the rows."""
    if not pa.types.is_dictionary(cells.type) or cells.null_count or len(cells.dictionary) > _MOST_SEARCHED_LABELS:
        return True
    texts = to_texts(cells.dictionary, "").to_pylist()
    return any(
        not text or "total" in text.lower() or _TOTAL.fullmatch(text) or _STATISTIC.fullmatch(text) for text in texts
    )


def _labelled(index: int, label: str) -> CellError:
    return CellError(index, f"this row is labelled {label!r:.60}, so it seems to sum up the others.", *_REMEDIES)


def has_far_value(lines: Sequence[Floats]) -> bool:
    """Whether a value is large enough to be the total of rows in earlier pieces."""
    return any(
        len(line) and max(np.fmax.reduce(line), -np.fmin.reduce(line)) > _FAR_OUT * _size(line) for line in lines
    )


def _size(line: Floats) -> float:
    """The typical size, from a sample of the values without its few largest. Infinite if they do not show it."""
    sample = np.sort(np.abs(np.nan_to_num(line[:: len(line) // 4096 + 1], posinf=0, neginf=0)))[:-LAST_ROWS]
    with np.errstate(over="ignore"):
        return (math.sqrt(np.mean(np.square(sample))) if len(sample) > 2 * LAST_ROWS else 0) or math.inf


def check_ends(columns: Sequence[Labels], is_first: bool, is_last: bool) -> None:
    """Refuses a row that is labelled as a total, if these are a part's first or last rows."""
    if is_first:
        _check_first_row(columns)
    if is_last:
        _check_last_rows(columns)


def _check_first_row(columns: Sequence[Labels]) -> None:
    """Web analytics put the total first. There, `mean` or `sum` is more likely to name a group."""
    for labels in columns:
        if len(labels.texts) > 1 and "total" in (label := labels.alone(0)).lower() and _TOTAL.fullmatch(label):
            raise _labelled(0, label)


def _check_last_rows(columns: Sequence[Labels]) -> None:
    for labels in columns:
        count = len(labels.texts)
        ending = enumerate(labels.texts[-LAST_ROWS:].to_pylist(), max(count - LAST_ROWS, 0))
        named = [
            (index, text) for index, text in ending if text and (_TOTAL.fullmatch(text) or _STATISTIC.fullmatch(text))
        ]
        named = [(index, label) for index, label in named if labels.alone(index) and (index or count == 1)]
        statistics = {match[1].lower() for _, label in named if (match := _STATISTIC.fullmatch(label))}
        is_footer = len(statistics) > 1 and not _STATISTIC.fullmatch(labels.texts[0].as_py() or "")
        for index, label in named:
            if is_footer or _TOTAL.fullmatch(label):
                raise _labelled(index, label)


def check_subtotals(columns: Sequence[Labels], lines: Sequence[Floats]) -> None:
    for labels in columns:
        if not _may_say_total(labels.texts):
            continue
        rows = np.flatnonzero(arrow.to_mask(pc.match_substring_regex(labels.texts, _PARTIAL_TOTAL)))
        if labels.is_group:
            # Totals that make up a group of their own are mixed with nothing.
            rows = np.array([row for row in rows[:LAST_ROWS] if labels.alone(row)], int)
        starts = np.append(0, rows[:-1] + 1)
        for line in lines if len(rows) else ():
            line = np.nan_to_num(line, posinf=0, neginf=0)
            sums, terms = np.append(0, line.cumsum()), np.append(0, (line != 0).cumsum())
            adds_up = np.isclose(line[rows], sums[rows] - sums[starts], _ROUNDED, 0) & (terms[rows] - terms[starts] > 1)
            adds_up |= np.abs(line[rows]) > _FAR_OUT * _size(line)
            # Among many such labels, a few may add up by chance.
            if 3 * adds_up.sum() >= len(rows):
                row = int(rows[adds_up.argmax()])
                raise _labelled(row, labels.texts[row].as_py())


def _may_say_total(texts: pa.Array) -> bool:
    """One search through all the bytes is many times as fast as one in each cell."""
    data = texts.buffers()[2]
    return data is not None and b"total" in data.to_pybytes().lower()


class Suspect(NamedTuple):
    """One of the last values, which is a total if it matches the rows above; those of earlier pieces are not known."""

    place: int
    name: str
    line: int
    value: float
    #: The sum and the count of the piece's values above it.
    above: tuple[float, int]
    label: str | None
    may_be_mean: bool

    def check(self, earlier: Floats) -> None:
        total, count = earlier[self.line] + self.above
        tolerance = _ROUNDED if self.label else _EXACT
        for word, statistic in [("sum", total), ("mean", total / count)][: 1 + self.may_be_mean]:
            if math.isclose(self.value, statistic, rel_tol=tolerance):
                problem = f"{self.name!r} is {exact(self.value)}, the {word} of the rows above, so this row seems to"
                raise CellError(self.place, f"{problem} sum up the others.", *_REMEDIES)


def sums_and_counts(lines: Sequence[Floats]) -> Floats:
    result = np.zeros((len(lines), 2))
    with np.errstate(over="ignore", invalid="ignore"):
        for place, line in enumerate(lines):
            total = line.sum()
            result[place] = (np.nansum(line), np.sum(~np.isnan(line))) if np.isnan(total) else (total, len(line))
    return result


def suspects(columns: Sequence[Labels], lines: Sequence[Floats], names: Sequence[str]) -> list[Suspect]:
    found = []
    count = len(lines[0]) if lines else 0
    for index in range(max(count - LAST_ROWS, 2), count):
        texts = [labels.texts[index].as_py() or "" for labels in columns]
        named = (labels.alone(index) for labels, text in zip(columns, texts, strict=True) if _STATISTIC.fullmatch(text))
        label = next(filter(None, named), None)
        is_marked = bool(label) or any(labels.is_gap(index) for labels in columns if labels.is_first)
        for place, (line, name) in enumerate(zip(lines, names, strict=True)):
            # Without a sign in the labels, only a match that chance would hardly give counts.
            if not line[index] or not (is_marked or abs(line[index]) > 2 * abs(line[index - 1])):
                continue
            recent = line[max(index - 4096, 0) : index]
            recent = recent[~np.isnan(recent)]
            distinct = len(np.unique(recent))
            is_plain = distinct >= _ENOUGH_VALUES and (recent.min() >= 0 or abs(line[index]) > 2 * np.abs(recent).max())
            if is_plain or (is_marked and distinct > 1 and np.count_nonzero(recent) > 1):
                total, terms = sums_and_counts([line[:index]])[0]
                may_be_mean = is_marked and (distinct >= _ENOUGH_VALUES or bool(label and "sum" not in label))
                found.append(Suspect(index, name, place, line[index], (total, terms), label, may_be_mean))
    return found
