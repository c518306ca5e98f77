"""A random order of items that can be saved, and taken up again at any place."""

import hashlib
import secrets
from collections.abc import Iterator
from typing import NamedTuple, Self

from ..core import checks
from ..core.packing import Record, require


class Shuffle(NamedTuple):
    """The numbers from 0 to size − 1, in the order that `seed` gives them. It depends on no library's version."""

    size: int
    seed: str

    @classmethod
    def fresh(cls, size: int) -> Self:
        return cls(size, secrets.token_hex(16))

    @classmethod
    def from_state(cls, record: Record) -> Self:
        require(isinstance(record["seed"], str), "order")
        return cls(checks.count("size", record["size"]), record["seed"])

    def indices(self) -> Iterator[int]:
        """The Fisher-Yates shuffle, which here stores only the entries that it has moved."""
        moved: dict[int, int] = {}
        for place in range(self.size):
            digest = hashlib.sha256(f"{self.seed} {place}".encode()).digest()
            picked = place + int.from_bytes(digest) % (self.size - place)
            yield moved.get(picked, picked)
            moved[picked] = moved.pop(place, place)
