"""Many small computations on every core. Threads would not help, since each is mostly short NumPy calls."""

import itertools
import os
import pickle
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")
# The first items are done here, which fills the caches and shows whether the rest is worth starting processes for.
_SECONDS_ALONE, _SECONDS_WORTH_SHARING = 0.03, 0.3
_MOST_PROCESSES, _CHUNKS_EACH = 8, 8
#: What the forked processes inherit.
_work: Callable[[int], Any] | None = None


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def on_every_core(function: Callable[[Item], Outcome], items: Sequence[Item]) -> Iterator[Outcome]:
    """`map(function, items)`. The function must only compute, since it may run in a copy of this process.

    >>> list(on_every_core(abs, [-1, 2]))
    [1, 2]
    """
    start = time.perf_counter()
    for done, item in enumerate(items):
        spent, left = time.perf_counter() - start, len(items) - done
        is_long = done > 1 and spent > _SECONDS_ALONE and spent / done * left > _SECONDS_WORTH_SHARING
        if is_long and left >= 2 * _CHUNKS_EACH and _may_fork():
            yield from _forked(lambda place: function(items[place]), range(done, len(items)))
            return
        yield function(item)


def _may_fork() -> bool:
    """A lock that another Python thread holds would stay held in the copy, and macOS's libraries do not fork."""
    import multiprocessing

    is_alone = threading.active_count() == 1 and not multiprocessing.current_process().daemon
    # The pool's locks live there, and some hosts of functions have no such folder.
    has_locks = os.access("/dev/shm", os.W_OK)
    return sys.platform == "linux" and has_locks and cores() > 1 and is_alone and _work is None


def _forked(work: Callable[[int], Outcome], places: range) -> Iterator[Outcome]:
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    global _work
    _work, count = work, min(cores(), _MOST_PROCESSES)
    size = -(-len(places) // (count * _CHUNKS_EACH))
    pool = ProcessPoolExecutor(count, get_context("fork"))
    try:
        with warnings.catch_warnings():
            # Python warns of any other thread. Those of Arrow and DuckDB are idle, and the work does not call them.
            warnings.filterwarnings("ignore", ".*fork", DeprecationWarning)
            chunks = pool.map(_run, [places[start : start + size] for start in range(0, len(places), size)])
        for place, pickled in zip(places, itertools.chain.from_iterable(chunks), strict=True):
            yield work(place) if pickled is None else pickle.loads(pickled)
    finally:
        _work = None
        pool.shutdown(cancel_futures=True)


def _run(places: range) -> list[bytes | None]:
    """None for an item that failed or does not pickle. The first process does that again, and raises its own error."""
    assert _work is not None
    outcomes: list[bytes | None] = []
    for place in places:
        try:
            outcomes.append(pickle.dumps(_work(place)))
        except Exception:
            outcomes.append(None)
    return outcomes
