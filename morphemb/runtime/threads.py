"""How many cores a job uses."""

import math
import os
from functools import cache
from numbers import Integral

from morphemb.runtime.cgroups import cpu_limits
from morphemb.runtime.errors import MorphembError, check_range

MAX_THREADS = 1024


def thread_count(requested: int | None) -> int:
    """The requested number, or every core that this process may run on, within a container's CPU quota."""
    if requested is None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        return min(cores, _quota())
    if isinstance(requested, bool) or not isinstance(requested, Integral):
        raise MorphembError(f"threads must be a whole number, not {requested!r}.")
    check_range("threads", requested, 1, MAX_THREADS)
    return int(requested)


@cache
def _quota() -> int:
    return math.ceil(min(cpu_limits(), default=MAX_THREADS))
