"""How many cores a job uses."""

import os

from morphemb.runtime.errors import check_range

MAX_THREADS = 1024


def thread_count(requested: int | None) -> int:
    """The requested number, or every core that this process may run on."""
    if requested is not None:
        check_range("threads", requested, 1, MAX_THREADS)
        return requested
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
