"""How an Inspect log scores its samples: grades as numbers, the reducer of epochs, and the clusters of its errors."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from .records import Record, scalars

#: Correct, partly correct, incorrect and no answer, as Inspect's own metrics count them.
_GRADES = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
_WORDS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}
#: Inspect's own reducers, which make a number from 0 to 1 of several such numbers.
_IN_RANGE = re.compile(r"mean|median|mode|majority|max|min|(?:at_least|pass_at|pass_k)_\d+")


class Scoring:
    """Reads the header, and then learns from each sample which scores there are."""

    def __init__(self, header: Record) -> None:
        results, spec = header.get("results") or {}, header["eval"]
        self._reported: list[Record] = results.get("scores") or []
        self._headline: Record = results.get("headline") or next(iter(self._reported), {})
        declared = (spec.get("config") or {}).get("epochs_reducer") or ["mean"]
        # The results come first, since scoring again may have changed it.
        reducer = self._headline.get("reducer") or declared[0]
        self.reducer: str | None = None if reducer == "mean" else reducer
        self.keeps_range = _IN_RANGE.fullmatch(reducer) is not None
        self._reduced: dict[str, Record] = defaultdict(dict)
        for view in header.get("reductions") or results.get("sample_reductions") or ():
            for each in view["samples"] if self.reducer and view.get("reducer") == self.reducer else ():
                self._reduced[str(each["sample_id"])] |= _numbers(scalars({view["scorer"]: each["value"]}))
        self.is_reduced = bool(self._reduced)
        metrics = [each.get("metrics") for each in (*self._reported, *(spec.get("scorers") or ()), spec)]
        self.cluster = next(_cluster_keys(metrics), None)
        self._is_graded: dict[str, bool] = {}
        self._is_in_range: dict[str, bool] = {}

    def of_sample(self, sample: Record) -> Record:
        """Its scores, without those that were left unscored."""
        values = scalars({name: score["value"] for name, score in (sample.get("scores") or {}).items()})
        numbers = _numbers(values)
        for name, number in numbers.items():
            self._is_graded[name] = self._is_graded.get(name, True) and _grade(values[name]) is not None
            self._is_in_range[name] = self._is_in_range.get(name, True) and _lies_in_range(number)
        return numbers

    def of_question(self, sample_id: Any) -> Record:
        """What the log's reducer made of a question's epochs."""
        return self._reduced.get(str(sample_id), {})

    @property
    def names(self) -> list[str]:
        """The log's headline score comes first."""
        first = _column_of(self._headline) if self._headline else None
        return sorted(self._is_graded, key=lambda name: name != first)

    @property
    def shares(self) -> set[str]:
        """The scores that lie between 0 and 1 by definition: grades, and those of which the log takes an accuracy."""
        accuracies = {_column_of(each) for each in self._reported if "accuracy" in (each.get("metrics") or ())}
        graded = {name for name, is_graded in self._is_graded.items() if is_graded}
        return graded | {name for name in accuracies if self._is_in_range.get(name)}


def _column_of(reported: Record) -> str:
    """A key of a scorer's dict is reported as a score of its own."""
    name = reported.get("score") or reported.get("name")
    scorer = reported.get("scorer") or name
    return str(scorer) if name in (None, scorer) else f"{scorer}.{name}"


def _cluster_keys(declared: Any) -> Iterator[str]:
    """The option `cluster` of any metric. One metric may wrap another."""
    if isinstance(declared, dict) and isinstance(declared.get("cluster"), str):
        yield declared["cluster"]
    for inner in declared.values() if isinstance(declared, dict) else declared if isinstance(declared, list) else ():
        yield from _cluster_keys(inner)


def _numbers(values: Record) -> Record:
    """Inspect marks a sample as unscored by NaN, even where the others have a dict."""
    return {name: _number(value) for name, value in values.items() if value is not None and value == value}


def _number(value: Any) -> Any:
    """Text that is no grade or number stays text, and is refused as a score."""
    if (grade := _grade(value)) is not None:
        return grade
    try:
        return float(value) if math.isfinite(float(value)) else value
    except ValueError:
        return value


def _grade(value: Any) -> float | None:
    if isinstance(value, bool):
        return float(value)
    return _GRADES.get(value, _WORDS.get(value.lower())) if isinstance(value, str) else None


def _lies_in_range(number: Any) -> bool:
    return isinstance(number, float) and 0 <= number <= 1
