"""The items of a leaderboard in strata, such as tasks, and the weight of each."""

import math
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Floats
from ..core.errors import Remedy, TailboundError
from ..inference.summaries.bins import Indices
from ..inference.summaries.summary import Summary
from ..inference.weighted.weights import Weights, stratum_weights


class Strata(NamedTuple):
    """For each stratum: its label, its weight, and its items' places. One with a weight of 0 is left out."""

    labels: list[Hashable]
    weights: list[float]
    places: Sequence[Indices | slice]

    @classmethod
    def none(cls) -> Self:
        """All the items as one stratum, which has no label."""
        return cls([], [1.0], [slice(None)])

    @classmethod
    def of(cls, labels: Any, weights: Weights, kept: NDArray[np.bool_]) -> Self:
        """From each item's label. The places count only the items that are `kept`."""
        labels = [label.item() if isinstance(label, np.generic) else label for label in labels]
        if len(labels) != len(kept):
            raise TailboundError(f"strata has {len(labels):,} labels for {len(kept):,} items.")
        codes = {label: code for code, label in enumerate(dict.fromkeys(labels))}
        if any(label is None or (label == label) is not True for label in codes):
            raise TailboundError("An item has no stratum.", Remedy("Give every item one, or remove it"))
        of_items = np.array([codes[label] for label in labels])[kept]
        sizes = np.bincount(of_items, minlength=len(codes))
        places = dict(zip(codes, np.split(of_items.argsort(kind="stable"), sizes.cumsum()[:-1]), strict=True))
        shares = stratum_weights(weights, {label: len(each) for label, each in places.items()})
        counted = [label for label in codes if shares[label]]
        if empty := [label for label in counted if not len(places[label])]:
            raise TailboundError(
                f"No item of the stratum {empty[0]!r} has a value from every model.",
                Remedy("Score its items, or give it a weight of 0"),
            )
        return cls(counted, [shares[label] for label in counted], [places[label] for label in counted])

    def names(self, name: str) -> list[str]:
        """What an error calls each stratum's part of a line."""
        return [f"{name} in {label!r}" for label in self.labels] or [name]

    def summaries(self, line: Floats) -> list[Summary]:
        return [Summary.of_checked(line[places]) for places in self.places]

    def mean_and_count(self, summaries: Sequence[Summary]) -> tuple[float, int]:
        mean = math.fsum(weight * each.mean for weight, each in zip(self.weights, summaries, strict=True))
        return mean, sum(each.n for each in summaries)

    def means(self, lines: Floats) -> Floats:
        """A row for each line, and a column for each stratum."""
        return np.column_stack([lines[:, places].mean(axis=1) for places in self.places])

    def deviations(self, lines: Floats) -> Floats:
        """Each item's part in the error of a line's weighted mean. Their squares add up to about its variance."""
        parts = [lines[:, places] for places in self.places]
        return np.hstack(
            [
                (part - part.mean(axis=1, keepdims=True)) * (weight / part.shape[1])
                for part, weight in zip(parts, self.weights, strict=True)
            ]
        )
