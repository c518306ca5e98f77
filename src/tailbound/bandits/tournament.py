"""The least of K keys that keep changing, at a cost of log K for each change."""

from collections.abc import Sequence

#: Compared in order; the last entry is the player's place in the list.
Key = tuple[float, int, int]


class Tournament:
    """A binary tree in a list: player i is node K + i, and node j holds the lesser of nodes 2j and 2j + 1."""

    def __init__(self, keys: Sequence[Key]) -> None:
        self._players = len(keys)
        self._nodes = [*keys, *keys]
        for node in range(len(keys) - 1, 0, -1):
            self._nodes[node] = min(self._nodes[2 * node], self._nodes[2 * node + 1])
        self.winner = self._nodes[1][-1]

    def key(self, place: int) -> Key:
        return self._nodes[self._players + place]

    def enter(self, key: Key) -> None:
        """Replaces the key of the player that it names."""
        nodes, node = self._nodes, self._players + key[-1]
        nodes[node] = key
        while node > 1:
            if nodes[node ^ 1] < key:
                key = nodes[node ^ 1]
            node >>= 1
            nodes[node] = key
        self.winner = key[-1]

    def winner_without(self, place: int) -> int:
        """There must be another player."""
        node, opponents = self._players + place, []
        while node > 1:
            opponents.append(self._nodes[node ^ 1])
            node >>= 1
        return min(opponents)[-1]
