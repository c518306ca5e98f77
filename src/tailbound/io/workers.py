"""Runs the reading of pieces on every core, or on a Dask cluster, and hands the results back in order."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import pyarrow as pa

from ..core.errors import TailboundError

Outcome = TypeVar("Outcome")
_CONNECT_SECONDS = 10


def in_order(tasks: Iterable[Callable[[], Outcome]], scheduler: str | None) -> Iterator[Outcome]:
    if scheduler is not None:
        yield from _on_cluster(tasks, scheduler)
        return
    with ThreadPoolExecutor(pa.cpu_count()) as threads:
        yield from _windowed(tasks, threads.submit, pa.cpu_count())


def _windowed(tasks: Iterable[Callable[[], Outcome]], submit: Callable[..., Any], threads: int) -> Iterator[Outcome]:
    """Only a few tasks are under way at once, so memory does not grow with the input."""
    running: deque[Any] = deque()
    try:
        for task in tasks:
            running.append(submit(task))
            if len(running) > threads + 1:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        for future in running:
            future.cancel()


def _on_cluster(tasks: Iterable[Callable[[], Outcome]], address: str) -> Iterator[Outcome]:
    try:
        import distributed
    except ImportError:
        raise TailboundError("--scheduler needs Dask. Install tailbound with its `dask` extra.") from None
    try:
        client: Any = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise TailboundError(f"Cannot reach a Dask scheduler at {address!r}: {error}. Check the address.") from None
    with client:
        try:
            # The scheduler keeps each task, so it runs those of a worker that dies again elsewhere.
            threads = max(sum(client.nthreads().values()), 1)
            yield from _windowed(tasks, lambda task: client.submit(task, pure=False), 2 * threads)
        except (distributed.KilledWorker, distributed.CancelledError, ImportError) as error:
            raise TailboundError(
                f"The cluster at {address!r} could not finish: {error!s:.200}. "
                "Its workers need this version of tailbound."
            ) from None
