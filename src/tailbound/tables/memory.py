"""Keeping within a cap on the address space, as `ulimit -v` and many batch schedulers set."""

import math
import os
import sys

#: What a query over all the rows may hold before it spills to disk.
QUERY_BYTES = 900_000_000
# The libraries reserve several times what they use.
_SHARE_OF_A_CAP = 0.2
_M_ARENA_MAX = -8


def _cap() -> float:
    if sys.platform == "win32":
        return math.inf
    import resource

    limit = resource.getrlimit(resource.RLIMIT_AS)[0]
    return math.inf if limit == resource.RLIM_INFINITY else limit


def query_bytes() -> int:
    return int(min(QUERY_BYTES, _SHARE_OF_A_CAP * _cap()))


def spare_address_space() -> None:
    """Arrow's own allocator reserves a gigabyte at once, and glibc's 64 MB for each thread.

    This must be called before Arrow is imported.
    """
    if _cap() < math.inf:
        import ctypes

        os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
        if sys.platform == "linux" and hasattr(libc := ctypes.CDLL(None), "mallopt"):
            libc.mallopt(_M_ARENA_MAX, 1)
