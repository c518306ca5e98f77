"""Each group's consecutive rows, pooled in runs of one length."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Floats
from ..core.errors import Remedy, TailboundError
from .batch import Batch, Label


def block_means(values: Floats, length: int) -> Floats:
    """The mean of each full block along the last axis, over the values that are not missing."""
    count = values.shape[-1] // length
    runs = values[..., : count * length].reshape(*values.shape[:-1], count, length)
    present = ~np.isnan(runs)
    with np.errstate(invalid="ignore"):
        means = runs.sum(axis=-1, where=present) / present.sum(axis=-1)
    # Rounding must not carry an average past the values, and so perhaps past a stated ceiling.
    return np.clip(means, np.fmin.reduce(runs, axis=-1), np.fmax.reduce(runs, axis=-1))


def too_few_rows(label: Label, length: int) -> TailboundError:
    where = f"The group {', '.join(label)!r}" if label else "The table"
    return TailboundError(
        f"{where} has too few rows to fill one block of {length:,}.", Remedy("For shorter blocks", block=...)
    )


class Blocks:
    """A row with no value in any column takes no place in a block. A block has the keys of its first row."""

    def __init__(self, length: int) -> None:
        self._length = length
        self._waiting: dict[Label, list[NDArray[Any]]] = {}
        self._filled: Counter[Label] = Counter()

    @property
    def rows_left(self) -> int:
        """The last rows of each group, which do not fill a block."""
        return sum(values.shape[1] for values, *_ in self._waiting.values())

    def check_filled(self) -> None:
        if short := sorted(self._waiting.keys() - self._filled.keys()):
            raise too_few_rows(short[0], self._length)

    def pool(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        for batch in batches:
            order, spans = batch.by_group()
            arrays = [each[..., order] for each in (batch.values, *batch.keys)]
            blocks = {label: self._pooled(label, [each[..., span] for each in arrays]) for label, span in spans.items()}
            values, *keys = (np.concatenate(parts, axis=-1) for parts in zip(*blocks.values(), strict=True))
            groups = np.repeat(np.arange(len(blocks), dtype=np.int32), [each[0].shape[1] for each in blocks.values()])
            if values.size:
                yield Batch(values, None if batch.groups is None else groups, list(blocks), keys)

    def _pooled(self, label: Label, arrays: list[NDArray[Any]]) -> list[NDArray[Any]]:
        if (is_empty := np.isnan(arrays[0]).all(axis=0)).any():
            arrays = [each[..., ~is_empty] for each in arrays]
        if label in self._waiting:
            arrays = [np.concatenate(pair, axis=-1) for pair in zip(self._waiting[label], arrays, strict=True)]
        values, *keys = arrays
        end = values.shape[1] // self._length * self._length
        self._waiting[label] = [each[..., end:].copy() for each in arrays]
        if not end:
            return [each[..., :0] for each in arrays]
        self._filled[label] += end // self._length
        return [block_means(values, self._length), *(key[: end : self._length] for key in keys)]
