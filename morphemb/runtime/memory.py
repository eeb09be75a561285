"""How much more memory this process may take, and giving some back."""

import mmap
import sys
from collections.abc import Iterator

import numpy as np
import psutil

from morphemb.runtime.cgroups import memory_limits
from morphemb.runtime.errors import MorphembError


def free_memory() -> int:
    """In bytes: the least that the machine, a container or batch job, and `ulimit -v` leave."""
    return max(0, min([psutil.virtual_memory().available, *memory_limits(), *_room_in_address_space()]))


def require_memory(needed: int, what: str, advice: str, free: int | None = None) -> None:
    """Refuse work that would not fit, before the system has to kill it."""
    free = free_memory() if free is None else free
    if needed > free:
        raise MorphembError(
            f"{what} needs {needed / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} GB is free. {advice}"
        )


def release_pages(array: np.ndarray) -> None:
    """Stop holding a read-only mapped array in memory. It is read from its file again if it is used."""
    owner: object = array
    while isinstance(owner, np.ndarray):
        owner = owner.base
    if isinstance(owner, mmap.mmap) and sys.platform != "win32":
        owner.madvise(mmap.MADV_DONTNEED)


def _room_in_address_space() -> Iterator[int]:
    if psutil.LINUX:
        process = psutil.Process()
        limit, _ = process.rlimit(psutil.RLIMIT_AS)
        if limit != psutil.RLIM_INFINITY:
            yield limit - process.memory_info().vms
