"""Runs tasks on every core, or on a Dask cluster, and hands the results back in order."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeVar

from ..core.errors import Remedy, TailboundError
from ..core.parallel import cores

Outcome = TypeVar("Outcome")
WAIT_SECONDS = 10
# Each thread holds a piece, so past this many the memory grows faster than the speed.
_MOST_THREADS = 16


class Workers(NamedTuple):
    submit: Callable[[Callable[[], Any]], Any]
    threads: int

    def in_order(self, tasks: Iterable[Callable[[], Outcome]]) -> Iterator[Outcome]:
        """Only a few tasks are under way at once, so memory does not grow with the input."""
        running: deque[Any] = deque()
        try:
            for task in tasks:
                running.append(self.submit(task))
                if len(running) > 2 * self.threads:
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()
        finally:
            for future in running:
                future.cancel()


@contextmanager
def workers(scheduler: str | None) -> Iterator[Workers]:
    if scheduler is None:
        count = min(cores(), _MOST_THREADS)
        with ThreadPoolExecutor(count) as threads:
            yield Workers(threads.submit, count)
        return
    try:
        import distributed
    except ImportError:
        raise TailboundError("A scheduler needs Dask.", Remedy("Install tailbound with its `dask` extra")) from None
    try:
        client: Any = distributed.Client(scheduler, timeout=WAIT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise TailboundError(
            f"Cannot reach a Dask scheduler at {scheduler!r}: {error}.", Remedy("Check the address")
        ) from None
    with client:
        try:
            client.wait_for_workers(1, timeout=WAIT_SECONDS)
        except TimeoutError:
            raise TailboundError(
                f"The Dask scheduler at {scheduler!r} has no workers.", Remedy("Start at least one")
            ) from None
        try:
            # The scheduler keeps each task, so it runs those of a worker that dies again elsewhere.
            yield Workers(lambda task: client.submit(task, pure=False), max(sum(client.nthreads().values()), 1))
        except (distributed.KilledWorker, distributed.CancelledError, ImportError) as error:
            raise TailboundError(
                f"The cluster at {scheduler!r} could not finish: {error!s:.200}. "
                "Its workers need this version of tailbound."
            ) from None
